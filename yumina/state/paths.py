"""Paths into the state: making them, following them and printing them.

A path is a tuple of strings: a variable's id, and then keys and list indexes. It is not kept as
dotted text, because an id or a key may itself hold a dot.
"""

from collections.abc import Callable, Iterable

from yumina.files.values import MISSING, Missing, Value
from yumina.syntax.messages import excerpt
from yumina.syntax.terminals import COMMON

Path = tuple[str, ...]

LIST_END = "-"
"""The segment for the place after a list's last item, as in JSON Patch."""

_LONGEST_INDEX = 18


def to_path(segments: str | Iterable[str | int]) -> Path:
    """A path from its segments. A lone string is one variable's id, and is not split at dots."""
    path = (segments,) if isinstance(segments, str) else tuple(map(str, segments))
    if not path:
        raise ValueError("a path needs at least one segment")
    return path


def parse_path(text: str, is_variable: Callable[[str], object] | None = None) -> Path:
    """The segments of a dotted path. A variable's whole name is one segment, dots and all."""
    if is_variable is not None and is_variable(text):
        return (text,)
    return tuple(text.split(COMMON.spell("DOT")))


def join_path(path: Iterable[str]) -> str:
    return COMMON.spell("DOT").join(path)


def to_index(segment: str) -> int | None:
    """The list index that a segment spells, or `None`. A huge index is capped."""
    if not segment.isdecimal():
        return None
    return int(segment) if len(segment) <= _LONGEST_INDEX else 10**_LONGEST_INDEX


def member(holder: Value | Missing, key: str) -> Value | Missing:
    """The value at a key of an object or an index of a list, or else `MISSING`."""
    if isinstance(holder, dict):
        return holder.get(key, MISSING)
    if isinstance(holder, list) and (index := to_index(key)) is not None and index < len(holder):
        return holder[index]
    return MISSING


def value_at(variables: dict[str, Value], path: str) -> Value | Missing:
    """The value of an id or a dotted path. A list or a string has a `length`."""
    if path in variables:
        return variables[path]
    value: Value | Missing = variables
    for key in parse_path(path):
        if key == "length" and isinstance(value, list | str):
            value = len(value)
        else:
            value = member(value, key)
    return value


def show(path: Path) -> str:
    """A path as dotted text, shortened for a message."""
    return excerpt(join_path(path))
