"""A whole game: its history, its state and its next prompt."""

import random
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from itertools import takewhile
from types import NoneType
from typing import Any, Literal

import attrs

from yumina.chat.game import Game, Move, schema_for
from yumina.chat.greeting import choose_greeting, read_greeting, starting_state
from yumina.chat.layouts import LAYOUTS, Layout, PromptMessage
from yumina.chat.prompt import PromptPart, build_parts
from yumina.chat.saves.effects import EffectCodec
from yumina.chat.saves.save import Save, read_save, write_save
from yumina.chat.timeline import Timeline
from yumina.chat.turns import Role, Step, Turn
from yumina.files.fields import Fields
from yumina.files.text import FilePath, faults_in, file_too_large, read_text, write_atomically
from yumina.injection.library import InjectionLibrary
from yumina.reply.parse import Reply, parse_reply
from yumina.rules.events import ACTION, SESSION_START, GameEvent, Verdict
from yumina.state.effects import Effect, TrackFinished
from yumina.state.memory_effects import Switch, SwitchEntry
from yumina.state.refusals import Refusal
from yumina.state.state import State
from yumina.state.state_file import fields_of, fields_of_save
from yumina.state.values import FrozenDict, admit
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, Report, YuminaError, log_diagnostic, too_long
from yumina.syntax.literals import write_json
from yumina.template.context import Context, Persona
from yumina.world.entries import Entry
from yumina.world.lorebook import Selection
from yumina.world.world import World

Clock = Callable[[], datetime]


def _system_clock() -> datetime:
    return datetime.now().astimezone()


def _expect(name: str, value: object, *types: type) -> None:
    """Raise `TypeError` at once, since a wrong type would make a save that cannot be loaded."""
    if not isinstance(value, types) or isinstance(value, bool):
        raise TypeError(f"{name} must be of type {types[0].__name__}, not {type(value).__name__}")


class Chat:
    """`greeting` is the index, id or name of an enabled greeting, or `None` for no greeting.

    `extra` is what a host's macros see as `context.extra`. Faults in the world's and the library's
    templates go to `report`, else to the logger `yumina`. A reply's faults are in its `Turn`.
    With `rules=False`, the world's rules, reactions and formulas are left to the host.
    """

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
        _expect("world", world, World)
        _expect("library", library, InjectionLibrary, NoneType)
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
            self._add_reply(reply, bool(is_for_player), event)
        elif self._game.has_rules and not self._add("host", "", "", event=event).fired:
            self._timeline.rewind(1)

    def change_greeting(self, greeting: int | str | None, *, text: str | None = None) -> None:
        """Open the chat with another greeting, or with `text` in its place, and replay the rest.

        Its macros see what the host has done before the first message.
        """
        _expect("a greeting's text", text, str, NoneType)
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
        _expect("persona", self.persona, Persona, NoneType)
        _expect("model", self.model, str, NoneType)
        _expect("seed", self.seed, int)

    @property
    def turns(self) -> tuple[Turn, ...]:
        return tuple(self._timeline.turns)

    @property
    def state(self) -> State:
        return self._timeline.state

    def say(
        self, text: str, role: Literal["user", "system"] = "user", *, hidden: bool = False
    ) -> Turn:
        """Add the player's message, or the host's. It is never searched for directives."""
        if role not in ("user", "system"):
            raise ValueError(f'a role is "user" or "system", not {role!r}')
        _expect("a message", text, str)
        if len(text) > limits.TEXT_LENGTH:
            raise YuminaError([too_long()])
        return self._add(role, text, text, hidden=hidden)

    def receive(self, reply: str | Reply, *, hidden: bool = False) -> Turn:
        """Add a model's reply, as text or as a finished stream's `Reply`, and apply its effects."""
        _expect("a reply", reply, str, Reply)
        read = parse_reply(reply, self.world) if isinstance(reply, str) else reply
        return self._add_reply(read, hidden)

    def _add_reply(self, reply: Reply, hidden: bool, event: GameEvent | None = None) -> Turn:
        said = reply.source, reply.text, reply.reasoning
        return self._add("character", *said, reply.effects, reply.diagnostics, hidden, event)

    def apply(self, effects: Iterable[Effect]) -> Turn:
        """Write as the host, which skips the access rules and fires no rule."""
        effects = tuple(effects)
        for effect in effects:
            _expect("an effect", effect, Effect)
            if (
                isinstance(effect, Switch)
                and effect.id not in self.world.mechanics.ids[effect.kind]
            ):
                raise ValueError(f"the world has no {effect.kind} {effect.id!r}")
        EffectCodec(self.world.language).check(effects)
        return self._add("host", "", "", "", effects)

    def track_finished(self, track: str) -> Turn:
        return self.apply([TrackFinished(track)])

    def switch_entry(self, id: str, on: bool = True) -> Turn:
        return self.apply([SwitchEntry(id, on)])

    def act(self, id: str, params: Mapping[str, Any] | None = None) -> Turn:
        """Press a button. No turn of the game passes."""
        _expect("an action's id", id, str)
        _expect("params", params, Mapping, NoneType)
        return self.emit(ACTION, {"actionId": id} | ({} if params is None else {"params": params}))

    def emit(self, type: str, fields: Mapping[str, Any] = FrozenDict()) -> Turn:
        """Raise an event of the host's own, such as `clock:every`."""
        _expect("an event's type", type, str)
        _expect("an event's fields", fields, Mapping)
        try:
            event = GameEvent(type, admit(fields))
        except Refusal as refusal:
            raise YuminaError([refusal.at(None)]) from None
        return self._add("host", "", "", event=event)

    def _add(
        self,
        role: Role,
        source: str,
        text: str,
        reasoning: str = "",
        effects: tuple[Effect, ...] = (),
        faults: tuple[Diagnostic, ...] = (),
        hidden: bool = False,
        event: GameEvent | None = None,
    ) -> Turn:
        at, move = self._now(), Move(role, effects, None if hidden else text, event)
        step, refusals = self._timeline.play(move, self.seed)
        said = role, source, text, reasoning, effects
        return self._timeline.append(Turn(*said, at, bool(hidden), faults, refusals, step, event))

    def _now(self) -> datetime:
        now = self._clock()
        _expect("the clock's time", now, datetime)
        return now

    def rewind(self, count: int = 1) -> tuple[Turn, ...]:
        """Drop the last turns, and return them for `replay`."""
        if not 0 <= count <= len(self._timeline.turns):
            raise ValueError(f"cannot rewind {count} of {len(self._timeline.turns)} turn(s)")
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
            rounds = max(self.library.most_rounds if self.library else 0, 2)
            messages = self._timeline.history.recent(max(last, self.world.scan_depth), rounds)
        return self.world.context(
            state=state,
            model=self.model,
            persona=self.persona,
            extra=self.extra,
            now=self._now(),
            rng=random.Random(f"{self.seed}:{state.turn_count}"),
            messages=messages,
        )

    def prompt(
        self,
        last: int | None = None,
        report: Report | None = None,
        *,
        layout: Layout = "alternating",
    ) -> list[PromptMessage]:
        """The messages to send next, with all of the chat or only its `last` messages.

        It changes nothing, and within one turn its dice fall the same way. The layout `roles`
        gives each part a message of its own, which many servers refuse or cut short.
        """
        if layout not in LAYOUTS:
            raise ValueError(f"a layout is one of {tuple(LAYOUTS)}, not {layout!r}")
        return LAYOUTS[layout](self.prompt_parts(last, report), self.world.locale)

    def prompt_parts(
        self, last: int | None = None, report: Report | None = None
    ) -> list[PromptPart]:
        """What the prompt is made of, each part with its label, for a layout of your own."""
        if last is not None and last < 0:
            raise ValueError("last cannot be negative")
        if limit := int(min(self.world.history_limit, limits.HISTORY_LIMIT)):
            last = limit if last is None else min(last, limit)
        context, report = self.context(last), report or self._report
        active = self._game.schema.active(context.state)
        visible = {id for id, variable in active.items() if not variable.is_secret}
        shown = self._timeline.history.for_prompt(last, visible)
        return build_parts(self.world, context, shown, visible, self.library, report)

    def to_dict(self) -> dict[str, Any]:
        self._check_settings()
        save = Save(
            self.seed,
            self.persona,
            self.model,
            self._timeline.start,
            self._timeline.turns,
            self._timeline.kept,
        )
        return write_save(save, self.world.language)

    def save(self, path: FilePath) -> None:
        """Write the chat so that a crash leaves the old file or the new one, whole."""
        data = write_json(self.to_dict()).encode() + b"\n"
        if len(data) > limits.SAVE_BYTES:
            raise YuminaError([file_too_large(limits.SAVE_BYTES)])
        write_atomically(path, data)

    @classmethod
    def load(
        cls, path: FilePath, world: World, library: InjectionLibrary | None = None, **options: Any
    ) -> "Chat":
        """`options` are `clock`, `extra`, `report` and `rules`, which a save does not hold."""
        with faults_in(path):
            fields = fields_of_save(read_text(path, limits.SAVE_BYTES))
            return cls._restore(fields, world, library, options)

    @classmethod
    def from_dict(
        cls,
        data: Mapping[str, Any],
        world: World,
        library: InjectionLibrary | None = None,
        **options: Any,
    ) -> "Chat":
        return cls._restore(fields_of(data), world, library, options)

    @classmethod
    def _restore(
        cls, fields: Fields, world: World, library: InjectionLibrary | None, options: dict[str, Any]
    ) -> "Chat":
        save = read_save(fields, world, schema_for(world, options.get("rules", True)))
        saved: dict[str, Any] = {"seed": save.seed, "persona": save.persona, "model": save.model}
        chat = cls(world, library, greeting=None, **(saved | options))
        chat._timeline = Timeline(world, chat._game, save.start)
        for turn in save.turns:
            chat._timeline.append(turn)
        chat._timeline.kept = save.kept
        return chat

    def __reduce__(self) -> tuple[Any, ...]:
        options = {
            "clock": self._clock,
            "extra": self.extra,
            "report": self._report,
            "rules": self._game.runs_rules,
        }
        return _unpickle, (self.to_dict(), self.world, self.library, options)


def _unpickle(
    data: dict[str, Any], world: World, library: InjectionLibrary | None, options: dict[str, Any]
) -> Chat:
    return Chat.from_dict(data, world, library, **options)
