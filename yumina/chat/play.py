"""Playing a game: adding its turns, and going back over them."""

from collections.abc import Iterable, Mapping
from types import NoneType
from typing import Any, Literal

import attrs

from yumina.chat.opening import Opening, expect
from yumina.chat.repair import Repair
from yumina.chat.replies import continued, read_as, reread_as
from yumina.chat.saves.effects import EffectCodec
from yumina.chat.turns import Turn, Utterance
from yumina.files.values import MISSING, FrozenDict
from yumina.reply.parse import Reply, parse_reply
from yumina.state.effects import Effect, TrackFinished
from yumina.state.memory_effects import Switch, SwitchEntry
from yumina.state.refusals import Refusal
from yumina.state.values import admit
from yumina.syntax import limits
from yumina.syntax.diagnostics import YuminaError, too_long
from yumina.world.events import ACTION, TRACK_ENDED, GameEvent, Verdict


def checked_text(text: str) -> str:
    expect("a message", text, str)
    if len(text) > limits.TEXT_LENGTH:
        raise YuminaError([too_long()])
    return text


def _plain(data: Any) -> Any:
    try:
        return admit(data)
    except Refusal as refusal:
        raise YuminaError([refusal.at(None)]) from None


class Play(Opening):
    """The part of a `Chat` that changes the game."""

    def say(
        self,
        text: str,
        role: Literal["user", "system"] = "user",
        *,
        hidden: bool = False,
        data: Any = None,
    ) -> Turn:
        """Add the player's message, or the host's. It is never searched for directives."""
        if role not in ("user", "system"):
            raise ValueError(f'a role is "user" or "system", not {role!r}')
        text = checked_text(text)
        return self._add(Utterance(role, text, text, hidden=bool(hidden), data=_plain(data)))

    def receive(
        self,
        reply: str | Reply,
        *,
        reasoning: str | None = None,
        alternative: bool = False,
        hidden: bool = False,
        data: Any = None,
    ) -> Turn:
        """Add a model's reply, as text or as a finished stream's `Reply`, and apply its effects.

        `reasoning` is what the API sent apart. An `alternative` takes the last reply's place.
        """
        thought = checked_text(reasoning or "")
        blank = Utterance("character", at=self._now(), hidden=bool(hidden), data=_plain(data))
        said = read_as(blank, self._read(reply), thought)
        if not alternative:
            return self._timeline.add(said, self.seed, window=self._timeline.window)
        last = self._timeline.last_reply()
        others, window = last.alternatives, self._timeline.window or last.window
        return self._replace(last, said, others=others, choice=len(others), window=window)

    def _read(self, reply: str | Reply) -> Reply:
        expect("a reply", reply, str, Reply)
        return parse_reply(reply, self.world) if isinstance(reply, str) else reply

    def _replace(self, turn: Turn, said: Utterance, **placed: Any) -> Turn:
        return self._timeline.replace(turn, said, self.seed, **placed)

    def turn(self, number: Turn | int) -> Turn:
        """The turn with this number, or this turn, as it is now."""
        expect("a turn", number, int, Turn)
        return self._timeline.turns[self._timeline.index_of(number)]

    def choose(self, turn: Turn | int, index: int) -> Turn:
        """Switch a turn to one of its `alternatives`, and play the later turns again."""
        others = list((turn := self.turn(turn)).alternatives)
        if not 0 <= index < len(others):
            raise ValueError(f"this turn has no alternative {index}")
        return self._replace(turn, others.pop(index), others=tuple(others), choice=index)

    def edit(
        self,
        turn: Turn | int,
        source: str | None = None,
        *,
        text: str | None = None,
        data: Any = MISSING,
    ) -> Turn:
        """Change a message. A new `source` is played, and so are the later turns, again.

        A new `text` or `data` leaves all that has happened as it is.
        """
        said: Utterance = (turn := self.turn(turn))
        if turn.role == "host" and (source, text) != (None, None):
            raise ValueError("that turn is not a message")
        outcome: dict[str, Any] = {}
        if source is None or source == turn.source:
            outcome = {"step": turn.step, "refusals": turn.refusals}
        elif turn.role == "character":
            said = reread_as(turn, self._read(source), self.world)
        else:
            said = attrs.evolve(said, source=checked_text(source), text=source)
        said = said if text is None else attrs.evolve(said, text=checked_text(text))
        said = said if data is MISSING else attrs.evolve(said, data=_plain(data))
        return self._replace(turn, said, **outcome)

    def extend(self, more: str | Reply, *, reasoning: str | None = None) -> Turn:
        """Go on with a last reply that was cut off. It is read again, whole."""
        last, text = self._timeline.last_reply(), self._read(more).source
        return self._replace(last, continued(self.world, last, text, checked_text(reasoning or "")))

    def _repair(self) -> Repair:
        last = self._timeline.last_reply()
        return Repair(self.world, last, self.world.view(self._timeline.state_before(last)))

    def repair_request(self) -> str | None:
        """What to tell the model about the last reply's faulty directives, if it has any."""
        return self._repair().request()

    def amend(self, answer: str | Reply) -> Turn:
        """Add the corrections in the model's answer to its last reply. None applies twice."""
        said = self._repair().amended(self._read(answer))
        return self._replace(self._timeline.last_reply(), said)

    def apply(self, effects: Iterable[Effect]) -> Turn:
        """Write as the host, which skips the access rules and fires no rule."""
        effects, ids = tuple(effects), self.world.ids
        for effect in effects:
            expect("an effect", effect, Effect)
            if isinstance(effect, Switch) and effect.id not in ids[effect.kind]:
                raise ValueError(f"the world has no {effect.kind} {effect.id!r}")
        EffectCodec(self.world.language).check(effects)
        return self._add(Utterance("host", effects=effects))

    def track_finished(self, track: str) -> Turn:
        """Say that a track has played to its end. The next of its chain starts, and rules hear."""
        expect("a track's id", track, str)
        event = GameEvent(TRACK_ENDED, {"trackId": track})
        return self._add(Utterance("host", effects=(TrackFinished(track),), event=event))

    def switch_entry(self, id: str, on: bool = True) -> Turn:
        return self.apply([SwitchEntry(id, on)])

    def act(self, id: str, params: Mapping[str, Any] | None = None) -> Turn:
        """Press a button. No turn of the game passes."""
        expect("an action's id", id, str)
        expect("params", params, Mapping, NoneType)
        return self.emit(ACTION, {"actionId": id} | ({} if params is None else {"params": params}))

    def emit(self, type: str, fields: Mapping[str, Any] = FrozenDict()) -> Turn:
        """Raise an event of the host's own, such as `clock:every`."""
        expect("an event's type", type, str)
        expect("an event's fields", fields, Mapping)
        return self._add(Utterance("host", event=GameEvent(type, _plain(fields))))

    def rewind(self, count: int = 1) -> tuple[Turn, ...]:
        """Drop the last turns, and return them for `replay`."""
        if not 0 <= count <= len(self._timeline.turns):
            raise ValueError(f"cannot rewind {count} of {len(self._timeline.turns)} turn(s)")
        self._timeline.history.offered = None
        return self._timeline.rewind(count)

    def explain_rules(self, turn: Turn | None = None) -> list[Verdict]:
        """Why each rule fired or did not, in a turn or in the last reply or event."""
        return self._timeline.explain(turn, self.seed)
