"""Comparing writes, to tell that a model has said the same one again."""

from collections.abc import Hashable

import attrs

from yumina.files.values import MISSING
from yumina.state import effects
from yumina.state.effects import Effect, placed
from yumina.state.paths import LIST_END, Path
from yumina.state.values import is_number, to_literal, to_text


def meaning(effect: Effect) -> Hashable:
    """A key that is equal for two spellings of one write, such as a patch and a directive."""
    match effect:
        case effects.Add() | effects.Subtract() if is_number(effect.value):
            sign = 1 if isinstance(effect, effects.Add) else -1
            return effect.path, sign * effect.value
        case effects.Push():
            return (*effect.path, LIST_END), to_literal(effect.value)
        case effects.Set() | effects.Insert():
            return effect.path, to_literal(effect.value)
        case effects.Delete() if effect.value is MISSING:
            return effect.path
        case effects.Delete():
            return (*effect.path, to_text(effect.value))
    return repr(placed(attrs.evolve(effect), 0, 0))  # the same wherever it was written


def root_of(effect: Effect) -> Path:
    """The variable that an effect writes, as a path. It is empty for any other effect."""
    return effect.path[:1] if isinstance(effect, effects.Write) else ()
