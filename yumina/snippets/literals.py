"""Literals as nodes: what each terminal means, and the transformer that builds JSON."""

import typing
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import attrs
from lark import Transformer, Tree

from yumina.files.values import MISSING, FrozenDict, FrozenList, Value
from yumina.state.values import same, to_literal
from yumina.syntax.grammar import Token
from yumina.syntax.literals import read_boolean, read_number, read_string
from yumina.syntax.nodes import Node
from yumina.syntax.terminals import COMMON, Terminals, plain_name

_PATHS = Terminals("patterns/patches")

OperandKind = typing.Literal[
    "NUMBER", "STRING", "BOOLEAN", "NULL", "OBJECT", "ARRAY", "TEXT", "NOTHING", "OWN"
]
"""An operand of the kind OWN has its operation's own grammar."""

Scalar = tuple[OperandKind, Callable[[str], Value]]
"""The kind of operand that a terminal is, and how its text becomes a value."""


def spell_value(value: Value, written: str | None) -> str:
    """A literal, as it was written if that still means the same."""
    if written is None or isinstance(value, str):
        return to_literal(value)
    if type(value) is int and written == str(value):
        return written
    is_boolean = written[0] in "tTfF"
    meant = written[0] in "tT" if is_boolean else read_number(written)
    return written if same(meant, value) else to_literal(value)


@attrs.frozen(weakref_slot=False)
class Literal(Node):
    """A number, string, boolean, null or container.

    `written` is the spelling of a number or boolean. `members` has the tokens of an outermost
    object's keys, each with its value. `terminal` is what an extension's grammar read it as.
    """

    value: Value
    written: str | None = attrs.field(default=None, eq=False, repr=False)
    members: Sequence[tuple[Any, Any]] = attrs.field(default=(), kw_only=True, eq=False, repr=False)
    terminal: str = attrs.field(default="", kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        return spell_value(self.value, self.written)


@attrs.frozen(weakref_slot=False)
class Omitted(Node):
    """An optional value that was left out."""

    value = MISSING

    def to_source(self) -> str:
        return ""


def split_path(text: str) -> list[str]:
    """The segments of `bag[0].name`."""
    return [each[3] or each[2] for each in _PATHS.CALL_SEGMENT.finditer(text)]


def _read_term(token: str) -> str:
    return read_string(token) if COMMON.STRING.fullmatch(token) else token.strip()


SCALARS: dict[str, Scalar] = {
    "NUMBER": ("NUMBER", read_number),
    "JSON_NUMBER": ("NUMBER", read_number),
    "STRING": ("STRING", read_string),
    "BOOLEAN": ("BOOLEAN", read_boolean),
    "NULL": ("NULL", lambda _: None),
    "JSON_NULL": ("NULL", lambda _: None),
    "TEXT": ("TEXT", str.strip),
    "TERM": ("TEXT", _read_term),
    "QUOTED_PATH": ("ARRAY", lambda token: FrozenList(split_path(read_string(token)))),
}
"""The terminals of values.lark and snippets.lark."""

_OWN_TEXT: Scalar = ("TEXT", str)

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
    return Literal(read(item.text), written, terminal=item.type, start=item.start, end=item.end)


def value_of(item: Any) -> Any:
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
        items.append(value_of(children[-1]))
        return items

    def members(self, children: list[Any]) -> list[tuple[Token, Any]]:
        members: list[tuple[Token, Any]] = children[0] if len(children) == 3 else []
        members.append((children[-2], children[-1]))
        return members

    def nested(self, children: list[Any]) -> Value:
        inside = children[1] if len(children) == 3 else ()
        if not _is_object(children):
            return FrozenList(inside)
        return FrozenDict({value_of(key): value_of(value) for key, value in inside})

    def container(self, children: list[Any]) -> Literal:
        members = children[1] if len(children) == 3 and _is_object(children) else ()
        start, end = children[0].start, children[-1].end
        return Literal(self.nested(children), members=members, start=start, end=end)


def _is_object(children: list[Any]) -> bool:
    return bool(children[0].type.endswith("OPEN_OBJECT"))


class SnippetBuilder:
    """Builds the JSON of an extension's grammar, and leaves its own rules alone."""

    def __init__(self, has_own_container: bool) -> None:
        self._has_own_container = has_own_container

    def __getattr__(self, name: str) -> Any:
        is_ours = "__" in name or (name == "container" and not self._has_own_container)
        if name.startswith("_") or not is_ours:
            raise AttributeError(name)
        return getattr(ValueBuilder(), plain_name(name))


def spell_token(terminal: str, value: Any) -> str:
    """How a terminal would have to be written to give this value."""
    name = plain_name(terminal)
    if name == "QUOTED_PATH" and isinstance(value, list | tuple):
        return to_literal(".".join(map(str, value)))
    is_bare = name != "STRING" and (
        name != "TERM" or all(map(COMMON.WORD.fullmatch, str(value).split(" ")))
    )
    return value if isinstance(value, str) and is_bare else to_literal(value)


def flatten(tree: Any, decodes: bool = True) -> list[Any]:
    """A node for each value in a tree of an extension's grammar, in source order."""
    found, waiting = list[Any](), [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, Tree):
            waiting += reversed(item.children)
        elif item is None:
            found.append(Omitted())
        else:
            found.append(
                getattr(item, "node", None) or (to_literal_node(item) if decodes else item)
            )
    return found
