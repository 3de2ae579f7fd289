"""The messages that a condition looks at."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from yumina.injection.matcher import Matcher, MessageHits
from yumina.match.clock import Clock
from yumina.template.context import Message


class HasRole(Protocol):
    @property
    def role(self) -> str: ...


def by_round(messages: Sequence[HasRole], rounds: int) -> Iterator[tuple[int, int]]:
    """The indexes of the last rounds' messages, newest first, each with its round's age from 0.

    A round starts at a user message that does not directly follow another.
    """
    age, after_user = 0, False
    for index in range(len(messages) - 1, -1, -1):
        is_user = messages[index].role == "user"
        age += after_user and not is_user
        if age >= rounds:
            return
        yield index, age
        after_user = is_user


class MessageWindow:
    """Some messages, newest first, each with its index in the chat."""

    __slots__ = ("messages", "terms")

    def __init__(self, messages: list[tuple[int, Message, MessageHits]]) -> None:
        self.messages = messages
        self.terms = frozenset[int]().union(*[seen.terms for _, _, seen in messages])

    def search(self, pattern: Any, number: int, clock: Clock) -> tuple[int, Any] | None:
        """The newest message that a matcher's nth regex matches. Raises `TimeoutError`."""
        bit = 1 << number
        untried = [entry for entry in self.messages if not entry[2].missed & bit]
        if not untried:
            return None
        found = clock.search(pattern, [(index, message.text) for index, message, _ in untried])
        for index, _, seen in untried:
            if found is not None and index == found[0]:
                break
            seen.missed |= bit
        return found


class MessageWindows:
    """The windows of one evaluation. Entries that ask for the same one share it."""

    def __init__(self, messages: Sequence[Message], most_rounds: int, matcher: Matcher) -> None:
        self._ages, recent = [], []
        for index, age in by_round(messages, most_rounds):
            self._ages.append(age)
            recent.append((index, messages[index], matcher.see(messages[index].text)))
        self.widest = MessageWindow(recent)
        self._made: dict[tuple[tuple[str, ...], int], MessageWindow] = {}

    def of(self, sources: tuple[str, ...], rounds: int) -> MessageWindow:
        window = self._made.get((sources, rounds))
        if window is None:
            aged = zip(self.widest.messages, self._ages, strict=True)
            chosen = [entry for entry, age in aged if age < rounds and entry[1].role in sources]
            is_widest = len(chosen) == len(self._ages)
            window = self._made[sources, rounds] = (
                self.widest if is_widest else MessageWindow(chosen)
            )
        return window
