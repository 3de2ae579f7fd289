"""Writing one value: who may, what fits, and the edit that it leaves."""

from collections.abc import Callable, Mapping
from collections.abc import Set as AbstractSet
from random import Random
from typing import Any, Protocol

import attrs

from yumina.files.values import MISSING, FrozenDict, FrozenList, Missing, Value
from yumina.state.abridging import unabridged
from yumina.state.audio import AudioState, Mixer
from yumina.state.changes import Author, EditKind
from yumina.state.declarations import Variable
from yumina.state.draft import Container, VariablesDraft, index_in, nothing_at, put
from yumina.state.effects import Effect, Push, Set, Update
from yumina.state.fitting import Fitter, starting_value
from yumina.state.memory import Memory, MemoryDraft
from yumina.state.paths import Path, join_path, show
from yumina.state.refusals import Refusal, nested_too_deeply, read_only
from yumina.state.schema import Schema
from yumina.state.slips import check_new_key, check_replacement, doubt_new_key, find_new_key
from yumina.state.value_schema import ANYTHING, ValueSchema
from yumina.state.values import admit, is_number, same
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.limits import NESTING
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.suggestions import did_you_mean

RawEdit = tuple[EditKind, Path, Value, Value, Effect]
"""An edit before anyone has asked for it: kind, path, old, new, and its cause."""


class StartingValues(Protocol):
    """The state that a writer starts from."""

    @property
    def variables(self) -> FrozenDict: ...
    @property
    def turn_count(self) -> int: ...
    @property
    def audio(self) -> AudioState: ...
    @property
    def schema(self) -> Schema | None: ...
    @property
    def memory(self) -> Memory: ...


class Writer(VariablesDraft):
    """It may change the `open` variables, or with no `names` any."""

    mixer: Mixer | None = None
    granted: AbstractSet[str] = frozenset()
    memory: MemoryDraft | None = None
    moving: tuple[Value, int] = (None, 0)
    """The value that a move has taken, and the length of the path that it came from."""
    moving_from: ValueSchema | None = None
    """The schema at that path."""

    def __init__(self, before: StartingValues, by: Author, rng: Random | None = None) -> None:
        VariablesDraft.__init__(self, before.variables)
        self.before, self.by, self.rng = before, by, rng
        self.names = names = None if before.schema is None else before.schema.names
        self.edits: list[RawEdit] = []
        self.clamped: list[Effect] = []
        self.warnings: list[tuple[Effect, Diagnostic]] = []
        self.fitter = Fitter(by == "reply")
        self.schemas: Mapping[str, ValueSchema] = {} if names is None else names.schemas
        self.open: Mapping[str, Variable] = (
            {} if names is None else names.writable if by == "reply" else names.by_id
        )

    def forget(self, refused: Effect) -> None:
        """Drop what was noted of an effect before it was refused."""
        self.fitter.has_clamped = False
        while self.clamped and self.clamped[-1] is refused:
            self.clamped.pop()
        while self.warnings and self.warnings[-1][0] is refused:
            self.warnings.pop()

    def permit(self, path: Path) -> Path:
        """The path with its root as an id, if this writer may change that variable."""
        if len(path) > NESTING:
            raise nested_too_deeply()
        if path[0] in self.open or self.names is None:
            return path
        id = self.names.resolve(path[0])
        if id is None:
            message = phrase("the world has no variable `{name}`", name=excerpt(path[0]))
            raise Refusal(
                message, codes.UNKNOWN_VARIABLE, did_you_mean(self.names.nearest(path[0]))
            )
        if id not in self.open:
            raise read_only(id)
        return (id, *path[1:])

    def update(self, effect: Update, cause: Effect | None = None) -> None:
        """`cause` is the effect that this one is a step of, if any."""
        path = effect.path
        variable = self.open.get(path[0])
        if variable is None or len(path) > NESTING:
            path = self.permit(path)
            variable = self.open.get(path[0])
        if variable is not None and len(path) == 1:
            self.update_variable(effect, variable, cause or effect)
            return
        old = self.look_up(path, isinstance(effect, Set))
        if path[0] in self.schemas:
            self._update_under_schema(path, old, effect, cause or effect)
            return
        new = self.admit(effect.update(None if old is MISSING else old), path)
        if type(old) is not int or type(new) is not int:
            new = self.without_markers(new, old)
            self.check_slips(path, old, new, effect)
        self.replace(path, old, new, cause or effect)

    def _update_under_schema(
        self, path: Path, old: Value | Missing, effect: Update, cause: Effect
    ) -> None:
        is_missing = old is MISSING or old is None
        if is_missing and self.write_into_defaults(Writer.update, effect, cause):
            return
        wanted = effect.update(None if old is MISSING else old)
        written = effect.written if wanted is effect.value else None
        if not is_number(wanted):  # a number is admitted once it is clamped
            wanted = self.without_markers(self.admit(wanted, path), old)
        new = self.fit(path, old, wanted, cause, written)
        if old is MISSING or isinstance(old, Container) or type(old) is not type(new):
            self.check_slips(path, old, new, effect)
        self.replace(path, old, new, cause)

    def write_into_defaults(
        self, apply: Callable[["Writer", Any], None], effect: Update, cause: Effect
    ) -> bool:
        """Under a schema, `apply` a write that starts from a missing value. Says if this was one.

        It is made on the side, on the schema's defaults, and the whole result is then checked.
        """
        path = self.permit(effect.path)
        if path[0] not in self.schemas:
            return False
        is_set = isinstance(effect, Set)
        ways = (path[:length] for length in range(1, len(path) + (not is_set)))
        start = next((way for way in ways if self.look_up(way, is_set) in (MISSING, None)), None)
        if start is None:
            return False
        held = starting_value(self.schema_at(start), path[len(start) :])
        name = join_path(start)  # so that a refusal names the whole path
        scratch = Writer(self.before, self.by, self.rng)
        scratch.names, scratch.open, scratch.schemas = None, {}, {}
        scratch.variables = FrozenDict() if held is MISSING else FrozenDict({name: held})
        effect = attrs.evolve(effect, path=(name, *path[len(start) :]))
        apply(scratch, _as_text_if_needed(effect, self.schemas[path[0]].at(path[1:])))
        old = self.look_up(start, is_set)
        new = self.fit(start, old, admit(scratch.variables[name], room_at(start)), cause)
        self.check_slips(start, old, new, effect)
        self.replace(start, old, new, cause)
        return True

    def schema_at(self, path: Path) -> ValueSchema:
        """The schema at a path whose holder exists. Refuses one that may not be written."""
        id = path[0]
        if id not in self.schemas:
            return ANYTHING
        return self.fitter.schema_for_write(self.schemas[id], self.variables[id], path)

    def fit(
        self,
        path: Path,
        old: Value | Missing,
        new: object,
        cause: Effect,
        written: str | None = None,
    ) -> Value:
        """A value as the schema at its path has it. With no `old`, it is a new key or item."""
        schema, fitter = self.schema_at(path), self.fitter
        if old is MISSING and type(holder := self.look_up(path[:-1])) is FrozenList:
            fitter.check_growth(self.schema_at(path[:-1]), holder, path[:-1])
        if new is self.moving[0] and schema is self.moving_from:
            return self.moving[0]  # it fits as it did, with its read-only members
        value = fitter.fit(schema, new, old, path, written)
        self._note_clamp(cause)
        return value

    def without_markers(self, new: Value, old: Value | Missing) -> Value:
        """A model that writes back what its prompt showed must not lose what that left out."""
        return unabridged(new, old) if self.by == "reply" and new is not self.moving[0] else new

    def check_slips(self, path: Path, old: Value | Missing, new: Value, effect: Effect) -> None:
        if self.by != "reply" or self.names is None:
            return
        schema = self.schemas.get(path[0], ANYTHING)
        if old is not MISSING:
            is_typed = (schema.at(path[1:]) or ANYTHING).types
            check_replacement(path, old, new, effect, is_typed=bool(is_typed))
        elif key := find_new_key(self.variables, path, schema):
            check_new_key(key, new, effect)
            if warning := doubt_new_key(key, self.before.variables, effect):
                self.warnings.append((effect, warning))

    def update_variable(self, effect: Update, variable: Variable, cause: Effect) -> None:
        id = variable.id
        old: Value = self.variables.get(id)
        wanted = effect.update(old)
        schema = variable.model_schema if self.by == "reply" else variable.value_schema
        written = effect.written if wanted is effect.value else None
        if variable.type == "json":
            wanted = variable.admit_json(wanted, old)
        if type(wanted) is not int and isinstance(wanted, (str, FrozenDict, FrozenList)):
            wanted = self.without_markers(wanted, old)
        new = self.fitter.fit(schema, wanted, old, (id,), written)
        if new is not wanted:
            self._note_clamp(cause)
        if old != new or not same(old, new):
            if old is True and variable.once_true and self.by != "host":
                message = phrase("`{name}` stays true once it is true", name=excerpt(id))
                raise Refusal(message, codes.READ_ONLY)
            if variable.type == "json" and isinstance(old, Container) and self.by == "reply":
                check_replacement((id,), old, new, effect, is_typed=bool(schema.types))
            dict.__setitem__(self.variables, id, new)
            self.edits.append(("changed", (id,), old, new, cause))

    def _note_clamp(self, cause: Effect) -> None:
        if self.fitter.has_clamped:
            self.fitter.has_clamped = False
            self.clamped.append(cause)

    def admit(self, value: object, path: Path) -> Value:
        """A value that is only moving, and no deeper, needs neither a check nor a copy."""
        moving, depth = self.moving
        return moving if value is moving and len(path) <= depth else admit(value, room_at(path))

    def replace(self, path: Path, old: Value | Missing, new: Value, cause: Effect) -> None:
        if old is MISSING:
            self.add(path, new, cause)
        elif old != new or not same(old, new):
            put(self.parent_of(path), path[-1], new)
            self.edits.append(("changed", path, old, new, cause))

    def add(self, path: Path, new: Value, cause: Effect) -> None:
        parent = self.parent_of(path)
        if type(parent) is FrozenList:
            index = index_in(parent, path[-1])
            list.insert(parent, index, new)
            self.edits.append(("inserted", (*path[:-1], str(index)), None, new, cause))
        else:
            put(parent, path[-1], new)
            self.edits.append(("added", path, None, new, cause))

    def take(self, path: Path, cause: Effect) -> tuple[Container, Value]:
        """Remove a list's item. An object's key is only blanked, to keep its place for an undo."""
        if len(path) == 1 and self.names is not None:
            message = phrase("`{name}` is a variable, and cannot be removed", name=show(path))
            raise Refusal(message, help=phrase("set it to an empty value instead"))
        old = self.look_up(path)
        if old is MISSING:
            raise nothing_at(path)
        if path[0] in self.schemas:
            self._check_removal(path, old)
        parent = self.parent_of(path)
        if type(parent) is FrozenList:
            list.pop(parent, int(path[-1]))
        else:
            dict.__setitem__(parent, path[-1], MISSING)
        self.edits.append(("removed", path, old, None, cause))
        return parent, old

    def _check_removal(self, path: Path, old: Value) -> None:
        holder, is_item = self.schema_at(path[:-1]), type(self.look_up(path[:-1])) is FrozenList
        if self.by == "reply" and (holder.read_only or (is_item and holder.item.read_only)):
            raise read_only(show(path))
        if not is_item:
            self.fitter.check_removal(holder, old, path)


def _as_text_if_needed(effect: Update, schema: ValueSchema | None) -> Update:
    """A string takes `3.50` as it was written, and only the effect knows how that was."""
    if schema is not None and isinstance(effect, Push):
        schema = schema.item
    is_value = isinstance(effect, Set | Push) and effect.written is not None
    if is_value and schema and schema.types == ("string",):
        return attrs.evolve(effect, value=effect.written)
    return effect


def room_at(path: Path) -> int:
    """How many levels of containers a value at this path may have."""
    if len(path) > NESTING + 1:
        raise nested_too_deeply()
    return NESTING + 1 - len(path)
