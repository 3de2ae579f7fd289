"""`Memo`, the library's one bounded cache, for results worked out from immutable inputs."""

from collections.abc import Hashable
from typing import Any, TypeVar

_T = TypeVar("_T")

_ENTRY_SIZE = 100
"""What an entry costs beside its text, in characters."""


class Memo:
    """A cache of what was used lately, in two generations of at most `room` characters each.

    When the recent generation is full it replaces the older one. An entry that is recalled from the
    older generation is kept again, so nothing in steady use is ever lost. Threads may share a memo:
    a race only repeats work.

    A key may hold the `id()` of an object if the value holds the object, which keeps that id taken.
    """

    def __init__(self, room: int) -> None:
        self._room = room
        self._used = 0
        # Each entry is a value and its size, as a plain tuple for speed.
        self._recent: dict[Hashable, tuple[Any, int]] = {}
        self._older: dict[Hashable, tuple[Any, int]] = {}

    def recall(self, key: Hashable) -> Any:
        """The value that was kept for a key, else `None`."""
        if entry := self._recent.get(key):
            return entry[0]
        entry = self._older.get(key)
        if entry is None:
            return None
        value, size = entry
        return self.keep(key, value, size)

    def keep(self, key: Hashable, value: _T, size: int = 0) -> _T:
        """Remember a value that holds on to `size` characters, and return it."""
        self._used += size + _ENTRY_SIZE
        if self._used > self._room:
            self._older, self._recent = self._recent, {}
            self._used = size + _ENTRY_SIZE
        self._recent[key] = value, size
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled or copied memo starts empty, since ids in its keys would mean nothing."""
        return Memo, (self._room,)
