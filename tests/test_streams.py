"""What a reply's stream sends, and when."""

import json

import pytest

import yumina
from tests.conftest import WORLD
from yumina import testing


@pytest.mark.parametrize("items", [3, 3000])
def test_an_effect_is_sent_with_the_chunk_that_closes_it(items):
    source = f"Go. [inventory: set {json.dumps([[n] for n in range(items)])}]"
    stream = yumina.ReplyStream(WORLD)
    sent = [stream.feed(source[start : start + 4]) for start in range(0, len(source), 4)]
    assert [event.kind for event in sent[-1]] == ["effect"]
    assert stream.close() == []


def test_a_restart_withdraws_what_was_sent():
    stream = yumina.ReplyStream(WORLD)
    assert [event.kind for event in stream.feed("Hm [gold: +1]</think>\n")] == ["text", "effect"]
    events = [event.to_dict() for event in stream.feed("Dawn.")]
    assert events == [
        {"kind": "restart"},
        {"kind": "reasoning", "text": "Hm [gold: +1]"},
        {"kind": "text", "text": "Dawn."},
    ]


def test_a_stream_has_no_reply_until_it_is_closed_and_takes_no_more_after():
    stream = yumina.ReplyStream()
    stream.feed("a b")
    with pytest.raises(ValueError, match="closed"):
        _ = stream.reply
    assert stream.feed("") == stream.close() == stream.close() == []
    with pytest.raises(ValueError, match="closed"):
        stream.feed("c")
    assert stream.reply.text == "a b"


@pytest.mark.parametrize("form", ['\\[log: append "{}"\\]', '［log: append "{}"］'])
@pytest.mark.parametrize("text", ["a]b", "a］b", "[x"])
def test_a_string_in_a_dressed_bracket_may_hold_a_bracket(form, text):
    source, stream = f"So. {form.format(text)} On.", yumina.ReplyStream(WORLD)
    reply = yumina.parse_reply(source, WORLD)
    assert (reply.text, reply.effects) == ("So. On.", (yumina.Append("log", text),))
    events = [event for each in source for event in stream.feed(each)] + stream.close()
    assert "".join(event.text for event in events if event.kind == "text") == reply.text


@pytest.mark.parametrize(
    "line",
    [
        "Directives:",
        "state changes:",
        "**Variable updates**",
        "## 状态更新",
        "指令：",
        "變量變化：",
        "1.",
        ">",
    ],
)
def test_a_line_that_goes_with_a_directive_is_held_after_prose(line):
    source = f"It *rains*.\n\nOn.\n{line} [gold: +1]"
    assert testing.check_reply(source, WORLD).text == "It *rains*.\n\nOn."
