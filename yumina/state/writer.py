"""Writing one value: who may, what fits, and the edit that it leaves."""

from collections.abc import Mapping
from collections.abc import Set as AbstractSet
from random import Random
from typing import Protocol

from yumina.files.values import MISSING, FrozenDict, FrozenList, Missing, Value
from yumina.state.abridging import unabridged
from yumina.state.audio import AudioState, Mixer
from yumina.state.changes import Author, EditKind
from yumina.state.declarations import Variable
from yumina.state.draft import Container, Draft, index_in, nothing_at, put
from yumina.state.effects import Effect, Set, Update
from yumina.state.memory import Memory, MemoryDraft
from yumina.state.paths import Path, show
from yumina.state.refusals import Refusal, nested_too_deeply, read_only
from yumina.state.schema import Schema
from yumina.state.slips import check_new_key, check_replacement
from yumina.state.values import admit, same
from yumina.syntax import codes
from yumina.syntax.limits import NESTING
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.suggestions import did_you_mean

RawEdit = tuple[EditKind, Path, Value, Value, Effect]
"""An edit before anyone has asked for it: kind, path, old, new, and its cause."""


class Before(Protocol):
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


class Writer(Draft):
    """It may change the `open` variables, or with no `names` any."""

    mixer: Mixer | None = None
    granted: AbstractSet[str] = frozenset()
    memory: MemoryDraft | None = None
    moving: tuple[Value, int] = (None, 0)
    """The value that a move has taken, and the length of the path that it came from."""

    def __init__(self, before: Before, by: Author, rng: Random | None = None) -> None:
        Draft.__init__(self, before.variables)
        self.before, self.by, self.rng = before, by, rng
        self.names = names = None if before.schema is None else before.schema.names
        self.edits: list[RawEdit] = []
        self.clamped: list[Effect] = []
        self.open: Mapping[str, Variable] = (
            {} if names is None else names.writable if by == "reply" else names.by_id
        )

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
        new = self.admit(effect.update(None if old is MISSING else old), path)
        if type(old) is not int or type(new) is not int:
            new = self.without_markers(new, old)
            self.check_slips(path, old, new, effect)
        self.replace(path, old, new, cause or effect)

    def without_markers(self, new: Value, old: Value | Missing) -> Value:
        """A model that writes back what its prompt showed must not lose what that left out."""
        return unabridged(new, old) if self.by == "reply" and new is not self.moving[0] else new

    def check_slips(self, path: Path, old: Value | Missing, new: Value, effect: Effect) -> None:
        if self.by != "reply" or self.names is None:
            return
        if old is MISSING:
            check_new_key(self.variables, path, new, effect)
        else:
            check_replacement(path, old, new, effect)

    def update_variable(self, effect: Update, variable: Variable, cause: Effect) -> None:
        id = variable.id
        old: Value = self.variables.get(id)
        wanted = effect.update(old)
        new = variable.fit(wanted, old, effect.written if wanted is effect.value else None)
        if new is not wanted and variable.is_out_of_bounds(wanted):
            self.clamped.append(cause)
        if type(new) is not int:
            new = self.without_markers(new, old)
        if old != new or not same(old, new):
            if old is True and variable.once_true and self.by != "host":
                message = phrase("`{name}` stays true once it is true", name=excerpt(id))
                raise Refusal(message, codes.READ_ONLY)
            if variable.type == "json" and isinstance(old, Container) and self.by == "reply":
                check_replacement((id,), old, new, effect)
            dict.__setitem__(self.variables, id, new)
            self.edits.append(("changed", (id,), old, new, cause))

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
        parent = self.parent_of(path)
        if type(parent) is FrozenList:
            list.pop(parent, int(path[-1]))
        else:
            dict.__setitem__(parent, path[-1], MISSING)
        self.edits.append(("removed", path, old, None, cause))
        return parent, old


def room_at(path: Path) -> int:
    """How many levels of containers a value at this path may have."""
    if len(path) > NESTING + 1:
        raise nested_too_deeply()
    return NESTING + 1 - len(path)
