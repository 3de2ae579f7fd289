"""Changes to a text."""

from collections.abc import Iterable
from typing import NamedTuple

from yumina.syntax.spans import Span


class Edit(NamedTuple):
    span: Span
    text: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """The edits are in source order, and none overlaps another."""
    parts, position = list[str](), 0
    for span, new in edits:
        parts += text[position : span.start], new
        position = span.end
    return "".join(parts) + text[position:]
