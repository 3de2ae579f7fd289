"""The regex of a terminal as a form."""

import re
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from yumina.decoding.forms import ANY, LAST_CHARACTER, Characters, Form, choice, repeat, row, rule
from yumina.decoding.tries import any_case
from yumina.syntax.terminals import Terminals

_PARSER: Any = import_module("re._parser")  # the standard library has no public one
DECODING = Terminals("patterns/decoding")
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


class UnsupportedRegex(Exception):
    """A regex looks around, or refers back. No decoder's grammar can."""


@cache
def fixed(name: str) -> Form:
    """A terminal of patterns/decoding.lark."""
    return rule(name.lower().replace("_", "-"), form_of(DECODING.defined[name].pattern))


@cache
def characters(name: str) -> Characters:
    """A terminal of patterns/decoding.lark that is one class."""
    form = form_of(DECODING.defined[name].pattern)
    assert isinstance(form, Characters), name
    return form


@lru_cache(maxsize=256)
def form_of(pattern: str) -> Form:
    parsed = _PARSER.parse(pattern)
    return _row_of(parsed, parsed.state.flags, is_last=True)


def _row_of(items: Any, flags: int, is_last: bool) -> Form:
    parts: list[Form] = []
    for place, (kind, given) in enumerate(items, 1):
        part = _part_of(kind.name, given, flags, is_last and place == len(items))
        if parts and isinstance(part, str) and isinstance(parts[-1], str):
            parts[-1] += part
        else:
            parts.append(part)
    return row(*parts)


def _part_of(kind: str, given: Any, flags: int, is_last: bool) -> Form:
    match kind:
        case "LITERAL":
            return any_case(chr(given)) if flags & re.IGNORECASE else chr(given)
        case "NOT_LITERAL":
            return ANY - Characters.of(chr(given))
        case "ANY":
            return ANY - Characters.of("\n")
        case "IN":
            listed = Characters.within(r for item in given for r in _ranges_of(*item))
            return ANY - listed if given[0][0].name == "NEGATE" else ANY & listed
        case "BRANCH":
            return choice(*(_row_of(each, flags, is_last) for each in given[1]))
        case "SUBPATTERN":
            return _row_of(given[3], (flags | given[1]) & ~given[2], is_last)
        case "ATOMIC_GROUP":
            return _row_of(given, flags, is_last)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, body = given
            limit = None if most == _PARSER.MAXREPEAT else most
            return repeat(_row_of(body, flags, is_last=False), least, limit)
        case "ASSERT_NOT" | "AT" if is_last and (kind == "AT" or given[0] > 0):
            return ""  # it says where the token ends, and tokens are kept apart anyway
    raise UnsupportedRegex


def _ranges_of(kind: Any, given: Any) -> tuple[tuple[int, int], ...]:
    if kind.name == "CATEGORY":
        listed = _category(given.name.rpartition("_")[2])
        return (~listed if "_NOT_" in given.name else listed).ranges
    return {"LITERAL": ((given, given),), "RANGE": (given,), "NEGATE": ()}[kind.name]


@cache
def _category(name: str) -> Characters:
    """Listed in full, since a decoder's idea of `\\w` is not Python's."""
    every = "".join(map(chr, range(0x10000 if name == "SPACE" else LAST_CHARACTER + 1)))
    runs = re.finditer(f"{_CATEGORIES[name]}+", every)
    return Characters(tuple((run.start(), run.end() - 1) for run in runs))
