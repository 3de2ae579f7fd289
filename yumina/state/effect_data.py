"""Rebuilding effects from the JSON data that `Effect.to_dict` gives.

`Effect.from_dict` calls `read_effect`. Saves use its steps, `class_of` and `make_effect`.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from yumina.files.records import per_class
from yumina.files.values import freeze
from yumina.state.effects import BUILT_IN, NEEDS_VALUE, AudioEffect, Effect, Update, json_fields
from yumina.state.host_effects import HOST_EFFECTS
from yumina.state.memory_effects import MEMORY_EFFECTS
from yumina.state.refusals import unknown_effect
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase

DAMAGED = phrase("this effect is damaged")


def read_effect(data: Mapping[str, Any], added: tuple[type[Effect], ...]) -> Effect:
    """The effect that some data describes. Raises `YuminaError` if it is unknown or damaged."""
    if not isinstance(data, Mapping):
        raise _invalid(DAMAGED)
    effect_class = class_of(data, added)
    if effect_class is None:
        raise _invalid(unknown_effect(data.get("op")).message)
    # `make_effect` does not check this, since a save also keeps the effects that were refused.
    if effect_class in NEEDS_VALUE and "value" not in data:
        raise _invalid(DAMAGED)
    effect = make_effect(effect_class, data)
    if effect is None:
        raise _invalid(DAMAGED)
    return effect


def class_of(data: Mapping[str, Any], added: tuple[type[Effect], ...]) -> type[Effect] | None:
    """The class that an effect's data names, among our own and those `added` by a language."""
    op = str(data.get("op"))
    action = str(data.get("action")) if op == "audio" else ""
    return _classes(added).get((op, action))


@per_class
def _classes(added: tuple[type[Effect], ...]) -> dict[tuple[str, str], type[Effect]]:
    """Every class of effects, by its `op` and its `action`. Only audio effects have an action."""
    classes = {}
    for effect_class in (*BUILT_IN, *MEMORY_EFFECTS, *HOST_EFFECTS, *added):
        action = getattr(effect_class, "action", "") if effect_class.op == "audio" else ""
        classes[effect_class.op, action] = effect_class
    return classes


def make_effect(effect_class: type[Effect], data: Mapping[str, Any]) -> Effect | None:
    """An effect of a class, made from its data, or `None` if a field is missing or wrong.

    A JSON array becomes a tuple, unless it is the `value` or its key is listed in `data["lists"]`.
    """
    with suppress(Exception):  # an extension's validator may raise anything
        start, end = data.get("span") or (None, None)
        arguments = {"start": start, "end": end}
        for key, field in json_fields(effect_class).items():
            if key in data and field.init:
                value = data[key]
                is_tuple = type(value) is list and key not in ("value", *data.get("lists", ()))
                arguments[field.alias] = tuple(map(freeze, value)) if is_tuple else freeze(value)
        if "written" in data and issubclass(effect_class, Update):
            arguments["written"] = data["written"]
        effect = effect_class(**arguments)
        if is_well_typed(effect):
            return effect
    return None


def is_well_typed(effect: Effect) -> bool:
    """Whether the fields that no validator checks have their types: ids, spelling and offsets."""
    texts: list[object] = [effect.op]
    if isinstance(effect, AudioEffect):
        texts.append(effect.track)
        texts.extend(getattr(effect, "chain", ()))
    elif isinstance(effect, Update) and effect.written is not None:
        texts.append(effect.written)
    has_valid_span = all(edge is None or type(edge) is int for edge in (effect.start, effect.end))
    return has_valid_span and all(isinstance(text, str) for text in texts)


def _invalid(message: str) -> YuminaError:
    return YuminaError([Diagnostic(codes.INVALID_FIELD, message)])
