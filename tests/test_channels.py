"""The other ways in which a reply writes: a JSON object, a tool call, reply rules, and staging."""

import json

import jsonschema
import pytest

import yumina
from tests.conftest import cli
from yumina import testing

STATUS = {"id": "s", "match": {"tag": "status"}, "hide": True, "to": [{"kind": "fields"}]}
DATA = {
    "variables": [
        {"id": "hp", "name": "体力", "type": "number", "defaultValue": 100},
        {"id": "place", "type": "string", "defaultValue": "pier"},
        {"id": "lit", "type": "boolean"},
        {"id": "bag", "type": "json", "defaultValue": ["rope"]},
        {"id": "npcs", "type": "json", "defaultValue": {"Dr. Wu": {"trust": 1}}},
        {"id": "level", "type": "number", "aiAccess": "read"},
        {"id": "secret", "type": "number", "internal": True},
    ],
    "audioTracks": [{"id": "rain"}],
    "sceneImages": [{"id": "dawn", "name": "First light", "scene": "At sunrise"}, {"id": "map"}],
    "backgrounds": [{"id": "pier"}],
    "entries": [
        {"content": "x", "alwaysSend": True, "role": "character", "name": name, "portrait": "a.png"}
        for name in ("Ines", "Bako")
    ],
}


def world_with(*rules, **more):
    return yumina.World.from_json(json.dumps(DATA | {"replyRules": rules} | more))


WORLD, RULED = world_with(), world_with(STATUS)


def change(id="hp", operation="subtract", value=5):
    return json.dumps({"variableId": id, "operation": operation, "value": value})


def read(text, world=WORLD):
    """The reply's story, effects and codes, once every way of parsing it has agreed."""
    reply = testing.check_reply(text, world)
    return reply.text, list(reply.effects), [each.code for each in reply.diagnostics]


HIT = yumina.Subtract("hp", 5)
BODY = f'"stateChanges": [{change()}]'


@pytest.mark.parametrize(
    ("text", "story", "effects", "codes"),
    [
        (f'{{"narrative": "a\\n\\"b\\" \\ud83d\\ude00", {BODY}}}', 'a\n"b" 😀', [HIT], []),
        (f'<think>x</think>\n```json\n{{{BODY}, "narrative": "a"}}\n```', "a", [HIT], []),
        (f'x</think>{{"narrative": "a", {BODY}}}', "a", [HIT], ["unopened-reasoning"]),
        (
            f'{{"narrative": "He said "run", and\nran.", {BODY}}}',
            'He said "run", and\nran.',
            [HIT],
            [],
        ),
        ('{"narrative": "a"}\n\nMore. [hp: -5]', "a\n\nMore.", [HIT], []),
        ('{"narrative": "a [hp: -5]"}', "a [hp: -5]", [], ["possible-directive"]),
        ('{"narrative": "[speaker: Bako]\\nHa."}', "Ha.", [yumina.SetSpeaker("Bako")], []),
        ('{"narrative": "a", "stateChanges": {"体力": 7}}', "a", [yumina.Set("hp", 7)], []),
        ('{"narrative": "a", "stateChanges": {"hp": 7', "a", [], ["invalid-patch"]),
        ('{"narrative": "a", "stateChanges": {"hp": +7}}', "a", [], ["invalid-directive"]),
        ('{"narrative": "You p\\u00', "You p", [], ["invalid-patch"]),
        ('{"narrative": "a", "stateCha', "a", [], ["invalid-patch"]),
        (f'{{{BODY}, "narrative": "You p', "You p", [HIT], ["invalid-patch"]),
        (
            f'{{"narrative": "a", "stateChanges": [{{"value" 1}}, {change()}]}}',
            "a",
            [HIT],
            ["invalid-patch"],
        ),
        (
            f'{{"narrative": "a", "stateChanges": [{change(value="5")}, {change(operation="x")}]}}',
            "a",
            [HIT],
            ["invalid-directive"],
        ),
        (f'{{"narrative": "a", "state_changes": [{change()}]}}', "a", [], ["invalid-patch"]),
        ('{"narrative": "a", "sceneImages": ["Dawn"]}', "a", [yumina.ShowImage("dawn")], []),
        (
            '{"narrative": "a", "audioEffects": '
            '[{"trackId": "rain", "action": "play", "volume": 0.5}]}',
            "a",
            [yumina.PlayAudio("rain"), yumina.SetVolume("rain", 0.5)],
            [],
        ),
        ('{"narrative": 5}', '{"narrative": 5}', [], ["possible-directive"]),
        ('It read {"narrative": "a"}', 'It read {"narrative": "a"}', [], ["possible-directive"]),
    ],
)
def test_a_reply_that_is_one_object(text, story, effects, codes):
    assert read(text) == (story, effects, codes)


def shown(text, world):
    stream = yumina.ReplyStream(world)
    return "".join(e.text for each in text for e in stream.feed(each) if e.kind == "text")


def test_an_object_streams_its_story():
    assert shown('{"narrative": "You slip.\\nIt hurts', WORLD) == "You slip.\nIt hurts"


def test_a_cut_off_object_can_be_continued():
    whole, chat = f'{{"narrative": "You slip and fall.", {BODY}}}', yumina.Chat(WORLD)
    for cut in range(16, len(whole)):
        chat.receive(whole[:cut])
        turn = chat.extend(whole[cut:])
        assert (turn.text, turn.effects, turn.diagnostics) == ("You slip and fall.", (HIT,), ())


@pytest.mark.parametrize(
    ("text", "story", "effects", "codes"),
    [
        (
            "[FACE: smile] [Speaker: Old Tom]\nHa.",
            "Ha.",
            [yumina.SetFace("smile"), yumina.SetSpeaker("Old Tom")],
            [],
        ),
        ("<think>x</think>\n**[speaker: Bako]**\nHa.", "Ha.", [yumina.SetSpeaker("Bako")], []),
        ("Ha. [speaker: Bako]", "Ha. [speaker: Bako]", [], []),
        (
            "a [image: first light] [bg: PIER]",
            "a",
            [yumina.ShowImage("dawn"), yumina.SetBackground("pier")],
            [],
        ),
        ("a [image: https://x.test/a.png]", "a [image: https://x.test/a.png]", [], []),
        ("a [image: dusk]", "a", [], ["unknown-id"]),
    ],
)
def test_speakers_and_pictures(text, story, effects, codes):
    assert read(text) == (story, effects, codes)


def test_a_variable_or_an_extension_keeps_its_name():
    world = world_with(
        variables=[{"id": "speaker", "type": "string"}, {"id": "bg", "type": "string"}]
    )
    assert read("[speaker: Bo] a [bg: x]", world)[1] == [
        yumina.Set("speaker", "Bo"),
        yumina.Set("bg", "x"),
    ]
    assert "[speaker: Ines]" not in yumina.Chat(world).prompt()[0]["content"]
    assert read("[image: dawn] a", world_with(sceneImages=[]))[0] == "[image: dawn] a"


def test_a_speaker_and_a_background_last():
    chat = yumina.Chat(WORLD)
    turn = chat.receive("[speaker: Bako] [face: grin]\nBako: Ha. [bg: pier]")
    assert (turn.speaker, turn.text, chat.state.background) == ("Bako", "Ha.", "pier")
    assert chat.prompt()[2]["content"] == "[speaker: Bako] [face: grin]\nHa.\n[bg: pier]"
    for again in (
        yumina.Chat.from_dict(chat.to_dict(), WORLD),
        yumina.Chat.from_records(chat.new_records(), WORLD),
    ):
        assert (again.turns, again.state.for_player()["background"]) == (chat.turns, "pier")
    assert chat.edit(turn, "Ha.").speaker is None
    assert chat.state.background is None


def test_with_one_portrait_the_history_has_the_name():
    chat = yumina.Chat(world_with(entries=DATA["entries"][:1]))
    chat.receive("[speaker: Ines]\nHa.")
    system, _, reply, _ = chat.prompt()
    assert ("[speaker:" in system["content"], reply["content"]) == (False, "Ines: Ha.")


def rule(match, *to, hide=True):
    return {"match": {"pattern": match}, "hide": hide, "to": to}


def to(id, op="set"):
    return {"kind": "variable", "variableId": id, "op": op}


@pytest.mark.parametrize(
    ("rules", "text", "story", "effects", "codes"),
    [
        (
            [STATUS],
            "a\n【status】- **体力**：1,200/9\nlit=是; rain: 2【/status】\nb [hp: -5]",
            "a\n\nb",
            [HIT, yumina.Set("hp", 1200), yumina.Set("lit", True)],
            [],
        ),
        (
            [STATUS],
            "a [status]hp: none | lit: maybe | hp: +5[/status]",
            "a",
            [],
            ["type-mismatch"] * 3,
        ),
        ([STATUS], "a <Status>rain: 2</Status>", "a <Status>rain: 2</Status>", [], []),
        ([STATUS], "a <status>rain: 2", "a <status>rain: 2", [], ["unclosed-block"]),
        ([STATUS | {"enabled": False}], "<status>x</status>", "<status>x</status>", [], []),
        (
            [rule(r"\((.+?)\)", to("bag"))],
            'a (map) b (["x"]) c',
            "a b c",
            [yumina.Push("bag", "map"), yumina.Set("bag", ["x"])],
            [],
        ),
        (
            [rule(r"@(\w+)|#(\d+)", to("place", "append"), hide=False)],
            "a #12 b",
            "a #12 b",
            [yumina.Append("place", "12")],
            [],
        ),
        (
            [rule("b+"), rule("ac", {"kind": "event"})],
            "x abbc y",
            "x y",
            [yumina.ReplyEvent("ac", "ac")],
            [],
        ),
        (
            [rule(r"[❤😀]\d+$", {"kind": "channel", "channel": "c"})],
            "😀1 a 😀23",
            "😀1 a",
            [yumina.ChannelText("c", "😀23")],
            [],
        ),
        ([rule("x*")], "axb", "ab", [], []),
    ],
)
def test_reply_rules(rules, text, story, effects, codes):
    assert read(text, world_with(*rules)) == (story, effects, codes)


def test_a_stream_holds_back_only_what_a_rule_could_hide():
    assert (
        shown("One <b>two</b> <status>hp: 1</status> three <stat", RULED) == "One <b>two</b> three"
    )
    world = world_with(rule(r"\(clue: (.+?)\)"))
    assert shown("One (two) (clue: a boot) three (clue: a", world) == "One (two) three"


def test_a_slow_pattern_is_given_up():
    reply = yumina.parse_reply("a" * 5000 + "!", world_with(rule(r"(a|aa)+$")))
    assert (len(reply.text), [each.code for each in reply.diagnostics]) == (5001, ["regex-timeout"])


def test_a_block_obeys_access_fires_rules_and_stays_out_of_the_history():
    crossing = {"type": "variable-crossed", "variableId": "hp", "threshold": 70}
    chat = yumina.Chat(world_with(STATUS, rules=[{"id": "low", "trigger": crossing}], entries=[]))
    turn = chat.receive("Ow. <status>hp: 62 | level: 9</status> [hp: -5] [lit: add 1]")
    assert (turn.fired, turn.state.variables["level"]) == (("low",), 0)
    assert "level" not in chat.repair_request()
    assert chat.amend("[lit: true]").state.variables["hp"] == 62
    assert chat.prompt()[2]["content"] == "Ow.\n[hp: -5] [lit: set true]"


@pytest.mark.parametrize(
    ("faulty", "pointer"),
    [
        (rule("(a"), "/0/match/pattern"),
        ({"match": {}}, "/0/match"),
        ({"match": {"tag": "think"}}, "/0/match/tag"),
        (rule("a", to("hq")), "/0/to/0/variableId"),
        (rule("a", {"kind": "feilds"}), "/0/to/0/kind"),
    ],
)
def test_a_faulty_reply_rule_is_placed(faulty, pointer):
    assert [each.pointer for each in world_with(faulty).faults] == [f"/replyRules{pointer}"]


def test_a_tool_call_is_attached():
    arguments = f'{{"stateChanges": [{change()}, {change("hp", "add", "x")}]}}'
    call = yumina.parse_tool_call(arguments, WORLD)
    [fault] = call.diagnostics
    assert (call.effects, arguments[fault.span.start : fault.span.end]) == ((HIT,), '"x"')
    for writes in (call, arguments, json.loads(arguments)):
        turn = yumina.Chat(WORLD).receive("Ow.", effects=writes)
        assert (turn.effects, len(turn.diagnostics)) == ((HIT,), 1)


@pytest.mark.parametrize(
    "arguments", ["[]", "nothing", "{} x", '{"stateChanges": [{"vari', '{"hp": 5}']
)
def test_arguments_of_another_shape_are_reported(arguments):
    call = yumina.parse_tool_call(arguments, WORLD)
    assert (call.effects, [each.code for each in call.diagnostics]) == ((), ["invalid-patch"])


@pytest.mark.parametrize("style", ["brackets", "patch", "object", "tool", "status", "none"])
def test_each_style_is_taught_and_its_history_reads_back(style):
    chat = yumina.Chat(RULED)
    turn = chat.receive("[speaker: Ines]\nOw. [hp: -5] [image: map]")
    system, _, past, _ = chat.prompt(writes=style)
    assert "secret" not in system["content"]
    again = yumina.parse_reply(past["content"], RULED)
    kept = turn.effects[:1] if style in ("tool", "none") else turn.effects
    assert (again.text, again.effects, again.diagnostics) == ("Ow.", kept, ())
    taught = world_with(STATUS, settings={"writes": style})
    assert yumina.Chat(taught).prompt()[0] == system


def test_a_second_model_is_asked_for_the_writes():
    chat = yumina.Chat(WORLD)
    chat.say("I jump.")
    chat.receive("You land badly. [lit: true]")
    system, *examples, user = chat.prompt(purpose="extract")
    assert "[No changes]" in [each["content"] for each in examples]
    assert system["content"].startswith("You keep the records")
    assert "lit: false" in system["content"]
    for part in ("I jump.", "You land badly.", "leave them out: [lit: set true]"):
        assert part in user["content"]
    assert chat.attach("[hp: -5]").state.variables["hp"] == 95


def test_the_schemas_name_only_what_may_be_written(tmp_path):
    tool, reply = yumina.json_schemas(WORLD)
    assert not any(name in json.dumps(reply) for name in ("level", "secret"))
    good = {"variableId": 'npcs["Dr. Wu"].trust', "operation": "add", "value": 2}
    arguments = {"stateChanges": [good], "audioEffects": [], "sceneImages": [], "background": None}
    jsonschema.validate(arguments, tool)
    assert yumina.parse_tool_call(arguments, WORLD).effects == (
        yumina.Add(["npcs", "Dr. Wu", "trust"], 2),
    )
    (path := tmp_path / "world.json").write_text(WORLD.source, encoding="utf-8")
    printed, _ = cli("grammar", path, "--format", "json-schema")
    assert json.loads(printed) == {"tool": tool, "reply": reply}


def test_the_editor_and_the_lints_know_pictures():
    assert [each.text for each in yumina.complete("[image: ", 8, "reply", WORLD)] == ["dawn", "map"]
    [fault] = yumina.check_template("Write [image: dwan].", world=WORLD)
    assert (fault.code, fault.help) == ("unknown-id", "did you mean `dawn`?")


def test_a_tag_whose_value_is_a_comma_prints_as_it_was_read():
    world = yumina.World()
    effects = yumina.parse_reply("[speaker: ,] Hello.", world).effects
    assert yumina.print_effects(effects, world) == "[speaker: ,]"


@pytest.mark.parametrize(
    "block",
    [
        '{"enemy": {"hp": 5}}',
        '{"enemies": [{"stats": {"hp": 5}}]}',
        'enemy: {"hp": 5}',
        'enemies: [{"hp": 5}]',
    ],
)
def test_a_variable_under_an_unknown_key_of_a_status_block_is_reported(block):
    reply = yumina.parse_reply(f"Hello.\n<status>{block}</status>", RULED)
    assert reply.effects == ()
    assert [each.code for each in reply.diagnostics] == ["invalid-directive"]
