"""`InjectionLibrary`, the public face of this package: loading, evaluating and exporting."""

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
from yumina.injection.library_file import ENTRIES, CompiledEntry, read_library
from yumina.syntax.arguments import expect_language
from yumina.syntax.diagnostics import Diagnostic, Report, in_file, log_diagnostic
from yumina.syntax.literals import write_json
from yumina.template.context import Context
from yumina.template.table import HasTemplateTable


@attrs.frozen(slots=False)
class InjectionLibrary:
    """A set of prompt injections: templates that are sent when their conditions hold.

        library = InjectionLibrary.load("injections.json")
        context = Context(messages=[Message("user", "It starts to rain.")])
        for injection in library.evaluate(context):
            print(injection.depth, injection.text)

    Make one with `load` or `from_json`. `entries` are in file order, and `extra` has the file's
    unknown top-level fields. `diagnostics` are its warnings, whose spans index `source`.
    """

    entries: tuple[InjectionEntry, ...]
    extra: Mapping[str, Any]
    diagnostics: tuple[Diagnostic, ...] = attrs.field(eq=False)
    _origin: Origin = attrs.field(eq=False, repr=False)
    _compiled: list[CompiledEntry] = attrs.field(eq=False, repr=False)
    _language: HasTemplateTable | None = attrs.field(eq=False, repr=False)

    @classmethod
    def load(cls, path: FilePath, language: HasTemplateTable | None = None) -> "InjectionLibrary":
        """Read a library from the JSON file at `path`, as `from_json` does from text.

        Raises `YuminaError` if the file cannot be read, or if it has an error.
        """
        expect_language(language)
        with faults_in(path):
            return cls.from_json(read_text(path), language, os.fspath(path))

    @classmethod
    def from_json(
        cls, text: str, language: HasTemplateTable | None = None, file: str | None = None
    ) -> "InjectionLibrary":
        """Read a library from JSON `text`, and compile its conditions and templates.

        `language` is a `Language` with the host's additions, and `file` is the name for diagnostics
        to give. If any entry has an error, this raises a `YuminaError` that lists every fault.
        """
        compiler = Compiler(language)
        root = Fields.of(read_document(text))
        compiled, extra = read_library(root, compiler)
        entries = tuple(each.entry for each in compiled)
        found = in_file(root.finish(), file)
        return cls(entries, extra, found, Origin(text, file), compiled, language)

    @property
    def source(self) -> str:
        """The JSON text that the library was read from."""
        return self._origin.source

    def to_json(self) -> str:
        """The library as indented JSON, with each default written out and unknown fields kept."""
        entries = [entry.to_dict() for entry in self.entries]
        return write_json({"version": 1, **thaw(self.extra), ENTRIES: entries}, indent=2) + "\n"

    @cached_property
    def _index(self) -> LibraryIndex:
        return LibraryIndex(self._compiled, self._origin)

    @property
    def most_rounds(self) -> int:
        """The most rounds of a chat that any enabled entry's condition looks at."""
        return self._index.most_rounds

    def evaluate(self, context: Context, report: Report | None = None) -> list[Injection]:
        """The `Injection` of each entry that fires on `context.messages`, in prompt order.

        `report` is called with a `Diagnostic` for each fault, such as a regex that runs out of
        time; by default they go to the logger `yumina`.
        """
        return Evaluation(self._index, context, report or log_diagnostic).injections()

    def explain(self, context: Context, report: Report | None = None) -> list[Explanation]:
        """An `Explanation` for every entry, in file order, of whether it fires and why.

        The arguments are those of `evaluate`.
        """
        return Evaluation(self._index, context, report or log_diagnostic).explanations()

    def __reduce__(self) -> tuple[object, ...]:
        return InjectionLibrary.from_json, (self.source, self._language, self._origin.file)
