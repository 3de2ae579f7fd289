"""Searching with authors' regexes against a time limit."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span

if TYPE_CHECKING:
    import regex

NumberedMatch: TypeAlias = tuple[int, "regex.Match[str]"]
"""The number of the text in which a regex matched, and the match."""


class Clock:
    """The time budget that the regexes of one evaluation share.

    Each search has a limit of its own too. A `pattern` is that of a `Regex` from regexes.py.
    Running out of memory counts as running out of time.
    """

    def __init__(self) -> None:
        self._left = limits.EVALUATION_REGEX_SECONDS

    def search(self, pattern: Any, texts: Iterable[tuple[int, str]]) -> NumberedMatch | None:
        """Search numbered texts in turn, and return the first match. Raises `TimeoutError`."""
        began = time.perf_counter()
        deadline = began + min(self._left, limits.REGEX_SECONDS)
        try:
            for number, text in texts:
                left = deadline - time.perf_counter()
                if left <= 0:
                    raise TimeoutError
                # By position, for speed: `pos`, `endpos`, `concurrent`, `partial` and `timeout`.
                if found := pattern.search(text, None, None, False, False, left):
                    return number, found
        except MemoryError:
            raise TimeoutError from None
        finally:
            self._left -= time.perf_counter() - began
        return None

    def find(self, pattern: Any, text: str, position: int, partial: bool = False) -> Any:
        """The next match from `position` on, or `None`. Raises `TimeoutError`.

        With `partial`, a match that the end of the text cuts short counts too.
        """
        began = time.perf_counter()
        left = min(self._left, limits.REGEX_SECONDS)
        if left <= 0:
            raise TimeoutError
        try:
            return pattern.search(text, position, partial=partial, timeout=left)
        except MemoryError:
            raise TimeoutError from None
        finally:
            self._left -= time.perf_counter() - began


def timed_out(span: Span) -> Diagnostic:
    """The diagnostic for a regex whose search raised `TimeoutError`."""
    message = phrase("this regex ran out of time, so it did not match")
    return Diagnostic(
        codes.REGEX_TIMEOUT,
        message,
        span,
        help=phrase("avoid repeats inside repeats, such as `(a+)+`"),
    )
