"""The syntax tree of a plain-text condition, such as `(rain | storm) & !indoors`."""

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

_SPELLING = Spelling("match")


@attrs.frozen(weakref_slot=False)
class Term(Node):
    """A word or a phrase to look for. With `whole_word`, it may not be part of a longer word."""

    text: str
    whole_word: bool = False
    quoted: bool = attrs.field(default=True, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        text = write_json(self.text) if self.quoted else self.text
        return _SPELLING.WORD + _group(text) if self.whole_word else text


@attrs.frozen(weakref_slot=False)
class FunctionCall(Node):
    """A call of a `MatchFunction`. An argument that was left out is `MISSING`."""

    name: str
    arguments: tuple[Any, ...]
    function: MatchFunction = attrs.field(kw_only=True, eq=False, repr=False)
    terms: tuple[int, ...] = attrs.field(default=(), kw_only=True, eq=False, repr=False)
    """The indexes of the arguments that are TERMs."""

    @property
    def text(self) -> str:
        """The call's source, which stands where an explanation would give a term's text."""
        return self.to_source()

    def holds(self, folded: str) -> bool:
        """Call the function on one message's folded text. Any exception in it is passed on."""
        values = [
            fold(value) if index in self.terms else value
            for index, value in enumerate(self.arguments)
        ]
        answer = call_with(self.function.call, values, folded)
        if not isinstance(answer, int | re.Match | None):
            raise TypeError(f"expected true or false, got {type(answer).__name__}")
        return bool(answer)

    def to_source(self) -> str:
        values = [None if value is MISSING else value for value in self.arguments]
        # The snippet spells the closing parenthesis.
        return self.name + _SPELLING.OPEN_GROUP + spell(self.function.snippet, values)


@attrs.frozen(weakref_slot=False)
class Absent(Node):
    """`!operand`, which holds if its operand does not."""

    operand: Node

    def to_source(self) -> str:
        return _SPELLING.NOT + _operand_source(self.operand, (AllOf, AnyOf))


@attrs.frozen(weakref_slot=False)
class AllOf(Node):
    """`a & b`, which holds if every operand does."""

    operands: tuple[Node, ...]

    def to_source(self) -> str:
        return f" {_SPELLING.AND} ".join(
            _operand_source(operand, (AllOf, AnyOf)) for operand in self.operands
        )


@attrs.frozen(weakref_slot=False)
class AnyOf(Node):
    """`a | b`, which holds if any operand does."""

    operands: tuple[Node, ...]

    def to_source(self) -> str:
        return f" {_SPELLING.OR} ".join(
            _operand_source(operand, (AnyOf,)) for operand in self.operands
        )


def _operand_source(node: Node, looser: tuple[type, ...]) -> str:
    """A child's source, in parentheses if it is of one of the `looser` classes."""
    return _group(node.to_source()) if isinstance(node, looser) else node.to_source()


def _group(source: str) -> str:
    return _SPELLING.OPEN_GROUP + source + _SPELLING.CLOSE_GROUP
