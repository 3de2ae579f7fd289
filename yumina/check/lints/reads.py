"""What the lints share: their patterns, and ways to look at a template."""

from yumina.state.declarations import Variable
from yumina.state.schema import Names
from yumina.syntax.edits import Edit, apply_edits
from yumina.syntax.nodes import Node, walk
from yumina.syntax.terminals import Terminals
from yumina.template.compile import Template
from yumina.template.expression_nodes import Constant
from yumina.template.nodes import Comment
from yumina.template.render_nodes import Read

LINTS = Terminals("patterns/lints")


def variable_read(node: Node, names: Names) -> Variable | None:
    """The world's variable that a node reads, if it is such a node."""
    if type(node) is not Read or node.capture is not None or not node.yields or node.is_local:
        return None
    return names.by_id.get(node.name) or (names.by_id.get(node.tag.name) if node.tag else None)


def live_text(template: Template) -> str:
    """The source with spaces in place of its comments and literals, where anything may stand."""
    inert = (node for node in walk(template.tree) if isinstance(node, Comment | Constant))
    return apply_edits(template.source, (Edit(n.span, " " * (n.end - n.start)) for n in inert))
