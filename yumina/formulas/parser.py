"""Compiling a formula's text, by formulas.lark, to nodes that the templates' evaluator can run."""

from functools import partial
from typing import Any

import lark

from yumina.formulas.functions import ARITIES, apply_infix_chain, apply_prefixes, call_function
from yumina.snippets.faults import explain
from yumina.state.paths import join_path, parse_path
from yumina.state.schema import Names
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_deep
from yumina.syntax.grammar import Grammar, SyntaxFault, Token
from yumina.syntax.literals import read_number
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node, Transformer, depth_of
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, nearest
from yumina.template.expression_nodes import Call, Constant, Lookup
from yumina.template.render_nodes import Application, Required
from yumina.template.table import Function

_BOOLEANS = {"true": True, "false": False}


def _extent(children: list[Any]) -> dict[str, Any]:
    return {"start": children[0].start, "end": children[-1].end}


class _FormulaBuilder(lark.Transformer[Any, Any]):
    """Lark's callbacks. Operators become `Application`s; names are left for `_Resolver`."""

    def formula(self, children: list[Any]) -> Node:
        """A chain of one precedence, in which operands and operators alternate."""
        call = partial(apply_infix_chain, tuple(token.type for token in children[1::2]))
        return Application("formula", Function(call), tuple(children[::2]), **_extent(children))

    all_of = comparison = sum = product = power = formula

    def signed(self, children: list[Any]) -> Node:
        call = partial(apply_prefixes, tuple(token.type for token in children[:-1]))
        return Application("formula", Function(call), (children[-1],), **_extent(children))

    def number(self, children: list[Token]) -> Node:
        # A formula may write `.5` and `5.`, which `read_number` does not take.
        return Constant(read_number(f"0{children[0].text.rstrip('.')}"), **_extent(children))

    def text(self, children: list[Token]) -> Node:
        return Constant(children[0].text[1:-1], **_extent(children))

    def name(self, children: list[Token]) -> Node:
        [token] = children
        name = token.text[1:-1].strip() if token.type == "BRACED" else token.text
        return Lookup(name, **_extent(children))

    def call(self, children: list[Any]) -> Node:
        arguments = tuple(children[2:-1:2])  # without the name, the brackets and the commas
        return Call(children[0].text, arguments, **_extent(children))

    def group(self, children: list[Any]) -> Any:
        return children[1]


GRAMMAR = Grammar.named("formulas", ("formula",), _FormulaBuilder())


def compile_formula(source: str, names: Names) -> tuple[Node, dict[str, Span]]:
    """A formula's tree, and the span of its first read of each variable. Raises `YuminaError`."""
    try:
        tree = GRAMMAR.parse("formula", source)
    except SyntaxFault as fault:
        raise YuminaError([_explain(fault)], source) from None
    if depth_of(tree, (Application, Call)) > limits.NESTING:
        raise YuminaError([too_deep(tree.span)], source)
    resolver = _Resolver(names)
    tree = resolver.transform(tree)
    if resolver.faults:
        raise YuminaError(resolver.faults, source)
    return tree, resolver.inputs


class _Resolver(Transformer):
    """The pass that binds a formula's names to variables and functions.

    It gathers the variables that are read in `inputs`, and the diagnostics in `faults`.
    """

    def __init__(self, names: Names) -> None:
        self._names = names
        self.faults: list[Diagnostic] = []
        self.inputs: dict[str, Span] = {}

    def visit_Lookup(self, node: Lookup) -> Node:
        root, *inside = parse_path(node.name, self._names.resolve)
        if (id := self._names.resolve(root)) is not None:
            self.inputs.setdefault(id, node.span)
            return Required(join_path([id, *inside]))
        if node.name.lower() in _BOOLEANS:
            return Constant(_BOOLEANS[node.name.lower()])
        message = phrase("there is no variable `{name}`", name=excerpt(root))
        advice = did_you_mean(self._names.nearest(root))
        self.faults.append(Diagnostic(codes.UNKNOWN_VARIABLE, message, node.span, help=advice))
        return node

    def visit_Call(self, node: Call) -> Node:
        name = node.name.lower()
        count = len(node.arguments)
        if name not in ARITIES:
            message = phrase("a formula has no function `{name}`", name=excerpt(node.name))
            span = Span(node.start, node.start + len(node.name))
            advice = did_you_mean(nearest(name, ARITIES))
            self.faults.append(Diagnostic(codes.INVALID_FORMULA, message, span, help=advice))
        elif count not in ARITIES[name]:
            message = phrase("`{name}` cannot take {count} argument(s)", name=name, count=count)
            self.faults.append(Diagnostic(codes.INVALID_FORMULA, message, node.span))
        return Application(name, Function(partial(call_function, name)), node.arguments)


def _explain(fault: SyntaxFault) -> Diagnostic:
    """A syntax fault as a diagnostic. Where any operator could come next, none is listed."""
    if fault.too_deep or "PLUS" not in fault.expected:
        return explain(fault, GRAMMAR, codes.INVALID_FORMULA)
    if fault.at_end:
        message = phrase("expected {expected} after this", expected=phrase("a closing bracket"))
    else:
        found = excerpt(fault.source[fault.span.start : fault.span.end])
        message = phrase(
            "expected {expected}, found `{found}`", expected=phrase("an operator"), found=found
        )
    return Diagnostic(codes.INVALID_FORMULA, message, fault.span)
