"""The pass that keeps a fault from revealing text which the author meant to hide."""

from itertools import takewhile

import attrs

from yumina.syntax.nodes import Node
from yumina.template.lexer import hides_text
from yumina.template.nodes import Body, Branch, Broken, If, When, Withheld
from yumina.template.passes.base import CompilerPass
from yumina.template.render_nodes import AllKnown, Read, Repetition
from yumina.template.typos import may_mean_else


class FailClosed(CompilerPass):
    """The pass that drops any text whose guard is faulty, so that it is never sent by mistake."""

    def visit_Withheld(self, node: Withheld) -> None:
        return None

    def visit_If(self, node: If | When | Repetition) -> Node | None:
        """Drop a branch with a broken test and all later ones, or a block with a broken subject."""
        branches = tuple(takewhile(lambda branch: type(branch.test) is not Broken, node.branches))
        if not branches or (isinstance(node, When) and isinstance(node.subject, Broken)):
            return None
        is_whole = len(branches) == len(node.branches)
        return node if is_whole else attrs.evolve(node, branches=branches)

    visit_When = visit_Repetition = visit_If

    def visit_Body(self, node: Body) -> Node:
        kept = [child for child in node.nodes if not self._is_broken_and_hides_text(child)]
        return node if len(kept) == len(node.nodes) else attrs.evolve(node, nodes=tuple(kept))

    def visit_Branch(self, node: Branch) -> Node:
        """End a branch at a tag such as `{{elze}}`, unless a render finds such a variable."""
        nodes = node.body.nodes
        possible_elses = [
            (index, child)
            for index, child in enumerate(nodes)
            if type(child) is Read and child.tag and may_mean_else(child.tag.name)
        ]
        if not possible_elses:
            return node
        first, _ = possible_elses[0]
        test = AllKnown(tuple(read for _, read in possible_elses))
        rest = If((Branch(test, Body(nodes[first:])),))
        return attrs.evolve(node, body=Body((*nodes[:first], rest)))

    def _is_broken_and_hides_text(self, node: Node) -> bool:
        return type(node) is Broken and hides_text(node.text, self.table.blocks)
