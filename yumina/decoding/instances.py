"""The JSON values that a schema lets a model write."""

from collections.abc import Mapping
from functools import lru_cache

from yumina.decoding.forms import NOTHING, Form, choice, optional, repeat, row, rule, separated
from yumina.decoding.regexes import fixed
from yumina.decoding.slots import JSON_DEPTH, KIND_OF_TYPE
from yumina.decoding.tries import one_of
from yumina.decoding.values import new_key, values
from yumina.files.values import MISSING
from yumina.reply.operations import kind_of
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
