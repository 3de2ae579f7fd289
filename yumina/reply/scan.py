"""One pass over a reply: the text being read, and what has been found in it."""

from collections.abc import Mapping
from typing import Any

from yumina.reply.vocabulary import Vocabulary
from yumina.state.effects import Effect
from yumina.state.values import FrozenDict
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.grammar import Grammar
from yumina.syntax.nodes import Node

Cut = tuple[int, int, str]
"""A removed piece: its start, its end, and the kind of its segment."""


class Scan:
    """If the text is `growing`, a reader raises `Incomplete` rather than guess what comes next.

    A stream points one scan at window after window; `offset` is where the window starts.
    """

    nodes: dict[int, Node] | None = None

    # Reasoning: see hidden.py.
    block_is_nested = False
    reclaimable_from: int | None = 0
    has_seen_stray = False
    story_follows_stray = False

    # Offsets in the whole reply that keep failed attempts from reading the same text again.
    # What the current attempt has read counts only once it is settled, as a stream may retry it.
    failing_until = 0
    shapes_read_until: Mapping[str, int] = FrozenDict()
    shapes_reading_until = shapes_read_until

    _next_opening = -1

    def __init__(self, source: str, vocabulary: Vocabulary) -> None:
        self.source = source
        self.vocabulary = vocabulary
        self.growing, self.quick = False, True
        self.offset = self.failed_until = 0
        self.open_block: str | None = None
        self.first_stray_end: int | None = None
        self.cuts: list[Cut] = []
        self.effects: list[Effect] = []
        self.diagnostics: list[Diagnostic] = []
        self.thoughts: list[tuple[int, str]] = []

    def point_at(self, window: str, offset: int) -> None:
        self.source, self.offset, self._next_opening = window, offset, -1
        self.cuts, self.effects, self.diagnostics, self.thoughts = [], [], [], []

    def remove(self, start: int, end: int, kind: str, node: Node | None = None) -> int:
        self.cuts.append((start, end, kind))
        if node is not None and self.nodes is not None:
            self.nodes[start] = node
        return end

    def limit_for(self, start: int) -> int:
        """Where an attempt must end: at the next `[path:` if a failed one has read its start."""
        if start + self.offset >= self.failed_until:
            return len(self.source)
        if self._next_opening <= start:
            found = self.vocabulary.table.syntax.next_opening.search(self.source, start + 1)
            self._next_opening = found.start() if found else len(self.source)
        return self._next_opening

    def read(self, grammar: Grammar, rule: str, position: int, limit: int) -> tuple[Any, int]:
        growing = self.growing and limit == len(self.source)
        return grammar.read(rule, self.source, position, limit, growing=growing)

    def note_failure(self, reached: int) -> None:
        self.failing_until = max(self.failing_until, reached + self.offset)

    def at_line_start(self, position: int) -> bool:
        """Whether only spaces lie between `position` and a line break or a removed piece."""
        source = self.source
        while position and source[position - 1] in " \t":
            position -= 1
        after_piece = bool(self.cuts) and self.cuts[-1][1] == position
        return position == 0 or after_piece or source[position - 1] == "\n"
