"""A chat's turns and their states, retries, short prompts, and misuse."""

import pickle

import pytest

import yumina
from tests.conftest import (
    GAME,
    WORLD,
    contents,
    faults_of,
    library_of,
    world_of,
)


def test_a_retry_rolls_the_same_and_the_next_turn_does_not():
    chat = yumina.Chat(
        world_of(entries=[{"content": "{{roll::1d1000000}}", "alwaysSend": True}]),
        seed=1,
    )
    chat.say("a")
    _, roll = contents(chat)
    chat.receive("b")
    chat.rewind()
    assert contents(chat) == ["a", roll]
    chat.say("c")
    assert int(contents(chat)[-1]) != int(roll)


def test_a_short_prompt_still_lets_conditions_see_their_window():
    chat = yumina.Chat(
        world_of(),
        library_of({"conditionType": "plainText", "condition": "m14", "recentRoundCount": 6}),
    )
    for n in range(20):
        chat.say(f"m{n}")
        chat.receive("ok")
    assert contents(chat, last=2) == ["m19", "ok", "x"]
    assert contents(chat, last=0) == ["x"]


def test_every_turn_of_a_long_game_has_its_state():
    chat = yumina.Chat(WORLD)
    for _ in range(300):
        chat.receive("[luck: +1]")
    for game in (chat, pickle.loads(pickle.dumps(chat))):
        assert [turn.state.variables["luck"] for turn in game.turns[::-7]] == list(
            range(300, 0, -7)
        )
        assert [turn.changes[0].new for turn in game.turns] == list(range(1, 301))
    copy = pickle.loads(pickle.dumps(chat.turns[200]))
    assert (copy, copy.state, copy.changes) == (
        chat.turns[200],
        chat.turns[200].state,
        chat.turns[200].changes,
    )


def test_misuse_changes_nothing():
    class Unknown(yumina.Effect):
        pass

    chat = yumina.Chat(GAME)
    before = chat.to_dict()
    for misuse in (
        lambda: chat.rewind(2),
        lambda: chat.say("a", "npc"),
        lambda: chat.apply([Unknown()]),
        lambda: chat.apply([yumina.PlayAudio(5)]),
        lambda: chat.apply([yumina.PlayAudio("waves", chain=[1])]),
        lambda: chat.apply([yumina.Set("hp", 1, written=1)]),
        lambda: yumina.Persona(5),
        lambda: chat.prompt(layout="flat"),
        lambda: chat.prompt(-1),
        lambda: chat.receive(None),
        lambda: chat.apply("[hp: +1]"),
        lambda: chat.amend("[gold: +1]"),
        lambda: chat.receive("x", alternative=True),
        lambda: chat.choose(1, 1),
        lambda: chat.edit(2, "x"),
        lambda: chat.edit(1, text=5),
        lambda: chat.prompt(purpose="again"),
        lambda: yumina.Chat(GAME, seed=1.5),
        lambda: yumina.Chat(GAME, clock=float),
    ):
        with pytest.raises((ValueError, TypeError)):
            misuse()
    assert faults_of(chat.say, "x", data={1, 2})
    assert chat.to_dict() == before


def test_a_short_prompt_still_knows_the_last_reply():
    chat = yumina.Chat(world_of(entries=[{"content": "{{lastCharMessage}}", "alwaysSend": True}]))
    chat.receive("old")
    for role in ["user", "system"] * 4:
        chat.say(role, role)
    assert contents(chat, last=1) == ["system", "old"]
