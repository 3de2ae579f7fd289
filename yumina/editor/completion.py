"""Completion inside a region: a template, a reply, a condition, a formula or an id.

The tag or bracket around the cursor need not be closed. Throughout, the text before the cursor is a
`stem`, then the `parents` of a dotted path, then the `word` being typed. In `{{if bag.map.na` they
are `{{if `, `["bag", "map"]` and `na`.
"""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from yumina.editor.conditions import complete_in_condition
from yumina.editor.formulas import complete_in_formula
from yumina.editor.ids import complete_id
from yumina.editor.regions import Region
from yumina.editor.reply_completion import complete_in_block, complete_in_bracket
from yumina.editor.scopes import LOCAL_HELP, captures, scoped_tags
from yumina.editor.template_symbols import KEYWORD_HELP
from yumina.editor.tokens import expression_tokens
from yumina.editor.words import Completion, complete_keywords, complete_path
from yumina.language.language import Language
from yumina.state.paths import parse_path
from yumina.state.schema import Schema
from yumina.syntax.spans import Span
from yumina.syntax.terminals import Terminals
from yumina.template.expression_parser import grammar_with, read_expression
from yumina.template.lexer import (
    DELIMITER_LENGTH,
    HOLDS_TEXT,
    TEMPLATES,
    RawTag,
    scan,
    spell_keyword,
)
from yumina.template.table import TemplateTable

_LOOK_BACK = 2000
"""How many characters before the cursor are read."""


def trigger_characters() -> list[str]:
    """The characters after which an editor should ask for completions."""
    directives = Terminals("directives")
    marks = ("BRACES", "ANGLES", "DOT", "SEPARATOR", "END_MARK")
    others = directives.COLON.pattern.strip("[]") + directives.spell("_LEFT") + '"'
    return sorted({*(TEMPLATES.spell(mark)[-1] for mark in marks), *others})


class Completer:
    """Finds what may be typed at a cursor, given a world's schema and a language."""

    def __init__(self, schema: Schema | None, language: Language) -> None:
        self._schema = schema or Schema(())
        self._language, self._table = language, language.template_table

    def complete(self, region: Region, offset: int) -> tuple[Span, list[Completion]]:
        """The span to replace, and what could stand there."""
        before = region.text[max(offset - _LOOK_BACK, 0) : offset]
        if before.endswith('"'):  # editors ask after a quote, for the sake of JSON's keys
            return Span(offset, offset), []
        if region.has_directives or region.holds == "condition":
            typed_length, found = self._in_text(region, before)
        elif region.holds == "formula":
            typed_length, found = complete_in_formula(before, self._schema)
        else:
            typed_length, found = complete_id(region, before, self._schema)
        return Span(offset - typed_length, offset), [each for each in found if each.text]

    def _in_text(self, region: Region, before: str) -> tuple[int, list[Completion]]:
        """How many characters before the cursor to replace, and the completions for them."""
        stem = before[: _path_start(before)]
        tag = _open_tag(stem, self._table) if region.has_tags else None
        # A path that is alone in a plain tag may be an id such as `slot-1`. Anywhere else in a
        # tag, `-` is an operator: in `5-gold`, the name is `gold`.
        if tag and (tag.kind != "PLAIN" or stem[tag.inside :].strip()):
            tokens = expression_tokens(self._table, before, tag.inside, len(before))
            name_starts = (token.start for token in tokens if token.type == "NAME")
            stem = before[: max([len(stem), *name_starts])]
        *parents, word = parse_path(before[len(stem) :])
        found = list(self._in_tag(stem, parents, tag, region)) if region.has_tags else []
        if not found and region.has_directives:
            found = list(complete_in_bracket(stem, parents, self._schema, self._language))
            dotted_parents = before[len(stem) : len(before) - len(word)]
            found += complete_in_block(stem, dotted_parents, self._language)
        if region.holds == "condition":
            found = list(complete_in_condition(stem, self._language))
        end_mark = TEMPLATES.spell("END_MARK")
        if stem.endswith(end_mark) and any(each.text.startswith(end_mark) for each in found):
            word = end_mark + word  # `/if` also replaces the `/` that has been typed
        return len(word), found

    def _in_tag(
        self, stem: str, parents: list[str], tag: RawTag | None, region: Region
    ) -> Iterator[Completion]:
        """The keywords, names, macros and functions that may come next in a template's tag."""
        table, end_mark = self._table, TEMPLATES.spell("END_MARK")
        opening = stem.removesuffix(end_mark).rstrip()[-DELIMITER_LENGTH:]
        is_closer = stem.endswith(end_mark)
        starts_tag = TEMPLATES.OPENER.fullmatch(opening) is not None
        if starts_tag and not parents:
            yield from self._keywords(is_closer)
        takes_only_keyword = starts_tag and (is_closer or TEMPLATES.ANGLES.fullmatch(opening))
        if tag is None or takes_only_keyword:
            return
        local_names = self._local_names(stem, tag)
        if parents:
            if parents[0] not in local_names:  # the keys of a local are not known
                yield from complete_path(self._schema, parents)
            return
        for variable in complete_path(self._schema, []):
            if variable.text not in local_names:
                yield variable
        yield from (Completion(name, "parameter", LOCAL_HELP) for name in local_names)
        yield from captures(region)
        if tag.kind == "BLOCK":
            snippet = table.blocks[tag.block_name(stem)].snippet
            embed = partial(read_expression, grammar_with(table.operators))
            yield from complete_keywords(snippet, snippet.expected_after(stem[tag.inside :], embed))
        for name, macro in table.macros.items():
            if macro.reads_messages and region.holds == "injection":
                continue
            if 0 in macro.arity:
                yield Completion(name, "macro", macro.help)
            elif starts_tag:  # a macro that needs arguments must be the whole tag
                yield Completion(name + TEMPLATES.spell("SEPARATOR"), "macro", macro.help)
        if not starts_tag:
            for name, function in table.functions.items():
                yield Completion(name, "function", function.help)

    def _keywords(self, only_closers: bool) -> Iterator[Completion]:
        """The words that open or close a block, be it built in or added by the host."""
        end_mark = TEMPLATES.spell("END_MARK")
        for kind, help in KEYWORD_HELP.items():
            keyword = spell_keyword(kind)
            if not only_closers or keyword.startswith(end_mark):
                yield Completion(keyword, "keyword", help)
        for name, block in self._table.blocks.items():
            if not only_closers:
                yield Completion(name, "keyword", block.help)
            yield Completion(end_mark + name, "keyword", block.help)

    def _local_names(self, stem: str, tag: RawTag) -> list[str]:
        """The names that the blocks around a tag bind."""
        for scoped in scoped_tags(stem, self._table):
            if scoped.tag.start == tag.start:
                return [name for name, bindings in scoped.locals.items() if bindings > 0]
        return []


def _path_start(text: str) -> int:
    """Where the name or dotted path that ends a text begins."""
    typed = takewhile(lambda c: TEMPLATES.SEGMENT.match(c) or TEMPLATES.DOT.match(c), text[::-1])
    return len(text) - len(list(typed))


def _open_tag(text: str, table: TemplateTable) -> RawTag | None:
    """The innermost tag that is still open at the end of a text, if it may hold names."""
    tag = next((tag for tag in reversed(scan(text, table.blocks)) if not tag.end), None)
    if tag is None or tag.kind in HOLDS_TEXT:
        return None
    is_abandoned = "\n\n" in text[tag.start :]
    return None if is_abandoned else tag
