"""The operands that an operation may have at a slot, by their kinds."""

from collections.abc import Iterable, Mapping

from yumina.decoding.forms import NOTHING, Form, choice, row, rule, shared
from yumina.decoding.instances import instance, instances
from yumina.decoding.regexes import fixed
from yumina.decoding.slots import Slot
from yumina.decoding.tries import dispatch, one_of
from yumina.decoding.values import listed, new_key, unquoted, values
from yumina.state import effects
from yumina.state.effects import Update
from yumina.syntax.literals import write_json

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
