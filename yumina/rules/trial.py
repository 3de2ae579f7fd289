"""Trying rules against the state as one round of a chain finds it."""

from random import Random
from typing import NamedTuple

from yumina.injection.keywords import Search
from yumina.injection.regexes import Clock
from yumina.rules.activation import Gates
from yumina.rules.book import RuleBook
from yumina.rules.conditions import FAULTY, EventScope
from yumina.rules.index import Shelf
from yumina.rules.nodes import Crossing, Mention, Pattern, Rule
from yumina.state.state import State
from yumina.state.values import is_number, to_text
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.world.events import STATE_CHANGED, GameEvent

STATUSES = (
    *("faulty", "closed", "disabled", "no-match", "condition"),
    *("stopped", "cooldown", "used-up", "chance", "cut-short"),
)
"""Why a rule may fail, in the order of the tests."""


class Failure(NamedTuple):
    status: str
    reason: str


NO_MATCH = Failure("no-match", phrase("nothing set its trigger off"))
DISABLED = Failure("disabled", phrase("it is disabled"))
_FAULTY_CONDITION = Failure(
    "condition", phrase("one of its conditions is faulty, so it never holds")
)


def closed(worldbook: str) -> Failure:
    return Failure("closed", phrase("its worldbook `{id}` is closed", id=excerpt(worldbook)))


def unmet(condition: str) -> Failure:
    return Failure("condition", phrase("its condition `{test}` does not hold", test=condition))


class Trial:
    def __init__(self, book: RuleBook, gates: Gates, state: State, dice: str) -> None:
        self._book, self._gates, self._state, self._dice = book, gates, state, dice
        self._shelves: dict[str, tuple[list[Shelf], set[int]]] = {}
        self._searches: dict[int, Search] = {}
        self._rngs: dict[str, Random] = {}
        self._clock = Clock()
        self.faults: list[tuple[Rule, Diagnostic]] = []

    def candidates(self, event: GameEvent, spent: set[int]) -> list[Rule]:
        """The rules that may fire on an event, in order. Those with a `spent` rank have fired."""
        book = self._book
        if event.type not in self._shelves:
            shelves = book.shelves(event.type)
            ranks = {rank for shelf in shelves for rank in shelf.for_state(self._state)}
            self._shelves[event.type] = shelves, ranks
        shelves, ranks = self._shelves[event.type]
        ranks = ranks - spent
        self._shelves[event.type] = shelves, ranks  # so that many events do not each pass over them
        ranks = ranks.union(book.crossed(event), *(shelf.for_event(event) for shelf in shelves))
        if event.type in book.keywords:
            ranks |= self._search(event).candidates()
        return [book.rules[rank] for rank in sorted(ranks)]

    def _search(self, event: GameEvent) -> Search:
        if id(event) not in self._searches:
            text = to_text(event.fields.get("content"))
            self._searches[id(event)] = self._book.keywords[event.type].search([text], self._clock)
        return self._searches[id(event)]

    def failure(self, rule: Rule, event: GameEvent) -> Failure | None:
        state, memory, scope = self._state, self._state.memory, EventScope(self._state, event)
        if rule.trigger is None:
            return Failure("faulty", phrase("it has a fault; `yumina check` shows where"))
        if not self._gates.is_open(rule.worldbook, state):
            return closed(rule.worldbook)
        if not memory.rules.get(rule.id, rule.enabled):
            return DISABLED
        if not self._is_set_off(rule, scope):
            return NO_MATCH
        if test := rule.conditions.failing(scope):
            return _FAULTY_CONDITION if test is FAULTY else unmet(test.written)
        if rule.stop_conditions.each and not rule.stop_conditions.failing(scope):
            return Failure("stopped", phrase("one of its stop conditions holds"))
        if state.turn_count < (end := memory.cooldowns.get(rule.id, 0)):
            return Failure("cooldown", phrase("it may fire again from turn {turn}", turn=end))
        if rule.most_fires is not None and memory.fired.get(rule.id, 0) >= rule.most_fires:
            return Failure("used-up", phrase("it may fire {count} time(s)", count=rule.most_fires))
        if rule.chance is not None and self._roll(rule) >= rule.chance:
            return Failure("chance", phrase("it lost a chance of {chance}%", chance=rule.chance))
        return None

    def _roll(self, rule: Rule) -> float:
        if rule.id not in self._rngs:
            self._rngs[rule.id] = Random(f"{self._dice}:chance:{rule.id}")
        return 100 * self._rngs[rule.id].random()

    def _is_set_off(self, rule: Rule, scope: EventScope) -> bool:
        event = scope.event
        match rule.trigger:
            case Pattern(start, tests, is_prefix):
                is_own = event.type.startswith(start) if is_prefix else event.type == start
                return is_own and not tests.failing(scope)
            case Mention(event.type):
                rank, search = self._book.ranks[rule.id], self._search(event)
                return search.score(rank, lambda _, fault: self.faults.append((rule, fault))) > 0
            case Crossing() as crossing if event.type == STATE_CHANGED:
                return _crosses(crossing, event)
        return False


def _crosses(crossing: Crossing, event: GameEvent) -> bool:
    old, new = event.fields.get("oldValue"), event.fields.get("newValue")
    is_own = crossing.variable in ("", event.fields.get("variableId"))
    if not (is_own and is_number(old) and is_number(new)):
        return False
    rises, drops = old <= crossing.threshold < new, old >= crossing.threshold > new
    return {"rises-above": rises, "drops-below": drops, "": rises or drops}[crossing.direction]
