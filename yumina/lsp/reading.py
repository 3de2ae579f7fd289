"""The requests that change nothing."""

from functools import cache
from typing import get_args

from lsprotocol import types as lsp

from yumina.editor import outline
from yumina.editor.rename import references
from yumina.editor.source import find_declaration
from yumina.editor.words import Kind
from yumina.lsp.connection import Server
from yumina.syntax.spans import LineIndex, width

_IDS = ("track", "entry", "rule", "worldbook")
_KINDS = [kind for kind in get_args(Kind) if kind not in _IDS]
TOKEN_TYPES = [*_KINDS, "enumMember"]
_ITEM_KINDS = {
    "keyword": lsp.CompletionItemKind.Keyword,
    "macro": lsp.CompletionItemKind.Constant,
    "function": lsp.CompletionItemKind.Function,
    "variable": lsp.CompletionItemKind.Variable,
    "parameter": lsp.CompletionItemKind.Variable,
    "property": lsp.CompletionItemKind.Property,
    **dict.fromkeys(_IDS, lsp.CompletionItemKind.EnumMember),
}
_PART_KINDS = {
    "list": lsp.SymbolKind.Array,
    "item": lsp.SymbolKind.Object,
    "block": lsp.SymbolKind.Namespace,
    "comment": lsp.SymbolKind.String,
    "directive": lsp.SymbolKind.Event,
}


def complete(server: Server, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    if (found := server.opened(params)) is None:
        return []
    document, source = found
    span, completions = source.complete(server.offset_of(document, params.position))
    replaced = server.range_of(document.lines, span)
    return [
        lsp.CompletionItem(
            label=each.text.removesuffix(": "),
            kind=_ITEM_KINDS[each.kind],
            detail=server.say(each.help).partition("\n")[0] or None,
            text_edit=lsp.TextEdit(replaced, each.text),
        )
        for each in completions
    ]


def hover(server: Server, params: lsp.HoverParams) -> lsp.Hover | None:
    found = server.symbol_at(params)
    if found is None or not found[1].help:
        return None
    # Plain text: a world's description must not become a link or an image.
    content = lsp.MarkupContent(lsp.MarkupKind.PlainText, server.say(found[1].help).strip())
    return lsp.Hover(content, server.range_of(found[0].lines, found[1].span))


def definition(server: Server, params: lsp.DefinitionParams) -> lsp.Location | None:
    found = server.symbol_at(params)
    world = found and found[1].declared and server.documents.world_of(found[0])
    if not found or not world or not (span := find_declaration(world.text, found[1])):
        return None
    uri = server.documents.uri_of_world(found[0], world)
    return lsp.Location(uri, server.range_of(LineIndex(world.text), span))


def find_references(server: Server, params: lsp.ReferenceParams) -> list[lsp.Location]:
    found = server.symbol_at(params)
    if not found or not found[1].declared or not (family := server.documents.family(found[0])):
        return []
    world, lines_of = family.sources[0], cache(LineIndex)
    skipped = None if params.context.include_declaration else find_declaration(world.text, found[1])
    return [
        lsp.Location(source.name, server.range_of(lines_of(source.text), span))
        for source, span in references(family.sources[family.is_in_picture :], found[1])
        if not (skipped and source is world and skipped.start <= span.start < skipped.end)
    ]


def document_symbols(server: Server, params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    if (found := server.opened(params)) is None:
        return []
    document, source = found

    def to_lsp(part: outline.Part) -> lsp.DocumentSymbol:
        whole, head = (server.range_of(document.lines, span) for span in (part.span, part.head))
        name, detail, inner = server.say(part.name), server.say(part.detail), part.children
        kind = _PART_KINDS[part.kind]
        return lsp.DocumentSymbol(
            name, kind, whole, head, detail, children=list(map(to_lsp, inner))
        )

    return list(map(to_lsp, outline.outline(source)))


def folding_ranges(server: Server, params: lsp.FoldingRangeParams) -> list[lsp.FoldingRange]:
    found = server.opened(params)
    return [lsp.FoldingRange(*lines) for lines in outline.folds(found[1])] if found else []


def semantic_tokens(server: Server, params: lsp.SemanticTokensParams) -> lsp.SemanticTokens:
    if (found := server.opened(params)) is None:
        return lsp.SemanticTokens([])
    document, source = found
    lines, units = document.lines, server.units
    data: list[int] = []
    last_line = last_start = 0
    for symbol in source.symbols():
        span, kind = symbol.span, len(_KINDS) if symbol.kind in _IDS else _KINDS.index(symbol.kind)
        for line in range(lines.position(span.start)[0], lines.position(span.end)[0] + 1):
            whole = lines.line_span(line)
            start, end = max(span.start, whole.start), min(span.end, whole.end)
            if start < end:
                gap = document.text[last_start if line == last_line else whole.start : start]
                length = width(document.text[start:end], units)
                data += line - last_line, width(gap, units), length, kind, 0
                last_line, last_start = line, start
    return lsp.SemanticTokens(data)
