"""Counting the tokens of a text: a quick estimate, or a host's own count with a cache."""

import math
from collections.abc import Callable, Hashable

import attrs

from yumina.syntax.memo import Memo

Count = Callable[[str], float]
"""A function that gives the number of tokens in a text."""

# In UTF-16, the high byte of a CJK character, or of the first half of a rare one or an emoji.
_WIDE = {*range(0x2E, 0xA0), *range(0xAC, 0xD9), 0xF9, 0xFA, 0xFF}
_NARROW = bytes(byte for byte in range(256) if byte not in _WIDE)


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens: one for each CJK character or emoji, and one for four others."""
    if text.isascii():
        return math.ceil(len(text) / 4)
    # Deleting the narrow high bytes counts the wide characters with no loop in Python.
    high_bytes = text.encode("utf-16-le", "surrogatepass")[1::2]
    wide = len(high_bytes.translate(None, _NARROW))
    return wide + math.ceil((len(text) - wide) / 4)


@attrs.frozen
class HostCount:
    """A host's function that counts tokens, with a cache, since a real tokenizer may be slow."""

    count: Count
    memo: Memo

    def __call__(self, text: str) -> float:
        counter = self.count if isinstance(self.count, Hashable) else id(self.count)
        key = (counter, text)
        if known := self.memo.recall(key):
            size, _ = known
            return float(size)
        size = self.count(text)
        if not hasattr(size, "__float__"):
            raise TypeError(f"count must return a number, not {type(size).__name__}")
        # The function is kept with the size, so that its `id` cannot pass to another.
        self.memo.keep(key, (size, self.count), len(text))
        return float(size)
