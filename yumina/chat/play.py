"""Playing a game: adding its turns, and going back over them."""

import random
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from itertools import takewhile
from types import NoneType
from typing import Any, Literal

import attrs

from yumina.chat.game import Game
from yumina.chat.greeting import choose_greeting, read_greeting, starting_state
from yumina.chat.repair import Repair
from yumina.chat.replies import continued, read_as, reread_as
from yumina.chat.saves.effects import EffectCodec
from yumina.chat.timeline import Timeline
from yumina.chat.turns import Step, Turn, Utterance
from yumina.injection.library import InjectionLibrary
from yumina.reply.parse import Reply, parse_reply
from yumina.rules.events import ACTION, SESSION_START, GameEvent, Verdict
from yumina.state.effects import Effect, TrackFinished
from yumina.state.memory_effects import Switch, SwitchEntry
from yumina.state.refusals import Refusal
from yumina.state.state import State
from yumina.state.values import MISSING, FrozenDict, admit
from yumina.syntax import limits
from yumina.syntax.diagnostics import Report, YuminaError, log_diagnostic, too_long
from yumina.template.context import Context, Persona
from yumina.world.entries import Entry
from yumina.world.lorebook import Selection
from yumina.world.world import World

Clock = Callable[[], datetime]


def _system_clock() -> datetime:
    return datetime.now().astimezone()


def expect(name: str, value: object, *types: type) -> None:
    """Raise `TypeError` at once, since a wrong type would make a save that cannot be loaded."""
    if not isinstance(value, types) or isinstance(value, bool):
        raise TypeError(f"{name} must be of type {types[0].__name__}, not {type(value).__name__}")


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


class Play:
    """The half of a `Chat` that changes the game."""

    def __init__(
        self,
        world: World,
        library: InjectionLibrary | None = None,
        *,
        greeting: int | str | None = 0,
        persona: Persona | None = None,
        model: str | None = None,
        clock: Clock | None = None,
        seed: int | None = None,
        extra: Mapping[str, Any] = FrozenDict(),
        report: Report | None = None,
        rules: bool = True,
    ) -> None:
        expect("world", world, World)
        expect("library", library, InjectionLibrary, NoneType)
        self.world, self.library = world, library
        self.persona, self.model, self.extra = persona, model, dict(extra)
        self.seed = random.getrandbits(48) if seed is None else seed
        self._check_settings()
        self._clock = clock or _system_clock
        self._report = report or log_diagnostic
        self._game = Game(world, bool(rules), self._report)
        entry = None if greeting is None else choose_greeting(world, greeting)
        for fault in world.mechanics.faults if rules else ():
            self._report(fault)
        self._start_from(entry)
        self._greet(entry, self._render_greeting(entry) if entry else None)

    def _render_greeting(self, entry: Entry) -> Reply:
        context, start = attrs.evolve(self.context(), messages=()), self._timeline.start.state
        return read_greeting(self.world, entry, context, self._report, start)

    def _start_from(self, greeting: Entry | None) -> None:
        start = Step.first(starting_state(self.world, self._game.schema, greeting))
        self._timeline = Timeline(self.world, self._game, start)

    def _greet(self, entry: Entry | None, reply: Reply | None) -> None:
        """With no greeting, the session's start is a turn only if it sets a rule off."""
        event = GameEvent(SESSION_START)
        if reply is not None:
            is_for_player = entry and (
                entry.audience == "player" or entry.id in self.world.bound_entries
            )
            self._add(
                read_as(Utterance("character", hidden=bool(is_for_player), event=event), reply)
            )
        elif self._game.has_rules and not self._add(Utterance("host", event=event)).fired:
            self._timeline.rewind(1)

    def change_greeting(self, greeting: int | str | None, *, text: str | None = None) -> None:
        """Open the chat with another greeting, or with `text` in its place, and replay the rest.

        Its macros see what the host has done before the first message.
        """
        expect("a greeting's text", text, str, NoneType)
        if self._timeline.start.number:
            raise ValueError("this chat does not hold its first turns")
        entry = None if greeting is None else choose_greeting(self.world, greeting)
        given = None if text is None else parse_reply(text, self.world)
        later, kept = self._timeline.turns, self._timeline.setup_values
        if later and (later[0].role == "character" or later[0].event == GameEvent(SESSION_START)):
            later = later[1:]
        self._start_from(entry)
        if entry is not None and given is None:
            if setting_up := list(takewhile(lambda turn: turn.role == "host", later)):
                self._greet(entry, parse_reply("", self.world))
                self.replay(setting_up)
            self._timeline.kept = kept
            given = self._render_greeting(entry)
            self._start_from(entry)
        self._greet(entry, given)
        self.replay(later)
        self._timeline.kept = kept

    def _check_settings(self) -> None:
        expect("persona", self.persona, Persona, NoneType)
        expect("model", self.model, str, NoneType)
        expect("seed", self.seed, int)

    @property
    def turns(self) -> tuple[Turn, ...]:
        return tuple(self._timeline.turns)

    @property
    def state(self) -> State:
        return self._timeline.state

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
        return Repair(self.world, last, self._timeline.writable_by(last))

    def repair_request(self) -> str | None:
        """What to tell the model about the last reply's faulty directives, if it has any."""
        return self._repair().request()

    def amend(self, answer: str | Reply) -> Turn:
        """Add the corrections in the model's answer to its last reply. None applies twice."""
        said = self._repair().amended(self._read(answer))
        return self._replace(self._timeline.last_reply(), said)

    def apply(self, effects: Iterable[Effect]) -> Turn:
        """Write as the host, which skips the access rules and fires no rule."""
        effects = tuple(effects)
        for effect in effects:
            expect("an effect", effect, Effect)
            if (
                isinstance(effect, Switch)
                and effect.id not in self.world.mechanics.ids[effect.kind]
            ):
                raise ValueError(f"the world has no {effect.kind} {effect.id!r}")
        EffectCodec(self.world.language).check(effects)
        return self._add(Utterance("host", effects=effects))

    def track_finished(self, track: str) -> Turn:
        return self.apply([TrackFinished(track)])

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

    def _add(self, said: Utterance) -> Turn:
        return self._timeline.add(attrs.evolve(said, at=self._now()), self.seed)

    def _now(self) -> datetime:
        now = self._clock()
        expect("the clock's time", now, datetime)
        return now

    def rewind(self, count: int = 1) -> tuple[Turn, ...]:
        """Drop the last turns, and return them for `replay`."""
        if not 0 <= count <= len(self._timeline.turns):
            raise ValueError(f"cannot rewind {count} of {len(self._timeline.turns)} turn(s)")
        self._timeline.history.offered = None
        return self._timeline.rewind(count)

    def replay(self, turns: Iterable[Turn]) -> tuple[Turn, ...]:
        """Add turns again. Their effects apply, and rules run, on the state as it is now.

        A turn that goes back to the very place that it was dropped from keeps its outcome.
        """
        return tuple(self._timeline.replay(turn, self.seed) for turn in turns)

    def explain_rules(self, turn: Turn | None = None) -> list[Verdict]:
        """Why each rule fired or did not, in a turn or in the last reply or event."""
        return self._timeline.explain(turn, self.seed)

    def explain_entries(self) -> list[Verdict]:
        """Why each entry is in the next prompt, or is not."""
        return Selection(self.world.lorebook, self.context(0), lambda fault: None).verdicts()

    def context(self, last: int | None = None) -> Context:
        """What templates see now. With `last`, it has only the messages that matter to a prompt."""
        state, messages = self.state, self._timeline.history.messages
        if last is not None:
            messages = [messages[index] for index in self._needed(last)]
        return self.world.context(
            state=state,
            model=self.model,
            persona=self.persona,
            extra=self.extra,
            now=self._now(),
            rng=random.Random(f"{self.seed}:{state.turn_count}"),
            messages=messages,
        )

    def _needed(self, last: int) -> list[int]:
        rounds = max(self.library.most_rounds if self.library else 0, 2)
        return self._timeline.history.needed(max(last, self.world.scan_depth), rounds)
