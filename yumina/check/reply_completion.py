"""What may be typed in a bracket of a reply."""

import re
from collections.abc import Iterator

from yumina.check.words import Completion, complete_path
from yumina.language.language import Language
from yumina.state.schema import Schema

_OPEN_BRACKET = re.compile(
    r"\[\s*(?:(?P<head>[^\[\]:：\n]*)[:：](?P<rest>[^\[\]\n]*))?[^\[\]:：\n]*?\Z"
)


def complete_in_bracket(
    stem: str, parents: list[str], schema: Schema, language: Language
) -> Iterator[Completion]:
    start, table = stem.rfind("["), language.reply_table
    bracket = _OPEN_BRACKET.match(stem, start) if start >= 0 else None
    if bracket is None:
        return
    head, rest = bracket["head"], (bracket["rest"] or "").strip()
    tag = table.tags_by_name.get((head or "").strip().casefold())
    if tag is not None:
        if tag.name == "audio" and (not rest or rest.endswith((":", "："))):
            yield from (Completion(t.id, "track", f"{t.name}: {t.type}") for t in schema.tracks)
        else:
            yield from (Completion(word, "keyword") for word in tag.syntax.keywords)
    elif head is None or rest.endswith((",", "，")):
        yield from complete_path(schema, parents, writable_only=True)
        if head is None and not parents:
            yield from (Completion(each.name, "macro", each.help) for each in table.tags)
    elif not rest or rest.endswith((":", "：")):
        yield from (Completion(o.word, "keyword", o.help) for o in table.operations)
