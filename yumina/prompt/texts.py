"""Rendering the templates of a world for a prompt, with their faults placed in its file."""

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
    """A pass that gives variables their current ids, since a saved template may use former ones."""

    def __init__(self, renames: Renames) -> None:
        self._renames = renames

    def visit_Read(self, node: Read) -> Read:
        name = node.name if node.is_local else self._renames.id("variable", node.name)
        return node if name == node.name else attrs.evolve(node, name=name)


class WorldTemplates:
    """A cache of one world's compiled templates. Get it with `world.derived(Texts)`.

    Each method takes a template's `source`, and its JSON `path` in the world file. The path is
    `None` for a template that the state holds, such as an injected directive.
    """

    def __init__(self, world: World) -> None:
        self._table = world.language.template_table
        self._origin = world.origin
        self._templates: dict[tuple[JsonPath, str], Template] = {}
        self._follow_renames = _FollowRenames(world.schema.renames).transform
        self._memo = world.schema.memo
        self.constant_paths: set[JsonPath] = set()
        """The texts that were seen to read only the two names, and so are worth remembering."""

    def _compile(self, source: str) -> Template:
        return build_template(source, "entry", None, self._table)

    def _template_from_state(self, source: str) -> Template:
        """Compile a template that has no path. Play can make any number, so the memo keeps them."""
        key = ("template", source)
        known: Template | None = self._memo.recall(key)
        if known is not None:
            return known
        template = self._compile(source).rewritten(self._follow_renames)
        return self._memo.keep(key, template, _COMPILED_SIZE * len(source))

    def _template(self, path: JsonPath | None, source: str) -> Template:
        if path is None:
            return self._template_from_state(source)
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
        """Whether a text reads one of the `changing` variables, or has a macro that varies."""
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
        """Render a template. Its faults go to `report`, and one that fails gives `""`.

        `used` is how much of the size limit is already spent. `rewrite` changes the render tree
        first.
        """
        key = None
        if path in self.constant_paths:
            key = "text", path, context.char, user(context)
            known: str | None = self._memo.recall(key)
            if known is not None and used + len(known) <= limits.TEXT_LENGTH:
                return known
        faults: list[Diagnostic] = []
        text = ""
        try:
            template = self._template(path, source)
            faults += template.diagnostics
            if rewrite is not None:
                template = template.rewritten(rewrite)
            text = render_piece(template, context, faults, used)
            if key is not None and not faults:
                self._memo.keep(key, text, len(text))
            elif path is not None and template.reads_only_names:
                self.constant_paths.add(path)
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
            if path is None:  # the text is in no file, so its positions would mislead
                report(attrs.evolve(fault, span=None, fix=None, related=()))
            else:
                report(self._origin.place(path, fault))
