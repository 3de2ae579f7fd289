"""What a world declares, and the names that it goes by."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol

import attrs

from yumina.files.values import FrozenDict, Value
from yumina.state.declarations import Picture, Track, Variable
from yumina.state.renames import NO_RENAMES, Renames
from yumina.state.value_schema import ValueSchema
from yumina.state.values import is_number
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.memo import Memo
from yumina.syntax.suggestions import nearest, one_typo_apart

Shown = Literal["all", "changed", "none"]

_SHORTEST_MISSPELT_NAME = 4
_NAMES_ROOM = 100_000
_PROMPTS_ROOM = 2_000_000
_NEIGHBOURS = 12


class ReplyRuleReader(Protocol):
    """What a reply's reader needs of one of a world's `replyRules`."""

    @property
    def label(self) -> str: ...
    @property
    def hides(self) -> bool: ...
    @property
    def pattern(self) -> Any: ...
    @property
    def unsettled(self) -> Any: ...
    def unclosed(self, story: str, position: int) -> str | None: ...
    def read(self, content: str, names: "Names") -> Iterator[object]: ...


class Staging(NamedTuple):
    """What a world adds to the language of replies."""

    images: tuple[Picture, ...] = ()
    backgrounds: tuple[Picture, ...] = ()
    reply_rules: tuple[ReplyRuleReader, ...] = ()


NO_STAGING = Staging()


class Names:
    """Finds the variable that a written name means. `staging` has what else a reply names."""

    def __init__(self, variables: tuple[Variable, ...], staging: Staging = NO_STAGING) -> None:
        self.staging = staging
        self.by_id: dict[str, Variable] = FrozenDict({v.id: v for v in variables})
        self.writable = {v.id: v for v in variables if v.is_writable}
        self.schemas = {v.id: v.schema for v in variables if v.schema is not None}
        """The `schema` of each json variable that has one."""
        spellings = {(name, v.id) for v in variables for name in (v.id, v.name)}
        self._exact = _unambiguous(spellings) | {id: id for id in self.by_id}
        self.folded = _unambiguous({(name.casefold(), id) for name, id in spellings})
        # A reply that was written before a rename is read again when it is edited.
        former = _unambiguous({(old.casefold(), v.id) for v in variables for old in v.former_ids})
        self.folded = former | self.folded
        self._spellings = sorted({name for name, _ in spellings})
        self._nearest = Memo(_NAMES_ROOM)

    def resolve(self, name: str) -> str | None:
        """The id of the variable with this id, else this display name, else either in any case."""
        return self._exact.get(name) or self.folded.get(name.casefold())

    def nearest(self, name: str) -> str | None:
        if (found := self._nearest.recall(name)) is None:
            found = self._nearest.keep(name, nearest(name, self._like(name)) or "", len(name))
        return found or None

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
        return _unambiguous(
            (key, variable.id)
            for variable in self.by_id.values()
            if isinstance(variable.default, dict)
            for key in variable.default
        )

    @cached_property
    def mentions(self) -> dict[str, str]:
        """The variable that each name or owned key stands for, in lower case."""
        owned = {key.casefold(): id for key, id in self.owners.items()}
        return self.counters | owned | self.folded

    @cached_property
    def keys_of_numbers(self) -> dict[str, frozenset[str]]:
        """For each variable, the keys at any depth that hold numbers, by default or by schema."""
        return {
            id: frozenset([*_keys_of_numbers(v.default), *_declared_numbers(v.value_schema)])
            for id, v in self.by_id.items()
        }

    @cached_property
    def described(self) -> frozenset[tuple[str, ...]]:
        """The paths whose default is a value with its description. Two strings may be a list."""
        return frozenset(p for id, v in self.by_id.items() for p in _described((id,), v.default))

    @cached_property
    def counters(self) -> dict[str, str]:
        """The variable that has each of those keys, in lower case, if only one does."""
        owned = self.keys_of_numbers.items()
        pairs = {(key.casefold(), id) for id, keys in owned for key in keys if not key.isdigit()}
        return _unambiguous(pairs)


def _keys_of_numbers(value: Value) -> Iterator[str]:
    for key, member in value.items() if isinstance(value, dict) else ():
        yield from [key] if is_number(member) else _keys_of_numbers(member)


def _declared_numbers(schema: ValueSchema) -> Iterator[str]:
    for key, member in schema.properties.items():
        is_numeric = member.types and member.allows("number")
        yield from [key] if is_numeric else _declared_numbers(member)
    if isinstance(schema.additional_properties, ValueSchema):
        yield from _declared_numbers(schema.additional_properties)


def _described(path: tuple[str, ...], value: Value) -> Iterator[tuple[str, ...]]:
    if is_described(value):
        yield path
    for key, member in value.items() if isinstance(value, dict) else ():
        yield from _described((*path, key), member)


def is_described(value: object) -> bool:
    """Whether it is a pair such as `[30, "her trust"]`."""
    if not isinstance(value, list) or len(value) != 2:
        return False
    return not isinstance(value[0], str) and isinstance(value[1], str)


def _backwards(name: str) -> str:
    return name.casefold()[::-1]


def _unambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    pairs = list(pairs)
    counts = Counter(name for name, _ in pairs)
    return {name: id for name, id in pairs if counts[name] == 1}


class WorldbookGates(Protocol):
    """Says which of a world's worldbooks are open, by their ids."""

    def is_open(self, id: str, state: Any) -> bool: ...
    def may_open(self, id: str) -> bool: ...
    def may_close(self, id: str) -> bool: ...


class FormulaEngine(Protocol):
    def recompute(self, writer: Any, is_computed: bool) -> list[Diagnostic]:
        """Bring the formulas up to date after a writer's edits, and say which had no result."""


@attrs.frozen(slots=False)
class Schema:
    """`variables_to_ai` says which of the visible variables' values a prompt shows."""

    variables: tuple[Variable, ...]
    tracks: tuple[Track, ...] = ()
    variables_to_ai: Shown = "all"
    kept: tuple[Variable, ...] = ()
    """The states of an extension's effects. Templates read them, but no directive names them."""
    worldbooks: WorldbookGates | None = attrs.field(default=None, repr=False)
    formulas: FormulaEngine | None = attrs.field(default=None, eq=False, repr=False)
    renames: Renames = attrs.field(default=NO_RENAMES, eq=False, repr=False)
    staging: Staging = attrs.field(default=NO_STAGING, repr=False)

    @property
    def schema(self) -> "Schema":
        """A schema can stand wherever a world is asked for."""
        return self

    @cached_property
    def memo(self) -> Memo:
        """The pieces of recent prompts. All the chats of a world share it."""
        return Memo(_PROMPTS_ROOM)

    @cached_property
    def names(self) -> Names:
        return Names(self.variables, self.staging)

    @cached_property
    def readable(self) -> Names:
        others = tuple(each for each in self.kept if each.id not in self.names.by_id)
        return Names(self.variables + others) if others else self.names

    @cached_property
    def gated(self) -> tuple[Variable, ...]:
        """The variables that a worldbook or an activation can turn off."""
        return tuple(v for v in self.variables if v.worldbook or v.activation.may_fail)

    def active(self, state: Any) -> Mapping[str, Variable]:
        """The variables that are on in a state."""
        switches, off = state.memory.variables, set()
        for variable in self.gated:
            activation = variable.activation
            is_open = self.worldbooks is None or self.worldbooks.is_open(variable.worldbook, state)
            is_usable = is_open and not activation.is_faulty
            if not (is_usable and activation.passes(state.variables, state.memory, None)):
                off.add(variable.id)
        return {
            v.id: v for v in self.variables if switches.get(v.id, v.enabled) and v.id not in off
        }

    @cached_property
    def tracks_by_id(self) -> dict[str, Track]:
        return FrozenDict({track.id: track for track in self.tracks})


class HasSchema(Protocol):
    @property
    def schema(self) -> Schema: ...
