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
        self._budget = 64 * 1024
        self.restart("", None)

    def restart(self, text: str, until: re.Pattern[str] | None) -> None:
        """`until` matches the only arrivals that can settle it, with the character before."""
        self.size = self._scanned_size = len(text)
        self._chunks, self._until = [text], until
        self._counted = self._depth = 0

    def add(self, chunk: str) -> bool:
        recent = self._chunks[-1][-1:] + chunk
        self._chunks.append(chunk)
        self.size += len(chunk)
        if self._until is not None:
            if not self._until.search(recent):
                return False
            is_head = self._until is BRACKETS.WORD_BREAK
            self._until = awaited(self._vocabulary, "".join(self._chunks), 0) if is_head else None
            if self._until is not None:
                return False
        return self._scanned_size <= _SHORT or self._may_settle(chunk, recent)

    def _may_settle(self, chunk: str, recent: str) -> bool:
        for each in self._chunks[self._counted :]:
            self._depth += each.count(self._left) - each.count(self._right)
        self._counted = len(self._chunks)
        self._budget += _RESCANS_PER_CHARACTER * len(chunk)
        is_one_value = self._depth > 0 and self._scanned_size > _VERY_LONG
        if is_one_value and not BRACKETS.MAY_END_VALUE.search(recent):
            return False
        if self._scanned_size <= self.size * 7 // 8:
            return True
        may_close = ">" in chunk or (self._depth <= 0 and self._right in chunk)
        cost = self.size if may_close else self.size * 8
        if (may_close or self._right in chunk) and self._budget >= cost:
            self._budget -= self.size
            return True
        return False
