"""The game's state: an immutable value that effects turn into the next one."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from functools import cached_property
from random import Random
from typing import Any, Literal, NotRequired, TypedDict

import attrs

from yumina.files.values import FrozenDict, thaw
from yumina.state.audio import AudioState
from yumina.state.changes import Author, Change, StateEdit
from yumina.state.effects import BUILT_IN, Computed, Effect, TrackFinished
from yumina.state.fitting import SchemaMismatch
from yumina.state.memory import BLANK, Memory
from yumina.state.refusals import Refusal
from yumina.state.renames import NO_RENAMES, UNNAMED_RULES
from yumina.state.schema import HasSchema, Schema
from yumina.state.state_file import STATE_FORMAT, fields_of, read_state
from yumina.state.values import admit, same
from yumina.state.writer import RawEdit, Writer
from yumina.state.writes import WRITES
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError, extension_failed
from yumina.syntax.messages import phrase

_MOST_MISFITS = 20


def _to_variables(values: Mapping[str, Any]) -> FrozenDict:
    try:
        return values if type(values) is FrozenDict else admit(values, limits.NESTING + 1)
    except Refusal as refusal:
        raise YuminaError([refusal.at(None)]) from None


def _check_count(state: object, field: object, count: object) -> None:
    if not isinstance(count, int):
        raise TypeError(f"turn_count must be an int, not {type(count).__name__}")
    if count < 0:
        raise ValueError("turn_count cannot be negative")


class PlayerSound(TypedDict):
    volume: float


class PlayerState(TypedDict):
    """What a front end may show of a state. `playing` has the tracks that should be sounding."""

    turnCount: int
    variables: dict[str, Any]
    playing: dict[str, PlayerSound]
    background: NotRequired[str]


@attrs.frozen(slots=False)
class State:
    """Make one with `World.initial_state`, `State.from_values` or `State.from_dict`."""

    variables: FrozenDict = attrs.field(default=FrozenDict(), converter=_to_variables)
    turn_count: int = attrs.field(default=0, validator=_check_count)
    audio: AudioState = AudioState()
    schema: Schema | None = attrs.field(default=None, eq=False, repr=False)
    memory: Memory = attrs.field(default=BLANK, repr=False)
    is_computed: bool = attrs.field(default=False, eq=False, repr=False)
    """Whether every formula is known to be up to date, so that few need computing."""

    @classmethod
    def initial(cls, schema: Schema) -> "State":
        defaults = FrozenDict({v.id: v.default for v in schema.readable.by_id.values()})
        state = cls(defaults, schema=schema)
        return state.apply(()).state if schema.formulas else state

    @classmethod
    def from_values(cls, values: Mapping[str, Any], turn_count: int = 0) -> "State":
        """A state with no world: any root may be written, and none has a declared type."""
        return cls(dict(values), turn_count)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], world: HasSchema | None = None) -> "State":
        """Load what `to_dict` gave. New variables get their defaults, and dropped ones are kept."""
        fields, schema = fields_of(data), world.schema if world else None
        renames = schema.renames.since(fields) if schema else NO_RENAMES
        state = cls(**read_state(fields, schema, renames), schema=schema)
        fields.finish()
        return state

    def to_dict(self) -> dict[str, Any]:
        unnamed = self.schema.renames.unnamed_rules if self.schema else None
        return {
            "format": STATE_FORMAT,
            "turnCount": self.turn_count,
            "variables": thaw(self.variables),
            "audio": self.audio.to_dict(),
            **({} if self.memory == BLANK else {"memory": self.memory.to_dict()}),
            **({UNNAMED_RULES: dict(unnamed)} if unnamed else {}),
        }

    @property
    def background(self) -> str | None:
        """The id of the world's background that is showing, if a reply or the host has set one."""
        return next(iter(self.memory.backgrounds), None)

    def shown_to_player(self) -> Collection[str]:
        """The ids of the variables that are declared, active and not `internal`."""
        if self.schema is None:
            return self.variables.keys()
        active = (*self.schema.active(self).values(), *self.schema.kept)
        return {each.id for each in active if not each.internal}

    def shown_to_model(self) -> Collection[str]:
        """The ids of the variables whose values a prompt may hold."""
        if self.schema is None:
            return self.variables.keys()
        if self.schema.variables_to_ai == "none":
            return ()
        return {id for id, each in self.schema.active(self).items() if not each.is_secret}

    def for_player(self) -> PlayerState:
        """JSON for a front end, with no internal or inactive variable and no memory of rules."""
        shown, playing = self.shown_to_player(), self.audio.playing
        view = PlayerState(
            turnCount=self.turn_count,
            variables={id: thaw(value) for id, value in self.variables.items() if id in shown},
            playing={id: PlayerSound(volume=each.volume) for id, each in playing.items()},
        )
        if self.background is not None:
            view["background"] = self.background
        return view

    def apply(
        self,
        effects: Iterable[Effect],
        by: Literal["reply", "host"] = "reply",
        *,
        rng: Random | None = None,
        granted: Set[str] = frozenset(),
    ) -> "Outcome":
        """Apply effects in order, and then formulas. The host's own writes skip the access rules.

        With no `rng`, an extension's dice fall freely. A reply may write the `granted` variables
        and tracks whatever the world says of them.
        """
        if by != "reply" and by != "host":
            raise ValueError(f'by must be "reply" or "host", not {by!r}')
        schema = self.schema
        writer = Writer(self, by, rng)
        if by == "reply" and schema is not None and (schema.gated or self.memory.variables):
            writer.open = {id: v for id, v in schema.active(self).items() if v.takes_replies}
        if granted and schema is not None:
            writer.granted = granted
            writer.open = {**writer.open, **{v.id: v for v in schema.variables if v.id in granted}}
        return self._write(writer, effects)

    def apply_for_rules(self, make: Callable[[FrozenDict], Iterable[Effect]]) -> "Outcome":
        """`make` is given variables that show each of its effects as soon as it has applied."""
        writer = Writer(self, "rule")
        return self._write(writer, make(writer.variables))

    def _write(self, writer: Writer, effects: Iterable[Effect]) -> "Outcome":
        faults, schema = {}, self.schema
        for index, effect in enumerate(effects):
            write = WRITES[type(effect)]
            try:
                write(writer, effect)
            except Refusal as refusal:
                faults[index] = refusal.at(effect.span)
                writer.forget(effect)
            except Exception as error:
                if type(effect) in BUILT_IN:
                    raise
                faults[index] = extension_failed(type(effect).__name__, error, effect.span)
        formulas = None if schema is None else schema.formulas
        failed = () if formulas is None else formulas.recompute(writer, self.is_computed)
        memory = self.memory if writer.memory is None else writer.memory.result()
        audio = self.audio if writer.mixer is None else writer.mixer.result()
        warnings = [warning for _, warning in writer.warnings] if writer.warnings else ()
        state = State(writer.variables, self.turn_count, audio, schema, memory, True)
        return Outcome(state, faults, writer.edits, writer.by, writer.clamped, failed, warnings)

    def fitted(self) -> "State":
        """The state within its schema's bounds. A variable of another type gets its default."""
        return self._fitting[0] or self

    @property
    def misfits(self) -> tuple[Diagnostic, ...]:
        """A warning for each value that its variable's `schema` does not take.

        Only a state that was saved before that schema has any.
        """
        advice = phrase("it is kept until it is written")
        misfits = self._fitting[1][:_MOST_MISFITS]
        return tuple(
            Diagnostic(each.code, each.message, None, "warning", advice) for each in misfits
        )

    @cached_property
    def _fitting(self) -> tuple["State | None", list[SchemaMismatch]]:
        fitted, misfits = {}, list[SchemaMismatch]()
        for variable in self.schema.variables if self.schema else ():
            old = self.variables[variable.id]
            try:
                new = variable.restore(old, misfits)
            except Refusal:
                new = variable.default
            if new is not old and not same(new, old):
                fitted[variable.id] = new
        if not fitted:
            return None, misfits
        variables = FrozenDict(self.variables | fitted)
        return attrs.evolve(self, variables=variables, is_computed=False), misfits

    def next_turn(self) -> "State":
        rest = self.audio, self.schema, self.memory, self.is_computed
        return State(self.variables, self.turn_count + 1, *rest)

    def track_finished(self, track: str) -> "State":
        """The state once a track has played to its end: the next of its chain starts."""
        return self.apply([TrackFinished(track)]).state


@attrs.frozen(slots=False, repr=False)
class Outcome:
    """The new state, what changed, and what was refused."""

    state: State
    refusals: Mapping[int, Diagnostic] = attrs.field(hash=False)
    """By the index of the effect."""
    _edits: list[RawEdit] = attrs.field(hash=False)
    _by: Author
    clamped: Sequence[Effect] = attrs.field(default=(), eq=False)
    """The effects that a bound held back."""
    formula_faults: Sequence[Diagnostic] = attrs.field(default=(), eq=False)
    """A warning for each formula that these effects left with no result."""
    warnings: Sequence[Diagnostic] = attrs.field(default=(), eq=False)
    """Those for effects that were applied, but may be mistakes."""

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """The refusals, and then the warnings."""
        return (*self.refusals.values(), *self.warnings)

    @property
    def edits(self) -> list[StateEdit]:
        return self.edits_of({})

    def edits_of(self, rules: Mapping[int, str]) -> list[StateEdit]:
        """`rules` says which rule made an effect, by the effect's `id()`."""
        clamped, edits = set(map(id, self.clamped)), []
        for kind, path, old, new, cause in self._edits:
            by: Author = "rule" if type(cause) is Computed else self._by
            rule, is_clamped = rules.get(id(cause)), id(cause) in clamped
            edits.append(StateEdit(kind, path, old, new, cause.span, by, rule, is_clamped))
        return edits

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(edit.to_change() for edit in self.edits)

    def __repr__(self) -> str:
        return (
            f"Outcome(state={self.state}, changes={self.changes}, diagnostics={self.diagnostics})"
        )
