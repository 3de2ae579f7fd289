"""The table of the template language with no extensions: the built-in macros and functions."""

from yumina.files.values import FrozenDict
from yumina.syntax.arguments import expect_language
from yumina.template.functions import STANDARD_FUNCTIONS
from yumina.template.macros import STANDARD_MACROS
from yumina.template.table import HasTemplateTable, TemplateTable

STANDARD_TABLE = TemplateTable(FrozenDict(STANDARD_MACROS), FrozenDict(STANDARD_FUNCTIONS))


def table_of(language: HasTemplateTable | None) -> TemplateTable:
    """The template table of a `Language`, which is a host's extensions, or the standard one.

    Raises `TypeError` for anything else, such as a locale's name.
    """
    expect_language(language)
    return STANDARD_TABLE if language is None else language.template_table
