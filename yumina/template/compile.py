"""Compiling a template, and rendering it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, get_args

import attrs

from yumina.syntax.diagnostics import Diagnostic, Report, YuminaError, has_errors, in_source_order
from yumina.syntax.limits import TEXT_LENGTH
from yumina.syntax.nodes import walk
from yumina.syntax.spans import Span
from yumina.template.context import Context
from yumina.template.lexer import most_tags
from yumina.template.macros import STANDARD_MACROS
from yumina.template.nodes import Body, Text
from yumina.template.operators import check_length
from yumina.template.parser import parse_with
from yumina.template.passes.base import CompilerPass, CompileUnit, Dialect
from yumina.template.passes.check_dialect import CheckDialect
from yumina.template.passes.drop_tag_lines import DropLoneTagLines
from yumina.template.passes.fail_closed import FailClosed
from yumina.template.passes.fold_constants import FoldConstants
from yumina.template.passes.resolve_names import ResolveNames
from yumina.template.passes.run_extensions import RunExtensions
from yumina.template.render_nodes import Expansion, Read
from yumina.template.renderer import Renderer, Run, Stretch, StretchRenderer
from yumina.template.standard import table_of
from yumina.template.table import HasTemplateTable, TemplateTable

PASSES = (RunExtensions, CheckDialect, DropLoneTagLines, ResolveNames, FailClosed, FoldConstants)
"""Compiling runs only the first two. The rest wait until a template is inspected or rendered."""

_CHECKED, _RESOLVED = PASSES.index(CheckDialect) + 1, PASSES.index(ResolveNames) + 1
_NAMES = STANDARD_MACROS["char"], STANDARD_MACROS["user"]
_EMPTY = Context()


def _run(
    passes: Sequence[type[CompilerPass]], tree: Body, unit: CompileUnit, found: list[Diagnostic]
) -> Body:
    for each in passes:
        tree = each(unit, found).apply(tree)
    return tree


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
        return _run(PASSES[_CHECKED:_RESOLVED], self._checked, self._unit, [])

    @cached_property
    def _renderer(self) -> Renderer:
        tree = _run(PASSES[_RESOLVED:], self.resolved, self._unit, [])
        return Renderer(tree, most_tags(self.source))

    @property
    def _unit(self) -> CompileUnit:
        return CompileUnit(self.source, self.dialect, self.groups, self._table)

    def rewritten(self, rewrite: Callable[[Body], Body]) -> "Template":
        """A copy that renders what `rewrite` makes of the resolved tree."""
        copy = attrs.evolve(self)
        vars(copy)["resolved"] = rewrite(self.resolved)
        return copy

    @cached_property
    def has_varying_macro(self) -> bool:
        macros = (n.macro for n in walk(self.resolved) if isinstance(n, Read | Expansion))
        return any(macro and macro.varies for macro in macros)

    @cached_property
    def reads_only_names(self) -> bool:
        """Whether its text is the same for as long as `{{char}}` and `{{user}}` are."""
        nodes = self.resolved.nodes
        tags = [node for node in nodes if type(node) is not Text]
        return all(type(tag) is Read and tag.macro in _NAMES and not tag.yields for tag in tags)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The variables that any branch reads, in source order."""
        reads = (node for node in walk(self.resolved) if isinstance(node, Read))
        each = (part for n in reads for part in (walk(n.fallback) if n.fallback else [n]))
        names = (
            n.name
            for n in each
            if isinstance(n, Read) and not (n.macro or n.is_local) and n.capture is None
        )
        return tuple(dict.fromkeys(names))

    def render(
        self, context: Context = _EMPTY, report: Report | None = None, captures: Sequence[str] = ()
    ) -> str:
        """The text. Faults go to `report`, or the logger `yumina`; only the size limit raises."""
        renderer = self._renderer
        text = renderer.text_of(renderer.tree, Run(context, report, captures, renderer))
        if len(text) > TEXT_LENGTH:
            check_length(len(text))
        return text

    def render_stretches(self, context: Context, report: Report) -> list[Stretch]:
        """The same text, with what the author wrote kept apart from what tags have inserted."""
        renderer = StretchRenderer(self._renderer.tree, most_tags(self.source))
        return renderer.stretches_of(Run(context, report, (), renderer))

    def __reduce__(self) -> tuple[Any, ...]:
        return build_template, tuple(self._unit)


def compile_template(
    source: str,
    dialect: Dialect = "entry",
    *,
    groups: int | None = None,
    language: HasTemplateTable | None = None,
) -> Template:
    """Parse and check a template. An `entry` only warns of faults; an `injection` raises.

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
    except YuminaError as error:
        faults.append(attrs.evolve(error.diagnostics[0], span=Span(0, len(template.source))))
        return ""
    return text


def build_template(
    source: str, dialect: Dialect, groups: int | None, table: TemplateTable
) -> Template:
    """A template with all its faults, whether or not they would refuse it."""
    if dialect not in get_args(Dialect):
        raise ValueError(f'a dialect is "entry" or "injection", not {dialect!r}')
    tree, faults = parse_with(source, table), list[Diagnostic]()
    checked = _run(PASSES[:_CHECKED], tree, CompileUnit(source, dialect, groups, table), faults)
    found = in_source_order(faults)
    if dialect == "entry":
        found = tuple(attrs.evolve(diagnostic, severity="warning") for diagnostic in found)
    return Template(source, dialect, groups, found, tree, checked, table)
