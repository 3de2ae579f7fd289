"""Opening a chat: a greeting's macros are expanded, then its directives are read."""

from typing import Any

import attrs

from yumina.reply.reply import Reply, parse_reply
from yumina.state.values import FrozenDict, FrozenList
from yumina.syntax.diagnostics import Report
from yumina.template.context import Context
from yumina.world.entries import Entry
from yumina.world.world import World

# The player chooses a persona's text, so it must not be able to write a directive. While the reply
# is read, hieroglyphs stand in for the characters that could: they are letters, and as long.
_SYNTAX = '[]<"“”\\,，'
_STAND_INS = "".join(chr(0x13420 + offset) for offset in range(len(_SYNTAX)))
_HIDE, _REVEAL = str.maketrans(_SYNTAX, _STAND_INS), str.maketrans(_STAND_INS, _SYNTAX)


def choose_greeting(world: World, choice: int | str) -> Entry | None:
    greetings = world.greetings
    if isinstance(choice, str):
        chosen = [entry for entry in greetings if choice in (entry.id, entry.name)]
    else:
        chosen = list(greetings[choice : choice + 1]) if choice >= 0 else []
    if not chosen and choice != 0:
        raise ValueError(f"the world has {len(greetings)} greeting(s), and none is {choice!r}")
    return chosen[0] if chosen else None


def read_greeting(world: World, entry: Entry, context: Context, report: Report) -> Reply:
    persona = _translated(context.persona, _HIDE)
    hidden = attrs.evolve(context, persona=persona)
    source = world.lorebook.render(
        ("entries", entry.index, "content"), entry.content, hidden, report
    )
    reply = parse_reply(source, world)
    return reply if persona == context.persona else _translated(reply, _REVEAL)


def _translated(value: Any, table: dict[int, int]) -> Any:
    if isinstance(value, str):
        return value.translate(table)
    if isinstance(value, dict):
        return FrozenDict({k.translate(table): _translated(v, table) for k, v in value.items()})
    if type(value) in (tuple, FrozenList):
        return type(value)(_translated(item, table) for item in value)
    if attrs.has(type(value)):
        fields = (field for field in attrs.fields(type(value)) if field.init)
        return type(value)(**{f.alias: _translated(getattr(value, f.name), table) for f in fields})
    return value
