"""The requests that change nothing."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import get_args

from lsprotocol import types as lsp

from yumina.editor import outline
from yumina.editor.rename import references
from yumina.editor.source import find_declaration
from yumina.editor.words import Kind
from yumina.lsp.connection import Request
from yumina.syntax.spans import LineIndex, width

_IDS = ("track", "entry", "rule", "worldbook")
_KINDS = [kind for kind in get_args(Kind) if kind not in (*_IDS, "skeleton")]
TOKEN_TYPES = [*_KINDS, "enumMember"]
_ITEM_KINDS = {
    "keyword": lsp.CompletionItemKind.Keyword,
    "macro": lsp.CompletionItemKind.Constant,
    "function": lsp.CompletionItemKind.Function,
    "variable": lsp.CompletionItemKind.Variable,
    "parameter": lsp.CompletionItemKind.Variable,
    "property": lsp.CompletionItemKind.Property,
    "string": lsp.CompletionItemKind.Value,
    "skeleton": lsp.CompletionItemKind.Snippet,
    **dict.fromkeys(_IDS, lsp.CompletionItemKind.EnumMember),
}
_PART_KINDS = {
    "list": lsp.SymbolKind.Array,
    "item": lsp.SymbolKind.Object,
    "block": lsp.SymbolKind.Namespace,
    "comment": lsp.SymbolKind.String,
    "directive": lsp.SymbolKind.Event,
}
_FIRST_SYMBOL_KINDS = [kind for kind in lsp.SymbolKind if kind <= lsp.SymbolKind.Array]
"""Those of the protocol's first version, which a client that lists none knows."""


def complete(request: Request, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    span, completions = request.source.complete(request.offset_of(params.position))
    replaced = request.range_of(span)
    return [
        lsp.CompletionItem(
            label=request.server.say(each.label) or each.text.removesuffix(": "),
            kind=_ITEM_KINDS[each.kind],
            detail=request.server.say(each.help).partition("\n")[0] or None,
            text_edit=lsp.TextEdit(replaced, each.text),
        )
        for each in completions
    ]


def hover(request: Request, params: lsp.HoverParams) -> lsp.Hover | None:
    symbol = request.source.symbol_at(request.offset_of(params.position))
    if symbol is None or not symbol.help:
        return None
    # Plain text: a world's description must not become a link or an image.
    content = lsp.MarkupContent(lsp.MarkupKind.PlainText, request.server.say(symbol.help).strip())
    return lsp.Hover(content, request.range_of(symbol.span))


def definition(request: Request, params: lsp.DefinitionParams) -> lsp.Location | None:
    (server, document, _), named = request, request.declared_at(params.position)
    world = server.documents.world_of(document)
    if not (named and world and (span := find_declaration(world.text, named))):
        return None
    uri = server.documents.uri_of_world(document, world)
    return lsp.Location(uri, server.range_of(LineIndex(world.text), span))


def find_references(request: Request, params: lsp.ReferenceParams) -> list[lsp.Location]:
    (server, document, _), named = request, request.declared_at(params.position)
    if not (named and (family := server.documents.family(document))):
        return []
    world, lines_of = family.sources[0], cache(LineIndex)
    skipped = None if params.context.include_declaration else find_declaration(world.text, named)
    return [
        lsp.Location(source.name, server.range_of(lines_of(source.text), span))
        for source, span in references(family.sources[family.is_in_picture :], named)
        if not (skipped and source is world and skipped.start <= span.start < skipped.end)
    ]


def document_symbols(
    request: Request, params: object
) -> list[lsp.DocumentSymbol] | list[lsp.SymbolInformation]:
    """A tree if the client takes one, else a flat list, with only the kinds that it knows."""
    documents = request.server.client_capabilities.text_document
    able = documents.document_symbol if documents else None
    listed = able.symbol_kind.value_set if able and able.symbol_kind else None
    known = _FIRST_SYMBOL_KINDS if listed is None else listed
    say = request.server.say

    def kind_of(part: outline.OutlineItem) -> lsp.SymbolKind:
        kind = _PART_KINDS[part.kind]
        return kind if kind in known else lsp.SymbolKind.Field

    def nested(part: outline.OutlineItem) -> lsp.DocumentSymbol:
        whole, head = map(request.range_of, (part.span, part.head))
        inner = list(map(nested, part.children))
        return lsp.DocumentSymbol(
            say(part.name), kind_of(part), whole, head, say(part.detail), children=inner
        )

    def flat(
        parts: Iterable[outline.OutlineItem], owner: str | None
    ) -> Iterator[lsp.SymbolInformation]:
        for part in parts:
            place = lsp.Location(request.document.uri, request.range_of(part.span))
            yield lsp.SymbolInformation(place, say(part.name), kind_of(part), container_name=owner)
            yield from flat(part.children, say(part.name))

    parts = outline.outline(request.source)
    if able and able.hierarchical_document_symbol_support:
        return list(map(nested, parts))
    return list(flat(parts, None))


def folding_ranges(request: Request, params: object) -> list[lsp.FoldingRange]:
    return [lsp.FoldingRange(*lines) for lines in outline.folds(request.source)]


def semantic_tokens(request: Request, params: object) -> lsp.SemanticTokens:
    server, document, source = request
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
