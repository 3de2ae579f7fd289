"""Recorded chats: every form of the file, and replaying one in a world."""

import json

import pytest

import yumina
from tests.conftest import GAME, codes, faults_of, world_of
from yumina.chat.replay import replay_chat
from yumina.chat.transcript import read_chat

MESSAGES = [
    {"role": "user", "content": "嗨"},
    {"role": "assistant", "content": "好\u2028[hp: -1]"},
    {"role": "system", "content": "夜"},
]
EXPORT = [
    {"user_name": "Kai", "character_name": "Mira", "chat_metadata": {}},
    {"name": "Kai", "is_user": True, "mes": "嗨"},
    {"is_user": False, "is_system": "", "mes": "好\u2028[hp: -1]", "swipes": ["x"]},
    {"is_user": False, "mes": "夜", "extra": {"type": "narrator"}},
]


def lines(items):
    return "\r\n\r\n".join(json.dumps(item, ensure_ascii=False) for item in items)


@pytest.mark.parametrize(
    "source",
    [
        json.dumps(MESSAGES, indent=2),
        lines(MESSAGES),
        json.dumps({"model": "m", "messages": MESSAGES}, indent=0),
        "[\n" + lines(MESSAGES).replace("\r\n\r\n", ",\n") + "\n]",
        json.dumps(
            [
                {
                    **m,
                    "content": [
                        {"type": "text", "text": m["content"][:1]},
                        {"type": "image_url"},
                        m["content"][1:],
                    ],
                }
                for m in MESSAGES
            ]
        ),
        lines(EXPORT),
        lines(
            [
                MESSAGES[0],
                {"role": "assistant", "tool_calls": [{"id": "1"}]},
                {"role": "tool", "tool_call_id": "1", "content": "[hp: -50]"},
                MESSAGES[1] | {"tool_calls": [{"id": "2"}]},
                MESSAGES[2],
            ]
        ),
    ],
)
def test_every_form_of_chat_file(source):
    roles = ("user", "character", "system")
    assert read_chat(source).messages == [
        (role, message["content"], False) for role, message in zip(roles, MESSAGES, strict=True)
    ]


def test_an_empty_chat_has_no_messages_and_a_bad_one_is_refused():
    assert read_chat(" \n").messages == read_chat("[]").messages == []
    assert codes(faults_of(read_chat, '[{"role": "user"}, 5]')) == [
        "missing-field",
        "invalid-field",
    ]
    assert codes(faults_of(read_chat, "5")) == ["invalid-field"]


def test_a_recording_that_holds_the_greeting_does_not_get_a_second():
    [greeting] = yumina.Chat(GAME).turns
    for first, count in [
        (greeting.text, 1),
        (greeting.source, 1),
        (GAME.greetings[0].content, 1),
        ("Other.", 2),
    ]:
        chat = replay_chat(GAME, read_chat(json.dumps([{"role": "assistant", "content": first}])))
        assert (len(chat.turns), list(chat.state.audio.playing)) == (count, ["waves"])
    assert len(replay_chat(GAME, read_chat(lines([EXPORT[0], EXPORT[2]]))).turns) == 1


def test_a_hidden_message_of_an_export_counts_and_is_not_sent():
    hidden = [
        {"is_system": True, "is_user": is_user, "mes": "SECRET [hp: -1]"}
        for is_user in (True, False)
    ]
    chat = replay_chat(GAME, read_chat(lines([*EXPORT, *hidden])))
    assert (chat.state.variables["hp"], "SECRET" in str(chat.prompt())) == (98, False)


def test_a_recording_that_starts_with_another_greeting_gets_its_values():
    entries = [
        {"role": "greeting", "content": text, "initialVariables": {"n": n}}
        for n, text in enumerate("ab")
    ]
    world = world_of({"id": "n", "type": "number"}, entries=entries)
    chat = replay_chat(world, read_chat('{"mes": "b"}'))
    assert (len(chat.turns), chat.state.variables["n"]) == (1, 1)
