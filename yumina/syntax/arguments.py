"""Checking the arguments of public calls, so that a wrong type fails at once and not deep down."""

from collections.abc import Iterable
from typing import Any


def to_tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    """An attrs converter to a tuple. With `tuple` itself as one, mypy refuses every item."""
    return tuple(items)


def expect_language(language: object) -> None:
    """Raise `TypeError` unless `language` is a `Language` or `None`.

    The layers below `Language` cannot import that class, so it is recognised by its attributes.
    """
    kind = type(language)
    if language is not None and not (
        hasattr(kind, "reply_table") and hasattr(kind, "template_table")
    ):
        raise TypeError(f"language must be a yumina.Language, not {kind.__name__}")


def expect(name: str, value: object, *types: type) -> None:
    """Raise `TypeError` unless `value`, the argument called `name`, has one of the `types`.

    A `bool` never passes, though Python counts it as an `int`. Unchecked, a wrong type could end up
    in a save that cannot be loaded.
    """
    if not isinstance(value, types) or isinstance(value, bool):
        raise TypeError(f"{name} must be of type {types[0].__name__}, not {type(value).__name__}")
