"""Whole games on a world: what must hold in each, and which rules and entries none reached."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from random import Random

import attrs

from yumina.chat.session import Chat
from yumina.fuzzing.campaign import Campaign
from yumina.fuzzing.failures import Failure, Report, caught
from yumina.fuzzing.goals import Move, toward_entry, toward_rule
from yumina.fuzzing.shrinking import fewest
from yumina.syntax.messages import phrase
from yumina.testing.chat_invariants import STILL, check_chat, check_turn
from yumina.testing.dice import Dice
from yumina.world.events import Verdict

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
        self._ways: dict[_Goal, Callable[[Dice], list[Move]]] = {}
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
            plan = self._plan(Dice(Random(f"game {campaign.seed}:{number}").randrange))
            if judge(plan) and not failure:
                failure = judge(fewest(plan, judge))
        report.failures += [attrs.evolve(failure, where=("game",))] if failure else []
        for (kind, *_), verdict in self._unreached.items():
            (report.unreached_rules if kind == "rule" else report.unreached_entries).append(verdict)

    def _plan(self, dice: Dice) -> _Plan:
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
