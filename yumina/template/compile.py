"""`Template` and `compile_template`: parsing a template, running its passes, and rendering it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import get_args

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

_AFTER_CHECK = PASSES.index(CheckDialect) + 1
_AFTER_RESOLVE = PASSES.index(ResolveNames) + 1
_NAME_MACROS = STANDARD_MACROS["char"], STANDARD_MACROS["user"]
_EMPTY_CONTEXT = Context()


@attrs.frozen(slots=False)
class Template:
    """A compiled template, which can be rendered many times. Make one with `compile_template`.

    `source`, `dialect` and `groups` are what it was compiled with. `diagnostics` are its warnings,
    in source order, and `tree` is its syntax tree as parsed. A template is immutable.
    """

    source: str
    dialect: Dialect
    groups: int | None
    diagnostics: tuple[Diagnostic, ...]
    tree: Body = attrs.field(eq=False, repr=False)
    _checked: Body = attrs.field(eq=False, repr=False)
    _table: TemplateTable = attrs.field(repr=False, hash=False)

    @cached_property
    def resolved(self) -> Body:
        """The tree with each name bound to what it means, and with no branch dropped yet."""
        return _run_passes(PASSES[_AFTER_CHECK:_AFTER_RESOLVE], self._checked, self._unit, [])

    @cached_property
    def _renderer(self) -> Renderer:
        tree = _run_passes(PASSES[_AFTER_RESOLVE:], self.resolved, self._unit, [])
        return Renderer(tree, most_tags(self.source))

    @property
    def _unit(self) -> CompileUnit:
        return CompileUnit(self.source, self.dialect, self.groups, self._table)

    def rewritten(self, rewrite: Callable[[Body], Body]) -> "Template":
        """A copy of this template that renders `rewrite(self.resolved)`."""
        copy = attrs.evolve(self)
        vars(copy)["resolved"] = rewrite(self.resolved)  # fills the cached property
        return copy

    @cached_property
    def has_varying_macro(self) -> bool:
        """Whether any branch uses a macro that changes from turn to turn, such as `{{time}}`."""
        macros = (node.macro for node in walk(self.resolved) if isinstance(node, Read | Expansion))
        return any(macro is not None and macro.varies for macro in macros)

    @cached_property
    def reads_only_names(self) -> bool:
        """Whether its only tags are `{{char}}` and `{{user}}`, so that they alone fix its text."""
        nodes = self.resolved.nodes
        tags = [node for node in nodes if type(node) is not Text]
        return all(
            type(tag) is Read and tag.macro in _NAME_MACROS and not tag.yields for tag in tags
        )

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables that any branch reads, each once, in source order."""
        names = []
        for node in walk(self.resolved):
            if not isinstance(node, Read):
                continue
            # A tag such as `{{hp-10}}` counts as reading the variables of its expression.
            for read in walk(node.fallback) if node.fallback else [node]:
                if not isinstance(read, Read):
                    continue
                if read.macro is None and read.capture is None and not read.is_local:
                    names.append(read.name)
        return tuple(dict.fromkeys(names))

    def render(
        self,
        context: Context = _EMPTY_CONTEXT,
        report: Report | None = None,
        captures: Sequence[str] = (),
    ) -> str:
        """Render the template against `context`, and return the text.

        `report` is called with a `Diagnostic` for each fault, such as an unknown variable; by
        default they go to the logger `yumina`. `captures[n]` is the text of an injection's
        `{{MatchN}}`. Raises `YuminaError` only if the text or its blocks' repeats pass a limit.
        """
        renderer = self._renderer
        text = renderer.text_of(renderer.tree, Run(context, report, captures, renderer))
        if len(text) > TEXT_LENGTH:
            check_length(len(text))
        return text

    def render_stretches(self, context: Context, report: Report) -> list[Stretch]:
        """Render as a list of `Stretch`es, which keep the author's text apart from what tags
        insert.

        Joined, their texts are what `render` returns. Faults and limits are as for `render`.
        """
        renderer = StretchRenderer(self._renderer.tree, most_tags(self.source))
        return renderer.stretches_of(Run(context, report, (), renderer))

    def __reduce__(self) -> tuple[object, ...]:
        return build_template, tuple(self._unit)


def compile_template(
    source: str,
    dialect: Dialect = "entry",
    *,
    groups: int | None = None,
    language: HasTemplateTable | None = None,
) -> Template:
    """Parse and check `source`, and return a `Template`.

        template = compile_template("{{char}} is {{if hp < 30}}hurt{{else}}well{{/if}}.")
        context = Context(state=State.from_values({"hp": 12}), char="Mia")
        template.render(context)  # "Mia is hurt."

    In the `dialect` `"entry"`, faults are only warnings in `Template.diagnostics`. In
    `"injection"`, an error raises `YuminaError`, as a source over the size limit does in both. Any
    other dialect raises `ValueError`.

    `groups` is the number of groups in the injection's regex, if its condition is a regex.
    `language` is a `Language` with the host's own macros, functions, blocks and operators.
    """
    template = build_template(source, dialect, groups, table_of(language))
    if has_errors(template.diagnostics):
        raise YuminaError(template.diagnostics, source)
    return template


def build_template(
    source: str, dialect: Dialect, groups: int | None, table: TemplateTable
) -> Template:
    """Compile as `compile_template` does, but only list any errors in `diagnostics`."""
    if dialect not in get_args(Dialect):
        raise ValueError(f'a dialect is "entry" or "injection", not {dialect!r}')
    tree = parse_with(source, table)
    faults: list[Diagnostic] = []
    checked = _run_passes(
        PASSES[:_AFTER_CHECK], tree, CompileUnit(source, dialect, groups, table), faults
    )
    found = in_source_order(faults)
    if dialect == "entry":
        found = tuple(attrs.evolve(diagnostic, severity="warning") for diagnostic in found)
    return Template(source, dialect, groups, found, tree, checked, table)


def render_piece(
    template: Template,
    context: Context,
    faults: list[Diagnostic],
    used: int,
    captures: Sequence[str] = (),
) -> str:
    """Render one of several templates that share the size limit, and add its faults to `faults`.

    `used` is the length of the texts so far. A template that would pass the limit renders as "".
    """
    try:
        text = template.render(context, faults.append, captures)
        check_length(used + len(text))
    except YuminaError as error:
        faults.append(attrs.evolve(error.diagnostics[0], span=Span(0, len(template.source))))
        return ""
    return text


def _run_passes(
    passes: Sequence[type[CompilerPass]], tree: Body, unit: CompileUnit, found: list[Diagnostic]
) -> Body:
    for compiler_pass in passes:
        tree = compiler_pass(unit, found).apply(tree)
    return tree
