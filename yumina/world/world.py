"""A world: its variables, tracks, entries and settings."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, get_args

import attrs

from yumina.files.documents import Origin
from yumina.files.fields import Fields
from yumina.files.records import write_record
from yumina.files.text import FilePath, faults_in, read_bytes
from yumina.language.language import STANDARD, Language
from yumina.reply.table import ReplyTable
from yumina.state.declarations import Track, Variable
from yumina.state.schema import Formulas, Schema, Shown
from yumina.state.state import State
from yumina.state.state_file import fields_of
from yumina.state.values import FrozenDict, FrozenList, Value, freeze, thaw
from yumina.syntax import limits
from yumina.syntax.arguments import expect_language
from yumina.syntax.diagnostics import Diagnostic
from yumina.template.context import Context
from yumina.world.entries import Entry, PinnedNote

if TYPE_CHECKING:
    from yumina.prompt.lore import Lorebook
    from yumina.prompt.texts import Texts
    from yumina.rules.mechanics import Mechanics


MECHANICS = ("rules", "reactions", "worldbooks")
NUMBER_SETTINGS = {
    "lorebookRecursionDepth": "lore_recursion",
    "lorebookBudgetPercent": "lore_percent",
    "lorebookBudgetCap": "lore_cap",
    "maxContext": "max_context",
    "historyLimit": "history_limit",
}


class _HasId(Protocol):
    @property
    def id(self) -> str: ...


_Declared = TypeVar("_Declared", bound=_HasId)


def _by_id(given: Iterable[_Declared] | Mapping[str, _Declared]) -> Mapping[str, _Declared]:
    by_id: dict[str, _Declared] = {}
    for item in given.values() if isinstance(given, Mapping) else given:
        if item.id in by_id or not item.id.strip():
            raise ValueError(f"the id {item.id!r} is blank, or is used twice")
        by_id[item.id] = item
    return FrozenDict(by_id)


def _to_variables(given: Iterable[Variable] | Mapping[str, Variable]) -> Mapping[str, Variable]:
    return _by_id(given)


def _to_tracks(given: Iterable[Track] | Mapping[str, Track]) -> Mapping[str, Track]:
    return _by_id(given)


def _to_entries(given: Iterable[Entry]) -> tuple[Entry, ...]:
    return tuple(given)


def _to_data(given: Any) -> Value:
    data: Value = freeze(given or ())
    return data


@attrs.frozen(slots=False, kw_only=True)
class World:
    """Read one with `load`, or build one from lists of variables, tracks and entries.

    `rules`, `reactions` and `worldbooks` are as a file spells them, and are compiled on first use.
    `ui_bindings` pairs a slot of the host's interface with an entry's id. `extra` holds the fields
    of a file that mean nothing here, so that `to_dict` loses none.
    """

    name: str = ""
    variables: Mapping[str, Variable] = attrs.field(
        default=FrozenDict(), converter=_to_variables, repr=False
    )
    tracks: Mapping[str, Track] = attrs.field(
        default=FrozenDict(), converter=_to_tracks, repr=False
    )
    entries: tuple[Entry, ...] = attrs.field(default=(), converter=_to_entries, repr=False)
    ui_bindings: tuple[tuple[str, str], ...] = attrs.field(default=(), repr=False)
    rules: Value = attrs.field(default=FrozenList(), converter=_to_data, repr=False)
    reactions: Value = attrs.field(default=FrozenList(), converter=_to_data, repr=False)
    worldbooks: Value = attrs.field(default=FrozenList(), converter=_to_data, repr=False)
    pinned_note: PinnedNote = attrs.field(default=PinnedNote(), repr=False)
    lore_recursion: float = attrs.field(default=0, repr=False)
    lore_percent: float = attrs.field(default=100, repr=False)
    lore_cap: float = attrs.field(default=0, repr=False)
    max_context: float = attrs.field(default=200_000, repr=False)
    history_limit: float = attrs.field(default=0, repr=False)
    player_name: str = "Player"
    locale: str = "en"
    scan_depth: int = attrs.field(default=2, validator=attrs.validators.ge(0))
    variables_to_ai: Shown = attrs.field(
        default="all", validator=attrs.validators.in_(get_args(Shown))
    )
    language: Language = attrs.field(
        default=STANDARD, validator=attrs.validators.instance_of(Language), repr=False
    )
    extra: Mapping[str, Any] = attrs.field(default=FrozenDict(), converter=freeze, repr=False)

    # Only the file reader sets these, so a copy that `attrs.evolve` has edited has neither.
    diagnostics: tuple[Diagnostic, ...] = attrs.field(default=(), init=False, eq=False, repr=False)
    origin: Origin = attrs.field(factory=Origin, init=False, eq=False, repr=False)

    @classmethod
    def load(cls, path: FilePath, language: Language | None = None) -> "World":
        """Read a JSON file, or a PNG that holds one."""
        from yumina.formats.world_file import world_text

        expect_language(language)
        with faults_in(path):
            return cls.from_json(world_text(read_bytes(path)), language, os.fspath(path))

    @classmethod
    def from_json(
        cls, text: str, language: Language | None = None, file: str | None = None
    ) -> "World":
        """All or nothing: a `YuminaError` lists every fault. Diagnostics will name `file`."""
        from yumina.formats.world_file import load_world

        expect_language(language)
        return load_world(text, language or STANDARD, file)

    def to_dict(self) -> dict[str, Any]:
        """The data of a world file that reads as this world."""
        extra = thaw(self.extra)
        settings = {
            "playerName": self.player_name,
            "lorebookScanDepth": self.scan_depth,
            "variablesToAi": self.variables_to_ai,
            **{key: getattr(self, name) for key, name in NUMBER_SETTINGS.items()},
            "pinnedNote": thaw(write_record(self.pinned_note)),
        }
        return {
            "name": self.name,
            "language": self.locale,
            "settings": settings | extra.pop("settings", {}),
            "variables": [variable.to_dict() for variable in self.variables.values()],
            "audioTracks": [track.to_dict() for track in self.tracks.values()],
            "entries": [entry.to_dict() for entry in self.entries],
            "loreUiBindings": [{"slotId": slot, "entryId": id} for slot, id in self.ui_bindings],
            **{key: thaw(getattr(self, key)) for key in MECHANICS},
            **extra,
        }

    @property
    def source(self) -> str:
        """The text that it was read from, which the spans of its diagnostics index."""
        return self.origin.source

    @cached_property
    def declarations(self) -> Schema:
        """The schema, less what has to be compiled."""
        variables, tracks = tuple(self.variables.values()), tuple(self.tracks.values())
        return Schema(variables, tracks, self.variables_to_ai, self.language.kept)

    @cached_property
    def schema(self) -> Schema:
        has_formulas = any(each.formula.strip() for each in self.variables.values())
        return self._compiled(self.mechanics.formulas if has_formulas else None)

    @cached_property
    def schema_without_formulas(self) -> Schema:
        return self._compiled(None)

    def _compiled(self, formulas: Formulas | None) -> Schema:
        is_gated = any(each.worldbook or each.activation for each in self.variables.values())
        if not (is_gated or formulas):
            return self.declarations
        gates = self.mechanics.gates if is_gated else None
        return attrs.evolve(self.declarations, gates=gates, formulas=formulas)

    @cached_property
    def mechanics(self) -> "Mechanics":
        from yumina.rules.mechanics import Mechanics  # a world with none starts without this code

        origin = self.origin
        file = Fields.of(origin.document) if origin.source else fields_of(self.to_dict())
        return Mechanics(file, self.declarations, origin)

    @cached_property
    def reply_table(self) -> ReplyTable:
        return self.language.reply_table

    @cached_property
    def char(self) -> str:
        return self._char_in(self.initial_state())

    def _char_in(self, state: State) -> str:
        for entry in self._characters:
            if not entry.worldbook or self.mechanics.gates.is_open(entry.worldbook, state):
                return entry.name or self.name
        return self.name

    @cached_property
    def _characters(self) -> list[Entry]:
        return [e for e in self.entries if e.enabled and e.role in ("character", "personality")]

    @property
    def greetings(self) -> tuple[Entry, ...]:
        """The greetings that are enabled, not blank and not in a dead worldbook, by position."""
        greetings = (e for e in self.entries if e.role == "greeting")
        usable = (e for e in greetings if e.enabled and e.content.strip())
        live = (e for e in usable if not e.worldbook or self.mechanics.gates.may_open(e.worldbook))
        return tuple(sorted(live, key=lambda entry: entry.position))

    @cached_property
    def bound_entries(self) -> frozenset[str]:
        """These are off until the host switches them on."""
        return frozenset(id for _, id in self.ui_bindings if id)

    def initial_state(self) -> State:
        return State.initial(self.schema)

    def context(self, **fields: Any) -> Context:
        """A `Context` whose state, names and locale default to this world's."""
        state = fields["state"] if "state" in fields else self.initial_state()
        defaults = {"char": self._char_in(state), "user": self.player_name, "locale": self.locale}
        return Context(**{**defaults, "state": state, **fields})

    @cached_property
    def lorebook(self) -> "Lorebook":
        """The entries, compiled on first use. Parsing a reply need not even import that code."""
        from yumina.prompt.lore import Lorebook, Policy

        budget = self.max_context * self.lore_percent / 100
        policy = Policy(
            self.scan_depth,
            int(min(self.lore_recursion, limits.LORE_RECURSION)),
            min(budget, self.lore_cap) if self.lore_cap > 0 else budget,
            self.bound_entries,
            self.mechanics.gates,
        )
        return Lorebook(self.entries, policy, self.origin)

    @cached_property
    def texts(self) -> "Texts":
        from yumina.prompt.texts import Texts

        return Texts(self.language.template_table, self.origin)

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)
