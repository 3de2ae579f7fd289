"""Checking the names and types in every branch of a template against a world."""

from collections.abc import Iterator
from functools import partial

import attrs

from yumina.check.lints.reads import keys_read, variable_read
from yumina.check.lints.samples import CONTAINERS, Samples, samples_of, try_comparison, try_on
from yumina.state.paths import parse_path
from yumina.state.schema import Schema
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import Node, walk
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, nearest
from yumina.template import expression_nodes as nodes
from yumina.template import operators
from yumina.template.evaluator import step_into
from yumina.template.expression_parser import GRAMMAR
from yumina.template.faults import needs_keyword, unknown_variable
from yumina.template.functions import STANDARD_FUNCTIONS
from yumina.template.nodes import Body, Branch, If, Text, When
from yumina.template.render_nodes import Application, Read
from yumina.template.table import TemplateTable, Unfit
from yumina.world.paths import PathChecker
from yumina.world.visibility import View

_VALUELESS = frozenset({Body, Branch, If, Text})


class WorldCheck:
    """Checks one resolved tree."""

    def __init__(
        self, schema: Schema, paths: PathChecker, table: TemplateTable, warns_of_shadows: bool
    ) -> None:
        self._names, self._table, self._warns_of_shadows = schema.readable, table, warns_of_shadows
        self._paths, self._view = paths, View(schema)
        self._found: list[Diagnostic] = []
        self._samples: dict[int, Samples] = {}

    def run(self, tree: Body) -> list[Diagnostic]:
        everything = list(self._walk(tree))
        excused = {
            id(n.arguments[0])
            for n in everything
            if isinstance(n, Application) and n.function.takes_unknown and n.arguments
        }
        for node in reversed(everything):  # children first
            try:
                self._samples[id(node)] = self._check(node, id(node) in excused)
            except Unfit as unfit:
                self._mismatch(unfit, node.span)
        return self._found

    def _walk(self, tree: Node) -> Iterator[Node]:
        for node in walk(tree):
            if type(node) in _VALUELESS:
                continue
            yield node
            if isinstance(node, Read) and node.fallback and not variable_read(node, self._names):
                yield from self._walk(node.fallback)

    def _mismatch(self, unfit: Unfit, span: Span) -> None:
        self._found.append(
            Diagnostic(codes.TYPE_MISMATCH, unfit.message, span, "warning", unfit.help)
        )

    def _of(self, node: Node) -> Samples:
        return self._samples.get(id(node))

    def _check(self, node: Node, may_be_unknown: bool) -> Samples:
        match node:
            case Read():
                return self._read(node, may_be_unknown)
            case nodes.Constant():
                return (node.value,)
            case nodes.ListOf():
                return CONTAINERS[:1]
            case nodes.Negative():
                try_on(partial(operators.calculate, "-", 0), self._of(node.operand))
                return (1,)
            case nodes.Arithmetic():
                result = self._of(node.operands[0])
                for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
                    result = try_on(partial(operators.calculate, symbol), result, self._of(operand))
                return result
            case nodes.Comparison():
                try_comparison(node.operator, self._of(node.left), self._of(node.right))
            case Application() if STANDARD_FUNCTIONS.get(node.name) == node.function:
                if not node.function.takes_unknown and len(node.arguments) < 5:
                    return try_on(node.function.call, *map(self._of, node.arguments))
            case When() if node.subject is not None:
                self._check_cases(node, self._of(node.subject))
        return (True,) if isinstance(node, nodes.Comparison | nodes.Logic | nodes.Not) else None

    def _check_cases(self, block: When, subject: Samples) -> None:
        for case in (branch.test for branch in block.branches):
            if not isinstance(case, nodes.CaseComparison | nodes.CaseValues):
                continue
            for value in case.children():
                try:
                    try_comparison(getattr(case, "operator", "=="), subject, self._of(value))
                except Unfit as unfit:
                    self._mismatch(unfit, value.span)

    def _read(self, node: Read, may_be_unknown: bool) -> Samples:
        variable = variable_read(node, self._names)
        span = Span(node.start, node.start + len(node.name))
        if node.is_local:
            return None
        if variable is None:
            if node.macro and node.name in self._names.by_id and self._warns_of_shadows:
                message = phrase(
                    "this is the macro `{name}`, which hides the world's variable", name=node.name
                )
                self._found.append(Diagnostic(codes.SHADOWED_VARIABLE, message, span, "warning"))
            elif not (node.macro or node.fallback or may_be_unknown or node.capture is not None):
                self._found.append(self._unknown(node, span))
            return None
        samples = samples_of(variable)
        first = node.steps[0] if node.steps and variable.id == node.name else None
        if first and not may_be_unknown:
            self._found += self._paths.astray(variable.id, keys_read(node))
        if first is None or samples is None:
            return None if first else samples
        if isinstance(first, nodes.Key) and first.name == "length":
            step_into(variable.default, first.name)
        keys = (first.name,) if isinstance(first, nodes.Key) else self._of(first)
        try_on(step_into, samples, keys)
        return None

    def _unknown(self, node: Read, span: Span) -> Diagnostic:
        if node.tag and node.tag.as_expression and "-" in node.tag.name:
            return needs_keyword(node.tag.written, node.tag.span, "warning")
        meant = self._names.resolve(node.name)
        near = self._paths.meant_by(node.name) or nearest(node.name, self._table.macros)
        is_difference = "-" in node.name and node.name.partition("-")[0] in self._names.by_id
        if is_difference and not meant:
            return unknown_variable(node.name, span)
        advice = did_you_mean(near) or (None if node.tag else phrase("text needs quotes"))
        found = unknown_variable(node.name, span, advice)
        # In a template, an id such as `slot-1` or `time` would mean something else.
        is_shadowed = near in self._names.by_id and self._table.hides(near)
        is_usable = near and not is_shadowed and self._is_path(near)
        # Until it is mended the tag is inert, and mending it must not show what the world hides.
        is_certain = bool(meant and self._view.shows_value_of(self._names.by_id[meant]))
        return attrs.evolve(found, fix=near, fix_is_certain=is_certain) if is_usable else found

    def _is_path(self, text: str) -> bool:
        parts = parse_path(text, self._names.by_id.get)
        return all(map(GRAMMAR.terminal("NAME").fullmatch, parts))
