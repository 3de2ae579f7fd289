"""The syntax tree of an expression."""

from typing import Any, ClassVar, Literal

import attrs

from yumina.files.values import Value
from yumina.state.values import to_literal
from yumina.syntax.nodes import Node
from yumina.syntax.terminals import Spelling

CONDITIONAL, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGNED, OPERAND = range(9)


MEANINGS: dict[str, Any] = {
    "EQUAL": "==", "UNEQUAL": "!=", "AT_MOST": "<=", "AT_LEAST": ">=", "LESS": "<", "MORE": ">",
    "NOT_IN": "not in", "IN": "in", "CONTAINS": "contains", "OR": "or", "AND": "and",
    "PLUS": "+", "MINUS": "-", "MULTIPLY": "*", "DIVIDE": "/", "MODULO": "%",
    "TRUE": True, "FALSE": False, "NULL": None,
}  # fmt: skip
"""What a node holds for each terminal, however the grammar lets that be spelt."""

_TERMINALS = {meaning: name for name, meaning in MEANINGS.items()}
_SPELT = Spelling("expressions")


def _operator(meaning: str) -> str:
    return getattr(_SPELT, _TERMINALS[meaning]) if meaning in _TERMINALS else meaning


def _group(source: str) -> str:
    return _SPELT.OPEN_GROUP + source + _SPELT.CLOSE_GROUP


def _index(source: str) -> str:
    return _SPELT.OPEN_INDEX + source + _SPELT.CLOSE_INDEX


def _within(node: Node, least: float) -> str:
    """A child's source, in parentheses if it binds more loosely than its place needs."""
    source = node.to_source()
    return _group(source) if getattr(node, "precedence", OPERAND) < least else source


def _listed(nodes: tuple[Node, ...]) -> str:
    return f"{_SPELT._COMMA} ".join(node.to_source() for node in nodes)


@attrs.frozen(weakref_slot=False)
class Constant(Node):
    value: Value = attrs.field(eq=to_literal)

    def to_source(self) -> str:
        return to_literal(self.value)


@attrs.frozen(weakref_slot=False)
class ListOf(Node):
    items: tuple[Node, ...]

    def to_source(self) -> str:
        return _index(_listed(self.items))


@attrs.frozen(weakref_slot=False)
class Key(Node):
    """The `.name` of a path."""

    name: str

    def to_source(self) -> str:
        return self.name


@attrs.frozen(weakref_slot=False)
class Lookup(Node):
    """A variable or a macro's name, then keys and `[expressions]`."""

    name: str
    steps: tuple[Node, ...] = ()

    def to_source(self) -> str:
        steps = (
            _SPELT._DOT + s.name if isinstance(s, Key) else _index(s.to_source())
            for s in self.steps
        )
        return self.name + "".join(steps)


@attrs.frozen(weakref_slot=False)
class Call(Node):
    name: str
    arguments: tuple[Node, ...]

    def to_source(self) -> str:
        return self.name + _group(_listed(self.arguments))


@attrs.frozen(weakref_slot=False)
class Negative(Node):
    precedence: ClassVar[int] = SIGNED
    operand: Node

    def to_source(self) -> str:
        return _SPELT.MINUS + _within(self.operand, SIGNED)


@attrs.frozen(weakref_slot=False)
class Arithmetic(Node):
    """A flat chain of `+ -`, or of `* / %`, worked from the left."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]

    @property
    def precedence(self) -> int:
        return SUM if self.operators[0] in "+-" else PRODUCT

    def to_source(self) -> str:
        first, *rest = (_within(operand, self.precedence + 1) for operand in self.operands)
        return first + "".join(
            f" {_operator(o)} {r}" for o, r in zip(self.operators, rest, strict=True)
        )


@attrs.frozen(weakref_slot=False)
class Comparison(Node):
    precedence: ClassVar[int] = COMPARISON
    left: Node
    operator: str
    right: Node

    def to_source(self) -> str:
        return f"{_within(self.left, SUM)} {_operator(self.operator)} {_within(self.right, SUM)}"


@attrs.frozen(weakref_slot=False)
class Not(Node):
    precedence: ClassVar[int] = NOT
    operand: Node

    def to_source(self) -> str:
        return f"{_SPELT.NOT} {_within(self.operand, NOT)}"


@attrs.frozen(weakref_slot=False)
class Logic(Node):
    """A flat chain of `and`, or of `or`."""

    operator: Literal["and", "or"]
    operands: tuple[Node, ...]

    @property
    def precedence(self) -> int:
        return OR if self.operator == "or" else AND

    def to_source(self) -> str:
        return f" {_operator(self.operator)} ".join(
            _within(o, self.precedence + 1) for o in self.operands
        )


@attrs.frozen(weakref_slot=False)
class Conditional(Node):
    precedence: ClassVar[int] = CONDITIONAL
    test: Node
    then: Node
    otherwise: Node

    def to_source(self) -> str:
        then, otherwise = (_within(each, CONDITIONAL) for each in (self.then, self.otherwise))
        return f"{_within(self.test, OR)} {_SPELT._QUESTION} {then} {_SPELT._COLON} {otherwise}"


@attrs.frozen(weakref_slot=False)
class Binary(Node):
    """An operator that a `Language` adds."""

    left: Node
    symbol: str
    right: Node
    precedence: float = attrs.field(default=-1, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        left = _within(self.left, self.precedence)
        right = _within(self.right, self.precedence + 0.1)  # a chain is worked from the left
        return f"{left} {self.symbol} {right}"


@attrs.frozen(weakref_slot=False)
class FunctionName(Node):
    """The right side of an operator that takes a function: `upper`, or `round(2)`."""

    name: str
    arguments: tuple[Node, ...] = ()

    def to_source(self) -> str:
        return self.name + _group(_listed(self.arguments)) if self.arguments else self.name


@attrs.frozen(weakref_slot=False)
class CaseValues(Node):
    """`case "calm", "happy"`"""

    values: tuple[Node, ...]

    def to_source(self) -> str:
        return _listed(self.values)


@attrs.frozen(weakref_slot=False)
class CaseComparison(Node):
    """`case >= 80`"""

    operator: str
    right: Node

    def to_source(self) -> str:
        return f"{_operator(self.operator)} {_within(self.right, SUM)}"
