"""Parsing a plain-text condition, and saying why one does not parse."""

from functools import lru_cache, partial
from typing import Any, NamedTuple

import lark

from yumina.files.values import FrozenDict
from yumina.injection.functions import HasMatchFunctions, MatchFunctions
from yumina.injection.lint import CONDITIONS
from yumina.injection.nodes import Absent, AllOf, AnyOf, FunctionCall, Term
from yumina.match.folding import fold
from yumina.snippets.faults import explain
from yumina.syntax import codes, limits
from yumina.syntax.arguments import expect_language
from yumina.syntax.diagnostics import Diagnostic, YuminaError, in_source_order, too_deep, too_long
from yumina.syntax.grammar import Grammar, SyntaxFault, Token
from yumina.syntax.literals import read_string
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node, depth_of, walk
from yumina.syntax.spans import Span
from yumina.syntax.terminals import Spelling, Terminals, word_list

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


_MOST_FAULTS = 20  # the text is parsed again after each


def _term(token: Token, whole_word: bool) -> Term:
    quoted = token.type == "QUOTED"
    text = read_string(token.text) if quoted else token.text.rstrip()
    end = token.end if quoted else token.start + len(text)
    return Term(text, whole_word, quoted=quoted, start=token.start, end=end)


class _Enclosed(NamedTuple):
    """A node with the extent of its parentheses, which count towards its parent's span."""

    node: Node
    start: int
    end: int


def _bare(child: Any) -> Node:
    node: Node = child.node if type(child) is _Enclosed else child
    return node


class _ConditionBuilder(lark.Transformer[Any, Any]):
    def term(self, children: list[Token]) -> Node:
        return _term(children[0], False)

    def whole_word(self, children: list[Token]) -> _Enclosed:
        return _Enclosed(_term(children[1], True), children[0].start, children[2].end)

    def call(self, children: list[Token]) -> Node:
        return children[0].node

    def group(self, children: list[Any]) -> _Enclosed:
        return _Enclosed(_bare(children[1]), children[0].start, children[2].end)

    def negation(self, children: list[Any]) -> Node:
        return Absent(_bare(children[1]), start=children[0].start, end=children[1].end)

    def all_of(self, children: list[Any]) -> Node:
        return AllOf(
            tuple(map(_bare, children[::2])), start=children[0].start, end=children[-1].end
        )

    def condition(self, children: list[Any]) -> Node:
        return AnyOf(
            tuple(map(_bare, children[::2])), start=children[0].start, end=children[-1].end
        )


GRAMMAR = Grammar.named("match", ("condition",), _ConditionBuilder())
MATCH = GRAMMAR.terminals


@lru_cache(maxsize=32)
def grammar_with(functions: MatchFunctions) -> Grammar:
    """CALL is a function's name and parenthesis. `_read_call` stretches it to the closer."""
    if not functions:
        return GRAMMAR
    call = f"CALL.1: {word_list(functions)} /[ \\t]*/ OPEN_GROUP"
    appendix = f"\n%extend negation: call\ncall: CALL\n{call}\n"
    return Grammar(GRAMMAR.source + appendix, GRAMMAR.starts, _ConditionBuilder())


def functions_of(language: HasMatchFunctions | None) -> MatchFunctions:
    expect_language(language)
    return FrozenDict() if language is None else language.match_table


def parse_condition(source: str, *, language: HasMatchFunctions | None = None) -> Node:
    """The syntax tree of a plain-text condition. Raises `YuminaError` if it has none."""
    tree, faults = read_condition(source, functions_of(language))
    if tree is None or faults:
        raise YuminaError(faults, source)
    return tree


def _read_call(source: str, functions: MatchFunctions, token: Token, *_: object) -> bool:
    if token.type == "CALL":
        function = functions[token.text[:-1].rstrip().lower()]
        try:
            read, token.end = function.snippet.read(source, token.end, len(source))
        except SyntaxFault as fault:
            found = explain(fault, function.snippet.grammar, codes.INVALID_MATCH)
            raise YuminaError([found], source) from None
        terms = tuple(n for n, each in enumerate(read) if getattr(each, "terminal", "") == "TERM")
        values = tuple(each.value for each in read)
        token.node = FunctionCall(
            function.name, values, function=function, terms=terms, start=token.start, end=token.end
        )
    return True


def read_condition(source: str, functions: MatchFunctions) -> tuple[Node | None, list[Diagnostic]]:
    """Every fault, and the tree of what is left once they are masked, if there is one."""
    if len(source) > limits.TEXT_LENGTH:
        return None, [too_long()]
    text, tree, faults, unopened = source, None, list[Diagnostic](), 0
    for _ in range(_MOST_FAULTS):
        try:
            tree = _parse(text, functions)
        except YuminaError as error:
            faults += error.diagnostics
        except SyntaxFault as syntax_fault:
            (fault, mended), at = explain_and_mask(syntax_fault), syntax_fault.span.start
            if unopened and not syntax_fault.at_end and MATCH.CLOSE_GROUP.match(text, at):
                unopened -= 1  # its `(` was masked
            elif fault.span is None or _is_unmasked(fault.span, source, text):
                faults.append(fault)
            unopened += not syntax_fault.at_end and MATCH.OPEN_GROUP.match(text, at) is not None
            if mended != text:
                text = mended
                continue
        break
    if tree and CONDITIONS.QUOTE.search(text):
        terms = (node for node in walk(tree) if isinstance(node, Term) and node.quoted)
        message = phrase("a term cannot be empty")
        faults += (
            Diagnostic(codes.INVALID_MATCH, message, t.span) for t in terms if not fold(t.text)
        )
    return tree, faults and list(in_source_order(faults))


def _is_unmasked(span: Span, source: str, masked: str) -> bool:
    return masked is source or source[span.start : span.end] == masked[span.start : span.end] != ""


def _parse(source: str, functions: MatchFunctions) -> Node:
    judge = partial(_read_call, source, functions) if functions else None
    read = grammar_with(functions).read
    tree = _bare(read("condition", source, 0, len(source), to_limit=True, judge=judge)[0])
    if len(source) > limits.NESTING and depth_of(tree, Absent) > limits.NESTING:
        raise YuminaError([too_deep(Span(tree.start, tree.start + 1))], source)
    return tree
