"""The parts of a file, nested: for an outline, and for folding."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from yumina.editor.file_fields import FILES, root_of
from yumina.editor.source import SourceAnalysis
from yumina.files.json_tree import JsonNode, read_tree
from yumina.reply import nodes as reply
from yumina.reply.parse import parse_reply_tree
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.messages import excerpt
from yumina.syntax.nodes import Node
from yumina.syntax.spans import LineIndex, Span
from yumina.template import nodes as template
from yumina.template.parser import parse_with

PartKind = Literal["list", "item", "block", "comment", "directive"]

_LABEL_KEYS = ("title", "name", "id", "entryId")
"""The members that may name an item of a JSON list, the best first."""

_DETAIL_KEYS = ("id", "type", "role", "conditionType")
_CONTAINERS = (template.Body, template.If, template.BlockTag, template.Withheld, template.MacroCall)
"""The template nodes that are no item themselves, but may have items inside."""


class OutlineItem(NamedTuple):
    """One part of a file, with the parts inside it. `head` is the piece of `span` that names it."""

    name: str
    kind: PartKind
    span: Span
    head: Span
    detail: str = ""
    children: tuple["OutlineItem", ...] = ()


def outline(source: SourceAnalysis) -> list[OutlineItem]:
    """A JSON file's lists and their items, a template's branches, or what a reply does."""
    text = source.text
    if source.kind in FILES:
        members = root_of(text, source.kind).children
        return [_of_list(each) for each in members if each.form == "array" and each.key.strip()]
    try:
        if source.kind == "template":
            return list(_of_template(parse_with(text, source.language.template_table), text))
        pieces = parse_reply_tree(text, source.schema, language=source.language).pieces
    except YuminaError:
        return []
    items = []
    for piece in pieces:
        if not isinstance(piece, reply.Story):
            kind: PartKind = "directive" if isinstance(piece, reply.EffectNode) else "comment"
            items.append(_named(kind, piece, piece.end, text))
    return items


def folds(source: SourceAnalysis) -> list[tuple[int, int]]:
    """The first and last line of each stretch that can fold. A closer's line stays in view."""
    spans: list[tuple[Span, bool]] = []  # each with whether it ends in a closing tag or bracket
    if source.kind in FILES:
        spans += [(each.span, True) for each in read_tree(source.text).walk() if each.children]
    else:
        waiting = outline(source)
        while waiting:
            item = waiting.pop()
            spans.append((item.span, item.kind == "block"))
            waiting += item.children
    lines = LineIndex(source.text)
    last_lines: dict[int, int] = {}  # of the folds that start on one line, the longest is kept
    for span, has_closer in spans:
        first, _ = lines.position(span.start)
        last, _ = lines.position(span.end)
        if has_closer:
            last -= 1
        last_lines[first] = max(last_lines.get(first, first), last)
    return sorted((first, last) for first, last in last_lines.items() if first < last)


def _of_list(node: JsonNode) -> OutlineItem:
    head = node.key_span or node.span
    items = tuple(
        _of_item(index, item) for index, item in enumerate(node.children) if item.form == "object"
    )
    return OutlineItem(
        node.key, "list", Span(head.start, node.end), head, str(len(node.children)), items
    )


def _of_item(index: int, node: JsonNode) -> OutlineItem:
    label = next((each for each in map(node.get, _LABEL_KEYS) if each.text.strip()), None)
    name = label.text if label else str(index)
    details = (each.text for each in map(node.get, _DETAIL_KEYS) if each.text not in ("", name))
    head = label.span if label else Span(node.start, node.start + 1)
    return OutlineItem(_one_line(name), "item", node.span, head, _one_line(", ".join(details)))


def _of_template(node: Node, text: str) -> Iterator[OutlineItem]:
    if isinstance(node, template.Comment):
        yield _named("comment", node, node.end, text)
    elif isinstance(node, template.Branch | template.When):
        body = node.body if isinstance(node, template.Branch) else node.preamble
        inner = node.children() if isinstance(node, template.When) else [body]
        parts = tuple(part for child in inner for part in _of_template(child, text))
        yield _named("block", node, body.start, text)._replace(children=parts)
    elif isinstance(node, _CONTAINERS):
        for child in node.children():
            yield from _of_template(child, text)


def _named(kind: PartKind, node: Node, head_end: int, text: str) -> OutlineItem:
    """An item that is named by the node's own text, as far as `head_end`."""
    name = _one_line(text[node.start : head_end]) or "…"
    return OutlineItem(name, kind, node.span, Span(node.start, head_end))


def _one_line(text: str) -> str:
    return excerpt(" ".join(text.split()))
