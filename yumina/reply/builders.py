"""The transformers that Lark calls as it parses a reply, and what the reply's terminals mean."""

from operator import itemgetter
from typing import Any

from yumina.files.values import FrozenDict
from yumina.snippets.literals import (
    SCALARS,
    Literal,
    Scalar,
    ValueBuilder,
    to_literal_node,
    value_of,
)
from yumina.syntax.grammar import Token

_BARE_STRING: Scalar = ("STRING", itemgetter(slice(1, -1)))

OPERANDS: dict[str, Scalar] = SCALARS | {
    "INTEGER": ("NUMBER", int),
    "AMOUNT": SCALARS["NUMBER"],
    "GROUPED": SCALARS["NUMBER"],
    "PLAIN_STRING": _BARE_STRING,
    "LOOSE_STRING": _BARE_STRING,
    "QUOTED": SCALARS["STRING"],
    "APOSTROPHES": SCALARS["STRING"],
    "TRUTH": SCALARS["BOOLEAN"],
}
"""For each terminal of a scalar operand: its kind, and the function that decodes its text."""


class DirectiveBuilder(ValueBuilder):
    """The transformer for directives, with one attribute for each rule of their grammar.

    A clause stays a list of tokens, since it takes the world and the source to make its node.
    """

    directive = clause = later_clause = first_action = list


class PatchBuilder(ValueBuilder):
    """The transformer for patch.lark and objects.lark, with one attribute for each rule."""

    block = call = value = list
    object = itemgetter(0)

    def operation(self, children: list[Any]) -> Literal:
        """One operation's object, from its braces and the keys and values that alternate inside."""
        opener, *inside, closer = children
        keys = [Token("STRING", key.text, key.start, key.end) for key in inside[::2]]
        values = [to_literal_node(value, OPERANDS) for value in inside[1::2]]
        members = list(zip(keys, values, strict=True))
        fields = FrozenDict({value_of(key): value.value for key, value in members})
        return Literal(fields, members=members, start=opener.start, end=closer.end)


def members_of(container: Literal) -> list[tuple[Literal, Literal]]:
    """The keys and values of an outermost object, in order. Only a scalar has its own span."""

    def node(value: Any) -> Literal:
        if isinstance(value, Token | Literal):
            return to_literal_node(value)
        return Literal(value, start=container.start, end=container.end)

    return [(node(key), node(value)) for key, value in container.members]
