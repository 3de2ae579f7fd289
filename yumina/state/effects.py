"""Effects on variables and audio: one class for each thing that a reply or a rule can ask for.

An effect is only a request. `State.apply` carries it out, through the table in `writes.py`. The
other kinds are in `host_effects.py` and `memory_effects.py`.
"""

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
"""The `op`s of the base classes. A subclass does not inherit these, but is named after itself."""


@attrs.frozen(weakref_slot=False)
class Effect:
    """The base of all effects: an immutable request to change the state or to tell the host.

    `op` names the kind of effect in JSON, and is by default the class's name in lower case. `start`
    and `end` are the offsets in the reply that asked for it, and equality ignores them.
    """

    op: ClassVar[str] = "effect"

    start: int | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)
    end: int | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)

    def __init_subclass__(cls) -> None:
        if cls.op in _ABSTRACT and "op" not in vars(cls):
            cls.op = cls.__name__.lower()

    @property
    def span(self) -> Span | None:
        """Where the reply asked for the effect, or `None` if it came from no text."""
        return None if self.start is None or self.end is None else Span(self.start, self.end)

    def to_dict(self) -> dict[str, Any]:
        """The effect as JSON data: its `op`, its fields, and its `span` if it has one."""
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
        """Rebuild an effect from what its `to_dict` gave.

            Effect.from_dict({"op": "add", "path": ["hp"], "value": 5}) == Add("hp", 5)

        An extension's effect needs its `language`. Raises `YuminaError` if the `op` is unknown, or
        a field is missing or has the wrong type.
        """
        from yumina.state.effect_data import read_effect  # late, as it imports this module

        return read_effect(data, language.effect_classes if language else ())


class HasEffects(Protocol):
    """What `Effect.from_dict` needs of a `Language`, which this layer cannot import."""

    @property
    def effect_classes(self) -> tuple[type[Effect], ...]: ...


@per_class
def json_fields(effect_class: type[Effect]) -> dict[str, "attrs.Attribute[Any]"]:
    """The fields of a class of effects, by their keys in `to_dict`."""
    fields = attrs.fields_dict(effect_class)
    keys = {"source": "from"} if effect_class is Move else {}
    return {keys.get(name, name): fields[name] for name in field_names(effect_class)}


# The slots' own setters are the fastest way to write to a frozen effect.
_set_start = vars(Effect)["start"].__set__
_set_end = vars(Effect)["end"].__set__


def placed(effect: Effect, start: int, end: int) -> Effect:
    """Set the span of an effect in place. It must be newly made, and held by nobody else."""
    _set_start(effect, start)
    _set_end(effect, end)
    return effect


def unplaced(effect: Effect) -> Effect:
    """The same effect with no span."""
    return effect if effect.start is None else attrs.evolve(effect, start=None, end=None)


@attrs.frozen(weakref_slot=False)
class Write(Effect):
    """The base of effects on a variable.

    `path` is the variable's id, or a sequence of the id and the keys and indexes inside it, such as
    `("npcs", "luna", "trust")`. A string is never split at its dots. An empty path raises
    `ValueError`.
    """

    path: Path = attrs.field(converter=to_path)


@attrs.frozen(weakref_slot=False)
class Update(Write):
    """A write whose new value follows from the old one. Subclass it to add an operation.

        class Cap(Update):
            def update(self, old):
                return min(old or 0, self.value)

    `value` is the operand, or `MISSING` if there is none. It is typed `Any` because each subclass
    knows which operands it takes. `written` is the operand as the reply spelt it, if it was a
    scalar with no quotes.
    """

    value: Any = attrs.field(default=MISSING, converter=freeze)
    written: str | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)

    def update(self, old: Value) -> object:
        """Return the new value or raise `Refusal`. `old` is `None` if it is missing or null."""
        raise NotImplementedError


class RandomUpdate(Update):
    """An update that needs chance. A subclass defines `roll` in place of `update`."""

    __slots__ = ()

    def roll(self, old: Value, rng: Random) -> object:
        """Return the new value or raise `Refusal`. `old` is `None` if it is missing or null.

        Draw only from `rng`. In a chat it follows from the seed and the turn, so a replay agrees.
        """
        raise NotImplementedError


@attrs.frozen(weakref_slot=False)
class StatefulEffect(Effect):
    """The base of an extension's effect that keeps a state of its own.

    A subclass sets `variable` and defines `update`. Only such effects change that variable. It is
    saved and rewound with the world's variables, and templates read it by its id.
    """

    variable: ClassVar[Variable]

    def update(self, old: Value) -> object:
        """Return the new value of `variable`, whose value is now `old`, or raise `Refusal`."""
        raise NotImplementedError


class Set(Update):
    """Give a path a new value: `[location: set "pier"]` is `Set("location", "pier")`."""

    __slots__ = ()

    def update(self, old: Value) -> Value | Missing:
        """Return the operand. A numeric string that replaces a number becomes a number.

        Raises `Refusal` if that string has a sign, since a change may have been meant, or if text
        with no quotes would replace a value that is not a string.
        """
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
    """The write of a formula's result. Its class marks the change as made by a rule."""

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
    """Add to a number: `[gold: +5]` is `Add("gold", 5)`."""

    __slots__ = ()

    def update(self, old: Value) -> Value:
        """Return the sum. A missing value counts as 0, and any other non-number is refused."""
        if type(old) is int is type(self.value):
            return old + self.value
        start = 0 if old is None else _number("add", old)
        return numbers.add(start, _number("add", self.value))


class Subtract(Update):
    """Subtract from a number: `[hp: -5]` is `Subtract("hp", 5)`."""

    __slots__ = ()

    def update(self, old: Value) -> Value:
        """Return the difference. A missing value counts as 0, and a non-number is refused."""
        if type(old) is int is type(self.value):
            return old - self.value
        start = 0 if old is None else _number("subtract", old)
        return numbers.subtract(start, _number("subtract", self.value))


class Multiply(Update):
    """Multiply a number: `[gold: *2]` is `Multiply("gold", 2)`."""

    __slots__ = ()

    def update(self, old: Value) -> Value:
        """Return the product. Raises `Refusal` unless both sides are numbers."""
        if old is None:
            message = phrase("`{path}` has no value to multiply", path=show(self.path))
            raise Refusal(message, codes.MISSING_PATH)
        return numbers.multiply(_number("multiply", old), _number("multiply", self.value))


class Toggle(Update):
    """Flip a boolean: `[lamp: toggle]` is `Toggle("lamp")`."""

    __slots__ = ()

    def update(self, old: Value) -> Value:
        """Return the opposite. A missing value counts as false, and a non-boolean is refused."""
        if old is not None and type(old) is not bool:
            raise wrong_type("toggle", True, old)
        return not old


class Append(Update):
    """Add text to the end of a string, as in `Append("log", " Then it rained.")`."""

    __slots__ = ()


class Merge(Update):
    """Set several keys of an object. Where both sides hold an object, it is merged in turn."""

    __slots__ = ()

    def members(
        self, path: Path, held: Mapping[str, Value], given: Mapping[str, Value]
    ) -> Iterator[tuple[Path, Value]]:
        """Yield each path that merging `given` into `held` writes, with its new value.

        `held` is the object at `path`. A string is converted, or refused, as `Set` would do it.
        """
        for key, new in given.items():
            old = held.get(key)
            if isinstance(new, dict) and isinstance(old, dict):
                yield from self.members((*path, key), old, new)
            elif isinstance(new, str):
                yield (*path, key), admit(Set((*path, key), new).update(old))
            else:
                yield (*path, key), new


class Push(Update):
    """Add one item to the end of a list, as in `Push("bag", "rope")`."""

    __slots__ = ()


class Delete(Update):
    """Remove the key, index or item that `value` names, or with no value the path itself."""

    __slots__ = ()


class Remove(Delete):
    """A JSON Patch `remove` that has a `value`.

    It removes the item, key or index that the value names. If the value cannot name a member of
    what is at the path, it removes the path itself.
    """

    __slots__ = ()
    op = "patch-remove"  # an extension may have a class `Remove` of its own


@attrs.frozen(weakref_slot=False)
class Move(Write):
    """Take the value at `source` and insert it at `path`."""

    source: Path = attrs.field(converter=to_path)


@attrs.frozen(weakref_slot=False)
class AudioEffect(Effect):
    """The base of effects on the audio track whose id is `track`.

    In JSON they all have the `op` `"audio"`, and differ by `action`.
    """

    op = "audio"
    action: ClassVar[str]

    track: str

    def _fields(self) -> dict[str, Any]:
        fields = {"action": self.action}
        for key, value in super()._fields().items():
            if key == "volume" or value not in (None, []):  # unset options are left out
                fields[key] = value
        return fields


@attrs.frozen(weakref_slot=False)
class PlayAudio(AudioEffect):
    """Start a track, fading in over `seconds`. The tracks in `chain` follow it in turn."""

    action = "play"

    seconds: Number | None = None
    chain: tuple[str, ...] = attrs.field(default=(), converter=to_tuple)


@attrs.frozen(weakref_slot=False)
class CrossfadeAudio(AudioEffect):
    """Start a track as `PlayAudio` does, and stop the other tracks of its type."""

    action = "crossfade"

    seconds: Number | None = None
    chain: tuple[str, ...] = attrs.field(default=(), converter=to_tuple)


@attrs.frozen(weakref_slot=False)
class StopAudio(AudioEffect):
    """Stop a track, fading out over `seconds`."""

    action = "stop"

    seconds: Number | None = None


@attrs.frozen(weakref_slot=False)
class TrackFinished(AudioEffect):
    """The host's report that a track has played to its end. The next of its chain then starts.

    No reply can ask for this effect.
    """

    action = "finished"


@attrs.frozen(weakref_slot=False)
class SetVolume(AudioEffect):
    """Set a track's `volume`, from 0 to 1. The level also holds when the track is played again."""

    action = "volume"

    volume: Number


@attrs.frozen(weakref_slot=False)
class Unreadable(Effect):
    """A saved effect that the present language cannot rebuild.

    It keeps the saved `data` so that saving again loses nothing. Applying it is refused.
    """

    data: Mapping[str, Value] = attrs.field(converter=freeze)


def named_by(effect: Effect) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The ids that an effect names, as a pair: those of variables, and those of tracks."""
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
"""The library's own effects on variables and audio, as opposed to an extension's."""

NEEDS_VALUE: frozenset[type[Effect]] = frozenset(
    (Set, Insert, Add, Subtract, Multiply, Append, Merge, Push)
)
"""The built-in updates that mean nothing without an operand."""

UPDATES: dict[str, type[Update]] = {
    each.op: each for each in (Set, Add, Subtract, Multiply, Toggle, Append, Merge, Push, Delete)
}
"""The writes that a rule can make, by the name of the operation."""
