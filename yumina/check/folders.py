"""Finding the world that a file is checked against: the one world file in its folder."""

import os
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from yumina.check.kinds import KINDS_BY_SUFFIX, detect_kind
from yumina.files.documents import JsonDocument
from yumina.files.fields import Fields
from yumina.files.text import read_bytes
from yumina.formats.world_file import read_world, world_text
from yumina.language.language import STANDARD, Language
from yumina.state.schema import Schema
from yumina.syntax.diagnostics import YuminaError

WORLD_SUFFIXES = (".json", ".png")
_SUFFIXES = (*WORLD_SUFFIXES, *KINDS_BY_SUFFIX)


class WorldFile(NamedTuple):
    """A world's file. `schema` is `None` while its JSON is broken."""

    path: Path
    text: str
    schema: Schema | None


def stamp(path: Path) -> tuple[int, int] | None:
    """What changes when a file does. `None` if it is not a regular file."""
    try:
        status = path.stat()
        return (status.st_mtime_ns, status.st_size) if path.is_file() else None
    except OSError:
        return None


def candidates(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix.lower() in WORLD_SUFFIXES)


def files_in(paths: Iterable[str], is_deep: bool = True) -> Iterator[tuple[str, str]]:
    """Each file once, with the path that was given for it: its own, or a folder's."""
    seen = set()
    for path in paths:
        found = [] if os.path.isdir(path) else [path]
        for folder, inner, names in os.walk(path):
            inner[:] = sorted(n for n in inner if is_deep and n[0] != "." and n != "node_modules")
            files = [os.path.join(folder, name) for name in sorted(names)]
            found += [f for f in files if f.lower().endswith(_SUFFIXES) and os.path.isfile(f)]
        for file in found:
            if os.path.realpath(file) not in seen:
                seen.add(os.path.realpath(file))
                yield file, path


class WorldsOnDisk:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._read = lru_cache(maxsize=4096)(self._read_anew)

    def at(self, path: Path) -> WorldFile | None:
        version = stamp(path)
        return None if version is None else self._read(path, version)

    def _read_anew(self, path: Path, version: object) -> WorldFile | None:
        try:
            text = world_text(read_bytes(path))
        except YuminaError:
            return None
        if detect_kind(path.name, text) != "world":
            return None
        try:
            schema = read_world(Fields.of(JsonDocument(text)), self._language).schema
        except YuminaError:
            schema = None
        return WorldFile(path, text, schema)


class Neighbours:
    """Each folder's worlds, listed once."""

    def __init__(self, language: Language | None) -> None:
        on_disk = WorldsOnDisk(language or STANDARD)
        self._worlds = cache(lambda folder: list(filter(None, map(on_disk.at, candidates(folder)))))

    def schema_for(self, path: str, top: str) -> Schema | None:
        """The schema of the nearest folder's world, if it has just one. `top` is the last tried."""
        for folder in Path(path).parents:
            if worlds := self._worlds(folder):
                return worlds[0].schema if len(worlds) == 1 else None
            if folder == Path(top) or path == top:
                break
        return None
