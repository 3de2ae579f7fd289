"""One class for each thing that a reply can ask for."""

from collections.abc import Iterator, Mapping
from random import Random
from typing import Any, ClassVar, Protocol

import attrs

from yumina.files.records import per_class
from yumina.files.values import MISSING, Missing, Value, freeze, thaw
from yumina.state import numbers
from yumina.state.declarations import Variable
from yumina.state.paths import Path, show, to_path
from yumina.state.refusals import Refusal, ambiguous_sign, wrong_type
from yumina.state.values import admit, is_number
from yumina.syntax import codes
from yumina.syntax.arguments import to_tuple
from yumina.syntax.literals import Number
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.nodes import field_names
from yumina.syntax.spans import Span

_ABSTRACT = ("effect", "write", "update", "randomupdate", "statefuleffect")


@attrs.frozen(weakref_slot=False)
class Effect:
    """The base of all effects. Equality ignores where an effect stood in the reply."""

    op: ClassVar[str] = "effect"

    start: int | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)
    end: int | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)

    def __init_subclass__(cls) -> None:
        if cls.op in _ABSTRACT and "op" not in vars(cls):
            cls.op = cls.__name__.lower()

    @property
    def span(self) -> Span | None:
        """Where the reply said it, or `None` if the host made it."""
        return None if self.start is None or self.end is None else Span(self.start, self.end)

    def to_dict(self) -> dict[str, Any]:
        data = {"op": self.op, **self._fields()}
        if self.start is not None and self.end is not None:
            data["span"] = [self.start, self.end]
        return data

    def _fields(self) -> dict[str, Any]:
        fields = {}
        for key, field in json_fields(type(self)).items():
            if (value := getattr(self, field.name)) is not MISSING:
                fields[key] = thaw(value)
        return fields

    @staticmethod
    def from_dict(data: Mapping[str, Any], language: "HasEffects | None" = None) -> "Effect":
        """The effect whose `to_dict` this is. Raises `YuminaError` if there is none.

        An extension's effect needs its `language`.
        """
        from yumina.state.effect_data import read_effect  # which knows every subclass

        return read_effect(data, language.effect_classes if language else ())


class HasEffects(Protocol):
    @property
    def effect_classes(self) -> tuple[type[Effect], ...]: ...


@per_class
def json_fields(effect_class: type[Effect]) -> dict[str, "attrs.Attribute[Any]"]:
    """The fields of a class of effects, by their keys in `to_dict`."""
    fields = attrs.fields_dict(effect_class)
    keys = {"source": "from"} if effect_class is Move else {}
    return {keys.get(name, name): fields[name] for name in field_names(effect_class)}


_set_start, _set_end = (vars(Effect)[name].__set__ for name in ("start", "end"))


def placed(effect: Effect, start: int, end: int) -> Effect:
    """Give its place to an effect that the parser has just made, and that nobody else holds."""
    _set_start(effect, start)
    _set_end(effect, end)
    return effect


def unplaced(effect: Effect) -> Effect:
    """A copy of an effect that stands in no text."""
    return effect if effect.start is None else attrs.evolve(effect, start=None, end=None)


@attrs.frozen(weakref_slot=False)
class Write(Effect):
    """An effect on the value at a path."""

    path: Path = attrs.field(converter=to_path)


@attrs.frozen(weakref_slot=False)
class Update(Write):
    """A write whose new value follows from the old one. Subclass it to add an operation.

    `written` is the operand as the reply spelt it, if it was a scalar with no quotes. The type
    of `value` is left open, because a subclass knows which operands its operation takes.
    """

    value: Any = attrs.field(default=MISSING, converter=freeze)
    written: str | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)

    def update(self, old: Value) -> object:
        """Return the new value or raise `Refusal`. `old` is `None` if it is missing or null."""
        raise NotImplementedError


class RandomUpdate(Update):
    """An update that needs chance. In a chat, `rng` follows from the seed and the turn."""

    __slots__ = ()

    def roll(self, old: Value, rng: Random) -> object:
        """As `update`."""
        raise NotImplementedError


@attrs.frozen(weakref_slot=False)
class StatefulEffect(Effect):
    """An effect with a state of its own: the value of `variable`, which only such effects change.

    It is saved and rewound with the world's variables, and templates read it by its id.
    """

    variable: ClassVar[Variable]

    def update(self, old: Value) -> object:
        """Return the new value, or raise `Refusal`."""
        raise NotImplementedError


class Set(Update):
    __slots__ = ()

    def update(self, old: Value) -> Value | Missing:
        new: Value | Missing = self.value
        if type(new) is not str or old is None or type(old) is str:
            return new
        if is_number(old) and (number := numbers.from_text(new, signed=False)) is not None:
            return number
        if is_number(old) and numbers.from_text(new, signed=True) is not None:
            raise ambiguous_sign(new)
        if self.written is not None:
            raise Refusal(
                phrase(
                    "`{path}` holds {kind}, so the text `{text}` cannot replace it",
                    path=show(self.path),
                    kind=describe(old),
                    text=excerpt(new),
                )
            )
        return new


class Computed(Set):
    """The result of a formula."""

    __slots__ = ()


class Insert(Set):
    """Set a key of an object, or put an item before an index of a list."""

    __slots__ = ()
    op = "insert"


def _number(operation: str, value: Value | Missing) -> Number:
    if type(value) is int or type(value) is float:
        return value
    raise wrong_type(operation, 0, value)


class Add(Update):
    __slots__ = ()

    def update(self, old: Value) -> Value:
        if type(old) is int is type(self.value):
            return old + self.value
        return numbers.add(0 if old is None else _number("add", old), _number("add", self.value))


class Subtract(Update):
    __slots__ = ()

    def update(self, old: Value) -> Value:
        if type(old) is int is type(self.value):
            return old - self.value
        start = 0 if old is None else _number("subtract", old)
        return numbers.subtract(start, _number("subtract", self.value))


class Multiply(Update):
    __slots__ = ()

    def update(self, old: Value) -> Value:
        if old is None:
            message = phrase("`{path}` has no value to multiply", path=show(self.path))
            raise Refusal(message, codes.MISSING_PATH)
        return numbers.multiply(_number("multiply", old), _number("multiply", self.value))


class Toggle(Update):
    __slots__ = ()

    def update(self, old: Value) -> Value:
        if old is not None and type(old) is not bool:
            raise wrong_type("toggle", True, old)
        return not old


class Append(Update):
    """Add text to the end of a string."""

    __slots__ = ()


class Merge(Update):
    """Set several keys of an object. Where both sides hold an object, it is merged in turn."""

    __slots__ = ()

    def members(
        self, path: Path, held: Mapping[str, Value], given: Mapping[str, Value]
    ) -> Iterator[tuple[Path, Value]]:
        """Each path to write, with the value that a direct write would give it."""
        for key, new in given.items():
            old = held.get(key)
            if isinstance(new, dict) and isinstance(old, dict):
                yield from self.members((*path, key), old, new)
            else:
                is_text = isinstance(new, str)
                yield (*path, key), admit(Set((*path, key), new).update(old)) if is_text else new


class Push(Update):
    """Add one item to the end of a list."""

    __slots__ = ()


class Delete(Update):
    """Remove the key, index or item that `value` names, or with no value the path itself."""

    __slots__ = ()


class Remove(Delete):
    """A patch's `remove` with a `value`: the member that it names, or else the path."""

    __slots__ = ()
    op = "patch-remove"  # an extension may have a class `Remove` of its own


@attrs.frozen(weakref_slot=False)
class Move(Write):
    """Take the value at `source` and insert it at `path`."""

    source: Path = attrs.field(converter=to_path)


@attrs.frozen(weakref_slot=False)
class AudioEffect(Effect):
    op = "audio"
    action: ClassVar[str]

    track: str

    def _fields(self) -> dict[str, Any]:
        given = {k: v for k, v in super()._fields().items() if k == "volume" or v not in (None, [])}
        return {"action": self.action, **given}


@attrs.frozen(weakref_slot=False)
class PlayAudio(AudioEffect):
    action = "play"

    seconds: Number | None = None
    chain: tuple[str, ...] = attrs.field(default=(), converter=to_tuple)


@attrs.frozen(weakref_slot=False)
class CrossfadeAudio(AudioEffect):
    action = "crossfade"

    seconds: Number | None = None
    chain: tuple[str, ...] = attrs.field(default=(), converter=to_tuple)


@attrs.frozen(weakref_slot=False)
class StopAudio(AudioEffect):
    action = "stop"

    seconds: Number | None = None


@attrs.frozen(weakref_slot=False)
class TrackFinished(AudioEffect):
    """The host's word that a track has played to its end. No reply can say it."""

    action = "finished"


@attrs.frozen(weakref_slot=False)
class SetVolume(AudioEffect):
    action = "volume"

    volume: Number


@attrs.frozen(weakref_slot=False)
class Unreadable(Effect):
    """A saved effect that today's language cannot make again. It keeps what the save held."""

    data: Mapping[str, Value] = attrs.field(converter=freeze)


def named_by(effect: Effect) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The variables, and the tracks, that an effect names."""
    if isinstance(effect, Move):
        return (effect.path[0], effect.source[0]), ()
    if isinstance(effect, Write):
        return effect.path[:1], ()
    if isinstance(effect, AudioEffect):
        return (), (effect.track, *getattr(effect, "chain", ()))
    return (), ()


BUILT_IN: frozenset[type[Effect]] = frozenset(
    (Set, Insert, Add, Subtract, Multiply, Toggle, Append, Merge, Push, Delete, Remove, Move)
) | {PlayAudio, CrossfadeAudio, StopAudio, SetVolume, TrackFinished}

UPDATES: dict[str, type[Update]] = {
    each.op: each for each in (Set, Add, Subtract, Multiply, Toggle, Append, Merge, Push, Delete)
}
"""The writes that a rule can make, by the name of the operation."""
