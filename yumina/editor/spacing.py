"""Writing the tokens of an expression, a formula or a condition with standard spacing."""

import unicodedata
from collections.abc import Iterable

from yumina.syntax.grammar import Grammar, Token

_OPENERS = ("OPEN_GROUP", "OPEN_INDEX", "OPEN_WORD")
_CLOSERS = ("CLOSE_GROUP", "CLOSE_INDEX")
_OPERANDS = (
    *("NAME", "KEY", "NUMBER", "STRING", "CONSTANT", "DECIMAL", "QUOTED", "BRACED", "TERM"),
    *_CLOSERS,
)
_TIGHT_BEFORE = (*_CLOSERS, "COMMA", "_COMMA", "_DOT")
_TIGHT_AFTER = (*_OPENERS, "_DOT")


def respace(tokens: Iterable[Token], grammar: Grammar) -> str:
    """Operands and parentheses are the author's. A full-width mark becomes its plain form."""
    parts: list[str] = []
    follows_operand, is_tight = False, True
    for token in tokens:
        text, is_operand = token.text.strip(), token.type in _OPERANDS
        if token.type in _CLOSERS or not is_operand:
            gap = "" if token.type in _OPENERS else " "
            plain = gap.join(unicodedata.normalize("NFKC", text).split())
            text = plain if grammar.terminal(token.type).fullmatch(plain) else text
        is_tight |= token.type in _TIGHT_BEFORE or (follows_operand and token.type in _OPENERS)
        parts += " " * (not is_tight), text
        is_sign = token.type in ("MINUS", "NOT") and not follows_operand and not text.isalpha()
        follows_operand, is_tight = is_operand, is_sign or token.type in _TIGHT_AFTER
    return "".join(parts)
