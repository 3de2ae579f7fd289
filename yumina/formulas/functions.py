"""What the operators and functions of a formula do.

Unlike a template's, they treat booleans as 1 and 0, a test gives 1 or 0, and dividing by 0 gives 0.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from yumina.files.values import Value
from yumina.state import numbers
from yumina.state.values import same, to_text
from yumina.syntax.literals import Number
from yumina.syntax.messages import phrase
from yumina.syntax.terminals import Terminals
from yumina.template.operators import as_number, in_range, need_number
from yumina.template.table import Function, Unfit

_PATTERNS = Terminals("patterns/rules")


def _numeric(value: Value) -> Number | None:
    return int(value) if isinstance(value, bool) else as_number(value)


def to_number(value: Value) -> Number:
    """A value as a number, with booleans as 1 and 0. Raises `Unfit` if it is none."""
    return int(value) if isinstance(value, bool) else need_number(value, "formula")


def _is_true(value: Value) -> bool:
    number = _numeric(value)
    return bool(value if number is None else number)


def _on_numbers(call: Callable[..., Any], *values: Value) -> Number:
    return in_range(+call(*map(to_number, values)))  # `+` makes a boolean 1 or 0


def _equal(left: Value, right: Value) -> int:
    first, second = _numeric(left), _numeric(right)
    return int(same(left, right) if first is None or second is None else first == second)


def _remainder(left: Number, right: Number) -> Number:
    """The remainder with the sign of `left`, as in JavaScript, or 0 for a divisor of 0."""
    rest = numbers.modulo(abs(left), abs(right)) if right else 0
    return -rest if left < 0 else rest


def _power(base: Number, exponent: Number) -> Number:
    try:
        return numbers.add(math.pow(base, exponent), 0)  # `add` rounds the float as it does any sum
    except (OverflowError, ValueError):
        raise Unfit(phrase("this power is too large, or is no real number")) from None


# The keys of these three tables are terminals of formulas.lark.
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "PLUS": numbers.add,
    "MINUS": numbers.subtract,
    "TIMES": numbers.multiply,
    "OVER": lambda left, right: numbers.divide(left, right) if right else 0,
    "MODULO": _remainder,
    "POWER": _power,
    "LESS": operator.lt,
    "AT_MOST": operator.le,
    "MORE": operator.gt,
    "AT_LEAST": operator.ge,
}
_INFIX: dict[str, Callable[[Value, Value], Number]] = {
    **{name: partial(_on_numbers, call) for name, call in _ARITHMETIC.items()},
    "EQUAL": _equal,
    "UNEQUAL": lambda left, right: 1 - _equal(left, right),
    "AND": lambda left, right: int(_is_true(left) and _is_true(right)),
    "OR": lambda left, right: int(_is_true(left) or _is_true(right)),
}
_PREFIX: dict[str, Callable[[Value], Number]] = {
    "MINUS": lambda value: -to_number(value),
    "NOT": lambda value: int(not _is_true(value)),
}


def apply_infix_chain(terminals: tuple[str, ...], first: Value, *rest: Value) -> Value:
    """Evaluate a chain such as `a + b - c` from the left. `terminals` name its operators.

    A whole chain is one node, so that a long one needs no deep tree.
    """
    result = first
    for terminal, operand in zip(terminals, rest, strict=True):
        result = _INFIX[terminal](result, operand)
    return result


def apply_prefixes(terminals: tuple[str, ...], value: Value) -> Value:
    """Apply prefix operators, such as the two of `-!a`, from the innermost out."""
    for terminal in reversed(terminals):
        value = _PREFIX[terminal](value)
    return value


def _sum(items: Value) -> Number:
    """The total of a list, in which an item that is no number counts as 0. So does a non-list."""
    total: Number = 0
    if isinstance(items, list):
        for item in items:
            total = numbers.add(total, _numeric(item) or 0)
    return total


def _length(value: Value) -> int:
    """The size of a list or an object, or the number of items in a text such as `a, b, c`."""
    if isinstance(value, list | dict):
        return len(value)
    return sum(bool(piece.strip()) for piece in _PATTERNS.PIECE_SEPARATOR.split(to_text(value)))


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "min": lambda first, *rest: min(map(to_number, (first, *rest))),
    "max": lambda first, *rest: max(map(to_number, (first, *rest))),
    "floor": lambda value: math.floor(to_number(value)),
    "ceil": lambda value: math.ceil(to_number(value)),
    "abs": lambda value: abs(to_number(value)),
    "round": lambda value: math.floor(numbers.add(to_number(value), 0.5)),
    "clamp": lambda value, low, high: min(max(to_number(value), to_number(low)), to_number(high)),
    "if": lambda test, then, otherwise: then if _is_true(test) else otherwise,
    "sum": _sum,
    "len": _length,
}
ARITIES = {name: Function(call).arity for name, call in _FUNCTIONS.items()}
"""The name of each function, and the numbers of arguments that it takes."""


def call_function(name: str, *values: Value) -> Value:
    return _FUNCTIONS[name](*values)
