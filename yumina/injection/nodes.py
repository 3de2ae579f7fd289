"""The syntax tree of a plain-text condition."""

import attrs

from yumina.syntax.literals import write_json
from yumina.syntax.nodes import Node


@attrs.frozen(weakref_slot=False)
class Term(Node):
    text: str
    whole_word: bool = False
    quoted: bool = attrs.field(default=True, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        text = write_json(self.text) if self.quoted else self.text
        return f"word({text})" if self.whole_word else text


@attrs.frozen(weakref_slot=False)
class Absent(Node):
    operand: Node

    def to_source(self) -> str:
        return "!" + _within(self.operand, (AllOf, AnyOf))


@attrs.frozen(weakref_slot=False)
class AllOf(Node):
    operands: tuple[Node, ...]

    def to_source(self) -> str:
        return " & ".join(_within(operand, (AllOf, AnyOf)) for operand in self.operands)


@attrs.frozen(weakref_slot=False)
class AnyOf(Node):
    operands: tuple[Node, ...]

    def to_source(self) -> str:
        return " | ".join(_within(operand, (AnyOf,)) for operand in self.operands)


def _within(node: Node, looser: tuple[type, ...]) -> str:
    return f"({node.to_source()})" if isinstance(node, looser) else node.to_source()
