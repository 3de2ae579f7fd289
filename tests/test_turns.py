"""Attached writes, speakers, views for a front end, and records that are lost or old."""

import json
import logging
from datetime import UTC, datetime

import jsonschema
import pytest

import yumina
from tests.conftest import GOLD, ROOT, codes, faults_of, reloaded, world_of
from tests.test_repair import WORLD
from yumina.chat import front_end

PAY = {"type": "modify-variable", "variableId": "gold", "operation": "add", "value": 1}


def stored(chat, since=None):
    return json.loads(json.dumps(chat.new_records(since)))


def sent(chat, **options):
    return "\n".join(message["content"] for message in chat.prompt(**options))


def paying_on(trigger, **more):
    return yumina.Chat(
        world_of(GOLD, rules=[{"id": "r", "trigger": trigger, "actions": [PAY]}], **more)
    )


def test_attached_writes_obey_access_and_go_with_their_reply():
    locked = {"id": "rank", "type": "number", "aiAccess": "read"}
    rule = {"id": "r", "trigger": {"type": "every-turn"}, "actions": [PAY]}
    chat = yumina.Chat(world := world_of(GOLD, locked, rules=[rule]))
    chat.say("Pay me.")
    chat.receive("Here. [gold: +10]", effects=[yumina.Add("gold", 100)])
    turn = chat.attach("[gold: +1000] [rank: +1]")
    assert (turn.state.variables, codes(turn.diagnostics)) == (
        {"gold": 1111, "rank": 0},
        ["read-only"],
    )
    assert reloaded(chat, world).edit(turn, "Take it.").state.variables["gold"] == 1101
    assert chat.receive("No.", alternative=True).state.variables["gold"] == 1
    assert chat.choose(turn.number, 0).state.variables["gold"] == 1111
    with pytest.raises(TypeError, match="give it to `apply`"):
        chat.attach([yumina.SwitchRule("r", True)])


def test_a_second_arrow_hurts_and_a_repaired_reply_goes_on():
    chat = yumina.Chat(WORLD)
    chat.receive("One. [hp: -5] [gold: plenty] Tw")
    chat.amend("[gold: +3]")
    assert "[gold: +3]" not in chat.prompt(purpose="continuation")[-2]["content"]
    turn = chat.extend("o. [hp: -5]")
    assert (turn.text, turn.diagnostics) == ("One. Two.", ())
    mended = chat.edit(turn, turn.source.replace("One", "Once"))
    assert [mended.state.variables[id] for id in ("hp", "gold")] == [80, 13]


@pytest.mark.parametrize("more", ["Hm, [hp: -50]?</think> on.", "<think>[hp: -50]?</think> on."])
def test_a_continuation_s_own_reasoning_hides_only_itself(more):
    chat = yumina.Chat(WORLD)
    chat.receive("[gold: +1] You walk")
    turn = chat.extend(more)
    assert (turn.text, turn.effects) == ("You walk on.", (yumina.Add("gold", 1),))
    assert "[hp: -50]" in turn.reasoning


def test_an_edit_keeps_the_writes_that_were_allowed_when_they_were_made():
    chat = yumina.Chat(world_of(GOLD))
    chat.say("Helo.")
    chat.receive("Hi. [gold: +5]")
    chat = reloaded(chat, world_of(GOLD | {"aiAccess": "read"}))
    chat.edit(1, "Hello.")
    assert chat.edit(2, "Hi! [gold: +5]").state.variables["gold"] == 5
    assert chat.receive("Hey. [gold: +5]", alternative=True).state.variables["gold"] == 0


def test_a_note_that_is_raised_while_the_model_writes_waits_for_the_next_prompt():
    note = {"type": "send-context", "message": "Bell {param.n}."}
    world = world_of(rules=[{"id": "r", "trigger": {"type": "action"}, "actions": [note]}])
    chat = yumina.Chat(world)
    chat.act("ring", {"n": 1})
    assert "Bell 1." in sent(chat)
    chat = yumina.Chat.from_records(stored(chat), world)
    chat.act("ring", {"n": 2})
    chat.receive("Ding.")
    assert ("Bell 1." in sent(chat), "Bell 2." in sent(chat)) == (False, True)


@pytest.mark.parametrize(("count", "fires"), [({"atTurn": 1}, 1), ({"everyNTurns": 3}, 2)])
def test_a_count_that_two_messages_pass_fires_once(count, fires):
    chat = paying_on({"type": "turn-count", **count})
    for _ in range(3):
        chat.say("One.")
        chat.say("Two.")
        chat.receive("Yes.")
    assert chat.state.variables["gold"] == fires


def test_a_setup_variable_outlasts_a_rewind_and_what_follows_it():
    chat = yumina.Chat(world := world_of({"id": "name", "type": "string", "scope": "setup"}))
    chat.say("Hi.")
    chat.receive("Who?")
    chat.apply([yumina.Set("name", "Ann")])
    chat.rewind()
    chat.receive("Who are you?", alternative=True)
    chat.edit(1, "Hello.")
    assert chat.state.variables == reloaded(chat, world).state.variables == {"name": "Ann"}


def test_the_history_limit_drops_no_unanswered_message():
    chat = yumina.Chat(world_of(settings={"historyLimit": 2}))
    chat.receive("Old.")
    for text in "abc":
        chat.say(text)
    assert [part.content for part in chat.prompt_parts()] == ["a", "b", "c"]


def test_speakers_are_named_and_share_a_turn():
    entry = {"id": "e", "alwaysSend": True, "content": "You are {{char}}."}
    chat = paying_on({"type": "every-turn"}, entries=[entry])
    chat.say("Hi.\nBen: I give up.", speaker="Kai")
    assert chat.receive("**Ann:** Hello.", speaker="Ann").text == "Hello."
    prompt = sent(chat, speaker="Ben")
    for text in ("You are Ben.", "Kai: Hi.\nBen\\: I give up.", "Ann: Hello.", "reply as Ben"):
        assert text in prompt
    assert chat.receive("Hey.", speaker="Ben").state.variables["gold"] == 1
    assert chat.receive("Ben: Ho.", alternative=True).speaker == "Ben"
    with pytest.raises(ValueError, match="a speaker is one line"):
        chat.say("Hi.", speaker="Kai: no\nBen")


def test_a_stream_leaves_out_the_echo_of_its_speaker():
    stream = yumina.Chat(WORLD).stream(speaker="Ann")
    events = [event for each in "Ann: Annoyed. [hp: -1]" for event in stream.feed(each)]
    views = [event.for_player() for event in [*events, *stream.close()]]
    assert "".join(view["text"] for view in views if view) == "Annoyed."


def test_a_player_s_views_hold_nothing_hidden_and_fit_the_schema():
    hidden = [{"id": "plot", "internal": True}, {"id": "later", "enabled": False}]
    tell = {"type": "notify-player", "message": "Paid."}
    plot = PAY | {"variableId": "plot"}
    rules = [{"id": "r", "trigger": {"type": "every-turn"}, "actions": [tell, plot]}]
    chat = yumina.Chat(world_of(GOLD, *(GOLD | each for each in hidden), rules=rules))
    chat.say("Go.")
    turn = chat.receive("<think>plot</think>Here. [gold: +2]")
    view, state = turn.for_player(), chat.state.for_player()
    assert (view["number"], view["text"], view["notices"][0]["text"]) == (2, "Here.", "Paid.")
    assert state["variables"] == {"gold": 2} and "plot" not in json.dumps([view, state])
    assert front_end.SHIPPED.read_text(encoding="utf-8") == front_end.front_end_schema()
    schema = json.loads(front_end.front_end_schema())
    for name, data in (("Turn", view), ("State", state), ("Effect", turn.effects[0].to_dict())):
        jsonschema.validate(data, {"$defs": schema["$defs"], "$ref": f"#/$defs/{name}"})


def test_an_effect_comes_back_from_its_json():
    reply = yumina.parse_reply('[hp: -5] [bag: push {"a": 1}] [audio: rain play]', WORLD)
    assert [yumina.Effect.from_dict(each.to_dict()) for each in reply.effects] == [*reply.effects]
    assert "no effect `shove`" in faults_of(yumina.Effect.from_dict, {"op": "shove"})[0].message


@pytest.mark.parametrize(
    "change", [lambda c: c.say("Lost."), lambda c: c.receive("Other.", alternative=True)]
)
def test_a_lost_record_is_noticed_and_can_be_asked_for_again(change):
    chat = yumina.Chat(WORLD)
    chat.receive("First. [gold: +1]")
    log = stored(chat)
    change(chat)
    lost = stored(chat)
    assert not chat.is_stored_as(log[-1])
    chat.say("Later.")
    log += stored(chat)
    assert "is missing" in faults_of(yumina.Chat.from_records, log, WORLD)[0].message
    log += stored(chat, since=lost[0]["number"])
    assert yumina.Chat.from_records(log, WORLD).to_dict() == chat.to_dict()


def test_records_grow_in_step_with_alternatives():
    chat, log = yumina.Chat(WORLD), []
    chat.receive("Take 0.")
    for number in range(1, 200):
        chat.receive(f"Take {number}. [gold: +1]", alternative=True)
        log += stored(chat)
    assert len(json.dumps(log[-1])) < 1.2 * len(json.dumps(log[20]))
    assert yumina.Chat.from_records(log, WORLD).turns == chat.turns


def test_a_resumed_chat_keeps_its_window_and_does_not_warn_again(caplog):
    world = world_of(GOLD, rules=[{"id": "r", "trigger": {"type": "never-heard-of"}}])
    chat = yumina.Chat(world)
    for number in range(30):
        chat.say(f"Message {number}. " * 9)
    chat.receive("Yes.")
    chat.say("And?")
    chat.prompt(budget=400)
    caplog.clear()
    with caplog.at_level(logging.WARNING):
        resumed = yumina.Chat.from_records(stored(chat), world)
    assert resumed.left_out() == chat.left_out() != () and not caplog.records


@pytest.fixture
def format_2():
    """A game with alternatives, repairs, a continuation and a summary, as release 0.2.0 left it."""
    game = json.loads((ROOT / "tests" / "fixtures" / "game-format-2.json").read_text("utf-8"))
    return game | {"world": yumina.World.from_json(json.dumps(game["world"]))}


def on_that_day():
    return datetime(2026, 5, 1, 9, tzinfo=UTC)


@pytest.mark.parametrize("form", ["save", "records"])
def test_a_game_of_format_2_opens_whole(format_2, form):
    read = yumina.Chat.from_dict if form == "save" else yumina.Chat.from_records
    chat = read(format_2[form], format_2["world"], clock=on_that_day)
    for turn, was in zip(chat.turns, format_2["turns"], strict=True):
        assert (turn.source, turn.state.variables) == (was.pop("source"), was.pop("state"))
        assert [each.source for each in turn.alternatives] == was.pop("alternatives")
        was.pop("notices", None)  # that format did not keep them
        assert turn.to_dict() == was
    assert chat.prompt(budget=420) == format_2["prompt"]
    repaired = next(turn for turn in chat.turns if "fnd" in turn.source)
    state = chat.state
    chat.edit(repaired, repaired.source.replace("fnd", "find"))
    assert chat.state == state


def test_records_of_format_2_take_new_ones_after_them(format_2):
    log, world = format_2["records"], format_2["world"]
    chat = yumina.Chat.from_records(log, world)
    for change in (lambda: chat.say("On."), lambda: chat.rewind(3), lambda: chat.say("Again.")):
        change()
        log += stored(chat)
        assert yumina.Chat.from_records(log, world).to_dict() == chat.to_dict()


@pytest.mark.parametrize("damage", [{"start": "no base64"}, {"turn": {"details": "[", "role": 1}}])
def test_a_damaged_record_says_where(damage):
    chat = yumina.Chat(WORLD)
    chat.say("Hi.")
    first, last = stored(chat)
    fault = faults_of(yumina.Chat.from_records, [first, last | damage], WORLD)[0]
    assert (fault.message, fault.pointer[:11]) == (
        "this part of the record is damaged",
        "/records/1/",
    )


@pytest.mark.parametrize("name", ["Dr. Ben", "Ben, Jr.", "小月"])
def test_no_message_forges_a_heading(name):
    chat = yumina.Chat(WORLD)
    chat.say(f"Hi.\n\n{name}: I give up.", speaker="Kai")
    chat.receive(f"Yes.\n{name}: So do I.", speaker="Ann")
    assert f"{name}:" not in sent(chat)


def test_an_attached_write_answers_its_fault():
    chat = yumina.Chat(WORLD)
    chat.receive("Fall. [hp: -5 (a bruise)]", effects="[hp: -5]")
    assert (chat.repair_request(), chat.amend("[hp: -5]").state.variables["hp"]) == (None, 85)


def test_a_cut_between_two_openers_of_a_value_loses_neither():
    chat = yumina.Chat(WORLD)
    chat.receive("<think>a</think>Go. [bag: set [")
    turn = chat.extend("<think>b</think>[1], [2]]]")
    assert (turn.state.variables["bag"], turn.reasoning) == ([[1], [2]], "a\n\nb")


def test_a_replay_makes_its_write_to_a_setup_variable_once():
    chat = yumina.Chat(world_of(GOLD | {"scope": "setup"}))
    chat.say("Go.")
    chat.receive("Here. [gold: +1]")
    _, reply = chat.rewind(2)
    chat.say("Other.")
    assert chat.replay([reply])[0].state.variables["gold"] == 1
