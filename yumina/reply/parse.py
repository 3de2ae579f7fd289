"""Parsing a whole reply, or a tool call's arguments: the entry points of this package.

`parse_reply` gives story and effects at once. `parse_reply_tree` gives a syntax tree, which
`lower_reply` turns into the same effects.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import attrs

from yumina.reply.attempts import attempts_in
from yumina.reply.blocks import RuledStory, run_rules
from yumina.reply.cursor import Cursor, Cut, SegmentKind, with_line_feeds
from yumina.reply.lint import Stretch, ends_in_a_change, start_of, with_near_misses
from yumina.reply.lower import lower
from yumina.reply.menus import Menus
from yumina.reply.names import Vocabulary, vocabulary_for
from yumina.reply.nodes import EffectNode, PatchBlock, Removed, ReplyTree, Shaped, Story
from yumina.reply.outline import Outline
from yumina.reply.printer import spell_effects
from yumina.reply.readers.marks import ANY_REASONING
from yumina.reply.readers.objects import decode_escape, read_arguments, without_second_encoding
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
    """A stretch of a reply's source, and the `kind` of thing that it was read as."""

    kind: SegmentKind
    span: Span


@attrs.frozen(weakref_slot=False)
class Reply:
    """A parsed reply, as `parse_reply` returns it.

    `text` is the story for the player, with no directives or reasoning. `reasoning` joins the
    reasoning blocks. `effects` are what the reply asks for, in order, and `State.apply` takes them.
    `diagnostics` describe its faults. `source` is the reply as written, which all spans index.
    """

    text: str
    reasoning: str
    effects: tuple[Effect, ...]
    diagnostics: tuple[Diagnostic, ...]
    source: str = attrs.field(repr=False)
    _cuts: list[Cut] = attrs.field(repr=False, hash=False)
    in_reasoning: bool = attrs.field(default=False, repr=False)
    """Whether the reply was read as starting inside a reasoning block."""
    blocks: tuple[Span, ...] = attrs.field(default=(), repr=False)
    """Where the world's reply rules matched. `segments` counts those stretches as story."""

    @property
    def segments(self) -> tuple[Segment, ...]:
        """The source cut into segments, in order. Every character is in exactly one."""
        segments = _with_story_between(self._cuts, self.source)
        return tuple(Segment(kind, Span(start, end)) for start, end, kind in segments)

    def text_as_written(self) -> str:
        """The story with each `kept` segment as it was written, and not as the text it leaves."""
        cuts: list[Cut] = [(start, end, kind) for start, end, kind in self._cuts if kind != "kept"]
        escapes = {
            start: decode_escape(self.source[start:end])
            for start, end, kind in cuts
            if kind == "escape"
        }
        return clean_story(with_line_feeds(self.source), cuts, escapes)

    def to_dict(self) -> dict[str, Any]:
        """The text, reasoning, effects and diagnostics as JSON data."""
        lines = LineIndex(self.source) if self.diagnostics else None
        return {
            "text": self.text,
            "reasoning": self.reasoning,
            "effects": [effect.to_dict() for effect in self.effects],
            "diagnostics": [found.to_dict(lines) for found in self.diagnostics],
        }


class Lowered(NamedTuple):
    """What `lower_reply` returns: a tree's effects and its diagnostics, each in order."""

    effects: tuple[Effect, ...]
    diagnostics: tuple[Diagnostic, ...]


def find_vocabulary(world: HasSchema | None, language: HasReplyTable | None) -> Vocabulary:
    """The vocabulary of a world under `language`, else its own language, else the standard one."""
    if language is not None and not hasattr(language, "reply_table"):
        expect_language(language)
    table: ReplyTable = getattr(language or world, "reply_table", STANDARD_TABLE)
    return vocabulary_for(table, None if world is None else world.schema.names)


def find_table(world: HasSchema | None, language: HasReplyTable | None) -> ReplyTable:
    """The reply table of `find_vocabulary`, which includes the world's picture and speaker tags."""
    return find_vocabulary(world, language).table


def parse_reply(
    text: str,
    world: HasSchema | None = None,
    *,
    in_reasoning: bool = False,
    language: HasReplyTable | None = None,
    fast: bool = True,
) -> Reply:
    """Split a model's reply into story, reasoning and effects, and return them as a `Reply`.

        reply = parse_reply("You slip. [hp: -5]")
        reply.text     # 'You slip.'
        reply.effects  # (Subtract(path=('hp',), value=5),)

    With a `world`, its variables' names tell directives from story, and its language is used unless
    you give another `language`. `in_reasoning` says that the prompt opened a reasoning block.
    `fast=False` reads everything with the LALR parser, and gives the same result.

    A fault in the reply becomes a diagnostic. Only a text past the size limit raises `YuminaError`.
    """
    cursor = Cursor(with_line_feeds(text), find_vocabulary(world, language), fast)
    return read_reply(text, cursor, in_reasoning)


def read_reply(source: str, cursor: Cursor, in_reasoning: bool) -> Reply:
    """Scan, clean and lint a whole reply. The `cursor` holds `with_line_feeds(source)`."""
    text = cursor.source
    scanner = _scan(Scanner(cursor), in_reasoning)
    cuts, effects, faults = scanner.cuts, scanner.effects, scanner.diagnostics
    story = clean_story(text, cuts, scanner.texts)
    blocks: Sequence[Shaped] = ()
    if cursor.vocabulary.reply_rules:
        story, blocks, rule_faults = _run_rules(story, text, cursor.vocabulary)
        faults += rule_faults
        for block in blocks:
            lower(block, cursor.vocabulary, effects, faults)

    # The lint is slow beside the scan, so it reads the story only on one of these signs.
    has_bare_lines = ends_in_a_change(story)
    has_members = ":" in story and _KEY_END in story  # one character is far quicker to look for
    may_miss_writes = (
        has_bare_lines or has_members or scanner.may_hold_brackets or not (effects or faults)
    )
    if may_miss_writes or faults:
        segments = _with_story_between(cuts, text) if may_miss_writes else ()
        stretches: list[Stretch] = [
            (start, text[start:end], kind)
            for start, end, kind in segments
            if kind == "story" or kind == "echo"
        ]
        faults = with_near_misses(
            faults, stretches, effects, cursor.vocabulary, has_bare_lines, has_members
        )
        if blocks:
            faults = _without_near_misses_in(blocks, faults)

    reasoning = _join_thoughts(scanner.thoughts.values()) if scanner.thoughts else ""
    spans = tuple(block.span for block in blocks) if blocks else ()
    return Reply(story, reasoning, tuple(effects), tuple(faults), source, cuts, in_reasoning, spans)


def _run_rules(story: str, source: str, vocabulary: Vocabulary) -> RuledStory:
    if vocabulary.names is None:
        return RuledStory(story, [], [])
    return run_rules(story, source, vocabulary.reply_rules, vocabulary.names)


def _without_near_misses_in(blocks: Sequence[Shaped], faults: list[Diagnostic]) -> list[Diagnostic]:
    """Drop each `possible-directive` that is about text which a reply rule has read."""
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

        change = {"variableId": "hp", "operation": "subtract", "value": 5}
        parse_tool_call({"stateChanges": [change]}).effects  # (Subtract(path=('hp',), value=5),)

    `arguments` is JSON text, or what an SDK has decoded. A bare list of changes is read too, and so
    is JSON that was encoded twice. `world` and `language` are as for `parse_reply`.

    Returns a `Reply` with no story, whose spans index its `source`. A broken change gets a
    diagnostic, and costs no other. Only arguments past the size limit raise `YuminaError`.
    """
    if isinstance(arguments, str):
        source = arguments
    else:
        source = write_json(dict(arguments) if isinstance(arguments, Mapping) else list(arguments))
    if len(source) > limits.TEXT_LENGTH:
        raise YuminaError([too_long()])
    source = without_second_encoding(source)
    cursor = Cursor(with_line_feeds(source), find_vocabulary(world, language))
    piece = read_arguments(cursor)
    effects: list[Effect] = []
    faults = list(piece.faults)
    assert piece.node is not None
    lower(piece.node, cursor.vocabulary, effects, faults)
    spans = filter(None, [*(each.span for each in effects), *(each.span for each in faults)])
    cuts: list[Cut] = [(each.start, each.end, "shape") for each in _partition(spans, len(source))]
    return Reply("", "", tuple(effects), tuple(sorted(faults, key=start_of)), source, cuts)


def _partition(spans: Iterable[Span], size: int) -> list[Span]:
    """The spans of a text of this size, once it is cut at both ends of each given span."""
    edges = sorted({0, size, *(edge for span in spans for edge in (span.start, span.end))})
    return [Span(start, end) for start, end in pairwise(edges)]


def parse_reply_tree(
    text: str,
    world: HasSchema | None = None,
    *,
    in_reasoning: bool = False,
    language: HasReplyTable | None = None,
) -> ReplyTree:
    """Parse a reply to its syntax tree, which has one piece for each of `Reply.segments`.

        tree = parse_reply_tree("You slip. [hp: subtract 5]")
        [type(piece).__name__ for piece in tree.pieces]  # ['Story', 'Directive']

    The arguments are those of `parse_reply`. Only a text past the size limit raises `YuminaError`.
    """
    scanner = Scanner(
        Cursor(with_line_feeds(text), find_vocabulary(world, language), is_fast=False)
    )
    scanner.pieces = {}
    scanner = _scan(scanner, in_reasoning)
    cursor = scanner.cursor
    nodes: list[Node] = []
    for start, end, kind in _with_story_between(scanner.cuts, text):
        if kind == "story" or scanner.pieces is None:
            nodes.append(Story(text[start:end], start=start, end=end))
        else:
            node = scanner.pieces[start].node
            nodes.append(node or Removed(kind, text[start:end], start=start, end=end))
    faults = sorted((each for each in scanner.diagnostics if each.span), key=start_of)
    pieces = tuple(_with_attempts(node, cursor, faults) for node in nodes)
    hypothetical = _hypothetical_spans(pieces, faults, cursor)
    ruled = _run_rules(_story_of(pieces), cursor.source, cursor.vocabulary)
    faults = [*scanner.diagnostics, *ruled.faults]
    return ReplyTree(
        pieces, tuple(ruled.blocks), faults=tuple(faults), hypothetical=hypothetical, end=len(text)
    )


def outline_of(text: str, world: HasSchema, **options: Any) -> Outline:
    """Parse a reply and list its writes. The `options` are those of `parse_reply_tree`."""
    vocabulary = find_vocabulary(world, options.get("language"))
    return Outline(parse_reply_tree(text, world, **options), text, vocabulary)


def _hypothetical_spans(
    pieces: Iterable[Node], faults: list[Diagnostic], cursor: Cursor
) -> tuple[Span, ...]:
    """The choices of menus, and the writes outside them that stand alone in quotation marks."""
    menus = Menus.of(cursor.source, cursor.vocabulary)
    writes = {each.span for piece in pieces if isinstance(piece, Story) for each in piece.attempts}
    writes.update(fault.span for fault in faults if fault.span)
    quoted = (span for span in sorted(writes) if cursor.is_quoted(span.start, span.end))
    outside_menus = (span for span in quoted if not menus.is_choice(span.start))
    return tuple(sorted([*menus.choices, *outside_menus]))


def _with_attempts(piece: Node, cursor: Cursor, faults: list[Diagnostic]) -> Node:
    """The piece, with an `Attempt` for each write in it that did not parse. `faults` is sorted."""
    if not isinstance(piece, Story | Removed | PatchBlock):
        return piece
    read = {each.start for each in piece.children()}
    attempts = []
    for attempt in attempts_in(cursor.source, piece.start, piece.end, cursor.vocabulary):
        is_inside_patch = isinstance(piece, PatchBlock) and attempt.form == "bracket"
        if attempt.start not in read and not is_inside_patch:
            index = bisect_left(faults, attempt.start, key=start_of)
            has_fault = index < len(faults) and start_of(faults[index]) < attempt.end
            fault = faults[index] if has_fault else None
            attempts.append(attrs.evolve(attempt, fault=fault))
    return attrs.evolve(piece, attempts=tuple(attempts)) if attempts else piece


def lower_reply(
    tree: ReplyTree, world: HasSchema | None = None, *, language: HasReplyTable | None = None
) -> Lowered:
    """Turn a reply's tree into effects and diagnostics, under a `world` and a `language`.

        lower_reply(parse_reply_tree("[hp: -5]")).effects  # (Subtract(path=('hp',), value=5),)

    For a tree as it was parsed, the result is that of `parse_reply`. You may edit the tree first.
    """
    vocabulary = find_vocabulary(world, language)
    effects: list[Effect] = []
    faults = list(tree.faults)
    stretches: list[Stretch] = []
    for piece in tree.pieces:
        lower(piece, vocabulary, effects, faults)
        if isinstance(piece, Story):
            stretches.append((piece.start, with_line_feeds(piece.text), "story"))
        elif isinstance(piece, Removed) and piece.kind == "echo":
            stretches.append((piece.start, with_line_feeds(piece.text), "echo"))
    for block in tree.blocks:
        lower(block, vocabulary, effects, faults)
    story = _run_rules(_story_of(tree.pieces), tree.to_source(), vocabulary).text
    faults = with_near_misses(
        faults, stretches, effects, vocabulary, ends_in_a_change(story), _KEY_END in story
    )
    return Lowered(tuple(effects), tuple(_without_near_misses_in(tree.blocks, faults)))


def _story_of(pieces: Iterable[Node]) -> str:
    """The clean story of a tree's pieces, before any reply rule."""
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
    """Spell effects as reply text that parses back to them, under a `language`.

        print_effects([Subtract("hp", 5)])  # '[hp: -5]'

    Raises `ValueError` for an effect that no reply can say.
    """
    return " ".join(spell_effects(effects, find_table(None, language)))


def _scan(scanner: Scanner, in_reasoning: bool) -> Scanner:
    """Run a scanner over a whole reply, and return the scanner that holds the results.

    That is a second one if story follows a closer of reasoning that had no opener, since the text
    before such a closer was reasoning after all.
    """
    cursor = scanner.cursor
    if len(cursor.source) > limits.TEXT_LENGTH:
        raise YuminaError([too_long()])
    if in_reasoning:
        scanner.open_block = ANY_REASONING
    scanner.run()
    stray_end = scanner.first_stray_end
    if stray_end is None:
        return scanner
    later_cuts = ((start, end, kind) for start, end, kind in scanner.cuts if start >= stray_end)
    texts = {start: text for start, text in scanner.texts.items() if start >= stray_end}
    if not clean_story(cursor.source, [(0, stray_end, "reasoning"), *later_cuts], texts):
        return scanner
    again = Scanner(Cursor(cursor.source, cursor.vocabulary, cursor.is_fast))
    again.story_follows_stray = True
    if scanner.pieces is not None:
        again.pieces = {}
    return _scan(again, in_reasoning)


def _with_story_between(cuts: list[Cut], source: str) -> list[Cut]:
    """The cuts, and one of the kind `story` for each gap, so that they cover the source."""
    segments: list[Cut] = []
    position = 0
    for cut in cuts:
        start, end, _ = cut
        if start > position:
            segments.append((position, start, "story"))
        segments.append(cut)
        position = end
    if position < len(source):
        segments.append((position, len(source), "story"))
    return segments


def _join_thoughts(thoughts: Iterable[str]) -> str:
    joined = "\n\n".join(filter(None, map(str.strip, thoughts)))
    return joined.replace("\r\n", "\n") if "\r" in joined else joined
