"""Finding and reading the files that `yumina check` and `yumina format` work on."""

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
    """A world, library, template or reply that has been read from disk or standard input.

    `is_named` means that the user gave its own path, and not a folder's. `data` is its bytes and
    `text` what they hold, which for a picture is the JSON packed inside. `schema` is that of the
    world to check it against, and is `None` for a world itself.
    """

    path: str
    is_named: bool
    data: bytes
    text: str
    kind: FileKind
    schema: Schema | None
    is_card: bool = False

    @property
    def is_editable(self) -> bool:
        """Whether a changed `text` can be written back, as it cannot to a card or a picture."""
        return not (self.is_card or is_packed(self.data))


def our_files(
    session: Session, paths: Sequence[str], world_path: str | None, named_kind: FileKind | None
) -> Iterator[File | YuminaError]:
    """Yield each file in `paths`, or the error that kept it from being read.

    Folders are searched, and files in them of no kind that we know are left out. `named_kind` is
    the kind of the files that are named directly, if the user gave one. With no `world_path`, a
    file is checked against the nearest world on disk.
    """
    world = session.world(world_path)
    on_disk = WorldsOnDisk(session.language or STANDARD)
    worlds_in_folder = cache(partial(worlds_in, world_at=on_disk.at))

    def schema_for(path: str, given_path: str) -> Schema | None:
        if world:
            return world.schema
        if path == "-":
            return None
        nearest = nearest_world(
            Path(path).parent, [] if path == given_path else [Path(given_path)], worlds_in_folder
        )
        return nearest.schema if nearest else None

    for path, given_path in files_in(paths or ("-",)):
        is_named = path == given_path
        try:
            with open_input(path) as file:
                data = read_whole(file)
                text = world_text(data)
        except YuminaError as error:
            # A folder may hold ordinary pictures, with no world packed in them.
            if is_named or not path.lower().endswith(".png"):
                yield error
            continue
        if is_named and named_kind in (None, "world") and is_card(text):
            yield File(path, is_named, data, text, "world", None, is_card=True)
            continue
        kind = named_kind if is_named and named_kind else detect_kind(path, text)
        if kind:
            schema = None if kind == "world" else schema_for(path, given_path)
            yield File(path, is_named, data, text, kind, schema)
        elif is_named:
            yield YuminaError(unknown_kind(text), text, name_of(path))
