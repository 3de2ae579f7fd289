"""The looser meanings of a condition's operators: in an entry, and in the test of an event.

A rule's own conditions use `STRICT`, of `state/conditions.py`, which converts nothing.
"""

from functools import partial

from yumina.files.values import FrozenList, Value
from yumina.match.folding import fold
from yumina.state.conditions import STRICT, SYMBOLS, Comparisons, contains
from yumina.state.values import to_text
from yumina.syntax.diagnostics import YuminaError
from yumina.template import operators
from yumina.template.table import Unfit
from yumina.world.parameters import PATTERNS

BOOLEANS = {"true": True, "false": False}
_MEMBERSHIP = {"==": "in", "!=": "not in"}


def _as_in_a_template(symbol: str, held: Value, other: Value) -> bool:
    """Compare two values by a template's operator. Values that it cannot compare fail."""
    if isinstance(other, str) and other in BOOLEANS and symbol in _MEMBERSHIP:
        # Editors save a boolean as its name, so `== "true"` is read as `in ["true", true]`.
        symbol = _MEMBERSHIP[symbol]
        other = FrozenList([other, BOOLEANS[other]])
    try:
        return bool(operators.compare(symbol, held, other))
    except (Unfit, YuminaError):
        return False


def alternatives(value: Value) -> list[str]:
    """Split a list of words that is written as one text, such as `sword, axe`."""
    words = PATTERNS.ALTERNATIVE_SEPARATOR.split(to_text(value))
    return list(filter(None, map(str.strip, words)))


def _mentions(text: Value, words: Value) -> bool:
    """Whether a text holds any of some comma-separated words, in any case."""
    if not isinstance(text, str):
        return contains(text, words)
    folded = fold(text)
    return any(fold(word) in folded for word in alternatives(words))


LOOSE: Comparisons = {
    **STRICT,
    **{name: partial(_as_in_a_template, symbol) for name, symbol in SYMBOLS.items()},
    "contains": partial(_as_in_a_template, "contains"),
}
"""The operators in an entry's conditions. They compare as a template does, so `"5"` equals 5."""

OF_EVENTS: Comparisons = {**STRICT, "contains": _mentions}
"""The operators in a trigger's tests of an event's fields."""
