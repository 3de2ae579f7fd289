"""Effects in a save. They are data, so a save does not depend on how replies are parsed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import attrs

from yumina.chat.saves.places import Paths, read_span
from yumina.files.fields import Fields
from yumina.files.values import MISSING, freeze, thaw
from yumina.language.language import Language
from yumina.state.effects import BUILT_IN, RENAMED, AudioEffect, Effect, Unreadable, Update
from yumina.state.memory_effects import MEMORY_EFFECTS
from yumina.state.refusals import Refusal, unknown_effect
from yumina.state.renames import Renames
from yumina.state.values import admit
from yumina.syntax import limits
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import field_names

_PATH_KEYS = ("path", "from")
_OWN_KEYS = {"op", "span", "reread", "lists"}


def _is_well_typed(effect: Effect) -> bool:
    texts: list[object] = [effect.op]
    if isinstance(effect, AudioEffect):
        texts += effect.track, *getattr(effect, "chain", ())
    elif isinstance(effect, Update) and effect.written is not None:
        texts.append(effect.written)
    has_place = all(edge is None or type(edge) is int for edge in (effect.start, effect.end))
    return has_place and all(isinstance(text, str) for text in texts)


def _is_data(effect: Effect) -> bool:
    """Whether JSON holds all its fields exactly. An infinite operand, for one, it does not."""
    names = field_names(type(effect))
    try:
        for value in (getattr(effect, name) for name in names):
            if type(value) is not str and value is not MISSING:
                admit(value, limits.NESTING + 1)
    except Refusal:
        return False
    return _OWN_KEYS.isdisjoint(names) and _is_well_typed(effect)


def _list_fields(effect: Effect) -> list[str]:
    """An array is read back as a tuple, unless it is the `value` or is named here."""
    names = () if type(effect) in BUILT_IN else field_names(type(effect))
    return [name for name in names if name != "value" and isinstance(getattr(effect, name), list)]


class EffectCodec:
    def __init__(self, language: Language) -> None:
        self._known = BUILT_IN | MEMORY_EFFECTS | set(language.effect_classes)
        self._classes = {
            (each.op, getattr(each, "action", "") if each.op == "audio" else ""): each
            for each in (*BUILT_IN, *MEMORY_EFFECTS, *language.effect_classes)
        }

    def check(self, effects: Iterable[Effect]) -> None:
        """A host's effect has no source to be read from again, so it must be known and plain."""
        for effect in effects:
            is_plain = _is_well_typed(effect) if type(effect) in BUILT_IN else _is_data(effect)
            if type(effect) not in self._known or not is_plain:
                raise TypeError(
                    f"{effect!r} could not be saved: it needs fields of the right types, and a "
                    "place in the world's Language"
                )

    def write(self, effects: Sequence[Effect]) -> Iterator[dict[str, Any]]:
        paths = Paths()
        for index, effect in enumerate(effects):
            if isinstance(effect, Unreadable):
                data = thaw(effect.data)
            elif type(effect) in self._known and _is_data(effect):
                data = effect.to_dict()
                if isinstance(effect, Update) and effect.written is not None:
                    data["written"] = effect.written
                if lists := _list_fields(effect):
                    data["lists"] = lists
            else:
                data = {"op": str(effect.op), "reread": index}
                if effect.span and _is_well_typed(effect):
                    data["span"] = effect.span.to_list()
            for key in (key for key in _PATH_KEYS if _is_path(data.get(key))):
                if (short := paths.write(tuple(data[key]))) != data[key]:
                    del data[key]
                    data[f"{key}+"] = short
            yield data

    def read(
        self,
        saved: Iterable[Fields],
        reparse: Callable[[], Sequence[Effect]],
        version: int,
        renames: Renames,
    ) -> Iterator[Effect]:
        """Format 1 has no outcomes, so there an effect that cannot be made is a fault."""
        paths, reparse = Paths(), cache(reparse)
        for fields in saved:
            data = dict(fields.data)
            for key in _PATH_KEYS:
                if data.pop(f"{key}+", None) is not None:
                    data[key] = list(paths.read(fields, f"{key}+"))
                elif _is_path(data.get(key)):
                    paths.read(fields, key)
            if "reread" in data:
                effect = _reread(fields, reparse(), version)
            elif (effect := self._make(fields, data)) is None and version == 1:
                cause = unknown_effect(data.get("op"))
                fields.fault("op", cause.message, help=cause.help)
            yield renames.effect(effect) if effect else Unreadable(data, **_place(fields))

    def _make(self, fields: Fields, data: dict[str, Any]) -> Effect | None:
        op = fields.string("op")
        effect_class = self._classes.get((op, str(data.get("action")) if op == "audio" else ""))
        if effect_class is None:
            return None
        arguments, is_built_in = _place(fields), effect_class in BUILT_IN
        for field in attrs.fields(effect_class):
            key = RENAMED.get(field.name, field.name) if is_built_in else field.name
            if key in data and field.init and field.name not in ("start", "end"):
                value = data[key]
                is_tuple = type(value) is list and key not in ("value", *fields.strings("lists"))
                arguments[field.alias] = tuple(map(freeze, value)) if is_tuple else freeze(value)
        with suppress(Exception):  # a field is missing, or an extension's validator refuses one
            if _is_well_typed(effect := effect_class(**arguments)):
                return effect
        if not is_built_in:
            return None
        fields.fault(None, phrase("this effect is damaged"))
        return Unreadable(data)


def _is_path(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(type(each) is str for each in value)


def _place(fields: Fields) -> dict[str, Any]:
    span = read_span(fields)
    return {"start": span.start, "end": span.end} if span else {}


def _reread(fields: Fields, parsed: Sequence[Effect], version: int) -> Effect | None:
    """The effect that the reply gives today, if it is still the one that was saved."""
    index = fields.whole("reread", 0, least=0)
    if index >= len(parsed):
        return None
    effect = parsed[index]
    is_same = (effect.op, effect.span) == (fields.string("op"), read_span(fields))
    return effect if is_same or version == 1 else None
