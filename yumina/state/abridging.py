"""Keeping large values out of prompts, and the markers that stand for them out of the state.

Worlds keep uploaded pictures and long logs in variables, and one of these could fill a prompt's
whole budget. `abridged` puts a short marker in its place. If the model writes that marker back,
`unabridged` restores the value.
"""

from yumina.files.values import MISSING, FrozenDict, FrozenList, Missing, Value
from yumina.state.refusals import Refusal
from yumina.state.values import to_text
from yumina.syntax import codes, limits
from yumina.syntax.messages import phrase
from yumina.syntax.terminals import Terminals

PICTURE = "(file not shown)"
TOO_LONG = "(too long to show)"
_MARKERS = (PICTURE, TOO_LONG)
_PATTERNS = Terminals("patterns/prompts")


def abridged(value: Value) -> Value:
    """A value as a prompt shows it, with a marker for each file and each part that is too long.

    If nothing is left out, the result is the same object.
    """
    shown = with_markers(value)
    is_container = isinstance(shown, dict | list)
    return TOO_LONG if is_container and len(to_text(shown)) > limits.SHOWN_VALUE else shown


def may_need_markers(json: str) -> bool:
    """Whether a value with this JSON may hold a file or a string that is too long."""
    return len(json) > limits.SHOWN_STRING or ";base64," in json


def with_markers(value: Value) -> Value:
    """A value with a marker in place of each data URI and each string that is too long."""
    if isinstance(value, str):
        if _PATTERNS.DATA_URI.match(value):
            return PICTURE
        return TOO_LONG if len(value) > limits.SHOWN_STRING else value
    if isinstance(value, list):
        items = FrozenList(map(with_markers, value))
        return value if items == value else items
    if isinstance(value, dict):
        members = FrozenDict({key: with_markers(member) for key, member in value.items()})
        return value if members == value else members
    return value


def unabridged(new: Value, old: Value | Missing) -> Value:
    """The value that a reply wrote over `old`, with each marker turned back into the old value.

    Raises `Refusal` for a marker that stands for nothing there. That includes any marker in a list,
    since the items may have moved.
    """
    if isinstance(new, str):
        return _without_marker(new, old)
    if isinstance(new, dict):
        held = old if isinstance(old, dict) else {}
        return FrozenDict({key: unabridged(new[key], held.get(key, MISSING)) for key in new})
    if isinstance(new, list):
        for item in new:
            unabridged(item, MISSING)  # called only to refuse a marker
    return new


def _without_marker(new: str, old: Value | Missing) -> Value:
    for marker in _MARKERS:
        if marker not in new or (isinstance(old, str) and marker in old):
            continue
        if old is not MISSING and abridged(old) == new.strip():
            return old
        message = phrase("`{marker}` stands for a value, and cannot be written", marker=marker)
        raise Refusal(message, codes.TYPE_MISMATCH, phrase("write only the parts that change"))
    return new
