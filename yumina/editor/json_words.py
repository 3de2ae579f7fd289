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
    """A field's hover: its help, the values that it takes, and what each choice means."""
    kinds = [TYPE_NAMES[each] for each in field.types.split()] or [phrase("any value")]
    takes = [f"`{each}`" for each in field.choices] if field.choices else kinds
    if field.is_open:
        takes.append(phrase("another"))
    text = phrase("{help}\n\nIt takes {values}.", help=field.help, values=either(takes))
    for choice in field.choices:
        meaning = meaning_of(key, choice)
        text = phrase("{text}\n`{choice}`: {meaning}", text=text, choice=choice, meaning=meaning)
    return text


def _key_of(node: JsonNode) -> str:
    """The key of a member, or of the list that holds an item."""
    return node.key if node.key_span or node.parent is None else node.parent.key


def field_at(source: str, kind: FileKind, offset: int) -> Symbol | None:
    """The symbol for the key under a cursor, or for the value if it is one of a few choices."""
    *_, (node, field) = fields_in(source, kind, offset)  # the innermost
    for span in (node.key_span, node.span if field.choices else None):
        if span and (field.help or field.choices) and span.start <= offset < span.end:
            return Symbol(span, "property", _describe(field, _key_of(node)))
    return None


def complete_field(source: str, kind: FileKind, offset: int) -> tuple[Span, list[Completion]]:
    """The span to replace, and the keys or values that could stand there."""
    cursor = Span(offset, offset)
    containers = [
        (node, field)
        for node, field in fields_in(source, kind, offset)
        if _encloses(node, source, offset)
    ]
    if not containers:
        return cursor, []
    holder, field = containers[-1]
    started = (each for each in holder.children[::-1] if (each.key_span or each).start < offset)
    last = next(started, None)  # the last member that starts before the cursor
    if last is not None:
        if last.key_span and offset <= last.key_span.end:  # in its key
            lacks_colon = last.start == last.key_span.end and last.form == "absent"
            keys = _keys(holder, field, typed=last, adds_colon=lacks_colon)
            return _replacing(source, last.key_span, offset, keys)
        if last.form in ("string", "word") and last.start <= offset <= last.end:  # in its value
            return _replacing(source, last.span, offset, _values(field.of(last), _key_of(last)))
        if offset <= last.end or "," not in source[last.end : offset]:  # before its comma
            awaits_value = last.form == "absent" and source[last.start - 1] == ":"
            values = list(_values(field.of(last), last.key)) if awaits_value else []
            return cursor, values
    # The cursor is where a new member may start.
    if holder.form == "array":
        skeletons = complete_item(source, holder, offset)
        return cursor, [*_values(field.each, holder.key), *skeletons]
    return cursor, list(_keys(holder, field, typed=None, adds_colon=True))


def _encloses(node: JsonNode, source: str, offset: int) -> bool:
    """Whether a node is a container with the cursor inside it. It need not be closed."""
    if node.form not in ("object", "array") or offset <= node.start:
        return False
    return offset < node.end or source[node.end - 1] not in "}]"


def _keys(
    holder: JsonNode, field: Field, typed: JsonNode | None, adds_colon: bool
) -> Iterator[Completion]:
    """The keys that an object does not have yet. `typed` is the member being typed, if any."""
    taken = {each.key for each in holder.children if each is not typed}
    suffix = ": " if adds_colon else ""
    for key, member in field.offered(holder).items():
        if key not in taken:
            yield Completion(write_json(key) + suffix, "property", member.help)


def _values(field: Field | None, key: str) -> Iterator[Completion]:
    if field is None:
        return
    if field.types == "boolean":
        yield Completion("true", "keyword", phrase("Yes."))
        yield Completion("false", "keyword", phrase("No."))
    for choice in field.choices:
        yield Completion(write_json(choice), "keyword", meaning_of(key, choice))


def _replacing(
    source: str, span: Span, offset: int, found: Iterator[Completion]
) -> tuple[Span, list[Completion]]:
    """The span to replace, and the completions, for a cursor in the key or value at `span`."""
    written = source[span.start : span.end]
    if written.startswith('"') and not written[1:].endswith('"'):
        # An unclosed string runs to the end of its line, and what follows the cursor must stay.
        span = Span(span.start, offset)
    elif written.startswith('"') and offset == span.end:  # after the closing quote
        return span, []
    return span, list(found)
