"""The one left-to-right pass over a reply. Story is skipped with `str.find`, never tokenised."""

import re

from yumina.reply.brackets import read_bracket
from yumina.reply.hidden import read_block, read_hidden_tag
from yumina.reply.markup import tag_at
from yumina.reply.patches import read_patch_tag, take_plain_block
from yumina.reply.quick import take_directives
from yumina.reply.scan import Scan
from yumina.reply.shapes import read_shape
from yumina.syntax.partial import Incomplete


def run(scan: Scan, position: int = 0) -> tuple[int, re.Pattern[str] | None]:
    """Scan to the end. A growing text may stop sooner: returns where, and what it waits for."""
    source, size = scan.source, len(scan.source)
    if scan.open_block is not None:
        position = read_block(scan, position, position)
    upcoming = {}
    for character in scan.vocabulary.table.other_openers:
        if character in source:
            upcoming[character] = -1
    bracket, other = -1, -1 if upcoming else size
    while scan.open_block is None:
        if other < position:
            other = _next_other(source, position, upcoming)
        if bracket < position:
            bracket = source.find("[", position)
        if 0 <= bracket < other and scan.quick and bracket + scan.offset >= scan.failed_until:
            bracket = take_directives(scan, bracket, other)
        if bracket < 0:
            if other == size:
                return size, None
            bracket = size
        if other < size and scan.cuts and scan.cuts[-1][1] > other:
            position = scan.cuts[-1][1]  # that character was inside a directive
            continue
        start = bracket if bracket < other else other
        if start == size:
            return size, None
        try:
            position = read_bracket(scan, start) if start == bracket else _read_other(scan, start)
        except Incomplete as unfinished:
            scan.failing_until = scan.failed_until
            scan.shapes_reading_until = scan.shapes_read_until
            return start, unfinished.until
        scan.failed_until, scan.shapes_read_until = scan.failing_until, scan.shapes_reading_until
    return position, None


def _next_other(source: str, position: int, upcoming: dict[str, int]) -> int:
    """The next place where a piece other than a bracket can start."""
    nearest = size = len(source)
    for character, at in upcoming.items():
        if at < position:
            at = source.find(character, position)
            at = upcoming[character] = size if at < 0 else at
        if at < nearest:
            nearest = at
    return nearest


def _read_other(scan: Scan, start: int) -> int:
    tag = tag_at(scan, start) if scan.source[start] == "<" else None
    if tag is None or tag.role == "analysis":
        return read_shape(scan, start) or start + 1
    if tag.role == "reasoning" or tag.role == "echo":
        return read_hidden_tag(scan, tag)
    return (scan.quick and take_plain_block(scan, start)) or read_patch_tag(scan, tag)
