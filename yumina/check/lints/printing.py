"""Lints for tags that print the wrong thing: a hidden value, or a macro that quotes made text."""

from collections.abc import Iterator

from yumina.check.lints.reads import LINTS, variable_read
from yumina.state.declarations import Variable
from yumina.state.schema import Names
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, Severity
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node, walk
from yumina.template.compile import Template
from yumina.template.expression_nodes import CaseValues, Conditional, Constant
from yumina.template.lexer import TEMPLATES
from yumina.template.nodes import If, Output, Text, When
from yumina.template.render_nodes import Read, Repetition
from yumina.world.visibility import DISABLED, View


def printed_variables(tree: Node, names: Names) -> Iterator[tuple[Node, Variable]]:
    """Each read whose value goes into the text, with its variable. A read in a test is not one."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if type(node) is Text:
            continue
        if variable := variable_read(node, names):
            yield node, variable
        elif isinstance(node, Read) and node.fallback:
            waiting.append(node.fallback)
        if isinstance(node, If | When) or (isinstance(node, Repetition) and not node.names):
            waiting += [branch.body for branch in node.branches]
        elif isinstance(node, Conditional):
            waiting += node.then, node.otherwise
        else:
            waiting += node.children()


def hidden_value_fault(read: Node, variable: Variable, view: View) -> Diagnostic | None:
    """The warning for printing a variable that the model may not see, or `None` if it may.

    A variable that is only switched off gets a note, since it may be on when the text is sent.
    """
    is_secret = view.never_sees(variable)
    if not is_secret and view.obstacle(variable) != DISABLED:
        return None
    message = phrase(
        "the world hides `{name}` from the model, and this shows it", name=excerpt(variable.id)
    )
    advice = phrase("a test of it, as in `if`, shows only the branch that is taken")
    severity: Severity = "warning" if is_secret else "note"
    return Diagnostic(codes.HIDDEN_VARIABLE, message, read.span, severity, advice)


def quoted_macros(template: Template) -> Iterator[Diagnostic]:
    """Warnings for tags inside string literals, where they are not expanded.

    `{{expr "{{user}}"}}` is left alone, since that is the way to print a tag as it is.
    """
    if not LINTS.QUOTE_MARK.search(template.source):
        return
    printed_ids: set[int] = set()
    case_ids: set[int] = set()
    for node in walk(template.tree):  # a parent comes before its children
        if isinstance(node, Output):
            printed_ids.add(id(node.expression))
        elif isinstance(node, CaseValues):
            case_ids.update(map(id, node.values))
        elif isinstance(node, Constant) and id(node) not in printed_ids:
            text = node.value if isinstance(node.value, str) else ""
            if tag := LINTS.TAG_IN_STRING.search(text):
                name = tag["inside"].rstrip()
                is_plain_name = TEMPLATES.REFERENCE.fullmatch(name) and "-" not in name
                unquoted = name if is_plain_name else tag[0]
                message = phrase("`{tag}` is not expanded inside quotes", tag=excerpt(tag[0]))
                advice = phrase("write `{name}` outside the quotes", name=excerpt(unquoted))
                # The fix replaces the whole literal, and a `case` takes only literals.
                can_fix = tag[0] == text and id(node) not in case_ids
                fix = unquoted if can_fix else None
                yield Diagnostic(
                    codes.SUSPICIOUS_CONDITION, message, node.span, "warning", advice, fix=fix
                )
