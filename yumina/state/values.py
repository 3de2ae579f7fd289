"""The values that a state holds: admitting, comparing and printing them."""

from collections.abc import Mapping
from typing import Any, TypeGuard, overload

from yumina.files.values import CONTAINERS, FrozenDict, FrozenList, Missing, Value
from yumina.state.refusals import Refusal, nested_too_deeply, out_of_range
from yumina.syntax import limits
from yumina.syntax.literals import Number, whole_if_possible, write_json, write_number
from yumina.syntax.messages import phrase


@overload
def admit(value: Number, room: int = ...) -> Number: ...
@overload
def admit(value: Mapping[str, object], room: int = ...) -> FrozenDict: ...
@overload
def admit(value: object, room: int = ...) -> Value: ...
def admit(value: Any, room: int = limits.NESTING) -> object:
    """Check that a state may hold a value, and return a read-only copy of it.

    Raises `Refusal` if it is not JSON data, has a number out of range, or has more than `room`
    levels of containers. A whole float becomes an integer.
    """
    kind = type(value)
    if kind is str or kind is bool or value is None:
        return value
    if kind is int or kind is float:
        if not -limits.LARGEST_NUMBER <= value <= limits.LARGEST_NUMBER:
            raise out_of_range()
        return value if kind is int else whole_if_possible(value)
    if isinstance(value, CONTAINERS):
        if room <= 0:
            raise nested_too_deeply()
        if isinstance(value, (list, tuple)):
            return FrozenList([admit(item, room - 1) for item in value])
        members = {
            key: admit(item, room - 1) for key, item in value.items() if isinstance(key, str)
        }
        if len(members) < len(value):
            raise Refusal(phrase("the keys of an object must be strings"))
        return FrozenDict(members)
    for plain, convert in ((str, str.__str__), (int, int), (float, float)):
        if isinstance(value, plain):  # an enum member or a NumPy float, say
            return admit(convert(value))
    raise Refusal(phrase("a Python `{type}` is not a JSON value", type=kind.__name__))


def is_number(value: object) -> TypeGuard[int | float]:
    """Whether a value is an `int` or a `float`. A boolean is neither."""
    return type(value) is int or type(value) is float


def same(first: Value | Missing, second: Value | Missing) -> bool:
    """Whether two values are equal as JSON, where `true` is not 1 as it is in Python."""
    if first != second:
        return False
    if isinstance(first, dict) and isinstance(second, dict):
        return all(same(item, second[key]) for key, item in first.items())
    if isinstance(first, list) and isinstance(second, list):
        return all(map(same, first, second))
    return (type(first) is bool) == (type(second) is bool)


def to_text(value: Value) -> str:
    """A value as a prompt shows it: text as it is, nothing for null, and JSON for the rest."""
    if isinstance(value, str):
        return value
    if type(value) is int or type(value) is float:
        return write_number(value)
    return "" if value is None else write_json(value)


def to_literal(value: Value) -> str:
    """A value as a directive or an expression spells it."""
    if isinstance(value, dict):
        members = (f"{write_json(key)}: {to_literal(item)}" for key, item in value.items())
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(to_literal, value)) + "]"
    return write_number(value) if is_number(value) else write_json(value)
