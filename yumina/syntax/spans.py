"""Places in a source text, and edits to it.

The library works in offsets. `LineIndex` turns them into lines and columns for a person or an
editor.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

import attrs

Units = Literal["code-points", "utf-16", "utf-8"]
"""What columns and offsets are counted in. Python uses code points, and JavaScript UTF-16."""
_LINE_BREAK = re.compile(r"\r\n?|\n")
_BLOCK = 1024
# For each of the `Units`: an encoding, and how many of its bytes make one unit.
_ENCODINGS = {"code-points": ("utf-32-le", 4), "utf-16": ("utf-16-le", 2), "utf-8": ("utf-8", 1)}


@attrs.frozen(order=True, weakref_slot=False)
class Span:
    """A range of offsets into a source: the characters `source[start:end]`, in code points."""

    start: int
    end: int

    def to_list(self) -> list[int]:
        """Return `[start, end]`, which is how a span is written in JSON."""
        return [self.start, self.end]


def width(text: str, units: Units) -> int:
    """The length of `text` in the given units."""
    encoding, size = _ENCODINGS[units]
    return len(text.encode(encoding, "surrogatepass")) // size


class LineIndex:
    """An index of the lines of `source`, which converts between offsets and positions.

    An offset counts code points from the start. A position is a zero-based line and column, and its
    column is counted in `units`: `"code-points"`, `"utf-16"` or `"utf-8"`. Only CR, LF and CRLF end
    a line.

        lines = yumina.LineIndex("one line")
        assert lines.position(4) == (0, 4)
        assert lines.offset(0, 4) == 4
    """

    def __init__(self, source: str) -> None:
        self.source = source
        self._blocks: dict[Units, list[int]] = {}
        self._starts = [0, *(found.end() for found in _LINE_BREAK.finditer(source))]

    def line_span(self, line: int) -> Span:
        """Return the span of a zero-based `line`, without its line break.

        Raises `IndexError` if the source has no such line.
        """
        start = self._starts[line]
        if line + 1 == len(self._starts):
            return Span(start, len(self.source))
        end = self._starts[line + 1]
        return Span(start, end - (2 if self.source.endswith("\r\n", start, end) else 1))

    def position(self, offset: int, units: Units = "code-points") -> tuple[int, int]:
        """Return the zero-based line and column of `offset`, with the column counted in `units`."""
        line = bisect_right(self._starts, offset) - 1
        start = self._starts[line]
        if units == "code-points":
            return line, offset - start
        return line, self.units_before(offset, units) - self.units_before(start, units)

    def units_before(self, offset: int, units: Units) -> int:
        """Return the length of `source[:offset]` in `units`."""
        source = self.source
        # The length up to each block of the source is measured once, so many calls stay cheap.
        if units not in self._blocks:
            blocks = (source[start : start + _BLOCK] for start in range(0, len(source), _BLOCK))
            self._blocks[units] = [0, *accumulate(width(block, units) for block in blocks)]
        whole, rest = divmod(offset, _BLOCK)
        return self._blocks[units][whole] + width(source[offset - rest : offset], units)

    def offset(self, line: int, column: int, units: Units = "code-points") -> int:
        """Return the offset of a zero-based `line` and `column`, which is counted in `units`.

        A position past the end of its line, or of the source, gives the offset of that end.
        """
        if line >= len(self._starts):
            return len(self.source)
        span = self.line_span(line)
        text = self.source[span.start : span.end]
        # Find the longest start of the line that is no wider than `column`.
        lengths = range(len(text) + 1)
        too_long = bisect_right(lengths, column, key=lambda length: width(text[:length], units))
        return span.start + too_long - 1


def merged(spans: Iterable[Span]) -> list[Span]:
    """The spans in source order, with those that touch or overlap joined into one."""
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start <= joined[-1].end:
            previous = joined.pop()
            span = Span(previous.start, max(previous.end, span.end))
        joined.append(span)
    return joined


def overlaps(spans: Sequence[Span], span: Span) -> bool:
    """Whether `span` shares a character with any of `spans`, which are sorted and disjoint."""
    index = bisect_left(spans, span.end, key=lambda each: each.start)
    return index > 0 and span.start < spans[index - 1].end


class TextEdit(NamedTuple):
    """A replacement of the characters in `span` with `text`."""

    span: Span
    text: str


def apply_edits(text: str, edits: Iterable[TextEdit]) -> str:
    """`text` with the edits made. They must be in source order, and must not overlap."""
    parts: list[str] = []
    position = 0
    for span, new in edits:
        parts += text[position : span.start], new
        position = span.end
    return "".join(parts) + text[position:]
