"""Finding the texts of a file that are in one of our languages, even while it is half typed."""

from collections.abc import Iterator
from typing import NamedTuple

from yumina.check.kinds import FileKind
from yumina.editor.file_fields import FILES, fields_in
from yumina.files.documents import StringMap
from yumina.files.json_tree import JsonNode
from yumina.files.records import Holds
from yumina.syntax.literals import write_json
from yumina.syntax.spans import Span, TextEdit


class Region(NamedTuple):
    """A text in one of our languages: a whole file, or a string in a JSON file.

    `string` maps its offsets into that file, and `node` is the member whose value or key it is.
    """

    text: str
    holds: Holds
    string: StringMap | None = None
    node: JsonNode | None = None

    @property
    def has_tags(self) -> bool:
        return self.holds in ("template", "injection")

    @property
    def has_directives(self) -> bool:
        """A template may teach them."""
        return self.has_tags or self.holds == "reply"

    def to_file(self, span: Span) -> Span:
        return span if self.string is None else self.string.to_file(span)

    def escape(self, text: str) -> str:
        """Text as its file must spell it."""
        return text if self.string is None else write_json(text)[1:-1]

    def edit_in_file(self, edit: TextEdit) -> TextEdit:
        return TextEdit(self.to_file(edit.span), self.escape(edit.text))


def regions(source: str, kind: FileKind, at: int | None = None) -> Iterator[Region]:
    """All the regions of a file in source order, or only those near an offset."""
    if kind not in FILES:
        yield Region(source, "template" if kind == "template" else "reply")
        return
    for node, field in fields_in(source, kind, at):
        holds, text = field.held_by(node), node
        if holds == "template" and not field.types and node.form == "object":
            text = node.get("content")  # an injected directive, with its options
        if holds and text.form == "string":
            yield Region(text.text, holds, StringMap(source, text.span), text)
        for member in node.children if field.keys_hold else ():
            if field.keys_hold and (key := member.key_span) and source[key.start] == '"':
                yield Region(member.key, field.keys_hold, StringMap(source, key), member)


def region_at(source: str, kind: FileKind, offset: int) -> tuple[Region, int] | None:
    """The region under a cursor, and the cursor's offset in its text."""
    for region in regions(source, kind, offset):
        whole = region.to_file(Span(0, len(region.text)))
        if whole.start <= offset <= whole.end:
            return region, offset if region.string is None else region.string.to_value(offset)
    return None
