"""What every pass is given."""

from typing import Literal, NamedTuple

from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.nodes import Transformer
from yumina.template.nodes import Body
from yumina.template.table import TemplateTable

Dialect = Literal["entry", "injection"]


class CompileUnit(NamedTuple):
    """A template's text and settings. `groups` counts the groups of an injection's regex."""

    source: str
    dialect: Dialect
    groups: int | None
    table: TemplateTable


class CompilerPass(Transformer):
    """One step from a syntax tree towards a render tree. It adds any faults to `found`."""

    def __init__(self, unit: CompileUnit, found: list[Diagnostic]) -> None:
        self.source, dialect, self.groups, self.table = unit
        self.is_injection = dialect == "injection"
        self.unit, self.found = unit, found

    def apply(self, tree: Body) -> Body:
        result: Body = self.transform(tree)
        return result
