"""The turns of a chat, and the state after each.

Keeping every state of a long game would take more memory than there is: a turn that changes one key
of a large object copies that object. So a turn keeps its effects, and only recent turns and
checkpoints keep their states. Any other is worked out again when it is asked for.
"""

from collections import deque
from datetime import datetime
from typing import Any, Literal, Self

import attrs

from yumina.state.changes import Change
from yumina.state.effects import Effect
from yumina.state.state import Outcome, State
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.spans import LineIndex

Role = Literal["user", "character", "system", "host"]

_CHECKPOINT_EVERY = 128
_RECENT = 16


class Step:
    """One link of the chain of states."""

    __slots__ = ("_effects", "_is_pinned", "_number", "_outcome", "_previous", "_recent", "_role")

    def __init__(self, previous: "Step | None", role: Role, effects: tuple[Effect, ...]) -> None:
        self._previous, self._role, self._effects = previous, role, effects
        self._number: int = 0 if previous is None else previous._number + 1
        self._recent: deque[Step] = deque() if previous is None else previous._recent
        self._outcome: Outcome | None = None
        self._is_pinned = self._number % _CHECKPOINT_EVERY == 0

    @classmethod
    def first(cls, state: State) -> Self:
        step = cls(None, "host", ())
        step.pin(state)
        return step

    def pin(self, state: State) -> None:
        """Take a saved state as this step's, whatever its effects would give today."""
        self._outcome, self._is_pinned = Outcome(state, (), []), True

    def outcome(self) -> Outcome:
        missing, step = [], self
        while (outcome := step._outcome) is None:
            assert step._previous is not None
            missing.append(step)
            step = step._previous
        for step in reversed(missing):
            outcome = step._outcome = step._follow(outcome.state)
            if not step._is_pinned:
                self._recent.append(step)
            if len(self._recent) > _RECENT:
                oldest = self._recent.popleft()
                oldest._outcome = oldest._outcome if oldest._is_pinned else None
        return outcome

    def _follow(self, state: State) -> Outcome:
        state = state.next_turn() if self._role == "user" else state
        return state.apply(self._effects, by="host" if self._role == "host" else "reply")

    def changes(self) -> tuple[Change, ...]:
        if self._is_pinned and self._previous is not None:
            return self._follow(self._previous.outcome().state).changes
        return self.outcome().changes

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.outcome().state, self.changes())


class _Restored(Step):
    """A step that was pickled by itself, without the chain that led to it."""

    __slots__ = ("_changes",)
    _changes: tuple[Change, ...]

    def changes(self) -> tuple[Change, ...]:
        return self._changes


def _restore(state: State, changes: tuple[Change, ...]) -> Step:
    step = _Restored.first(state)
    step._changes = changes
    return step


@attrs.frozen
class Turn:
    """One message, or one write by the host. The spans in it index `source`."""

    role: Role
    source: str
    text: str
    reasoning: str
    effects: tuple[Effect, ...]
    at: datetime | None
    reading_faults: tuple[Diagnostic, ...] = attrs.field(repr=False)
    refusals: tuple[Diagnostic, ...] = attrs.field(repr=False)
    step: Step = attrs.field(eq=False, repr=False)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """What was wrong with the text, then what the state refused."""
        return self.reading_faults + self.refusals

    @property
    def state(self) -> State:
        return self.step.outcome().state

    @property
    def changes(self) -> tuple[Change, ...]:
        return self.step.changes()

    def to_dict(self) -> dict[str, Any]:
        lines = LineIndex(self.source) if self.diagnostics else None
        return {
            "role": self.role,
            "text": self.text,
            "reasoning": self.reasoning,
            "effects": [effect.to_dict() for effect in self.effects],
            "changes": [change.to_dict() for change in self.changes],
            "diagnostics": [found.to_dict(lines) for found in self.diagnostics],
        }
