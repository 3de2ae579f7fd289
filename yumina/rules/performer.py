"""Turning the actions of one chain into effects, notices and events."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from yumina.rules.draws import draw, list_at
from yumina.rules.nodes import Action, Assign, Emit, Operand, Pick, Rule, Steer
from yumina.state.draft import nothing_at
from yumina.state.effects import Effect, Push, Set
from yumina.state.values import MISSING, FrozenDict, Missing, Value, admit, is_number, to_text
from yumina.syntax import limits
from yumina.template.evaluator import value_at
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
from yumina.world.targets import ANSWERS, DIRECTIVE, MOMENT, TARGETS, directive

Deed = Effect | Notice | GameEvent


class Pending(NamedTuple):
    """An action of a rule that has passed, with its random operand already drawn."""

    rule: Rule
    action: Action
    params: Params
    drawn: Value | Missing


def collect(rule: Rule, params: Params, variables: FrozenDict, dice: str) -> Iterator[Pending]:
    rng = None
    for action in rule.actions:
        if isinstance(action, Emit) or action.operand.draw is None:
            yield Pending(rule, action, params, MISSING)
            continue
        rng = rng or Random(dice)
        if (drawn := draw(action.operand.draw, rng, variables)) is not MISSING:
            yield Pending(rule, action, params, drawn)


class Performer:
    """It counts the data that it moves, since a few writes that copy could double it for ever."""

    def __init__(self) -> None:
        self._length = 0

    @property
    def is_spent(self) -> bool:
        return self._length > limits.CHAIN_TEXT

    def deeds(self, pending: Pending, variables: FrozenDict) -> Iterator[Deed]:
        """`variables` show each write as soon as it applies. Raises `Refusal`."""
        action = pending.action
        if isinstance(action, Emit):
            yield from self._emit(action, pending.params, variables)
            return
        if isinstance(action, Assign):
            operand, value = action.operand, self._value(action.operand, pending, variables)
            source = token_for(operand.reference) if operand.reference else operand.value
            written = (
                spelling(source, pending.params) if is_number(value) and not operand.draw else None
            )
            yield action.operation(action.path, value, written=written)
        else:
            yield self._steer(action, pending, variables)
        pick = action.operand.draw
        if isinstance(pick, Pick) and pick.cooldown and pick.history:
            picked = [*list_at(pick.history, variables), pending.drawn][-pick.cooldown :]
            yield Set(_path(pick.history, variables), picked)

    def _value(self, operand: Operand, pending: Pending, variables: FrozenDict) -> Value | Missing:
        value = pending.drawn
        if value is MISSING and operand.reference:
            token = PATTERNS.PARAMETER_PATH.fullmatch(operand.reference)
            value = (
                parameter(token["name"], pending.params)
                if token
                else value_at(variables, operand.reference)
            )
            if value is MISSING:
                raise nothing_at((operand.reference,))
        elif value is MISSING and operand.value is not MISSING:
            value = fill(operand.value, pending.params)
        return value if value is MISSING else self._counted(value)

    def _counted(self, value: Value) -> Value:
        self._length += len(to_text(value))
        if self.is_spent:
            raise too_much_data()
        return admit(value)

    def _steer(self, action: Steer, pending: Pending, variables: FrozenDict) -> Deed:
        given = self._value(action.operand, pending, variables)
        value, authored = None if given is MISSING else given, action.operand.value
        if action.target != DIRECTIVE:
            return TARGETS[action.target].make(action.id, value)
        if action.operand == Operand(authored) and authored is not MISSING:
            return directive(action.id, authored, pending.params)
        # The model or the player may have written this value, so it is no template.
        return directive(action.id, value and "{param.text}", {"text": value})

    def _emit(self, action: Emit, params: Params, variables: FrozenDict) -> Iterator[Deed]:
        fields = self._counted(fill(dict(action.fields), params))
        assert isinstance(fields, dict)
        if action.type == MOMENT:
            title, message, image, album = (
                to_text(fields.get(key)) for key in ("title", "message", "image", "collect")
            )
            if title in list_at(album, variables):
                return
            if album:
                yield Push(_path(album, variables), title)
            yield Notice(message or title, "moment", title, image)
        elif action.type in ANSWERS:
            yield from ANSWERS[action.type](fields)
        yield GameEvent(action.type, fields)


def _path(written: str, variables: FrozenDict) -> list[str]:
    return [written] if written in variables else PATTERNS.PATH_SEPARATOR.split(written)
