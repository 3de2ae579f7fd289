"""Catching a model's likely faults inside a json variable, where no schema forbids the write.

`Writer` runs these checks on a reply's writes only. They refuse a write that would lose data, or
that would start a second copy of a value under a misspelt key.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from yumina.files.values import MISSING, FrozenDict, Missing, Value
from yumina.state.draft import Container
from yumina.state.effects import Add, Effect, Insert, Subtract
from yumina.state.paths import Path, member, show
from yumina.state.refusals import Refusal, holds_other
from yumina.state.value_schema import ANYTHING, ValueSchema
from yumina.state.values import is_number
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.suggestions import one_typo_apart

# Keys are compared only within these sizes, to keep a write cheap.
_MOST_KEYS = 256
_LONGEST_KEY = 64
_FEWEST_LETTERS = 5
"""In a key with fewer Latin letters, one typo may well make another real word."""

_SEPARATOR = re.compile(r"(?<=[^\W\d])[-_ ·・](?=[^\W\d])")
"""A separator between two letters, as in `max_hp`."""
_MEASURE_SUFFIX = re.compile(r"(?<=..)[度值]\Z")
"""A Chinese suffix for "degree" or "value", which the name of a number may have or lack."""
_JOINED_KEY = re.compile(r"(?:['’]s |[ 的·・])?(.+)")
"""What follows `Luna` in `Luna's fondness`. The group is the inner key."""
_LIKE_A_VALUE = re.compile(r"(?i)[-+＋－−]?\d|(?:true|false)\Z")
"""Text that starts as a number or spells a boolean."""
_LATIN = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏ]")
_DIGIT = re.compile(r"\d")

_BLANKS: tuple[object, ...] = (None, "", [], {}, "none", "None", "无", "空")
"""The values by which a model may clear a nested container."""


class NewKey(NamedTuple):
    """A key that a write would start, in the object `holder` at `path`."""

    path: Path
    holder: FrozenDict
    key: str
    is_last: bool
    """Whether the write's path ends at this key."""
    schema: ValueSchema
    """The schema of the holder."""


def find_new_key(variables: FrozenDict, path: Path, schema: ValueSchema) -> NewKey | None:
    """The first key of a path that does not exist yet, if it is worth comparing with others.

    A key that the variable's `schema` declares is not.
    """
    holder: Value | Missing = variables
    for depth, key in enumerate(path):
        if type(holder) is FrozenDict and key not in holder:
            schema = schema.at(path[1:depth]) or ANYTHING
            is_comparable = len(holder) <= _MOST_KEYS and 1 < len(key) <= _LONGEST_KEY
            if not is_comparable or key in schema.properties:
                return None
            return NewKey(path[:depth], holder, key, depth == len(path) - 1, schema)
        holder = member(holder, key)
    return None


def check_new_key(new_key: NewKey, new: Value, effect: Effect) -> None:
    """Refuse to start a key with the value `new`, if an existing or declared key was meant."""
    path, holder, key, is_last, schema = new_key
    holds_number = is_number(new) and is_last
    if schema.properties:
        # A declared key counts as present, with a stand-in that shows whether it is a number.
        declared = {
            k: 0 if each.allows("number") else None for k, each in schema.properties.items()
        }
        holder = FrozenDict(declared | holder)
    meant = _other_spelling(key, holder, holds_number)
    if not meant and holds_number and type(effect) in (Add, Subtract):
        meant = _in_a_member(key, holder)
    if meant:
        names = {"path": show(path), "key": key, "meant": meant}
        raise Refusal(
            phrase("`{path}` has no `{key}`, but has `{meant}`", **names), codes.MISSPELT_KEY
        )


def warn_of_typo(new_key: NewKey, before: FrozenDict, effect: Effect) -> Diagnostic | None:
    """A warning for a new key that is one typo from a key in `before`, the earlier variables.

    It is not a refusal, since the key may be a new name that only looks alike.
    """
    path, holder, key, _, schema = new_key
    if schema.additional_properties is not None or len(_LATIN.findall(key)) < _FEWEST_LETTERS:
        return None
    earlier: Value | Missing = before
    for each in path:
        earlier = member(earlier, each)
    siblings = [k for k in holder if holder[k] is not MISSING and member(earlier, k) is not MISSING]
    for sibling in (*siblings, *schema.properties):
        if one_typo_apart(key, sibling) and _DIGIT.findall(key) == _DIGIT.findall(sibling):
            names = {"path": show(path), "key": key, "near": sibling}
            message = phrase("`{path}` gains the key `{key}`, beside `{near}`", **names)
            advice = phrase("if that is a typo, a `schema` for the variable can refuse it")
            return Diagnostic(codes.MISSPELT_KEY, message, effect.span, "warning", advice)
    return None


def _other_spelling(key: str, holder: FrozenDict, holds_number: bool) -> str | None:
    """The key or path in `holder` that a new key is another spelling of, if there is one.

    That is `Luna` for `luna`, `好感` for `好感度`, or `Luna.fondness` for `Luna's fondness`.
    """
    initials = (key[0].lower(), key[0].upper())
    plain, stem = _normal_forms(key)
    for sibling, value in holder.items():
        # A value is `MISSING` while a move is renaming its key.
        if not sibling.startswith(initials) or len(sibling) > _LONGEST_KEY or value is MISSING:
            continue
        sibling_plain, sibling_stem = _normal_forms(sibling)
        if sibling_plain == plain or (sibling_stem == stem and holds_number and is_number(value)):
            return sibling
        if isinstance(value, dict) and key.startswith(sibling):
            joined = _JOINED_KEY.match(key, len(sibling))
            if joined and joined[1] in value:
                return f"{sibling}.{joined[1]}"
    return None


@lru_cache(maxsize=4096)
def _normal_forms(key: str) -> tuple[str, str]:
    """A key with no case or separators, and the same with no measure suffix either."""
    plain = _SEPARATOR.sub("", key).casefold()
    return plain, _MEASURE_SUFFIX.sub("", plain)


def _in_a_member(key: str, holder: FrozenDict) -> str | None:
    """The path to a number called `key` one level down, if `holder` has nothing but objects.

    So `npcs.fondness` was meant to be `npcs.Luna.fondness`.
    """
    members = {each: value for each, value in holder.items() if isinstance(value, dict)}
    if any(each not in members and value is not MISSING for each, value in holder.items()):
        return None
    owners = (each for each, value in members.items() if is_number(value.get(key)))
    return next((f"{excerpt(each)}.{key}" for each in owners), None)


def check_replacement(path: Path, old: Value, new: Value, effect: Effect, is_typed: bool) -> None:
    """Refuse to lose a container's members, or to replace a number or a boolean with its text.

    `is_typed` says that a schema gives the path's types. The value may then change to any of them.
    """
    is_insert = type(effect) is Insert
    if is_typed and type(old) is not type(new):
        return
    if not isinstance(old, Container):
        if isinstance(old, int | float) and isinstance(new, str) and _LIKE_A_VALUE.match(new):
            advice = phrase("write the value alone, with no quotes")
            raise Refusal(holds_other(show(path), describe(old), new), help=advice)
    elif type(old) is not type(new):
        clears_nested_value = len(path) > 1 and new in _BLANKS
        if (old or is_insert) and not clears_nested_value:
            advice = phrase("`push` adds to a list, and `merge` to an object")
            raise Refusal(holds_other(show(path), describe(old), new), help=advice)
    elif is_insert and _drops_members(old, new):
        message = phrase("this would drop what `{path}` holds", path=show(path))
        advice = phrase("insert at a key or at `/-` inside it, or use `replace`")
        raise Refusal(message, codes.OCCUPIED_PATH, advice)


def _drops_members(old: Value, new: Value) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        return new[: len(old)] != old
    return isinstance(old, dict) and isinstance(new, dict) and not old.keys() <= new.keys()
