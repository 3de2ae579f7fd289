"""The entries of a world file."""

import attrs

from yumina.files.fields import Fields
from yumina.state.values import Value, freeze

SECTIONS = ("system-presets", "examples", "chat-history", "post-history")
OPERATORS = {
    "eq": "==",
    "neq": "!=",
    "gt": ">",
    "gte": ">=",
    "lt": "<",
    "lte": "<=",
    "contains": "contains",
}
_FIELDS = frozenset(
    {"content", "section", "position", "apiRole", "enabled", "alwaysSend", "matchWholeWords"}
    | {"keywords", "secondaryKeywords", "secondaryKeywordLogic", "conditions", "conditionLogic"}
)
_SECONDARY_LOGIC = ("AND_ANY", "AND_ALL", "NOT_ANY", "NOT_ALL")


@attrs.frozen
class Requirement:
    """One of an entry's `conditions`."""

    variable: str
    operator: str
    value: Value


@attrs.frozen
class Entry:
    """Text with macros, and when to send it. `index` is its place in the file."""

    index: int
    id: str
    name: str
    content: str
    role: str
    section: str
    position: float
    depth: int
    api_role: str
    enabled: bool
    always_send: bool
    keywords: tuple[str, ...]
    secondary_keywords: tuple[str, ...]
    secondary_logic: str
    whole_words: bool
    requirements: tuple[Requirement, ...]
    needs_all: bool


def read_entry(fields: Fields) -> Entry:
    fields.warn_misspelt(_FIELDS)
    return Entry(
        index=int(fields.path[-1]),
        id=fields.string("id"),
        name=fields.string("name"),
        content=fields.string("content"),
        role=fields.string("role"),
        section=fields.choice("section", SECTIONS, SECTIONS[0]),
        position=fields.number("position") or 0,
        depth=fields.whole("depth", 0),
        api_role=fields.choice("apiRole", ("system", "user", "assistant"), "system"),
        enabled=fields.boolean("enabled", True),
        always_send=fields.boolean("alwaysSend", False),
        keywords=fields.strings("keywords"),
        secondary_keywords=fields.strings("secondaryKeywords"),
        secondary_logic=fields.choice("secondaryKeywordLogic", _SECONDARY_LOGIC, "AND_ANY"),
        whole_words=fields.boolean("matchWholeWords", False),
        requirements=tuple(map(_read_requirement, fields.objects("conditions"))),
        needs_all=fields.choice("conditionLogic", ("all", "any"), "all") == "all",
    )


def _read_requirement(fields: Fields) -> Requirement:
    fields.require("variableId")
    fields.require("operator")
    operator = fields.choice("operator", OPERATORS, "eq")
    return Requirement(fields.string("variableId"), operator, freeze(fields.get("value")))
