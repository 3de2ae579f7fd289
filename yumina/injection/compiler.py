"""Compiling the conditions and templates that stand in a file's strings."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from yumina.injection.entries import ConditionType
from yumina.injection.lint import suspicious_regex, suspicious_terms
from yumina.injection.parser import functions_of, read_condition
from yumina.match.regexes import Regex, compile_regex
from yumina.syntax.diagnostics import Diagnostic, YuminaError, in_source_order
from yumina.syntax.nodes import Node
from yumina.template.compile import Template, build_template
from yumina.template.passes.base import Dialect
from yumina.template.standard import table_of


class CompiledCondition(NamedTuple):
    """A compiled condition: a plain-text one's tree, or a regex. A faulty one has neither."""

    tree: Node | None = None
    regex: Regex | None = None
    diagnostics: Sequence[Diagnostic] = ()


class Compiler:
    """A compiler of conditions and templates for one `Language`. It returns its diagnostics.

    The checker subclasses it, to add its lints.
    """

    def __init__(self, language: Any) -> None:
        self.table = table_of(language)
        self.functions = functions_of(language)

    def condition(
        self, source: str, kind: ConditionType, case_sensitive: bool
    ) -> CompiledCondition:
        """Compile a regex or a plain-text condition, and warn of likely mistakes in it."""
        if kind != "regex":
            tree, faults = read_condition(source, self.functions)
            lints = suspicious_terms(tree, source) if tree else ()
            found = in_source_order([*faults, *lints])
            return CompiledCondition(None if faults else tree, None, found)
        warnings = suspicious_regex(source, case_sensitive)
        try:
            return CompiledCondition(None, compile_regex(source, case_sensitive), tuple(warnings))
        except YuminaError as error:
            return CompiledCondition(diagnostics=in_source_order([*error.diagnostics, *warnings]))

    def template(
        self, source: str, dialect: Dialect, groups: int | None
    ) -> tuple[Template | None, Sequence[Diagnostic]]:
        """A template and its diagnostics. The template is `None` only if it is too long."""
        try:
            template = build_template(source, dialect, groups, self.table)
        except YuminaError as error:
            return None, error.diagnostics
        return template, template.diagnostics
