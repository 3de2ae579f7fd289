"""The server's copy of the text in one of the browser's editors."""

from typing import TypedDict

from yumina.syntax.spans import LineIndex

_ENCODING = "utf-16-le"


class EditMessage(TypedDict):
    """One replacement, in UTF-16 units. A long one comes in pieces, up to one that `isLast`."""

    revision: int
    serial: int
    start: int
    end: int
    text: str
    isLast: bool


class Mirror:
    """A browser sends only what has changed, so the two sides count their changes.

    `revision` counts the texts that the server has put in the editor, and `serial` the browser's
    messages since the last of those.
    """

    def __init__(self, text: str) -> None:
        self.revision = -1
        self.replace(text)

    def replace(self, text: str) -> None:
        self.revision, self.serial = self.revision + 1, 0
        self.text, self._units = text, bytearray(text.encode(_ENCODING, "surrogatepass"))

    @property
    def stamp(self) -> list[int]:
        """What tells the browser whether an answer is about the text that it has."""
        return [self.revision, self.serial]

    def apply(self, edit: EditMessage) -> bool:
        """Whether the two sides are still in step. If not, the browser needs the whole text."""
        if edit["revision"] != self.revision:
            return True  # the text that replaces this edit is on its way
        if edit["serial"] != self.serial + 1:
            return False
        self.serial += 1
        self._units[2 * edit["start"] : 2 * edit["end"]] = edit["text"].encode(_ENCODING)
        if edit["isLast"]:
            self.text = self._units.decode(_ENCODING, "replace")
        return True

    def offset_of(self, units: int) -> int:
        """The offset in `text` of a place in the editor."""
        return len(self._units[: 2 * units].decode(_ENCODING, "replace"))


def units_before(lines: LineIndex, offset: int) -> int:
    """The place in an editor of an offset in its text."""
    return lines.units_before(offset, "utf-16")
