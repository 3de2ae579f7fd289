"""A world: its variables, tracks and entries."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs

from yumina.files.documents import JsonDocument
from yumina.files.fields import Fields
from yumina.files.text import FilePath, faults_in, read_text
from yumina.formats.world_file import read_world
from yumina.language.language import STANDARD, Language
from yumina.reply.table import ReplyTable
from yumina.state.schema import Schema, Track, Variable
from yumina.state.state import State
from yumina.syntax.diagnostics import Diagnostic
from yumina.template.context import Context
from yumina.world.entries import Entry

if TYPE_CHECKING:
    from yumina.world.lorebook import Lorebook


@attrs.frozen(slots=False, kw_only=True)
class World:
    """Make one with `load` or `from_json`. The spans of its diagnostics index `source`."""

    name: str
    schema: Schema = attrs.field(repr=False)
    entries: tuple[Entry, ...] = attrs.field(repr=False)
    char: str
    player_name: str
    locale: str
    scan_depth: int
    language: Language = attrs.field(repr=False)
    diagnostics: tuple[Diagnostic, ...] = attrs.field(eq=False, repr=False)
    source: str = attrs.field(eq=False, repr=False)
    reply_table: ReplyTable = attrs.field(eq=False, repr=False)

    @classmethod
    def load(cls, path: FilePath, language: Language | None = None) -> "World":
        with faults_in(path):
            return cls.from_json(read_text(path), language)

    @classmethod
    def from_json(cls, text: str, language: Language | None = None) -> "World":
        """All or nothing: a `YuminaError` lists every fault."""
        root, language = Fields.of(JsonDocument(text)), language or STANDARD
        fields = read_world(root, language)
        return cls(
            **fields,
            language=language,
            diagnostics=root.finish(),
            source=text,
            reply_table=language.reply_table,
        )

    @property
    def variables(self) -> Mapping[str, Variable]:
        return self.schema.names.by_id

    @property
    def tracks(self) -> Mapping[str, Track]:
        return self.schema.tracks_by_id

    @property
    def greetings(self) -> tuple[Entry, ...]:
        """The enabled greetings, in file order."""
        return tuple(entry for entry in self.entries if entry.enabled and entry.role == "greeting")

    def initial_state(self) -> State:
        return State.initial(self.schema)

    def context(self, **fields: Any) -> Context:
        """A `Context` whose state, names and locale default to this world's."""
        defaults = {"char": self.char, "user": self.player_name, "locale": self.locale}
        state = {} if "state" in fields else {"state": self.initial_state()}
        return Context(**{**defaults, **state, **fields})

    @cached_property
    def lorebook(self) -> "Lorebook":
        """The entries, compiled on first use."""
        from yumina.world.lorebook import Lorebook

        return Lorebook(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return World.from_json, (self.source, self.language)
