"""`Chain`, which runs rules in rounds until nothing more fires.

`chat/game.py` runs one chain for each turn, on the events that the turn raised.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import attrs

from yumina.files.values import FrozenDict
from yumina.rules.book import RuleBook
from yumina.rules.performer import PendingAction, Performer, pending_actions
from yumina.rules.tester import STATUSES, RuleTester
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
    """One run of a world's rules, from some first events to the state that they lead to.

    Each round tries the rules on its events, all against the same state, and then applies the
    actions of those that passed. The events that those raise start the next round. A rule fires at
    most once in a chain. Its random numbers follow from `seed` and its id, so no other rule can
    change them.

    After `run`, `state` is the result, `fired` has the event that set off each rule by its id, and
    `edits`, `notices` and `faults` say what happened. With `explains`, every rule is tried, up to a
    limit, and `failures` has the furthest that each one got.
    """

    def __init__(self, book: RuleBook, state: State, seed: str, explains: bool = False) -> None:
        self._book = book
        self._seed = seed
        self._explains = explains
        self.state = state
        self.fired: dict[str, GameEvent] = {}
        self.failures: dict[str, RuleFailure] = {}
        self.notices: list[Notice] = []
        self.edits: list[StateEdit] = []
        self.faults: list[Diagnostic] = []
        self._passed_ranks: set[int] = set()
        self._sent_else_message: set[str] = set()
        self._performer = Performer(book.names)
        # A trial is one test of a rule against an event. Explaining has its own allowance of
        # them, so that it cannot change where a chain is cut short.
        self._trials = 0
        self._explaining_trials_left = limits.CHAIN_TRIALS

    def run(self, events: list[GameEvent]) -> None:
        """Run rounds, beginning with these events, until no rule fires or a limit is reached."""
        for round_number in range(self._book.most_rounds + 1):
            passed = self._passing(events, round_number) if events else []
            if not passed:
                return
            events = self._fire(passed)
            if self._performer.is_over_limit or self._trials > limits.CHAIN_TRIALS:
                return

    def _passing(self, events: list[GameEvent], round_number: int) -> list[Rule]:
        """The rules that fire in one round.

        One round past the limit is tested too. It fires nothing, and only reports what is cut
        short.
        """
        is_past_limit = round_number == self._book.most_rounds
        tester = RuleTester(self._book, self.state, f"{self._seed}:{round_number}")
        passed: dict[str, Rule] = {}
        # The ranks of rules whose conditions failed. The state is the same all round, so only an
        # event with parameters could give another result.
        unmet: set[int] = set()
        for event in events:
            rules = tester.candidates(
                event, self._passed_ranks, unmet if event.params is None else ()
            )
            self._trials += len(rules)
            if self._trials > limits.CHAIN_TRIALS:
                limit = f"{limits.CHAIN_TRIALS:,}"
                message = phrase("the chain is cut short after {limit} tests", limit=limit)
                self._report(rules[0], message, codes.CHAIN_CUT_SHORT)
                break
            if self._explains and self._explaining_trials_left > 0:
                rules = self._book.rules
                self._explaining_trials_left -= len(rules)
            for rule in rules:
                if rule.id in self.fired or rule.id in passed:
                    continue
                if obstacle := tester.obstacle(rule, event):
                    self._note_failure(rule, obstacle, event, is_past_limit)
                    if obstacle.status == "condition" and event.params is None:
                        unmet.add(self._book.ranks[rule.id])
                    continue
                passed[rule.id] = rule
                self._passed_ranks.add(self._book.ranks[rule.id])
                if is_past_limit:
                    self._cut_short(rule, is_first=len(passed) == 1)
                else:
                    self.fired[rule.id] = event
        for rule, fault in tester.faults:
            self._report(rule, fault.message, fault.code)
        return [] if is_past_limit else list(passed.values())

    def _cut_short(self, rule: Rule, is_first: bool) -> None:
        """Record that a rule passed too late to fire. Only the first such rule is reported."""
        limit = self._book.most_rounds
        message = phrase("the chain is cut short after {limit} rounds", limit=limit)
        self.failures[rule.id] = RuleFailure(Obstacle("cut-short", message), self.state)
        if is_first:
            self._report(rule, message, codes.CHAIN_CUT_SHORT)

    def _note_failure(
        self, rule: Rule, obstacle: Obstacle, event: GameEvent, is_past_limit: bool
    ) -> None:
        """Record why a rule did not fire, and show its `else_message` if a condition failed."""
        if self._explains:
            earlier = self.failures.get(rule.id)
            if not earlier or _progress(obstacle) > _progress(earlier.obstacle):
                self.failures[rule.id] = RuleFailure(obstacle, self.state)
        if obstacle.status != "condition" or not rule.else_message or is_past_limit:
            return
        if rule.id not in self._sent_else_message:
            self._sent_else_message.add(rule.id)
            try:
                self.notices.append(Notice(fill_text(rule.else_message, event.params), "warning"))
            except Refusal as refusal:
                self._report(rule, refusal.message, refusal.code)

    def _fire(self, rules: list[Rule]) -> list[GameEvent]:
        """Apply the actions of the rules that passed, and return the events for the next round."""
        before = self.state
        pending: list[PendingAction] = []
        for rule in rules:
            seed = f"{self._seed}:{rule.id}"
            pending += pending_actions(rule, self.fired[rule.id].params, before.variables, seed)
        # `_effects` fills these two lists while the state consumes it.
        made: list[tuple[Effect, Rule]] = []
        events: list[GameEvent] = []
        outcome = before.apply_for_rules(partial(self._effects, pending, made, events))
        for index, fault in outcome.refusals.items():
            _, rule = made[index]
            self._report(rule, fault.message, fault.code)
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
        """Yield the effects of the pending actions, adding each to `made`, and events to `events`.

        Each effect is applied before the next is asked for, and `variables` shows it at once. So an
        action sees the writes of those before it.
        """
        for each in pending:
            try:
                for result in self._performer.perform(each, variables):
                    if isinstance(result, Notice):
                        self.notices.append(result)
                    elif isinstance(result, GameEvent):
                        events.append(result)
                    else:
                        made.append((result, each.rule))
                        yield result
            except Refusal as refusal:
                if self._performer.is_over_limit:
                    self._report(each.rule, too_much_data().message, codes.CHAIN_CUT_SHORT)
                    return
                self._report(each.rule, refusal.message, refusal.code)

    def _report(self, rule: Rule, cause: str, code: str) -> None:
        message = phrase("rule `{id}`: {cause}", id=excerpt(rule.id), cause=cause)
        self.faults.append(Diagnostic(code, message, None, "warning", pointer=rule.pointer))


def _progress(obstacle: Obstacle) -> int:
    """How many of its tests a rule passed before this obstacle stopped it."""
    return STATUSES.index(obstacle.status)


def _with_firings(state: State, rules: list[Rule]) -> State:
    """The state with these rules' firings counted in its memory, and their cooldowns started."""
    memory = state.memory
    changes = {"fired": {rule.id: memory.fired.get(rule.id, 0) + 1 for rule in rules}}
    if ends := {rule.id: state.turn_count + rule.cooldown for rule in rules if rule.cooldown}:
        changes["cooldowns"] = ends
    return attrs.evolve(state, memory=memory.changed(changes))
