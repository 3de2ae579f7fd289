"""Opening a chat: a greeting's macros are expanded, then its directives are read."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

import attrs

from yumina.files.values import FrozenDict, FrozenList, Value
from yumina.prompt.parts import PROMPTS
from yumina.prompt.texts import Texts
from yumina.reply.cursor import with_line_feeds
from yumina.reply.parse import Reply, parse_reply
from yumina.state.declarations import as_editors_save
from yumina.state.effects import Set, Write
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.syntax.diagnostics import Report
from yumina.syntax.literals import write_json
from yumina.syntax.nodes import Node, walk
from yumina.template.context import Context
from yumina.template.macros import STANDARD_MACROS
from yumina.template.render_nodes import Expansion, Read
from yumina.world.entries import Entry
from yumina.world.world import World

_PERSONA_FREE = {m.call for name, m in STANDARD_MACROS.items() if not name.startswith("persona")}
_PERSONA_FREE -= {STANDARD_MACROS["user"].call}
_COMPARED = 600
_LETTERS = range(0x13000, 0x1E900)
"""What a reply's grammar reads as letters, and so as no syntax."""


def choose_greeting(world: World, choice: int | str) -> Entry | None:
    greetings = world.greetings
    if isinstance(choice, str):
        chosen = [entry for entry in greetings if choice in (entry.id, entry.name)]
    else:
        chosen = list(greetings[choice : choice + 1]) if choice >= 0 else []
    if not chosen and choice != 0:
        raise ValueError(f"the world has {len(greetings)} greeting(s), and none is {choice!r}")
    return chosen[0] if chosen else None


def starting_state(world: World, schema: Schema, greeting: Entry | None, player: str) -> State:
    values = {id: each.default for id, each in world.variables.items() if each.names_player}
    for name, value in greeting.initial_variables.items() if greeting else ():
        if (id := schema.names.resolve(name)) is not None:
            values[id] = as_editors_save(value, world.variables[id].type)
    writes = [
        Set(id, _naming(value, player) if world.variables[id].names_player else value)
        for id, value in values.items()
    ]
    return greeted(State.initial(schema).apply(writes, by="host").state, world, greeting)


def _naming(value: Value, player: str) -> Any:
    """A value with the player's name for each `{{user}}` in its strings and keys."""
    if isinstance(value, dict):
        return {_naming(key, player): _naming(member, player) for key, member in value.items()}
    if isinstance(value, list):
        return [_naming(item, player) for item in value]
    return PROMPTS.USER_TAG.sub(lambda _: player, value) if isinstance(value, str) else value


def greeted(state: State, world: World, greeting: Entry | None) -> State:
    """A state remembers its greeting only where something depends on it."""
    if greeting is None or not world.needs_greeting:
        return state
    return attrs.evolve(state, memory=state.memory.changed({"greetings": {greeting.id: True}}))


def recognise_greeting(world: World, text: str) -> Entry | None:
    """The greeting that a text was most likely rendered from."""
    by_start = {entry.content[:_COMPARED]: entry for entry in reversed(world.greetings)}
    return next((by_start[each] for each in get_close_matches(text[:_COMPARED], by_start, 1)), None)


def read_greeting(
    world: World, entry: Entry, context: Context, report: Report, start: State
) -> Reply:
    """The player's text is masked while the directives are read.

    That is the persona, and any text that variables have gained since the `start`.
    """
    path = "entries", next(n for n, each in enumerate(world.entries) if each is entry), "content"
    if not entry.reads_directives:
        text = world.derived(Texts).render(path, entry.content, context, report)
        return Reply(with_line_feeds(text).strip(), "", (), (), text, [])
    typed = set(attrs.astuple(context.persona) if context.persona else ())
    if context.state is not start:
        typed |= set(_texts_in(context.state.variables)).difference(_texts_in(start.variables))
    if not typed:
        return parse_reply(world.derived(Texts).render(path, entry.content, context, report), world)
    stretches = world.derived(Texts).stretches(path, entry.content, context, report)
    masks = _Masks("".join(each.text for each in stretches))
    texts = filter(str.strip, typed)
    own = [_plain(spelling) for text in texts for spelling in (text, write_json(text))]
    pieces = []
    for text, tag in stretches:
        may_be_own = tag is not None and _may_print_player(tag) and not text.isdecimal()
        is_own = may_be_own and any(each in _plain(text) for each in own)
        pieces.append(masks.hide(text) if is_own else text)
    reply: Reply = masks.reveal(parse_reply("".join(pieces), world))
    return reply


def _texts_in(value: Value) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _plain(text: str) -> str:
    """What is left of a text after `upper`, `lower` or `trim`."""
    return "".join(filter(str.isalnum, text.upper().casefold()))


def _may_print_player(tag: Node) -> bool:
    macros = (each.macro for each in walk(tag) if isinstance(each, Read | Expansion))
    return any(macro is None or macro.call not in _PERSONA_FREE for macro in macros)


class _Masks:
    """A mask is a letter that stands for a text, then filler to make it as long as the text."""

    def __init__(self, source: str) -> None:
        taken = set(source)
        self._unused = (letter for letter in map(chr, _LETTERS) if letter not in taken)
        self._filler = next(self._unused, "_")
        self._letters: dict[str, str] = {}
        self._texts = {ord(self._filler): ""}

    def hide(self, text: str) -> str:
        if text not in self._letters:
            self._letters[text] = next(self._unused, self._filler)
            self._texts.setdefault(ord(self._letters[text]), text)
        return self._letters[text].ljust(len(text), self._filler)

    def reveal(self, value: Any) -> Any:
        if isinstance(value, str):
            text = value.translate(self._texts)
            return value if text == value else text
        if isinstance(value, dict):
            return FrozenDict({self.reveal(k): self.reveal(v) for k, v in value.items()})
        if type(value) in (tuple, FrozenList):
            return type(value)(map(self.reveal, value))
        if isinstance(value, Write) and self.reveal(value.path[0]) != value.path[0]:
            value = attrs.evolve(value, path=("{{persona}}", *value.path[1:]))  # names no variable
        if attrs.has(type(value)):
            fields = (field for field in attrs.fields(type(value)) if field.init)
            return type(value)(**{f.alias: self.reveal(getattr(value, f.name)) for f in fields})
        return value
