"""The turns of a game in order: adding one, dropping some, and playing them again."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import attrs

from yumina.chat.game import Game, Move
from yumina.chat.history import History
from yumina.chat.turns import Step, Summary, Turn, Utterance, Window
from yumina.rules.events import Verdict
from yumina.state.declarations import Variable
from yumina.state.effects import Insert
from yumina.state.state import State
from yumina.state.values import Value, same
from yumina.syntax.diagnostics import Diagnostic
from yumina.world.world import World


def _move_of(said: Utterance) -> Move:
    return Move(said.role, said.effects, None if said.hidden else said.text, said.event)


class Timeline:
    """A chat that resumes from recent records has a `start` with a later number than 0."""

    def __init__(
        self, world: World, game: Game, start: Step, summary: Summary | None = None
    ) -> None:
        self.start, self.history, self._game = start, History(world, summary), game
        self.first_summary = summary
        self.turns: list[Turn] = []
        self._setup = [id for id, each in world.variables.items() if each.scope == "setup"]
        self.kept: Mapping[str, Value] = {}
        """The values of `setup` variables that a rewind has kept, until a new turn records them."""
        self.untouched = -1
        """The number of the last turn that is as it was when this was last set."""

    def _step_before(self, index: int) -> Step:
        return self.turns[index - 1].step if index else self.start

    @property
    def last(self) -> Step:
        return self._step_before(len(self.turns))

    def index_of(self, turn: Turn | int) -> int:
        number = turn.number if isinstance(turn, Turn) else turn
        index = number - self.start.number - 1
        held = self.turns[index].alternatives if 0 <= index < len(self.turns) else ()
        if not held or (isinstance(turn, Turn) and turn.at not in (each.at for each in held)):
            raise ValueError(f"this chat does not hold that turn {number}")
        return index

    def last_reply(self) -> Turn:
        """The model's reply, if only the host has acted since."""
        turn = next((turn for turn in reversed(self.turns) if turn.role != "host"), None)
        if turn is None or turn.role != "character" or turn.event:
            raise ValueError("the last message is not a reply of the model")
        return turn

    @property
    def visible(self) -> set[str]:
        return {id for id, v in self._game.schema.active(self.state).items() if not v.is_secret}

    def writable_by(self, turn: Turn) -> Mapping[str, Variable]:
        active = self._game.schema.active(self._step_before(self.index_of(turn)).state)
        return {id: variable for id, variable in active.items() if variable.takes_replies}

    def changed_since(self, first: Turn) -> set[str]:
        """The variables that have changed in play, from this turn on."""
        turns = self.turns[self.index_of(first) :]
        played = (turn for turn in turns if turn.number > 1 or turn.role == "user")
        changed = {edit.path[0] for turn in played for edit in turn.step.record.edits}
        return changed.difference(self._setup)

    @property
    def state(self) -> State:
        state = self.last.state
        if not self.kept:
            return state
        kept = [Insert(id, v) for id, v in self.kept.items() if not same(v, state.variables[id])]
        return state.apply(kept, by="host").state if kept else state

    @property
    def setup_values(self) -> Mapping[str, Value]:
        variables = self.state.variables if self._setup else {}
        return {id: variables[id] for id in self._setup}

    def append(self, turn: Turn) -> Turn:
        self.turns.append(turn)
        self.history.add(turn)
        return turn

    def _answered(self, move: Move, index: int) -> list[str]:
        """The player's words since the last reply, if this is one and a rule may want them."""
        is_wanted = move.role == "character" and self._game.has_rules
        return list(self._unanswered(index))[::-1] if is_wanted else []

    def _unanswered(self, index: int) -> Iterator[str]:
        while index and (turn := self.turns[index := index - 1]).role != "character":
            if turn.role == "user" and not turn.hidden:
                yield turn.text

    def _play(self, said: Utterance, seed: int) -> tuple[Step, tuple[Diagnostic, ...]]:
        move = _move_of(said)
        answered = self._answered(move, len(self.turns))
        outcome = self._game.play(self.last, self.state, move, answered, seed)
        self.kept = {}
        return outcome

    @property
    def window(self) -> Window | None:
        """What a reply should keep of its prompt: nothing, until some history has been left out."""
        history = self.history
        return history.offered if history.left_out or history.windows or self.start.number else None

    def add(self, said: Utterance, seed: int, **placed: Any) -> Turn:
        step, refusals = self._play(said, seed)
        return self.append(Turn.of(said, step=step, refusals=refusals, **placed))

    def replay(self, turn: Turn, seed: int) -> Turn:
        if not turn.step.follows(self.last):
            step, refusals = self._play(turn, seed)
            turn = attrs.evolve(turn, refusals=refusals, step=step)
        return self.append(turn)

    def rewind(self, count: int) -> tuple[Turn, ...]:
        self.kept = self.setup_values
        dropped = tuple(self.turns[len(self.turns) - count :])
        del self.turns[len(self.turns) - count :]
        for turn in reversed(dropped):
            self.history.drop(turn)
        self.untouched = min(self.untouched, self.last.number)
        return dropped

    def _rewind_to(self, turn: Turn) -> tuple[Turn, ...]:
        """Drop this turn and the rest, and keep only the values that it had kept."""
        dropped = self.rewind(len(self.turns) - self.index_of(turn))
        edits = (edit for edit in turn.step.record.edits if edit.by == "host")
        self.kept = {
            e.path[0]: e.new for e in edits if e.path[1:] == () and e.path[0] in self._setup
        }
        return dropped

    @contextmanager
    def before(self, turn: Turn) -> Iterator[None]:
        """Go back for a moment."""
        kept, untouched = self.kept, self.untouched
        dropped = self._rewind_to(turn)
        try:
            yield
        finally:
            for each in dropped:
                self.append(each)
            self.kept, self.untouched = kept, untouched

    def replace(self, turn: Turn, said: Utterance, seed: int, **placed: Any) -> Turn:
        """Put another utterance in a turn's place, and play the later turns again.

        Given its old `step` and `refusals`, it keeps its outcome, and so do they.
        """
        placed = {"others": turn.others, "choice": turn.choice, "window": turn.window} | placed
        kept = self.kept
        _, *later = self._rewind_to(turn)
        is_played = "step" in placed
        new = self.append(Turn.of(said, **placed)) if is_played else self.add(said, seed, **placed)
        for each in later:
            self.replay(each, seed)
        self.kept = kept
        return new

    def explain(self, turn: Turn | None, seed: int) -> list[Verdict]:
        """With no turn, the last that could set a rule off."""
        for index in reversed(range(len(self.turns))):
            each = self.turns[index]
            if each is turn or (turn is None and (each.event or each.role == "character")):
                move, last = _move_of(each), self._step_before(index)
                return self._game.explain(last, move, self._answered(move, index), seed)
        if turn is not None:
            raise ValueError("that turn is not in this chat")
        return self._game.explain(self.start, Move("host", (), None, None), (), seed)
