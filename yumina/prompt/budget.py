"""Fitting a prompt to a budget. History goes in large steps, so that its start seldom moves."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from yumina.prompt.layouts import PromptMessage
from yumina.prompt.parts import Frame, PromptPart, block
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, Report, YuminaError
from yumina.syntax.messages import excerpt, phrase

Count = Callable[[str], float]

_STEPS = 3
_MOST_NAMED = 3


class Sizes:
    """Counts each text once, for as long as each prompt still holds it."""

    def __init__(self, count: Count, earlier: "Sizes | None") -> None:
        self._count = count
        self._known: dict[str, float] = {}
        self._earlier: dict[str, float] = (
            earlier._known if earlier and earlier._count == count else {}
        )

    def of(self, text: str) -> float:
        if text not in self._known:
            size = self._earlier[text] if text in self._earlier else self._count(text)
            if not hasattr(size, "__float__"):
                raise TypeError(f"count must return a number, not {type(size).__name__}")
            self._known[text] = size
        return self._known[text]


class Budget(NamedTuple):
    """At most so many `tokens` in what `lay_out` gives, and so many `messages` of history."""

    tokens: float
    messages: int
    sizes: Sizes
    lay_out: Callable[[Sequence[PromptPart]], list[PromptMessage]]

    def size(self, parts: Sequence[PromptPart]) -> float:
        return sum(self.sizes.of(message["content"]) for message in self.lay_out(parts))


class Fitting:
    """Leaves out history before `start`, and the matched entries after the first `entries`.

    The history from `needed` on must be sent.
    """

    def __init__(
        self, frame: Frame, history: Sequence[PromptPart], needed: int, budget: Budget
    ) -> None:
        self.frame, self._history, self._needed, self._budget = frame, history, needed, budget
        self.start, self.entries = 0, len(frame.matched)

    @property
    def shed_entries(self) -> list[int]:
        return list(self.frame.matched)[self.entries :]

    def parts(self) -> list[PromptPart]:
        return self.frame.around(self._history[self.start :], self.entries)

    def messages(self) -> list[PromptMessage]:
        return self._budget.lay_out(self.parts())

    def fit(self, report: Report) -> None:
        """Raises `YuminaError` if what must be sent does not fit."""
        budget, frame, history = self._budget, self.frame, self._history
        while len(history) - self.start > budget.messages and self.start < self._needed:
            self._step(self._needed)
        while True:
            parts = frame.around(history[self.start :], self.entries)
            if (size := budget.size(parts)) <= budget.tokens:
                break
            if not self.entries and self.start >= self._needed:
                raise YuminaError([self._too_large(parts, size)])
            self._shed(size - budget.tokens)
        for index in self.shed_entries:
            name = excerpt(frame.matched[index].name)
            message = phrase("the budget has no room for `{name}`", name=name)
            report(Diagnostic(codes.OVER_BUDGET, message, severity="warning"))

    def _shed(self, excess: float) -> None:
        """Matched entries may take half of the room that they share with the history."""
        budget, frame, start = self._budget, self.frame, self.start
        room = budget.tokens - budget.size(frame.around(self._history[self._needed :], 0))
        lore = [budget.sizes.of(block("game-note", p.content)) for p in frame.matched.values()]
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
            size += budget.sizes.of(history[index].content)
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
            sizes[name] += round(self._budget.sizes.of(part.content))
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
