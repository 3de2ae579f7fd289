"""Checking templates, conditions and whole files. Nothing here raises for bad input.

`Checker` compiles a text as loading would, then runs the lints of `lints/` on the result. The
public `check_…` functions each use a new one; editors keep theirs, for its cache.
"""

from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import Any, Literal, TypeVar, get_args

from yumina.check.fixes import with_number_fix
from yumina.check.kinds import FileKind
from yumina.check.lints.branches import unreachable_branches
from yumina.check.lints.printing import hidden_value_fault, printed_variables, quoted_macros
from yumina.check.lints.spellings import with_foreign_spellings
from yumina.check.lints.taught import taught_directive_faults
from yumina.check.lints.terms import impossible_keywords, impossible_terms
from yumina.check.lints.worlds import ConditionLints, check_is_sent, switched_entries
from yumina.check.replies import check_greeting, check_reply
from yumina.check.templates import WorldCheck
from yumina.files.fields import Fields
from yumina.files.json_recovery import read_despite_faults, with_uncertain_fixes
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
    """A compiler that also lints what it compiles, against a world's `schema` if it has one.

    It caches the result for each text of the last file, so after an edit only what changed is
    checked again. Checking a world file replaces `schema` with that world's own.
    """

    def __init__(self, schema: Schema | None = None, language: Language | None = None) -> None:
        super().__init__(language)
        self.schema = schema
        self.language = language or STANDARD
        self._paths = PathChecker((schema or _NO_WORLD).readable)
        self._is_own_world = False
        # The results for this file and the one before. Older ones are dropped.
        self._cache: dict[object, Any] = {}
        self._previous_cache: dict[object, Any] = {}

    def use_schema(self, schema: Schema | None) -> None:
        """Check against another schema from now on. A change empties the cache."""
        if schema != self.schema:
            self.schema = schema
            self._cache, self._previous_cache = {}, {}
            self._paths = PathChecker((schema or _NO_WORLD).readable)

    def _cached(self, key: object, make: Callable[[], _T]) -> _T:
        result: _T = self._cache.get(key) or self._previous_cache.get(key) or make()
        self._cache[key] = result
        return result

    def condition(
        self, source: str, kind: ConditionType, case_sensitive: bool
    ) -> CompiledCondition:
        """Compile an injection's condition, and add warnings for the parts that cannot hold."""

        def check() -> CompiledCondition:
            compiled = Compiler.condition(self, source, kind, case_sensitive)
            impossible = impossible_terms(compiled.tree) if compiled.tree else None
            if impossible:
                return compiled._replace(
                    diagnostics=in_source_order([*compiled.diagnostics, *impossible])
                )
            return compiled

        return self._cached((source, kind, case_sensitive), check)

    def template(
        self, source: str, dialect: Dialect, groups: int | None, reader: _Reader = "model"
    ) -> tuple[Template | None, Sequence[Diagnostic]]:
        """Check a template. Only the diagnostics are kept, so the template returned is `None`."""

        def check() -> tuple[None, Sequence[Diagnostic]]:
            template, found = Compiler.template(self, source, dialect, groups)
            if template is None:
                return None, found
            return None, self._lint(template, reader)

        return self._cached((source, dialect, groups, reader), check)

    def _lint(self, template: Template, reader: _Reader) -> Sequence[Diagnostic]:
        """A compiled template's own diagnostics, with those of every lint."""
        schema, paths = self.schema, self._paths
        found = [*with_foreign_spellings(template, self.table, schema), *quoted_macros(template)]
        found += unreachable_branches(template, paths.names)
        if schema is None:
            return in_source_order(found)
        against_world = WorldCheck(
            schema, paths, self.table, warns_of_shadows=not self._is_own_world
        )
        found += against_world.run(template.resolved)
        if reader == "model":
            found += taught_directive_faults(template, schema, self.language, paths)
        printed = list(printed_variables(template.resolved, paths.names))
        view = View(schema)
        if not all(view.shows_value_of(variable) for _, variable in printed):
            # No fix is certain here: mending a block may be what lets a hidden value print.
            found = with_uncertain_fixes(found)
        if reader != "player":
            for read, variable in printed:
                if fault := hidden_value_fault(read, variable, view):
                    found.append(fault)
        return in_source_order(found)

    def file(self, text: str, kind: FileKind, dialect: Dialect = "entry") -> tuple[Diagnostic, ...]:
        """The diagnostics of a whole file, in source order. `dialect` is for a template file."""
        if kind not in get_args(FileKind):
            raise ValueError(f"a kind is one of {get_args(FileKind)}, not {kind!r}")
        found: list[Diagnostic] = []
        self._is_own_world = kind == "world"
        try:
            if kind == "template":
                _, diagnostics = self.template(text, dialect, None)
                found += diagnostics
            elif kind == "reply":
                found += check_reply(text, self.schema, self.language)
            else:
                document, found = read_despite_faults(text)
                if document is None:
                    return tuple(found)
                root = Fields.of(document)
                if kind == "world":
                    self._check_world(root)
                else:
                    read_library(root, self)
                # If the JSON was mended by a guess, no fix of its content is certain either.
                is_guess = any(each.fix and not each.fix_is_certain for each in found)
                of_content = [with_number_fix(each, text) for each in root.found]
                found += with_uncertain_fixes(of_content) if is_guess else of_content
        except YuminaError as error:
            found += error.diagnostics
        self._cache, self._previous_cache = {}, self._cache
        return in_source_order(dict.fromkeys(found))

    def _check_world(self, top: Fields) -> None:
        """Check a world file, and add its diagnostics to `top.found`."""
        world, reading = read_world(top, self.language)
        self.use_schema(world.schema)
        found = top.found
        view = world.view()
        found += world.check(reading)
        ConditionLints(self._paths).check(reading, found)
        # A world with two such entries still plays, but a rule cannot switch just one of them.
        check_unique_ids(reading, Entry, found, "warning")
        for record, fields in reading.each(Record, found):
            reader = _reader_of(record, view)
            for holds, holder, key in texts_of(record, fields):
                text = holder.data[key]
                if holds == "template":
                    _, diagnostics = self.template(text, "entry", None, reader)
                    holder.faults_inside(key, diagnostics)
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
        return self._cached(keyword, partial(_check_keyword, keyword)).diagnostics


def _reader_of(record: Record, view: View) -> _Reader:
    if isinstance(record, Entry) and record.is_greeting:
        return "parser"
    is_unseen = isinstance(record, Entry | Variable) and view.never_sees(record)
    return "player" if is_unseen else "model"


def _check_keyword(keyword: str) -> CompiledCondition:
    """A keyword's faults, wrapped because the cache takes an empty result for a miss."""
    return CompiledCondition(diagnostics=keyword_faults(keyword))


def checker_for(world: World | None, language: Language | None = None) -> Checker:
    """A new checker with a world's schema, and with its language unless another is given."""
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
    """The diagnostics of a template, in source order. Nothing is raised for a bad template.

    With a `world`, the names and types in every branch are checked against its variables. `dialect`
    is `"entry"` for a world's text, or `"injection"` for a library's. `groups` is the number of
    groups in an injection's regex, which decides the `MatchN` that exist. `language` defaults to
    the world's.

        for found in yumina.check_template("{{if hp > 1}}ok", world=world):
            print(found.code, found.message)
    """
    _, diagnostics = checker_for(world, language).template(source, dialect, groups)
    return list(diagnostics)


def check_condition(
    source: str,
    kind: Literal["plainText", "regex"] = "plainText",
    *,
    language: Language | None = None,
) -> list[Diagnostic]:
    """The diagnostics of an injection's condition, in source order.

    `kind` says whether `source` is plain text or a regex, and `language` has any functions that a
    host added. Raises `ValueError` for another `kind`, and nothing for a bad condition.

        yumina.check_condition("rain OR storm")[0].fix  # "rain | storm"
    """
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
    """The diagnostics of a file's text, in source order.

    `kind` is `"world"`, `"library"`, `"template"` or `"reply"`. Names are checked against `world`,
    except in a world file, which is checked against itself. `language` defaults to the world's.
    Raises `ValueError` for another `kind`, and nothing for a bad text.

        yumina.check_file("[glod: +1]", "reply", world)[0].fix  # "gold"
    """
    return list(checker_for(world, language).file(text, kind))
