"""The operands that a model may write at a slot: by their kinds, and by a value's schema."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from yumina.decoding.forms import (
    NOTHING,
    Form,
    choice,
    optional,
    repeat,
    row,
    rule,
    separated,
    shared,
)
from yumina.decoding.regexes import fixed
from yumina.decoding.slots import JSON_DEPTH, KIND_OF_TYPE, Slot
from yumina.decoding.tries import dispatch, one_of
from yumina.decoding.values import listed, new_key, unquoted, values
from yumina.files.values import MISSING
from yumina.reply.operations import kind_of
from yumina.state import effects
from yumina.state.effects import Update
from yumina.state.value_schema import ValueSchema
from yumina.state.values import to_literal
from yumina.syntax.literals import write_json

_MOST_COUNTED = 32
"""A longer list is cut to this, since a decoder writes out each repetition."""


@lru_cache(maxsize=1024)
def instances(schema: ValueSchema, room: int = JSON_DEPTH) -> Mapping[str, Form]:
    """A form for each kind of value that fits. Bounds are left out, since a number is clamped."""
    if schema.read_only:
        return {}
    if schema.enum:
        kinds = dict.fromkeys(map(kind_of, schema.enum))
        return {
            kind: rule("choice", one_of(to_literal(c) for c in schema.enum if kind_of(c) == kind))
            for kind in kinds
        }
    forms = {kind: form for kind, form in values().items() if kind != "VALUE"}
    if not schema.types:
        return forms
    if schema.is_integer:
        forms["NUMBER"] = fixed("INTEGER")
    forms["OBJECT"] = _object(schema, room - 1) if room and "object" in schema.types else NOTHING
    forms["ARRAY"] = _array(schema, room - 1) if room and "array" in schema.types else NOTHING
    return {KIND_OF_TYPE[each]: forms[KIND_OF_TYPE[each]] for each in schema.types}


def instance(schema: ValueSchema, room: int = JSON_DEPTH) -> Form:
    return rule("instance", *instances(schema, room).values())


def _object(schema: ValueSchema, room: int) -> Form:
    """The keys that it must be given come first, in order. Any of the others may follow."""
    gap = fixed("GAP")

    def member(key: Form, inner: ValueSchema | None) -> Form:
        return row(key, ":", gap, instance(inner, room)) if inner else NOTHING

    needed = [key for key in schema.required if schema.new_object.get(key, MISSING) is MISSING]
    known = (member(write_json(k), v) for k, v in schema.properties.items() if k not in needed)
    other = member(row('"', new_key(frozenset(schema.properties)), '"'), schema.other_members)
    extra, comma = rule("member", *known, other), row(",", gap)
    if not needed:
        return row("{", gap, optional(separated(extra, comma), gap), "}")
    first, *rest = (member(write_json(key), schema.member(key)) for key in needed)
    later = (row(comma, each) for each in rest)
    return row("{", gap, first, *later, repeat(row(comma, extra)), gap, "}")


def _array(schema: ValueSchema, room: int) -> Form:
    gap, item = fixed("GAP"), instance(schema.item, room)
    most = None if schema.max_items is None else min(schema.max_items, _MOST_COUNTED) - 1
    items = NOTHING if most == -1 else row(item, repeat(row(",", gap, item), 0, most), gap)
    return row("[", gap, choice(items, ""), "]")


_AMOUNTS: dict[type, str] = {effects.Delete: "INDEX", effects.Multiply: "FACTOR"}
"""The effects that not every number suits."""


def amount(slot: Slot, effect: type[Update], is_signed: bool) -> Form:
    """A number for an effect that works out a new value from it."""
    if slot.schema.is_integer and effect is not effects.Delete:
        return fixed("INDEX" if effect in _AMOUNTS else "INTEGER" if is_signed else "WHOLE")
    return fixed(_AMOUNTS.get(effect) or ("NUMBER" if is_signed else "UNSIGNED"))


def operands(slot: Slot, effect: type[Update], kinds: Iterable[str]) -> dict[str, Form]:
    """Of these kinds, those that the slot's schema leaves. NOTHING is the empty text."""
    forms: Mapping[str, Form] = {
        **values(),
        "NUMBER": amount(slot, effect, is_signed=True),
        "TEXT": unquoted(),
        "NOTHING": "",
    }
    if effect is effects.Set and slot.schema.types:
        may_be_set = slot.has_room and not (slot.has_read_only or slot.stays_true)
        return dict(instances(slot.schema)) if may_be_set else {}
    if effect is effects.Push and slot.schema.types:
        forms = {} if slot.is_full else instances(slot.schema.item)
    elif effect is effects.Merge and (slot.members or slot.schema.types):
        forms = {"OBJECT": merged(slot)}
    elif effect is effects.Delete:
        forms = _removals(slot, forms)
    return {kind: forms[kind] for kind in kinds if kind in forms}


def _removals(slot: Slot, forms: Mapping[str, Form]) -> Mapping[str, Form]:
    if slot.schema.item.read_only or slot.schema.required or (slot.members and slot.has_read_only):
        keys = [key for key, inner in slot.members if not inner.must_stay]
        forms = {"STRING": one_of(map(write_json, keys)) if keys else NOTHING, "NOTHING": ""}
    return {k: form for k, form in forms.items() if not (slot.must_stay and k == "NOTHING")}


@shared
def merged(slot: Slot) -> Form:
    """An object whose members keep the kinds that they have in the slot."""
    if slot.needs_members:
        return instances(slot.schema)["OBJECT"]
    kinds, gap = values(), fixed("GAP")

    def value(inner: Slot) -> Form:
        if inner.kind == "OBJECT" and (inner.members or inner.schema.types):
            return merged(inner)
        if inner.schema.types:
            return NOTHING if inner.has_read_only else instance(inner.schema)
        return kinds["VALUE" if inner.kind == "NULL" else inner.kind]

    known = {
        write_json(key): row(":", gap, value(inner))
        for key, inner in slot.members
        if inner.has_room and value(inner)
    }
    other = slot.other_members
    key = new_key(frozenset(dict(slot.members)))
    new = row('"', key, '":', gap, value(other)) if other and other.has_room else NOTHING
    return rule("merged", listed("{", rule("member", choice(dispatch(known), new)), "}"))
