"""The transformers that Lark calls as it parses, and what each terminal means."""

from collections.abc import Callable
from functools import cache
from operator import itemgetter
from typing import Any

from lark import Transformer, Tree

from yumina.reply.nodes import Literal
from yumina.reply.operations import OperandKind
from yumina.state.values import FrozenDict, FrozenList, Value
from yumina.syntax.grammar import Token, plain_name
from yumina.syntax.literals import read_boolean, read_number, read_string

Scalar = tuple[OperandKind, Callable[[str], Value]]
"""The kind of operand that a terminal is, and how its text becomes a value."""

_NUMBER: Scalar = ("NUMBER", read_number)
_STRING: Scalar = ("STRING", read_string)
_BARE_STRING: Scalar = ("STRING", itemgetter(slice(1, -1)))
_BOOLEAN: Scalar = ("BOOLEAN", read_boolean)
_NULL: Scalar = ("NULL", lambda _: None)
_OWN_TEXT: Scalar = ("TEXT", str)

SCALARS: dict[str, Scalar] = {
    "NUMBER": _NUMBER,
    "JSON_NUMBER": _NUMBER,
    "STRING": _STRING,
    "BOOLEAN": _BOOLEAN,
    "NULL": _NULL,
    "JSON_NULL": _NULL,
    "TEXT": ("TEXT", str.strip),
}
"""The terminals of values.lark and tags.lark."""

OPERANDS: dict[str, Scalar] = SCALARS | {
    "INTEGER": ("NUMBER", int),
    "AMOUNT": _NUMBER,
    "GROUPED": _NUMBER,
    "PLAIN_STRING": _BARE_STRING,
    "LOOSE_STRING": _BARE_STRING,
    "QUOTED": _STRING,
    "APOSTROPHES": _STRING,
    "TRUTH": _BOOLEAN,
}
"""Those of directives.lark and drift.lark too."""

KEEP_SPELLING = ("NUMBER", "BOOLEAN")
"""A string variable takes `3.50` or `True` as it was written."""


@cache
def reader_for(terminal: str) -> Callable[[str], Value]:
    """Any terminal that is not a scalar stands for its own text."""
    return SCALARS.get(plain_name(terminal), _OWN_TEXT)[1]


def to_literal_node(item: Token | Literal, scalars: dict[str, Scalar] = SCALARS) -> Literal:
    if isinstance(item, Literal):
        return item
    kind, read = scalars.get(item.type) or scalars.get(plain_name(item.type), _OWN_TEXT)
    written = item.text if kind in KEEP_SPELLING else None
    return Literal(read(item.text), written, start=item.start, end=item.end)


def _value_of(item: Any) -> Any:
    return reader_for(item.type)(item.text) if type(item) is Token else item


class ValueBuilder(Transformer[Token, Any]):
    """Builds JSON as data at once, with no node for each item, so a long list stays small."""

    def __getattr__(self, name: str) -> Any:
        """A rule is built the same way under the prefix that `%import` gives it."""
        if name == plain_name(name) or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self, plain_name(name))

    def items(self, children: list[Any]) -> list[Value]:
        items: list[Value] = children[0] if len(children) == 2 else []
        items.append(_value_of(children[-1]))
        return items

    def members(self, children: list[Any]) -> list[tuple[Token, Any]]:
        members: list[tuple[Token, Any]] = children[0] if len(children) == 3 else []
        members.append((children[-2], children[-1]))
        return members

    def nested(self, children: list[Any]) -> Value:
        inside = children[1] if len(children) == 3 else ()
        if not _is_object(children):
            return FrozenList(inside)
        return FrozenDict({_value_of(key): _value_of(value) for key, value in inside})

    def container(self, children: list[Any]) -> Literal:
        members = children[1] if len(children) == 3 and _is_object(children) else ()
        start, end = children[0].start, children[-1].end
        return Literal(self.nested(children), members=members, start=start, end=end)


def _is_object(children: list[Any]) -> bool:
    return bool(children[0].type.endswith("OPEN_OBJECT"))


class DirectiveBuilder(ValueBuilder):
    """A clause stays a list of tokens: it takes the world and the source to make its node."""

    directive = clause = later_clause = first_action = list


class PatchBuilder(ValueBuilder):
    block = call = list
    object = itemgetter(0)

    def operation(self, children: list[Any]) -> Literal:
        opener, *inside, closer = children
        keys = [Token("STRING", key.text, key.start, key.end) for key in inside[::2]]
        values = [to_literal_node(value, OPERANDS) for value in inside[1::2]]
        members = list(zip(keys, values, strict=True))
        fields = FrozenDict({_value_of(key): value.value for key, value in members})
        return Literal(fields, members=members, start=opener.start, end=closer.end)


def members_of(container: Literal) -> list[tuple[Literal, Literal]]:
    """The keys and values of an outermost object, in order. Only a scalar has its own span."""

    def node(value: Any) -> Literal:
        if isinstance(value, Token | Literal):
            return to_literal_node(value)
        return Literal(value, start=container.start, end=container.end)

    return [(node(key), node(value)) for key, value in container.members]


def flatten(tree: Any) -> list[Literal]:
    """The values in a tree of an extension's grammar, in source order."""
    found, waiting = [], [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, Tree):
            waiting += reversed(item.children)
        else:
            found.append(to_literal_node(item))
    return found
