"""Places in a source, and changes to them. Only a diagnostic has lines and columns."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

import attrs

Units = Literal["code-points", "utf-16", "utf-8"]

_LINE_BREAK = re.compile(r"\r\n?|\n")
_BLOCK = 1024
_ENCODINGS = {"code-points": ("utf-32-le", 4), "utf-16": ("utf-16-le", 2), "utf-8": ("utf-8", 1)}


@attrs.frozen(order=True, weakref_slot=False)
class Span:
    """The characters `source[start:end]`, counted in code points."""

    start: int
    end: int

    def to_list(self) -> list[int]:
        return [self.start, self.end]


def width(text: str, units: Units) -> int:
    """The length of `text` in the given units."""
    encoding, size = _ENCODINGS[units]
    return len(text.encode(encoding, "surrogatepass")) // size


class LineIndex:
    """Converts between offsets and zero-based positions. Only CR, LF and CRLF end a line."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._blocks: dict[Units, list[int]] = {}
        self._starts = [0, *(found.end() for found in _LINE_BREAK.finditer(source))]

    def line_span(self, line: int) -> Span:
        """Where a line is, without its line break."""
        start = self._starts[line]
        if line + 1 == len(self._starts):
            return Span(start, len(self.source))
        end = self._starts[line + 1]
        return Span(start, end - (2 if self.source.endswith("\r\n", start, end) else 1))

    def position(self, offset: int, units: Units = "code-points") -> tuple[int, int]:
        line = bisect_right(self._starts, offset) - 1
        start = self._starts[line]
        if units == "code-points":
            return line, offset - start
        return line, self.units_before(offset, units) - self.units_before(start, units)

    def units_before(self, offset: int, units: Units) -> int:
        """An offset in other units. Blocks are measured once, so many offsets stay cheap."""
        source = self.source
        if units not in self._blocks:
            blocks = (source[start : start + _BLOCK] for start in range(0, len(source), _BLOCK))
            self._blocks[units] = [0, *accumulate(width(block, units) for block in blocks)]
        whole, rest = divmod(offset, _BLOCK)
        return self._blocks[units][whole] + width(source[offset - rest : offset], units)

    def offset(self, line: int, column: int, units: Units = "code-points") -> int:
        """The offset of a position. One past the end of its line or of the source is moved back."""
        if line >= len(self._starts):
            return len(self.source)
        span = self.line_span(line)
        text = self.source[span.start : span.end]
        fitting = bisect_right(range(len(text) + 1), column, key=lambda n: width(text[:n], units))
        return span.start + fitting - 1


def merged(spans: Iterable[Span]) -> list[Span]:
    """The same stretches, in order and apart."""
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start <= joined[-1].end:
            span = Span(joined[-1].start, max(joined.pop().end, span.end))
        joined.append(span)
    return joined


def overlaps(spans: Sequence[Span], span: Span) -> bool:
    """Whether a span shares a character with one of some that are in order and apart."""
    index = bisect_left(spans, span.end, key=lambda each: each.start)
    return index > 0 and span.start < spans[index - 1].end


class TextEdit(NamedTuple):
    span: Span
    text: str


def apply_edits(text: str, edits: Iterable[TextEdit]) -> str:
    """The edits are in source order, and none overlaps another."""
    parts, position = list[str](), 0
    for span, new in edits:
        parts += text[position : span.start], new
        position = span.end
    return "".join(parts) + text[position:]
