"""What a slip or an edit must not send to the model."""

import pytest

import yumina
from tests.conftest import WORLD, codes, world_of


@pytest.mark.parametrize(
    ("book", "written", "is_sent"),
    [
        ({"id": "secret", "enabled": False}, "secert", False),
        ({"id": "secret", "enabled": False}, "Secret ", False),
        ({"id": "第二章", "activation": {"mode": "keywords", "keywords": ["门"]}}, "第2章", False),
        ({"id": "secret", "enabled": False}, "deleted", True),
        ({"id": "a", "enabled": False}, "b", True),
        ({"id": "common"}, "comon", True),
    ],
)
def test_a_slip_in_a_worldbook_id_does_not_open_what_the_book_guards(book, written, is_sent):
    entry = {"content": "SPOILER", "alwaysSend": True, "worldbookId": written}
    found = []
    chat = yumina.Chat(world_of(worldbooks=[book], entries=[entry]), report=found.append)
    chat.say("Hello.")
    assert ("SPOILER" in str(chat.prompt())) == is_sent
    assert codes(found) == ["unknown-id"]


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


@pytest.mark.parametrize("form", ['\\[log: append "{}"\\]', '［log: append "{}"］'])
@pytest.mark.parametrize("text", ["a]b", "a］b", "[x"])
def test_a_string_in_a_dressed_bracket_may_hold_a_bracket(form, text):
    source, stream = f"So. {form.format(text)} On.", yumina.ReplyStream(WORLD)
    reply = yumina.parse_reply(source, WORLD)
    assert (reply.text, reply.effects) == ("So. On.", (yumina.Append("log", text),))
    events = [event for each in source for event in stream.feed(each)] + stream.close()
    assert "".join(event.text for event in events if event.kind == "text") == reply.text
