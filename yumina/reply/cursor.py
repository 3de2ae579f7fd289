"""What a reader is given, a `Cursor` over the reply's text, and what it returns, a `Piece`."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from yumina.files.values import Value
from yumina.reply.grammars import MARKS
from yumina.reply.names import Vocabulary
from yumina.snippets.snippet import Snippet
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.grammar import Grammar, Judge
from yumina.syntax.nodes import Node
from yumina.syntax.partial import Incomplete, prefixes_of

SegmentKind = Literal[
    "story", "directive", "patch", "shape", "kept", "escape", "reasoning", "echo", "invalid"
]
"""What a stretch of a reply was read as. A `kept` piece leaves an extension's text in the story,
an `escape` is one in a JSON string, and an `echo` is a block that the model copied from its prompt.
"""

Cut = tuple[int, int, SegmentKind]
"""The start, end and kind of a piece that is removed from the story. A plain tuple, for speed."""

_DEEPEST_INDENT = 32
_WORTH_FORGETTING = 256
"""A stream's window drops its settled text only once there is more than this."""


class Piece(NamedTuple):
    """A stretch of a reply that one reader has taken, with its `node` and its `faults`.

    A piece of the kind `story` stays in the text, and any other is removed. An escape or an
    extension's piece may leave another `text` in its place.
    """

    start: int
    end: int
    kind: SegmentKind
    node: Node | None = None
    faults: Sequence[Diagnostic] = ()
    text: str | None = None


def with_line_feeds(text: str) -> str:
    """The text with each lone CR as the line break that it is. No offset moves."""
    return MARKS.LONE_CR.sub("\n", text) if "\r" in text else text


class Cursor:
    """The text of a reply, with what the readers share and the questions that they ask of it.

    While the text is `growing`, a method raises `Incomplete` rather than guess. A stream keeps only
    a window of the text: `offset` is where `source` starts in the whole.
    """

    growing = False
    offset = 0
    last_piece_end = -1
    """Where the last removed piece ends."""
    opening_end: int | None = 0
    """The end of the removed pieces that precede all story. May be `None` once story has begun."""
    containers: dict[int, tuple[Value, int]] | None = None
    """Each container that a stream has read and its length, by its offset in the whole."""
    _counted: tuple[int, frozenset[str]] = (0, frozenset())
    """The last position that `_open_marks` was asked about, and its answer."""
    _open_at_start: frozenset[str] = frozenset()
    """The quotation marks that are open where a stream's window starts."""

    def __init__(self, source: str, vocabulary: Vocabulary, is_fast: bool = True) -> None:
        self.source = source
        self.vocabulary = vocabulary
        self.is_fast = is_fast
        self.failures: dict[str, tuple[int, int]] = {}
        """For each reader: where its last failed attempt began, and how far it read."""

    def extend(self, text: str, settled: int) -> None:
        """Add text to a stream's window, and forget most of what lies before `settled`."""
        dropped = settled - _DEEPEST_INDENT - 1 if settled > _WORTH_FORGETTING else 0
        if dropped:
            self._open_at_start = self._open_marks(dropped)
            self._counted = 0, self._open_at_start
            if self.opening_end is not None:
                is_open = self.is_at_opening(max(dropped, self.opening_end))
                self.opening_end = max(self.opening_end - dropped, 0) if is_open else None
        self.source = self.source[dropped:] + text
        self.offset += dropped
        self.last_piece_end -= dropped

    def wait(self, position: int) -> None:
        """Raise `Incomplete` at `position` if the text is still growing. Otherwise do nothing."""
        if self.growing:
            raise Incomplete(position)

    def may_grow(self, position: int, *patterns: re.Pattern[str]) -> bool:
        """Whether more text could make a match at `position`, or a longer one."""
        return self.growing and prefixes_of(*patterns).may_grow(self.source, position)

    def is_cut_off(self, position: int, pattern: re.Pattern[str]) -> bool:
        """Whether the end of a finished text has cut a match at `position` short."""
        return prefixes_of(pattern).is_unfinished(self.source, position)

    def is_unfinished(self, position: int, pattern: re.Pattern[str]) -> bool:
        """Whether it takes more text to tell if there is a match at `position`."""
        return self.growing and prefixes_of(pattern).is_unfinished(self.source, position)

    def match(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        """Match a pattern at `position`. Raises `Incomplete` if it takes more text to tell."""
        found = pattern.match(self.source, position)
        if found is None and self.is_unfinished(position, pattern):
            self.wait(position)
        return found

    def read(
        self,
        grammar: Grammar,
        rule: str,
        position: int,
        limit: int,
        without: frozenset[str] = frozenset(),
        judge: Judge | None = None,
    ) -> tuple[Any, int]:
        """Parse a `rule` from `position` up to `limit`, and return its value and its end.

        The terminals in `without` are not tried, and `judge` may refuse a token. Raises
        `SyntaxFault`.
        """
        growing = self.growing and limit == len(self.source)
        return grammar.read(
            rule, self.source, position, limit, growing=growing, without=without, judge=judge
        )

    def read_snippet(self, snippet: Snippet, position: int, limit: int) -> tuple[list[Any], int]:
        """As `read`, for an extension's grammar: returns its values and its end."""
        growing = self.growing and limit == len(self.source)
        return snippet.read(self.source, position, limit, growing=growing)

    def is_in_failed_attempt(self, reader: str, position: int) -> bool:
        """Whether an earlier attempt read past here in vain. Reading it all again is quadratic."""
        start, reached = self.failures.get(reader, (0, 0))
        return start < position + self.offset < reached

    def note_failure(self, reader: str, start: int, reached: int) -> None:
        """Remember for `is_in_failed_attempt` that a reader read on from `start` in vain."""
        start += self.offset
        last_start, furthest = self.failures.get(reader, (0, 0))
        if not last_start < start < furthest:
            self.failures[reader] = start, max(reached + self.offset, furthest)

    def is_at_opening(self, position: int) -> bool:
        """Whether no story comes before a position."""
        if self.opening_end is None:
            return False
        lead = MARKS.LEAD.match(self.source, self.opening_end)
        return lead is not None and position <= lead.end()

    def at_line_start(self, position: int) -> bool:
        """Whether only an indent lies between `position` and a line break or a removed piece."""
        before = self.source[max(position - _DEEPEST_INDENT, 0) : position]
        solid = before.rstrip(" \t")
        position -= len(before) - len(solid)
        reply_start = -self.offset
        return solid.endswith("\n") or position in (reply_start, self.last_piece_end)

    def is_quoted(self, start: int, end: int, or_is_code: bool = False) -> bool:
        """Whether a stretch stands alone in quotation marks that open on its line.

        With `or_is_code`, backticks count as quotation marks too.
        """
        source = self.source
        if not MARKS.AFTER_QUOTE.match(source, start):
            return False
        if end == len(source):
            self.wait(start)
        pair = source[start - 1] + source[end : end + 1]
        if not (MARKS.QUOTES.match(pair) or (or_is_code and MARKS.BACKTICKS.match(pair))):
            return False
        is_fence = start > 1 and MARKS.BACKTICKS.match(source, start - 2)
        return not is_fence and pair[0] not in self._open_marks(start - 1)

    def _open_marks(self, position: int) -> frozenset[str]:
        """The quotation marks of which this line has had an odd number before `position`.

        It counts on from the last place asked about, so that a long line is counted once.
        """
        known, odd = self._counted
        low, high = sorted((known, position))
        if self.source.find("\n", low, high) >= 0:
            low, high = self.source.rfind("\n", 0, position) + 1, position
            odd = self._open_at_start if low == 0 else frozenset()
        odd ^= {mark for mark in MARKS.spell("COUNTED") if self.source.count(mark, low, high) % 2}
        self._counted = position, odd
        return odd
