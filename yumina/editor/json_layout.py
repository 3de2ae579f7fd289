"""Laying out a JSON file. Its keys, numbers and strings keep their order and their spelling."""

import re
from collections.abc import Iterator

from yumina.files.json_tree import JsonNode, read_tree

_WIDTH = 100
LINE_BREAK = re.compile(r"\r\n?|\n")


def line_break_of(text: str) -> str:
    """The first line break that a text uses, or a line feed if it has none."""
    first = LINE_BREAK.search(text)
    return first[0] if first else "\n"


def lay_out(source: str, indent: str = "  ") -> str:
    """Indent a JSON text, which must be valid. Its BOM and its kind of line break are kept.

    A container that is on one line stays so if it fits. Any other gets a line for each member.
    """
    bom = "\ufeff" if source.startswith("\ufeff") else ""
    line_break = line_break_of(source)
    lines = _lines(read_tree(source), source, indent, margin="", comma="")
    return bom + line_break.join(lines) + line_break


def _lines(node: JsonNode, source: str, indent: str, margin: str, comma: str) -> Iterator[str]:
    """The lines of a node. Each starts with `margin`, and the last ends with `comma`."""
    if not node.children or not LINE_BREAK.search(source, node.start, node.end):
        line = margin + _on_one_line(node, source) + comma
        if not node.children or len(line) <= _WIDTH:
            yield line
            return
    yield margin + _key(node, source) + source[node.start]
    for child in node.children:
        after = "" if child is node.children[-1] else ","
        yield from _lines(child, source, indent, margin + indent, after)
    yield margin + source[node.end - 1] + comma


def _on_one_line(node: JsonNode, source: str) -> str:
    if node.form in ("string", "word"):
        return _key(node, source) + source[node.start : node.end]
    inside = ", ".join([_on_one_line(child, source) for child in node.children])
    gap = " " if inside and node.form == "object" else ""
    return _key(node, source) + source[node.start] + gap + inside + gap + source[node.end - 1]


def _key(node: JsonNode, source: str) -> str:
    return source[node.key_span.start : node.key_span.end] + ": " if node.key_span else ""
