"""Saying where a parser stopped and what it wanted, in the author's words."""

from functools import lru_cache

from yumina.syntax.diagnostics import Diagnostic, too_deep
from yumina.syntax.grammar import Grammar, SyntaxFault
from yumina.syntax.messages import either, excerpt, phrase
from yumina.syntax.terminals import Terminals, plain_name, words_of

_QUOTED = frozenset({"STRING", "QUOTED", "QUOTED_PATH"})
_BRACKETS = Terminals("patterns/brackets")


def explain(fault: SyntaxFault, grammar: Grammar, code: str) -> Diagnostic:
    span = fault.span
    if fault.too_deep:
        return too_deep(span)
    expected = _describe_terminals(fault.expected, grammar)
    found = fault.source[span.start : span.end]
    if fault.at_end:
        message = phrase("expected {expected} after this", expected=expected)
    elif _BRACKETS.QUOTE.fullmatch(found) and _QUOTED & set(map(plain_name, fault.expected)):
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
    if names & _QUOTED and names & {"OPEN_OBJECT", "OPEN_GROUP"}:
        return phrase("a value")
    if "RIGHT" in names:
        return _describe_terminal("_RIGHT", grammar)
    if "COMPARE" in names:
        return phrase("the rest of the expression")
    if not names:
        return phrase("nothing more")
    if "KEY" in names:
        return phrase("a key")
    if "COMMA" in names and "CLOSE_OBJECT" in names:
        return phrase("`,` or a closing bracket")
    described = (_describe_terminal(name, grammar) for name in sorted(terminals))
    return either(dict.fromkeys(described))


def _describe_terminal(terminal: str, grammar: Grammar) -> str:
    if literal := grammar.tables.terminals[terminal].literal:
        return f"`{literal}`"
    if words := words_of(grammar.tables.terminals[terminal].pattern):
        return either(f"`{word}`" for word in words)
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
        "LOCAL": phrase("a name"),
        "TERM": phrase("a term"),
        "EXPRESSION": phrase("a value"),
        "QUOTED_PATH": phrase("a string"),
        "SNIPPET_END": phrase("a closing bracket"),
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
