"""Finding the marks that open and close blocks: angle tags, fixed delimiters and special tokens."""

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
    """`name` is the same for a block's opener and for whatever may close it."""

    role: Role
    name: str
    closes: bool
    attributes: str
    start: int
    end: int


def mark_at(cursor: Cursor, start: int, analysis: str = "") -> Mark | None:
    """One that stands alone in quotes or backticks is story. A tag named `analysis` marks one."""
    mark = _angle_tag_at(cursor, start, analysis)
    if mark is None:
        mark, token = _delimiter_at(cursor, start), _token_at(cursor, start)
        mark = token if token and (mark is None or token.end > mark.end) else mark
    return None if mark is None or cursor.is_quoted(start, mark.end, or_is_code=True) else mark


def marks_from(
    cursor: Cursor, position: int, stop: int, first_characters: str, analysis: str = ""
) -> Iterator[Mark]:
    source, search = cursor.source, _any_of(first_characters).search
    while True:
        if len(first_characters) == 1:  # far quicker than a regex
            position = source.find(first_characters, position, stop)
        else:
            position = found.start() if (found := search(source, position, stop)) else -1
        if position < 0:
            return
        if mark := mark_at(cursor, position, analysis):
            yield mark
        position += 1


def address_at(cursor: Cursor, start: int) -> Mark | None:
    """The recipient with which a reply may begin, if its prompt ended in the role."""
    found = cursor.match(MARKS.ADDRESSED, start)
    return found and _mark_of_token("", "", found["recipient"], start, found.end())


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
    role = cursor.vocabulary.table.role_of(name) or ("analysis" if name == analysis != "" else None)
    if role is None:
        return None
    closes = found["slash"] != ""
    if name not in cursor.vocabulary.table.angle_roles and role == "reasoning":
        closes = closes or MARKS.NAMES_AN_END.search(name) is not None  # `<end_of_thought>`
    return Mark(role, name, closes, found["attributes"], start, found.end())


def name_of(tag: re.Match[str]) -> str:
    """`<mm:think>` and `<think:open>` are `think`, and so any of the three closes the others."""
    name = tag["name"].casefold()
    if len(name) <= LONGEST_UNLISTED_NAME:
        name = next(filter(MARKS.THINKING_WORD.fullmatch, MARKS.NAMESPACE_END.split(name)), name)
    return _SYNONYMS.get(name, name)


def _may_become_tag(cursor: Cursor, start: int) -> bool:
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
    """A special token, with the name of a role or a section that follows it."""
    if (token := cursor.match(MARKS.TOKEN, start)) is None:
        return None
    source, end, section, recipient = cursor.source, token.end(), "", None
    if cursor.is_unfinished(end, MARKS.LABELLED):
        cursor.wait(start)
    label = MARKS.LABELLED.match(source, end) or MARKS.SECTION.fullmatch(source, end)
    after = label and label.groupdict().get("token")
    if label and (label["section"] or (label["recipient"] and after)):
        section, recipient = label["section"], after and label["recipient"]
        end = max(label.end("section"), label.end("recipient"))
        end = label.end() if after and MARKS.PARTING_TOKEN.fullmatch(after) else end
    return _mark_of_token(token[0][2:-2].casefold(), section, recipient, start, end)


def _mark_of_token(name: str, section: str, recipient: str | None, start: int, end: int) -> Mark:
    """A token's kind is told by its name, by its section's, or by whom it addresses."""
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
