"""What the lints share: their patterns, and what a template's `Read` nodes refer to."""

from itertools import takewhile

from yumina.state.declarations import Variable
from yumina.state.schema import Names
from yumina.state.value_schema import ANYTHING, ValueSchema
from yumina.syntax.nodes import Node, walk
from yumina.syntax.spans import TextEdit, apply_edits
from yumina.syntax.terminals import Terminals
from yumina.template.compile import Template
from yumina.template.expression_nodes import Constant, Key
from yumina.template.nodes import Comment
from yumina.template.render_nodes import Read
from yumina.world.paths import Keys, keys_of

LINTS = Terminals("patterns/lints")


def variable_read(node: Node, names: Names) -> Variable | None:
    """The world's variable that a node reads, if it is such a node."""
    if type(node) is not Read or node.capture is not None or not node.yields or node.is_local:
        return None
    variable = names.by_id.get(node.name)
    if variable is None and node.tag:  # all of a tag's text may be one id, with a dot in it
        return names.by_id.get(node.tag.name)
    return variable


def keys_read(node: Read) -> Keys:
    """The keys that follow a name, as far as the first index."""
    if node.tag is not None:
        before_index = node.tag.name.partition("[")[0]
        return keys_of(before_index, node.start)[1:]
    keys = takewhile(lambda step: isinstance(step, Key), node.steps)
    return [(key.to_source(), key.span) for key in keys]


def schema_read(node: Node, names: Names) -> ValueSchema:
    """What is known of the value that a node reads from the state."""
    variable = variable_read(node, names)
    if variable is None or not isinstance(node, Read):
        return ANYTHING
    if variable.type != "json":
        return ANYTHING if node.steps else variable.value_schema
    keys = [key for key, _ in keys_read(node)]
    if len(keys) != len(node.steps):  # an index is among them
        return ANYTHING
    return variable.value_schema.at(keys) or ANYTHING


def live_text(template: Template) -> str:
    """The source with spaces in place of its comments and literals, where anything may stand."""
    inert = (node for node in walk(template.tree) if isinstance(node, Comment | Constant))
    blanks = (TextEdit(node.span, " " * (node.end - node.start)) for node in inert)
    return apply_edits(template.source, blanks)
