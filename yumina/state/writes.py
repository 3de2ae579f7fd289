"""Applying writes. Each one checks everything before it changes anything."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from random import Random
from typing import Any

from yumina.state.changes import Author, EditKind
from yumina.state.declarations import Variable
from yumina.state.draft import Container, Draft, index_in, nothing_at, put
from yumina.state.effects import (
    Append,
    Delete,
    Effect,
    Insert,
    Merge,
    Move,
    Push,
    RandomUpdate,
    Remove,
    Set,
    StatefulEffect,
    Unreadable,
    Update,
)
from yumina.state.paths import LIST_END, Path, show
from yumina.state.refusals import Refusal, nested_too_deeply, unknown_effect, wrong_type
from yumina.state.schema import Names
from yumina.state.values import (
    MISSING,
    FrozenDict,
    FrozenList,
    Missing,
    Value,
    admit,
    is_number,
    same,
    to_literal,
    to_text,
)
from yumina.syntax.limits import NESTING
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.suggestions import did_you_mean

RawEdit = tuple[EditKind, Path, Value, Value, Effect]
"""An edit before anyone has asked for it: kind, path, old, new, and its cause."""

_NO_VARIABLES: Mapping[str, Variable] = {}


class _Result(Update):
    def update(self, old: Value) -> Any:
        return self.value


class Computed(Set):
    """The cause of a formula's change."""

    __slots__ = ()


class Writer(Draft):
    __slots__ = ("_by", "_moving", "_names", "_open", "_rng", "clamped", "records")

    def __init__(
        self, variables: FrozenDict, names: Names | None, by: Author, rng: Random | None
    ) -> None:
        Draft.__init__(self, variables)
        self._rng = rng
        self.records: list[RawEdit] = []
        self.clamped: list[Effect] = []
        self._names = names
        self._by = by
        self._moving: tuple[Value, int] = (None, 0)
        self._open = (
            _NO_VARIABLES if names is None else names.writable if by == "reply" else names.by_id
        )

    def limit_to(self, variables: Mapping[str, Variable]) -> None:
        self._open = variables

    def compute(self, variable: Variable, value: Value) -> bool:
        """Write a formula's result, and say if that changed anything."""
        count, by, self._by = len(self.records), self._by, "rule"
        with suppress(Refusal):
            effect = Computed(variable.id, value)
            self._update_variable(effect, variable, effect)
        self._by = by
        return len(self.records) > count

    def _permit(self, path: Path) -> Path:
        """The path with its root as an id, if this writer may change that variable."""
        if len(path) > NESTING:
            raise nested_too_deeply()
        if path[0] in self._open or self._names is None:
            return path
        id = self._names.resolve(path[0])
        if id is None:
            message = phrase("the world has no variable `{name}`", name=excerpt(path[0]))
            raise Refusal(message, "unknown-variable", did_you_mean(self._names.nearest(path[0])))
        if id not in self._open:
            raise Refusal(phrase("a reply may not change `{name}`", name=excerpt(id)), "read-only")
        return (id, *path[1:])

    def update(self, effect: Update) -> None:
        path = effect.path
        variable = self._open.get(path[0])
        if variable is None or len(path) > 1:
            path = self._permit(path)
            variable = self._open.get(path[0]) if len(path) == 1 else None
        if variable is None:
            self._update_leaf(effect, path, effect)
        else:
            self._update_variable(effect, variable, effect)

    def _update_variable(self, effect: Update, variable: Variable, cause: Effect) -> None:
        id = variable.id
        old: Value = self.variables.get(id)
        wanted = effect.update(old)
        new = variable.fit(wanted, old, effect.written if wanted is effect.value else None)
        if new is not wanted and variable.is_out_of_bounds(wanted):
            self.clamped.append(cause)
        if old != new or not same(old, new):
            if old is True and variable.once_true and self._by != "host":
                message = phrase("`{name}` stays true once it is true", name=excerpt(id))
                raise Refusal(message, "read-only")
            if (
                type(old) is not type(new)
                and type(old) in _CONTAINERS
                and self._by == "reply"
                and (old or type(effect) is Insert)
            ):
                raise _would_change_kind(id, old, new)
            dict.__setitem__(self.variables, id, new)
            self.records.append(("changed", (id,), old, new, cause))

    def _update_leaf(self, effect: Update, path: Path, cause: Effect) -> None:
        old = self.look_up(path, may_append=isinstance(effect, Set))
        new = self._admit(effect.update(None if old is MISSING else old), path)
        self._replace(path, old, new, cause)

    def _replace(self, path: Path, old: Value | Missing, new: Value, cause: Effect) -> None:
        if old is MISSING:
            self._add(path, new, cause)
        elif old != new or not same(old, new):
            put(self.parent_of(path), path[-1], new)
            self.records.append(("changed", path, old, new, cause))

    def _admit(self, value: object, path: Path) -> Value:
        """A value that is only moving, and no deeper, needs neither a check nor a copy."""
        moving, depth = self._moving
        return moving if value is moving and len(path) <= depth else admit(value, room_at(path))

    def _add(self, path: Path, new: Value, cause: Effect) -> None:
        parent = self.parent_of(path)
        if type(parent) is FrozenList:
            index = index_in(parent, path[-1])
            list.insert(parent, index, new)
            self.records.append(("inserted", (*path[:-1], str(index)), None, new, cause))
        else:
            put(parent, path[-1], new)
            self.records.append(("added", path, None, new, cause))

    def _target(self, effect: Update, example: Value) -> tuple[Path, Value | Missing]:
        """The path of an effect and what it holds, which is like `example` or is missing."""
        path = self._permit(effect.path)
        old = self.look_up(path)
        if old is not MISSING and old is not None and type(old) is not type(example):
            raise wrong_type(effect.op, example, old)
        return path, old

    def roll(self, effect: RandomUpdate) -> None:
        path = self._permit(effect.path)
        old = self.look_up(path)
        self._rng = self._rng or Random()
        result = _Result(path, effect.roll(None if old is MISSING else old, self._rng))
        if len(path) == 1 and path[0] in self._open:
            self._update_variable(result, self._open[path[0]], effect)
        else:
            self._update_leaf(result, path, effect)

    def keep(self, effect: StatefulEffect) -> None:
        variable = effect.variable
        if self._names is not None and variable.id in self._names.by_id:
            message = phrase("the world has a variable `{name}` of its own", name=variable.id)
            raise Refusal(message, "read-only", phrase("rename it, or the extension's state"))
        old = self.variables.get(variable.id, variable.default)
        new = variable.fit(effect.update(old), None)
        self._replace((variable.id,), self.variables.get(variable.id, MISSING), new, effect)

    def append(self, effect: Append) -> None:
        path = self._target(effect, "")[0]
        if effect.value is None or effect.value is MISSING or isinstance(effect.value, dict | list):
            raise _wrong_operand(effect, "")
        added = effect.written or to_text(admit(effect.value))
        if added or type(self.look_up(path)) is not str:
            self.extend_text(path, added)
            self.records.append(("appended", path, None, added, effect))

    def push(self, effect: Push) -> None:
        path, _ = self._target(effect, _A_LIST)
        path = (*path, LIST_END)
        self._add(path, admit(effect.value, room_at(path)), effect)

    def merge(self, effect: Merge) -> None:
        path, held = self._target(effect, _AN_OBJECT)
        if not isinstance(effect.value, dict):
            raise _wrong_operand(effect, _AN_OBJECT)
        members = admit(effect.value, room_at(path))
        if type(held) is not FrozenDict:
            self._replace(path, held, members, effect)
            return
        for member, new in list(effect.members(path, held, members)):
            self._replace(member, self.look_up(member), new, effect)

    def insert(self, effect: Insert, cause: Effect | None = None) -> None:
        path, cause = self._permit(effect.path), cause or effect
        if len(path) == 1 and path[0] in self._open:
            self._update_variable(effect, self._open[path[0]], cause)
        elif type(self.look_up(path[:-1], may_append=True)) is FrozenList:
            self.look_up(path, may_append=True)
            self._add(path, self._admit(effect.value, path), cause)
        else:
            self._update_leaf(effect, path, cause)

    def delete(self, effect: Delete) -> None:
        path = self._permit(effect.path)
        if isinstance(effect, Remove):
            path = self._removed_by(effect, path)
        elif effect.value is not MISSING:
            path = (*path, self._member_named(effect, path))
        parent, _ = self._take(path, effect)
        if type(parent) is FrozenDict:
            dict.__delitem__(parent, path[-1])

    def _removed_by(self, effect: Remove, path: Path) -> Path:
        holder, named = self.look_up(path), effect.value
        if type(holder) is FrozenList and (index := _index_of(named, holder)) is not None:
            return (*path, index)
        names_member = type(holder) in _CONTAINERS and (type(named) is str or is_number(named))
        return (*path, self._member_named(effect, path)) if names_member else path

    def _member_named(self, effect: Delete, path: Path) -> str:
        holder, named = self.look_up(path), effect.value
        if holder is MISSING or holder is None:
            raise nothing_at(path)
        if type(holder) is FrozenDict:
            if isinstance(named, dict | list):
                raise _wrong_operand(effect, "")
            return effect.written or (named if isinstance(named, str) else to_literal(named))
        if type(holder) is not FrozenList:
            message = phrase(
                "`delete` works on an object or a list, not on {found}", found=describe(holder)
            )
            raise Refusal(message)
        if is_number(named):
            return to_literal(admit(named))
        if (index := _index_of(named, holder)) is not None:
            return index
        message = phrase(
            "`{path}` holds no {item}", path=show(path), item=excerpt(to_literal(admit(named)))
        )
        raise Refusal(message, "missing-path")

    def _take(self, path: Path, cause: Effect) -> tuple[Container, Value]:
        """Remove a list's item. An object's key is only blanked, to keep its place for an undo."""
        if len(path) == 1 and self._names is not None:
            advice = phrase("set it to an empty value instead")
            message = phrase("`{name}` is a variable, and cannot be removed", name=show(path))
            raise Refusal(message, help=advice)
        old = self.look_up(path)
        if old is MISSING:
            raise nothing_at(path)
        parent = self.parent_of(path)
        if type(parent) is FrozenList:
            list.pop(parent, int(path[-1]))
        else:
            dict.__setitem__(parent, path[-1], MISSING)
        self.records.append(("removed", path, old, None, cause))
        return parent, old

    def refuse(self, effect: Unreadable) -> None:
        raise unknown_effect(effect.data.get("op"))

    def move(self, effect: Move) -> None:
        source = self._permit(effect.source)
        if self._permit(effect.path)[:-1][: len(source)] == source:
            raise Refusal(phrase("`{path}` cannot move into itself", path=show(source)))
        parent, value = self._take(source, effect)
        self.release(value)
        self._moving = value, len(source)
        insert = Insert(effect.path)
        object.__setattr__(insert, "value", value)  # its converter would copy the value
        try:
            self.insert(insert, effect)
        except Refusal:
            self.records.pop()
            if type(parent) is FrozenList:
                list.insert(parent, int(source[-1]), value)
            else:
                put(parent, source[-1], value)
            raise
        if type(parent) is FrozenDict and parent[source[-1]] is MISSING:
            dict.__delitem__(parent, source[-1])


_CONTAINERS = (FrozenList, FrozenDict)
_A_LIST, _AN_OBJECT = FrozenList(), FrozenDict()
_METHODS: dict[type[Effect], Callable[[Writer, Any], None]] = {
    Update: Writer.update,
    RandomUpdate: Writer.roll,
    StatefulEffect: Writer.keep,
    Append: Writer.append,
    Push: Writer.push,
    Merge: Writer.merge,
    Insert: Writer.insert,
    Delete: Writer.delete,
    Move: Writer.move,
    Unreadable: Writer.refuse,
}


@cache
def method_for(effect_class: type) -> Callable[[Writer, Any], None] | None:
    """How effects of a class are written, if they are writes at all."""
    if not issubclass(effect_class, Effect):
        raise TypeError(f"expected an effect, got {effect_class.__name__}")
    return next((_METHODS[base] for base in effect_class.__mro__ if base in _METHODS), None)


def _index_of(item: Value, items: FrozenList) -> str | None:
    return next((str(n) for n, each in enumerate(items) if each == item and same(each, item)), None)


def room_at(path: Path) -> int:
    """How many levels of containers a value at this path may have."""
    if len(path) > NESTING + 1:
        raise nested_too_deeply()
    return NESTING + 1 - len(path)


def _would_change_kind(id: str, old: Value, new: Value) -> Refusal:
    message = phrase(
        "`{name}` holds {expected}, not {found}",
        name=excerpt(id),
        expected=describe(old),
        found=describe(new),
    )
    return Refusal(message, help=phrase("`push` adds to a list, and `merge` to an object"))


def _wrong_operand(effect: Update, example: Value) -> Refusal:
    message = phrase(
        "`{operation}` needs {expected}, not {found}",
        operation=effect.op,
        expected=describe(example),
        found=describe(None if effect.value is MISSING else effect.value),
    )
    return Refusal(message)
