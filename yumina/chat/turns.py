"""The turns of a chat."""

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
    """The number of the `first` turn that a prompt sent, under this `budget` and `last`."""

    first: int
    budget: float | None
    last: float | None


class Summary(NamedTuple):
    """A text that stands for every turn `through` the one with this number."""

    text: str
    through: int


class Recap(NamedTuple):
    """A reply's applied writes as a prompt spells them, and the ids that they name."""

    text: str
    variables: Sequence[str]
    tracks: Sequence[str] = ()


class PlayerTurn(TypedDict):
    """What a front end may show of a turn."""

    number: int
    role: Role
    speaker: NotRequired[str]
    hidden: NotRequired[bool]
    text: str
    changes: list[PlayerChange]
    notices: list[PlayerNotice]


@attrs.frozen(slots=False)
class Utterance:
    """One message, or one write, `event` or `summary` of the host. Its spans index `source`.

    A `hidden` message counts for the state, but no prompt, keyword or macro sees it. `data` is the
    host's own. A reply lists its `parts` if it is more than one plain answer. `unseen_turns` counts
    the turns that were added while the model was writing it.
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


_spoken = attrgetter(*attrs.fields_dict(Utterance))


@attrs.frozen(kw_only=True, slots=False)
class Turn(Utterance):
    """An utterance in its place in a game. It is the one of its `alternatives` at `choice`."""

    step: Step = attrs.field(eq=False, repr=False)
    refusals: tuple[Diagnostic, ...] = attrs.field(default=(), repr=False)
    others: tuple[Utterance, ...] = attrs.field(default=(), repr=False)
    choice: int = attrs.field(default=0, repr=False)
    window: SentWindow | None = attrs.field(default=None, eq=False, repr=False)
    kept: Mapping[str, Value] = attrs.field(default=FrozenDict(), eq=False, repr=False)
    """The values of `setup` variables that it found kept by a rewind."""
    covers: int | None = attrs.field(default=None, eq=False, repr=False)
    """The checksum of the messages that its summary stands for."""
    stored_recap: Recap | None = attrs.field(default=None, init=False, eq=False, repr=False)
    """What its record said, so that a prompt need not decode its effects."""

    @classmethod
    def of(cls, said: Utterance, **placed: Any) -> Self:
        return cls(*_spoken(said), **placed)

    @classmethod
    def deferred(cls, known: dict[str, Any], decode: Callable[[], "Turn"]) -> Self:
        """A turn of which only some fields are `known`. The first use of another decodes it."""
        turn = cls.__new__(cls)
        vars(turn).update(known, _decode=decode)
        return turn

    if not TYPE_CHECKING:  # or a type checker would take any name for an attribute

        def __getattr__(self, name):
            """Python calls this only for a field that a deferred turn lacks."""
            if "_decode" not in vars(self) or name not in attrs.fields_dict(Turn):
                raise AttributeError(f"a turn has no attribute {name!r}")
            vars(self).update(vars(self._decode()) | vars(self))
            del vars(self)["_decode"]
            return vars(self)[name]

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)

    @property
    def utterance(self) -> Utterance:
        """What was said, without its place in the game."""
        return Utterance(*_spoken(self))

    @property
    def number(self) -> int:
        """Turns count from 1."""
        return self.step.number

    @property
    def is_withdrawn_summary(self) -> bool:
        """Such a turn keeps the summary's words as its source."""
        return self.role == "host" and bool(self.source)

    @property
    def alternatives(self) -> tuple[Utterance, ...]:
        return *self.others[: self.choice], self.utterance, *self.others[self.choice :]

    @property
    def fired(self) -> tuple[str, ...]:
        """The ids of the rules that fired, in order."""
        return self.step.result.fired

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What the rules tell the player."""
        return self.step.result.notices

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """What was wrong with the text, what the state refused, and what rules could not do."""
        found = self.reading_faults + self.refusals + self.step.result.rule_faults
        if self.role != "character" or self.text.strip() or self.hidden or self.event:
            return found
        message, span = phrase("this reply has no story"), Span(0, len(self.source))
        advice = phrase("ask for another, or raise the length limit if it was cut off")
        return (*found, Diagnostic(codes.EMPTY_REPLY, message, span, "warning", advice))

    @property
    def state(self) -> State:
        return self.step.state

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(edit.to_change() for edit in self.step.result.edits)

    @property
    def applied(self) -> tuple[Effect, ...]:
        """The effects that were not refused."""
        if not (refused := set(self.step.result.refused)):
            return self.effects
        return tuple(effect for index, effect in enumerate(self.effects) if index not in refused)

    @property
    def clamped(self) -> tuple[Effect, ...]:
        """The effects that a bound held back, even those that then changed nothing."""
        clamped = set(self.step.result.clamped)
        return tuple(effect for index, effect in enumerate(self.effects) if index in clamped)

    def for_player(self) -> PlayerTurn:
        """JSON for a front end: no reasoning, no source, and no internal or inactive variable."""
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
        lines = LineIndex(self.source) if self.diagnostics else None
        return {
            "role": self.role,
            **({"speaker": self.speaker} if self.speaker else {}),
            "text": self.text,
            "reasoning": self.reasoning,
            **({"hidden": True} if self.hidden else {}),
            "effects": [effect.to_dict() for effect in self.effects],
            "changes": [change.to_dict() for change in self.changes],
            **({"clamped": list(self.step.result.clamped)} if self.clamped else {}),
            **({"event": self.event.to_dict()} if self.event else {}),
            **({"fired": list(self.fired)} if self.fired else {}),
            **({"notices": [each.to_dict() for each in self.notices]} if self.notices else {}),
            **({} if self.data is None else {"data": thaw(self.data)}),
            "diagnostics": [found.to_dict(lines) for found in self.diagnostics],
        }
