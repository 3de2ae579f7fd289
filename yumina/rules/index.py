"""Filing rules so that an event looks only at those that can fire."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from math import inf
from typing import Any

from yumina.rules.conditions import ORDERINGS, Test, Tests, is_multiple
from yumina.rules.nodes import Rule
from yumina.state.state import State
from yumina.state.values import MISSING, Missing, Value, is_number
from yumina.syntax.literals import Number
from yumina.template.evaluator import value_at
from yumina.world.events import GameEvent


class Thresholds:
    """Rules in the order of a number."""

    def __init__(self) -> None:
        self._pairs: list[tuple[Number, int]] = []

    def add(self, threshold: Number, rank: int) -> None:
        insort(self._pairs, (threshold, rank))

    def between(self, low: Number, high: Number) -> list[int]:
        start, end = bisect_left(self._pairs, (low, -1)), bisect_right(self._pairs, (high, inf))
        return [rank for _, rank in self._pairs[start:end]]


class _Subject:
    """The rules that are filed under tests of one path or field."""

    def __init__(self) -> None:
        self._listed: dict[str, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._floors, self._ceilings = Thresholds(), Thresholds()

    def add(self, test: Test, rank: int) -> None:
        constant: Any = test.constant
        if test.operator in ORDERINGS:
            is_floor = ORDERINGS[test.operator](1, 0)
            (self._floors if is_floor else self._ceilings).add(constant, rank)
        else:
            self._listed[test.operator][constant].append(rank)

    def may_pass(self, value: Value | Missing) -> Iterator[int]:
        if isinstance(value, list):
            held = self._listed.get("contains", {})
            yield from (rank for item in value if held for rank in held.get(item, ()))
            return
        if isinstance(value, dict):
            return
        yield from self._listed.get("eq", {}).get(value, ())
        if isinstance(value, str):
            yield from self._where("contains", lambda part: isinstance(part, str) and part in value)
        elif is_number(value):
            yield from self._floors.between(-inf, value) + self._ceilings.between(value, inf)
            yield from self._where("every", lambda step: is_multiple(value, step))

    def _where(self, operator: str, accepts: Callable[[Any], bool]) -> Iterable[int]:
        listed = self._listed.get(operator, {})
        return (rank for constant in listed if accepts(constant) for rank in listed[constant])


def _guards(tests: Tests, operators: tuple[str, ...]) -> list[Test]:
    """Tests of which one must hold, best first, if they can all be looked up."""
    usable = [
        test
        for operator in operators
        for test in tests.each
        if test.operator == operator
        and (is_number(test.constant) or (operator not in ORDERINGS and _is_scalar(test.constant)))
    ]
    if tests.logic == "all":
        return usable[:1]
    return usable if len(usable) == len(tests.each) else []


def _is_scalar(value: Value | Missing) -> bool:
    return value is not MISSING and not isinstance(value, list | dict)


class Shelf:
    """The rules for one type of event, by rank. Each is filed under one thing that it needs."""

    def __init__(self) -> None:
        self._by_field: dict[str, _Subject] = defaultdict(_Subject)
        self._by_path: dict[str, _Subject] = defaultdict(_Subject)
        self._disabled: dict[str, int] = {}
        self._others: list[int] = []

    def add(self, rank: int, rule: Rule, on_event: Tests) -> None:
        # One with an `elseMessage` has something to say when its conditions fail.
        on_state = Tests() if rule.else_message else rule.conditions
        if not rule.enabled:
            self._disabled[rule.id] = rank
        elif guards := _guards(on_event, ("eq", *ORDERINGS, "every")):
            for test in guards:
                self._by_field[test.subject].add(test, rank)
        elif guards := _guards(on_state, ("eq", "contains", *ORDERINGS)):
            for test in guards:
                self._by_path[test.subject].add(test, rank)
        else:
            self._others.append(rank)

    def for_event(self, event: GameEvent) -> Iterator[int]:
        for field in self._by_field.keys() & event.fields.keys():
            yield from self._by_field[field].may_pass(event.fields[field])

    def for_state(self, state: State) -> set[int]:
        ranks = set(self._others)
        for path, subject in self._by_path.items():
            ranks.update(subject.may_pass(value_at(state.variables, path)))
        ranks.update(self._disabled[id] for id in state.memory.rules if id in self._disabled)
        return ranks
