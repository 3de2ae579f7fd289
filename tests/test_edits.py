"""Editing a turn that has been played, and choosing among its alternatives."""

import pytest

import yumina
from tests.conftest import GOLD, reloaded, world_of

PLAIN = world_of(GOLD)


def test_alternatives_can_be_switched_later_and_keep_their_own_data():
    chat = yumina.Chat(PLAIN)
    chat.say("Dig.")
    asked = chat.prompt()
    first = chat.receive("A coin. [gold: +1]", data={"model": "a"})
    assert chat.prompt(purpose="alternative") == asked
    second = chat.receive("A chest. [gold: +50]", alternative=True, reasoning="Hm.")
    assert ([each.text for each in second.alternatives], second.choice) == (
        ["A coin.", "A chest."],
        1,
    )
    chat.say("Bet it.")
    chat.receive("You win. [gold: *2]")
    chat = reloaded(chat, PLAIN)
    assert (chat.choose(first, 0).data, chat.state.variables["gold"]) == ({"model": "a"}, 2)
    assert (chat.choose(2, 1).reasoning, chat.state.variables["gold"]) == ("Hm.", 100)


def test_an_edit_changes_the_source_or_only_the_text_or_only_the_data():
    chat = yumina.Chat(PLAIN)
    said, reply = chat.say("Dgi."), chat.receive("A coin. [gold: +1]")
    chat.receive("Twice. [gold: *2]")
    assert chat.edit(said, "Dig. [gold: +9]").text == "Dig. [gold: +9]"
    assert chat.edit(reply, "Coins. [gold: +4]").text == "Coins."
    assert chat.edit(reply, text="Four coins.").effects == (yumina.Add("gold", 4),)
    assert chat.edit(reply, data=[0]).text == "Four coins."
    assert (chat.state.variables["gold"], chat.turn(2).data) == (8, [0])
    assert chat.prompt()[2]["content"].startswith("Four coins.\n[gold: +4]")


def test_a_new_text_changes_nothing_that_has_happened():
    chat = yumina.Chat(PLAIN)
    for _ in range(3):
        chat.receive("Coins. [gold: +10]")
    chat = yumina.Chat.from_dict(chat.to_dict(), world_of(GOLD | {"aiAccess": "read"}))
    assert (chat.edit(1, text="Gold.").text, chat.state.variables["gold"]) == ("Gold.", 30)


def test_an_edit_keeps_the_setup_value_that_a_rewind_had_kept():
    chat = yumina.Chat(world_of(GOLD | {"scope": "setup"}))
    chat.say("Hello.")
    chat.apply([yumina.Set("gold", 5)])
    chat.rewind()
    chat.say("On.")
    chat.edit(1, "Hi.")
    assert chat.state.variables["gold"] == 5


@pytest.fixture
def summarized():
    chat = yumina.Chat(world_of())
    for words in ("I am a baker.", "My key is 1234.", "I leave."):
        chat.say(words)
        chat.receive("So be it.")
    chat.summarize("A baker.", through=2)
    chat.summarize("A baker whose key is 1234.", through=4)
    return chat


@pytest.mark.parametrize("how", ["source", "text"])
def test_an_edit_withdraws_the_summaries_that_stand_for_the_message(summarized, how, tmp_path):
    log = summarized.new_records()
    summarized.edit(3, **{how: "I keep my key."})
    summarized.save(tmp_path / "game.json")
    loaded = yumina.Chat.load(tmp_path / "game.json", summarized.world)
    resumed = yumina.Chat.from_records(log + summarized.new_records(), summarized.world)
    for chat in (summarized, loaded, resumed):
        prompt = str(chat.prompt())
        assert (chat.summary, "1234" in prompt, "keep my key" in prompt) == (
            "A baker.",
            False,
            True,
        )
        assert chat.turns[-1].source == "A baker whose key is 1234."


def test_a_summary_outlives_edits_that_it_cannot_retell(summarized):
    summarized.edit(3, data={"liked": True})
    summarized.edit(5, "I stay.")
    assert summarized.summary == "A baker whose key is 1234."


def test_a_summary_follows_its_messages_to_other_numbers_and_other_chats():
    chat = yumina.Chat(PLAIN)
    chat.apply([yumina.Add("gold", 1)])
    for words in ("One.", "Two."):
        chat.say(words)
        chat.receive("So.")
    chat.summarize("First.", through=3)
    other = yumina.Chat(PLAIN)
    other.replay(chat.turns[1:])
    assert (other.summary, other.turns[-1].summary.through) == ("First.", 2)


def test_another_first_message_or_greeting_withdraws_a_summary():
    entries = [{"role": "greeting", "content": text} for text in ("Sea.", "Desert.")]
    for change in (
        lambda chat: chat.change_greeting(1),
        lambda chat: (later := chat.rewind(3)[1:], chat.say("I hug Luna."), chat.replay(later)),
    ):
        chat = yumina.Chat(world_of(entries=entries))
        chat.say("I leave Luna.")
        chat.receive("So.")
        chat.summarize("You left her by the sea.", through=3)
        chat.change_greeting(0)
        assert chat.summary
        change(chat)
        assert (chat.summary, "You left" in str(chat.prompt())) == ("", False)


@pytest.mark.parametrize("earlier", [[], [31]])
def test_after_a_resumed_chat_withdraws_a_summary_the_next_has_all_that_it_stood_for(earlier):
    def resumed():
        recent = [record for record in log if record["number"] >= log[-1]["needs"]]
        return yumina.Chat.from_records(recent, PLAIN)

    chat = yumina.Chat(PLAIN)
    for turn in range(40):
        chat.say(f"Turn {turn}.")
        chat.prompt(budget=1200)
        chat.receive("It rains. " * 40)
    for through in (*earlier, 74):
        chat.summarize("It rained.", through=through)
    log = chat.new_records()
    for number in (70, 71):
        chat = resumed()
        assert number == 71 or chat.turns[0].number > 32
        chat.edit(number, text="It is dry.")
        log += chat.new_records()
    chat = resumed()
    chat.say("On.")
    chat.prompt(budget=1200)
    assert chat.left_out()[0].number == sum(earlier) + 1
    chat.summarize("It was dry.")
    assert (chat.summary, chat.left_out()) == ("It was dry.", ())
