"""Injection libraries: importing, exporting, evaluating, and checking their conditions."""

import json
from importlib.resources import files

import jsonschema
import pytest

import yumina
from tests.conftest import codes, faults_of, library_of, library_text, said, underlined

SCHEMA = json.loads(files("yumina.injection").joinpath("library.schema.json").read_text())
ODD_VALUES = [
    None,
    True,
    0,
    1,
    2.0,
    1.5,
    -1,
    "",
    " ",
    "a",
    "none",
    "regex",
    [],
    ["user"],
    ["npc"],
    [None],
    {},
]


def plain(condition, **fields):
    return {"conditionType": "plainText", "condition": condition, **fields}


def regex(condition, **fields):
    return {"conditionType": "regex", "condition": condition, **fields}


def variations(valid):
    for key in valid:
        yield {k: v for k, v in valid.items() if k != key}
        yield from ({**valid, key: value} for value in ODD_VALUES)


def test_the_json_schema_agrees_with_the_importer_on_structure():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    validator, full = (
        jsonschema.Draft202012Validator(SCHEMA),
        yumina.InjectionEntry("t", "x", condition="a").to_dict(),
    )
    entries = [
        e
        for kind in ("none", "plainText", "regex")
        for e in variations({**full, "conditionType": kind})
    ]
    documents = [{"version": 1, "promptInjectionEntries": [entry]} for entry in entries]
    for document in [*documents, *variations({"version": 1, "promptInjectionEntries": []})]:
        is_imported = not any(
            d.severity == "error" for d in yumina.check_file(json.dumps(document), "library")
        )
        assert validator.is_valid(document) == is_imported, document


def test_export_keeps_unknown_fields_and_chinese():
    source = (
        library_text({"title": "标题\ud800", "colour": {"a": [1]}}, ensure_ascii=True)[:-1]
        + ', "by": "我"}'
    )
    exported = yumina.InjectionLibrary.from_json(source).to_json()
    assert "标题" in exported.encode().decode()
    data = json.loads(exported)
    assert (data["by"], data["promptInjectionEntries"][0]["colour"]) == ("我", {"a": [1]})


def test_explain_says_why_for_every_entry():
    library = library_of(
        plain("strasse & 雨 & !sun"),
        plain("雨 & snow | hail"),
        regex("(雨)夜", template="{{Match1}}"),
        {"enabled": False},
        {"template": " "},
        regex("^(a|aa)+$"),
    )
    context = said("a" * 80 + "!", "ﬁ😀 Straße 雨夜")
    explained = library.explain(context, lambda _: None)
    assert [each.status for each in explained] == [
        "fired",
        "no-match",
        "fired",
        "disabled",
        "blank",
        "timeout",
    ]
    assert underlined(explained[0].hits + explained[2].hits, context.messages[1].text) == [
        "Straße",
        "雨",
        "雨夜",
    ]
    assert explained[1].missing == ("snow", "hail")
    assert explained[2].to_dict()["injection"] == {"title": "t", "depth": 0, "text": "雨"}


def test_faults_found_while_evaluating_point_into_the_file():
    library, found = library_of({"template": "😀\n{{nope}}"}), []
    library.evaluate(said(), found.append)
    assert (underlined(found, library.source), found[0].pointer) == (
        ["nope"],
        "/promptInjectionEntries/0/template",
    )


def test_a_regex_sees_the_newest_message_each_time():
    library = library_of(regex(r"go (\w+)", template="{{Match1}}"))
    for texts, wanted in [
        (["a"], []),
        (["a", "go x, go y"], ["x"]),
        (["a", "go x, go y", "b"], ["x"]),
        (["go x, go y", "go z"], ["z"]),
    ]:
        assert [each.text for each in library.evaluate(said(*texts))] == wanted


def test_a_term_is_found_across_the_chunks_of_a_long_message():
    library = library_of(plain("灯塔 & 각"))
    for length in range(10917, 10927):  # the first chunk ends at byte 32,768
        assert library.evaluate(said("哈" * length + "灯塔\ud800\u1100\u1161\u11a8"))


def test_more_messages_than_are_remembered():
    library = library_of(plain("word(7)"))
    assert [n for n in range(5000) if library.evaluate(said(f"turn {n}"))] == [7]


@pytest.mark.parametrize(
    ("kind", "condition", "fix"),
    [
        ("plainText", "吃醋，嫉妒", "吃醋 | 嫉妒"),
        ("plainText", "a & 吃醋、嫉妒", "(吃醋 | 嫉妒)"),
        ("plainText", "吃醋 嫉妒", "吃醋 | 嫉妒"),
        ("plainText", "rain AND NOT sun", "rain & !sun"),
        ("plainText", "rain !indoors", "rain & !indoors"),
        ("plainText", "风 或 雨", "风 | 雨"),
        ("plainText", "drag*", "drag"),
        ("plainText", "{{char}}", None),
        ("regex", "/dragon/i", "dragon"),
        ("regex", "去（海边|学校）", "(海边|学校)"),
    ],
)
def test_suspicious_conditions(kind, condition, fix):
    assert [(d.code, d.fix) for d in yumina.check_condition(condition, kind)] == [
        ("suspicious-condition", fix)
    ]


@pytest.mark.parametrize(
    "condition", ["dark forest", "1,000 gold", '"吃醋，嫉妒"', "wow!", "to be or not", "a.c"]
)
def test_unsuspicious_conditions(condition):
    assert yumina.check_condition(condition) == []


@pytest.mark.parametrize(
    ("kind", "condition", "at"),
    [
        ("plainText", "a |", "|"),
        ("plainText", 'a & (b | (c) | ")"', "("),
        ("plainText", "去(海边)", "("),
        ("plainText", 'a | ""', '""'),
        ("plainText", '"a', '"'),
        ("plainText", "a & || b", "||"),
        ("regex", "去(海(边)", "("),
        ("regex", "a)", ")"),
    ],
)
def test_a_bad_condition_is_underlined(kind, condition, at):
    assert underlined(yumina.check_condition(condition, kind), condition) == [at]


def test_a_bad_condition_type_does_not_blame_the_template_too():
    for kind in ("regex", "Regex"):
        text = library_text({"conditionType": kind, "condition": "(", "template": "{{Match3}}"})
        assert "invalid-capture" not in codes(faults_of(yumina.InjectionLibrary.from_json, text))


@pytest.mark.parametrize(
    "pattern", ["[[:xdigit:]]{8}-[[:xdigit:]]{99}-[[:alpha:]]{99}", r"\[[^[\]]{100}\]\d{100}"]
)
def test_sets_are_measured_as_one_atom(pattern):
    assert yumina.check_condition(pattern, "regex") == []


def test_a_comma_in_an_english_phrase_is_only_noted():
    assert [
        d.severity for c in ("yes, sir", "rain, storm, fog") for d in yumina.check_condition(c)
    ] == ["note", "warning"]
