r"""Reading a "dressed" directive, which is one that a model put Markdown on: `\[**hp**: –5\]`.

The marks are dropped from a copy of the bracket, the copy is read as usual, and its nodes are
moved back to where their text stood.
"""

from collections.abc import Callable
from typing import Any

import attrs

from yumina.reply.cursor import Cursor, Piece
from yumina.reply.grammars import BRACKETS
from yumina.reply.nodes import EffectNode, Unquoted, VariablePath
from yumina.syntax.nodes import Node, Transformer, walk
from yumina.syntax.spans import Span

_Edits = dict[int, str]
"""What replaces the character at each offset."""


def undress(
    cursor: Cursor, start: int, end: int, read: Callable[[Cursor], Piece | None]
) -> Piece | None:
    """The piece for the bracket from `start` to `end`, if `read` takes it without Markdown."""
    edits, wraps = _find_edits(cursor, start, end)
    node = _read_edited(cursor, start, end, edits, wraps, read)
    texts = [each for each in walk(node) if isinstance(each, Unquoted)] if node else []
    whole = {inside: marks for inside, marks in wraps.items() if _wraps_whole(inside, texts)}
    if len(whole) < len(wraps):  # some marks belong to an operand, so read again with those kept
        node = _read_edited(cursor, start, end, edits, whole, read)
    if node is None:
        return None
    node = attrs.evolve(node, is_drifted=True, start=start, end=end)
    return Piece(start, end, "directive", node, text=node.leaves)


def _find_edits(cursor: Cursor, start: int, end: int) -> tuple[_Edits, dict[Span, _Edits]]:
    """The edits that are certain, and those for each pair of marks, by what the pair wraps."""
    source, syntax = cursor.source, cursor.vocabulary.syntax
    edits: _Edits = {}
    wraps: dict[Span, _Edits] = {}
    free_from = start  # the end of the last pair of marks, since pairs do not overlap
    if source[start] != syntax.left and source[end - 1] != syntax.right:  # full-width brackets
        edits |= {start: syntax.left, end - 1: syntax.right}
    for found in BRACKETS.DRESSING.finditer(source, start, end):
        if found["escape"]:
            edits[found.start()] = ""
        elif found["dash"]:
            edits[found.start("dash")] = BRACKETS.spell("PLAIN_DASH")
        elif found["wrap"] and found["end"] == found["wrap"][::-1] and found.start() >= free_from:
            marks = (*range(*found.span("wrap")), *range(*found.span("end")))
            wraps[Span(*found.span("inside"))] = dict.fromkeys(marks, "")
            free_from = found.end("end")
    return edits, wraps


def _wraps_whole(inside: Span, texts: list[Unquoted]) -> bool:
    """Whether marks split no unquoted text. In `[log: a *very* long day]` they are its own."""
    touched = (text for text in texts if text.start < inside.end and inside.start < text.end)
    return all(inside.start <= text.start and text.end <= inside.end for text in touched)


def _read_edited(
    cursor: Cursor,
    start: int,
    end: int,
    edits: _Edits,
    wraps: dict[Span, _Edits],
    read: Callable[[Cursor], Piece | None],
) -> EffectNode | None:
    """Read a copy of the bracket with the edits made, and give its nodes their real offsets."""
    edits = edits | {offset: "" for marks in wraps.values() for offset in marks}
    if not edits:
        return None
    origins = [offset for offset in range(start, end) if edits.get(offset) != ""]
    text = "".join([edits.get(offset, cursor.source[offset]) for offset in origins])
    piece = read(Cursor(text, cursor.vocabulary, cursor.is_fast))
    if piece is None or piece.node is None or piece.end < len(text):
        return None
    node: EffectNode = _MoveBack(origins).transform(piece.node)
    return node


class _MoveBack(Transformer):
    """A pass that moves nodes from the edited copy to the reply. `origins` maps each offset."""

    def __init__(self, origins: list[int]) -> None:
        self._origins = origins

    def transform(self, node: Node) -> Any:
        if node.start == node.end:
            return node
        ends = {"end": node.end}
        if isinstance(node, VariablePath):
            ends["root_end"] = node.root_end
        moved = {name: self._origins[end - 1] + 1 for name, end in ends.items()}
        return attrs.evolve(super().transform(node), start=self._origins[node.start], **moved)
