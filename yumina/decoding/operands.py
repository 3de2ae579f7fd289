"""The forms of the operands that a model may write at a slot, by their kinds and its schema."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from yumina.decoding.forms import (
    IMPOSSIBLE,
    Form,
    choice,
    concat,
    named,
    optional,
    repeat,
    separated,
    weakly_cached,
)
from yumina.decoding.regexes import terminal_form
from yumina.decoding.slots import JSON_DEPTH, KIND_OF_TYPE, Slot
from yumina.decoding.tries import dispatch, one_of
from yumina.decoding.values import listed, new_key, unquoted, value_forms
from yumina.files.values import MISSING
from yumina.reply.operations import kind_of
from yumina.state import effects
from yumina.state.effects import Update
from yumina.state.value_schema import ValueSchema
from yumina.state.values import to_literal
from yumina.syntax.literals import write_json

_MOST_COUNTED = 32
"""A longer list is cut to this, since a decoder writes out each repetition."""
_AMOUNTS: dict[type, str] = {effects.Delete: "INDEX", effects.Multiply: "FACTOR"}
"""The effects that not every number suits, each with the terminal for the numbers that do."""


def operands(slot: Slot, effect: type[Update], kinds: Iterable[str]) -> dict[str, Form]:
    """The form of each of these kinds of operand that the slot's schema allows for an effect.

    The kind `NOTHING` means no operand, so its form is the empty text.
    """
    forms: Mapping[str, Form] = {
        **value_forms(),
        "NUMBER": amount(slot, effect, is_signed=True),
        "TEXT": unquoted(),
        "NOTHING": "",
    }
    if effect is effects.Set and slot.schema.types:
        may_be_set = slot.is_writable and not (slot.has_read_only or slot.stays_true)
        return dict(_instances(slot.schema)) if may_be_set else {}
    if effect is effects.Push and slot.schema.types:
        forms = {} if slot.is_full else _instances(slot.schema.item)
    elif effect is effects.Merge and (slot.members or slot.schema.types):
        forms = {"OBJECT": _merged(slot)}
    elif effect is effects.Delete:
        forms = _removals(slot, forms)
    return {kind: forms[kind] for kind in kinds if kind in forms}


def amount(slot: Slot, effect: type[Update], is_signed: bool) -> Form:
    """A number for an effect that works out a new value from it."""
    if effect in _AMOUNTS:
        # INDEX is a small whole number, so it is also the factor that keeps an integer whole.
        return terminal_form("INDEX" if slot.schema.is_integer else _AMOUNTS[effect])
    if slot.schema.is_integer:
        return terminal_form("INTEGER" if is_signed else "WHOLE")
    return terminal_form("NUMBER" if is_signed else "UNSIGNED")


def _removals(slot: Slot, forms: Mapping[str, Form]) -> Mapping[str, Form]:
    """The operands of `delete`, less those that would remove something that must stay."""
    if slot.schema.item.read_only or slot.schema.required or (slot.members and slot.has_read_only):
        keys = [key for key, inner in slot.members if not inner.must_stay]
        forms = {"STRING": one_of(map(write_json, keys)) if keys else IMPOSSIBLE, "NOTHING": ""}
    return {k: form for k, form in forms.items() if not (slot.must_stay and k == "NOTHING")}


@weakly_cached
def _merged(slot: Slot) -> Form:
    """The operand of `merge`: an object whose members keep the kinds that they have in the slot."""
    if slot.needs_members:
        return _instances(slot.schema)["OBJECT"]
    kinds = value_forms()
    gap = terminal_form("GAP")

    def value(inner: Slot) -> Form:
        if inner.kind == "OBJECT" and (inner.members or inner.schema.types):
            return _merged(inner)
        if inner.schema.types:
            return IMPOSSIBLE if inner.has_read_only else _instance(inner.schema)
        return kinds["VALUE" if inner.kind == "NULL" else inner.kind]

    known = {
        write_json(key): concat(":", gap, value(inner))
        for key, inner in slot.members
        if inner.is_writable and value(inner)
    }
    other = slot.other_members
    key = new_key(frozenset(dict(slot.members)))
    new = concat('"', key, '":', gap, value(other)) if other and other.is_writable else IMPOSSIBLE
    return named("merged", listed("{", named("member", choice(dispatch(known), new)), "}"))


@lru_cache(maxsize=1024)
def _instances(schema: ValueSchema, depth_left: int = JSON_DEPTH) -> Mapping[str, Form]:
    """The values that fit a schema, by kind. Bounds are left out, since a number is clamped."""
    if schema.read_only:
        return {}
    if schema.enum:
        kinds = dict.fromkeys(map(kind_of, schema.enum))
        return {
            kind: named("choice", one_of(to_literal(c) for c in schema.enum if kind_of(c) == kind))
            for kind in kinds
        }
    forms = {kind: form for kind, form in value_forms().items() if kind != "VALUE"}
    if not schema.types:
        return forms
    if schema.is_integer:
        forms["NUMBER"] = terminal_form("INTEGER")
    if "object" in schema.types:
        forms["OBJECT"] = _object(schema, depth_left - 1) if depth_left else IMPOSSIBLE
    if "array" in schema.types:
        forms["ARRAY"] = _array(schema, depth_left - 1) if depth_left else IMPOSSIBLE
    return {KIND_OF_TYPE[each]: forms[KIND_OF_TYPE[each]] for each in schema.types}


def _instance(schema: ValueSchema, depth_left: int = JSON_DEPTH) -> Form:
    """Any value that fits a schema."""
    return named("instance", *_instances(schema, depth_left).values())


def _object(schema: ValueSchema, depth_left: int) -> Form:
    """An object that fits. Required keys with no default come first, in order, then any others."""
    gap = terminal_form("GAP")

    def member(key: Form, inner: ValueSchema | None) -> Form:
        return concat(key, ":", gap, _instance(inner, depth_left)) if inner else IMPOSSIBLE

    needed = [key for key in schema.required if schema.new_object.get(key, MISSING) is MISSING]
    known = (member(write_json(k), v) for k, v in schema.properties.items() if k not in needed)
    other = member(concat('"', new_key(frozenset(schema.properties)), '"'), schema.other_members)
    extra = named("member", *known, other)
    comma = concat(",", gap)
    if not needed:
        return concat("{", gap, optional(separated(extra, comma), gap), "}")
    first, *rest = (member(write_json(key), schema.member(key)) for key in needed)
    later = (concat(comma, each) for each in rest)
    return concat("{", gap, first, *later, repeat(concat(comma, extra)), gap, "}")


def _array(schema: ValueSchema, depth_left: int) -> Form:
    if schema.max_items == 0:
        return concat("[", terminal_form("GAP"), "]")
    gap = terminal_form("GAP")
    item = _instance(schema.item, depth_left)
    most_after_first = None
    if schema.max_items is not None:
        most_after_first = min(schema.max_items, _MOST_COUNTED) - 1
    items = concat(item, repeat(concat(",", gap, item), 0, most_after_first), gap)
    return concat("[", gap, choice(items, ""), "]")
