"""Formatting a file. Only JSON's layout and the insides of tags, conditions and formulas change."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from yumina.editor.file_fields import FILES
from yumina.editor.json_layout import lay_out
from yumina.editor.regions import Region, regions
from yumina.editor.source import SourceAnalysis
from yumina.editor.tokens import formula_tokens, tokens_of
from yumina.files.documents import JsonDocument
from yumina.formulas.parser import GRAMMAR as FORMULAS
from yumina.injection import parser as conditions
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.grammar import Grammar, SyntaxFault, Token
from yumina.syntax.spans import Span, TextEdit, apply_edits
from yumina.template.compile import build_template
from yumina.template.expression_parser import grammar_with
from yumina.template.lexer import BRACKET, TEMPLATES, RawTag, enclose, scan, spell_keyword
from yumina.template.parser import parse_with
from yumina.template.passes.base import Dialect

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


_KEYWORD_TAGS = ("IF", "ELSE_IF", "ELSE", "END_IF", "WHEN", "CASE", "END_WHEN", "EXPR")
_ANY_GROUP = 10**9
"""So many groups that no `MatchN` is a fault."""


def format_source(source: SourceAnalysis, indent: str = "  ") -> str:
    """A text with a fault stays as it is. Raises `YuminaError` if the JSON is broken."""
    if source.kind in FILES:
        JsonDocument(source.text)
    edits: list[TextEdit] = []
    for region in regions(source.text, source.kind):
        if formatter := _FORMATTERS.get(region.holds):
            with suppress(YuminaError, SyntaxFault):
                edits += map(region.edit_in_file, formatter(region, source))
    text = apply_edits(source.text, edits)
    return lay_out(text, indent) if source.kind in FILES else text


def _of_template(region: Region, source: SourceAnalysis) -> list[TextEdit]:
    text, table = region.text, source.language.template_table
    edits = _changes(text, _tag_edits(text, source))
    if not edits:
        return []
    dialect: Dialect = "injection" if region.holds == "injection" else "entry"
    before = build_template(text, dialect, _ANY_GROUP, table)
    is_same = not before.diagnostics and before.tree == parse_with(apply_edits(text, edits), table)
    return edits if is_same else []


def _of_condition(region: Region, source: SourceAnalysis) -> list[TextEdit]:
    text, grammar = region.text, conditions.GRAMMAR
    tidy = respace(tokens_of(grammar, "condition", text, 0, len(text)), grammar)
    edits = _changes(text, [TextEdit(Span(0, len(text)), tidy)])
    parse = partial(conditions.parse_condition, language=source.language)
    return edits if edits and parse(text) == parse(tidy) else []


def _of_formula(region: Region, source: SourceAnalysis) -> list[TextEdit]:
    FORMULAS.parse("formula", text := region.text)
    tidy = respace(formula_tokens(text), FORMULAS)
    before, after = ([token.type for token in formula_tokens(each)] for each in (text, tidy))
    return _changes(text, [TextEdit(Span(0, len(text)), tidy)]) if before == after else []


# Each reads its result again, and changes nothing unless that reads as the original did.
_FORMATTERS = {
    "template": _of_template,
    "injection": _of_template,
    "condition": _of_condition,
    "formula": _of_formula,
}


def _changes(text: str, edits: Iterable[TextEdit]) -> list[TextEdit]:
    """Those that change something. What its author spread over lines is left so."""
    olds = ((edit, text[edit.span.start : edit.span.end]) for edit in edits)
    return [edit for edit, old in olds if old != edit.text and "\n" not in old]


def _tag_edits(text: str, source: SourceAnalysis) -> Iterator[TextEdit]:
    """A name that means nothing and a macro that fails are sent as written, so they stay."""
    table = source.language.template_table
    waiting = scan(text, table.blocks)[::-1]
    while waiting:
        tag = waiting.pop()
        if tag.kind == "CALL":
            macro = table.macro_in_any_case(text[slice(*tag.word(text))])
            waiting += tag.children[::-1] if macro and macro.chooses else ()
        elif tag.end and (inside := _tidy_inside(text, tag, source)):
            yield TextEdit(Span(tag.start, tag.end), enclose(inside, tag.angled))


def _tidy_inside(text: str, tag: RawTag, source: SourceAnalysis) -> str | None:
    table, end = source.language.template_table, tag.end - BRACKET
    written = text[tag.inside : end].strip()
    if tag.kind == "PLAIN" and TEMPLATES.REFERENCE.fullmatch(written):
        is_variable = source.schema is not None and written in source.schema.names.by_id
        is_macro = table.hides(written) and table.value_macro(written)
        return written if is_variable or is_macro else None
    if tag.kind in ("BLOCK", "END_BLOCK"):
        return f"{text[slice(*tag.word(text))]} {written}".strip()
    if tag.kind not in (*_KEYWORD_TAGS, "PLAIN"):
        return None
    if not tag.children:
        grammar, rule = grammar_with(table.operators), "expression"
        if tag.kind == "CASE":
            with suppress(SyntaxFault):  # else its `when` has no subject
                grammar.parse("case", written)
                rule = "case"
        written = respace(tokens_of(grammar, rule, text, tag.inside, end), grammar)
    return written if tag.kind == "PLAIN" else f"{spell_keyword(tag.kind)} {written}".strip()
