"""Reading conditions and keywords."""

from functools import partial
from typing import Any, get_args

from yumina.files.fields import Fields
from yumina.files.records import choice_reader
from yumina.injection.keywords import Keywords, SecondaryLogic, keyword_faults
from yumina.rules.conditions import FAULTY, ON_STATE, ORDERINGS, Test, Tests, state_test
from yumina.rules.reading.declared import Declared, refuse_slips, unless_faulty
from yumina.state.refusals import holds_other
from yumina.state.values import MISSING, Value, freeze, is_number
from yumina.syntax import codes
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.template.evaluator import value_at

KEYWORD_KEYS = "keywords matchWholeWords secondaryKeywords secondaryKeywordLogic"
_read_logic = choice_reader(("all", "any"), {"AND": "all", "OR": "any"})
_read_secondary = choice_reader(get_args(SecondaryLogic), {"AND": "AND_ANY", "OR": "AND_ANY"})
_SYMBOLS = {"==": "eq", "=": "eq", "!=": "neq", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}


def read_operator(fields: Fields, known: Any) -> str:
    fields.require("operator")
    return fields.choice("operator", list(known), "eq", _SYMBOLS)


def read_conditions(fields: Fields, declared: Declared) -> Tests:
    """A faulty condition is false."""
    logic = _read_logic(fields, "conditionLogic", "all")
    return Tests(read_tests(fields, "conditions", declared), logic)


def read_tests(fields: Fields, key: str, declared: Declared) -> tuple[Test, ...]:
    items = unless_faulty(fields, partial(fields.array, key))
    if items is None:
        return (FAULTY,)
    reads = (partial(_read_test, items, index, declared) for index in items.indexes())
    return tuple(unless_faulty(fields, read) or FAULTY for read in reads)


def _read_test(items: Fields, index: int, declared: Declared) -> Test:
    fields = items.child(index)
    if fields.data is not items.data[index] or not fields.require("variableId"):
        return FAULTY
    fields.text("variableId")
    refuse_slips(fields, "valueRef")
    path, reference = (declared.read_path(fields, key) for key in ("variableId", "valueRef"))
    operator = unless_faulty(fields, partial(read_operator, fields, ON_STATE))
    if operator is None or not (reference or "value" in fields.data or fields.require("value")):
        return FAULTY
    test = state_test(path, operator, freeze(fields.get("value")), reference)
    held = value_at(declared.defaults, path)
    if held is MISSING or held is None or test.constant is MISSING:
        return test
    if cause := _why_never(held, operator, test.constant, path):
        message = phrase("this cannot hold: {cause}", cause=cause)
        fields.fault("value", message, codes.SUSPICIOUS_CONDITION, "warning")
    return test


def _why_never(held: Value, operator: str, value: Value, name: str) -> str | None:
    """Why a condition cannot hold on a value of the default's shape."""
    kind, given = describe(held), describe(value)
    if operator in ORDERINGS and not (is_number(held) and is_number(value)):
        return phrase("`{operation}` needs two numbers", operation=operator)
    if operator == "eq" or (operator == "contains" and isinstance(held, str)):
        return holds_other(name, kind, value) if kind != given else None
    if operator != "contains":
        return None
    if not isinstance(held, list):
        return phrase("`contains` looks in a string or a list, not in {found}", found=kind)
    if held and given not in map(describe, held):
        return phrase(
            "`contains` looks for a whole item, and each item of `{name}` is {expected}",
            name=excerpt(name),
            expected=describe(held[0]),
        )
    return None


def read_keywords(fields: Fields, key: str = "keywords") -> Keywords:
    is_main = key == "keywords"
    for listed in map(fields.array, (key, "secondaryKeywords") if is_main else (key,)):
        for index in listed.indexes():
            listed.faults_inside(index, keyword_faults(listed.string(index)))
    return Keywords(
        fields.strings(key),
        fields.boolean("matchWholeWords", False),
        fields.strings("secondaryKeywords") if is_main else (),
        _read_secondary(fields, "secondaryKeywordLogic", "AND_ANY"),
    )
