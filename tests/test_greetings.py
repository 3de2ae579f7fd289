"""Choosing and changing a greeting, and what it may do with a persona's text."""

import pytest

import yumina
from tests.conftest import (
    GOLD,
    in_book,
    reloaded,
    statuses,
    world_of,
)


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
