"""The state of a card that uses MagVarUpdate: its variables, and each greeting's values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from yumina.cards.losses import STATE_LOST, Losses, Place
from yumina.cards.model import LoreEntry, Passage
from yumina.cards.texts import CARDS
from yumina.files.values import Value, thaw
from yumina.files.yaml import read_yaml
from yumina.reply.parse import parse_reply
from yumina.reply.readers.json import read_loose_json
from yumina.state.declarations import EMPTY, Variable, VariableType
from yumina.state.effects import Set
from yumina.state.refusals import Refusal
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
    """`has_schema` says that the card registers one, and so that `_` marks a read-only key."""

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
            self._defaults = _merged(self._defaults, self._read(passage) or {})
        self._replacements = {
            each.place.path: self._read(each)
            for each in greetings
            if CARDS.INITVAR_BLOCK.search(each.text)
        }
        self.variables = list(self._declare())
        self._world = World(variables=self.variables)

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
                names_player=_USER in str(given),
            )

    def after(self, greeting: Passage) -> Mapping[str, Value]:
        """The values that differ from the defaults once a greeting's blocks have applied."""
        state = self._world.initial_state()
        if (values := self._replacements.get(greeting.place.path)) is not None:
            emptied = (Set(v.id, values.get(v.id, _emptied(v))) for v in self.variables)
            state = state.apply(emptied, by="host").state
        for block in CARDS.UPDATE_BLOCK.finditer(greeting.text):
            if not (self.variables and block["tag"]):
                continue
            reply = parse_reply(
                self._with_names(CARDS.INITVAR_BLOCK.sub("", block[0])), self._world
            )
            outcome = state.apply(reply.effects, by="host")
            state = outcome.state
            errors = [each for each in reply.diagnostics if each.severity == "error"]
            for fault in (
                *errors,
                *(each for each in outcome.diagnostics if each.severity != "note"),
            ):
                message = phrase("one of its updates has a fault: {cause}", cause=fault.message)
                self._losses.add(greeting.place, message, span=_start_of(block))
        now = state.variables
        return {v.id: now[v.id] for v in self.variables if not same(now[v.id], v.default)}

    def _with_names(self, text: str) -> str:
        """The player's name is not known yet, so a chat fills that in when it opens."""
        return CARDS.CHAR_NAME.sub(lambda _: self._char, CARDS.USER_NAME.sub(_USER, text))

    def _read(self, passage: Passage) -> Values | None:
        """The state in a text. Raises `YuminaError` only past a limit."""
        start, end = 0, len(passage.text)
        if block := CARDS.INITVAR_BLOCK.search(passage.text):
            start, end = block.span("inside")
        if fenced := CARDS.FENCED.match(passage.text, start, end):
            start, end = fenced.span("inside")
        try:
            values = _decode(passage.text[start:end])
        except YuminaError as error:
            fault = error.diagnostics[0].moved(lambda at: Span(at.start + start, at.end + start))
            if fault.code == codes.LIMIT_EXCEEDED:
                place = passage.place
                raise YuminaError([place.diagnostic(fault)], place.document.source) from None
            self._losses.add(passage.place, fault.message, span=fault.span, gap=STATE_LOST)
            return None
        if _META in passage.text or _EXTENSIBLE in passage.text:
            message = phrase("the marks that say which keys may be added are left out")
            self._losses.add(passage.place, message, severity="note")
        values = self._cleaned(values)
        inside = values.pop(_ROOT) if isinstance(values.get(_ROOT), dict) else {}
        return {self._id(key, passage.place): each for key, each in (values | inside).items()}

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._cleaned(k): self._cleaned(v) for k, v in value.items() if k != _META}
        if isinstance(value, list):
            return [self._cleaned(item) for item in value if not _is_meta(item)]
        return self._with_names(value.translate(_AS_BRACES)) if isinstance(value, str) else value

    def _id(self, key: str, place: Place) -> str:
        id = key.replace(_USER, Settings().player_name)
        if id != key:
            message = phrase(
                "a variable's id cannot follow a persona, so it is `{id}`", id=excerpt(id)
            )
            self._losses.add(place, message)
        return id


def _start_of(block: re.Match[str]) -> Span:
    return Span(block.start(), block.end("tag") + 1)


def _decode(text: str) -> Values:
    """Lenient JSON, or else YAML. Raises `YuminaError`."""
    value = read_loose_json(text.strip()) if text.lstrip().startswith(("{", "[")) else None
    if value is None:
        value = read_yaml(CARDS.ANY_MACRO.sub(lambda found: found[0].translate(_AS_LETTERS), text))
    if not isinstance(value, dict | None):
        message = phrase("a starting state must be an object")
        raise YuminaError([Diagnostic(codes.INVALID_FIELD, message, Span(0, 0))])
    try:
        # A greeting's values lie this deep in a world file.
        values: Values = thaw(admit(value or {}, limits.NESTING - 4))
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
    properties: Values = {}
    for key, member in value.items() if isinstance(value, dict) else ():
        if key.startswith(_READ_ONLY_PREFIX):
            properties[key] = {"readOnly": True}
        elif inner := _read_only_keys(member):
            properties[key] = inner
    return {"properties": properties} if properties else None
