"""What the operators of expressions do to values.

A numeric string counts as a number. An operand of the wrong kind raises `Unfit`, to which the
evaluator adds a span.
"""

import operator
from collections.abc import Callable
from typing import Any

from yumina.files.values import Value
from yumina.state import numbers
from yumina.state.refusals import Refusal, operation_needs, out_of_range
from yumina.state.values import same, to_text
from yumina.syntax import limits
from yumina.syntax.diagnostics import YuminaError, too_long
from yumina.syntax.literals import Number
from yumina.syntax.messages import phrase
from yumina.template.table import Unfit

LONGEST_NUMERIC_STRING = 400
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC = {
    "+": numbers.add,
    "-": numbers.subtract,
    "*": numbers.multiply,
    "/": numbers.divide,
    "%": numbers.modulo,
}


def as_number(value: Value) -> Number | None:
    """A number, or the number that a string spells. Anything else, even a boolean, gives `None`."""
    if type(value) is int or type(value) is float:
        return value
    if type(value) is str and len(value) <= LONGEST_NUMERIC_STRING:
        return numbers.from_text(value, signed=True)
    return None


def need_number(value: Value, what: str) -> Number:
    """The value as a number in range, or `Unfit`. `what` names the operator or the function."""
    number = as_number(value)
    if number is None:
        raise needs(what, phrase("a number"), value)
    return in_range(number)


def needs(what: str, expected: str, found: Value) -> Unfit:
    """The exception which says that the operator or function `what` needs another kind of value."""
    return Unfit(operation_needs(what, expected, found))


def in_range(number: Number) -> Number:
    """The number itself. Raises `Unfit` if it is too large."""
    if not -limits.LARGEST_NUMBER <= number <= limits.LARGEST_NUMBER:
        raise Unfit(out_of_range().message)
    return number


def check_length(length: int) -> None:
    """Raise `YuminaError` if a text of this length would pass the size limit."""
    if length > limits.TEXT_LENGTH:
        raise YuminaError([too_long()])


def is_text(value: Value) -> bool:
    """Whether a value is a string that does not spell a number."""
    return type(value) is str and as_number(value) is None


def calculate(symbol: str, left: Value, right: Value) -> Value:
    """Apply one of `+ - * / %`. If either side is text, `+` joins the two."""
    if symbol == "+" and (is_text(left) or is_text(right)):
        left, right = to_text(left), to_text(right)
        check_length(len(left) + len(right))
        return left + right
    left, right = need_number(left, symbol), need_number(right, symbol)
    if right == 0 and symbol in "/%":
        raise Unfit(phrase("this divides by zero"))
    try:
        return in_range(_ARITHMETIC[symbol](left, right))
    except Refusal as refusal:
        raise Unfit(refusal.message) from None


def equal(left: Value, right: Value) -> bool:
    """The `==` of expressions, under which `5` equals `"5"`."""
    if (type(left) is str) != (type(right) is str):
        number = as_number(left)
        return number is not None and number == as_number(right)
    return same(left, right)


def compare(symbol: str, left: Value, right: Value) -> bool:
    """Apply a comparison, or one of `in`, `not in` and `contains`."""
    if symbol in _ORDERINGS:
        return _order(symbol, left, right)
    if symbol == "==":
        return equal(left, right)
    if symbol == "!=":
        return not equal(left, right)
    if symbol == "contains":
        return _contains(symbol, left, right)
    is_inside = _contains(symbol, right, left)
    return is_inside if symbol == "in" else not is_inside


def _order(symbol: str, left: Value, right: Value) -> bool:
    """Compare two numbers, or else two strings. Any ordering with null is false."""
    if left is None or right is None:
        return False
    first, second = as_number(left), as_number(right)
    if first is not None and second is not None:
        return _ORDERINGS[symbol](first, second)
    if type(left) is str and type(right) is str:
        return _ORDERINGS[symbol](left, right)
    raise needs(symbol, phrase("a number"), left if first is None else right)


def _contains(symbol: str, container: Value, item: Value) -> bool:
    if isinstance(container, list):
        return any(equal(member, item) for member in container)
    if isinstance(container, dict | str):
        return item is not None and to_text(item) in container
    if container is None:
        return False
    raise needs(symbol, phrase("a string, a list or an object"), container)
