"""The order of play: what one turn does to the state, and which rules it sets off.

The timeline describes a turn as a `TurnRequest`. `Game.play` applies its effects, raises its
events, runs the rules, and returns the next `Step`.
"""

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

    A greeting has the `event` that starts the session, and sets nothing else off. The fields after
    `event` are only for replies.
    """

    role: Role
    effects: Sequence[Effect] = ()
    text: str | None = None
    event: GameEvent | None = None
    answered: Sequence[str] = ()
    """The players' words since the last reply."""
    turns_passed: int = 0
    """How many messages the players have sent since the last reply, hidden ones included."""
    is_second: bool = False
    """Whether this reply follows another reply to the same message."""
    shares_turn: bool = False
    """Whether that other reply was by another speaker, so that the two count as one turn."""
    prompted_at: Step | None = None
    """Where the game stood when this reply's prompt was made, if it has moved on since."""
    granted: Set[str] = frozenset()
    """The ids of variables and tracks that the reply may write, even if they are locked now."""


def schema_for(world: World, runs_rules: bool) -> Schema:
    """The world's schema. It lacks the formulas if the chat leaves rules to the host."""
    return world.schema if runs_rules else world.schema_without_formulas


def _turn_seed(seed: int, purpose: str, last: Step) -> str:
    """The seed for the random draws of the turn after `last`, so that a retry rolls the same."""
    return f"{seed}:{purpose}:{last.number}"


def _completions(count: int, request: TurnRequest) -> list[GameEvent]:
    """The `TURN_COMPLETE` events of a reply, when the state has counted `count` turns.

    If several messages came before the reply, each gets an event. So each number comes once, and a
    rule that waits for one neither misses it nor fires twice.
    """
    if request.is_second:
        return [] if request.shares_turn else [GameEvent(events.TURN_COMPLETE)]
    completions = [
        GameEvent(events.TURN_COMPLETE, {"turnCount": number, events.PASSED_OVER: True})
        for number in range(count - request.turns_passed + 1, count)
    ]
    completions.append(GameEvent(events.TURN_COMPLETE, FrozenDict(turnCount=count)))
    return completions


class Game:
    """Plays turns under one world's schema and rules. It holds no state of the game itself."""

    def __init__(self, world: World, runs_rules: bool, report: Report) -> None:
        self.world = world
        self.runs_rules = runs_rules
        self.schema = schema_for(world, runs_rules)
        self._book = world.derived(RuleBook)
        self._report = report
        self.setup_variables = [id for id, v in world.variables.items() if v.scope == "setup"]
        self.has_rules = runs_rules and bool(self.world.all_rules)

    def play(
        self, last: Step, before: State, request: TurnRequest, seed: int
    ) -> tuple[Step, Refusals]:
        """Play one turn after `last`. Returns its step, and the diagnostics of its refused effects.

        `before` is the state to play on. It may differ from the state that `last` recorded, by
        values that a rewind has kept or that were fitted to new bounds.
        """
        recorded = last.recorded_state()
        edits: list[StateEdit] = []
        if before is not recorded:  # the result must hold that difference too, to be replayed
            edits = [
                StateEdit("changed", (id,), old, before.variables[id], None, "host")
                for id, old in recorded.variables.items()
                if before.variables[id] is not old
            ]
        outcome = self._apply(last, before, request, seed)
        state = outcome.state
        edits += outcome.edits
        faults = [*outcome.warnings, *outcome.formula_faults]
        fired: tuple[str, ...] = ()
        notices: tuple[Notice, ...] = ()
        if self.has_rules and (raised := self._events(before, outcome, request)):
            chain = Chain(self._book, outcome.state, _turn_seed(seed, "rules", last))
            chain.run(raised)
            state = chain.state
            edits += chain.edits
            faults += chain.faults
            fired, notices = tuple(chain.fired), tuple(chain.notices)
        clamped = set(map(id, outcome.clamped))
        result = TurnResult(
            edits,
            sound=state.audio.changes_since(before.audio),
            refused=tuple(outcome.refusals),
            is_new_turn=request.role == "user",
            recollection=state.memory.changes_since(before.memory),
            fired=fired,
            notices=notices,
            rule_faults=tuple(dict.fromkeys(faults)),
            clamped=tuple(n for n, effect in enumerate(request.effects) if id(effect) in clamped),
        )
        return Step(last, result, state), tuple(outcome.refusals.values())

    def _apply(self, last: Step, before: State, request: TurnRequest, seed: int) -> Outcome:
        """Apply what a turn does by itself, before any rule runs."""
        if request.role == "user":
            state = before.next_turn()
            effects = list(self._on_message(before, request.text))
            if effects or not state.is_computed:
                return state.apply(effects, by="host")
            return Outcome(state, {}, [], "host")
        if request.role == "character" and (notes := before.memory.notes):
            # A reply uses up the notes of its prompt. A note that came later waits for the next.
            if request.prompted_at is not None:
                sent = request.prompted_at.state.memory.notes
                notes = {key: note for key, note in notes.items() if key in sent}
            without_notes = before.memory.changed({"notes": dict.fromkeys(notes)})
            before = attrs.evolve(before, memory=without_notes)
        rolls = any(isinstance(effect, RandomUpdate) for effect in request.effects)
        rng = Random(_turn_seed(seed, "effects", last)) if rolls else None
        if request.role == "host":
            return before.apply(request.effects, by="host", rng=rng)
        return before.apply(request.effects, rng=rng, granted=request.granted)

    def _on_message(self, before: State, text: str | None) -> Iterator[Effect]:
        """A message's effects: injected directives expire, and keywords switch worldbooks."""
        for id, directive in before.memory.directives.items():
            if directive.until is not None and directive.until <= before.turn_count:
                yield RemoveDirective(id)
        if text is not None:
            yield from self.world.books.switches(text, self._report)

    def _events(self, before: State, outcome: Outcome, request: TurnRequest) -> list[GameEvent]:
        """The events that a turn raises. Those of a player's message wait for the reply to it."""
        if request.event is not None:
            return [request.event]
        if request.role != "character":
            return []
        raised = [
            GameEvent(events.USER_MESSAGE, FrozenDict(content=text)) for text in request.answered
        ]
        if request.text is not None:
            raised.append(GameEvent(events.AI_MESSAGE, FrozenDict(content=request.text)))
        raised += _completions(before.turn_count, request)
        if self._book.hears_changes:
            raised += self._book.changes.raised_by(outcome.edits, before, outcome.state)
        return raised

    def explain(
        self,
        last: Step,
        before: State,
        request: TurnRequest,
        seed: int,
        unanswered: Sequence[str] = (),
    ) -> list[Verdict]:
        """Play a turn again, trying every rule, and say why each fired or did not.

        `unanswered` are the player's messages since that turn, which no rule has heard yet.
        """
        rules = self.world.all_rules
        if not self.has_rules:
            return [Verdict(rule.id, rule.name, "disabled", _LEFT_TO_HOST) for rule in rules]
        outcome = self._apply(last, before, request, seed)
        chain = Chain(self._book, outcome.state, _turn_seed(seed, "rules", last), explains=True)
        raised = self._events(before, outcome, request)
        chain.run(raised)
        reasons = Reasons(self.schema, self.world.books)
        verdicts = Verdicts(self._book, reasons, chain, raised, unanswered)
        return [verdicts.of(rule) for rule in rules]
