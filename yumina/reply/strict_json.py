"""Handing strict JSON to the standard library's C decoder. All else is left to the grammar."""

import json
from typing import Any, NoReturn

from yumina.files.documents import is_deeper
from yumina.state.values import FrozenDict, Value, freeze
from yumina.syntax import limits
from yumina.syntax.literals import read_fraction

_WINDOW = 4096


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


def _scanner(**options: Any) -> Any:
    decoder: Any = json.JSONDecoder(parse_float=read_fraction, parse_constant=_refuse, **options)
    return decoder.scan_once


_scan_plain, _scan_frozen = _scanner(), _scanner(object_hook=FrozenDict)


def read_value(source: str, start: int) -> tuple[Value, int] | None:
    """The container at `start` and where it ends, or `None` if it is not strict JSON."""
    has_bare_key = source[start] == "{" and source[start + 1 : start + 2].isalpha()
    found = None if has_bare_key else read_data(source, start, _scan_frozen)
    if found is None:
        return None
    value, end = found
    if end - start > 2 * limits.NESTING and is_deeper(value, limits.NESTING):
        return None
    return (freeze(value), end) if "[" in source[start:end] else found


def read_data(source: str, start: int, scan: Any = _scan_plain) -> tuple[Any, int] | None:
    """The same as plain data, however deep it is."""
    # The decoder's errors count lines from offset 0, so far into a reply it gets a slice.
    shift, size = 0 if start < _WINDOW else start, _WINDOW
    while True:
        try:
            data, end = scan(source[start : start + size] if shift else source, start - shift)
            return data, end + shift
        except (ValueError, StopIteration, RecursionError) as error:
            if not shift or start + size >= len(source) or not _ran_out(error, size):
                return None
            size *= 8


def _ran_out(error: Exception, size: int) -> bool:
    if isinstance(error, json.JSONDecodeError):
        return error.msg.startswith("Unterminated") or error.pos > size - 16
    return isinstance(error, StopIteration) and error.value > size - 16
