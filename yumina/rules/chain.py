"""Running rules in rounds, until nothing more fires."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import attrs

from yumina.files.values import FrozenDict
from yumina.rules.book import RuleBook
from yumina.rules.performer import PendingAction, Performer, collect
from yumina.rules.trial import STATUSES, RuleTester
from yumina.state.changes import StateEdit
from yumina.state.effects import Effect
from yumina.state.refusals import Refusal
from yumina.state.state import State
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.world.events import GameEvent, Notice
from yumina.world.parameters import fill_text, too_much_data
from yumina.world.rules import Rule
from yumina.world.visibility import Obstacle


class RuleFailure(NamedTuple):
    """What kept a rule from firing, and the state in which it was tried."""

    obstacle: Obstacle
    state: State


class Chain:
    """Each rule's dice follow from `dice` and its id, so no other rule can change them.

    One that `explains` tries every rule, up to a limit, and has the furthest that each got in
    `failures`.
    """

    def __init__(self, book: RuleBook, state: State, dice: str, explains: bool = False) -> None:
        self._book, self._dice, self._explains = book, dice, explains
        self.state = state
        self.fired: dict[str, GameEvent] = {}
        self.failures: dict[str, RuleFailure] = {}
        self.notices: list[Notice] = []
        self.edits: list[StateEdit] = []
        self.faults: list[Diagnostic] = []
        self._spent: set[int] = set()
        self._said_else: set[str] = set()
        self._performer = Performer(book.names)
        self._trials, self._spare_trials = 0, limits.CHAIN_TRIALS

    def run(self, events: list[GameEvent]) -> None:
        for number in range(self._book.most_rounds + 1):
            passed = self._passing(events, number) if events else []
            if not passed:
                return
            events = self._fire(passed)
            if self._performer.is_spent or self._trials > limits.CHAIN_TRIALS:
                return

    def _passing(self, events: list[GameEvent], number: int) -> list[Rule]:
        """The round after the last only finds out what is cut short."""
        is_over = number == self._book.most_rounds
        trial = RuleTester(self._book, self.state, f"{self._dice}:{number}")
        passed: dict[str, Rule] = {}
        unmet: set[int] = set()  # with no parameters, they would fail on each event of this round
        for event in events:
            rules = trial.candidates(event, self._spent, () if event.params is not None else unmet)
            self._trials += len(rules)
            if self._trials > limits.CHAIN_TRIALS:
                limit = f"{limits.CHAIN_TRIALS:,}"
                message = phrase("the chain is cut short after {limit} tests", limit=limit)
                self._fault(rules[0], message, codes.CHAIN_CUT_SHORT)
                break
            if self._explains and self._spare_trials > 0:
                rules = self._book.rules
                self._spare_trials -= len(rules)
            for rule in rules:
                if rule.id in self.fired or rule.id in passed:
                    continue
                if failure := trial.failure(rule, event):
                    self._fail(rule, failure, event, is_over)
                    if failure.status == "condition" and event.params is None:
                        unmet.add(self._book.ranks[rule.id])
                    continue
                passed[rule.id] = rule
                self._spent.add(self._book.ranks[rule.id])
                if is_over:
                    self._cut_short(rule, is_first=len(passed) == 1)
                else:
                    self.fired[rule.id] = event
        for rule, fault in trial.faults:
            self._fault(rule, fault.message, fault.code)
        return [] if is_over else list(passed.values())

    def _cut_short(self, rule: Rule, is_first: bool) -> None:
        limit = self._book.most_rounds
        message = phrase("the chain is cut short after {limit} rounds", limit=limit)
        self.failures[rule.id] = RuleFailure(Obstacle("cut-short", message), self.state)
        if is_first:
            self._fault(rule, message, codes.CHAIN_CUT_SHORT)

    def _fail(self, rule: Rule, failure: Obstacle, event: GameEvent, is_over: bool) -> None:
        if self._explains:
            earlier = self.failures.get(rule.id)
            if not earlier or _progress(failure) > _progress(earlier.obstacle):
                self.failures[rule.id] = RuleFailure(failure, self.state)
        if failure.status != "condition" or not rule.else_message or is_over:
            return
        if rule.id not in self._said_else:
            self._said_else.add(rule.id)
            try:
                self.notices.append(Notice(fill_text(rule.else_message, event.params), "warning"))
            except Refusal as refusal:
                self._fault(rule, refusal.message, refusal.code)

    def _fire(self, rules: list[Rule]) -> list[GameEvent]:
        """Apply one round, and give the events of the next."""
        before = self.state
        pending: list[PendingAction] = []
        for rule in rules:
            dice = f"{self._dice}:{rule.id}"
            pending += collect(rule, self.fired[rule.id].params, before.variables, dice)
        made: list[tuple[Effect, Rule]] = []
        events: list[GameEvent] = []
        outcome = before.apply_for_rules(partial(self._effects, pending, made, events))
        for index, fault in outcome.refusals.items():
            self._fault(made[index][1], fault.message, fault.code)
        self.faults += outcome.formula_faults
        edits = outcome.edits_of({id(effect): rule.id for effect, rule in made})
        self.edits += edits
        self.state = _with_firings(outcome.state, rules)
        if self._book.hears_changes:
            events += self._book.changes.raised_by(edits, before, self.state)
        return events

    def _effects(
        self,
        pending: list[PendingAction],
        made: list[tuple[Effect, Rule]],
        events: list[GameEvent],
        variables: FrozenDict,
    ) -> Iterator[Effect]:
        for each in pending:
            try:
                for deed in self._performer.deeds(each, variables):
                    if isinstance(deed, Notice):
                        self.notices.append(deed)
                    elif isinstance(deed, GameEvent):
                        events.append(deed)
                    else:
                        made.append((deed, each.rule))
                        yield deed
            except Refusal as refusal:
                if self._performer.is_spent:
                    self._fault(each.rule, too_much_data().message, codes.CHAIN_CUT_SHORT)
                    return
                self._fault(each.rule, refusal.message, refusal.code)

    def _fault(self, rule: Rule, cause: str, code: str) -> None:
        message = phrase("rule `{id}`: {cause}", id=excerpt(rule.id), cause=cause)
        self.faults.append(Diagnostic(code, message, None, "warning", pointer=rule.pointer))


def _progress(failure: Obstacle) -> int:
    return STATUSES.index(failure.status)


def _with_firings(state: State, rules: list[Rule]) -> State:
    memory = state.memory
    changes = {"fired": {rule.id: memory.fired.get(rule.id, 0) + 1 for rule in rules}}
    if ends := {rule.id: state.turn_count + rule.cooldown for rule in rules if rule.cooldown}:
        changes["cooldowns"] = ends
    return attrs.evolve(state, memory=memory.changed(changes))
