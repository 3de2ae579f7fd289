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
    """Finds the symbols of any region, by handing it to the module for its language."""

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
    """The symbols in source order, cut or dropped so that none overlaps another.

    A string, a comment or a property is cut up around the symbols in it. Where any others overlap,
    the first wins.
    """
    enclosing: list[Symbol] = []  # the strings, comments and properties that are still open
    position = 0  # all before this has been yielded

    def enclosing_pieces(until: float) -> Iterator[Symbol]:
        """The pieces of the enclosing symbols between `position` and `until`."""
        nonlocal position
        while enclosing and position < until:
            end = int(min(enclosing[-1].span.end, until))
            if position < end:
                yield enclosing[-1]._replace(span=Span(position, end))
            position = max(position, end)
            if enclosing[-1].span.end <= until:
                enclosing.pop()

    for symbol in sorted(symbols, key=lambda each: (each.span.start, -each.span.end)):
        yield from enclosing_pieces(symbol.span.start)
        if symbol.kind in ("string", "comment", "property"):
            position = max(position, symbol.span.start)
            enclosing.append(symbol)
        elif symbol.span.start >= position:
            yield symbol
            position = symbol.span.end
    yield from enclosing_pieces(float("inf"))
