"""What a rule waits for: its `trigger`, or a reaction's `when`.

Each spelling in a file is lowered to an `EventPattern`, a `Mention` or a `Crossing`, which are all
that `yumina/rules/` has to match against events.
"""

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
"""The types of trigger that a reaction's `_legacyTrigger` may have."""
_EVENT_TYPES = {
    "keyword": events.USER_MESSAGE,
    "ai-keyword": events.AI_MESSAGE,
    "every-turn": events.TURN_COMPLETE,
    "session-start": events.SESSION_START,
    "manual": events.STATE_CHANGED,
}
"""The event that each type of trigger waits for, where its class does not say."""

EVENT_KIND = phrase("The kind of event.")
_WATCHED_VARIABLE = keyed(
    "variableId",
    phrase("The variable to watch, or a dotted path in it."),
    holds="path",
    guards=True,
)


class EventPattern(NamedTuple):
    """An awaited event of `event_type`, whose fields pass the `conditions`.

    With `is_prefix`, any type that starts with `event_type` will do.
    """

    event_type: str
    conditions: tuple[Condition, ...] = ()
    logic: Logic = "all"
    is_prefix: bool = False


class Mention(NamedTuple):
    """An awaited message, the player's or the model's by `event_type`, that holds a keyword."""

    event_type: str
    words: Keywords


class Crossing(NamedTuple):
    """An awaited change that takes a number past a threshold.

    A blank `variable` means any variable, and a blank `direction` means either way.
    """

    variable: str
    threshold: Number
    direction: Direction


Awaited = EventPattern | Mention | Crossing
"""What a rule waits for: the form that every trigger is lowered to."""


def watched_path(awaited: Awaited | None) -> str:
    """The variable or dotted path whose changes a trigger waits for, or `""` if it names none."""
    if isinstance(awaited, Crossing):
        return awaited.variable
    if isinstance(awaited, EventPattern) and events.STATE_CHANGED.startswith(awaited.event_type):
        for test in awaited.conditions:
            if (test.variable, test.operator) == ("variableId", "eq"):
                return str(test.value)
    return ""


@attrs.frozen(kw_only=True, slots=False)
class Trigger(Record):
    """The event that a rule waits for, such as a button, a keyword or the end of a turn.

    A `type` that has fields of its own is read as a subclass. To make one, give `World` a rule as a
    dictionary, as the example of `Rule` does.
    """

    type: str = attrs.field(metadata=keyed("type", EVENT_KIND, required=True))

    def lowered(self) -> Awaited:
        """The same trigger in the form that is matched against events."""
        return EventPattern(_EVENT_TYPES[self.type])


def _equal_if_given(field: str, value: str) -> tuple[Condition, ...]:
    return (Condition(field, "eq", value),) if value else ()


@attrs.frozen(kw_only=True, slots=False)
class OnAction(Trigger):
    """The trigger `action`: the player presses a button."""

    action: str = attrs.field(
        default="",
        metadata=keyed("actionId", phrase("The button to wait for. Blank means any."), guards=True),
    )

    def lowered(self) -> Awaited:
        return EventPattern(events.ACTION, _equal_if_given("actionId", self.action))


@attrs.frozen(kw_only=True, slots=False)
class OnMessage(Keyworded, Trigger):
    """The triggers `keyword` and `ai-keyword`: a player's message, or a reply, has a keyword."""

    keywords: tuple[str, ...] = attrs.field(
        default=(),
        converter=to_strings,
        metadata=keyed("keywords", KEYWORDS_HELP, required=True, guards=True),
    )

    def lowered(self) -> Awaited:
        return Mention(_EVENT_TYPES[self.type], self.words)


@attrs.frozen(kw_only=True, slots=False)
class OnTurnCount(Trigger):
    """The trigger `turn-count`: a given turn ends, or one whose count is a multiple of `every`."""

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
        tests = []
        if self.at_turn is not None:
            tests.append(Condition("turnCount", "eq", self.at_turn))
        if self.every is not None:
            tests.append(Condition("turnCount", "every", self.every))
        return EventPattern(events.TURN_COMPLETE, tuple(tests), "any")


@attrs.frozen(kw_only=True, slots=False)
class OnStateChange(Trigger):
    """The trigger `state-change`: a variable changes."""

    variable: str = attrs.field(default="", metadata=_WATCHED_VARIABLE)

    def lowered(self) -> Awaited:
        return EventPattern(events.STATE_CHANGED, _equal_if_given("variableId", self.variable))


@attrs.frozen(kw_only=True, slots=False)
class OnCrossing(Trigger):
    """The trigger `variable-crossed`: a number passes a threshold."""

    variable: str = attrs.field(default="", metadata=_WATCHED_VARIABLE)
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


def _language_of_value(field: str, beside: Callable[[str], str]) -> Holds | None:
    """The kind of name that a test's `value` holds, by the field of the event that it tests."""
    kinds: dict[str, Holds] = {"variableId": "path", "trackId": "track"}
    return kinds.get(field)


@attrs.frozen(kw_only=True)
class FieldMatch(Record):
    """A reaction's test of one field of an event: a member of its `when.match`."""

    operator: Operator = attrs.field(
        default="eq",
        metadata=keyed(
            "operator", COMPARED_BY, hints=OPERATOR_HINTS, always_written=True, refuses_blank=True
        ),
    )
    value: Value = attrs.field(
        default=None,
        converter=freeze,
        metadata=keyed("value", COMPARED_WITH, holds=_language_of_value),
    )


def _has_legacy_trigger(members: Mapping[str, Any]) -> bool:
    """Whether a `when` has a rule's trigger that overrides its other members.

    Yumina's editor keeps one, as `_legacyTrigger`, where a reaction's own spelling would say less.
    """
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
        return EventPattern(start, tuple(tests), is_prefix=start != self.type)


def _check_crossing(when: Fields) -> None:
    """Report the faults of a `state:crossed`, whose three parts are each the `value` of a test."""
    match = when.child("match")
    if when.require("match") and match.require("threshold"):
        match.child("threshold").require("value")
        match.child("threshold").number("value")
        match.child("variableId").string("value")
        directions = (*get_args(Direction), *_DIRECTION_SYNONYMS)
        match.child("direction").choice("value", directions, "")
