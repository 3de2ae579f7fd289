"""Conditions on the state, and the activation that turns a variable or a worldbook on."""

import operator
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, ClassVar, Literal, Self

import attrs

from yumina.files.fields import Fields, misspelt
from yumina.files.reading import known_keys
from yumina.files.records import Record, Variants, keyed, to_strings
from yumina.files.values import MISSING, Missing, Value, freeze
from yumina.state.memory import Memory
from yumina.state.paths import value_at
from yumina.state.values import is_number, same, to_literal
from yumina.syntax import codes
from yumina.syntax.messages import excerpt, phrase

Operator = Literal["eq", "neq", "gt", "gte", "lt", "lte", "contains", "every"]
Logic = Literal["all", "any"]
Comparisons = Mapping[str, Callable[[Value, Value], bool]]
"""What each operator means."""

SYMBOLS = {"eq": "==", "neq": "!=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
OPERATOR_HINTS = {"=": "eq", **{symbol: name for name, symbol in SYMBOLS.items()}}


def _in_order(compare: Callable[[Any, Any], bool], left: Value, right: Value) -> bool:
    return is_number(left) and is_number(right) and compare(left, right)


def _differs(left: Value, right: Value) -> bool:
    return not same(left, right)


def contains(holder: Value, part: Value) -> bool:
    if isinstance(holder, list):
        return any(same(item, part) for item in holder)
    return isinstance(holder, str) and isinstance(part, str) and part in holder


def is_multiple(count: Value, step: Value) -> bool:
    return is_number(count) and is_number(step) and count > 0 and step > 0 and count % step == 0


STRICT: Comparisons = {
    "eq": same,
    "neq": _differs,
    **{name: partial(_in_order, compare) for name, compare in ORDERINGS.items()},
    "contains": contains,
    "every": is_multiple,
}
"""The comparisons that convert no type."""

COMPARED_BY = phrase("How the two sides are compared.")
COMPARED_WITH = phrase("The value to compare with.")
VALUE_REF = keyed(
    "valueRef",
    phrase("A variable whose value is used in place of `value`."),
    holds="path",
    guards=True,
)


@attrs.frozen
class Condition(Record):
    """A test of one value, such as `Condition("hp", "lt", 30)`.

    `variable` is an id or a dotted path. `value_ref`, another one, replaces `value`.
    """

    variable: str = attrs.field(
        metadata=keyed(
            "variableId",
            phrase("The id of a variable, or a path into one."),
            holds="path",
            required=True,
            takes_blank=True,
        )
    )
    operator: Operator = attrs.field(
        default="eq",
        metadata=keyed(
            "operator",
            COMPARED_BY,
            required=True,
            hints=OPERATOR_HINTS,
            synonyms={"every": "every"},  # Yumina has it only for events, so it is not offered
        ),
    )
    value: Value = attrs.field(
        default=None, converter=freeze, metadata=keyed("value", COMPARED_WITH, always_written=True)
    )
    value_ref: str = attrs.field(default="", metadata=VALUE_REF)

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        condition = cls(**values)
        if fields.is_tolerant:  # an entry's unfinished condition must not refuse its world
            if isinstance(fields.get("variableId"), str):
                fields.text("variableId")
            if not condition.value_ref and "value" not in fields.data:
                fields.require("value")
        return condition

    def holds(self, variables: dict[str, Value], comparisons: Comparisons = STRICT) -> bool:
        other = value_at(variables, self.value_ref) if self.value_ref else self.value
        return self.compare(value_at(variables, self.variable), other, comparisons)

    def compare(
        self, held: Value | Missing, other: Value | Missing, comparisons: Comparisons = STRICT
    ) -> bool:
        """Whether two values pass the test. A faulty test, or one with a side missing, fails."""
        if held is MISSING or other is MISSING or self.unread is not MISSING:
            return False
        if type(held) is int is type(other) and self.operator in ORDERINGS:
            return bool(ORDERINGS[self.operator](held, other))  # as all comparisons would have it
        return comparisons[self.operator](held, other)

    def describe(self) -> str:
        other = self.value_ref or excerpt(to_literal(self.value))
        return f"{self.variable} {self.operator} {other}"


def first_failing(
    conditions: tuple[Condition, ...], logic: Logic, holds: Callable[[Condition], bool]
) -> Condition | None:
    """The first condition that keeps a group from passing. An empty group passes."""
    if logic == "any":
        return None if not conditions or any(map(holds, conditions)) else conditions[0]
    for condition in conditions:
        if not holds(condition):
            return condition
    return None


def to_conditions(given: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(given)


CONDITIONS_HELP = phrase("Tests on the variables.")


@attrs.frozen(kw_only=True, slots=False)
class ConditionalRecord(Record):
    """A record that has conditions. Its class says how strictly they compare."""

    comparisons: ClassVar[Comparisons] = STRICT

    conditions: tuple[Condition, ...] = attrs.field(
        default=(),
        converter=to_conditions,
        metadata=keyed("conditions", CONDITIONS_HELP, guards=True),
    )
    condition_logic: Logic = attrs.field(
        default="all",
        metadata=keyed(
            "conditionLogic",
            phrase("Whether all of the conditions must hold, or any one."),
            synonyms={"and": "all", "or": "any"},
            unused_if=lambda members: not members.get("conditions"),
        ),
    )

    def unmet_condition(self, variables: dict[str, Value]) -> Condition | None:
        return first_failing(
            self.conditions,
            self.condition_logic,
            lambda condition: condition.holds(variables, self.comparisons),
        )


@attrs.frozen(kw_only=True, slots=False)
class Activation(Record):
    """When a variable or a worldbook is on. This base has the modes `always` and `manual`."""

    mode: str = attrs.field(
        default="always", metadata=keyed("mode", phrase("What turns it on."), required=True)
    )

    @property
    def may_fail(self) -> bool:
        return self.mode != "always" or self.is_faulty

    def passes(self, variables: dict[str, Value], memory: Memory, switch: bool | None) -> bool:
        """Whether it is on, if it is not faulty. `switch` is the last one that was set, if any."""
        return self.mode == "always" or switch is not False


@attrs.frozen(kw_only=True, slots=False)
class WhileConditionsHold(ConditionalRecord, Activation):
    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        if not fields.get("conditions"):
            fields.fault("mode", phrase("this mode needs a condition, so it stays off"))
        return cls(**values)

    def passes(self, variables: dict[str, Value], memory: Memory, switch: bool | None) -> bool:
        return self.unmet_condition(variables) is None


@attrs.frozen(kw_only=True, slots=False)
class AfterGreeting(Activation):
    greetings: tuple[str, ...] = attrs.field(
        default=(),
        converter=to_strings,
        metadata=keyed(
            "greetingIds", phrase("The greetings that turn it on."), holds="entry", guards=True
        ),
    )

    def passes(self, variables: dict[str, Value], memory: Memory, switch: bool | None) -> bool:
        return any(map(memory.greetings.get, self.greetings))


ALWAYS = Activation()
WHEN_ON = phrase("When it is on.")
VARIABLE_ACTIVATIONS = Variants(
    "variableActivation",
    "mode",
    {
        "always": Activation,
        "manual": Activation,
        "conditions": WhileConditionsHold,
        "greeting": AfterGreeting,
    },
)


def report_stray_activation(owner: Fields, unknown: Iterable[str], variants: Variants) -> None:
    """A member of an activation that stands outside it was meant to keep its owner off."""
    inside = owner.get("activation") if isinstance(owner.get("activation"), dict) else {}
    for key in unknown:
        meant, given = misspelt(key, known_keys(Activation, variants)), owner.get(key)
        is_idle = given in (inside.get(meant), "always", "all", [], False)
        is_foreign = meant == variants.tag and str(given).lower() not in variants.classes
        if meant and not (is_idle or is_foreign):
            span = owner.document.key_span((*owner.path, key))
            message = phrase("this belongs inside `activation`")
            owner.fault(key, message, codes.UNKNOWN_FIELD, span=span)
