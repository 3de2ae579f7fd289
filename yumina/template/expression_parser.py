"""Parsing the expression in a tag by expressions.lark, and explaining one that does not parse.

`grammar_with` extends the grammar with the operators that a `Language` adds.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

import attrs
import lark

from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, too_deep
from yumina.syntax.grammar import Grammar, SyntaxFault, Token
from yumina.syntax.literals import read_number, read_string
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node, depth_of
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean
from yumina.syntax.terminals import Terminals
from yumina.template import expression_nodes as nodes
from yumina.template.lexer import TEMPLATES
from yumina.template.nodes import Broken
from yumina.template.table import Infix

_PATTERNS = Terminals("patterns/expressions")

_MAX_TREE_HEIGHT = (
    2 * limits.NESTING + 8
)  # the passes recurse, so a tree of operators has a limit too
_MISTAKEN_OPERATORS = {"=": "==", "＝": "==", "&": "&&", "|": "||", "AND": "and", "OR": "or"}

LEVELS = {
    "?": ("expression", nodes.CONDITIONAL),
    "or": ("either", nodes.OR),
    "and": ("both", nodes.AND),
    "not": ("negation", nodes.NOT),
    "==": ("comparison", nodes.COMPARISON),
    "+": ("sum", nodes.SUM),
    "*": ("product", nodes.PRODUCT),
    "sign": ("signed", nodes.SIGNED),
}
"""The rule and the precedence of each level that an added operator may be looser than."""

ADDED = "ADDED_"
"""The start of the name of an added operator's terminal."""


@lru_cache(maxsize=256)
def _meaning(text: str) -> Any:
    """What a node holds for an operator or a keyword, however it is spelt: `and` for `&&`."""
    return next(
        value for name, value in nodes.MEANINGS.items() if GRAMMAR.terminal(name).fullmatch(text)
    )


def _extent(children: list[Any]) -> dict[str, int]:
    """The `start` and `end` of a node that covers these children."""
    return {"start": children[0].start, "end": children[-1].end}


class _IndexStep(NamedTuple):
    """The `[expression]` of a path. `end` is after its closing bracket."""

    node: Node
    end: int


class _ExpressionBuilder(lark.Transformer[Any, Any]):
    """Lark's callbacks: each method builds the node for the rule of its name."""

    def __init__(self, operators: Mapping[str, Infix]) -> None:
        self._operators = operators

    def __getattr__(self, name: str) -> Any:
        """A rule that `grammar_with` has renamed is built as before."""
        if not name.startswith("inner_"):
            raise AttributeError(name)
        return getattr(self, name.removeprefix("inner_"))

    def binary(self, children: list[Any]) -> Node:
        left, symbol, right = children
        _, tighter = LEVELS[self._operators[symbol.text].looser_than]
        precedence = tighter - 0.5  # between two built-in levels
        return nodes.Binary(left, symbol.text, right, precedence=precedence, **_extent(children))

    def function(self, children: list[Any]) -> Node:
        arguments = tuple(children[2:-1])  # between the parentheses
        return nodes.FunctionName(children[0].text, arguments, **_extent(children))

    def EMBEDDED(self, token: Token) -> Node:
        """A tag inside the expression, which the template's parser has already built."""
        return token.node

    def literal(self, children: list[Token]) -> Node:
        [token] = children
        read = {"NUMBER": read_number, "STRING": read_string}.get(token.type, _meaning)
        return nodes.Constant(read(token.text), **_extent(children))

    def key(self, children: list[Token]) -> Node:
        return nodes.Key(children[0].text, **_extent(children))

    def group(self, children: list[Any]) -> Node:
        """Parentheses leave no node, but an operator's span grows to include them."""
        inner: Node = children[1]
        is_composite = hasattr(inner, "precedence")
        return attrs.evolve(inner, **_extent(children)) if is_composite else inner

    def index(self, children: list[Any]) -> _IndexStep:
        _, expression, closer = children
        return _IndexStep(expression, closer.end)

    def lookup(self, children: list[Any]) -> Node:
        steps = tuple(step.node if type(step) is _IndexStep else step for step in children[1:])
        name = children[0]
        return nodes.Lookup(name.text, steps, start=name.start, end=children[-1].end)

    def call(self, children: list[Any]) -> Node:
        arguments = tuple(children[2:-1])  # between the parentheses
        return nodes.Call(children[0].text, arguments, **_extent(children))

    def signed(self, children: list[Any]) -> Node:
        return nodes.Negative(children[1], **_extent(children))

    def sum(self, children: list[Any]) -> Node:
        # Operands and operators alternate.
        operators = tuple(_meaning(token.text) for token in children[1::2])
        return nodes.Arithmetic(tuple(children[::2]), operators, **_extent(children))

    product = sum

    def comparison(self, children: list[Any]) -> Node:
        left, operator, right = children
        return nodes.Comparison(left, _meaning(operator.text), right, **_extent(children))

    def negation(self, children: list[Any]) -> Node:
        return nodes.Not(children[1], **_extent(children))

    def either(self, children: list[Any]) -> Node:
        return nodes.Logic(_meaning(children[1].text), tuple(children[::2]), **_extent(children))

    both = either

    def conditional(self, children: list[Any]) -> Node:
        test, then, otherwise = children
        return nodes.Conditional(test, then, otherwise, **_extent(children))

    def case_values(self, children: list[Any]) -> Node:
        return nodes.CaseValues(tuple(children), **_extent(children))

    def case_comparison(self, children: list[Any]) -> Node:
        return nodes.CaseComparison(_meaning(children[0].text), children[1], **_extent(children))

    def list(self, children: Any) -> Node:
        return nodes.ListOf(tuple(children[1:-1]), **_extent(children))


GRAMMAR = Grammar.named("expressions", ("expression", "case"), _ExpressionBuilder({}))


@lru_cache(maxsize=32)
def grammar_with(operators: Mapping[str, Infix]) -> Grammar:
    """The grammar of expressions with a `Language`'s operators added.

    The rule of each level that gains operators is renamed, and its old name becomes a chain:

        ?sum: inner_sum | sum ADDED_0 inner_sum -> binary
    """
    if not operators:
        return GRAMMAR
    source = GRAMMAR.source
    for level, (rule, _) in LEVELS.items():
        added = {
            f"{ADDED}{number}": operator
            for number, operator in enumerate(operators.values())
            if operator.looser_than == level
        }
        if not added:
            continue
        own_lines = rf"(?m)^(?:\?{rule}|conditional):.*" if level == "?" else rf"(?m)^\?{rule}:.*"
        source = re.sub(own_lines, partial(_rename_rule, rule), source)
        source += f"\n?{rule}: inner_{rule}"
        for name, operator in added.items():
            right = "function" if operator.takes_function else f"inner_{rule}"
            source += f"\n | {rule} {name} {right} -> binary"
        for name, operator in added.items():
            source += f"\n{name}.2: {_operator_pattern(operator.symbol)}"
        source += "\n"
    return Grammar(source, GRAMMAR.starts, _ExpressionBuilder(operators))


def _rename_rule(rule: str, line: re.Match[str]) -> str:
    return re.sub(rf"\b{rule}\b", f"inner_{rule}", line[0])


def _operator_pattern(symbol: str) -> str:
    """A Lark regex for a symbol, which does not match the start of a longer word or of `||`."""
    guard = r"\w" if symbol[-1].isalnum() else "[|&=]"
    return "/" + re.escape(symbol).replace("/", r"\/") + f"(?!{guard})/"


def read_expression(grammar: Grammar, source: str, position: int, limit: int) -> tuple[Node, int]:
    """The longest expression at `position`, and where it ends. Raises `SyntaxFault`."""
    try:
        tree, end = grammar.read("expression", source, position, limit)
    except SyntaxFault as fault:
        # The parser may have taken a `,` or a `-` that belongs to the text around the expression.
        # So try to stop at the fault, and then before the token that precedes it.
        stops = (fault.position, fault.after.start) if fault.after else ()
        for end in stops:
            with suppress(SyntaxFault):
                tree, end = grammar.read("expression", source, position, end, to_limit=True)
                break
        else:
            raise
    if end - position > limits.NESTING and _is_too_deep(tree):
        raise SyntaxFault(source, position, limit, frozenset(), None, too_deep=True)
    return tree, end


def parse_expression(
    grammar: Grammar,
    source: str,
    inside: Span,
    tag: Span,
    embedded: Mapping[int, Node],
    rule: str,
    is_test: bool,
) -> Node:
    """Parse the span `inside` of a `tag` by a `rule`. A fault gives a `Broken` node that says why.

    `embedded` has the nodes of nested tags, by their offsets. `is_test` says that the tag is a
    block tag, where `=` can only have been meant as `==`.
    """
    try:
        tree: Node = grammar.parse(rule, source, inside.start, inside.end, embedded)
        if inside.end - inside.start <= limits.NESTING or not _is_too_deep(tree):
            return tree
        fault = too_deep(tree.span)
    except SyntaxFault as syntax_fault:
        if grammar is GRAMMAR:
            unread = inside
        else:  # an added operator may hold any character, so look only where the parser stopped
            unread = Span(syntax_fault.position, min(syntax_fault.position + 1, inside.end))
        fault = _illegal_character(source, unread, embedded) or _explain(syntax_fault, tag, rule)
        if fault.fix == "==" and not is_test:  # `{{hp = 5}}` may well be an attempt to assign
            fault = attrs.evolve(fault, fix_is_certain=False)
    text = source[inside.start : inside.end].strip()
    return Broken(text, fault=fault, start=inside.start, end=inside.end)


def _is_too_deep(tree: Node) -> bool:
    """Whether operators that need no brackets nest too deeply. The lexer limits the brackets."""
    bare = (nodes.Not, nodes.Negative, nodes.Conditional)
    return depth_of(tree, bare) > limits.NESTING or depth_of(tree, Node) > _MAX_TREE_HEIGHT


def _illegal_character(
    source: str, inside: Span, embedded: Mapping[int, Node]
) -> Diagnostic | None:
    """A diagnostic for the first character that no token may hold, if there is one."""
    position = inside.start
    while position < inside.end:
        if position in embedded:
            position = embedded[position].end
        elif legal := _PATTERNS.LEGAL.match(source, position, inside.end):
            position = legal.end()
        elif TEMPLATES.QUOTE.match(source, position):
            return None  # an unclosed string, which `_explain` reports
        else:
            message = phrase("`{found}` cannot stand in a tag", found=source[position])
            return Diagnostic(codes.INVALID_TEMPLATE, message, Span(position, position + 1))
    return None


def _explain(fault: SyntaxFault, tag: Span, rule: str) -> Diagnostic:
    """A syntax fault in the author's words, with a fix where the intent is plain."""
    span = fault.span
    if fault.too_deep:
        return too_deep(span)
    found = excerpt(fault.source[span.start : span.end])
    after = fault.after  # the last token that was read
    needs_value = "STRING" in fault.expected
    needs_key = "KEY" in fault.expected
    advice = fix = None
    if fault.at_end and after is None:
        message = phrase("this tag needs an expression")
        span = tag
    elif not fault.at_end and needs_value and TEMPLATES.QUOTE.fullmatch(found):
        message = phrase("this string is never closed")
    elif rule == "case" and not (needs_value and after):
        message = phrase("a `case` takes literals with commas between them, or one comparison")
        advice = phrase(
            'write `case "a", "b"` or `case > 30`; for conditions, use `when` with no subject'
        )
    elif fault.expected == {"NAME"}:
        message = phrase("expected {expected} after this", expected=phrase("a function's name"))
        span = Span(after.start, after.end) if after else span
    elif fault.at_end:
        if needs_value:
            expected = phrase("a value")
        elif needs_key:
            expected = phrase("a key")
        else:
            expected = phrase("the rest of the expression")
        message = phrase("expected {expected} after this", expected=expected)
    elif found == "=" and after is not None and after.text in ("==", "!="):
        message = phrase("there is no `{found}`", found=after.text + "=")
        span = Span(after.start, span.end)
        return Diagnostic(
            codes.INVALID_TEMPLATE, message, span, fix=after.text, fix_is_certain=True
        )
    elif (pair := fault.source[span.start : span.start + 2]) in ("=>", "=<"):
        message = phrase("there is no `{found}`", found=pair)
        span = Span(span.start, span.start + 2)
        fix = pair[::-1]
        advice = did_you_mean(fix)
    elif needs_value:
        message = phrase(
            "expected {expected}, found `{found}`", expected=phrase("a value"), found=found
        )
    elif GRAMMAR.terminal("COMPARE").match(fault.source, span.start, fault.limit):
        message = phrase("comparisons do not chain")
        advice = phrase("write `a < b and b < c`")
    else:
        expected = phrase("a key") if needs_key else phrase("an operator")
        message = phrase("expected {expected}, found `{found}`", expected=expected, found=found)
        if fix := _MISTAKEN_OPERATORS.get(found):
            advice = did_you_mean(fix)
    # A lone `&` or `|` may be meant otherwise, and `=!` may be meant as `!=`.
    is_certain = (
        fix is not None and found not in "&|" and fault.source[span.end : span.end + 1] != "!"
    )
    return Diagnostic(
        codes.INVALID_TEMPLATE, message, span, help=advice, fix=fix, fix_is_certain=is_certain
    )
