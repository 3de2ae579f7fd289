"""JSON values that nobody can change."""

import math
from collections.abc import Mapping
from enum import Enum
from typing import Any, Final, NoReturn, TypeAlias, final

from yumina.syntax import limits
from yumina.syntax.literals import write_number

Value: TypeAlias = bool | int | float | str | list["Value"] | dict[str, "Value"] | None
"""In a state, every list is a `FrozenList` and every dict a `FrozenDict`."""


class Missing(Enum):
    MISSING = "missing"

    def __repr__(self) -> str:
        return "MISSING"


MISSING: Final = Missing.MISSING
"""No value at all, where `None` would mean null."""


_SCALARS = frozenset({str, int, float, bool, type(None)})
CONTAINERS = (dict, list, tuple, Mapping)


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
    if type(value) in _SCALARS or not isinstance(value, CONTAINERS):
        return value
    if room == 0:
        return FrozenList()  # too deep or circular; `admit` refuses what is left
    if isinstance(value, (list, tuple)):
        return FrozenList([freeze(item, room - 1) for item in value])
    return FrozenDict({key: freeze(item, room - 1) for key, item in value.items()})


def thaw(value: object) -> Any:
    """A plain copy, for the caller to keep. JSON has no infinity, so that becomes its spelling."""
    if isinstance(value, dict):
        return {key: thaw(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [thaw(item) for item in value]
    return write_number(value) if isinstance(value, float) and not math.isfinite(value) else value
