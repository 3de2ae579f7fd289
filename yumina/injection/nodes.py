"""The syntax tree of a plain-text condition."""

import re
from typing import Any

import attrs

from yumina.files.values import MISSING
from yumina.injection.functions import MatchFunction
from yumina.match.folding import fold
from yumina.snippets.printer import spell
from yumina.snippets.snippet import call_with
from yumina.syntax.literals import write_json
from yumina.syntax.nodes import Node
from yumina.syntax.terminals import Spelling

_SPELT = Spelling("match")


@attrs.frozen(weakref_slot=False)
class Term(Node):
    text: str
    whole_word: bool = False
    quoted: bool = attrs.field(default=True, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        text = write_json(self.text) if self.quoted else self.text
        return _SPELT.WORD + _group(text) if self.whole_word else text


@attrs.frozen(weakref_slot=False)
class FunctionCall(Node):
    """A function that a `Language` adds. An argument that was left out is `MISSING`."""

    name: str
    arguments: tuple[Any, ...]
    function: MatchFunction = attrs.field(kw_only=True, eq=False, repr=False)
    terms: tuple[int, ...] = attrs.field(default=(), kw_only=True, eq=False, repr=False)
    """The indexes of the arguments that are TERMs."""

    @property
    def text(self) -> str:
        return self.to_source()

    def holds(self, folded: str) -> bool:
        values = [fold(v) if n in self.terms else v for n, v in enumerate(self.arguments)]
        answer = call_with(self.function.call, values, folded)
        if not isinstance(answer, int | re.Match | None):
            raise TypeError(f"expected true or false, got {type(answer).__name__}")
        return bool(answer)

    def to_source(self) -> str:
        values = [None if value is MISSING else value for value in self.arguments]
        return self.name + _SPELT.OPEN_GROUP + spell(self.function.snippet, values)


@attrs.frozen(weakref_slot=False)
class Absent(Node):
    operand: Node

    def to_source(self) -> str:
        return _SPELT.NOT + _within(self.operand, (AllOf, AnyOf))


@attrs.frozen(weakref_slot=False)
class AllOf(Node):
    operands: tuple[Node, ...]

    def to_source(self) -> str:
        return f" {_SPELT.AND} ".join(_within(operand, (AllOf, AnyOf)) for operand in self.operands)


@attrs.frozen(weakref_slot=False)
class AnyOf(Node):
    operands: tuple[Node, ...]

    def to_source(self) -> str:
        return f" {_SPELT.OR} ".join(_within(operand, (AnyOf,)) for operand in self.operands)


def _within(node: Node, looser: tuple[type, ...]) -> str:
    return _group(node.to_source()) if isinstance(node, looser) else node.to_source()


def _group(source: str) -> str:
    return _SPELT.OPEN_GROUP + source + _SPELT.CLOSE_GROUP
