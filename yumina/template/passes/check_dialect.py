"""The pass that reports a template's faults.

Besides the parser's faults, it finds unknown macros and functions, wrong arguments, and whatever
the dialect does not allow.
"""

from collections.abc import Iterable, Iterator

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
    """The N of a name `MatchN`, which reads a group of an injection's regex. Otherwise `None`."""
    found = TEMPLATES.CAPTURE.fullmatch(name)
    return int(found[1]) if found else None


class CheckDialect(CompilerPass):
    """The pass that collects each diagnostic in `found`, and makes each faulty tag `Broken`."""

    _has_broken_node = False  # until there is one, `_holds_fault` need not walk any tree

    def _reject(self, node: Node, fault: Diagnostic | None) -> Broken:
        """Report `fault`, unless it is `None`, and return the node that replaces `node`."""
        if fault is not None:
            self.found.append(fault)
        self._has_broken_node = True
        return Broken(self.source[node.start : node.end], start=node.start, end=node.end)

    def _holds_fault(self, expression: Node | None) -> bool:
        if not self._has_broken_node or expression is None:
            return False
        return any(type(node) is Broken for node in walk(expression))

    def visit_Broken(self, node: Broken) -> Node:
        return attrs.evolve(self._reject(node, node.fault), test=node.test)

    def visit_Reference(self, node: Reference) -> Node:
        if not self.is_injection:
            return node
        if node.as_expression is not None:
            self.transform(node.as_expression)  # only to report its faults
            return node
        root = TEMPLATES.SEGMENT.findall(node.name)[0]
        return self._check_name(node, root, node.name_span.start)

    def visit_Lookup(self, node: Lookup) -> Node:
        return self._check_name(node, node.name, node.start)

    def _check_name(self, node: Node, name: str, start: int) -> Node:
        """In an injection, reject a macro that reads messages, or a capture that is not there."""
        if not self.is_injection:
            return node
        span = Span(start, start + len(name))
        number = capture_number(name)
        macro = self.table.macro_in_any_case(name)
        if macro is not None and macro.reads_messages:
            message = phrase("an injection cannot use `{name}`", name=name)
            return self._reject(node, Diagnostic(codes.UNSUPPORTED_TAG, message, span))
        if number is None or (self.groups is not None and number <= self.groups):
            return node
        if self.groups is None:
            message = phrase("`{name}` needs a regex condition", name=name)
        else:
            message = phrase("the regex has no group {number}", number=number)
        return self._reject(node, Diagnostic(codes.INVALID_CAPTURE, message, span))

    def visit_FunctionName(self, node: FunctionName) -> Node:
        return self.visit_Call(node, piped=1)  # the operator's left side is the first argument

    def visit_Call(self, node: Call | FunctionName, piped: int = 0) -> Node:
        span = Span(node.start, node.start + len(node.name))
        function = self.table.functions.get(node.name)
        if function is None:
            near = nearest(node.name, self.table.functions)
            message = phrase("there is no function `{name}`", name=excerpt(node.name))
            fault = Diagnostic(
                codes.INVALID_TEMPLATE, message, span, help=did_you_mean(near), fix=near
            )
            return self._reject(node, fault)
        if piped + len(node.arguments) not in function.arity:
            return self._reject(node, _wrong_count(node.name, function.arity, node.span))
        return node

    def visit_MacroCall(self, node: MacroCall) -> Node:
        macro = self.table.macro_in_any_case(node.name)
        if macro is None:
            return self._reject(node, self._unknown_macro(node))
        if len(node.arguments) not in macro.arity:
            return self._reject(node, _wrong_count(node.name, macro.arity, node.span))
        if fault := _check_arguments(node, macro):
            return self._reject(node, fault)
        return self._check_name(node, node.name, node.name_start)

    def _unknown_macro(self, node: MacroCall) -> Diagnostic:
        """The diagnostic for a call of no macro, with advice for those of SillyTavern."""
        span = Span(node.name_start, node.name_start + len(node.name))
        name = node.name.lower()
        with_arguments = [
            known for known, macro in self.table.macros.items() if macro.arity.stop > 1
        ]
        near = nearest(name, with_arguments)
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
        """Warn of `mood == "a" or "b"`, where the literal was meant to be compared."""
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
            return self._reject(node, None)
        if node.has_keyword or self.is_injection:
            return node
        return self._reject(
            node, needs_keyword(self.source[node.start : node.end], node.span, "error")
        )

    def visit_Branch(self, node: Branch) -> Node:
        if node.test is None or not self._holds_fault(node.test):
            return node
        return Branch(self._reject(node.test, None), node.body, start=node.start, end=node.end)

    def visit_When(self, node: When) -> Node:
        stray = next(_printed_nodes(node.preamble.nodes), None)
        if stray is not None:
            text = self.source[stray.start : stray.end]
            span = Span(stray.end - len(text.lstrip()), stray.start + len(text.rstrip()))
            message = phrase("only white space and comments may stand before the first `case`")
            self.found.append(Diagnostic(codes.INVALID_TEMPLATE, message, span))
        if node.subject is None or not self._holds_fault(node.subject):
            return node
        subject = self._reject(node.subject, None)
        return When(subject, node.preamble, node.branches, start=node.start, end=node.end)


def _printed_nodes(nodes: Iterable[Node]) -> Iterator[Node]:
    """The nodes that would print something, up to any broken tag, which is reported already."""
    for node in nodes:
        if isinstance(node, Broken):
            return
        if not isinstance(node, Comment) and not (isinstance(node, Text) and node.text.isspace()):
            yield node


def _wrong_count(name: str, arity: range, span: Span) -> Diagnostic:
    if len(arity) == 1:
        message = phrase("`{name}` takes {count} argument(s)", name=name, count=arity.start)
    elif len(arity) > 99:  # there is no upper limit
        message = phrase(
            "`{name}` takes at least {count} argument(s)", name=name, count=arity.start
        )
    else:
        message = phrase(
            "`{name}` takes {least} to {most} arguments", name=name, least=arity[0], most=arity[-1]
        )
    return Diagnostic(codes.INVALID_TEMPLATE, message, span)


def _check_arguments(node: MacroCall, macro: Macro) -> Diagnostic | None:
    """Run a macro's own `check`, if it has one and the arguments are plain text."""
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
