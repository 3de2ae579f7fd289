"""A world: the typed model of a whole world file, and the reading of one.

Every higher layer starts from a `World`. What they compile from it is cached on it.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeVar

import attrs

from yumina.files.documents import JsonDocument, Origin, pointer
from yumina.files.fields import Fields
from yumina.files.json_recovery import read_document
from yumina.files.reading import Reading, record_from
from yumina.files.records import NAME, IdKind, JsonKey, Record, keyed
from yumina.files.text import FilePath, faults_in, read_bytes
from yumina.files.values import FrozenDict
from yumina.formulas.computing import Formulas
from yumina.language.language import STANDARD, Language
from yumina.reply.staging import SPEAKER, is_speaker, stands_for, with_staging
from yumina.reply.table import ReplyTable
from yumina.state.conditions import AfterGreeting
from yumina.state.declarations import Picture, Track, Variable
from yumina.state.renames import Renames
from yumina.state.schema import Schema, Staging
from yumina.state.state import State
from yumina.state.state_file import fields_of
from yumina.state.value_schema import ValueSchema
from yumina.syntax import codes, limits
from yumina.syntax.arguments import expect_language
from yumina.syntax.diagnostics import Diagnostic, YuminaError, in_file, in_source_order
from yumina.syntax.messages import phrase
from yumina.template.context import Context
from yumina.world import checks
from yumina.world.entries import Binding, Entry
from yumina.world.exports import has_card_shape, members_of, path_to_world, world_text
from yumina.world.parameters import PATTERNS
from yumina.world.reply_rules import ReplyRule
from yumina.world.rules import Reaction, Rule
from yumina.world.settings import Settings
from yumina.world.visibility import View
from yumina.world.worldbooks import Worldbook, Worldbooks

if TYPE_CHECKING:  # pyright does not let a cached property stand for a protocol's property
    from builtins import property as cached_property
else:
    from functools import cached_property

_Declared = TypeVar("_Declared", Variable, Track)
_Derived = TypeVar("_Derived")
_JsonObject = Mapping[str, Any]
"""A part of a world given as plain data, with the keys that a world file uses."""


def _by_id(given: Iterable[_Declared] | Mapping[str, _Declared]) -> Mapping[str, _Declared]:
    """Index variables or tracks by id. Raises `ValueError` for a blank or repeated id."""
    by_id: dict[str, _Declared] = {}
    for item in given.values() if isinstance(given, Mapping) else given:
        if item.id in by_id or not item.id.strip():
            raise ValueError(f"the id {item.id!r} is blank, or is used twice")
        by_id[item.id] = item
    return FrozenDict(by_id)


# Each field has a converter of its own, since type checkers read `__init__`'s types from them.
def _to_variables(given: Iterable[Variable] | Mapping[str, Variable]) -> Mapping[str, Variable]:
    return _by_id(given)


def _to_tracks(given: Iterable[Track] | Mapping[str, Track]) -> Mapping[str, Track]:
    return _by_id(given)


def _to_entries(given: Iterable[Entry]) -> tuple[Entry, ...]:
    return tuple(given)


def _to_bindings(given: Iterable[Binding | _JsonObject]) -> tuple[Binding, ...]:
    return tuple(record_from(Binding, each) for each in given)


def _to_rules(given: Iterable[Rule | _JsonObject] | None) -> tuple[Rule, ...]:
    return tuple(record_from(Rule, each) for each in given or ())


def _to_reactions(given: Iterable[Reaction | _JsonObject] | None) -> tuple[Reaction, ...]:
    return tuple(record_from(Reaction, each) for each in given or ())


def _to_worldbooks(given: Iterable[Worldbook | _JsonObject] | None) -> tuple[Worldbook, ...]:
    return tuple(record_from(Worldbook, each) for each in given or ())


def _to_reply_rules(given: Iterable[ReplyRule | _JsonObject] | None) -> tuple[ReplyRule, ...]:
    return tuple(record_from(ReplyRule, each) for each in given or ())


def _to_pictures(given: Iterable[Picture | _JsonObject] | None) -> tuple[Picture, ...]:
    return tuple(record_from(Picture, each) for each in given or ())


def _list_key(name: str, help: str, **options: Any) -> dict[str, JsonKey]:
    """The metadata of a list that `to_dict` writes even when it is empty."""
    return keyed(name, help, always_written=True, **options)


@attrs.frozen(slots=False, kw_only=True)
class World(Record):
    """The definition of a game: its variables, the text for its prompts, and its rules.

    A world is immutable, so chats and threads may share one. Read it from a file with `World.load`,
    or build it in code:

        >>> from yumina import Chat, Entry, Variable, World
        >>> world = World(
        ...     name="The Lighthouse",
        ...     variables=[Variable("hp", type="number", default=100)],
        ...     entries=[Entry("You keep a lighthouse.", always_send=True)],
        ... )
        >>> Chat(world).receive("You slip on the stairs. [hp: -5]").state.variables
        {'hp': 95}

    Every argument is optional, and is given by keyword:

    - `name`: the title. It is also `{{char}}`, if no entry is a character.
    - `locale`: the language of the story, such as `en` or `zh`. A prompt's own wording follows it.
    - `settings`: the `Settings` by which prompts are built.
    - `variables`, `tracks`: lists of `Variable` and of `Track`. Each is kept as a mapping by id,
      and a blank or repeated id raises `ValueError`.
    - `entries`: an `Entry` for each greeting, and for each text that a prompt may hold.
    - `bindings`: the entries that are off until the host switches them on.
    - `rules`, `reactions`: what the world does by itself. See `Rule` and `Reaction`.
    - `worldbooks`: a `Worldbook` for each group of parts that open and close together.
    - `reply_rules`: a `ReplyRule` for each block to find in replies, such as a status panel.
    - `images`, `backgrounds`: a `Picture` for each one that a reply can show.
    - `language`: the `Language` of its replies and templates, with any extensions of the host's.

    The items of `bindings`, `rules`, `reactions`, `worldbooks`, `reply_rules`, `images` and
    `backgrounds` may be dictionaries, spelt as in a world file.

    `diagnostics` has the warnings and notes from reading the file, and `origin` says which file
    that was. `faults` lists the parts that loaded but will not work.
    """

    labels: ClassVar[frozenset[str]] = Record.labels | {
        "version", "author", "avatar", "coverCrop", "galleryCoverCrop", "customTags",
        "customTagColors", "entryFolders", "installedBundles", "editorMode", "card",
    }  # fmt: skip

    name: str = attrs.field(default="", metadata=NAME)
    locale: str = attrs.field(
        default="en",
        metadata=keyed("language", phrase("The language of the story, such as `en` or `zh`.")),
    )
    settings: Settings = attrs.field(
        default=Settings(),
        repr=False,
        metadata=keyed("settings", phrase("How prompts are built."), guards=True),
    )
    variables: Mapping[str, Variable] = attrs.field(
        default=FrozenDict(),
        converter=_to_variables,
        repr=False,
        metadata=_list_key("variables", phrase("The game's state.")),
    )
    tracks: Mapping[str, Track] = attrs.field(
        default=FrozenDict(),
        converter=_to_tracks,
        repr=False,
        metadata=_list_key("audioTracks", phrase("The sounds that can be played.")),
    )
    entries: tuple[Entry, ...] = attrs.field(
        default=(),
        converter=_to_entries,
        repr=False,
        metadata=_list_key("entries", phrase("Greetings, and texts for the prompt.")),
    )
    bindings: tuple[Binding, ...] = attrs.field(
        default=(),
        converter=_to_bindings,
        repr=False,
        metadata=_list_key(
            "loreUiBindings",
            phrase("Entries that are off until the host switches them on."),
            guards=True,
        ),
    )
    rules: tuple[Rule, ...] = attrs.field(
        default=(),
        converter=_to_rules,
        repr=False,
        metadata=_list_key("rules", phrase("What the world does by itself."), tolerant=True),
    )
    reactions: tuple[Reaction, ...] = attrs.field(
        default=(),
        converter=_to_reactions,
        repr=False,
        metadata=_list_key(
            "reactions", phrase("Rules, spelt with `when` and `then`."), tolerant=True
        ),
    )
    worldbooks: tuple[Worldbook, ...] = attrs.field(
        default=(),
        converter=_to_worldbooks,
        repr=False,
        metadata=_list_key(
            "worldbooks",
            phrase("Groups of entries, variables and rules that open and close together."),
            tolerant=True,
            guards=True,
        ),
    )
    reply_rules: tuple[ReplyRule, ...] = attrs.field(
        default=(),
        converter=_to_reply_rules,
        repr=False,
        metadata=keyed(
            "replyRules",
            phrase("Blocks and patterns in a reply's story, and where their text goes."),
            tolerant=True,
        ),
    )
    images: tuple[Picture, ...] = attrs.field(
        default=(),
        converter=_to_pictures,
        repr=False,
        metadata=keyed("sceneImages", phrase("The pictures that a reply can show."), tolerant=True),
    )
    backgrounds: tuple[Picture, ...] = attrs.field(
        default=(),
        converter=_to_pictures,
        repr=False,
        metadata=keyed(
            "backgrounds", phrase("The backgrounds that a reply can set."), tolerant=True
        ),
    )
    language: Language = attrs.field(
        default=STANDARD, validator=attrs.validators.instance_of(Language), repr=False
    )

    # Only `from_json` sets these, so a copy that `attrs.evolve` has edited has neither.
    diagnostics: tuple[Diagnostic, ...] = attrs.field(default=(), init=False, eq=False, repr=False)
    origin: Origin = attrs.field(factory=Origin, init=False, eq=False, repr=False)

    @classmethod
    def load(cls, path: FilePath, language: Language | None = None) -> "World":
        """Read a world from a JSON file or a PNG, or convert a SillyTavern card or lorebook.

        Pass a `language` if the world uses a host's extensions. What a card loses in conversion is
        in the world's `diagnostics`. Raises `YuminaError` with every fault of the file.
        """
        expect_language(language)
        with faults_in(path):
            return cls.from_json(world_text(read_bytes(path)), language, os.fspath(path))

    @classmethod
    def from_json(
        cls, text: str, language: Language | None = None, file: str | None = None
    ) -> "World":
        """Read a world from the text of a world file, or convert that of a card or a lorebook.

        `language` is as for `load`, and `file` is the name that diagnostics will give. Raises
        `YuminaError` with every fault of the text.

            >>> from yumina import World
            >>> world = World.from_json('{"variables": [{"id": "gold", "type": "number"}]}')
            >>> world.initial_state().variables
            {'gold': 0}
        """
        expect_language(language)
        document = read_document(text)
        language = language or STANDARD
        if not has_card_shape(document.data):
            return cls._from_document(document, language, file)
        if path_to_world(document.data, members_of) is not None:
            with suppress(YuminaError):  # what loads as a world stays one
                return cls._from_document(document, language, file)
        from yumina.cards.convert import world_of_card  # the converter is built on this class

        return world_of_card(document, language, file)

    @classmethod
    def _from_document(
        cls, document: JsonDocument, language: Language, file: str | None
    ) -> "World":
        top = Fields.of(document)
        world, reading = read_world(top, language, file)
        # The class is frozen, so these go straight into the instance's dictionary.
        vars(world)["diagnostics"] = in_file(top.finish(), file)
        vars(world)["faults"] = in_file(world.check(reading), file)
        return world

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        """Make a world of the `values` that were read from `fields`. The file reader calls this."""
        # A `settings` that is no object has been reported already, so that fault is dropped here.
        settings = fields.reporting_to([]).child("settings").reporting_to(fields.found)
        fields.refuse_misplaced("variablesToAi", settings)
        settings.refuse_misplaced("loreUiBindings", fields)
        for name in ("variables", "tracks"):  # a blank or repeated id is reported elsewhere
            usable = [each for each in values.get(name, ()) if each.id.strip()]
            first = {each.id: each for each in reversed(usable)}
            values[name] = [each for each in usable if first[each.id] is each]
        values["locale"] = values.get("locale") or "en"
        return cls(**values)

    def left_to_host(self) -> Iterator[str]:
        """The keys of the file's members that only a host could act on, such as its interface."""
        for key in super().left_to_host():
            if key != "rootComponent" or not _is_stock_interface(self.extra[key]):
                yield key

    def check(self, reading: Reading) -> tuple[Diagnostic, ...]:
        """Work out this world's `faults`, with their places in the `reading` that it came from."""
        return in_source_order(
            checks.tolerated_faults(reading, self.schema, self.ids, self.reply_table)
        )

    @cached_property
    def faults(self) -> tuple[Diagnostic, ...]:
        """A warning for each fault that does not stop the world from playing.

        These are in its rules, worldbooks, formulas and conditions. They have spans only if the
        world was read from a world file.
        """
        if self.origin.source and not self.origin.is_converted:
            _, reading = read_world(Fields.of(self.origin.document), self.language)
            return in_file(self.check(reading), self.origin.file)
        # No world file matches this world, so check its JSON form and drop the positions.
        copy, reading = read_world(fields_of(self.to_dict()), self.language)
        placed = copy.check(reading)
        return tuple(attrs.evolve(each, span=None, fix=None, related=()) for each in placed)

    @property
    def source(self) -> str:
        """The text that the world was read from, which the spans of its diagnostics index."""
        return self.origin.source

    @cached_property
    def all_rules(self) -> tuple[Rule, ...]:
        """The rules, then the reactions, each with an id, a name and a `pointer` into the file.

        A rule whose id is blank or repeated goes by its place, such as `/rules/0`.
        """
        placed = []
        taken = {""}  # so a blank id is replaced, as a repeated one is
        for key, rules in (("rules", self.rules), ("reactions", self.reactions)):
            for index, rule in enumerate(rules):
                id = pointer((key, index)) if rule.id in taken else rule.id
                place = pointer((*self.origin.root, key, index))
                placed.append(attrs.evolve(rule, id=id, name=rule.name or id, pointer=place))
                taken.add(id)
        return tuple(placed)

    def _declarations(self) -> dict[IdKind, Iterable[Variable | Track | Entry | Rule | Worldbook]]:
        return {
            "variable": (*self.variables.values(), *self.language.kept),
            "track": self.tracks.values(),
            "entry": self.entries,
            "rule": self.all_rules,
            "worldbook": self.worldbooks,
        }

    @cached_property
    def ids(self) -> Mapping[IdKind, frozenset[str]]:
        """The declared ids of each kind: `variable`, `track`, `entry`, `rule` and `worldbook`."""
        declared = self._declarations().items()
        return {kind: frozenset(each.id for each in parts) for kind, parts in declared}

    def _renames(self) -> Renames:
        """What an old save needs to find today's parts: former ids, and the digests of rules."""
        current: dict[tuple[IdKind, str], str] = {}
        for kind, parts in self._declarations().items():
            for part in parts:
                for old in part.former_ids:
                    if old not in self.ids[kind]:
                        current.setdefault((kind, old), part.id)
        own_ids = {rule.id for rule in (*self.rules, *self.reactions)}
        first_ids = {new: old for (_, old), new in reversed(current.items())}
        digests = {rule.id: rule.digest(first_ids) for rule in self.all_rules}
        of_rules_without_id = {id: digest for id, digest in digests.items() if id not in own_ids}
        of_rules_with_id = {id: digest for id, digest in digests.items() if id in own_ids}
        return Renames(current, of_rules_without_id, of_rules_with_id)

    @cached_property
    def books(self) -> Worldbooks:
        """The worldbooks as one collection, which finds them by id and says which are open."""
        return Worldbooks(self.worldbooks, is_unreadable="worldbooks" in self.extra)

    @cached_property
    def _staging(self) -> Staging:
        """The pictures and reply rules that are fit for use."""
        return Staging(
            tuple(each for each in self.images if not each.is_faulty),
            tuple(each for each in self.backgrounds if not each.is_faulty),
            tuple(rule for rule in self.reply_rules[: limits.REPLY_RULES] if rule.is_usable),
        )

    @cached_property
    def schema_without_formulas(self) -> Schema:
        """The `schema` without its compiled formulas, so a state of it computes nothing."""
        return Schema(
            tuple(self.variables.values()),
            tuple(self.tracks.values()),
            self.settings.variables_to_ai,
            self.language.kept,
            self.books,
            renames=self._renames(),
            staging=self._staging,
        )

    @cached_property
    def schema(self) -> Schema:
        """What the world declares, in the form that states, replies and templates are read by."""
        plain = self.schema_without_formulas
        if not any(each.formula.strip() for each in plain.variables):
            return plain
        return attrs.evolve(plain, formulas=Formulas(plain, (*self.origin.root, "variables")))

    @cached_property
    def reply_table(self) -> ReplyTable:
        """The syntax of this world's replies: its language's, with tags such as `[image: …]`."""
        return with_staging(self.language.reply_table, self.schema.names)

    @cached_property
    def _bindings_by_entry(self) -> Mapping[str, Sequence[Binding]]:
        by_entry = defaultdict[str, list[Binding]](list)
        # A binding hides, so one with a former id or in the wrong case still finds its entry.
        meant = {id.casefold(): e.id for e in self.entries for id in (e.id, *e.former_ids)}
        for binding in self.bindings:
            if not binding.entry:
                continue
            is_exact = binding.entry in self.ids["entry"]
            id = binding.entry if is_exact else meant.get(binding.entry.casefold(), binding.entry)
            by_entry[id].append(binding)
        return dict(by_entry)

    def view(self, state: State | None = None) -> View:
        """What the model may see of the world in a `state`, or with none, in every state."""
        if state is None:
            return self._stateless_view
        return View(self.schema, state, self.books, self._bindings_by_entry, self._stateless_view)

    @cached_property
    def _stateless_view(self) -> View:
        return View(self.schema, None, self.books, self._bindings_by_entry)

    @cached_property
    def char(self) -> str:
        """The name that `{{char}}` gives at the start of a game."""
        return self.char_in(self.view(self.initial_state()))

    def char_in(self, view: View) -> str:
        """The name that `{{char}}` gives in a view: its first character's, or else the world's."""
        character = view.character(self._characters)
        if character is not None and character.name:
            return character.name
        return self.name

    def speakers_in(self, view: View) -> tuple[str, ...]:
        """The names of the characters of whom a reply must name one as its speaker.

        These are the visible characters that have a portrait. With fewer than two, there are none.
        """
        if len(self._portraits) < 2 or not stands_for(self.reply_table, SPEAKER.name):
            return ()
        visible = [each.name for each in self._portraits if not view.obstacle(each)]
        names = tuple(dict.fromkeys(visible))
        return names if len(names) > 1 else ()

    @cached_property
    def _portraits(self) -> list[Entry]:
        """The character entries that have a portrait, and a name that a speaker's tag can hold."""
        return [each for each in self._characters if each.portrait and is_speaker(each.name)]

    @cached_property
    def status_tag(self) -> str | None:
        """The tag of the first reply rule that reads a block of fields, or `None`."""
        for rule in self.reply_rules:
            if rule.is_usable and rule.tag and any(route.kind == "fields" for route in rule.routes):
                return rule.tag
        return None

    @cached_property
    def _characters(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.role in ("character", "personality")]

    @property
    def greetings(self) -> tuple[Entry, ...]:
        """The greetings to offer a player, in the order of their `position`.

        A greeting is left out if it is disabled, is blank, or is in a worldbook that can never
        open.
        """
        greetings = (e for e in self.entries if e.is_greeting and e.enabled and e.content.strip())
        live = (entry for entry in greetings if self.books.may_open(entry.worldbook))
        return tuple(sorted(live, key=lambda entry: entry.position))

    @cached_property
    def needs_greeting(self) -> bool:
        """Whether a worldbook or a variable depends on which greeting a chat opened with."""
        owners: list[Worldbook | Variable] = [*self.worldbooks, *self.variables.values()]
        return any(isinstance(owner.activation, AfterGreeting) for owner in owners)

    def initial_state(self) -> State:
        """The `State` before anything has happened, with each variable at its default."""
        return State.initial(self.schema)

    def context(self, **fields: Any) -> Context:
        """Make a `Context` in which to render templates. The keyword arguments are `Context`'s.

        `state`, `char`, `user` and `locale` default to this world's.
        """
        state = fields["state"] if "state" in fields else self.initial_state()
        char = fields["char"] if "char" in fields else self.char_in(self.view(state))
        user = self.settings.player_name
        return Context(
            **{"state": state, "char": char, "user": user, "locale": self.locale, **fields}
        )

    def derived(self, make: Callable[["World"], _Derived]) -> _Derived:
        """The result of `make(self)`, which is made once for each `make` and then kept.

        Higher layers keep what they compile from a world this way, such as its index of rules.
        """
        if make not in self._derived:
            self._derived[make] = make(self)
        made: _Derived = self._derived[make]
        return made

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the fields. What was compiled from them is made again when it is needed."""
        given = {field.name: getattr(self, field.name) for field in attrs.fields(World)}
        return _unpickle, (given,)


def _unpickle(given: dict[str, Any]) -> World:
    placed = {name: given.pop(name) for name in ("diagnostics", "origin")}
    world = World(**given)
    vars(world).update(placed)
    return world


def _is_stock_interface(component: object) -> bool:
    """Whether a `rootComponent` is only the standard chat view, which asks nothing of a host."""
    files = members_of(members_of(component).get("files"))
    return all(PATTERNS.STOCK_INTERFACE.fullmatch(str(text)) for text in files.values())


class WorldReading(NamedTuple):
    """A world, with the `Reading` that knows where each of its records stands in the file."""

    world: World
    reading: Reading


def read_world(top: Fields, language: Language, file: str | None = None) -> WorldReading:
    """Read as much of a world as possible from `top`, the outermost object of its file.

    Errors are not raised but collected in `top`, so that a checker can go on with a broken world.
    """
    path = path_to_world(top.data, members_of)
    root = top
    for key in path or ():
        root = root.child(key)
    if path is None:
        advice = phrase("this looks like an injection library, not a world")
        top.require("variables", help=advice if "promptInjectionEntries" in top.data else None)
    reading = Reading()
    world = attrs.evolve(reading.record(World, root), language=language)
    vars(world)["origin"] = Origin(top.document.source, file, root.path)
    for kind in (Variable, Track):
        checks.check_unique_ids(reading, kind, top.found)
    for schema, fields in reading.each(ValueSchema, top.found):
        checks.check_schema(schema, fields)
    for variable, fields in reading.each(Variable, top.found):
        checks.check_shadows(variable, fields, language)
    for entry, fields in reading.each(Entry, top.found):
        checks.check_starting_values(entry, fields, world.schema_without_formulas.names)
    if path is not None:
        checks.note_unevaluated(reading, root)
        if has_card_shape(top.data):
            message = phrase("this reads as a world, but looks like a SillyTavern lorebook")
            advice = phrase("convert it with `yumina import`")
            root.fault("entries", message, codes.UNKNOWN_KIND, "warning", help=advice)
    return WorldReading(world, reading)
