"""The turns of a game in order: adding one, dropping some, and playing them again."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import attrs

from yumina.chat.game import Game, Move, Refusals
from yumina.chat.history import History
from yumina.chat.turns import Step, Summary, Turn, Utterance, Window
from yumina.files.values import Value
from yumina.prompt.parts import Changing
from yumina.state.effects import Insert, Write
from yumina.state.state import State
from yumina.state.values import same
from yumina.world.events import Verdict
from yumina.world.world import World


class Timeline:
    """A chat that resumes from recent records has a `start` with a later number than 0."""

    def __init__(
        self, world: World, game: Game, start: Step, summary: Summary | None = None
    ) -> None:
        self.start, self.history, self._game = start, History(world, summary), game
        self.turns: list[Turn] = []
        self._setup = [id for id, each in world.variables.items() if each.scope == "setup"]
        self.kept: Mapping[str, Value] = {}
        """The values of `setup` variables that a rewind has kept, until a new turn records them."""
        self.untouched = -1
        """The number of the last turn that the host's records still have right."""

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

    def state_before(self, turn: Turn) -> State:
        return self._step_before(self.index_of(turn)).state

    def changed_since(self, first: Turn) -> Changing:
        """What has varied in play, from this turn on."""
        turns = self.turns[self.index_of(first) :]
        records = [turn.step.record for turn in turns if turn.number > 1 or turn.role == "user"]
        variables = {edit.path[0] for record in records for edit in record.edits}
        switches = Counter(
            (kind, id)
            for record in records
            for kind, ids in record.recollection.items()
            for id in ids
        )
        again = {switch for switch, count in switches.items() if count > 1}
        return Changing(variables.difference(self._setup), again)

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
        if turn.summary and turn.covers is None:
            turn = attrs.evolve(turn, covers=self.history.digest_through(turn.summary.through))
        self.turns.append(turn)
        self.history.add(turn)
        return turn

    def summary_before(self, index: int) -> Summary | None:
        summaries = self.history.summaries
        count = len(summaries) - sum(turn.summary is not None for turn in self.turns[index:])
        return summaries[count - 1] if count else None

    def _move_of(self, said: Utterance, index: int) -> Move:
        """What it means for the game, if it comes after so many turns."""
        move = Move(said.role, said.effects, None if said.hidden else said.text, said.event)
        if said.role != "character" or not self._game.has_rules:
            return move
        earlier = (self.turns[n] for n in reversed(range(index)))
        since = list(takewhile(lambda turn: turn.role != "character", earlier))
        asked = [turn for turn in reversed(since) if turn.role == "user"]
        follows_reply = len(since) < index and not self.turns[index - len(since) - 1].event
        answered = [turn.text for turn in asked if not turn.hidden]
        return move._replace(answered=answered, is_second=follows_reply and not asked)

    def _play(self, said: Utterance, seed: int) -> tuple[Step, Refusals]:
        outcome = self._game.play(self.last, self.state, self._move_of(said, len(self.turns)), seed)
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
            # An earlier turn's window would reach later messages, and keep them from prompts.
            window = None if step.number < turn.number else turn.window
            turn = attrs.evolve(turn, refusals=refusals, step=step, window=window)
        return self.append(self._with_true_summary(turn))

    def _with_true_summary(self, turn: Turn) -> Turn:
        """A summary follows its messages. If they have changed, it may retell what is gone."""
        summary, history = turn.summary, self.history
        if summary is None or turn.covers is None:
            return turn
        if summary.through < turn.number and history.digest_through(summary.through) == turn.covers:
            return turn
        if (number := history.number_with(turn.covers)) is None:
            return attrs.evolve(turn, summary=None, source=summary.text)
        return attrs.evolve(turn, summary=summary._replace(through=number))

    def rewind(self, count: int) -> tuple[Turn, ...]:
        self.kept = self.setup_values
        dropped = tuple(self.turns[len(self.turns) - count :])
        del self.turns[len(self.turns) - count :]
        for turn in reversed(dropped):
            self.history.drop(turn)
        self.untouched = min(self.untouched, self.last.number)
        return dropped

    def _kept_for(self, turn: Turn) -> dict[str, Value]:
        """What `kept` held when a turn was played, which it recorded as the host's edits."""
        if turn.role == "host" and any(isinstance(each, Write) for each in turn.effects):
            return {}  # they cannot be told from its own
        edits = (e for e in turn.step.record.edits if e.by == "host" and len(e.path) == 1)
        return {edit.path[0]: edit.new for edit in edits if edit.path[0] in self._setup}

    def _rewind_to(self, turn: Turn) -> tuple[Turn, ...]:
        """Drop this turn and the rest, and be as it found the game."""
        dropped = self.rewind(len(self.turns) - self.index_of(turn))
        self.kept = self._kept_for(turn)
        return dropped

    @contextmanager
    def before(self, turn: Turn) -> Iterator[None]:
        """Be as the game was before a turn, until the block ends."""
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
            self.kept = self._kept_for(each)
            self.replay(each, seed)
        self.kept = kept
        return new

    def explain(self, turn: Turn | None, seed: int) -> list[Verdict]:
        """With no turn, the last that could set a rule off."""
        for index in reversed(range(len(self.turns))):
            each = self.turns[index]
            if each is turn or (turn is None and (each.event or each.role == "character")):
                move = self._move_of(each, index)
                return self._game.explain(self._step_before(index), move, seed)
        if turn is not None:
            raise ValueError("that turn is not in this chat")
        return self._game.explain(self.start, Move("host"), seed)
