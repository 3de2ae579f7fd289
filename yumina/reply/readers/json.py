"""The fast route for a container: the C decoder if it is strict JSON, else values.lark unrolled.

Either may decline, as both do for a repeated key. Then the LALR parser reads it.
"""

import json
from functools import cache
from typing import Any, NoReturn

from yumina.files.documents import is_deeper
from yumina.files.values import FrozenDict, FrozenList, Value, freeze
from yumina.reply.cursor import Cursor
from yumina.reply.grammars import VALUES
from yumina.snippets.literals import reader_for
from yumina.syntax import limits
from yumina.syntax.literals import read_fraction
from yumina.syntax.unroll import RegexStep, TokenPath, Unrolled

_WINDOW = 4096


def read_container(cursor: Cursor, start: int) -> tuple[Value, int] | None:
    """The container at `start`, and where it ends."""
    known, place = cursor.containers, start + cursor.offset
    if known is None:
        return _read(cursor.source, start)
    if place not in known and (found := _read(cursor.source, start)):
        known[place] = found[0], found[1] - start
    return (known[place][0], start + known[place][1]) if place in known else None


def read_loose_json(text: str) -> Value:
    """The container that is all of a text, as a directive may spell it. Else `None`."""
    found = _read(text, 0)
    return found[0] if found and found[1] == len(text) else None


def _read(source: str, start: int) -> tuple[Value, int] | None:
    may_be_strict = source[start + 1 : start + 2] in _AFTER_STRICT_OPENER
    found = _read_strict(source, start) if may_be_strict else None
    if found is None:
        return _read_loose(source, start, limits.NESTING)
    value, end = found
    if end - start > 2 * limits.NESTING and is_deeper(value, limits.NESTING):
        return None
    return (freeze(value), end) if source.find("[", start, end) >= 0 else found


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


def _members(pairs: list[tuple[str, Value]]) -> FrozenDict:
    members = FrozenDict(pairs)
    return members if len(members) == len(pairs) else _refuse("a repeated key")


_AFTER_STRICT_OPENER = frozenset('"{[]} \t\r\n-0123456789')
_DECODER: Any = json.JSONDecoder(
    parse_float=read_fraction, parse_constant=_refuse, object_pairs_hook=_members
)
_decode = _DECODER.scan_once


def _read_strict(source: str, start: int) -> tuple[Value, int] | None:
    # The decoder's errors count lines from offset 0, so far into a reply it gets a slice.
    shift, size = 0 if start < _WINDOW else start, _WINDOW
    while True:
        try:
            data, end = _decode(source[start : start + size] if shift else source, start - shift)
            return data, end + shift
        except (ValueError, StopIteration, RecursionError) as error:
            if not shift or start + size >= len(source) or not _ran_out(error, size):
                return None
            size *= 8


def _ran_out(error: Exception, size: int) -> bool:
    if isinstance(error, json.JSONDecodeError):
        return error.msg.startswith("Unterminated") or error.pos > size - 16
    return isinstance(error, StopIteration) and error.value > size - 16


def _plan(route: TokenPath) -> tuple[Any, ...]:
    """The keys and scalars that a stride took, each with its reader; then the rest of the route."""
    scalars = [(n, group) for n, group in route.tokens if not n.startswith(("OPEN_", "CLOSE_"))]
    closes_object = bool(route.tokens) and route.tokens[-1][0] == "CLOSE_OBJECT"
    readers = [(reader_for(name), group) for name, group in scalars]
    return readers, route.container, route.onward, closes_object


@cache
def _first_stride() -> RegexStep[tuple[Any, ...]]:
    return Unrolled(VALUES, "container", _plan, stop_at=("COMMA",)).first


def _read_loose(source: str, position: int, room: int) -> tuple[Value, int] | None:
    stride: Any = _first_stride()
    flat: list[Any] = []
    while stride is not None:
        found = stride.match(source, position)
        if found is None:
            return None
        readers, nested, stride, closes_object = stride.plans[found.lastindex]
        for read, group in readers:
            flat.append(read(found[group]))
        position = found.end()
        if nested:
            inner = _read_loose(source, found.start(nested), room - 1) if room > 1 else None
            if inner is None:
                return None
            flat.append(inner[0])
            position = inner[1]
    if not closes_object:
        return FrozenList(flat), position
    members = FrozenDict(zip(flat[::2], flat[1::2], strict=False))
    return (members, position) if 2 * len(members) == len(flat) else None
