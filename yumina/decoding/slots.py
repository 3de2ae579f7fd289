"""Slots: the places in the state that a reply may write to, and the operands that each takes.

Both the decoding grammar and the JSON Schemas are built from the slots of a world's variables.
"""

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
"""How deep a reply may nest a value."""
NEW_KEYS = 4
"""How far a path may go past the keys that are known."""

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
"""A value of each kind of operand, to try effects with."""
KINDS = ("NUMBER", "STRING", "BOOLEAN", "NULL", "OBJECT", "ARRAY")
KIND_OF_TYPE = {each: each.upper() for each in TYPES} | {"integer": "NUMBER"}
_BARRED = ValueSchema(read_only=True)
"""The schema for a key that a save has kept, and its object's schema does not allow."""
_WRONG_KIND_CODES = (codes.TYPE_MISMATCH, codes.EXTENSION_ERROR)


class Slot(NamedTuple):
    """A place in the state, by what it holds. One that holds NULL, or nothing yet, takes anything.

    A slot has no path and no value, so places that are alike share one form.
    """

    kind: str = "NULL"
    members: "Members" = ()
    """The slots of an object's keys."""
    item: "Slot | None" = None
    """The slot of a list's items."""
    is_variable: bool = False
    """It is a whole variable, and not a member of one."""
    stays_true: bool = False
    """It is a `onceTrue` variable, which may only be set to true."""
    is_loose: bool = False
    """It is a json variable that holds no container, and so may be set to any value."""
    is_writable: bool = True
    """False near the limit of nesting, and where a schema says `readOnly`."""
    schema: ValueSchema = ANYTHING
    must_stay: bool = False
    """Its object's schema does not let a reply remove it."""
    is_full: bool = False
    """It is a list that has reached its `maxItems`."""
    is_new: bool = False
    """It holds nothing yet, and only a schema says what it will hold."""
    depth_left: int = 0
    """For an object with a schema, how many more levels may lie inside it."""

    @property
    def other_members(self) -> "Slot | None":
        """The slot of a key that is not among its `members`, if it may have one."""
        schema = None if self.needs_members else self.schema.other_members
        return None if schema is None else _slot_of(MISSING, self.depth_left - 1, schema)

    @property
    def whole_members(self) -> "Members":
        """The members that a whole new value would have."""
        if not self.needs_members:
            return self.members
        keys = dict.fromkeys([*self.schema.properties, *self.schema.required])
        return tuple(_members(keys, {}, self.depth_left - 1, self.schema))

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
        each.id: _variable_slot(each, held.get(each.id, each.default))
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


def _variable_slot(variable: Variable, value: Value) -> Slot:
    """The slot of a variable that holds this value."""
    slot = _slot_of(value, NESTING - JSON_DEPTH - NEW_KEYS - 1, variable.model_schema)
    is_loose = variable.type == "json" and not isinstance(value, dict | list)
    if variable.type != "json" and not variable.model_schema.enum:
        slot = slot._replace(schema=ANYTHING)  # its kind says all
    stays_true = variable.once_true and slot.kind == "BOOLEAN"
    return slot._replace(is_variable=True, stays_true=stays_true, is_loose=is_loose)


def _slot_of(value: Value | Missing, depth_left: int, schema: ValueSchema) -> Slot:
    """The slot of any value, or of a place that has none yet, with the slots inside it."""
    is_new = bool(schema.types) and (value is MISSING or value is None)
    if is_new:
        first_type = next((each for each in schema.types if each != "null"), "null")
        value = EMPTY_OF_TYPE[first_type]
    elif value is MISSING:
        return Slot(is_writable=not schema.read_only, schema=schema)
    is_writable = depth_left > 0 and not schema.read_only
    slot = Slot(kind_of(value), is_writable=is_writable, schema=schema, is_new=is_new)
    if is_writable and isinstance(value, dict):
        slot = slot._replace(depth_left=depth_left if schema.types else 0)
        keys = () if slot.needs_members else dict.fromkeys([*value, *schema.properties])
        return slot._replace(members=tuple(_members(keys, value, depth_left - 1, schema)))
    if is_writable and isinstance(value, list):
        is_full = schema.max_items is not None and len(value) >= schema.max_items
        return slot._replace(
            item=_slot_of(_typical(value), depth_left - 1, schema.item), is_full=is_full
        )
    return slot


def _members(
    keys: Iterable[str], held: dict[str, Value], depth_left: int, schema: ValueSchema
) -> Iterator[tuple[str, Slot]]:
    """The slots of an object's keys. `held` is the object's value, which may lack some."""
    for key in keys:
        inner = schema.member(key) or _BARRED
        slot = _slot_of(held.get(key, MISSING), depth_left, inner)
        is_locked = inner.read_only or (key in schema.properties and slot.has_read_only)
        yield key, slot._replace(must_stay=is_locked or key in schema.required)


def _typical(items: list[Value]) -> Value:
    """One value that stands for all of a list's items, or null if they are of several kinds.

    For objects, it has the keys of them all.
    """
    if len(set(map(kind_of, items))) != 1:
        return None
    objects = [item for item in items if isinstance(item, dict)]
    merged = {key: member for each in objects for key, member in each.items()}
    return merged if merged else items[0]


class OperandProbe:
    """A table of which kinds of operand suit which slots, for one class of effect.

    An extension's effect is any code, so the table is made by applying it to sample values.
    """

    def __init__(self, effect: type[Update], operands: Mapping[str, Value | Missing]) -> None:
        tried = {
            (kind, operand): _outcome(effect, value, kind)
            for kind in KINDS
            for operand, value in operands.items()
        }
        self._suited = {key: outcome for key, outcome in tried.items() if outcome}
        if not self._suited:
            # An effect that refuses every sample needs other values, so nothing is ruled out.
            self._suited = dict.fromkeys(tried, "suits")
        self._effect = effect

    def operands(self, slot: Slot) -> tuple[str, ...]:
        """The kinds of operand that the effect takes at a slot. It may not remove a variable."""
        if (
            slot.stays_true
            or not slot.is_writable
            or (slot.schema.enum and self._effect is not Set)
        ):
            return ()
        held = "NULL" if slot.is_loose and self._effect is Set else slot.kind
        return tuple(
            operand
            for (kind, operand), outcome in self._suited.items()
            if kind == held and not (slot.is_variable and outcome == "removes")
        )


def _probe_for(effect: type[Update], kinds: tuple[str, ...]) -> OperandProbe:
    return OperandProbe(effect, {kind: SAMPLES[kind] for kind in kinds})


probe_for: Callable[[Any, tuple[str, ...]], OperandProbe] = lru_cache(maxsize=256)(_probe_for)
"""The probe of an effect for these kinds of operand, cached."""


def _outcome(effect: type[Update], operand: Value | Missing, kind: str) -> str | None:
    """What an effect does to an old value of this kind: `suits` it, or `removes` it.

    Returns `None` if the effect refuses that kind of value, or turns it into another kind.
    """
    try:
        write = maker_of(effect)(("", "key"), operand, None, 0, 0)
    except Exception:  # an extension's validator may raise anything
        return None
    outcome = State.from_values({"": {"key": SAMPLES[kind]}}).apply([write], rng=Random(0))
    if outcome.diagnostics:
        return None if outcome.diagnostics[0].code in _WRONG_KIND_CODES else "suits"
    holder: Any = outcome.state.variables[""]
    if "key" not in holder:
        return "removes"
    return "suits" if kind in (kind_of(holder["key"]), "NULL") else None
