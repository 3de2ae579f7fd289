"""A turn among rules that it does not fire, and among formulas that it does not touch."""

import json

import yumina
from benchmarks import workloads
from benchmarks.chats import play, turns
from benchmarks.race import race


def idle_rules(rng, count):
    """Each kind of trigger in turn. None is set off, or its condition fails."""
    for n, word in enumerate(workloads.keywords(rng, count)):
        rich = [{"variableId": "gold", "operator": "gte", "value": 10**7 + n}]
        elsewhere = [{"variableId": "location", "operator": "eq", "value": f"room {n}"}]
        holding = [{"variableId": "inventory", "operator": "contains", "value": f"relic {n}"}]
        crossing = {"variableId": "gold", "direction": "rises-above", "threshold": 10**7 + n}
        trigger, conditions = [
            ({"type": "keyword", "keywords": [f"{word}#{n}"]}, []),
            ({"type": "ai-keyword", "keywords": [f"{word}#{n}"]}, []),
            ({"type": "action", "actionId": f"button {n}"}, []),
            ({"type": "variable-crossed", **crossing}, []),
            ({"type": "turn-count", "atTurn": 10**7 + n}, []),
            ({"type": "every-turn"}, rich),
            ({"type": "every-turn"}, holding),
            ({"type": "state-change"}, elsewhere),
        ][n % 8]
        actions = [{"type": "notify-player", "message": word}]
        yield {"id": f"r{n}", "trigger": trigger, "conditions": conditions, "actions": actions}


def game(rules=(), variables=()):
    data = workloads.world()
    data |= {"rules": list(rules), "variables": [*data["variables"], *variables]}
    return yumina.Chat(yumina.World.from_json(json.dumps(data)), seed=1)


def rules(rng):
    def formulas(has_formula):
        for n in range(200):
            formula = {"formula": f"len(location) * {n}"} if has_formula else {}
            yield {"id": f"f{n}", "type": "number", "internal": True, **formula}

    many, few = (game(idle_rules(rng, count)) for count in (2000, 20))
    for name, target, ours, peer in (
        ("a turn among 2,000 idle rules / among 20", 0.5, many, few),
        ("a turn among 20 idle rules / among none", None, game(idle_rules(rng, 20)), game()),
        (
            "a turn among 200 idle formulas / plain variables",
            0.9,
            game((), formulas(True)),
            game((), formulas(False)),
        ),
    ):
        yield race(
            name,
            target,
            lambda turn, chat=ours: play(chat, turn),
            lambda turn, chat=peer: play(chat, turn),
            lambda: turns(rng, 50),
        )
