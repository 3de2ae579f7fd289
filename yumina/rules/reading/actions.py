"""Reading a reaction's effects, and a rule's actions as the effects that they stand for."""

import math
from collections.abc import Callable
from functools import partial

from yumina.files.fields import Fields
from yumina.rules.nodes import Action, Assign, Dice, Draw, Emit, Operand, Pick, Range, Steer
from yumina.rules.reading.declared import Declared
from yumina.state import effects
from yumina.state.state import State
from yumina.state.values import MISSING, FrozenDict, freeze
from yumina.syntax import codes, limits
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.suggestions import did_you_mean, nearest
from yumina.world import targets
from yumina.world.parameters import PATTERNS, has_token

_OPERATIONS: dict[str, type[effects.Update]] = {
    each.op: each
    for each in (
        *(effects.Set, effects.Add, effects.Subtract, effects.Multiply, effects.Toggle),
        *(effects.Append, effects.Merge, effects.Push, effects.Delete),
    )
}


def _read_range(fields: Fields, declared: Declared) -> Draw:
    low, high = sorted(fields.require(key) and (fields.number(key) or 0) for key in ("min", "max"))
    is_whole = fields.boolean("integer", True)
    if is_whole and math.ceil(low) > math.floor(high):
        fields.fault(None, phrase("this range holds no whole number"))
    return Range(low, high, is_whole)


def _read_dice(fields: Fields, declared: Declared) -> Draw:
    dice = Dice(
        fields.whole("count", 1, 1), fields.whole("sides", 6, 1), fields.number("modifier") or 0
    )
    if dice.count > limits.DICE_COUNT or dice.sides > limits.DICE_SIDES:
        message = phrase(
            "dice go up to {count}d{sides}", count=limits.DICE_COUNT, sides=limits.DICE_SIDES
        )
        fields.fault(None, message, codes.LIMIT_EXCEEDED)
    return dice


def _read_pick(fields: Fields, declared: Declared) -> Draw:
    weights = fields.array("weights")
    return Pick(
        fields.strings("candidates"),
        tuple(min(weights.number(n) or 0, limits.LARGEST_NUMBER) for n in weights.indexes()),
        declared.read_path(fields, "candidatesVar"),
        fields.whole("cooldown", 0, 0),
        declared.read_path(fields, "historyVar"),
        fields.choice("onExhausted", ("full", "keep"), "full") == "full",
    )


_DRAWS = {"range": _read_range, "dice": _read_dice, "list": _read_pick}


def _read_operand(fields: Fields, declared: Declared) -> Operand:
    random, draw = fields.child("valueRandom"), None
    if random.data and random.require("kind"):
        draw = _DRAWS[random.choice("kind", _DRAWS, "dice")](random, declared)
    return Operand(
        freeze(fields.data.get("value", MISSING)), declared.read_path(fields, "valueRef"), draw
    )


def _read_write(key: str, fields: Fields, declared: Declared) -> Action:
    fields.require(key)
    operand = _read_operand(fields, declared)
    if fields.string(key).startswith(PATTERNS.spell("TARGET_MARK")):
        return _read_steer(fields, key, operand, declared)
    operation = _OPERATIONS[fields.choice("operation", _OPERATIONS, "set")]
    is_constant = operand == Operand(operand.value)
    if is_constant and operation is effects.Delete and operand.value in (None, ""):
        operand = Operand()  # editors save a blank box
    elif operand == Operand() and operation not in (effects.Toggle, effects.Delete):
        fields.require("value")
    action = Assign(declared.write_path(fields, key), operation, operand)
    if (variable := declared.names.by_id.get(action.path[0])) and variable.formula.strip():
        message = phrase("`{name}` has a formula, which will undo this", name=excerpt(variable.id))
        fields.fault(key, message, codes.READ_ONLY, "warning")
    if is_constant and not has_token(operand.value):
        _try_write(fields, action, declared)
    return action


def _try_write(fields: Fields, action: Assign, declared: Declared) -> None:
    """Warn of a write that a variable's type never takes."""
    variable = declared.names.by_id.get(action.path[0])
    if variable is None or variable.type == "json":
        return
    state = State(FrozenDict({variable.id: variable.default}), schema=declared.schema)
    write = action.operation(action.path, action.operand.value)
    for fault in state.apply([write], by="host").diagnostics:
        fields.fault("value", fault.message, fault.code, "warning")


def _read_steer(fields: Fields, key: str, operand: Operand, declared: Declared) -> Action:
    path, dot = fields.string(key), PATTERNS.spell("PATH_SEPARATOR")
    found = (t for t in targets.TARGETS if path == t or (t.endswith(dot) and path.startswith(t)))
    if (target := next(found, None)) is None:
        message = phrase("the game has nothing at `{path}`", path=excerpt(path))
        fields.fault(key, message, help=did_you_mean(nearest(path, targets.TARGETS)))
        return Emit("", {})
    kind = targets.TARGETS[target].names
    if kind and target.endswith(dot):
        declared.check(kind, fields, key, len(target))
    elif kind and operand == Operand(operand.value):
        declared.check(kind, fields, "value")
    elif target == targets.DIRECTIVE and isinstance(operand.value, dict):
        declared.templates.append((fields.child("value"), "content"))
    elif target == targets.DIRECTIVE:
        declared.templates.append((fields, "value"))
    return Steer(target, path.removeprefix(target), operand)


def _read_emitted(event_type: str, fields: Fields, declared: Declared) -> Action:
    """The fields of the event are those of the object, but for its `type`."""
    if event_type == targets.AUDIO and fields.require("trackId"):
        declared.check("track", fields, "trackId")
        if not has_token(fields.get("action")):
            fields.choice("action", targets.AUDIO_ACTIONS, "play")
    elif event_type in (targets.CONTEXT, targets.NOTIFICATION):
        fields.require("message")
    elif event_type == targets.MOMENT:
        declared.read_path(fields, "collect")
    return Emit(event_type, freeze({k: v for k, v in fields.data.items() if k != "type"}))


def _read_emit(fields: Fields, declared: Declared) -> Action:
    event = fields.child("event")
    has_type = fields.require("event") and event.require("type")
    return _read_emitted(event.text("type") if has_type else "", event, declared)


def _read_toggle(kind: targets.Kind, target: str, fields: Fields, declared: Declared) -> Action:
    key, is_on = f"{kind}Id", fields.boolean("enabled", True)
    if fields.require(key):
        declared.check(kind, fields, key)
    return Steer(target, fields.string(key), Operand(is_on != (kind == "rule")))


def _read_injection(fields: Fields, declared: Declared) -> Action:
    fields.require("content")
    fields.string("content")
    declared.templates.append((fields, "content"))
    return Steer(targets.DIRECTIVE, fields.string("directiveId"), Operand(freeze(fields.data)))


def _read_removal(fields: Fields, declared: Declared) -> Action:
    return Steer(targets.DIRECTIVE, fields.string("directiveId"), Operand(False))


_Read = Callable[[Fields, Declared], Action]
OF_REACTIONS: dict[str, _Read] = {"set": partial(_read_write, "path"), "emit": _read_emit}
OF_RULES: dict[str, _Read] = {
    "modify-variable": partial(_read_write, "variableId"),
    "toggle-entry": partial(_read_toggle, "entry", "@prompt.entry."),
    "toggle-rule": partial(_read_toggle, "rule", "@rules.disabled."),
    "inject-directive": _read_injection,
    "remove-directive": _read_removal,
    "send-context": partial(_read_emitted, targets.CONTEXT),
    "notify-player": partial(_read_emitted, targets.NOTIFICATION),
    "play-audio": partial(_read_emitted, targets.AUDIO),
}
