"""Laying out a JSON file. Its keys, numbers and strings keep their order and their spelling."""

import re
from collections.abc import Iterator

from yumina.files.json_tree import JsonNode, read_tree

_WIDTH = 100
LINE_BREAK = re.compile(r"\r\n?|\n")


def line_break_of(text: str) -> str:
    first = LINE_BREAK.search(text)
    return first[0] if first else "\n"


def lay_out(source: str, indent: str = "  ") -> str:
    """A container that is on one line stays so if it fits. Any other gets a line for each member.

    `source` must be valid JSON. Its BOM and its kind of line break are kept.
    """
    mark, line_break = "\ufeff" * source.startswith("\ufeff"), line_break_of(source)
    lines = _lines(read_tree(source), source, indent, "", "")
    return mark + line_break.join(lines) + line_break


def _lines(node: JsonNode, source: str, indent: str, margin: str, comma: str) -> Iterator[str]:
    if not node.children or not LINE_BREAK.search(source, node.start, node.end):
        line = margin + _on_one_line(node, source) + comma
        if not node.children or len(line) <= _WIDTH:
            yield line
            return
    yield margin + _key(node, source) + source[node.start]
    for child in node.children:
        after = "," * (child is not node.children[-1])
        yield from _lines(child, source, indent, margin + indent, after)
    yield margin + source[node.end - 1] + comma


def _on_one_line(node: JsonNode, source: str) -> str:
    if node.form in ("string", "word"):
        return _key(node, source) + source[node.start : node.end]
    inside = ", ".join([_on_one_line(child, source) for child in node.children])
    gap = " " * bool(inside and node.form == "object")
    return _key(node, source) + source[node.start] + gap + inside + gap + source[node.end - 1]


def _key(node: JsonNode, source: str) -> str:
    return source[node.key_span.start : node.key_span.end] + ": " if node.key_span else ""
