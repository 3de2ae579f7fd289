"""The state of a card that uses MagVarUpdate: its variables, and each greeting's values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import attrs

from yumina.cards.losses import STATE_LOST, CardPlace, Losses
from yumina.cards.model import LoreEntry, Passage
from yumina.cards.texts import CARDS, with_player_paths
from yumina.files.documents import JsonDocument
from yumina.files.values import Value, thaw
from yumina.files.yaml import read_yaml
from yumina.reply.nodes import block_source
from yumina.reply.parse import parse_reply
from yumina.reply.readers.json import read_loose_json
from yumina.state.declarations import EMPTY, Variable, VariableType
from yumina.state.effects import Set
from yumina.state.refusals import Refusal
from yumina.state.state import State
from yumina.state.values import admit, same
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.template.lexer import enclose
from yumina.world.settings import Settings
from yumina.world.world import World

Values = dict[str, Any]

_ROOT, _META, _EXTENSIBLE = "stat_data", "$meta", "$__META_EXTENSIBLE__$"
_READ_ONLY_PREFIX = "_"
_TYPES: dict[type, VariableType] = {bool: "boolean", int: "number", float: "number", str: "string"}
_USER = enclose("user")
_AS_LETTERS = str.maketrans("{}", "\U000f0000\U000f0001")
"""YAML would read `{{user}}` as a mapping, so a macro's braces are hidden from it."""
_AS_BRACES = {letter: brace for brace, letter in _AS_LETTERS.items()}


def is_initvar(entry: LoreEntry) -> bool:
    return CARDS.INITVAR_TITLE.search(entry.title) is not None


class StartingState:
    """A card's `variables`, read from its `[initvar]` entries and its greetings.

    `has_schema` says that the card registers one, and so that `_` marks a read-only key.
    """

    def __init__(
        self,
        entries: Sequence[LoreEntry],
        greetings: Sequence[Passage],
        char: str,
        has_schema: bool,
        losses: Losses,
    ) -> None:
        self._char, self._has_schema, self._losses = char, has_schema, losses
        self._defaults: Values = {}
        for entry in filter(is_initvar, entries):
            passage = Passage(entry.content, entry.place.at("content"))
            self._defaults = _merged(
                self._defaults, self._read(passage, Span(0, len(entry.content)))
            )
        self._replacements = {
            greeting.place.path: self._read(greeting, Span(*block.span()))
            for greeting in greetings
            for block in CARDS.UPDATE_BLOCK.finditer(greeting.text)
            if CARDS.INITVAR_BLOCK.search(block[0])
        }
        self._world = World(variables=self._declare())
        self.of_greetings = {each.place.path: self._after(each) for each in greetings}
        """By each greeting's path, the values that it starts with in place of the defaults."""
        self.variables = [
            attrs.evolve(each, names_player=self._names_player(each))
            for each in self._world.variables.values()
        ]

    def _names_player(self, variable: Variable) -> bool:
        later = (values.get(variable.id) for values in self.of_greetings.values())
        return _USER in str([variable.default, *later])

    def _declare(self) -> Iterator[Variable]:
        """Each top-level key is a variable. One that only a greeting has starts empty."""
        every = [self._defaults, *filter(None, self._replacements.values())]
        for id in {id: None for values in every for id in values if id.strip()}:
            given = [values[id] for values in every if id in values]
            kinds = {_TYPES.get(type(value), "json") for value in given}
            kind = kinds.pop() if len(kinds) == 1 else "json"
            is_read_only = self._has_schema and id.startswith(_READ_ONLY_PREFIX)
            yield Variable(
                id,
                type=kind,
                default=self._defaults.get(id, EMPTY[kind]),
                ai_access="read" if is_read_only else "write",
                schema=_read_only_keys(given[0]) if self._has_schema else None,
            )

    def _after(self, greeting: Passage) -> Mapping[str, Value]:
        state, variables = self._world.initial_state(), self._world.variables.values()
        if values := self._replacements.get(greeting.place.path):
            writes = (Set(each.id, values.get(each.id, _emptied(each))) for each in variables)
            state = state.apply(writes, by="host").state
        for block in CARDS.UPDATE_BLOCK.finditer(greeting.text) if variables else ():
            if block["tag"] or block["call"]:
                state = self._updated(state, block, greeting.place)
        now = state.variables
        return {each.id: now[each.id] for each in variables if not same(now[each.id], each.default)}

    def _updated(self, state: State, block: re.Match[str], place: CardPlace) -> State:
        text = block_source(block[0]) if block["call"] else CARDS.INITVAR_BLOCK.sub("", block[0])
        text = with_player_paths(self._with_names(text), self._world.variables)
        reply = parse_reply(text, self._world)
        outcome = state.apply(reply.effects, by="host")
        errors = [each for each in reply.diagnostics if each.severity == "error"]
        for fault in (*errors, *outcome.refusals.values()):
            message = phrase("one of its updates has a fault: {cause}", cause=fault.message)
            self._losses.add(place, message, span=Span(*block.span()), gap=STATE_LOST)
        return outcome.state

    def _with_names(self, text: str) -> str:
        """The player's name is not known yet, so a chat fills that in when it opens."""
        return CARDS.CHAR_NAME.sub(lambda _: self._char, CARDS.USER_NAME.sub(_USER, text))

    def _read(self, passage: Passage, span: Span) -> Values:
        """The state in a stretch of a text. Raises `YuminaError` only past a limit."""
        values: Values = {}
        for start, end in _unwrapped(passage.text, span.start, span.end):
            try:
                values = _merged(values, _decode(passage.text[start:end]))
            except YuminaError as error:
                self._report(error.diagnostics[0], start, passage.place)
        text = passage.text[span.start : span.end]
        if macro := CARDS.ANY_MACRO.search(CARDS.USER_NAME.sub("", self._with_names(text))):
            message = phrase("`{macro}` is sent as it is written", macro=excerpt(macro[0]))
            self._losses.add(passage.place, message)
        if _META in text or _EXTENSIBLE in text:
            message = phrase("the marks that say which keys may be added are left out")
            self._losses.add(passage.place, message, severity="note")
        values = self._cleaned(values)
        inside = values.pop(_ROOT) if isinstance(values.get(_ROOT), dict) else {}
        return {self._id(key, passage.place): each for key, each in (values | inside).items()}

    def _report(self, fault: Diagnostic, offset: int, place: CardPlace) -> None:
        fault = fault.moved(lambda at: Span(at.start + offset, at.end + offset))
        if fault.code == codes.LIMIT_EXCEEDED:
            raise YuminaError([place.diagnostic(fault)], place.document.source, place.file)
        self._losses.add(place, fault.message, span=fault.span, gap=STATE_LOST)

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._cleaned(k): self._cleaned(v) for k, v in value.items() if k != _META}
        if isinstance(value, list):
            return [self._cleaned(item) for item in value if not _is_meta(item)]
        return self._with_names(value.translate(_AS_BRACES)) if isinstance(value, str) else value

    def _id(self, key: str, place: CardPlace) -> str:
        id = key.replace(_USER, Settings().player_name)
        if id != key:
            message = phrase(
                "a variable's id cannot follow a persona, so it is `{id}`", id=excerpt(id)
            )
            self._losses.add(place, message)
        return id


def _unwrapped(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Where the data is, inside any `<initvar>` blocks and code fences."""
    blocks = [block.span("inside") for block in CARDS.INITVAR_BLOCK.finditer(text, start, end)]
    for first, last in blocks or [(start, end)]:
        if CARDS.FENCED.match(text, first, last):
            yield from (fence.span("inside") for fence in CARDS.FENCED.finditer(text, first, last))
        else:
            yield first, last


def _decode(text: str) -> Values:
    """Lenient JSON, or else YAML. Raises `YuminaError`."""
    masked = CARDS.ANY_MACRO.sub(lambda found: found[0].translate(_AS_LETTERS), text)
    if masked.lstrip().startswith(("{", "[")):
        loose = read_loose_json(text.strip())
        documents = [JsonDocument(text).data if loose is None else loose]  # that places the fault
    else:
        documents = [each for each in read_yaml(masked) if each is not None]
    if not all(isinstance(each, dict) for each in documents):
        message = phrase("a starting state must be an object")
        raise YuminaError([Diagnostic(codes.INVALID_FIELD, message, Span(0, 0))])
    try:
        # A greeting's values lie this deep in a world file.
        values: Values = thaw(admit(reduce(_merged, documents, {}), limits.NESTING - 4))
    except Refusal as refusal:
        raise YuminaError([refusal.at(Span(0, 0))]) from None
    return values


def _is_meta(item: object) -> bool:
    return item == _EXTENSIBLE or (isinstance(item, dict) and item.get("$arrayMeta") is True)


def _merged(old: Any, new: Any) -> Any:
    """Objects merge deeply. Anything else replaces what was there."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}


def _emptied(variable: Variable) -> Any:
    return [] if isinstance(variable.default, list) else EMPTY[variable.type]


def _read_only_keys(value: Any) -> Values | None:
    """The schema that makes each key with the prefix read-only, if a value has any."""
    if isinstance(value, list):
        items = (
            _read_only_keys(value[0]) if value and all(isinstance(i, dict) for i in value) else None
        )
        return {"items": items} if items else None
    properties: Values = {}
    for key, member in value.items() if isinstance(value, dict) else ():
        if key.startswith(_READ_ONLY_PREFIX):
            properties[key] = {"readOnly": True}
        elif inner := _read_only_keys(member):
            properties[key] = inner
    return {"properties": properties} if properties else None
