"""`Turn` and `Utterance`, which make up a chat's history, and the small values that they hold."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NotRequired, Self, TypedDict

import attrs

from yumina.chat.parts import Part
from yumina.chat.steps import Step
from yumina.files.values import FrozenDict, Value, thaw
from yumina.state.changes import Change, PlayerChange
from yumina.state.effects import Effect
from yumina.state.state import State
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.spans import LineIndex, Span
from yumina.world.events import GameEvent, Notice, PlayerNotice

Role = Literal["user", "character", "system", "host"]


class SentWindow(NamedTuple):
    """Where the history began in one prompt. A later prompt begins there too, to hit the cache.

    `first` is the number of the first turn that was sent. `budget` and `last` are the arguments
    that the prompt was made with.
    """

    first: int
    budget: float | None
    last: float | None


class Summary(NamedTuple):
    """A text that stands for every turn up to and including the one numbered `through`."""

    text: str
    through: int


class Recap(NamedTuple):
    """A reply's applied writes as a prompt spells them, and the ids that those writes name."""

    text: str
    variables: Sequence[str]
    tracks: Sequence[str] = ()


class PlayerTurn(TypedDict):
    """What a front end may show of a turn, as JSON. `Turn.for_player` returns it.

    The keys are named after the turn's attributes. `speaker` and `hidden` are present only if they
    are set.
    """

    number: int
    role: Role
    speaker: NotRequired[str]
    hidden: NotRequired[bool]
    text: str
    changes: list[PlayerChange]
    notices: list[PlayerNotice]


@attrs.frozen(slots=False)
class Utterance:
    """What was said or done in one turn, apart from its outcome.

    It is a message, or else a write, an event or a summary of the host. A `Turn` is an utterance
    that has been played, and `Turn.alternatives` lists the utterances that it can be switched to.

    - `role`: `"user"` for the player, `"character"` for the model or a greeting, `"system"` for the
      host's message to the model, and `"host"` for a turn that is no message.
    - `source`: the message as it was written. The spans of effects and diagnostics index it.
    - `text`: what the player sees. For a reply, that is the story without directives or reasoning.
    - `reasoning`: the model's reasoning, whether it came in the source or apart.
    - `effects`: all that it asks for, whether or not the state took it.
    - `at`: when it was added, by the chat's clock.
    - `hidden`: it counts for the state, but no prompt, keyword or macro sees it.
    - `reading_faults`: the diagnostics from parsing. `Turn.diagnostics` has these and all others.
    - `event`: the event that it raises, such as a button press or the session's start.
    - `summary`: the summary that it sets, if it comes from `Chat.summarize`.
    - `data`: the host's own JSON.
    - `speaker`: the name of whoever speaks, if one was given.
    - `parts`: a reply's answer, continuations, corrections and attached writes. It is empty for a
      reply that is one plain answer.
    - `unseen_turns`: how many turns were added while the model was writing this reply.
    """

    role: Role
    source: str = ""
    text: str = ""
    reasoning: str = ""
    effects: tuple[Effect, ...] = ()
    at: datetime | None = None
    hidden: bool = attrs.field(default=False, repr=False)
    reading_faults: tuple[Diagnostic, ...] = attrs.field(default=(), repr=False)
    event: GameEvent | None = attrs.field(default=None, repr=False)
    summary: Summary | None = attrs.field(default=None, repr=False)
    data: Value = attrs.field(default=None, repr=False)
    speaker: str | None = attrs.field(default=None, repr=False)
    parts: tuple[Part, ...] = attrs.field(default=(), repr=False)
    unseen_turns: int = attrs.field(default=0, repr=False)


_utterance_fields = attrgetter(*attrs.fields_dict(Utterance))


@attrs.frozen(kw_only=True, slots=False)
class Turn(Utterance):
    """One message or host action in a game, with its outcome.

        turn = chat.receive("You slip. [hp: -5]")
        turn.text                   # "You slip."
        turn.source                 # "You slip. [hp: -5]"
        turn.changes[0].new         # 95, if hp was 100
        turn.state.variables["hp"]  # 95
        turn.diagnostics            # ()

    What was said is in the fields of `Utterance`, such as `role`, `text`, `reasoning` and
    `effects`. What came of it is in `applied`, `changes`, `fired`, `notices`, `diagnostics` and
    `state`.

    Only a `Chat` makes turns. A turn is immutable: when the chat changes one, it makes a new
    `Turn`, which `chat.turn(number)` returns.
    """

    step: Step = attrs.field(eq=False, repr=False)
    """The turn's link in the chain of states. Its number, outcome and state are read from it."""
    refusals: tuple[Diagnostic, ...] = attrs.field(default=(), repr=False)
    """A diagnostic for each effect that the state refused."""
    others: tuple[Utterance, ...] = attrs.field(default=(), repr=False)
    """The alternatives that are not the current one."""
    choice: int = attrs.field(default=0, repr=False)
    """The index of the current utterance in `alternatives`."""
    window: SentWindow | None = attrs.field(default=None, eq=False, repr=False)
    """Where the history began in the prompt for this reply, once any has been left out."""
    kept: Mapping[str, Value] = attrs.field(default=FrozenDict(), eq=False, repr=False)
    """The values of `setup` variables that a rewind had kept when this turn was played."""
    covers: int | None = attrs.field(default=None, eq=False, repr=False)
    """For a summary, the checksum of the messages that it stands for."""
    stored_recap: Recap | None = attrs.field(default=None, init=False, eq=False, repr=False)
    """The spelling of the turn's writes, cached so that a prompt need not decode its effects."""

    @classmethod
    def of(cls, said: Utterance, **placed: Any) -> Self:
        """Make a turn of an utterance. `placed` are the other fields, such as `step`.

        This is for the library's own use. A host gets its turns from a `Chat`.
        """
        return cls(*_utterance_fields(said), **placed)

    @classmethod
    def deferred(cls, known: dict[str, Any], decode: Callable[[], "Turn"]) -> Self:
        """Make a turn that has only the `known` fields, and calls `decode` when another is read.

        This is for the library's own use: it lets a chat resume without decoding all its records.
        """
        turn = cls.__new__(cls)
        vars(turn).update(known, _decode=decode)
        return turn

    if not TYPE_CHECKING:  # or a type checker would take any name for an attribute

        def __getattr__(self, name):
            """Python calls this only for a field that a deferred turn lacks."""
            if "_decode" not in vars(self) or name not in attrs.fields_dict(Turn):
                raise AttributeError(f"a turn has no attribute {name!r}")
            vars(self).update(vars(self._decode()) | vars(self))  # the known fields stay
            del vars(self)["_decode"]
            return vars(self)[name]

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)

    @property
    def utterance(self) -> Utterance:
        """What was said, without its place in the game."""
        return Utterance(*_utterance_fields(self))

    @property
    def number(self) -> int:
        """The turn's place in the game, counting from 1. Every kind of turn counts."""
        return self.step.number

    @property
    def is_withdrawn_summary(self) -> bool:
        """Whether this was a summary, and was withdrawn because the messages it covered changed.

        Its `summary` is then `None`, and its words are in `source`.
        """
        return self.role == "host" and bool(self.source)

    @property
    def alternatives(self) -> tuple[Utterance, ...]:
        """Every version of this turn, oldest first. The current one is at the index `choice`.

        `Chat.receive` adds one with `alternative=True`, and `Chat.choose` switches between them.
        """
        return *self.others[: self.choice], self.utterance, *self.others[self.choice :]

    @property
    def fired(self) -> tuple[str, ...]:
        """The ids of the rules that fired in this turn, in order."""
        return self.step.result.fired

    @property
    def notices(self) -> tuple[Notice, ...]:
        """The notices that this turn's rules have for the player."""
        return self.step.result.notices

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """What was wrong with the text, what the state refused, and what rules could not do.

        A reply with no story also gets the warning `empty-reply`.
        """
        found = self.reading_faults + self.refusals + self.step.result.rule_faults
        if self.role != "character" or self.text.strip() or self.hidden or self.event:
            return found
        message = phrase("this reply has no story")
        span = Span(0, len(self.source))
        advice = phrase("ask for another, or raise the length limit if it was cut off")
        return (*found, Diagnostic(codes.EMPTY_REPLY, message, span, "warning", advice))

    @property
    def state(self) -> State:
        """The game's state after this turn."""
        return self.step.state

    @property
    def changes(self) -> tuple[Change, ...]:
        """What the turn did to the variables, in order, including what its rules did.

        Each change has a `path`, and the `old` and the `new` value there.
        """
        return tuple(edit.to_change() for edit in self.step.result.edits)

    @property
    def applied(self) -> tuple[Effect, ...]:
        """The `effects` that the state did not refuse."""
        refused = set(self.step.result.refused)
        if not refused:
            return self.effects
        return tuple(effect for index, effect in enumerate(self.effects) if index not in refused)

    @property
    def clamped(self) -> tuple[Effect, ...]:
        """The `effects` that stopped at a variable's bound, even if they then changed nothing."""
        clamped = set(self.step.result.clamped)
        return tuple(effect for index, effect in enumerate(self.effects) if index in clamped)

    def for_player(self) -> PlayerTurn:
        """Return the JSON that a front end may show of this turn.

            turn.for_player()["changes"]
            # [{"kind": "changed", "path": ["hp"], "old": 100, "new": 95}]

        It has no reasoning, no source, and no change to an internal or inactive variable.
        """
        shown = self.state.shown_to_player()
        view = PlayerTurn(
            number=self.number,
            role=self.role,
            text=self.text,
            changes=[each.for_player() for each in self.changes if each.path[0] in shown],
            notices=[notice.to_dict() for notice in self.notices],
        )
        if self.hidden:
            view["hidden"] = True
        if self.speaker is not None:
            view["speaker"] = self.speaker
        return view

    def to_dict(self) -> dict[str, Any]:
        """Return the turn and its outcome as JSON data, for a log or a tool.

        It includes reasoning and hidden variables, so send a player `for_player()` instead. To
        store a game, use `Chat.to_dict`.
        """
        data: dict[str, Any] = {"role": self.role}
        if self.speaker:
            data["speaker"] = self.speaker
        data["text"] = self.text
        data["reasoning"] = self.reasoning
        if self.hidden:
            data["hidden"] = True
        data["effects"] = [effect.to_dict() for effect in self.effects]
        data["changes"] = [change.to_dict() for change in self.changes]
        if self.clamped:
            data["clamped"] = list(self.step.result.clamped)
        if self.event:
            data["event"] = self.event.to_dict()
        if self.fired:
            data["fired"] = list(self.fired)
        if self.notices:
            data["notices"] = [notice.to_dict() for notice in self.notices]
        if self.data is not None:
            data["data"] = thaw(self.data)
        diagnostics = self.diagnostics
        lines = LineIndex(self.source) if diagnostics else None
        data["diagnostics"] = [diagnostic.to_dict(lines) for diagnostic in diagnostics]
        return data
