"""Windows: the recent messages that a condition looks at, with the terms found in them."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from yumina.injection.matcher import Matcher, MessageHits
from yumina.match.clock import Clock, NumberedMatch
from yumina.template.context import Message


class HasRole(Protocol):
    """A message of any class, for `by_round`."""

    @property
    def role(self) -> str: ...


def by_round(messages: Sequence[HasRole], rounds: int) -> Iterator[tuple[int, int]]:
    """The indexes of the last rounds' messages, newest first, each with its round's age from 0.

    A round starts at a user message that does not directly follow another.
    """
    age = 0
    next_is_user = False  # the role of the message that follows this one in the chat
    for index in range(len(messages) - 1, -1, -1):
        is_user = messages[index].role == "user"
        if next_is_user and not is_user:  # the next message began a round
            age += 1
        if age >= rounds:
            return
        yield index, age
        next_is_user = is_user


class MessageWindow:
    """The messages that one condition searches, in the order in which it searches them.

    Each of `messages` is a message's index, the message, and its hits. An injection's window has
    the newest first. `terms` has the number of each term that is in any of them.
    """

    __slots__ = ("messages", "terms")

    def __init__(self, messages: list[tuple[int, Message, MessageHits]]) -> None:
        self.messages = messages
        self.terms = frozenset[int]().union(*[hits.terms for _, _, hits in messages])

    def search(self, pattern: Any, number: int, clock: Clock) -> NumberedMatch | None:
        """The index of the first message that a regex matches, and the match.

        `number` is the regex's own among those that share a matcher. A message remembers the
        regexes that it failed, so that later turns skip it. Raises `TimeoutError`.
        """
        bit = 1 << number
        # `row[2]` is a message's hits. The rows are reused, to allocate nothing for each.
        untried = [row for row in self.messages if not row[2].failed_regexes & bit]
        if not untried:
            return None
        found = clock.search(pattern, [(index, message.text) for index, message, _ in untried])
        matched_index = None if found is None else found[0]
        for index, _, hits in untried:
            if index == matched_index:
                break
            hits.failed_regexes |= bit
        return found


class MessageWindows:
    """The windows of one evaluation. `widest` has every message that any entry looks at."""

    def __init__(self, messages: Sequence[Message], most_rounds: int, matcher: Matcher) -> None:
        self._ages = []  # the age of the round of each message in `widest`
        recent = []
        for index, age in by_round(messages, most_rounds):
            self._ages.append(age)
            recent.append((index, messages[index], matcher.hits_in(messages[index].text)))
        self.widest = MessageWindow(recent)
        self._windows: dict[tuple[tuple[str, ...], int], MessageWindow] = {}

    def of(self, sources: tuple[str, ...], rounds: int) -> MessageWindow:
        """The window of the last `rounds` with the roles `sources`. Entries share equal ones."""
        window = self._windows.get((sources, rounds))
        if window is None:
            aged = zip(self.widest.messages, self._ages, strict=True)
            # `row[1]` is the message.
            chosen = [row for row, age in aged if age < rounds and row[1].role in sources]
            window = self.widest if len(chosen) == len(self._ages) else MessageWindow(chosen)
            self._windows[sources, rounds] = window
        return window
