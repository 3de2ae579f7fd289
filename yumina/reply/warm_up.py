"""Putting off the fast route, whose regexes take longer to compile than a few replies to parse."""

from collections.abc import Iterator
from contextlib import contextmanager

_SHORT_RUN = 50_000

characters_left = 0
"""How much more is read by LALR alone."""


@contextmanager
def expecting_little() -> Iterator[None]:
    """For a command that may end after a few replies. Results are the same either way."""
    global characters_left
    characters_left = _SHORT_RUN
    try:
        yield
    finally:
        characters_left = 0


def is_over(text: str) -> bool:
    global characters_left
    characters_left = max(characters_left - len(text), 0)
    return not characters_left
