"""Writes that come as JSON outside a reply's first answer: attached, or in a continuation."""

import json

import pytest

import yumina
from tests.conftest import GAME

HURT = {"variableId": "hp", "operation": "subtract", "value": 3}
PAID = {"variableId": "gold", "operation": "add", "value": 2}
ARGUMENTS = json.dumps({"stateChanges": [HURT]})
WHOLE = json.dumps({"narrative": "You slip.", "stateChanges": [HURT]})
NEXT = json.dumps({"narrative": "A coin glints.", "stateChanges": [PAID]})
BOTH = "You slip.\n\nA coin glints."


def chat_after(reply):
    chat = yumina.Chat(GAME, greeting=None, seed=1, rules=False)
    chat.say("I climb.")
    chat.receive(reply)
    return chat


def written(turn):
    return [effect.path[0] for effect in turn.applied]


@pytest.mark.parametrize("text", [f"Here: {ARGUMENTS}", f"[Done] So:\n```json\n{ARGUMENTS}\n```"])
def test_arguments_are_read_from_where_their_json_starts(text):
    turn = chat_after("You slip.").attach(text)
    assert (turn.state.variables["hp"], turn.diagnostics) == (97, ())


@pytest.mark.parametrize("prefix", ["", "Here: "])
@pytest.mark.parametrize("text", [json.dumps([HURT]), json.dumps(ARGUMENTS)])
def test_other_json_changes_give_an_effect_or_a_diagnostic(prefix, text):
    turn = chat_after("You slip.").attach(prefix + text)
    assert turn.effects or turn.diagnostics


def test_prose_with_braces_is_no_tool_call():
    turn = chat_after("You slip.").attach('Nothing changed {"really"}.')
    assert (turn.effects, turn.diagnostics) == ((), ())


CONTINUED = [
    (WHOLE, NEXT, BOTH, ["hp", "gold"]),
    (f"```json\n{WHOLE}\n```\n", f"```json\n{NEXT}\n```", BOTH, ["hp", "gold"]),
    (f"<think>a</think>{WHOLE}", f"<think>b</think>\n{NEXT}", BOTH, ["hp", "gold"]),
    (WHOLE[:-2] + ', {"variableId": "go', NEXT, BOTH, ["hp", "gold"]),
    ('{"narrative": "You slip.", "stateCh', NEXT, BOTH, ["gold"]),
    ('{"narrative": "You slip.', NEXT, "You slip. A coin glints.", ["gold"]),
    ('{"narrative": "You slip.\\u00', NEXT, "You slip. A coin glints.", ["gold"]),
    ('{"narrative": "You sl', '{"narrative": "ip."}', "You slip.", []),
    (
        json.dumps({"stateChanges": [HURT], "narrative": "You slip."}),
        json.dumps({"stateChanges": [PAID], "narrative": "A coin glints."}),
        BOTH,
        ["hp", "gold"],
    ),
    # What the new object only says again is neither told nor applied twice.
    ('{"narrative":"You sli', WHOLE, "You slip.", ["hp"]),
    (WHOLE, json.dumps(json.loads(WHOLE), indent=2), "You slip.", ["hp"]),
    (
        WHOLE[:-2],
        json.dumps({"narrative": "", "stateChanges": [HURT, PAID]}),
        "You slip.",
        ["hp", "gold"],
    ),
]


@pytest.mark.parametrize(("first", "more", "text", "variables"), CONTINUED)
def test_a_continuation_that_starts_a_new_object_joins_the_old_one(first, more, text, variables):
    chat = chat_after(first)
    turn = chat.extend(more)
    assert (turn.text, written(turn), turn.diagnostics) == (text, variables, ())
    assert yumina.Chat.from_dict(chat.to_dict(), GAME).turns == chat.turns


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize(("first", "more", "text", "variables"), CONTINUED)
def test_its_stream_shows_the_same(first, more, text, variables, size):
    chat = chat_after(first)
    shown, effects = chat.turns[-1].text, written(chat.turns[-1])
    stream = chat.stream("continuation")
    events = [e for at in range(0, len(more), size) for e in stream.feed(more[at : at + size])]
    for event in [*events, *stream.close()]:
        if event.kind == "restart":
            shown, effects = "", []
        elif event.kind == "text":
            shown += event.text
        elif event.kind == "effect":
            effects.append(event.effect.path[0])
    assert (shown, effects) == (text, variables)
    assert chat.extend(stream.reply).text == text


def test_a_joined_object_can_be_continued_again():
    chat = chat_after(WHOLE)
    chat.extend(NEXT)
    turn = chat.extend(json.dumps({"narrative": "You fall.", "stateChanges": [HURT]}))
    assert (turn.text, written(turn)) == (f"{BOTH}\n\nYou fall.", ["hp", "gold", "hp"])


def test_a_directive_that_is_cut_twice_inside_a_word_is_whole_in_the_end():
    chat = yumina.Chat(yumina.World(variables=[yumina.Variable("place", type="string")]))
    chat.receive("You walk. [place: ")
    chat.extend("pi")
    assert (chat.extend("er]").text, chat.state.variables["place"]) == ("You walk.", "pier")
