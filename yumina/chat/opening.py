"""What a chat is made with, how it opens, and what its templates see."""

import random
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from itertools import takewhile
from types import NoneType
from typing import Any

import attrs

from yumina.chat.game import Game
from yumina.chat.greeting import choose_greeting, read_greeting, starting_state
from yumina.chat.replies import read_as
from yumina.chat.saves.save import Save
from yumina.chat.timeline import Timeline
from yumina.chat.turns import Step, Turn, Utterance
from yumina.files.values import FrozenDict
from yumina.injection.library import InjectionLibrary
from yumina.reply.parse import Reply, parse_reply
from yumina.state.state import State
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, Report, log_diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.template.context import Context, Persona
from yumina.world.entries import Entry
from yumina.world.events import SESSION_START, GameEvent
from yumina.world.world import World

Clock = Callable[[], datetime]


def _system_clock() -> datetime:
    return datetime.now().astimezone()


def expect(name: str, value: object, *types: type) -> None:
    """Raise `TypeError` at once, since a wrong type would make a save that cannot be loaded."""
    if not isinstance(value, types) or isinstance(value, bool):
        raise TypeError(f"{name} must be of type {types[0].__name__}, not {type(value).__name__}")


def _undeclared(id: str) -> Diagnostic:
    message = phrase("the save has `{name}`, which the world no longer declares", name=excerpt(id))
    advice = phrase("it is kept; if it was renamed, add this id to the variable's `formerIds`")
    return Diagnostic(codes.UNKNOWN_VARIABLE, message, severity="warning", help=advice)


class Opening:
    """The part of a `Chat` that holds its settings and its turns."""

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
        _saved: Save | None = None,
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
        for fault in world.faults if rules else ():
            self._report(fault)
        if _saved is None:
            self._start_from(entry)
            self._greet(entry, self._render_greeting(entry) if entry else None)
            return
        self._timeline = timeline = Timeline(world, self._game, _saved.start, _saved.summary)
        for turn in _saved.turns:
            timeline.append(turn)
        timeline.kept, timeline.history.offered = _saved.settings.kept, _saved.settings.window
        for id in self.state.variables:
            if id not in world.ids["variable"]:
                self._report(_undeclared(id))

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
            hidden = entry is not None and bool(self.world.view(self.state).obstacle(entry))
            self._add(read_as(Utterance("character", hidden=hidden, event=event), reply))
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

    def _add(self, said: Utterance) -> Turn:
        return self._timeline.add(attrs.evolve(said, at=self._now()), self.seed)

    def _now(self) -> datetime:
        now = self._clock()
        expect("the clock's time", now, datetime)
        return now

    def replay(self, turns: Iterable[Turn]) -> tuple[Turn, ...]:
        """Add turns again. Their effects apply, and rules run, on the state as it is now.

        A turn that goes back to the very place that it was dropped from keeps its outcome.
        """
        return tuple(self._timeline.replay(turn, self.seed) for turn in turns)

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
        """The indexes of the last so many messages, and of any others that a prompt reads."""
        rounds = max(self.library.most_rounds if self.library else 0, 2)
        return self._timeline.history.needed(max(last, self.world.settings.scan_depth), rounds)
