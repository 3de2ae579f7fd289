"""What a world declares: its variables and audio tracks, and the names that they go by."""

import json
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Protocol

import attrs

from yumina.state import numbers
from yumina.state.refusals import Refusal, nested_too_deeply, out_of_range
from yumina.state.values import FrozenDict, Value, admit, to_literal
from yumina.syntax.limits import LARGEST_NUMBER
from yumina.syntax.literals import Number
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.suggestions import nearest, one_typo_apart

_EXAMPLES = {"number": 0, "string": "", "boolean": False}
_SHORTEST_MISSPELT_NAME = 4
_REMEMBERED_NAMES = 1024
_NEIGHBOURS = 12


@attrs.frozen
class Variable:
    id: str
    name: str
    type: str
    default: Value
    minimum: Number | None = None
    maximum: Number | None = None
    description: str = ""
    behavior_rules: str = ""
    ai_access: str = "write"
    internal: bool = False
    enabled: bool = True
    formula: str = ""
    once_true: bool = False

    @property
    def is_hidden(self) -> bool:
        """Whether the model is never shown this variable."""
        return self.ai_access == "none" or self.internal or not self.enabled

    @property
    def is_writable(self) -> bool:
        """Whether a reply may change this variable."""
        return self.ai_access == "write" and not self.is_hidden and not self.formula

    def fit(self, new: Value, old: Value, written: str | None = None) -> Value:
        """`new` as this variable holds it: of its declared type, and within its bounds."""
        kind = type(new)
        if self.type == "number":
            number = numbers.from_text(new, signed=False) if kind is str else new
            if type(number) is int or type(number) is float:
                return self._clamp(number)
        elif self.type == "string":
            if kind is str:
                return new
            if kind is int or kind is float or kind is bool:
                return written or to_literal(admit(new))
        elif self.type == "boolean":
            if kind is bool:
                return new
            if kind is str and new.strip().lower() in ("true", "false"):
                return new.strip().lower() == "true"
        elif not isinstance(old, dict | list) or isinstance(new, dict | list):
            return admit(new)
        elif kind is str and isinstance(decoded := decode_json(new), dict | list):
            return admit(decoded)
        raise self._mismatch(new)

    def _clamp(self, number: Number) -> Number:
        if type(number) is float and not math.isfinite(number):
            raise out_of_range()
        if self.minimum is not None and number < self.minimum:
            number = self.minimum
        if self.maximum is not None and number > self.maximum:
            number = self.maximum
        if type(number) is int and -LARGEST_NUMBER <= number <= LARGEST_NUMBER:
            return number
        admitted: Number = admit(number)
        return admitted

    def _mismatch(self, new: Value) -> Refusal:
        is_json = self.type == "json"
        if type(new) not in (int, float):
            admit(new)  # what is not JSON at all gets a message of its own
        message = phrase(
            "`{name}` holds {expected}, not {found}",
            name=excerpt(self.id),
            expected=phrase("an object or a list") if is_json else describe(_EXAMPLES[self.type]),
            found=describe(new),
        )
        return Refusal(message)


def decode_json(text: str) -> Value:
    """The value that a string holds as JSON, else the string itself."""
    try:
        return json.loads(text)
    except ValueError:
        return text
    except RecursionError:
        raise nested_too_deeply() from None


@attrs.frozen
class Track:
    id: str
    name: str
    type: str = "bgm"
    volume: Number = 1


class Names:
    """Finds the variable that a written name means."""

    def __init__(self, variables: tuple[Variable, ...]) -> None:
        self.by_id: dict[str, Variable] = FrozenDict({v.id: v for v in variables})
        self.writable = {v.id: v for v in variables if v.is_writable}
        spellings = {(name, v.id) for v in variables for name in (v.id, v.name)}
        self._exact = _unambiguous(spellings) | {id: id for id in self.by_id}
        self._folded = _unambiguous({(name.casefold(), id) for name, id in spellings})
        self._spellings = sorted({name for name, _ in spellings})
        self._nearest: dict[str, str | None] = {}

    def resolve(self, name: str) -> str | None:
        """The id of the variable with this id, else this display name, else either in any case."""
        return self._exact.get(name) or self._folded.get(name.casefold())

    def nearest(self, name: str) -> str | None:
        if name not in self._nearest:
            if len(self._nearest) >= _REMEMBERED_NAMES:
                self._nearest = {}
            self._nearest[name] = found = nearest(name, self._like(name))
            return found
        return self._nearest.get(name)

    def misspelt(self, name: str) -> str | None:
        """A declared name that is long enough to be recognised one typo away."""
        folded = name.casefold()
        for spelling in self._like(name):
            is_long = len(spelling) >= _SHORTEST_MISSPELT_NAME
            if is_long and one_typo_apart(folded, spelling.casefold()):
                return spelling
        return None

    def _like(self, name: str) -> list[str]:
        """In a large world, only the names that start or end most like this one are compared."""
        if len(self._spellings) <= 4 * _NEIGHBOURS:
            return self._spellings
        found = []
        for key, ordered in self._orders:
            at = bisect_left(ordered, key(name), key=key)
            found += ordered[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
        return found

    @cached_property
    def _orders(self) -> list[tuple[Callable[[str], str], list[str]]]:
        return [(key, sorted(self._spellings, key=key)) for key in (str.casefold, _backwards)]

    def may_become(self, prefix: str) -> bool:
        """Whether more characters could make this a declared name."""
        folded = prefix.casefold()
        return any(spelling.casefold().startswith(folded) for spelling in self._spellings)

    @cached_property
    def owners(self) -> dict[str, str]:
        """For each key that only one json variable's default has, that variable."""
        objects = (v for v in self.by_id.values() if isinstance(v.default, dict))
        return _unambiguous(
            {(key, variable.id) for variable in objects for key in variable.default}
        )


def _backwards(name: str) -> str:
    return name.casefold()[::-1]


def _unambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    pairs = list(pairs)
    counts = Counter(name for name, _ in pairs)
    return {name: id for name, id in pairs if counts[name] == 1}


@attrs.frozen(slots=False)
class Schema:
    variables: tuple[Variable, ...]
    tracks: tuple[Track, ...] = ()

    @property
    def schema(self) -> "Schema":
        """A schema can stand wherever a world is asked for."""
        return self

    @cached_property
    def names(self) -> Names:
        return Names(self.variables)

    @cached_property
    def tracks_by_id(self) -> dict[str, Track]:
        return FrozenDict({track.id: track for track in self.tracks})


class HasSchema(Protocol):
    @property
    def schema(self) -> Schema: ...
