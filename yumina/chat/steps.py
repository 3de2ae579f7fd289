"""`Step`, one link in the chain of a game's states, and `TurnResult`, what one turn did.

A turn keeps its result: the edits that it made. An earlier state comes from making those edits
again, so it does not depend on what the world or an extension would do today. Only recent steps and
checkpoints keep their states, since every state of a long game would not fit in memory.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

from yumina.state.audio import NO_SOUND, Sound
from yumina.state.changes import StateEdit
from yumina.state.draft import VariablesDraft
from yumina.state.memory import NOTHING_NEW, MemoryChanges
from yumina.state.state import State
from yumina.syntax.diagnostics import Diagnostic
from yumina.world.events import Notice

_CHECKPOINT_EVERY = 128
_RECENT = 4
_SWITCHED_TEXTS = ("entries", "worldbooks", "directives")


class TurnChanges(NamedTuple):
    """A turn's **footprint**: the ids of the `variables` it changed, and the texts it switched.

    A switch is a field of the game's memory, such as `entries`, and an id in it. A prompt reads
    footprints to tell which of its texts vary.
    """

    variables: Sequence[str] = ()
    switches: Sequence[tuple[str, str]] = ()


class TurnResult(NamedTuple):
    """What a turn did, exactly enough to do it again.

    `edits`, `sound` and `recollection` are its changes to the variables, the audio and the rules'
    memory. `refused` and `clamped` hold indexes of its effects. `is_new_turn` says that it advanced
    the state's count of turns, as a player's message does.
    """

    edits: Sequence[StateEdit] = ()
    sound: Sound = NO_SOUND
    refused: tuple[int, ...] = ()
    is_new_turn: bool = False
    recollection: MemoryChanges = NOTHING_NEW
    fired: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    rule_faults: tuple[Diagnostic, ...] = ()
    clamped: tuple[int, ...] = ()

    def footprint(self) -> TurnChanges:
        variables = list({edit.path[0]: None for edit in self.edits})  # in order, with no repeats
        memory = self.recollection
        switches = [
            (field, id) for field in _SWITCHED_TEXTS if field in memory for id in memory[field]
        ]
        return TurnChanges(variables, switches)


ResultReader = Callable[[VariablesDraft], TurnResult]
"""Decodes a stored result. It makes the edits in the draft, which gives their old values."""


class _StateBuilder:
    """Builds a later state from an earlier one, by applying the results of the turns between."""

    def __init__(self, state: State) -> None:
        self._start = state
        self._draft = VariablesDraft(state.variables)
        self._audio = state.audio
        self._memory = state.memory
        self._turn_count = state.turn_count

    def add(self, given: TurnResult | ResultReader) -> TurnResult:
        """Apply the next turn's result, decoding it if need be, and return it."""
        if isinstance(given, TurnResult):
            result = given
            for edit in result.edits:
                self._draft.redo(edit)
        else:
            result = given(self._draft)
        self._audio = self._audio.changed(result.sound)
        self._memory = self._memory.changed(result.recollection)
        if result.is_new_turn:
            self._turn_count += 1
        return result

    def state(self) -> State:
        """The state so far. Nothing may be added afterwards."""
        variables, schema = self._draft.variables, self._start.schema
        return State(variables, self._turn_count, self._audio, schema, self._memory)


def redo(state: State, results: Sequence[TurnResult]) -> State:
    """The state that these results lead to from `state`."""
    builder = _StateBuilder(state)
    for result in results:
        builder.add(result)
    return builder.state()


class Step:
    """One link of the chain: a turn's number, its result, and the state after it.

    A step that `is_loaded` came from a save or a record. It may be given functions in place of its
    result and its state, which are called when those are first needed.
    """

    __slots__ = ("_footprint", "_recent", "_result", "_state", "is_loaded", "number", "previous")

    def __init__(
        self,
        previous: "Step | None",
        result: TurnResult | ResultReader,
        state: State | Callable[[], State] | None,
        is_loaded: bool = False,
        first_number: int = 0,
        footprint: TurnChanges | None = None,
    ) -> None:
        self.previous = previous
        self.is_loaded = is_loaded
        self._result = result
        self._state = state
        self._footprint = footprint
        self.number: int = first_number if previous is None else previous.number + 1
        self._recent: deque[Step] = deque() if previous is None else previous._recent
        """The steps that keep their states only for now. The whole chain shares this queue."""
        if isinstance(state, State) and not is_loaded:
            self._remember(state)

    @classmethod
    def first(cls, state: State) -> Self:
        """The step numbered 0, which holds the state before any turn."""
        return cls(None, TurnResult(), state)

    @property
    def result(self) -> TurnResult:
        if not isinstance(self._result, TurnResult):
            assert self.previous is not None
            self._result = _StateBuilder(self.previous.recorded_state()).add(self._result)
        return self._result

    @property
    def footprint(self) -> TurnChanges:
        if self._footprint is None:
            self._footprint = self.result.footprint()
        return self._footprint

    @property
    def state(self) -> State:
        """The state after this step. A loaded one is fitted to the world's current bounds."""
        recorded = self.recorded_state()
        return recorded.fitted() if self.is_loaded else recorded

    def recorded_state(self) -> State:
        """The state after this step, just as it was played or saved. It is rebuilt if need be."""
        if isinstance(self._state, State):
            return self._state
        # Walk back to the nearest step that has a state, and replay the results from there.
        missing: list[Step] = []
        step = self
        while step._state is None:
            assert step.previous is not None
            missing.append(step)
            step = step.previous
        if not isinstance(step._state, State):
            step._state = step._state()
        state = step._state
        builder = None
        while missing:
            step = missing.pop()
            if builder is None:
                builder = _StateBuilder(state)
            step._result = builder.add(step._result)
            # Keeping the state before the last as well makes another reply to a message cheap.
            if len(missing) < 2 or step._is_checkpoint:
                state = builder.state()
                builder = None
                step._remember(state)
        return state

    @property
    def _is_checkpoint(self) -> bool:
        return self.previous is None or self.number % _CHECKPOINT_EVERY == 0

    def _remember(self, state: State) -> None:
        """Keep this step's state, and let the oldest recent step forget its own."""
        self._state = state
        if not self._is_checkpoint:
            self._recent.append(self)
        if len(self._recent) > _RECENT:
            self._recent.popleft()._state = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the step alone, without the chain before it."""
        return Step, (None, self.result, self.state, False, self.number)
