"""Checking templates, conditions and whole files. Nothing here raises for bad input."""

from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import Any, Literal, TypeVar, get_args

from yumina.check.fixes import with_number_fix
from yumina.check.kinds import FileKind
from yumina.check.lints.branches import never_taken
from yumina.check.lints.printing import printed_variables, quoted_macros, shows_hidden
from yumina.check.lints.spellings import with_spellings
from yumina.check.lints.taught import taught_in_vain
from yumina.check.lints.terms import impossible_keywords, impossible_terms
from yumina.check.lints.worlds import Requirements, check_is_sent, switched_entries
from yumina.check.replies import check_greeting, check_reply
from yumina.check.templates import WorldCheck
from yumina.files.fields import Fields
from yumina.files.json_recovery import in_doubt, read_despite_slips
from yumina.files.records import Record
from yumina.injection.compiler import CompiledCondition, Compiler
from yumina.injection.entries import ConditionType
from yumina.injection.keywords import keyword_faults
from yumina.injection.library_file import read_library
from yumina.language.language import STANDARD, Language
from yumina.state.declarations import Variable
from yumina.state.schema import Schema
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError, in_source_order
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span
from yumina.template.compile import Template
from yumina.template.passes.base import Dialect
from yumina.world.checks import check_unique_ids, texts_of
from yumina.world.entries import Entry
from yumina.world.keywords import report_keywords
from yumina.world.paths import PathChecker, keys_of
from yumina.world.visibility import View
from yumina.world.world import World, read_world

_NO_WORLD = Schema(())
_T = TypeVar("_T")

_Reader = Literal["model", "parser", "player"]
"""Who reads a text first. A greeting's directives go to the parser, and the rest to the model."""


class Checker(Compiler):
    """Checks files. It remembers the last one's entries, so that an edit rechecks only its own."""

    def __init__(self, schema: Schema | None = None, language: Language | None = None) -> None:
        super().__init__(language)
        self.schema, self.language = schema, language or STANDARD
        self._paths = PathChecker((schema or _NO_WORLD).readable)
        self._is_own_world = False
        self._known: dict[object, Any] = {}
        self._known_before: dict[object, Any] = {}

    def use_schema(self, schema: Schema | None) -> None:
        if schema != self.schema:
            self.schema, self._known, self._known_before = schema, {}, {}
            self._paths = PathChecker((schema or _NO_WORLD).readable)

    def _once(self, key: object, make: Callable[[], _T]) -> _T:
        result: _T = self._known.get(key) or self._known_before.get(key) or make()
        self._known[key] = result
        return result

    def condition(
        self, source: str, kind: ConditionType, case_sensitive: bool
    ) -> CompiledCondition:
        def check() -> CompiledCondition:
            made = Compiler.condition(self, source, kind, case_sensitive)
            never = impossible_terms(made.tree) if made.tree else None
            if never:
                return made._replace(diagnostics=in_source_order([*made.diagnostics, *never]))
            return made

        return self._once((source, kind, case_sensitive), check)

    def template(
        self, source: str, dialect: Dialect, groups: int | None, reader: _Reader = "model"
    ) -> tuple[Template | None, Sequence[Diagnostic]]:
        def check() -> tuple[None, Sequence[Diagnostic]]:
            template, found = Compiler.template(self, source, dialect, groups)
            return None, found if template is None else self._lint(template, reader)

        return self._once((source, dialect, groups, reader), check)

    def _lint(self, template: Template, reader: _Reader) -> Sequence[Diagnostic]:
        schema, paths = self.schema, self._paths
        found = [*with_spellings(template, self.table, schema), *quoted_macros(template)]
        found += never_taken(template, paths.names)
        if schema is None:
            return in_source_order(found)
        against_world = WorldCheck(schema, paths, self.table, not self._is_own_world)
        found += against_world.run(template.resolved)
        if reader == "model":
            found += taught_in_vain(template, schema, self.language, paths)
        printed = list(printed_variables(template.resolved, paths.names))
        view = View(schema)
        if not all(view.shows_value_of(variable) for _, variable in printed):
            found = in_doubt(found)  # mending a block may be what lets that print
        if reader != "player":
            found += filter(None, (shows_hidden(*each, view) for each in printed))
        return in_source_order(found)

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
                is_guess = any(slip.fix and not slip.fix_is_certain for slip in found)
                behind = [with_number_fix(each, text) for each in root.found]
                found += in_doubt(behind) if is_guess else behind
        except YuminaError as error:
            found += error.diagnostics
        self._known, self._known_before = {}, self._known
        return in_source_order(dict.fromkeys(found))

    def _check_world(self, top: Fields) -> None:
        world, reading = read_world(top, self.language)
        self.use_schema(world.schema)
        found, view = top.found, world.view()
        found += world.check(reading)
        Requirements(self._paths).check(reading, found)
        # A world with two such entries still plays, but a rule cannot switch just one of them.
        check_unique_ids(reading, Entry, found, "warning")
        for record, fields in reading.each(Record, found):
            reader = _reader_of(record, view)
            for holds, holder, key in texts_of(record, fields):
                text = holder.data[key]
                if holds == "template":
                    holder.faults_inside(key, self.template(text, "entry", None, reader)[1])
                elif holds in ("path", "target") and text not in self._paths.defaults:
                    (id, _), *keys = keys_of(text, 0)
                    holder.faults_inside(key, self._paths.astray(id, keys))
        switched = set(switched_entries(world))
        for entry, fields in reading.each(Entry, found):
            self._check_entry(entry, fields, world.schema, switched)

    def _check_entry(
        self, entry: Entry, fields: Fields, schema: Schema, switched: Container[str]
    ) -> None:
        if entry.is_greeting and entry.reads_directives:
            fields.faults_inside("content", check_greeting(entry.content, schema, self.language))
        elif entry.content and not entry.is_greeting:
            check_is_sent(entry, fields, switched)
        report_keywords(fields, "keywords", "secondaryKeywords", find=self._keyword_faults)
        for fault in impossible_keywords(entry):
            fields.fault("secondaryKeywords", fault.message, fault.code, "warning")

    def _keyword_faults(self, keyword: str) -> Sequence[Diagnostic]:
        return self._once(keyword, partial(_check_keyword, keyword)).diagnostics


def _reader_of(record: Record, view: View) -> _Reader:
    if isinstance(record, Entry) and record.is_greeting:
        return "parser"
    is_unseen = isinstance(record, Entry | Variable) and view.never_sees(record)
    return "player" if is_unseen else "model"


def _check_keyword(keyword: str) -> CompiledCondition:
    return CompiledCondition(diagnostics=keyword_faults(keyword))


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
        code = codes.INVALID_REGEX if kind == "regex" else codes.INVALID_MATCH
        message = phrase("`{key}` cannot be blank", key="condition")
        return [Diagnostic(code, message, Span(0, len(source)))]
    return list(Checker(None, language).condition(source, kind, False).diagnostics)


def check_file(
    text: str, kind: FileKind, world: World | None = None, *, language: Language | None = None
) -> list[Diagnostic]:
    """Every fault of a file's text, in source order. A world is checked against itself."""
    return list(checker_for(world, language).file(text, kind))
