"""Splitting an entry of example dialogue into blocks of messages.

Headings are found in what the author wrote, and swapped for marks as long as they are. So a macro's
value cannot start a message, a block may span several, and a fault keeps its place.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from random import SystemRandom

from yumina.prompt.parts import PROMPTS
from yumina.template.context import Context
from yumina.world.entries import ApiRole

_PRIVATE_USE = range(0xF0000, 0xFFFFE)
_START, _USER, _CHAR = ("".join(map(chr, SystemRandom().sample(_PRIVATE_USE, 2))) for _ in range(3))


def with_marks(source: str, context: Context) -> str:
    player = (context.persona and context.persona.name) or context.user

    def mark(heading: re.Match[str]) -> str:
        name = heading["name"].strip()
        if name and (name in (player, context.user) or PROMPTS.USER_MACRO.fullmatch(name)):
            return _USER.ljust(len(heading[0]))
        if name and (name == context.char or PROMPTS.CHAR_MACRO.fullmatch(name)):
            return _CHAR.ljust(len(heading[0]))
        return heading[0]

    source = PROMPTS.EXAMPLE_START.sub(lambda start: _START.ljust(len(start[0]) - 1) + "\n", source)
    return PROMPTS.SPEAKER.sub(mark, source)


def split_dialogue(rendered: str) -> Iterator[list[tuple[ApiRole, str]]]:
    for block in rendered.split(_START):
        lines = [line for each in block.splitlines() if (line := _spoken(each))[1]]
        turns = groupby(lines, key=lambda line: line[0])
        if messages := [(role, "\n".join(text for _, text in said)) for role, said in turns]:
            yield messages


def _spoken(line: str) -> tuple[ApiRole, str]:
    text = line.replace(_USER, "").replace(_CHAR, "").strip()
    return "user" if _USER in line else "assistant", text
