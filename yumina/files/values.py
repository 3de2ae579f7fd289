"""JSON values and their read-only containers, `FrozenDict` and `FrozenList`.

States and records share these values freely, since nobody can change them.
"""

import math
from collections.abc import Mapping
from enum import Enum
from typing import Any, Final, NoReturn, TypeAlias, final

from yumina.syntax import limits
from yumina.syntax.literals import write_number

Value: TypeAlias = bool | int | float | str | list["Value"] | dict[str, "Value"] | None
"""A JSON value. In a state, every list is a `FrozenList` and every dict a `FrozenDict`."""


class Missing(Enum):
    """The type of `MISSING`. It is an enum so that type checkers can narrow `is MISSING`."""

    MISSING = "missing"

    def __repr__(self) -> str:
        return "MISSING"


MISSING: Final = Missing.MISSING
"""The marker for no value at all, used where `None` would mean JSON's null."""


_SCALARS = frozenset({str, int, float, bool, type(None)})
CONTAINERS = (dict, list, tuple, Mapping)


def _read_only(self: object, *arguments: object, **options: object) -> NoReturn:
    raise TypeError("this value is read-only; apply an effect, or copy it with to_dict()")


@final
class FrozenDict(dict[str, Any]):
    """A read-only, hashable `dict`: a JSON object in a state.

    It compares, prints and serialises as a `dict`. Any attempt to change it raises `TypeError`.
    """

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = _read_only
    clear = pop = popitem = setdefault = update = _read_only

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


@final
class FrozenList(list[Value]):
    """A read-only, hashable `list`: a JSON array in a state.

    It compares, prints and serialises as a `list`. Any attempt to change it raises `TypeError`.
    """

    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _read_only
    append = clear = extend = insert = pop = remove = reverse = sort = _read_only

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)


def freeze(value: object, room: int = 2 * limits.NESTING) -> Any:
    """A read-only copy of nested mappings, lists and tuples, down to `room` levels.

    Nothing is checked. `admit`, in `state/values.py`, is what makes sure that a value is JSON.
    """
    if type(value) in _SCALARS or not isinstance(value, CONTAINERS):
        return value
    if room == 0:
        return FrozenList()  # too deep or circular; `admit` refuses what is left
    if isinstance(value, (list, tuple)):
        return FrozenList([freeze(item, room - 1) for item in value])
    return FrozenDict({key: freeze(item, room - 1) for key, item in value.items()})


def thaw(value: object) -> Any:
    """A copy of a value in plain dicts and lists, which the caller may change."""
    if isinstance(value, dict):
        return {key: thaw(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [thaw(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return write_number(value)  # JSON has no infinity, so it becomes text
    return value
