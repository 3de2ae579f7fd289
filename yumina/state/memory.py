"""What a game remembers besides its variables: counts, cooldowns, switches and text to send."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args

import attrs

from yumina.files.fields import Fields
from yumina.files.values import FrozenDict, Value, freeze, thaw
from yumina.syntax.messages import phrase

Position = Literal["top", "before_char", "after_char", "auto", "bottom"]
POSITIONS: tuple[Position, ...] = get_args(Position)
NoteRole = Literal["system", "user"]


@attrs.frozen
class Instruction:
    """An injected directive. It is sent through the turn `until`, or for good.

    `params` fill its tokens only after it is compiled, so their text can never be a macro.
    """

    content: str
    position: Position
    until: int | None
    order: int
    params: Mapping[str, Value] | None = attrs.field(default=None, converter=freeze)


@attrs.frozen
class Note:
    """Text for the prompt of the next reply."""

    message: str
    role: NoteRole


Recollection = Mapping[str, Mapping[str, Any]]
"""Values by field of `Memory` and by id. As a change, `None` takes an id out."""


NOTHING_NEW: Recollection = FrozenDict()


@attrs.frozen(repr=False)
class Memory:
    """`cooldowns` has the turn from which a rule may fire again. Notes go by serial number."""

    fired: Mapping[str, int] = FrozenDict()
    cooldowns: Mapping[str, int] = FrozenDict()
    rules: Mapping[str, bool] = FrozenDict()
    entries: Mapping[str, bool] = FrozenDict()
    variables: Mapping[str, bool] = FrozenDict()
    worldbooks: Mapping[str, bool] = FrozenDict()
    greetings: Mapping[str, bool] = FrozenDict()
    directives: Mapping[str, Instruction] = FrozenDict()
    notes: Mapping[str, Note] = FrozenDict()
    backgrounds: Mapping[str, bool] = FrozenDict()
    """It has only the one that is showing."""

    def to_dict(self) -> dict[str, Any]:
        return write_recollection(self.changes_since(BLANK))

    def __repr__(self) -> str:
        return f"Memory({self.changes_since(BLANK)})"

    def changes_since(self, before: "Memory") -> Recollection:
        if self is before:
            return NOTHING_NEW
        changes = {}
        for field in _READERS:
            old, new = getattr(before, field), getattr(self, field)
            if old is not new and old != new:
                changed = (id for id in old | new if old.get(id) != new.get(id))
                changes[field] = {id: new.get(id) for id in changed}
        return changes

    def changed(self, changes: Recollection) -> "Memory":
        fields: dict[str, Any] = {}
        for field, given in changes.items():
            values = {**getattr(self, field), **given}
            for id in (id for id, value in given.items() if value is None):
                del values[id]
            fields[field] = FrozenDict(values)
        return attrs.evolve(self, **fields) if fields else self


BLANK = Memory()


class MemoryDraft(dict[str, dict[str, Any]]):
    """A memory while the effects of one turn are applied. A field is copied when first used."""

    def __init__(self, memory: Memory, turn: int) -> None:
        self._memory, self.turn = memory, turn
        self.last_order = max((each.order for each in memory.directives.values()), default=0)

    def __missing__(self, field: str) -> dict[str, Any]:
        return self.setdefault(field, dict(getattr(self._memory, field)))

    def result(self) -> Memory:
        fields: dict[str, Any] = {field: FrozenDict(values) for field, values in self.items()}
        return attrs.evolve(self._memory, **fields)


def write_recollection(changes: Recollection) -> dict[str, Any]:
    def write(value: Any) -> Any:
        return thaw(attrs.asdict(value, recurse=False)) if attrs.has(type(value)) else value

    return {field: {id: write(v) for id, v in each.items()} for field, each in changes.items()}


def read_recollection(fields: Fields) -> Recollection:
    changes = {}
    for field, read in _READERS.items() if fields.data else ():
        each = fields.child(field)
        if each.data:
            changes[field] = {
                id: None if v is None else read(each, id) for id, v in each.data.items()
            }
    return changes


def _read_count(counts: Fields, id: str) -> int:
    return counts.whole(id, 0, least=0)


def _read_switch(switches: Fields, id: str) -> bool:
    return switches.boolean(id, False)


def _read_instruction(directives: Fields, id: str) -> Instruction:
    fields = directives.child(id)
    return Instruction(
        fields.string("content"),
        fields.choice("position", POSITIONS, "auto"),
        None if fields.get("until") is None else fields.whole("until", 0),
        fields.whole("order", 0),
        None if fields.get("params") is None else fields.child("params").data,
    )


def _read_note(notes: Fields, id: str) -> Note:
    fields = notes.child(id)
    if not (id.isascii() and id.isdecimal() and len(id) < 19):
        fields.fault(None, phrase("a note goes by its serial number"))
    return Note(fields.string("message"), fields.choice("role", get_args(NoteRole), "system"))


_READERS: dict[str, Callable[[Fields, str], object]] = {
    "fired": _read_count,
    "cooldowns": _read_count,
    **dict.fromkeys(("rules", "entries", "variables", "worldbooks", "greetings"), _read_switch),
    "directives": _read_instruction,
    "notes": _read_note,
    "backgrounds": _read_switch,
}
