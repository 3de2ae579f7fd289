"""The `conditions` of entries, rules, variables and worldbooks, and the thresholds of rules."""

from yumina.check.lints import logic
from yumina.check.lints.logic import Facts, Group, Test
from yumina.check.lints.paths import Paths, keys_of
from yumina.check.lints.reads import LINTS
from yumina.check.lints.samples import Samples, samples_like, samples_of, try_comparison
from yumina.files.fields import Fields
from yumina.injection.lint import unexpanded_macro
from yumina.state.values import Value, is_number
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.literals import write_json
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.suggestions import did_you_mean
from yumina.template.evaluator import value_at
from yumina.template.operators import is_text
from yumina.template.table import Unfit
from yumina.world.conditions import BOOLEANS, OPERATORS
from yumina.world.parameters import has_token

_SYMBOLS = OPERATORS | {"contains": "contains", "rises-above": ">", "drops-below": "<"}


class _Lenient(Fields):
    """A field of the wrong type has been reported by whatever reads it."""

    @classmethod
    def over(cls, fields: Fields) -> Fields:
        return cls(fields.document, fields.data, fields.path, fields.found)

    def mismatch(self, key: str | int | None, expected: str) -> None:
        pass


class Requirements:
    def __init__(self, paths: Paths) -> None:
        self._paths, self._variables = paths, paths.names.by_id

    def check_entry(self, entry: Fields) -> None:
        if not entry.get("conditions"):
            return
        entry = _Lenient.over(entry)
        for condition in entry.objects("conditions"):
            self._check_name(condition, "variableId")
            self._check_name(condition, "valueRef")
            self._check_types(condition)
        self._check_conditions(entry)

    def check_mechanics(self, root: Fields) -> None:
        """Reading these has found their unknown names and wrong types already."""
        root = _Lenient.over(root)
        for owner in (*root.objects("variables"), *root.objects("worldbooks")):
            if (activation := owner.child("activation")).get("mode") == "conditions":
                self._check_conditions(activation)
        for rule in (*root.objects("rules"), *root.objects("reactions")):
            self._check_conditions(rule)
            for condition in rule.objects("stopConditions"):
                self._test(condition)
            for action in (*rule.objects("actions"), *rule.objects("then")):
                self._check_paths(action, "variableId", "path", "valueRef")
            self._check_threshold(rule)

    def _check_name(self, fields: Fields, key: str) -> None:
        path = fields.string(key)
        root = path.partition(".")[0]
        if path and path not in self._variables and root not in self._variables:
            near = self._paths.meant_by(root)
            near = near and near + path.removeprefix(root)
            message = phrase("there is no variable `{name}`", name=excerpt(path))
            advice, fix = did_you_mean(near), near and write_json(near)
            fields.fault(key, message, codes.UNKNOWN_VARIABLE, "warning", help=advice, fix=fix)

    def _samples(self, path: str) -> Samples:
        variable, default = self._variables.get(path), value_at(self._paths.defaults, path)
        is_json = variable is not None and variable.type == "json"
        if isinstance(default, str) and default and is_text(default) and not is_json:
            return (default,)  # a variable that starts as a word will hardly hold a number
        return samples_of(variable) if variable else samples_like(default)

    def _check_types(self, fields: Fields) -> None:
        path, reference = fields.string("variableId"), fields.string("valueRef")
        held, symbol = self._samples(path), _SYMBOLS.get(fields.string("operator"))
        if symbol is None or held is None:
            return
        default = value_at(self._paths.defaults, path)
        other = self._samples(reference) if reference else _as_read(fields.get("value"))
        try:
            if other == (None,) and path in self._variables:
                raise Unfit(phrase("`{key}` is missing", key="value"))
            try_comparison(symbol, held, other)
            if symbol == "contains" and isinstance(default, list) and default and other:
                _try_as_item(default, other, path)
        except Unfit as unfit:
            advice = phrase("`{name}` holds {kind}", name=excerpt(path), kind=describe(default))
            key = "valueRef" if reference else "value"
            fields.fault(key, unfit.message, codes.TYPE_MISMATCH, "warning", help=advice)

    def _check_conditions(self, owner: Fields) -> None:
        tests = tuple(map(self._test, owner.objects("conditions")))
        needs_all = owner.string("conditionLogic").lower() not in ("any", "or")
        if tests[1:] and needs_all and not Facts().allows(Group(True, tests)):
            advice = logic.use_either('"conditionLogic": "any"')
            _report(owner, "conditions", logic.contradiction(None, advice))

    def _check_paths(self, fields: Fields, *fields_with_paths: str) -> None:
        for key in fields_with_paths:
            if "." in (path := fields.string(key)) and path not in self._variables:
                (id, _), *keys = keys_of(path, 0)
                fields.faults_inside(key, self._paths.astray(id, keys))

    def _test(self, fields: Fields) -> Test:
        self._check_paths(fields, "variableId", "valueRef")
        path, value = fields.string("variableId"), fields.get("value")
        symbol = _SYMBOLS.get(fields.string("operator"))
        is_fixed = not (fields.get("valueRef") or (isinstance(value, str) and has_token(value)))
        if symbol is None or not is_fixed:
            return logic.unknown()
        if isinstance(value, str) and (tag := LINTS.TAG_IN_STRING.search(value)):
            is_variable = tag["inside"].strip() in self._variables
            advice = phrase("to compare two variables, use `valueRef`") if is_variable else None
            fields.fault(
                "value", unexpanded_macro(), codes.SUSPICIOUS_CONDITION, "warning", help=advice
            )
        value = BOOLEANS.get(value, value) if isinstance(value, str) else value
        test = logic.comparison(path, symbol, value, logic.range_of(self._variables.get(path)))
        if cause := logic.outside_bounds(test, path):
            _report(fields, "value", logic.never(cause, None))
            return logic.unknown()
        return test

    def _check_threshold(self, rule: Fields) -> None:
        """A value must pass a threshold. So `drops-below` 0 never fires where 0 is the least."""
        keys, when = ("variableId", "direction", "threshold"), rule.child("when")
        triggers = rule.child("trigger"), when.child("_legacyTrigger")
        trigger = next((each for each in triggers if each.get("type") == "variable-crossed"), None)
        if trigger is None and when.get("eventType") != "state:crossed":
            return
        match = when.child("match")
        (variable, id_key), (direction, way_key), (fields, key) = (
            (trigger, key) if trigger else (match.child(key), "value") for key in keys
        )
        id, symbol = variable.string(id_key), _SYMBOLS.get(direction.string(way_key))
        if symbol and is_number(threshold := fields.get(key)):
            test = Test(id, symbol, threshold, logic.range_of(self._variables.get(id)))
            if cause := logic.outside_bounds(test, id):
                advice = phrase("the value must pass the threshold, not just reach it")
                _report(fields, key, logic.never(cause, None, advice))


def _as_read(value: Value) -> Samples:
    """Editors save a boolean as its name."""
    return (value, True) if isinstance(value, str) and value in BOOLEANS else (value,)


def _try_as_item(items: list[Value], sought: tuple[Value, ...], path: str) -> None:
    are_objects = isinstance(items[0], dict) and isinstance(items[-1], dict)
    if are_objects and not isinstance(sought[-1], dict):
        message = phrase(
            "`contains` looks for a whole item, and each item of `{name}` is {expected}",
            name=excerpt(path),
            expected=describe(items[0]),
        )
        raise Unfit(message)


def _report(fields: Fields, key: str, fault: Diagnostic) -> None:
    fields.fault(key, fault.message, fault.code, fault.severity, help=fault.help)
