"""What each word of a region is, for highlighting, hovers, references and rename."""

from collections.abc import Iterable, Iterator

from yumina.editor.conditions import condition_symbols
from yumina.editor.formulas import formula_symbols
from yumina.editor.ids import id_symbols
from yumina.editor.regions import Region
from yumina.editor.reply_symbols import ReplySymbols
from yumina.editor.template_symbols import TemplateSymbols
from yumina.editor.words import Symbol
from yumina.language.language import Language
from yumina.state.schema import Schema
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.spans import Span

_NO_WORLD = Schema(())


class Symbols:
    def __init__(self, schema: Schema | None, language: Language) -> None:
        self._schema, self._language = schema, language

    def of(self, region: Region) -> list[Symbol]:
        """The symbols in source order, with none inside another. The text may be half typed."""
        schema = self._schema or _NO_WORLD
        if region.holds == "condition":
            return list(condition_symbols(region.text, self._language))
        if region.holds == "formula":
            return list(formula_symbols(region.text, schema))
        if not region.has_directives:
            return list(id_symbols(region, schema))
        found: list[Symbol] = []
        if region.has_tags:
            found += TemplateSymbols(region, schema, self._language.template_table)
        try:
            found += ReplySymbols(region.text, self._schema, self._language)
        except YuminaError:
            return []
        return list(_flattened(found))


def _flattened(symbols: Iterable[Symbol]) -> Iterator[Symbol]:
    """Symbols that do not overlap.

    A string, a comment or a path is cut up around the names in it. Of others, the first wins.
    """
    around: list[Symbol] = []
    position = 0

    def fill(until: float) -> Iterator[Symbol]:
        nonlocal position
        while around and position < until:
            end = int(min(around[-1].span.end, until))
            if position < end:
                yield around[-1]._replace(span=Span(position, end))
            position = max(position, end)
            if around[-1].span.end <= until:
                around.pop()

    for symbol in sorted(symbols, key=lambda each: (each.span.start, -each.span.end)):
        yield from fill(symbol.span.start)
        if symbol.kind in ("string", "comment", "property"):
            position = max(position, symbol.span.start)
            around.append(symbol)
        elif symbol.span.start >= position:
            yield symbol
            position = symbol.span.end
    yield from fill(float("inf"))
