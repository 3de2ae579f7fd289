"""Arithmetic as a player expects it: exact on integers, and decimal on the rest.

So `0.1 + 0.2` is `0.3`. Writes, templates and formulas all use these functions. A decimal result
that is not finite raises `Refusal`.
"""

import decimal
import math
from collections.abc import Callable
from decimal import Decimal

from yumina.state.refusals import out_of_range
from yumina.syntax.literals import Number, read_number, whole_if_possible
from yumina.syntax.terminals import COMMON

_ROUNDED = decimal.Context(prec=15, rounding=decimal.ROUND_HALF_UP, traps=[])
_EXACT = decimal.Context(prec=1000, rounding=decimal.ROUND_HALF_UP, traps=[])
# Rounding is held to these places, so that it stays within the precision of `_EXACT`.
_FEWEST_PLACES = -20
_MOST_PLACES = 400


def _in_decimal(operate: Callable[[Decimal, Decimal], Decimal], a: Number, b: Number) -> Number:
    """Operate on two numbers as they are printed, and not on their binary approximations."""
    result = float(operate(Decimal(repr(a)), Decimal(repr(b))))
    if not math.isfinite(result):
        raise out_of_range()
    return whole_if_possible(result)


def add(a: Number, b: Number) -> Number:
    return a + b if type(a) is int is type(b) else _in_decimal(_ROUNDED.add, a, b)


def subtract(a: Number, b: Number) -> Number:
    return a - b if type(a) is int is type(b) else _in_decimal(_ROUNDED.subtract, a, b)


def multiply(a: Number, b: Number) -> Number:
    return a * b if type(a) is int is type(b) else _in_decimal(_ROUNDED.multiply, a, b)


def divide(a: Number, b: Number) -> Number:
    if type(a) is int is type(b) and a % b == 0:
        return a // b
    return _in_decimal(_ROUNDED.divide, a, b)


def modulo(a: Number, b: Number) -> Number:
    """The remainder, with the divisor's sign."""

    def remainder(left: Decimal, right: Decimal) -> Decimal:
        rest = _EXACT.remainder(left, right)
        # `Decimal` gives the remainder the dividend's sign.
        has_wrong_sign = rest != 0 and (rest < 0) != (right < 0)
        return _ROUNDED.add(rest, right if has_wrong_sign else 0)

    return a % b if type(a) is int is type(b) else _in_decimal(remainder, a, b)


def round_half_away(number: Number, places: int = 0) -> Number:
    """Round to some decimal `places`, with halves going away from zero: 2.5 gives 3."""
    places = max(_FEWEST_PLACES, min(places, _MOST_PLACES))
    step = Decimal(1).scaleb(-places)
    return whole_if_possible(float(_EXACT.quantize(Decimal(repr(number)), step)))


def from_text(text: str, signed: bool) -> Number | None:
    """The number in a numeric string such as `"50"` or `"007"`, else `None`.

    The string may start with a sign only if `signed` is true.
    """
    spelling = COMMON.NUMERIC_STRING if signed else COMMON.UNSIGNED_STRING
    text = text.strip()
    return read_number(text) if spelling.fullmatch(text) else None
