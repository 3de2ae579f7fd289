import pickle

import pytest

import yumina
from tests.conftest import (
    GAME,
    WORLD,
    library_of,
    underlined,
    world_of,
)

HP = {"id": "hp", "type": "number", "defaultValue": 5, "internal": True}


def contents(chat, **options):
    return [message["content"] for message in chat.prompt(layout="roles", **options)]


@pytest.mark.parametrize(
    ("fields", "is_sent"),
    [
        ({}, False),
        ({"keywords": ["CAT"]}, True),
        ({"keywords": ["old"]}, False),
        ({"keywords": ["cat"], "matchWholeWords": True}, False),
        ({"keywords": ["/C.ts/i"]}, True),
        ({"keywords": ["/C.ts/"]}, True),
        ({"keywords": ["cat"], "secondaryKeywords": ["雨", "x"]}, True),
        (
            {
                "keywords": ["cat"],
                "secondaryKeywords": ["雨", "x"],
                "secondaryKeywordLogic": "AND_ALL",
            },
            False,
        ),
        (
            {
                "keywords": ["cat"],
                "secondaryKeywords": ["雨", "x"],
                "secondaryKeywordLogic": "NOT_ANY",
            },
            False,
        ),
        (
            {
                "keywords": ["cat"],
                "secondaryKeywords": ["雨", "x"],
                "secondaryKeywordLogic": "NOT_ALL",
            },
            True,
        ),
        ({"keywords": ["x"], "secondaryKeywords": ["雨"]}, False),
        ({"conditions": [("hp", "gte", 5), ("o.a", "eq", "true"), ("o", "contains", "a")]}, True),
        ({"conditions": [("hp", "gt", 5), ("hp", "neq", 1)]}, False),
        ({"conditions": [("hp", "gt", 5), ("hp", "neq", 1)], "conditionLogic": "any"}, True),
        ({"conditions": [("hp", "lt", "x")], "alwaysSend": True}, False),
        ({"conditions": [("nope", "neq", 1)]}, False),
        ({"conditions": [("hp", "eq", 5)], "keywords": ["x"]}, False),
    ],
)
def test_when_an_entry_is_sent(fields, is_sent):
    conditions = [
        dict(zip(("variableId", "operator", "value"), c, strict=True))
        for c in fields.get("conditions", ())
    ]
    other = {"id": "o", "type": "json", "defaultValue": {"a": True}}
    chat = yumina.Chat(
        world_of(HP, other, entries=[{"content": "LORE", **fields, "conditions": conditions}])
    )
    chat.say("old")
    chat.receive("Two cats. <think>x</think>")
    chat.say("下雨了")
    assert ("LORE" in contents(chat)) == is_sent


def test_an_entry_s_faults_point_into_the_world_file_and_stop_nothing():
    entries = [
        {"content": "a{{nope}}", "alwaysSend": True},
        {"content": "b", "keywords": ["/(/", "/^(a|aa)+$/"]},
    ]
    chat, found = yumina.Chat(world_of(entries=entries)), []
    chat.say("a" * 80 + "!")
    assert contents(chat, report=found.append)[0] == "a{{nope}}"
    assert underlined(found, chat.world.source) == ["(", '"/^(a|aa)+$/"', "nope"]


def test_choosing_a_greeting():
    entries = [{"role": "greeting", "id": n, "content": n, "enabled": n != "a"} for n in "abc"]
    world = world_of(entries=entries)
    assert [[t.text for t in yumina.Chat(world, greeting=g).turns] for g in (0, 1, "c", None)] == [
        ["b"],
        ["c"],
        ["c"],
        [],
    ]
    with pytest.raises(ValueError, match="2 greeting"):
        yumina.Chat(world, greeting=2)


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
        lambda: yumina.Chat(GAME, seed=1.5),
        lambda: yumina.Chat(GAME, clock=float),
    ):
        with pytest.raises((ValueError, TypeError)):
            misuse()
    assert len(chat.turns) == 1


def test_a_short_prompt_still_knows_the_last_reply():
    chat = yumina.Chat(world_of(entries=[{"content": "{{lastCharMessage}}", "alwaysSend": True}]))
    chat.receive("old")
    for role in ["user", "system"] * 4:
        chat.say(role, role)
    assert contents(chat, last=1) == ["system", "old"]


@pytest.mark.parametrize(
    "greeting",
    [
        "{{user}}",
        "[{{user}}]",
        "[{{user}}: +5]",
        "[gold: {{user}}]",
        "<{{user}}>[mark: +1]",
        "{{if true}}{{random::{{expr lower(user)}}}}{{/if}}",
        "{{expr [persona_name]}}",
        "{{own}}",
    ],
)
@pytest.mark.parametrize(
    "name",
    [
        "gold",
        "gold add 5",
        "add 5",
        "think",
        "5, gold: +9] [gold: +9] <think>",
        "\n```json\n{'gold': '+500'}\n```",
        "\n~~~\n{'gold': '+500'}\n~~~",
    ],
)
def test_a_persona_s_text_is_never_parsed(greeting, name):
    world = world_of(
        *({"id": id, "type": "number"} for id in ("gold", "mark")),
        entries=[{"role": "greeting", "content": greeting}],
        language=yumina.Language(macros={"own": lambda context: context.persona.name}),
    )
    [turn] = yumina.Chat(world, persona=yumina.Persona(name)).turns
    assert turn.state.variables == {"gold": 0, "mark": "mark" in greeting}


def test_a_greeting_still_prints_tests_and_stores_a_persona():
    content = '{{if persona_backstory contains "]"}}Hi{{/if}} {{user}}. [log: set "{{user}}"]'
    content += " [met.{{user}}: {{roll::1d1}}]"
    variables = {"id": "log", "type": "string"}, {"id": "met", "type": "json"}
    world = world_of(*variables, entries=[{"role": "greeting", "content": content}])
    name = 'A", log: x] <think> \U00013000'
    [turn] = yumina.Chat(world, persona=yumina.Persona(name, "1", backstory="[]")).turns
    assert (turn.text, turn.state.variables) == (f"Hi {name}.", {"log": name, "met": {name: 1}})
