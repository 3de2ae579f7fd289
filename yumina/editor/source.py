"""The entry point of editor support: one file's symbols, hovers and completions.

`SourceAnalysis` finds the region under a cursor and asks the module for that region's language. All
spans here are in the file, and in code points.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from yumina.check.kinds import FileKind
from yumina.editor.completion import Completer, trigger_characters
from yumina.editor.file_fields import FILES, root_of
from yumina.editor.ids import declarations
from yumina.editor.json_words import complete_field, field_at
from yumina.editor.regions import region_at, regions
from yumina.editor.symbols import Symbols
from yumina.editor.words import Completion, Symbol
from yumina.files.documents import JsonDocument
from yumina.files.json_tree import JsonNode, read_tree
from yumina.files.reading import Reading
from yumina.language.language import Language
from yumina.state.schema import Schema
from yumina.state.state_file import fields_of
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.spans import Span
from yumina.world.world import World


class SourceAnalysis(NamedTuple):
    """A file's text, with all that is needed to answer an editor's questions about it.

    `schema` is that of the file's world, if it has one. `name` is the caller's name for the file,
    such as its URI.
    """

    text: str
    kind: FileKind
    schema: Schema | None
    language: Language
    name: str = ""

    def symbols(self) -> Iterator[Symbol]:
        """The symbols of all the file's regions, in source order."""
        symbols = Symbols(self.schema, self.language)
        for region in regions(self.text, self.kind):
            for symbol in symbols.of(region):
                yield symbol._replace(span=region.to_file(symbol.span))

    def symbol_at(self, offset: int) -> Symbol | None:
        """The word under a cursor, else a declared name that ends there, else the JSON field."""
        if found := region_at(self.text, self.kind, offset):
            region, at = found
            for symbol in Symbols(self.schema, self.language).of(region):
                is_inside = symbol.span.start <= at < symbol.span.end
                if is_inside or (symbol.declared and at == symbol.span.end):
                    return symbol._replace(span=region.to_file(symbol.span))
        return field_at(self.text, self.kind, offset) if self.kind in FILES else None

    def complete(self, offset: int) -> tuple[Span, list[Completion]]:
        """The span to replace, and what could stand there, spelt as the file needs it."""
        if (found := region_at(self.text, self.kind, offset)) is None:
            return complete_field(self.text, self.kind, offset)
        region, at = found
        span, completions = Completer(self.schema, self.language).complete(region, at)
        return region.to_file(span), [
            each._replace(text=region.escape(each.text)) for each in completions
        ]

    def suggest(self, offset: int, is_asked_for: bool) -> tuple[Span, list[Completion]]:
        """The completions that fit what has been typed, for an editor that does not filter them.

        A variable is also found by its display name. Unless the user has asked for completions,
        there are none where they would be in the way of the next key, as after a space or a brace
        of the JSON.
        """
        if not is_asked_for and not self._may_start_word(offset):
            return Span(offset, offset), []
        span, found = self.complete(offset)
        written = self.text[span.start : span.end]
        typed = self.text[span.start : offset].strip('"').casefold()
        if any(each.text == written for each in found):  # the word is already complete
            return span, found if is_asked_for else []
        starting = [each for each in found if each.text.strip('"').casefold().startswith(typed)]
        if not typed:
            return span, starting
        containing = [
            each for each in found if each not in starting and typed in _search_text(each)
        ]
        return span, starting + containing

    def _may_start_word(self, offset: int) -> bool:
        last = self.text[max(offset - 1, 0) : offset]
        if last.isalnum() or last in ('"', "_", "-"):
            return True
        return last in trigger_characters() and region_at(self.text, self.kind, offset) is not None


def _search_text(completion: Completion) -> str:
    """The case-folded text in which to look for what has been typed."""
    # A variable's help starts with "`id` (display name): ".
    name = completion.help.partition("): ")[0] if completion.kind == "variable" else ""
    return (completion.text + name).casefold()


def source_of(
    text: str, kind: FileKind, schema: Schema | None, language: Language
) -> SourceAnalysis:
    """The analysis of a text. A world file has its own schema, so there `schema` is ignored."""
    if kind == "world":
        schema = schema_in(text, language)
    return SourceAnalysis(text, kind, schema, language)


def find_declaration(world_text: str, symbol: Symbol) -> Span | None:
    """The `id` in a world file that declares what a symbol names."""
    id_node = declarations(read_tree(world_text)).get((symbol.kind, symbol.declared or ""))
    return id_node.span if id_node else None


def schema_in(world_text: str, language: Language) -> Schema:
    """As much as can be read of what a world declares, however broken its JSON is."""

    def data_of(item: JsonNode) -> dict[str, Any]:
        """The members of an object that are valid JSON by themselves."""
        data = {}
        for member in item.children:
            with suppress(YuminaError):
                data[member.key] = JsonDocument(world_text, member.start, member.end).data
        return data

    tree = root_of(world_text, "world")
    keys = ("variables", "audioTracks")
    root = fields_of({key: list(map(data_of, tree.get(key).children)) for key in keys})
    world = Reading().record(World, root)
    return Schema(tuple(world.variables.values()), tuple(world.tracks.values()), kept=language.kept)
