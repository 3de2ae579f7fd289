"""The styles in which a prompt can ask for writes, such as brackets, a patch or a tool call.

`STYLES` has the guide's wording for each value of `Settings.writes`, and how it spells effects.
"""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from yumina.reply.object_printer import members_for
from yumina.reply.printer import spell_as_patch, spell_effects
from yumina.reply.readers.object_members import NARRATIVE
from yumina.reply.table import ReplyTable
from yumina.state.effects import Effect
from yumina.state.host_effects import SetFace, SetSpeaker
from yumina.syntax.messages import phrase
from yumina.world.settings import WriteStyle

TOOL = "update_state"
"""The name of the tool that the style `tool` asks the model to call."""

Speller = Callable[[Sequence[Effect], ReplyTable], str]


class Style(NamedTuple):
    """One way of asking a model for writes.

    `opening` begins the guide. `forms` lists the operations for each type of variable, and
    `operations` makes a sentence of such a list. `examples` introduces the examples, and `spell`
    prints effects as the model should write them. Unless the style `is_inline`, its writes are no
    part of a reply's text.
    """

    opening: str
    operations: Callable[[str], str]
    forms: dict[str, str]
    examples: str
    spell: Speller
    is_inline: bool = True


def _in_brackets(effects: Sequence[Effect], table: ReplyTable) -> str:
    return " ".join(spell_effects(effects, table, skips_unspellable=True))


def _as_arguments(effects: Sequence[Effect], table: ReplyTable) -> str:
    return json.dumps(members_for(effects, table), ensure_ascii=False)


def as_object(story: str, effects: Sequence[Effect], table: ReplyTable) -> str:
    """Spell a whole reply, its story and its effects, as one JSON object."""
    opening = {effect.op: effect.name for effect in effects if isinstance(effect, SetSpeaker)}
    opening |= {effect.op: effect.face for effect in effects if isinstance(effect, SetFace)}
    members = {**opening, NARRATIVE: story, **members_for(effects, table)}
    return json.dumps(members, ensure_ascii=False)


_BRACKETS = Style(
    opening=phrase(
        "When the story changes the game's state, end your reply with one directive for "
        "each change, in square brackets. The player does not see them. "
        "These are the variables:"
    ),
    operations=lambda forms: phrase(
        "A directive is a variable's id, a colon, and one of these operations: {forms}.",
        forms=forms,
    ),
    forms={
        "number": "+5, -5, set 5",
        "string": 'set "…"',
        "boolean": "set true, set false",
        "json": 'push "…", delete "…", merge {"…": …}',
    },
    examples=phrase("Write directives like these, and only for what has really changed:"),
    spell=_in_brackets,
)
_OBJECT = Style(
    opening=phrase(
        "Answer with one JSON object and nothing else. Its `narrative` is the story, and its "
        "`stateChanges` lists each change to the game's state. These are the variables:"
    ),
    operations=lambda forms: phrase(
        "A `variableId` is an id or a dotted path. The operations are: {forms}.", forms=forms
    ),
    forms={
        "number": "add, subtract, set",
        "string": "set",
        "boolean": "set",
        "json": "push, delete, set",
    },
    examples=phrase("Write changes like these, and only for what has really changed:"),
    spell=lambda effects, table: as_object("…", effects, table),
)
STYLES: dict[WriteStyle, Style] = {
    "brackets": _BRACKETS,
    "patch": Style(
        opening=phrase(
            "When the story changes the game's state, end your reply with one JSON Patch block. "
            "The player does not see it. These are the variables:"
        ),
        operations=lambda forms: phrase(
            "A `path` starts with a variable's id. The operations are: {forms}.", forms=forms
        ),
        forms={
            "number": "delta, replace",
            "string": "replace",
            "boolean": "replace",
            "json": "insert, remove, replace",
        },
        examples=_OBJECT.examples,
        spell=spell_as_patch,
    ),
    "object": _OBJECT,
    "tool": _OBJECT._replace(
        opening=phrase(
            "After the story, call the tool `update_state` with each change to the game's state. "
            "Write no change in the story itself. These are the variables:"
        ),
        spell=_as_arguments,
        is_inline=False,
    ),
    "status": _BRACKETS._replace(
        opening=phrase("The game keeps a state. These are its variables:"),
    ),
    "none": _BRACKETS._replace(
        opening=phrase("The game keeps these variables itself. Follow them, and write only story:"),
        is_inline=False,
    ),
}
