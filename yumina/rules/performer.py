"""Turning the actions of rules that have fired into effects, notices and events.

`Chain` calls `pending_actions` for every rule of a round, which draws the random values, and then
`Performer.perform` for each action in turn.
"""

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
    DIRECTIVE,
    EVENT_HANDLERS,
    MOMENT,
    TARGETS,
    directive,
    is_target,
    split_target,
)

_ActionResult = Effect | Notice | GameEvent


class PendingAction(NamedTuple):
    """An action of a rule that has fired, which is yet to be performed.

    `params` are those of the event that set the rule off. `drawn` is the action's random value, or
    `MISSING` if it has none.
    """

    rule: Rule
    action: WriteAction | Emit
    params: Params
    drawn: Value | Missing


def pending_actions(
    rule: Rule, params: Params, variables: FrozenDict, seed: str
) -> Iterator[PendingAction]:
    """A rule's actions, with their random values drawn. One with nothing to draw is left out."""
    rng = None
    for action in rule.steps:
        if isinstance(action, Emit) or action.draw is None:
            yield PendingAction(rule, action, params, MISSING)
            continue
        if rng is None:  # seeding is slow, and most rules draw nothing
            rng = Random(seed)
        drawn = _draw(action.draw, rng, variables)
        if drawn is not MISSING:
            yield PendingAction(rule, action, params, drawn)


class Performer:
    """The performer of all the actions of one chain.

    It counts the characters in the values that it writes and emits, against `limits.CHAIN_TEXT`.
    Without that, a few writes that copy could go on doubling the state.
    """

    def __init__(self, names: Names) -> None:
        self._names = names
        self._length = 0

    @property
    def is_over_limit(self) -> bool:
        """Whether the chain has moved too much data, and must stop."""
        return self._length > limits.CHAIN_TEXT

    def perform(self, pending: PendingAction, variables: FrozenDict) -> Iterator[_ActionResult]:
        """Yield the effects, notices and events of one action, or raise `Refusal`.

        `variables` is a live view, which shows each yielded write once the caller has applied it.
        """
        action = pending.action
        if isinstance(action, Emit):
            yield from self._emit(action.event, pending.params, variables)
            return
        value = self._value(action, pending, variables)
        if is_target(action.path):
            yield _write_to_target(action, None if value is MISSING else value, pending.params)
        else:
            # A number that came from a parameter keeps its spelling, for a string variable.
            source = token_for(action.value_ref) if action.value_ref else action.value
            is_given_number = is_number(value) and action.draw is None
            written = spelling(source, pending.params) if is_given_number else None
            yield UPDATES[action.operation](self._path(action.path), value, written=written)
        pick = action.draw
        if isinstance(pick, PickDraw) and pick.cooldown and pick.history:
            # Remember the latest picks, so that the next draws can avoid them.
            picked = [*_list_at(pick.history, variables), pending.drawn][-pick.cooldown :]
            yield Set(self._path(pick.history), picked)

    def _value(
        self, write: WriteAction, pending: PendingAction, variables: FrozenDict
    ) -> Value | Missing:
        """The value to write: a drawn one, else what `value_ref` names, else the action's own."""
        value = pending.drawn
        if value is MISSING and write.value_ref:
            token = PATTERNS.PARAMETER_PATH.fullmatch(write.value_ref)
            if token:
                value = parameter(token["name"], pending.params)
            else:
                value = value_at(variables, write.value_ref)
            if value is MISSING:
                raise nothing_at((write.value_ref,))
        elif value is MISSING and write.value is not MISSING:
            value = fill(write.value, pending.params)
        return value if value is MISSING else self._counted(value)

    def _counted(self, value: Value) -> Value:
        """Count a value towards the chain's limit, and return it in the form that a state holds."""
        self._length += len(to_text(value))
        if self.is_over_limit:
            raise too_much_data()
        return admit(value)

    def _path(self, written: str) -> Path:
        """Parse a path, with its variable's name turned into the id if the world knows it."""
        root, *inside = parse_path(written, self._names.resolve)
        return self._names.resolve(root) or root, *inside

    def _emit(
        self, event: EventSpec, params: Params, variables: FrozenDict
    ) -> Iterator[_ActionResult]:
        """Yield an emitted event, after whatever the library itself does for that type of event."""
        fields = self._counted(fill(dict(event.members), params))
        assert isinstance(fields, dict)
        if event.type == MOMENT:
            title, message, image, album = (
                to_text(fields.get(key)) for key in ("title", "message", "image", "collect")
            )
            if title in _list_at(album, variables):  # a collected moment is shown only once
                return
            if album:
                yield Push(self._path(album), title)
            yield Notice(message or title, "moment", title, image)
        elif event.type in EVENT_HANDLERS:
            yield from EVENT_HANDLERS[event.type](fields)
        yield GameEvent(event.type, fields)


def _write_to_target(write: WriteAction, value: Value, params: Params) -> _ActionResult:
    """The result of a write to an `@` path, which names a part of the game and not a variable."""
    target, id = split_target(write.path) or ("", "")
    if target != DIRECTIVE:
        return TARGETS[target].make(id, value)
    if write.is_constant and write.value is not MISSING:
        return directive(id, write.value, params)
    # The model or the player may have written this value, so it must not be run as a template.
    # It goes in as a parameter. An empty value stays empty, which removes the directive.
    content = "{param.text}" if value else value
    return directive(id, content, {"text": value})


def _draw(draw: Draw, rng: Random, variables: FrozenDict) -> Value | Missing:
    """A random value for an action to write, or `MISSING` if there is nothing to pick from."""
    match draw:
        case RangeDraw(is_whole=True):
            return rng.randint(math.ceil(draw.low), math.floor(draw.high))
        case RangeDraw():
            return rng.uniform(draw.low, draw.high)
        case DiceDraw():
            total = sum(rng.randint(1, draw.sides) for _ in range(draw.count))
            return numbers.add(total, draw.modifier)
    assert isinstance(draw, PickDraw)
    return _pick(draw, rng, variables)


def _pick(pick: PickDraw, rng: Random, variables: FrozenDict) -> str | Missing:
    """One text from the list in `pick.source`, or else its candidates, avoiding recent picks."""
    options = [(item, 1.0) for item in _list_at(pick.source, variables) if isinstance(item, str)]
    if not options:
        weights = chain(pick.weights, repeat(1))  # a candidate with no weight of its own has 1
        options = [
            (text, min(weight, limits.LARGEST_NUMBER))
            for text, weight in zip(pick.candidates, weights, strict=False)
            if weight > 0
        ]
    picked = _list_at(pick.history, variables)[-pick.cooldown :] if pick.cooldown else []
    recent = {item for item in picked if isinstance(item, str)}
    fresh = [(text, weight) for text, weight in options if text not in recent]
    if not fresh and pick.on_exhausted == "full":
        fresh = options
    if not fresh:
        return MISSING
    return rng.choices([text for text, _ in fresh], [weight for _, weight in fresh])[0]


def _list_at(path: str, variables: FrozenDict) -> list[Value]:
    items = value_at(variables, path)
    return items if isinstance(items, list) else []
