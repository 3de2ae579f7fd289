"""Opening a chat: choosing a greeting, setting the first state, and reading the greeting's text.

A greeting's macros are expanded, and then its directives are read. What the player has typed, such
as a persona's name, is masked in between, so that it can never become a directive.
"""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

import attrs

from yumina.files.values import FrozenDict, FrozenList, Value
from yumina.prompt.parts import PROMPTS
from yumina.prompt.texts import WorldTemplates
from yumina.reply.cursor import with_line_feeds
from yumina.reply.parse import Reply, parse_reply
from yumina.state.declarations import from_editor_value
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

_PERSONA_FREE = {
    macro.call for name, macro in STANDARD_MACROS.items() if not name.startswith("persona")
} - {STANDARD_MACROS["user"].call}
"""The functions of the standard macros that cannot print the persona."""
_COMPARED = 600
"""How many characters of a text are compared with a greeting, to recognise it."""
_LETTERS = range(0x13000, 0x1E900)
"""The code points of masks. A reply's grammar reads them as letters, and so as no syntax."""


def choose_greeting(world: World, choice: int | str) -> Entry | None:
    """The greeting with this index, id or name. Raises `ValueError` if there is none.

    The default choice, 0, gives `None` in a world that has no greeting.
    """
    greetings = world.greetings
    if isinstance(choice, str):
        for entry in greetings:
            if choice in (entry.id, entry.name):
                return entry
    elif 0 <= choice < len(greetings):
        return greetings[choice]
    if choice == 0:
        return None
    raise ValueError(f"the world has {len(greetings)} greeting(s), and none is {choice!r}")


def starting_state(world: World, schema: Schema, greeting: Entry | None, player: str) -> State:
    """The state before any turn: the defaults, then the greeting's `initialVariables`.

    `player` is the name for `{{user}}`, in the variables that take it.
    """
    values = {id: each.default for id, each in world.variables.items() if each.names_player}
    if greeting is not None:
        for name, value in greeting.initial_variables.items():
            if (id := schema.names.resolve(name)) is not None:
                values[id] = from_editor_value(value, world.variables[id].type)
    writes = [
        Set(id, _with_player_name(value, player) if world.variables[id].names_player else value)
        for id, value in values.items()
    ]
    return greeted(State.initial(schema).apply(writes, by="host").state, world, greeting)


def _with_player_name(value: Value, player: str) -> Any:
    """A value with the player's name for each `{{user}}` in its strings and keys."""
    if isinstance(value, dict):
        return {
            _with_player_name(key, player): _with_player_name(member, player)
            for key, member in value.items()
        }
    if isinstance(value, list):
        return [_with_player_name(item, player) for item in value]
    return PROMPTS.USER_TAG.sub(lambda _: player, value) if isinstance(value, str) else value


def greeted(state: State, world: World, greeting: Entry | None) -> State:
    """A state that remembers its greeting, if anything in the world depends on which it was."""
    if greeting is None or not world.needs_greeting:
        return state
    return attrs.evolve(state, memory=state.memory.changed({"greetings": {greeting.id: True}}))


def recognise_greeting(world: World, text: str) -> Entry | None:
    """The greeting that a text was most likely rendered from."""
    by_start = {entry.content[:_COMPARED]: entry for entry in reversed(world.greetings)}
    matches = get_close_matches(text[:_COMPARED], by_start, n=1)
    return by_start[matches[0]] if matches else None


def read_greeting(
    world: World, entry: Entry, context: Context, report: Report, start: State
) -> Reply:
    """Render a greeting and parse it as a reply, with the player's text masked meanwhile.

    The player's text is the persona, and any text that variables have gained since the `start`.
    """
    index = next(n for n, each in enumerate(world.entries) if each is entry)
    path = "entries", index, "content"
    templates = world.derived(WorldTemplates)
    if not entry.reads_directives:
        text = templates.render(path, entry.content, context, report)
        return Reply(with_line_feeds(text).strip(), "", (), (), text, [])
    typed = set(attrs.astuple(context.persona) if context.persona else ())
    if context.state is not start:
        typed |= set(_texts_in(context.state.variables)).difference(_texts_in(start.variables))
    if not typed:
        return parse_reply(templates.render(path, entry.content, context, report), world)

    # Mask the output of each tag that has printed some typed text, as it is or as JSON.
    stretches = templates.stretches(path, entry.content, context, report)
    masks = _Masks("".join(each.text for each in stretches))
    spellings = []
    for text in filter(str.strip, typed):
        spellings += [_folded(text), _folded(write_json(text))]
    pieces = []
    for text, tag in stretches:
        may_be_typed = tag is not None and _may_print_player(tag) and not text.isdecimal()
        is_typed = may_be_typed and any(spelling in _folded(text) for spelling in spellings)
        pieces.append(masks.hide(text) if is_typed else text)
    reply: Reply = masks.reveal(parse_reply("".join(pieces), world))
    return reply


def _texts_in(value: Value) -> Iterator[str]:
    """Every string in a value, keys included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in (*value.keys(), *value.values()):
            yield from _texts_in(item)
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)


def _folded(text: str) -> str:
    """A text's letters and digits in one case, which `upper`, `lower` and `trim` do not change."""
    return "".join(filter(str.isalnum, text.upper().casefold()))


def _may_print_player(tag: Node) -> bool:
    """Whether a template's tag reads a variable, the persona or a host's macro."""
    macros = (each.macro for each in walk(tag) if isinstance(each, Read | Expansion))
    return any(macro is None or macro.call not in _PERSONA_FREE for macro in macros)


class _Masks:
    """Swaps texts for masks that no grammar reads as syntax, and swaps them back after parsing.

    A mask is a letter that the source does not use, which stands for one text. Filler makes it as
    long as that text, so that spans stay right.
    """

    def __init__(self, source: str) -> None:
        taken = set(source)
        self._unused = (letter for letter in map(chr, _LETTERS) if letter not in taken)
        self._filler = next(self._unused, "_")
        self._letters: dict[str, str] = {}
        self._texts = {ord(self._filler): ""}

    def hide(self, text: str) -> str:
        """The mask for a text."""
        if text not in self._letters:
            self._letters[text] = next(self._unused, self._filler)
            self._texts.setdefault(ord(self._letters[text]), text)
        return self._letters[text].ljust(len(text), self._filler)

    def reveal(self, value: Any) -> Any:
        """A copy of a parsed reply, or of any value inside one, with each mask's text put back."""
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
