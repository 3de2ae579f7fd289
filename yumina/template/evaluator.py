"""Evaluating the expressions of a render tree against a `Scope`.

The renderer calls `evaluate` for what a tag prints and `decide` for a block's tests. Formulas and
constant folding use the same evaluator.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from yumina.files.values import MISSING, FrozenList, Missing, Value
from yumina.state.paths import member, value_at
from yumina.state.refusals import Refusal
from yumina.state.state import State
from yumina.state.values import admit, is_number, to_text
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, Report, YuminaError, extension_failed
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.nodes import Node
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean
from yumina.template import expression_nodes as nodes
from yumina.template import operators
from yumina.template.faults import needs_keyword, unknown_variable
from yumina.template.lexer import spell_tag
from yumina.template.nodes import Branch, Broken, If, Output, When
from yumina.template.render_nodes import AllKnown, Application, Expansion, Read, Required
from yumina.template.table import Unfit


class EvaluationFault(Exception):
    """An expression could not be evaluated. The catcher reports `diagnostic` and goes on."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


class Undecided(Exception):
    """A block's test could not be evaluated, so no later branch of that block may be taken."""


class Scope:
    """What an expression is evaluated against: a state, and a `report` function for faults.

    `unknown` counts the reads of names that do not exist. The renderer's subclass `Run` adds macros
    and captures.
    """

    __slots__ = ("report", "state", "unknown")

    def __init__(self, state: State, report: Report) -> None:
        self.state = state
        self.report = report
        self.unknown = 0

    def root(self, node: Read) -> Value | Missing:
        """The value of a read's name, before any step of its path."""
        variables: dict[str, Value] = self.state.variables
        return variables.get(node.name, MISSING)

    def expand(self, node: Expansion) -> Value:
        """The value of a macro with arguments. A plain scope has no macros."""
        return None


def evaluate(node: Node, scope: Scope) -> Value:
    """The value of an expression. Raises `EvaluationFault`, or past a limit `YuminaError`."""
    try:
        return _EVALUATORS[type(node)](node, scope)
    except Unfit as unfit:
        raise _fault(unfit, node.span) from None


def decide(node: Node, scope: Scope, subject: Value = None) -> Value:
    """The value of a block's test or subject, or whether a `case` matches `subject`.

    Raises `Undecided` after reporting a fault, or a name that the state's schema does not declare.
    """
    value: Value
    unknown_before = scope.unknown
    try:
        if isinstance(node, nodes.CaseValues):
            value = any(operators.equal(subject, evaluate(each, scope)) for each in node.values)
        elif isinstance(node, nodes.CaseComparison):
            value = operators.compare(node.operator, subject, evaluate(node.right, scope))
        else:
            value = evaluate(node, scope)
    except Unfit as unfit:
        scope.report(_fault(unfit, node.span).diagnostic)
    except EvaluationFault as fault:
        scope.report(fault.diagnostic)
    else:
        if scope.unknown == unknown_before or scope.state.schema is None:
            return value
    raise Undecided


def taken_branch(block: If | When, scope: Scope) -> Branch | None:
    """The first branch whose test holds, unless a test before it is undecided."""
    with suppress(Undecided):
        subject = decide(block.subject, scope) if type(block) is When and block.subject else None
        for branch in block.branches:
            if branch.test is None or decide(branch.test, scope, subject):
                return branch
    return None


def look_up_tag(node: Read, scope: Scope) -> Value | Missing:
    """The value of `{{name}}`, or `MISSING`, with a report, if it names nothing."""
    assert node.tag is not None
    value = scope.root(node)
    for step in node.steps:
        value = member(value, step.name)  # type: ignore[attr-defined]
    if value is MISSING:  # a variable's id may itself have dots in it
        value = scope.state.variables.get(node.tag.name, MISSING)
    if value is MISSING and node.fallback is not None:
        return evaluate(node.fallback, scope)
    if value is MISSING and node.tag.as_expression is not None and "-" in node.tag.name:
        scope.report(needs_keyword(node.tag.written, node.tag.span, "warning"))
    elif value is MISSING:
        asks_length = node.tag.name.endswith(".length")
        advice = did_you_mean(spell_tag("EXPR", "len(…)")) if asks_length else None
        scope.report(unknown_variable(node.tag.name, node.span, advice))
    return value


def step_into(container: Value, key: Value) -> Value | Missing:
    """An object's member or a list's item, or `MISSING`. Raises `Unfit` if the key cannot apply."""
    if isinstance(container, dict):
        return container.get(to_text(key), MISSING)
    index = operators.as_number(key)
    if isinstance(container, list) and index is not None:
        return member(container, to_text(index))
    message = phrase("{kind} has no `{key}`", kind=describe(container), key=excerpt(to_text(key)))
    raise Unfit(message, did_you_mean("len(…)") if key == "length" else None)


def call_extension(
    name: str, call: Callable[..., object], node: Node, arguments: Sequence[object]
) -> Value:
    """Call a macro or a function, and check its result. A failure raises `EvaluationFault`."""
    try:
        return admit(call(*arguments))
    except Exception as error:
        raise as_fault(name, error, node) from None


def as_fault(name: str, error: Exception, node: Node) -> Exception:
    """The exception to raise for an `error` in the macro, function or block called `name`.

    A `YuminaError` says that a limit was passed, and ends the render. All else becomes an
    `EvaluationFault`.
    """
    if isinstance(error, YuminaError):
        return error
    if isinstance(error, Unfit):
        return _fault(error, node.span)
    if isinstance(error, Refusal):
        return _fault(Unfit(error.message), node.span)
    return EvaluationFault(extension_failed(name, error, node.span))


def _fault(unfit: Unfit, span: Span) -> EvaluationFault:
    code = codes.EVALUATION_ERROR if unfit.code == codes.INVALID_TEMPLATE else unfit.code
    return EvaluationFault(Diagnostic(code, unfit.message, span, help=unfit.help))


def _read(node: Read, scope: Scope, may_be_unknown: bool = False) -> Value:
    """The value of a name and its path, or null. An unknown name is reported, unless allowed."""
    if node.tag is not None:
        value = look_up_tag(node, scope)
        if value is not MISSING:
            return value
        if scope.root(node) is MISSING:
            scope.unknown += 1
        return None
    value = scope.root(node)
    if value is MISSING:
        if not may_be_unknown:
            scope.unknown += 1
            scope.report(unknown_variable(node.name, Span(node.start, node.start + len(node.name))))
        return None
    for step in node.steps:
        key = step.name if type(step) is nodes.Key else evaluate(step, scope)
        try:
            value = None if value is None or key is None else step_into(value, key)
        except Unfit as unfit:
            raise _fault(unfit, step.span) from None
        if value is MISSING:
            # A missing key is no fault, but `stats.hp-10` was probably meant as a subtraction.
            if type(step) is nodes.Key and "-" in step.name and not may_be_unknown:
                scope.report(unknown_variable(step.name, step.span))
            value = None
    return value


def _constant(node: nodes.Constant, scope: Scope) -> Value:
    return operators.in_range(node.value) if is_number(node.value) else node.value


def _values(items: Sequence[Node], scope: Scope) -> list[Value]:
    """Evaluate expressions whose values are held at once, and so share the size limit."""
    values = []
    length = 0
    for item in items:
        value = evaluate(item, scope)
        values.append(value)
        # Measuring a container is slow, so it is skipped where there are at most two values.
        if type(value) is str or (len(items) > 2 and isinstance(value, list | dict)):
            length += len(to_text(value))
            operators.check_length(length)
    return values


def _list(node: nodes.ListOf, scope: Scope) -> Value:
    items = FrozenList(_values(node.items, scope))
    if any(isinstance(item, list | dict) for item in items):
        operators.check_length(len(to_text(items)))
    return items


def _arithmetic(node: nodes.Arithmetic, scope: Scope) -> Value:
    result = evaluate(node.operands[0], scope)
    for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
        value = evaluate(operand, scope)
        if symbol == "+" and type(result) is str and len(result) > operators.LONGEST_NUMERIC_STRING:
            text = to_text(value)
            operators.check_length(len(result) + len(text))
            result += text  # in place, so that a long chain stays linear
            continue
        try:
            result = operators.calculate(symbol, result, value)
        except Unfit as unfit:
            raise _fault(unfit, Span(node.start, operand.end)) from None
    return result


def _logic(node: nodes.Logic, scope: Scope) -> bool:
    decisive = node.operator == "or"  # `or` stops at a true operand, and `and` at a false one
    for operand in node.operands:
        if bool(evaluate(operand, scope)) is decisive:
            return decisive
    return not decisive


def _application(node: Application, scope: Scope) -> Value:
    if node.function.takes_unknown and node.arguments:
        first, *rest = node.arguments
        value = _read(first, scope, True) if type(first) is Read else evaluate(first, scope)
        # The other arguments are fallbacks, which are evaluated only if they are needed.
        fallbacks = _values(rest, scope) if value is None else [None] * len(rest)
        arguments = [value, *fallbacks]
    else:
        arguments = _values(node.arguments, scope)
    return call_extension(node.name, node.function.call, node, arguments)


def _required(node: Required, scope: Scope) -> Value:
    value = value_at(scope.state.variables, node.path)
    if value is MISSING:
        raise EvaluationFault(unknown_variable(node.path, node.span))
    return value


_EVALUATORS: dict[type, Callable[[Any, Scope], Value]] = {
    nodes.Constant: _constant,
    Read: _read,
    nodes.ListOf: _list,
    nodes.Negative: lambda node, scope: -operators.need_number(evaluate(node.operand, scope), "-"),
    nodes.Arithmetic: _arithmetic,
    nodes.Comparison: lambda node, scope: operators.compare(
        node.operator, evaluate(node.left, scope), evaluate(node.right, scope)
    ),
    nodes.Not: lambda node, scope: not evaluate(node.operand, scope),
    nodes.Logic: _logic,
    nodes.Conditional: lambda node, scope: evaluate(
        node.then if evaluate(node.test, scope) else node.otherwise, scope
    ),
    Application: _application,
    Expansion: lambda node, scope: scope.expand(node),
    Required: _required,
    Output: lambda node, scope: evaluate(node.expression, scope),
    AllKnown: lambda node, scope: all(look_up_tag(tag, scope) is not MISSING for tag in node.tags),
    Broken: lambda node, scope: None,
}
