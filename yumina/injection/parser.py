"""Parsing a plain-text condition."""

from functools import lru_cache, partial
from typing import Any

import lark

from yumina.injection.folding import fold
from yumina.injection.functions import HasMatchFunctions, MatchFunctions
from yumina.injection.lint import CONDITIONS
from yumina.injection.nodes import Absent, AllOf, AnyOf, FunctionCall, Term
from yumina.snippets.faults import explain
from yumina.state.values import FrozenDict
from yumina.syntax import limits
from yumina.syntax.arguments import expect_language
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_deep, too_long
from yumina.syntax.grammar import Grammar, SyntaxFault, Token, word_list
from yumina.syntax.literals import read_string
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node, depth_of, walk
from yumina.syntax.spans import Span


def _term(token: Token, whole_word: bool) -> Term:
    quoted = token.type == "QUOTED"
    text = read_string(token.text) if quoted else token.text.rstrip()
    end = token.end if quoted else token.start + len(text)
    return Term(text, whole_word, quoted=quoted, start=token.start, end=end)


class _Builder(lark.Transformer[Any, Any]):
    def term(self, children: list[Token]) -> Node:
        return _term(children[0], False)

    def whole_word(self, children: list[Token]) -> Node:
        return _term(children[1], True)

    def call(self, children: list[Token]) -> Node:
        return children[0].node

    def group(self, children: list[Any]) -> Any:
        return children[1]

    def negation(self, children: list[Any]) -> Node:
        return Absent(children[1], start=children[0].start, end=children[1].end)

    def all_of(self, children: list[Any]) -> Node:
        return AllOf(tuple(children[::2]), start=children[0].start, end=children[-1].end)

    def condition(self, children: list[Any]) -> Node:
        return AnyOf(tuple(children[::2]), start=children[0].start, end=children[-1].end)


GRAMMAR = Grammar.named("match", ("condition",), _Builder())
MATCH = GRAMMAR.terminals


@lru_cache(maxsize=32)
def grammar_with(functions: MatchFunctions) -> Grammar:
    """CALL is a function's name and parenthesis. `_read_call` stretches it to the closer."""
    if not functions:
        return GRAMMAR
    call = f"CALL.1: {word_list(functions)} /[ \\t]*/ OPEN_GROUP"
    appendix = f"\n%extend negation: call\ncall: CALL\n{call}\n"
    return Grammar(GRAMMAR.source + appendix, GRAMMAR.starts, _Builder())


def functions_of(language: HasMatchFunctions | None) -> MatchFunctions:
    expect_language(language)
    return FrozenDict() if language is None else language.match_table


def parse_condition(source: str, *, language: HasMatchFunctions | None = None) -> Node:
    """The syntax tree of a plain-text condition. Raises `YuminaError` if it has none."""
    return parse_with(source, functions_of(language))


def _read_call(source: str, functions: MatchFunctions, token: Token, *_: object) -> bool:
    if token.type == "CALL":
        function = functions[token.text[:-1].rstrip().lower()]
        try:
            read, token.end = function.snippet.read(source, token.end, len(source))
        except SyntaxFault as fault:
            found = explain(fault, function.snippet.grammar, "invalid-match")
            raise YuminaError([found], source) from None
        terms = tuple(n for n, each in enumerate(read) if getattr(each, "terminal", "") == "TERM")
        values = tuple(each.value for each in read)
        token.node = FunctionCall(
            function.name, values, function=function, terms=terms, start=token.start, end=token.end
        )
    return True


def parse_with(source: str, functions: MatchFunctions) -> Node:
    if len(source) > limits.TEXT_LENGTH:
        raise YuminaError([too_long()])
    judge = partial(_read_call, source, functions) if functions else None
    try:
        tree, _ = grammar_with(functions).read(
            "condition", source, 0, len(source), to_limit=True, judge=judge
        )
    except SyntaxFault as fault:
        raise YuminaError([_explain(fault)], source) from None
    if len(source) > limits.NESTING and depth_of(tree, Absent) > limits.NESTING:
        raise YuminaError([too_deep(Span(tree.start, tree.start + 1))], source)
    terms = (node for node in walk(tree) if isinstance(node, Term) and node.quoted)
    message = phrase("a term cannot be empty")
    if empty := [Diagnostic("invalid-match", message, t.span) for t in terms if not fold(t.text)]:
        raise YuminaError(empty, source)
    condition: Node = tree
    return condition


def _explain(fault: SyntaxFault) -> Diagnostic:
    span = fault.span
    if fault.too_deep:
        return too_deep(span)
    if not fault.at_end and (operator := MATCH.any_of("OR", "AND").match(fault.source, span.start)):
        span = Span(*operator.span())
    found = excerpt(fault.source[span.start : span.end])
    advice = None
    if "TERM" not in fault.expected:
        if fault.at_end:
            return Diagnostic(
                "invalid-match", phrase("this `(` is never closed"), _last_open(fault.source)
            )
        message = phrase(
            "expected {expected}, found `{found}`", expected=phrase("`|` or `&`"), found=found
        )
        advice = phrase(
            "a term that holds `|`, `&` or a parenthesis needs quotes; a term is not a regex"
        )
    elif fault.at_end:
        message = phrase("expected {expected} after this", expected=phrase("a term"))
    elif CONDITIONS.QUOTE.fullmatch(found):
        message = phrase("this string is never closed")
    else:
        message = phrase(
            "expected {expected}, found `{found}`", expected=phrase("a term"), found=found
        )
    return Diagnostic("invalid-match", message, span, help=advice)


def _last_open(source: str) -> Span:
    opened = []
    for found in MATCH.any_of("QUOTED", "OPEN_GROUP", "CLOSE_GROUP").finditer(source):
        if found.lastgroup == "OPEN_GROUP":
            opened.append(found.start())
        elif found.lastgroup == "CLOSE_GROUP" and opened:
            opened.pop()
    return Span(opened[-1], opened[-1] + 1) if opened else Span(0, len(source))
