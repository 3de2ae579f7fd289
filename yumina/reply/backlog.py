"""Text that a stream's scanner could not settle, and when it is worth another look."""

import re

from yumina.reply.grammars import BRACKETS
from yumina.reply.names import Vocabulary
from yumina.reply.readers.bracket import awaited

_SHORT, _VERY_LONG = 128, 256
_RESCANS_PER_CHARACTER = 16


class Backlog:
    """A long one is read again when it has grown by an eighth, or, within a budget, when a chunk
    may have closed it. That keeps a stream linear. A very long one with a bracket open is most
    likely one large value, so it waits for that bracket, a tag or the end of a paragraph.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._left, self._right = vocabulary.left, vocabulary.syntax.right
        self._budget, self._depth = 64 * 1024, 0
        self.restart("", None)

    def restart(self, text: str, until: re.Pattern[str] | None) -> None:
        """`until` matches the only arrivals that can settle it, with the character before."""
        self.size = self._scanned_size = len(text)
        self._text, self._until, self._last = text, until, text[-1:]
        if self.size > _SHORT:
            self._depth = text.count(self._left) - text.count(self._right)

    def add(self, chunk: str) -> bool:
        self.size += len(chunk)
        recent, self._last = self._last + chunk, chunk[-1]
        until = self._until
        if until is BRACKETS.WORD_BREAK and self.size <= _SHORT:
            self._text += chunk
            if until.search(chunk):
                self._until = awaited(self._vocabulary, self._text, 0)
        elif until is not None and until.search(recent):
            self._until = None
        if self._scanned_size <= _SHORT:
            return self._until is None
        self._budget += _RESCANS_PER_CHARACTER * len(chunk)
        self._depth += chunk.count(self._left) - chunk.count(self._right)
        is_one_value = self._depth > 0 and self._scanned_size > _VERY_LONG
        if self._until or (is_one_value and not BRACKETS.MAY_END_VALUE.search(recent)):
            return False
        if self._scanned_size <= self.size * 7 // 8:
            return True
        may_close = ">" in chunk or (self._depth <= 0 and self._right in chunk)
        cost = self.size if may_close else self.size * 8
        if (may_close or self._right in chunk) and self._budget >= cost:
            self._budget -= self.size
            return True
        return False
