"""The template language with no extensions."""

from yumina.state.values import FrozenDict
from yumina.template.functions import STANDARD_FUNCTIONS
from yumina.template.macros import STANDARD_MACROS
from yumina.template.table import TemplateTable

STANDARD_TABLE = TemplateTable(FrozenDict(STANDARD_MACROS), FrozenDict(STANDARD_FUNCTIONS))
