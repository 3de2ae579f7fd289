"""The world and the library as text under edit, and the one place that writes their files."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path, PurePath
from typing import Generic, Literal, TypeVar

import attrs

from yumina.check.checker import Checker
from yumina.check.kinds import is_card
from yumina.editor.json_layout import LINE_BREAK, line_break_of
from yumina.editor.source import SourceAnalysis, schema_in
from yumina.files.text import encode_like, read_bytes, write_atomically
from yumina.injection.library import InjectionLibrary
from yumina.language.language import Language
from yumina.state.schema import Schema
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase
from yumina.world.exports import is_packed, world_text
from yumina.world.world import World

Kind = Literal["world", "library"]
_Loaded = TypeVar("_Loaded", World, InjectionLibrary)

_DEMOS = Path(__file__).parent.parent / "demos"
_EXAMPLES = {"en": "lighthouse-en", "zh": "lighthouse"}
_NAMES = {"world": "world.json", "library": "injections.json"}
_LEGACY_ENCODING = "gb18030"
_BLANKS = {
    "world": b'{\n  "variables": [],\n  "entries": []\n}\n',
    "library": b'{\n  "version": 1,\n  "promptInjectionEntries": []\n}\n',
}


def _best_reading(data: bytes) -> str:
    """The text of a file that cannot be read as it should be. Most such files are in GBK."""
    if is_packed(data):
        return ""
    try:
        return data.decode(_LEGACY_ENCODING)
    except UnicodeDecodeError:
        return data.decode(json.detect_encoding(data), "replace")


def _is_read_whole(data: bytes) -> bool:
    return _best_reading(data).encode(_LEGACY_ENCODING) == data


class EditedFile(Generic[_Loaded]):
    """The world file or the library file, as the text that the author is editing.

    `text` breaks its lines with LF, as the editor does. With no `path`, nothing is written.
    """

    def __init__(
        self,
        kind: Kind,
        read: Callable[[str, Language | None], _Loaded],
        language: Language | None,
        path: str | None,
        data: bytes,
    ) -> None:
        self.kind, self.path, self.language = kind, path, language
        self.name = os.path.basename(path) if path else _NAMES[kind]
        self._read: Callable[[str, Language | None], _Loaded] = read
        self._checker = Checker(None, language)
        self._checked: tuple[str, Schema | None] | None = None
        self._found: Sequence[Diagnostic] = ()
        self._loaded: _Loaded | None = None
        self._tried: str | None = None
        self._last_loaded = ""
        self._is_broken = False
        self._unreadable: tuple[Diagnostic, ...] = ()
        self._card_losses: list[Diagnostic] | None = None
        """What the conversion lost, if the file is a card."""
        self._open(data)

    def _open(self, data: bytes) -> None:
        self._data, self._unreadable, self._card_losses = data, (), None
        try:
            text = self._as_world(world_text(data))
        except YuminaError as error:
            text, self._unreadable = _best_reading(data), error.diagnostics
        self._line_break = line_break_of(text)
        self.text = self._saved = LINE_BREAK.sub("\n", text)

    def _as_world(self, text: str) -> str:
        """A card is edited as the world that it converts to."""
        if self.kind != "world" or not is_card(text):
            return text
        world = World.from_json(text, self.language)
        self._card_losses = [attrs.evolve(each, span=None) for each in world.diagnostics]
        return json.dumps(world.to_dict(), ensure_ascii=False, indent=2)

    @property
    def is_edited(self) -> bool:
        return self.text != self._saved

    @property
    def is_blank(self) -> bool:
        return self.text == _BLANKS[self.kind].decode()

    def check(self, schema: Schema | None, text: str | None = None) -> Sequence[Diagnostic]:
        """The faults of a text, by default its own.

        The checker is kept, so that a keystroke rechecks only the entry that it is in.
        """
        text = self.text if text is None else text
        if self._checked != (text, schema):  # each open page asks
            if self.kind == "library":
                self._checker.use_schema(schema)
            self._found = self._checker.file(text, self.kind)
            self._checked = text, schema
        if self._unreadable and text == self._saved:
            found: list[Diagnostic] = [attrs.evolve(each, span=None) for each in self._unreadable]
            return [*found, *self._found] if text else found
        if self._card_losses is not None and text == self._saved:
            return self._card_losses + list(self._found)
        return self._found

    def analyse(self, schema: Schema | None, text: str) -> SourceAnalysis:
        """What knows the words of a text. A world has the names that it had when last checked."""
        language = self._checker.language
        if self.kind == "world":
            schema = self._checker.schema or schema_in(text, language)
        return SourceAnalysis(text, self.kind, schema, language)

    def load(self) -> _Loaded | None:
        """What the text holds, or else what it held when it last loaded."""
        if self.text != self._tried:
            self._tried = self.text
            try:
                self._loaded, self._is_broken = self._read(self.text, self.language), False
                self._last_loaded = self.text
            except YuminaError:
                self._is_broken = True
        return self._loaded

    @property
    def is_broken(self) -> bool:
        self.load()
        return self._is_broken

    @property
    def why_unsavable(self) -> str | None:
        if self.path is None:
            return phrase("This is not one of your files. Download it to keep your edits.")
        if self._unreadable or is_packed(self._data) or self._card_losses is not None:
            return phrase("This file cannot be written as text. Download it to keep your edits.")
        if os.path.exists(self.path) and not os.access(self.path, os.W_OK):
            return phrase("This file is read-only. Download it to keep your edits.")
        return None

    def save(self) -> None:
        """Write the file with the encoding, BOM and line breaks that it had."""
        if self.path is None or self.why_unsavable or not self.is_edited:
            return
        if read_bytes(self.path) != self._data:
            message = phrase("this file has changed on disk, so it was not saved")
            advice = phrase("download your version, or revert to the file")
            raise YuminaError([Diagnostic(codes.FILE_ERROR, message, help=advice)])
        data = encode_like(self._data, self.text.replace("\n", self._line_break))
        write_atomically(self.path, data)
        self._data, self._saved = data, self.text

    def revert(self) -> None:
        self._open(read_bytes(self.path) if self.path else self._data)

    def copy(self) -> tuple[str, bytes]:
        """The name and bytes of a download: the text in UTF-8, or the file if that has more."""
        if self._unreadable and not self.is_edited and not _is_read_whole(self._data):
            return self.name, self._data
        return PurePath(self.name).with_suffix(".json").name, self.text.encode()

    def to_draft(self) -> dict[str, str]:
        """With the text goes the last that loaded, which is the one that the game has."""
        loaded = "" if self._last_loaded == self.text else self._last_loaded
        return {"text": self.text, "loaded": loaded, "base": self._digest()}

    def restore(self, draft: dict[str, str]) -> None:
        if draft["loaded"]:
            self.text = draft["loaded"]
            self.load()
        self.text = draft["text"]

    def is_base_of(self, draft: dict[str, str]) -> bool:
        """Whether the file is as it was when a draft was made."""
        return draft["base"] == self._digest()

    def _digest(self) -> str:
        return hashlib.sha256(self._data).hexdigest()


def open_sources(
    world_path: str | None, library_path: str | None, locale: str, language: Language | None
) -> tuple[EditedFile[World], EditedFile[InjectionLibrary]]:
    """With neither file they hold the example. With one, the other starts blank."""

    def contents(kind: Kind, path: str | None) -> bytes:
        if world_path is None and library_path is None:
            return read_bytes(_DEMOS / _EXAMPLES[locale] / _NAMES[kind])
        return _BLANKS[kind] if path is None else read_bytes(path)

    world, library = contents("world", world_path), contents("library", library_path)
    return (
        EditedFile("world", World.from_json, language, world_path, world),
        EditedFile("library", InjectionLibrary.from_json, language, library_path, library),
    )
