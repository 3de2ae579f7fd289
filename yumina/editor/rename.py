"""Finding the uses of a variable, track, entry, rule or worldbook, and changing its id."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from yumina.editor.file_fields import FILES, fields_in
from yumina.editor.formulas import spell_name
from yumina.editor.ids import declarations
from yumina.editor.json_layout import LINE_BREAK
from yumina.editor.regions import Region, regions
from yumina.editor.reply_symbols import undressed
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
    source: SourceAnalysis
    span: Span


def references(sources: Sequence[SourceAnalysis], named: Symbol) -> Iterator[Use]:
    """Every place that names it, by its id or by its display name, its declaration among them."""
    for source in sources:
        spellings = {(named.declared or "").casefold(), _display_name(source, named).casefold()}
        for region, spans in _uses(source, named, spellings):
            yield from (Use(source, region.to_file(span)) for span in spans)


def rename(sources: Sequence[SourceAnalysis], named: Symbol, new: str) -> dict[str, list[TextEdit]]:
    """The edits for each file, by its name. The first source is the world.

    Each text that could be touched is read again as it would be afterwards. If any word in one
    would then mean something else, this raises `YuminaError`.
    """
    world = sources[0]
    _need_whole(world)
    _need_free(world, named, new)
    edits = {world.name: sorted([*_edits(world, named, new), *_former_id_edits(world, named, new)])}
    renamed = schema_in(apply_edits(world.text, edits[world.name]), world.language)
    for source in sources:
        if source is not world:
            _need_whole(source)
            edits[source.name] = _edits(source, named, new)
        after = source._replace(text=apply_edits(source.text, edits[source.name]), schema=renamed)
        _need_same_meaning(source, after, named, new)
    return {name: found for name, found in edits.items() if found}


def left_behind(sources: Sequence[SourceAnalysis], id: str) -> Iterator[Use]:
    """Where an id stands as a word that no rename changes: in prose, or in the host's fields."""
    word, world = re.compile(rf"(?<![A-Za-z0-9_-]){re.escape(id)}(?![A-Za-z0-9_-])"), sources[0]
    for source in (each for each in sources if each.kind != "reply"):
        symbols = Symbols(source.schema, source.language)
        for region in regions(source.text, source.kind):
            if region.has_directives and (found := list(word.finditer(region.text))):
                read = {each.span.start for each in symbols.of(region)}
                spans = (Span(*each.span()) for each in found if each.start() not in read)
                yield from (Use(source, region.to_file(span)) for span in spans)
    for node, field in fields_in(world.text, "world", None):
        unknown = (each for each in node.children if field.types and field.of(each) is None)
        strings = (each for child in unknown for each in child.walk() if each.form == "string")
        yield from (Use(world, each.span) for each in strings if word.search(each.text))


def _meaning(symbol: Symbol) -> tuple[str, str | None]:
    return symbol.kind, symbol.declared


def _display_name(source: SourceAnalysis, named: Symbol) -> str:
    id, variables = named.declared or "", source.schema.names.by_id if source.schema else {}
    return variables[id].name if named.kind == "variable" and id in variables else id


def _uses(
    source: SourceAnalysis, named: Symbol, spellings: set[str]
) -> Iterator[tuple[Region, list[Span]]]:
    symbols = Symbols(source.schema, source.language)
    for region in regions(source.text, source.kind):
        if _mentions(region, spellings):
            yield region, [s.span for s in symbols.of(region) if _meaning(s) == _meaning(named)]


def _mentions(region: Region, spellings: set[str]) -> bool:
    folded = region.text.casefold()
    return any(each in text for text in (folded, undressed(folded)) for each in spellings)


def _edits(source: SourceAnalysis, named: Symbol, new: str) -> list[TextEdit]:
    """A use by display name still works, so it stays."""
    id, name = named.declared or "", _display_name(source, named)
    edits: list[TextEdit] = []
    for region, spans in _uses(source, named, {id.casefold()}):
        # In a formula, the new name may need braces around its whole path.
        tokens = formula_tokens(region.text) if region.holds == "formula" else ()
        path_ends = {token.start: token.end for token in tokens}
        for span in spans:
            written, edit = region.text[span.start : span.end], TextEdit(span, new)
            if end := path_ends.get(span.start):
                edit = TextEdit(
                    Span(span.start, end), spell_name(new + region.text[span.end : end])
                )
            elif region.has_tags and region.text[span.start - 1 : span.start].isalpha():
                edit = TextEdit(span, f" {new}")  # it touched a keyword, as in `{{if心情}}`
            if written == id or name == id or written.casefold() != name.casefold():
                edits.append(region.edit_in_file(edit))
    return edits


def _former_ids(id: JsonNode) -> JsonNode:
    """The `formerIds` beside an `id`."""
    return (id.parent or id).get("formerIds")


def _former_id_edits(world: SourceAnalysis, named: Symbol, new: str) -> list[TextEdit]:
    """Record the old id, by which saves that were made before the rename find the new one."""
    old = named.declared or ""
    id = declarations(read_tree(world.text))[named.kind, old]
    if new == old:
        return []
    former = _former_ids(id)
    kept = [each.text for each in former.children if each.form == "string" and each.text != new]
    listed = to_literal([*dict.fromkeys([*kept, old])])
    if former.key_span is not None:
        return [TextEdit(former.span, listed)]
    # The new member gets a line of its own if the id has one.
    before = world.text[: (id.key_span or id).start]
    gap = before[len(before.rstrip()) :]
    line_break = LINE_BREAK.search(gap)
    space = line_break[0] + LINE_BREAK.split(gap)[-1] if line_break else " "
    return [TextEdit(Span(id.end, id.end), f',{space}"formerIds": {listed}')]


def _refuse(message: str, source: SourceAnalysis, span: Span | None = None) -> YuminaError:
    return YuminaError([Diagnostic(codes.INVALID_FIELD, message, span)], source.text, source.name)


def _need_whole(source: SourceAnalysis) -> None:
    try:
        if source.kind in FILES:
            JsonDocument(source.text)
    except YuminaError as error:
        message = phrase("mend this JSON first: {fault}", fault=error.diagnostics[0].message)
        raise _refuse(message, source, error.diagnostics[0].span) from None


def _need_free(world: SourceAnalysis, named: Symbol, new: str) -> None:
    language, declared, owner = world.language, declarations(read_tree(world.text)), new
    is_usable = bool(new) and new == new.strip() and new.isprintable() and not has_token(new)
    if named.kind == "variable" and world.schema:
        owner = world.schema.readable.resolve(new) or new
        is_usable = (
            COMMON.SEGMENT.fullmatch(new) is not None
            and not new.isdigit()
            and not language.template_table.hides(new)
            and new.casefold() not in language.reply_table.tags_by_name
            and all(kept.id != owner for kept in language.kept)
        )
    if not is_usable or (named.kind == "worldbook" and new in (UNPLACED, CARD)):
        message = phrase(
            "`{name}` cannot be an id: it is reserved, or is no name", name=excerpt(new)
        )
        raise _refuse(message, world)
    if (named.kind, named.declared) not in declared:
        raise _refuse(phrase("the world file does not declare this"), world)
    taken = declared.get((named.kind, owner)) if owner != named.declared else None
    for (kind, id), node in declared.items():  # old saves would give its values to this one
        if kind == named.kind and id != named.declared:
            taken = next((each for each in _former_ids(node).children if each.text == new), taken)
    if taken:
        raise _refuse(phrase("`{name}` is already in use", name=excerpt(new)), world, taken.span)


def _need_same_meaning(
    before: SourceAnalysis, after: SourceAnalysis, named: Symbol, new: str
) -> None:
    spellings = {(named.declared or "").casefold(), new.casefold()}
    old_symbols, new_symbols = (Symbols(each.schema, each.language) for each in (before, after))
    both = zip(regions(before.text, before.kind), regions(after.text, after.kind), strict=True)
    for old_region, new_region in both:
        if not _mentions(old_region, spellings):
            continue
        pairs = zip_longest(old_symbols.of(old_region), new_symbols.of(new_region))
        for was, now in pairs:
            is_renamed = was and _meaning(was) == _meaning(named)
            wanted = (named.kind, new) if is_renamed else was and _meaning(was)
            if wanted != (now and _meaning(now)):
                message = phrase("with `{name}`, this would mean something else", name=excerpt(new))
                raise _refuse(message, before, old_region.to_file((was or now).span))
