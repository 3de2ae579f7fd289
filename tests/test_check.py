"""Checking a text without running it: what is found, where, and which fixes are certain."""

import json

import pytest

import yumina
from tests.conftest import (
    WORLD,
    codes,
    library_text,
    underlined,
    world_of,
)
from yumina.check.fixes import fix_text
from yumina.syntax.suggestions import nearest


@pytest.mark.parametrize(
    ("source", "code", "at"),
    [
        ("{{if false}}{{helth}}{{/if}}", "unknown-variable", "helth"),
        ("{{random::a::{{expr nope.x}}}}", "unknown-variable", "nope"),
        ("{{expr gold-luck}}", "unknown-variable", "gold-luck"),
        ("{{gold-1}}", "invalid-template", "{{gold-1}}"),
        ("{{expr hasKey + 1}}", "type-mismatch", "hasKey + 1"),
        ("{{expr -stats}}", "type-mismatch", "-stats"),
        ("{{expr gold.x}}", "type-mismatch", "gold.x"),
        ("{{expr inventory.length}}", "type-mismatch", "inventory.length"),
        ("{{expr len(gold + 1)}}", "type-mismatch", "len(gold + 1)"),
        ('{{if gold == "many"}}{{/if}}', "type-mismatch", 'gold == "many"'),
        ('{{if hasKey == "true"}}{{/if}}', "type-mismatch", 'hasKey == "true"'),
        ('{{if "a" in gold}}{{/if}}', "type-mismatch", '"a" in gold'),
        ('{{when gold}}{{case 1, "x"}}{{/when}}', "type-mismatch", '"x"'),
        ("{{when hasKey}}{{case > 1}}{{/when}}", "type-mismatch", "1"),
    ],
)
def test_a_world_finds_faults_in_every_branch(source, code, at):
    found = yumina.check_template(source, world=WORLD)
    assert (codes(found), underlined(found, source)) == ([code], [at])
    assert code not in codes(yumina.check_template(source))


@pytest.mark.parametrize(
    "expression",
    [
        "default(nope, 1)",
        "log + 1 > 2",
        'gold == "5"',
        "stats.any.thing * 2",
        "gold / luck",
        "gold % (luck - 1)",
        "1 / (gold - gold)",
        "join(inventory) + gold",
        "{{roll::d6}} > turnCount",
        "User == log",
        "gold != null",
        "inventory[luck]",
        "stats == [1]",
        "gold * 9007199254740992",
    ],
)
def test_what_may_fit_is_not_reported(expression):
    assert yumina.check_template(f"{{{{expr {expression}}}}}", world=WORLD) == []


def test_a_macro_that_hides_a_variable_is_reported_once():
    world = world_of(
        {"id": "time", "type": "string"}, entries=[{"content": "{{time}}", "alwaysSend": True}]
    )
    assert codes(yumina.check_template("{{time}}", world=world)) == ["shadowed-variable"]
    assert [found.pointer for found in yumina.check_file(world.source, "world")] == [
        "/variables/0/id"
    ]


def test_a_reply_is_checked_against_the_initial_state():
    source = (
        '[helth: +1] [audio: rain play chain:Rain] [hasKey: +1] [stats: delete "x"] [gold: set]'
    )
    found = yumina.check_file(source, "reply", WORLD)
    assert underlined(found, source) == [
        "helth",
        "Rain",
        "[hasKey: +1]",
        '[stats: delete "x"]',
        "set",
    ]
    assert [(d.fix, d.fix_is_certain) for d in found[:2]] == [("health", False), ("rain", True)]
    assert [d.severity for d in found] == ["error"] * 3 + ["warning", "error"]


@pytest.mark.parametrize(
    "marked",
    [
        "[AUDIO：‸DIO play]",
        "[audio: dio play chain:‸play]",
        '[audio: dio play chain:"‸a"]',
        '<JSONPatch>[{"op": "delta", "path": "/‸op", "value": 1}]</JSONPatch>',
        '<JSONPatch>[{"op": "delta", "path": "/stat_data/‸ta", "value": 1}]</JSONPatch>',
        '[state: {"‸ate": 1, "gold": 1}]',
    ],
)
def test_an_unknown_name_is_not_mistaken_for_a_keyword_that_spells_it(marked):
    tracks = [{"id": id} for id in ("A", "Play", "dio")]
    world = world_of({"id": "gold", "type": "number"}, audioTracks=tracks)
    found = yumina.check_file(marked.replace("‸", ""), "reply", world)
    assert [d.span.start for d in found if d.code.startswith("unknown")] == [marked.index("‸")]


def test_a_world_is_checked_against_itself():
    source = json.dumps(
        {
            "variables": [
                {"id": "gold", "type": "number", "behaviorRules": "{{usr}}"},
                {"id": "x", "type": "int"},
            ],
            "entries": [
                {
                    "role": "greeting",
                    "content": "嗨 [gold: +{{roll::d6}}] {{if gold}}[glod: +1]{{/if}}",
                },
                {
                    "content": "[gold: set N]",
                    "keywords": ["/(/"],
                    "conditions": [{"variableId": "gild", "operator": "eq"}],
                },
            ],
        }
    )
    assert underlined(yumina.check_file(source, "world"), source) == [
        "usr",
        '"int"',
        "glod",
        "(",
        "gild",
    ]


def test_one_run_shows_the_faults_behind_a_slip_in_the_json():
    source = '{"version": 1, "promptInjectionEntries": [{"title": "a" "template": "{{Match1}}",},]}'
    assert underlined(yumina.check_file(source, "library"), source) == [
        "",
        "Match1",
        ",",
        ",",
    ]


def test_a_fix_inside_a_json_string_is_escaped():
    source = library_text({"conditionType": "regex", "condition": '/"\\d"/i'})
    [found] = yumina.check_file(source, "library")
    fixed = source[: found.span.start] + found.fix + source[found.span.end :]
    assert yumina.InjectionLibrary.from_json(fixed).entries[0].condition == '"\\d"'


def test_a_wrong_kind_is_the_caller_s_fault():
    for call in (lambda: yumina.check_file("", "chat"), lambda: yumina.check_condition("", "glob")):
        with pytest.raises(ValueError, match="a kind is"):
            call()


@pytest.mark.parametrize(
    ("source", "fixed"),
    [
        ("{{if 上限 > 0}}{{Clock}}{{/if}}", None),
        ("{{expr hp = 5}}", None),
        ("{{if hp => 5}}{{Else}}{{/if}}", "{{if hp >= 5}}{{else}}{{/if}}"),
        ("{{if HP === 5 AND 1}}{{/if}}", "{{if hp == 5 and 1}}{{/if}}"),
    ],
)
def test_a_fix_that_could_change_the_meaning_is_not_certain(source, fixed):
    names = {"生命-上限": "上限", "time": "Clock", "hp": "hp"}
    world = world_of(*({"id": id, "name": name, "type": "number"} for id, name in names.items()))
    assert fix_text(source, lambda text: yumina.check_template(text, world=world))[0] == (
        fixed or source
    )


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("regex", "[（｜）]"),
        ("regex", "（a|b）(c)"),
        ("regex", r"\(|（|\)|）"),
        ("plainText", "!rain OR storm"),
    ],
)
def test_a_condition_is_not_fixed_on_a_guess(kind, source):
    assert not any(found.fix_is_certain for found in yumina.check_condition(source, kind))


def test_a_large_world_still_gives_the_nearest_name():
    world = world_of(
        *({"id": f"{word}_{n}", "type": "number"} for word in ("trust", "gold") for n in range(99))
    )
    assert [d.fix for d in yumina.check_template("{{trsut_47}}{{gold_5x}}", world=world)] == [
        "trust_47",
        "gold_5",
    ]


def test_slips_that_would_pass_in_silence_are_pointed_out():
    variable = {"id": "s", "type": "json", "default": 1, "aiaccess": "none", "category": "x"}
    entries = [{"keyword": ["a"], "content": "x"}, {"keywords": ["你好，山"], "content": "x"}]
    source = json.dumps({"variables": [variable], "entries": entries}, ensure_ascii=False)
    found = yumina.check_file(source, "world")
    assert underlined(found, source) == ['"default"', '"aiaccess"', "{", '"keyword"', "你好，山"]
    assert codes(yumina.check_file(library_text({"condition": "雨"}), "library")) == [
        "suspicious-condition"
    ]


@pytest.mark.parametrize(
    ("kind", "source", "advice"),
    [
        ("template", "{{if stats.rnak}}{{/if}}", "`rank`"),
        ("template", "{{roll:1d6}}", "`{{roll::1d6}}`"),
        ("template", "{{if location == 码头}}{{/if}}", "quotes"),
        ("reply", "[audio: Battle play]", "`battle_bgm`"),
        ("reply", '<JSONPatch>[{"op": "replace", "path": "gold", "value": "+5"}]', "`delta`"),
    ],
)
def test_help_names_the_remedy(kind, source, advice):
    [found] = yumina.check_file(source, kind, WORLD)
    assert advice in found.help


@pytest.mark.parametrize("condition", ["ねえ、聞いて", "先生、大丈夫", "NOW OR NEVER"])
def test_a_phrase_is_never_split_unattended(condition):
    assert [found.fix_is_certain for found in yumina.check_condition(condition)] == [False]


@pytest.mark.parametrize(
    ("variable", "settings", "is_certain"),
    [({}, {}, True), ({"aiAccess": "none"}, {}, False), ({}, {"variablesToAi": "none"}, False)],
)
def test_no_certain_fix_reveals_a_hidden_value(variable, settings, is_certain):
    world = world_of({"id": "killer", "type": "string", **variable}, settings=settings)
    found = yumina.check_template("{{Killer}} {{expr Killer}}", world=world)
    assert [(each.fix, each.fix_is_certain) for each in found] == [("killer", is_certain)] * 2


@pytest.mark.parametrize("opener", ["{{#if hp}}", "{{if hp = 5}}", "{{if HP > 1}}"])
def test_no_certain_fix_opens_a_block_that_prints_a_hidden_value(opener):
    world = world_of(
        {"id": "hp", "type": "number"}, {"id": "killer", "type": "string", "internal": True}
    )
    for inside, is_certain in (("{{expr upper(killer)}}", False), ("{{hp}}", True)):
        found = yumina.check_template(opener + inside + "{{/if}}", world=world)
        assert [each.fix_is_certain for each in found if each.fix] == [is_certain]


def test_no_suggestion_reverses_a_meaning():
    words = ["contains", "eq"]
    assert [nearest(each, words) for each in ("not_contains", "notContains", "contain")] == [
        None,
        None,
        "contains",
    ]


@pytest.mark.parametrize(
    ("written", "fix"),
    [
        ("【金币: +5】", "[金币: +5]"),
        ("【 金币：-5 】", "[金币：-5]"),
        ("【你的金币减少5】", None),
        ('【金币: push "a"】', None),
    ],
)
def test_a_write_in_other_brackets_has_a_fix_if_that_makes_it_apply(written, fix):
    gold = {"id": "gold", "name": "金币", "type": "number"}
    [found] = yumina.check_file(f"好。{written}", "reply", world_of(gold))
    assert (underlined([found], f"好。{written}"), found.fix) == ([written], fix)
    assert not found.fix_is_certain
    greeting = {"role": "greeting", "content": written + "【金币: +1{{roll::d6}}】"}
    source = json.dumps({"variables": [gold], "entries": [greeting]}, ensure_ascii=False)
    assert [each.fix for each in yumina.check_file(source, "world") if each.fix] == [fix] * bool(
        fix
    )
