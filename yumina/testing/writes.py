"""Choosing a write that fits what the world holds, so that most effects apply."""

from collections.abc import Callable, Sequence
from typing import Any

from yumina.state import effects
from yumina.state.effects import Update
from yumina.state.values import is_number
from yumina.testing import values
from yumina.testing.scene import PieceContext, StatePlace

_FITS: dict[type[Update], Callable[[Any], bool]] = {
    effects.Add: is_number,
    effects.Subtract: is_number,
    effects.Multiply: is_number,
    effects.Toggle: lambda old: isinstance(old, bool),
    effects.Append: lambda old: isinstance(old, str),
    effects.Merge: lambda old: isinstance(old, dict),
    effects.Push: lambda old: isinstance(old, list),
    effects.Insert: lambda old: isinstance(old, dict | list),
    effects.Delete: lambda old: isinstance(old, dict | list) and bool(old),
    effects.Remove: lambda old: isinstance(old, dict | list) and bool(old),
}
_NEED_NO_LIST = (effects.Insert, effects.Delete)


def places_for(pen: PieceContext, kind: type[Update]) -> list[StatePlace]:
    """The format shows no index of a list, and nothing taken out of one."""
    fits = _FITS.get(kind, lambda old: True)
    places = [place for place in pen.scene.places if fits(place.value)]
    if pen.is_free:
        return places
    barred = list if kind in _NEED_NO_LIST else ()
    return [place for place in places if not (place.is_in_list or isinstance(place.value, barred))]


def choose_write(pen: PieceContext, kinds: Sequence[type[Update]]) -> Update:
    """Each kind that fits somewhere is as likely as the next."""
    kind = pen.dice.pick([kind for kind in kinds if places_for(pen, kind)])
    return write_to(pen, kind, pen.dice.pick(places_for(pen, kind)))


def write_to(pen: PieceContext, kind: type[Update], place: StatePlace) -> Update:
    dice, (path, old, *_) = pen.dice, place
    if (write := _under_schema(pen, kind, place)) is not None:
        return write

    def like(example: object) -> Any:
        return values.like(dice, example, has_escapes=pen.is_free)

    def anything() -> Any:
        return like(dice.pick(("", "", 0, True, {}, [], *[None] * pen.is_free)))

    match kind:
        case effects.Toggle:
            return kind(path)
        case effects.Add | effects.Subtract | effects.Multiply:
            return kind(path, values.number(dice))
        case effects.Push:
            return kind(path, anything())
        case effects.Insert:
            last = values.key(dice) if isinstance(old, dict) else dice.pick(("-", "0"))
            return kind((*path, last), anything())
        case effects.Delete | effects.Remove:
            return kind(path, dice.pick(list(old)))
    value = anything() if old is None else like(old)
    return kind(path, -value if pen.is_free and is_number(value) and dice.one_in(6) else value)


def _under_schema(pen: PieceContext, kind: type[Update], place: StatePlace) -> Update | None:
    """Most values keep to the place's schema, and some do not."""
    schema = place.schema.item if kind is effects.Push else place.schema
    if kind not in (effects.Set, effects.Merge, effects.Push) or not schema.types:
        return None
    value = values.fitting(pen.dice, schema, has_escapes=pen.is_free)
    is_usable = kind is not effects.Merge or isinstance(value, dict)
    return kind(place.path, value) if is_usable and not pen.dice.one_in(6) else None


def whole_path(pen: PieceContext, deletion: Update) -> Update:
    """The `Delete` with no operand that takes out the same key, or a list's first item."""
    place = next(place for place in pen.scene.places if place.path == deletion.path)
    return effects.Delete((*place.path, deletion.value if isinstance(place.value, dict) else "0"))
