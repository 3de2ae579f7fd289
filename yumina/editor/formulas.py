"""Symbols and completion in a variable's formula."""

from collections.abc import Iterator
from itertools import zip_longest

from yumina.editor.tokens import formula_tokens
from yumina.editor.words import Completion, Kind, Symbol, complete_path, variable_symbol
from yumina.formulas.parser import GRAMMAR
from yumina.state.paths import parse_path
from yumina.state.schema import Schema
from yumina.syntax.grammar import Token
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span

FUNCTIONS = {
    "min": phrase("The smallest of some numbers."),
    "max": phrase("The largest of some numbers."),
    "floor": phrase("A number, rounded down."),
    "ceil": phrase("A number, rounded up."),
    "abs": phrase("A number without its sign."),
    "round": phrase("The nearest whole number. A half rounds upward."),
    "clamp": phrase("`clamp(value, low, high)` keeps a number within two bounds."),
    "if": phrase("`if(test, a, b)` gives `a` if the test holds, and else `b`."),
    "sum": phrase("The total of the numbers in a list."),
    "len": phrase("How many items a list has, or how many pieces a text has."),
}
"""The help text of each function that a formula may call."""

_LITERAL_KINDS: dict[str, Kind] = {"DECIMAL": "number", "QUOTED": "string"}
_PUNCTUATION = ("OPEN_GROUP", "CLOSE_GROUP", "COMMA")


def formula_symbols(source: str, schema: Schema) -> Iterator[Symbol]:
    """A symbol for each name, literal and operator of a formula, in source order."""
    tokens = list(formula_tokens(source))
    for token, following in zip_longest(tokens, tokens[1:]):
        span = Span(token.start, token.end)
        if token.type == "NAME" and following and following.type == "OPEN_GROUP":
            yield Symbol(span, "function", FUNCTIONS.get(token.text.lower()))
        elif token.type in ("NAME", "BRACED"):
            yield from _of_name(token, schema)
        elif token.type not in _PUNCTUATION:
            yield Symbol(span, _LITERAL_KINDS.get(token.type, "operator"))


def _of_name(token: Token, schema: Schema) -> Iterator[Symbol]:
    """The variable that a path starts with, and then the rest of the path as one property."""
    path = token.text[1:-1].strip() if token.type == "BRACED" else token.text
    start = token.start + token.text.index(path)
    root = parse_path(path, schema.names.resolve)[0]
    yield variable_symbol(schema, schema.names.resolve(root), Span(start, start + len(root)))
    if root != path:
        yield Symbol(Span(start + len(root), start + len(path)), "property")


def spell_name(path: str) -> str:
    """A name or a path as a formula must write it: in braces, unless it is a plain name."""
    return path if GRAMMAR.terminals.NAME.fullmatch(path) else f"{{{path}}}"


def complete_in_formula(before: str, schema: Schema) -> tuple[int, list[Completion]]:
    """How many characters to replace at the end of `before`, and the completions for them."""
    _, brace, braced = before.rpartition("{")
    is_braced = bool(brace) and "}" not in braced
    tokens = list(formula_tokens(before + "x"))  # so that a name is there after `a.` or `+`
    if is_braced:
        typed = braced
    elif tokens and tokens[-1].type == "NAME":
        typed = tokens[-1].text[:-1]  # without the `x`
    else:
        typed = ""
    *parents, word = parse_path(typed.lstrip())
    found = list(complete_path(schema, parents))
    if not (parents or is_braced):
        found = [each._replace(text=spell_name(each.text)) for each in found]
        found += (Completion(name, "function", help) for name, help in FUNCTIONS.items())
    return len(word), found
