"""Writing simple expressions as Python source, so that generated code can skip the evaluator.

Python's operators agree with the evaluator's only for some values. So each expression comes with
guards, and falls back to the evaluator where they fail. `hp < 30` becomes:

    (v0 < d1 if type(v0) is int else decide(d2, run, None))

`v0` is a local with the variable's value. `d1` and `d2` are globals that hold the constant 30 and
the expression's node, and `decide` is the evaluator. No author's text is ever put in the source.
"""

from collections.abc import Callable
from typing import NamedTuple

from yumina.files.values import FrozenDict, FrozenList
from yumina.state.values import is_number
from yumina.syntax.limits import LARGEST_NUMBER
from yumina.syntax.nodes import Node
from yumina.template import expression_nodes as nodes

KNOWN = frozenset({bool, int, float, str, FrozenList, FrozenDict})
"""The types of a value that is neither missing nor null. The generated code has it as a global."""

_MOST_OPERANDS = 16  # a larger expression is left to the evaluator
_SMALL_INTEGER = 2**24
"""The guard on a variable in arithmetic, so that its result has a known bound."""
_OPERATORS = {symbol: symbol for symbol in ("==", "!=", "<", "<=", ">", ">=", "+", "-", "*")}
"""Operators are looked up here, so that a forged tree cannot inject Python through one."""


class InlinedInteger(NamedTuple):
    """The Python `code` of an integer expression, and a `bound` on its absolute value."""

    code: str
    bound: int


class Inliner:
    """The writer of one expression's Python source, which gathers the guards that it needs.

    Its methods return `None` for what only the evaluator can do. `local_of` gives the Python local
    that holds a node's value, if there is one. `name` gives a global name to a constant.
    """

    def __init__(
        self, local_of: Callable[[Node], str | None], name: Callable[[object], str]
    ) -> None:
        self._local_of = local_of
        self._name = name
        self._guards: dict[str, None] = {}  # an ordered set
        self._operands = 0

    def guarded(self, code: str | None, fallback: str) -> str:
        """Python that evaluates `code` where the guards hold, and `fallback` elsewhere.

        Code with no guard reads no variable, which is too rare to be worth inlining.
        """
        if code is None or not self._guards:
            return fallback
        return f"({code} if {' and '.join(self._guards)} else {fallback})"

    def _has_room(self, operands: int) -> bool:
        """Count more operands, and say whether the expression is still small enough."""
        self._operands += operands
        return self._operands <= _MOST_OPERANDS

    def test(self, node: Node) -> str | None:
        """Python for the truth of a block's test."""
        if isinstance(node, nodes.Not):
            operand = self.test(node.operand) if self._has_room(1) else None
            return None if operand is None else f"(not {operand})"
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
        """Python for whether a `case` matches the value in the local `subject`."""
        if isinstance(node, nodes.CaseComparison):
            return self._compare(subject, node.operator, node.right)
        if not isinstance(node, nodes.CaseValues) or not self._has_room(len(node.values)):
            return None
        tests = [self._compare(subject, "==", value) for value in node.values]
        return None if None in tests else " or ".join(filter(None, tests))

    def _compare(self, left: Node | str, symbol: str, right: Node) -> str | None:
        """Python for a comparison. `left` is a node, or the name of a local."""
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
        if first is None or second is None:
            return None
        return f"{first.code} {_OPERATORS[symbol]} {second.code}"

    def integer(self, node: Node | str) -> InlinedInteger | None:
        """Python for an integer constant, a local, or arithmetic on such operands."""
        if isinstance(node, nodes.Arithmetic):
            return self._arithmetic(node)
        if isinstance(node, nodes.Constant):
            if type(node.value) is not int or abs(node.value) > LARGEST_NUMBER:
                return None
            return InlinedInteger(self._name(node.value), abs(node.value))
        local = node if isinstance(node, str) else self._local_of(node)
        if local is None:
            return None
        is_small = f"{-_SMALL_INTEGER} < {local} < {_SMALL_INTEGER}"
        self._guards[f"type({local}) is int and {is_small}"] = None
        return InlinedInteger(local, _SMALL_INTEGER)

    def _arithmetic(self, node: nodes.Arithmetic) -> InlinedInteger | None:
        """Python for a chain of `+`, `-` or `*`, if no step can leave the range of numbers."""
        if not self._has_room(len(node.operands)):
            return None
        result = self.integer(node.operands[0])
        for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
            if result is None or symbol not in _OPERATORS:
                return None
            right = self.integer(operand)
            if right is None:
                return None
            bound = result.bound * right.bound if symbol == "*" else result.bound + right.bound
            if bound > LARGEST_NUMBER:
                return None
            result = InlinedInteger(f"({result.code} {_OPERATORS[symbol]} {right.code})", bound)
        return result
