"""For each rule and entry, the moves of a player, a model or a host that may reach it."""

from collections.abc import Iterable, Sequence
from typing import Any

from yumina.reply.printer import spell_effects
from yumina.state.conditions import Condition
from yumina.state.effects import Effect, Push, Set
from yumina.state.values import is_number
from yumina.testing.dice import Dice
from yumina.world import events
from yumina.world.comparisons import alternatives
from yumina.world.entries import Entry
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


def _words(dice: Dice, primary: Sequence[str], secondary: Sequence[str]) -> str:
    return " ".join([dice.pick(primary or ("…",)), *(each for each in secondary if dice.one_in(2))])


def _opening(world: World, dice: Dice, worldbook: str) -> list[Move]:
    book = world.books.find(worldbook)
    activation = world.books.find(book.host).activation if book.host else book.activation
    if isinstance(activation, OnKeywords):
        return [("say", _words(dice, activation.keywords, ()))]
    return []


def toward_entry(world: World, entry: Entry, dice: Dice) -> list[Move]:
    moves, conditions = _opening(world, dice, entry.worldbook), list(entry.conditions)
    for binding in (each for each in world.bindings if entry.id and each.entry == entry.id):
        moves.append(("switch_entry", entry.id))
        conditions += binding.conditions
    if conditions:
        moves.append(_meeting(world, conditions))
    return [*moves, ("say", _words(dice, entry.keywords, entry.secondary_keywords))]


def toward_rule(world: World, rule: Rule, dice: Dice) -> list[Move]:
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


def _params(world: World, dice: Dice) -> dict[str, Any]:
    """What a form might send, for each parameter that any rule names."""
    names = set(parameters_in([rule.to_dict() for rule in world.all_rules]))
    return {name: dice.pick((1, 5, "rain")) for name in sorted(names)}
