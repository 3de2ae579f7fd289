"""The pass that evaluates, at compile time, what no context can change."""

from itertools import groupby

import attrs

from yumina.state.state import State
from yumina.state.values import to_text
from yumina.syntax.diagnostics import YuminaError, log_diagnostic
from yumina.syntax.nodes import Node
from yumina.template.evaluator import EvaluationFault, Scope, evaluate
from yumina.template.expression_nodes import Constant
from yumina.template.nodes import Body, Broken, Comment, Output, Text
from yumina.template.passes.base import CompilerPass


class FoldConstants(CompilerPass):
    """The pass that evaluates operators on literals, and joins adjacent constant text.

    A macro or a function is never folded.
    """

    def _fold(self, node: Node) -> Node:
        if not all(type(child) is Constant for child in node.children()):
            return node
        try:
            value = evaluate(node, Scope(State(), log_diagnostic))
        except (EvaluationFault, YuminaError):
            return node  # it is reported if it is ever rendered
        return Constant(value, start=node.start, end=node.end)

    visit_Negative = visit_Arithmetic = visit_Comparison = visit_Not = _fold
    visit_Logic = visit_Conditional = visit_ListOf = _fold

    def visit_Body(self, node: Body) -> Node:
        if not any(type(child) in (Broken, Comment, Output) for child in node.nodes):
            return node
        nodes: list[Node] = []
        for is_text, group in groupby(node.nodes, lambda child: _constant_text(child) is not None):
            if is_text:
                nodes.append(Text("".join(filter(None, map(_constant_text, group)))))
            else:
                nodes.extend(group)
        return attrs.evolve(node, nodes=tuple(nodes))


def _constant_text(node: Node) -> str | None:
    """The text that a node always renders as, or `None` if that is left to the render."""
    if isinstance(node, Text | Broken):
        return node.text
    if isinstance(node, Output) and isinstance(node.expression, Constant):
        value = node.expression.value
        return to_text(value) if isinstance(value, str | bool | list) else None
    return "" if isinstance(node, Comment) else None
