"""Lowering an entry's conditions to expressions."""

from yumina.syntax.nodes import Node
from yumina.template.expression_nodes import Comparison, Constant
from yumina.template.render_nodes import Required
from yumina.world.entries import Condition

OPERATORS = {"eq": "==", "neq": "!=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_MEMBERSHIP = {"eq": "in", "neq": "not in"}
BOOLEANS = {"true": True, "false": False}


def lower_condition(condition: Condition) -> Node:
    left, value = Required(condition.variable), condition.value
    operator = OPERATORS.get(condition.operator, condition.operator)
    if condition.value_ref:
        return Comparison(left, operator, Required(condition.value_ref))
    if isinstance(value, str) and value in BOOLEANS and condition.operator in _MEMBERSHIP:
        either = Constant([value, BOOLEANS[value]])  # editors save a boolean as its name
        return Comparison(left, _MEMBERSHIP[condition.operator], either)
    return Comparison(left, operator, Constant(value))
