"""Finding what a dialect and a language do not allow."""

from collections.abc import Iterable

import attrs

from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, extension_failed
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node, walk
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, nearest
from yumina.template.expression_nodes import (
    Call,
    Constant,
    FunctionName,
    ListOf,
    Logic,
    Lookup,
    Negative,
)
from yumina.template.faults import needs_keyword
from yumina.template.lexer import TEMPLATES, spell_call, spell_keyword, spell_tag
from yumina.template.nodes import Branch, Broken, Comment, MacroCall, Output, Reference, Text, When
from yumina.template.passes.base import CompilerPass
from yumina.template.table import Macro, Unfit


def capture_number(name: str) -> int | None:
    """The N of `MatchN`."""
    found = TEMPLATES.CAPTURE.fullmatch(name)
    return int(found[1]) if found else None


class CheckDialect(CompilerPass):
    """Collects every fault in `found`, and turns each faulty tag into a `Broken` node."""

    _broken = 0

    def _break(self, node: Node, fault: Diagnostic | None) -> Broken:
        self.found += [fault] if fault else []
        self._broken += 1
        return Broken(self.source[node.start : node.end], start=node.start, end=node.end)

    def _holds_fault(self, expression: Node | None) -> bool:
        return bool(
            self._broken and expression and any(type(n) is Broken for n in walk(expression))
        )

    def visit_Broken(self, node: Broken) -> Node:
        return attrs.evolve(self._break(node, node.fault), test=node.test)

    def visit_Reference(self, node: Reference) -> Node:
        if not self.is_injection:
            return node
        if node.as_expression is not None:
            self.transform(node.as_expression)
            return node
        return self._check_name(node, TEMPLATES.SEGMENT.findall(node.name)[0], node.name_span.start)

    def visit_Lookup(self, node: Lookup) -> Node:
        return self._check_name(node, node.name, node.start)

    def _check_name(self, node: Node, name: str, start: int) -> Node:
        if not self.is_injection:
            return node
        span, number = Span(start, start + len(name)), capture_number(name)
        macro = self.table.macro_in_any_case(name)
        if macro is not None and macro.reads_messages:
            message = phrase("an injection cannot use `{name}`", name=name)
            return self._break(node, Diagnostic(codes.UNSUPPORTED_TAG, message, span))
        if number is None or (self.groups is not None and number <= self.groups):
            return node
        if self.groups is None:
            message = phrase("`{name}` needs a regex condition", name=name)
        else:
            message = phrase("the regex has no group {number}", number=number)
        return self._break(node, Diagnostic(codes.INVALID_CAPTURE, message, span))

    def visit_FunctionName(self, node: FunctionName) -> Node:
        return self.visit_Call(node, given=1)

    def visit_Call(self, node: Call | FunctionName, given: int = 0) -> Node:
        span = Span(node.start, node.start + len(node.name))
        function = self.table.functions.get(node.name)
        if function is None:
            near = nearest(node.name, self.table.functions)
            message = phrase("there is no function `{name}`", name=excerpt(node.name))
            fault = Diagnostic(
                codes.INVALID_TEMPLATE, message, span, help=did_you_mean(near), fix=near
            )
            return self._break(node, fault)
        if given + len(node.arguments) not in function.arity:
            return self._break(node, _wrong_count(node.name, function.arity, node.span))
        return node

    def visit_MacroCall(self, node: MacroCall) -> Node:
        macro = self.table.macro_in_any_case(node.name)
        if macro is None:
            return self._break(node, self._unknown_macro(node))
        if len(node.arguments) not in macro.arity:
            return self._break(node, _wrong_count(node.name, macro.arity, node.span))
        if fault := _check_arguments(node, macro):
            return self._break(node, fault)
        return self._check_name(node, node.name, node.name_start)

    def _unknown_macro(self, node: MacroCall) -> Diagnostic:
        span, name = Span(node.name_start, node.name_start + len(node.name)), node.name.lower()
        near = nearest(name, [known for known, m in self.table.macros.items() if m.arity.stop > 1])
        advice = did_you_mean(near)
        if name in ("getvar", "getglobalvar"):
            ours = spell_call(excerpt(node.arguments[0].to_source().strip()))
            advice = phrase("here it is written `{tag}`", tag=ours)
        elif name == spell_keyword("IF"):
            ours = f"{spell_tag('IF', '…')}…{spell_tag('END_IF')}"
            advice = phrase("here it is written `{tag}`", tag=ours)
        elif name.endswith("var"):
            advice = phrase("only a reply's directives and the host change variables")
        message = phrase("there is no macro `{name}`", name=excerpt(node.name))
        return Diagnostic(codes.UNKNOWN_MACRO, message, span, help=advice, fix=near)

    def visit_Logic(self, node: Logic) -> Node:
        for operand in node.operands:
            inner = operand.operand if isinstance(operand, Negative) else operand
            if isinstance(inner, ListOf) or (
                isinstance(inner, Constant) and type(inner.value) is not bool
            ):
                message = phrase(
                    "this literal is a whole side of `{word}`, and is not compared",
                    word=node.operator,
                )
                advice = phrase('write `mood == "a" or mood == "b"`, or `mood in ["a", "b"]`')
                self.found.append(
                    Diagnostic(codes.SUSPICIOUS_CONDITION, message, operand.span, "warning", advice)
                )
        return node

    def visit_Output(self, node: Output) -> Node:
        if self._holds_fault(node.expression):
            return self._break(node, None)
        if node.has_keyword or self.is_injection:
            return node
        return self._break(
            node, needs_keyword(self.source[node.start : node.end], node.span, "error")
        )

    def visit_Branch(self, node: Branch) -> Node:
        if node.test is None or not self._holds_fault(node.test):
            return node
        return Branch(self._break(node.test, None), node.body, start=node.start, end=node.end)

    def visit_When(self, node: When) -> Node:
        for stray in _visible(node.preamble.nodes):
            text = self.source[stray.start : stray.end]
            span = Span(stray.end - len(text.lstrip()), stray.start + len(text.rstrip()))
            message = phrase("only white space and comments may stand before the first `case`")
            self.found.append(Diagnostic(codes.INVALID_TEMPLATE, message, span))
            break
        if node.subject is None or not self._holds_fault(node.subject):
            return node
        subject = self._break(node.subject, None)
        return When(subject, node.preamble, node.branches, start=node.start, end=node.end)


def _visible(nodes: Iterable[Node]) -> Iterable[Node]:
    """What would be output. A broken tag has been reported already."""
    for node in nodes:
        if isinstance(node, Broken):
            return
        if not isinstance(node, Comment) and not (isinstance(node, Text) and node.text.isspace()):
            yield node


def _wrong_count(name: str, arity: range, span: Span) -> Diagnostic:
    if len(arity) == 1:
        message = phrase("`{name}` takes {count} argument(s)", name=name, count=arity.start)
    elif len(arity) > 99:
        message = phrase(
            "`{name}` takes at least {count} argument(s)", name=name, count=arity.start
        )
    else:
        message = phrase(
            "`{name}` takes {least} to {most} arguments", name=name, least=arity[0], most=arity[-1]
        )
    return Diagnostic(codes.INVALID_TEMPLATE, message, span)


def _check_arguments(node: MacroCall, macro: Macro) -> Diagnostic | None:
    is_constant = all(isinstance(part, Text) for body in node.arguments for part in body.nodes)
    if macro.check is None or not is_constant:
        return None
    span = Span(node.arguments[0].start, node.arguments[-1].end)
    try:
        macro.check(*(argument.to_source() for argument in node.arguments))
    except Unfit as unfit:
        code = codes.INVALID_TEMPLATE if unfit.code == codes.EVALUATION_ERROR else unfit.code
        return Diagnostic(
            code, unfit.message, span if span.end > span.start else node.span, help=unfit.help
        )
    except Exception as error:
        return extension_failed(node.name, error, node.span)
    return None
