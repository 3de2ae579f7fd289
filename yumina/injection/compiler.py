"""Compiling the conditions and templates inside a file. The checker extends this."""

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
    """Compiles a library's conditions and templates, and returns faults rather than raise them."""

    def __init__(self, language: Any) -> None:
        self.table, self.functions = table_of(language), functions_of(language)

    def condition(
        self, source: str, kind: ConditionType, case_sensitive: bool
    ) -> CompiledCondition:
        if kind != "regex":
            tree, faults = read_condition(source, self.functions)
            found = in_source_order([*faults, *(suspicious_terms(tree, source) if tree else ())])
            return CompiledCondition(None if faults else tree, None, found)
        doubts = suspicious_regex(source, case_sensitive)
        try:
            return CompiledCondition(None, compile_regex(source, case_sensitive), tuple(doubts))
        except YuminaError as error:
            return CompiledCondition(diagnostics=in_source_order([*error.diagnostics, *doubts]))

    def template(
        self, source: str, dialect: Dialect, groups: int | None
    ) -> tuple[Template | None, Sequence[Diagnostic]]:
        try:
            template = build_template(source, dialect, groups, self.table)
        except YuminaError as error:
            return None, error.diagnostics
        return template, template.diagnostics
