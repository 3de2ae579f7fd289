"""The `Field` trees of the two kinds of JSON file, a world and a library of injections."""

from collections.abc import Callable, Iterator, Mapping
from typing import get_args

from yumina.check.kinds import FileKind
from yumina.editor.fields import Field, describe_record, walk_fields
from yumina.files.json_tree import JsonNode, read_tree
from yumina.files.records import NAME, Holds
from yumina.injection.entries import ConditionType
from yumina.injection.library_file import ENTRIES
from yumina.syntax.messages import phrase
from yumina.template.context import ROLES
from yumina.world.entries import DEPTH, TEMPLATE_HELP
from yumina.world.exports import path_to_world
from yumina.world.world import World


def _held_by_condition(_parent_key: str, beside: Callable[[str], str]) -> Holds | None:
    """An injection's `condition` is in our language only if its type is `plainText`."""
    return "condition" if beside("conditionType") == "plainText" else None


_INJECTION = {
    "title": Field("string", NAME["json"].help, is_required=True),
    "template": Field("string", TEMPLATE_HELP, "injection", is_required=True),
    "enabled": Field("boolean", phrase("If false, it never fires.")),
    "depth": Field("integer", DEPTH["json"].help),
    "conditionType": Field(
        "string",
        phrase("How `condition` is read. With `none`, the entry always fires."),
        choices=get_args(ConditionType),
    ),
    "condition": Field(
        "string", phrase("What must be in the recent messages."), _held_by_condition
    ),
    "sourceTypes": Field(
        "array", phrase("Whose messages are searched."), each=Field("string", choices=ROLES)
    ),
    "recentRoundCount": Field("integer", phrase("How many rounds are searched.")),
    "regexCaseSensitive": Field(
        "boolean", phrase("Whether the regex tells upper from lower case.")
    ),
}
_LIBRARY = {
    "version": Field("integer", phrase("The version of the format, which is 1."), is_required=True),
    ENTRIES: Field(
        "array",
        phrase("Texts to add to the prompt when a condition holds."),
        each=Field("object", members=_INJECTION),
        is_required=True,
    ),
}

FILES: dict[FileKind, Field] = {
    "world": describe_record(World),
    "library": Field("object", members=_LIBRARY),
}
"""The root field of each kind of JSON file. So `kind in FILES` asks whether a file is JSON."""


def _members_of(node: JsonNode) -> Mapping[str, JsonNode]:
    return {child.key: child for child in node.children}


def world_in(top: JsonNode) -> JsonNode:
    """The world of a file, inside whatever wraps it."""
    for key in path_to_world(top, _members_of) or ():
        top = top.get(str(key))
    return top


def root_of(source: str, kind: FileKind) -> JsonNode:
    """The node of a JSON text that the root field in `FILES` describes."""
    return world_in(read_tree(source)) if kind == "world" else read_tree(source)


def fields_in(source: str, kind: FileKind, offset: int | None) -> Iterator[tuple[JsonNode, Field]]:
    """Each known node of a file with its field. An `offset` keeps only the nodes around it."""
    return walk_fields(root_of(source, kind), FILES[kind], offset)
