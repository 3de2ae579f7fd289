"""What may be typed at a cursor. The tag or bracket that it is in need not be closed."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile

from yumina.editor.conditions import complete_in_condition
from yumina.editor.regions import Region
from yumina.editor.reply_completion import complete_in_block, complete_in_bracket
from yumina.editor.symbols import KEYWORDS
from yumina.editor.tokens import expression_tokens
from yumina.editor.words import Completion, complete_keywords, complete_path
from yumina.language.language import Language
from yumina.state.schema import Schema
from yumina.syntax.grammar import SyntaxFault, Terminals
from yumina.syntax.spans import Span
from yumina.template.expression_parser import grammar_with, read_expression
from yumina.template.lexer import BRACKET, HOLDS_TEXT, TEMPLATES, RawTag, scan, spell_keyword
from yumina.template.nodes import BlockHead
from yumina.template.table import TemplateTable

_LOOK_BACK = 2000


def trigger_characters() -> list[str]:
    """The characters after which an editor should ask for completions."""
    directives = Terminals("directives")
    marks = ("BRACES", "ANGLES", "DOT", "SEPARATOR", "END_MARK")
    colons = directives.COLON.pattern.strip("[]")
    return sorted({*(TEMPLATES.spell(m)[-1] for m in marks), directives.spell("_LEFT"), *colons})


class Completer:
    def __init__(self, schema: Schema | None, language: Language) -> None:
        self._schema = schema or Schema(())
        self._language, self._table = language, language.template_table

    def complete(self, region: Region, offset: int) -> tuple[Span, list[Completion]]:
        """The span to replace, and what could stand there."""
        before = region.text[max(offset - _LOOK_BACK, 0) : offset]
        stem = before[: _path_start(before)]
        tag = _open_tag(stem, self._table) if region.has_tags else None
        if tag and (tag.kind != "PLAIN" or stem[tag.inside :].strip()):  # else it may be an id
            tokens = expression_tokens(self._table, before, tag.inside, len(before))
            starts = (token.start for token in tokens if token.type == "NAME")
            stem = before[: max([len(stem), *starts])]  # in `5-gold`, the name is `gold`
        *parents, word = before[len(stem) :].split(TEMPLATES.spell("DOT"))
        found = list(self._in_tag(stem, parents, tag, region)) if region.has_tags else []
        if not found and region.has_directives:
            found = list(complete_in_bracket(stem, parents, self._schema, self._language))
            found += complete_in_block(
                stem, before[len(stem) : len(before) - len(word)], self._language
            )
        if region.is_condition:
            found = list(complete_in_condition(stem, self._language))
        mark = TEMPLATES.spell("END_MARK")
        if stem.endswith(mark) and any(each.text.startswith(mark) for each in found):
            word = mark + word
        return Span(offset - len(word), offset), [each for each in found if each.text]

    def _in_tag(
        self, stem: str, parents: list[str], tag: RawTag | None, region: Region
    ) -> Iterator[Completion]:
        table, mark = self._language.template_table, TEMPLATES.spell("END_MARK")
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
        yield from complete_path(self._schema, parents)
        if parents:
            return
        yield from self._of_blocks(stem, tag)
        for name, macro in table.macros.items():
            if (starts_tag or 0 in macro.arity) and not (
                macro.reads_messages and region.is_injection
            ):
                separator = "" if 0 in macro.arity else TEMPLATES.spell("SEPARATOR")
                yield Completion(name + separator, "macro", macro.help)
        for name, function in () if starts_tag else table.functions.items():
            yield Completion(name, "function", function.help)

    def _of_blocks(self, stem: str, tag: RawTag) -> Iterator[Completion]:
        """The words of an added block's head, and the local names of those around the cursor."""
        table = self._table
        embed, around = partial(read_expression, grammar_with(table.operators)), list[list[str]]()
        for each in scan(stem, table.blocks) if table.blocks else ():
            block = table.blocks.get(each.block_name(stem))
            if block and each.kind == "END_BLOCK":
                around = around[:-1]
            elif block and each.start == tag.start:
                expected = block.snippet.expected_after(stem[tag.inside :], embed)
                yield from complete_keywords(block.snippet, expected)
            elif block:
                around.append(list(block.names))
                with suppress(SyntaxFault):
                    read, _ = block.snippet.read(stem, each.inside, each.end - BRACKET, embed)
                    around[-1] += BlockHead(tuple(read), gaps=()).locals
        yield from (Completion(name, "variable") for names in around for name in names)


def _path_start(text: str) -> int:
    """Where the name or dotted path that ends a text begins."""
    typed = takewhile(lambda c: TEMPLATES.SEGMENT.match(c) or TEMPLATES.DOT.match(c), text[::-1])
    return len(text) - len(list(typed))


def _open_tag(text: str, table: TemplateTable) -> RawTag | None:
    """The innermost tag that is still open at the end of a text, if it may hold names."""
    tag = next((tag for tag in reversed(scan(text, table.blocks)) if not tag.end), None)
    return None if not tag or tag.kind in HOLDS_TEXT or "\n\n" in text[tag.start :] else tag
