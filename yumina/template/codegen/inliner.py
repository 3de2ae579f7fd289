"""Python for the simplest expressions, with the guards under which it agrees with the evaluator."""

from collections.abc import Callable

from yumina.files.values import FrozenDict, FrozenList
from yumina.state.values import is_number
from yumina.syntax.limits import LARGEST_NUMBER
from yumina.syntax.nodes import Node
from yumina.template import expression_nodes as nodes

KNOWN = frozenset({bool, int, float, str, FrozenList, FrozenDict})
"""The types of a value that is there and is not null."""

_MOST_PARTS = 16
_SMALL = 2**24
_OPERATORS = {symbol: symbol for symbol in ("==", "!=", "<", "<=", ">", ">=", "+", "-", "*")}
"""The code takes its operators from here, so that none of it comes from a tree."""


class Inliner:
    """Serves one expression. Each method gives `None` for what only the evaluator can do."""

    def __init__(
        self, local_of: Callable[[Node], str | None], name: Callable[[object], str]
    ) -> None:
        self._local_of, self._name = local_of, name
        self._guards: dict[str, None] = {}
        self._parts = 0

    def guarded(self, code: str | None, general: str) -> str:
        """Python that takes `code` where the guards hold, and `general` elsewhere."""
        if code is None or not self._guards:
            return general
        return f"({code} if {' and '.join(self._guards)} else {general})"

    def _has_room(self, parts: int) -> bool:
        self._parts += parts
        return self._parts <= _MOST_PARTS

    def test(self, node: Node) -> str | None:
        if isinstance(node, nodes.Not):
            operand = self.test(node.operand) if self._has_room(1) else None
            return operand and f"(not {operand})"
        if isinstance(node, nodes.Logic):
            if not self._has_room(len(node.operands)):
                return None
            tests = [self.test(each) for each in node.operands]
            word = " or " if node.operator == "or" else " and "
            return None if None in tests else f"({word.join(filter(None, tests))})"
        if isinstance(node, nodes.Comparison):
            return self._compare(self._local_of(node.left) or node.left, node.operator, node.right)
        if local := self._local_of(node):
            self._guards[f"type({local}) in KNOWN"] = None
        return local

    def case(self, node: Node, subject: str) -> str | None:
        if isinstance(node, nodes.CaseComparison):
            return self._compare(subject, node.operator, node.right)
        if not isinstance(node, nodes.CaseValues) or not self._has_room(len(node.values)):
            return None
        tests = [self._compare(subject, "==", value) for value in node.values]
        return None if None in tests else " or ".join(filter(None, tests))

    def _compare(self, left: Node | str, symbol: str, right: Node) -> str | None:
        """`left` is a node, or the name of a local."""
        if symbol not in _OPERATORS:
            return None
        if isinstance(left, str) and isinstance(right, nodes.Constant):
            if is_number(right.value) and abs(right.value) <= LARGEST_NUMBER:
                self._guards[f"type({left}) is int"] = None
            elif type(right.value) is str and symbol in ("==", "!="):
                self._guards[f"type({left}) is str"] = None
            else:
                return None
            return f"{left} {_OPERATORS[symbol]} {self._name(right.value)}"
        first, second = self.integer(left), self.integer(right)
        return first and second and f"{first[0]} {_OPERATORS[symbol]} {second[0]}"

    def integer(self, node: Node | str) -> tuple[str, int] | None:
        """Arithmetic on small integers and a bound on its size, if no step can leave the range."""
        if isinstance(node, nodes.Constant):
            if type(node.value) is not int or abs(node.value) > LARGEST_NUMBER:
                return None
            return self._name(node.value), abs(node.value)
        if not isinstance(node, nodes.Arithmetic):
            local = node if isinstance(node, str) else self._local_of(node)
            if local is not None:
                self._guards[f"type({local}) is int and {-_SMALL} < {local} < {_SMALL}"] = None
            return None if local is None else (local, _SMALL)
        result = self.integer(node.operands[0]) if self._has_room(len(node.operands)) else None
        for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
            right = self.integer(operand) if result and symbol in _OPERATORS else None
            if result is None or right is None:
                return None
            bound = result[1] * right[1] if symbol == "*" else result[1] + right[1]
            if bound > LARGEST_NUMBER:
                return None
            result = f"({result[0]} {_OPERATORS[symbol]} {right[0]})", bound
        return result
