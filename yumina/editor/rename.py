"""Finding the uses of a variable, track, entry, rule or worldbook, and changing its id.

Throughout, `sources` are a world file and then the files that are checked against it, and `symbol`
is any one use of the thing in question.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from yumina.editor.file_fields import FILES, fields_in
from yumina.editor.formulas import spell_name
from yumina.editor.ids import declarations
from yumina.editor.json_layout import LINE_BREAK
from yumina.editor.regions import Region, regions
from yumina.editor.reply_symbols import without_markdown
from yumina.editor.source import SourceAnalysis, schema_in
from yumina.editor.symbols import Symbols
from yumina.editor.tokens import formula_tokens
from yumina.editor.words import Symbol
from yumina.files.documents import JsonDocument
from yumina.files.json_tree import JsonNode, read_tree
from yumina.state.values import to_literal
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span, TextEdit, apply_edits
from yumina.syntax.terminals import COMMON
from yumina.world.parameters import has_token
from yumina.world.worldbooks import CARD, UNPLACED


class Use(NamedTuple):
    """A place in a file where an id or a display name stands."""

    source: SourceAnalysis
    span: Span


def references(sources: Sequence[SourceAnalysis], symbol: Symbol) -> Iterator[Use]:
    """Every place that names what `symbol` does, by id or display name, with its declaration."""
    for source in sources:
        spellings = {(symbol.declared or "").casefold(), _display_name(source, symbol).casefold()}
        for region, spans in _uses(source, symbol, spellings):
            yield from (Use(source, region.to_file(span)) for span in spans)


def rename(
    sources: Sequence[SourceAnalysis], symbol: Symbol, new_id: str
) -> dict[str, list[TextEdit]]:
    """The edits that change the id of what `symbol` names to `new_id`, by the name of each file.

    Raises `YuminaError` if a file's JSON is broken, if the id is reserved or taken, or if any word
    would mean something else afterwards. To tell, each text that could be touched is read again.
    """
    world = sources[0]
    _require_valid_json(world)
    _require_free_id(world, symbol, new_id)
    edits = {
        world.name: sorted(
            [*_edits(world, symbol, new_id), *_former_id_edits(world, symbol, new_id)]
        )
    }
    new_schema = schema_in(apply_edits(world.text, edits[world.name]), world.language)
    for source in sources:
        if source is not world:
            _require_valid_json(source)
            edits[source.name] = _edits(source, symbol, new_id)
        after = source._replace(
            text=apply_edits(source.text, edits[source.name]), schema=new_schema
        )
        _require_same_meaning(source, after, symbol, new_id)
    return {name: found for name, found in edits.items() if found}


def left_behind(sources: Sequence[SourceAnalysis], id: str) -> Iterator[Use]:
    """Where an id stands as a word that no rename changes: in prose, or in the host's fields."""
    word = re.compile(rf"(?<![A-Za-z0-9_-]){re.escape(id)}(?![A-Za-z0-9_-])")
    for source in sources:
        if source.kind != "reply":
            yield from _in_prose(source, word)
    yield from _in_unknown_fields(sources[0], word)


def _in_prose(source: SourceAnalysis, word: re.Pattern[str]) -> Iterator[Use]:
    """The matches in a file's templates that are no symbol."""
    symbols = Symbols(source.schema, source.language)
    for region in regions(source.text, source.kind):
        if region.has_directives and (matches := list(word.finditer(region.text))):
            symbol_starts = {each.span.start for each in symbols.of(region)}
            for match in matches:
                if match.start() not in symbol_starts:
                    yield Use(source, region.to_file(Span(*match.span())))


def _in_unknown_fields(world: SourceAnalysis, word: re.Pattern[str]) -> Iterator[Use]:
    """The strings with a match, under the keys that are not part of a world's format."""
    for node, field in fields_in(world.text, "world", None):
        unknown = (each for each in node.children if field.types and field.of(each) is None)
        for member in unknown:
            for inner in member.walk():
                if inner.form == "string" and word.search(inner.text):
                    yield Use(world, inner.span)


def _meaning(symbol: Symbol) -> tuple[str, str | None]:
    """The kind of a symbol and the id that it names, which are equal for two uses of one thing."""
    return symbol.kind, symbol.declared


def _display_name(source: SourceAnalysis, symbol: Symbol) -> str:
    """A variable's display name. Anything else is known by its id alone."""
    id = symbol.declared or ""
    variables = source.schema.names.by_id if source.schema else {}
    return variables[id].name if symbol.kind == "variable" and id in variables else id


def _uses(
    source: SourceAnalysis, symbol: Symbol, spellings: set[str]
) -> Iterator[tuple[Region, list[Span]]]:
    """Each region that mentions one of `spellings`, with the spans in it that mean `symbol`."""
    symbols = Symbols(source.schema, source.language)
    for region in regions(source.text, source.kind):
        if _mentions(region, spellings):
            yield region, [s.span for s in symbols.of(region) if _meaning(s) == _meaning(symbol)]


def _mentions(region: Region, spellings: set[str]) -> bool:
    """A cheap test that spares reading most regions. `spellings` are case-folded."""
    folded = region.text.casefold()
    return any(each in text for text in (folded, without_markdown(folded)) for each in spellings)


def _edits(source: SourceAnalysis, symbol: Symbol, new_id: str) -> list[TextEdit]:
    """The edits of one file. A use by display name still works, so it stays."""
    id, name = symbol.declared or "", _display_name(source, symbol)
    edits: list[TextEdit] = []
    for region, spans in _uses(source, symbol, {id.casefold()}):
        # In a formula, the new name may need braces around its whole path.
        tokens = formula_tokens(region.text) if region.holds == "formula" else ()
        path_ends = {token.start: token.end for token in tokens}
        for span in spans:
            written = region.text[span.start : span.end]
            is_display_name = written != id and name != id and written.casefold() == name.casefold()
            if is_display_name:
                continue
            if path_end := path_ends.get(span.start):
                new_path = new_id + region.text[span.end : path_end]
                edit = TextEdit(Span(span.start, path_end), spell_name(new_path))
            elif region.has_tags and region.text[span.start - 1 : span.start].isalpha():
                edit = TextEdit(span, f" {new_id}")  # it touched a keyword, as in `{{if心情}}`
            else:
                edit = TextEdit(span, new_id)
            edits.append(region.edit_in_file(edit))
    return edits


def _former_ids(id_node: JsonNode) -> JsonNode:
    """The `formerIds` beside an `id`."""
    return (id_node.parent or id_node).get("formerIds")


def _former_id_edits(world: SourceAnalysis, symbol: Symbol, new_id: str) -> list[TextEdit]:
    """Record the old id, by which saves that were made before the rename find the new one."""
    old_id = symbol.declared or ""
    id_node = declarations(read_tree(world.text))[symbol.kind, old_id]
    if new_id == old_id:
        return []
    former = _former_ids(id_node)
    kept = [each.text for each in former.children if each.form == "string" and each.text != new_id]
    listed = to_literal([*dict.fromkeys([*kept, old_id])])
    if former.key_span is not None:
        return [TextEdit(former.span, listed)]
    # The new member gets a line of its own if the id has one.
    before = world.text[: (id_node.key_span or id_node).start]
    gap = before[len(before.rstrip()) :]
    line_break = LINE_BREAK.search(gap)
    space = line_break[0] + LINE_BREAK.split(gap)[-1] if line_break else " "
    return [TextEdit(Span(id_node.end, id_node.end), f',{space}"formerIds": {listed}')]


def _rename_error(message: str, source: SourceAnalysis, span: Span | None = None) -> YuminaError:
    return YuminaError([Diagnostic(codes.INVALID_FIELD, message, span)], source.text, source.name)


def _require_valid_json(source: SourceAnalysis) -> None:
    try:
        if source.kind in FILES:
            JsonDocument(source.text)
    except YuminaError as error:
        message = phrase("mend this JSON first: {fault}", fault=error.diagnostics[0].message)
        raise _rename_error(message, source, error.diagnostics[0].span) from None


def _require_free_id(world: SourceAnalysis, symbol: Symbol, new_id: str) -> None:
    """Raise unless `new_id` can be an id, and nothing else of the same kind has or had it."""
    declared = declarations(read_tree(world.text))
    owner = new_id  # the id of whatever `new_id` names now
    if symbol.kind == "variable" and world.schema:
        language = world.language
        owner = world.schema.readable.resolve(new_id) or new_id
        is_usable = (
            COMMON.SEGMENT.fullmatch(new_id) is not None
            and not new_id.isdigit()
            and not language.template_table.hides(new_id)
            and new_id.casefold() not in language.reply_table.tags_by_name
            and all(kept.id != owner for kept in language.kept)
        )
    else:
        is_trimmed = new_id != "" and new_id == new_id.strip()
        is_usable = is_trimmed and new_id.isprintable() and not has_token(new_id)
    if not is_usable or (symbol.kind == "worldbook" and new_id in (UNPLACED, CARD)):
        message = phrase(
            "`{name}` cannot be an id: it is reserved, or is no name", name=excerpt(new_id)
        )
        raise _rename_error(message, world)
    if (symbol.kind, symbol.declared) not in declared:
        raise _rename_error(phrase("the world file does not declare this"), world)
    clash = declared.get((symbol.kind, owner)) if owner != symbol.declared else None
    # Another's former id is taken too: old saves would give that one's values to this one.
    for (kind, id), node in declared.items():
        if kind == symbol.kind and id != symbol.declared:
            former_ids = _former_ids(node).children
            clash = next((each for each in former_ids if each.text == new_id), clash)
    if clash:
        message = phrase("`{name}` is already in use", name=excerpt(new_id))
        raise _rename_error(message, world, clash.span)


def _require_same_meaning(
    before: SourceAnalysis, after: SourceAnalysis, symbol: Symbol, new_id: str
) -> None:
    """Raise unless every word of a file names the same thing before and after the rename."""
    spellings = {(symbol.declared or "").casefold(), new_id.casefold()}
    old_symbols, new_symbols = (Symbols(each.schema, each.language) for each in (before, after))
    both = zip(regions(before.text, before.kind), regions(after.text, after.kind), strict=True)
    for old_region, new_region in both:
        if not _mentions(old_region, spellings):
            continue
        pairs = zip_longest(old_symbols.of(old_region), new_symbols.of(new_region))
        for old, new in pairs:
            expected = _meaning(old) if old else None
            if expected == _meaning(symbol):
                expected = symbol.kind, new_id
            actual = _meaning(new) if new else None
            if actual != expected:
                message = phrase(
                    "with `{name}`, this would mean something else", name=excerpt(new_id)
                )
                raise _rename_error(message, before, old_region.to_file((old or new).span))
