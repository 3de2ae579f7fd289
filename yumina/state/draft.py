"""The variables while effects are applied: each container is copied once, on its first write.

A draft changes its own copies through the methods of `dict` and `list`, which the frozen
containers hide from everyone else.
"""

from typing import Any

from yumina.files.values import MISSING, FrozenDict, FrozenList, Missing, Value
from yumina.state.changes import StateEdit
from yumina.state.paths import LIST_END, Path, show, to_index
from yumina.state.refusals import Refusal
from yumina.state.values import to_text
from yumina.syntax import codes
from yumina.syntax.messages import describe, excerpt, phrase

Container = FrozenDict | FrozenList


class VariablesDraft:
    def __init__(self, variables: FrozenDict) -> None:
        self.variables = FrozenDict(variables)
        # Holding the copies keeps their ids from being used again.
        self._owned: dict[int, Container] = {}

    def look_up(self, path: Path, may_append: bool = False) -> Value | Missing:
        """The value at a path, or `MISSING`. Refuses a path that a write could not create."""
        value: Value | Missing = self.variables
        for depth, segment in enumerate(path):
            if type(value) is FrozenDict:
                value = value.get(segment, MISSING)
            elif type(value) is FrozenList:
                index = len(value) if segment == LIST_END else to_index(segment)
                if index is None:
                    raise _not_an_index(path, depth)
                if index >= len(value) + may_append:
                    raise nothing_at(path[: depth + 1])
                value = value[index] if index < len(value) else MISSING
            elif value is not MISSING and value is not None:
                raise _through_scalar(path, depth, value)
            elif segment == LIST_END and not may_append:
                raise nothing_at(path[: depth + 1])
            else:
                value = MISSING
        return value

    def parent_of(self, path: Path) -> Container:
        """The draft's own copy of what holds a path that `look_up` has accepted."""
        parent: Container = self.variables
        owned = self._owned
        for depth, segment in enumerate(path[:-1], 1):
            child: Any  # `look_up` has seen that it is a container, null or missing
            if type(parent) is FrozenDict:
                child = parent.get(segment)
            else:
                index = index_in(parent, segment)
                child = parent[index] if index < len(parent) else None
            if id(child) not in owned:
                if child is None or child is MISSING:
                    child = FrozenList() if path[depth] == LIST_END else FrozenDict()
                else:
                    child = type(child)(child)
                owned[id(child)] = child
                put(parent, segment, child)
            parent = child
        return parent

    def extend_text(self, path: Path, added: str) -> None:
        text = self.look_up(path)
        text = text if type(text) is str else ""
        parent = self.parent_of(path)
        # With no other reference, CPython grows the string in place, so many appends stay linear.
        put(parent, path[-1], None)
        text += added
        put(parent, path[-1], text)

    def redo(self, edit: StateEdit) -> Value:
        """Make a recorded edit, and return what it replaced. Refuses one that cannot be made."""
        kind, path, _, new = edit[:4]
        if kind == "appended":
            self.extend_text(path, to_text(new))
            return None
        if kind == "inserted":
            items = self.look_up(path[:-1], may_append=True)
            items = FrozenList() if items is None or items is MISSING else items
            index = to_index(path[-1])
            if type(items) is not FrozenList or index is None or index > len(items):
                raise nothing_at(path)
            owned = self.parent_of((*path[:-1], LIST_END))
            assert type(owned) is FrozenList
            list.insert(owned, index, new)
            return None
        old = self.look_up(path, may_append=True)
        if old is MISSING and kind != "added":
            raise nothing_at(path)
        parent = self.parent_of(path)
        self.release(old)
        if kind != "removed":
            put(parent, path[-1], new)
        elif type(parent) is FrozenList:
            list.pop(parent, int(path[-1]))
        else:
            dict.__delitem__(parent, path[-1])
        return None if old is MISSING else old

    def release(self, value: Value | Missing) -> None:
        """Give up the draft's own copies in a value, because a change is about to show it."""
        if (owned := self._owned.pop(id(value), None)) is not None:
            for child in owned.values() if type(owned) is FrozenDict else owned:
                self.release(child)


def index_in(items: FrozenList, segment: str) -> int:
    return len(items) if segment == LIST_END else int(segment)


def put(parent: Container, segment: str, value: Value) -> None:
    if type(parent) is FrozenDict:
        dict.__setitem__(parent, segment, value)
    else:
        index = index_in(parent, segment)
        list.__setitem__(parent, slice(index, index + 1), [value])


def nothing_at(path: Path) -> Refusal:
    return Refusal(phrase("there is nothing at `{path}`", path=show(path)), codes.MISSING_PATH)


def _not_an_index(path: Path, depth: int) -> Refusal:
    message = phrase(
        "`{path}` is a list, and `{key}` is not an index",
        path=show(path[:depth]),
        key=excerpt(path[depth]),
    )
    return Refusal(message)


def _through_scalar(path: Path, depth: int, value: Value) -> Refusal:
    message = phrase(
        "`{path}` is {kind}, so it has no `{key}`",
        path=show(path[:depth]),
        kind=describe(value),
        key=excerpt(path[depth]),
    )
    return Refusal(message)
