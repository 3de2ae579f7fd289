"""Where a generator's choices come from. The first of any choices is the simplest."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


class Stuck(Exception):
    """These choices lead to no text whose meaning is certain."""


class Choices:
    """`source(n)` gives a number below `n`. The `tape` has every number so far."""

    def __init__(self, source: Callable[[int], int]) -> None:
        self._source = source
        self.tape: list[int] = []

    @classmethod
    def replaying(cls, tape: Iterable[int] = ()) -> "Choices":
        """Past the end of the tape, every choice is the first."""
        numbers = iter(tape)
        return cls(lambda count: min(next(numbers, 0), count - 1))

    def below(self, count: int) -> int:
        self.tape.append(self._source(count))
        return self.tape[-1]

    def one_in(self, count: int) -> bool:
        return self.below(count) == count - 1

    def pick(self, items: Sequence[_Item]) -> _Item:
        if not items:
            raise Stuck
        return items[self.below(len(items))]

    def several(self, make: Callable[[], _Item], least: int, most: int) -> list[_Item]:
        items = [make() for _ in range(least)]
        while len(items) < most and self.one_in(2):
            items.append(make())
        return items
