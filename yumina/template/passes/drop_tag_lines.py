"""Dropping the lines that hold only block tags and comments."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import starmap

from yumina.syntax.nodes import Node
from yumina.template.lexer import PATTERNS
from yumina.template.nodes import BlockTag, Body, Comment, If, Reference, Text, When, Withheld
from yumina.template.passes.base import CompilerPass

_INDENT = " \t\u3000"


class DropLoneTagLines(CompilerPass):
    """A line that holds only block tags and comments leaves no line behind."""

    def apply(self, tree: Body) -> Body:
        return tree if self.table.passes else self.drop_lines(tree)  # see `RunExtensions`

    def drop_lines(self, tree: Body) -> Body:
        if not PATTERNS.TAG_STARTS_LINE.search("\n" + self.source):  # much quicker than `^`
            return tree
        lines = list(filter(None, starmap(self._line_around, self._runs(tree))))
        self._starts, self._ends = [start for start, _ in lines], [end for _, end in lines]
        return super().apply(tree) if lines else tree

    def _runs(self, tree: Body) -> list[list[int]]:
        """The start and end of each run of silent tags with only spaces between them."""
        runs: list[list[int]] = []
        for start, end in sorted(_silent_tags(tree)):
            if runs and not self.source[runs[-1][1] : start].strip(_INDENT):
                runs[-1][1] = max(runs[-1][1], end)
            else:
                runs.append([start, end])
        return runs

    def _line_around(self, start: int, end: int) -> tuple[int, int] | None:
        """The whole line with its line break, if nothing else stands on it."""
        while start and self.source[start - 1] in _INDENT:
            start -= 1
        rest = PATTERNS.REST_OF_LINE.match(self.source, end)
        starts_line = start == 0 or self.source[start - 1] == "\n"
        return (start, rest.end()) if rest and starts_line else None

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
    """The extent of each tag that prints nothing."""
    waiting: list[Node] = [tree]
    while waiting:
        node = waiting.pop()
        if type(node) is Text or type(node) is Reference:
            continue
        waiting += node.children()
        if isinstance(node, Comment | Withheld):
            yield node.start, node.end
        elif isinstance(node, If | When | BlockTag):
            bodies = [node.preamble] if isinstance(node, When) else []
            position = node.start
            for body in (*bodies, *(branch.body for branch in node.branches)):
                yield position, body.start
                position = body.end
            if position < node.end:
                yield position, node.end
