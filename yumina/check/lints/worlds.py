"""Lints for the parts of a world that never work: entries never sent, conditions never met."""

from collections.abc import Container, Iterator

from yumina.check.lints import logic
from yumina.check.lints.logic import Atom, Facts, Group
from yumina.check.lints.reads import LINTS
from yumina.check.lints.samples import Samples, samples_like, samples_of, try_comparison
from yumina.files.fields import Fields
from yumina.files.reading import Reading
from yumina.files.values import Value
from yumina.injection.lint import unexpanded_macro
from yumina.state.conditions import SYMBOLS, Condition, ConditionalRecord
from yumina.state.paths import value_at
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.template.operators import is_text
from yumina.template.table import Unfit
from yumina.world import targets
from yumina.world.actions import WriteAction
from yumina.world.checks import conditions_of, wants_whole_item
from yumina.world.comparisons import BOOLEANS
from yumina.world.entries import Entry
from yumina.world.parameters import has_token
from yumina.world.paths import PathChecker
from yumina.world.triggers import Crossing, OnCrossing, ReactionTrigger
from yumina.world.world import World

_SYMBOLS = SYMBOLS | {"contains": "contains", "rises-above": ">", "drops-below": "<"}
"""A template's operator for each operator of a condition, and each direction of a crossing."""


def switched_entries(world: World) -> Iterator[str]:
    """The ids of the entries that a rule or the host switches on."""
    yield from (binding.entry for binding in world.bindings if binding.entry)
    for rule in world.all_rules:
        for step in rule.steps:
            if isinstance(step, WriteAction) and step.path.startswith(targets.ENTRY):
                yield step.path.removeprefix(targets.ENTRY)


def check_is_sent(entry: Entry, fields: Fields, switched: Container[str]) -> None:
    """Add a note to `fields` if nothing sends an entry. `switched` are ids that get turned on."""
    # The JSON is asked, so that a faulty trigger, which has been reported, counts too.
    has_trigger = any(map(fields.get, ("alwaysSend", "keywords", "conditions")))
    if entry.enabled and not has_trigger and entry.id not in switched:
        message = phrase("this entry is never sent: it has no `alwaysSend`, keyword or condition")
        fields.fault(None, message, codes.SUSPICIOUS_CONDITION, "note")


class ConditionLints:
    """Finds a world's conditions that can never hold, and thresholds that are never crossed."""

    def __init__(self, paths: PathChecker) -> None:
        self._paths = paths
        self._variables = paths.names.by_id

    def check(self, reading: Reading, found: list[Diagnostic]) -> None:
        """Add to `found` the warnings for every condition and trigger that has been read."""
        for condition, fields in conditions_of(reading, found, are_strict=False):
            self._check_types(condition, fields)
        claims = {
            id(each): self._claim(each, fields) for each, fields in reading.each(Condition, found)
        }
        for owner, fields in reading.each(ConditionalRecord, found):
            parts = tuple(claims[id(each)] for each in owner.conditions if id(each) in claims)
            group = Group(needs_all=True, parts=parts)
            if owner.condition_logic == "all" and len(parts) > 1 and not Facts().allows(group):
                advice = logic.use_either('"conditionLogic": "any"')
                _report(fields, "conditions", logic.contradiction(None, advice))
        for trigger, fields in reading.each(OnCrossing, found):
            if not trigger.is_faulty:
                self._check_threshold(trigger.lowered(), fields, "threshold")
        for when, fields in reading.each(ReactionTrigger, found):
            if not (when.is_faulty or when.uses_legacy) and "threshold" in when.match:
                threshold = fields.child("match").child("threshold")
                self._check_threshold(when.lowered(), threshold, "value")

    def _samples(self, path: str) -> Samples:
        """Samples of what a path may hold."""
        variable = self._variables.get(path)
        default = value_at(self._paths.defaults, path)
        is_json = variable is not None and variable.type == "json"
        if isinstance(default, str) and default and is_text(default) and not is_json:
            return (default,)  # a variable that starts as a word will hardly hold a number
        return samples_of(variable) if variable else samples_like(default)

    def _check_types(self, condition: Condition, fields: Fields) -> None:
        """Warn if a condition cannot compare its two sides, even by converting their types."""
        path, reference = condition.variable, condition.value_ref
        samples = self._samples(path)
        symbol = _symbol(condition, fields)
        if symbol is None or samples is None:
            return
        default = value_at(self._paths.defaults, path)
        other = self._samples(reference) if reference else _as_read(condition.value)
        try:
            if other == (None,) and path in self._variables:
                raise Unfit(phrase("`{key}` is missing", key="value"))
            try_comparison(symbol, samples, other)
            if symbol == "contains" and isinstance(default, list) and default and other:
                _try_as_item(default, other, path)
        except Unfit as error:
            advice = phrase("`{name}` holds {kind}", name=excerpt(path), kind=describe(default))
            key = "valueRef" if reference else "value"
            fields.fault(key, error.message, codes.TYPE_MISMATCH, "warning", help=advice)

    def _claim(self, condition: Condition, fields: Fields) -> Atom:
        """A condition's claim. One that can never hold is reported here, and becomes unknown."""
        path, value = condition.variable, condition.value
        symbol = _symbol(condition, fields)
        if symbol is None or condition.value_ref or (isinstance(value, str) and has_token(value)):
            return logic.unknown()
        if isinstance(value, str) and (tag := LINTS.TAG_IN_STRING.search(value)):
            is_variable = tag["inside"].strip() in self._variables
            advice = phrase("to compare two variables, use `valueRef`") if is_variable else None
            message = unexpanded_macro()
            fields.fault("value", message, codes.SUSPICIOUS_CONDITION, "warning", help=advice)
        value = BOOLEANS.get(value, value) if isinstance(value, str) else value
        schema = self._paths.schema_at(path)
        claim = logic.comparison(path, symbol, value, logic.range_of(schema))
        cause = logic.outside_bounds(claim, path)
        if not cause:
            cause = logic.outside_choices(schema, symbol, value, path)
        if cause:
            _report(fields, "value", logic.never(cause, None))
            return logic.unknown()
        return claim

    def _check_threshold(self, crossing: object, fields: Fields, key: str) -> None:
        """Warn if a variable cannot pass a threshold, as with `drops-below` its minimum."""
        if not isinstance(crossing, Crossing):
            return
        id = crossing.variable
        schema = self._paths.schema_at(id)
        if not schema.allows("number"):
            never_numeric = phrase("`{name}` is never a number", name=excerpt(id))
            _report(fields, key, logic.never(never_numeric, None))
        elif crossing.direction:
            passes = Atom(
                id, _SYMBOLS[crossing.direction], crossing.threshold, logic.range_of(schema)
            )
            if cause := logic.outside_bounds(passes, id):
                advice = phrase("the value must pass the threshold, not just reach it")
                _report(fields, key, logic.never(cause, None, advice))


def _symbol(condition: Condition, fields: Fields) -> str | None:
    """The operator as a template spells it, unless it is at fault and has been reported."""
    is_read = fields.get("operator") == condition.operator and not condition.is_faulty
    return _SYMBOLS.get(condition.operator) if is_read else None


def _as_read(value: Value) -> Samples:
    """Samples for a condition's value. Editors save a boolean as a string, so `"true"` is both."""
    return (value, True) if isinstance(value, str) and value in BOOLEANS else (value,)


def _try_as_item(items: list[Value], sought: tuple[Value, ...], path: str) -> None:
    """Raise `Unfit` if `contains` looks for a plain value in a list of objects."""
    are_objects = isinstance(items[0], dict) and isinstance(items[-1], dict)
    if are_objects and not isinstance(sought[-1], dict):
        raise Unfit(wants_whole_item(path, items[0]))


def _report(fields: Fields, key: str, fault: Diagnostic) -> None:
    fields.fault(key, fault.message, fault.code, fault.severity, help=fault.help)
