"""A model's slips inside a json variable, which has no types or names to catch them."""

import re
from functools import lru_cache

from yumina.state.draft import Container
from yumina.state.effects import Add, Effect, Insert, Subtract
from yumina.state.paths import Path, show
from yumina.state.refusals import Refusal, holds_other
from yumina.state.values import MISSING, FrozenDict, FrozenList, Missing, Value, is_number
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.suggestions import did_you_mean, one_typo_apart

_MOST_KEYS = 256
_LONGEST_KEY = 64
_SHORTEST_MISSPELT = 7
# What models vary in a key besides its case: `max_hp` and `maxHp`, `好感` and `好感度`.
_VARIES = re.compile(r"(?<=[^\W\d])[-_ ·・](?=[^\W\d])|(?<=..)[度值]\Z")
_JOINED = re.compile(r"(?:['’]s |[ 的·・])?(.+)")
_BLANKS: tuple[object, ...] = (None, "", [], {})


def check_new_key(variables: FrozenDict, path: Path, effect: Effect) -> None:
    """Refuse to start a key where one that is there was meant. `path` leads to nothing yet."""
    holder: Value | Missing = variables
    for depth, key in enumerate(path):
        if type(holder) is FrozenList and key.isdecimal() and int(key) < len(holder):
            holder = holder[int(key)]
        elif type(holder) is not FrozenDict:
            return
        elif key in holder:
            holder = holder[key]
        elif len(holder) > _MOST_KEYS or not 1 < len(key) <= _LONGEST_KEY:
            return
        else:
            is_counted = type(effect) in (Add, Subtract) and depth == len(path) - 1
            meant = _other_spelling(key, holder) or (is_counted and _near_number(key, holder))
            if not meant:
                return
            message = phrase("`{path}` has no `{key}`", path=show(path[:depth]), key=excerpt(key))
            raise Refusal(message, "missing-path", did_you_mean(meant))


def _other_spelling(key: str, holder: FrozenDict) -> str | None:
    """`Luna` for `luna`, or `Luna.fondness` for `Luna's fondness`."""
    initials, plain = (key[0].lower(), key[0].upper()), _plain(key)
    for each, value in holder.items():
        # A move has blanked the key that it renames.
        if not each.startswith(initials) or len(each) > _LONGEST_KEY or value is MISSING:
            continue
        if _plain(each) == plain:
            return each
        inner = isinstance(value, dict) and key.startswith(each) and _JOINED.match(key, len(each))
        if inner and inner[1] in value:
            return f"{each}.{inner[1]}"
    return None


def _near_number(key: str, holder: FrozenDict) -> str | None:
    """A change needs a number to start from, and there is one a level down or one typo away."""
    is_word = len(key) >= _SHORTEST_MISSPELT and key.isalpha()
    for each, value in holder.items():
        if isinstance(value, dict) and is_number(value.get(key)):
            return f"{excerpt(each)}.{key}"
        if is_word and is_number(value) and one_typo_apart(key, each) and each.isalpha():
            return each
    return None


@lru_cache(maxsize=4096)
def _plain(key: str) -> str:
    return _VARIES.sub("", key).casefold()


def check_replacement(path: Path, old: Container, new: Value, effect: Effect) -> None:
    """Refuse to lose a container's members to a write that was likely meant for one of them."""
    if type(old) is type(new):
        is_cut = isinstance(new, list) and new[: len(old)] != old
        if is_cut and type(effect) is Insert:
            message = phrase("this would drop the items of `{path}`", path=show(path))
            advice = phrase("end the path with `/-` to add an item, or use `replace`")
            raise Refusal(message, help=advice)
    elif (old or type(effect) is Insert) and (len(path) == 1 or new not in _BLANKS):
        advice = phrase("`push` adds to a list, and `merge` to an object")
        raise Refusal(holds_other(show(path), describe(old), new), help=advice)
