"""Reading a rule's `trigger` and a reaction's `when`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from yumina.files.fields import Fields
from yumina.rules.conditions import ON_EVENTS, Tests, event_test
from yumina.rules.nodes import Crossing, Mention, Pattern, Trigger
from yumina.rules.reading.declared import Declared, refuse_slips
from yumina.rules.reading.tests import KEYWORD_KEYS, read_keywords, read_operator
from yumina.state.values import freeze
from yumina.world import events
from yumina.world.parameters import PATTERNS

_CROSSED = "state:crossed"
_TRIGGER_KEYS = f"actionId atTurn everyNTurns variableId threshold direction {KEYWORD_KEYS}"


def _on_action(fields: Fields, declared: Declared) -> Trigger:
    id = fields.string("actionId")
    return Pattern(events.ACTION, Tests((event_test("actionId", "eq", id),) * bool(id)))


def _on_any(event_type: str, fields: Fields, declared: Declared) -> Trigger:
    return Pattern(event_type)


def _on_keyword(event_type: str, fields: Fields, declared: Declared) -> Trigger:
    fields.require("keywords")
    return Mention(event_type, read_keywords(fields))


def _on_turn(fields: Fields, declared: Declared) -> Trigger:
    counts = {"eq": fields.number("atTurn"), "every": fields.number("everyNTurns")}
    tests = (event_test("turnCount", test, n) for test, n in counts.items() if n is not None)
    return Pattern(events.TURN_COMPLETE, Tests(tuple(tests), "any"))


def _on_crossing(fields: Fields, declared: Declared) -> Trigger:
    return _crossing(lambda key: (fields, key), declared)


def _crossing(place: Callable[[str], tuple[Fields, str]], declared: Declared) -> Trigger:
    """`place` gives the object and the key that hold a part of it."""
    fields, key = place("variableId")
    if variable := fields.string(key):
        declared.check("variable", fields, key)
    fields, key = place("threshold")
    threshold = fields.number(key)
    if fields.require(key) and fields.get(key) == "":
        fields.text(key)
    fields, key = place("direction")
    direction: Any = fields.string(key) and fields.choice(key, ("rises-above", "drops-below"), "")
    return Crossing(variable, threshold or 0, direction)


_TRIGGERS: dict[str, Callable[[Fields, Declared], Trigger]] = {
    "action": _on_action,
    "keyword": partial(_on_keyword, events.USER_MESSAGE),
    "ai-keyword": partial(_on_keyword, events.AI_MESSAGE),
    "every-turn": partial(_on_any, events.TURN_COMPLETE),
    "turn-count": _on_turn,
    "session-start": partial(_on_any, events.SESSION_START),
    "state-change": partial(_on_any, events.STATE_CHANGED),
    "manual": partial(_on_any, events.STATE_CHANGED),
    "variable-crossed": _on_crossing,
}


def read_trigger(fields: Fields, declared: Declared) -> Trigger:
    refuse_slips(fields, _TRIGGER_KEYS)
    fields.require("type")
    return _TRIGGERS[fields.choice("type", _TRIGGERS, "manual")](fields, declared)


def read_when(fields: Fields, declared: Declared) -> Trigger:
    refuse_slips(fields, "eventType match")
    older = fields.child("_legacyTrigger")
    if older.get("type") in ("keyword", "ai-keyword", "turn-count", "variable-crossed"):
        return read_trigger(older, declared)
    event_type = fields.text("eventType") if fields.require("eventType") else ""
    match = fields.child("match")
    if event_type == _CROSSED:
        if not (fields.require("match") and match.require("threshold")):
            return Pattern(event_type)
        return _crossing(lambda key: (match.child(key), "value"), declared)
    tests = []
    for field in match.data:
        test = match.child(field)
        operator = read_operator(test, ON_EVENTS)
        tests.append(event_test(field, operator, freeze(test.get("value"))))
        if (event_type, field, operator) == (events.STATE_CHANGED, "variableId", "eq"):
            declared.check("variable", test, "value")
    start = event_type.removesuffix(PATTERNS.spell("ANY_REST"))
    return Pattern(start, Tests(tuple(tests)), start != event_type)
