"""Literal values in any grammar: their nodes, how tokens become them, and how they are printed.

`ValueBuilder` builds JSON containers during a parse, and `flatten` turns the tree of an extension's
grammar into the row of values that the extension is given.
"""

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
"""What an operation can be given, as `[hp: -5]` is given a NUMBER.

TEXT has no quotes, NOTHING is no operand at all, and OWN is read by the operation's own grammar.
"""

Scalar = tuple[OperandKind, Callable[[str], Value]]
"""The kind of operand that a terminal is, and how its text becomes a value."""


def spell_value(value: Value, written: str | None) -> str:
    """Source text for a value. A number or boolean stays as `written`, if that still means it."""
    if written is None or isinstance(value, str):
        return to_literal(value)
    if type(value) is int and written == str(value):
        return written
    meant: Value
    if written[0] in "tT":
        meant = True
    elif written[0] in "fF":
        meant = False
    else:
        meant = read_number(written)
    return written if same(meant, value) else to_literal(value)


@attrs.frozen(weakref_slot=False)
class Literal(Node):
    """The node of a number, string, boolean, null, list or object.

    `written` is how a number or boolean was spelt. For an object, `members` pairs the token of each
    top-level key with its value. `terminal` names the terminal that a scalar was read as.
    """

    value: Value
    written: str | None = attrs.field(default=None, eq=False, repr=False)
    members: Sequence[tuple[Any, Any]] = attrs.field(default=(), kw_only=True, eq=False, repr=False)
    terminal: str = attrs.field(default="", kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        return spell_value(self.value, self.written)


@attrs.frozen(weakref_slot=False)
class Omitted(Node):
    """The node of an optional value that was left out."""

    value = MISSING

    def to_source(self) -> str:
        return ""


def split_path(text: str) -> list[str]:
    """The segments of a path: `bag[0].name` gives `["bag", "0", "name"]`."""
    # Group 3 is a plain segment, and group 2 is the inside of a quoted one such as `["a.b"]`.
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
"""How each terminal of values.lark and snippets.lark that stands for a value is read."""

_OWN_TEXT: Scalar = ("TEXT", str)

KEEP_SPELLING = ("NUMBER", "BOOLEAN")
"""The kinds whose spelling is kept, since a string variable takes `3.50` or `True` as written."""


@cache
def reader_for(terminal: str) -> Callable[[str], Value]:
    """The function from a terminal's text to its value. One not in `SCALARS` gives its text."""
    _, read = SCALARS.get(plain_name(terminal), _OWN_TEXT)
    return read


def to_literal_node(item: Token | Literal, scalars: dict[str, Scalar] = SCALARS) -> Literal:
    """The node for a token, read as `scalars` says. A `Literal` is returned as it is."""
    if isinstance(item, Literal):
        return item
    kind, read = scalars.get(item.type) or scalars.get(plain_name(item.type), _OWN_TEXT)
    written = item.text if kind in KEEP_SPELLING else None
    return Literal(read(item.text), written, terminal=item.type, start=item.start, end=item.end)


def value_of(item: Any) -> Any:
    """The value of a token. Anything else is taken to be a value already."""
    return reader_for(item.type)(item.text) if type(item) is Token else item


class ValueBuilder(Transformer[Token, Any]):
    """The Lark transformer for the JSON rules of values.lark, with a method for each rule.

    Items become data at once, with no node for each, so a long list stays small. Only the outermost
    container becomes a `Literal`.
    """

    def __getattr__(self, name: str) -> Any:
        """A rule is built the same way under the prefix that `%import` gives it."""
        if name == plain_name(name) or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self, plain_name(name))

    def items(self, children: list[Any]) -> list[Value]:
        """`children` are the list so far, unless this is its first item, and then one item."""
        items: list[Value] = children[0] if len(children) == 2 else []
        items.append(value_of(children[-1]))
        return items

    def members(self, children: list[Any]) -> list[tuple[Token, Any]]:
        """`children` are the members so far, unless this is the first, then a key and a value."""
        members: list[tuple[Token, Any]] = children[0] if len(children) == 3 else []
        members.append((children[-2], children[-1]))
        return members

    def nested(self, children: list[Any]) -> Value:
        """`children` are an opening bracket, the contents if any, and a closing bracket."""
        inside = children[1] if len(children) == 3 else ()
        if not _is_object(children):
            return FrozenList(inside)
        return FrozenDict({value_of(key): value_of(value) for key, value in inside})

    def container(self, children: list[Any]) -> Literal:
        """The node of an outermost list or object, whose `children` are as for `nested`."""
        members = children[1] if len(children) == 3 and _is_object(children) else ()
        start, end = children[0].start, children[-1].end
        return Literal(self.nested(children), members=members, start=start, end=end)


def _is_object(children: list[Any]) -> bool:
    return bool(children[0].type.endswith("OPEN_OBJECT"))


class SnippetBuilder:
    """The transformer for an extension's grammar.

    It builds the JSON rules that the grammar imports, and leaves the extension's own rules as
    trees.
    """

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
    if not isinstance(value, str) or name == "STRING":
        return to_literal(value)
    if name == "TERM" and not all(map(COMMON.WORD.fullmatch, value.split(" "))):
        return to_literal(value)  # only plain words can go without quotes
    return value


def flatten(tree: Any, decodes: bool = True) -> list[Any]:
    """A node for each value in a tree of an extension's grammar, in source order.

    With `decodes=False`, tokens are left as tokens and their text is not read.
    """
    leaves: list[Any] = []
    waiting = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, Tree):
            waiting += reversed(item.children)
        elif item is None:
            leaves.append(Omitted())
        elif embedded := getattr(item, "node", None):  # a token that stands for an expression
            leaves.append(embedded)
        else:
            leaves.append(to_literal_node(item) if decodes else item)
    return leaves
