"""The open documents, and the world that each is checked against."""

import os
from functools import cached_property
from pathlib import Path

from pygls.uris import to_fs_path

from yumina.check.checker import Checker
from yumina.check.folders import WorldFile, WorldsOnDisk, candidates
from yumina.check.kinds import FileKind, detect_kind
from yumina.language.language import Language
from yumina.syntax.diagnostics import Diagnostic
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


class Documents:
    """`folders` are the workspace's, and `world_option` is a world's path from any one of them."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.open: dict[str, Document] = {}
        self.world_option: str | None = None
        self.folders: list[Path] = []
        self._on_disk = WorldsOnDisk(language)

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

    def has_another_world(self, document: Document) -> bool:
        """Whether its world has changed since it was checked."""
        if document.kind in ("world", None):
            return False
        world = self.world_of(document)
        schema, checked = world and world.schema, document.checker.schema
        return schema is not checked and schema != checked

    def world_of(self, document: Document) -> WorldFile | None:
        """The document itself, else the configured world, else the one world file nearest to it."""
        own = path_of(document.uri)
        if document.kind == "world":
            return WorldFile(own or Path(), document.text, document.checker.schema)
        holding = [folder for folder in self.folders if own and own.is_relative_to(folder)]
        if self.world_option is not None:
            paths = self.configured_paths(sorted(holding, reverse=True) + self.folders)
            return next(filter(None, map(self._world_at, paths)), None)
        for folder in own.parents if own else ():
            if worlds := [w for p in candidates(folder) if p != own and (w := self._world_at(p))]:
                return worlds[0] if len(worlds) == 1 else None
            if folder in holding or not holding:
                break
        return None

    def configured_paths(self, folders: list[Path]) -> list[Path]:
        return [Path(os.path.abspath(f / (self.world_option or ""))) for f in folders or [Path()]]

    def _world_at(self, path: Path) -> WorldFile | None:
        for document in self.open.values():
            if path_of(document.uri) == path:
                return self.world_of(document) if document.kind == "world" else None
        return self._on_disk.at(path)


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri)
    return Path(path) if path and uri.startswith("file:") else None
