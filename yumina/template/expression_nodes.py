"""The nodes of an expression's syntax tree. `to_source` prints one with minimal parentheses."""

from typing import Any, ClassVar, Literal

import attrs

from yumina.files.values import Value
from yumina.state.values import to_literal
from yumina.syntax.nodes import Node
from yumina.syntax.terminals import Spelling

# Precedences, from the loosest to the tightest.
CONDITIONAL, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGNED, OPERAND = range(9)


MEANINGS: dict[str, Any] = {
    "EQUAL": "==", "UNEQUAL": "!=", "AT_MOST": "<=", "AT_LEAST": ">=", "LESS": "<", "MORE": ">",
    "NOT_IN": "not in", "IN": "in", "CONTAINS": "contains", "OR": "or", "AND": "and",
    "PLUS": "+", "MINUS": "-", "MULTIPLY": "*", "DIVIDE": "/", "MODULO": "%",
    "TRUE": True, "FALSE": False, "NULL": None,
}  # fmt: skip
"""What a node holds for each terminal, however the grammar lets that be spelt."""

_TERMINALS = {meaning: name for name, meaning in MEANINGS.items()}
_SPELLING = Spelling("expressions")


def _operator(meaning: str) -> str:
    return getattr(_SPELLING, _TERMINALS[meaning]) if meaning in _TERMINALS else meaning


def _group(source: str) -> str:
    return _SPELLING.OPEN_GROUP + source + _SPELLING.CLOSE_GROUP


def _index(source: str) -> str:
    return _SPELLING.OPEN_INDEX + source + _SPELLING.CLOSE_INDEX


def _operand_source(node: Node, least_precedence: float) -> str:
    """A child's source, in parentheses if it binds more loosely than its place needs."""
    source = node.to_source()
    return _group(source) if getattr(node, "precedence", OPERAND) < least_precedence else source


def _comma_separated(nodes: tuple[Node, ...]) -> str:
    return f"{_SPELLING._COMMA} ".join(node.to_source() for node in nodes)


@attrs.frozen(weakref_slot=False)
class Constant(Node):
    """A literal: a number, a string, `true`, `false` or `null`."""

    value: Value = attrs.field(eq=to_literal)

    def to_source(self) -> str:
        return to_literal(self.value)


@attrs.frozen(weakref_slot=False)
class ListOf(Node):
    """A list literal: `[a, b]`."""

    items: tuple[Node, ...]

    def to_source(self) -> str:
        return _index(_comma_separated(self.items))


@attrs.frozen(weakref_slot=False)
class Key(Node):
    """The `.name` of a path."""

    name: str

    def to_source(self) -> str:
        return self.name


@attrs.frozen(weakref_slot=False)
class Lookup(Node):
    """The name of a variable or a macro, and a path into its value: `bag[0].name`.

    Each of the `steps` is a `Key`, or the expression in a pair of square brackets.
    """

    name: str
    steps: tuple[Node, ...] = ()

    def to_source(self) -> str:
        steps = (
            _SPELLING._DOT + step.name if isinstance(step, Key) else _index(step.to_source())
            for step in self.steps
        )
        return self.name + "".join(steps)


@attrs.frozen(weakref_slot=False)
class Call(Node):
    """A call of a function: `max(a, b)`."""

    name: str
    arguments: tuple[Node, ...]

    def to_source(self) -> str:
        return self.name + _group(_comma_separated(self.arguments))


@attrs.frozen(weakref_slot=False)
class Negative(Node):
    """Unary minus: `-operand`."""

    precedence: ClassVar[int] = SIGNED
    operand: Node

    def to_source(self) -> str:
        return _SPELLING.MINUS + _operand_source(self.operand, SIGNED)


@attrs.frozen(weakref_slot=False)
class Arithmetic(Node):
    """A flat chain of `+ -`, or of `* / %`, evaluated from the left."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]

    @property
    def precedence(self) -> int:
        return SUM if self.operators[0] in "+-" else PRODUCT

    def to_source(self) -> str:
        first, *rest = (_operand_source(operand, self.precedence + 1) for operand in self.operands)
        return first + "".join(
            f" {_operator(symbol)} {operand}"
            for symbol, operand in zip(self.operators, rest, strict=True)
        )


@attrs.frozen(weakref_slot=False)
class Comparison(Node):
    """A comparison such as `hp < 30`, or a test with `in`, `not in` or `contains`."""

    precedence: ClassVar[int] = COMPARISON
    left: Node
    operator: str
    right: Node

    def to_source(self) -> str:
        left = _operand_source(self.left, SUM)
        right = _operand_source(self.right, SUM)
        return f"{left} {_operator(self.operator)} {right}"


@attrs.frozen(weakref_slot=False)
class Not(Node):
    """Logical negation: `not operand`."""

    precedence: ClassVar[int] = NOT
    operand: Node

    def to_source(self) -> str:
        return f"{_SPELLING.NOT} {_operand_source(self.operand, NOT)}"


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
            _operand_source(operand, self.precedence + 1) for operand in self.operands
        )


@attrs.frozen(weakref_slot=False)
class Conditional(Node):
    """The conditional operator: `test ? then : otherwise`."""

    precedence: ClassVar[int] = CONDITIONAL
    test: Node
    then: Node
    otherwise: Node

    def to_source(self) -> str:
        test = _operand_source(self.test, OR)
        then = _operand_source(self.then, CONDITIONAL)
        otherwise = _operand_source(self.otherwise, CONDITIONAL)
        return f"{test} {_SPELLING._QUESTION} {then} {_SPELLING._COLON} {otherwise}"


@attrs.frozen(weakref_slot=False)
class Binary(Node):
    """A use of an infix operator that a `Language` adds."""

    left: Node
    symbol: str
    right: Node
    precedence: float = attrs.field(default=-1, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        left = _operand_source(self.left, self.precedence)
        right = _operand_source(self.right, self.precedence + 0.1)  # it is left-associative
        return f"{left} {self.symbol} {right}"


@attrs.frozen(weakref_slot=False)
class FunctionName(Node):
    """The right side of an operator that takes a function: `upper`, or `round(2)`."""

    name: str
    arguments: tuple[Node, ...] = ()

    def to_source(self) -> str:
        return self.name + _group(_comma_separated(self.arguments)) if self.arguments else self.name


@attrs.frozen(weakref_slot=False)
class CaseValues(Node):
    """The test of `case "calm", "happy"`: the subject equals one of the values."""

    values: tuple[Node, ...]

    def to_source(self) -> str:
        return _comma_separated(self.values)


@attrs.frozen(weakref_slot=False)
class CaseComparison(Node):
    """The test of `case >= 80`, whose left side is the subject."""

    operator: str
    right: Node

    def to_source(self) -> str:
        return f"{_operator(self.operator)} {_operand_source(self.right, SUM)}"
