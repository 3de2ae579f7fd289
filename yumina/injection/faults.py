"""Saying why a plain-text condition does not parse, and masking that so as to find the next."""

from yumina.injection.lint import CONDITIONS
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, too_deep
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.terminals import Spelling, Terminals

_MATCH = Terminals("match")
_SPELT = Spelling("match")
_FILLER = "_"


def explain_and_mask(fault: SyntaxFault) -> tuple[Diagnostic, str]:
    """The fault, and a source of the same length in which the parser gets past it."""
    source, span, after = fault.source, fault.span, fault.after
    if fault.too_deep:
        return too_deep(span), source
    operator = None if fault.at_end else _MATCH.any_of("OR", "AND").match(source, span.start)
    span = Span(*operator.span()) if operator else span
    found, advice = excerpt(source[span.start : span.end]), None
    masked, mask = span, " "
    if "TERM" not in fault.expected and fault.at_end:
        message, masked = phrase("this `(` is never closed"), _last_open(source)
        span = masked
    elif "TERM" not in fault.expected:
        expected = "`)`" if operator else phrase("`|` or `&`")
        message = phrase("expected {expected}, found `{found}`", expected=expected, found=found)
        advice = phrase(
            "a term that holds `|`, `&` or a parenthesis needs quotes; a term is not a regex"
        )
        mask = " " if operator or _MATCH.CLOSE_GROUP.match(found) else _SPELT.AND
    elif not fault.at_end and CONDITIONS.QUOTE.fullmatch(found):
        message, mask = phrase("this string is never closed"), _FILLER
    else:
        expected = phrase("a term")
        message = phrase("expected {expected}, found `{found}`", expected=expected, found=found)
        if fault.at_end:
            message = phrase("expected {expected} after this", expected=expected)
        if after and not operator:  # what awaits the term goes, or becomes one
            is_group = after.type not in ("OR", "AND", "NOT")
            masked = Span(after.start, span.end if is_group else after.end)
            mask = " " if after.type in ("OR", "AND") else _FILLER
    rest = (" " if mask == " " else _FILLER) * (masked.end - masked.start - 1)
    mended = source[: masked.start] + mask + rest + source[masked.end :]
    return Diagnostic(codes.INVALID_MATCH, message, span, help=advice), mended


def _last_open(source: str) -> Span:
    opened = []
    for found in _MATCH.any_of("QUOTED", "OPEN_GROUP", "CLOSE_GROUP").finditer(source):
        if found.lastgroup == "OPEN_GROUP":
            opened.append(found.start())
        elif found.lastgroup == "CLOSE_GROUP" and opened:
            opened.pop()
    return Span(opened[-1], opened[-1] + 1) if opened else Span(0, len(source))
