"""Speaking the Language Server Protocol."""

import asyncio
import json
import logging
import os
import sys
from typing import Any, get_args

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from yumina import __version__
from yumina.editor.completion import Completer, trigger_characters
from yumina.editor.regions import Region, region_at, regions
from yumina.editor.symbols import Symbols, find_declaration
from yumina.editor.words import Kind, Symbol
from yumina.language.language import STANDARD, Language
from yumina.lsp.documents import Document, Documents, path_of
from yumina.lsp.protocol import Protocol
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.literals import write_json
from yumina.syntax.messages import excerpt, phrase, translate
from yumina.syntax.spans import LineIndex, Span, Units, width

_UNITS: dict[str, Units] = {"utf-8": "utf-8", "utf-16": "utf-16", "utf-32": "code-points"}
_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "note": lsp.DiagnosticSeverity.Information,
}
_TOKEN_TYPES = ["enumMember" if kind == "track" else kind for kind in get_args(Kind)]
_ITEM_KINDS = {
    "keyword": lsp.CompletionItemKind.Keyword,
    "macro": lsp.CompletionItemKind.Constant,
    "function": lsp.CompletionItemKind.Function,
    "variable": lsp.CompletionItemKind.Variable,
    "property": lsp.CompletionItemKind.Property,
    "track": lsp.CompletionItemKind.EnumMember,
}
_POLL_SECONDS = 1


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self, language: Language, locale: str) -> None:
        super().__init__(
            "yumina", __version__, lsp.TextDocumentSyncKind.Full, protocol_cls=Protocol
        )
        self.documents, self.locale = Documents(language), locale

    def report_server_error(self, error: Exception, source: Any) -> None:
        if isinstance(error, json.JSONDecodeError | UnicodeDecodeError):
            self.protocol.refuse(None, lsp.ErrorCodes.ParseError, str(error))
        else:
            super().report_server_error(error, source)

    @property
    def units(self) -> Units:
        encoding = self.workspace.position_encoding
        return _UNITS.get(getattr(encoding, "value", encoding) or "", "utf-16")

    def range_of(self, lines: LineIndex, span: Span | None) -> lsp.Range:
        offsets, units = span.to_list() if span else (0, 0), self.units
        return lsp.Range(*(lsp.Position(*lines.position(offset, units)) for offset in offsets))

    def offset_of(self, document: Document, position: lsp.Position) -> int:
        return document.lines.offset(position.line, position.character, self.units)

    def say(self, message: str) -> str:
        return translate(message, self.locale).encode("utf-8", "replace").decode()

    def to_lsp(self, document: Document, found: Diagnostic) -> lsp.Diagnostic:
        advice = "\n" + self.say(phrase("help: {help}", help=found.help)) if found.help else ""
        related = [
            lsp.DiagnosticRelatedInformation(
                lsp.Location(document.uri, self.range_of(document.lines, r.span)),
                self.say(r.message),
            )
            for r in found.related
        ]
        return lsp.Diagnostic(
            range=self.range_of(document.lines, found.span),
            message=self.say(found.message) + advice,
            severity=_SEVERITIES[found.severity],
            code=found.code,
            source="yumina",
            related_information=related or None,
        )

    def publish(self, document: Document, version: int | None = None) -> None:
        self.documents.check(document)
        found = [self.to_lsp(document, each) for each in document.diagnostics]
        self.text_document_publish_diagnostics(
            lsp.PublishDiagnosticsParams(document.uri, found, version)
        )

    def update(self, uri: str, text: str, version: int) -> None:
        document = self.documents.put(uri, text)
        schema = document.checker.schema
        self.publish(document, version)
        if document.kind == "world" and document.checker.schema is not schema:
            self.publish_dependants()

    def publish_dependants(self) -> None:
        for other in filter(self.documents.has_another_world, self.documents.open.values()):
            self.publish(other)

    def watch_disk(self) -> None:
        """Not every editor reports a change to a file that is not open, so the server looks."""
        asyncio.get_running_loop().call_later(_POLL_SECONDS, self.watch_disk)
        if not self.protocol.was_shut_down:
            self.publish_dependants()

    def region_at(self, params: Any) -> tuple[Document, Region, int] | None:
        """The region under a request's position, and the offset of that position in it."""
        document = self.documents.open.get(params.text_document.uri)
        if document is None or document.kind is None:
            return None
        found = region_at(document.text, document.kind, self.offset_of(document, params.position))
        return found and (document, *found)

    def symbol_at(self, params: Any) -> tuple[Document, Symbol] | None:
        if found := self.region_at(params):
            document, region, offset = found
            for symbol in Symbols(document.checker.schema, self.documents.language).of(region):
                if symbol.span.start <= offset < symbol.span.end:
                    return document, symbol._replace(span=region.to_file(symbol.span))
        return None


def initialize(server: Server, params: lsp.InitializeParams) -> None:
    given = params.initialization_options
    options = given if isinstance(given, dict) else {}
    if isinstance(options.get("world"), str):
        server.documents.world_option = options["world"]
    if isinstance(options.get("lang"), str):
        server.locale = options["lang"]
    workspace_changed(server, params)


def initialized(server: Server, params: lsp.InitializedParams) -> None:
    documents = server.documents
    server.watch_disk()
    paths = documents.configured_paths(documents.folders)
    if documents.world_option is not None and not any(path.is_file() for path in paths):
        message = server.say(phrase("the world file {path} does not exist", path=str(paths[0])))
        server.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Warning, message))


def workspace_changed(server: Server, params: object) -> None:
    uris = [*server.workspace.folders, server.workspace.root_uri or ""]
    server.documents.folders = list(filter(None, map(path_of, uris)))
    server.publish_dependants()


def did_open(server: Server, params: lsp.DidOpenTextDocumentParams) -> None:
    server.update(params.text_document.uri, params.text_document.text, params.text_document.version)


def did_change(server: Server, params: lsp.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    document = server.documents.open.get(uri)
    text = document.text if document else ""
    for change in params.content_changes:
        if isinstance(change, lsp.TextDocumentContentChangePartial):
            lines = LineIndex(text)
            start, end = (
                lines.offset(p.line, p.character, server.units)
                for p in (change.range.start, change.range.end)
            )
            text = text[:start] + change.text + text[end:]
        else:
            text = change.text
    server.update(uri, text, params.text_document.version)


def did_close(server: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    closed = server.documents.open.pop(params.text_document.uri, None)
    server.text_document_publish_diagnostics(
        lsp.PublishDiagnosticsParams(params.text_document.uri, [])
    )
    if closed is not None and closed.kind == "world":
        server.publish_dependants()


def complete(server: Server, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    if (found := server.region_at(params)) is None:
        return []
    document, region, offset = found
    completer = Completer(document.checker.schema, server.documents.language)
    span, completions = completer.complete(region, offset)
    replaced = server.range_of(document.lines, region.to_file(span))
    return [
        lsp.CompletionItem(
            label=each.text,
            kind=_ITEM_KINDS[each.kind],
            detail=server.say(each.help).partition("\n")[0] or None,
            text_edit=lsp.TextEdit(
                replaced, write_json(each.text)[1:-1] if region.string else each.text
            ),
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
    uri = found[0].uri if found[0].kind == "world" else world.path.as_uri()
    return lsp.Location(uri, server.range_of(LineIndex(world.text), span))


def quick_fixes(server: Server, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    document = server.documents.open.get(params.text_document.uri)
    if document is None:
        return []
    start, end = (server.offset_of(document, at) for at in (params.range.start, params.range.end))
    actions, kind = [], lsp.CodeActionKind.QuickFix
    for found in document.diagnostics:
        if found.fix is None or not found.span or found.span.start > end or found.span.end < start:
            continue
        shown = server.to_lsp(document, found)
        change = phrase("Change to `{text}`", text=excerpt(found.fix))
        title = server.say(change if found.fix else phrase("Remove this"))
        edit = lsp.WorkspaceEdit(changes={document.uri: [lsp.TextEdit(shown.range, found.fix)]})
        actions.append(lsp.CodeAction(title, kind, [shown], found.fix_is_certain, edit=edit))
    return actions


def semantic_tokens(server: Server, params: lsp.SemanticTokensParams) -> lsp.SemanticTokens:
    document = server.documents.open.get(params.text_document.uri)
    if document is None or document.kind is None:
        return lsp.SemanticTokens([])
    symbols = Symbols(document.checker.schema, server.documents.language)
    lines, units = document.lines, server.units
    data: list[int] = []
    last_line = last_start = 0
    for region in regions(document.text, document.kind):
        for symbol in symbols.of(region):
            span = region.to_file(symbol.span)
            kind = get_args(Kind).index(symbol.kind)
            for line in range(lines.position(span.start)[0], lines.position(span.end)[0] + 1):
                whole = lines.line_span(line)
                start, end = max(span.start, whole.start), min(span.end, whole.end)
                if start < end:
                    gap = document.text[last_start if line == last_line else whole.start : start]
                    length = width(document.text[start:end], units)
                    data += line - last_line, width(gap, units), length, kind, 0
                    last_line, last_start = line, start
    return lsp.SemanticTokens(data)


def serve(language: Language | None, locale: str) -> int:
    """The exit status: 0 if the editor asked for a shutdown first."""
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # its errors all go to the editor
    server = Server(language or STANDARD, locale)
    triggers = lsp.CompletionOptions(trigger_characters=trigger_characters())
    server.feature(lsp.INITIALIZE)(initialize)
    server.feature(lsp.INITIALIZED)(initialized)
    for method in (
        lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
        lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES,
    ):
        server.feature(method)(lambda params: workspace_changed(server, params))
    server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)(did_open)
    server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)(did_change)
    server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)(did_close)
    server.feature(lsp.TEXT_DOCUMENT_COMPLETION, triggers)(complete)
    server.feature(lsp.TEXT_DOCUMENT_HOVER)(hover)
    server.feature(lsp.TEXT_DOCUMENT_DEFINITION)(definition)
    server.feature(
        lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix])
    )(quick_fixes)
    server.feature(
        lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, lsp.SemanticTokensLegend(_TOKEN_TYPES, [])
    )(semantic_tokens)
    # pygls closes the stream that it is given.
    server.start_io(stdout=open(os.dup(sys.stdout.fileno()), "wb"))  # noqa: SIM115
    return 0 if server.protocol.was_shut_down else 1
