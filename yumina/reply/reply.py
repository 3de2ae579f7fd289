"""Parsing a whole reply."""

from collections.abc import Iterable
from typing import Any

import attrs

from yumina.reply import scanner
from yumina.reply.clean import clean_story
from yumina.reply.hidden import ANY_REASONING
from yumina.reply.nodes import Removed, ReplyTree, Story
from yumina.reply.printing import spell_effects
from yumina.reply.scan import Cut, Scan
from yumina.reply.standard import STANDARD_TABLE
from yumina.reply.table import HasReplyTable
from yumina.reply.vocabulary import Vocabulary, vocabulary_for
from yumina.state.effects import Effect
from yumina.state.schema import HasSchema
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_long
from yumina.syntax.moulds import mould
from yumina.syntax.nodes import Node
from yumina.syntax.spans import LineIndex, Span


@attrs.frozen
class Segment:
    """`kind` is story, directive, patch, shape, reasoning, echo or invalid."""

    kind: str
    span: Span


@attrs.frozen
class Reply:
    text: str
    reasoning: str
    effects: tuple[Effect, ...]
    diagnostics: tuple[Diagnostic, ...]
    source: str = attrs.field(repr=False)
    _cuts: list[Cut] = attrs.field(repr=False, hash=False)

    @property
    def segments(self) -> tuple[Segment, ...]:
        """Every character of the source, in exactly one segment."""
        return tuple(Segment(kind, Span(*edges)) for *edges, kind in _tile(self._cuts, self.source))

    def to_dict(self) -> dict[str, Any]:
        lines = LineIndex(self.source) if self.diagnostics else None
        return {
            "text": self.text,
            "reasoning": self.reasoning,
            "effects": [effect.to_dict() for effect in self.effects],
            "diagnostics": [found.to_dict(lines) for found in self.diagnostics],
        }


_ReplyMould = mould(Reply)


def _tile(cuts: list[Cut], source: str) -> list[Cut]:
    tiles, position = [], 0
    for cut in (*cuts, (len(source), len(source), "")):
        if cut[0] > position:
            tiles.append((position, cut[0], "story"))
        tiles.append(cut)
        position = cut[1]
    return tiles[:-1]


def find_vocabulary(world: HasSchema | None, language: HasReplyTable | None) -> Vocabulary:
    """The language is the one given, else the world's, else the standard one."""
    table = getattr(language or world, "reply_table", STANDARD_TABLE)
    return vocabulary_for(table, None if world is None else world.schema.names)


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
    scan = Scan(text, find_vocabulary(world, language))
    scan.quick = fast
    scan = _scan_whole(scan, in_reasoning)
    reply = _ReplyMould()
    reply.text = clean_story(text, scan.cuts)
    reply.reasoning = _join_thoughts(scan.thoughts) if scan.thoughts else ""
    reply.effects, reply.diagnostics = tuple(scan.effects), tuple(scan.diagnostics)
    reply.source, reply._cuts = text, scan.cuts
    reply.__class__ = Reply
    return reply  # type: ignore[no-any-return]


def parse_reply_tree(
    text: str,
    world: HasSchema | None = None,
    *,
    in_reasoning: bool = False,
    language: HasReplyTable | None = None,
) -> ReplyTree:
    """The syntax tree of a reply. Its pieces are the reply's segments."""
    scan = Scan(text, find_vocabulary(world, language))
    scan.quick, scan.nodes = False, {}
    scan = _scan_whole(scan, in_reasoning)
    nodes, pieces = scan.nodes or {}, list[Node]()
    for start, end, kind in _tile(scan.cuts, text):
        if kind == "story":
            pieces.append(Story(text[start:end], start=start, end=end))
        else:
            pieces.append(nodes.get(start) or Removed(kind, text[start:end], start=start, end=end))
    return ReplyTree(tuple(pieces), end=len(text))


def print_effects(effects: Iterable[Effect], language: HasReplyTable | None = None) -> str:
    """Reply text that parses to these effects. Raises `ValueError` if no text can say one."""
    return " ".join(spell_effects(effects, find_vocabulary(None, language).table))


def _scan_whole(scan: Scan, in_reasoning: bool) -> Scan:
    if len(scan.source) > limits.TEXT_LENGTH:
        raise YuminaError([too_long()])
    if in_reasoning:
        scan.open_block = ANY_REASONING
    scanner.run(scan)
    if scan.first_stray_end is None or not _has_story(scan, scan.first_stray_end):
        return scan
    again = Scan(scan.source, scan.vocabulary)
    again.quick, again.story_follows_stray = scan.quick, True
    again.nodes = None if scan.nodes is None else {}
    return _scan_whole(again, in_reasoning)


def _has_story(scan: Scan, after: int) -> bool:
    later = [cut for cut in scan.cuts if cut[0] >= after]
    return bool(clean_story(scan.source, [(0, after, ""), *later]))


def _join_thoughts(thoughts: list[tuple[int, str]]) -> str:
    joined = "\n\n".join(filter(None, [thought.strip() for _, thought in thoughts]))
    return joined.replace("\r\n", "\n") if "\r" in joined else joined
