"""Completion, hovers and tokens as public functions, and outlines."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import yumina
from fuzz.samples import LIBRARIES, REPLIES, TEMPLATES
from tests.conftest import SEEDED, WORLD
from tests.full_world import FULL_WORLD
from yumina import testing
from yumina.editor.outline import folds, outline
from yumina.editor.source import SourceAnalysis

DECLARED = (
    '{"variables": [{"id": "hp", "name": "体力", "type": "number"}, '
    '{"id": "max-hp", "type": "json", "defaultValue": {"a": 1}}], '
    '"audioTracks": [{"id": "rain"}], "entries": [{"id": "e1"}], '
)
ACTION = DECLARED + '"rules": [{"id": "r1", "actions": [{'
EFFECT = DECLARED + '"reactions": [{"then": [{"type": "set", '
FORMULA = DECLARED.replace('"number"', '"number", "formula": "%s"')
ENTRY = '{"promptInjectionEntries": [{'
REGEX = ENTRY + '"template": "%s", "conditionType": "regex", "condition": "去(海边)(?:x)(.)"}]}'


def ask(query, marked, **options):
    kind = "library" if marked.startswith(ENTRY) else "world"
    return query(marked.replace("‸", ""), marked.index("‸"), kind, WORLD, **options)


@pytest.mark.parametrize(
    ("marked", "replaced", "offered", "withheld"),
    [
        (ENTRY + '"title": "a", ‸}]}', "", '"template": ', '"title": '),
        (ENTRY + '"dep‸"}]}', '"dep"', '"depth": ', '"id": '),
        (ENTRY + '"dep‸": 1}]}', '"dep"', '"depth"', '"depth": '),
        (ENTRY + '"dep‸, "x": 1\n', '"dep, "', '"depth": ', ""),
        (ENTRY + '\r\n  "con‸}]}\r\n', '"con', '"condition": ', ""),
        (ENTRY + '"conditionType": ‸\n"title": "a"}]}', "", '"regex"', '"title": '),
        (ENTRY + '"enabled": t‸}]}', "t", "true", ""),
        (ENTRY + '"sourceTypes": ["user", "‸"]}]}', '""', '"system"', ""),
        (ENTRY + '"sourceTypes": ["user", ‸]}]}', "", '"system"', '"title": '),
        (ACTION + '"type": "‸"', '""', '"toggle-entry"', '"emit"'),
        (ACTION + '"type": "toggle-entry", ‸', "", '"entryId": ', '"trackId": '),
        (ACTION + '"type": "toggle-entry", "entryId": "‸', "", "e1", "r1"),
        (ACTION + '"type": "toggle-rule", "ruleId": "r‸"', "r", "r1", "e1"),
        (ACTION + '"variableId": "h‸"', "h", "hp", "rain"),
        (ACTION + '"variableId": "max-hp.‸"', "", "a", "hp"),
        (EFFECT + '"path": "@prompt.en‸', "@prompt.en", "@prompt.entry.", ""),
        (EFFECT + '"path": "@prompt.entry.‸', "", "e1", "hp"),
        (EFFECT + '"path": "@audio.bgm", "value": "‸', "", "rain", "hp"),
        (FORMULA % "1 + cl‸", "cl", "clamp", "upper"),
        (FORMULA % "\\u4f53 × （m‸", "m", "{max-hp}", "max-hp"),
        (FORMULA % "{max-hp.‸}", "", "a", "clamp"),
        (REGEX % "{{Ma‸", "Ma", "Match2", "Match3"),
        (ENTRY + '"template": "{{‸', "", "gold", "Match0"),
    ],
)
def test_completion(marked, replaced, offered, withheld):
    found = {each.text: each for each in ask(yumina.complete, marked)}
    assert withheld not in found
    assert marked.replace("‸", "")[found[offered].start : found[offered].end] == replaced


def test_nothing_is_offered_outside_the_json():
    assert not ask(yumina.complete, ENTRY + "}]}‸")


@pytest.mark.parametrize(
    ("marked", "word", "help"),
    [
        (ENTRY + '"recentR‸oundCount": 1', '"recentRoundCount"', "rounds are searched"),
        (ENTRY + '"conditionType": "re‸gex"', '"regex"', "`none`, `plainText` or `regex`"),
        (ACTION + '"variableId": "max‸-hp.a"', "max-hp", "json"),
        (EFFECT + '"path": "@vars.enabled.h‸p"', "hp", "(体力): number"),
        (FORMULA % "1 + \\u4f53‸力", "\\u4f53力", "`hp`"),
        (FORMULA % "ROU‸ND(1)", "ROUND", "half rounds upward"),
        (REGEX % "{{Mat‸ch1}}", "Match1", "group 1 of `去(海边)"),
    ],
)
def test_hover(marked, word, help):
    found = ask(yumina.hover, marked)
    assert found.text == word
    assert help in found.help


def test_offsets_are_in_the_units_that_are_asked_for():
    text, options = "😀中\r\n{{if go}}{{gold}}", {"world": WORLD, "units": "utf-16"}
    assert [each.to_dict() for each in yumina.tokens(text, "template", **options)][1:] == [
        {"start": 10, "end": 12, "kind": "variable", "text": "go", "help": ""},
        {"start": 16, "end": 20, "kind": "variable", "text": "gold", "help": ""},
    ]
    assert yumina.complete(text, 12, "template", **options)[0].start == 10
    assert yumina.hover(text, 15, "template", **options) is None
    assert "初始" in yumina.hover(text, 16, "template", **options, locale="zh-CN").help
    with pytest.raises(ValueError, match="utf-16"):
        yumina.tokens(text, "template", units="bytes")


def parts(text, kind):
    def show(part):
        return (part.name, *map(show, part.children)) if part.children else part.name

    source = SourceAnalysis(text, kind, WORLD.schema, WORLD.language)
    return list(map(show, outline(source))), folds(source)


def test_outlines_and_folds():
    text = "{{if a}}\n{{when b}}\n{{case 1}}\nx\n{{/when}}\n{{else}}\ny\n{{/if}}{{// a\nb}}"
    assert parts(text, "template") == (
        [("{{if a}}", ("{{when b}}", "{{case 1}}")), "{{else}}", "{{// a b}}"],
        [(0, 4), (1, 3), (2, 3), (5, 6), (7, 8)],
    )
    assert parts("<think>\na\n</think>Hi [gold: +1]", "reply") == (
        ["<think> a </think>", "[gold: +1]"],
        [(0, 2)],
    )
    text = '{"entries": [\r\n{"id": "a",\r\n"name": "甲"\r\n},\r\n{"id": "b"}, {"name": " "'
    assert parts(text, "world") == ([("entries", "甲", "b", "2")], [(0, 3), (1, 2)])


@SEEDED
@given(st.data())
def test_a_half_typed_file_gets_answers_that_fit_it(data):
    samples = {
        "library": LIBRARIES,
        "world": [json.dumps(FULL_WORLD)],
        "template": TEMPLATES,
        "reply": REPLIES,
    }
    kind = data.draw(st.sampled_from(list(samples)))
    text = data.draw(testing.mangled(st.sampled_from(samples[kind])))
    places = [at for each in yumina.tokens(text, kind, WORLD) for at in (each.start, each.end)]
    assert places == sorted(places)
    for offset in data.draw(st.lists(st.integers(0, len(text)), max_size=8)):
        found = yumina.complete(text, offset, kind, WORLD)
        assert all(each.start <= offset <= each.end <= len(text) for each in found)
        word = yumina.hover(text, offset, kind, WORLD)
        assert word is None or word.start <= offset <= word.end
    waiting = outline(SourceAnalysis(text, kind, WORLD.schema, WORLD.language))
    for part in waiting:
        assert part.name
        assert part.span.start <= part.head.start <= part.head.end <= part.span.end
        waiting += part.children
