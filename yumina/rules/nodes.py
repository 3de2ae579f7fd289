"""The one tree that rules and reactions are read into."""

from collections.abc import Mapping
from typing import Literal

import attrs

from yumina.injection.keywords import Keywords
from yumina.rules.conditions import Tests
from yumina.state.effects import Update
from yumina.state.paths import Path
from yumina.state.values import MISSING, Missing, Value
from yumina.syntax.literals import Number


@attrs.frozen
class Pattern:
    """An event of this type, or of any that starts so, whose fields pass the tests."""

    type: str
    tests: Tests = attrs.Factory(Tests)
    is_prefix: bool = False


@attrs.frozen
class Mention:
    """A message that holds a keyword."""

    type: str
    keywords: Keywords


@attrs.frozen
class Crossing:
    """A number that passes a threshold. A blank variable or direction is any."""

    variable: str
    threshold: Number
    direction: Literal["rises-above", "drops-below", ""]


Trigger = Pattern | Mention | Crossing


@attrs.frozen
class Range:
    low: Number
    high: Number
    is_whole: bool


@attrs.frozen
class Dice:
    count: int
    sides: int
    modifier: Number


@attrs.frozen
class Pick:
    """One of the list in `source`, else of `candidates`, but none of the last `cooldown` picks."""

    candidates: tuple[str, ...]
    weights: tuple[Number, ...]
    source: str
    cooldown: int
    history: str
    may_repeat: bool


Draw = Range | Dice | Pick


@attrs.frozen
class Operand:
    """A draw comes before a reference, and that before the value."""

    value: Value | Missing = MISSING
    reference: str = ""
    draw: Draw | None = None


@attrs.frozen
class Assign:
    path: Path
    operation: type[Update]
    operand: Operand


@attrs.frozen
class Steer:
    """A write to a path with an `@`. `target` is a key of `TARGETS`, and `id` is the rest."""

    target: str
    id: str
    operand: Operand


@attrs.frozen
class Emit:
    type: str
    fields: Mapping[str, Value]


Action = Assign | Steer | Emit


@attrs.frozen(kw_only=True)
class Rule:
    """A faulty one has no trigger. `pointer` is its place in the world file."""

    id: str
    name: str
    pointer: str
    trigger: Trigger | None
    actions: tuple[Action, ...]
    conditions: Tests
    stop_conditions: Tests
    else_message: str
    enabled: bool
    worldbook: str
    priority: Number
    cooldown: int
    most_fires: int | None
    chance: Number | None
    most_rounds: int
