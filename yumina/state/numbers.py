"""Arithmetic as a player expects it: exact on integers, and decimal on the rest."""

import decimal
import math
from collections.abc import Callable
from decimal import Decimal

from yumina.state.refusals import out_of_range
from yumina.syntax.literals import Number, read_number, whole_if_possible
from yumina.syntax.terminals import COMMON

_ROUNDED = decimal.Context(prec=15, rounding=decimal.ROUND_HALF_UP, traps=[])
_EXACT = decimal.Context(prec=1000, rounding=decimal.ROUND_HALF_UP, traps=[])


def _in_decimal(operate: Callable[[Decimal, Decimal], Decimal], a: Number, b: Number) -> Number:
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
        return _ROUNDED.add(rest, right if rest and (rest < 0) != (right < 0) else 0)

    return a % b if type(a) is int is type(b) else _in_decimal(remainder, a, b)


def round_half_away(number: Number, places: int = 0) -> Number:
    step = Decimal(1).scaleb(-max(-20, min(places, 400)))
    return whole_if_possible(float(_EXACT.quantize(Decimal(repr(number)), step)))


def from_text(text: str, signed: bool) -> Number | None:
    """The number in a numeric string such as `"50"` or `"007"`, else `None`."""
    spelling = COMMON.NUMERIC_STRING if signed else COMMON.UNSIGNED_STRING
    text = text.strip()
    return read_number(text) if spelling.fullmatch(text) else None
