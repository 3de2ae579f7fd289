"""Compiling a template, and rendering it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import attrs

from yumina.syntax.diagnostics import (
    Diagnostic,
    Report,
    YuminaError,
    has_errors,
    in_source_order,
    too_long,
)
from yumina.syntax.limits import TEXT_LENGTH
from yumina.syntax.nodes import walk
from yumina.syntax.spans import Span
from yumina.template.codegen.program import Program, Run
from yumina.template.context import Context
from yumina.template.nodes import Body
from yumina.template.operators import check_length
from yumina.template.parser import parse_template
from yumina.template.passes.check_dialect import CheckDialect, Dialect
from yumina.template.passes.drop_tag_lines import DropLoneTagLines
from yumina.template.passes.fail_closed import FailClosed
from yumina.template.passes.fold_constants import FoldConstants
from yumina.template.passes.resolve_names import ResolveNames
from yumina.template.render_nodes import Read
from yumina.template.standard import STANDARD_TABLE
from yumina.template.table import HasTemplateTable, TemplateTable

_EMPTY = Context()


@attrs.frozen(slots=False)
class Template:
    """Make one with `compile_template`."""

    source: str
    dialect: Dialect
    groups: int | None
    diagnostics: tuple[Diagnostic, ...]
    tree: Body = attrs.field(eq=False, repr=False)
    _checked: Body = attrs.field(eq=False, repr=False)
    _table: TemplateTable = attrs.field(repr=False, hash=False)

    @cached_property
    def resolved(self) -> Body:
        """The tree with every name bound, and every branch still there."""
        tree = DropLoneTagLines(self.source).apply(self._checked)
        resolved: Body = ResolveNames(self.source, self.dialect, self._table).transform(tree)
        return resolved

    @cached_property
    def _program(self) -> Program:
        return Program(
            FoldConstants().transform(FailClosed().transform(self.resolved)), self.source
        )

    def rewritten(self, rewrite: Callable[[Body], Body]) -> "Template":
        """A copy that renders what `rewrite` makes of the resolved tree."""
        copy = attrs.evolve(self)
        vars(copy)["resolved"] = rewrite(self.resolved)
        return copy

    @property
    def variables(self) -> tuple[str, ...]:
        """The variables that any branch reads, in source order."""
        reads = (node for node in walk(self.resolved) if isinstance(node, Read))
        each = (
            part for node in reads for part in (walk(node.fallback) if node.fallback else [node])
        )
        names = (n.name for n in each if isinstance(n, Read) and not n.macro and n.capture is None)
        return tuple(dict.fromkeys(names))

    def render(
        self, context: Context = _EMPTY, report: Report | None = None, captures: Sequence[str] = ()
    ) -> str:
        """Faults go to `report`, or the logger `yumina`. It raises only past the size limit."""
        program = self._program
        out: list[str] = []
        program.write(Run(context, report, captures, program), out)
        text = program.join(out)
        if len(text) > TEXT_LENGTH:
            check_length(len(text))
        return text

    def __reduce__(self) -> tuple[Any, ...]:
        return build_template, (self.source, self.dialect, self.groups, self._table)


def compile_template(
    source: str,
    dialect: Dialect = "entry",
    *,
    groups: int | None = None,
    language: HasTemplateTable | None = None,
) -> Template:
    """An `entry` always compiles, and its faults are warnings. An `injection` raises with them all.

    `groups` is how many groups the injection's regex has, if its condition is one.
    """
    template = build_template(source, dialect, groups, table_of(language))
    if has_errors(template.diagnostics):
        raise YuminaError(template.diagnostics, source)
    return template


def render_piece(
    template: Template,
    context: Context,
    faults: list[Diagnostic],
    used: int,
    captures: Sequence[str] = (),
) -> str:
    """Render one of many templates that share the size limit. One that passes it gives nothing."""
    try:
        text = template.render(context, faults.append, captures)
        check_length(used + len(text))
    except YuminaError:
        faults.append(too_long(Span(0, len(template.source))))
        return ""
    return text


def table_of(language: HasTemplateTable | None) -> TemplateTable:
    return STANDARD_TABLE if language is None else language.template_table


def build_template(
    source: str, dialect: Dialect, groups: int | None, table: TemplateTable
) -> Template:
    """A template with all its faults, whether or not they would refuse it."""
    if dialect not in ("entry", "injection"):
        raise ValueError(f'a dialect is "entry" or "injection", not {dialect!r}')
    tree = parse_template(source)
    check = CheckDialect(source, dialect, groups, table)
    checked = check.transform(tree)
    found = in_source_order(check.found)
    if dialect == "entry":
        found = tuple(attrs.evolve(diagnostic, severity="warning") for diagnostic in found)
    return Template(source, dialect, groups, found, tree, checked, table)
