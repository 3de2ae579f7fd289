"""The turns of a game in order: adding one, dropping some, and playing them again."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any, NamedTuple

import attrs

from yumina.chat.game import Game, TurnRequest
from yumina.chat.history import History
from yumina.chat.steps import Step
from yumina.chat.turns import SentWindow, Summary, Turn, Utterance
from yumina.files.values import FrozenDict, Value
from yumina.prompt.parts import RecentChanges
from yumina.state.effects import Insert, named_by
from yumina.state.state import State
from yumina.state.values import same
from yumina.syntax import codes
from yumina.world.events import Verdict


class Pending(NamedTuple):
    """What a chat holds for its next turn, and no turn has recorded yet.

    `kept` has the values of `setup` variables that a rewind has kept. The `window` is that of the
    last prompt, and the last prompt for a new reply was `asked_after` the turn with that number.
    """

    kept: Mapping[str, Value] = FrozenDict()
    window: SentWindow | None = None
    asked_after: int | None = None


@attrs.define
class _Tally:
    """The footprints of the turns from the index `first` up to `end`."""

    first: int
    end: int
    variables: set[str] = attrs.Factory(set)
    switches: Counter[tuple[str, str]] = attrs.Factory(Counter)


class Timeline:
    """A chat that resumes from recent records has a `start` with a later number than 0."""

    def __init__(self, game: Game, start: Step, summary: Summary | None = None) -> None:
        self.start, self.history, self._game = start, History(game.world, summary), game
        self.turns: list[Turn] = []
        self.pending = Pending()
        self._tally: _Tally | None = None
        self.untouched = -1
        """The number of the last turn that the host's records still have right."""

    def _step_before(self, index: int) -> Step:
        return self.turns[index - 1].step if index else self.start

    @property
    def last(self) -> Step:
        return self.turns[-1].step if self.turns else self.start

    def index_of(self, turn: Turn | int) -> int:
        number = turn.number if isinstance(turn, Turn) else turn
        index = number - self.start.number - 1
        is_held = 0 <= index < len(self.turns)
        if is_held and isinstance(turn, Turn) and turn.at != self.turns[index].at:
            is_held = any(turn.at == other.at for other in self.turns[index].others)
        if not is_held:
            raise ValueError(f"this chat does not hold that turn {number}")
        return index

    def last_reply(self) -> Turn:
        """The model's reply, if only the host has acted since."""
        turn = next((turn for turn in reversed(self.turns) if turn.role != "host"), None)
        if turn is None or turn.role != "character" or turn.event:
            raise ValueError("the last message is not a reply of the model")
        return turn

    def state_before(self, turn: Turn) -> State:
        return _with_kept(self._step_before(self.index_of(turn)).state, turn.kept)

    @property
    def state(self) -> State:
        return _with_kept(self.last.state, self.pending.kept)

    def changed_since(self, first: Turn) -> RecentChanges:
        """What has varied in play, from this turn on. The opening does not count."""
        index = self.index_of(first)
        index += first.number == 1 and first.role != "user"
        tally = self._tally
        if tally is None or tally.first != index:
            tally = self._tally = _Tally(index, index)
        for turn in self.turns[tally.end :]:
            variables, switches = turn.step.footprint
            tally.variables.update(variables)
            for switch in switches:
                tally.switches[switch] += 1
        tally.end = max(len(self.turns), index)
        again = {switch for switch, count in tally.switches.items() if count > 1}
        return RecentChanges(tally.variables.difference(self._game.setup_variables), again)

    @property
    def left_out(self) -> int:
        """How many messages the last prompt left out."""
        window = self.pending.window or next(iter(self.history.windows[-1:]), None)
        return self.history.index_of(window.first) if window else 0

    def summary_before(self, index: int) -> Summary | None:
        summaries = self.history.summaries
        count = len(summaries) - sum(turn.summary is not None for turn in self.turns[index:])
        return summaries[count - 1] if count else None

    # Adding turns

    def append(self, turn: Turn) -> Turn:
        """Put a turn that has been played at the end."""
        if turn.summary and turn.covers is None:
            turn = attrs.evolve(turn, covers=self.history.digest_through(turn.summary.through))
        self.turns.append(turn)
        self.history.add(turn)
        return turn

    def add(self, said: Utterance, seed: int, **placed: Any) -> Turn:
        """Play a new turn."""
        return self.append(self._play(said, seed, placed))

    def add_reply(self, said: Utterance, seed: int) -> Turn:
        """Play the reply to the last prompt, which it remembers."""
        asked_after, window = self.pending.asked_after, self._window_to_keep()
        if asked_after is not None and asked_after < self.last.number:
            said = attrs.evolve(said, unseen_turns=self.last.number - asked_after)
        turn = self.add(said, seed, window=window)
        self.pending = Pending()
        return turn

    def add_alternative(self, said: Utterance, seed: int) -> Turn:
        """Play a reply in the place of the last one, which stays among its alternatives."""
        last = self.last_reply()
        has_own_prompt = self.pending.asked_after == last.number - 1
        said = attrs.evolve(said, unseen_turns=0 if has_own_prompt else last.unseen_turns)
        others, window = last.alternatives, self._window_to_keep() or last.window
        kept = self.pending.kept
        turn = self.replace(
            last, said, seed, others=others, choice=len(others), window=window, sees_kept=True
        )
        self.pending = Pending() if turn is self.turns[-1] else Pending(kept)
        return turn

    def _window_to_keep(self) -> SentWindow | None:
        """A reply keeps nothing of its prompt until some history has been left out."""
        matters = self.left_out or self.history.windows or self.start.number
        return self.pending.window if matters else None

    def _play(
        self,
        said: Utterance,
        seed: int,
        placed: dict[str, Any],
        granted: frozenset[str] = frozenset(),
    ) -> Turn:
        move, kept = self._move_of(said, len(self.turns), granted), self.pending.kept
        step, refusals = self._game.play(self.last, self.state, move, seed)
        if kept:
            self.pending = self.pending._replace(kept=FrozenDict())
        return Turn.of(said, step=step, refusals=refusals, kept=kept, **placed)

    def _move_of(
        self, said: Utterance, index: int, granted: frozenset[str] = frozenset()
    ) -> TurnRequest:
        """What an utterance means for the game, if it comes after so many turns."""
        text = None if said.hidden else said.text
        if said.role != "character":
            return TurnRequest(said.role, said.effects, text, said.event)
        messages, since = list[Turn](), index
        while since and (turn := self.turns[since - 1]).role != "character":
            since -= 1
            if turn.role == "user":
                messages.append(turn)
        previous = self.turns[since - 1] if since else None
        is_second = previous is not None and not previous.event and not messages
        return TurnRequest(
            said.role,
            said.effects,
            text,
            said.event,
            [turn.text for turn in reversed(messages) if not turn.hidden],
            len(messages),
            is_second,
            is_second and previous is not None and previous.speaker != said.speaker,
            self._step_before(max(index - said.unseen_turns, since)) if said.unseen_turns else None,
            granted,
        )

    # Going back

    def rewind(self, count: int) -> tuple[Turn, ...]:
        """Drop the last turns. The `setup` variables keep their values."""
        values = self.setup_values
        dropped = self._drop(len(self.turns) - count)
        self.pending = Pending()
        self.keep(values)
        return dropped

    @property
    def setup_values(self) -> Mapping[str, Value]:
        setup = self._game.setup_variables
        variables = self.state.variables if setup else {}
        return {id: variables[id] for id in setup}

    def keep(self, values: Mapping[str, Value]) -> None:
        """Have these values stand, in place of what the turns have left."""
        held = self.last.state.variables if values else {}
        kept = FrozenDict({id: value for id, value in values.items() if not same(value, held[id])})
        self.pending = self.pending._replace(kept=kept)

    def _drop(self, index: int) -> tuple[Turn, ...]:
        dropped = tuple(self.turns[index:])
        del self.turns[index:]
        if self._tally and self._tally.end > index:
            self._tally = None
        for turn in reversed(dropped):
            self.history.drop(turn)
        self.untouched = min(self.untouched, self.last.number)
        return dropped

    @contextmanager
    def before(self, turn: Turn) -> Iterator[None]:
        """Be as the game was before a turn, until the block ends."""
        pending, untouched = self.pending, self.untouched
        dropped = self._drop(self.index_of(turn))
        self.pending = Pending({**turn.kept, **pending.kept})
        try:
            yield
        finally:
            for each in dropped:
                self.append(each)
            self.pending, self.untouched = pending, untouched

    @contextmanager
    def undone_on_error(self) -> Iterator[None]:
        """If the block raises, put back the turns that there were. Nothing is kept."""
        turns, pending = list(self.turns), self.pending
        try:
            yield
        except BaseException:
            pairs = zip(turns, self.turns, strict=False)
            same = sum(1 for _ in takewhile(lambda pair: pair[0] is pair[1], pairs))
            self._drop(same)
            for turn in turns[same:]:
                self.append(turn)
            self.pending = pending
            raise

    def restate(self, turn: Turn, said: Utterance, seed: int) -> Turn:
        """Put another utterance in a turn's place, and leave all that has happened as it is."""
        pending, (_, *later) = self.pending, self._drop(self.index_of(turn))
        placed = {"step": turn.step, "refusals": turn.refusals, "kept": turn.kept}
        new = self.append(Turn.of(said, **placed, **_place_of(turn)))
        self.replay_as_they_stood(later, seed)
        self.pending = pending
        return new

    def replace(
        self, turn: Turn, said: Utterance, seed: int, sees_kept: bool = False, **placed: Any
    ) -> Turn:
        """Play another utterance in a turn's place, and then the later turns again.

        One that `sees_kept` also finds the values that a rewind has kept since.
        """
        pending, (_, *later) = self.pending, self._drop(self.index_of(turn))
        self.pending = Pending({**turn.kept, **pending.kept} if sees_kept else turn.kept)
        is_revision = "others" not in placed
        granted = self._granted(turn) if is_revision else frozenset()
        new = self.append(self._play(said, seed, _place_of(turn) | placed, granted))
        self.replay_as_they_stood(later, seed)
        self.pending = pending
        return new

    def replay_as_they_stood(self, turns: Sequence[Turn], seed: int) -> None:
        """Add turns again, each with what a rewind had kept for it and with the access it had."""
        for turn in turns:
            self.pending = Pending(turn.kept)
            self.replay(turn, seed, keeps_access=True)

    def replay(self, turn: Turn, seed: int, keeps_access: bool = False) -> Turn:
        """Add a turn again. One that goes back to the very place that it had keeps its outcome."""
        if turn.step.previous is not self.last:
            if not keeps_access:
                self._take_back_kept(turn)
            # An earlier turn's window would reach later messages, and keep them from prompts.
            window = None if self.last.number + 1 < turn.number else turn.window
            placed = _place_of(turn) | {"window": window, "covers": turn.covers}
            played = self._play(turn, seed, placed)
            is_barred = any(each.code == codes.READ_ONLY for each in played.refusals)
            if keeps_access and is_barred and (granted := self._granted(turn)):
                self.pending = self.pending._replace(kept=played.kept)
                played = self._play(turn, seed, placed, granted)
            turn = played
        return self.append(self._with_true_summary(turn))

    def _take_back_kept(self, turn: Turn) -> None:
        """A value that a rewind has kept from this very turn must not take its write twice."""
        written = set(self._game.setup_variables).intersection(turn.step.footprint.variables)
        if turn.step.previous is None or not (ids := list(filter(self._is_kept, written))):
            return
        found = _with_kept(turn.step.previous.state, turn.kept).variables
        self.keep({**self.setup_values, **{id: found[id] for id in ids if id in found}})

    def _is_kept(self, id: str) -> bool:
        """Whether a variable owes its value to a rewind, and no turn has written it since."""
        if id in self.pending.kept:
            return True
        last = next((t for t in reversed(self.turns) if id in t.step.footprint.variables), None)
        return (
            last is not None and id in last.kept and same(last.kept[id], self.state.variables[id])
        )

    def _granted(self, turn: Turn) -> frozenset[str]:
        """The variables and tracks that a reply wrote, and that its world has closed since."""
        if turn.role != "character" or turn.step.previous is None:
            return frozenset()
        view = self._game.world.view(_with_kept(turn.step.previous.state, turn.kept))
        named = (id for effect in turn.applied for ids in named_by(effect) for id in ids)
        return frozenset(id for id in named if id not in view.writable and id not in view.tracks)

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

    def explain(self, turn: Turn | None, seed: int) -> list[Verdict]:
        """With no turn, the last that could set a rule off."""
        unanswered = self._move_of(Utterance("character"), len(self.turns)).answered
        unanswered = unanswered if turn is None else ()
        for index in reversed(range(len(self.turns))):
            each = self.turns[index]
            if each is turn or (turn is None and (each.event or each.role == "character")):
                move = self._move_of(each, index, self._granted(each))
                return self._game.explain(
                    self._step_before(index), self.state_before(each), move, seed, unanswered
                )
        if turn is not None:
            raise ValueError("that turn is not in this chat")
        return self._game.explain(
            self.start, self.start.state, TurnRequest("host"), seed, unanswered
        )


def _place_of(turn: Turn) -> dict[str, Any]:
    return {"others": turn.others, "choice": turn.choice, "window": turn.window}


def _with_kept(state: State, kept: Mapping[str, Value]) -> State:
    if not kept:
        return state
    writes = [Insert(id, value) for id, value in kept.items() if id in state.variables]
    return state.apply(writes, by="host").state
