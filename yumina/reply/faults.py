"""Saying what is wrong with a directive, in the author's words."""

from collections.abc import Sequence
from functools import lru_cache

from yumina.reply.grammars import BRACKETS
from yumina.reply.nodes import Clause, Unquoted
from yumina.reply.operations import Operation, operand_kind, operation_of
from yumina.reply.table import ReplyTable
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, too_deep
from yumina.syntax.grammar import Grammar, SyntaxFault, plain_name
from yumina.syntax.messages import either, excerpt, phrase
from yumina.syntax.spans import Span

INVALID = "invalid-directive"
_QUOTED = frozenset({"STRING", "QUOTED"})


class Malformed(Exception):
    """A bracket does not parse. The reader got as far as `reached`."""

    def __init__(self, reached: int, cause: SyntaxFault | Diagnostic) -> None:
        self.reached = reached
        self.cause = cause

    def explain(self, grammar: Grammar, code: str = INVALID) -> Diagnostic:
        return (
            self.cause if isinstance(self.cause, Diagnostic) else explain(self.cause, grammar, code)
        )


def explain(fault: SyntaxFault, grammar: Grammar, code: str) -> Diagnostic:
    span = fault.span
    if fault.too_deep:
        return too_deep(span)
    expected = _describe_terminals(fault.expected, grammar)
    found = fault.source[span.start : span.end]
    if fault.at_end:
        message = phrase("expected {expected} after this", expected=expected)
    elif BRACKETS.QUOTE.fullmatch(found) and _QUOTED & set(map(plain_name, fault.expected)):
        message = phrase("this string is never closed")
    else:
        message = phrase(
            "expected {expected}, found `{found}`", expected=expected, found=excerpt(found)
        )
    return Diagnostic(code, message, span)


@lru_cache(maxsize=256)
def _describe_terminals(terminals: frozenset[str], grammar: Grammar) -> str:
    names = {plain_name(name) for name in terminals}
    if "OPERATION" in names:
        return phrase("an operation or a value")
    if names & _QUOTED and "OPEN_OBJECT" in names:
        return phrase("a value")
    if "RIGHT" in names:
        return _describe_terminal("_RIGHT", grammar)
    if "KEY" in names:
        return phrase("a key")
    if "COMMA" in names and "CLOSE_OBJECT" in names:
        return phrase("`,` or a closing bracket")
    described = (_describe_terminal(name, grammar) for name in sorted(terminals))
    return either(dict.fromkeys(described))


def _describe_terminal(terminal: str, grammar: Grammar) -> str:
    if literal := grammar.tables.terminals[terminal].literal:
        return f"`{literal}`"
    known = {
        "INTEGER": phrase("a number"),
        "AMOUNT": phrase("a number"),
        "COMMA": "`,`",
        "COLON": "`:`",
        "PERCENT": "`%`",
        "CLOSE_OBJECT": "`}`",
        "CLOSE_ARRAY": "`]`",
        "OPEN_OBJECT": "`{`",
        "OPEN_ARRAY": "`[`",
        "NAME": phrase("a name"),
        "TRACK": phrase("a track"),
        "TEXT": phrase("text"),
    }
    name = plain_name(terminal)
    return known.get(name) or describe_kind(name)


def describe_kind(kind: str) -> str:
    return {
        "NUMBER": phrase("a number"),
        "STRING": phrase("a string"),
        "BOOLEAN": phrase("a boolean"),
        "NULL": "null",
        "OBJECT": phrase("an object"),
        "ARRAY": phrase("a list"),
        "TEXT": phrase("text"),
        "NOTHING": phrase("no value"),
    }.get(kind) or (kind.lower().replace("_", " ") if kind[-1].isalpha() else phrase("a value"))


def check_clauses(clauses: Sequence[Clause], table: ReplyTable) -> Diagnostic | None:
    """The first fault in clauses that the grammar takes, such as `add "x"`."""
    operation: Operation | None = None
    for clause in clauses:
        word, path = clause.operator, clause.path
        if word is not None and word.text.lower() not in table.by_operator:
            return _unknown_operation(word.text, word.span)
        if path is not None and len(path.segments) > limits.NESTING:
            return too_deep(path.span)
        is_first, kind = operation is None, operand_kind(clause)
        operation = operation_of(clause, operation, table.by_operator)
        repeats = operation.repeats and kind != "TEXT"
        if path is None and (is_first or (word is None and not repeats)):
            advice = phrase("give it a path, as in `name: value`, or put the whole value in quotes")
            return Diagnostic(
                INVALID, phrase("this value belongs to no operation"), clause.span, help=advice
            )
        if kind not in operation.kinds:
            return _misfit(clause, operation, kind)
        if isinstance(clause.operand, Unquoted) and (fault := _check_text(clause.operand, clause)):
            return fault
    return None


def _check_text(text: Unquoted, clause: Clause) -> Diagnostic | None:
    if "\n" in text.text or "\r" in text.text:
        message = phrase("text with no quotes must stay on one line")
        advice = phrase("put text of several lines in double quotes")
        return Diagnostic(INVALID, message, text.span, help=advice)
    verb = clause.operator is None and BRACKETS.UNKNOWN_OPERATION.match(text.text)
    return _unknown_operation(verb[1], Span(text.start, text.start + verb.end(1))) if verb else None


def _unknown_operation(word: str, span: Span) -> Diagnostic:
    message = phrase("`{word}` is not an operation", word=excerpt(word))
    return Diagnostic(INVALID, message, span, help=phrase("`set` gives a path a new value"))


def _misfit(clause: Clause, operation: Operation, kind: str) -> Diagnostic:
    """An operation with no operand, or with one that it does not take."""
    kinds = operation.kinds
    wanted = phrase("a value") if len(kinds) > 3 else either(map(describe_kind, sorted(kinds)))
    if clause.operand is None:
        message = phrase("expected {expected} after `{word}`", expected=wanted, word=operation.word)
        return Diagnostic(INVALID, message, (clause.operator or clause).span)
    message = phrase(
        "`{operation}` needs {expected}, not {found}",
        operation=operation.word,
        expected=wanted,
        found=describe_kind(kind),
    )
    return Diagnostic(INVALID, message, clause.operand.span)
