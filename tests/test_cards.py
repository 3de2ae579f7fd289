"""Converting SillyTavern cards and lorebooks. Every card here is made up for its test."""

import base64
import codecs
import io
import json
import pickle
import zipfile
from collections import Counter

import pytest

import yumina
from tests.conftest import cli, cli_json, codes, faults_of, picture, reloaded, sent, statuses
from yumina.play.sources import open_sources

PATCH = '<JSONPatch>[{"op": "delta", "path": "%s", "value": %s}]</JSONPatch>'
MVU = {"name": "mvu", "content": "import 'https://example.invalid/MagVarUpdate/bundle.js';"}
SCHEMA = {"name": "shape", "content": "registerMvuSchema(Schema);"}


def entry(content, *keys, comment="", constant=False, order=100, **extensions):
    fields = {"keys": keys, "content": content, "comment": comment, "constant": constant}
    return fields | {"enabled": True, "insertion_order": order, "extensions": extensions}


def initvar(text):
    return entry(text, comment="[InitVar] start") | {"enabled": False}


def card(*entries, **fields):
    book = {"character_book": {"entries": entries}} if entries else {}
    data = {"name": "Ann", "description": "She keeps bees.", "first_mes": "Hello.", **book}
    return {"spec": "chara_card_v3", "data": data | fields}


def load(data):
    return yumina.World.from_json(json.dumps(data))


def chat_of(data, *lines, **options):
    chat = yumina.Chat(load(data), **{"seed": 1, "report": lambda fault: None} | options)
    for line in lines:
        chat.say(line)
    return chat


def fired(chat):
    return [id for id, status in statuses(chat).items() if status == "fired" and "lore" in id]


def chunk(keyword, data):
    return keyword + b"\0" + base64.b64encode(json.dumps(data).encode())


def charx(text, method=zipfile.ZIP_DEFLATED, name="card.json"):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        archive.writestr(name, text)
    return buffer.getvalue()


PLAIN = json.dumps(card(), indent=1)
FILES = {
    "V3": PLAIN.encode(),
    "V1": json.dumps(card()["data"]).encode(),
    "a BOM and CRLF": codecs.BOM_UTF8 + PLAIN.replace("\n", "\r\n").encode(),
    "UTF-16": PLAIN.encode("utf-16"),
    "PNG": picture(chunk(b"Chara", card())),
    "ccv3 first": picture(chunk(b"ccv3", card()), chunk(b"chara", card(name="Old"))),
    "CHARX": charx(PLAIN),
    "CHARX behind a JPEG": b"\xff\xd8\xff\xe0 picture" + charx(PLAIN),
}


@pytest.mark.parametrize("data", FILES.values(), ids=FILES)
def test_every_container_gives_the_same_world(data, tmp_path):
    (path := tmp_path / "card").write_bytes(data)
    conversion = yumina.convert_card(path)
    assert yumina.World.load(path) == conversion.world == load(card())
    assert (conversion.losses, conversion.verdict) == ((), "the conversion is complete")


BOMB = "a: &a [x, x, x, x, x, x, x, x]\n" + "".join(
    f"k{n}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for n, (old, new) in enumerate(zip("abcdefgh", "bcdefghi", strict=True))
)
REFUSED = {
    "no card": (picture(), "no world or card"),
    "a damaged chunk": (picture(b"chara\0e"), "`chara` chunk is damaged"),
    "a cut picture": (FILES["PNG"][:-40], "`chara` chunk is damaged"),
    "no card.json": (charx("{}", name="other.json"), "card.json"),
    "a cut archive": (FILES["CHARX"][:60], "card.json"),
    "a zip that expands": (charx(" " * 70_000_000), "larger than 64 MiB"),
    "YAML that expands": (json.dumps(card(initvar(BOMB))).encode(), "aliases"),
    "deep YAML": (json.dumps(card(initvar("a: " + "[" * 500))).encode(), "64"),
    "a list": (b"[]", "not a character card"),
    "no data": (b'{"spec": "chara_card_v2"}', "`data` is missing"),
    "wrong data": (b'{"spec": "chara_card_v2", "data": []}', "expected an object"),
    "a wrong text": (json.dumps(card(description=5)).encode(), "expected a string"),
    "another tool's book": (b'{"entries": [{"keys": ["a"], "text": "A."}]}', "`content`"),
    "a wrong entry": (json.dumps(card("text")).encode(), "expected an object"),
}


@pytest.mark.parametrize(("data", "words"), REFUSED.values(), ids=REFUSED)
def test_bad_input_is_refused_with_its_cause(data, words, tmp_path):
    (path := tmp_path / "card").write_bytes(data)
    [fault] = faults_of(yumina.convert_card, path)
    assert words in fault.message
    assert fault.file == str(path)


def test_what_loads_as_a_world_stays_one_and_a_broken_world_is_no_card():
    world = load({"entries": [{"keys": ["mill"], "content": "A mill."}]})
    assert world.settings.scan_rules == "standard"
    assert "convert it with `yumina import`" in [each.help for each in world.diagnostics]
    broken = {"variables": [{"id": 5}], "entries": [{"key": "a"}], "first_mes": ""}
    assert faults_of(load, broken)


@pytest.mark.parametrize(
    ("text", "rendered"),
    [
        ("<USER>, <bot>, <Char>, {{User}}{{newline}}{{// a {{user}} }}", "Kai, Ann, Ann, Kai\n"),
        ("{{random:x, x}} {{pick::{{char}}}} {{roll:d1}} {{roll 1}}", "x Ann 1 1"),
        ("{{random::a:b}.::a:b}.}}", "a:b}."),
        ("{{Weather}} {{ {{user}}'s mood }} {{{char}}}", "{{Weather}} {{ Kai's mood }} {Ann}"),
        (
            "<<if hp>>a<<else>>b<</if>> {else} {{expr 1}}",
            "<<if hp>>a<<else>>b<</if>> {else} {{expr 1}}",
        ),
        ("{{getvar::stat_data.bag[0]}} {{getvar::stat_data['hp']}} 5<% off", "a 5 5<% off"),
        ("{{hp}} {{scenario}}", "{{hp}} A fair."),
        ("{{get_message_variable::stat_data.bag}} {{getvar::hp}}", '["a"] 5'),
        ("S:\n  {{format_message_variable::stat_data}}", "S:\n  hp: 5\n  bag:\n    - a"),
    ],
)
def test_macros_are_rewritten_and_all_else_stays_text(text, rendered):
    data = card(initvar("hp: 5\nbag: [a]\n$hidden: 1"), description=text, scenario="A fair.")
    found = []
    chat = chat_of(data, persona=yumina.Persona("Kai"), report=found.append)
    [part] = (part for part in chat.prompt_parts() if part.name == "description")
    assert part.content == rendered
    assert found == []


def test_the_parts_of_a_prompt_are_in_the_order_of_the_card():
    data = card(
        entry("AFTER", constant=True, position=1),
        entry("SECOND", constant=True, order=2, position=0),
        entry("FIRST", constant=True, order=1, position=0),
        entry("DEEP", constant=True, position=4, depth=1, role=2),
        system_prompt="{{original}} RULES",
        post_history_instructions="LAST",
        mes_example="<START>\n{{user}}: One.\nTwo.\n{{char}}: Three.\nFour.",
        extensions={"depth_prompt": {"prompt": "NOTE", "depth": "0", "role": "user"}},
    )
    parts = chat_of(data, "Hi.").prompt(layout="roles")
    texts = [each["content"] for each in parts]
    assert texts[0].startswith("This is a role-play. You are Ann") and texts[0].endswith("RULES")
    assert texts[1:5] == ["FIRST", "SECOND", "She keeps bees.", "AFTER"]
    assert parts[6:8] == [
        {"role": "user", "content": "One.\nTwo."},
        {"role": "assistant", "content": "Three.\nFour."},
    ]
    assert texts[-5:] == ["Hello.", "DEEP", "Hi.", "NOTE", "LAST"]
    assert parts[-4]["role"] == "assistant"


@pytest.mark.parametrize(
    ("key", "line", "fires"),
    [
        ("wax", "A waxwing.", False),
        ("wax", "caféwax", True),
        ("蜂蜡", "a蜂蜡", False),
        ("bee wax", "A bee waxwing.", True),
        ("a, b", "a", False),
        ("/W[a]x/", "wax", False),
        ("/W[a]x/i", "wax", True),
        ("{{char}}'s", "It is Ann's.", True),
        ("<user>", "Anything, since names are searched.", True),
        ("bees", "The description wakes nothing.", False),
    ],
)
def test_keys_match_as_in_sillytavern(key, line, fires):
    chat = chat_of(card(entry("LORE", key)), line, persona=yumina.Persona("Kai"))
    assert bool(fired(chat)) == fires


def test_secondary_keys_count_only_if_the_entry_is_selective():
    both = entry("LORE", "wax", selectiveLogic=2) | {"secondary_keys": ["ear"]}
    assert fired(chat_of(card(both, both | {"selective": True}), "ear wax")) == ["lore-0"]


def test_over_its_budget_the_lower_order_goes():
    data = card(entry("x" * 150_000, "a", order=1), entry("y" * 150_000, "a", order=2))
    assert fired(chat_of(data, "a")) == ["lore-1"]


def test_groups_and_probability_are_drawn_from_the_seed():
    data = card(
        entry("A", "bee", group="g", group_weight=300),
        entry("B", "bee", group="g, h"),
        entry("C", constant=True, probability=50),
        entry("D", constant=True, probability=0, useProbability=False),
    )
    draws = [fired(chat_of(data, "A bee.", seed=seed)) for seed in range(60)]
    counts = Counter(id for each in draws for id in each)
    assert counts["lore-0"] + counts["lore-1"] == counts["lore-3"] == 60
    assert 5 < counts["lore-1"] < 25 and 20 < counts["lore-2"] < 40
    chat = chat_of(data, "A bee.", seed=3)
    assert fired(chat) == fired(reloaded(chat)) == draws[3]
    assert "not-drawn" in statuses(chat).values()


def test_the_starting_state_is_merged_named_and_guarded():
    yaml = "<initvar>\n```yaml\nAnn:\n  _age: 30\n  fond_of: {{user}}\n  born: 1990-01-02\n```"
    loose = '{stat_data: {Ann: {$meta: {}, "<user>": 1,}, bag: ["$__META_EXTENSIBLE__$"]}}'
    scripts = {"tavern_helper": {"scripts": [MVU, SCHEMA]}}
    data = card(initvar(yaml), initvar(loose), extensions=scripts)
    chat = chat_of(data, "Hi.", persona=yumina.Persona("Kai"))
    ann = {"_age": 30, "fond_of": "Kai", "born": "1990-01-02", "Kai": 1}
    assert reloaded(chat).state.variables == {"Ann": ann, "bag": []}
    assert codes(chat.receive("So. " + PATCH % ("/Ann/_age", 1)).diagnostics) == ["read-only"]
    assert [each.severity for each in chat.world.diagnostics] == ["note", "warning"]


def test_a_greeting_sets_the_state_and_the_rest_of_it_is_story():
    story = "A sign: [hp: -3] <think>hm</think> [audio: bell play]"
    own = "<UpdateVariable><initvar>\nhp: 9\nluck: 2\n</initvar>\n_.add('hp', 1);</UpdateVariable>"
    greetings = {"first_mes": story + PATCH % ("/hp", 2), "alternate_greetings": ["", "Hi." + own]}
    data = card(initvar("hp: 5\nmood: calm"), **greetings)
    first, second = reloaded(chat_of(data)), chat_of(data, greeting=1)
    assert (first.turns[0].text, first.state.variables["hp"]) == (story, 7)
    assert "[hp: -3]" in sent(first)
    assert (second.turns[0].text, second.state.variables) == (
        "Hi.",
        {"hp": 10, "mood": "", "luck": 2},
    )


def test_a_card_that_teaches_patches_gets_only_patches():
    lesson = entry("{{format_message_variable::stat_data}} Use <UpdateVariable>.", constant=True)
    chat = chat_of(card(initvar("hp: 5"), lesson), "Hi.")
    chat.receive("Ow. [hp: -1] [hp: -2 or so]")
    assert '"op": "delta"' in chat.repair_request().splitlines()[-1]
    assert "[hp:" not in sent(chat) and "game-state" not in sent(chat) and "hp: 4" in sent(chat)
    assert "game-state" in json.dumps(chat.prompt(purpose="extract"))
    one_value = entry("{{get_message_variable::stat_data.hp}}", constant=True)
    assert "game-state" in sent(chat_of(card(initvar("hp: 5"), one_value), "Hi."))


@pytest.mark.parametrize(
    "text",
    [
        "a: 1\n---\nb: 2",
        "```\na: 1\n```\n```json\n{b: 2}\n```",
        "<initvar>a: 1</initvar><initvar>b: 2",
    ],
)
def test_every_part_of_a_starting_state_is_read(text):
    assert load(card(initvar(text))).initial_state().variables == {"a": 1, "b": 2}


def test_a_greetings_updates_may_name_the_player_and_need_no_block():
    greeting = "Hi.\n_.set('{{user}}.room', '<user> room');\nBye <UpdateVariable> now."
    data = card(initvar("{{user}}: {room: none}"), first_mes=greeting)
    chat = chat_of(data, persona=yumina.Persona("Kai"))
    assert chat.state.variables == {"Player": {"room": "Kai room"}}
    assert chat.turns[0].text == "Hi.\n\nBye <UpdateVariable> now."


def test_the_state_macros_hide_what_the_model_may_not_see_and_cut_nothing_else():
    variables = [
        {"id": "log", "type": "json", "defaultValue": ["line"] * 5000},
        {"id": "secret", "type": "string", "defaultValue": "SECRET", "aiAccess": "none"},
        {"id": "face", "type": "string", "defaultValue": "data:image/png;base64,AAAA"},
    ]
    entries = [{"content": "{{stateYaml}} {{stateJson::secret}}", "alwaysSend": True}]
    world = load({"variables": variables, "entries": entries, "settings": {"sendState": False}})
    text = sent(yumina.Chat(world))
    assert text.count("- line") == 5000 and "SECRET" not in text and "AAAA" not in text


def regex_script(find, replace):
    return {"regex_scripts": [{"scriptName": "Menu", "findRegex": find, "replaceString": replace}]}


LOSSES = {
    "EJS": (card(entry("a <% b %>", "k", comment="Hive")), "Hive", "<%", False),
    "a write": (card(description="a {{setvar::x::1}}"), "description", "{{setvar::x::1}}", True),
    "a block": (card(scenario="{{if x}}"), "scenario", "{{if x}}", True),
    "a cooldown": (card(entry("a", "k", comment="Hive", cooldown=3)), "Hive", "3", True),
    "a wrong depth": (card(entry("a", "k", comment="Hive", depth="far")), "Hive", '"far"', True),
    "decorators": (card(entry("@@depth 2\nb", "k", comment="Hive")), "Hive", "@@depth 2\\n", True),
    "an outlet": (card(entry("a", "k", comment="Hive", position=7)), "Hive", "7", True),
    "a broken key": (card(entry("a", "/(/", comment="Hive")), "Hive", "[", True),
    "broken YAML": (card(initvar("a: 1\n  b: 2")), "InitVar", ":", False),
    "broken JSON": (card(initvar('{"a": 1 "b": 2}')), "InitVar", '\\"b\\"', False),
    "an update": (
        card(initvar("a: 1"), first_mes="_.add('a', 'x')"),
        "first_mes",
        "_.add('a', 'x')",
        False,
    ),
    "a refusal": (
        card(initvar("a: 1"), first_mes="_.set('a', [])"),
        "first_mes",
        "_.set('a', [])",
        False,
    ),
    "a lorebook": (card(extensions={"world": "Village"}), "Village", '"Village"', False),
    "a regex": (card(extensions=regex_script("/x/", "y")), "Menu", "{", True),
    "a page": (card(extensions=regex_script("/.+/s", "<script>go()</script>")), "Menu", "{", False),
    "a switch": (
        card(
            extensions={
                "tavern_helper": [
                    ["scripts", [{"name": "Acts", "content": "updateWorldbookWith()"}]]
                ]
            }
        ),
        "Acts",
        "{",
        False,
    ),
}


@pytest.mark.parametrize(("data", "title", "at", "is_complete"), LOSSES.values(), ids=LOSSES)
def test_a_loss_has_its_title_and_place_and_the_verdict_is_last(data, title, at, is_complete):
    world = pickle.loads(pickle.dumps(load(data)))
    loss = world.diagnostics[0]
    assert codes(world.diagnostics) == ["card-loss"] + ([] if is_complete else ["incomplete-card"])
    assert title in loss.message
    assert world.source[loss.span.start : loss.span.end] == at
    assert world.faults == ()


def test_import_writes_a_world_that_plays_the_same_and_overwrites_nothing(tmp_path):
    path, book, out = (tmp_path / name for name in ("ann.png", "book.json", "world.json"))
    data = card(initvar("hp: 5"), entry("<% x %>", "k", comment="Hi\x1bve"), creator="Bo\ud83d")
    path.write_bytes(picture(chunk(b"chara", data)))
    book.write_text(json.dumps({"entries": {"0": {"uid": 0, "key": ["mill"], "content": "MILL"}}}))
    report, _ = cli("import", path, "--lorebook", book, "-o", out)
    assert report.endswith("incomplete: some of its text is lost\n") and "\x1b" not in report
    world = yumina.World.load(out)
    assert (world, world.diagnostics) == (yumina.convert_card(path, [book]).world, ())
    assert "MILL" in sent(chat_of(world.to_dict(), "The mill."))

    before = out.read_bytes()
    assert "--force" in cli("import", book, "-o", out, status=1)[1]
    cli("import", book, "-o", book, "--force", status=2)
    assert out.read_bytes() == before
    assert cli_json("import", book, "-o", out, "--force")["complete"] is True


def test_check_and_run_take_a_card_and_nothing_rewrites_it(tmp_path):
    path, log = tmp_path / "ann.json", tmp_path / "chat.json"
    path.write_text(text := json.dumps(card(description="{{IF a}} {{setvar::a::1}}")))
    log.write_text('[{"role": "user", "content": "Hi."}]')
    assert {each["code"] for each in cli_json("check", path, "--fix")["diagnostics"]} == {
        "card-loss"
    }
    assert "cannot be edited" in cli("format", path, status=1)[1]
    assert "Hello." in cli("run", path, log)[0]
    assert path.read_text() == text


def test_the_playground_edits_a_cards_world_and_never_saves_over_the_card(tmp_path):
    (path := tmp_path / "ann.json").write_text(json.dumps(card(scenario="{{setvar::a::1}}")))
    source, _ = open_sources(str(path), None, "en", None)
    assert source.load() == yumina.World.load(path)
    assert codes(source.check(None)) == ["card-loss"]
    assert "Download" in source.why_unsavable
