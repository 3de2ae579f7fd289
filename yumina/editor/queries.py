"""The public `complete`, `hover` and `tokens`, for an editor that has no language server.

They wrap `SourceAnalysis`, converting offsets to the caller's units and help to its locale.
"""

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
    """A stretch of a text, as `complete`, `hover` and `tokens` report it.

    `text` stands from `start` to `end`, or for a completion, would replace what does. The offsets
    are in the `units` that were asked for. `kind` says what the word is, such as `"variable"` or
    `"keyword"`. `help` describes it, and should be shown as plain text.
    """

    start: int
    end: int
    kind: Kind
    text: str
    help: str = ""

    def to_dict(self) -> dict[str, Any]:
        """The word as JSON data, with a key for each field."""
        return attrs.asdict(self)


class _Query:
    """One call's analysis of a text, with the conversions to and from the caller's terms."""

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
        """The caller's offset in code points. One inside a character is moved to its start.

        An offset outside the text is moved to the nearer end.
        """
        offsets, lines = range(len(self.source.text) + 1), self._lines
        after = bisect_right(offsets, given, key=lambda n: lines.units_before(n, self._units))
        return max(after - 1, 0)

    def word(self, span: Span, kind: Kind, help: str | None, text: str | None = None) -> Word:
        """A `Word` in the caller's units and locale. `text` defaults to the source at `span`."""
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
    """What may be typed at `offset` in `text`, which may be half typed or broken.

    Returns a `Word` for each candidate. Its `text` replaces `start` to `end`, and is escaped for
    JSON if need be. The candidates are not filtered by what has been typed: the editor does that.

        words = yumina.complete("{{if h", 6, "template", world)
        [word.text for word in words if word.kind == "variable"]

    `kind` is `"world"`, `"library"`, `"template"` or `"reply"`. `world` declares the names, except
    in a world file, which declares its own. `language` defaults to the world's. `units` is how
    offsets are counted: `"code-points"`, `"utf-16"` or `"utf-8"`. `locale` is the language of the
    help. Raises `ValueError` for an unknown `kind` or `units`.
    """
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
    """The `Word` at `offset` in `text`, or `None` if there is no help to show for it.

        word = yumina.hover("{{hp}}", 2, "template", world)

    The arguments and errors are those of `complete`.
    """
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
    """The words of `text` to highlight, in order. None overlaps another, and none has `help`.

        [word.kind for word in yumina.tokens("{{if hp > 1}}ok{{/if}}", "template", world)]

    The arguments and errors are those of `complete`.
    """
    query = _Query(text, kind, world, language, units, "en")
    return [query.word(each.span, each.kind, None) for each in query.source.symbols()]
