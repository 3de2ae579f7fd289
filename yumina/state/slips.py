"""A model's slips inside a json variable, which has no types or names to catch them."""

import re
from functools import lru_cache

from yumina.files.values import MISSING, FrozenDict, FrozenList, Missing, Value
from yumina.state.draft import Container
from yumina.state.effects import Add, Effect, Insert, Subtract
from yumina.state.paths import Path, show, to_index
from yumina.state.refusals import Refusal, holds_other
from yumina.state.values import is_number
from yumina.syntax import codes
from yumina.syntax.messages import describe, excerpt, phrase

_MOST_KEYS = 256
_LONGEST_KEY = 64
_SEPARATOR = re.compile(r"(?<=[^\W\d])[-_ ·・](?=[^\W\d])")
_MEASURE = re.compile(r"(?<=..)[度值]\Z")
_JOINED = re.compile(r"(?:['’]s |[ 的·・])?(.+)")
_LIKE_A_VALUE = re.compile(r"(?i)[-+＋－−]?\d|(?:true|false)\Z")
_BLANKS: tuple[object, ...] = (None, "", [], {}, "none", "None", "无", "空")


def check_new_key(variables: FrozenDict, path: Path, new: Value, effect: Effect) -> None:
    """Refuse to start a key where one that is there was meant. `path` leads to nothing yet."""
    holder: Value | Missing = variables
    for depth, key in enumerate(path):
        if type(holder) is FrozenList:
            index = to_index(key)
            holder = MISSING if index is None or index >= len(holder) else holder[index]
        elif type(holder) is not FrozenDict:
            return
        elif key in holder:
            holder = holder[key]
        elif len(holder) > _MOST_KEYS or not 1 < len(key) <= _LONGEST_KEY:
            return
        else:
            is_count = is_number(new) and depth == len(path) - 1
            meant = _other_spelling(key, holder, is_count)
            if not meant and is_count and type(effect) in (Add, Subtract):
                meant = _in_a_member(key, holder)
            if meant:
                names = {"path": show(path[:depth]), "key": key, "meant": meant}
                message = phrase("`{path}` has no `{key}`, but has `{meant}`", **names)
                raise Refusal(message, codes.MISSPELT_KEY)
            return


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


def check_replacement(path: Path, old: Value, new: Value, effect: Effect) -> None:
    """Refuse to lose a container's members, or to spoil a number or a boolean with its text."""
    is_insert = type(effect) is Insert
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
