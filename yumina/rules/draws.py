"""Drawing a random operand."""

import math
from itertools import chain, repeat
from random import Random

from yumina.files.values import MISSING, FrozenDict, Missing, Value
from yumina.state import numbers
from yumina.state.paths import value_at
from yumina.syntax import limits
from yumina.world.actions import Dice, Draw, Pick, Range


def draw(kind: Draw, rng: Random, variables: FrozenDict) -> Value | Missing:
    """`MISSING` means that there is nothing to write."""
    match kind:
        case Range(is_whole=True):
            return rng.randint(math.ceil(kind.low), math.floor(kind.high))
        case Range():
            return rng.uniform(kind.low, kind.high)
        case Dice():
            total = sum(rng.randint(1, kind.sides) for _ in range(kind.count))
            return numbers.add(total, kind.modifier)
    assert isinstance(kind, Pick)
    return _pick(kind, rng, variables)


def list_at(path: str, variables: FrozenDict) -> list[Value]:
    items = value_at(variables, path)
    return items if isinstance(items, list) else []


def _pick(pick: Pick, rng: Random, variables: FrozenDict) -> str | Missing:
    listed = [(item, 1.0) for item in list_at(pick.source, variables) if isinstance(item, str)]
    weighted = zip(pick.candidates, chain(pick.weights, repeat(1)), strict=False)
    options = listed or [(text, min(w, limits.LARGEST_NUMBER)) for text, w in weighted if w > 0]
    picked = list_at(pick.history, variables)[-pick.cooldown :] if pick.cooldown else []
    recent = {item for item in picked if isinstance(item, str)}
    fresh = [pair for pair in options if pair[0] not in recent]
    if not fresh and pick.on_exhausted == "full":
        fresh = options
    if not fresh:
        return MISSING
    return rng.choices([text for text, _ in fresh], [weight for _, weight in fresh])[0]
