"""Turning the actions of one chain into effects, notices and events."""

import math
from collections.abc import Iterator
from itertools import chain, repeat
from random import Random
from typing import NamedTuple

from yumina.files.values import MISSING, FrozenDict, Missing, Value
from yumina.state import numbers
from yumina.state.draft import nothing_at
from yumina.state.effects import UPDATES, Effect, Push, Set
from yumina.state.paths import Path, parse_path, value_at
from yumina.state.schema import Names
from yumina.state.values import admit, is_number, to_text
from yumina.syntax import limits
from yumina.world.actions import DiceDraw, Draw, Emit, EventSpec, PickDraw, RangeDraw, WriteAction
from yumina.world.events import GameEvent, Notice
from yumina.world.parameters import (
    PATTERNS,
    Params,
    fill,
    parameter,
    spelling,
    token_for,
    too_much_data,
)
from yumina.world.rules import Rule
from yumina.world.targets import (
    ANSWERS,
    DIRECTIVE,
    MOMENT,
    TARGETS,
    directive,
    is_target,
    split_target,
)


def draw(kind: Draw, rng: Random, variables: FrozenDict) -> Value | Missing:
    """`MISSING` means that there is nothing to write."""
    match kind:
        case RangeDraw(is_whole=True):
            return rng.randint(math.ceil(kind.low), math.floor(kind.high))
        case RangeDraw():
            return rng.uniform(kind.low, kind.high)
        case DiceDraw():
            total = sum(rng.randint(1, kind.sides) for _ in range(kind.count))
            return numbers.add(total, kind.modifier)
    assert isinstance(kind, PickDraw)
    return _pick(kind, rng, variables)


def list_at(path: str, variables: FrozenDict) -> list[Value]:
    items = value_at(variables, path)
    return items if isinstance(items, list) else []


def _pick(pick: PickDraw, rng: Random, variables: FrozenDict) -> str | Missing:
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


ActionResult = Effect | Notice | GameEvent


class PendingAction(NamedTuple):
    """An action of a rule that has passed, with its random operand already drawn."""

    rule: Rule
    action: WriteAction | Emit
    params: Params
    drawn: Value | Missing


def collect(
    rule: Rule, params: Params, variables: FrozenDict, dice: str
) -> Iterator[PendingAction]:
    rng = None
    for action in rule.steps:
        if isinstance(action, Emit) or action.draw is None:
            yield PendingAction(rule, action, params, MISSING)
            continue
        rng = rng or Random(dice)
        if (drawn := draw(action.draw, rng, variables)) is not MISSING:
            yield PendingAction(rule, action, params, drawn)


class Performer:
    """It counts the data that it moves, since a few writes that copy could double it for ever."""

    def __init__(self, names: Names) -> None:
        self._names, self._length = names, 0

    @property
    def is_spent(self) -> bool:
        return self._length > limits.CHAIN_TEXT

    def deeds(self, pending: PendingAction, variables: FrozenDict) -> Iterator[ActionResult]:
        """`variables` show each write as soon as it applies. Raises `Refusal`."""
        action = pending.action
        if isinstance(action, Emit):
            yield from self._emit(action.event, pending.params, variables)
            return
        value = self._value(action, pending, variables)
        if is_target(action.path):
            yield _steer(action, None if value is MISSING else value, pending.params)
        else:
            source = token_for(action.value_ref) if action.value_ref else action.value
            is_given_number = is_number(value) and action.draw is None
            written = spelling(source, pending.params) if is_given_number else None
            yield UPDATES[action.operation](self._path(action.path), value, written=written)
        pick = action.draw
        if isinstance(pick, PickDraw) and pick.cooldown and pick.history:
            picked = [*list_at(pick.history, variables), pending.drawn][-pick.cooldown :]
            yield Set(self._path(pick.history), picked)

    def _value(
        self, write: WriteAction, pending: PendingAction, variables: FrozenDict
    ) -> Value | Missing:
        value = pending.drawn
        if value is MISSING and write.value_ref:
            token = PATTERNS.PARAMETER_PATH.fullmatch(write.value_ref)
            value = (
                parameter(token["name"], pending.params)
                if token
                else value_at(variables, write.value_ref)
            )
            if value is MISSING:
                raise nothing_at((write.value_ref,))
        elif value is MISSING and write.value is not MISSING:
            value = fill(write.value, pending.params)
        return value if value is MISSING else self._counted(value)

    def _counted(self, value: Value) -> Value:
        self._length += len(to_text(value))
        if self.is_spent:
            raise too_much_data()
        return admit(value)

    def _path(self, written: str) -> Path:
        root, *inside = parse_path(written, self._names.resolve)
        return self._names.resolve(root) or root, *inside

    def _emit(
        self, event: EventSpec, params: Params, variables: FrozenDict
    ) -> Iterator[ActionResult]:
        fields = self._counted(fill(dict(event.members), params))
        assert isinstance(fields, dict)
        if event.type == MOMENT:
            title, message, image, album = (
                to_text(fields.get(key)) for key in ("title", "message", "image", "collect")
            )
            if title in list_at(album, variables):
                return
            if album:
                yield Push(self._path(album), title)
            yield Notice(message or title, "moment", title, image)
        elif event.type in ANSWERS:
            yield from ANSWERS[event.type](fields)
        yield GameEvent(event.type, fields)


def _steer(write: WriteAction, value: Value, params: Params) -> ActionResult:
    """What a write to a part of the game does."""
    target, id = split_target(write.path) or ("", "")
    if target != DIRECTIVE:
        return TARGETS[target].make(id, value)
    if write.is_constant and write.value is not MISSING:
        return directive(id, write.value, params)
    # The model or the player may have written this value, so it is no template.
    return directive(id, value and "{param.text}", {"text": value})
