"""Searching with authors' regexes against a time limit."""

import time
from collections.abc import Iterable
from typing import Any

from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span


class Clock:
    """The time left for the regexes of one evaluation."""

    def __init__(self) -> None:
        self._left = limits.EVALUATION_REGEX_SECONDS

    def search(self, pattern: Any, texts: Iterable[tuple[int, str]]) -> tuple[int, Any] | None:
        """The first numbered text that matches, with its match. Raises `TimeoutError`."""
        began = time.perf_counter()
        deadline = began + min(self._left, limits.REGEX_SECONDS)
        try:
            for number, text in texts:
                left = deadline - time.perf_counter()
                if left <= 0:
                    raise TimeoutError
                if found := pattern.search(text, None, None, False, False, left):
                    return number, found
        except MemoryError:
            raise TimeoutError from None
        finally:
            self._left -= time.perf_counter() - began
        return None

    def find(self, pattern: Any, text: str, position: int, partial: bool = False) -> Any:
        """The next match from a position on, or `None`. Raises `TimeoutError`."""
        began, left = time.perf_counter(), min(self._left, limits.REGEX_SECONDS)
        if left <= 0:
            raise TimeoutError
        try:
            return pattern.search(text, position, partial=partial, timeout=left)
        except MemoryError:
            raise TimeoutError from None
        finally:
            self._left -= time.perf_counter() - began


def timed_out(span: Span) -> Diagnostic:
    message = phrase("this regex ran out of time, so it did not match")
    return Diagnostic(
        codes.REGEX_TIMEOUT,
        message,
        span,
        help=phrase("avoid repeats inside repeats, such as `(a+)+`"),
    )
