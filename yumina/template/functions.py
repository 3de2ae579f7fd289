"""The built-in functions of expressions. `STANDARD_FUNCTIONS` gives each its name and its help.

They are plain `Function`s, like those that a host adds.
"""

import math

from yumina.files.values import Value
from yumina.state import numbers
from yumina.state.values import to_text
from yumina.syntax.literals import Number
from yumina.syntax.messages import phrase
from yumina.template.operators import check_length, need_number, needs
from yumina.template.table import Function


def length(value: Value) -> int:
    if not isinstance(value, str | list | dict):
        raise needs("len", phrase("a string, a list or an object"), value)
    return len(value)


def _numbers(name: str, first: Value, rest: tuple[Value, ...]) -> list[Number]:
    """The numbers that `min` or `max` compares: its arguments, or the items of its one list."""
    values = first if not rest and isinstance(first, list) and first else (first, *rest)
    return [need_number(value, name) for value in values]


def smallest(first: Value, *rest: Value) -> Number:
    return min(_numbers("min", first, rest))


def largest(first: Value, *rest: Value) -> Number:
    return max(_numbers("max", first, rest))


def magnitude(value: Value) -> Number:
    return abs(need_number(value, "abs"))


def rounded(value: Value, places: Value = 0) -> Number:
    return numbers.round_half_away(need_number(value, "round"), int(need_number(places, "round")))


def floor(value: Value) -> int:
    return math.floor(need_number(value, "floor"))


def ceil(value: Value) -> int:
    return math.ceil(need_number(value, "ceil"))


def lower(value: Value) -> str:
    return to_text(value).lower()


def upper(value: Value) -> str:
    return to_text(value).upper()


def join(items: Value, separator: Value = ", ") -> str:
    if not isinstance(items, list):
        raise needs("join", phrase("a list"), items)
    texts, between = [to_text(item) for item in items], to_text(separator)
    check_length(sum(map(len, texts)) + len(between) * (len(texts) - 1))
    return between.join(texts)


def default(value: Value, fallback: Value) -> Value:
    return fallback if value is None else value


STANDARD_FUNCTIONS: dict[str, Function] = {
    "len": Function(length, phrase("The length of a string, a list or an object.")),
    "min": Function(smallest, phrase("The smallest of some numbers, or of a list.")),
    "max": Function(largest, phrase("The largest of some numbers, or of a list.")),
    "abs": Function(magnitude, phrase("A number without its sign.")),
    "round": Function(rounded, phrase("A number rounded, with halves away from zero.")),
    "floor": Function(floor, phrase("A number rounded down.")),
    "ceil": Function(ceil, phrase("A number rounded up.")),
    "lower": Function(lower, phrase("Text in lower case.")),
    "upper": Function(upper, phrase("Text in upper case.")),
    "join": Function(join, phrase("A list's items with a separator between them.")),
    "default": Function(
        default, phrase("The second value if the first is null."), takes_unknown=True
    ),
}
