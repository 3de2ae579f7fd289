"""Reasoning by its kind, menus, more of what models write, and extensions that keep their text."""

import attrs
import pytest
from hypothesis.vendor.pretty import pretty

import yumina
from tests.conftest import GOLD, WORLD, codes, world_of
from yumina import testing


def read(text, world=WORLD, **options):
    """Every way of parsing it must agree."""
    return testing.check_reply(text, world, **options)


@pytest.mark.parametrize(
    ("source", "text", "reasoning"),
    [
        ("<deep_thought>a [gold: +9]</deep_thought>Go.", "Go.", "a [gold: +9]"),
        ("<think><think_step>a</think_step>b</think>Go.", "Go.", "<think_step>a</think_step>b"),
        ("<seed:think>a</think>Go.", "Go.", "a"),
        ("<thought of home>", "<thought of home>", ""),
        ("<|im_start|>think\na<|im_end|><|im_start|>assistant\nGo.<|im_end|>", "Go.", "a"),
        ("<|start_header_id|>assistant<|end_header_id|>\n\nGo.<|eot_id|>", "Go.", ""),
        ("<｜Assistant｜>Go.<｜end▁of▁sentence｜>", "Go.", ""),
        ("a [gold: +9]<|close|>think<|sep|>Go.", "Go.", "a [gold: +9]"),
        ("<|content_text|>Yes<|end_message|>", "Yes", ""),
        ("Type `<|think|>` or “<|end|>”.", "Type `<|think|>` or “<|end|>”.", ""),
        ("<no_think>Go.<|no_think|>", "<no_think>Go.", ""),
        ("<inner_thoughts>a</inner_thoughts>Go.", "Go.", "a"),
        ("a<end_of_thought>Go.", "Go.", "a"),
        ("<|thinking|>a<|assistant|>Go.", "Go.", "a"),
        ("Go.<|im_end|><|im_start|>user\nMine [gold: +9]<|im_end|>", "Go.", "Mine [gold: +9]"),
        ("a <| b |> c", "a <| b |> c", ""),
        ("to=self is a header.", "to=self is a header.", ""),
    ],
)
def test_a_mark_is_known_by_its_kind(source, text, reasoning):
    reply = read(source)
    assert (reply.text, reply.reasoning, reply.effects) == (text, reasoning, ())


@pytest.mark.parametrize(
    "source",
    [
        "你要怎么做？\nA. 硬闯 [health: -20]\nB. 等待",
        "**Options:**\n- [health: -20] Fight\n- Wait",
        "What now? [luck: +0]\n\n**1.** Wait\n\n**2.** Fight\n   It hurts. [health: -20]",
        "What now? (Pick one)\n---\n[1] Fight [health: -20]",
        "请选择：\n一、硬闯 [health: -20]",
        "You could:\n1) [Fight] [health: -20]",
        "<options><option>Fight [health: -20]</option></options>",
        "What now?\r\n1. Fight [health: -20 or so]",
    ],
)
def test_the_price_of_a_choice_is_neither_paid_nor_repaired(source):
    assert codes(read(source).diagnostics) == ["directive-in-menu"]
    chat = yumina.Chat(WORLD)
    turn = chat.receive(source)
    assert (turn.state.variables["health"], chat.repair_request()) == (100, None)
    assert "[health: -20" in turn.text


@pytest.mark.parametrize(
    "source",
    [
        "What now?\n\n- A bruise [health: -20]",
        "What now?\n1. Fight\n2. Wait\n\nThe blow lands. [health: -20]",
        "<choices>\nFight\n</choices>\nIt hurts. [health: -20]",
        "Consequences of your choice:\n1. A fall [health: -20]",
        "你的选择带来了以下后果：\n- 摔伤 [health: -20]",
        "Why? He falls:\n1. A bruise [health: -20]",
        "<think>End with <choices>.</think>It hurts. [health: -20]",
    ],
)
def test_any_other_list_applies(source):
    assert read(source).effects == (yumina.Subtract("health", 20),)


def test_no_repair_asks_for_a_quoted_directive():
    chat = yumina.Chat(WORLD)
    turn = chat.receive('Type "[gold: +999]" to cheat.')
    assert (codes(turn.diagnostics), chat.repair_request()) == (["possible-directive"], None)


PAIRS = {"trust": [30, "her trust"], "pets": ["cat", "dog"], "bag": [["rope"], "her things"]}


@pytest.mark.parametrize(
    ("content", "changed"),
    [
        ("_.insert('Ann.pets', 1, 'hen')", {"pets": ["cat", "hen", "dog"]}),
        ("_.assign('Ann', {mood: {now: 'calm'}})", {"mood": {"now": "calm"}}),
        ("_.insert('Ann.bag', 'map')", {"bag": [["rope", "map"], "her things"]}),
        ("_.set('Ann.bag', ['map', 'oar'])", {"bag": [["map", "oar"], "her things"]}),
        ("_.assign('Ann', 'trust', 35)", {"trust": [35, "her trust"]}),
        ('[{"op": "add", "path": "/Ann/bag/-", "value": 1}]', {"bag": [["rope", 1], "her things"]}),
        ("[No state changes this turn.]", {}),
        ("_.unset('Ann.pets', 0)", {"pets": ["dog"]}),
        ("_.insert('Ann.pets', 1 + 1)", {}),
        ('[{"op": "replace", "path": "/Ann/trust", "value": 7}]', {"trust": [7, "her trust"]}),
        ('[{"op": "replace", "path": "/Ann/trust", "value": +7}]', {}),
        ('[{"op": "replace", "path": "/Ann/pets", "value": "hen"}]', {}),
        ("<calls>_.delete('Ann.pets', 'cat');</calls>", {"pets": ["dog"]}),
        ("<plan>_.set('Ann.trust', 0) is too much.</plan>_.add('Ann.trust', 0)", {}),
        ('<p>[{"op": "remove", "path": "/Ann/pets/1"}]</p>', {"pets": ["cat"]}),
    ],
)
def test_what_a_wrapper_may_hold(content, changed):
    world = world_of({"id": "Ann", "type": "json", "defaultValue": PAIRS})
    reply = read(f"So.<UpdateVariable>{content}</UpdateVariable>", world)
    state = world.initial_state().apply(reply.effects).state
    assert (reply.text, state.variables["Ann"]) == ("So.", PAIRS | changed)


@pytest.mark.parametrize(
    "content",
    [
        "<Commands>\n# fell\n_.add('gold', -1);\n</Commands>",
        "<gold>-5</gold>",
        "<Changes>Fell: [gold: -5]</Changes><JSONPatch>[]</JSONPatch>",
        '{"patch": [], "analysis": {"why": "secret"}}',
        '{"patch": [], "gold": 5}',
    ],
)
def test_what_a_wrapper_drops_is_neither_shown_nor_lost_in_silence(content):
    reply = read(f"So.<UpdateVariable>{content}</UpdateVariable>")
    assert (reply.text, codes(reply.diagnostics)) == ("So.", ["invalid-patch"])


@attrs.frozen
class Speak(yumina.Effect):
    name: str
    words: str


def read_shout(site):
    parsed = site.parse("rest", site.opening.end())
    return parsed and yumina.Found(parsed[1], [yumina.Add("gold", 1)], text=parsed[0][0].value)


SPEECH = yumina.Tag(
    "dialogue",
    "start: NAME STRING",
    Speak,
    build=lambda name, words: [Speak(name, words), yumina.Add("gold", 1)],
    text=lambda name, words: f"{name}: {words}",
)
SHOUT = yumina.Shape("shout", "(", 'opening: "(" "shout"\nrest: STRING ")"', read_shout, "Shout.")
KEEPING = world_of(
    GOLD,
    entries=[{"content": "Tides are fast.", "keywords": ["tide"]}],
    language=yumina.Language(tags=[SPEECH], shapes=[SHOUT]),
)


@pytest.mark.parametrize(
    ("piece", "text"),
    [('[dialogue: Ines "The tide!"]', "Ines: The tide!"), ('(shout "A tide!")', "A tide!")],
)
def test_an_extension_s_text_stays_in_its_place(piece, text):
    source = f"She turns. {piece} You run. [gold: +5]"
    assert read(source, KEEPING).text == f"She turns. {text} You run."
    assert read(f"{piece}<b><choices>", KEEPING).effects
    assert read(f"{piece}</think>", KEEPING).text == text
    chat = yumina.Chat(KEEPING)
    assert chat.receive(source).state.variables["gold"] == 6
    for each in (chat, yumina.Chat.from_records(chat.new_records(), KEEPING)):
        *_, reply, last = each.prompt()
        assert reply["content"] == f"She turns. {piece} You run.\n[gold: +5]"
        assert "Tides are fast." in last["content"]


def test_a_broken_tag_keeps_its_words_and_a_choice_s_shape_is_not_applied():
    for source in ('A. [dialogue: Old Tom "Run."] B.', 'What now?\n1. Call (shout "Hey")'):
        reply = read(source, KEEPING)
        assert (reply.text, reply.effects, len(reply.diagnostics)) == (source, (), 1)


def test_a_shape_with_a_help_is_taught_and_one_that_is_cut_off_is_reported():
    assert '"text") Shout.' in yumina.Chat(KEEPING).prompt()[0]["content"]
    reply = read('She turns. (shout "The ti', KEEPING)
    assert (reply.text, codes(reply.diagnostics)) == (reply.source, ["unclosed-directive"])


def test_a_failing_case_prints_without_its_world():
    case = testing.ReplyCase("Hi.", WORLD, "Hi.", "", (), frozenset())
    assert pretty(case) == repr(case)
