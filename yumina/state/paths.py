"""Paths into the state. A path is a tuple of strings, never a joined one."""

from collections.abc import Iterable

from yumina.syntax.messages import excerpt

Path = tuple[str, ...]

LIST_END = "-"
_LONGEST_INDEX = 18


def to_path(segments: str | Iterable[str | int]) -> Path:
    """A lone string is one variable's id, whatever it holds."""
    path = (segments,) if isinstance(segments, str) else tuple(map(str, segments))
    if not path:
        raise ValueError("a path needs at least one segment")
    return path


def to_index(segment: str) -> int | None:
    if not segment.isdecimal():
        return None
    return int(segment) if len(segment) <= _LONGEST_INDEX else 10**_LONGEST_INDEX


def show(path: Path) -> str:
    return excerpt(".".join(path))
