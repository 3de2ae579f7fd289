"""`State`, the immutable state of a game, and `Outcome`, the result of applying effects to it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from functools import cached_property
from random import Random
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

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

_MOST_MISMATCHES = 20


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
    """A track that is playing, as a front end sees it."""

    volume: float


class PlayerState(TypedDict):
    """A state as JSON for a front end, from `State.for_player`.

    `playing` has the tracks that should be sounding. `background` is absent until one is set.
    """

    turnCount: int
    variables: dict[str, Any]
    playing: dict[str, PlayerSound]
    background: NotRequired[str]


class _SchemaCheck(NamedTuple):
    """The result of checking a state against its schema. `fitted` is `None` if no value changed."""

    fitted: "State | None"
    mismatches: list[SchemaMismatch]


@attrs.frozen(slots=False)
class State:
    """The state of a game at one moment. It is immutable: `apply` gives the next one.

        state = State.from_values({"hp": 10})
        outcome = state.apply(parse_reply("Ow. [hp: -3]").effects)
        outcome.state.variables["hp"]  # 7

    `variables` has the read-only values by id, `audio` what is playing, and `memory` what rules
    remember. `schema` has the world's declarations, or is `None` if there is no world.

    Make a state with `World.initial_state`, `State.from_values` or `State.from_dict`.
    """

    variables: FrozenDict = attrs.field(default=FrozenDict(), converter=_to_variables)
    turn_count: int = attrs.field(default=0, validator=_check_count)
    audio: AudioState = AudioState()
    schema: Schema | None = attrs.field(default=None, eq=False, repr=False)
    memory: Memory = attrs.field(default=BLANK, repr=False)
    is_computed: bool = attrs.field(default=False, eq=False, repr=False)
    """Whether every formula is known to be up to date, so that few need computing."""

    @classmethod
    def initial(cls, schema: Schema) -> "State":
        """The state in which a game starts: each variable at its default, and formulas computed."""
        defaults = FrozenDict({v.id: v.default for v in schema.readable.by_id.values()})
        state = cls(defaults, schema=schema)
        return state.apply(()).state if schema.formulas else state

    @classmethod
    def from_values(cls, values: Mapping[str, Any], turn_count: int = 0) -> "State":
        """A state with no world: any variable may be written, and none has a declared type.

        Raises `YuminaError` if `values` holds anything that is not JSON data.
        """
        return cls(dict(values), turn_count)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], world: HasSchema | None = None) -> "State":
        """Load what `to_dict` gave. Raises `YuminaError` if the data is not a saved state.

        With a `world`, renames are followed and new variables get their defaults. Variables that
        the world has dropped are kept.
        """
        fields = fields_of(data)
        schema = world.schema if world else None
        renames = schema.renames.since(fields) if schema else NO_RENAMES
        state = cls(**read_state(fields, schema, renames), schema=schema)
        fields.finish()
        return state

    def to_dict(self) -> dict[str, Any]:
        """The whole state as JSON data for `from_dict`, hidden variables included."""
        data = {
            "format": STATE_FORMAT,
            "turnCount": self.turn_count,
            "variables": thaw(self.variables),
            "audio": self.audio.to_dict(),
        }
        if self.memory != BLANK:
            data["memory"] = self.memory.to_dict()
        if self.schema and self.schema.renames.unnamed_rules:
            data[UNNAMED_RULES] = dict(self.schema.renames.unnamed_rules)
        return data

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
        shown = self.shown_to_player()
        view = PlayerState(
            turnCount=self.turn_count,
            variables={id: thaw(value) for id, value in self.variables.items() if id in shown},
            playing={
                id: PlayerSound(volume=each.volume) for id, each in self.audio.playing.items()
            },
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
        """Apply effects in order, recompute formulas, and return the `Outcome`.

        An effect that cannot be applied is skipped and listed in `Outcome.refusals`.

        - `by` is `"reply"` for the model's writes, or `"host"` for your own, which skip the access
          rules. Anything else raises `ValueError`.
        - `rng` is the source of chance for a `RandomUpdate`. By default it is unseeded.
        - `granted` has the ids of variables and tracks that a reply may change, whatever the world
          says of them.
        """
        if by != "reply" and by != "host":
            raise ValueError(f'by must be "reply" or "host", not {by!r}')
        schema = self.schema
        writer = Writer(self, by, rng)
        # Most worlds turn no variable off, and are spared working out which are active.
        if by == "reply" and schema is not None and (schema.gated or self.memory.variables):
            active = schema.active(self)
            writer.writable = {id: each for id, each in active.items() if each.takes_replies}
        if granted and schema is not None:
            writer.granted = granted
            granted_variables = {v.id: v for v in schema.variables if v.id in granted}
            writer.writable = {**writer.writable, **granted_variables}
        return self._write(writer, effects)

    def apply_for_rules(self, make: Callable[[FrozenDict], Iterable[Effect]]) -> "Outcome":
        """Apply the effects that `make` yields as the writes of rules, and return the `Outcome`.

        `make` is given a live view of the variables, in which each effect shows once it is yielded.
        """
        writer = Writer(self, "rule")
        return self._write(writer, make(writer.variables))

    def _write(self, writer: Writer, effects: Iterable[Effect]) -> "Outcome":
        schema = self.schema
        refusals = {}
        for index, effect in enumerate(effects):
            write = WRITES[type(effect)]
            try:
                write(writer, effect)
            except Refusal as refusal:
                refusals[index] = refusal.at(effect.span)
                writer.forget(effect)
            except Exception as error:
                if type(effect) in BUILT_IN:
                    raise  # a bug of ours, while an extension's bug only refuses its effect
                refusals[index] = extension_failed(type(effect).__name__, error, effect.span)
        formulas = None if schema is None else schema.formulas
        formula_faults = () if formulas is None else formulas.recompute(writer, self.is_computed)
        memory = self.memory if writer.memory is None else writer.memory.result()
        audio = self.audio if writer.mixer is None else writer.mixer.result()
        warnings = [warning for _, warning in writer.warnings] if writer.warnings else ()
        is_computed = True  # passed by position, which is faster
        state = State(writer.variables, self.turn_count, audio, schema, memory, is_computed)
        return Outcome(
            state, refusals, writer.edits, writer.by, writer.clamped, formula_faults, warnings
        )

    def fitted(self) -> "State":
        """The state with its numbers clamped to the schema's bounds.

        A variable whose value cannot be converted to its type gets its default.
        """
        return self._schema_check.fitted or self

    @property
    def mismatches(self) -> tuple[Diagnostic, ...]:
        """Warnings for the values that do not fit their variables' `schema`, up to 20.

        Only a state that was saved before that schema was written has any.
        """
        advice = phrase("it is kept until it is written")
        mismatches = self._schema_check.mismatches[:_MOST_MISMATCHES]
        return tuple(
            Diagnostic(each.code, each.message, None, "warning", advice) for each in mismatches
        )

    @cached_property
    def _schema_check(self) -> _SchemaCheck:
        mismatches: list[SchemaMismatch] = []
        if self.schema is None:
            return _SchemaCheck(None, mismatches)
        fitted = {}
        for variable in self.schema.variables:
            old = self.variables[variable.id]
            try:
                new = variable.restore(old, mismatches)
            except Refusal:
                new = variable.default
            if new is not old and not same(new, old):
                fitted[variable.id] = new
        if not fitted:
            return _SchemaCheck(None, mismatches)
        variables = FrozenDict(self.variables | fitted)
        return _SchemaCheck(attrs.evolve(self, variables=variables, is_computed=False), mismatches)

    def next_turn(self) -> "State":
        """The same state with `turn_count` one higher."""
        turn_count = self.turn_count + 1
        return State(
            self.variables, turn_count, self.audio, self.schema, self.memory, self.is_computed
        )

    def track_finished(self, track: str) -> "State":
        """The state once a track has played to its end: the next of its chain starts."""
        return self.apply([TrackFinished(track)]).state


@attrs.frozen(slots=False, repr=False)
class Outcome:
    """The result of `State.apply`: the new `state`, its `changes`, and the `refusals`."""

    state: State
    refusals: Mapping[int, Diagnostic] = attrs.field(hash=False)
    """Why each refused effect was not applied, by its index among the effects."""
    _edits: list[RawEdit] = attrs.field(hash=False)
    _by: Author
    clamped: Sequence[Effect] = attrs.field(default=(), eq=False)
    """The effects that a bound held back."""
    formula_faults: Sequence[Diagnostic] = attrs.field(default=(), eq=False)
    """A warning for each formula that these effects left with no result."""
    warnings: Sequence[Diagnostic] = attrs.field(default=(), eq=False)
    """Warnings about effects that were applied, but may be mistakes."""

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """The refusals, and then the warnings."""
        return (*self.refusals.values(), *self.warnings)

    @property
    def edits(self) -> list[StateEdit]:
        """The changes in the exact form that saves store and replay. Most hosts want `changes`."""
        return self.edits_of({})

    def edits_of(self, rules: Mapping[int, str]) -> list[StateEdit]:
        """The `edits`, marked with their rules. `rules` maps an effect's `id()` to a rule's id."""
        clamped = set(map(id, self.clamped))
        edits = []
        for kind, path, old, new, cause in self._edits:
            by: Author = "rule" if type(cause) is Computed else self._by
            rule = rules.get(id(cause))
            is_clamped = id(cause) in clamped
            edits.append(StateEdit(kind, path, old, new, cause.span, by, rule, is_clamped))
        return edits

    @property
    def changes(self) -> tuple[Change, ...]:
        """What changed, in order. A write that left its value as it was is not listed."""
        return tuple(edit.to_change() for edit in self.edits)

    def __repr__(self) -> str:
        return (
            f"Outcome(state={self.state}, changes={self.changes}, diagnostics={self.diagnostics})"
        )
