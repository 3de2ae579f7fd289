"""Splitting an entry of example dialogue into blocks of messages, for `frame.py`.

Headings such as `{{user}}:` and line breaks count only where the author wrote them, so a macro's
value cannot start a message.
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
    """Yield the messages of each example in a rendered entry, each as a role and a text."""
    for block in _blocks(rendered):
        spoken = [_spoken(line, context) for line in block]
        lines = [(role, text) for role, text in spoken if text]
        runs_by_role = groupby(lines, key=lambda line: line[0])
        messages = [(role, "\n".join(text for _, text in run)) for role, run in runs_by_role]
        if messages:
            yield messages


def _blocks(rendered: Iterable[Stretch]) -> list[list[_Line]]:
    """Cut rendered text into examples at each `<START>`, and each example into lines."""
    blocks: list[list[_Line]] = [[[]]]  # `blocks[-1][-1]` is the line that is being gathered
    for stretch in rendered:
        if stretch.tag is not None:
            blocks[-1][-1].append(stretch)
            continue
        for number, text in enumerate(PROMPTS.EXAMPLE_START.split(stretch.text)):
            if number:
                blocks.append([[]])
            for line in text.splitlines(keepends=True):
                blocks[-1][-1].append(Stretch(line))
                if line.splitlines() != [line]:  # it ends in a line break
                    blocks[-1].append([])
    return blocks


def _spoken(line: _Line, context: Context) -> tuple[ApiRole, str]:
    """Who says a line, and its text without the heading."""
    written = [_as_written(stretch) for stretch in line]
    heading = PROMPTS.SPEAKER.match("".join(written))
    role = _role_of(heading["name"].strip(), context) if heading else None
    skipped = heading.end() if heading and role else 0  # how much of the heading is still ahead
    texts = []
    for stretch, source in zip(line, written, strict=True):
        if skipped < len(source):
            texts.append(stretch.text if stretch.tag else stretch.text[max(skipped, 0) :])
        skipped -= len(source)
    return role or "assistant", "".join(texts).strip()


def _as_written(stretch: Stretch) -> str:
    """What the author wrote for a stretch. A tag that cannot be a name is given as `{{}}`."""
    if stretch.tag is None:
        return stretch.text
    node = stretch.tag
    if isinstance(node, Read) and node.tag:
        return node.tag.written
    return "{{}}"


def _role_of(name: str, context: Context) -> ApiRole | None:
    """The role of the speaker that a heading names, or `None` if it names neither."""
    if not name:
        return None
    is_persona = context.persona is not None and name == context.persona.name
    if is_persona or name == context.user or PROMPTS.USER_MACRO.fullmatch(name):
        return "user"
    if name == context.char or PROMPTS.CHAR_MACRO.fullmatch(name):
        return "assistant"
    return None
