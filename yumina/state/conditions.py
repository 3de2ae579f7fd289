"""Conditions on the state, and the activations that turn a variable or a worldbook on.

These are records of a world file. Entries, rules, variables and worldbooks all use them.
"""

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
"""The function that each operator stands for. Some records compare more loosely than `STRICT`."""

SYMBOLS = {"eq": "==", "neq": "!=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
OPERATOR_HINTS = {"=": "eq", **{symbol: name for name, symbol in SYMBOLS.items()}}


def _in_order(compare: Callable[[Any, Any], bool], left: Value, right: Value) -> bool:
    return is_number(left) and is_number(right) and compare(left, right)


def _differs(left: Value, right: Value) -> bool:
    return not same(left, right)


def contains(holder: Value, part: Value) -> bool:
    """Whether a list has an item, or a string has a substring."""
    if isinstance(holder, list):
        return any(same(item, part) for item in holder)
    return isinstance(holder, str) and isinstance(part, str) and part in holder


def is_multiple(count: Value, step: Value) -> bool:
    """The operator `every`: whether a positive `count` is a multiple of a positive `step`."""
    return is_number(count) and is_number(step) and count > 0 and step > 0 and count % step == 0


STRICT: Comparisons = {
    "eq": same,
    "neq": _differs,
    **{name: partial(_in_order, compare) for name, compare in ORDERINGS.items()},
    "contains": contains,
    "every": is_multiple,
}
"""The comparisons that convert no type."""

CONDITIONS_HELP = phrase("Tests on the variables.")
WHEN_ON = phrase("When it is on.")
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
    """A test of one value in the state.

        Condition("hp", "lt", 30)
        Condition("npcs.luna.trust", "gte", value_ref="threshold")

    `variable` is an id or a dotted path. `operator` is `eq`, `neq`, `gt`, `gte`, `lt`, `lte`,
    `contains` or `every`; any other raises `ValueError`. The right side is `value`, unless
    `value_ref` gives an id or a path to read it from.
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
        """Make a condition from a file's values, and report a blank variable or a missing value."""
        condition = cls(**values)
        # Only where faults are tolerated: an unfinished condition must not refuse its world.
        if fields.is_tolerant:
            if isinstance(fields.get("variableId"), str):
                fields.text("variableId")  # reports it if it is blank
            if not condition.value_ref and "value" not in fields.data:
                fields.require("value")
        return condition

    def holds(self, variables: dict[str, Value], comparisons: Comparisons = STRICT) -> bool:
        """Whether the test passes for a state's `variables`. A path that is missing fails it."""
        other = value_at(variables, self.value_ref) if self.value_ref else self.value
        return self.compare(value_at(variables, self.variable), other, comparisons)

    def compare(
        self, held: Value | Missing, other: Value | Missing, comparisons: Comparisons = STRICT
    ) -> bool:
        """Whether the value `held` by the variable and the `other` value pass the test.

        The result is false if either is `MISSING`, or if the condition is faulty.
        """
        if held is MISSING or other is MISSING or self.unread is not MISSING:
            return False
        if type(held) is int is type(other) and self.operator in ORDERINGS:
            # A shortcut for speed: every table of comparisons orders integers this way.
            return bool(ORDERINGS[self.operator](held, other))
        return comparisons[self.operator](held, other)

    def describe(self) -> str:
        """The test as short text, such as `hp lt 30`."""
        other = self.value_ref or excerpt(to_literal(self.value))
        return f"{self.variable} {self.operator} {other}"


def first_failing(
    conditions: tuple[Condition, ...], logic: Logic, holds: Callable[[Condition], bool]
) -> Condition | None:
    """The first condition that keeps a group from passing. An empty group passes."""
    if logic == "any":
        if not conditions or any(map(holds, conditions)):
            return None
        return conditions[0]
    for condition in conditions:
        if not holds(condition):
            return condition
    return None


def to_conditions(given: Iterable[Condition]) -> tuple[Condition, ...]:
    """The attrs converter for a field of conditions. Unlike `tuple`, it has a precise type."""
    return tuple(given)


@attrs.frozen(kw_only=True, slots=False)
class ConditionalRecord(Record):
    """The base of records that have `conditions`. A subclass may set other `comparisons`."""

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
        """The first condition that keeps the record from applying, or `None` if it applies."""
        return first_failing(
            self.conditions,
            self.condition_logic,
            lambda condition: condition.holds(variables, self.comparisons),
        )


@attrs.frozen(kw_only=True, slots=False)
class Activation(Record):
    """The rule for when a variable or a worldbook is on.

    This base class serves the modes `always` and `manual`. Each other mode has a subclass.
    """

    mode: str = attrs.field(
        default="always", metadata=keyed("mode", phrase("What turns it on."), required=True)
    )

    @property
    def may_fail(self) -> bool:
        """Whether there can be a state in which its owner is off."""
        return self.mode != "always" or self.is_faulty

    def passes(self, variables: dict[str, Value], memory: Memory, switch: bool | None) -> bool:
        """Whether its owner is on. The caller checks first that the activation is not faulty.

        `switch` is what the owner was last switched to, or `None` if it never was.
        """
        return self.mode == "always" or switch is not False


@attrs.frozen(kw_only=True, slots=False)
class WhileConditionsHold(ConditionalRecord, Activation):
    """The activation mode `conditions`: on for as long as the conditions hold."""

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        if not fields.get("conditions"):
            fields.fault("mode", phrase("this mode needs a condition, so it stays off"))
        return cls(**values)

    def passes(self, variables: dict[str, Value], memory: Memory, switch: bool | None) -> bool:
        return self.unmet_condition(variables) is None


@attrs.frozen(kw_only=True, slots=False)
class AfterGreeting(Activation):
    """The activation mode `greeting`: on if the chat began with one of the `greetings`."""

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
    """Report each of an object's `unknown` keys that belongs inside its `activation`.

    Such a key was meant to keep the owner off, so ignoring it would reveal something.
    """
    activation = owner.get("activation")
    if not isinstance(activation, dict):
        activation = {}
    for key in unknown:
        meant = misspelt(key, known_keys(Activation, variants))
        given = owner.get(key)
        changes_nothing = given in (activation.get(meant), "always", "all", [], False)
        is_unrelated_mode = meant == variants.tag and str(given).lower() not in variants.classes
        if meant and not (changes_nothing or is_unrelated_mode):
            span = owner.document.key_span((*owner.path, key))
            message = phrase("this belongs inside `activation`")
            owner.fault(key, message, codes.UNKNOWN_FIELD, span=span)
