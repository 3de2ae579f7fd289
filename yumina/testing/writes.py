"""Choosing a write that suits what the world holds, so that most generated effects apply."""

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
"""For each kind of write, whether it suits an old value. A kind that is not here suits all."""

_NOT_DOCUMENTED_FOR_LISTS = (effects.Insert, effects.Delete)


def places_for(context: PieceContext, kind: type[Update]) -> list[StatePlace]:
    """The places where this kind of write would apply.

    The documented format has no index into a list, and no insertion or deletion in one.
    """
    fits = _FITS.get(kind, lambda old: True)
    places = [place for place in context.scene.places if fits(place.value)]
    if context.is_free:
        return places
    if kind in _NOT_DOCUMENTED_FOR_LISTS:
        places = [place for place in places if not isinstance(place.value, list)]
    return [place for place in places if not place.is_in_list]


def choose_write(context: PieceContext, kinds: Sequence[type[Update]]) -> Update:
    """A random write. Each of the kinds that suits some place is equally likely."""
    kind = context.choices.pick([kind for kind in kinds if places_for(context, kind)])
    return write_to(context, kind, context.choices.pick(places_for(context, kind)))


def write_to(context: PieceContext, kind: type[Update], place: StatePlace) -> Update:
    """A write of this kind to this place, with a random operand that suits both."""
    choices = context.choices
    path = place.path
    old = place.value
    if (write := _write_under_schema(context, kind, place)) is not None:
        return write

    def of_same_type(example: object) -> Any:
        return values.of_same_type(choices, example, has_escapes=context.is_free)

    def anything() -> Any:
        examples: list[object] = ["", "", 0, True, {}, []]
        if context.is_free:
            examples.append(None)
        return of_same_type(choices.pick(examples))

    match kind:
        case effects.Toggle:
            return kind(path)
        case effects.Add | effects.Subtract | effects.Multiply:
            return kind(path, values.number(choices))
        case effects.Push:
            return kind(path, anything())
        case effects.Insert:
            last = values.key(choices) if isinstance(old, dict) else choices.pick(("-", "0"))
            return kind((*path, last), anything())
        case effects.Delete | effects.Remove:
            return kind(path, choices.pick(list(old)))
    value = anything() if old is None else of_same_type(old)
    if context.is_free and is_number(value) and choices.one_in(6):
        value = -value
    return kind(path, value)


def _write_under_schema(
    context: PieceContext, kind: type[Update], place: StatePlace
) -> Update | None:
    """A write whose value keeps to the place's schema, if it has one.

    Now and then this returns `None` anyway, so that some writes break their schema.
    """
    schema = place.schema.item if kind is effects.Push else place.schema
    if kind not in (effects.Set, effects.Merge, effects.Push) or not schema.types:
        return None
    value = values.under_schema(context.choices, schema, has_escapes=context.is_free)
    is_usable = kind is not effects.Merge or isinstance(value, dict)
    return kind(place.path, value) if is_usable and not context.choices.one_in(6) else None


def with_key_in_path(context: PieceContext, deletion: Update) -> Update:
    """The same deletion with its key in the path: `a: delete "b"` becomes `a.b: delete`.

    From a list, it takes the first item.
    """
    place = next(place for place in context.scene.places if place.path == deletion.path)
    return effects.Delete((*place.path, deletion.value if isinstance(place.value, dict) else "0"))
