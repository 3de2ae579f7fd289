"""Checking the dotted paths that an author writes against a variable's default and schema.

A game can add keys, so a key that the default lacks is a fault only if it is like one that it has.
"""

from collections import deque
from collections.abc import Sequence

from yumina.files.values import Value
from yumina.state.paths import Path, join_path, parse_path
from yumina.state.schema import Names
from yumina.state.value_schema import ANYTHING, ValueSchema
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, nearest, one_typo_apart

Keys = Sequence[tuple[str, Span]]
"""The keys of a path, each with its span in the source."""


def keys_of(path: str, start: int) -> Keys:
    """The keys of a dotted path that stands at the offset `start`, each with its span."""
    keys = []
    for key in parse_path(path):
        keys.append((key, Span(start, start + len(key))))
        start += len(key) + 1
    return keys


class PathChecker:
    """A checker of paths into one world's variables, which also suggests what was meant."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.defaults = {id: variable.default for id, variable in names.by_id.items()}
        self._parents_by_object: dict[int, dict[str, Path]] = {}  # by `id()` of the object

    def meant_by(self, name: str) -> str | None:
        """The path that an unknown name may stand for: a key inside a variable, or a variable."""
        near = self.names.resolve(name) or self._path_to_nested_key(name, self.defaults)
        if not near:
            near = self.names.nearest(name)
        if not near:
            return None
        return self.names.resolve(near) or near  # a display name becomes its id

    def _path_to_nested_key(self, key: str, holder: dict[str, Value]) -> str | None:
        """The shortest path to a key inside an object, unless it is absent or the object's own."""
        if id(holder) not in self._parents_by_object:
            self._parents_by_object[id(holder)] = _parents_of_keys(holder)
        parent = self._parents_by_object[id(holder)].get(key)
        return join_path((*parent, key)) if parent else None

    def astray(self, id: str, keys: Keys) -> list[Diagnostic]:
        """Check the `keys` after a variable's `id`, and give at most one diagnostic.

        It is for the first key that skips a level, is misspelt, or is ruled out by the variable's
        `schema`. A key that the schema declares is never a fault.
        """
        value = self.defaults.get(id)
        schema = self.names.schemas.get(id, ANYTHING)
        for key, span in keys:
            if (inner := schema.inside(key)) is None:
                return [] if key == "length" else [self._not_allowed(key, span, schema)]
            is_declared = key in schema.properties or schema.additional_properties is not None
            if isinstance(value, dict) and key not in value and not is_declared:
                return self._check_absent_key(key, span, value, schema)
            value = value.get(key) if isinstance(value, dict) else None
            schema = inner
        return []

    def schema_at(self, path: str) -> ValueSchema:
        """The value schema that every write to a variable or a dotted path must keep to."""
        id, *keys = parse_path(path, self.names.by_id.get)
        variable = self.names.by_id.get(id)
        if variable is None:
            return ANYTHING
        return variable.value_schema.at(keys) or ANYTHING

    def _not_allowed(self, key: str, span: Span, schema: ValueSchema) -> Diagnostic:
        message = phrase("the variable's `schema` allows no `{key}` here", key=excerpt(key))
        near = nearest(key, schema.properties)
        return Diagnostic(
            codes.SCHEMA_MISMATCH, message, span, "warning", did_you_mean(near), fix=near
        )

    def _check_absent_key(
        self, key: str, span: Span, holder: dict[str, Value], schema: ValueSchema
    ) -> list[Diagnostic]:
        if key != "length" and (full_path := self._path_to_nested_key(key, holder)):
            message = phrase("this path skips a level: `{key}` lies deeper", key=excerpt(key))
            advice = did_you_mean(excerpt(full_path))
            return [Diagnostic(codes.MISSING_PATH, message, span, "warning", advice, fix=full_path)]
        known = (*holder, *schema.properties)
        near = next((each for each in known if len(each) > 1 and one_typo_apart(each, key)), None)
        if near is None:
            return []
        message = phrase("the default has no key `{key}`", key=excerpt(key))
        return [Diagnostic(codes.UNKNOWN_VARIABLE, message, span, "note", did_you_mean(near))]


def _parents_of_keys(holder: dict[str, Value]) -> dict[str, Path]:
    """For each key at any depth of an object, the shortest path to an object that has it."""
    parents: dict[str, Path] = {}
    waiting: deque[tuple[Path, dict[str, Value]]] = deque([((), holder)])
    while waiting:
        path, members = waiting.popleft()
        for key, value in members.items():
            parents.setdefault(key, path)
            if isinstance(value, dict):
                waiting.append(((*path, key), value))
    return parents
