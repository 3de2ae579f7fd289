"""Finding the templates and replies in a file, even while its JSON is half typed."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from yumina.check.kinds import FileKind
from yumina.files.documents import StringMap
from yumina.syntax.spans import Span

_VALUE = r'"\s*:\s*(?P<string>"(?P<inside>(?>(?:[^"\\\n]+|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])*))"?)'
_FIELDS = {
    "library": re.compile('"(?P<key>template|condition)' + _VALUE),
    "world": re.compile('"(?P<key>content|behaviorRules|updateHints)' + _VALUE),
}


class Region(NamedTuple):
    """A text in one of our languages. `string` maps it into the JSON file that holds it, if any."""

    text: str
    has_tags: bool
    has_directives: bool
    string: StringMap | None = None

    @property
    def is_injection(self) -> bool:
        return self.string is not None and not self.has_directives

    @property
    def is_condition(self) -> bool:
        return not (self.has_tags or self.has_directives)

    def to_file(self, span: Span) -> Span:
        return span if self.string is None else self.string.to_file(span)


def regions(source: str, kind: FileKind, at: int | None = None) -> Iterator[Region]:
    """All the regions of a file, or only the one that holds an offset."""
    if kind not in _FIELDS:
        yield Region(source, kind == "template", kind == "reply")
        return
    for found in _FIELDS[kind].finditer(source):
        if at is None or found.start("inside") <= at <= found.end("inside"):
            text = json.loads(f'"{found["inside"]}"', strict=False)
            string = StringMap(source, Span(*found.span("string")))
            yield Region(text, found["key"] != "condition", kind == "world", string)


def region_at(source: str, kind: FileKind, offset: int) -> tuple[Region, int] | None:
    """The region under a cursor, and the cursor's offset in its text."""
    for region in regions(source, kind, offset):
        return region, offset if region.string is None else region.string.to_value(offset)
    return None
