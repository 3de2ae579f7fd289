"""The source of a generator's random choices, which can be recorded and replayed.

Choice 0 is always the simplest, so a shorter tape with lower numbers gives a simpler text.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


class Stuck(Exception):
    """The choices so far lead to no text whose meaning is certain. The caller tries again."""


class Choices:
    """A stream of random choices that records each one on its `tape`.

    `source(n)` gives a number from 0 to `n - 1`. A seed gives the same replies only while the order
    and the number of choices stay the same.
    """

    def __init__(self, source: Callable[[int], int]) -> None:
        self._source = source
        self.tape: list[int] = []

    @classmethod
    def replaying(cls, tape: Iterable[int] = ()) -> "Choices":
        """Choices that repeat a tape. Past its end, every choice is the first and simplest."""
        numbers = iter(tape)
        return cls(lambda count: min(next(numbers, 0), count - 1))

    def below(self, count: int) -> int:
        """A number from 0 to `count - 1`."""
        self.tape.append(self._source(count))
        return self.tape[-1]

    def one_in(self, count: int) -> bool:
        """True one time in `count`. The simplest choice is false."""
        return self.below(count) == count - 1

    def pick(self, items: Sequence[_Item]) -> _Item:
        """One of the items. Raises `Stuck` if there are none."""
        if not items:
            raise Stuck
        return items[self.below(len(items))]

    def several(self, make: Callable[[], _Item], least: int, most: int) -> list[_Item]:
        """From `least` to `most` results of `make`. Each extra one is half as likely."""
        items = [make() for _ in range(least)]
        while len(items) < most and self.one_in(2):
            items.append(make())
        return items
