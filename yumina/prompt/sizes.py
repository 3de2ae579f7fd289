"""How many tokens a text has."""

import math
from collections.abc import Callable, Hashable

import attrs

from yumina.syntax.memo import Memo

Count = Callable[[str], float]

# In UTF-16, the high byte of a CJK character, or of the first half of a rare one or an emoji.
_WIDE = {*range(0x2E, 0xA0), *range(0xAC, 0xD9), 0xF9, 0xFA, 0xFF}
_NARROW = bytes(byte for byte in range(256) if byte not in _WIDE)


def estimate_tokens(text: str) -> int:
    """One for each CJK character or emoji, and one for every four others."""
    if text.isascii():
        return math.ceil(len(text) / 4)
    high_bytes = text.encode("utf-16-le", "surrogatepass")[1::2]
    wide = len(high_bytes.translate(None, _NARROW))
    return wide + math.ceil((len(text) - wide) / 4)


@attrs.frozen
class HostCount:
    """A host's own `count`. It may be slow, so it is asked about each text once."""

    count: Count
    memo: Memo

    def __call__(self, text: str) -> float:
        key = self.count if isinstance(self.count, Hashable) else id(self.count), text
        if known := self.memo.recall(key):
            return float(known[0])
        size = self.count(text)
        if not hasattr(size, "__float__"):
            raise TypeError(f"count must return a number, not {type(size).__name__}")
        self.memo.keep(key, (size, self.count), len(text))
        return float(size)
