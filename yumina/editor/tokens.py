"""The tokens of a text that may be half typed, as its own parser would take them."""

from collections.abc import Iterator

from yumina.formulas.parser import GRAMMAR as FORMULAS
from yumina.syntax import limits
from yumina.syntax.grammar import Grammar, Token
from yumina.syntax.lark_adapter import Stack
from yumina.template.expression_parser import grammar_with
from yumina.template.table import TemplateTable

_DEEPEST_STACK = 4 * limits.NESTING


def expression_tokens(
    table: TemplateTable, source: str, position: int, limit: int
) -> Iterator[Token]:
    return tokens_of(grammar_with(table.operators), "expression", source, position, limit)


def formula_tokens(source: str) -> Iterator[Token]:
    return tokens_of(FORMULAS, "formula", source, 0, len(source))


def tokens_of(
    grammar: Grammar, rule: str, source: str, position: int, limit: int
) -> Iterator[Token]:
    """Where the parser is stuck, it starts again before an operand or after one, or skips ahead."""
    tables = grammar.tables
    stack: Stack = (tables.first_state(rule),)
    before_operand, after_operand = stack, tables.step(rule, stack, "NAME") or stack
    while (position := grammar.skip_space(source, position, limit)) < limit:
        for tried in (stack, before_operand, after_operand):
            found = grammar.choice(tried[-1]).next_token.match(source, position, limit)
            if found and found.lastgroup and (after := tables.step(rule, tried, found.lastgroup)):
                yield Token(found.lastgroup, found[0], position, found.end())
                stack = after if len(after) < _DEEPEST_STACK else before_operand
                position = found.end()
                break
        else:  # an escaped quote opens no string
            position += 2 if source[position] == "\\" else 1
