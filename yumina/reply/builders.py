"""The transformers that Lark calls as it parses, and what each terminal means."""

from collections.abc import Callable
from functools import cache
from operator import itemgetter
from typing import Any

from lark import Tree

from yumina.reply.nodes import Clause, Literal, Operator, Unquoted
from yumina.state.values import FrozenDict, FrozenList, Value
from yumina.syntax.grammar import Token, plain_name
from yumina.syntax.literals import read_number, read_string


def _read_boolean(text: str) -> bool:
    return text[0] in "tT"


def _read_null(text: str) -> None:
    return None


SCALARS: dict[str, tuple[str, Callable[[str], Value]]] = {
    "INTEGER": ("NUMBER", int),
    "PLAIN_STRING": ("STRING", itemgetter(slice(1, -1))),
    "NUMBER": ("NUMBER", read_number),
    "AMOUNT": ("NUMBER", read_number),
    "JSON_NUMBER": ("NUMBER", read_number),
    "STRING": ("STRING", read_string),
    "BOOLEAN": ("BOOLEAN", _read_boolean),
    "NULL": ("NULL", _read_null),
    "JSON_NULL": ("NULL", _read_null),
    "TEXT": ("TEXT", str.strip),
    "BARE_TEXT": ("TEXT", str.strip),
}
"""For each terminal: the kind of operand that it is, and how its text becomes a value."""

OPERATORS = ("OPERATION", "SIGN")
KEEP_SPELLING = ("NUMBER", "BOOLEAN", "TEXT")
_KINDS = {int: "NUMBER", float: "NUMBER", str: "STRING", bool: "BOOLEAN", type(None): "NULL"}


def kind_of(value: Value) -> str:
    return _KINDS.get(type(value)) or ("OBJECT" if isinstance(value, dict) else "ARRAY")


@cache
def reader_for(terminal: str) -> Callable[[str], Value]:
    """Any terminal that is not a scalar stands for its own text."""
    return SCALARS.get(plain_name(terminal), ("", str))[1]


def to_literal_node(item: Token | Literal) -> Literal:
    if isinstance(item, Literal):
        return item
    kind, read = SCALARS.get(plain_name(item.type), ("", str))
    written = item.text if kind in ("NUMBER", "BOOLEAN") else None
    return Literal(read(item.text), written, start=item.start, end=item.end)


def _value_of(item: Any) -> Value:
    if type(item) is Token:
        return reader_for(item.type)(item.text)
    return item


class ValueBuilder:
    """Builds JSON as data at once, with no node for each item, so a long list stays small."""

    def __getattr__(self, name: str) -> Any:
        if name == plain_name(name) or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self, plain_name(name))

    def items(self, children: list[Any]) -> list[Value]:
        items: list[Value] = children[0] if len(children) == 2 else []
        items.append(_value_of(children[-1]))
        return items

    def members(self, children: list[Any]) -> dict[str, Any]:
        members: dict[str, Any] = children[0] if len(children) == 3 else {}
        members[_value_of(children[-2])] = children[-1]
        return members

    def nested(self, children: list[Any]) -> Value:
        inside = children[1] if len(children) == 3 else ()
        if children[0].text[0] == "[":
            return FrozenList(inside)
        return FrozenDict({key: _value_of(inside[key]) for key in inside})

    def container(self, children: list[Any]) -> Literal:
        tokens = children[1] if isinstance(children[1], dict) else {}
        start, end = children[0].start, children[-1].end
        return Literal(self.nested(children), members=tokens, start=start, end=end)


def scalar_member(container: Literal, key: str) -> Literal | None:
    """A scalar member of an outermost object, with its place and spelling."""
    token = container.members.get(key)
    return to_literal_node(token) if type(token) is Token else None


class ActionBuilder(ValueBuilder):
    """Builds a clause that has no path yet."""

    def literal_action(self, children: list[Any]) -> Clause:
        first, last = children[0], children[-1]
        operator = _operator(first)
        operand = None if operator and last is first else to_literal_node(last)
        return Clause(None, operator, operand, start=first.start, end=last.end)

    item_action = literal_action

    def text_action(self, children: list[Token]) -> Clause:
        first, last = children[0], children[-1]
        text = unquoted(last.text, last.start)
        return Clause(None, _operator(first), text, start=first.start, end=text.end)


def _operator(item: Token | Literal) -> Operator | None:
    if isinstance(item, Token) and item.type in OPERATORS:
        return Operator(item.text, start=item.start, end=item.end)
    return None


def unquoted(text: str, start: int) -> Unquoted:
    return Unquoted(text.strip(), start=start, end=start + len(text.rstrip()))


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
