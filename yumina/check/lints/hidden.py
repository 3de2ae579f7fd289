"""Tags that print what the world hides from the model."""

from collections.abc import Iterator

from yumina.check.lints.reads import variable_read
from yumina.state.declarations import Variable
from yumina.state.schema import Names
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, Severity
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node
from yumina.template.expression_nodes import Conditional
from yumina.template.nodes import If, Text, When
from yumina.template.render_nodes import Read, Repetition
from yumina.world.visibility import DISABLED, View


def printed_variables(tree: Node, names: Names) -> Iterator[tuple[Node, Variable]]:
    """Each read whose value goes into the text. A test only chooses a text, so it does not."""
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


def shows_hidden(read: Node, variable: Variable, view: View) -> Diagnostic | None:
    """A variable that is only switched off gets a note: it may be on when the text is sent."""
    is_secret = view.never_sees(variable)
    if not is_secret and view.obstacle(variable) != DISABLED:
        return None
    message = phrase(
        "the world hides `{name}` from the model, and this shows it", name=excerpt(variable.id)
    )
    advice = phrase("a test of it, as in `if`, shows only the branch that is taken")
    severity: Severity = "warning" if is_secret else "note"
    return Diagnostic(codes.HIDDEN_VARIABLE, message, read.span, severity, advice)
