"""A whole game: its history, its state and its next prompt."""

import random
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from types import NoneType
from typing import Any, Literal

import attrs

from yumina.chat.greeting import choose_greeting, read_greeting, starting_state
from yumina.chat.history import History
from yumina.chat.layouts import LAYOUTS, Layout, PromptMessage
from yumina.chat.prompt import PromptPart, build_parts
from yumina.chat.saves.effects import EffectCodec
from yumina.chat.saves.save import Save, read_save, write_save
from yumina.chat.turns import Role, Step, Turn
from yumina.files.fields import Fields
from yumina.files.text import FilePath, faults_in, file_too_large, read_text, write_atomically
from yumina.injection.library import InjectionLibrary
from yumina.reply.parse import Reply, parse_reply
from yumina.state.effects import Effect, TrackFinished
from yumina.state.state import State
from yumina.state.state_file import fields_of, fields_of_save
from yumina.state.values import FrozenDict
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, Report, YuminaError, log_diagnostic, too_long
from yumina.syntax.literals import write_json
from yumina.template.context import Context, Persona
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
    ) -> None:
        _expect("world", world, World)
        _expect("library", library, InjectionLibrary, NoneType)
        self.world, self.library = world, library
        self.persona, self.model, self.extra = persona, model, dict(extra)
        self.seed = random.getrandbits(48) if seed is None else seed
        self._check_settings()
        self._clock = clock or _system_clock
        self._report = report or log_diagnostic
        entry = None if greeting is None else choose_greeting(world, greeting)
        self._start = Step.first(starting_state(world, entry))
        self._turns: list[Turn] = []
        self._history = History(world)
        if entry is not None:
            reply = read_greeting(world, entry, self.context(), self._report)
            self.receive(reply, hidden=not world.is_for_the_model(entry))

    def _check_settings(self) -> None:
        _expect("persona", self.persona, Persona, NoneType)
        _expect("model", self.model, str, NoneType)
        _expect("seed", self.seed, int)

    @property
    def turns(self) -> tuple[Turn, ...]:
        return tuple(self._turns)

    @property
    def state(self) -> State:
        return self._last_step.state

    @property
    def _last_step(self) -> Step:
        return self._turns[-1].step if self._turns else self._start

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
        said = read.source, read.text, read.reasoning
        return self._add("character", *said, read.effects, read.diagnostics, hidden)

    def apply(self, effects: Iterable[Effect]) -> Turn:
        """Write as the host, which skips the access rules. The write is kept in the history."""
        effects = tuple(effects)
        for effect in effects:
            _expect("an effect", effect, Effect)
        EffectCodec(self.world.language).check(effects)
        return self._add("host", "", "", "", effects)

    def track_finished(self, track: str) -> Turn:
        return self.apply([TrackFinished(track)])

    def _add(
        self,
        role: Role,
        source: str,
        text: str,
        reasoning: str = "",
        effects: tuple[Effect, ...] = (),
        faults: tuple[Diagnostic, ...] = (),
        hidden: bool = False,
    ) -> Turn:
        at, (step, refusals) = self._now(), self._last_step.then(role, effects, self.seed)
        return self._append(
            Turn(role, source, text, reasoning, effects, at, bool(hidden), faults, refusals, step)
        )

    def _now(self) -> datetime:
        now = self._clock()
        _expect("the clock's time", now, datetime)
        return now

    def _append(self, turn: Turn) -> Turn:
        self._turns.append(turn)
        self._history.add(turn)
        return turn

    def rewind(self, count: int = 1) -> tuple[Turn, ...]:
        """Drop the last turns, and return them for `replay`."""
        if not 0 <= count <= len(self._turns):
            raise ValueError(f"cannot rewind {count} of {len(self._turns)} turn(s)")
        dropped = tuple(self._turns[len(self._turns) - count :])
        del self._turns[len(self._turns) - count :]
        for turn in dropped:
            self._history.drop(turn)
        return dropped

    def replay(self, turns: Iterable[Turn]) -> tuple[Turn, ...]:
        """Add turns again. Their effects apply to the state as it is now.

        A turn that goes back to the very place that it was dropped from keeps its outcome.
        """
        added = []
        for turn in turns:
            if not turn.step.follows(self._last_step):
                step, refusals = self._last_step.then(turn.role, turn.effects, self.seed)
                turn = attrs.evolve(turn, refusals=refusals, step=step)
            added.append(self._append(turn))
        return tuple(added)

    def context(self, last: int | None = None) -> Context:
        """What templates see now. With `last`, it has only the messages that matter to a prompt."""
        state, messages = self.state, self._history.messages
        if last is not None:
            rounds = max(self.library.most_rounds if self.library else 0, 2)
            messages = self._history.recent(max(last, self.world.scan_depth), rounds)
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
        context, report = self.context(last), report or self._report
        shown = self._history.for_prompt(last)
        return build_parts(self.world, context, shown, self.library, report)

    def to_dict(self) -> dict[str, Any]:
        self._check_settings()
        save = Save(self.seed, self.persona, self.model, self._start, self._turns)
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
        """`options` are `clock`, `extra` and `report`, which a save does not hold."""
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
        save = read_save(fields, world)
        saved: dict[str, Any] = {"seed": save.seed, "persona": save.persona, "model": save.model}
        chat = cls(world, library, greeting=None, **(saved | options))
        chat._start = save.start
        for turn in save.turns:
            chat._append(turn)
        return chat

    def __reduce__(self) -> tuple[Any, ...]:
        options = {"clock": self._clock, "extra": self.extra, "report": self._report}
        return _unpickle, (self.to_dict(), self.world, self.library, options)


def _unpickle(
    data: dict[str, Any], world: World, library: InjectionLibrary | None, options: dict[str, Any]
) -> Chat:
    return Chat.from_dict(data, world, library, **options)
