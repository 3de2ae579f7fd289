"""Whole games on a world: what must hold in each, and which rules and entries none reached."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from random import Random
from typing import Any

import attrs

from yumina.chat.session import Chat
from yumina.fuzzing.campaign import Campaign
from yumina.fuzzing.failures import Failure, Report, caught
from yumina.fuzzing.shrinking import fewest
from yumina.reply.printer import spell_effects
from yumina.state.conditions import Condition
from yumina.state.effects import Effect, Push, Set
from yumina.state.values import is_number
from yumina.syntax.messages import phrase
from yumina.testing.dice import Choices
from yumina.testing.invariants import STILL, check_chat, check_turn
from yumina.world import events
from yumina.world.comparisons import alternatives
from yumina.world.entries import Entry
from yumina.world.events import Verdict
from yumina.world.parameters import has_token, parameters_in
from yumina.world.rules import Rule
from yumina.world.triggers import Crossing, Mention, Pattern
from yumina.world.world import World
from yumina.world.worldbooks import OnKeywords

Move = tuple[Any, ...]
"""The name of a method of `Chat`, and its arguments."""

_STEPS = {"gt": 1, "neq": 1, "lt": -1}
_EVENTS_OF_ANY_TURN = (events.TURN_COMPLETE, events.STATE_CHANGED, events.SESSION_START)


def _passing(condition: Condition) -> Any:
    """A value that passes a condition."""
    operator, constant = condition.operator, condition.value
    if is_number(constant):
        return constant + _STEPS.get(operator, 0)
    if operator != "neq":
        return constant
    return not constant if isinstance(constant, bool) else f"not {constant}"


def _meeting(world: World, conditions: Iterable[Condition], story: str = "") -> Move:
    """A reply, so a variable that the model may not write is left to the world's rules."""
    writes = list[Effect]()
    for condition in conditions:
        variable = world.variables.get(path := condition.variable)
        is_list = variable is not None and isinstance(variable.default, list)
        is_item = condition.operator == "contains" and is_list
        if path and not (condition.is_faulty or condition.value_ref or has_token(condition.value)):
            writes.append((Push if is_item else Set)(path, _passing(condition)))
    return "receive", " ".join([story, *spell_effects(writes, world.reply_table, True)]).strip()


def _words(dice: Choices, primary: Sequence[str], secondary: Sequence[str]) -> str:
    return " ".join([dice.pick(primary or ("…",)), *(each for each in secondary if dice.one_in(2))])


def _opening(world: World, dice: Choices, worldbook: str) -> list[Move]:
    book = world.books.find(worldbook)
    activation = world.books.find(book.host).activation if book.host else book.activation
    if isinstance(activation, OnKeywords):
        return [("say", _words(dice, activation.keywords, ()))]
    return []


def toward_entry(world: World, entry: Entry, dice: Choices) -> list[Move]:
    moves, conditions = _opening(world, dice, entry.worldbook), list(entry.conditions)
    for binding in (each for each in world.bindings if entry.id and each.entry == entry.id):
        moves.append(("switch_entry", entry.id))
        conditions += binding.conditions
    if conditions:
        moves.append(_meeting(world, conditions))
    return [*moves, ("say", _words(dice, entry.keywords, entry.secondary_keywords))]


def toward_rule(world: World, rule: Rule, dice: Choices) -> list[Move]:
    moves = [*_opening(world, dice, rule.worldbook), _meeting(world, rule.conditions)]
    match rule.awaited:
        case Crossing(variable, threshold, direction):
            over, under = Condition(variable, "gt", threshold), Condition(variable, "lt", threshold)
            sides = (over, under) if direction == "drops-below" else (under, over)
            moves += [_meeting(world, [side]) for side in sides]
        case Mention(event_type, keywords):
            moves.append(_message(event_type, _words(dice, keywords.primary, keywords.secondary)))
        case Pattern(event_type, wanted) if event_type not in _EVENTS_OF_ANY_TURN:
            fields = {each.variable: _passing(each) for each in wanted}
            if event_type in (events.USER_MESSAGE, events.AI_MESSAGE):
                said = alternatives(fields.get("content", ""))
                return [*moves, _message(event_type, _words(dice, said, ()))]
            if params := _params(world, dice):
                fields.setdefault("params", params)
            moves.append(("emit", event_type, fields))
    return moves


def _message(event_type: str, text: str) -> Move:
    return "say" if event_type == events.USER_MESSAGE else "receive", text


def _params(world: World, dice: Choices) -> dict[str, Any]:
    """What a form might send, for each parameter that any rule names."""
    names = set(parameters_in([rule.to_dict() for rule in world.all_rules]))
    return {name: dice.pick((1, 5, "rain")) for name in sorted(names)}


_CASES_FOR_A_GAME = 25
_GOALS_FOR_A_GAME = 3
_ROUNDS = 16

_Goal = tuple[str, str, str]
"""`rule` or `entry`, an id and a name."""

_Plan = Sequence[tuple[_Goal | None, Move]]


class Games:
    """Half of a game's rounds aim at a rule or an entry, most often one not yet reached."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign, self._world = campaign, (world := campaign.world)
        self._ways: dict[_Goal, Callable[[Choices], list[Move]]] = {}
        view = world.view()
        for rule in world.all_rules:
            self._ways["rule", rule.id, rule.name] = partial(toward_rule, world, rule)
        for entry in world.entries:
            final = (each.status for each in view.entry_obstacles(entry) if each.is_final)
            if not entry.is_greeting and {"for-player", "other-model"}.isdisjoint(final):
                self._ways["entry", entry.id, entry.name] = partial(toward_entry, world, entry)
        untried = phrase("no game tried it")
        self._unreached = {goal: Verdict(*goal[1:], "untried", untried) for goal in self._ways}

    def run(self, report: Report) -> None:
        """The first game that fails is cut down to the fewest moves."""
        campaign, failure = self._campaign, None
        count = max(campaign.count / _CASES_FOR_A_GAME, len(self._ways) / _GOALS_FOR_A_GAME)
        for number in campaign.progress(range(math.ceil(count)), phrase("games")):
            judge, report.games = partial(self._judge, number), report.games + 1
            plan = self._plan(Choices(Random(f"game {campaign.seed}:{number}").randrange))
            if judge(plan) and not failure:
                failure = judge(fewest(plan, judge))
        report.failures += [attrs.evolve(failure, where=("game",))] if failure else []
        for (kind, *_), verdict in self._unreached.items():
            (report.unreached_rules if kind == "rule" else report.unreached_entries).append(verdict)

    def _plan(self, dice: Choices) -> _Plan:
        generator, plan = self._campaign.generator, list[tuple[_Goal | None, Move]]()
        for _ in range(_ROUNDS):
            if self._ways and dice.one_in(2):
                goals = self._ways if dice.one_in(3) else self._unreached or self._ways
                goal = dice.pick(list(goals))
                plan += [(goal, move) for move in self._ways[goal](dice)] * dice.pick((1, 1, 3))
            else:
                reply = generator.case(generator.draft(dice)).source
                plan += [(None, ("say", "Go on.")), (None, ("receive", reply))]
        return plan

    def _judge(self, seed: int, plan: _Plan) -> Failure | None:
        greetings = len(self._world.greetings)
        greeting = seed % greetings if greetings else None
        calls = (f"chat.{name}({repr(given)[1:-1]})" for _, (name, *given) in plan)
        script = "; ".join([f"chat = Chat(world, {greeting=}, {seed=})", *calls])
        return caught(script, partial(self._play, greeting, seed, plan))

    def _play(self, greeting: int | None, seed: int, plan: _Plan) -> None:
        chat = Chat(self._world, greeting=greeting, seed=seed, **STILL)
        for turn in chat.turns:
            self._note("rule", chat.explain_rules(turn), None)
        for goal, (name, *arguments) in plan:
            turn = getattr(chat, name)(*arguments)
            check_turn(chat, turn)
            self._note("rule", chat.explain_rules(turn), goal)
            self._note("entry", chat.explain_entries(), goal)
        check_chat(chat)

    def _note(self, kind: str, verdicts: list[Verdict], aim: _Goal | None) -> None:
        """The reason that is kept is the one from the last try."""
        for verdict in verdicts:
            goal = kind, verdict.id, verdict.name
            if verdict.fired:
                self._unreached.pop(goal, None)
            elif goal == aim and goal in self._unreached:
                self._unreached[goal] = verdict
