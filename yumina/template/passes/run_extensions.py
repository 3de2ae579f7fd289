"""Running the passes that a `Language` adds."""

import attrs

from yumina.syntax.passes import run_passes
from yumina.template.nodes import Body
from yumina.template.passes.base import CompilerPass
from yumina.template.passes.drop_tag_lines import DropLoneTagLines


class RunExtensions(CompilerPass):
    """Each outermost tag or block is taken by itself, so that a refusal costs no other."""

    def apply(self, tree: Body) -> Body:
        if not self.table.passes:
            return tree
        # This goes by spans, which a pass may not keep.
        tree = DropLoneTagLines(self.unit, self.found).drop_lines(tree)
        nodes = (
            run_passes(self.table.passes, n, self.found, may_lose_parts=True) for n in tree.nodes
        )
        return attrs.evolve(tree, nodes=tuple(filter(None, nodes)))
