"""`RuleTester`, which decides whether a rule fires on an event, or else what stops it."""

from collections.abc import Iterable
from functools import partial
from random import Random

from yumina.files.values import MISSING
from yumina.injection.keywords import Search
from yumina.match.clock import Clock
from yumina.rules.book import RuleBook
from yumina.rules.index import RuleIndex
from yumina.state.conditions import Condition, first_failing
from yumina.state.paths import value_at
from yumina.state.refusals import Refusal
from yumina.state.state import State
from yumina.state.values import is_number, to_text
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.world.comparisons import OF_EVENTS
from yumina.world.events import PASSED_OVER, STATE_CHANGED, TURN_COMPLETE, GameEvent
from yumina.world.parameters import PATTERNS, Params, fill, spelling, token_for
from yumina.world.rules import Rule
from yumina.world.triggers import Crossing, EventPattern, Mention
from yumina.world.visibility import DISABLED, Obstacle, closed, unmet

STATUSES = (
    *("faulty", "closed", "disabled", "no-match", "condition"),
    *("stopped", "cooldown", "used-up", "chance", "cut-short"),
)
"""The statuses of the obstacles that can stop a rule, in the order that they are tested for."""

NO_MATCH = Obstacle("no-match", phrase("nothing set its trigger off"))


class RuleTester:
    """The tester of rules for one round of a `Chain`, during which the state does not change.

    `seed` decides the rules' rolls of chance. `faults` collects what went wrong in searching for a
    rule's keywords, such as a regex that ran out of time.
    """

    def __init__(self, book: RuleBook, state: State, seed: str) -> None:
        self._book = book
        self._state = state
        self._seed = seed
        # For each type of event: its indexes, and the ranks that they allow in this state.
        self._by_event_type: dict[str, tuple[list[RuleIndex], set[int]]] = {}
        self._searches: dict[int, Search] = {}  # by the `id()` of an event
        self._rngs: dict[str, Random] = {}
        self._clock = Clock()
        self.faults: list[tuple[Rule, Diagnostic]] = []

    def candidates(self, event: GameEvent, passed: set[int], unmet: Iterable[int]) -> list[Rule]:
        """The rules that may fire on an event, in the order that they are tried.

        The ranks in `passed` are left out for the rest of the round, and those in `unmet` for this
        event.
        """
        book = self._book
        if event.type not in self._by_event_type:
            indexes = book.indexes(event.type)
            ranks = set[int]().union(*[index.for_state(self._state) for index in indexes])
            self._by_event_type[event.type] = indexes, ranks
        indexes, waiting = self._by_event_type[event.type]
        waiting -= passed  # in place, so that later events need not skip them again
        ranks = waiting.union(book.crossed(event))
        for index in indexes:
            ranks.update(index.for_event(event))
        if event.type in book.keywords:
            ranks |= self._search(event).candidates()
        return [book.rules[rank] for rank in sorted(ranks.difference(unmet))]

    def _search(self, event: GameEvent) -> Search:
        """The search of an event's message for all the rules' keywords, which is made once."""
        if id(event) not in self._searches:
            text = to_text(event.fields.get("content"))
            self._searches[id(event)] = self._book.keywords[event.type].search([text], self._clock)
        return self._searches[id(event)]

    def obstacle(self, rule: Rule, event: GameEvent) -> Obstacle | None:
        """The first thing that keeps `rule` from firing on `event`, or `None` if it fires."""
        state, memory = self._state, self._state.memory
        if rule.awaited is None:
            return Obstacle("faulty", phrase("it has a fault; `yumina check` shows where"))
        if not self._book.worldbooks.is_open(rule.worldbook, state):
            return closed(rule.worldbook)
        if not memory.rules.get(rule.id, rule.enabled):
            return DISABLED
        if not self._is_set_off(rule, event):
            return NO_MATCH
        holds = partial(self._holds, event.params)
        if condition := first_failing(rule.conditions, rule.condition_logic, holds):
            return unmet(condition)
        if any(map(holds, rule.stop_conditions)):
            return Obstacle("stopped", phrase("one of its stop conditions holds"))
        if state.turn_count < (end := memory.cooldowns.get(rule.id, 0)):
            return Obstacle("cooldown", phrase("it may fire again from turn {turn}", turn=end))
        if rule.most_fires is not None and memory.fired.get(rule.id, 0) >= rule.most_fires:
            return Obstacle("used-up", phrase("it may fire {count} time(s)", count=rule.most_fires))
        if rule.chance is not None and self._roll(rule) >= rule.chance:
            return Obstacle("chance", phrase("it lost a chance of {chance}%", chance=rule.chance))
        return None

    def _roll(self, rule: Rule) -> float:
        """A rule's next random number, from 0 up to 100."""
        if rule.id not in self._rngs:
            self._rngs[rule.id] = Random(f"{self._seed}:chance:{rule.id}")
        return 100 * self._rngs[rule.id].random()

    def _holds(self, params: Params, condition: Condition) -> bool:
        """Whether a condition holds. Its value or `valueRef` may name an event's parameter."""
        variables = self._state.variables
        if params is None:
            return condition.holds(variables)
        value = condition.value
        if token := PATTERNS.PARAMETER_PATH.fullmatch(condition.value_ref):
            if token["name"] not in params:
                return False
            value = token_for(condition.value_ref)
        elif condition.value_ref:
            return condition.holds(variables)
        held = value_at(variables, condition.variable)
        # A string is compared with the parameter as it was given, so that `007` is not 7.
        text = spelling(value, params) if isinstance(held, str) else None
        try:
            return condition.compare(held, fill(value, params) if text is None else text)
        except Refusal:  # the parameters are too large to fill in
            return False

    def _is_set_off(self, rule: Rule, event: GameEvent) -> bool:
        """Whether `event` is what the rule's trigger waits for."""
        if self._book.changes.is_for_others(event, rule):
            return False
        match rule.awaited:
            case EventPattern(start, conditions, logic, is_prefix):
                is_awaited = event.type.startswith(start) if is_prefix else event.type == start
                # A turn that had no reply of its own completes only for rules that count turns.
                if event.type == TURN_COMPLETE and PASSED_OVER in event.fields:
                    is_awaited = is_awaited and any(map(_waits_for_count, conditions))
                return is_awaited and not first_failing(conditions, logic, partial(_passes, event))
            case Mention(event.type):  # a mention in this type of event
                rank = self._book.ranks[rule.id]
                search = self._search(event)
                return search.score(rank, lambda _, fault: self.faults.append((rule, fault))) > 0
            case Crossing() as crossing if event.type == STATE_CHANGED:
                return _crosses(crossing, event)
        return False


def _waits_for_count(test: Condition) -> bool:
    return test.variable == "turnCount" and test.operator in ("eq", "every")


def _passes(event: GameEvent, test: Condition) -> bool:
    return test.compare(event.fields.get(test.variable, MISSING), test.value, OF_EVENTS)


def _crosses(crossing: Crossing, event: GameEvent) -> bool:
    """Whether a change takes the awaited variable past its threshold, in the awaited direction."""
    old, new = event.fields.get("oldValue"), event.fields.get("newValue")
    is_awaited = crossing.variable in ("", event.fields.get("variableId"))
    if not (is_awaited and is_number(old) and is_number(new)):
        return False
    rises = old <= crossing.threshold < new
    drops = old >= crossing.threshold > new
    return {"rises-above": rises, "drops-below": drops, "": rises or drops}[crossing.direction]
