"""Drawing a random operand."""

import math
from random import Random

from yumina.rules.nodes import Dice, Draw, Pick, Range
from yumina.state import numbers
from yumina.state.values import MISSING, FrozenDict, Missing, Value
from yumina.template.evaluator import value_at


def draw(kind: Draw, rng: Random, variables: FrozenDict) -> Value | Missing:
    """`MISSING` means that there is nothing to write."""
    match kind:
        case Range(low, high, True):
            return rng.randint(math.ceil(low), math.floor(high))
        case Range(low, high):
            return rng.uniform(low, high)
        case Dice(count, sides, modifier):
            return numbers.add(sum(rng.randint(1, sides) for _ in range(count)), modifier)
    return _pick(kind, rng, variables)


def list_at(path: str, variables: FrozenDict) -> list[Value]:
    items = value_at(variables, path)
    return items if isinstance(items, list) else []


def _pick(pick: Pick, rng: Random, variables: FrozenDict) -> str | Missing:
    listed = [(item, 1.0) for item in list_at(pick.source, variables) if isinstance(item, str)]
    weights = (*pick.weights, *[1] * len(pick.candidates))
    options = listed or [
        pair for pair in zip(pick.candidates, weights, strict=False) if pair[1] > 0
    ]
    picked = list_at(pick.history, variables)[-pick.cooldown :] if pick.cooldown else []
    recent = {item for item in picked if isinstance(item, str)}
    fresh = [pair for pair in options if pair[0] not in recent] or options * pick.may_repeat
    if not fresh:
        return MISSING
    return rng.choices([text for text, _ in fresh], [weight for _, weight in fresh])[0]
