"""Filing rules so that an event looks only at those that can fire."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from math import inf
from typing import Any

from yumina.files.values import Missing, Value
from yumina.state.conditions import ORDERINGS, Condition, Logic, is_multiple
from yumina.state.paths import value_at
from yumina.state.state import State
from yumina.state.values import is_number
from yumina.syntax.literals import Number
from yumina.world.events import GameEvent
from yumina.world.parameters import has_token
from yumina.world.rules import Rule
from yumina.world.triggers import Pattern


class Thresholds:
    """Rules in the order of a number."""

    def __init__(self) -> None:
        self._thresholds: list[Number] = []
        self._ranks: list[int] = []

    def add(self, threshold: Number, rank: int) -> None:
        place = bisect_right(self._thresholds, threshold)
        self._thresholds.insert(place, threshold)
        self._ranks.insert(place, rank)

    def up_to(self, high: Number) -> list[int]:
        return self._ranks[: bisect_right(self._thresholds, high)]

    def between(self, low: Number, high: Number = inf) -> list[int]:
        start, end = bisect_left(self._thresholds, low), bisect_right(self._thresholds, high)
        return self._ranks[start:end]


class _Subject:
    """The rules that are filed under tests of one path or field."""

    def __init__(self) -> None:
        self._listed: dict[str, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._floors, self._ceilings = Thresholds(), Thresholds()

    def add(self, test: Condition, rank: int) -> None:
        constant: Any = test.value
        if test.operator in ORDERINGS:
            is_floor = ORDERINGS[test.operator](1, 0)
            (self._floors if is_floor else self._ceilings).add(constant, rank)
        else:
            self._listed[test.operator][constant].append(rank)

    def may_pass(self, value: Value | Missing) -> list[int]:
        ranks = (
            self._floors.up_to(value) + self._ceilings.between(value) if is_number(value) else []
        )
        return [*ranks, *self._listed_for(value)] if self._listed else ranks

    def _listed_for(self, value: Value | Missing) -> Iterator[int]:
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
            yield from self._where("every", lambda step: is_multiple(value, step))

    def _where(self, operator: str, accepts: Callable[[Any], bool]) -> Iterable[int]:
        listed = self._listed.get(operator, {})
        return (rank for constant in listed if accepts(constant) for rank in listed[constant])


def _guards(
    conditions: tuple[Condition, ...], logic: Logic, operators: tuple[str, ...]
) -> list[Condition]:
    """Conditions of which one must hold, best first, if they can all be looked up."""
    usable = [
        each
        for operator in operators
        for each in conditions
        if each.operator == operator and _can_be_filed(each)
    ]
    if logic == "all":
        return usable[:1]
    return usable if len(usable) == len(conditions) else []


def _can_be_filed(condition: Condition) -> bool:
    value = condition.value
    if condition.value_ref or has_token(value):
        return False
    is_scalar = not isinstance(value, list | dict)
    return is_number(value) or (is_scalar and condition.operator not in ORDERINGS)


class RuleIndex:
    """The rules for one type of event, by rank. Each is filed under one thing that it needs."""

    def __init__(self) -> None:
        self._by_field: dict[str, _Subject] = defaultdict(_Subject)
        self._by_path: dict[str, _Subject] = defaultdict(_Subject)
        self._disabled: dict[str, int] = {}
        self._others: list[int] = []

    def add(self, rank: int, rule: Rule, pattern: Pattern) -> None:
        # One with an `elseMessage` has something to say when its conditions fail.
        on_state = () if rule.else_message else rule.conditions
        if not rule.enabled:
            self._disabled[rule.id] = rank
        elif guards := _guards(pattern.conditions, pattern.logic, ("eq", *ORDERINGS, "every")):
            for test in guards:
                self._by_field[test.variable].add(test, rank)
        elif guards := _guards(on_state, rule.condition_logic, ("eq", "contains", *ORDERINGS)):
            for test in guards:
                self._by_path[test.variable].add(test, rank)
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
