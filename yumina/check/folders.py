"""Finding our files in folders, and the world that each is checked against.

The command line and the language server share these rules.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from yumina.check.kinds import KINDS_BY_SUFFIX, detect_kind
from yumina.files.documents import JsonDocument
from yumina.files.fields import Fields
from yumina.files.text import read_bytes
from yumina.language.language import Language
from yumina.state.schema import Schema
from yumina.syntax.diagnostics import YuminaError
from yumina.world.exports import world_text
from yumina.world.world import read_world

_WORLD_SUFFIXES = (".json", ".png")
_SUFFIXES = (*_WORLD_SUFFIXES, *KINDS_BY_SUFFIX)


class WorldFile(NamedTuple):
    """A world's file. `schema` is `None` while its JSON is broken."""

    path: Path
    text: str
    schema: Schema | None


def files_in(paths: Iterable[str], is_deep: bool = True) -> Iterator[tuple[str, str]]:
    """Each file once, paired with the one of `paths` that led to it.

    A folder stands for its files that have one of our suffixes. If `is_deep`, its subfolders
    count too, except hidden ones and `node_modules`.
    """
    seen = set()
    for path in paths:
        found = [] if os.path.isdir(path) else [path]
        for folder, subfolders, names in os.walk(path):
            # `os.walk` goes on into whatever is left in this list.
            if is_deep:
                subfolders[:] = sorted(filter(_is_searched, subfolders))
            else:
                subfolders.clear()
            files = [os.path.join(folder, name) for name in sorted(names)]
            found += [f for f in files if f.lower().endswith(_SUFFIXES) and os.path.isfile(f)]
        for file in found:
            if os.path.realpath(file) not in seen:
                seen.add(os.path.realpath(file))
                yield file, path


def _is_searched(folder_name: str) -> bool:
    return not folder_name.startswith(".") and folder_name != "node_modules"


def nearest_world(
    folder: Path, tops: Collection[Path], worlds_in: Callable[[Path], Sequence[WorldFile]]
) -> WorldFile | None:
    """The world of the nearest folder that has any, unless it has several.

    The search goes up as far as one of `tops`. With none, it stays in `folder`.
    """
    for each in (folder, *folder.parents):
        if worlds := worlds_in(each):
            return worlds[0] if len(worlds) == 1 else None
        if each in tops or not tops:
            break
    return None


def worlds_in(folder: Path, world_at: Callable[[Path], WorldFile | None]) -> list[WorldFile]:
    """The worlds directly in a folder. `world_at` reads a file, or gives `None` for no world."""
    paths = (path for path in folder.glob("*") if path.suffix.lower() in _WORLD_SUFFIXES)
    return list(filter(None, map(world_at, paths)))


class WorldsOnDisk:
    """A cache of world files. A file is read again only when its time or size has changed."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._cache: dict[Path, tuple[object, WorldFile | None]] = {}

    def at(self, path: Path) -> WorldFile | None:
        """The world in the file at a path, or `None` if there is no such file or it is no world."""
        try:
            status = path.stat()
        except OSError:
            return None
        version = status.st_mtime_ns, status.st_size
        cached_version, world = self._cache.get(path, (None, None))
        if cached_version != version:
            world = self._read(path) if S_ISREG(status.st_mode) else None
            self._cache[path] = version, world
        return world

    def _read(self, path: Path) -> WorldFile | None:
        try:
            text = world_text(read_bytes(path))
        except YuminaError:
            return None
        if detect_kind(path.name, text) != "world":
            return None
        try:
            schema = read_world(Fields.of(JsonDocument(text)), self._language).world.schema
        except YuminaError:
            schema = None
        return WorldFile(path, text, schema)
