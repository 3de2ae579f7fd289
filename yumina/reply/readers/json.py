"""The fast route for a container, which is a JSON object or list inside a directive or a patch.

Strict JSON goes to the C decoder, and looser JSON to values.lark, unrolled into regexes. Either may
decline, as both do for a repeated key. Then the LALR parser reads it.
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
"""The size of the first slice that the C decoder is given, far into a reply."""
_AFTER_STRICT_OPENER = frozenset('"{[]} \t\r\n-0123456789')
"""If any other character follows the opening bracket, the C decoder is not tried."""


def read_container(cursor: Cursor, start: int) -> tuple[Value, int] | None:
    """The container at `start` and its end, or `None` if it is declined.

    A stream scans the same text several times, so its cursor remembers each container.
    """
    known = cursor.containers
    if known is None:
        return _read(cursor.source, start)
    place = start + cursor.offset
    if place in known:
        value, length = known[place]
        return value, start + length
    found = _read(cursor.source, start)
    if found is not None:
        value, end = found
        known[place] = value, end - start
    return found


def read_loose_json(text: str) -> Value:
    """The container that is all of a text, as a directive may spell it. Else `None`."""
    found = _read(text, 0)
    if found is None:
        return None
    value, end = found
    return value if end == len(text) else None


def _read(source: str, start: int) -> tuple[Value, int] | None:
    may_be_strict = source[start + 1 : start + 2] in _AFTER_STRICT_OPENER
    found = _read_strict(source, start) if may_be_strict else None
    if found is None:
        return _read_loose(source, start, limits.NESTING)
    value, end = found
    if end - start > 2 * limits.NESTING and is_deeper(value, limits.NESTING):
        return None
    # The decoder has frozen the objects, but not the lists.
    return (freeze(value), end) if source.find("[", start, end) >= 0 else found


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


def _members(pairs: list[tuple[str, Value]]) -> FrozenDict:
    members = FrozenDict(pairs)
    if len(members) < len(pairs):
        _refuse("a repeated key")
    return members


_DECODER: Any = json.JSONDecoder(
    parse_float=read_fraction, parse_constant=_refuse, object_pairs_hook=_members
)
_decode = _DECODER.scan_once


def _read_strict(source: str, start: int) -> tuple[Value, int] | None:
    # The decoder's errors count lines from offset 0, so far into a reply it gets a slice.
    shift = 0 if start < _WINDOW else start
    size = _WINDOW
    while True:
        try:
            data, end = _decode(source[start : start + size] if shift else source, start - shift)
            return data, end + shift
        except (ValueError, StopIteration, RecursionError) as error:
            if not shift or start + size >= len(source) or not _ran_out(error, size):
                return None
            size *= 8


def _ran_out(error: Exception, size: int) -> bool:
    """Whether the decoder may have failed only because its slice of this size ended."""
    if isinstance(error, json.JSONDecodeError):
        return error.msg.startswith("Unterminated") or error.pos > size - 16
    return isinstance(error, StopIteration) and error.value > size - 16


def _plan(token_path: TokenPath) -> tuple[Any, ...]:
    """What one way of matching a step means, as a plain tuple.

    It has the decoder and the group of each key and scalar; the group of a nested container's
    bracket, or 0; the next step; and whether the step closes an object.
    """
    scalars = [
        (n, group) for n, group in token_path.tokens if not n.startswith(("OPEN_", "CLOSE_"))
    ]
    closes_object = bool(token_path.tokens) and token_path.tokens[-1][0] == "CLOSE_OBJECT"
    readers = [(reader_for(name), group) for name, group in scalars]
    return readers, token_path.container, token_path.onward, closes_object


@cache
def _first_step() -> RegexStep[tuple[Any, ...]]:
    return Unrolled(VALUES, "container", _plan, stop_at=("COMMA",)).first


def _read_loose(source: str, position: int, room: int) -> tuple[Value, int] | None:
    """Read a container by the unrolled grammar. `room` is how many levels it may still nest."""
    step: Any = _first_step()
    flat: list[Any] = []  # a list's items, or an object's keys and values in turn
    while step is not None:
        found = step.match(source, position)
        if found is None:
            return None
        readers, nested, step, closes_object = step.plans[found.lastindex]
        for read, group in readers:
            flat.append(read(found[group]))
        position = found.end()
        if nested:
            inner = _read_loose(source, found.start(nested), room - 1) if room > 1 else None
            if inner is None:
                return None
            value, position = inner
            flat.append(value)
    if not closes_object:
        return FrozenList(flat), position
    members = FrozenDict(zip(flat[::2], flat[1::2], strict=False))
    return (members, position) if 2 * len(members) == len(flat) else None
