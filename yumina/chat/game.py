"""The order of play: what one move does to the state, and which rules it sets off."""

from collections.abc import Iterator, Sequence, Set
from random import Random
from typing import NamedTuple

import attrs

from yumina.chat.steps import Step, TurnResult
from yumina.chat.turns import Role
from yumina.files.values import FrozenDict
from yumina.rules.book import RuleBook
from yumina.rules.chain import Chain
from yumina.rules.verdicts import Verdicts
from yumina.state.changes import StateEdit
from yumina.state.effects import Effect, RandomUpdate
from yumina.state.memory_effects import RemoveDirective
from yumina.state.schema import Schema
from yumina.state.state import Outcome, State
from yumina.syntax.diagnostics import Diagnostic, Report
from yumina.syntax.messages import phrase
from yumina.world import events
from yumina.world.events import GameEvent, Notice, Verdict
from yumina.world.reasons import Reasons
from yumina.world.world import World

Refusals = tuple[Diagnostic, ...]

_LEFT_TO_HOST = phrase("this chat leaves rules to the host")


class TurnRequest(NamedTuple):
    """What a turn asks of the game. `text` is `None` for a hidden message.

    A greeting has the `event` that starts the session, and sets nothing else off. The rest is for
    replies.
    """

    role: Role
    effects: Sequence[Effect] = ()
    text: str | None = None
    event: GameEvent | None = None
    answered: Sequence[str] = ()
    """The players' words since the last reply."""
    turns_passed: int = 0
    is_second: bool = False
    """It follows another reply to the same message."""
    shares_turn: bool = False
    """That other reply was by another speaker."""
    prompted_at: Step | None = None
    """Where the game stood when its prompt was made, if it has moved on since."""
    granted: Set[str] = frozenset()


def schema_for(world: World, runs_rules: bool) -> Schema:
    return world.schema if runs_rules else world.schema_without_formulas


def _dice(seed: int, purpose: str, last: Step) -> str:
    """What seeds the dice of the move after `last`, so that a retry rolls the same."""
    return f"{seed}:{purpose}:{last.number}"


def _completions(count: int, move: TurnRequest) -> list[GameEvent]:
    """Each turn's number comes once, so a rule that waits for it neither misses nor repeats."""
    if move.is_second:
        return [] if move.shares_turn else [GameEvent(events.TURN_COMPLETE)]
    passed = range(count - move.turns_passed + 1, count)
    fields = [{"turnCount": number, events.PASSED_OVER: True} for number in passed]
    return [
        GameEvent(events.TURN_COMPLETE, each) for each in [*fields, FrozenDict(turnCount=count)]
    ]


class Game:
    """Plays moves under one world."""

    def __init__(self, world: World, runs_rules: bool, report: Report) -> None:
        self.runs_rules, self.schema = runs_rules, schema_for(world, runs_rules)
        self.world, self._book, self._report = world, world.derived(RuleBook), report
        self.setup_variables = [id for id, v in world.variables.items() if v.scope == "setup"]
        self.has_rules = runs_rules and bool(self.world.all_rules)

    def play(
        self, last: Step, before: State, move: TurnRequest, seed: int
    ) -> tuple[Step, Refusals]:
        """The next step, and what it refused."""
        recorded = last.recorded_state()
        edits = [
            StateEdit("changed", (id,), old, before.variables[id], None, "host")
            for id, old in (recorded.variables.items() if before is not recorded else ())
            if before.variables[id] is not old
        ]
        outcome = self._apply(last, before, move, seed)
        state, edits = outcome.state, edits + outcome.edits
        fired, notices, faults = (
            list[str](),
            list[Notice](),
            [*outcome.warnings, *outcome.formula_faults],
        )
        if self.has_rules and (raised := self._events(before, outcome, move)):
            chain = Chain(self._book, outcome.state, _dice(seed, "rules", last))
            chain.run(raised)
            state, edits, faults = chain.state, edits + chain.edits, faults + chain.faults
            fired, notices = list(chain.fired), chain.notices
        clamped = set(map(id, outcome.clamped))
        result = TurnResult(
            edits,
            state.audio.changes_since(before.audio),
            tuple(outcome.refusals),
            move.role == "user",
            state.memory.changes_since(before.memory),
            tuple(fired),
            tuple(notices),
            tuple(dict.fromkeys(faults)),
            tuple(n for n, each in enumerate(move.effects) if id(each) in clamped),
        )
        return Step(last, result, state), tuple(outcome.refusals.values())

    def _apply(self, last: Step, before: State, move: TurnRequest, seed: int) -> Outcome:
        if move.role == "user":
            state, effects = before.next_turn(), list(self._on_message(before, move.text))
            if effects or not state.is_computed:
                return state.apply(effects, by="host")
            return Outcome(state, {}, [], "host")
        if move.role == "character" and (notes := before.memory.notes):
            if move.prompted_at is not None:  # a note that the prompt lacked waits for the next
                notes = {n: notes[n] for n in notes if n in move.prompted_at.state.memory.notes}
            answered = before.memory.changed({"notes": dict.fromkeys(notes)})
            before = attrs.evolve(before, memory=answered)
        rolls = any(isinstance(effect, RandomUpdate) for effect in move.effects)
        rng = Random(_dice(seed, "effects", last)) if rolls else None
        if move.role == "host":
            return before.apply(move.effects, by="host", rng=rng)
        return before.apply(move.effects, rng=rng, granted=move.granted)

    def _on_message(self, before: State, text: str | None) -> Iterator[Effect]:
        for id, directive in before.memory.directives.items():
            if directive.until is not None and directive.until <= before.turn_count:
                yield RemoveDirective(id)
        if text is not None:
            yield from self.world.books.switches(text, self._report)

    def _events(self, before: State, outcome: Outcome, move: TurnRequest) -> list[GameEvent]:
        if move.event is not None or move.role != "character":
            return [move.event] if move.event else []
        raised = [GameEvent(events.USER_MESSAGE, FrozenDict(content=t)) for t in move.answered]
        if move.text is not None:
            raised.append(GameEvent(events.AI_MESSAGE, FrozenDict(content=move.text)))
        raised += _completions(before.turn_count, move)
        if self._book.hears_changes:
            raised += self._book.changes.raised_by(outcome.edits, before, outcome.state)
        return raised

    def explain(
        self,
        last: Step,
        before: State,
        move: TurnRequest,
        seed: int,
        unanswered: Sequence[str] = (),
    ) -> list[Verdict]:
        """Play a move again, trying every rule. `unanswered` are the player's words since."""
        rules = self.world.all_rules
        if not self.has_rules:
            return [Verdict(rule.id, rule.name, "disabled", _LEFT_TO_HOST) for rule in rules]
        outcome, dice = self._apply(last, before, move, seed), _dice(seed, "rules", last)
        chain = Chain(self._book, outcome.state, dice, explains=True)
        chain.run(raised := self._events(before, outcome, move))
        reasons = Reasons(self.schema, self.world.books)
        return list(map(Verdicts(self._book, reasons, chain, raised, unanswered).of, rules))
