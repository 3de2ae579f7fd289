"""Turning a `SyntaxFault` into a diagnostic that says what was expected, in an author's words.

Every language uses this, for the library's own grammars and for those of extensions.
"""

from functools import lru_cache

from yumina.syntax.diagnostics import Diagnostic, too_deep
from yumina.syntax.grammar import Grammar, SyntaxFault
from yumina.syntax.messages import either, excerpt, phrase
from yumina.syntax.terminals import Terminals, plain_name, words_of

_QUOTED = frozenset({"STRING", "QUOTED", "QUOTED_PATH"})
_BRACKETS = Terminals("patterns/brackets")


def explain(fault: SyntaxFault, grammar: Grammar, code: str) -> Diagnostic:
    """The diagnostic, with the given `code`, for a text that `grammar` could not parse."""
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
    """Words for the expected terminals: a summary of a familiar set, or else a list of them."""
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
    """Words for one terminal: its own text if that is fixed, or else what kind of thing it is."""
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
    """Words for a kind of operand or a terminal's name, such as "a number" for NUMBER."""
    known = {
        "NUMBER": phrase("a number"),
        "STRING": phrase("a string"),
        "BOOLEAN": phrase("a boolean"),
        "NULL": "null",
        "OBJECT": phrase("an object"),
        "ARRAY": phrase("a list"),
        "TEXT": phrase("text"),
        "NOTHING": phrase("no value"),
    }
    if kind in known:
        return known[kind]
    if kind[-1].isalpha():  # a name that the grammar's author chose
        return kind.lower().replace("_", " ")
    return phrase("a value")  # Lark numbers the terminals that have no name, as in `ANON_0`
