"""What becomes of a bracket that was meant as a directive and does not parse."""

from collections.abc import Callable

import attrs

from yumina.reply.faults import Malformed
from yumina.reply.scan import Scan
from yumina.syntax.diagnostics import Diagnostic, Related
from yumina.syntax.grammar import Grammar
from yumina.syntax.messages import phrase
from yumina.syntax.partial import Incomplete
from yumina.syntax.spans import Span

Reread = Callable[[int, bool], object]
"""Parses the bracket again, up to a limit, with or without unquoted text."""


def recover(
    scan: Scan,
    start: int,
    fault: Malformed,
    grammar: Grammar,
    reread: Reread,
    shows_intent: Callable[[str, int, int], bool] | None = None,
) -> int | None:
    """Returns where scanning resumes, or `None` if the bracket was not meant after all."""
    end, is_balanced = _find_extent(scan, start)
    if shows_intent is not None and not shows_intent(scan.source, start, end):
        return None
    if is_balanced:
        if not scan.growing:
            scan.diagnostics.append(_fault_before(end, fault, reread).explain(grammar))
        return scan.remove(start, end, "invalid")
    opener = Span(start, start + 1)
    if _is_cut_off(scan, start, reread):
        end = len(scan.source)
        message = phrase("the reply ends inside this directive, so it was not applied")
        scan.diagnostics.append(Diagnostic("unclosed-directive", message, Span(start, end)))
        return scan.remove(start, end, "invalid")
    if not scan.growing:
        cause = fault.explain(grammar)
        message = phrase("this directive is never closed, so it stays in the story")
        related = (Related(cause.span, cause.message),) if cause.span else ()
        unclosed = Diagnostic("unclosed-directive", message, opener, help=phrase("end it with `]`"))
        is_limit = cause.code == "limit-exceeded"
        scan.diagnostics.append(cause if is_limit else attrs.evolve(unclosed, related=related))
    return start + 1


def _find_extent(scan: Scan, start: int) -> tuple[int, bool]:
    """Just past the balancing `]`; else the blank line, next `[path:` or end that comes first."""
    source, syntax = scan.source, scan.vocabulary.table.syntax
    depth = 1
    for mark in syntax.terminals.BRACKET_OR_BREAK.finditer(source, start + 1):
        if mark[0] == "]":
            depth -= 1
            if depth == 0:
                return mark.end(), True
        elif mark[0] == "[" and not syntax.opening.match(source, mark.start(), scan.growing):
            depth += 1
        else:
            return mark.start(), False
    if scan.growing:
        raise Incomplete(start)
    return len(source), False


def _fault_before(end: int, fault: Malformed, reread: Reread) -> Malformed:
    """An open quote can carry the parser past the bracket; the fault to show is inside it."""
    try:
        if fault.reached >= end:
            reread(end, True)
    except Malformed as inner:
        return inner
    return fault


def _is_cut_off(scan: Scan, start: int, reread: Reread) -> bool:
    """Whether all from `start` to the end of the reply could begin a well-formed directive."""
    source, syntax = scan.source, scan.vocabulary.table.syntax
    if scan.growing:
        return False
    for mark in syntax.terminals.BRACKET_OR_BREAK.finditer(source, start + 1):
        if len(mark[0]) > 1 or syntax.opening.pattern.match(source, mark.start()):
            return False
    scan.growing = True
    try:
        reread(len(source), False)
    except Incomplete as unfinished:
        token = source[unfinished.position :]
        is_open_string = token[:1] in ('"', "'", "“") and not syntax.terminals.STRING.match(token)
        return not (is_open_string and "\n" in token.rstrip())
    except Malformed:
        pass
    finally:
        scan.growing = False
    return False
