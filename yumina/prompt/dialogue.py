"""Splitting an entry of example dialogue into blocks of messages.

Headings and line breaks count only where the author wrote them, so a macro's value cannot start a
message.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

from yumina.prompt.parts import PROMPTS
from yumina.template.context import Context
from yumina.template.render_nodes import Read
from yumina.template.renderer import Stretch
from yumina.world.entries import ApiRole

_Line = list[Stretch]


def split_dialogue(
    rendered: Iterable[Stretch], context: Context
) -> Iterator[list[tuple[ApiRole, str]]]:
    for block in _blocks(rendered):
        lines = [spoken for line in block if (spoken := _spoken(line, context))[1]]
        turns = groupby(lines, key=lambda line: line[0])
        if messages := [(role, "\n".join(text for _, text in said)) for role, said in turns]:
            yield messages


def _blocks(rendered: Iterable[Stretch]) -> list[list[_Line]]:
    blocks: list[list[_Line]] = [[[]]]
    for stretch in rendered:
        if stretch.tag is not None:
            blocks[-1][-1].append(stretch)
            continue
        for number, text in enumerate(PROMPTS.EXAMPLE_START.split(stretch.text)):
            if number:
                blocks.append([[]])
            for line in text.splitlines(keepends=True):
                blocks[-1][-1].append(Stretch(line))
                if line.splitlines() != [line]:
                    blocks[-1].append([])
    return blocks


def _spoken(line: _Line, context: Context) -> tuple[ApiRole, str]:
    """Who says a line, and its text without the heading."""
    written = [_as_written(stretch) for stretch in line]
    heading = PROMPTS.SPEAKER.match("".join(written))
    role = _role_of(heading["name"].strip(), context) if heading else None
    skipped = heading.end() if heading and role else 0
    texts = []
    for stretch, source in zip(line, written, strict=True):
        if skipped < len(source):
            texts.append(stretch.text if stretch.tag else stretch.text[max(skipped, 0) :])
        skipped -= len(source)
    return role or "assistant", "".join(texts).strip()


def _as_written(stretch: Stretch) -> str:
    """What the author wrote for a stretch. Only a plain tag can be a name."""
    if stretch.tag is None:
        return stretch.text
    return stretch.tag.tag.written if isinstance(stretch.tag, Read) and stretch.tag.tag else "{{}}"


def _role_of(name: str, context: Context) -> ApiRole | None:
    player = (context.persona and context.persona.name) or context.user
    if name and (name in (player, context.user) or PROMPTS.USER_MACRO.fullmatch(name)):
        return "user"
    if name and (name == context.char or PROMPTS.CHAR_MACRO.fullmatch(name)):
        return "assistant"
    return None
