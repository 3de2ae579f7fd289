"""Skeletons: whole variables, entries, rules and injections for an author to fill in."""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple

from yumina.check.kinds import FileKind
from yumina.editor.file_fields import root_of
from yumina.editor.json_layout import lay_out, line_break_of
from yumina.editor.words import Completion
from yumina.files.json_tree import JsonNode
from yumina.injection.library_file import ENTRIES
from yumina.syntax.literals import write_json
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span, TextEdit, apply_edits

_INDENT = "  "
_EMPTY_FILES = {"world": '{\n  "variables": []\n}\n', "library": '{\n  "version": 1\n}\n'}
_TOP_LEVEL_LISTS = {"world": ("variables", "entries", "rules"), "library": (ENTRIES,)}
_NUMBERED = ("id", "title", "actionId")
"""The members that get a number after their text, so that no two items have the same."""


class Skeleton(NamedTuple):
    """A blank item for the JSON list at `key`. The author fills in its empty strings.

    `label` and `help` are what a menu shows, and `members` is the item's JSON.
    """

    key: str
    label: str
    help: str
    members: Mapping[str, object]


def _variable(type: str, default: object, **more: object) -> dict[str, object]:
    named = {"id": "variable", "name": "", "type": type, "defaultValue": default}
    return {**named, **more, "behaviorRules": ""}


def _entry(role: str, **more: object) -> dict[str, object]:
    return {"id": "entry", "name": "", "role": role, **more, "content": ""}


_NOTICE = {"type": "notify-player", "message": ""}
_WRITE = {"type": "modify-variable", "variableId": "", "operation": "add", "value": 1}


def _rule(**trigger: object) -> dict[str, object]:
    return {"id": "rule", "name": "", "trigger": trigger, "conditions": [], "actions": [_NOTICE]}


SKELETONS = (
    Skeleton(
        "variables",
        phrase("Number variable"),
        phrase("Such as health or coins."),
        _variable("number", 0, min=0, max=100),
    ),
    Skeleton(
        "variables", phrase("Text variable"), phrase("Such as a place."), _variable("string", "")
    ),
    Skeleton(
        "variables",
        phrase("Yes-or-no variable"),
        phrase("Such as whether a door is open."),
        _variable("boolean", False),
    ),
    Skeleton(
        "variables", phrase("List variable"), phrase("Such as a pack."), _variable("json", [])
    ),
    Skeleton("entries", phrase("Greeting"), phrase("It opens the story."), _entry("greeting")),
    Skeleton(
        "entries",
        phrase("Character"),
        phrase("Someone whom the model plays."),
        _entry("character", alwaysSend=True),
    ),
    Skeleton(
        "entries",
        phrase("Entry that is always sent"),
        phrase("Such as the setting, or how to write."),
        _entry("system", alwaysSend=True),
    ),
    Skeleton(
        "entries",
        phrase("Entry with keywords"),
        phrase("It is sent when the chat mentions one."),
        _entry("lore", keywords=[""]),
    ),
    Skeleton(
        "rules",
        phrase("Rule for a button"),
        phrase("It fires when the player presses it."),
        _rule(type="action", actionId="button"),
    ),
    Skeleton(
        "rules",
        phrase("Rule for a keyword"),
        phrase("It fires when the player says one."),
        _rule(type="keyword", keywords=[""]),
    ),
    Skeleton(
        "rules",
        phrase("Rule for a threshold"),
        phrase("It fires when a number passes a value."),
        _rule(type="variable-crossed", variableId="", direction="drops-below", threshold=10),
    ),
    Skeleton(
        "conditions",
        phrase("Condition"),
        phrase("A test of one variable."),
        {"variableId": "", "operator": "gte", "value": 1},
    ),
    Skeleton("actions", phrase("Change a variable"), phrase("Such as adding a coin."), _WRITE),
    Skeleton("actions", phrase("Tell the player"), phrase("A notice beside the story."), _NOTICE),
    Skeleton(
        ENTRIES,
        phrase("Injection"),
        phrase("A text for the model, sent when a condition holds."),
        {"title": "injection", "conditionType": "plainText", "condition": "", "template": ""},
    ),
)


def skeletons_for(kind: FileKind) -> list[Skeleton]:
    """The skeletons that go in a list at the top level of this kind of file."""
    return [each for each in SKELETONS if each.key in _TOP_LEVEL_LISTS.get(kind, ())]


def complete_item(source: str, items: JsonNode, offset: int) -> Iterator[Completion]:
    """The skeletons that could stand at an offset between the items of a list."""
    is_last = all(each.start < offset for each in items.children)
    comma = "" if is_last else ","
    for skeleton in SKELETONS:
        if skeleton.key == items.key:
            text = _skeleton_text(skeleton, source, _margin_at(source, offset)) + comma
            yield Completion(text, "skeleton", skeleton.help, skeleton.label)


def add_skeleton(source: str, kind: FileKind, skeleton: Skeleton) -> tuple[TextEdit, int] | None:
    """The edit that adds a skeleton to its list, and the offset of its first blank afterwards.

    It is `None` if the file is too broken to have a place for one.
    """
    if not source.strip():
        return _start_file(source, kind, skeleton)
    root = root_of(source, kind)
    items = root.get(skeleton.key)
    line_break = line_break_of(source)
    if items.form == "array":
        holder, closer = items, "]"
        text = _skeleton_text(skeleton, source, _inner_margin(source, items))
    elif root.form == "object" and items.parent is None:  # the file has no such key: add the list
        holder, closer = root, "}"
        margin = _inner_margin(source, root)
        item = margin + _INDENT + _skeleton_text(skeleton, source, margin + _INDENT)
        text = line_break.join([f"{write_json(skeleton.key)}: [", item, margin + "]"])
    else:
        return None
    if source[holder.end - 1 : holder.end] != closer:
        return None
    text = line_break + _inner_margin(source, holder) + text
    if holder.children:
        end = holder.children[-1].end
        edit = TextEdit(Span(end, end), "," + text)
    else:
        closer_margin = line_break + _margin_at(source, holder.start)
        edit = TextEdit(Span(holder.start + 1, holder.end - 1), text + closer_margin)
    return edit, edit.span.start + first_blank(edit.text)


def _start_file(source: str, kind: FileKind, skeleton: Skeleton) -> tuple[TextEdit, int] | None:
    """Replace a blank source with the smallest file that has the skeleton in it."""
    empty = _EMPTY_FILES[kind]
    added = add_skeleton(empty, kind, skeleton)
    if added is None:
        return None
    edit, cursor = added
    return TextEdit(Span(0, len(source)), apply_edits(empty, [edit])), cursor


def first_blank(text: str) -> int:
    """Where to put the cursor in a skeleton: in its first blank string."""
    return text.index('""') + 1


def _margin_at(source: str, offset: int) -> str:
    """The indentation of the line that an offset is on."""
    line = source[source.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip())]


def _inner_margin(source: str, holder: JsonNode) -> str:
    """The indentation for a new member: the last member's, if that has a line of its own."""
    if holder.children:
        last = holder.children[-1]
        start = (last.key_span or last).start
        if "\n" in source[holder.start : start]:
            return _margin_at(source, start)
    return _margin_at(source, holder.start) + _INDENT


def _skeleton_text(skeleton: Skeleton, source: str, margin: str) -> str:
    """A skeleton's JSON with a line for each member, and ids that the file does not have yet."""

    def numbered(members: dict[str, object]) -> dict[str, object]:
        for key in members.keys() & _NUMBERED:
            names = (f"{members[key]}{number}" for number in count(1))
            members[key] = next(name for name in names if write_json(name) not in source)
        return members

    # The round trip makes a deep copy, and numbers the nested objects too.
    data = json.loads(json.dumps(skeleton.members), object_hook=numbered)
    # A line break after the brace keeps `lay_out` from putting it all on one line.
    lines = lay_out("{\n" + write_json(data)[1:], _INDENT).splitlines()
    return (line_break_of(source) + margin).join(lines)
