"""Which of a world's entries are sent: keywords, conditions and worldbooks."""

import pytest

import yumina
from tests.conftest import (
    GOLD,
    codes,
    contents,
    in_book,
    sent,
    statuses,
    underlined,
    world_of,
)

HP = {"id": "hp", "type": "number", "defaultValue": 5, "internal": True}


def test_keywords_open_and_close_worldbooks():
    def book(id, **fields):
        activation = {"mode": "keywords", "keywords": [id], "leaveKeywords": ["leave"], **fields}
        return {"id": id, "activation": activation}

    books = [book("inn", exclusive=True), book("mine", exclusive=True), book("rain")]
    chat = yumina.Chat(world_of(worldbooks=books, entries=[in_book(b["id"]) for b in books]))
    for said, wanted in [
        ("inn and rain", ["inn", "rain"]),
        ("wait", ["inn", "rain"]),
        ("mine", ["mine", "rain"]),
        ("leave in the rain", ["rain"]),
    ]:
        chat.say(said)
        assert sorted(p.content for p in chat.prompt_parts() if p.label == "lore") == wanted
    chat.rewind(3)
    assert statuses(chat) == {"inn": "fired", "mine": "closed", "rain": "fired"}


@pytest.mark.parametrize(
    "book",
    [
        {"enabled": False},
        {"enabled": "no"},
        {"disabled": True},
        {"activation": {"mode": "later"}},
        {"activation": "manual"},
        {"activation": {"mode": "conditions", "condition": [{}]}},
    ],
)
def test_a_closed_or_unreadable_worldbook_hides_all_that_is_in_it(book):
    world = world_of(
        GOLD | {"worldbookId": "crypt", "behaviorRules": "crypt"},
        worldbooks=[{"id": "crypt", **book}],
        entries=[in_book("crypt")],
        rules=[{"trigger": {"type": "every-turn"}, "worldbookId": "crypt"}],
    )
    chat = yumina.Chat(world, report=lambda _: None)
    chat.apply([yumina.SwitchWorldbook("crypt"), yumina.SwitchEntry("crypt")])
    turn = chat.receive("Hm. [gold: +1]")
    assert (turn.changes, turn.fired) == ((), ())
    assert [word for word in ("crypt", "gold") if word in sent(chat)] == []
    assert world.initial_state().apply([yumina.Add("gold", 1)]).changes == ()


def test_every_entry_is_explained():
    entries = [
        {"id": "bound", "alwaysSend": True},
        {"id": "hint", "alwaysSend": True, "audience": "player"},
        {"id": "rich", "conditions": [{"variableId": "gold", "operator": "gt", "value": 9}]},
        {"id": "cheap", "keywords": ["reef"], "content": "珊瑚"},
        {"id": "best", "keywords": ["reef", "the"], "content": "珊瑚"},
        {"id": "far", "keywords": ["moon"]},
    ]
    bindings = [{"slotId": "s", "entryId": "bound"}]
    settings = {"maxContext": 300, "lorebookBudgetPercent": 1}
    chat = yumina.Chat(world_of(GOLD, entries=entries, loreUiBindings=bindings, settings=settings))
    chat.say("The reef.")
    assert list(statuses(chat).values()) == [
        "disabled",
        "for-player",
        "condition",
        "over-budget",
        "fired",
        "no-match",
    ]
    chat.switch_entry("bound")
    assert statuses(chat)["bound"] == "fired"
    with pytest.raises(ValueError, match="no entry 'gone'"):
        chat.switch_entry("gone")


def test_past_writes_leave_the_prompt_with_their_variable():
    chat = yumina.Chat(world_of(GOLD))
    chat.receive("Found. [gold: +77]")
    for is_on in (True, False, True):
        chat.apply([yumina.SwitchVariable("gold", is_on)])
        assert ("[gold: +77]" in sent(chat), "gold" in sent(chat)) == (is_on, is_on)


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


@pytest.mark.parametrize(
    ("book", "written", "is_sent"),
    [
        ({"id": "secret", "enabled": False}, "secert", False),
        ({"id": "secret", "enabled": False}, "Secret ", False),
        ({"id": "第二章", "activation": {"mode": "keywords", "keywords": ["门"]}}, "第2章", False),
        ({"id": "结局", "enabled": False}, "结据", False),
        ({"id": "w7", "name": "The end", "enabled": False}, "The end", False),
        ({"id": "common"}, "Unplaced", False),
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
