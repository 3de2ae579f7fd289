"""From a place in the value of a JSON string to its place in the file, and back."""

import re
from bisect import bisect_right

import attrs

from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.literals import write_json
from yumina.syntax.spans import Span

_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")


class StringMap:
    def __init__(self, source: str, token: Span, pointer: str | None = None) -> None:
        self.token = token
        self._pointer = pointer
        self._inner = [0]
        self._outer = [token.start + 1]
        for escape in _ESCAPE.finditer(source, token.start + 1, token.end):
            self._inner.append(self._inner[-1] + escape.start() - self._outer[-1] + 1)
            self._outer.append(escape.end())

    def to_file(self, span: Span) -> Span:
        return Span(*(_convert(offset, self._inner, self._outer) for offset in span.to_list()))

    def to_value(self, offset: int) -> int:
        return _convert(offset, self._outer, self._inner)

    def place(self, diagnostic: Diagnostic) -> Diagnostic:
        """A diagnostic about the value, restated about the file."""
        moved = diagnostic.moved(self.to_file)
        has_width = moved.span is not None and moved.span.end > moved.span.start
        fix = moved.fix and write_json(moved.fix)[1:-1]
        span = moved.span if has_width or fix is not None else self.token
        return attrs.evolve(moved, span=span, pointer=self._pointer, fix=fix)


def _convert(offset: int, marks: list[int], other_marks: list[int]) -> int:
    index = max(bisect_right(marks, offset) - 1, 0)
    converted = other_marks[index] + offset - marks[index]
    return min([converted, *other_marks[index + 1 : index + 2]])
