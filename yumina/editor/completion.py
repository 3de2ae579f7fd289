"""What may be typed at a cursor. The tag or bracket that it is in need not be closed."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from yumina.editor.conditions import complete_in_condition
from yumina.editor.formulas import complete_in_formula
from yumina.editor.ids import complete_id
from yumina.editor.regions import Region
from yumina.editor.reply_completion import complete_in_block, complete_in_bracket
from yumina.editor.scopes import LOCAL, captures, scoped_tags
from yumina.editor.template_symbols import KEYWORDS
from yumina.editor.tokens import expression_tokens
from yumina.editor.words import Completion, complete_keywords, complete_path
from yumina.language.language import Language
from yumina.state.paths import parse_path
from yumina.state.schema import Schema
from yumina.syntax.spans import Span
from yumina.syntax.terminals import Terminals
from yumina.template.expression_parser import grammar_with, read_expression
from yumina.template.lexer import BRACKET, HOLDS_TEXT, TEMPLATES, RawTag, scan, spell_keyword
from yumina.template.table import TemplateTable

_LOOK_BACK = 2000


def trigger_characters() -> list[str]:
    """The characters after which an editor should ask for completions."""
    directives = Terminals("directives")
    marks = ("BRACES", "ANGLES", "DOT", "SEPARATOR", "END_MARK")
    others = directives.COLON.pattern.strip("[]") + directives.spell("_LEFT") + '"'
    return sorted({*(TEMPLATES.spell(mark)[-1] for mark in marks), *others})


class Completer:
    def __init__(self, schema: Schema | None, language: Language) -> None:
        self._schema = schema or Schema(())
        self._language, self._table = language, language.template_table

    def complete(self, region: Region, offset: int) -> tuple[Span, list[Completion]]:
        """The span to replace, and what could stand there."""
        before = region.text[max(offset - _LOOK_BACK, 0) : offset]
        if before.endswith('"'):  # editors ask after a quote, for the sake of JSON's keys
            return Span(offset, offset), []
        if region.has_directives or region.holds == "condition":
            typed, found = self._in_text(region, before)
        elif region.holds == "formula":
            typed, found = complete_in_formula(before, self._schema)
        else:
            typed, found = complete_id(region, before, self._schema)
        return Span(offset - typed, offset), [each for each in found if each.text]

    def _in_text(self, region: Region, before: str) -> tuple[int, list[Completion]]:
        """How much of the text before the cursor is replaced, and by what.

        That text is a `stem`, then the `parents` of a dotted path, then the word being typed.
        """
        stem = before[: _path_start(before)]
        tag = _open_tag(stem, self._table) if region.has_tags else None
        if tag and (tag.kind != "PLAIN" or stem[tag.inside :].strip()):  # else it may be an id
            tokens = expression_tokens(self._table, before, tag.inside, len(before))
            starts = (token.start for token in tokens if token.type == "NAME")
            stem = before[: max([len(stem), *starts])]  # in `5-gold`, the name is `gold`
        *parents, word = parse_path(before[len(stem) :])
        found = list(self._in_tag(stem, parents, tag, region)) if region.has_tags else []
        if not found and region.has_directives:
            found = list(complete_in_bracket(stem, parents, self._schema, self._language))
            dotted = before[len(stem) : len(before) - len(word)]
            found += complete_in_block(stem, dotted, self._language)
        if region.holds == "condition":
            found = list(complete_in_condition(stem, self._language))
        mark = TEMPLATES.spell("END_MARK")
        if stem.endswith(mark) and any(each.text.startswith(mark) for each in found):
            word = mark + word
        return len(word), found

    def _in_tag(
        self, stem: str, parents: list[str], tag: RawTag | None, region: Region
    ) -> Iterator[Completion]:
        table, mark = self._table, TEMPLATES.spell("END_MARK")
        opening, is_closer = stem.removesuffix(mark).rstrip()[-BRACKET:], stem.endswith(mark)
        starts_tag = TEMPLATES.OPENER.fullmatch(opening) is not None
        for kind, help in KEYWORDS.items() if starts_tag and not parents else ():
            if not is_closer or spell_keyword(kind).startswith(mark):
                yield Completion(spell_keyword(kind), "keyword", help)
        for name, block in table.blocks.items() if starts_tag and not parents else ():
            words = [mark + name] if is_closer else [name, mark + name]
            yield from (Completion(word, "keyword", block.help) for word in words)
        if tag is None or (starts_tag and (is_closer or TEMPLATES.ANGLES.fullmatch(opening))):
            return
        local = self._locals(stem, tag)
        if parents:
            yield from () if parents[0] in local else complete_path(self._schema, parents)
            return
        yield from (each for each in complete_path(self._schema, []) if each.text not in local)
        yield from (Completion(name, "parameter", LOCAL) for name in local)
        yield from captures(region)
        if tag.kind == "BLOCK":
            snippet = table.blocks[tag.block_name(stem)].snippet
            embed = partial(read_expression, grammar_with(table.operators))
            yield from complete_keywords(snippet, snippet.expected_after(stem[tag.inside :], embed))
        for name, macro in table.macros.items():
            if (starts_tag or 0 in macro.arity) and not (
                macro.reads_messages and region.holds == "injection"
            ):
                separator = "" if 0 in macro.arity else TEMPLATES.spell("SEPARATOR")
                yield Completion(name + separator, "macro", macro.help)
        for name, function in () if starts_tag else table.functions.items():
            yield Completion(name, "function", function.help)

    def _locals(self, stem: str, tag: RawTag) -> list[str]:
        around = (each for each in scoped_tags(stem, self._table) if each.tag.start == tag.start)
        return next((list(+each.locals) for each in around), [])


def _path_start(text: str) -> int:
    """Where the name or dotted path that ends a text begins."""
    typed = takewhile(lambda c: TEMPLATES.SEGMENT.match(c) or TEMPLATES.DOT.match(c), text[::-1])
    return len(text) - len(list(typed))


def _open_tag(text: str, table: TemplateTable) -> RawTag | None:
    """The innermost tag that is still open at the end of a text, if it may hold names."""
    tag = next((tag for tag in reversed(scan(text, table.blocks)) if not tag.end), None)
    return None if not tag or tag.kind in HOLDS_TEXT or "\n\n" in text[tag.start :] else tag
