"""Formatting a file. Only JSON's layout and the insides of tags, conditions and formulas change.

Each region's formatter reads its own result again, and changes nothing unless that reads as the
original did.
"""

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
from yumina.template.lexer import DELIMITER_LENGTH, TEMPLATES, RawTag, enclose, scan, spell_keyword
from yumina.template.parser import parse_with
from yumina.template.passes.base import Dialect

# Token types, from the grammars of expressions, conditions and formulas.
_OPENERS = ("OPEN_GROUP", "OPEN_INDEX", "OPEN_WORD")
_CLOSERS = ("CLOSE_GROUP", "CLOSE_INDEX")
_OPERANDS = (
    *("NAME", "KEY", "NUMBER", "STRING", "CONSTANT", "DECIMAL", "QUOTED", "BRACED", "TERM"),
    *_CLOSERS,
)
_NO_SPACE_BEFORE = (*_CLOSERS, "COMMA", "_COMMA", "_DOT")
_NO_SPACE_AFTER = (*_OPENERS, "_DOT")

_KEYWORD_TAGS = ("IF", "ELSE_IF", "ELSE", "END_IF", "WHEN", "CASE", "END_WHEN", "EXPR")
_ANY_GROUP = 10**9
"""So many groups that no `MatchN` is a fault."""


def format_source(source: SourceAnalysis, indent: str = "  ") -> str:
    """The formatted text of a file. A region that has a fault stays as it is.

    `indent` is one level of a JSON file. Raises `YuminaError` if the JSON is broken.
    """
    if source.kind in FILES:
        JsonDocument(source.text)  # raises if it is broken
    edits: list[TextEdit] = []
    for region in regions(source.text, source.kind):
        if formatter := _FORMATTERS.get(region.holds):
            with suppress(YuminaError, SyntaxFault):
                edits += map(region.edit_in_file, formatter(region, source))
    text = apply_edits(source.text, edits)
    return lay_out(text, indent) if source.kind in FILES else text


def _format_template(region: Region, source: SourceAnalysis) -> list[TextEdit]:
    text, table = region.text, source.language.template_table
    edits = _real_changes(text, _tag_edits(text, source))
    if not edits:
        return []
    dialect: Dialect = "injection" if region.holds == "injection" else "entry"
    before = build_template(text, dialect, _ANY_GROUP, table)
    is_same = not before.diagnostics and before.tree == parse_with(apply_edits(text, edits), table)
    return edits if is_same else []


def _format_condition(region: Region, source: SourceAnalysis) -> list[TextEdit]:
    text, grammar = region.text, conditions.GRAMMAR
    tidy = _respace(tokens_of(grammar, "condition", text, 0, len(text)), grammar)
    edits = _real_changes(text, [TextEdit(Span(0, len(text)), tidy)])
    parse = partial(conditions.parse_condition, language=source.language)
    return edits if edits and parse(text) == parse(tidy) else []


def _format_formula(region: Region, source: SourceAnalysis) -> list[TextEdit]:
    text = region.text
    FORMULAS.parse("formula", text)  # raises if it has a fault
    tidy = _respace(formula_tokens(text), FORMULAS)
    types_before = [token.type for token in formula_tokens(text)]
    types_after = [token.type for token in formula_tokens(tidy)]
    if types_before != types_after:
        return []
    return _real_changes(text, [TextEdit(Span(0, len(text)), tidy)])


_FORMATTERS = {
    "template": _format_template,
    "injection": _format_template,
    "condition": _format_condition,
    "formula": _format_formula,
}


def _real_changes(text: str, edits: Iterable[TextEdit]) -> list[TextEdit]:
    """The edits that change something, except where the author spread the text over lines."""
    kept = []
    for edit in edits:
        old = text[edit.span.start : edit.span.end]
        if old != edit.text and "\n" not in old:
            kept.append(edit)
    return kept


def _tag_edits(text: str, source: SourceAnalysis) -> Iterator[TextEdit]:
    """An edit for each tag that can be tidied.

    An unknown name and a macro call that fails reach the model as written, so they are left alone.
    """
    table = source.language.template_table
    waiting = scan(text, table.blocks)[::-1]
    while waiting:
        tag = waiting.pop()
        if tag.kind == "CALL":
            macro = table.macro_in_any_case(text[slice(*tag.word(text))])
            if macro and macro.chooses:  # its options may hold tags
                waiting += tag.children[::-1]
        elif tag.end and (inside := _tidy_inside(text, tag, source)):
            yield TextEdit(Span(tag.start, tag.end), enclose(inside, tag.angled))


def _tidy_inside(text: str, tag: RawTag, source: SourceAnalysis) -> str | None:
    """The tidy text between a tag's brackets, or `None` to leave the tag alone."""
    table, end = source.language.template_table, tag.end - DELIMITER_LENGTH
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
        written = _respace(tokens_of(grammar, rule, text, tag.inside, end), grammar)
    return written if tag.kind == "PLAIN" else f"{spell_keyword(tag.kind)} {written}".strip()


def _respace(tokens: Iterable[Token], grammar: Grammar) -> str:
    """Join tokens with standard spacing, and make full-width marks plain.

    Operands keep their spelling, and no parenthesis is added or removed.
    """
    parts: list[str] = []
    follows_operand = False
    omits_space = True
    for token in tokens:
        text = token.text.strip()
        is_operand = token.type in _OPERANDS
        if token.type in _CLOSERS or not is_operand:
            gap = "" if token.type in _OPENERS else " "
            plain = gap.join(unicodedata.normalize("NFKC", text).split())
            if grammar.terminal(token.type).fullmatch(plain):
                text = plain
        opens_call_or_index = follows_operand and token.type in _OPENERS
        if not (omits_space or opens_call_or_index or token.type in _NO_SPACE_BEFORE):
            parts.append(" ")
        parts.append(text)
        is_sign = token.type in ("MINUS", "NOT") and not follows_operand and not text.isalpha()
        omits_space = is_sign or token.type in _NO_SPACE_AFTER
        follows_operand = is_operand
    return "".join(parts)
