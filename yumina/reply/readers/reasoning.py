"""Reading reasoning blocks and echoed state. Both are removed, and nothing in them is applied."""

from typing import NamedTuple

from yumina.reply.cursor import Cursor, Piece
from yumina.reply.grammars import MARKS
from yumina.reply.readers.marks import ANY_REASONING, Mark, marks_from
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.partial import Incomplete
from yumina.syntax.spans import Span


class ReasoningBlock(NamedTuple):
    """What `read_block` found. The block `is_nested` if it held an opener of its own name."""

    piece: Piece
    content: str
    is_closed: bool
    is_nested: bool


def read_block(cursor: Cursor, start: int, inside: int, name: str) -> ReasoningBlock:
    """Read the block called `name`, which opens at `start`, from `inside` up to its closer.

    In a growing text, a block with no closer yet ends at the last settled character.
    """
    table = cursor.vocabulary.table
    role = table.role_of(name)
    closer_starts = MARKS.spell("ANGLE") if role else table.mark_starts
    stop = end = len(cursor.source)
    is_closed = is_nested = False
    try:
        for mark in marks_from(cursor, inside, stop, closer_starts):
            is_any = name == ANY_REASONING and mark.role in ("reasoning", "marker")
            if mark.closes and (mark.name == name or is_any):
                stop, end, is_closed = mark.start, mark.end, True
                break
            is_nested |= mark.name == name and not mark.closes
    except Incomplete as unfinished:
        stop = end = unfinished.position
    faults = []
    if not is_closed and not cursor.growing:
        message = phrase("this block is never closed, so the rest of the reply is hidden")
        if name == ANY_REASONING:
            closer = "</think>"
        elif role:
            closer = f"</{name}>"
        else:  # a block between delimiters is named by its closer
            closer = name
        advice = phrase("end it with `{closer}`", closer=closer)
        faults = [
            Diagnostic(codes.UNCLOSED_REASONING, message, Span(start, inside), "warning", advice)
        ]
    piece = Piece(start, end, "echo" if role == "echo" else "reasoning", None, faults)
    return ReasoningBlock(piece, cursor.source[inside:stop], is_closed, is_nested)


def stray_closer(closer: Mark, hides_from: int | None = None) -> Piece:
    """The piece for a closer with no opener. Any text from `hides_from` on is reasoning."""
    if hides_from is None:
        message = phrase("this closes a block that was never opened")
    else:
        message = phrase("this closes a block that was never opened; what precedes it is hidden")
    faults = [
        Diagnostic(codes.UNOPENED_REASONING, message, Span(closer.start, closer.end), "warning")
    ]
    if hides_from is None:
        return Piece(closer.start, closer.end, "invalid", None, faults)
    return Piece(hides_from, closer.end, "reasoning", None, faults)
