"""The files that `check` and `format` go through: those named, and ours in named folders."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from yumina.check.folders import WorldsOnDisk, files_in, nearest_world, worlds_in
from yumina.check.kinds import FileKind, detect_kind, is_card, unknown_kind
from yumina.cli.options import Session, name_of, open_input
from yumina.files.text import read_whole
from yumina.language.language import STANDARD
from yumina.state.schema import Schema
from yumina.syntax.diagnostics import YuminaError
from yumina.world.exports import is_packed, world_text


class File(NamedTuple):
    """`schema` is that of the world that it is checked against. A world has none."""

    path: str
    is_named: bool
    data: bytes
    text: str
    kind: FileKind
    schema: Schema | None
    is_card: bool = False

    @property
    def is_editable(self) -> bool:
        return not (self.is_card or is_packed(self.data))


def our_files(
    session: Session, paths: Sequence[str], world_path: str | None, named_kind: FileKind | None
) -> Iterator[File | YuminaError]:
    """Each file, or why it cannot be read. A folder may hold other files, which are left out."""
    world, on_disk = session.world(world_path), WorldsOnDisk(session.language or STANDARD)
    listed = cache(partial(worlds_in, world_at=on_disk.at))

    def schema_for(path: str, top: str) -> Schema | None:
        if world or path == "-":
            return world.schema if world else None
        nearest = nearest_world(Path(path).parent, [] if path == top else [Path(top)], listed)
        return nearest and nearest.schema

    for path, top in files_in(paths or ("-",)):
        is_named = path == top
        try:
            with open_input(path) as file:
                text = world_text(data := read_whole(file))
        except YuminaError as error:
            if is_named or not path.lower().endswith(".png"):
                yield error
            continue
        if is_named and named_kind in (None, "world") and is_card(text):
            yield File(path, is_named, data, text, "world", None, is_card=True)
        elif kind := (is_named and named_kind) or detect_kind(path, text):
            schema = None if kind == "world" else schema_for(path, top)
            yield File(path, is_named, data, text, kind, schema)
        elif is_named:
            yield YuminaError(unknown_kind(text), text, name_of(path))
