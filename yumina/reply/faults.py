"""Saying what is wrong with a directive, in the author's words."""

from yumina.reply.nodes import Clause
from yumina.reply.operations import Operation
from yumina.syntax.diagnostics import Diagnostic, too_deep
from yumina.syntax.grammar import Grammar, SyntaxFault, plain_name
from yumina.syntax.messages import either, excerpt, phrase
from yumina.syntax.spans import Span


class Malformed(Exception):
    """A bracket does not parse. The reader got as far as `reached`."""

    def __init__(self, reached: int, cause: SyntaxFault | Diagnostic) -> None:
        self.reached = reached
        self.cause = cause

    def explain(self, grammar: Grammar, code: str = "invalid-directive") -> Diagnostic:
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
    elif found in "\"'“" and "STRING" in map(plain_name, fault.expected):
        message = phrase("this string is never closed")
    else:
        message = phrase(
            "expected {expected}, found `{found}`", expected=expected, found=excerpt(found)
        )
    return Diagnostic(code, message, span)


def _describe_terminals(terminals: frozenset[str], grammar: Grammar) -> str:
    names = {plain_name(name) for name in terminals}
    if "OPERATION" in names:
        return phrase("an operation or a value")
    if {"STRING", "OPEN_OBJECT"} <= names:
        return phrase("a value")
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
        "ACTION_END": "`]`",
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
        "MORE_TEXT": phrase("text"),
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


def misfit(clause: Clause, operation: Operation, kind: str) -> Malformed:
    """An operation with no operand, or with one that it does not take."""
    kinds = operation.kinds
    wanted = phrase("a value") if len(kinds) > 3 else either(map(describe_kind, sorted(kinds)))
    if clause.operand is None:
        message = phrase("expected {expected} after `{word}`", expected=wanted, word=operation.word)
        return malformed(message, (clause.operator or clause).span)
    message = phrase(
        "`{operation}` needs {expected}, not {found}",
        operation=operation.word,
        expected=wanted,
        found=describe_kind(kind),
    )
    return malformed(message, clause.operand.span)


def malformed(message: str, span: Span, help: str | None = None) -> Malformed:
    return Malformed(span.end, Diagnostic("invalid-directive", message, span, help=help))
