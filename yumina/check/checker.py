"""Checking templates, conditions and whole files. Nothing here raises for bad input."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, TypeVar, get_args

import attrs

from yumina.check.kinds import FileKind
from yumina.check.replies import check_greeting, check_reply
from yumina.check.templates import WorldCheck
from yumina.files.documents import Origin
from yumina.files.fields import Fields
from yumina.files.json_recovery import read_despite_slips
from yumina.formats.world_file import read_world
from yumina.injection.compiler import Compiler, Condition
from yumina.injection.entries import ConditionType
from yumina.injection.keywords import keyword_faults
from yumina.injection.library_file import read_library
from yumina.language.language import STANDARD, Language
from yumina.rules.mechanics import Mechanics
from yumina.state.schema import Schema
from yumina.syntax.diagnostics import Diagnostic, YuminaError, in_source_order
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean
from yumina.template.compile import Template
from yumina.template.passes.base import Dialect
from yumina.world.world import World

_TRIGGERS = ("alwaysSend", "keywords", "conditions")
_T = TypeVar("_T")


class Checker(Compiler):
    """Checks files. It remembers the last one's entries, so that an edit rechecks only its own."""

    def __init__(self, schema: Schema | None = None, language: Language | None = None) -> None:
        super().__init__(language)
        self.schema, self.language = schema, language or STANDARD
        self._is_own_world = False
        self._known: dict[object, Any] = {}
        self._known_before: dict[object, Any] = {}

    def use_schema(self, schema: Schema | None) -> None:
        if schema != self.schema:
            self.schema, self._known, self._known_before = schema, {}, {}

    def _once(self, key: object, make: Callable[[], _T]) -> _T:
        result: _T = self._known.get(key) or self._known_before.get(key) or make()
        self._known[key] = result
        return result

    def condition(self, source: str, kind: ConditionType, case_sensitive: bool) -> Condition:
        key = source, kind, case_sensitive
        return self._once(key, partial(super().condition, *key))

    def template(
        self, source: str, dialect: Dialect, groups: int | None
    ) -> tuple[Template | None, Sequence[Diagnostic]]:
        def check() -> tuple[None, Sequence[Diagnostic]]:
            template, found = Compiler.template(self, source, dialect, groups)
            if template is not None and self.schema is not None:
                against_world = WorldCheck(self.schema, self.table, not self._is_own_world)
                found = in_source_order([*found, *against_world.run(template.resolved)])
                if against_world.may_print_hidden:  # mending a block may be what lets that print
                    found = [attrs.evolve(each, fix_is_certain=False) for each in found]
            return None, found

        return self._once((source, dialect, groups), check)

    def file(self, text: str, kind: FileKind, dialect: Dialect = "entry") -> tuple[Diagnostic, ...]:
        if kind not in get_args(FileKind):
            raise ValueError(f"a kind is one of {get_args(FileKind)}, not {kind!r}")
        found: list[Diagnostic] = []
        self._is_own_world = kind == "world"
        try:
            if kind == "template":
                found += self.template(text, dialect, None)[1]
            elif kind == "reply":
                found += check_reply(text, self.schema, self.language)
            else:
                document, found = read_despite_slips(text)
                if document is None:
                    return tuple(found)
                root = Fields.of(document)
                self._check_world(root) if kind == "world" else read_library(root, self)
                found += root.found
        except YuminaError as error:
            found += error.diagnostics
        self._known, self._known_before = {}, self._known
        return in_source_order(dict.fromkeys(found))

    def _check_world(self, root: Fields) -> None:
        world = read_world(root, self.language)
        schema = world.declarations
        self.use_schema(schema)
        mechanics = Mechanics(root, schema, Origin(root.document.source))
        root.found += mechanics.faults
        if (settings := root.child("settings")).get("pinnedNote"):
            self._check_text(settings.child("pinnedNote"), "content")
        for place, key in mechanics.templates:
            if isinstance(place.get(key), str):
                self._check_text(Fields(root.document, place.data, place.path, root.found), key)
        for variable in root.objects("variables"):
            self._check_text(variable, "behaviorRules") or self._check_text(variable, "updateHints")
        switched = mechanics.switched_entries | world.bound_entries
        for entry in root.objects("entries"):
            content = self._check_text(entry, "content")
            if entry.get("role") == "greeting":
                entry.faults_inside("content", check_greeting(content, schema, self.language))
            elif (
                content
                and entry.boolean("enabled", True)
                and not any(map(entry.get, _TRIGGERS))
                and entry.string("id") not in switched
            ):
                message = phrase(
                    "this entry is never sent: it has no `alwaysSend`, keyword or condition"
                )
                entry.fault(None, message, "suspicious-condition", "note")
            for keywords in map(entry.array, ("keywords", "secondaryKeywords")):
                for index, text in enumerate(map(keywords.string, keywords.indexes())):
                    checked = self._once(text, partial(_check_keyword, text))
                    keywords.faults_inside(index, checked.diagnostics)
            for requirement in entry.objects("conditions"):
                _check_path(requirement, "variableId", schema)
                _check_path(requirement, "valueRef", schema)

    def _check_text(self, fields: Fields, key: str) -> str:
        if text := fields.string(key):
            fields.faults_inside(key, self.template(text, "entry", None)[1])
        return text


def _check_keyword(keyword: str) -> Condition:
    return Condition(diagnostics=keyword_faults(keyword))


def _check_path(fields: Fields, key: str, schema: Schema) -> None:
    name, declared = fields.string(key), schema.names.by_id
    if name and name not in declared and name.partition(".")[0] not in declared:
        near = schema.names.nearest(name)
        near = near and schema.names.resolve(near)
        message = phrase("there is no variable `{name}`", name=excerpt(name))
        fix = near and json.dumps(near, ensure_ascii=False)
        fields.fault(key, message, "unknown-variable", "warning", help=did_you_mean(near), fix=fix)


def checker_for(world: World | None, language: Language | None = None) -> Checker:
    if world is None:
        return Checker(None, language)
    return Checker(world.schema, world.language if language is None else language)


def check_template(
    source: str,
    dialect: Dialect = "entry",
    world: World | None = None,
    groups: int | None = None,
    *,
    language: Language | None = None,
) -> list[Diagnostic]:
    """Every fault of a template. With a world, every branch is checked against its variables."""
    return list(checker_for(world, language).template(source, dialect, groups)[1])


def check_condition(
    source: str,
    kind: Literal["plainText", "regex"] = "plainText",
    *,
    language: Language | None = None,
) -> list[Diagnostic]:
    if kind not in ("plainText", "regex"):
        raise ValueError(f'a kind is "plainText" or "regex", not {kind!r}')
    if not source.strip():
        code = "invalid-regex" if kind == "regex" else "invalid-match"
        message = phrase("`{key}` cannot be blank", key="condition")
        return [Diagnostic(code, message, Span(0, len(source)))]
    return list(Checker(None, language).condition(source, kind, False).diagnostics)


def check_file(
    text: str, kind: FileKind, world: World | None = None, *, language: Language | None = None
) -> list[Diagnostic]:
    """Every fault of a file's text, in source order. A world is checked against itself."""
    return list(checker_for(world, language).file(text, kind))
