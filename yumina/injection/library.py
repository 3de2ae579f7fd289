"""A prompt injection library."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import attrs

from yumina.files.documents import Origin
from yumina.files.fields import Fields
from yumina.files.json_recovery import read_document
from yumina.files.text import FilePath, faults_in, read_text
from yumina.files.values import thaw
from yumina.injection.compiler import Compiler
from yumina.injection.entries import Explanation, Injection, InjectionEntry
from yumina.injection.evaluation import Evaluation, LibraryIndex
from yumina.injection.library_file import ENTRIES, Compiled, read_library
from yumina.syntax.arguments import expect_language
from yumina.syntax.diagnostics import Diagnostic, Report, in_file, log_diagnostic
from yumina.syntax.literals import write_json
from yumina.template.context import Context
from yumina.template.table import HasTemplateTable


@attrs.frozen(slots=False)
class InjectionLibrary:
    """Make one with `load` or `from_json`. The spans of its diagnostics index `source`."""

    entries: tuple[InjectionEntry, ...]
    extra: Mapping[str, Any]
    diagnostics: tuple[Diagnostic, ...] = attrs.field(eq=False)
    _origin: Origin = attrs.field(eq=False, repr=False)
    _compiled: list[Compiled] = attrs.field(eq=False, repr=False)
    _language: HasTemplateTable | None = attrs.field(eq=False, repr=False)

    @classmethod
    def load(cls, path: FilePath, language: HasTemplateTable | None = None) -> "InjectionLibrary":
        expect_language(language)
        with faults_in(path):
            return cls.from_json(read_text(path), language, os.fspath(path))

    @classmethod
    def from_json(
        cls, text: str, language: HasTemplateTable | None = None, file: str | None = None
    ) -> "InjectionLibrary":
        """All or nothing: a `YuminaError` lists every fault. Diagnostics will name `file`."""
        compiler, root = Compiler(language), Fields.of(read_document(text))
        compiled, extra = read_library(root, compiler)
        entries, found = tuple(each.entry for each in compiled), in_file(root.finish(), file)
        return cls(entries, extra, found, Origin(text, file), compiled, language)

    @property
    def source(self) -> str:
        return self._origin.source

    def to_json(self) -> str:
        entries = [entry.to_dict() for entry in self.entries]
        return write_json({"version": 1, **thaw(self.extra), ENTRIES: entries}, indent=2) + "\n"

    @cached_property
    def _plan(self) -> LibraryIndex:
        return LibraryIndex(self._compiled, self._origin)

    @property
    def most_rounds(self) -> int:
        """How many rounds of a chat any of its conditions looks at."""
        return self._plan.most_rounds

    def evaluate(self, context: Context, report: Report | None = None) -> list[Injection]:
        """What fires on a context, in prompt order. Faults go to `report`, or the log."""
        return Evaluation(self._plan, context, report or log_diagnostic).injections()

    def explain(self, context: Context, report: Report | None = None) -> list[Explanation]:
        """For every entry, in file order, whether it fires and why."""
        return Evaluation(self._plan, context, report or log_diagnostic).explanations()

    def __reduce__(self) -> tuple[Any, ...]:
        return InjectionLibrary.from_json, (self.source, self._language, self._origin.file)
