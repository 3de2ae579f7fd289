"""The settled middle of a history, which is laid out and counted once.

A round begins where a player's message follows a reply. No layout lets anything reach across that
place, so a prompt is its opening, some whole rounds and its ending, each laid out alone.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from yumina.prompt.layouts import LayOut, PromptMessage
from yumina.prompt.parts import PromptPart
from yumina.prompt.sizes import Count


class Boundary(NamedTuple):
    """Where a round begins, and how many `messages` and `tokens` the earlier ones make."""

    position: int
    messages: int
    tokens: float


class Rounds:
    """One chat's rounds, for one layout and one `count`."""

    def __init__(self, lay_out: LayOut, count: Count) -> None:
        self.lay_out, self.count = lay_out, count
        self._parts: Sequence[PromptPart] = ()
        """The history up to the first message of its last round."""
        self._boundaries: list[Boundary] = []
        self._messages: list[PromptMessage] = []

    def follow(self, history: Sequence[PromptPart]) -> None:
        """Add the rounds that are new. If the history begins otherwise now, start again."""
        if history[: len(self._parts)] != self._parts:
            self._parts, self._boundaries, self._messages = (), [], []
        is_answered = False
        for index in range(len(self._parts), len(history)):
            if (part := history[index]).content:
                if is_answered and part.role == "user":
                    self._add(history, index)
                is_answered = part.role == "assistant"

    def _add(self, history: Sequence[PromptPart], end: int) -> None:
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
        """Two boundaries, the first with a reply between `start` and it, the last up to `end`."""
        first = bisect_right(self._boundaries, start, key=_index) + 1
        last = bisect_right(self._boundaries, end, key=_index) - 1
        return (self._boundaries[first], self._boundaries[last]) if first <= last else None

    def messages(self, first: Boundary, last: Boundary) -> list[PromptMessage]:
        """Copies, since a host may change what it is given."""
        return list(map(dict.copy, self._messages[first.messages : last.messages]))


def _index(boundary: Boundary) -> int:
    return boundary.position
