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

    `holds` names the language, or the kind of id. For a JSON string, `text` is unescaped, `string`
    maps its offsets into the file, and `node` is the member whose value or key it is.
    """

    text: str
    holds: Holds
    string: StringMap | None = None
    node: JsonNode | None = None

    @property
    def has_tags(self) -> bool:
        """Whether the text is a template, of an entry or of an injection."""
        return self.holds in ("template", "injection")

    @property
    def has_directives(self) -> bool:
        """Whether directives may stand in the text: in a reply, or as a template's examples."""
        return self.has_tags or self.holds == "reply"

    def to_file(self, span: Span) -> Span:
        """Convert a span in `text` to a span in the file."""
        return span if self.string is None else self.string.to_file(span)

    def escape(self, text: str) -> str:
        """Text as its file must spell it."""
        return text if self.string is None else write_json(text)[1:-1]

    def edit_in_file(self, edit: TextEdit) -> TextEdit:
        """Convert an edit of `text` to an edit of the file."""
        return TextEdit(self.to_file(edit.span), self.escape(edit.text))


def regions(source: str, kind: FileKind, at: int | None = None) -> Iterator[Region]:
    """All the regions of a file in source order, or only those near the offset `at`."""
    if kind not in FILES:
        yield Region(source, "template" if kind == "template" else "reply")
        return
    for node, field in fields_in(source, kind, at):
        holds = field.held_by(node)
        text_node = node
        if holds == "template" and not field.types and node.form == "object":
            text_node = node.get("content")  # an injected directive, with its options
        if holds and text_node.form == "string":
            yield Region(text_node.text, holds, StringMap(source, text_node.span), text_node)
        if field.keys_hold:
            for member in node.children:
                key_span = member.key_span
                if key_span and source[key_span.start] == '"':
                    yield Region(member.key, field.keys_hold, StringMap(source, key_span), member)


def region_at(source: str, kind: FileKind, offset: int) -> tuple[Region, int] | None:
    """The region under a cursor, and the cursor's offset in its text."""
    for region in regions(source, kind, offset):
        whole = region.to_file(Span(0, len(region.text)))
        if whole.start <= offset <= whole.end:
            return region, offset if region.string is None else region.string.to_value(offset)
    return None
