"""Finding the marks that open and close blocks.

A mark is an angle tag (`<think>`), a fixed delimiter (`[THINK]`), or a model's special token
(`<|im_end|>`). The scanner and the readers of blocks ask for them.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from yumina.reply.cursor import Cursor
from yumina.reply.grammars import MARKS
from yumina.reply.table import LONGEST_UNLISTED_NAME, Role

_SYNONYMS = {"thinking": "think", "game_state": "game-state"}

ANY_REASONING = ""
"""The name of a block that any closer of reasoning ends: a prompt or a special token opened it."""


class Mark(NamedTuple):
    """A mark that was found in a reply. A block's opener and its closers share a `name`."""

    role: Role
    name: str
    closes: bool
    attributes: str
    start: int
    end: int


def mark_at(cursor: Cursor, start: int, analysis: str = "") -> Mark | None:
    """The mark at `start`, if any. One that stands alone in quotes or backticks is story.

    `analysis` is the name of an unknown tag that is to count as a mark with the role `analysis`.
    """
    mark = _angle_tag_at(cursor, start, analysis)
    if mark is None:
        mark = _delimiter_at(cursor, start)
        token = _token_at(cursor, start)
        if token and (mark is None or token.end > mark.end):  # the longer of the two wins
            mark = token
    return None if mark is None or cursor.is_quoted(start, mark.end, or_is_code=True) else mark


def marks_from(
    cursor: Cursor, position: int, stop: int, first_characters: str, analysis: str = ""
) -> Iterator[Mark]:
    """Each mark that starts between `position` and `stop` with one of the `first_characters`."""
    source, search = cursor.source, _any_of(first_characters).search
    while True:
        if len(first_characters) == 1:  # far quicker than a regex
            position = source.find(first_characters, position, stop)
        else:
            found = search(source, position, stop)
            position = found.start() if found else -1
        if position < 0:
            return
        if mark := mark_at(cursor, position, analysis):
            yield mark
        position += 1


def address_at(cursor: Cursor, start: int) -> Mark | None:
    """The mark for a recipient, such as ` to=self<|message|>`, at the start of a reply.

    A reply may begin so if its prompt ended in the name of the role.
    """
    found = cursor.match(MARKS.ADDRESSED, start)
    if found is None:
        return None
    return _mark_of_token("", "", found["recipient"], start, found.end())


@lru_cache(maxsize=64)
def _any_of(characters: str) -> re.Pattern[str]:
    return re.compile(f"[{re.escape(characters)}]")


def _angle_tag_at(cursor: Cursor, start: int, analysis: str) -> Mark | None:
    found = MARKS.TAG.match(cursor.source, start)
    if found is None:
        if cursor.growing and _may_become_tag(cursor, start):
            cursor.wait(start)
        return None
    name = name_of(found)
    role = cursor.vocabulary.table.role_of(name)
    if role is None:
        if not analysis or name != analysis:
            return None
        role = "analysis"
    closes = found["slash"] != ""
    if name not in cursor.vocabulary.table.angle_roles and role == "reasoning":
        closes = closes or MARKS.NAMES_AN_END.search(name) is not None  # `<end_of_thought>`
    return Mark(role, name, closes, found["attributes"], start, found.end())


def name_of(tag: re.Match[str]) -> str:
    """The name by which an angle tag pairs with others.

    `<mm:think>`, `<think:open>` and `<thinking>` are all `think`, so each can close the others.
    """
    name = tag["name"].casefold()
    if len(name) <= LONGEST_UNLISTED_NAME:
        name = next(filter(MARKS.THINKING_WORD.fullmatch, MARKS.NAMESPACE_END.split(name)), name)
    return _SYNONYMS.get(name, name)


def _may_become_tag(cursor: Cursor, start: int) -> bool:
    """Whether more text could make what stands at `start` an angle tag that is a mark."""
    begun = MARKS.TAG_START.match(cursor.source, start)
    if begun is None:
        return False
    table = cursor.vocabulary.table
    if begun.end() < len(cursor.source):
        return table.role_of(name_of(begun)) is not None and cursor.is_unfinished(start, MARKS.TAG)
    name = begun["name"].casefold()
    is_short = len(name) <= LONGEST_UNLISTED_NAME
    return is_short or any(known.startswith(name) for known in table.angle_roles)


def _token_at(cursor: Cursor, start: int) -> Mark | None:
    """The mark for a special token, with any name of a role or a section that follows it."""
    if (token := cursor.match(MARKS.TOKEN, start)) is None:
        return None
    source = cursor.source
    end = token.end()
    section = ""
    recipient = None
    if cursor.is_unfinished(end, MARKS.LABELLED):
        cursor.wait(start)
    label = MARKS.LABELLED.match(source, end) or MARKS.SECTION.fullmatch(source, end)
    next_token = label.groupdict().get("token") if label else None
    if label and (label["section"] or (label["recipient"] and next_token)):
        section = label["section"]
        end = max(label.end("section"), label.end("recipient"))
        if next_token:
            recipient = label["recipient"]
            if MARKS.PARTING_TOKEN.fullmatch(next_token):
                end = label.end()
    name = token[0][2:-2].casefold()  # without `<|` and `|>`
    return _mark_of_token(name, section, recipient, start, end)


def _mark_of_token(name: str, section: str, recipient: str | None, start: int, end: int) -> Mark:
    """The mark for a special token. Its name, its section or its recipient tells its role."""
    is_own = recipient == MARKS.spell("OWN_RECIPIENT")
    is_answer = bool(
        MARKS.NAMES_THE_ANSWER.search(f"{name} {section}") or (recipient and not is_own)
    )
    closes = MARKS.NAMES_AN_END.search(name) is not None
    names_thinking = MARKS.NAMES_THINKING.search(name if is_answer else f"{name} {section}")
    # A turn of the player's that the model has made up is no more story than its thinking is.
    is_invented = section == MARKS.spell("PLAYER_ROLE") and not closes
    if names_thinking or is_own or is_invented:
        return Mark("reasoning", ANY_REASONING, closes, "", start, end)
    return Mark("marker", name, closes or is_answer, "", start, end)


def _delimiter_at(cursor: Cursor, start: int) -> Mark | None:
    source, table = cursor.source, cursor.vocabulary.table
    for text, role, name, closes in table.delimiters.get(source[start : start + 2], ()):
        if source.startswith(text, start):
            return Mark(role, name, closes, "", start, start + len(text))
        if cursor.growing and text.startswith(source[start : start + len(text)]):
            cursor.wait(start)
    return None
