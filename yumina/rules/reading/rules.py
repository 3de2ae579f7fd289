"""Reading `rules` and `reactions` into one list."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import attrs

from yumina.files.documents import pointer
from yumina.files.fields import Fields
from yumina.rules.activation import UNPLACED
from yumina.rules.conditions import FAULTY, Tests
from yumina.rules.nodes import Action, Rule, Steer, Trigger
from yumina.rules.reading.actions import OF_REACTIONS, OF_RULES
from yumina.rules.reading.declared import Declared, refuse_slips, unless_faulty
from yumina.rules.reading.tests import read_conditions, read_tests
from yumina.rules.reading.triggers import read_trigger, read_when
from yumina.syntax.diagnostics import has_errors
from yumina.syntax.messages import excerpt, phrase
from yumina.world.targets import DIRECTIVE


class _Spelling(NamedTuple):
    trigger_key: str
    read_trigger: Callable[[Fields, Declared], Trigger]
    actions_key: str
    actions: Mapping[str, Callable[[Fields, Declared], Action]]


_SPELLINGS = {
    "rules": _Spelling("trigger", read_trigger, "actions", OF_RULES),
    "reactions": _Spelling("when", read_when, "then", OF_REACTIONS),
}
_GATE_KEYS = (
    "enabled conditions conditionLogic stopConditions cooldownTurns maxFireCount chance worldbookId"
)
_OTHER_KEYS = frozenset({"elseMessage", "priority", "actions", "maxChainDepth"})
_ACTION_KEYS = (
    "operation valueRef valueRandom enabled directiveId position persistent duration fadeDuration"
)


def read_rules(root: Fields, declared: Declared) -> Iterator[Rule]:
    taken: set[str] = set()
    for key, spelling in _SPELLINGS.items():
        for fields in root.objects(key):
            id = fields.string("id")
            if id in taken:
                fields.fault("id", phrase("the id `{id}` is used twice", id=excerpt(id)))
            id = id if id and id not in taken else pointer(fields.path)
            taken.add(id)
            yield _read_rule(fields, id, spelling, declared)


def read_worldbook_id(fields: Fields, declared: Declared) -> str:
    if (id := fields.string("worldbookId")) not in ("", UNPLACED):
        declared.check("worldbook", fields, "worldbookId")
    return id


def _read_rule(fields: Fields, id: str, spelling: _Spelling, declared: Declared) -> Rule:
    count = len(fields.found)
    gate = _read_gate(fields, spelling, declared)
    stops = read_tests(fields, "stopConditions", declared)
    if has_errors(fields.found[count:]) or any(test is FAULTY for test in stops):
        gate["trigger"] = None
    is_custom = fields.boolean("custom", False)
    return Rule(
        id=id,
        name=fields.string("name") or id,
        pointer=pointer(fields.path),
        actions=() if is_custom else tuple(_read_actions(fields, id, spelling, declared)),
        conditions=read_conditions(fields, declared),
        stop_conditions=Tests(stops, "any"),
        else_message=fields.string("elseMessage"),
        priority=fields.number("priority") or 0,
        most_rounds=fields.whole("maxChainDepth", 0),
        **gate,
    )


def _read_gate(fields: Fields, spelling: _Spelling, declared: Declared) -> dict[str, Any]:
    """What says when a rule fires. With a fault in any of it, the rule never does."""
    refuse_slips(fields, _GATE_KEYS)
    fields.warn_misspelt(_OTHER_KEYS, frozenset())
    has_trigger = fields.require(spelling.trigger_key)
    is_limited = fields.get("maxFireCount") not in (None, "")
    trigger = fields.child(spelling.trigger_key)
    return {
        "trigger": spelling.read_trigger(trigger, declared) if has_trigger else None,
        "enabled": fields.boolean("enabled", True),
        "worldbook": read_worldbook_id(fields, declared),
        "cooldown": fields.whole("cooldownTurns", 0, least=0),
        "most_fires": fields.whole("maxFireCount", 0, least=0) if is_limited else None,
        "chance": fields.number("chance"),
    }


def _read_actions(
    rule: Fields, id: str, spelling: _Spelling, declared: Declared
) -> Iterator[Action]:
    """A faulty action is left out. A directive with no id takes its rule's, and then a number."""
    unnamed = 0
    for fields in rule.objects(spelling.actions_key):
        kind = unless_faulty(fields, partial(_read_type, fields, spelling))
        action = kind and unless_faulty(fields, partial(spelling.actions[kind], fields, declared))
        if isinstance(action, Steer) and action.target == DIRECTIVE and not action.id:
            is_removal = action.operand.value is False
            number = f"#{unnamed + 1}" if unnamed and not is_removal else ""
            action = attrs.evolve(action, id=id + number)
            unnamed += not is_removal
        if action:
            yield action


def _read_type(fields: Fields, spelling: _Spelling) -> str:
    refuse_slips(fields, _ACTION_KEYS)
    is_given = fields.require("type") and fields.text("type").strip()
    return fields.choice("type", spelling.actions, "") if is_given else ""
