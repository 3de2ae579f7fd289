"""Rendering the templates of a world, with their faults placed in its file."""

from collections.abc import Callable, Set

import attrs

from yumina.files.documents import JsonPath
from yumina.state.renames import Renames
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, Report, YuminaError
from yumina.syntax.nodes import Transformer
from yumina.syntax.spans import Span
from yumina.template.compile import Template, build_template, render_piece
from yumina.template.context import Context
from yumina.template.macros import user
from yumina.template.nodes import Body, Text
from yumina.template.operators import check_length
from yumina.template.render_nodes import Read
from yumina.template.renderer import Stretch
from yumina.world.world import World

_COMPILED_SIZE = 10
"""About how many times as large as its source a template is."""


class _FollowRenames(Transformer):
    """A template that a save holds may read a variable by a former id."""

    def __init__(self, renames: Renames) -> None:
        self._renames = renames

    def visit_Read(self, node: Read) -> Read:
        name = node.name if node.is_local else self._renames.id("variable", node.name)
        return node if name == node.name else attrs.evolve(node, name=name)


class Texts:
    """The compiled templates of one world."""

    def __init__(self, world: World) -> None:
        self._table, self._origin = world.language.template_table, world.origin
        self._templates: dict[tuple[JsonPath, str], Template] = {}
        self._renamed = _FollowRenames(world.schema.renames).transform
        self._memo = world.schema.memo

    def _compile(self, source: str) -> Template:
        return build_template(source, "entry", None, self._table)

    def _placeless(self, source: str) -> Template:
        known: Template | None = self._memo.recall(key := ("template", source))
        size = _COMPILED_SIZE * len(source)
        return known or self._memo.keep(key, self._compile(source).rewritten(self._renamed), size)

    def _template(self, path: JsonPath | None, source: str) -> Template:
        if path is None:
            return self._placeless(source)
        if (path, source) not in self._templates:
            self._templates[path, source] = self._compile(source)
        return self._templates[path, source]

    def is_plain(self, path: JsonPath, source: str) -> bool:
        """Whether a text has no tag and no fault, and so renders as it is written."""
        try:
            template = self._template(path, source)
        except YuminaError:
            return False
        nodes = template.resolved.nodes
        is_text = all(type(node) is Text for node in nodes)
        return is_text and not template.diagnostics and template.render() == source

    def varies(self, path: JsonPath | None, source: str, changing: Set[str]) -> bool:
        """Whether a text reads one of these variables, or has a macro that varies."""
        try:
            template = self._template(path, source)
            return template.has_varying_macro or not changing.isdisjoint(template.variables)
        except YuminaError:
            return False

    def render(
        self,
        path: JsonPath | None,
        source: str,
        context: Context,
        report: Report,
        used: int = 0,
        rewrite: Callable[[Body], Body] | None = None,
    ) -> str:
        """The text of the string at `path` of the world file, or with no path of one in the state.

        `used` is how much of the size limit is spent, and `rewrite` changes its render tree.
        """
        key = "text", path, context.char, user(context)
        known: str | None = self._memo.recall(key)
        if known is not None and used + len(known) <= limits.TEXT_LENGTH:
            return known
        faults: list[Diagnostic] = []
        text = ""
        try:
            template = self._template(path, source)
            faults += template.diagnostics
            template = template.rewritten(rewrite) if rewrite else template
            text = render_piece(template, context, faults, used)
            if path is not None and not faults and template.reads_only_names:
                self._memo.keep(key, text, len(text))
        except YuminaError as error:
            faults += error.diagnostics
        self._report(path, faults, report)
        return text

    def stretches(
        self, path: JsonPath, source: str, context: Context, report: Report, used: int = 0
    ) -> list[Stretch]:
        """As `render`, with what the author wrote kept apart from what tags have inserted."""
        faults: list[Diagnostic] = []
        try:
            template = self._template(path, source)
            faults += template.diagnostics
            stretches = template.render_stretches(context, faults.append)
            check_length(used + sum(len(each.text) for each in stretches))
        except YuminaError as error:
            stretches = []
            faults.append(attrs.evolve(error.diagnostics[0], span=Span(0, len(source))))
        self._report(path, faults, report)
        return stretches

    def _report(self, path: JsonPath | None, faults: list[Diagnostic], report: Report) -> None:
        for fault in faults:
            report(
                attrs.evolve(fault, span=None, fix=None, related=())
                if path is None
                else self._origin.place(path, fault)
            )
