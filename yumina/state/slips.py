"""A model's slips inside a json variable, which no schema has caught."""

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

_MOST_KEYS = 256
_LONGEST_KEY = 64
_SEPARATOR = re.compile(r"(?<=[^\W\d])[-_ ·・](?=[^\W\d])")
_MEASURE = re.compile(r"(?<=..)[度值]\Z")
_JOINED = re.compile(r"(?:['’]s |[ 的·・])?(.+)")
_LIKE_A_VALUE = re.compile(r"(?i)[-+＋－−]?\d|(?:true|false)\Z")
_LATIN = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏ]")
_FEWEST_LETTERS = 5
_DIGIT = re.compile(r"\d")
_BLANKS: tuple[object, ...] = (None, "", [], {}, "none", "None", "无", "空")


class NewKey(NamedTuple):
    """A key that a write would start, in the object `holder` at `path`."""

    path: Path
    holder: FrozenDict
    key: str
    is_last: bool
    """Whether the write's path ends at it."""
    schema: ValueSchema
    """That of the holder."""


def find_new_key(variables: FrozenDict, path: Path, schema: ValueSchema) -> NewKey | None:
    """The first key of a path that is not there, unless the variable's `schema` names it."""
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
    """Refuse to start a key where another was meant."""
    path, holder, key, is_last, schema = new_key
    is_count = is_number(new) and is_last
    if schema.properties:
        declared = {
            k: 0 if each.allows("number") else None for k, each in schema.properties.items()
        }
        holder = FrozenDict(declared | holder)
    meant = _other_spelling(key, holder, is_count)
    if not meant and is_count and type(effect) in (Add, Subtract):
        meant = _in_a_member(key, holder)
    if meant:
        names = {"path": show(path), "key": key, "meant": meant}
        raise Refusal(
            phrase("`{path}` has no `{key}`, but has `{meant}`", **names), codes.MISSPELT_KEY
        )


def doubt_new_key(new_key: NewKey, before: FrozenDict, effect: Effect) -> Diagnostic | None:
    """A warning for a key that is one typo from one that was there `before`. It may be no typo."""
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


def _other_spelling(key: str, holder: FrozenDict, is_count: bool) -> str | None:
    """`Luna` for `luna`, `好感` for `好感度`, or `Luna.fondness` for `Luna's fondness`."""
    initials, (plain, stem) = (key[0].lower(), key[0].upper()), _forms(key)
    for each, value in holder.items():
        # A move has blanked the key that it renames.
        if not each.startswith(initials) or len(each) > _LONGEST_KEY or value is MISSING:
            continue
        forms = _forms(each)
        if forms[0] == plain or (forms[1] == stem and is_count and is_number(value)):
            return each
        inner = isinstance(value, dict) and key.startswith(each) and _JOINED.match(key, len(each))
        if inner and inner[1] in value:
            return f"{each}.{inner[1]}"
    return None


@lru_cache(maxsize=4096)
def _forms(key: str) -> tuple[str, str]:
    plain = _SEPARATOR.sub("", key).casefold()
    return plain, _MEASURE.sub("", plain)


def _in_a_member(key: str, holder: FrozenDict) -> str | None:
    """Among objects alone, as in `npcs`, a change to a number was meant for one of theirs."""
    members = {each: value for each, value in holder.items() if isinstance(value, dict)}
    if any(each not in members and value is not MISSING for each, value in holder.items()):
        return None
    owners = (each for each, value in members.items() if is_number(value.get(key)))
    return next((f"{excerpt(each)}.{key}" for each in owners), None)


def check_replacement(path: Path, old: Value, new: Value, effect: Effect, is_typed: bool) -> None:
    """Refuse to lose a container's members, or to spoil a number or a boolean with its text.

    A path that `is_typed` by a schema may change to any type that the schema allows.
    """
    is_insert = type(effect) is Insert
    if is_typed and type(old) is not type(new):
        return
    if not isinstance(old, Container):
        if isinstance(old, int | float) and isinstance(new, str) and _LIKE_A_VALUE.match(new):
            advice = phrase("write the value alone, with no quotes")
            raise Refusal(holds_other(show(path), describe(old), new), help=advice)
    elif type(old) is not type(new):
        if (old or is_insert) and (len(path) == 1 or new not in _BLANKS):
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
