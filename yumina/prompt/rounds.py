"""The settled middle of a history, which is laid out and counted once.

A round begins where a player's message follows a reply. No layout lets anything reach across that
place, so a prompt is its opening, some whole rounds and its ending, each laid out alone.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from yumina.prompt.layouts import MessageBuilder, PromptMessage
from yumina.prompt.parts import PromptPart
from yumina.prompt.sizes import Count


class Boundary(NamedTuple):
    """The `position` in a history where a round begins.

    `messages` and `tokens` are the totals of the rounds between the first boundary and this one.
    """

    position: int
    messages: int
    tokens: float


class Rounds:
    """A cache of one chat's rounds as messages, for one layout and one way to `count` tokens."""

    def __init__(self, lay_out: MessageBuilder, count: Count) -> None:
        self.lay_out = lay_out
        self.count = count
        self._parts: Sequence[PromptPart] = ()
        """The history up to the first message of its last round."""
        self._boundaries: list[Boundary] = []
        self._messages: list[PromptMessage] = []

    def follow(self, history: Sequence[PromptPart]) -> None:
        """Add a history's new rounds. If its earlier messages have changed, start again."""
        if history[: len(self._parts)] != self._parts:
            self._parts = ()
            self._boundaries = []
            self._messages = []
        is_answered = False
        for index in range(len(self._parts), len(history)):
            part = history[index]
            if part.content:
                if is_answered and part.role == "user":
                    self._add(history, index)
                is_answered = part.role == "assistant"

    def _add(self, history: Sequence[PromptPart], end: int) -> None:
        """Put a boundary at the index `end`, and lay out the round that it closes."""
        tokens = 0.0
        if self._boundaries:
            start, _, tokens = self._boundaries[-1]
            spoken = [part for part in history[start:end] if part.content]
            messages = self.lay_out(spoken, is_last=False)
            tokens += sum(self.count(message["content"]) for message in messages)
            self._messages += messages
        self._boundaries.append(Boundary(end, len(self._messages), tokens))
        self._parts = history[: end + 1]

    def between(self, start: int, end: int) -> tuple[Boundary, Boundary] | None:
        """The first and last boundaries of the rounds to reuse from `start` to `end`, or `None`.

        The first is the second boundary after `start`, so that the prompt's opening holds a reply.
        """
        first = bisect_right(self._boundaries, start, key=_position_of) + 1
        last = bisect_right(self._boundaries, end, key=_position_of) - 1
        if first > last:
            return None
        return self._boundaries[first], self._boundaries[last]

    def messages(self, first: Boundary, last: Boundary) -> list[PromptMessage]:
        """The messages between two boundaries, copied, since a host may change what it is given."""
        return list(map(dict.copy, self._messages[first.messages : last.messages]))


def _position_of(boundary: Boundary) -> int:
    return boundary.position
