"""The tests of rules and of activation, lowered to expressions. They convert no types."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from yumina.injection.folding import fold
from yumina.state.state import State
from yumina.state.values import MISSING, Missing, Value, is_number, same, to_literal, to_text
from yumina.syntax.messages import excerpt
from yumina.syntax.nodes import Node
from yumina.template.evaluator import Scope, holds
from yumina.template.expression_nodes import Constant
from yumina.template.render_nodes import Application, Read, Required
from yumina.template.table import Function
from yumina.world.events import GameEvent
from yumina.world.parameters import PATTERNS, fill, has_token, parameter, spelling, token_for

Compare = Callable[[Value, Value], bool]


def _in_order(compare: Callable[[Any, Any], bool], left: Value, right: Value) -> bool:
    return is_number(left) and is_number(right) and compare(left, right)


def _differs(left: Value, right: Value) -> bool:
    return not same(left, right)


def _contains(holder: Value, part: Value) -> bool:
    if isinstance(holder, list):
        return any(same(item, part) for item in holder)
    return isinstance(holder, str) and isinstance(part, str) and part in holder


def alternatives(value: Value) -> list[str]:
    """The words of a list that is written as one text, with commas."""
    return list(filter(None, map(str.strip, PATTERNS.ALTERNATIVE_SEPARATOR.split(to_text(value)))))


def _mentions(text: Value, words: Value) -> bool:
    if not isinstance(text, str):
        return _contains(text, words)
    folded = fold(text)
    return any(fold(word) in folded for word in alternatives(words))


def is_multiple(count: Value, step: Value) -> bool:
    return is_number(count) and is_number(step) and count > 0 and step > 0 and count % step == 0


ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
ON_STATE: dict[str, Compare] = {
    "eq": same,
    "neq": _differs,
    **{name: partial(_in_order, compare) for name, compare in ORDERINGS.items()},
    "contains": _contains,
}
ON_EVENTS: dict[str, Compare] = ON_STATE | {"contains": _mentions, "every": is_multiple}


class Test(NamedTuple):
    """`subject` is a path or an event's field. `constant` is the other side, if it is fixed."""

    node: Node
    subject: str
    operator: str
    constant: Value | Missing
    written: str


class Tests(NamedTuple):
    """With no test, they pass."""

    each: tuple[Test, ...] = ()
    logic: Literal["all", "any"] = "all"

    def failing(self, scope: Scope) -> Test | None:
        """The first test that keeps them from passing."""
        if self.logic == "all":
            return next((test for test in self.each if not holds(test.node, scope)), None)
        is_met = not self.each or any(holds(test.node, scope) for test in self.each)
        return None if is_met else self.each[0]


class EventScope(Scope):
    """A path reads the state, and a plain name reads a field of the event."""

    __slots__ = ("event",)

    def __init__(self, state: State, event: GameEvent) -> None:
        super().__init__(state, lambda fault: None)
        self.event = event

    def root(self, node: Read) -> Value | Missing:
        return self.event.fields.get(node.name, MISSING)


FAULTY = Test(Constant(False), "", "", MISSING, "?")


def state_test(path: str, operator: str, value: Value, reference: str) -> Test:
    compare, written = ON_STATE[operator], reference or to_literal(value)
    if not (token_for(reference) or (not reference and has_token(value))):
        other = Required(reference) if reference else Constant(value)
        return _test(Required(path), path, operator, compare, other, written)
    compare = partial(_with_params, compare, value, reference)
    params = Application("params", Function(_itself, takes_unknown=True), (Read("params"),))
    return _test(Required(path), path, operator, compare, params, written)


def event_test(field: str, operator: str, value: Value) -> Test:
    compare = ON_EVENTS[operator]
    return _test(Read(field), field, operator, compare, Constant(value), to_literal(value))


def _test(
    left: Node, subject: str, operator: str, compare: Compare, right: Node, written: str
) -> Test:
    node = Application(operator, Function(compare), (left, right))
    constant = right.value if isinstance(right, Constant) else MISSING
    return Test(node, subject, operator, constant, f"{subject} {operator} {excerpt(written)}")


def _itself(value: Value) -> Value:
    return value


def _with_params(compare: Compare, value: Value, reference: str, held: Value, given: Value) -> bool:
    params = given if isinstance(given, dict) else None
    if token := PATTERNS.PARAMETER_PATH.fullmatch(reference):
        if parameter(token["name"], params) is MISSING:
            return False
        value = token_for(reference)
    text = spelling(value, params) if isinstance(held, str) else None
    return compare(held, fill(value, params) if text is None else text)
