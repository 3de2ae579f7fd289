"""Telling an editor which files we format.

The server is started for all JSON, since only a file's content shows that it is ours. An editor
that has two formatters for a file may use neither, so each of our files is registered by itself.
"""

import re
from itertools import count
from urllib.parse import unquote, urlsplit

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

_GLOB_MARK = re.compile(r"[*?\[\]{}]")
_ROOT = re.compile(r"\A/*(?:[A-Za-z]:/)?")


class Formatters:
    """The open files for which the editor has been offered formatting."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._ids: dict[str, str] = {}
        self._numbers = count(1)

    @property
    def are_registered_per_file(self) -> bool:
        """Whether the editor takes late registrations. If not, formatting is offered for all."""
        documents = self._server.client_capabilities.text_document
        return bool(
            documents and documents.formatting and documents.formatting.dynamic_registration
        )

    def offer(self, uri: str) -> None:
        """Tell the editor that we format this file, unless it knows already."""
        if uri in self._ids or not self.are_registered_per_file:
            return
        id = self._ids[uri] = f"formatting-{next(self._numbers)}"
        options = {"documentSelector": [_filter_for(uri)]}
        registration = lsp.Registration(id, lsp.TEXT_DOCUMENT_FORMATTING, options)
        self._server.client_register_capability(lsp.RegistrationParams([registration]))

    def withdraw(self, uri: str) -> None:
        """Take back the offer for this file, if one was made."""
        if id := self._ids.pop(uri, None):
            ended = lsp.Unregistration(id, lsp.TEXT_DOCUMENT_FORMATTING)
            self._server.client_unregister_capability(lsp.UnregistrationParams([ended]))


def _filter_for(uri: str) -> dict[str, str]:
    """A document filter for one file.

    Editors differ in how they spell a drive and escape a glob, so the pattern needs neither.
    """
    parts = urlsplit(uri)
    path = _ROOT.sub("", unquote(parts.path))
    return {"scheme": parts.scheme, "pattern": "**/" + _GLOB_MARK.sub("?", path)}
