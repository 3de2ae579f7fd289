"""JSON values that nobody can change."""

import math
from collections.abc import Mapping
from enum import Enum
from typing import Any, Final, NoReturn, TypeAlias, TypeGuard, final, overload

from yumina.state.refusals import Refusal, nested_too_deeply, out_of_range
from yumina.syntax import limits
from yumina.syntax.literals import Number, whole_if_possible, write_json, write_number
from yumina.syntax.messages import phrase

Value: TypeAlias = bool | int | float | str | list["Value"] | dict[str, "Value"] | None
"""In a state, every list is a `FrozenList` and every dict a `FrozenDict`."""


class Missing(Enum):
    MISSING = "missing"

    def __repr__(self) -> str:
        return "MISSING"


MISSING: Final = Missing.MISSING
"""No value at all, where `None` would mean null."""


_SCALARS = frozenset({str, int, float, bool, type(None)})
_CONTAINERS = (dict, list, tuple, Mapping)


def _read_only(self: object, *arguments: object, **options: object) -> NoReturn:
    raise TypeError("this value is read-only; apply an effect, or copy it with to_dict()")


@final
class FrozenDict(dict[str, Any]):
    """A `dict` that compares, prints and serialises as one, but cannot be changed."""

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = _read_only
    clear = pop = popitem = setdefault = update = _read_only

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


@final
class FrozenList(list[Value]):
    """A `list` that compares, prints and serialises as one, but cannot be changed."""

    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _read_only
    append = clear = extend = insert = pop = remove = reverse = sort = _read_only

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)


def freeze(value: object, room: int = 2 * limits.NESTING) -> Any:
    """A read-only copy of anything made of mappings and sequences. Only `admit` makes a `Value`."""
    if type(value) in _SCALARS or not isinstance(value, _CONTAINERS):
        return value
    if room == 0:
        return FrozenList()  # too deep or circular; `admit` refuses what is left
    if isinstance(value, (list, tuple)):
        return FrozenList([freeze(item, room - 1) for item in value])
    return FrozenDict({key: freeze(item, room - 1) for key, item in value.items()})


@overload
def admit(value: Number, room: int = ...) -> Number: ...
@overload
def admit(value: Mapping[str, object], room: int = ...) -> FrozenDict: ...
@overload
def admit(value: object, room: int = ...) -> Value: ...
def admit(value: Any, room: int = limits.NESTING) -> object:
    """A read-only copy that a state may hold, with at most `room` levels of containers."""
    kind = type(value)
    if kind is str or kind is bool or value is None:
        return value
    if kind is int or kind is float:
        if not -limits.LARGEST_NUMBER <= value <= limits.LARGEST_NUMBER:
            raise out_of_range()
        return value if kind is int else whole_if_possible(value)
    if isinstance(value, _CONTAINERS):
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


def thaw(value: object) -> Any:
    """A plain copy, for the caller to keep. JSON has no infinity, so that becomes its spelling."""
    if isinstance(value, dict):
        return {key: thaw(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [thaw(item) for item in value]
    return write_number(value) if isinstance(value, float) and not math.isfinite(value) else value


def is_number(value: object) -> TypeGuard[int | float]:
    return type(value) is int or type(value) is float


def same(first: Value | Missing, second: Value | Missing) -> bool:
    """Equality in which `true` is not 1."""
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
