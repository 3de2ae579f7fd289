"""Storing a game as records that are only appended, and resuming from the recent ones."""

import json
import pickle

import pytest

import yumina
from fuzz.samples import clock
from tests.conftest import GOLD, faults_of, reloaded, world_of

LUCK = {
    "id": "luck",
    "when": {"eventType": "turn:complete"},
    "chance": 50,
    "then": [{"type": "set", "path": "gold", "operation": "add", "value": 100}],
}
WORLD = world_of(GOLD, entries=[{"role": "greeting", "content": "Hello."}], reactions=[LUCK])
PLAIN = world_of(GOLD)


def play(chat, turn):
    chat.say(f"Turn {turn}.")
    prompt = chat.prompt(budget=900)
    if chat.left_out() and turn > 70:
        chat.summarize(f"{chat.summary[-20:]} {len(chat.left_out()) if turn > 99 else ''}")
    chat.receive("It rains. " * (10 + turn % 7) + "[gold: +1]", data={"tokens": turn})
    return prompt


def recent(log):
    return [record for record in log if record["number"] >= log[-1]["needs"]]


def stored(chat):
    return json.loads(json.dumps(chat.new_records()))


def test_a_game_that_resumes_for_each_turn_is_the_game_that_never_stopped():
    whole = yumina.Chat(WORLD, seed=5, clock=clock)
    log = stored(yumina.Chat(WORLD, seed=5, clock=clock))
    for turn in range(70):
        chat = yumina.Chat.from_records(recent(log), WORLD, clock=clock)
        assert (play(chat, turn), chat.state) == (play(whole, turn), whole.state)
        log += (added := stored(chat))
        assert (len(added), stored(chat)) == (2, [])
    assert len(recent(log)) < 80 and 2000 < whole.state.variables["gold"] < 5000
    assert yumina.Chat.from_records(log, WORLD).to_dict() == whole.to_dict()
    copy = pickle.loads(pickle.dumps(chat))
    assert (copy.turns, copy.prompt(budget=900)) == (chat.turns, whole.prompt(budget=900))


def test_a_prompt_and_its_reply_may_be_in_different_requests():
    log = stored(yumina.Chat(PLAIN))
    for _ in range(60):
        chat = yumina.Chat.from_records(recent(log), PLAIN)
        chat.say("On.")
        chat.prompt(budget=900)
        log += stored(chat)
        chat = yumina.Chat.from_records(recent(log), PLAIN)
        chat.receive("It rains. " * 20)
        log += stored(chat)
    assert (len(log), log[-1]["needs"]) == (121, 64)
    with pytest.raises(ValueError, match="no summary has the turns from 1 on"):
        chat.summarize("It rained.")


def test_a_summary_outlives_its_record():
    chat = yumina.Chat(PLAIN)
    chat.summarize("Long ago.", chat.say("First."))
    for _ in range(40):
        chat.say("More.")
    resumed = yumina.Chat.from_records(stored(chat)[-20:], PLAIN)
    assert (resumed.summary, resumed.turns[0].number) == ("Long ago.", 25)
    assert "Long ago." in resumed.prompt()[1]["content"]


def test_later_records_replace_earlier_ones():
    chat = yumina.Chat(WORLD, seed=1)
    for turn in range(20):
        play(chat, turn)
    log = stored(chat)
    for change in (
        lambda chat: chat.edit(35, "Edited. [gold: +7]"),
        lambda chat: chat.receive("Again.", alternative=True),
        lambda chat: chat.rewind(3),
        lambda chat: setattr(chat, "persona", yumina.Persona("Kai")),
        lambda chat: chat.rewind(6),
    ):
        chat = yumina.Chat.from_records(log[32:], WORLD)
        change(chat)
        log += stored(chat)
        again = yumina.Chat.from_records(log, WORLD)
        assert (again.turns[32:], again.state) == (chat.turns, chat.state)
    assert (len(again.turns), again.persona.name) == (32, "Kai")


def test_records_that_cannot_be_resumed_say_why():
    chat = yumina.Chat(PLAIN)
    chat.receive("Rich. [gold: +1]")
    chat.say("Good.")
    log = stored(chat)

    def fault(records, world=PLAIN):
        return faults_of(yumina.Chat.from_records, records, world)[0].message

    assert fault([]) == fault(log[1:2]) == "none of these records holds a state"
    assert fault([log[0], log[2]]) == "the record 1 is missing"
    assert "later release" in fault([*log, {"format": 4}])
    assert "holds a boolean" in fault(log, world_of({"id": "gold", "type": "boolean"}))


@pytest.mark.parametrize("later", [[], [{"id": "bag", "type": "json", "defaultValue": ["x"]}]])
def test_a_variable_that_came_during_a_game_may_change_or_go(later):
    chat = yumina.Chat(PLAIN)
    for _ in range(40):
        chat.say("On.")
    log = stored(chat)
    wider = world_of(GOLD, {"id": "bag", "type": "json", "defaultValue": ["rope", "map"]})
    chat = yumina.Chat.from_records(log[32:], wider)
    chat.receive('Lost. [bag: delete "map"]')
    log += stored(chat)
    for records in (log, log[32:]):
        resumed = yumina.Chat.from_records(records, world_of(GOLD, *later))
        assert resumed.state.variables["bag"] == ["rope"]
    assert stored(resumed) == []


def test_a_resumed_chat_is_not_saved_over_its_past_and_rules_stay_with_the_host(tmp_path):
    chat = yumina.Chat(WORLD, rules=False)
    for _ in range(40):
        chat.say("On.")
    resumed = yumina.Chat.from_records(stored(chat)[32:], WORLD)
    with pytest.raises(ValueError, match="would lose the first turns"):
        resumed.save(tmp_path / "game.json")
    for each in (resumed, reloaded(chat, WORLD)):
        assert not any(each.receive("So.").fired for _ in range(20))
    with_rules = yumina.Chat.from_dict(chat.to_dict() | {"seed": 1}, WORLD, rules=True)
    assert any(with_rules.receive("So.").fired for _ in range(20))
