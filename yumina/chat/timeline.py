"""`Timeline`, the turns of a game in order: adding one, dropping some, and playing them again.

`Chat` hands it utterances, and it has `Game` play them. A variable whose scope is `setup` survives
a rewind: its value is **kept**, and laid over the state until the next turn records it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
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
    """What a chat holds for its next turn, and no turn has recorded yet."""

    kept: Mapping[str, Value] = FrozenDict()
    """The values of `setup` variables that a rewind has kept."""
    window: SentWindow | None = None
    """Where the history began in the last prompt."""
    asked_after: int | None = None
    """The number of the last turn that the latest prompt for a new reply had seen."""


@attrs.define
class _Tally:
    """A running total of what the turns from the index `first` up to `end` have changed."""

    first: int
    end: int
    variables: set[str] = attrs.Factory(set)
    switches: Counter[tuple[str, str]] = attrs.Factory(Counter)


class Timeline:
    """The turns of one game, with the `history` of its messages and what is `pending`.

    `start` is the step before the first turn that is held. Its number is 0, unless the chat was
    resumed from recent records. `summary` is the one in force at that point.
    """

    def __init__(self, game: Game, start: Step, summary: Summary | None = None) -> None:
        self.start = start
        self.history = History(game.world, summary)
        self._game = game
        self.turns: list[Turn] = []
        self.pending = Pending()
        self._tally: _Tally | None = None
        self.stored_through = -1
        """The number of the last turn that the host's records still have right."""

    def _step_before(self, index: int) -> Step:
        return self.turns[index - 1].step if index else self.start

    @property
    def last(self) -> Step:
        """The step of the last turn, or the start if there is no turn."""
        return self.turns[-1].step if self.turns else self.start

    def index_of(self, turn: Turn | int) -> int:
        """The index in `turns` of a turn or a turn's number. Raises `ValueError` if not held."""
        number = turn.number if isinstance(turn, Turn) else turn
        index = number - self.start.number - 1
        is_held = 0 <= index < len(self.turns)
        if is_held and isinstance(turn, Turn) and turn.at != self.turns[index].at:
            # Another utterance has this number now. It is the same turn if they are alternatives.
            is_held = any(turn.at == other.at for other in self.turns[index].others)
        if not is_held:
            raise ValueError(f"this chat does not hold that turn {number}")
        return index

    def last_reply(self) -> Turn:
        """The model's last reply. Raises `ValueError` unless that is the last message."""
        turn = next((turn for turn in reversed(self.turns) if turn.role != "host"), None)
        if turn is None or turn.role != "character" or turn.event:
            raise ValueError("the last message is not a reply of the model")
        return turn

    def state_before(self, turn: Turn) -> State:
        """The state that a turn was played on."""
        return _with_kept(self._step_before(self.index_of(turn)).state, turn.kept)

    @property
    def state(self) -> State:
        """The current state, with any values that a rewind has kept."""
        return _with_kept(self.last.state, self.pending.kept)

    def changed_since(self, first: Turn) -> RecentChanges:
        """What has varied from the turn `first` on, so that a prompt can put it after the history.

        That is each variable that changed, and each text that was switched more than once.
        """
        index = self.index_of(first)
        if first.number == 1 and first.role != "user":
            index += 1  # the opening does not count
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
        window = self.pending.window
        if window is None and self.history.windows:
            window = self.history.windows[-1]
        return self.history.index_of(window.first) if window else 0

    def summary_before(self, index: int) -> Summary | None:
        """The summary that was in force before the turn at this index."""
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

    def add(self, utterance: Utterance, seed: int, **placed: Any) -> Turn:
        """Play a new turn at the end. `placed` are fields of `Turn`, such as its `window`."""
        return self.append(self._play(utterance, seed, placed))

    def add_reply(self, utterance: Utterance, seed: int) -> Turn:
        """Play the reply to the last prompt. Its turn records what was pending of that prompt."""
        asked_after = self.pending.asked_after
        window = self._window_to_keep()
        if asked_after is not None and asked_after < self.last.number:
            utterance = attrs.evolve(utterance, unseen_turns=self.last.number - asked_after)
        turn = self.add(utterance, seed, window=window)
        self.pending = Pending()
        return turn

    def add_alternative(self, utterance: Utterance, seed: int) -> Turn:
        """Play a reply in the place of the last one, which stays among its alternatives."""
        last = self.last_reply()
        has_own_prompt = self.pending.asked_after == last.number - 1
        utterance = attrs.evolve(utterance, unseen_turns=0 if has_own_prompt else last.unseen_turns)
        others = last.alternatives
        window = self._window_to_keep() or last.window
        kept = self.pending.kept
        turn = self.replace(
            last, utterance, seed, others=others, choice=len(others), window=window, sees_kept=True
        )
        self.pending = Pending() if turn is self.turns[-1] else Pending(kept)
        return turn

    def _window_to_keep(self) -> SentWindow | None:
        """The last prompt's window, or `None` while no history has ever been left out."""
        matters = self.left_out or self.history.windows or self.start.number
        return self.pending.window if matters else None

    def _play(
        self,
        utterance: Utterance,
        seed: int,
        placed: dict[str, Any],
        granted: frozenset[str] = frozenset(),
    ) -> Turn:
        """Play an utterance on the current state, and return its turn without appending it."""
        request = self._request_for(utterance, len(self.turns), granted)
        kept = self.pending.kept
        step, refusals = self._game.play(self.last, self.state, request, seed)
        if kept:
            self.pending = self.pending._replace(kept=FrozenDict())
        return Turn.of(utterance, step=step, refusals=refusals, kept=kept, **placed)

    def _request_for(
        self, utterance: Utterance, index: int, granted: frozenset[str] = frozenset()
    ) -> TurnRequest:
        """What an utterance asks of the game, if it stands at this index of `turns`."""
        text = None if utterance.hidden else utterance.text
        if utterance.role != "character":
            return TurnRequest(utterance.role, utterance.effects, text, utterance.event)
        # Walk back to the previous reply, and gather the player's messages since.
        messages: list[Turn] = []
        since = index
        while since and self.turns[since - 1].role != "character":
            since -= 1
            if self.turns[since].role == "user":
                messages.append(self.turns[since])
        is_second = shares_turn = False
        if since and not messages:
            previous = self.turns[since - 1]
            is_second = not previous.event  # a greeting answers no message
            shares_turn = is_second and previous.speaker != utterance.speaker
        prompted_at = None
        if utterance.unseen_turns:
            prompted_at = self._step_before(max(index - utterance.unseen_turns, since))
        return TurnRequest(
            utterance.role,
            utterance.effects,
            text,
            utterance.event,
            answered=[turn.text for turn in reversed(messages) if not turn.hidden],
            turns_passed=len(messages),
            is_second=is_second,
            shares_turn=shares_turn,
            prompted_at=prompted_at,
            granted=granted,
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
        """The current values of the variables whose scope is `setup`."""
        setup = self._game.setup_variables
        variables = self.state.variables if setup else {}
        return {id: variables[id] for id in setup}

    def keep(self, values: Mapping[str, Value]) -> None:
        """Lay these values of `setup` variables over the state that the turns have left."""
        held = self.last.state.variables if values else {}
        kept = FrozenDict({id: value for id, value in values.items() if not same(value, held[id])})
        self.pending = self.pending._replace(kept=kept)

    def _drop(self, index: int) -> tuple[Turn, ...]:
        """Remove the turns from this index on, and return them."""
        dropped = tuple(self.turns[index:])
        del self.turns[index:]
        if self._tally and self._tally.end > index:
            self._tally = None
        for turn in reversed(dropped):
            self.history.drop(turn)
        self.stored_through = min(self.stored_through, self.last.number)
        return dropped

    @contextmanager
    def before(self, turn: Turn) -> Iterator[None]:
        """Set the timeline back to just before a turn, until the block ends."""
        pending, stored_through = self.pending, self.stored_through
        dropped = self._drop(self.index_of(turn))
        self.pending = Pending({**turn.kept, **pending.kept})
        try:
            yield
        finally:
            for each in dropped:
                self.append(each)
            self.pending, self.stored_through = pending, stored_through

    @contextmanager
    def undone_on_error(self) -> Iterator[None]:
        """If the block raises, put back the turns that there were, and the `setup` values too."""
        turns, pending = list(self.turns), self.pending
        try:
            yield
        except BaseException:
            unchanged = 0
            for old, new in zip(turns, self.turns, strict=False):
                if old is not new:
                    break
                unchanged += 1
            self._drop(unchanged)
            for turn in turns[unchanged:]:
                self.append(turn)
            self.pending = pending
            raise

    def restate(self, turn: Turn, utterance: Utterance, seed: int) -> Turn:
        """Put another utterance in a turn's place, and leave all that has happened as it is."""
        pending = self.pending
        later = self._drop(self.index_of(turn))[1:]
        placed = {"step": turn.step, "refusals": turn.refusals, "kept": turn.kept}
        new = self.append(Turn.of(utterance, **placed, **_place_of(turn)))
        self.replay_as_they_stood(later, seed)
        self.pending = pending
        return new

    def replace(
        self, turn: Turn, utterance: Utterance, seed: int, sees_kept: bool = False, **placed: Any
    ) -> Turn:
        """Play another utterance in a turn's place, and then the later turns again.

        `placed` are fields of the new `Turn`. With `sees_kept`, the utterance is also played on the
        values that a rewind has kept since the old turn.
        """
        pending = self.pending
        later = self._drop(self.index_of(turn))[1:]
        self.pending = Pending({**turn.kept, **pending.kept} if sees_kept else turn.kept)
        # A revised reply keeps the access that it had. Another alternative gets none of that.
        is_revision = "others" not in placed
        granted = self._granted(turn) if is_revision else frozenset()
        new = self.append(self._play(utterance, seed, _place_of(turn) | placed, granted))
        self.replay_as_they_stood(later, seed)
        self.pending = pending
        return new

    def replay_as_they_stood(self, turns: Sequence[Turn], seed: int) -> None:
        """Add turns again, each with what a rewind had kept for it and with the access it had."""
        for turn in turns:
            self.pending = Pending(turn.kept)
            self.replay(turn, seed, keeps_access=True)

    def replay(self, turn: Turn, seed: int, keeps_access: bool = False) -> Turn:
        """Add a turn again. If it goes back to the very place that it had, it keeps its outcome.

        Otherwise it is played anew. With `keeps_access`, a write that was allowed when it was made
        stays allowed, even if the world has locked its variable since.
        """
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
        return self.append(self._with_checked_summary(turn))

    def _take_back_kept(self, turn: Turn) -> None:
        """Undo kept values that came from this very turn, so that its writes do not apply twice."""
        written = set(self._game.setup_variables).intersection(turn.step.footprint.variables)
        ids = [id for id in written if self._is_kept(id)]
        if turn.step.previous is None or not ids:
            return
        found = _with_kept(turn.step.previous.state, turn.kept).variables
        self.keep({**self.setup_values, **{id: found[id] for id in ids if id in found}})

    def _is_kept(self, id: str) -> bool:
        """Whether a variable owes its value to a rewind, and no turn has written it since."""
        if id in self.pending.kept:
            return True
        for turn in reversed(self.turns):
            if id in turn.step.footprint.variables:
                return id in turn.kept and same(turn.kept[id], self.state.variables[id])
        return False

    def _granted(self, turn: Turn) -> frozenset[str]:
        """The variables and tracks that a reply wrote, and that its world has closed since."""
        if turn.role != "character" or turn.step.previous is None:
            return frozenset()
        view = self._game.world.view(_with_kept(turn.step.previous.state, turn.kept))
        named = (id for effect in turn.applied for ids in named_by(effect) for id in ids)
        return frozenset(id for id in named if id not in view.writable and id not in view.tracks)

    def _with_checked_summary(self, turn: Turn) -> Turn:
        """The turn, with its summary checked against the messages that it was written for.

        If those messages have only moved, the summary follows them. If they have changed, it might
        retell what is gone, so it is withdrawn.
        """
        summary, history = turn.summary, self.history
        if summary is None or turn.covers is None:
            return turn
        if summary.through < turn.number and history.digest_through(summary.through) == turn.covers:
            return turn
        if (number := history.number_with(turn.covers)) is None:
            return attrs.evolve(turn, summary=None, source=summary.text)
        return attrs.evolve(turn, summary=summary._replace(through=number))

    def explain(self, turn: Turn | None, seed: int) -> list[Verdict]:
        """Why each rule fired in a turn, or did not. The default is the last reply or event."""
        unanswered: Sequence[str] = ()
        if turn is None:  # the messages that a next reply would answer
            unanswered = self._request_for(Utterance("character"), len(self.turns)).answered
        for index in reversed(range(len(self.turns))):
            each = self.turns[index]
            if each is turn or (turn is None and (each.event or each.role == "character")):
                request = self._request_for(each, index, self._granted(each))
                return self._game.explain(
                    self._step_before(index), self.state_before(each), request, seed, unanswered
                )
        if turn is not None:
            raise ValueError("that turn is not in this chat")
        return self._game.explain(
            self.start, self.start.state, TurnRequest("host"), seed, unanswered
        )


def _place_of(turn: Turn) -> dict[str, Any]:
    """The fields that a turn keeps when it is played again."""
    return {"others": turn.others, "choice": turn.choice, "window": turn.window}


def _with_kept(state: State, kept: Mapping[str, Value]) -> State:
    """A state with the kept values of `setup` variables laid over it."""
    if not kept:
        return state
    writes = [Insert(id, value) for id, value in kept.items() if id in state.variables]
    return state.apply(writes, by="host").state
