"""What may be typed at a cursor. The tag or bracket that it is in need not be closed."""

import re
from collections.abc import Iterator

from yumina.check.regions import Region
from yumina.check.reply_completion import complete_in_bracket
from yumina.check.symbols import KEYWORDS
from yumina.check.words import Completion, complete_path
from yumina.language.language import Language
from yumina.state.schema import Schema
from yumina.syntax.spans import Span
from yumina.template.lexer import HOLDS_TEXT, scan, spell_keyword

_LOOK_BACK = 2000
_LAST_WORD = re.compile(r"(?<![\w$·・.-])[\w$·・.-]*+\Z")


class Completer:
    def __init__(self, schema: Schema | None, language: Language) -> None:
        self._schema = schema or Schema(())
        self._language = language

    def complete(self, region: Region, offset: int) -> tuple[Span, list[Completion]]:
        """The span to replace, and what could stand there."""
        before = region.text[max(offset - _LOOK_BACK, 0) : offset]
        typed = _LAST_WORD.search(before)
        word = typed[0] if typed else ""
        stem = before[: len(before) - len(word)]
        *parents, partial = word.split(".")
        found = list(self._in_tag(stem, parents)) if region.has_tags else []
        if not found and region.has_directives:
            found = list(complete_in_bracket(stem, parents, self._schema, self._language))
        unusable = [
            n
            for n, m in self._language.template_table.macros.items()
            if m.reads_messages and region.is_injection
        ]
        found = [each for each in found if each.text and each.text not in unusable]
        length = len(partial) + (stem.endswith("/") and any(c.text.startswith("/") for c in found))
        return Span(offset - length, offset), found

    def _in_tag(self, stem: str, parents: list[str]) -> Iterator[Completion]:
        table, opening = self._language.template_table, stem.removesuffix("/").rstrip()
        starts_tag = opening.endswith(("{{", "<<"))
        if starts_tag and not parents:
            words = ((spell_keyword(kind), help) for kind, help in KEYWORDS.items())
            wanted = (each for each in words if each[0][0] == "/" or not stem.endswith("/"))
            yield from (Completion(word, "keyword", help) for word, help in wanted)
        if starts_tag and (opening.endswith("<<") or stem.endswith("/")):
            return
        unclosed = [tag for tag in scan(stem) if not tag.end]
        if not unclosed or unclosed[-1].kind in HOLDS_TEXT or "\n\n" in stem[unclosed[-1].start :]:
            return
        yield from complete_path(self._schema, parents)
        if not parents:
            for name, macro in table.macros.items():
                if starts_tag or 0 in macro.arity:
                    yield Completion(name if 0 in macro.arity else f"{name}::", "macro", macro.help)
            for name, function in () if starts_tag else table.functions.items():
                yield Completion(name, "function", function.help)
