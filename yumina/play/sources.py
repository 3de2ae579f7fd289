"""The world and the library as text under edit, and the one place that writes their files."""

import os
from collections.abc import Callable, Sequence
from typing import Generic, Literal, TypeVar

from yumina.check.checker import Checker
from yumina.editor.json_layout import LINE_BREAK, line_break_of
from yumina.files import png
from yumina.files.text import encode_like, read_bytes, write_atomically
from yumina.injection.library import InjectionLibrary
from yumina.language.language import Language
from yumina.state.schema import Schema
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span
from yumina.syntax.store import GRAMMARS
from yumina.world.exports import world_text
from yumina.world.world import World

Kind = Literal["world", "library"]
_Loaded = TypeVar("_Loaded", World, InjectionLibrary)

_EXAMPLES = {"en": "lighthouse-en", "zh": "lighthouse"}
_NAMES = {"world": "world.json", "library": "injections.json"}
_BLANKS = {
    "world": b'{\n  "variables": [],\n  "entries": []\n}\n',
    "library": b'{\n  "version": 1,\n  "promptInjectionEntries": []\n}\n',
}


class Source(Generic[_Loaded]):
    """`text` breaks its lines with LF, as the editor does. With no `path`, nothing is written."""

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
        self._is_broken = False
        self._open(data)

    def _open(self, data: bytes) -> None:
        self._data, self._unreadable = data, tuple[Diagnostic, ...]()
        try:
            text = world_text(data)
        except YuminaError as error:
            text, self._unreadable = error.source or "", error.diagnostics
        self._line_break = line_break_of(text)
        self.text = self._saved = LINE_BREAK.sub("\n", text)

    @property
    def is_edited(self) -> bool:
        return self.text != self._saved

    @property
    def is_blank(self) -> bool:
        return self.text == _BLANKS[self.kind].decode()

    def check(self, schema: Schema | None) -> Sequence[Diagnostic]:
        """The checker is kept, so that a keystroke rechecks only the entry that it is in."""
        if self._unreadable and not self.is_edited:
            end = len(self.text)
            return [each.moved(lambda _: Span(max(end - 1, 0), end)) for each in self._unreadable]
        if self._checked != (self.text, schema):  # each open page asks
            if self.kind == "library":
                self._checker.use_schema(schema)
            self._found = self._checker.file(self.text, self.kind)
            self._checked = self.text, schema
        return self._found

    def load(self) -> _Loaded | None:
        """What the text holds, or else what it held when it last loaded."""
        if self.text != self._tried:
            self._tried = self.text
            try:
                self._loaded, self._is_broken = self._read(self.text, self.language), False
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
        if self._unreadable or self._data.startswith(png.SIGNATURE):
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


def open_sources(
    world_path: str | None, library_path: str | None, locale: str, language: Language | None
) -> tuple[Source[World], Source[InjectionLibrary]]:
    """With neither file they hold the example. With one, the other starts blank."""

    def contents(kind: Kind, path: str | None) -> bytes:
        if world_path is None and library_path is None:
            return read_bytes(GRAMMARS.parent / "examples" / _EXAMPLES[locale] / _NAMES[kind])
        return _BLANKS[kind] if path is None else read_bytes(path)

    world, library = contents("world", world_path), contents("library", library_path)
    return (
        Source("world", World.from_json, language, world_path, world),
        Source("library", InjectionLibrary.from_json, language, library_path, library),
    )
