"""The server's state, and translating between our spans and messages and the protocol's."""

import asyncio
import json
from typing import Any, NamedTuple

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from yumina import __version__
from yumina.editor.source import SourceAnalysis
from yumina.editor.words import Symbol
from yumina.language.language import Language
from yumina.lsp.documents import Document, Documents
from yumina.lsp.formatters import Formatters
from yumina.lsp.protocol import StrictProtocol
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase, translate
from yumina.syntax.spans import LineIndex, Span, Units

_UNITS: dict[str, Units] = {"utf-8": "utf-8", "utf-16": "utf-16", "utf-32": "code-points"}
_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "note": lsp.DiagnosticSeverity.Information,
}
_POLL_SECONDS = 1


class RequestFailed(JsonRpcException):
    """The error that answers a request which cannot be met. The editor shows its message."""

    CODE = lsp.LSPErrorCodes.RequestFailed.value


class Server(LanguageServer):
    """The connection to one editor, with its open documents and the locale of its messages.

    If `keeps_locale`, the editor's own locale does not replace `locale`.
    """

    protocol: StrictProtocol

    def __init__(self, language: Language, locale: str, keeps_locale: bool) -> None:
        super().__init__(
            "yumina", __version__, lsp.TextDocumentSyncKind.Full, protocol_cls=StrictProtocol
        )
        self.documents = Documents(language)
        self.locale = locale
        self.keeps_locale = keeps_locale
        self.formatters = Formatters(self)

    def report_server_error(self, error: Exception, source: Any) -> None:
        """Called by pygls. A message that is no JSON gets an error for its answer."""
        if isinstance(error, json.JSONDecodeError | UnicodeDecodeError):
            self.protocol.refuse(None, lsp.ErrorCodes.ParseError, str(error))
        elif not isinstance(error, RequestFailed):
            super().report_server_error(error, source)

    @property
    def units(self) -> Units:
        """The units in which the editor counts columns."""
        encoding = self.workspace.position_encoding
        return _UNITS.get(getattr(encoding, "value", encoding) or "", "utf-16")

    def range_of(self, lines: LineIndex, span: Span | None) -> lsp.Range:
        """A span as the protocol has it. With no span, it is the start of the file."""
        start, end = span.to_list() if span else (0, 0)
        units = self.units
        return lsp.Range(
            lsp.Position(*lines.position(start, units)), lsp.Position(*lines.position(end, units))
        )

    def localize(self, message: str) -> str:
        """A message in the editor's locale, without the lone surrogates that UTF-8 cannot hold."""
        return translate(message, self.locale).encode("utf-8", "replace").decode()

    def notice(self, message: str) -> str:
        """A message that is safe to show in a pop-up.

        VS Code makes a link of `[text](command:…)` there, and a name in the message could spell
        one.
        """
        return self.localize(message).replace("](", "] (")

    def warn(self, message: str) -> None:
        """Show a warning in a pop-up."""
        shown = lsp.ShowMessageParams(lsp.MessageType.Warning, self.notice(message))
        self.window_show_message(shown)

    def to_lsp(self, document: Document, found: Diagnostic) -> lsp.Diagnostic:
        """A diagnostic as the protocol has it, with its help on a second line."""
        advice = "\n" + self.localize(phrase("help: {help}", help=found.help)) if found.help else ""
        related = [
            lsp.DiagnosticRelatedInformation(
                lsp.Location(document.uri, self.range_of(document.lines, each.span)),
                self.localize(each.message),
            )
            for each in found.related
        ]
        return lsp.Diagnostic(
            range=self.range_of(document.lines, found.span),
            message=self.localize(found.message) + advice,
            severity=_SEVERITIES[found.severity],
            code=found.code,
            source="yumina",
            related_information=related or None,
        )

    def publish(self, document: Document, version: int | None = None) -> None:
        """Check a document, and send its diagnostics to the editor."""
        self.documents.check(document)
        found = [self.to_lsp(document, each) for each in document.diagnostics]
        self.text_document_publish_diagnostics(
            lsp.PublishDiagnosticsParams(document.uri, found, version)
        )

    def update(self, uri: str, text: str, version: int) -> None:
        """Take a document's new text and check it, and if it is a world, the files that use it."""
        document = self.documents.put(uri, text)
        old_schema = document.checker.schema
        self.publish(document, version)
        if document.kind is None:
            self.formatters.withdraw(uri)
        else:
            self.formatters.offer(uri)
        if document.kind == "world" and document.checker.schema is not old_schema:
            self.publish_dependants()

    def publish_dependants(self) -> None:
        """Check again each open document whose world has changed."""
        for other in filter(self.documents.has_another_world, self.documents.open.values()):
            self.publish(other)

    def watch_disk(self) -> None:
        """Poll for changed worlds, since not every editor reports a file that is not open."""
        asyncio.get_running_loop().call_later(_POLL_SECONDS, self.watch_disk)
        if not self.protocol.was_shut_down:
            self.publish_dependants()


class Request(NamedTuple):
    """A request about an open document that is one of ours."""

    server: Server
    document: Document
    source: SourceAnalysis

    def range_of(self, span: Span) -> lsp.Range:
        return self.server.range_of(self.document.lines, span)

    def offset_of(self, position: lsp.Position) -> int:
        return self.document.lines.offset(position.line, position.character, self.server.units)

    def declared_at(self, position: lsp.Position) -> Symbol | None:
        """The name under a cursor, if the world declares it."""
        symbol = self.source.symbol_at(self.offset_of(position))
        return symbol if symbol and symbol.declared else None
