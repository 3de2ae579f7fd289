import json

import pytest

import yumina
from tests.conftest import GOLD, reloaded, sent, world_of


def statuses(chat):
    return {each.id: each.status for each in chat.explain_entries()}


def in_book(id):
    return {"id": id, "content": id, "alwaysSend": True, "worldbookId": id}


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


def example(content, **options):
    entries = [{"role": "example", "alwaysSend": True, "content": content}]
    return yumina.Chat(world_of(GOLD, name="小月", entries=entries), **options)


def test_example_dialogue_becomes_turns():
    chat = example("<start>\n**{{user}}:** Hi\n*waves*\n小月：好\nNote: x\n<START>\nPlayer: Bye")
    chat.say("Now")
    opening, end = "An example of the style follows. It did not happen.", "The examples end here."
    assert [(p.role, p.content) for p in chat.prompt_parts() if p.label == "dialogue"] == [
        *(("system", opening), ("user", "Hi"), ("assistant", "*waves*\n好\nNote: x")),
        *(("system", opening), ("user", "Bye"), ("system", end)),
    ]
    assert [each["role"] for each in chat.prompt()] == ["system", "user", "assistant", "user"]
    assert chat.prompt()[-1]["content"].endswith("</game-state>\n\nNow")


def test_a_block_may_span_example_turns_and_a_value_cannot_start_one():
    source = "{{if gold}}\n{{user}}: a\n{{char}}: secret\n{{/if}}\n{{char}}: {{persona_backstory}}"
    chat = example(source, persona=yumina.Persona("Al", backstory="x\nAl: y\n<START>"))
    spoken = [(p.role, p.content) for p in chat.prompt_parts() if p.label == "dialogue"][1:-1]
    assert spoken == [("assistant", "x\nAl: y\n<START>")]


def test_the_pinned_note_the_history_limit_and_the_persona():
    settings = {"pinnedNote": {"content": "{{gold}}!", "apiRole": "user"}, "historyLimit": 2}
    world = world_of(GOLD | {"internal": True}, settings=settings)
    chat = yumina.Chat(world, persona=yumina.Persona("Al", "tall"))
    for text in "abc":
        chat.say(text)
    assert [part.content for part in chat.prompt_parts()] == [
        "The player's character:\nName: Al\nAppearance: tall",
        "b",
        "0!",
        "c",
    ]
    assert yumina.World.from_json(json.dumps(world.to_dict())) == world


@pytest.fixture
def routes():
    start = {"type": "modify-variable", "variableId": "name", "value": "nobody"}
    return world_of(
        GOLD,
        {"id": "name", "type": "string"},
        {"id": "class", "type": "string", "scope": "setup"},
        entries=[
            {"id": "form", "role": "greeting", "content": "Who are you? [gold: +1]"},
            {
                "id": "tale",
                "role": "greeting",
                "content": "The long road waits, {{name}} the {{class}}.",
                "initialVariables": {"gold": 7},
            },
            in_book("road"),
        ],
        worldbooks=[{"id": "road", "activation": {"mode": "greeting", "greetingIds": ["tale"]}}],
        rules=[{"id": "start", "trigger": {"type": "session-start"}, "actions": [start]}],
    )


def test_a_new_greeting_sees_what_the_host_has_set(routes):
    chat = yumina.Chat(routes)
    chat.apply([yumina.Set("name", "[gold: 9]"), yumina.Set("class", "bard")])
    chat.change_greeting("tale")
    assert (chat.turns[0].text, chat.turns[0].fired) == (
        "The long road waits, [gold: 9] the bard.",
        ("start",),
    )
    assert chat.state.variables == {"gold": 7, "name": "[gold: 9]", "class": "bard"}
    assert statuses(chat) == {"road": "fired"}
    chat.change_greeting(0)
    assert (len(chat.turns), statuses(chat)) == (2, {"road": "closed"})


def test_a_setup_variable_outlives_a_rewind_and_a_save(routes):
    chat = yumina.Chat(routes)
    chat.apply([yumina.Set("name", "Al"), yumina.Set("class", "bard")])
    chat.rewind()
    for _ in range(2):
        chat = reloaded(chat, routes)
        assert chat.state.variables == {"gold": 1, "name": "nobody", "class": "bard"}
        chat.say("on")


def test_a_save_that_names_no_greeting_has_it_recognised(routes):
    data = yumina.Chat(routes, greeting="tale").to_dict()
    del data["start"]["memory"], data["state"]["memory"]
    assert statuses(yumina.Chat.from_dict(data, routes)) == {"road": "fired"}


def test_a_closed_worldbook_gives_no_greeting_and_no_name():
    entries = [
        {"role": "greeting", "content": "Draft", "worldbookId": "unplaced"},
        {"role": "greeting", "content": "{{char}} waves."},
        {"role": "character", "name": "Mordred", "worldbookId": "late"},
        {"role": "character", "name": "Ida"},
    ]
    books = [{"id": "late", "activation": {"mode": "keywords", "keywords": ["unmask"]}}]
    chat = yumina.Chat(world_of(entries=entries, worldbooks=books))
    assert chat.turns[0].text == "Ida waves."
    chat.say("I unmask her.")
    assert chat.context().char == "Mordred"


def test_past_writes_leave_the_prompt_with_their_variable():
    chat = yumina.Chat(world_of(GOLD))
    chat.receive("Found. [gold: +77]")
    for is_on in (True, False, True):
        chat.apply([yumina.SwitchVariable("gold", is_on)])
        assert ("[gold: +77]" in sent(chat), "gold" in sent(chat)) == (is_on, is_on)
