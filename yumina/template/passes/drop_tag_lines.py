"""The pass that drops each line which holds only block tags and comments.

This lets an author put `{{if …}}` on a line of its own without leaving a blank line in the output.
"""

from bisect import bisect_left
from collections.abc import Iterator

from yumina.syntax.nodes import Node
from yumina.template.lexer import PATTERNS
from yumina.template.nodes import BlockTag, Body, Comment, If, Reference, Text, When, Withheld
from yumina.template.passes.base import CompilerPass

_INDENT = " \t\u3000"


class DropLoneTagLines(CompilerPass):
    """The pass that finds lines of only silent tags, and cuts them out of the `Text` nodes."""

    def apply(self, tree: Body) -> Body:
        if self.table.passes:
            return tree  # `RunExtensions` has dropped the lines already
        return self.drop_lines(tree)

    def drop_lines(self, tree: Body) -> Body:
        if not PATTERNS.TAG_STARTS_LINE.search("\n" + self.source):  # much quicker than `^`
            return tree
        lines = [line for start, end in self._runs(tree) if (line := self._line_around(start, end))]
        self._starts = [start for start, _ in lines]
        self._ends = [end for _, end in lines]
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
        """The extent of the line around a run, with its line break, if nothing else is on it."""
        while start and self.source[start - 1] in _INDENT:
            start -= 1
        rest = PATTERNS.REST_OF_LINE.match(self.source, end)
        starts_line = start == 0 or self.source[start - 1] == "\n"
        return (start, rest.end()) if rest and starts_line else None

    def visit_Text(self, node: Text) -> Node | None:
        """Cut off any dropped line that the text starts in, and any that it ends in."""
        start, end = node.start, node.end
        index = bisect_left(self._ends, start + 1)  # the first line that ends after `start`
        if index < len(self._starts) and self._starts[index] <= start:
            start = self._ends[index]
            index += 1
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
            # A block's tags are what lies between its bodies.
            bodies = [node.preamble] if isinstance(node, When) else []
            position = node.start
            for body in (*bodies, *(branch.body for branch in node.branches)):
                yield position, body.start
                position = body.end
            if position < node.end:
                yield position, node.end
