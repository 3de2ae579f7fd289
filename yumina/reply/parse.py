"""Parsing a whole reply: to text and effects at once, or to a tree that `lower_reply` takes."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import attrs

from yumina.reply.attempts import attempts_in
from yumina.reply.blocks import RuledStory, run_rules
from yumina.reply.cursor import Cursor, Cut, SegmentKind, with_line_feeds
from yumina.reply.lint import Stretch, ends_in_a_change, with_near_misses
from yumina.reply.lower import lower
from yumina.reply.menus import Menus
from yumina.reply.names import Vocabulary, vocabulary_for
from yumina.reply.nodes import EffectNode, PatchBlock, Removed, ReplyTree, Shaped, Story
from yumina.reply.outline import Outline
from yumina.reply.printer import spell_effects
from yumina.reply.readers.marks import ANY_REASONING
from yumina.reply.readers.objects import decoded, read_arguments, without_second_encoding
from yumina.reply.scanner import Scanner
from yumina.reply.standard import STANDARD_TABLE
from yumina.reply.story import clean_parts, clean_story
from yumina.reply.table import HasReplyTable, ReplyTable
from yumina.state.effects import Effect
from yumina.state.schema import HasSchema
from yumina.syntax import codes, limits
from yumina.syntax.arguments import expect_language
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_long
from yumina.syntax.literals import write_json
from yumina.syntax.nodes import Node
from yumina.syntax.spans import LineIndex, Span, merged, overlaps

_KEY_END = '":'
"""A story without this holds no member of a JSON object, so the lint need not look for one."""


@attrs.frozen
class Segment:
    kind: SegmentKind
    span: Span


@attrs.frozen(weakref_slot=False)
class Reply:
    text: str
    reasoning: str
    effects: tuple[Effect, ...]
    diagnostics: tuple[Diagnostic, ...]
    source: str = attrs.field(repr=False)
    _cuts: list[Cut] = attrs.field(repr=False, hash=False)
    in_reasoning: bool = attrs.field(default=False, repr=False)
    """Whether it was read as starting inside a reasoning block."""
    blocks: tuple[Span, ...] = attrs.field(default=(), repr=False)
    """Where the world's reply rules matched. They read the story, so `segments` calls it that."""

    @property
    def segments(self) -> tuple[Segment, ...]:
        """Every character of the source, in exactly one segment."""
        return tuple(Segment(kind, Span(a, b)) for a, b, kind in _tile(self._cuts, self.source))

    def text_as_written(self) -> str:
        """The story with each `kept` segment as it was written, and not as the text it leaves."""
        cuts = [cut for cut in self._cuts if cut[2] != "kept"]
        escapes = {a: decoded(self.source[a:b]) for a, b, kind in cuts if kind == "escape"}
        return clean_story(with_line_feeds(self.source), cuts, escapes)

    def to_dict(self) -> dict[str, Any]:
        lines = LineIndex(self.source) if self.diagnostics else None
        return {
            "text": self.text,
            "reasoning": self.reasoning,
            "effects": [effect.to_dict() for effect in self.effects],
            "diagnostics": [found.to_dict(lines) for found in self.diagnostics],
        }


class Lowered(NamedTuple):
    effects: tuple[Effect, ...]
    diagnostics: tuple[Diagnostic, ...]


def find_vocabulary(world: HasSchema | None, language: HasReplyTable | None) -> Vocabulary:
    """The language is the one given, else the world's, else the standard one."""
    if language is not None and not hasattr(language, "reply_table"):
        expect_language(language)
    table: ReplyTable = getattr(language or world, "reply_table", STANDARD_TABLE)
    return vocabulary_for(table, None if world is None else world.schema.names)


def find_table(world: HasSchema | None, language: HasReplyTable | None) -> ReplyTable:
    return find_vocabulary(world, language).table


def parse_reply(
    text: str,
    world: HasSchema | None = None,
    *,
    in_reasoning: bool = False,
    language: HasReplyTable | None = None,
    fast: bool = True,
) -> Reply:
    """Split a model's reply into story, reasoning and effects.

    It raises only past the size limit. `in_reasoning` says that the prompt opened a reasoning
    block. `fast=False` reads everything with the LALR parser, and gives the same result.
    """
    cursor = Cursor(with_line_feeds(text), find_vocabulary(world, language), fast)
    return read_reply(text, cursor, in_reasoning)


def read_reply(source: str, cursor: Cursor, in_reasoning: bool) -> Reply:
    """The `cursor` has the `source` with line feeds."""
    text, found = cursor.source, _scan(Scanner(cursor), in_reasoning)
    cuts, effects, faults = found.cuts, found.effects, found.diagnostics
    story = clean_story(text, cuts, found.texts)
    blocks: Sequence[Shaped] = ()
    if cursor.vocabulary.reply_rules:
        story, blocks, mistakes = _run_rules(story, text, cursor.vocabulary)
        faults += mistakes
        for block in blocks:
            lower(block, cursor.vocabulary, effects, faults)
    has_bare_lines = ends_in_a_change(story)
    has_members = ":" in story and _KEY_END in story  # one character is far quicker to look for
    may_miss_writes = (
        has_bare_lines or has_members or found.may_hold_brackets or not (effects or faults)
    )
    if may_miss_writes or faults:
        tiles = _tile(cuts, text) if may_miss_writes else ()
        kept: list[Stretch] = [
            (a, text[a:b], kind) for a, b, kind in tiles if kind == "story" or kind == "echo"
        ]
        faults = with_near_misses(
            faults, kept, effects, cursor.vocabulary, has_bare_lines, has_members
        )
        faults = _outside(blocks, faults) if blocks else faults
    reasoning = _join_thoughts(found.thoughts.values()) if found.thoughts else ""
    spans = tuple(block.span for block in blocks) if blocks else ()
    return Reply(story, reasoning, tuple(effects), tuple(faults), source, cuts, in_reasoning, spans)


def _run_rules(story: str, source: str, vocabulary: Vocabulary) -> RuledStory:
    if vocabulary.names is None:
        return RuledStory(story, [], [])
    return run_rules(story, source, vocabulary.reply_rules, vocabulary.names)


def _outside(blocks: Sequence[Shaped], faults: list[Diagnostic]) -> list[Diagnostic]:
    """What a reply rule has read is no near miss."""
    spans = merged(block.span for block in blocks)
    return [
        fault
        for fault in faults
        if fault.code != codes.POSSIBLE_DIRECTIVE
        or not (fault.span and overlaps(spans, fault.span))
    ]


def parse_tool_call(
    arguments: str | Mapping[str, Any] | Sequence[Mapping[str, Any]],
    world: HasSchema | None = None,
    *,
    language: HasReplyTable | None = None,
) -> Reply:
    """Read the arguments of a call to the tool that updates the state, for `Chat.attach`.

    They are JSON text, or what an SDK has decoded. The result has no story. Its spans index its
    `source`, and a broken change costs no other. It raises only past the size limit.
    """
    if isinstance(arguments, str):
        source = arguments
    else:
        source = write_json(dict(arguments) if isinstance(arguments, Mapping) else list(arguments))
    if len(source) > limits.TEXT_LENGTH:
        raise YuminaError([too_long()])
    source = without_second_encoding(source)
    cursor = Cursor(with_line_feeds(source), find_vocabulary(world, language))
    piece, effects = read_arguments(cursor), list[Effect]()
    faults = list(piece.faults)
    assert piece.node is not None
    lower(piece.node, cursor.vocabulary, effects, faults)
    spans = filter(None, [*(each.span for each in effects), *(each.span for each in faults)])
    cuts: list[Cut] = [(each.start, each.end, "shape") for each in _partition(spans, len(source))]
    return Reply("", "", tuple(effects), tuple(sorted(faults, key=_start)), source, cuts)


def _partition(spans: Iterable[Span], size: int) -> list[Span]:
    """A text cut at both ends of each span."""
    edges = sorted({0, size, *(edge for span in spans for edge in (span.start, span.end))})
    return [Span(start, end) for start, end in pairwise(edges)]


def parse_reply_tree(
    text: str,
    world: HasSchema | None = None,
    *,
    in_reasoning: bool = False,
    language: HasReplyTable | None = None,
) -> ReplyTree:
    """The syntax tree of a reply. Its pieces are the reply's segments."""
    scanner = Scanner(Cursor(with_line_feeds(text), find_vocabulary(world, language), False))
    scanner.pieces = {}
    found, nodes = _scan(scanner, in_reasoning), list[Node]()
    for start, end, kind in _tile(found.cuts, text):
        if kind == "story" or found.pieces is None:
            nodes.append(Story(text[start:end], start=start, end=end))
        else:
            node = found.pieces[start].node
            nodes.append(node or Removed(kind, text[start:end], start=start, end=end))
    faults = sorted((each for each in found.diagnostics if each.span), key=_start)
    pieces = tuple(_with_attempts(node, found.cursor, faults) for node in nodes)
    hypothetical, cursor = _hypothetical(pieces, faults, found.cursor), found.cursor
    ruled = _run_rules(_story_of(pieces), cursor.source, cursor.vocabulary)
    faults = [*found.diagnostics, *ruled.faults]
    return ReplyTree(
        pieces, tuple(ruled.blocks), faults=tuple(faults), hypothetical=hypothetical, end=len(text)
    )


def outline_of(text: str, world: HasSchema, **options: Any) -> Outline:
    """The writes in a text's tree. The options are those of `parse_reply_tree`."""
    vocabulary = find_vocabulary(world, options.get("language"))
    return Outline(parse_reply_tree(text, world, **options), text, vocabulary)


def _hypothetical(
    pieces: Iterable[Node], faults: list[Diagnostic], cursor: Cursor
) -> tuple[Span, ...]:
    """The choices of menus, and the writes outside them that stand alone in quotation marks."""
    menus = Menus.of(cursor.source, cursor.vocabulary)
    writes = {each.span for piece in pieces if isinstance(piece, Story) for each in piece.attempts}
    writes.update(fault.span for fault in faults if fault.span)
    quoted = (span for span in sorted(writes) if cursor.is_quoted(span.start, span.end))
    return tuple(sorted([*menus.choices, *(s for s in quoted if not menus.is_choice(s.start))]))


def _start(fault: Diagnostic) -> int:
    return fault.span.start if fault.span else 0


def _with_attempts(piece: Node, cursor: Cursor, faults: list[Diagnostic]) -> Node:
    """A piece with what it holds of writes that were not read."""
    if not isinstance(piece, Story | Removed | PatchBlock):
        return piece
    read = {each.start for each in piece.children()}
    attempts = []
    for attempt in attempts_in(cursor.source, piece.start, piece.end, cursor.vocabulary):
        is_inside_patch = isinstance(piece, PatchBlock) and attempt.form == "bracket"
        if attempt.start not in read and not is_inside_patch:
            at = bisect_left(faults, attempt.start, key=_start)
            fault = next((f for f in faults[at : at + 1] if _start(f) < attempt.end), None)
            attempts.append(attrs.evolve(attempt, fault=fault))
    return attrs.evolve(piece, attempts=tuple(attempts)) if attempts else piece


def lower_reply(
    tree: ReplyTree, world: HasSchema | None = None, *, language: HasReplyTable | None = None
) -> Lowered:
    """The effects and diagnostics of a tree. For one as parsed, they are `parse_reply`'s."""
    vocabulary = find_vocabulary(world, language)
    effects, faults, kept = list[Effect](), list(tree.faults), list[Stretch]()
    for piece in tree.pieces:
        lower(piece, vocabulary, effects, faults)
        if isinstance(piece, Story) or (isinstance(piece, Removed) and piece.kind == "echo"):
            kind: SegmentKind = "story" if isinstance(piece, Story) else "echo"
            kept.append((piece.start, with_line_feeds(piece.text), kind))
    for block in tree.blocks:
        lower(block, vocabulary, effects, faults)
    story = _run_rules(_story_of(tree.pieces), tree.to_source(), vocabulary).text
    faults = with_near_misses(
        faults, kept, effects, vocabulary, ends_in_a_change(story), _KEY_END in story
    )
    return Lowered(tuple(effects), tuple(_outside(tree.blocks, faults)))


def _story_of(pieces: Iterable[Node]) -> str:
    """The clean story, before any reply rule."""
    parts = [[""]]
    for piece in pieces:
        if isinstance(piece, Story):
            parts[-1].append(with_line_feeds(piece.text))
        elif isinstance(piece, EffectNode | Removed) and piece.leaves is not None:
            parts[-1].append(piece.leaves)
        else:
            parts.append([])
    return clean_parts(list(map("".join, parts)))


def print_effects(effects: Iterable[Effect], language: HasReplyTable | None = None) -> str:
    """Reply text that parses to these effects. Raises `ValueError` if no text can say one."""
    return " ".join(spell_effects(effects, find_table(None, language)))


def _scan(scanner: Scanner, in_reasoning: bool) -> Scanner:
    cursor = scanner.cursor
    if len(cursor.source) > limits.TEXT_LENGTH:
        raise YuminaError([too_long()])
    if in_reasoning:
        scanner.open_block = ANY_REASONING
    scanner.run()
    stray_end = scanner.first_stray_end
    if stray_end is None:
        return scanner
    later = (cut for cut in scanner.cuts if cut[0] >= stray_end)
    texts = {start: text for start, text in scanner.texts.items() if start >= stray_end}
    if not clean_story(cursor.source, [(0, stray_end, "reasoning"), *later], texts):
        return scanner
    again = Scanner(Cursor(cursor.source, cursor.vocabulary, cursor.is_fast))
    again.story_follows_stray, again.pieces = True, None if scanner.pieces is None else {}
    return _scan(again, in_reasoning)


def _tile(cuts: list[Cut], source: str) -> list[Cut]:
    """The cuts, with the story between them."""
    tiles: list[Cut] = []
    position = 0
    for cut in cuts:
        if cut[0] > position:
            tiles.append((position, cut[0], "story"))
        tiles.append(cut)
        position = cut[1]
    return [*tiles, (position, len(source), "story")] if position < len(source) else tiles


def _join_thoughts(thoughts: Iterable[str]) -> str:
    joined = "\n\n".join(filter(None, map(str.strip, thoughts)))
    return joined.replace("\r\n", "\n") if "\r" in joined else joined
