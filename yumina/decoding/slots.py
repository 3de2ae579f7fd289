"""What a reply may write to, and which operations each such place takes."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from yumina.files.values import MISSING, Missing, Value, freeze
from yumina.reply.operations import kind_of, maker_of
from yumina.state.declarations import Variable
from yumina.state.effects import Set, Update
from yumina.state.state import State
from yumina.syntax import codes
from yumina.syntax.limits import NESTING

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
    """Near the limit of nesting, nothing is written."""


Members = tuple[tuple[str, Slot], ...]


def slot_of(variable: Variable, value: Value) -> Slot:
    slot = _slot_of(value, NESTING - JSON_DEPTH - NEW_KEYS - 1)
    is_loose = variable.type == "json" and not isinstance(value, dict | list)
    stays_true = variable.once_true and slot.kind == "BOOLEAN"
    return slot._replace(is_variable=True, stays_true=stays_true, is_loose=is_loose)


def _slot_of(value: Value, room: int) -> Slot:
    if room and isinstance(value, dict):
        members = ((key, _slot_of(member, room - 1)) for key, member in value.items())
        return Slot("OBJECT", tuple(members))
    if room and isinstance(value, list):
        return Slot("ARRAY", item=_slot_of(_typical(value), room - 1))
    return Slot(kind_of(value), has_room=bool(room))


def _typical(items: list[Value]) -> Value:
    """One item that stands for all, if they are of one kind."""
    if len(set(map(kind_of, items))) != 1:
        return None
    objects = [item for item in items if isinstance(item, dict)]
    return {key: member for each in objects for key, member in each.items()} or items[0]


class Fit:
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
        if slot.stays_true or not slot.has_room:
            return ()
        held = "NULL" if slot.is_loose and self._effect is Set else slot.kind
        return tuple(
            operand
            for (kind, operand), outcome in self._suited.items()
            if kind == held and not (slot.is_variable and outcome == "removes")
        )


def _fit_of(effect: type[Update], kinds: tuple[str, ...]) -> Fit:
    return Fit(effect, {kind: SAMPLES[kind] for kind in kinds})


fit_of: Callable[[Any, tuple[str, ...]], Fit] = lru_cache(maxsize=256)(_fit_of)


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
