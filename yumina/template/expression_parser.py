"""Parsing expressions, and saying what is wrong with one in the author's words."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import attrs
import lark

from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, too_deep
from yumina.syntax.grammar import Grammar, SyntaxFault, Terminals, Token
from yumina.syntax.literals import read_number, read_string
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node, depth_of
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean
from yumina.template import expression_nodes as nodes
from yumina.template.lexer import TEMPLATES
from yumina.template.nodes import Broken

_PATTERNS = Terminals("patterns/expressions")

_TALLEST = 2 * limits.NESTING + 8  # the passes recurse, so a tree of operators has a limit too
_MEANINGS: dict[str, Any] = {
    "EQUAL": "==", "UNEQUAL": "!=", "AT_MOST": "<=", "AT_LEAST": ">=", "LESS": "<", "MORE": ">",
    "NOT_IN": "not in", "IN": "in", "CONTAINS": "contains", "OR": "or", "AND": "and",
    "PLUS": "+", "MINUS": "-", "MULTIPLY": "*", "DIVIDE": "/", "MODULO": "%",
    "TRUE": True, "FALSE": False, "NULL": None,
}  # fmt: skip
"""What a node holds for each terminal, however the grammar lets that be spelt."""
_NEAR_OPERATORS = {"=": "==", "＝": "==", "&": "&&", "|": "||", "AND": "and", "OR": "or"}


@lru_cache(maxsize=256)
def _meaning(text: str) -> Any:
    return next(
        value for name, value in _MEANINGS.items() if GRAMMAR.terminal(name).fullmatch(text)
    )


def _extent(children: list[Any]) -> dict[str, int]:
    return {"start": children[0].start, "end": children[-1].end}


class _Builder(lark.Transformer[Any, Any]):
    def EMBEDDED(self, token: Token) -> Node:
        return token.node

    def literal(self, children: list[Token]) -> Node:
        [token] = children
        read = {"NUMBER": read_number, "STRING": read_string}.get(token.type, _meaning)
        return nodes.Constant(read(token.text), **_extent(children))

    def key(self, children: list[Token]) -> Node:
        return nodes.Key(children[0].text, **_extent(children))

    def group(self, children: list[Any]) -> Node:
        inner: Node = children[1]
        is_composite = hasattr(inner, "precedence")
        return attrs.evolve(inner, **_extent(children)) if is_composite else inner

    def index(self, children: list[Any]) -> tuple[Node, Token]:
        return children[1], children[2]

    def lookup(self, children: list[Any]) -> Node:
        name, last = children[0], children[-1]
        steps = tuple(step[0] if type(step) is tuple else step for step in children[1:])
        end = (last[1] if type(last) is tuple else last).end
        return nodes.Lookup(name.text, steps, start=name.start, end=end)

    def call(self, children: list[Any]) -> Node:
        return nodes.Call(children[0].text, tuple(children[2:-1]), **_extent(children))

    def signed(self, children: list[Any]) -> Node:
        return nodes.Negative(children[1], **_extent(children))

    def sum(self, children: list[Any]) -> Node:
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


GRAMMAR = Grammar.named("expressions", ("expression", "case"), _Builder())


def parse_expression(
    source: str, inside: Span, tag: Span, embedded: Mapping[int, Node], rule: str, is_test: bool
) -> Node:
    """The expression in `inside`, or a `Broken` node that says why there is none."""
    try:
        tree: Node = GRAMMAR.parse(rule, source, inside.start, inside.end, embedded)
        if inside.end - inside.start <= limits.NESTING or not _is_too_deep(tree):
            return tree
        fault = too_deep(tree.span)
    except SyntaxFault as syntax_fault:
        fault = _illegal_character(source, inside, embedded) or _explain(syntax_fault, tag, rule)
        if fault.fix == "==" and not is_test:  # `{{hp = 5}}` may well be an attempt to assign
            fault = attrs.evolve(fault, fix_is_certain=False)
    text = source[inside.start : inside.end].strip()
    return Broken(text, fault=fault, start=inside.start, end=inside.end)


def _is_too_deep(tree: Node) -> bool:
    """Whether operators that need no brackets nest too deeply. The lexer limits the brackets."""
    bare = (nodes.Not, nodes.Negative, nodes.Conditional)
    return depth_of(tree, bare) > limits.NESTING or depth_of(tree, Node) > _TALLEST


def _illegal_character(
    source: str, inside: Span, embedded: Mapping[int, Node]
) -> Diagnostic | None:
    position = inside.start
    while position < inside.end:
        if position in embedded:
            position = embedded[position].end
        elif legal := _PATTERNS.LEGAL.match(source, position, inside.end):
            position = legal.end()
        elif TEMPLATES.QUOTE.match(source, position):
            return None
        else:
            message = phrase("`{found}` cannot stand in a tag", found=source[position])
            return Diagnostic("invalid-template", message, Span(position, position + 1))
    return None


def _explain(fault: SyntaxFault, tag: Span, rule: str) -> Diagnostic:
    span = fault.span
    if fault.too_deep:
        return too_deep(span)
    found, after = excerpt(fault.source[span.start : span.end]), fault.after
    needs_value, needs_key = "STRING" in fault.expected, "KEY" in fault.expected
    advice = fix = None
    if fault.at_end and after is None:
        message, span = phrase("this tag needs an expression"), tag
    elif not fault.at_end and needs_value and TEMPLATES.QUOTE.fullmatch(found):
        message = phrase("this string is never closed")
    elif rule == "case" and not (needs_value and after):
        message = phrase("a `case` takes literals with commas between them, or one comparison")
        advice = phrase(
            'write `case "a", "b"` or `case > 30`; for conditions, use `when` with no subject'
        )
    elif fault.at_end:
        rest = phrase("the rest of the expression")
        expected = phrase("a value") if needs_value else phrase("a key") if needs_key else rest
        message = phrase("expected {expected} after this", expected=expected)
    elif found == "=" and after is not None and after.text in ("==", "!="):
        message = phrase("there is no `{found}`", found=after.text + "=")
        span = Span(after.start, span.end)
        return Diagnostic("invalid-template", message, span, fix=after.text, fix_is_certain=True)
    elif (pair := fault.source[span.start : span.start + 2]) in ("=>", "=<"):
        message, fix = phrase("there is no `{found}`", found=pair), pair[::-1]
        span, advice = Span(span.start, span.start + 2), did_you_mean(fix)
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
        if fix := _NEAR_OPERATORS.get(found):
            advice = did_you_mean(fix)
    is_certain = (
        fix is not None and found not in "&|" and fault.source[span.end : span.end + 1] != "!"
    )
    return Diagnostic(
        "invalid-template", message, span, help=advice, fix=fix, fix_is_certain=is_certain
    )
