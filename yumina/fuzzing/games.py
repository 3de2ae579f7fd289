"""Playing whole games on a world, to check the invariants and find what no game reaches.

A game is a plan of moves. Some are generated replies, and some are made to fire one rule or entry.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple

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
from yumina.testing.choices import Choices
from yumina.testing.invariants import STILL, check_chat, check_turn
from yumina.world import events
from yumina.world.comparisons import alternatives
from yumina.world.entries import Entry
from yumina.world.events import Verdict
from yumina.world.parameters import has_token, parameters_in
from yumina.world.rules import Rule
from yumina.world.triggers import Crossing, EventPattern, Mention
from yumina.world.world import World
from yumina.world.worldbooks import OnKeywords

_CASES_FOR_A_GAME = 25
_GOALS_FOR_A_GAME = 3
_ROUNDS = 16
_OFFSETS = {"gt": 1, "neq": 1, "lt": -1}
"""What to add to a condition's number to get one that passes, by its operator."""
_EVENTS_OF_ANY_TURN = (events.TURN_COMPLETE, events.STATE_CHANGED, events.SESSION_START)


class _Move(NamedTuple):
    """One call in a game: the name of a method of `Chat`, and its arguments."""

    method: str
    arguments: tuple[object, ...]


class _Goal(NamedTuple):
    """A rule or an entry that some game should fire. `kind` is `rule` or `entry`."""

    kind: str
    id: str
    name: str


_Plan = Sequence[tuple[_Goal | None, _Move]]
"""The moves of a game, each with the goal that it is meant to reach, if it has one."""


class Games:
    """A series of random games on a campaign's world.

    Half of a game's rounds try to fire a rule or an entry, most often one that is not yet reached.
    """

    def __init__(self, campaign: Campaign) -> None:
        world = campaign.world
        self._campaign = campaign
        self._world = world
        self._moves_toward: dict[_Goal, Callable[[Choices], list[_Move]]] = {}
        view = world.view()
        for rule in world.all_rules:
            self._moves_toward[_Goal("rule", rule.id, rule.name)] = partial(
                _toward_rule, world, rule
            )
        for entry in world.entries:
            # An entry that is meant for the player or another model is never in this prompt.
            final = (each.status for each in view.entry_obstacles(entry) if each.is_final)
            if not entry.is_greeting and {"for-player", "other-model"}.isdisjoint(final):
                goal = _Goal("entry", entry.id, entry.name)
                self._moves_toward[goal] = partial(_toward_entry, world, entry)
        untried = phrase("no game tried it")
        self._unreached = {
            goal: Verdict(goal.id, goal.name, "untried", untried) for goal in self._moves_toward
        }

    def run(self, report: Report) -> None:
        """Play the games, and add to `report` what none reached, and the first that failed.

        That game is cut down to the fewest moves.
        """
        campaign = self._campaign
        failure = None
        count = max(campaign.count / _CASES_FOR_A_GAME, len(self._moves_toward) / _GOALS_FOR_A_GAME)
        for number in campaign.progress(range(math.ceil(count)), phrase("games")):
            report.games += 1
            judge = partial(self._judge, number)
            plan = self._plan(Choices(Random(f"game {campaign.seed}:{number}").randrange))
            # Games go on after a failure, since they also find what can be reached.
            if judge(plan) and not failure:
                failure = judge(fewest(plan, judge))
        if failure:
            report.failures.append(attrs.evolve(failure, where=("game",)))
        for goal, verdict in self._unreached.items():
            if goal.kind == "rule":
                report.unreached_rules.append(verdict)
            else:
                report.unreached_entries.append(verdict)

    def _plan(self, choices: Choices) -> _Plan:
        generator = self._campaign.generator
        plan: list[tuple[_Goal | None, _Move]] = []
        for _ in range(_ROUNDS):
            if self._moves_toward and choices.one_in(2):
                takes_any_goal = choices.one_in(3) or not self._unreached
                goal = choices.pick(list(self._moves_toward if takes_any_goal else self._unreached))
                moves = [(goal, move) for move in self._moves_toward[goal](choices)]
                repeats = choices.pick((1, 1, 3))
                plan += moves * repeats
            else:
                reply = generator.case(generator.draft(choices)).source
                plan += [(None, _move("say", "Go on.")), (None, _move("receive", reply))]
        return plan

    def _judge(self, seed: int, plan: _Plan) -> Failure | None:
        """Play a plan. A failure's input is a line of Python that plays it again."""
        greetings = len(self._world.greetings)
        greeting = seed % greetings if greetings else None
        calls = (f"chat.{move.method}({', '.join(map(repr, move.arguments))})" for _, move in plan)
        script = "; ".join([f"chat = Chat(world, {greeting=}, {seed=})", *calls])
        return caught(script, partial(self._play, greeting, seed, plan))

    def _play(self, greeting: int | None, seed: int, plan: _Plan) -> None:
        chat = Chat(self._world, greeting=greeting, seed=seed, **STILL)
        for turn in chat.turns:
            self._note("rule", chat.explain_rules(turn), None)
        for goal, move in plan:
            turn = getattr(chat, move.method)(*move.arguments)
            check_turn(chat, turn)
            self._note("rule", chat.explain_rules(turn), goal)
            self._note("entry", chat.explain_entries(), goal)
        check_chat(chat)

    def _note(self, kind: str, verdicts: list[Verdict], intended: _Goal | None) -> None:
        """Cross off the goals that fired. If the `intended` one did not, keep the latest reason."""
        for verdict in verdicts:
            goal = _Goal(kind, verdict.id, verdict.name)
            if verdict.fired:
                self._unreached.pop(goal, None)
            elif goal == intended and goal in self._unreached:
                self._unreached[goal] = verdict


def _toward_entry(world: World, entry: Entry, choices: Choices) -> list[_Move]:
    """Moves that should bring an entry into the prompt."""
    moves = _activating(world, choices, entry.worldbook)
    conditions = list(entry.conditions)
    for binding in world.bindings:
        if entry.id and binding.entry == entry.id:
            moves.append(_move("switch_entry", entry.id))
            conditions += binding.conditions
    if conditions:
        moves.append(_reply_meeting(world, conditions))
    return [*moves, _move("say", _with_keywords(choices, entry.keywords, entry.secondary_keywords))]


def _toward_rule(world: World, rule: Rule, choices: Choices) -> list[_Move]:
    """Moves that should fire a rule: they meet its conditions, and then cause its event."""
    moves = [*_activating(world, choices, rule.worldbook), _reply_meeting(world, rule.conditions)]
    match rule.awaited:
        case Crossing(variable, threshold, direction):
            over, under = Condition(variable, "gt", threshold), Condition(variable, "lt", threshold)
            sides = (over, under) if direction == "drops-below" else (under, over)
            moves += [_reply_meeting(world, [side]) for side in sides]
        case Mention(event_type, keywords):
            moves.append(
                _message(event_type, _with_keywords(choices, keywords.primary, keywords.secondary))
            )
        case EventPattern(event_type, wanted) if event_type not in _EVENTS_OF_ANY_TURN:
            fields = {each.variable: _passing_value(each) for each in wanted}
            if event_type in (events.USER_MESSAGE, events.AI_MESSAGE):
                said = alternatives(fields.get("content", ""))
                return [*moves, _message(event_type, _with_keywords(choices, said, ()))]
            if params := _params(world, choices):
                fields.setdefault("params", params)
            moves.append(_move("emit", event_type, fields))
    return moves


def _activating(world: World, choices: Choices, worldbook: str) -> list[_Move]:
    """The moves that activate a worldbook, if it waits for keywords."""
    book = world.books.find(worldbook)
    activation = world.books.find(book.host).activation if book.host else book.activation
    if isinstance(activation, OnKeywords):
        return [_move("say", _with_keywords(choices, activation.keywords, ()))]
    return []


def _reply_meeting(world: World, conditions: Iterable[Condition]) -> _Move:
    """A reply whose directives make the conditions true.

    As it is a reply, a variable that the model may not write is left to the world's rules.
    """
    writes = list[Effect]()
    for condition in conditions:
        path = condition.variable
        if not path or condition.is_faulty or condition.value_ref or has_token(condition.value):
            continue  # there is no constant to write
        variable = world.variables.get(path)
        is_list = variable is not None and isinstance(variable.default, list)
        kind = Push if condition.operator == "contains" and is_list else Set
        writes.append(kind(path, _passing_value(condition)))
    directives = spell_effects(writes, world.reply_table, skips_unspellable=True)
    return _move("receive", " ".join(directives).strip())


def _passing_value(condition: Condition) -> Any:
    """A value that passes a condition."""
    operator = condition.operator
    constant = condition.value
    if is_number(constant):
        return constant + _OFFSETS.get(operator, 0)
    if operator != "neq":
        return constant
    return not constant if isinstance(constant, bool) else f"not {constant}"


def _with_keywords(choices: Choices, primary: Sequence[str], secondary: Sequence[str]) -> str:
    """A message with one of the primary keywords, and about half of the secondary ones."""
    return " ".join(
        [choices.pick(primary or ("…",)), *(each for each in secondary if choices.one_in(2))]
    )


def _params(world: World, choices: Choices) -> dict[str, Any]:
    """What a form might send, for each parameter that any rule names."""
    names = set(parameters_in([rule.to_dict() for rule in world.all_rules]))
    return {name: choices.pick((1, 5, "rain")) for name in sorted(names)}


def _message(event_type: str, text: str) -> _Move:
    return _move("say" if event_type == events.USER_MESSAGE else "receive", text)


def _move(method: str, *arguments: object) -> _Move:
    return _Move(method, arguments)
