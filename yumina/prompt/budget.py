"""Fitting a prompt to a budget, by leaving out old history and then matched entries.

History is dropped in large steps, so that the prompt's start seldom moves and a provider's cache
keeps hitting.
"""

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

_STEPS_PER_BUDGET = 3
_MOST_NAMED_PARTS = 3


class Budget(NamedTuple):
    """The limits of a prompt: the `tokens` of all its messages, and its `messages` of history."""

    tokens: float
    messages: int


class _LaidOut(NamedTuple):
    """The messages of one candidate prompt, and their size in tokens."""

    messages: list[PromptMessage]
    size: float


class PromptFitter:
    """The search for how much history and lore one prompt has room for.

    Call `fit`, and then read `messages` or `parts()`. The prompt has the history from the index
    `start` on, and the best `entries` of the frame's matched entries. The history from the index
    `needed` on is never dropped.
    """

    def __init__(
        self,
        frame: Frame,
        history: Sequence[PromptPart],
        needed: int,
        budget: Budget,
        rounds: Rounds,
    ) -> None:
        self.frame = frame
        self._history = history
        self._needed = needed
        self._budget = budget
        self._rounds = rounds
        self._count = rounds.count
        self.start = 0
        self.entries = len(frame.matched)
        self.messages: list[PromptMessage] = []
        rounds.follow(history)

    @property
    def shed_entries(self) -> list[int]:
        """The indexes in the world of the matched entries that there was no room for."""
        return list(self.frame.matched)[self.entries :]

    def parts(self) -> list[PromptPart]:
        """The parts of the fitted prompt, in order."""
        return self.frame.around(self._history[self.start :], self.entries)

    def _laid_out(self, start: int, entries: int, enough: float) -> _LaidOut:
        """Lay out the prompt that has the history from `start` and so many `entries`, and size it.

        A size of no more than `enough` may be an upper bound. A larger one is exact.
        """
        frame, history, rounds = self.frame, self._history, self._rounds
        if (middle := rounds.between(start, frame.reach(history))) is None:
            parts = frame.around(history[start:], entries)
            size = 0.0
            messages = uncounted = rounds.lay_out(parts)
        else:
            # The whole rounds in the middle are laid out and counted already.
            first, last = middle
            before = [*frame.head, *(p for p in history[start : first.position] if p.content)]
            after = frame.ending(history[last.position :], entries)
            opening = rounds.lay_out(before, is_last=False)
            ending = rounds.lay_out(after)
            messages = [*opening, *rounds.messages(first, last), *ending]
            parts = before + after
            uncounted = opening + ending
            size = last.tokens - first.tokens
        if self._count is estimate_tokens:
            # The estimate of a whole is at most the sum of its pieces', so a cheap bound may do.
            most = size + sum([part.most_tokens for part in parts]) + most_added_to(parts)
            if most <= enough:
                return _LaidOut(messages, most)
        return _LaidOut(messages, size + sum(self._count(each["content"]) for each in uncounted))

    def fit(self, report: Report) -> None:
        """Work out the `messages`, and report a warning for each entry that is left out.

        Raises `YuminaError` if what must be sent does not fit.
        """
        budget, frame, history = self._budget, self.frame, self._history
        while len(history) - self.start > budget.messages and self.start < self._needed:
            self._drop_history(self._needed)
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
        """Drop history and matched entries until about `excess` tokens have gone.

        Matched entries may keep half of the room that they share with the history.
        """
        budget, frame, start = self._budget, self.frame, self.start
        room = budget.tokens - self._laid_out(self._needed, 0, enough=0).size
        lore = [self._count(block("game-note", p.content)) for p in frame.matched.values()]
        spent = sum(lore[: self.entries])
        while excess > 0 and (self.entries or self.start < self._needed):
            if self.entries and (spent > room / 2 or self.start >= self._needed):
                self.entries -= 1
                spent -= lore[self.entries]
                excess -= lore[self.entries]
            else:
                last_round = self._needed - 2  # it goes only if nothing else is left
                excess -= self._drop_history(
                    last_round if self.start < last_round else self._needed
                )
        if self.start > start:  # dropping history may have made room for the entries again
            self.entries = len(frame.matched)

    def _drop_history(self, stop: int) -> float:
        """Move `start` on by up to a third of the budget, and return the tokens dropped.

        It stops between rounds if it can, and never passes the index `stop`.
        """
        budget, history = self._budget, self._history
        most_messages = max(budget.messages // _STEPS_PER_BUDGET, 1)
        size = 0.0
        cuts: list[tuple[int, float]] = []  # each possible new start, with the tokens before it
        for index in range(self.start, min(self.start + most_messages, stop)):
            size += self._count(history[index].content)
            if cuts and size > budget.tokens / _STEPS_PER_BUDGET:
                break
            cuts.append((index + 1, size))
        between_rounds = [
            (start, tokens) for start, tokens in cuts if history[start].role == "user"
        ]
        self.start, size = between_rounds[-1] if between_rounds else cuts[-1]
        return size

    def _too_large(self, parts: list[PromptPart], size: float) -> Diagnostic:
        """The error for a prompt that cannot fit, which names its largest parts."""
        sizes = Counter[str]()
        for part in parts:
            name = f"{part.label} `{excerpt(part.name)}`" if part.name else part.label
            sizes[name] += round(self._count(part.content))
        message = phrase(
            "what must be sent takes {size:,.0f} tokens, and the budget is {budget:,.0f}; "
            "the largest parts are {parts}",
            size=size,
            budget=self._budget.tokens,
            parts=", ".join(f"{name} ({n:,})" for name, n in sizes.most_common(_MOST_NAMED_PARTS)),
        )
        return Diagnostic(
            codes.OVER_BUDGET, message, help=phrase("shorten those, or raise the budget")
        )
