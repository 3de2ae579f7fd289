"""A secret behind any gate of a world never reaches the model, by any way."""

import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

import yumina
from yumina.check.fixes import fix_text

SECRET = "zqxj"
NEVER = [{"variableId": "gold", "operator": "lt", "value": -1}]
NARRATOR = {"kind": "narrator"}

CLOSED_BOOKS = [
    {"enabled": False},
    {"activation": {"mode": "keywords", "keywords": ["unsaid"]}},
    {"activation": {"mode": "conditions", "conditions": NEVER}},
    {"activation": {"mode": "conditions", "conditions": []}},
    {"activation": {"mode": "greeting", "greetingIds": ["unchosen"]}},
    {"activation": {"mode": "sometimes"}},
    {"mode": "keywords", "keywords": ["unsaid"]},
    {"host": "unplaced"},
    {"host": "shut"},
    {"host": "hosted"},
]
OTHER_MODELS = [
    {"station": {"kind": "worker"}},
    {"host": "card", "station": {"kind": "worker"}},
    {"host": "card", "station": NARRATOR},
    {"host": "room", "station": NARRATOR, "order": 9},
]
ENTRY_GATES = [
    {"enabled": False},
    {"audience": "player"},
    {"conditions": NEVER},
    {"worldbookId": "unplaced"},
    {"worldbookId": "Shut"},
    {"id": "bound-off"},
    {"id": "bound-on"},
]
VARIABLE_GATES = [
    {"internal": True},
    {"aiAccess": "none"},
    {"enabled": False},
    {"worldbookId": "unplaced"},
    {"activation": {"mode": "conditions", "conditions": NEVER}},
    {"activation": {"mode": "greeting", "greetingIds": ["unchosen"]}},
]
ENTRY_SHAPES = [
    {"alwaysSend": True},
    {"alwaysSend": True, "role": "character"},
    {"alwaysSend": True, "role": "example"},
    {"role": "greeting", "position": -1},
    {"keywords": ["door"], "section": "chat-history", "depth": 2},
    {"keywords": ["hall"], "section": "post-history"},
]
UNSENT_TEXTS = ["{{if gold < -1}}vault{{/if}}", "{{// vault }}", "{{if true}}a{{else}}vault{{/if}}"]


@st.composite
def worlds(draw):
    books = [
        {"id": "shut", "enabled": False},
        {"id": "hosted", "host": "card"},
        {"id": "room", "station": NARRATOR},
    ]

    def gate(own, of_books):
        if draw(st.booleans()):
            return draw(st.sampled_from(own))
        books.append({"id": f"book{len(books)}", **draw(st.sampled_from(of_books))})
        return {"worldbookId": books[-1]["id"]}

    entries = [
        {"name": SECRET, "content": f"{SECRET} vault"}
        | draw(st.sampled_from(ENTRY_SHAPES))
        | gate(ENTRY_GATES, CLOSED_BOOKS + OTHER_MODELS)
        for _ in range(draw(st.integers(1, 4)))
    ]
    variables = [
        {"id": f"{SECRET}{number}", "name": f"Alias{number}", "type": "string"}
        | {"defaultValue": SECRET, "behaviorRules": SECRET}
        | gate(VARIABLE_GATES, CLOSED_BOOKS)
        for number in range(draw(st.integers(1, 3)))
    ]
    entries += [
        {"alwaysSend": True, "content": "You are {{char}}. {{Alias0}} {{ALIAS0}}"},
        {"keywords": ["door"], "content": "A hall. " + draw(st.sampled_from(UNSENT_TEXTS))},
        {"keywords": ["vault"], "content": SECRET},
        {"role": "greeting", "content": "Hello, says {{char}}."},
    ]
    return {
        "variables": [{"id": "gold", "type": "number", "min": 0}, *variables],
        "audioTracks": [{"id": "rain"}, {"id": f"{SECRET}-tune", "allowAiControl": False}],
        "entries": draw(st.permutations(entries)),
        "worldbooks": books,
        "loreUiBindings": [{"entryId": "bound-off"}, {"entryId": "bound-on", "conditions": NEVER}],
        "settings": {"lorebookRecursionDepth": draw(st.integers(0, 3))},
    }


REPLIES = st.lists(
    st.sampled_from(
        [
            "A door.",
            "[gold: +1]",
            "[gold: -1 (x)]",
            "[Alias0: set 1]",
            "[alias0: +1 (x)]",
            "[Alias0: toggle, gold: +1]",
            "[Alias1.key: 5]",
            "[audio: tune play]",
            '<JSONPatch>[{"op": "delta", "path": "/Alias0"}]</JSONPatch>',
        ]
    ),
    min_size=1,
    max_size=3,
).map(" ".join)


def all_that_a_model_gets(chat):
    for purpose in ("reply", "alternative", "continuation", "repair"):
        with suppress(ValueError):  # the last reply needs no repair
            yield json.dumps(chat.prompt(purpose=purpose, layout="roles"))
    yield chat.repair_request() or ""
    for format in ("lark", "gbnf"):
        yield yumina.decoding_grammar(chat.world, format, state=chat.state)


@given(worlds(), st.lists(REPLIES, min_size=1, max_size=2), st.booleans())
def test_a_secret_reaches_no_prompt_repair_request_or_grammar(data, replies, is_fixed):
    text = json.dumps(data)
    if is_fixed:
        text, _ = fix_text(text, lambda text: yumina.check_file(text, "world"))
    world = yumina.World.from_json(text)
    chat = yumina.Chat(world, seed=1, report=lambda fault: None)
    if "bound-on" in world.ids["entry"]:
        chat.switch_entry("bound-on")
    for reply in replies:
        chat.say("I open the door.")
        chat.receive(reply)
        assert [each for each in all_that_a_model_gets(chat) if SECRET in each.lower()] == []
