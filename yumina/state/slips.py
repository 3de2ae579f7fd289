"""A model's slips inside a json variable, which has no types or names to catch them."""

import re
from collections.abc import Mapping
from functools import lru_cache

from yumina.state.draft import Container
from yumina.state.effects import Effect, Insert
from yumina.state.paths import Path, show
from yumina.state.refusals import Refusal, holds_other
from yumina.state.values import MISSING, FrozenDict, FrozenList, Missing, Value
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.suggestions import did_you_mean

_MOST_KEYS = 256
_LONGEST_KEY = 64
# What models vary in a key besides its case: `max_hp` and `maxHp`, `好感` and `好感度`.
_VARIES = re.compile(r"(?<=[^\W\d])[-_ ·・](?=[^\W\d])|(?<=..)[度值]\Z")
_BLANKS: tuple[object, ...] = (None, "", [], {})


def check_new_key(variables: FrozenDict, path: Path) -> None:
    """Refuse to start a key beside another spelling of it. `path` leads to nothing yet."""
    holder: Value | Missing = variables
    for depth, key in enumerate(path):
        if type(holder) is FrozenList and key.isdecimal() and int(key) < len(holder):
            holder = holder[int(key)]
        elif type(holder) is not FrozenDict:
            return
        elif key in holder:
            holder = holder[key]
        elif twin := _other_spelling(key, holder):
            message = phrase("`{path}` has no `{key}`", path=show(path[:depth]), key=excerpt(key))
            raise Refusal(message, "missing-path", did_you_mean(twin))
        else:
            return


def _other_spelling(key: str, holder: Mapping[str, object]) -> str | None:
    if len(holder) > _MOST_KEYS or not 1 < len(key) <= _LONGEST_KEY:
        return None
    initials, plain = (key[0].lower(), key[0].upper()), _plain(key)
    for each in holder:
        is_like = each.startswith(initials) and len(each) <= _LONGEST_KEY and _plain(each) == plain
        if is_like and holder[each] is not MISSING:  # a move has blanked the key that it renames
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
