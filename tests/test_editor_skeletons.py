"""What helps an author to add to a file: skeletons, suggestions, and the meaning of each choice."""

import json

import pytest

import yumina
from tests.conftest import GAME
from yumina.editor.choices import meaning_of
from yumina.editor.file_fields import FILES
from yumina.editor.skeletons import SKELETONS, add_skeleton, skeletons_for
from yumina.editor.source import source_of
from yumina.language.language import STANDARD
from yumina.syntax.spans import apply_edits

FILES_TO_ADD_TO = [
    ("world", ""),
    ("world", "{}"),
    ("library", "\n"),
    ("world", '{"variables": [], "entries": [{"content": "a", "alwaysSend": true}]}'),
    ("world", GAME.source),
    ("world", f'{{"world": {GAME.source}}}'),
    ("library", '{\r\n  "version": 1,\r\n  "promptInjectionEntries": [ ]\r\n}'),
]


@pytest.mark.parametrize(("kind", "text"), FILES_TO_ADD_TO, ids=range(len(FILES_TO_ADD_TO)))
def test_each_skeleton_can_be_added_twice_and_lacks_only_its_blanks(kind, text):
    for skeleton in skeletons_for(kind) * 2:
        edit, cursor = add_skeleton(text, kind, skeleton)
        text = apply_edits(text, [edit])
        assert text[cursor - 1 : cursor + 1] == '""'
    filled = text.replace('"variableId": ""', '"variableId": "variable1"').replace('""', '"x"')
    assert [found.message for found in yumina.check_file(filled, kind)] == []
    if kind == "world":  # the game goes on while they are filled in
        assert "variable8" in yumina.World.from_json(text).variables


@pytest.mark.parametrize("text", ["[]", '{"variables": [{"id": "a"', '{"variables": 1}'])
def test_a_file_with_no_place_for_a_skeleton_is_left_alone(text):
    assert add_skeleton(text, "world", SKELETONS[0]) is None


@pytest.mark.parametrize("items", ["‸", '‸{"type": "x"}', '{"type": "x"}, ‸'])
def test_a_skeleton_is_completed_between_the_items_of_its_list(items):
    before, after = f'{{"rules": [{{"actions": [{items}]}}]}}'.split("‸")
    write, _ = yumina.complete(before + after, len(before), "world")
    actions = json.loads(before + write.text + after)["rules"][0]["actions"]
    assert (write.kind, "modify-variable" in [each["type"] for each in actions]) == (
        "skeleton",
        True,
    )


def test_every_choice_of_every_field_is_explained():
    unexplained, seen, waiting = [], set(), [("", field) for field in FILES.values()]
    while waiting:
        key, field = waiting.pop()
        if id(field) not in seen:
            seen.add(id(field))
            unexplained += [(key, each) for each in field.choices if not meaning_of(key, each)]
            for members in (field.members, *field.variants.values()):
                waiting += members.items()
            if field.each:
                waiting.append((key, field.each))
    assert unexplained == []
    text = '{"rules": [{"conditions": [{"operator": "gte"}]}]}'
    at = text.index("gte")
    assert "`gte`：大于或等于。" in yumina.hover(text, at, "world", locale="zh").help
    offered = {each.text: each.help for each in yumina.complete(text, at, "world", locale="zh")}
    assert offered['"lt"'] == "小于。"


@pytest.mark.parametrize(
    ("kind", "marked", "is_asked_for", "texts"),
    [
        ("reply", "[铜‸", False, ["gold"]),
        ("reply", "[GO‸", False, ["gold"]),
        ("reply", "[gold‸", False, []),
        ("world", '{"entries": [{‸}]}', False, []),
        ("world", '{"entries": [{"alw‸"}]}', False, ['"alwaysSend": ']),
        ("world", '{"entries": [{"enabled": ‸}]}', False, []),
        ("world", '{"entries": [{"enabled": ‸}]}', True, ["true", "false"]),
        ("world", '{"entries": [{"audience": "a‸i"}]}', True, ['"both"', '"ai"', '"player"']),
    ],
)
def test_suggestions_fit_what_is_typed_and_keep_out_of_the_way(kind, marked, is_asked_for, texts):
    source = source_of(marked.replace("‸", ""), kind, GAME.schema, STANDARD)
    assert [each.text for each in source.suggest(marked.index("‸"), is_asked_for)[1]] == texts
