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
from yumina.world.world import World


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

    def move_of(self, turn: Turn, index: int) -> Move:
        answers = turn.role == "character" and self._game.has_rules
        said = list(self._unanswered(index))[::-1] if answers else ()
        return Move(turn.role, turn.effects, None if turn.hidden else turn.text, turn.event, said)

    def _unanswered(self, index: int) -> Iterator[str]:
        while index and (turn := self.turns[index := index - 1]).role != "character":
            if turn.role == "user" and not turn.hidden:
                yield turn.text

    def play(self, turn: Turn, seed: int) -> Turn:
        """Add a turn with the outcome that it has here."""
        count = len(self.turns)
        move = self.move_of(turn, count)
        step, refusals = self._game.play(self._step_before(count), self.state, move, seed)
        self.kept = {}
        return self.append(attrs.evolve(turn, refusals=refusals, step=step))

    def replay(self, turn: Turn, seed: int) -> Turn:
        is_in_place = turn.step.follows(self._step_before(len(self.turns)))
        return self.append(turn) if is_in_place else self.play(turn, seed)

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
                return self._game.explain(self._step_before(index), self.move_of(each, index), seed)
        if turn is not None:
            raise ValueError("that turn is not in this chat")
        return self._game.explain(self.start, Move("host", (), None, None, ()), seed)
