"""What the names in a reply mean, for one language and one world."""

from functools import lru_cache
from typing import Any

from yumina.reply.table import ReplyTable
from yumina.reply.tags import Tag
from yumina.state.paths import Path
from yumina.state.schema import Names
from yumina.syntax import limits

_REMEMBERED_PATHS = 4096
_LONGEST_REMEMBERED = 256
_FALLBACK_ROOT = "game_state"


class Target:
    """A written path. `path` has the variable's id as its root if the world declares it."""

    __slots__ = ("declared", "misspelt", "ordinary", "path", "segments", "tag", "well_named")

    def __init__(self, segments: Path, names: Names | None, tag: Tag | None) -> None:
        root = segments[0]
        id = names.resolve(root) if names else None
        self.segments = segments
        self.path = segments if id is None else (id, *segments[1:])
        self.declared = id is not None
        self.well_named = not root.isdigit() and " " not in root
        self.misspelt = names.misspelt(root) if names and id is None else None
        self.tag = tag
        self.ordinary = tag is None and len(segments) <= limits.NESTING


class Vocabulary:
    """Models use the same few paths again and again, so each is split and resolved once."""

    def __init__(self, table: ReplyTable, names: Names | None) -> None:
        self.table = table
        self.names = names
        self.declared_paths: dict[str, Path] = {}
        self._targets: dict[str, Target] = {}
        self._openings: dict[str, Target] = {}
        self.pointers: dict[str, Path] = {}

    def target(self, written: str) -> Target:
        target = self._targets.get(written)
        if target is None:
            segments = tuple(self.table.syntax.terminals.SEGMENT.findall(written))
            target = Target(segments, self.names, self.table.tags_by_name.get(written.casefold()))
            _remember(self._targets, written, target)
        return target

    def target_of_opening(self, written: str) -> Target | None:
        """The target of `[path:`, if that is all that the text holds."""
        target = self._openings.get(written)
        if target is None and (opening := self.table.syntax.opening.pattern.fullmatch(written)):
            target = self.target(opening[1])
            _remember(self._openings, written, target)
            if target.declared and target.ordinary:
                _remember(self.declared_paths, written, target.path)
        return target

    def resolve(self, path: Path) -> Path:
        id = self.names.resolve(path[0]) if self.names else None
        return path if id is None else (id, *path[1:])

    def pointer(self, written: str, root: str | None) -> Path:
        """The path of a JSON Pointer, under the wrapper's `target` if any. It may be empty."""
        inside = written.removeprefix("/")
        parts = inside.split("/") if inside else []
        path = tuple(part.replace("~1", "/").replace("~0", "~") for part in parts)
        if root is not None:
            [id] = self.resolve((root,))
            repeats_root = bool(path) and self.resolve(path[:1]) == (id,)
            return (id, *path[repeats_root:])
        if path and self.names and self.names.resolve(path[0]) is None:
            fallback = _FALLBACK_ROOT if _FALLBACK_ROOT in self.names.by_id else None
            owner = self.names.owners.get(path[0], fallback)
            path = path if owner is None else (owner, *path)
        elif path:
            path = self.resolve(path)
        _remember(self.pointers, written, path)
        return path


def _remember(known: dict[str, Any], written: str, meaning: object) -> None:
    if len(written) <= _LONGEST_REMEMBERED:
        if len(known) >= _REMEMBERED_PATHS:
            known.clear()
        known[written] = meaning


vocabulary_for = lru_cache(maxsize=64)(Vocabulary)
