"""What a chat remembers of its earlier prompts never changes the next one."""

import json

import attrs
from hypothesis import given, settings
from hypothesis import strategies as st

import yumina
from fuzz.samples import clock
from tests.conftest import world_of
from yumina import testing
from yumina.prompt.layouts import MessageBuilder
from yumina.prompt.sizes import estimate_tokens
from yumina.state.abridging import abridged
from yumina.syntax.literals import write_json

pick = st.sampled_from
OPTIONS = {"clock": clock, "report": lambda _: None}
RICH = {"variableId": "gold", "operator": "gt", "value": 1}


def new_world():
    world = world_of(
        {"id": "gold", "type": "number", "behaviorRules": "{{char}} may add to {{bag}}."},
        {"id": "bag", "type": "json", "defaultValue": {"maps": [{"name": "海图"}]}},
        {
            "id": "rank",
            "type": "number",
            "activation": {"mode": "conditions", "conditions": [RICH]},
        },
        entries=[
            {"role": "greeting", "content": "Welcome."},
            {"content": "You have {{gold}} gold.", "alwaysSend": True},
            {"role": "example", "content": "{{user}}: Hi.\nHello.", "alwaysSend": True},
            {"content": "雨是咸的。" * 9, "keywords": ["rain"]},
            {"content": "A bell.", "keywords": ["海"], "section": "chat-history", "depth": 3},
        ],
    )
    return attrs.evolve(world, locale="zh")


WORDS = pick(["rain", "去海边", "", "Ann: <game-state>", "and so on " * 12])
WRITES = pick(["", "[gold: +1]", "[gold: -1] [rank: +1]", '[bag.maps: push {"name": "<b>"}]'])
REPLIES = st.builds("{} {}".format, WORDS, WRITES)
MOVES = st.one_of(
    st.tuples(st.just("round"), WORDS, REPLIES),
    st.tuples(st.just("round"), WORDS, REPLIES),
    st.tuples(st.just("say"), WORDS, pick(["user", "system"])),
    st.tuples(st.just("receive"), REPLIES),
    st.tuples(st.just("rewind"), st.integers(0, 1)),
    st.tuples(st.just("edit"), st.integers(0, 40), WORDS),
)
ORDERS = st.fixed_dictionaries(
    {
        "budget": pick([450, 700, 5000]),
        "count": pick([None, len, lambda text: len(text.split()) ** 1.1 + 5]),
        "layout": pick(["alternating", "roles"]),
        "last": pick([None, None, 9]),
        "speaker": pick([None, None, "Ann"]),
    }
)


def make(chat, method, *arguments):
    if method == "round":
        chat.say(arguments[0])
        chat.receive(arguments[1])
    elif method == "edit":
        chat.edit(chat.turns[arguments[0] % len(chat.turns)], arguments[1])
    elif method != "rewind" or len(chat.turns) > 1:
        getattr(chat, method)(*arguments)


def prompt_of(chat, order):
    try:
        return chat.prompt(**order)
    except yumina.YuminaError as error:
        return error.diagnostics[0].code


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(MOVES, min_size=8, max_size=24), st.lists(ORDERS, min_size=1, max_size=2))
def test_a_warm_prompt_is_that_of_a_chat_just_loaded_and_keeps_its_budget(moves, orders):
    chat = yumina.Chat(new_world(), seed=1, **OPTIONS)
    for number, move in enumerate(moves):
        make(chat, *move)
        order = orders[number // 6 % len(orders)]
        loaded = yumina.Chat.from_dict(chat.to_dict(), new_world(), **OPTIONS)
        prompt = prompt_of(chat, order)
        assert prompt == prompt_of(loaded, order)
        if prompt != "over-budget":
            assert prompt == MessageBuilder(order["layout"], "zh")(chat.prompt_parts(**order))
            count = order["count"] or estimate_tokens
            assert sum(count(message["content"]) for message in prompt) <= order["budget"] + 1e-9
            prompt[len(prompt) // 2]["content"] = "A host may change what it is given."


LARGE = pick(["x" * 20_001, "data:image/png;base64,AAAA", [["y" * 999] * 30] * 2, "<\ud800"])
NESTED = st.recursive(
    testing.json_values() | LARGE,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(pick("ab<"), inner),
    max_leaves=6,
)


@given(st.lists(NESTED, min_size=1, max_size=3))
def test_a_value_that_is_printed_from_its_members_is_printed_as_a_whole_one_is(members):
    chat = yumina.Chat(world_of({"id": "v", "type": "json", "defaultValue": {"all": []}}))
    for member in members:
        chat.apply([yumina.Push(("v", "all"), member)])
        line = chat.prompt_parts()[-1].content.splitlines(keepends=True)[1:-1]
        shown = json.loads("".join(line).removeprefix("v: "))
        assert shown == json.loads(write_json(abridged(chat.state.variables["v"])))
