"""The open documents, and the world that each is checked against."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pygls.uris import to_fs_path

from yumina.check.checker import Checker
from yumina.check.folders import WorldFile, WorldsOnDisk, files_in, nearest_world, worlds_in
from yumina.check.kinds import FileKind, detect_kind
from yumina.editor.source import SourceAnalysis, schema_in
from yumina.files.text import read_text
from yumina.language.language import Language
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

    @property
    def source(self) -> SourceAnalysis | None:
        schema, language = self.checker.schema, self.checker.language
        if self.kind == "world" and schema is None:  # it has been broken since it was opened
            schema = schema_in(self.text, language)
        return self.kind and SourceAnalysis(self.text, self.kind, schema, language, self.uri)


class Family(NamedTuple):
    """A world, then the files that are checked against it.

    The files `in_doubt` share its folder with another world, so they belong to neither.
    """

    sources: list[SourceAnalysis]
    in_doubt: list[Path]
    is_in_picture: bool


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
        return self._world_for(own and own.parent)

    def _world_for(self, own: Path | None) -> WorldFile | None:
        """The world of the files in a folder."""
        holding = [folder for folder in self.folders if own and own.is_relative_to(folder)]
        if self.world_option is not None:
            paths = self.configured_paths(sorted(holding, reverse=True) + self.folders)
            return next(filter(None, map(self._world_at, paths)), None)
        listed = partial(worlds_in, world_at=self._world_at)
        return nearest_world(own, holding, listed) if own else None

    def uri_of_world(self, document: Document, world: WorldFile) -> str:
        opened = document if document.kind == "world" else self._open_at(world.path)
        return opened.uri if opened else world.path.as_uri()

    def family(self, document: Document) -> Family | None:
        """Open files count as the editor has them, and the others as they are on disk."""
        if (world := self.world_of(document)) is None:
            return None
        schema, world_for = schema_in(world.text, self.language), cache(self._world_for)
        uri, in_doubt = self.uri_of_world(document, world), list[Path]()
        sources = [SourceAnalysis(world.text, "world", schema, self.language, uri)]
        for each in self._around(world.path):
            path = path_of(each.uri)
            if each.kind is None or each.kind == "world":
                continue
            own = world_for(path and path.parent)
            if own and own.path == world.path:
                sources.append(
                    SourceAnalysis(each.text, each.kind, schema, self.language, each.uri)
                )
            elif own is None and path and path.parent == world.path.parent:
                in_doubt.append(path)
        return Family(sources, in_doubt, world.path.suffix.lower() == ".png")

    def _around(self, world: Path) -> Iterator[Document]:
        """The open documents, and the other files that could have this world."""
        yield from self.open.values()
        opened = {path.resolve() for each in self.open if (path := path_of(each))}
        tops = self.folders if self.world_option is not None else []
        tops = tops or [world.parent] * world.is_absolute()
        is_deep = any(top.is_relative_to(folder) for top in tops for folder in self.folders)
        for path in (Path(file) for file, _ in files_in(map(str, tops), is_deep)):
            if path.suffix.lower() != ".png" and path.resolve() not in opened:
                with suppress(YuminaError):
                    yield Document(path.as_uri(), read_text(path), Checker(None, self.language))

    def configured_paths(self, folders: list[Path]) -> list[Path]:
        return [Path(os.path.abspath(f / (self.world_option or ""))) for f in folders or [Path()]]

    def _open_at(self, path: Path) -> Document | None:
        return next((each for each in self.open.values() if path_of(each.uri) == path), None)

    def _world_at(self, path: Path) -> WorldFile | None:
        if document := self._open_at(path):
            return self.world_of(document) if document.kind == "world" else None
        return self._on_disk.at(path)


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri)
    return Path(path) if path and uri.startswith("file:") else None


def name_of(uri: str) -> str:
    return unquote(uri.rpartition("/")[2])
