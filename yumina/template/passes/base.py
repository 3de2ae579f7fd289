"""The base class of the template passes, and the settings that each pass is given."""

from typing import Literal, NamedTuple

from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.nodes import Transformer
from yumina.template.nodes import Body
from yumina.template.table import TemplateTable

Dialect = Literal["entry", "injection"]
"""Where a template is written. In a world's entry an expression needs `expr`, and faults only
warn. In an injection an expression may stand bare, and `MatchN` reads the condition's regex."""


class CompileUnit(NamedTuple):
    """A template's text and settings. `groups` counts the groups of an injection's regex."""

    source: str
    dialect: Dialect
    groups: int | None
    table: TemplateTable


class CompilerPass(Transformer):
    """One step from a syntax tree towards a render tree. It adds any diagnostics to `found`.

    A subclass defines `visit_<class>` methods, which are called on children before their parents.
    Each returns the node's replacement, or `None` to drop it.
    """

    def __init__(self, unit: CompileUnit, found: list[Diagnostic]) -> None:
        self.source, dialect, self.groups, self.table = unit
        self.is_injection = dialect == "injection"
        self.unit = unit
        self.found = found

    def apply(self, tree: Body) -> Body:
        result: Body = self.transform(tree)
        return result
