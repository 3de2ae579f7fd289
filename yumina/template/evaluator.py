"""The value of an expression or a macro, against a context."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

import attrs

from yumina.state.paths import to_index
from yumina.state.refusals import Refusal
from yumina.state.values import MISSING, FrozenList, Value, admit, is_number, to_text
from yumina.syntax.diagnostics import (
    Diagnostic,
    Report,
    YuminaError,
    extension_failed,
    log_diagnostic,
)
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.nodes import Node
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean
from yumina.template import expression_nodes as nodes
from yumina.template import operators
from yumina.template.context import Context
from yumina.template.nodes import Broken, Output
from yumina.template.passes.check_dialect import needs_keyword
from yumina.template.render_nodes import AllKnown, Application, Expansion, Read
from yumina.template.table import Macro, Unfit

if TYPE_CHECKING:
    from yumina.template.codegen.program import Program


class Fault(Exception):
    """The whole expression is null."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


class Undecided(Exception):
    """A test could not be worked out, so no later branch of its block may be taken."""


class Run:
    """One render. `unknown` counts the names that it has looked for in vain."""

    __slots__ = ("captures", "context", "length", "program", "report", "unknown")

    def __init__(
        self,
        context: Context,
        report: Report | None,
        captures: Sequence[str],
        program: "Program | None",
    ) -> None:
        self.context = context
        self.report = report or log_diagnostic
        self.captures = captures
        self.program = program
        self.length = self.unknown = 0

    def call_macro(self, name: str, macro: Macro, node: Node, *arguments: object) -> Value:
        if self.context.now is None:
            self.context = attrs.evolve(self.context, now=datetime.now().astimezone())
        return _call(name, macro.call, node, (self.context, *arguments))

    def choose(self, node: Expansion) -> int | None:
        """The index of the argument to render. If the macro fails, there is a report and none."""
        count = len(node.arguments)
        try:
            index = node.macro.call(self.context, count, node.ordinal)
            if type(index) is int and 0 <= index < count:
                return index
            raise IndexError(index)
        except Exception as error:
            self.report(extension_failed(node.name, error, node.span))
            return None


def _call(name: str, call: Callable[..., Any], node: Node, arguments: Sequence[object]) -> Value:
    try:
        return admit(call(*arguments))
    except Unfit as unfit:
        raise _fault(unfit, node.span) from None
    except Refusal as refusal:
        raise _fault(Unfit(refusal.message), node.span) from None
    except YuminaError:
        raise
    except Exception as error:
        raise Fault(extension_failed(name, error, node.span)) from None


def _fault(unfit: Unfit, span: Span) -> Fault:
    code = "evaluation-error" if unfit.code == "invalid-template" else unfit.code
    return Fault(Diagnostic(code, unfit.message, span, help=unfit.help))


def evaluate(node: Node, run: Run) -> Value:
    try:
        return _EVALUATORS[type(node)](node, run)
    except Unfit as unfit:
        raise _fault(unfit, node.span) from None


def decide(node: Node, run: Run, subject: Value = None) -> Value:
    """The value of a test or a subject, or whether a `case` takes `subject`.

    It raises `Undecided` after a fault, and after a name that the world does not declare.
    """
    unknown = run.unknown
    try:
        if isinstance(node, nodes.CaseValues):
            value = any(operators.equal(subject, evaluate(each, run)) for each in node.values)
        elif isinstance(node, nodes.CaseComparison):
            value = operators.compare(node.operator, subject, evaluate(node.right, run))
        else:
            value = evaluate(node, run)
    except Unfit as unfit:
        run.report(_fault(unfit, node.span).diagnostic)
    except Fault as fault:
        run.report(fault.diagnostic)
    else:
        if run.unknown == unknown or run.context.state.schema is None:
            return value
    raise Undecided


def root_value(node: Read, run: Run) -> Value:
    if node.capture is not None:
        return run.captures[node.capture] if node.capture < len(run.captures) else ""
    value = run.context.state.variables.get(node.name, MISSING) if node.yields else MISSING
    if value is MISSING and node.macro is not None:
        return run.call_macro(node.name, node.macro, node)
    return value


def look_up_tag(node: Read, run: Run) -> Value:
    """The value of `{{name}}`, or `MISSING`, with a report, if it names nothing."""
    assert node.tag is not None
    value = root_value(node, run)
    for step in node.steps:
        value = member(value, step.name)  # type: ignore[attr-defined]
    if value is MISSING:
        value = run.context.state.variables.get(node.tag.name, MISSING)
    if value is MISSING and node.fallback is not None:
        return evaluate(node.fallback, run)
    if value is MISSING and node.tag.as_expression is not None and "-" in node.tag.name:
        fault = needs_keyword(node.tag.written, node.tag.span)
        run.report(attrs.evolve(fault, severity="warning"))
    elif value is MISSING:
        asks_length = node.tag.name.endswith(".length")
        advice = did_you_mean("{{expr len(…)}}") if asks_length else None
        run.report(unknown_variable(node.tag.name, node.span, advice))
    return value


def member(holder: Value, key: str) -> Value:
    if isinstance(holder, dict):
        return holder.get(key, MISSING)
    index = to_index(key) if isinstance(holder, list) else None
    return holder[index] if index is not None and index < len(holder) else MISSING


def unknown_variable(name: str, span: Span, advice: str | None = None) -> Diagnostic:
    if "-" in name and advice is None:
        advice = phrase("to subtract, write `{spaced}`", spaced=excerpt(name.replace("-", " - ")))
    message = phrase("there is no variable `{name}`", name=excerpt(name))
    return Diagnostic("unknown-variable", message, span, "warning", advice)


def _read(node: Read, run: Run, may_be_unknown: bool = False) -> Value:
    if node.tag is not None:
        value = look_up_tag(node, run)
        run.unknown += value is MISSING and root_value(node, run) is MISSING
        return None if value is MISSING else value
    value = root_value(node, run)
    if value is MISSING:
        if not may_be_unknown:
            run.unknown += 1
            run.report(unknown_variable(node.name, Span(node.start, node.start + len(node.name))))
        return None
    for step in node.steps:
        is_key = type(step) is nodes.Key
        key = step.name if is_key else evaluate(step, run)  # type: ignore[attr-defined]
        try:
            value = None if value is None or key is None else step_into(value, key)
        except Unfit as unfit:
            raise _fault(unfit, step.span) from None
        if value is MISSING:
            if is_key and "-" in key and not may_be_unknown:
                run.report(unknown_variable(key, step.span))
            value = None
    return value


def step_into(holder: Value, key: Value) -> Value:
    if isinstance(holder, dict):
        return holder.get(to_text(key), MISSING)
    index = operators.as_number(key)
    if isinstance(holder, list) and index is not None:
        return member(holder, to_text(index))
    message = phrase("{kind} has no `{key}`", kind=describe(holder), key=excerpt(to_text(key)))
    raise Unfit(message, did_you_mean("len(…)") if key == "length" else None)


def _constant(node: nodes.Constant, run: Run) -> Value:
    return operators.in_range(node.value) if is_number(node.value) else node.value


def _values(items: Sequence[Node], run: Run) -> list[Value]:
    """Values that are held together, so that their total size must stay within the limit."""
    values, length = [], 0
    for item in items:
        values.append(value := evaluate(item, run))
        if type(value) is str or (len(items) > 2 and isinstance(value, list | dict)):
            operators.check_length(length := length + len(to_text(value)))
    return values


def _list(node: nodes.ListOf, run: Run) -> Value:
    items = FrozenList(_values(node.items, run))
    if any(isinstance(item, list | dict) for item in items):
        operators.check_length(len(to_text(items)))
    return items


def _arithmetic(node: nodes.Arithmetic, run: Run) -> Value:
    result = evaluate(node.operands[0], run)
    for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
        value = evaluate(operand, run)
        if symbol == "+" and type(result) is str and len(result) > operators.LONGEST_NUMERIC_STRING:
            operators.check_length(len(result) + len(text := to_text(value)))
            result += text  # in place, so that a long chain stays linear
            continue
        try:
            result = operators.calculate(symbol, result, value)
        except Unfit as unfit:
            raise _fault(unfit, Span(node.start, operand.end)) from None
    return result


def _logic(node: nodes.Logic, run: Run) -> bool:
    decisive = node.operator == "or"
    for operand in node.operands:
        if bool(evaluate(operand, run)) is decisive:
            return decisive
    return not decisive


def _application(node: Application, run: Run) -> Value:
    if node.function.takes_unknown and node.arguments:
        first, *rest = node.arguments
        value = (
            _read(first, run, may_be_unknown=True) if type(first) is Read else evaluate(first, run)
        )
        arguments = [value, *(_values(rest, run) if value is None else [None] * len(rest))]
    else:
        arguments = _values(node.arguments, run)
    return _call(node.name, node.function.call, node, arguments)


def _expansion(node: Expansion, run: Run) -> Value:
    assert run.program is not None
    if node.macro.chooses:
        index = run.choose(node)
        return None if index is None else run.program.text_of(node.arguments[index], run)
    texts = [run.program.text_of(argument, run) for argument in node.arguments]
    return run.call_macro(node.name, node.macro, node, *texts)


_EVALUATORS: dict[type, Callable[[Any, Run], Value]] = {
    nodes.Constant: _constant,
    Read: _read,
    nodes.ListOf: _list,
    nodes.Negative: lambda node, run: -operators.need_number(evaluate(node.operand, run), "-"),
    nodes.Arithmetic: _arithmetic,
    nodes.Comparison: lambda node, run: operators.compare(
        node.operator, evaluate(node.left, run), evaluate(node.right, run)
    ),
    nodes.Not: lambda node, run: not evaluate(node.operand, run),
    nodes.Logic: _logic,
    nodes.Conditional: lambda node, run: evaluate(
        node.then if evaluate(node.test, run) else node.otherwise, run
    ),
    Application: _application,
    Expansion: _expansion,
    Output: lambda node, run: evaluate(node.expression, run),
    AllKnown: lambda node, run: all(look_up_tag(tag, run) is not MISSING for tag in node.tags),
    Broken: lambda node, run: None,
}
