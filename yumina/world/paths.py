"""Paths that go astray in a variable's default.

A game can add keys, so a key that the default lacks is a fault only if it is like one that it has.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any

from yumina.state.paths import join_path, parse_path
from yumina.state.schema import Names
from yumina.state.value_schema import ANYTHING, ValueSchema
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, nearest, one_typo_apart

Keys = Sequence[tuple[str, Span]]


def keys_of(path: str, start: int) -> Keys:
    """The parts of a dotted path that stands at `start`, each with its place."""
    keys = []
    for key in parse_path(path):
        keys.append((key, Span(start, start + len(key))))
        start += len(key) + 1
    return keys


class PathChecker:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.defaults = {id: variable.default for id, variable in names.by_id.items()}
        self._below: dict[int, dict[str, tuple[str, ...]]] = {}

    def meant_by(self, name: str) -> str | None:
        """The path that an unknown name may stand for: a key inside a variable, or a variable."""
        near = self.names.resolve(name) or self._way_to(name, self.defaults)
        near = near or self.names.nearest(name)
        return near and (self.names.resolve(near) or near)

    def _way_to(self, key: str, holder: dict[str, Any]) -> str | None:
        """The shortest path to a key that lies deeper than an object's own."""
        if id(holder) not in self._below:
            ways: dict[str, tuple[str, ...]] = {}
            waiting: deque[tuple[tuple[str, ...], dict[str, Any]]] = deque([((), holder)])
            while waiting:
                way, members = waiting.popleft()
                for name, value in members.items():
                    ways.setdefault(name, way)
                    waiting += [((*way, name), value)] if isinstance(value, dict) else []
            self._below[id(holder)] = ways
        way_there = self._below[id(holder)].get(key)
        return join_path((*way_there, key)) if way_there else None

    def astray(self, id: str, keys: Keys) -> list[Diagnostic]:
        """The fault of the first key after a variable's id that skips a level, or is misspelt.

        A `schema` may rule a key out, or say that it is fine.
        """
        value: Any = self.defaults.get(id)
        schema = self.names.schemas.get(id, ANYTHING)
        for key, span in keys:
            if (inner := schema.inside(key)) is None:
                return [] if key == "length" else [self._not_allowed(key, span, schema)]
            is_declared = key in schema.properties or schema.additional_properties is not None
            if isinstance(value, dict) and key not in value and not is_declared:
                return self._absent(key, span, value, schema)
            value, schema = value.get(key) if isinstance(value, dict) else None, inner
        return []

    def schema_at(self, path: str) -> ValueSchema:
        """What every write to a variable or a dotted path keeps to."""
        id, *keys = parse_path(path, self.names.by_id.get)
        variable = self.names.by_id.get(id)
        return (variable.value_schema.at(keys) if variable else None) or ANYTHING

    def _not_allowed(self, key: str, span: Span, schema: ValueSchema) -> Diagnostic:
        message = phrase("the variable's `schema` allows no `{key}` here", key=excerpt(key))
        near = nearest(key, schema.properties)
        return Diagnostic(
            codes.SCHEMA_MISMATCH, message, span, "warning", did_you_mean(near), fix=near
        )

    def _absent(
        self, key: str, span: Span, holder: dict[str, Any], schema: ValueSchema
    ) -> list[Diagnostic]:
        if key != "length" and (way := self._way_to(key, holder)):
            message = phrase("this path skips a level: `{key}` lies deeper", key=excerpt(key))
            advice = did_you_mean(excerpt(way))
            return [Diagnostic(codes.MISSING_PATH, message, span, "warning", advice, fix=way)]
        known = (*holder, *schema.properties)
        near = next((each for each in known if len(each) > 1 and one_typo_apart(each, key)), None)
        message = phrase("the default has no key `{key}`", key=excerpt(key))
        note = Diagnostic(codes.UNKNOWN_VARIABLE, message, span, "note", did_you_mean(near))
        return [note] if near else []
