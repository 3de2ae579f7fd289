"""Fitting a prompt to a budget. History goes in large steps, so that its start seldom moves."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from yumina.prompt.layouts import PromptMessage, most_added_to
from yumina.prompt.parts import Frame, PromptPart, block
from yumina.prompt.rounds import Rounds
from yumina.prompt.sizes import estimate_tokens
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, Report, YuminaError
from yumina.syntax.messages import excerpt, phrase

_STEPS = 3
_MOST_NAMED = 3


class Budget(NamedTuple):
    """At most so many `tokens` in a prompt's messages, and so many `messages` of history."""

    tokens: float
    messages: int


class _LaidOut(NamedTuple):
    messages: list[PromptMessage]
    size: float


class PromptFitter:
    """Leaves out history before `start`, and the matched entries after the first `entries`.

    The history from `needed` on must be sent.
    """

    def __init__(
        self,
        frame: Frame,
        history: Sequence[PromptPart],
        needed: int,
        budget: Budget,
        rounds: Rounds,
    ) -> None:
        self.frame, self._history, self._needed, self._budget = frame, history, needed, budget
        self._rounds, self._count = rounds, rounds.count
        self.start, self.entries = 0, len(frame.matched)
        self.messages: list[PromptMessage] = []
        rounds.follow(history)

    @property
    def shed_entries(self) -> list[int]:
        return list(self.frame.matched)[self.entries :]

    def parts(self) -> list[PromptPart]:
        return self.frame.around(self._history[self.start :], self.entries)

    def _laid_out(self, start: int, entries: int, enough: float) -> _LaidOut:
        """The messages of a prompt with so much history and so many entries, and their size.

        A size of no more than `enough` may be too high. Any other is exact.
        """
        frame, history, rounds = self.frame, self._history, self._rounds
        if (middle := rounds.between(start, frame.reach(history))) is None:
            parts, size = frame.around(history[start:], entries), 0.0
            messages = uncounted = rounds.lay_out(parts)
        else:
            first, last = middle
            before = [*frame.head, *(p for p in history[start : first.position] if p.content)]
            after = frame.ending(history[last.position :], entries)
            opening, ending = rounds.lay_out(before, is_last=False), rounds.lay_out(after)
            messages = [*opening, *rounds.messages(first, last), *ending]
            parts, uncounted, size = before + after, opening + ending, last.tokens - first.tokens
        if self._count is estimate_tokens:  # which gives a whole no more than it gives the pieces
            most = size + sum([part.most_tokens for part in parts]) + most_added_to(parts)
            if most <= enough:
                return _LaidOut(messages, most)
        return _LaidOut(messages, size + sum(self._count(each["content"]) for each in uncounted))

    def fit(self, report: Report) -> None:
        """Work out the `messages`. Raises `YuminaError` if what must be sent does not fit."""
        budget, frame, history = self._budget, self.frame, self._history
        while len(history) - self.start > budget.messages and self.start < self._needed:
            self._step(self._needed)
        while True:
            self.messages, size = self._laid_out(self.start, self.entries, budget.tokens)
            if size <= budget.tokens:
                break
            if not self.entries and self.start >= self._needed:
                raise YuminaError([self._too_large(self.parts(), size)])
            self._shed(size - budget.tokens)
        for index in self.shed_entries:
            name = excerpt(frame.matched[index].name)
            message = phrase("the budget has no room for `{name}`", name=name)
            report(Diagnostic(codes.OVER_BUDGET, message, severity="warning"))

    def _shed(self, excess: float) -> None:
        """Matched entries may take half of the room that they share with the history."""
        budget, frame, start = self._budget, self.frame, self.start
        room = budget.tokens - self._laid_out(self._needed, 0, enough=0).size
        lore = [self._count(block("game-note", p.content)) for p in frame.matched.values()]
        spent = sum(lore[: self.entries])
        while excess > 0 and (self.entries or self.start < self._needed):
            if self.entries and (spent > room / 2 or self.start >= self._needed):
                self.entries -= 1
                spent, excess = spent - lore[self.entries], excess - lore[self.entries]
            else:
                last_round = self._needed - 2  # it goes only if nothing else is left
                excess -= self._step(last_round if self.start < last_round else self._needed)
        if self.start > start:  # a step may have made room for them again
            self.entries = len(frame.matched)

    def _step(self, stop: int) -> float:
        """Drop a third of the budget, in whole rounds if it can, up to `stop`. Gives its size."""
        budget, history, size = self._budget, self._history, 0.0
        ends: list[tuple[int, float]] = []
        for index in range(self.start, min(self.start + max(budget.messages // _STEPS, 1), stop)):
            size += self._count(history[index].content)
            if ends and size > budget.tokens / _STEPS:
                break
            ends.append((index + 1, size))
        rounds = [end for end in ends if history[end[0]].role == "user"]
        self.start, size = (rounds or ends)[-1]
        return size

    def _too_large(self, parts: list[PromptPart], size: float) -> Diagnostic:
        sizes = Counter[str]()
        for part in parts:
            name = f"{part.label} `{excerpt(part.name)}`" if part.name else part.label
            sizes[name] += round(self._count(part.content))
        message = phrase(
            "what must be sent takes {size:,.0f} tokens, and the budget is {budget:,.0f}; "
            "the largest parts are {parts}",
            size=size,
            budget=self._budget.tokens,
            parts=", ".join(f"{name} ({n:,})" for name, n in sizes.most_common(_MOST_NAMED)),
        )
        return Diagnostic(
            codes.OVER_BUDGET, message, help=phrase("shorten those, or raise the budget")
        )
