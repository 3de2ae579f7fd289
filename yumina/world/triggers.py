"""What a rule waits for: its `trigger`, or a reaction's `when`."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, Self, get_args

import attrs

from yumina.files.fields import Fields
from yumina.files.records import Holds, Record, Variants, keyed, to_strings
from yumina.files.values import FrozenDict, Value, freeze
from yumina.injection.keywords import Keywords
from yumina.state.conditions import (
    COMPARED_BY,
    COMPARED_WITH,
    OPERATOR_HINTS,
    Condition,
    Logic,
    Operator,
)
from yumina.syntax.literals import Number
from yumina.syntax.messages import phrase
from yumina.world import events
from yumina.world.keywords import KEYWORDS_HELP, Keyworded
from yumina.world.parameters import PATTERNS

Direction = Literal["rises-above", "drops-below", ""]
_DIRECTION_SYNONYMS = {"above": "rises-above", "below": "drops-below"}
_CROSSED = "state:crossed"
_LEGACY_TYPES = ("keyword", "ai-keyword", "turn-count", "variable-crossed")

EVENT_KIND = phrase("The kind of event.")
_WATCHED = keyed(
    "variableId",
    phrase("The variable to watch, or a dotted path in it."),
    holds="path",
    guards=True,
)


class Pattern(NamedTuple):
    """An event of this type, or of any that starts so, whose fields pass the conditions."""

    event_type: str
    conditions: tuple[Condition, ...] = ()
    logic: Logic = "all"
    is_prefix: bool = False


class Mention(NamedTuple):
    """A message that holds a keyword."""

    event_type: str
    words: Keywords


class Crossing(NamedTuple):
    """A number that passes a threshold. A blank variable or direction is any."""

    variable: str
    threshold: Number
    direction: Direction


Awaited = Pattern | Mention | Crossing
"""What every trigger is lowered to."""


def watched_path(awaited: Awaited | None) -> str:
    """The one variable or dotted path whose changes a trigger waits for, if it names one."""
    if isinstance(awaited, Crossing):
        return awaited.variable
    if isinstance(awaited, Pattern) and events.STATE_CHANGED.startswith(awaited.event_type):
        for test in awaited.conditions:
            if (test.variable, test.operator) == ("variableId", "eq"):
                return str(test.value)
    return ""


@attrs.frozen(kw_only=True, slots=False)
class Trigger(Record):
    """The base of a rule's triggers, and the class of those that have no field but their type."""

    type: str = attrs.field(metadata=keyed("type", EVENT_KIND, required=True))

    def lowered(self) -> Awaited:
        return Pattern(_EVENT_TYPES[self.type])


def _equal_if_given(field: str, value: str) -> tuple[Condition, ...]:
    return (Condition(field, "eq", value),) if value else ()


@attrs.frozen(kw_only=True, slots=False)
class OnAction(Trigger):
    action: str = attrs.field(
        default="",
        metadata=keyed("actionId", phrase("The button to wait for. Blank means any."), guards=True),
    )

    def lowered(self) -> Awaited:
        return Pattern(events.ACTION, _equal_if_given("actionId", self.action))


@attrs.frozen(kw_only=True, slots=False)
class OnMessage(Keyworded, Trigger):
    keywords: tuple[str, ...] = attrs.field(
        default=(),
        converter=to_strings,
        metadata=keyed("keywords", KEYWORDS_HELP, required=True, guards=True),
    )

    def lowered(self) -> Awaited:
        return Mention(_EVENT_TYPES[self.type], self.words)


@attrs.frozen(kw_only=True, slots=False)
class OnTurnCount(Trigger):
    at_turn: Number | None = attrs.field(
        default=None,
        metadata=keyed("atTurn", phrase("The one turn on which it fires."), guards=True),
    )
    every: Number | None = attrs.field(
        default=None,
        metadata=keyed(
            "everyNTurns", phrase("It fires on each multiple of this turn count."), guards=True
        ),
    )

    def lowered(self) -> Awaited:
        counts: dict[Operator, Number | None] = {"eq": self.at_turn, "every": self.every}
        tests = (Condition("turnCount", test, n) for test, n in counts.items() if n is not None)
        return Pattern(events.TURN_COMPLETE, tuple(tests), "any")


@attrs.frozen(kw_only=True, slots=False)
class OnStateChange(Trigger):
    variable: str = attrs.field(default="", metadata=_WATCHED)

    def lowered(self) -> Awaited:
        return Pattern(events.STATE_CHANGED, _equal_if_given("variableId", self.variable))


@attrs.frozen(kw_only=True, slots=False)
class OnCrossing(Trigger):
    variable: str = attrs.field(default="", metadata=_WATCHED)
    threshold: Number = attrs.field(
        metadata=keyed(
            "threshold", phrase("The number that it must cross."), required=True, guards=True
        )
    )
    direction: Direction = attrs.field(
        default="",
        metadata=keyed(
            "direction",
            phrase("Which way it must cross. Blank means either."),
            synonyms=_DIRECTION_SYNONYMS,
            guards=True,
        ),
    )

    def lowered(self) -> Awaited:
        return Crossing(self.variable, self.threshold, self.direction)


TRIGGERS = Variants(
    "trigger",
    "type",
    {
        "action": OnAction,
        "keyword": OnMessage,
        "ai-keyword": OnMessage,
        "every-turn": Trigger,
        "turn-count": OnTurnCount,
        "session-start": Trigger,
        "state-change": OnStateChange,
        "manual": Trigger,
        "variable-crossed": OnCrossing,
    },
)
_EVENT_TYPES = {
    "keyword": events.USER_MESSAGE,
    "ai-keyword": events.AI_MESSAGE,
    "every-turn": events.TURN_COMPLETE,
    "session-start": events.SESSION_START,
    "manual": events.STATE_CHANGED,
}


def _held_by_field(field: str, beside: Callable[[str], str]) -> Holds | None:
    kinds: dict[str, Holds] = {"variableId": "path", "trackId": "track"}
    return kinds.get(field)


@attrs.frozen(kw_only=True)
class FieldMatch(Record):
    """How a reaction spells a condition on one field of an event."""

    operator: Operator = attrs.field(
        default="eq",
        metadata=keyed(
            "operator", COMPARED_BY, hints=OPERATOR_HINTS, always_written=True, refuses_blank=True
        ),
    )
    value: Value = attrs.field(
        default=None, converter=freeze, metadata=keyed("value", COMPARED_WITH, holds=_held_by_field)
    )


def _has_legacy_trigger(members: Mapping[str, Any]) -> bool:
    """Yumina's editor keeps a rule's trigger beside a reaction's, where that says more."""
    trigger = members.get("_legacyTrigger")
    return isinstance(trigger, dict) and trigger.get("type") in _LEGACY_TYPES


@attrs.frozen(kw_only=True, slots=False)
class ReactionTrigger(Trigger):
    """A reaction's trigger: a type of event, and tests of its fields."""

    type: str = attrs.field(
        default="",
        metadata=keyed(
            "eventType",
            EVENT_KIND,
            required=True,
            guards=True,
            suggests=(*events.RAISED, _CROSSED),
            unused_if=_has_legacy_trigger,
        ),
    )
    match: Mapping[str, FieldMatch] = attrs.field(
        default=FrozenDict(),
        metadata=keyed(
            "match",
            phrase("A test for each field of the event."),
            guards=True,
            unused_if=_has_legacy_trigger,
        ),
    )
    legacy: Trigger | None = attrs.field(
        default=None,
        metadata=keyed(
            "_legacyTrigger",
            phrase("A rule's trigger, which comes before the rest."),
            variants=TRIGGERS,
            unused_if=lambda members: not _has_legacy_trigger(members),
        ),
    )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        when = cls(**values)
        if when.uses_legacy:
            return when
        if when.type == _CROSSED:
            _check_crossing(fields)
        else:
            for field in when.match:
                fields.child("match").child(field).require("operator")
        return when

    @property
    def uses_legacy(self) -> bool:
        return self.legacy is not None and self.legacy.type in _LEGACY_TYPES

    def lowered(self) -> Awaited:
        if self.legacy and self.uses_legacy:
            return self.legacy.lowered()
        if self.type == _CROSSED:
            given: dict[str, Any] = {field: each.value for field, each in self.match.items()}
            direction: Any = given.get("direction") or ""
            direction = _DIRECTION_SYNONYMS.get(direction, direction)
            return Crossing(given.get("variableId") or "", given["threshold"], direction)
        tests = (Condition(field, each.operator, each.value) for field, each in self.match.items())
        start = self.type.removesuffix(PATTERNS.spell("ANY_REST"))
        return Pattern(start, tuple(tests), is_prefix=start != self.type)


def _check_crossing(when: Fields) -> None:
    """The three members of a crossing are each the `value` of a test."""
    match = when.child("match")
    if when.require("match") and match.require("threshold"):
        match.child("threshold").require("value")
        match.child("threshold").number("value")
        match.child("variableId").string("value")
        directions = (*get_args(Direction), *_DIRECTION_SYNONYMS)
        match.child("direction").choice("value", directions, "")
