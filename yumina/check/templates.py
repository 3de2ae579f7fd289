"""Checking every branch of a template against a world, without rendering it.

Types are checked by trying the real operators on sample values: an operation that fails for every
value that its operands could hold cannot fit them.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product, starmap

import attrs

from yumina.state.declarations import Variable
from yumina.state.schema import Schema
from yumina.state.values import FrozenDict, FrozenList, Value
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.nodes import Node, walk
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, nearest, one_typo_apart
from yumina.template import expression_nodes as nodes
from yumina.template import operators
from yumina.template.evaluator import step_into
from yumina.template.expression_parser import GRAMMAR
from yumina.template.faults import needs_keyword, unknown_variable
from yumina.template.functions import STANDARD_FUNCTIONS
from yumina.template.nodes import Body, If, Output, When, Withheld
from yumina.template.render_nodes import Application, Read
from yumina.template.table import TemplateTable, Unfit

Samples = tuple[Value, ...] | None
"""Values that stand for all that an expression could give, or `None` if it could give anything."""

_SAMPLES: dict[str, Samples] = {"number": (1,), "string": ("a", "1"), "boolean": (True,)}
_KINDS = {int: "number", float: "number", str: "string"}
_CONTAINERS = (FrozenList([1]), FrozenDict())


class WorldCheck:
    """Checks one resolved tree. `may_print_hidden` then says if a tag prints a hidden variable."""

    def __init__(self, schema: Schema, table: TemplateTable, warns_of_shadows: bool) -> None:
        self._names, self._table, self._warns_of_shadows = schema.readable, table, warns_of_shadows
        self._shows_all = schema.variables_to_ai == "all"
        self._found: list[Diagnostic] = []
        self.may_print_hidden = False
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
            yield node
            if isinstance(node, Read) and node.fallback and not self._variable(node):
                yield from self._walk(node.fallback)

    def _mismatch(self, unfit: Unfit, span: Span) -> None:
        self._found.append(Diagnostic("type-mismatch", unfit.message, span, "warning", unfit.help))

    def _of(self, node: Node) -> Samples:
        return self._samples.get(id(node))

    def _check(self, node: Node, may_be_unknown: bool) -> Samples:
        match node:
            case Read():
                return self._read(node, may_be_unknown)
            case nodes.Constant():
                return (node.value,)
            case nodes.ListOf():
                return _CONTAINERS[:1]
            case nodes.Negative():
                _try(partial(operators.calculate, "-", 0), self._of(node.operand))
                return (1,)
            case nodes.Arithmetic():
                result = self._of(node.operands[0])
                for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
                    result = _try(partial(operators.calculate, symbol), result, self._of(operand))
                return result
            case nodes.Comparison():
                _compare(node.operator, self._of(node.left), self._of(node.right))
            case Application() if STANDARD_FUNCTIONS.get(node.name) == node.function:
                if not node.function.takes_unknown and len(node.arguments) < 5:
                    return _try(node.function.call, *map(self._of, node.arguments))
            case When() if node.subject is not None:
                self._check_cases(node, self._of(node.subject))
            case Body() | Withheld():
                self._note_hidden(node)
        return (True,) if isinstance(node, nodes.Comparison | nodes.Logic | nodes.Not) else None

    def _check_cases(self, block: When, subject: Samples) -> None:
        for case in (branch.test for branch in block.branches):
            if not isinstance(case, nodes.CaseComparison | nodes.CaseValues):
                continue
            for value in case.children():
                try:
                    _compare(getattr(case, "operator", "=="), subject, self._of(value))
                except Unfit as unfit:
                    self._mismatch(unfit, value.span)

    def _variable(self, node: Read) -> Variable | None:
        by_id = self._names.by_id
        if node.capture is not None or not node.yields or node.is_local:
            return None
        return by_id.get(node.name) or (by_id.get(node.tag.name) if node.tag else None)

    def _read(self, node: Read, may_be_unknown: bool) -> Samples:
        variable, span = self._variable(node), Span(node.start, node.start + len(node.name))
        if node.is_local:
            return None
        if variable is None:
            if node.macro and node.name in self._names.by_id and self._warns_of_shadows:
                message = phrase(
                    "this is the macro `{name}`, which hides the world's variable", name=node.name
                )
                self._found.append(Diagnostic("shadowed-variable", message, span, "warning"))
            elif not (node.macro or node.fallback or may_be_unknown or node.capture is not None):
                self._found.append(self._unknown(node, span))
            return None
        samples = _SAMPLES.get(variable.type)
        if isinstance(variable.default, dict | list):
            samples = _CONTAINERS
        first = node.steps[0] if node.steps and variable.id == node.name else None
        self._note_misspelt_key(variable.default, node.steps if first else ())
        if first is None or samples is None:
            return None if first else samples
        if isinstance(first, nodes.Key) and first.name == "length":
            step_into(variable.default, first.name)
        _try(step_into, samples, (first.name,) if isinstance(first, nodes.Key) else self._of(first))
        return None

    def _note_misspelt_key(self, value: Value, steps: tuple[Node, ...]) -> None:
        """A game can add keys, so only one that is a typo away from a default's key is noted."""
        for step in steps:
            if not isinstance(step, nodes.Key) or not isinstance(value, dict):
                return
            close = (key for key in value if len(key) > 1 and one_typo_apart(key, step.name))
            if step.name not in value and (near := next(close, None)):
                message = phrase("the default has no key `{key}`", key=excerpt(step.name))
                self._found.append(
                    Diagnostic("unknown-variable", message, step.span, "note", did_you_mean(near))
                )
            value = value.get(step.name)

    def _unknown(self, node: Read, span: Span) -> Diagnostic:
        if node.tag and node.tag.as_expression and "-" in node.tag.name:
            return needs_keyword(node.tag.written, node.tag.span, "warning")
        meant = self._names.resolve(node.name)
        near = meant or self._names.nearest(node.name) or nearest(node.name, self._table.macros)
        near = near and (self._names.resolve(near) or near)
        is_difference = "-" in node.name and node.name.partition("-")[0] in self._names.by_id
        if is_difference and not meant:
            return unknown_variable(node.name, span)
        advice = did_you_mean(near) or (None if node.tag else phrase("text needs quotes"))
        found = unknown_variable(node.name, span, advice)
        # In a template, an id such as `slot-1` or `time` would mean something else.
        is_shadowed = near in self._names.by_id and self._table.hides(near)
        is_usable = near and GRAMMAR.terminal("NAME").fullmatch(near) and not is_shadowed
        # Until it is mended the tag is inert, and mending it must not show what the world hides.
        is_certain = bool(meant and self._shows_all and not self._names.by_id[meant].is_hidden)
        return attrs.evolve(found, fix=near, fix_is_certain=is_certain) if is_usable else found

    def _is_withheld(self, node: Node) -> bool:
        variable = self._variable(node) if isinstance(node, Read) else None
        return variable is not None and (variable.is_hidden or not self._shows_all)

    def _note_hidden(self, body: Body | Withheld) -> None:
        for child in body.nodes:
            if not isinstance(child, If | When | Withheld):
                self.may_print_hidden |= any(map(self._is_withheld, walk(child)))
            shown = child.expression if isinstance(child, Output) else child
            variable = self._variable(shown) if isinstance(shown, Read) else None
            if variable and variable.is_hidden:
                message = phrase(
                    "the world hides `{name}` from the model, and this shows it",
                    name=excerpt(variable.id),
                )
                self._found.append(Diagnostic("hidden-variable", message, shown.span, "note"))


def _try(operation: Callable[..., object], *operands: Samples) -> Samples:
    """Samples of what an operation gives. Raises `Unfit` if it fails for every sample."""
    anything = (1, "a", *_CONTAINERS)
    results, faults = [], []
    for values in product(*(anything if samples is None else samples for samples in operands)):
        try:
            results.append(operation(*values))
        except Unfit as unfit:
            faults.append(unfit)
    if not results:
        raise faults[-1]
    kinds = {_KINDS.get(type(result), "") for result in results}
    if None in operands or "" in kinds:
        return None
    return tuple(value for kind in sorted(kinds) for value in _SAMPLES[kind] or ())


def _compare(symbol: str, left: Samples, right: Samples) -> None:
    _try(partial(operators.compare, symbol), left, right)
    if (
        symbol in ("==", "!=")
        and left
        and right
        and not any(starmap(_may_equal, product(left, right)))
    ):
        first, second = describe(left[0]), describe(right[0])
        raise Unfit(phrase("{left} never equals {right}", left=first, right=second))


def _may_equal(left: Value, right: Value) -> bool:
    are_numbers = operators.as_number(left) is not None and operators.as_number(right) is not None
    return are_numbers or type(left) is type(right) or left is None or right is None
