"""Indexes of rules, so that an event tries only the rules that may fire.

Rules are held by rank (see `RuleBook`). An index may give a rule that then fails its tests, but it
never leaves out one that would pass.
"""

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
from yumina.world.triggers import EventPattern


class Thresholds:
    """Ranks of rules, sorted by a number that each rule compares with."""

    def __init__(self) -> None:
        self._thresholds: list[Number] = []
        self._ranks: list[int] = []

    def add(self, threshold: Number, rank: int) -> None:
        place = bisect_right(self._thresholds, threshold)
        self._thresholds.insert(place, threshold)
        self._ranks.insert(place, rank)

    def up_to(self, high: Number) -> list[int]:
        """The ranks whose threshold is at most `high`."""
        return self._ranks[: bisect_right(self._thresholds, high)]

    def between(self, low: Number, high: Number = inf) -> list[int]:
        """The ranks whose threshold is from `low` to `high`, both included."""
        start, end = bisect_left(self._thresholds, low), bisect_right(self._thresholds, high)
        return self._ranks[start:end]


class _ConditionIndex:
    """The rules that are filed under conditions on one variable path or one event field."""

    def __init__(self) -> None:
        # Ranks by operator, and then by the constant that the condition compares with.
        self._by_constant: dict[str, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._floors = Thresholds()  # conditions that the value is above a number
        self._ceilings = Thresholds()  # conditions that it is below one

    def add(self, test: Condition, rank: int) -> None:
        constant: Any = test.value
        if test.operator in ORDERINGS:
            is_floor = ORDERINGS[test.operator](1, 0)  # true of `>` and `>=`
            thresholds = self._floors if is_floor else self._ceilings
            thresholds.add(constant, rank)
        else:
            self._by_constant[test.operator][constant].append(rank)

    def may_pass(self, value: Value | Missing) -> list[int]:
        """The ranks of the rules whose filed condition may hold for `value`."""
        ranks: list[int] = []
        if is_number(value):
            ranks = self._floors.up_to(value) + self._ceilings.between(value)
        if self._by_constant:
            ranks += self._matching_constants(value)
        return ranks

    def _matching_constants(self, value: Value | Missing) -> Iterator[int]:
        if isinstance(value, list):
            if by_item := self._by_constant.get("contains"):
                for item in value:
                    yield from by_item.get(item, ())
            return
        if isinstance(value, dict):
            return
        yield from self._by_constant.get("eq", {}).get(value, ())
        if isinstance(value, str):
            yield from self._where("contains", lambda part: isinstance(part, str) and part in value)
        elif is_number(value):
            yield from self._where("every", lambda step: is_multiple(value, step))

    def _where(self, operator: str, accepts: Callable[[Any], bool]) -> Iterable[int]:
        """The ranks filed under `operator` with a constant that `accepts` is true of."""
        listed = self._by_constant.get(operator, {})
        return (rank for constant in listed if accepts(constant) for rank in listed[constant])


def _filing_conditions(
    conditions: tuple[Condition, ...], logic: Logic, operators: tuple[str, ...]
) -> list[Condition]:
    """The conditions to file a rule under: at least one of them must hold for it to fire.

    If all of `conditions` must hold, any one will do, and the earliest of the `operators` is
    preferred. If any may hold, the rule is filed under each. Empty if the rule cannot be filed.
    """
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
    """Whether a condition compares with a constant that can be looked up."""
    value = condition.value
    if condition.value_ref or has_token(value):
        return False
    is_scalar = not isinstance(value, list | dict)
    return is_number(value) or (is_scalar and condition.operator not in ORDERINGS)


class RuleIndex:
    """The rules that wait for one type of event, each filed under one thing that it needs.

    That is a condition on the event's fields if possible, and else a condition on the state. The
    rules that may fire are those from `for_event` and `for_state` together.
    """

    def __init__(self) -> None:
        self._by_field: dict[str, _ConditionIndex] = defaultdict(_ConditionIndex)
        self._by_path: dict[str, _ConditionIndex] = defaultdict(_ConditionIndex)
        self._disabled: dict[str, int] = {}
        self._others: list[int] = []

    def add(self, rank: int, rule: Rule, pattern: EventPattern) -> None:
        """File a rule, which waits for events that match `pattern`."""
        # A rule with an `elseMessage` must be tried even when its conditions will fail.
        on_state = () if rule.else_message else rule.conditions
        if not rule.enabled:
            self._disabled[rule.id] = rank
        elif tests := _filing_conditions(
            pattern.conditions, pattern.logic, ("eq", *ORDERINGS, "every")
        ):
            for test in tests:
                self._by_field[test.variable].add(test, rank)
        elif tests := _filing_conditions(
            on_state, rule.condition_logic, ("eq", "contains", *ORDERINGS)
        ):
            for test in tests:
                self._by_path[test.variable].add(test, rank)
        else:
            self._others.append(rank)

    def for_event(self, event: GameEvent) -> Iterator[int]:
        """The ranks of the rules, filed under an event's field, that may fire on `event`."""
        for field in self._by_field.keys() & event.fields.keys():
            yield from self._by_field[field].may_pass(event.fields[field])

    def for_state(self, state: State) -> set[int]:
        """The ranks of all the other rules that may fire in `state`, whatever the event."""
        ranks = set(self._others)
        for path, index in self._by_path.items():
            ranks.update(index.may_pass(value_at(state.variables, path)))
        # A rule that starts disabled can fire only once the game has switched it.
        ranks.update(self._disabled[id] for id in state.memory.rules if id in self._disabled)
        return ranks
