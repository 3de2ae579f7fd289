"""What is valid, but is not what its author meant."""

import json
import random
from itertools import combinations, product

import pytest

import yumina
from tests.conformance import expect_diagnostics, world_for
from tests.conftest import WORLD, codes, faults_of, library_of, library_text, said, underlined
from yumina.check.fixes import fix_text
from yumina.fuzzing.cases import cases_in

VARIABLES = [
    *json.loads(WORLD.source)["variables"],
    {"id": "killer", "type": "string", "aiAccess": "none"},
    {"id": "体力", "type": "number"},
    {"id": "party", "type": "json", "defaultValue": [{"name": "Mira"}]},
]


def world_text(**fields):
    data = {"variables": VARIABLES, "audioTracks": [{"id": "storm"}], **fields}
    return json.dumps(data, ensure_ascii=False)


GAME = yumina.World.from_json(world_text())


def check(source):
    return yumina.check_template(source, world=GAME)


def check_world(**fields):
    source = world_text(**fields)
    return underlined(yumina.check_file(source, "world"), source)


def when(variable, operator, value):
    return {"variableId": variable, "operator": operator, "value": value}


@pytest.mark.parametrize("case", cases_in("lint"), ids=lambda case: case["id"])
def test_case(case):
    source = case["lint"]
    if case.get("condition"):
        found = yumina.check_condition(source)
    else:
        found = yumina.check_template(source, world=world_for(case))
    expect_diagnostics(case, found, source)
    if "fixed" in case:
        [fault] = found
        assert source[: fault.span.start] + fault.fix + source[fault.span.end :] == case["fixed"]


@pytest.mark.parametrize(
    ("source", "fixed"),
    [
        ("{｛char｝}和{{user｝｝，｛｛gold｝｝", "{{char}}和{{user}}，{{gold}}"),
        ("<USER>: hi\n<BOT>: {User}!", "{{user}}: hi\n{{char}}: {{user}}!"),
        ("{{pick:a, b}} {{roll:d6}}", "{{pick::a::b}} {{roll::d6}}"),
        ("{{getvar:生命值}} {{getglobalvar::stats.rank}}", "{{health}} {{stats.rank}}"),
        ("{{if {{roll:d6}} > 3}}a{{/if}}", "{{if {{roll::d6}} > 3}}a{{/if}}"),
    ],
)
def test_another_tool_s_spelling_is_fixed(source, fixed):
    assert fix_text(source, check)[0] == fixed
    assert check(fixed) == []


@pytest.mark.parametrize(
    ("source", "fix"),
    [
        ("Never write `{user}`.", "{{user}}"),
        ('Never write "<USER>".', "{{user}}"),
        ("{user}: {message}", "{{user}}"),
        ("<USER> gives <ITEM>", "{{user}}"),
        ("${user}", "{{user}}"),
        ("<char>笑了", "{{char}}"),
        ("Gold: {gold}", "{{gold}}"),
        ("｛｛killer｝｝", "{{killer}}"),
        ("{{getvar::killer}}", "{{killer}}"),
        ("{{getvar::time}}", "{{time}}"),
        ("{{random::晴，雨}}", "{{random::晴::雨}}"),
        ("{{random：你好，世界}}", "{{random::你好::世界}}"),
        ("{{random:1,100}}", "{{random::1::100}}"),
        ("{{pick one, any one}}", "{{pick::one::any one}}"),
        ("{{random::a}}", None),
        ("{% if a %}", None),
    ],
)
def test_a_spelling_that_may_be_meant_is_not_fixed_unattended(source, fix):
    assert [(each.fix, each.fix_is_certain) for each in check(source)] == [(fix, False)]


def test_a_spelling_keeps_the_errors_that_refuse_a_library():
    for template, wanted in [
        ("{{random:a,b}}", ["error"]),
        ("{{random::{{Match1}},b}}", ["warning", "error"]),
        ("<USER>", ["warning"]),
    ]:
        found = yumina.check_file(library_text({"template": template}), "library")
        assert [each.severity for each in found] == wanted


@pytest.mark.parametrize(
    ("source", "at"),
    [
        ("{{if hasKey or 0 > health}}{{/if}}", "0 > health"),
        ("{{if health in [50, 101]}}{{/if}}", "101"),
        ("{{if {{roll::2d6+1}} < 3}}{{/if}}", "{{roll::2d6+1}} < 3"),
        ("{{if gold > 7 and gold < 3}}{{/if}}", "gold > 7 and gold < 3"),
        ('{{if log != "a" or log != "b"}}{{/if}}', 'log != "a" or log != "b"'),
        ("{{if gold > 5}}{{if gold < 2}}{{/if}}{{/if}}", "gold < 2"),
        ("{{if gold > 3 and log}}{{else if log and gold > 8}}{{/if}}", "log and gold > 8"),
        ("{{if hasKey}}{{else if hasKey == false}}{{else}}{{/if}}", "{{else}}"),
        ("{{if len(party) > 1}}{{else if len(party) > 3}}{{/if}}", "len(party) > 3"),
        ("{{when health}}{{case < 50}}{{case < 10}}{{/when}}", "< 10"),
        ('{{when 心情}}{{case "喜", "怒"}}{{case "怒"}}{{/when}}', '"怒"'),
        ("{{expr gold > 3 ? 1 : gold > 8 ? 2 : 3}}", "gold > 8"),
        ('{{expr hasKey ? "hi {{user}}" : ""}}', '"hi {{user}}"'),
        ("{{gameState.fire.affinity}}", "fire"),
        ("{{expr gameState.factions.affinity}}", "affinity"),
        ('{{expr "by " + killer}}', "killer"),
        ("{{expr hasKey ? killer : 0}}", "killer"),
        ("{{random::a::{{expr stats[killer]}}}}", "killer"),
        ("Write [mana: +N].", "mana"),
        ("[gold: -5, mp: add {{roll::d6}}]", "mp"),
        ("[helth: 5]", "helth"),
        ("写【好感：set 高】", "好感"),
        ("[gameState.fire.affinity: +1]", "fire"),
        ("[audio: strom play]", "strom"),
        ('[{"op": "delta", "path": "/mana", "value": 1}]', "mana"),
    ],
)
def test_what_never_works_is_underlined_once(source, at):
    found = check(source)
    assert (underlined(found, source), found[0].severity) == ([at], "warning")


@pytest.mark.parametrize(
    "source",
    [
        "<user>\nhello\n</user> <USER>a</USER> {time} {{{char}}} 5 <% 6",
        '{{// {user} <USER> [mana: +1]}}{{expr "{{user}} {user}"}}',
        "{{random::a, b::c}}",
        "{{if false}}off{{/if}}{{if health >= 100}}{{else if health <= 0}}{{else}}{{/if}}",
        "{{if stats.x > 1}}{{else if stats.x <= 1}}{{else}}absent{{/if}}",
        "{{if {{roll::d6}} > 3}}{{else if {{roll::d6}} > 4}}{{/if}}",
        "{{if gold > 5}}{{/if}}{{if gold > 8}}{{/if}}",
        "{{gameState.factions.water}} {{expr default(gameState.fire, 0)}}",
        '{{if killer}}a{{/if}}{{expr killer == "x" ? 1 : 2}}',
        "[Setting: a cave] [Day: 3] [OOC: set the scene — slowly] [当前地点：村庄] [Tone: *dry*]",
        "[variableId: add 1] [变量名: set 值] [audio: trackId play] [生命值: -5] [Enemy HP: -N]",
    ],
)
def test_what_may_be_meant_is_not_reported(source):
    assert check(source) == []


@pytest.mark.parametrize(
    ("source", "fix"),
    [
        ("{{休力}}", "体力"),
        ("{{情心}}", "心情"),
        ("{{天空}}", None),
        ("{{rank}}", "stats.rank"),
        ("{{gameState.affinity}}", "factions.fire.affinity"),
        ('{{if "{{char}}" == log}}{{/if}}', "char"),
    ],
)
def test_what_was_meant_is_offered(source, fix):
    assert [(each.fix, each.fix_is_certain) for each in check(source)] == [(fix, False)]


def test_a_branch_that_is_reported_is_never_taken():
    rng, reported = random.Random(1), 0
    states = [
        yumina.State.from_values({"health": health, "hasKey": key, "stats": {"x": x}})
        for health, key, x in product((0, 25, 50, 75, 100), (True, False), (None, 0, 50, 60, 100))
    ]

    def test(depth):
        if depth and rng.random() < 0.6:
            parts = rng.choice([" and ", " or "]).join(test(depth - 1) for _ in range(2))
            return rng.choice(["", "not "]) + f"({parts})"
        operator = rng.choice(["<", "<=", "==", "!=", ">=", ">"])
        compared = f"{rng.choice(['health', 'stats.x'])} {operator} {rng.choice([0, 50, 100])}"
        return rng.choice([compared, compared, "hasKey", "hasKey != false"])

    for _ in range(300):
        source = "{{if " + "}}.{{else if ".join(test(2) for _ in range(4)) + "}}.{{/if}}"
        for found in check(source):
            if "never reached" in found.message:
                marked = source[: found.span.end] + source[found.span.end :].replace(
                    "}}.", "}}!", 1
                )
                template, reported = yumina.compile_template(marked), reported + 1
                assert "!" not in {template.render(yumina.Context(state=s)) for s in states}, marked
    assert reported > 100


@pytest.mark.parametrize(
    ("condition", "at"),
    [
        ("Rain & !(rain | fog)", ["Rain & !(rain | fog)"]),
        ("sun | 下雨天 & !雨", ["下雨天 & !雨"]),
        ("word(cat) & !cat", ["word(cat) & !cat"]),
        ("(a | b) & !a & !b", ["(a | b) & !a & !b"]),
        ("cat & !word(cat)", []),
        ("(a | b) & !a", []),
        ('"{{char}}" & \bcat\b', ['"{{char}}"', "\bcat\b"]),
        ("| a | (b & & c", ["|", "(", "&"]),
        ('去(海边)了 | "" | 风，雨 |', ["(", '""', "风，雨", "|"]),
        ('a) | "b', [")", '"']),
    ],
)
def test_a_condition_reports_all_of_its_faults(condition, at):
    assert underlined(yumina.check_condition(condition), condition) == at


def test_a_regex_reports_all_of_its_faults():
    source = "a)\bb\b{{user}}("
    found = yumina.check_condition(source, "regex")
    assert underlined(found, source) == [")", "\bb\b", "{{user}}", "("]


def test_a_part_of_a_condition_that_is_reported_never_fires():
    rng, reported = random.Random(1), 0
    terms = ["a", "ab", "word(a)", "a b", "word(a b)", "猫", "黑猫"]
    texts = [
        "-".join(each) for each in combinations(["a", "ab", "xa bx", "a b", "猫", "黑猫", "z"], 2)
    ]

    def condition(depth):
        if not depth or rng.random() < 0.2:
            return rng.choice(["", "!"]) + rng.choice(terms)
        parts = rng.choice([" & ", " | "]).join(condition(depth - 1) for _ in range(3))
        return rng.choice(["", "!"]) + f"({parts})"

    for source in (condition(2) for _ in range(150)):
        for part in underlined(yumina.check_condition(source), source):
            library = library_of({"conditionType": "plainText", "condition": part})
            assert not any(library.evaluate(said(text)) for text in texts), part
            reported += 1
    assert reported > 30


@pytest.mark.parametrize(
    ("entry", "at"),
    [
        ({"conditions": [when("hasKey", "eq", "是")]}, ['"是"']),
        ({"conditions": [when("location", "gt", 3)]}, ["3"]),
        ({"conditions": [when("stats.rank", "contains", "a")]}, ['"a"']),
        ({"conditions": [when("party", "contains", "Mira")]}, ['"Mira"']),
        ({"conditions": [{"variableId": "gold", "operator": "gt"}]}, ["{"]),
        ({"conditions": [when("gold", "eq", 0) | {"valueRef": "hasKey"}]}, ['"hasKey"']),
        ({"conditions": [when("log", "eq", "{{user}}")]}, ['"{{user}}"']),
        ({"conditions": [when("hasKey", "eq", "true"), when("gold", "gt", "5")]}, []),
        ({"keywords": ["{{char}}", "/\bcat\b/"]}, ["{{char}}", "\\bcat\\b"]),
        (
            {"keywords": ["黑龙"], "secondaryKeywords": ["龙"], "secondaryKeywordLogic": "NOT_ANY"},
            ["["],
        ),
        (
            {"keywords": ["龙"], "secondaryKeywords": ["黑龙"], "secondaryKeywordLogic": "NOT_ANY"},
            [],
        ),
        ({"role": "greeting", "content": "<USER> [mana: +1]"}, ["<USER>", "mana"]),
        ({"alwaysSend": True, "audience": "player", "content": "{{killer}}"}, []),
    ],
)
def test_an_entry_of_a_world(entry, at):
    assert check_world(entries=[entry]) == at


@pytest.mark.parametrize(
    ("conditions", "logic", "at"),
    [
        ([when("health", "gt", 100)], "any", ["100"]),
        ([when("gold", "gt", 8), when("gold", "lt", 2)], "all", ["["]),
        ([when("gold", "gt", 8), when("gold", "lt", 2)], "any", []),
        ([when("gameState.fire.affinity", "gt", 1)], "all", ["fire"]),
    ],
)
def test_conditions_are_judged_alike_wherever_they_stand(conditions, logic, at):
    gate = {"conditions": conditions, "conditionLogic": logic}
    activation = {"activation": {"mode": "conditions", **gate}}
    for fields in (
        {"entries": [gate]},
        {"rules": [{"trigger": {"type": "every-turn"}, **gate}]},
        {"reactions": [{"when": {"eventType": "x"}, **gate}]},
        {"worldbooks": [{"id": "b", **activation}]},
        {"variables": [*VARIABLES, {"id": "v", "type": "number", **activation}]},
    ):
        assert check_world(**fields) == at


def test_thresholds_paths_repeated_ids_and_behavior_rules_are_linted():
    crossing = {"variableId": "health", "threshold": 0, "direction": "drops-below"}
    match = {key: {"operator": "eq", "value": value} for key, value in crossing.items()}
    write = {"type": "set", "path": "gameState.fire.affinity", "value": 1}
    assert check_world(rules=[{"trigger": {"type": "variable-crossed", **crossing}}]) == ["0"]
    assert check_world(
        reactions=[{"when": {"eventType": "state:crossed", "match": match}, "then": [write]}]
    ) == ["0", "fire"]
    assert check_world(entries=[{"id": "a"}, {"id": "b"}, {"id": "a"}, {}, {}]) == ['"a"']
    rules = {"id": "hp", "type": "number", "behaviorRules": "{user}: [ph: -N] [hp: -N]"}
    assert check_world(variables=[rules]) == ["{user}", "ph"]


def test_json_backspaces_are_fixed_in_the_file():
    source = library_text({"conditionType": "regex", "condition": "\bcat\b"})
    fixed, _ = fix_text(source, lambda text: yumina.check_file(text, "library"))
    assert yumina.InjectionLibrary.from_json(fixed).entries[0].condition == r"\bcat\b"
    assert codes(yumina.InjectionLibrary.from_json(source).diagnostics) == ["suspicious-condition"]


def test_loading_lists_every_fault_of_a_condition():
    assert len(faults_of(library_of, {"conditionType": "plainText", "condition": "| a &"})) == 2
