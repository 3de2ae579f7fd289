"""Checking the names and types in every branch of a template against a world.

A type is stood for by sample values, on which the real operators are tried: see `lints/samples.py`.
"""

from collections.abc import Iterator
from functools import partial

import attrs

from yumina.check.lints.reads import keys_read, variable_read
from yumina.check.lints.samples import LIST_SAMPLE, Samples, samples_of, try_comparison, try_on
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

_MOST_SAMPLED_ARGUMENTS = 4
"""A call is tried on every combination of its arguments' samples, so longer calls are skipped."""


class WorldCheck:
    """One check of a template's resolved tree, for unknown names and types that do not fit.

    If `warns_of_shadows`, it also reports each use of a macro that hides a variable of its name.
    """

    def __init__(
        self, schema: Schema, paths: PathChecker, table: TemplateTable, warns_of_shadows: bool
    ) -> None:
        self._names = schema.readable
        self._view = View(schema)
        self._paths = paths
        self._table = table
        self._warns_of_shadows = warns_of_shadows
        self._found: list[Diagnostic] = []
        self._samples: dict[int, Samples] = {}  # by the `id` of each node that has been checked

    def run(self, tree: Body) -> list[Diagnostic]:
        """The diagnostics of a tree, in no useful order."""
        everything = list(self._walk(tree))
        # The nodes, by `id`, that are the first argument of a function which takes unknown names.
        may_be_unknown = {
            id(node.arguments[0])
            for node in everything
            if isinstance(node, Application) and node.function.takes_unknown and node.arguments
        }
        for node in reversed(everything):  # children first
            try:
                self._samples[id(node)] = self._check(node, id(node) in may_be_unknown)
            except Unfit as error:
                self._report_mismatch(error, node.span)
        return self._found

    def _walk(self, tree: Node) -> Iterator[Node]:
        """The nodes to check, parents first. A read's fallback counts if it names no variable."""
        for node in walk(tree):
            if type(node) in _VALUELESS:
                continue
            yield node
            if isinstance(node, Read) and node.fallback and not variable_read(node, self._names):
                yield from self._walk(node.fallback)

    def _report_mismatch(self, error: Unfit, span: Span) -> None:
        self._found.append(
            Diagnostic(codes.TYPE_MISMATCH, error.message, span, "warning", error.help)
        )

    def _samples_for(self, node: Node) -> Samples:
        return self._samples.get(id(node))

    def _check(self, node: Node, may_be_unknown: bool) -> Samples:
        """Samples of a node's value. Raises `Unfit` if its operands can never fit it."""
        match node:
            case Read():
                return self._check_read(node, may_be_unknown)
            case nodes.Constant():
                return (node.value,)
            case nodes.ListOf():
                return (LIST_SAMPLE,)
            case nodes.Negative():
                try_on(partial(operators.calculate, "-", 0), self._samples_for(node.operand))
                return (1,)
            case nodes.Arithmetic():
                result = self._samples_for(node.operands[0])
                for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
                    result = try_on(
                        partial(operators.calculate, symbol), result, self._samples_for(operand)
                    )
                return result
            case nodes.Comparison():
                try_comparison(
                    node.operator, self._samples_for(node.left), self._samples_for(node.right)
                )
            case Application() if STANDARD_FUNCTIONS.get(node.name) == node.function:
                if (
                    not node.function.takes_unknown
                    and len(node.arguments) <= _MOST_SAMPLED_ARGUMENTS
                ):
                    return try_on(node.function.call, *map(self._samples_for, node.arguments))
            case When() if node.subject is not None:
                self._check_cases(node, self._samples_for(node.subject))
        is_boolean = isinstance(node, nodes.Comparison | nodes.Logic | nodes.Not)
        return (True,) if is_boolean else None

    def _check_cases(self, block: When, subject: Samples) -> None:
        for case in (branch.test for branch in block.branches):
            if not isinstance(case, nodes.CaseComparison | nodes.CaseValues):
                continue
            for value in case.children():
                try:
                    try_comparison(
                        getattr(case, "operator", "=="), subject, self._samples_for(value)
                    )
                except Unfit as error:
                    self._report_mismatch(error, value.span)

    def _check_read(self, node: Read, may_be_unknown: bool) -> Samples:
        """Check a name and the keys after it, and return samples of the value."""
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
                self._found.append(self._unknown_name(node, span))
            return None
        samples = samples_of(variable)
        first_step = node.steps[0] if node.steps and variable.id == node.name else None
        if first_step and not may_be_unknown:
            self._found += self._paths.astray(variable.id, keys_read(node))
        if first_step is None:
            return samples
        if samples is None:
            return None
        # Only the first step is tried, and only to see whether it raises.
        if isinstance(first_step, nodes.Key) and first_step.name == "length":
            step_into(variable.default, first_step.name)
        keys = (
            (first_step.name,)
            if isinstance(first_step, nodes.Key)
            else self._samples_for(first_step)
        )
        try_on(step_into, samples, keys)
        return None

    def _unknown_name(self, node: Read, span: Span) -> Diagnostic:
        """The diagnostic for a name that means nothing, with a fix if a near name can be used."""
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
        if not near or is_shadowed or not self._is_path(near):
            return found
        # Until it is mended the tag is inert, and mending it must not show what the world hides.
        is_certain = bool(meant and self._view.shows_value_of(self._names.by_id[meant]))
        return attrs.evolve(found, fix=near, fix_is_certain=is_certain)

    def _is_path(self, text: str) -> bool:
        parts = parse_path(text, self._names.by_id.get)
        return all(map(GRAMMAR.terminal("NAME").fullmatch, parts))
