"""Converting a terminal's regex to a form, by walking the tree that Python's `re` parses it to."""

import re
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from yumina.decoding.forms import (
    ANY,
    LAST_CHARACTER,
    Characters,
    Form,
    choice,
    concat,
    named,
    repeat,
)
from yumina.decoding.tries import any_case
from yumina.syntax.terminals import Terminals

_PARSER: Any = import_module("re._parser")  # the standard library has no public one
DECODING = Terminals("patterns/decoding")
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


class UnsupportedRegex(Exception):
    """A regex that looks around or refers back, which no decoder's grammar can express."""


@cache
def terminal_form(name: str) -> Form:
    """The form of a terminal of patterns/decoding.lark, as a named rule."""
    return named(name.lower().replace("_", "-"), form_of(DECODING.defined[name].pattern))


@cache
def characters(name: str) -> Characters:
    """The characters of a terminal of patterns/decoding.lark that is one character class."""
    form = form_of(DECODING.defined[name].pattern)
    assert isinstance(form, Characters), name
    return form


@lru_cache(maxsize=256)
def form_of(pattern: str) -> Form:
    """The form that matches what a regex does. Raises `UnsupportedRegex` if there is none."""
    parsed = _PARSER.parse(pattern)
    return _sequence_of(parsed, parsed.state.flags, is_last=True)


def _sequence_of(items: Any, flags: int, is_last: bool) -> Form:
    """The form of a sequence of nodes. `is_last` says that nothing in the regex follows it."""
    parts: list[Form] = []
    for place, (kind, given) in enumerate(items, 1):
        part = _part_of(kind.name, given, flags, is_last and place == len(items))
        if parts and isinstance(part, str) and isinstance(parts[-1], str):
            parts[-1] += part
        else:
            parts.append(part)
    return concat(*parts)


def _part_of(kind: str, given: Any, flags: int, is_last: bool) -> Form:
    """The form of one node of `re._parser`: its opcode's name `kind`, and its argument `given`."""
    match kind:
        case "LITERAL":
            return any_case(chr(given)) if flags & re.IGNORECASE else chr(given)
        case "NOT_LITERAL":
            return ANY - Characters.of(chr(given))
        case "ANY":
            return ANY - Characters.of("\n")
        case "IN":
            listed = Characters.within(r for item in given for r in _ranges_of(*item))
            first_kind, _ = given[0]
            return ANY - listed if first_kind.name == "NEGATE" else ANY & listed
        case "BRANCH":
            _, branches = given
            return choice(*(_sequence_of(each, flags, is_last) for each in branches))
        case "SUBPATTERN":
            _, added_flags, removed_flags, body = given
            return _sequence_of(body, (flags | added_flags) & ~removed_flags, is_last)
        case "ATOMIC_GROUP":
            return _sequence_of(given, flags, is_last)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, body = given
            limit = None if most == _PARSER.MAXREPEAT else most
            return repeat(_sequence_of(body, flags, is_last=False), least, limit)
        # A last anchor or negative lookahead says where a token ends, and tokens are kept apart.
        case "AT" if is_last:
            return ""
        case "ASSERT_NOT" if is_last:
            direction, _ = given
            if direction > 0:
                return ""
    raise UnsupportedRegex


def _ranges_of(kind: Any, given: Any) -> tuple[tuple[int, int], ...]:
    """The code points of one item of a character class."""
    if kind.name == "CATEGORY":
        listed = _category(given.name.rpartition("_")[2])
        return (~listed if "_NOT_" in given.name else listed).ranges
    return {"LITERAL": ((given, given),), "RANGE": (given,), "NEGATE": ()}[kind.name]


@cache
def _category(name: str) -> Characters:
    """The characters of `\\d`, `\\s` or `\\w`, in full, since a decoder's are not Python's."""
    every = "".join(map(chr, range(0x10000 if name == "SPACE" else LAST_CHARACTER + 1)))
    runs = re.finditer(f"{_CATEGORIES[name]}+", every)
    return Characters(tuple((run.start(), run.end() - 1) for run in runs))
