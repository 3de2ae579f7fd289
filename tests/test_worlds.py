"""Worlds built in code, and world files as editors of every age have saved them."""

import base64
import json
import pickle
import zlib
from contextlib import suppress

import attrs
import pytest

import yumina
from tests.conftest import (
    GAME,
    WORLD,
    cli,
    cli_json,
    codes,
    faults_of,
    library_text,
    picture,
    sent,
    underlined,
    world_of,
)
from yumina.chat.replay import replay_chat
from yumina.chat.transcript import read_chat
from yumina.check.kinds import detect_kind
from yumina.syntax import limits
from yumina.world.exports import world_text


def test_a_world_built_in_code_plays_and_is_written_back():
    world = yumina.World(
        name="Pier",
        variables=[
            yumina.Variable("hp", type="number", default=500, maximum=9),
            yumina.Variable("j", default="[1]"),
        ],
        tracks=[yumina.Track("rain")],
        entries=[yumina.Entry("Hurt {{nope}}", conditions=[yumina.Condition("hp", "lt", 9)])],
        bindings=[{"slotId": "slot", "entryId": "e"}],
    )
    chat, found = yumina.Chat(world), []
    chat.receive("[hp: -1]")
    assert "Hurt {{nope}}" in chat.prompt(report=found.append)[-1]["content"]
    assert [(d.pointer, d.span, d.file) for d in found] == [
        ("/entries/0/content", yumina.Span(7, 11), None)
    ]
    assert (
        yumina.World.from_json(json.dumps(world.to_dict()))
        == world
        == pickle.loads(pickle.dumps(world))
    )


@pytest.mark.parametrize("world", [GAME, WORLD])
def test_writing_a_world_back_loses_no_field(world):
    data = json.loads(world.source) | {"rules": [{"id": "r"}], "settings": {"topK": 3}}
    data["variables"][0]["category"] = "stat"
    read = yumina.World.from_json(json.dumps(data))
    written = read.to_dict()
    assert (written["rules"], written["settings"]["topK"], written["variables"][0]["category"]) == (
        [{"id": "r"}],
        3,
        "stat",
    )
    assert yumina.World.from_json(json.dumps(written)) == read


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: yumina.Variable("a", type="int"),
        lambda: yumina.Variable("a", type="number", default="many"),
        lambda: yumina.Variable("a", minimum=2, maximum=1),
        lambda: yumina.Entry(audience="Player"),
        lambda: yumina.Condition("a", "=="),
        lambda: yumina.World(variables=[yumina.Variable("a")] * 2),
        lambda: yumina.Settings(variables_to_ai="no"),
    ],
)
def test_a_wrong_value_in_code_is_refused(misuse):
    with pytest.raises(ValueError):
        misuse()


def test_a_diagnostic_knows_its_file(tmp_path):
    world, library, found = tmp_path / "w.json", tmp_path / "l.json", []
    world.write_text(
        json.dumps(
            {"messageRenderer": {"id": "r"}, "entries": [{"content": "{{a}}", "alwaysSend": True}]}
        )
    )
    library.write_text(library_text({"template": "{{b}}"}))
    chat = yumina.Chat(yumina.World.load(world), yumina.InjectionLibrary.load(library))
    chat.prompt(report=found.append)
    found += *chat.world.diagnostics, *faults_of(yumina.World.load, library)
    assert [d.file for d in found] == list(map(str, (library, world, world, library)))
    assert attrs.evolve(chat.world, name="edited").source == ""


@pytest.mark.parametrize(
    "data",
    [
        {"variables": [{"id": "a", "type": "number", key: value}]}
        for key, value in [
            ("ai_access", "none"),
            ("AI-Access", "none"),
            ("aiAcess", "none"),
            ("Internal", True),
            ("enable", False),
        ]
    ]
    + [{"variables": [{"id": "a", "type": "number", "aiAccess": "write", "aiaccess": "none"}]}]
    + [
        {"entries": [{key: "x"}]}
        for key in ("audiance", "Enabled", "condition", "secondary_keywords")
    ]
    + [
        {"audioTracks": [{"id": "t", "allowAIControl": False}]},
        {"variables": [], "settings": {"variablesToAI": "none"}},
        {"variables": [], "variables_to_ai": "none"},
        {"variables": [], "Settings": {"variablesToAi": "none"}},
        {"variables": [], "settings": {"loreUiBindings": [{"entryId": "e"}]}},
        {"entries": [{"isEnabled": False}]},
        {"entries": [{"disabled": True}]},
        {"audioTracks": [{"id": "t", "aiControl": False}]},
        {"variables": [], "loreUIBindings": [{"entryId": "e"}]},
    ],
)
def test_a_near_miss_of_a_field_that_hides_is_an_error(data):
    [found] = faults_of(yumina.World.from_json, json.dumps(data))
    assert (found.code, found.severity) == ("unknown-field", "error")


def test_a_near_miss_of_enabled_refuses_a_library_and_one_of_a_harmless_field_only_warns():
    assert codes(faults_of(yumina.InjectionLibrary.from_json, library_text({"enable": False}))) == [
        "unknown-field"
    ]
    assert codes(world_of(entries=[{"always_send": True}]).diagnostics) == ["unknown-field"]


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ({"conditionLogic": "OR", "secondaryKeywordLogic": "or"}, {"condition_logic": "any"}),
        ({"section": "world-info"}, {"section": "chat-history", "depth": 4}),
        ({"section": "world-info", "depth": 2}, {"section": "chat-history", "depth": 2}),
        ({"position": "post_history"}, {"section": "post-history"}),
        ({"position": "greeting"}, {"role": "greeting"}),
        ({"position": "top", "section": "examples"}, {"position": -3, "section": "examples"}),
        ({"position": "greeting", "role": "custom"}, {"role": "greeting"}),
        ({"section": "world-info", "depth": None}, {"section": "chat-history", "depth": 4}),
        ({"audience": "", "initialVariables": [], "disable": None}, {}),
        ({"position": "7"}, {"position": 7}),
    ],
)
def test_an_older_entry(given, read):
    assert world_of(entries=[given]).entries == (yumina.Entry(**read),)


@pytest.mark.parametrize(
    ("kind", "given", "default"),
    [
        ("boolean", "", False),
        ("boolean", 1, True),
        ("boolean", "0", False),
        ("boolean", "true", True),
        ("number", " ", 0),
        ("number", "-5", -5),
        ("number", False, 0),
        ("string", 0, "0"),
    ],
)
def test_a_default_as_an_editor_saved_it(kind, given, default):
    world = world_of({"id": "a", "type": kind, "defaultValue": given})
    assert (repr(world.variables["a"].default), world.diagnostics) == (repr(default), ())


def test_a_greeting_s_values_are_clamped_and_a_bad_one_is_named():
    values = {"Coins": 99, "nope": 1, "lit": "maybe"}
    world = world_of(
        {"id": "c", "name": "Coins", "type": "number", "max": 9, "aiAccess": "read"},
        {"id": "lit", "type": "boolean"},
        entries=[{"role": "greeting", "content": "{{c}}", "initialVariables": values}],
    )
    assert yumina.Chat(world).turns[0].text == "9"
    assert codes(world.diagnostics) == ["unknown-variable", "type-mismatch"]


def test_every_ignored_feature_is_named_and_no_default_is():
    def world(on):
        pick = lambda default, used: used if on else default  # noqa: E731
        return world_of(
            {"id": "a", "type": "number", "persist": pick("session", "player")},
            entries=[{"useFuzzyMatch": on}],
            reactions=[{"code": pick("", "run()")}],
            messageRenderer=pick(None, {"id": "r"}),
            settings={"uiMode": pick("chat", "game"), "lorebookBudgetPercent": 50},
        )

    assert world(False).diagnostics == ()
    names = world(True).diagnostics[0].message.partition(": ")[2]
    assert names == "messageRenderer, uiMode, persist, useFuzzyMatch, code"


def test_a_png_export(tmp_path):
    path, text = tmp_path / "world.png", b"yumina\0" + base64.b64encode(GAME.source.encode())
    path.write_bytes(picture(b"chara\0e30=", text))
    (tmp_path / "cover.png").write_bytes(picture())
    (tmp_path / "a.ytpl").write_text("{{HP}}")
    assert yumina.World.load(path) == GAME
    assert cli_json("run", path, stdin="[]")["state"]["variables"]["gold"] == 30
    assert (
        "2 file(s) checked: 0 error(s), 0 warning(s), 1 fixed" in cli("check", "--fix", tmp_path)[0]
    )
    for data, cause in ((picture(), "no world"), (picture(text)[:201], "damaged")):
        path.write_bytes(data)
        assert cause in faults_of(yumina.World.load, path)[0].message


def test_a_bad_world_gets_every_fault_in_place():
    variables = [
        {"id": "a", "type": "int"},
        {"id": "a", "type": "number", "min": 2, "max": 1},
        {"id": " ", "type": "boolean", "defaultValue": 7},
        5,
    ]
    data = {
        "variables": variables,
        "audioTracks": [{"id": "t", "volume": 50}],
        "settings": {"lorebookScanDepth": -1},
    }
    source = json.dumps(data, indent=1)
    found = faults_of(yumina.World.from_json, source)
    assert underlined(found, source) == ['"int"', '"a"', "2", '" "', "7", "5", "50", "-1"]


def test_world_defaults():
    world = world_of(
        {"id": "a", "type": "json", "defaultValue": '{"k": 1}'},
        {"id": "b", "type": "json", "defaultValue": "[1,"},
        {"id": "c", "type": "number", "defaultValue": 9, "max": 5},
        {"id": "d", "type": "string", "defaultValue": None},
        name="Title",
        messageRenderer={"id": "r"},
        entries=[{"role": "character", "name": "Off", "enabled": False, "useFuzzyMatch": True}],
    )
    assert world.initial_state().variables == {"a": {"k": 1}, "b": "[1,", "c": 5, "d": ""}
    assert (world.char, world.settings.player_name, world.settings.scan_depth) == (
        "Title",
        "Player",
        2,
    )
    assert [found.severity for found in world.diagnostics] == ["warning", "warning", "note"]
    assert world.diagnostics[-1].message.endswith("messageRenderer, useFuzzyMatch")


@pytest.mark.parametrize(
    ("kind", "head", "compress"),
    [
        (b"zTXt", b"\0", zlib.compress),
        (b"iTXt", b"\0\0en\0\0", bytes),
        (b"iTXt", b"\1\0\0\0", zlib.compress),
    ],
)
def test_a_png_s_text_may_be_compressed_or_international(kind, head, compress):
    text = compress(base64.b64encode(GAME.source.encode()))
    assert world_text(picture(b"yumina\0" + head + text, kind=kind)) == GAME.source


def test_no_flipped_bit_of_a_png_gives_another_world():
    source = json.dumps({"variables": [{"id": "gold", "type": "number", "defaultValue": 30}]})
    whole = picture(b"yumina\0" + base64.b64encode(source.encode()))
    for bit in range(64, 8 * len(whole)):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        with suppress(yumina.YuminaError):
            assert world_text(bytes(damaged)) == source


def test_a_png_s_text_that_expands_past_the_limit_is_refused():
    bomb = picture(b"yumina\0\0" + zlib.compress(b"A" * (limits.FILE_BYTES + 1)), kind=b"zTXt")
    assert codes(faults_of(world_text, bomb)) == ["limit-exceeded"]


@pytest.mark.parametrize("keys", [["schema"], ["world"], ["data"], ["data", "schema"]])
def test_a_wrapped_export_is_loaded_checked_and_edited_in_its_place(keys):
    data = {"variables": [{"id": "oil", "type": "number"}]}
    data["entries"] = [{"content": "{{oil}} {{oyl}}", "alwaysSend": True}]
    for key in reversed(keys):
        data = {"exportedAt": "today", key: data}
    text, found = json.dumps(data), []
    yumina.Chat(yumina.World.from_json(text)).prompt(report=found.append)
    for faults in (found, yumina.check_file(text, "world")):
        assert faults[0].pointer == "/".join(["", *keys, "entries/0/content"])
        assert "oyl" in underlined(faults, text)[0]
    assert detect_kind("a.json", text) == "world"
    assert yumina.hover(text, text.index("{{oil") + 3, "world").kind == "variable"


@pytest.mark.parametrize(
    ("logic", "words", "read"),
    [("any", ["a"], "AND_ANY"), ("all", ["a"], "AND_ALL"), ("whatever", [], "AND_ANY")],
)
def test_the_logic_of_secondary_keywords(logic, words, read):
    world = world_of(entries=[{"secondaryKeywords": words, "secondaryKeywordLogic": logic}])
    assert (world.entries[0].secondary_logic, world.diagnostics) == (read, ())


def test_a_new_world_s_defaults_get_no_note_and_any_other_field_is_named():
    stock = "export default function App() {\n  return React.createElement(Chat);\n}\n"
    root = {"id": "w:root", "entryFile": "index.tsx", "files": {"index.tsx": stock}}
    labels = {"id": "w", "version": "20.0.0", "author": "A", "customUI": []}
    assert world_of(rootComponent=root, settings={"maxTokens": 12000}, **labels).diagnostics == ()
    world = world_of(
        {"id": "a", "type": "number", "category": "stat", "decay": 2},
        rootComponent=root | {"files": {"index.tsx": "draw()"}},
        worldbooks=[{"id": "judge", "station": {"kind": "worker"}}],
        rules=[{"trigger": {"type": "every-turn", "actionId": "left over"}}],
    )
    assert world.diagnostics[0].message.endswith(": rootComponent, decay, station")


def test_a_faulty_rule_is_written_back_as_it_was_and_still_never_fires():
    rules = [{"trigger": {"type": "action"}, "conditions": [5, {"variableId": "a"}]}, 7]
    rules += [{"trigger": {"type": "action"}, "enabled": "no"}]
    world = yumina.World(rules=rules)
    assert world.to_dict()["rules"] == rules
    assert [fault.pointer for fault in world.faults][-2:] == ["/rules/1", "/rules/2/enabled"]
    assert yumina.Chat(world, report=lambda fault: None).act("go").fired == ()


def test_a_formula_that_fails_from_the_start_is_reported():
    world = world_of(
        {"id": "npcs", "type": "json"}, {"id": "sum", "type": "number", "formula": "npcs.Ana + 1"}
    )
    found = []
    yumina.Chat(world, report=found.append)
    assert [(d.code, d.pointer) for d in found] == [("evaluation-error", "/variables/1/formula")]


def test_the_end_of_a_track_is_an_event():
    ended = {"trackId": {"operator": "eq", "value": "bell"}}
    reactions = [{"id": "r", "when": {"eventType": "audio:track-ended", "match": ended}}]
    chat = yumina.Chat(world_of(audioTracks=[{"id": "bell"}, {"id": "b"}], reactions=reactions))
    assert [chat.track_finished(id).fired for id in ("b", "bell")] == [(), ("r",)]


@pytest.mark.parametrize("user", ["｛｛user｝｝", "{user}", "<USER>"])
def test_any_spelling_of_the_player_heads_the_player_s_line_of_an_example(user):
    example = {"role": "example", "alwaysSend": True, "content": f"{user}：Hi.\n{{{{char}}}}: Oh."}
    parts = yumina.Chat(world_of(entries=[example])).prompt_parts(report=lambda fault: None)
    assert [(p.role, p.content) for p in parts[1:3]] == [("user", "Hi."), ("assistant", "Oh.")]


def test_a_sillytavern_comment_is_neither_played_nor_sent():
    row = {"name": "Note", "is_user": False, "mes": "Try [gold: +9]", "extra": {"type": "comment"}}
    chat = replay_chat(GAME, read_chat(json.dumps([{"is_user": True, "mes": "Hi."}, row])))
    assert (chat.state.variables["gold"], "Try" in sent(chat)) == (30, False)
