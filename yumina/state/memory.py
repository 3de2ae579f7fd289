"""What a game remembers besides its variables: counts, cooldowns, switches and text to send.

`Memory` is the immutable value in a state, and `MemoryDraft` its mutable copy while effects are
applied. A `MemoryChanges` is the difference between two memories, which is what saves store.
"""

from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args

import attrs

from yumina.files.fields import Fields
from yumina.files.values import FrozenDict, Value, freeze, thaw
from yumina.syntax.messages import phrase

Position = Literal["top", "before_char", "after_char", "auto", "bottom"]
POSITIONS: tuple[Position, ...] = get_args(Position)
NoteRole = Literal["system", "user"]

MemoryChanges = Mapping[str, Mapping[str, Any]]
"""Changes to a `Memory`, by the name of its field and then by id. `None` removes an id."""

NOTHING_NEW: MemoryChanges = FrozenDict()

_MOST_SERIAL_DIGITS = 18


@attrs.frozen
class StoredDirective:
    """An injected directive as the memory holds it: a template that a rule adds to the prompt.

    It is sent through the turn `until`, or for good if that is `None`. `order` counts up as
    directives are injected. `params` fill the template's tokens only after it is compiled, so their
    text can never be a macro.
    """

    content: str
    position: Position
    until: int | None
    order: int
    params: Mapping[str, Value] | None = attrs.field(default=None, converter=freeze)


@attrs.frozen
class Note:
    """Text that `SendContext` has queued for the prompt of the next reply."""

    message: str
    role: NoteRole


@attrs.frozen(repr=False)
class Memory:
    """What a state remembers besides its variables, as found in `State.memory`.

    Each field is a read-only mapping by id:

    - `fired`: how many times each rule has fired.
    - `cooldowns`: the turn from which each rule may fire again.
    - `rules`, `entries`, `variables` and `worldbooks`: what each was last switched to.
    - `greetings`: the greeting that the chat began with.
    - `directives`: the injected directives.
    - `notes`: the text that is queued for the next prompt, by serial number.
    - `backgrounds`: only the background that is showing.
    """

    fired: Mapping[str, int] = FrozenDict()
    cooldowns: Mapping[str, int] = FrozenDict()
    rules: Mapping[str, bool] = FrozenDict()
    entries: Mapping[str, bool] = FrozenDict()
    variables: Mapping[str, bool] = FrozenDict()
    worldbooks: Mapping[str, bool] = FrozenDict()
    greetings: Mapping[str, bool] = FrozenDict()
    directives: Mapping[str, StoredDirective] = FrozenDict()
    notes: Mapping[str, Note] = FrozenDict()
    backgrounds: Mapping[str, bool] = FrozenDict()

    def to_dict(self) -> dict[str, Any]:
        """The memory as JSON data, without its empty fields."""
        return write_memory_changes(self.changes_since(BLANK))

    def __repr__(self) -> str:
        return f"Memory({self.changes_since(BLANK)})"

    def changes_since(self, before: "Memory") -> MemoryChanges:
        """What differs from an earlier memory, in the form that `changed` takes."""
        if self is before:
            return NOTHING_NEW
        changes = {}
        for field in _READERS:
            old, new = getattr(before, field), getattr(self, field)
            if old is not new and old != new:
                changed = (id for id in old | new if old.get(id) != new.get(id))
                changes[field] = {id: new.get(id) for id in changed}
        return changes

    def changed(self, changes: MemoryChanges) -> "Memory":
        """The memory after the `changes` that `changes_since` gave."""
        fields: dict[str, Any] = {}
        for field, given in changes.items():
            values = {**getattr(self, field), **given}
            for id, value in given.items():
                if value is None:
                    del values[id]
            fields[field] = FrozenDict(values)
        return attrs.evolve(self, **fields) if fields else self


BLANK = Memory()


class MemoryDraft(dict[str, dict[str, Any]]):
    """A mutable copy of a `Memory`, indexed by the names of its fields: `draft["notes"]`.

    A field is copied when it is first used. `turn` is the turn in which the effects are applied.
    """

    def __init__(self, memory: Memory, turn: int) -> None:
        self._memory = memory
        self.turn = turn
        self.last_order = max((each.order for each in memory.directives.values()), default=0)

    def __missing__(self, field: str) -> dict[str, Any]:
        return self.setdefault(field, dict(getattr(self._memory, field)))

    def result(self) -> Memory:
        fields: dict[str, Any] = {field: FrozenDict(values) for field, values in self.items()}
        return attrs.evolve(self._memory, **fields)


def write_memory_changes(changes: MemoryChanges) -> dict[str, Any]:
    """Changes to a memory as JSON data."""
    return {
        field: {id: _to_json(value) for id, value in by_id.items()}
        for field, by_id in changes.items()
    }


def _to_json(value: Any) -> Any:
    return thaw(attrs.asdict(value, recurse=False)) if attrs.has(type(value)) else value


def read_memory_changes(fields: Fields) -> MemoryChanges:
    """Read what `write_memory_changes` wrote. Faults are reported to `fields`."""
    changes: dict[str, dict[str, object]] = {}
    if not fields.data:
        return changes
    for field, read in _READERS.items():
        by_id = fields.child(field)
        if by_id.data:
            changes[field] = {
                id: None if value is None else read(by_id, id) for id, value in by_id.data.items()
            }
    return changes


def _read_count(counts: Fields, id: str) -> int:
    return counts.whole(id, 0, least=0)


def _read_switch(switches: Fields, id: str) -> bool:
    return switches.boolean(id, False)


def _read_directive(directives: Fields, id: str) -> StoredDirective:
    fields = directives.child(id)
    return StoredDirective(
        fields.string("content"),
        fields.choice("position", POSITIONS, "auto"),
        None if fields.get("until") is None else fields.whole("until", 0),
        fields.whole("order", 0),
        None if fields.get("params") is None else fields.child("params").data,
    )


def _read_note(notes: Fields, id: str) -> Note:
    fields = notes.child(id)
    if not (id.isascii() and id.isdecimal() and len(id) <= _MOST_SERIAL_DIGITS):
        fields.fault(None, phrase("a note goes by its serial number"))
    return Note(fields.string("message"), fields.choice("role", get_args(NoteRole), "system"))


_READERS: dict[str, Callable[[Fields, str], object]] = {
    "fired": _read_count,
    "cooldowns": _read_count,
    **dict.fromkeys(("rules", "entries", "variables", "worldbooks", "greetings"), _read_switch),
    "directives": _read_directive,
    "notes": _read_note,
    "backgrounds": _read_switch,
}
"""Every field of `Memory`, with the function that reads one of its saved values."""
