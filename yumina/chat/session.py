"""A whole game: its history, its state and its next prompt."""

import random
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from types import NoneType
from typing import Any, Literal

import attrs

from yumina.chat import saves
from yumina.chat.greeting import choose_greeting, read_greeting
from yumina.chat.prompt import PromptMessage, build_prompt
from yumina.chat.turns import Role, Step, Turn
from yumina.files.fields import Fields
from yumina.files.text import FilePath, faults_in, file_too_large, read_text, write_atomically
from yumina.injection.library import InjectionLibrary
from yumina.injection.window import by_round
from yumina.reply.reply import Reply, parse_reply
from yumina.state.effects import Effect, TrackFinished
from yumina.state.state import State
from yumina.state.state_file import fields_of, fields_of_save
from yumina.state.values import FrozenDict
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, Report, YuminaError, log_diagnostic, too_long
from yumina.syntax.literals import write_json
from yumina.template.context import Context, Message, Persona
from yumina.world.world import World

Clock = Callable[[], datetime]


def _system_clock() -> datetime:
    return datetime.now().astimezone()


def _expect(name: str, value: object, *types: type) -> None:
    """A wrong type must fail now, and not in a save that cannot be loaded."""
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
        _expect("persona", persona, Persona, NoneType)
        _expect("model", model, str, NoneType)
        _expect("seed", seed, int, NoneType)
        self.world, self.library = world, library
        self.persona, self.model, self.extra = persona, model, dict(extra)
        self.seed = random.getrandbits(48) if seed is None else seed
        self._clock = clock or _system_clock
        self._report = report or log_diagnostic
        self._start = Step.first(world.initial_state())
        self._turns: list[Turn] = []
        self._messages: list[Message] = []
        if entry := None if greeting is None else choose_greeting(world, greeting):
            self.receive(read_greeting(world, entry, self.context(), self._report))

    @property
    def turns(self) -> tuple[Turn, ...]:
        return tuple(self._turns)

    @property
    def state(self) -> State:
        return self._last_step.outcome().state

    @property
    def _last_step(self) -> Step:
        return self._turns[-1].step if self._turns else self._start

    def say(self, text: str, role: Literal["user", "system"] = "user") -> Turn:
        """Add the player's message, or the host's. It is never searched for directives."""
        if role not in ("user", "system"):
            raise ValueError(f'a role is "user" or "system", not {role!r}')
        _expect("a message", text, str)
        if len(text) > limits.TEXT_LENGTH:
            raise YuminaError([too_long()])
        return self._add(role, text, text)

    def receive(self, reply: str | Reply) -> Turn:
        """Add a model's reply, as text or as a finished stream's `Reply`, and apply its effects."""
        _expect("a reply", reply, str, Reply)
        read = parse_reply(reply, self.world) if isinstance(reply, str) else reply
        return self._add(
            "character", read.source, read.text, read.reasoning, read.effects, read.diagnostics
        )

    def apply(self, effects: Iterable[Effect]) -> Turn:
        """Write as the host, which skips the access rules. The write is kept in the history."""
        effects = tuple(effects)
        for effect in effects:
            _expect("an effect", effect, Effect)
        saves.check_savable(effects, self.world.language)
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
    ) -> Turn:
        step = Step(self._last_step, role, effects)
        refusals = step.outcome().diagnostics
        return self._append(
            Turn(role, source, text, reasoning, effects, self._now(), faults, refusals, step)
        )

    def _now(self) -> datetime:
        now = self._clock()
        _expect("the clock's time", now, datetime)
        return now

    def _append(self, turn: Turn) -> Turn:
        self._turns.append(turn)
        if turn.role != "host":
            self._messages.append(Message(turn.role, turn.text, turn.at))
        return turn

    def rewind(self, count: int = 1) -> tuple[Turn, ...]:
        """Drop the last turns, and return them for `replay`."""
        if not 0 <= count <= len(self._turns):
            raise ValueError(f"cannot rewind {count} of {len(self._turns)} turn(s)")
        dropped = tuple(self._turns[len(self._turns) - count :])
        del self._turns[len(self._turns) - count :]
        del self._messages[len(self._messages) - sum(turn.role != "host" for turn in dropped) :]
        return dropped

    def replay(self, turns: Iterable[Turn]) -> tuple[Turn, ...]:
        """Add turns again. Their effects apply to the state as it is now."""
        added = []
        for turn in turns:
            step = Step(self._last_step, turn.role, turn.effects)
            added.append(
                self._append(attrs.evolve(turn, refusals=step.outcome().diagnostics, step=step))
            )
        return tuple(added)

    def context(self, last: int | None = None) -> Context:
        """What templates see now. With `last`, it has only the messages that matter to a prompt."""
        state = self.state
        return self.world.context(
            state=state,
            model=self.model,
            persona=self.persona,
            extra=self.extra,
            now=self._now(),
            rng=random.Random(f"{self.seed}:{state.turn_count}"),
            messages=self._messages if last is None else self._recent_messages(last),
        )

    def _recent_messages(self, last: int) -> list[Message]:
        rounds = max(self.library.most_rounds if self.library else 0, 2)
        in_rounds = sum(1 for _ in by_round(self._messages, rounds))
        start = max(len(self._messages) - max(last, in_rounds, self.world.scan_depth), 0)
        replies = (
            n for n in reversed(range(len(self._messages))) if self._messages[n].role == "character"
        )
        newest = next(replies, start)  # `{{lastCharMessage}}` needs it, however old it is
        return self._messages[newest : newest + (newest < start)] + self._messages[start:]

    def prompt(self, last: int | None = None, report: Report | None = None) -> list[PromptMessage]:
        """The messages to send next, with all of the chat or only its `last` messages.

        It changes nothing, and within one turn its dice fall the same way.
        """
        if last is not None and last < 0:
            raise ValueError("last cannot be negative")
        context, report = self.context(last), report or self._report
        injections = self.library.evaluate(context, report) if self.library else []
        shown = (
            context.messages
            if last is None
            else context.messages[max(len(context.messages) - last, 0) :]
        )
        return build_prompt(self.world, context, shown, injections, report)

    def to_dict(self) -> dict[str, Any]:
        start = self._start.outcome().state
        save = saves.Save(self.seed, self.persona, self.model, start, self._turns, self.state)
        return saves.write_save(save, self.world.language)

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
            return cls._restore(
                fields_of_save(read_text(path, limits.SAVE_BYTES)), world, library, options
            )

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
        save, start = saves.read_save(fields, world)
        saved: dict[str, Any] = {"seed": save.seed, "persona": save.persona, "model": save.model}
        chat = cls(world, library, greeting=None, **(saved | options))
        chat._start = start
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
