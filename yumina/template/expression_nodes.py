"""The syntax tree of an expression."""

from typing import ClassVar, Literal

import attrs

from yumina.state.values import Value, to_literal
from yumina.syntax.nodes import Node

CONDITIONAL, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGNED, OPERAND = range(9)


def _within(node: Node, least: float) -> str:
    """A child's source, in parentheses if it binds more loosely than its place needs."""
    source = node.to_source()
    return f"({source})" if getattr(node, "precedence", OPERAND) < least else source


def _listed(nodes: tuple[Node, ...]) -> str:
    return ", ".join(node.to_source() for node in nodes)


@attrs.frozen(weakref_slot=False)
class Constant(Node):
    value: Value = attrs.field(eq=to_literal)

    def to_source(self) -> str:
        return to_literal(self.value)


@attrs.frozen(weakref_slot=False)
class ListOf(Node):
    items: tuple[Node, ...]

    def to_source(self) -> str:
        return f"[{_listed(self.items)}]"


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
        steps = (f".{s.name}" if isinstance(s, Key) else f"[{s.to_source()}]" for s in self.steps)
        return self.name + "".join(steps)


@attrs.frozen(weakref_slot=False)
class Call(Node):
    name: str
    arguments: tuple[Node, ...]

    def to_source(self) -> str:
        return f"{self.name}({_listed(self.arguments)})"


@attrs.frozen(weakref_slot=False)
class Negative(Node):
    precedence: ClassVar[int] = SIGNED
    operand: Node

    def to_source(self) -> str:
        return f"-{_within(self.operand, SIGNED)}"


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
        return first + "".join(f" {o} {r}" for o, r in zip(self.operators, rest, strict=True))


@attrs.frozen(weakref_slot=False)
class Comparison(Node):
    precedence: ClassVar[int] = COMPARISON
    left: Node
    operator: str
    right: Node

    def to_source(self) -> str:
        return f"{_within(self.left, SUM)} {self.operator} {_within(self.right, SUM)}"


@attrs.frozen(weakref_slot=False)
class Not(Node):
    precedence: ClassVar[int] = NOT
    operand: Node

    def to_source(self) -> str:
        return f"not {_within(self.operand, NOT)}"


@attrs.frozen(weakref_slot=False)
class Logic(Node):
    """A flat chain of `and`, or of `or`."""

    operator: Literal["and", "or"]
    operands: tuple[Node, ...]

    @property
    def precedence(self) -> int:
        return OR if self.operator == "or" else AND

    def to_source(self) -> str:
        return f" {self.operator} ".join(_within(o, self.precedence + 1) for o in self.operands)


@attrs.frozen(weakref_slot=False)
class Conditional(Node):
    precedence: ClassVar[int] = CONDITIONAL
    test: Node
    then: Node
    otherwise: Node

    def to_source(self) -> str:
        then, otherwise = (_within(each, CONDITIONAL) for each in (self.then, self.otherwise))
        return f"{_within(self.test, OR)} ? {then} : {otherwise}"


@attrs.frozen(weakref_slot=False)
class Binary(Node):
    """An operator that a `Language` adds."""

    left: Node
    symbol: str
    right: Node
    precedence: float = attrs.field(default=-1, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        left, right = (
            _within(self.left, self.precedence),
            _within(self.right, self.precedence + 0.1),
        )
        return f"{left} {self.symbol} {right}"


@attrs.frozen(weakref_slot=False)
class FunctionName(Node):
    """The right side of an operator that takes a function: `upper`, or `round(2)`."""

    name: str
    arguments: tuple[Node, ...] = ()

    def to_source(self) -> str:
        return f"{self.name}({_listed(self.arguments)})" if self.arguments else self.name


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
        return f"{self.operator} {_within(self.right, SUM)}"
