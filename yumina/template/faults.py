"""The diagnostics that compiling, checking and rendering a template all give."""

from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, Severity
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean
from yumina.template.lexer import DELIMITER_LENGTH, spell_tag


def unknown_variable(name: str, span: Span, advice: str | None = None) -> Diagnostic:
    """The warning for a name that means nothing. One with a hyphen may be meant as subtraction."""
    if "-" in name and advice is None:
        advice = phrase("to subtract, write `{spaced}`", spaced=excerpt(name.replace("-", " - ")))
    message = phrase("there is no variable `{name}`", name=excerpt(name))
    return Diagnostic(codes.UNKNOWN_VARIABLE, message, span, "warning", advice)


def needs_keyword(written: str, span: Span, severity: Severity) -> Diagnostic:
    """The diagnostic for an entry's `{{hp * 2}}`, which must be written `{{expr hp * 2}}`."""
    fix = spell_tag("EXPR", written[DELIMITER_LENGTH:-DELIMITER_LENGTH].strip())
    message = phrase("in a world entry, an expression needs the keyword `expr`")
    return Diagnostic(
        codes.INVALID_TEMPLATE, message, span, severity, did_you_mean(excerpt(fix)), fix=fix
    )
