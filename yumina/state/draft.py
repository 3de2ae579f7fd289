"""A mutable draft of a state's variables, which copies each container once, on its first write.

A draft changes its own copies by calling the methods of `dict` and `list` directly, as in
`dict.__setitem__(frozen, key, value)`, since the frozen containers refuse their own.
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
    """A copy-on-write version of a state's variables. The original is never changed.

    It checks only that paths exist. Its subclass `Writer` adds access rules and schemas.
    """

    def __init__(self, variables: FrozenDict) -> None:
        self.variables = FrozenDict(variables)
        # The draft's own copies, by `id()`. Holding them keeps their ids from being used again.
        self._owned: dict[int, Container] = {}

    def look_up(self, path: Path, may_append: bool = False) -> Value | Missing:
        """The value at a path, or `MISSING`. Raises `Refusal` if a write could not create it.

        With `may_append`, an index may also be the one just past the end of its list.
        """
        value: Value | Missing = self.variables
        for depth, segment in enumerate(path):
            if type(value) is FrozenDict:
                value = value.get(segment, MISSING)
            elif type(value) is FrozenList:
                index = len(value) if segment == LIST_END else to_index(segment)
                if index is None:
                    raise _not_an_index(path, depth)
                if index < len(value):
                    value = value[index]
                elif may_append and index == len(value):
                    value = MISSING
                else:
                    raise nothing_at(path[: depth + 1])
            elif value is not MISSING and value is not None:
                raise _through_scalar(path, depth, value)
            elif segment == LIST_END and not may_append:
                raise nothing_at(path[: depth + 1])
            else:
                value = MISSING
        return value

    def parent_of(self, path: Path) -> Container:
        """The draft's own copy of the container that holds a path, which `look_up` has accepted.

        Containers on the way are copied, or created if they are missing or null.
        """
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
                    # `path[depth]` is the next segment, which says what kind to create.
                    child = FrozenList() if path[depth] == LIST_END else FrozenDict()
                else:
                    child = type(child)(child)  # a shallow copy
                owned[id(child)] = child
                put(parent, segment, child)
            parent = child
        return parent

    def extend_text(self, path: Path, added: str) -> None:
        """Append to the string at a path. Any other value there counts as the empty string."""
        text = self.look_up(path)
        text = text if type(text) is str else ""
        parent = self.parent_of(path)
        # With no other reference, CPython grows the string in place, so many appends stay linear.
        put(parent, path[-1], None)
        text += added
        put(parent, path[-1], text)

    def redo(self, edit: StateEdit) -> Value:
        """Replay a recorded edit, and return the value that it replaced. Raises `Refusal`."""
        kind, path, new = edit.kind, edit.path, edit.new
        if kind == "appended":
            self.extend_text(path, to_text(new))
            return None
        if kind == "inserted":
            items = self.look_up(path[:-1], may_append=True)
            if items is None or items is MISSING:
                items = FrozenList()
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
        """Stop owning the containers in a value, so that a later write copies them again.

        This is for a value that goes into the record of a change, which must not change afterwards.
        """
        if (owned := self._owned.pop(id(value), None)) is not None:
            for child in owned.values() if type(owned) is FrozenDict else owned:
                self.release(child)


def index_in(items: FrozenList, segment: str) -> int:
    """The index that a valid segment names in a list. `LIST_END` is one past the last."""
    return len(items) if segment == LIST_END else int(segment)


def put(parent: Container, segment: str, value: Value) -> None:
    """Set a key or an index of a container that a draft owns. An index past the end appends."""
    if type(parent) is FrozenDict:
        dict.__setitem__(parent, segment, value)
    else:
        index = index_in(parent, segment)
        list.__setitem__(parent, slice(index, index + 1), [value])


def nothing_at(path: Path) -> Refusal:
    """The refusal for a path that does not exist."""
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
