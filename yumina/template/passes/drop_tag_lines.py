"""Dropping the lines that hold only block tags and comments."""

from bisect import bisect_left
from collections.abc import Iterator

from yumina.syntax.nodes import Node, Transformer, walk
from yumina.template.lexer import PATTERNS
from yumina.template.nodes import (
    Body,
    Comment,
    If,
    Text,
    When,
    Withheld,
)

_INDENT = " \t\u3000"


class DropLoneTagLines(Transformer):
    """A line that holds only block tags and comments leaves no line behind."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._starts: list[int] = []
        self._ends: list[int] = []

    def apply(self, tree: Body) -> Body:
        source, first, last = self._source, -1, -1
        for start, end in (
            sorted(_silent_tags(tree)) if PATTERNS.TAG_STARTS_LINE.search(source) else ()
        ):
            if last < 0 or source[last:start].strip(_INDENT):
                self._note(source, first, last)
                first = start
            last = max(last, end)
        self._note(source, first, last)
        return self.transform(tree) if self._starts else tree

    def _note(self, source: str, start: int, end: int) -> None:
        if start < 0:
            return
        while start and source[start - 1] in _INDENT:
            start -= 1
        rest = PATTERNS.REST_OF_LINE.match(source, end)
        if rest and (start == 0 or source[start - 1] == "\n"):
            self._starts.append(start)
            self._ends.append(rest.end())

    def visit_Text(self, node: Text) -> Node | None:
        start, end = node.start, node.end
        index = bisect_left(self._ends, start + 1)
        if index < len(self._starts) and self._starts[index] <= start:
            start, index = self._ends[index], index + 1
        if index < len(self._starts):
            end = min(end, self._starts[index])
        if (start, end) == (node.start, node.end):
            return node
        text = node.text[start - node.start : end - node.start]
        return Text(text, start=start, end=end) if text else None


def _silent_tags(tree: Body) -> Iterator[tuple[int, int]]:
    for node in walk(tree):
        if isinstance(node, Comment | Withheld):
            yield node.start, node.end
        elif isinstance(node, If | When):
            bodies = [node.preamble] if isinstance(node, When) else []
            position = node.start
            for body in (*bodies, *(branch.body for branch in node.branches)):
                yield position, body.start
                position = body.end
            if position < node.end:
                yield position, node.end
