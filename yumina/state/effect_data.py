"""Making effects from the data that their `to_dict` gives."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from yumina.files.records import per_class
from yumina.files.values import freeze
from yumina.state.effects import BUILT_IN, AudioEffect, Effect, Update, json_fields
from yumina.state.host_effects import HOST_EFFECTS
from yumina.state.memory_effects import MEMORY_EFFECTS
from yumina.state.refusals import unknown_effect
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase

DAMAGED = phrase("this effect is damaged")


def is_well_typed(effect: Effect) -> bool:
    texts: list[object] = [effect.op]
    if isinstance(effect, AudioEffect):
        texts += effect.track, *getattr(effect, "chain", ())
    elif isinstance(effect, Update) and effect.written is not None:
        texts.append(effect.written)
    has_place = all(edge is None or type(edge) is int for edge in (effect.start, effect.end))
    return has_place and all(isinstance(text, str) for text in texts)


@per_class
def _classes(added: tuple[type[Effect], ...]) -> dict[tuple[str, str], type[Effect]]:
    every: Iterable[type[Effect]] = (*BUILT_IN, *MEMORY_EFFECTS, *HOST_EFFECTS, *added)
    return {(c.op, getattr(c, "action", "") if c.op == "audio" else ""): c for c in every}


def class_of(data: Mapping[str, Any], added: tuple[type[Effect], ...]) -> type[Effect] | None:
    """The class that some data names: a built-in one, or one of those that are `added`."""
    op = str(data.get("op"))
    return _classes(added).get((op, str(data.get("action")) if op == "audio" else ""))


def make_effect(effect_class: type[Effect], data: Mapping[str, Any]) -> Effect | None:
    """`None` if a field is missing or wrong.

    An array becomes a tuple, unless it is the `value` or the member `lists` names it.
    """
    with suppress(Exception):  # an extension's validator may raise anything
        arguments = dict(zip(("start", "end"), data.get("span") or (None, None), strict=True))
        for key, field in json_fields(effect_class).items():
            if key in data and field.init:
                value = data[key]
                is_tuple = type(value) is list and key not in ("value", *data.get("lists", ()))
                arguments[field.alias] = tuple(map(freeze, value)) if is_tuple else freeze(value)
        if "written" in data and issubclass(effect_class, Update):
            arguments["written"] = data["written"]
        if is_well_typed(effect := effect_class(**arguments)):
            return effect
    return None


def read_effect(data: Mapping[str, Any], added: tuple[type[Effect], ...]) -> Effect:
    if not isinstance(data, Mapping):
        raise YuminaError([Diagnostic(codes.INVALID_FIELD, DAMAGED)])
    if (effect_class := class_of(data, added)) is None:
        raise YuminaError([Diagnostic(codes.INVALID_FIELD, unknown_effect(data.get("op")).message)])
    if (effect := make_effect(effect_class, data)) is None:
        raise YuminaError([Diagnostic(codes.INVALID_FIELD, DAMAGED)])
    return effect
