"""The example package, whose extensions must reach every tool."""

import json
import pickle
import shutil
import subprocess
import sys

import attrs
import pytest
from yumina_tavern import language
from yumina_tavern.dice import Clamp, Roll
from yumina_tavern.scenes import Scene

import yumina
from tests.conftest import (
    ENVIRONMENT,
    LIGHTHOUSE,
    ROOT,
    cli_json,
    codes,
    faults_of,
    library_text,
    said,
    underlined,
)
from yumina import testing
from yumina.editor.completion import Completer
from yumina.editor.regions import regions
from yumina.editor.symbols import Symbols

PACKAGE = ROOT / "examples" / "tavern"
GAME = yumina.World.load(LIGHTHOUSE / "world.json", language)
ASSIGN = "<UpdateVariable>_.assign('bag', 'rope'); // found</UpdateVariable>"
REPLY = f"In. [hp: clamp 0..50] [gold: roll 2d6+1, hp: -1] [scene: tavern fade 2s]{ASSIGN}"


def render(source, world=GAME, **values):
    """The text and the faults' codes. Later renders run generated code, and must agree."""
    template, found = yumina.compile_template(source, language=world.language), []
    state = world.initial_state()
    context = world.context(state=attrs.evolve(state, variables={**state.variables, **values}))
    text = template.render(context, found.append)
    assert {template.render(context, lambda _: None) for _ in ("walked", "generated")} == {text}
    return text, codes([*template.diagnostics, *found])


def with_more(**additions):
    return attrs.evolve(GAME, language=language | yumina.Language(**additions))


def test_each_extension_is_short_and_uses_only_public_names():
    for path in (PACKAGE / "yumina_tavern").glob("*.py"):
        source = path.read_text(encoding="utf-8")
        assert len([line for line in source.splitlines() if line.strip()]) < 30
        assert "from yumina." not in source
        assert "import re" not in source


def test_it_installs_and_the_command_line_loads_it(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "source")
    install = ["install", "--no-deps", "--no-build-isolation", "--no-index", "--target"]
    command = [sys.executable, "-m", "pip", *install, tmp_path / "site", copy]
    # pip runs other tools to learn their versions, and some of them write into the home folder.
    subprocess.run(command, check=True, env=ENVIRONMENT | {"HOME": str(tmp_path)})
    options = "--language", "yumina_tavern:language", "--world", LIGHTHOUSE / "world.json"
    parsed = cli_json("parse", *options, stdin=REPLY, PYTHONPATH=str(tmp_path / "site"))
    ops = [effect["op"] for effect in parsed["effects"]]
    assert ops == ["clamp", "roll", "subtract", "scene", "push"]


def test_replies_parse_stream_and_print():
    reply = testing.check_reply(REPLY, GAME)
    assert (reply.text, reply.diagnostics) == ("In.", ())
    assert reply.effects[:2] == (Clamp("hp", [0, 50]), Roll("gold", [2, 6, 1]))
    assert reply.effects[3:] == (Scene("tavern", 2), yumina.Push("bag", "rope"))
    assert yumina.print_effects(reply.effects[:4], language) == (
        "[hp: clamp 0..50] [gold: roll 2d6+1] [hp: -1] [scene: tavern fade 2s]"
    )
    printed = yumina.parse_reply_tree(REPLY, GAME).to_source()
    assert yumina.parse_reply(printed, GAME).effects == reply.effects


@pytest.mark.parametrize(
    ("source", "message", "at"),
    [
        ("[hp: clamp 0.5]", "expected `..`, found `]`", "]"),
        ("[hp: roll 2d]", "expected a number, found `]`", "]"),
        ("[hp: clamp]", "expected a number, found `]`", "]"),
        ("[scene: inn fade soon]", "expected a number, found `soon`", "soon"),
        ("<UpdateVariable>_.assign('bag')</UpdateVariable>", "expected `,`, found `)`", ")"),
        ("[culprit: set 1]", "`culprit` is a secret", "culprit"),
    ],
)
def test_a_fault_in_a_reply_has_its_place(source, message, at):
    reply = testing.check_reply(f"A {source} B [hp: -1]", GAME)
    assert [found.message for found in reply.diagnostics] == [message]
    assert (underlined(reply.diagnostics, reply.source), len(reply.effects)) == ([at], 1)


def test_words_that_only_look_like_additions_stay_text():
    reply = testing.check_reply("[location: roll call] [Scene: a dark forest]", GAME)
    assert (reply.text, reply.effects) == (
        "[Scene: a dark forest]",
        (yumina.Set("location", "roll call"),),
    )


@pytest.mark.parametrize(
    "source",
    [
        "[coins: +5]",
        '<JSONPatch>[{"op": "delta", "path": "/coins", "value": 5}]</JSONPatch>',
        "<UpdateVariable>_.add('coins', 5)</UpdateVariable>",
    ],
)
def test_a_pass_rewrites_a_path_in_any_spelling(source):
    assert testing.check_reply(source, GAME).effects == (yumina.Add("gold", 5),)


def test_dice_follow_the_seed_and_the_turn():
    def golds(seed):
        chat = yumina.Chat(GAME, seed=seed)
        return [chat.receive("[gold: roll 3d1000]").state.variables["gold"] for _ in range(3)]

    assert golds(1) == golds(1) != golds(2)
    assert len(set(golds(1))) == 3


def test_a_tag_s_state_is_saved_rewound_pickled_and_read():
    chat = yumina.Chat(GAME, seed=3)
    chat.receive(REPLY)
    chat.receive("Out. [scene: pier] [scene.name: set 'x']")
    assert codes(chat.turns[-1].diagnostics) == ["unknown-variable"]
    template = yumina.compile_template("{{scene.name}} {{scene.fade}}", language=language)
    saved = json.loads(json.dumps(chat.to_dict()))
    plain = attrs.evolve(GAME, language=yumina.Language())
    for again in (pickle.loads(pickle.dumps(chat)), yumina.Chat.from_dict(saved, plain)):
        assert again.to_dict() == saved
        assert template.render(again.context()) == "pier 0"
        again.rewind()
        assert template.render(again.context()) == "tavern 2"
    assert yumina.check_template("{{scene.name}}", world=GAME) == []


def test_a_save_from_before_the_extension_gains_its_state():
    chat = yumina.Chat.load(ROOT / "tests" / "fixtures" / "save-format-2.json", GAME)
    assert chat.state.variables["scene"] == {"name": "", "fade": 0}


def test_a_tag_never_writes_a_world_s_variable_of_the_same_name():
    world = yumina.World(variables=[yumina.Variable("scene", type="string")], language=language)
    outcome = world.initial_state().apply([Scene("inn")])
    assert (outcome.state.variables["scene"], codes(outcome.diagnostics)) == ("", ["read-only"])


def test_the_guide_teaches_each_addition_from_its_help():
    guide = yumina.Chat(GAME).prompt()[0]["content"]
    assert (
        "- [id: clamp 2..6] Keep a number in a range.\n"
        "- [id: roll 2d6+10] Set it by dice.\n"
        "- [scene: name fade 2s] Change the backdrop.\n"
        '- <UpdateVariable>_.assign("path", "text")</UpdateVariable> Add an item to a list.'
    ) in guide


@pytest.mark.parametrize(
    ("source", "text", "faults"),
    [
        ("{{each bag as item}}{{index}}.{{item}} {{/each}}", "1.a 2.b ", []),
        ("<<each bag as time>>{{time}}<</each>>", "ab", []),
        (
            "{{each bag as x}}{{each [1, 2] as y}}{{x}}{{y}}{{/each}}{{index}}{{/each}}",
            "a1a21b1b22",
            [],
        ),
        ("{{each bag as gold}}{{if gold == 'b'}}!{{/if}}{{/each}}{{gold}}", "!30", []),
        ("{{each [] as x}}a{{else}}none{{/each}}", "none", []),
        ("A\n{{each bag as x}}\n- {{x}}\n{{/each}}\nB", "A\n- a\n- b\nB", []),
        ("{{each bag as x}}{{/each}}{{x}}", "{{x}}", ["unknown-variable"]),
        ("a{{each gold as x}}SECRET{{else}}SECRET{{/each}}b", "ab", ["evaluation-error"]),
        ("a{{each ghost as x}}SECRET{{else}}SECRET{{/each}}b", "ab", ["unknown-variable"]),
        ("a{{each bag}}SECRET{{else}}SECRET{{/each}}b", "ab", ["invalid-template"]),
        ("a{{each bag + as x}}SECRET{{/each}}b", "ab", ["invalid-template"]),
        ("a{{each bag as x}}SECRET", "a", ["unclosed-block"]),
        ("a{{nope::{{each [] as x}}SECRET{{/each}}}}b", "ab", ["unknown-macro"]),
        ("a{{/each}}", "a{{/each}}", ["invalid-template"]),
        ("{{expr 'ab' | upper}} {{expr gold / 7 | round(1) | abs}}", "AB 4.3", []),
        ("{{expr gold > 1 ? 'a' : 'b' | upper}} {{expr false || true}}", "A true", []),
        ("{{expr ghost | default('none')}}", "none", []),
        ("{{expr gold | uper}}", "{{expr gold | uper}}", ["invalid-template"]),
        ("{{expr gold | }}", "{{expr gold | }}", ["invalid-template"]),
        (
            "a{{culprit}}{{if culprit}}SECRET{{else}}SECRET{{/if}}b",
            "ab",
            ["forbidden-variable"] * 2,
        ),
    ],
)
def test_templates(source, text, faults):
    assert render(source, bag=["a", "b"], culprit="SECRET") == (text, faults)
    testing.check_template(source, GAME)


@pytest.mark.parametrize(
    ("level", "source", "value"),
    [
        ("sign", "-2 ~ 3 * 2", "6"),
        ("*", "2 * 2 ~ 3 + 1", "5"),
        ("+", "1 + 2 ~ 1 + 1 == 3", "true"),
        ("or", "false or false ~ 2", "2"),
    ],
)
def test_an_operator_binds_where_it_says(level, source, value):
    world = with_more(operators=[yumina.Infix("~", max, looser_than=level)])
    assert render("{{expr " + source + "}}", world) == (value, [])
    testing.check_template("{{expr (" + source + ") ~ (1 ~ 2) | abs}}", world)


@pytest.mark.parametrize("body", ["", "x" * 100])
def test_nested_blocks_stop_at_a_limit(body):
    source = "{{each bag as a}}" * 3 + body + "{{/each}}" * 3
    assert codes(faults_of(render, source, bag=list(range(1000)))) == ["limit-exceeded"]


@pytest.mark.parametrize("given", [5, [5], [{"other": 1}], [{"x": 1}, {"x": object()}]])
def test_a_block_that_returns_nonsense_costs_only_itself(given):
    world = with_more(blocks=[yumina.Block("b", "start: LOCAL", lambda name: given)])
    text, faults = render("a{{b x}}{{x}}{{/b}}c", world)
    assert (text, len(faults)) == ("ac", 1)


@pytest.mark.parametrize("visit", [lambda self, node: 1 / 0, lambda self, node: "x"])
def test_a_pass_that_fails_costs_only_its_write_or_tag(visit):
    members = {"variables": ["hp"], "visit_VariablePath": visit, "visit_Lookup": visit}
    world = with_more(passes=[type("Bad", (yumina.Pass,), members)])
    reply = yumina.parse_reply("[hp: -1] [gold: +1]", world)
    assert (reply.effects, codes(reply.diagnostics)) == (
        (yumina.Add("gold", 1),),
        ["extension-error"],
    )
    assert render("a{{expr hp}}{{gold}}", world) == ("a30", ["extension-error"])


def test_a_pass_that_removes_a_path_removes_the_whole_write():
    def visit(self, node):
        return None if node.segments == ("gold",) else node

    world = with_more(passes=[type("Drop", (yumina.Pass,), {"visit_VariablePath": visit})])
    assert yumina.parse_reply("[hp: -1, gold: -9] [hp: -2]", world).effects == (
        yumina.Subtract("hp", 2),
    )


def test_a_block_s_local_names_are_not_taken_for_variables():
    source = "{{each bag as item}}{{item}} {{itme}} {{expr index | upper}}{{/each}}"
    assert underlined(yumina.check_template(source, world=GAME), source) == ["itme"]
    template = yumina.compile_template(source, language=language)
    assert pickle.loads(pickle.dumps(template)).variables == ("bag", "itme")


def fires(condition, *texts, language=language):
    entry = {"conditionType": "plainText", "condition": condition}
    library = pickle.loads(
        pickle.dumps(yumina.InjectionLibrary.from_json(library_text(entry), language))
    )
    context, found = said(*texts), []
    [explained] = library.explain(context, lambda _: None)
    assert (explained.status == "fired") == bool(library.evaluate(context, found.append))
    return explained.status == "fired", codes(found)


@pytest.mark.parametrize(
    ("condition", "texts", "holds"),
    [
        ("near(rain, night, 20)", ["The Night brought RAIN."], True),
        ("near(rain, night, 3)", ["The night brought rain."], False),
        ("near(rain, night, 20)", ["rain", "night"], False),
        ('storm | NEAR（"雨，", 夜, 2） & !day', ["雨，深夜"], True),
        ("!near(rain, night, 20)", ["dry"], True),
        ("nearby", ["nearby"], True),
    ],
)
def test_a_match_function(condition, texts, holds):
    assert fires(condition, *texts) == (holds, [])
    testing.check_condition(condition, language=language)


def test_a_faulty_call_is_refused_and_a_failing_one_does_not_fire():
    [found] = yumina.check_condition("near(rain, night, far)", language=language)
    assert (found.code, found.message) == ("invalid-match", "expected a number, found `far`")
    broken = yumina.Language(match_functions=[yumina.MatchFunction("f", "start: TERM", divmod)])
    assert fires("!f(a)", "b", language=broken) == (False, ["extension-error"])


CONDITION = '{"promptInjectionEntries": [{"conditionType": "plainText", "condition": "'


@pytest.mark.parametrize(
    ("kind", "text", "offered"),
    [
        ("reply", "[hp: cl", "clamp"),
        ("reply", "[sc", "scene"),
        ("reply", "[scene: inn f", "fade"),
        ("reply", "<UpdateVariable>_.as", "assign"),
        ("template", "{{ea", "each"),
        ("template", "{{each bag a", "as"),
        ("template", "{{each bag as item}}{{it", "item"),
        ("template", "{{each bag as item}}{{/e", "/each"),
        ("template", "{{scene.n", "name"),
        ("template", "{{expr hp | up", "upper"),
        ("library", CONDITION + "a & ne", "near"),
    ],
)
def test_completion(kind, text, offered):
    [region] = regions(text, kind)
    _, found = Completer(GAME.schema, language).complete(region, len(region.text))
    assert offered in [each.text for each in found]


@pytest.mark.parametrize(
    ("kind", "text", "word", "token", "help"),
    [
        ("reply", REPLY, "clamp", "keyword", "Keep a number"),
        ("reply", REPLY, "50", "number", ""),
        ("reply", REPLY, "scene", "macro", "Change the backdrop"),
        ("reply", REPLY, "_.assign", "function", "Add an item"),
        ("template", "{{each bag as x}}{{/each}}", "each", "keyword", "Renders its body"),
        ("template", "{{each bag as x}}{{/each}}", "as", "keyword", ""),
        ("template", "{{expr hp | upper}}", "|", "operator", "Passes a value"),
        ("template", "{{expr hp | upper}}", "upper", "function", "upper case"),
        ("template", "{{each bag as hp}}{{/each}}", "hp", "parameter", "its block"),
        ("template", "{{each bag as x}}{{index}}", "index", "parameter", "its block"),
        ("template", "{{scene.name}}", "scene", "variable", "On stage"),
        ("library", CONDITION + 'a & near(b, c, 1)"}', "near", "function", "Two terms"),
    ],
)
def test_tokens_and_hovers(kind, text, word, token, help):
    [region] = regions(text, kind)
    symbols = Symbols(GAME.schema, language).of(region)
    symbol = next(each for each in symbols if region.text[each.span.start : each.span.end] == word)
    assert symbol.kind == token
    assert help in (symbol.help or "")
