"""Starting the language server, and keeping it in step with the editor.

`serve` registers the handlers: those here for the editor's notifications, and those of `reading.py`
and `editing.py` for its requests about a document.
"""

import gc
import logging
import os
import sys
from collections.abc import Callable
from typing import Any

from lsprotocol import types as lsp

from yumina.editor.completion import trigger_characters
from yumina.language.language import STANDARD, Language
from yumina.lsp import editing, reading
from yumina.lsp.connection import Request, Server
from yumina.lsp.documents import path_of
from yumina.syntax.messages import phrase
from yumina.syntax.spans import LineIndex

_TRIGGERS = lsp.CompletionOptions(trigger_characters=trigger_characters())
_LEGEND = lsp.SemanticTokensLegend(reading.TOKEN_TYPES, [])
_ACTIONS = lsp.CodeActionOptions(editing.ACTION_KINDS)
_REQUESTS: tuple[Any, ...] = (
    (lsp.TEXT_DOCUMENT_COMPLETION, reading.complete, _TRIGGERS),
    (lsp.TEXT_DOCUMENT_HOVER, reading.hover),
    (lsp.TEXT_DOCUMENT_DEFINITION, reading.definition),
    (lsp.TEXT_DOCUMENT_REFERENCES, reading.find_references),
    (lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, reading.document_symbols),
    (lsp.TEXT_DOCUMENT_FOLDING_RANGE, reading.folding_ranges),
    (lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, reading.semantic_tokens, _LEGEND),
    (lsp.TEXT_DOCUMENT_CODE_ACTION, editing.code_actions, _ACTIONS),
    (lsp.TEXT_DOCUMENT_PREPARE_RENAME, editing.prepare_rename),
    (lsp.TEXT_DOCUMENT_RENAME, editing.rename_symbol),
)
"""Each row has a method, its handler, and any options to announce with it."""


def initialize(server: Server, params: lsp.InitializeParams) -> None:
    """Take the editor's options, `world` and `lang`, and its locale and folders."""
    given = params.initialization_options
    options = given if isinstance(given, dict) else {}
    if isinstance(options.get("world"), str):
        server.documents.world_option = options["world"]
    if isinstance(options.get("lang"), str):
        server.locale = options["lang"]
    elif params.locale and not server.keeps_locale:
        server.locale = params.locale
    if not server.formatters.are_registered_per_file:
        server.feature(lsp.TEXT_DOCUMENT_FORMATTING)(_about_document(editing.formatting))
    workspace_changed(server, params)


def initialized(server: Server, params: lsp.InitializedParams) -> None:
    """Start watching the disk, and warn if the configured world does not exist."""
    documents = server.documents
    server.watch_disk()
    if server.formatters.are_registered_per_file:  # too late to be announced for every file
        server.feature(lsp.TEXT_DOCUMENT_FORMATTING)(_about_document(editing.formatting))
    paths = documents.configured_paths(documents.folders)
    if documents.world_option is not None and not any(path.is_file() for path in paths):
        server.warn(phrase("the world file {path} does not exist", path=str(paths[0])))


def workspace_changed(server: Server, params: object) -> None:
    """Take the workspace's folders anew, and check the documents whose world has changed."""
    uris = [*server.workspace.folders, server.workspace.root_uri or ""]
    server.documents.folders = list(filter(None, map(path_of, uris)))
    server.publish_dependants()


def did_open(server: Server, params: lsp.DidOpenTextDocumentParams) -> None:
    server.update(params.text_document.uri, params.text_document.text, params.text_document.version)


def did_change(server: Server, params: lsp.DidChangeTextDocumentParams) -> None:
    """Apply the editor's changes. Whole texts are asked for, but ranges are taken too."""
    uri = params.text_document.uri
    document = server.documents.open.get(uri)
    text = document.text if document else ""
    for change in params.content_changes:
        if isinstance(change, lsp.TextDocumentContentChangePartial):
            lines = LineIndex(text)
            first, last = change.range.start, change.range.end
            start = lines.offset(first.line, first.character, server.units)
            end = lines.offset(last.line, last.character, server.units)
            text = text[:start] + change.text + text[end:]
        else:
            text = change.text
    server.update(uri, text, params.text_document.version)


def did_close(server: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    """Forget a document and clear its diagnostics. A closed world is read from disk again."""
    closed = server.documents.open.pop(params.text_document.uri, None)
    server.text_document_publish_diagnostics(
        lsp.PublishDiagnosticsParams(params.text_document.uri, [])
    )
    server.formatters.withdraw(params.text_document.uri)
    if closed is not None and closed.kind == "world":
        server.publish_dependants()


def _about_document(answer: Callable[[Request, Any], Any]) -> Callable[[Server, Any], Any]:
    """Make a pygls handler of a function that takes a `Request`.

    The handler answers null for a document that is not open, or is none of ours.
    """

    def handle(server: Server, params: Any) -> Any:
        document = server.documents.open.get(params.text_document.uri)
        if document and (source := document.source):
            return answer(Request(server, document, source), params)
        return None

    return handle


def serve(language: Language | None, locale: str, keeps_locale: bool = False) -> int:
    """Run the server on standard input and output until the editor leaves.

    Returns the exit status, which is 0 if the editor asked for a shutdown first. The editor's own
    locale replaces `locale`, unless `keeps_locale`.
    """
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # its errors all go to the editor
    gc.set_threshold(gc.get_threshold()[0], 1, 1)  # old JSON trees are cycles, and are large
    server = Server(language or STANDARD, locale, keeps_locale)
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
    for method, answer, *options in _REQUESTS:
        server.feature(method, *options)(_about_document(answer))
    # pygls closes the stream that it is given.
    server.start_io(stdout=open(os.dup(sys.stdout.fileno()), "wb"))  # noqa: SIM115
    return 0 if server.protocol.was_shut_down else 1
