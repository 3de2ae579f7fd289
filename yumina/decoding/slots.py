"""What a reply may write to, and which operations each such place takes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from yumina.files.values import MISSING, Missing, Value, freeze
from yumina.reply.operations import kind_of, maker_of
from yumina.reply.parse import find_table, parse_reply
from yumina.reply.printer import spell_effects
from yumina.reply.table import HasReplyTable
from yumina.state.declarations import Variable
from yumina.state.effects import Add, Set, Update
from yumina.state.schema import HasSchema
from yumina.state.state import State
from yumina.state.value_schema import ANYTHING, EMPTY_OF_TYPE, TYPES, ValueSchema
from yumina.syntax import codes
from yumina.syntax.limits import NESTING
from yumina.world.visibility import View

JSON_DEPTH = 6
NEW_KEYS = 4
"""How deep a reply may nest a value, and how far a path may go past what is known."""

SAMPLES: dict[str, Value | Missing] = {
    "NUMBER": 2,
    "STRING": "text",
    "BOOLEAN": True,
    "NULL": None,
    "OBJECT": freeze({"text": 2}),
    "ARRAY": freeze(["text", 2, True]),
    "TEXT": "text",
    "NOTHING": MISSING,
}
KINDS = ("NUMBER", "STRING", "BOOLEAN", "NULL", "OBJECT", "ARRAY")
KIND_OF_TYPE = {each: each.upper() for each in TYPES} | {"integer": "NUMBER"}
_BARRED = ValueSchema(read_only=True)
"""For a key that a save has kept, and a schema does not allow."""
_MISFITS = (codes.TYPE_MISMATCH, codes.EXTENSION_ERROR)


class Slot(NamedTuple):
    """A place in the state, by what it holds. One that holds NULL, or nothing yet, takes anything.

    `members` has the slots of an object's keys, and `item` is that of a list's items.
    """

    kind: str = "NULL"
    members: "Members" = ()
    item: "Slot | None" = None
    is_variable: bool = False
    stays_true: bool = False
    is_loose: bool = False
    """A json variable that holds no container may be set to any value."""
    has_room: bool = True
    """Nothing is written near the limit of nesting, or where a schema says `readOnly`."""
    schema: ValueSchema = ANYTHING
    must_stay: bool = False
    """Its object's schema does not let a reply remove it."""
    is_full: bool = False
    is_new: bool = False
    """Only a schema says what it will hold."""
    room: int = 0

    @property
    def other_members(self) -> "Slot | None":
        """The slot of a key that is not among its `members`, if it may have one."""
        schema = None if self.needs_members else self.schema.other_members
        return None if schema is None else _slot_of(MISSING, self.room - 1, schema)

    @property
    def whole_members(self) -> "Members":
        """The members that a whole new value would have."""
        if not self.needs_members:
            return self.members
        keys = dict.fromkeys([*self.schema.properties, *self.schema.required])
        return tuple(_members(keys, {}, self.room - 1, self.schema))

    @property
    def needs_members(self) -> bool:
        """Whether it is an object that can only be made whole, since it lacks defaults."""
        return self.is_new and not set(self.schema.required) <= self.schema.new_object.keys()

    @property
    def has_read_only(self) -> bool:
        """Whether a new value in its place could change or drop a read-only member."""
        inner = (*dict(self.members).values(), self.item)
        return not self.is_new and any(
            each.schema.read_only or each.has_read_only for each in filter(None, inner)
        )


Members = tuple[tuple[str, Slot], ...]


def writable_slots(
    world: HasSchema, view: View, language: HasReplyTable | None = None
) -> dict[str, Slot]:
    """The slot of each variable that the model may write, by its id."""
    held: Mapping[str, Value] = view.state.variables if view.state else {}
    return {
        each.id: slot_of(each, held.get(each.id, each.default))
        for each in view.writable.values()
        if not _is_banned(each, world, language)
    }


def _is_banned(variable: Variable, world: HasSchema, language: HasReplyTable | None) -> bool:
    """Whether an extension's pass stops both a new value and a change."""
    table = find_table(world, language)
    if table.watched is not None and variable.id not in table.watched:
        return False
    tries = spell_effects([Set(variable.id, variable.default), Add(variable.id, 1)], table)
    return not parse_reply(" ".join(tries), world, language=language).effects


def slot_of(variable: Variable, value: Value) -> Slot:
    slot = _slot_of(value, NESTING - JSON_DEPTH - NEW_KEYS - 1, variable.model_schema)
    is_loose = variable.type == "json" and not isinstance(value, dict | list)
    if variable.type != "json" and not variable.model_schema.enum:
        slot = slot._replace(schema=ANYTHING)  # its kind says all
    stays_true = variable.once_true and slot.kind == "BOOLEAN"
    return slot._replace(is_variable=True, stays_true=stays_true, is_loose=is_loose)


def _slot_of(value: Value | Missing, room: int, schema: ValueSchema) -> Slot:
    is_new = bool(schema.types) and (value is MISSING or value is None)
    if is_new:
        value = EMPTY_OF_TYPE[next((each for each in schema.types if each != "null"), "null")]
    elif value is MISSING:
        return Slot(has_room=not schema.read_only, schema=schema)
    has_room = room > 0 and not schema.read_only
    slot = Slot(kind_of(value), has_room=has_room, schema=schema, is_new=is_new)
    if has_room and isinstance(value, dict):
        slot = slot._replace(room=room if schema.types else 0)
        keys = () if slot.needs_members else dict.fromkeys([*value, *schema.properties])
        return slot._replace(members=tuple(_members(keys, value, room - 1, schema)))
    if has_room and isinstance(value, list):
        is_full = schema.max_items is not None and len(value) >= schema.max_items
        return slot._replace(item=_slot_of(_typical(value), room - 1, schema.item), is_full=is_full)
    return slot


def _members(
    keys: Iterable[str], held: dict[str, Value], room: int, schema: ValueSchema
) -> Iterator[tuple[str, Slot]]:
    for key in keys:
        inner = schema.member(key) or _BARRED
        slot = _slot_of(held.get(key, MISSING), room, inner)
        is_locked = inner.read_only or (key in schema.properties and slot.has_read_only)
        yield key, slot._replace(must_stay=is_locked or key in schema.required)


def _typical(items: list[Value]) -> Value:
    """One item that stands for all, if they are of one kind."""
    if len(set(map(kind_of, items))) != 1:
        return None
    objects = [item for item in items if isinstance(item, dict)]
    return {key: member for each in objects for key, member in each.items()} or items[0]


class OperandProbe:
    """Which operands suit which slots, for one class of effect. Only trying it can tell."""

    def __init__(self, effect: type[Update], operands: Mapping[str, Value | Missing]) -> None:
        tried = {
            (kind, operand): _outcome(effect, value, kind)
            for kind in KINDS
            for operand, value in operands.items()
        }
        # An effect that refuses every sample needs other values, so nothing is ruled out.
        self._suited = {key: got for key, got in tried.items() if got} or dict.fromkeys(tried, "")
        self._effect = effect

    def operands(self, slot: Slot) -> tuple[str, ...]:
        if slot.stays_true or not slot.has_room or (slot.schema.enum and self._effect is not Set):
            return ()
        held = "NULL" if slot.is_loose and self._effect is Set else slot.kind
        return tuple(
            operand
            for (kind, operand), outcome in self._suited.items()
            if kind == held and not (slot.is_variable and outcome == "removes")
        )


def _fit_of(effect: type[Update], kinds: tuple[str, ...]) -> OperandProbe:
    return OperandProbe(effect, {kind: SAMPLES[kind] for kind in kinds})


fit_of: Callable[[Any, tuple[str, ...]], OperandProbe] = lru_cache(maxsize=256)(_fit_of)


def _outcome(effect: type[Update], operand: Value | Missing, kind: str) -> str | None:
    """`None` if the effect refuses an old value of this kind, or makes another kind of it."""
    try:
        write = maker_of(effect)(("", "key"), operand, None, 0, 0)
    except Exception:  # an extension's validator may raise anything
        return None
    outcome = State.from_values({"": {"key": SAMPLES[kind]}}).apply([write], rng=Random(0))
    if outcome.diagnostics:
        return None if outcome.diagnostics[0].code in _MISFITS else "suits"
    holder: Any = outcome.state.variables[""]
    if "key" not in holder:
        return "removes"
    return "suits" if kind in (kind_of(holder["key"]), "NULL") else None
