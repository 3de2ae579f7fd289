"""`Schema`, all that a world declares about its state, and `Names`, the index of its variables.

Parsing, checking and applying need only this much of a world. The protocols here stand for classes
of higher layers, which this one cannot import.
"""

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
"""Which of the visible variables' values a prompt shows."""

_SHORTEST_MISSPELT_NAME = 4
_NAMES_MEMO_SIZE = 100_000
_PROMPTS_MEMO_SIZE = 2_000_000
_NEIGHBOURS = 12
"""How many names on each side, in sorted order, are compared with an unknown name."""


class ReplyRuleReader(Protocol):
    """What the reply parser needs of a `ReplyRule`, which finds blocks in a reply's story."""

    @property
    def label(self) -> str:
        """The rule's name in diagnostics."""

    @property
    def hides(self) -> bool:
        """Whether a block that it matches leaves the story."""

    @property
    def pattern(self) -> Any:
        """The pattern of a block, compiled by the `regex` package."""

    @property
    def unsettled(self) -> Any:
        """A pattern whose partial match shows where a block may be arriving in a stream."""

    def unclosed(self, story: str, position: int) -> str | None:
        """The opening tag of a block that begins at or after `position`, if there is one."""

    def read(self, content: str, names: "Names") -> Iterator[object]:
        """The effects and diagnostics that the text of one block gives."""


class Staging(NamedTuple):
    """What a world adds to the language of replies besides variables: pictures and reply rules."""

    images: tuple[Picture, ...] = ()
    backgrounds: tuple[Picture, ...] = ()
    reply_rules: tuple[ReplyRuleReader, ...] = ()


NO_STAGING = Staging()


class Names:
    """An index of a world's variables, which finds the one that a written name means.

    A variable goes by its id, its display name or a former id. A name that several variables share
    means none of them, unless it is an id. `staging` has the other things that a reply can name.
    """

    def __init__(self, variables: tuple[Variable, ...], staging: Staging = NO_STAGING) -> None:
        self.staging = staging
        self.by_id: dict[str, Variable] = FrozenDict({v.id: v for v in variables})
        self.writable = {v.id: v for v in variables if v.is_writable}
        self.schemas = {v.id: v.schema for v in variables if v.schema is not None}
        """The `schema` of each json variable that has one."""
        spellings = {(name, v.id) for v in variables for name in (v.id, v.name)}
        self._exact = _unambiguous(spellings) | {id: id for id in self.by_id}
        present = _unambiguous({(name.casefold(), id) for name, id in spellings})
        # A reply that was written before a rename is read again when it is edited.
        former = _unambiguous({(old.casefold(), v.id) for v in variables for old in v.former_ids})
        self.folded = former | present
        """The id for each case-folded name."""
        self._spellings = sorted({name for name, _ in spellings})
        self._nearest = Memo(_NAMES_MEMO_SIZE)

    def resolve(self, name: str) -> str | None:
        """The id of the variable with this id, else this display name, else either in any case."""
        return self._exact.get(name) or self.folded.get(name.casefold())

    def nearest(self, name: str) -> str | None:
        """The declared name that is most like an unknown one, to suggest in its place."""
        if (found := self._nearest.recall(name)) is None:
            found = self._nearest.keep(name, nearest(name, self._candidates(name)) or "", len(name))
        return found or None  # the memo holds "" where nothing is near

    def misspelt(self, name: str) -> str | None:
        """A declared name that is one typo from `name`, and long enough to be recognised."""
        folded = name.casefold()
        for spelling in self._candidates(name):
            is_long = len(spelling) >= _SHORTEST_MISSPELT_NAME
            if is_long and one_typo_apart(folded, spelling.casefold()):
                return spelling
        return None

    def _candidates(self, name: str) -> list[str]:
        """The names to compare with `name`: in a large world, those that start or end alike."""
        if len(self._spellings) <= 4 * _NEIGHBOURS:
            return self._spellings
        found = []
        for key, ordered in self._sorted_spellings:
            at = bisect_left(ordered, key(name), key=key)
            found += ordered[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
        return found

    @cached_property
    def _sorted_spellings(self) -> list[tuple[Callable[[str], str], list[str]]]:
        """The names sorted by their starts and by their ends, each list with its sort key."""
        return [(key, sorted(self._spellings, key=key)) for key in (str.casefold, _backwards)]

    def may_become(self, prefix: str) -> bool:
        """Whether more characters could make this a declared name."""
        folded = prefix.casefold()
        return any(spelling.casefold().startswith(folded) for spelling in self._spellings)

    @cached_property
    def owners(self) -> dict[str, str]:
        """The variable's id for each top-level key that only one json variable's default has."""
        return _unambiguous(
            (key, variable.id)
            for variable in self.by_id.values()
            if isinstance(variable.default, dict)
            for key in variable.default
        )

    @cached_property
    def mentions(self) -> dict[str, str]:
        """The variable's id for each case-folded word that suggests it: a name, or a key inside."""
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
        """The paths whose default is a pair of a value and its description; see `is_described`."""
        return frozenset(
            p for id, v in self.by_id.items() for p in _described_paths((id,), v.default)
        )

    @cached_property
    def counters(self) -> dict[str, str]:
        """The variable's id for each case-folded key that holds a number in only that variable."""
        owned = self.keys_of_numbers.items()
        pairs = {(key.casefold(), id) for id, keys in owned for key in keys if not key.isdigit()}
        return _unambiguous(pairs)


def _keys_of_numbers(value: Value) -> Iterator[str]:
    if not isinstance(value, dict):
        return
    for key, member in value.items():
        if is_number(member):
            yield key
        else:
            yield from _keys_of_numbers(member)


def _declared_numbers(schema: ValueSchema) -> Iterator[str]:
    for key, member in schema.properties.items():
        if member.types and member.allows("number"):
            yield key
        else:
            yield from _declared_numbers(member)
    if isinstance(schema.additional_properties, ValueSchema):
        yield from _declared_numbers(schema.additional_properties)


def _described_paths(path: tuple[str, ...], value: Value) -> Iterator[tuple[str, ...]]:
    if is_described(value):
        yield path
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _described_paths((*path, key), member)


def is_described(value: object) -> bool:
    """Whether a value is paired with its description, as in `[30, "her trust"]`.

    Two strings do not count, since they may be a plain list.
    """
    if not isinstance(value, list) or len(value) != 2:
        return False
    return not isinstance(value[0], str) and isinstance(value[1], str)


def _backwards(name: str) -> str:
    return name.casefold()[::-1]


def _unambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The id for each name that occurs in only one of these pairs of a name and an id."""
    pairs = list(pairs)
    counts = Counter(name for name, _ in pairs)
    return {name: id for name, id in pairs if counts[name] == 1}


class WorldbookGates(Protocol):
    """Says which of a world's worldbooks are open, by their ids."""

    def is_open(self, id: str, state: Any) -> bool:
        """Whether the worldbook is open in a `State`. The empty id is always open."""

    def may_open(self, id: str) -> bool:
        """Whether the worldbook can be open in some state."""

    def may_close(self, id: str) -> bool:
        """Whether the worldbook can be closed in some state."""


class FormulaEngine(Protocol):
    """What `State.apply` needs of a world's compiled formulas."""

    def recompute(self, writer: Any, is_computed: bool) -> list[Diagnostic]:
        """Update the formulas after a `Writer`'s edits, and warn of each that has no result.

        `is_computed` says that they were all up to date before those edits.
        """


@attrs.frozen(slots=False)
class Schema:
    """What a world declares about its state: its `variables` and its audio `tracks`.

    A world has one as `World.schema`. A host with no world file can make its own:

        schema = Schema((Variable("hp", type="number", default=100),))
        state = State.initial(schema)

    `variables_to_ai` says which of the visible variables' values a prompt shows: `"all"`,
    `"changed"` or `"none"`. The remaining fields are filled in by `World`.
    """

    variables: tuple[Variable, ...]
    tracks: tuple[Track, ...] = ()
    variables_to_ai: Shown = "all"
    kept: tuple[Variable, ...] = ()
    """The variables of `StatefulEffect`s. Templates read them, but no directive names them."""
    worldbooks: WorldbookGates | None = attrs.field(default=None, repr=False)
    formulas: FormulaEngine | None = attrs.field(default=None, eq=False, repr=False)
    renames: Renames = attrs.field(default=NO_RENAMES, eq=False, repr=False)
    staging: Staging = attrs.field(default=NO_STAGING, repr=False)

    @property
    def schema(self) -> "Schema":
        """The schema itself, so that it can be passed wherever a world is asked for."""
        return self

    @cached_property
    def memo(self) -> Memo:
        """The cache of the pieces of recent prompts. All the chats of a world share it."""
        return Memo(_PROMPTS_MEMO_SIZE)

    @cached_property
    def names(self) -> Names:
        """The index of the variables that a directive can name."""
        return Names(self.variables, self.staging)

    @cached_property
    def readable(self) -> Names:
        """The index of the variables that a template can read: `variables` and `kept`."""
        others = tuple(each for each in self.kept if each.id not in self.names.by_id)
        return Names(self.variables + others) if others else self.names

    @cached_property
    def gated(self) -> tuple[Variable, ...]:
        """The variables that a worldbook or an activation can turn off."""
        return tuple(v for v in self.variables if v.worldbook or v.activation.may_fail)

    def active(self, state: Any) -> Mapping[str, Variable]:
        """The variables that are on in a `State`, by id.

        Such a variable is enabled or switched on, its worldbook is open, and its activation passes.
        """
        switches = state.memory.variables
        off = set()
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
        """The audio tracks, by id."""
        return FrozenDict({track.id: track for track in self.tracks})


class HasSchema(Protocol):
    """A `World`, or a bare `Schema`."""

    @property
    def schema(self) -> Schema: ...
