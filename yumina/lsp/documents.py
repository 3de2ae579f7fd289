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
    """One version of a file's text, with its checker and its latest diagnostics.

    `kind` is `None` if the file is none of ours.
    """

    def __init__(self, uri: str, text: str, checker: Checker) -> None:
        self.uri = uri
        self.text = text
        self.checker = checker
        self.diagnostics: tuple[Diagnostic, ...] = ()
        self.kind: FileKind | None = detect_kind(uri, text)

    @cached_property
    def lines(self) -> LineIndex:
        """Our own index: pygls also splits lines at U+2028 and form feed, and editors do not."""
        return LineIndex(self.text)

    @property
    def source(self) -> SourceAnalysis | None:
        """The document as `yumina.editor` takes it, or `None` if it is none of ours."""
        if self.kind is None:
            return None
        schema, language = self.checker.schema, self.checker.language
        if self.kind == "world" and schema is None:  # it has been broken since it was opened
            schema = schema_in(self.text, language)
        return SourceAnalysis(self.text, self.kind, schema, language, self.uri)


class Family(NamedTuple):
    """A world and its files: all that a rename or a search for references covers.

    `sources` are the world, then the files that are checked against it. The `ambiguous` files are
    in its folder, but so is another world, so they belong to neither. `is_in_picture` says that the
    world is embedded in a PNG, where it cannot be edited.
    """

    sources: list[SourceAnalysis]
    ambiguous: list[Path]
    is_in_picture: bool


class Documents:
    """The open documents by URI, and the search for the world of each.

    `folders` are the workspace's. `world_option` is the world that the editor's settings name, as a
    path from any one of those folders.
    """

    def __init__(self, language: Language) -> None:
        self.language = language
        self.open: dict[str, Document] = {}
        self.world_option: str | None = None
        self.folders: list[Path] = []
        self._on_disk = WorldsOnDisk(language)

    def put(self, uri: str, text: str) -> Document:
        """Store a document's new text. Its checker is kept, with the last good schema."""
        old = self.open.get(uri)
        document = Document(uri, text, old.checker if old else Checker(language=self.language))
        self.open[uri] = document
        return document

    def check(self, document: Document) -> None:
        """Bring a document's `diagnostics` up to date."""
        if document.kind is None:
            return
        if document.kind != "world":
            world = self.world_of(document)
            document.checker.use_schema(world.schema if world else None)
        document.diagnostics = document.checker.file(document.text, document.kind)

    def has_another_world(self, document: Document) -> bool:
        """Whether a document's world has changed since the document was checked."""
        if document.kind in ("world", None):
            return False
        world = self.world_of(document)
        schema = world.schema if world else None
        checked = document.checker.schema
        return schema is not checked and schema != checked  # comparing identity first is faster

    def world_of(self, document: Document) -> WorldFile | None:
        """A document's world: itself, else the configured one, else the one nearest to it."""
        path = path_of(document.uri)
        if document.kind == "world":
            return WorldFile(path or Path(), document.text, document.checker.schema)
        return self._world_for(path.parent if path else None)

    def _world_for(self, folder: Path | None) -> WorldFile | None:
        """The world of the files in a folder. A file that is not on disk has no folder."""
        enclosing = [top for top in self.folders if folder and folder.is_relative_to(top)]
        if self.world_option is not None:
            innermost_first = sorted(enclosing, reverse=True)
            paths = self.configured_paths(innermost_first + self.folders)
            return next(filter(None, map(self._world_at, paths)), None)
        if folder is None:
            return None
        return nearest_world(folder, enclosing, partial(worlds_in, world_at=self._world_at))

    def uri_of_world(self, document: Document, world: WorldFile) -> str:
        """The URI of a document's world, as the editor spells it if that file is open."""
        opened = document if document.kind == "world" else self._open_at(world.path)
        return opened.uri if opened else world.path.as_uri()

    def family(self, document: Document) -> Family | None:
        """A document's world with all its files, or `None` if it has no world.

        Open files count as the editor has them, and the others as they are on disk.
        """
        if (world := self.world_of(document)) is None:
            return None
        schema = schema_in(world.text, self.language)
        uri = self.uri_of_world(document, world)
        sources = [SourceAnalysis(world.text, "world", schema, self.language, uri)]
        ambiguous: list[Path] = []
        world_for = cache(self._world_for)
        for each in self._candidates(world.path):
            if each.kind is None or each.kind == "world":
                continue
            path = path_of(each.uri)
            its_world = world_for(path.parent if path else None)
            if its_world and its_world.path == world.path:
                sources.append(
                    SourceAnalysis(each.text, each.kind, schema, self.language, each.uri)
                )
            elif its_world is None and path and path.parent == world.path.parent:
                ambiguous.append(path)
        return Family(sources, ambiguous, is_in_picture=world.path.suffix.lower() == ".png")

    def _candidates(self, world: Path) -> Iterator[Document]:
        """The open documents, and the other files that could have this world."""
        yield from self.open.values()
        opened = {path.resolve() for each in self.open if (path := path_of(each))}
        if self.world_option is not None and self.folders:
            tops = self.folders
        elif world.is_absolute():
            tops = [world.parent]
        else:  # the world is not on disk
            tops = []
        # Outside the workspace, subfolders are not searched.
        is_deep = any(top.is_relative_to(folder) for top in tops for folder in self.folders)
        for path in (Path(file) for file, _ in files_in(map(str, tops), is_deep)):
            if path.suffix.lower() != ".png" and path.resolve() not in opened:
                with suppress(YuminaError):
                    yield Document(path.as_uri(), read_text(path), Checker(None, self.language))

    def configured_paths(self, folders: list[Path]) -> list[Path]:
        """Where `world_option` leads from each folder, or with none, from the working directory."""
        option = self.world_option or ""
        return [Path(os.path.abspath(folder / option)) for folder in folders or [Path()]]

    def _open_at(self, path: Path) -> Document | None:
        return next((each for each in self.open.values() if path_of(each.uri) == path), None)

    def _world_at(self, path: Path) -> WorldFile | None:
        if document := self._open_at(path):
            return self.world_of(document) if document.kind == "world" else None
        return self._on_disk.at(path)


def path_of(uri: str) -> Path | None:
    """The path of a `file:` URI, or `None` for any other."""
    path = to_fs_path(uri)
    return Path(path) if path and uri.startswith("file:") else None


def name_of(uri: str) -> str:
    """The file name at the end of a URI."""
    return unquote(uri.rpartition("/")[2])
