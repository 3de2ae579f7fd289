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
    """The tokens of the template expression between `position` and `limit`."""
    return tokens_of(grammar_with(table.operators), "expression", source, position, limit)


def formula_tokens(source: str) -> Iterator[Token]:
    return tokens_of(FORMULAS, "formula", source, 0, len(source))


def tokens_of(
    grammar: Grammar, rule: str, source: str, position: int, limit: int
) -> Iterator[Token]:
    """The tokens between `position` and `limit`, read as `rule`. A fault never stops the reading.

    Which token comes next depends on the parser's state, so the parser runs too. Where it is
    stuck, it starts again as if before an operand, then as if after one, or else skips a character.
    """
    tables = grammar.tables
    before_operand: Stack = (tables.first_state(rule),)
    after_operand = tables.step(rule, before_operand, "NAME") or before_operand
    stack = before_operand
    while (position := grammar.skip_space(source, position, limit)) < limit:
        for tried in (stack, before_operand, after_operand):
            found = grammar.choice(tried[-1]).next_token.match(source, position, limit)
            if not (found and found.lastgroup):
                continue
            if next_stack := tables.step(rule, tried, found.lastgroup):
                yield Token(found.lastgroup, found[0], position, found.end())
                stack = next_stack if len(next_stack) < _DEEPEST_STACK else before_operand
                position = found.end()
                break
        else:
            # A backslash is skipped with what it escapes, so an escaped quote opens no string.
            position += 2 if source[position] == "\\" else 1
