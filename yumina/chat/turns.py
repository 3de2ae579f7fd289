"""The turns of a chat, and the state after each.

A turn keeps its outcome: the edits that it made. An earlier state comes from making those edits
again, so it does not depend on what the world or an extension would do today. Only recent turns and
checkpoints keep their states, since every state of a long game would not fit in memory.
"""

from collections import deque
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any, Literal, NamedTuple, Self

import attrs

from yumina.files.values import Value, thaw
from yumina.state.audio import NO_SOUND, Sound
from yumina.state.changes import Change, Edit
from yumina.state.draft import Draft
from yumina.state.effects import Effect
from yumina.state.memory import NOTHING_NEW, Recollection
from yumina.state.state import State
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.spans import LineIndex, Span
from yumina.world.events import GameEvent, Notice

Role = Literal["user", "character", "system", "host"]

_CHECKPOINT_EVERY = 128
_RECENT = 16


class Record(NamedTuple):
    """What a turn did. `refused` and `clamped` hold indexes of its effects."""

    edits: Sequence[Edit] = ()
    sound: Sound = NO_SOUND
    refused: tuple[int, ...] = ()
    is_new_turn: bool = False
    recollection: Recollection = NOTHING_NEW
    fired: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    rule_faults: tuple[Diagnostic, ...] = ()
    clamped: tuple[int, ...] = ()


def redo(state: State, records: Sequence[Record]) -> State:
    draft, audio, memory = Draft(state.variables), state.audio, state.memory
    for record in records:
        audio, memory = audio.changed(record.sound), memory.changed(record.recollection)
        for edit in record.edits:
            draft.redo(edit)
    turn_count = state.turn_count + sum(record.is_new_turn for record in records)
    return State(draft.variables, turn_count, audio, state.schema, memory)


class Step:
    """One link of the chain of states."""

    __slots__ = ("_previous", "_recent", "_recorded", "is_loaded", "number", "record")

    def __init__(
        self,
        previous: "Step | None",
        record: Record,
        state: State | None,
        is_loaded: bool = False,
        first_number: int = 0,
    ) -> None:
        self._previous, self.record, self.is_loaded = previous, record, is_loaded
        self.number: int = first_number if previous is None else previous.number + 1
        self._recent: deque[Step] = deque() if previous is None else previous._recent
        self._recorded: State | None = None
        if state is not None:
            self._remember(state)

    @classmethod
    def first(cls, state: State) -> Self:
        return cls(None, Record(), state)

    def follows(self, other: "Step") -> bool:
        return self._previous is other

    @property
    def state(self) -> State:
        """A saved state may lie outside the bounds that the world has now."""
        recorded = self.recorded_state()
        return recorded.fitted() if self.is_loaded else recorded

    def recorded_state(self) -> State:
        missing, step = [], self
        while (state := step._recorded) is None:
            assert step._previous is not None
            missing.append(step)
            step = step._previous
        waiting = []
        while missing:
            step = missing.pop()
            waiting.append(step.record)
            if step._is_checkpoint or len(missing) < _RECENT:
                state, waiting = redo(state, waiting), []
                step._remember(state)
        return state

    @property
    def _is_checkpoint(self) -> bool:
        return self._previous is None or self.number % _CHECKPOINT_EVERY == 0

    def _remember(self, state: State) -> None:
        self._recorded = state
        if not self._is_checkpoint:
            self._recent.append(self)
        if len(self._recent) > _RECENT:
            self._recent.popleft()._recorded = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Step, (None, self.record, self.state, False, self.number)


class Window(NamedTuple):
    """The number of the `first` turn that a prompt sent, under this `budget` and `last`."""

    first: int
    budget: float | None
    last: float | None


class Summary(NamedTuple):
    """A text that stands for every turn `through` the one with this number."""

    text: str
    through: int


@attrs.frozen
class Utterance:
    """One message, or one write, `event` or `summary` of the host. Its spans index `source`.

    A `hidden` message counts for the state, but no prompt, keyword or macro sees it. `data` is the
    host's own. If the model has amended a reply, its last answer starts at `amended_at`.
    """

    role: Role
    source: str = ""
    text: str = ""
    reasoning: str = ""
    effects: tuple[Effect, ...] = ()
    at: datetime | None = None
    hidden: bool = attrs.field(default=False, repr=False)
    reading_faults: tuple[Diagnostic, ...] = attrs.field(default=(), repr=False)
    event: GameEvent | None = attrs.field(default=None, repr=False)
    summary: Summary | None = attrs.field(default=None, repr=False)
    data: Value = attrs.field(default=None, repr=False)
    amended_at: int = attrs.field(default=0, repr=False)


_spoken = attrgetter(*attrs.fields_dict(Utterance))


@attrs.frozen(kw_only=True)
class Turn(Utterance):
    """An utterance in its place in a game. It is the one of its `alternatives` at `choice`."""

    step: Step = attrs.field(eq=False, repr=False)
    refusals: tuple[Diagnostic, ...] = attrs.field(default=(), repr=False)
    others: tuple[Utterance, ...] = attrs.field(default=(), repr=False)
    choice: int = attrs.field(default=0, repr=False)
    window: Window | None = attrs.field(default=None, eq=False, repr=False)
    covers: int | None = attrs.field(default=None, eq=False, repr=False)
    """The checksum of the messages that its summary stands for."""

    @classmethod
    def of(cls, said: Utterance, **placed: Any) -> Self:
        return cls(*_spoken(said), **placed)

    @property
    def number(self) -> int:
        """Turns count from 1."""
        return self.step.number

    @property
    def is_withdrawn_summary(self) -> bool:
        """Such a turn keeps the summary's words as its source."""
        return self.role == "host" and bool(self.source)

    @property
    def alternatives(self) -> tuple[Utterance, ...]:
        return *self.others[: self.choice], Utterance(*_spoken(self)), *self.others[self.choice :]

    @property
    def fired(self) -> tuple[str, ...]:
        """The ids of the rules that fired, in order."""
        return self.step.record.fired

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What the rules tell the player. A save does not keep them."""
        return self.step.record.notices

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """What was wrong with the text, what the state refused, and what rules could not do."""
        found = self.reading_faults + self.refusals + self.step.record.rule_faults
        if self.role != "character" or self.text.strip() or self.hidden or self.event:
            return found
        message, span = phrase("this reply has no story"), Span(0, len(self.source))
        advice = phrase("ask for another, or raise the length limit if it was cut off")
        return (*found, Diagnostic(codes.EMPTY_REPLY, message, span, "warning", advice))

    @property
    def state(self) -> State:
        return self.step.state

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(edit.to_change() for edit in self.step.record.edits)

    @property
    def applied(self) -> tuple[Effect, ...]:
        """The effects that were not refused."""
        refused = set(self.step.record.refused)
        return tuple(effect for index, effect in enumerate(self.effects) if index not in refused)

    @property
    def clamped(self) -> tuple[Effect, ...]:
        """The effects that a bound held back, even those that then changed nothing."""
        clamped = set(self.step.record.clamped)
        return tuple(effect for index, effect in enumerate(self.effects) if index in clamped)

    def to_dict(self) -> dict[str, Any]:
        lines = LineIndex(self.source) if self.diagnostics else None
        return {
            "role": self.role,
            "text": self.text,
            "reasoning": self.reasoning,
            **({"hidden": True} if self.hidden else {}),
            "effects": [effect.to_dict() for effect in self.effects],
            "changes": [change.to_dict() for change in self.changes],
            **({"clamped": list(self.step.record.clamped)} if self.clamped else {}),
            **({"event": self.event.to_dict()} if self.event else {}),
            **({"fired": list(self.fired)} if self.fired else {}),
            **({"notices": [each.to_dict() for each in self.notices]} if self.notices else {}),
            **({} if self.data is None else {"data": thaw(self.data)}),
            "diagnostics": [found.to_dict(lines) for found in self.diagnostics],
        }
