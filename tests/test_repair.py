"""Repairing a reply's broken directives, and continuing a reply that was cut off."""

import json

import attrs
import pytest

import yumina
from tests.conftest import codes, reloaded, underlined, world_of

VARIABLES = (
    {"id": "hp", "name": "体力", "type": "number", "defaultValue": 90, "min": 0, "max": 100},
    {"id": "gold", "type": "number", "defaultValue": 10},
    {"id": "place", "type": "string"},
    {"id": "lit", "type": "boolean"},
    {"id": "bag", "type": "json", "defaultValue": ["rope"]},
    {"id": "stats", "type": "json", "defaultValue": {"luck": 1}},
    {"id": "rank", "type": "number", "aiAccess": "read"},
    {"id": "traitor", "name": "Culprit", "type": "string", "internal": True},
    {"id": "level", "type": "number", "defaultValue": 1, "scope": "setup"},
)
WAGE = {
    "id": "wage",
    "when": {"eventType": "turn:complete"},
    "then": [{"type": "set", "path": "rank", "operation": "add", "value": 1}],
}
WORLD = world_of(*VARIABLES, audioTracks=[{"id": "rain"}, {"id": "wind"}], reactions=[WAGE])


def after(reply, world=WORLD, **options):
    chat = yumina.Chat(world, seed=1)
    chat.say("I go on.")
    chat.receive(reply, **options)
    return chat


def values(chat, *names):
    return [chat.state.variables[name] for name in names]


@pytest.mark.parametrize(
    ("broken", "right"),
    [
        ("[hp: -5 (a bruise)]", "[hp: -5]"),
        ("[体力：减少5]", "[hp: -5]"),
        ("[gold: 消耗 10]", "[gold: -10]"),
        ("[gold: 12 coins]", "[gold: set 12]"),
        ("[luck: +2]", "[stats.luck: +2]"),
        ('[bag: delete "rope" (used)]', '[bag: delete "rope"]'),
        ("[hp: -1, gold: +7 coins]", "[hp: -1] [gold: +7]"),
        ("[glod: +7]", "[gold: +7]"),
        ("【体力-5】", "[hp: -5]"),
        ('[place: change "the inn"]', '[place: set "the inn"]'),
        ("[lit: +1]", "[lit: set true]"),
        ("[lit: off]", "[lit: set false]"),
        ('[bag: append "map"]', '[bag: push "map"]'),
        ("[hp: -1, gold: spent 4]", "[gold: -4]"),
        ("[stats.luck: +2!]", "[stats.luck: +2]"),
        ("[audio: wind play loudly now]", "[audio: wind play]"),
        ('{"op": "inc", "path": "/gold", "value": 3}', "[gold: +3]"),
    ],
)
def test_a_request_quotes_the_fault_and_shows_a_form_that_applies(broken, right):
    chat = after(f"Ow. <JSONPatch>[{broken}]</JSONPatch>" if broken[0] == "{" else f"Ow. {broken}")
    _, fault, _, forms = chat.repair_request().splitlines()
    assert fault.startswith(f"- {broken}: ") and forms == right
    assert chat.prompt(purpose="repair")[-1] == {"role": "user", "content": chat.repair_request()}
    turn = chat.amend(right)
    assert (turn.diagnostics, chat.repair_request(), len(chat.turns)) == ((), None, 2)


@pytest.mark.parametrize(
    "broken",
    ["[hp: set]", "[hp: 90 -> 85]", "[hp: +1万]", "[hp: -1d6]", "[hp: about 5]", "[stats: +1]"],
)
def test_a_form_invents_no_value_and_copying_it_settles_nothing(broken):
    chat = after(f"Ow. {broken}")
    form = chat.repair_request().splitlines()[-1]
    assert form in ("[hp: +0]", '[stats: merge {"…": "…"}]')
    turn = chat.amend(form)
    assert turn.applied == () and "error" in [found.severity for found in turn.diagnostics]


@pytest.mark.parametrize(
    ("reply", "answer", "gold"),
    [
        ("[gold: +5] [gold: +5 (again)]", "[gold: +5]", 20),
        ("[gold: +5] [gold: +5 (again)]", "[gold: +5] [gold: +5]", 20),
        ("[gold: +5] [gold: set]", "[gold: +5]", 15),
        ("[gold: +5] [gold: +5 (again)]", "[gold: +5] [gold: +5 (again)]", 15),
        ("[gold: +5 (found)]", "It is `[gold: +5]`, so: [gold: +5]", 15),
        ("[gold: set 1 (robbed)] [gold: +5]", "[gold: set 1]", 6),
        ("[gold: +1!] [gold: *2] [gold: +3!]", "Sorry! [gold: +1] [gold: +3]", 25),
    ],
)
def test_each_correction_applies_once_where_its_fault_stood(reply, answer, gold):
    chat = after(f"Well. {reply}")
    for _ in range(2):
        turn = chat.amend(answer)
        assert values(chat, "gold") == [gold]
    assert (chat.edit(turn, turn.source).state, "Sorry" in turn.source) == (turn.state, False)


@pytest.mark.parametrize(
    "reply", ["[rank: +9]", "[culprit -5]", "[traitr: set 1]", '[traitor: add "x"]']
)
def test_a_request_offers_nothing_that_the_model_may_not_write(reply):
    request = after(f"Hm. {reply}").repair_request().replace(reply, "")
    assert "Leave it out." in request and "traitor" not in request and "[" not in request


def test_a_request_is_in_the_world_s_language_and_only_for_faults():
    chinese = attrs.evolve(WORLD, locale="zh")
    assert "不要写别的：\n[hp: -5]" in after("疼。[hp: -5点]", chinese).repair_request()
    chat = after("Fine. [gold | +1] <think>")
    assert chat.repair_request() is None
    with pytest.raises(ValueError, match="needs no repair"):
        chat.prompt(purpose="repair")


def test_an_answer_joins_its_turn_under_the_model_s_rules_and_nothing_applies_twice():
    chat = after('Ow. [gold: +5] [bag: push "map"] [level: +1] [hp: -5 (a bruise)] [lit: +1]')
    chat.track_finished("rain")
    patch = '<JSONPatch>[{"op": "add", "path": "/bag/-", "value": "map"}]</JSONPatch>'
    answer = f"Sorry! [gold: subtract -5] {patch} [level: +1] [hp: -5] [rank: +9]"
    for _ in range(2):
        turn = chat.amend(answer)
        assert values(chat, "hp", "gold", "bag", "level", "rank") == [85, 15, ["rope", "map"], 2, 1]
    assert (turn.text, turn.number, len(chat.turns)) == ("Ow.", 2, 3)
    errors = [found for found in turn.diagnostics if found.severity == "error"]
    assert underlined(errors, turn.source) == ["[lit: +1]"]
    assert chat.repair_request() is None and "[hp: -5]" in chat.prompt()[-2]["content"]
    assert reloaded(chat, WORLD).turns == chat.turns


@pytest.mark.parametrize(
    ("reply", "applied"),
    [
        ("Ow. [hp: -5 hurts]", ["hp"]),
        ("Ow. [rank: +1]", []),
        ("Ow. [mana: -5]", []),
        ("Ow. [place: change 'x']", []),
        ("Ow. <JSONPatch>[{", ["hp", "gold"]),
        ("Ow.", ["hp", "gold"]),
    ],
)
def test_an_answer_writes_only_what_was_in_doubt(reply, applied):
    turn = after(reply).amend('[hp: -5] [gold: +9] [rank: +9] [place: set "…"] <game-state>')
    assert [effect.path[0] for effect in turn.applied] == applied
    assert turn.state.variables["rank"] == 1 and "unclosed-reasoning" not in codes(turn.diagnostics)


def test_a_continuation_that_leaves_the_directive_unfinished_leaves_it_to_be_repaired():
    chat = after("Ow. [gold: +1] [hp: -1")
    turn = chat.extend("The rain falls.\n\nIt is cold.")
    assert turn.text == "Ow. The rain falls.\n\nIt is cold."
    assert underlined(turn.diagnostics, turn.source) == ["[hp: -1"]
    assert chat.amend("[hp: -15]").state.variables["hp"] == 75


WHOLE = 'Ow. <think>a fall</think> You fall. [hp: -15] [bag: push {"id": "map"}] It hurts.'


@pytest.mark.parametrize("cut", range(1, len(WHOLE)))
def test_a_reply_can_be_continued_from_anywhere(cut):
    chat, whole = after(WHOLE[:cut], reasoning="Apart."), after(WHOLE, reasoning="Apart.")
    *asked, begun, _ = chat.prompt(purpose="continuation")
    assert asked == whole.prompt(purpose="alternative") and begun["content"] == WHOLE[:cut].rstrip()
    turn = chat.extend(WHOLE[cut:])
    assert (turn.text, turn.reasoning) == ("Ow. You fall. It hurts.", "Apart.\n\na fall")
    assert (chat.state, turn.diagnostics) == (whole.state, ())


@pytest.mark.parametrize(
    "more",
    [
        *("15]", "-15]", "[hp: -15]", "\n[hp: -15]", "<think>On.</think>\n15]"),
        *("Ow. [gold: +1] [hp: -15]", "<think>So.</think>Ow. [gold: +1] [hp: -15]"),
        "[gold: +1] [hp: -15]",
    ],
)
def test_a_continuation_may_think_or_begin_again(more):
    chat = after("Ow. [gold: +1] [hp: -")
    assert (chat.extend(more).text, values(chat, "hp", "gold")) == ("Ow.", [75, 11])
    assert (chat.extend("\n\nEnd.").text, values(chat, "hp", "gold")) == ("Ow.\n\nEnd.", [75, 11])


def test_a_patch_that_is_cut_anywhere_and_begun_again_applies_once():
    deltas = [{"op": "delta", "path": path, "value": n} for path, n in (("/gold", 2), ("/hp", -15))]
    block = f"<JSONPatch>{json.dumps(deltas)}</JSONPatch>"
    for cut in range(len(block)):
        chat = after(f"Ow. {block[:cut]}")
        assert (chat.extend(block).text, values(chat, "hp", "gold")) == ("Ow.", [75, 12])


def test_a_turn_with_no_story_and_a_clamped_write_can_be_told():
    assert codes(after("", reasoning="Hm.").turns[-1].diagnostics) == ["empty-reply"]
    chat = after('Well. [hp: +5] [hp: +50] [hp: +1] [hp: set "100"] [gold: +0.5]')
    for turn in (chat.turns[-1], reloaded(chat, WORLD).turns[-1]):
        assert turn.clamped == (yumina.Add("hp", 50), yumina.Add("hp", 1))
        assert [change.clamped for change in turn.changes] == [False, True, False, False]


def test_a_write_that_was_stored_in_doubt_gives_way_to_its_correction():
    turn = after("Found. [bag: push map, flint]").amend('[bag: push "map"] [bag: push "flint"]')
    assert (turn.state.variables["bag"], turn.diagnostics) == (["rope", "map", "flint"], ())


def test_a_directive_that_was_begun_before_the_cut_is_no_repeat():
    assert values(chat := after("Ow. [hp: -5] [hp"), "hp") == [85]
    assert chat.extend(": -5]").state.variables["hp"] == 80 == chat.state.variables["hp"]


def test_a_request_names_the_key_that_was_meant():
    chat = after("Ow. [stats.Luck: +2]")
    before, request = chat.state.variables["stats"]["luck"], chat.repair_request()
    assert "but has `luck`" in request and "Leave it out" not in request
    assert chat.amend("[stats.luck: +2]").diagnostics == ()
    assert chat.state.variables["stats"]["luck"] == before + 2


def test_a_broken_added_tag_is_asked_for_again():
    @attrs.frozen
    class Shake(yumina.Effect):
        seconds: float

    language = yumina.Language(tags=[yumina.Tag("shake", "start: NUMBER", Shake)])
    chat = after("Boom. [shake: hard]", attrs.evolve(WORLD, language=language))
    assert "Leave it out" not in chat.repair_request()
    assert chat.amend("[shake: 2]").effects == (Shake(2),)
