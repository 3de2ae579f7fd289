"""Checking the clauses of a directive, and wording the diagnostics for what is wrong with one."""

from collections.abc import Sequence

from yumina.reply.grammars import BRACKETS
from yumina.reply.nodes import Clause, Unquoted
from yumina.reply.operations import Operation, operand_kind, operation_of
from yumina.reply.table import ReplyTable
from yumina.snippets.faults import describe_kind, explain
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, too_deep
from yumina.syntax.grammar import Grammar, SyntaxFault
from yumina.syntax.messages import either, excerpt, phrase
from yumina.syntax.spans import Span


class Malformed(Exception):
    """A bracket does not parse, or its clauses make no sense.

    `reached` is how far the reader got, and `cause` is the parser's fault or a finished diagnostic.
    `grammar` is an operand's own grammar, if the fault lies in that operand.
    """

    def __init__(
        self, reached: int, cause: SyntaxFault | Diagnostic, grammar: Grammar | None = None
    ) -> None:
        self.reached = reached
        self.grammar = grammar
        self.cause = cause

    def explain(self, grammar: Grammar, code: str = codes.INVALID_DIRECTIVE) -> Diagnostic:
        """The diagnostic for the fault, given the grammar that was reading the bracket."""
        if isinstance(self.cause, Diagnostic):
            return self.cause
        return explain(self.cause, self.grammar or grammar, code)


def check_clauses(clauses: Sequence[Clause], table: ReplyTable) -> Diagnostic | None:
    """The first fault in clauses that parse but make no sense, such as `add "x"`, if any."""
    operation: Operation | None = None
    for clause in clauses:
        word, path = clause.operator, clause.path
        if word is not None and word.text.lower() not in table.by_operator:
            return _unknown_operation(word.text, word.span)
        if path is not None and len(path.segments) > limits.NESTING:
            return too_deep(path.span)
        is_first = operation is None
        kind = operand_kind(clause)
        operation = operation_of(clause, operation, table.by_operator)
        repeats = operation.repeats and kind != "TEXT"
        if path is None and (is_first or (word is None and not repeats)):
            advice = phrase("give it a path, as in `name: value`, or put the whole value in quotes")
            return Diagnostic(
                codes.INVALID_DIRECTIVE,
                phrase("this value belongs to no operation"),
                clause.span,
                help=advice,
            )
        if kind not in operation.kinds:
            return _wrong_operand(clause, operation, kind)
        text = clause.operand
        if isinstance(text, Unquoted) and (fault := check_text(text, word is not None)):
            return fault
    return None


def check_text(text: Unquoted, has_operator: bool) -> Diagnostic | None:
    """The fault in an unquoted operand, if it spans lines or starts with an unknown operation."""
    if "\n" in text.text or "\r" in text.text:
        message = phrase("text with no quotes must stay on one line")
        advice = phrase("put text of several lines in double quotes")
        return Diagnostic(codes.INVALID_DIRECTIVE, message, text.span, help=advice)
    if not has_operator and (verb := BRACKETS.UNKNOWN_OPERATION.match(text.text)):
        return _unknown_operation(verb[1], Span(text.start, text.start + verb.end(1)))
    return None


def _unknown_operation(word: str, span: Span) -> Diagnostic:
    message = phrase("`{word}` is not an operation", word=excerpt(word))
    return Diagnostic(
        codes.INVALID_DIRECTIVE, message, span, help=phrase("`set` gives a path a new value")
    )


def _wrong_operand(clause: Clause, operation: Operation, kind: str) -> Diagnostic:
    """The diagnostic for an operation with no operand, or with a kind that it does not take."""
    kinds = operation.kinds
    wanted = phrase("a value") if len(kinds) > 3 else either(map(describe_kind, sorted(kinds)))
    if clause.operand is None:
        message = phrase("expected {expected} after `{word}`", expected=wanted, word=operation.word)
        return Diagnostic(codes.INVALID_DIRECTIVE, message, (clause.operator or clause).span)
    message = phrase(
        "`{operation}` needs {expected}, not {found}",
        operation=operation.word,
        expected=wanted,
        found=describe_kind(kind),
    )
    return Diagnostic(codes.INVALID_DIRECTIVE, message, clause.operand.span)


def ambiguous_sign(span: Span, code: str = codes.INVALID_DIRECTIVE) -> Diagnostic:
    """The diagnostic for a signed number in JSON, which could be a new value or a change."""
    message = phrase("this could be a new value or a change, so nothing was applied")
    advice = phrase(
        "for a change, write `[path: +5]` or use `delta`; for a new value, drop the sign"
    )
    return Diagnostic(code, message, span, help=advice)
