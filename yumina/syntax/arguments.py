"""Taking a caller's arguments, and refusing a wrong one before it fails somewhere deep."""

from collections.abc import Iterable
from typing import Any


def to_tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    """With `tuple` itself as an attrs converter, mypy refuses every item."""
    return tuple(items)


def expect_language(language: object) -> None:
    """Raise `TypeError` unless it is a `Language` or `None`.

    The layers below `Language` cannot import it, so this goes by the tables that it has.
    """
    kind = type(language)
    if language is not None and not (
        hasattr(kind, "reply_table") and hasattr(kind, "template_table")
    ):
        raise TypeError(f"language must be a yumina.Language, not {kind.__name__}")


def expect(name: str, value: object, *types: type) -> None:
    """Raise `TypeError` at once, since a wrong type would make a save that cannot be loaded."""
    if not isinstance(value, types) or isinstance(value, bool):
        raise TypeError(f"{name} must be of type {types[0].__name__}, not {type(value).__name__}")
