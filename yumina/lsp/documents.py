"""The open documents, and the world that each is checked against."""

from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from pygls.uris import from_fs_path, to_fs_path

from yumina.check.checker import Checker, FileKind, detect_kind
from yumina.files.text import read_text
from yumina.language.language import Language
from yumina.state.schema import Schema
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.spans import LineIndex


class Document:
    def __init__(self, uri: str, text: str, checker: Checker) -> None:
        self.uri, self.text, self.checker = uri, text, checker
        self.diagnostics: tuple[Diagnostic, ...] = ()
        self.kind: FileKind | None = detect_kind(uri, text)

    @cached_property
    def lines(self) -> LineIndex:
        """Our own index: pygls also splits lines at U+2028 and form feed, and editors do not."""
        return LineIndex(self.text)


class WorldFile(NamedTuple):
    uri: str
    text: str
    schema: Schema | None


class Documents:
    def __init__(self, language: Language) -> None:
        self.language = language
        self.open: dict[str, Document] = {}
        self.configured_world: Path | None = None
        self._on_disk = lru_cache(maxsize=256)(self._read_world)

    def put(self, uri: str, text: str) -> Document:
        """A document keeps its checker, which has the last good schema and unchanged entries."""
        old = self.open.get(uri)
        document = Document(uri, text, old.checker if old else Checker(language=self.language))
        self.open[uri] = document
        return document

    def check(self, document: Document) -> None:
        if document.kind is None:
            return
        if document.kind != "world":
            world = self.world_of(document)
            document.checker.use_schema(world and world.schema)
        document.diagnostics = document.checker.file(document.text, document.kind)

    def world_of(self, document: Document) -> WorldFile | None:
        """The document itself, else the configured world, else the one world file beside it."""
        if document.kind == "world":
            return WorldFile(document.uri, document.text, document.checker.schema)
        if self.configured_world is not None:
            return self._world_at(self.configured_world)
        own = _path_of(document.uri)
        beside = (path for path in own.parent.glob("*.json") if path != own) if own else ()
        worlds = [world for path in beside if (world := self._world_at(path))]
        return worlds[0] if len(worlds) == 1 else None

    def _world_at(self, path: Path) -> WorldFile | None:
        for document in self.open.values():
            if _path_of(document.uri) == path:
                return self.world_of(document) if document.kind == "world" else None
        try:
            status = path.stat()
        except OSError:
            return None
        return self._on_disk(path, status.st_mtime_ns, status.st_size)

    def _read_world(self, path: Path, modified: int, size: int) -> WorldFile | None:
        try:
            text = read_text(path)
        except YuminaError:
            return None
        if detect_kind(path.name, text) != "world":
            return None
        checker = Checker(language=self.language)
        checker.file(text, "world")
        return WorldFile(from_fs_path(str(path)) or "", text, checker.schema)


def _path_of(uri: str) -> Path | None:
    path = to_fs_path(uri)
    return Path(path) if path and uri.startswith("file:") else None
