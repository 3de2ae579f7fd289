"""For each rule and entry, the moves of a player, a model or a host that may reach it."""

from collections.abc import Iterable, Sequence
from typing import Any

from yumina.reply.printer import spell_effects
from yumina.rules.conditions import alternatives
from yumina.rules.nodes import Crossing, Mention, Pattern, Rule
from yumina.state.effects import Effect, Push, Set
from yumina.state.values import MISSING, is_number
from yumina.testing.dice import Dice
from yumina.world import events
from yumina.world.entries import Entry
from yumina.world.parameters import parameters_in
from yumina.world.world import World

Move = tuple[Any, ...]
"""The name of a method of `Chat`, and its arguments."""

Test = tuple[str, str, Any]
"""A subject, an operator and a constant."""

_STEPS = {"gt": 1, "neq": 1, "lt": -1}
_EVENTS_OF_ANY_TURN = (events.TURN_COMPLETE, events.STATE_CHANGED, events.SESSION_START)


def _passing(operator: str, constant: Any) -> Any:
    """A value that passes a test."""
    if is_number(constant):
        return constant + _STEPS.get(operator, 0)
    if operator != "neq":
        return constant
    return not constant if isinstance(constant, bool) else f"not {constant}"


def _meeting(world: World, tests: Iterable[Test], story: str = "") -> Move:
    """A reply, so a variable that the model may not write is left to the world's rules."""
    writes = list[Effect]()
    for path, operator, constant in tests:
        variable = world.variables.get(path)
        is_item = operator == "contains" and variable and isinstance(variable.default, list)
        if path and constant is not MISSING:
            writes.append((Push if is_item else Set)(path, _passing(operator, constant)))
    return "receive", " ".join([story, *spell_effects(writes, world.reply_table, True)]).strip()


def _words(dice: Dice, primary: Sequence[str], secondary: Sequence[str]) -> str:
    return " ".join([dice.pick(primary or ("…",)), *(each for each in secondary if dice.one_in(2))])


def _opening(world: World, dice: Dice, worldbook: str) -> list[Move]:
    books: Any = world.worldbooks
    for book in books if isinstance(books, list) else ():
        match book:
            case {"id": id, "activation": {"keywords": [*words]}} if id == worldbook:
                return [("say", _words(dice, list(map(str, words)), ()))]
    return []


def toward_entry(world: World, entry: Entry, dice: Dice) -> list[Move]:
    tests = [(each.variable, each.operator, each.value) for each in entry.conditions]
    moves = _opening(world, dice, entry.worldbook)
    moves += [("switch_entry", entry.id)] * (entry.id in world.bound_entries)
    moves += [_meeting(world, tests)] * bool(tests)
    return [*moves, ("say", _words(dice, entry.keywords, entry.secondary_keywords))]


def toward_rule(world: World, rule: Rule, dice: Dice) -> list[Move]:
    tests = [(each.subject, each.operator, each.constant) for each in rule.conditions.each]
    moves = [*_opening(world, dice, rule.worldbook), _meeting(world, tests)]
    match rule.trigger:
        case Crossing(variable, threshold, direction):
            sides = ("gt", "lt") if direction == "drops-below" else ("lt", "gt")
            moves += [_meeting(world, [(variable, side, threshold)]) for side in sides]
        case Mention(event_type, keywords):
            moves.append(_message(event_type, _words(dice, keywords.primary, keywords.secondary)))
        case Pattern(event_type, wanted) if event_type not in _EVENTS_OF_ANY_TURN:
            known = (each for each in wanted.each if each.constant is not MISSING)
            fields = {each.subject: _passing(each.operator, each.constant) for each in known}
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
    names = set(parameters_in([world.rules, world.reactions]))
    return {name: dice.pick((1, 5, "rain")) for name in sorted(names)}
