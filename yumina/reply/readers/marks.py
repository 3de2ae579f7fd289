"""Finding the marks that open and close blocks: angle tags, and delimiters with a fixed text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from yumina.reply.cursor import Cursor
from yumina.reply.grammars import MARKS
from yumina.reply.table import Role

_SYNONYMS = {"thinking": "think", "game_state": "game-state"}
_LONGEST_PREFIXED_NAME = 30


class Mark(NamedTuple):
    """`name` is the same for a block's opener and for whatever may close it."""

    role: Role
    name: str
    closes: bool
    attributes: str
    start: int
    end: int


def mark_at(cursor: Cursor, start: int) -> Mark | None:
    """One that stands alone in quotes or backticks is story."""
    mark = _angle_tag_at(cursor, start) or _delimiter_at(cursor, start)
    return None if mark is None or cursor.is_quoted(start, mark.end, or_is_code=True) else mark


def marks_from(cursor: Cursor, position: int, stop: int, first_characters: str) -> Iterator[Mark]:
    source, search = cursor.source, _any_of(first_characters).search
    while True:
        if len(first_characters) == 1:  # far quicker than a regex
            position = source.find(first_characters, position, stop)
        else:
            position = found.start() if (found := search(source, position, stop)) else -1
        if position < 0:
            return
        if mark := mark_at(cursor, position):
            yield mark
        position += 1


@lru_cache(maxsize=64)
def _any_of(characters: str) -> re.Pattern[str]:
    return re.compile(f"[{re.escape(characters)}]")


def _angle_tag_at(cursor: Cursor, start: int) -> Mark | None:
    found = MARKS.TAG.match(cursor.source, start)
    if found is None:
        if cursor.growing and _may_become_tag(cursor, start):
            cursor.wait(start)
        return None
    name = _name_of(found)
    role = cursor.vocabulary.table.angle_roles.get(name)
    if role is None:
        return None
    return Mark(role, name, found["slash"] != "", found["attributes"], start, found.end())


def _name_of(tag: re.Match[str]) -> str:
    """Only `think` takes a prefix, as in `<mm:think>`."""
    name = tag["name"].casefold()
    name = _SYNONYMS.get(name, name)
    return "" if tag["prefix"] and name != "think" else name


def _may_become_tag(cursor: Cursor, start: int) -> bool:
    begun = MARKS.TAG_START.match(cursor.source, start)
    if begun is None:
        return False
    roles = cursor.vocabulary.table.angle_roles
    if begun.end() < len(cursor.source):
        return _name_of(begun) in roles and cursor.is_unfinished(start, MARKS.TAG)
    name = begun["name"].casefold()
    return len(name) <= _LONGEST_PREFIXED_NAME or any(known.startswith(name) for known in roles)


def _delimiter_at(cursor: Cursor, start: int) -> Mark | None:
    source, table = cursor.source, cursor.vocabulary.table
    for text, role, name, closes in table.delimiters.get(source[start : start + 2], ()):
        if source.startswith(text, start):
            return Mark(role, name, closes, "", start, start + len(text))
        if cursor.growing and text.startswith(source[start : start + len(text)]):
            cursor.wait(start)
    return None
