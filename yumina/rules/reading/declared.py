"""What a world declares, against which the names in its rules are checked."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from yumina.files.fields import Fields
from yumina.state.paths import Path
from yumina.state.schema import Schema
from yumina.state.values import FrozenDict
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, has_errors
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, nearest
from yumina.world.parameters import PATTERNS, has_token
from yumina.world.targets import Kind

_T = TypeVar("_T")
_MOST_SUGGESTIONS = 50


class EditorFields(Fields):
    """An editor saves a blank box as `""`, whatever it was to hold."""

    def _typed(self, key: str | int, example: object, default: Any, *types: type) -> Any:
        is_blank = isinstance(key, str) and self.get(key) == "" and str not in types
        return default if is_blank else super()._typed(key, example, default, *types)


def refuse_slips(fields: Fields, keys: str) -> None:
    """A misspelt field would be absent, and an absent one often means "always" or "on"."""
    known = frozenset(keys.split())
    fields.warn_misspelt(known, known)


def unless_faulty(fields: Fields, read: Callable[[], _T]) -> _T | None:
    """What `read` gives, if it reports no error."""
    count = len(fields.found)
    result = read()
    return None if has_errors(fields.found[count:]) else result


class Declared:
    """`templates` gathers the places of strings that are templates, for the checker."""

    def __init__(self, root: Fields, schema: Schema) -> None:
        self.schema, self.names = schema, schema.names
        self.defaults = FrozenDict({v.id: v.default for v in schema.readable.by_id.values()})
        self.templates: list[tuple[Fields, str]] = []
        self._suggestions = 0
        quiet = Fields(root.document, root.data, (), [])

        def ids(*keys: str) -> set[str]:
            return {each.string("id") for key in keys for each in quiet.objects(key)}

        self.ids: dict[Kind, Collection[str]] = {
            "entry": ids("entries"),
            "rule": ids("rules", "reactions"),
            "worldbook": ids("worldbooks"),
            "variable": self.defaults,
            "track": schema.tracks_by_id,
        }

    def check(self, kind: Kind, fields: Fields, key: str | int, start: int = 0) -> None:
        """Warn if the string in a field, from `start` on, is no such id."""
        id, known = fields.string(key)[start:], self.ids[kind]
        if id not in known and not has_token(id) and (known or kind != "track"):
            self._warn(kind, fields, key, id, start)

    def read_path(self, fields: Fields, key: str) -> str:
        """A path to read. It starts with an id, and never with a display name."""
        path = fields.string(key)
        root = PATTERNS.PATH_SEPARATOR.split(path)[0]
        is_parameter = key == "valueRef" and PATTERNS.PARAMETER_PATH.fullmatch(path)
        if path and not (path in self.defaults or root in self.defaults or is_parameter):
            self._warn("variable", fields, key, root, 0)
        return path

    def write_path(self, fields: Fields, key: str) -> Path:
        text = fields.text(key)
        root, *inside = [text] if self.names.resolve(text) else PATTERNS.PATH_SEPARATOR.split(text)
        if (id := self.names.resolve(root)) is None and text.strip():
            self._warn("variable", fields, key, root, 0)
        return (id or root, *inside)

    def _warn(self, kind: Kind, fields: Fields, key: str | int, id: str, start: int) -> None:
        self._suggestions += 1  # each compares the name with every other
        near = nearest(id, self.ids[kind]) if self._suggestions <= _MOST_SUGGESTIONS else None
        near = (kind == "variable" and self.names.resolve(id)) or near
        name = excerpt(id)
        message = {
            "variable": phrase("there is no variable `{name}`", name=name),
            "entry": phrase("there is no entry `{name}`", name=name),
            "rule": phrase("there is no rule `{name}`", name=name),
            "worldbook": phrase("there is no worldbook `{name}`", name=name),
            "track": phrase("the world has no track `{track}`", track=name),
        }[kind]
        code = f"unknown-{kind}" if kind in ("variable", "track") else codes.UNKNOWN_ID
        span = Span(start, start + len(id))
        fault = Diagnostic(code, message, span, "warning", did_you_mean(near), fix=near)
        if isinstance(fields.get(key), str):
            fields.faults_inside(key, [fault])
