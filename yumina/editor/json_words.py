"""Hovers and completion for the keys of a JSON file, and for values that have few choices."""

from collections.abc import Iterator

from yumina.check.kinds import FileKind
from yumina.editor.choices import meaning_of
from yumina.editor.fields import Field
from yumina.editor.file_fields import fields_in
from yumina.editor.skeletons import complete_item
from yumina.editor.words import Completion, Symbol
from yumina.files.json_tree import JsonNode
from yumina.syntax.literals import write_json
from yumina.syntax.messages import TYPE_NAMES, either, phrase
from yumina.syntax.spans import Span


def _describe(field: Field, key: str) -> str:
    kinds = [TYPE_NAMES[each] for each in field.types.split()] or [phrase("any value")]
    takes = [f"`{each}`" for each in field.choices] if field.choices else kinds
    takes += [phrase("another")] * field.is_open
    text = phrase("{help}\n\nIt takes {values}.", help=field.help, values=either(takes))
    for choice in field.choices:
        meaning = meaning_of(key, choice)
        text = phrase("{text}\n`{choice}`: {meaning}", text=text, choice=choice, meaning=meaning)
    return text


def _key_of(node: JsonNode) -> str:
    """The key of a member, or of the list that holds an item."""
    return node.key if node.key_span or node.parent is None else node.parent.key


def field_at(source: str, kind: FileKind, offset: int) -> Symbol | None:
    """The key under a cursor, or the value if it is one of a few choices."""
    *_, (node, field) = fields_in(source, kind, offset)
    for span in (node.key_span, node.span if field.choices else None):
        if span and (field.help or field.choices) and span.start <= offset < span.end:
            return Symbol(span, "property", _describe(field, _key_of(node)))
    return None


def complete_field(source: str, kind: FileKind, offset: int) -> tuple[Span, list[Completion]]:
    """The span to replace, and the keys or values that could stand there."""
    cursor = Span(offset, offset)
    around = [
        (node, field)
        for node, field in fields_in(source, kind, offset)
        if node.form in ("object", "array") and node.start < offset
        if offset < node.end or source[node.end - 1] not in "}]"
    ]
    if not around:
        return cursor, []
    holder, field = around[-1]
    started = (each for each in holder.children[::-1] if (each.key_span or each).start < offset)
    last = next(started, None)
    if last and last.key_span and offset <= last.key_span.end:
        lacks_colon = last.start == last.key_span.end and last.form == "absent"
        return _replacing(source, last.key_span, offset, _keys(holder, field, last, lacks_colon))
    if last and last.form in ("string", "word") and last.start <= offset <= last.end:
        return _replacing(source, last.span, offset, _values(field.of(last), _key_of(last)))
    if last and (offset <= last.end or "," not in source[last.end : offset]):
        is_awaited = last.form == "absent" and source[last.start - 1] == ":"
        return cursor, list(_values(field.of(last), last.key)) if is_awaited else []
    if holder.form == "array":
        skeletons = complete_item(source, holder, offset)
        return cursor, [*_values(field.each, holder.key), *skeletons]
    return cursor, list(_keys(holder, field, None, True))


def _keys(
    holder: JsonNode, field: Field, typed: JsonNode | None, adds_colon: bool
) -> Iterator[Completion]:
    taken = {each.key for each in holder.children if each is not typed}
    for key, member in field.offered(holder).items():
        if key not in taken:
            yield Completion(write_json(key) + ": " * adds_colon, "property", member.help)


def _values(field: Field | None, key: str) -> Iterator[Completion]:
    if field and field.types == "boolean":
        yield Completion("true", "keyword", phrase("Yes."))
        yield Completion("false", "keyword", phrase("No."))
    for choice in field.choices if field else ():
        yield Completion(write_json(choice), "keyword", meaning_of(key, choice))


def _replacing(
    source: str, span: Span, offset: int, found: Iterator[Completion]
) -> tuple[Span, list[Completion]]:
    """A string that is never closed runs to its line's end, which is not all ours to replace."""
    written = source[span.start : span.end]
    if written.startswith('"') and not written[1:].endswith('"'):
        span = Span(span.start, offset)
    elif written.startswith('"') and offset == span.end:
        return span, []
    return span, list(found)
