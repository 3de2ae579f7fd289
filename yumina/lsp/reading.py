"""The language server's handlers that change nothing: completion, hovers, outlines and the like."""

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

_ID_KINDS = ("track", "entry", "rule", "worldbook")
_STANDARD_KINDS = [kind for kind in get_args(Kind) if kind not in (*_ID_KINDS, "skeleton")]
TOKEN_TYPES = [*_STANDARD_KINDS, "enumMember"]
"""The legend of semantic tokens. The protocol has no type for our ids, so they share the last."""
_COMPLETION_KINDS = {
    "keyword": lsp.CompletionItemKind.Keyword,
    "macro": lsp.CompletionItemKind.Constant,
    "function": lsp.CompletionItemKind.Function,
    "variable": lsp.CompletionItemKind.Variable,
    "parameter": lsp.CompletionItemKind.Variable,
    "property": lsp.CompletionItemKind.Property,
    "string": lsp.CompletionItemKind.Value,
    "skeleton": lsp.CompletionItemKind.Snippet,
    **dict.fromkeys(_ID_KINDS, lsp.CompletionItemKind.EnumMember),
}
_OUTLINE_KINDS = {
    "list": lsp.SymbolKind.Array,
    "item": lsp.SymbolKind.Object,
    "block": lsp.SymbolKind.Namespace,
    "comment": lsp.SymbolKind.String,
    "directive": lsp.SymbolKind.Event,
}
_FIRST_SYMBOL_KINDS = [kind for kind in lsp.SymbolKind if kind <= lsp.SymbolKind.Array]
"""The symbol kinds of the protocol's first version, for an editor that does not list its own."""


def complete(request: Request, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    """What may be typed at the cursor. The editor filters the list."""
    span, completions = request.source.complete(request.offset_of(params.position))
    replaced = request.range_of(span)
    return [
        lsp.CompletionItem(
            label=request.server.localize(each.label) or each.text.removesuffix(": "),
            kind=_COMPLETION_KINDS[each.kind],
            detail=request.server.localize(each.help).partition("\n")[0] or None,
            text_edit=lsp.TextEdit(replaced, each.text),
        )
        for each in completions
    ]


def hover(request: Request, params: lsp.HoverParams) -> lsp.Hover | None:
    """The help for the word under the cursor."""
    symbol = request.source.symbol_at(request.offset_of(params.position))
    if symbol is None or not symbol.help:
        return None
    # Plain text: a world's description must not become a link or an image.
    content = lsp.MarkupContent(
        lsp.MarkupKind.PlainText, request.server.localize(symbol.help).strip()
    )
    return lsp.Hover(content, request.range_of(symbol.span))


def definition(request: Request, params: lsp.DefinitionParams) -> lsp.Location | None:
    """Where the world declares the name under the cursor."""
    server, document = request.server, request.document
    symbol = request.declared_at(params.position)
    world = server.documents.world_of(document)
    span = find_declaration(world.text, symbol) if symbol and world else None
    if world is None or span is None:
        return None
    uri = server.documents.uri_of_world(document, world)
    return lsp.Location(uri, server.range_of(LineIndex(world.text), span))


def find_references(request: Request, params: lsp.ReferenceParams) -> list[lsp.Location]:
    """Each use of the name under the cursor, in its world and in that world's files."""
    server = request.server
    symbol = request.declared_at(params.position)
    if symbol is None:
        return []
    family = server.documents.family(request.document)
    if family is None:
        return []
    world, *others = family.sources
    searched = others if family.is_in_picture else family.sources  # a picture has no lines to show
    skipped = None if params.context.include_declaration else find_declaration(world.text, symbol)
    lines_of = cache(LineIndex)
    return [
        lsp.Location(source.name, server.range_of(lines_of(source.text), span))
        for source, span in references(searched, symbol)
        if not (skipped and source is world and skipped.start <= span.start < skipped.end)
    ]


def document_symbols(
    request: Request, params: object
) -> list[lsp.DocumentSymbol] | list[lsp.SymbolInformation]:
    """The outline: a tree if the editor takes one, else a list, with only kinds that it knows."""
    documents = request.server.client_capabilities.text_document
    support = documents.document_symbol if documents else None
    listed = support.symbol_kind.value_set if support and support.symbol_kind else None
    known = _FIRST_SYMBOL_KINDS if listed is None else listed
    localize = request.server.localize

    def kind_of(item: outline.OutlineItem) -> lsp.SymbolKind:
        kind = _OUTLINE_KINDS[item.kind]
        return kind if kind in known else lsp.SymbolKind.Field

    def nested(item: outline.OutlineItem) -> lsp.DocumentSymbol:
        whole, head = map(request.range_of, (item.span, item.head))
        inner = list(map(nested, item.children))
        return lsp.DocumentSymbol(
            localize(item.name), kind_of(item), whole, head, localize(item.detail), children=inner
        )

    def flat(
        items: Iterable[outline.OutlineItem], owner: str | None
    ) -> Iterator[lsp.SymbolInformation]:
        for item in items:
            place = lsp.Location(request.document.uri, request.range_of(item.span))
            yield lsp.SymbolInformation(
                place, localize(item.name), kind_of(item), container_name=owner
            )
            yield from flat(item.children, localize(item.name))

    items = outline.outline(request.source)
    if support and support.hierarchical_document_symbol_support:
        return list(map(nested, items))
    return list(flat(items, None))


def folding_ranges(request: Request, params: object) -> list[lsp.FoldingRange]:
    return [lsp.FoldingRange(*lines) for lines in outline.folds(request.source)]


def semantic_tokens(request: Request, params: object) -> lsp.SemanticTokens:
    """The words to highlight. A symbol that spans several lines gets a token on each.

    A token is five numbers: its line and its column, each counted from the token before, then its
    length, its index in `TOKEN_TYPES`, and its modifiers. On a new line, columns count from 0.
    """
    text, lines = request.document.text, request.document.lines
    units = request.server.units
    data: list[int] = []
    last_line = last_start = 0
    for symbol in request.source.symbols():
        span = symbol.span
        token_type = TOKEN_TYPES.index("enumMember" if symbol.kind in _ID_KINDS else symbol.kind)
        first_line, _ = lines.position(span.start)
        final_line, _ = lines.position(span.end)
        for line in range(first_line, final_line + 1):
            line_span = lines.line_span(line)
            start, end = max(span.start, line_span.start), min(span.end, line_span.end)
            if start < end:
                counted_from = last_start if line == last_line else line_span.start
                column = width(text[counted_from:start], units)
                length = width(text[start:end], units)
                data += line - last_line, column, length, token_type, 0
                last_line, last_start = line, start
    return lsp.SemanticTokens(data)
