"""`Writer`, which checks and makes each edit of one `State.apply`.

The functions of `writes.py` say what each effect does. They call a writer, which decides whether
the author may write the path, fits the value to its schema, and logs the edit.
"""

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
from yumina.state.schema import Names, Schema
from yumina.state.value_schema import ANYTHING, ValueSchema
from yumina.state.values import admit, is_number, same
from yumina.state.write_faults import check_new_key, check_replacement, find_new_key, warn_of_typo
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.limits import NESTING
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.suggestions import did_you_mean

RawEdit = tuple[EditKind, Path, Value, Value, Effect]
"""An edit's kind, path, old value, new value and causing effect.

It is a plain tuple for speed. `Outcome` makes a `StateEdit` of it only when asked.
"""


class StartingValues(Protocol):
    """What a writer reads of the `State` that it starts from, whose module imports this one."""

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
    """A draft of the state `before`, which checks and logs the writes of one author, `by`.

    A method that cannot make its write raises `Refusal`. Where one takes a `cause`, that is the
    effect to which the edit is credited.
    """

    names: Names | None
    """The world's variables. With no world this is `None`, and any variable may be written."""
    writable: Mapping[str, Variable]
    """The variables that this author may change, by id."""
    schemas: Mapping[str, ValueSchema]
    """The `schema` of each json variable that has one, by id."""

    # Most writers never set these, so they are defaults on the class and cost nothing.
    granted: AbstractSet[str] = frozenset()
    mixer: Mixer | None = None
    memory: MemoryDraft | None = None
    moved_value: Value = None
    """The value that a `Move` has taken out. It was checked where it stood before."""
    moved_from_depth: int = 0
    """The length of the path that `moved_value` came from."""
    moved_from_schema: ValueSchema | None = None
    """The schema at that path."""

    def __init__(self, before: StartingValues, by: Author, rng: Random | None = None) -> None:
        VariablesDraft.__init__(self, before.variables)
        self.before = before
        self.by = by
        self.rng = rng
        self.edits: list[RawEdit] = []
        self.clamped: list[Effect] = []
        self.warnings: list[tuple[Effect, Diagnostic]] = []
        self.fitter = Fitter(by == "reply")
        if before.schema is None:
            self.names = None
            self.schemas = {}
            self.writable = {}
        else:
            names = self.names = before.schema.names
            self.schemas = names.schemas
            self.writable = names.writable if by == "reply" else names.by_id

    def forget(self, refused: Effect) -> None:
        """Drop the clamps and warnings that were noted for an effect before it was refused."""
        self.fitter.has_clamped = False
        while self.clamped and self.clamped[-1] is refused:
            self.clamped.pop()
        while self.warnings and self.warnings[-1][0] is refused:
            self.warnings.pop()

    def permit(self, path: Path) -> Path:
        """Check that the author may change a path's variable, and return the path under its id."""
        if len(path) > NESTING:
            raise nested_too_deeply()
        if path[0] in self.writable or self.names is None:
            return path
        id = self.names.resolve(path[0])
        if id is None:
            message = phrase("the world has no variable `{name}`", name=excerpt(path[0]))
            raise Refusal(
                message, codes.UNKNOWN_VARIABLE, did_you_mean(self.names.nearest(path[0]))
            )
        if id not in self.writable:
            raise read_only(id)
        return (id, *path[1:])

    def update(self, effect: Update, cause: Effect | None = None) -> None:
        """Apply an update. `cause` is the effect that this update is a step of, if any."""
        path = effect.path
        variable = self.writable.get(path[0])
        if variable is None or len(path) > NESTING:
            path = self.permit(path)
            variable = self.writable.get(path[0])
        if variable is not None and len(path) == 1:
            self.update_variable(effect, variable, cause or effect)
            return
        old = self.look_up(path, isinstance(effect, Set))
        if path[0] in self.schemas:
            self._update_under_schema(path, old, effect, cause or effect)
            return
        new = self.admit(effect.update(None if old is MISSING else old), path)
        if type(old) is not int or type(new) is not int:  # the common case needs neither check
            new = self.without_markers(new, old)
            self.check_model_faults(path, old, new, effect)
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
            self.check_model_faults(path, old, new, effect)
        self.replace(path, old, new, cause)

    def write_into_defaults(
        self, apply: Callable[["Writer", Any], None], effect: Update, cause: Effect
    ) -> bool:
        """Apply a write whose target is missing or null, starting from its schema's defaults.

        Returns false, having done nothing, if the variable has no schema or the target exists.
        Otherwise `apply` makes the write in a scratch writer that holds only the defaults, and the
        whole result is then fitted and stored.
        """
        path = self.permit(effect.path)
        if path[0] not in self.schemas:
            return False
        is_set = isinstance(effect, Set)
        # A `Set` replaces the last segment whatever is there, so only its containers matter.
        longest = len(path) - 1 if is_set else len(path)
        for length in range(1, longest + 1):
            start = path[:length]
            if self.look_up(start, may_append=is_set) in (MISSING, None):
                break
        else:
            return False
        held = starting_value(self.schema_at(start), path[len(start) :])
        name = join_path(start)  # so that a refusal names the whole path
        scratch = Writer(self.before, self.by, self.rng)
        scratch.names = None
        scratch.writable = {}
        scratch.schemas = {}
        scratch.variables = FrozenDict() if held is MISSING else FrozenDict({name: held})
        effect = attrs.evolve(effect, path=(name, *path[len(start) :]))
        apply(scratch, _as_text_if_needed(effect, self.schemas[path[0]].at(path[1:])))
        old = self.look_up(start, is_set)
        new = self.fit(start, old, admit(scratch.variables[name], room_at(start)), cause)
        self.check_model_faults(start, old, new, effect)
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
        """The value `new`, fitted to the schema at its path. If `old` is `MISSING`, it is added."""
        schema = self.schema_at(path)
        if old is MISSING and type(holder := self.look_up(path[:-1])) is FrozenList:
            self.fitter.check_growth(self.schema_at(path[:-1]), holder, path[:-1])
        if new is self.moved_value and schema is self.moved_from_schema:
            return self.moved_value  # it fits as it did, with its read-only members
        value = self.fitter.fit(schema, new, old, path, written)
        self._note_clamp(cause)
        return value

    def without_markers(self, new: Value, old: Value | Missing) -> Value:
        """A reply's value, with each marker that its prompt showed turned back into the old value.

        See `abridging.py`. Other authors' values are returned as they are.
        """
        if self.by == "reply" and new is not self.moved_value:
            return unabridged(new, old)
        return new

    def check_model_faults(
        self, path: Path, old: Value | Missing, new: Value, effect: Effect
    ) -> None:
        """Run the checks of `write_faults.py`, if this is a reply's write under a world."""
        if self.by != "reply" or self.names is None:
            return
        schema = self.schemas.get(path[0], ANYTHING)
        if old is not MISSING:
            is_typed = (schema.at(path[1:]) or ANYTHING).types
            check_replacement(path, old, new, effect, is_typed=bool(is_typed))
        elif key := find_new_key(self.variables, path, schema):
            check_new_key(key, new, effect)
            if warning := warn_of_typo(key, self.before.variables, effect):
                self.warnings.append((effect, warning))

    def update_variable(self, effect: Update, variable: Variable, cause: Effect) -> None:
        """Apply an update to a whole declared variable. The caller has checked the access rules."""
        id = variable.id
        old: Value = self.variables.get(id)
        wanted = effect.update(old)
        schema = variable.model_schema if self.by == "reply" else variable.value_schema
        new: Value
        if type(wanted) is int and variable.type == "number" and wanted in schema.free_integers:
            new = wanted  # most writes: an integer within its bounds needs no fitting
        else:
            written = effect.written if wanted is effect.value else None
            if variable.type == "json":
                wanted = variable.admit_json(wanted, old)
            if type(wanted) is not int and isinstance(wanted, (str, FrozenDict, FrozenList)):
                wanted = self.without_markers(wanted, old)
            new = self.fitter.fit(schema, wanted, old, (id,), written)
            if new is not wanted:
                self._note_clamp(cause)
        if old != new or not same(old, new):  # `!=` is the quick test; `same` tells true from 1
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
        """A checked, read-only copy of a value that is to be stored at a path."""
        if value is self.moved_value and len(path) <= self.moved_from_depth:
            return self.moved_value  # it goes no deeper, so it needs neither a check nor a copy
        return admit(value, room_at(path))

    def replace(self, path: Path, old: Value | Missing, new: Value, cause: Effect) -> None:
        """Store a checked value over `old`, and log the edit if it differs."""
        if old is MISSING:
            self.add(path, new, cause)
        elif old != new or not same(old, new):
            put(self.parent_of(path), path[-1], new)
            self.edits.append(("changed", path, old, new, cause))

    def add(self, path: Path, new: Value, cause: Effect) -> None:
        """Store a checked value as a new key or a new item of a list, and log the edit."""
        parent = self.parent_of(path)
        if type(parent) is FrozenList:
            index = index_in(parent, path[-1])
            list.insert(parent, index, new)
            self.edits.append(("inserted", (*path[:-1], str(index)), None, new, cause))
        else:
            put(parent, path[-1], new)
            self.edits.append(("added", path, None, new, cause))

    def take(self, path: Path, cause: Effect) -> tuple[Container, Value]:
        """Remove the value at a path and log the edit. Returns its container and the value.

        An object's key is only set to `MISSING`, so that a refused move can put the value back in
        its place. The caller must delete the key.
        """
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
        holder = self.schema_at(path[:-1])
        is_item = type(self.look_up(path[:-1])) is FrozenList
        if self.by == "reply" and (holder.read_only or (is_item and holder.item.read_only)):
            raise read_only(show(path))
        if not is_item:
            self.fitter.check_removal(holder, old, path)


def _as_text_if_needed(effect: Update, schema: ValueSchema | None) -> Update:
    """The effect with its operand as it was spelt, if the schema takes only a string.

    So `3.50` is stored as "3.50" and not as "3.5".
    """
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
