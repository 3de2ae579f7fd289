"""The pass that runs the host's own passes, which a `Language` adds."""

import attrs

from yumina.syntax.passes import run_passes
from yumina.template.nodes import Body
from yumina.template.passes.base import CompilerPass
from yumina.template.passes.drop_tag_lines import DropLoneTagLines


class RunExtensions(CompilerPass):
    """The first pass: it runs the host's passes on each outermost tag or block by itself.

    So a node that one of them refuses costs no other node.
    """

    def apply(self, tree: Body) -> Body:
        if not self.table.passes:
            return tree
        # Lines are dropped first, since that needs spans, which the host's passes may lose.
        tree = DropLoneTagLines(self.unit, self.found).drop_lines(tree)
        nodes = (
            run_passes(self.table.passes, node, self.found, may_lose_parts=True)
            for node in tree.nodes
        )
        return attrs.evolve(tree, nodes=tuple(filter(None, nodes)))
