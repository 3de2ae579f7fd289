"""Completion, hovers and tokens for an editor that has no language server."""

from bisect import bisect_right
from typing import Any, get_args

import attrs

from yumina.check.checker import checker_for
from yumina.check.kinds import FileKind
from yumina.editor.source import source_of
from yumina.editor.words import Kind
from yumina.language.language import Language
from yumina.syntax.messages import translate
from yumina.syntax.spans import LineIndex, Span, Units
from yumina.world.world import World


@attrs.frozen
class Word:
    """`text` stands from `start` to `end`, or for a completion, would replace what does."""

    start: int
    end: int
    kind: Kind
    text: str
    help: str = ""

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self)


class _Query:
    def __init__(
        self,
        text: str,
        kind: FileKind,
        world: World | None,
        language: Language | None,
        units: Units,
        locale: str,
    ) -> None:
        for name, given, choices in (("a kind", kind, FileKind), ("a unit", units, Units)):
            if given not in get_args(choices):
                raise ValueError(f"{name} is one of {get_args(choices)}, not {given!r}")
        checker = checker_for(world, language)
        self.source = source_of(text, kind, checker.schema, checker.language)
        self._lines, self._units, self._locale = LineIndex(text), units, locale

    def offset(self, given: int) -> int:
        """One that is outside the text, or inside a character, is moved back."""
        offsets, lines = range(len(self.source.text) + 1), self._lines
        after = bisect_right(offsets, given, key=lambda n: lines.units_before(n, self._units))
        return max(after - 1, 0)

    def word(self, span: Span, kind: Kind, help: str | None, text: str | None = None) -> Word:
        start, end = (self._lines.units_before(at, self._units) for at in span.to_list())
        text = self.source.text[span.start : span.end] if text is None else text
        return Word(start, end, kind, text, translate(help or "", self._locale).strip())


def complete(
    text: str,
    offset: int,
    kind: FileKind,
    world: World | None = None,
    *,
    language: Language | None = None,
    units: Units = "code-points",
    locale: str = "en",
) -> list[Word]:
    """What may be typed at an offset. The editor filters these by what is already there."""
    query = _Query(text, kind, world, language, units, locale)
    span, found = query.source.complete(query.offset(offset))
    return [query.word(span, each.kind, each.help, each.text) for each in found]


def hover(
    text: str,
    offset: int,
    kind: FileKind,
    world: World | None = None,
    *,
    language: Language | None = None,
    units: Units = "code-points",
    locale: str = "en",
) -> Word | None:
    """The word at an offset, if there is anything to say of it."""
    query = _Query(text, kind, world, language, units, locale)
    found = query.source.symbol_at(query.offset(offset))
    return query.word(found.span, found.kind, found.help) if found and found.help else None


def tokens(
    text: str,
    kind: FileKind,
    world: World | None = None,
    *,
    language: Language | None = None,
    units: Units = "code-points",
) -> list[Word]:
    """The words to highlight, in order. None overlaps another."""
    query = _Query(text, kind, world, language, units, "en")
    return [query.word(each.span, each.kind, None) for each in query.source.symbols()]
