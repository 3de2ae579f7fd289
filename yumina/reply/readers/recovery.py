"""What becomes of a bracket that was meant as a directive and does not parse."""

from collections.abc import Callable

import attrs

from yumina.reply.cursor import Cursor, Piece
from yumina.reply.faults import Malformed
from yumina.reply.grammars import BRACKETS, TEXTS
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, Related
from yumina.syntax.grammar import Grammar
from yumina.syntax.messages import phrase
from yumina.syntax.partial import Incomplete
from yumina.syntax.spans import Span
from yumina.syntax.terminals import COMMON

BRACKET = ""
"""The name under which the cursor remembers a failed directive or tag."""

Reread = Callable[[int, frozenset[str]], object]
"""Parses the bracket again, up to a limit and without some terminals."""


def limit_for(cursor: Cursor, start: int) -> int:
    """Where an attempt must end: at the next `[path:` if a failed one has read its start."""
    source, pattern = cursor.source, cursor.vocabulary.syntax.standard_opening
    found = cursor.has_failed_over(BRACKET, start) and pattern.search(source, start + 1)
    return found.start() if found else len(source)


def recover(
    cursor: Cursor, start: int, fault: Malformed, grammar: Grammar, reread: Reread
) -> Piece:
    """A bracket that is closed or cut off is removed. Any other stays in the story."""
    end, is_closed = find_extent(cursor, start)
    has_parsed = isinstance(fault.cause, Diagnostic)
    if is_closed and has_parsed and "\n" not in cursor.source[start : fault.reached]:
        end = fault.reached  # a string in it may hold a bracket
    if cursor.growing:  # a stream takes its diagnostics from the whole reply
        return Piece(start, end, "invalid") if is_closed else Piece(start, start + 1, "story")
    if is_closed:
        cause = _fault_before(end, fault, reread).explain(grammar)
        return Piece(start, end, "invalid", None, [cause])
    if end == len(cursor.source) and _is_cut_off(cursor, reread):
        message = phrase("the reply ends inside this directive, so it was not applied")
        cut_off = Diagnostic(codes.UNCLOSED_DIRECTIVE, message, Span(start, end))
        return Piece(start, end, "invalid", None, [cut_off])
    cause = fault.explain(grammar)
    message = phrase("this directive is never closed, so it stays in the story")
    advice = phrase("end it with `{closer}`", closer=cursor.vocabulary.syntax.right)
    unclosed = Diagnostic(codes.UNCLOSED_DIRECTIVE, message, Span(start, start + 1), help=advice)
    if cause.code != codes.LIMIT_EXCEEDED and cause.span:
        cause = attrs.evolve(unclosed, related=(Related(cause.span, cause.message),))
    return Piece(start, start + 1, "story", None, [cause])


def find_extent(cursor: Cursor, start: int) -> tuple[int, bool]:
    """Just past the balancing `]`; else the blank line, next `[path:` or end that comes first."""
    opening, depth = cursor.vocabulary.syntax.standard_opening, 1
    for mark in BRACKETS.BRACKET_OR_BREAK.finditer(cursor.source, start + 1):
        if mark.lastgroup == "close":
            depth -= 1
            if depth == 0:
                return mark.end(), True
        elif mark.lastgroup == "open" and not cursor.match(opening, mark.start()):
            depth += 1
        else:
            return mark.start(), False
    cursor.wait(start)
    return len(cursor.source), False


def _fault_before(end: int, fault: Malformed, reread: Reread) -> Malformed:
    """An open quote can carry the parser past the bracket; the fault to show is inside it."""
    try:
        if fault.reached > end or (
            fault.reached == end and not isinstance(fault.cause, Diagnostic)
        ):
            reread(end, frozenset())
    except Malformed as inner:
        return inner
    return fault


def _is_cut_off(cursor: Cursor, reread: Reread) -> bool:
    """Whether the rest of the reply could begin a well-formed directive, and is not prose."""
    cursor.growing = True
    try:
        reread(len(cursor.source), TEXTS | cursor.vocabulary.syntax.drifted)
    except Incomplete as unfinished:
        return _is_start_of_token(cursor, unfinished.position)
    except Malformed:
        pass
    finally:
        cursor.growing = False
    return False


def _is_start_of_token(cursor: Cursor, position: int) -> bool:
    token, syntax = cursor.source[position:], cursor.vocabulary.syntax
    if BRACKETS.QUOTE.match(token):
        return bool(COMMON.STRING.match(token)) or "\n" not in token.rstrip()
    if cursor.may_grow(position, syntax.terminals.STANDARD_HEAD):
        return cursor.vocabulary.may_become_head(token)
    action = syntax.grammar.first_choice("first_action", TEXTS | syntax.drifted)
    return action.prefixes.may_grow(token, 0) or bool(BRACKETS.JSON_PUNCTUATION.fullmatch(token))
