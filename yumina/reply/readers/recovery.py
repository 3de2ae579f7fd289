"""Recovering from a bracket that was meant as a directive or a tag, but does not parse.

It finds where the bracket ends, decides whether it stays in the story, and words the diagnostic.
"""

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

_Reread = Callable[[int, frozenset[str]], object]
"""A function that parses the bracket again, up to a limit and without some terminals."""


def limit_for(cursor: Cursor, start: int) -> int:
    """How far to read a bracket: to the text's end, or the next `[path:` if it is in failed text.

    Without that limit, many broken brackets in a row would take quadratic time.
    """
    if cursor.is_in_failed_attempt(BRACKET, start):
        found = cursor.vocabulary.syntax.standard_opening.search(cursor.source, start + 1)
        if found:
            return found.start()
    return len(cursor.source)


def recover(
    cursor: Cursor, start: int, fault: Malformed, grammar: Grammar, reread: _Reread
) -> Piece:
    """The piece for a broken bracket, with its diagnostic.

    A bracket that is closed, or cut off by the reply's end, is removed. Any other stays in the
    story.
    """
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
    """Where the bracket at `start` ends, and whether it is closed.

    It ends just past its balancing `]`, or else at the first blank line, `[path:` or end of text.
    """
    opening = cursor.vocabulary.syntax.standard_opening
    depth = 1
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


def _fault_before(end: int, fault: Malformed, reread: _Reread) -> Malformed:
    """The fault to show, inside the bracket. An open quote can carry the parser past `end`."""
    try:
        if fault.reached > end or (
            fault.reached == end and not isinstance(fault.cause, Diagnostic)
        ):
            reread(end, frozenset())
    except Malformed as inner:
        return inner
    return fault


def _is_cut_off(cursor: Cursor, reread: _Reread) -> bool:
    """Whether the rest of the reply could begin a well-formed directive, and is not prose."""
    cursor.growing = True  # parse it as a stream would, and see whether that waits for more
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
    """Whether the text from `position` to the end begins a string, a head or an action."""
    token, syntax = cursor.source[position:], cursor.vocabulary.syntax
    if BRACKETS.QUOTE.match(token):
        return bool(COMMON.STRING.match(token)) or "\n" not in token.rstrip()
    if cursor.may_grow(position, syntax.terminals.STANDARD_HEAD):
        return cursor.vocabulary.may_become_head(token)
    action = syntax.grammar.first_choice("first_action", TEXTS | syntax.drifted)
    return action.prefixes.may_grow(token, 0) or bool(BRACKETS.JSON_PUNCTUATION.fullmatch(token))
