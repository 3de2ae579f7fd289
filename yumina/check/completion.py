"""What may be typed at a cursor. The tag or bracket that it is in need not be closed."""

import re
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from yumina.check.regions import Region
from yumina.check.symbols import KEYWORDS, describe_variable
from yumina.language.language import Language
from yumina.state.schema import Schema
from yumina.state.values import to_literal
from yumina.syntax.messages import excerpt
from yumina.syntax.spans import Span
from yumina.template.evaluator import member
from yumina.template.lexer import HOLDS_TEXT, scan, spell_keyword

_LOOK_BACK = 2000
_LAST_WORD = re.compile(r"(?<![\w$·・.-])[\w$·・.-]*+\Z")
_OPEN_BRACKET = re.compile(
    r"\[\s*(?:(?P<head>[^\[\]:：\n]*)[:：](?P<rest>[^\[\]\n]*))?[^\[\]:：\n]*?\Z"
)


class Completion(NamedTuple):
    """`kind` is one of a symbol's kinds."""

    text: str
    kind: str
    help: str = ""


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
            found = list(self._in_bracket(stem, parents))
        unusable = [
            n
            for n, m in self._language.template_table.macros.items()
            if m.reads_messages and region.is_injection
        ]
        found = [each for each in found if each.text and each.text not in unusable]
        length = len(partial) + (stem.endswith("/") and any(c.text.startswith("/") for c in found))
        return Span(offset - length, offset), found

    def _paths(self, parents: list[str], writable_only: bool = False) -> Iterator[Completion]:
        names = self._schema.names
        if not parents:
            variables = (names.writable if writable_only else names.by_id).values()
            yield from (Completion(v.id, "variable", describe_variable(v)) for v in variables)
        elif root := names.resolve(parents[0]):
            holder = reduce(member, parents[1:], names.by_id[root].default)
            for key, value in holder.items() if isinstance(holder, dict) else ():
                yield Completion(key, "property", f"`{excerpt(to_literal(value))}`")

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
        yield from self._paths(parents)
        if not parents:
            for name, macro in table.macros.items():
                if starts_tag or 0 in macro.arity:
                    yield Completion(name if 0 in macro.arity else f"{name}::", "macro", macro.help)
            for name, function in () if starts_tag else table.functions.items():
                yield Completion(name, "function", function.help)

    def _in_bracket(self, stem: str, parents: list[str]) -> Iterator[Completion]:
        start, table = stem.rfind("["), self._language.reply_table
        bracket = _OPEN_BRACKET.match(stem, start) if start >= 0 else None
        if bracket is None:
            return
        head, rest = bracket["head"], (bracket["rest"] or "").strip()
        tag = table.tags_by_name.get((head or "").strip().casefold())
        if tag is not None:
            if tag.name == "audio" and (not rest or rest.endswith((":", "："))):
                yield from (
                    Completion(t.id, "track", f"{t.name}: {t.type}") for t in self._schema.tracks
                )
            else:
                yield from (Completion(word, "keyword") for word in tag.syntax.keywords)
        elif head is None or rest.endswith((",", "，")):
            yield from self._paths(parents, writable_only=True)
            if head is None and not parents:
                yield from (Completion(each.name, "macro", each.help) for each in table.tags)
        elif not rest or rest.endswith((":", "：")):
            yield from (Completion(o.word, "keyword", o.help) for o in table.operations)
