"""Partial matching, for streams: whether the end of a growing text could still become a match."""

import re
from functools import cached_property, lru_cache
from typing import Any

_CLASS_OR_ESCAPE = re.compile(r"\[\^?\]?(?:\\.|[^\]\\])*\]|\\.", re.DOTALL)
# `re` counts ② as a word character and U+001F as a space; `regex` does not.
_WIDER_IN_RE = {r"\w": r"\w\p{N}", r"\s": r"\s\x1c-\x1f"}


class Incomplete(Exception):
    """The exception raised when a growing text must get longer before it can be read.

    What stands from `position` to the end of the text is still undecided.
    """

    def __init__(self, position: int) -> None:
        self.position = position


class Prefixes:
    """Tests for the prefixes of an `re` pattern: texts that more characters could make a match."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    @cached_property
    def _partial(self) -> Any:
        import regex  # `re` has no partial matching

        return regex.compile(_CLASS_OR_ESCAPE.sub(_as_in_re, self._pattern))

    def may_grow(self, source: str, position: int) -> bool:
        """Whether `source[position:]` is the start of a match, or a match that may get longer."""
        found = self._partial.fullmatch(source, position, partial=True)
        if found is None:
            return False
        # `regex` cannot say whether a whole match could get longer, so assume that it could,
        # unless it is a lone closing bracket.
        closes_a_piece = not found.partial and found.end() - position == 1 and found[0] in "]>"
        return not closes_a_piece

    def may_start(self, text: str) -> bool:
        """Whether `text` is a match, or the start of one."""
        return self._partial.fullmatch(text, partial=True) is not None

    def is_whole(self, text: str) -> bool:
        """Whether all of `text` is a match."""
        return self._partial.fullmatch(text) is not None

    def is_unfinished(self, source: str, position: int) -> bool:
        """Whether a match at `position` needs more text than there is."""
        found = self._partial.match(source, position, partial=True)
        return found is not None and bool(found.partial)


@lru_cache(maxsize=256)
def prefixes_of(*patterns: re.Pattern[str]) -> Prefixes:
    """The `Prefixes` of a choice between these patterns."""
    return Prefixes("|".join(pattern.pattern for pattern in patterns))


def _as_in_re(found: re.Match[str]) -> str:
    """Rewrite a character class or an escape so that `regex` reads it as `re` does."""
    text = found[0]
    if text in _WIDER_IN_RE:
        return f"[{_WIDER_IN_RE[text]}]"
    return re.sub(r"\\.", lambda escape: _WIDER_IN_RE.get(escape[0], escape[0]), text)
