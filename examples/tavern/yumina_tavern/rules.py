"""Passes: no reply or template may touch `culprit`, and `coins` is an old name of `gold`."""

import attrs

import yumina


class Forbid(yumina.Pass):
    variables = ("culprit",)

    def visit_VariablePath(self, node):
        return self.check(node, node.segments[0])

    def visit_Lookup(self, node):
        return self.check(node, node.name.partition(".")[0].partition("[")[0])

    visit_Reference = visit_Lookup

    def check(self, node, root):
        if root in self.variables:
            self.report(node, "forbidden-variable", f"`{root}` is a secret")
        return node


class Rename(yumina.Pass):
    variables = ("coins",)

    def visit_VariablePath(self, node):
        root, *rest = node.segments
        return attrs.evolve(node, segments=("gold", *rest)) if root == "coins" else node


language = yumina.Language(passes=[Forbid, Rename])
