"""The turns of a game in order: adding one, dropping some, and playing them again."""

from collections.abc import Iterator, Mapping

import attrs

from yumina.chat.game import Game, Move
from yumina.chat.history import History
from yumina.chat.turns import Step, Turn
from yumina.rules.events import Verdict
from yumina.state.effects import Insert
from yumina.state.state import State
from yumina.state.values import Value, same
from yumina.syntax.diagnostics import Diagnostic
from yumina.world.world import World


def _move_of(turn: Turn) -> Move:
    return Move(turn.role, turn.effects, None if turn.hidden else turn.text, turn.event)


class Timeline:
    def __init__(self, world: World, game: Game, start: Step) -> None:
        self.start, self.history, self._game = start, History(world), game
        self.turns: list[Turn] = []
        self._setup = [id for id, each in world.variables.items() if each.scope == "setup"]
        self.kept: Mapping[str, Value] = {}
        """The values of `setup` variables that a rewind has kept, until a new turn records them."""

    def _step_before(self, index: int) -> Step:
        return self.turns[index - 1].step if index else self.start

    @property
    def state(self) -> State:
        state = self._step_before(len(self.turns)).state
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

    def play(self, move: Move, seed: int) -> tuple[Step, tuple[Diagnostic, ...]]:
        """The outcome that a move has here, for the turn that is appended next."""
        count = len(self.turns)
        last, answered = self._step_before(count), self._answered(move, count)
        outcome = self._game.play(last, self.state, move, answered, seed)
        self.kept = {}
        return outcome

    def replay(self, turn: Turn, seed: int) -> Turn:
        if not turn.step.follows(self._step_before(len(self.turns))):
            step, refusals = self.play(_move_of(turn), seed)
            turn = attrs.evolve(turn, refusals=refusals, step=step)
        return self.append(turn)

    def rewind(self, count: int) -> tuple[Turn, ...]:
        self.kept = self.setup_values
        dropped = tuple(self.turns[len(self.turns) - count :])
        del self.turns[len(self.turns) - count :]
        for turn in dropped:
            self.history.drop(turn)
        return dropped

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
