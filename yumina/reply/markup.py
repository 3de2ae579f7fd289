"""Finding the angle-bracket tags that the language knows."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from yumina.reply.scan import Scan
from yumina.syntax.grammar import Terminals
from yumina.syntax.partial import Incomplete, Prefixes

MARKUP = Terminals("markup")


@cache
def _tag_prefixes() -> Prefixes:
    return Prefixes(MARKUP.TAG.pattern)


class AngleTag(NamedTuple):
    role: str
    name: str
    closes: bool
    attributes: str
    start: int
    end: int


def tag_at(scan: Scan, start: int) -> AngleTag | None:
    source, roles = scan.source, scan.vocabulary.table.angle_roles
    found = MARKUP.TAG.match(source, start)
    if found is None:
        if scan.growing and _may_become_tag(source, start, roles):
            raise Incomplete(start)
        return None
    slash, name, attributes = found.groups()
    role, end = roles.get(name := name.casefold()), found.end()
    if role is None or (source[start - 1] == "`" and is_in_backticks(scan, start, end)):
        return None
    return tuple.__new__(AngleTag, (role, name, slash != "", attributes, start, end))


def is_in_backticks(scan: Scan, start: int, end: int) -> bool:
    if not scan.source.endswith("`", 0, start):
        return False
    if scan.growing and end == len(scan.source):
        raise Incomplete(start)
    return scan.source.startswith("`", end)


def _may_become_tag(source: str, start: int, roles: dict[str, str]) -> bool:
    begun = MARKUP.TAG_START.match(source, start)
    assert begun is not None
    name = begun["name"].casefold()
    if begun.end() == len(source):
        return any(known.startswith(name) for known in roles)
    return name in roles and _tag_prefixes().is_unfinished(source, start)


def tags_from(scan: Scan, position: int) -> Iterator[AngleTag]:
    while (position := scan.source.find("<", position)) >= 0:
        if tag := tag_at(scan, position):
            yield tag
        position += 1
