"""Parsing a plain-text condition by match.lark, and saying why one does not parse.

To report every fault, and not only the first, `read_condition` masks each one: it overwrites the
faulty text with filler of the same length, and parses again.
"""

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
_SPELLING = Spelling("match")
_FILLER = "_"  # it reads as a term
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


def _node_of(child: Any) -> Node:
    node: Node = child.node if type(child) is _Enclosed else child
    return node


class _ConditionBuilder(lark.Transformer[Any, Any]):
    """Lark's callbacks: each method builds the node for the rule of its name."""

    def term(self, children: list[Token]) -> Node:
        return _term(children[0], whole_word=False)

    def whole_word(self, children: list[Token]) -> _Enclosed:
        opener, term, closer = children
        return _Enclosed(_term(term, whole_word=True), opener.start, closer.end)

    def call(self, children: list[Token]) -> Node:
        return children[0].node

    def group(self, children: list[Any]) -> _Enclosed:
        opener, inner, closer = children
        return _Enclosed(_node_of(inner), opener.start, closer.end)

    def negation(self, children: list[Any]) -> Node:
        sign, operand = children
        return Absent(_node_of(operand), start=sign.start, end=operand.end)

    def all_of(self, children: list[Any]) -> Node:
        operands = tuple(map(_node_of, children[::2]))  # the operators are between them
        return AllOf(operands, start=children[0].start, end=children[-1].end)

    def condition(self, children: list[Any]) -> Node:
        operands = tuple(map(_node_of, children[::2]))
        return AnyOf(operands, start=children[0].start, end=children[-1].end)


GRAMMAR = Grammar.named("match", ("condition",), _ConditionBuilder())


def parse_condition(source: str, *, language: HasMatchFunctions | None = None) -> Node:
    """Parse a plain-text condition, and return its syntax tree.

        parse_condition("(rain|storm) & !indoors").to_source()  # "(rain | storm) & !indoors"

    The nodes are those of `yumina.injection.nodes`. `language` is a `Language` with the host's own
    match functions. If `source` has any fault, this raises a `YuminaError` that lists them all.
    """
    tree, faults = read_condition(source, functions_of(language))
    if tree is None or faults:
        raise YuminaError(faults, source)
    return tree


def read_condition(source: str, functions: MatchFunctions) -> tuple[Node | None, list[Diagnostic]]:
    """Parse a condition, and return its tree and its diagnostics.

    With faults, the tree is that of the masked source, or `None` if masking did not help.
    """
    if len(source) > limits.TEXT_LENGTH:
        return None, [too_long()]
    text = source  # with the faults so far masked
    tree = None
    faults: list[Diagnostic] = []
    masked_openers = 0
    for _ in range(_MOST_FAULTS):
        try:
            tree = _parse(text, functions)
        except YuminaError as error:
            faults += error.diagnostics
        except SyntaxFault as syntax_fault:
            fault, mended = _explain_and_mask(syntax_fault)
            at, at_end = syntax_fault.span.start, syntax_fault.at_end
            if masked_openers and not at_end and GRAMMAR.terminals.CLOSE_GROUP.match(text, at):
                masked_openers -= 1  # this `)` is unpaired only because its `(` was masked
            elif fault.span is None or _is_unmasked(fault.span, source, text):
                faults.append(fault)
            if not at_end and GRAMMAR.terminals.OPEN_GROUP.match(text, at):
                masked_openers += 1
            if mended != text:
                text = mended
                continue
        break
    if tree and CONDITIONS.QUOTE.search(text):
        message = phrase("a term cannot be empty")
        for node in walk(tree):
            if isinstance(node, Term) and node.quoted and not fold(node.text):
                faults.append(Diagnostic(codes.INVALID_MATCH, message, node.span))
    return tree, list(in_source_order(faults)) if faults else []


@lru_cache(maxsize=32)
def grammar_with(functions: MatchFunctions) -> Grammar:
    """The grammar of conditions with a `Language`'s functions added.

    The token CALL is a function's name and its `(`. `_read_call` stretches it to the `)`.
    """
    if not functions:
        return GRAMMAR
    call = f"CALL.1: {word_list(functions)} /[ \\t]*/ OPEN_GROUP"
    appendix = f"\n%extend negation: call\ncall: CALL\n{call}\n"
    return Grammar(GRAMMAR.source + appendix, GRAMMAR.starts, _ConditionBuilder())


def functions_of(language: HasMatchFunctions | None) -> MatchFunctions:
    """A language's match functions, or none for `None`."""
    expect_language(language)
    return FrozenDict() if language is None else language.match_table


def _parse(source: str, functions: MatchFunctions) -> Node:
    judge = partial(_read_call, source, functions) if functions else None
    grammar = grammar_with(functions)
    parsed, _ = grammar.read("condition", source, 0, len(source), to_limit=True, judge=judge)
    tree = _node_of(parsed)
    if len(source) > limits.NESTING and depth_of(tree, Absent) > limits.NESTING:
        raise YuminaError([too_deep(Span(tree.start, tree.start + 1))], source)
    return tree


def _read_call(source: str, functions: MatchFunctions, token: Token, *_: object) -> bool:
    """The parser's hook for each token, which accepts them all.

    For a CALL, it reads the arguments by the function's own grammar, stretches the token over them,
    and gives the token its node.
    """
    if token.type == "CALL":
        function = functions[token.text[:-1].rstrip().lower()]
        try:
            arguments, token.end = function.snippet.read(source, token.end, len(source))
        except SyntaxFault as fault:
            found = explain(fault, function.snippet.grammar, codes.INVALID_MATCH)
            raise YuminaError([found], source) from None
        terms = tuple(
            index for index, each in enumerate(arguments) if getattr(each, "terminal", "") == "TERM"
        )
        values = tuple(each.value for each in arguments)
        token.node = FunctionCall(
            function.name, values, function=function, terms=terms, start=token.start, end=token.end
        )
    return True


def _explain_and_mask(fault: SyntaxFault) -> tuple[Diagnostic, str]:
    """A fault's diagnostic, and a source of the same length in which the parser gets past it."""
    source, span, after = fault.source, fault.span, fault.after
    if fault.too_deep:
        return too_deep(span), source
    operator = None if fault.at_end else _MATCH.any_of("OR", "AND").match(source, span.start)
    if operator:
        span = Span(*operator.span())
    found = excerpt(source[span.start : span.end])
    advice = None
    masked = span  # what to overwrite
    mask = " "  # its new first character
    if "TERM" not in fault.expected and fault.at_end:
        message = phrase("this `(` is never closed")
        span = masked = _last_unclosed_parenthesis(source)
    elif "TERM" not in fault.expected:
        expected = "`)`" if operator else phrase("`|` or `&`")
        message = phrase("expected {expected}, found `{found}`", expected=expected, found=found)
        advice = phrase(
            "a term that holds `|`, `&` or a parenthesis needs quotes; a term is not a regex"
        )
        mask = " " if operator or _MATCH.CLOSE_GROUP.match(found) else _SPELLING.AND
    elif not fault.at_end and CONDITIONS.QUOTE.fullmatch(found):
        message = phrase("this string is never closed")
        mask = _FILLER
    else:
        expected = phrase("a term")
        message = phrase("expected {expected}, found `{found}`", expected=expected, found=found)
        if fault.at_end:
            message = phrase("expected {expected} after this", expected=expected)
        if after and not operator:
            # An `&` or a `|` that lacks its term is blanked. A `!` or a group becomes a term.
            is_group = after.type not in ("OR", "AND", "NOT")
            masked = Span(after.start, span.end if is_group else after.end)
            mask = " " if after.type in ("OR", "AND") else _FILLER
    rest = (" " if mask == " " else _FILLER) * (masked.end - masked.start - 1)
    mended = source[: masked.start] + mask + rest + source[masked.end :]
    return Diagnostic(codes.INVALID_MATCH, message, span, help=advice), mended


def _last_unclosed_parenthesis(source: str) -> Span:
    opened = []
    for found in _MATCH.any_of("QUOTED", "OPEN_GROUP", "CLOSE_GROUP").finditer(source):
        if found.lastgroup == "OPEN_GROUP":
            opened.append(found.start())
        elif found.lastgroup == "CLOSE_GROUP" and opened:
            opened.pop()
    return Span(opened[-1], opened[-1] + 1) if opened else Span(0, len(source))


def _is_unmasked(span: Span, source: str, masked: str) -> bool:
    """Whether a fault at `span` is the author's own, and was not made by an earlier mask."""
    if masked is source:
        return True
    written = source[span.start : span.end]
    return written != "" and written == masked[span.start : span.end]
