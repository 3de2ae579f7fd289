"""Replies and tool calls in JSON that models write in other ways than the one they are taught."""

import json

import pytest

import yumina
from tests.test_channels import BODY, HIT, WORLD, change, read

OBJECT = f'{{"narrative": "You slip.", {BODY}}}'
CALL = f'<tool_call>{{"name": "update_state", "arguments": {{{BODY}}}}}</tool_call>'


@pytest.mark.parametrize("world", [WORLD, None])
@pytest.mark.parametrize("story", [f"Ow.\n{CALL}", f"Here:\n```json\n{OBJECT}\n```"])
def test_an_object_in_the_story_gets_one_warning(story, world):
    assert read(story, world) == (story, [], ["possible-directive"])
    assert read(f"{story}\n[hp: -5]", world) == (story, [HIT], ["possible-directive"])


@pytest.mark.parametrize("first", ['{"narrative": "You sl', '{"narrative": "a"}\n'])
def test_a_second_object_gets_the_warning(first):
    assert read(first + OBJECT)[2] == ["possible-directive"]


def test_a_member_in_reasoning_or_another_key_gets_no_warning():
    assert read(f'<think>{OBJECT}</think>It read "name": Bo.')[2] == []


CHANGES = f"[{change()}]"


@pytest.mark.parametrize(
    "arguments", [CHANGES, json.loads(CHANGES), json.dumps(CHANGES), json.dumps(f"{{{BODY}}}")]
)
def test_a_tool_call_may_be_a_bare_list_or_encoded_twice(arguments):
    reply = yumina.parse_tool_call(arguments, WORLD)
    assert (reply.effects, reply.diagnostics) == ((HIT,), ())
    assert reply.source[reply.effects[0].start : reply.effects[0].end].startswith('{"variableId"')


@pytest.mark.parametrize(
    ("arguments", "effects"),
    [
        (f'[{{"value" 1}}, {change()}]', (HIT,)),
        (f"[{change()}, 5]", (HIT,)),
        (CHANGES[:-1], (HIT,)),
        (f"{CHANGES} more", (HIT,)),
        ([{"hp": 1, "lit": 2}], ()),
        ("[", ()),
        ('""', ()),
        ('"hp -5"', ()),
        (json.dumps(CHANGES)[:-1], ()),
        (json.dumps(json.dumps(CHANGES)), ()),
        ({"stateChanges": CHANGES}, ()),
    ],
)
def test_what_a_tool_call_loses_is_reported(arguments, effects):
    reply = yumina.parse_tool_call(arguments, WORLD)
    assert (reply.effects, [each.severity for each in reply.diagnostics]) == (effects, ["error"])


@pytest.mark.parametrize("number", ["-5", "+5"])
def test_a_signed_number_with_no_operation_is_ambiguous(number):
    in_object = read(f'{{"narrative": "a", "stateChanges": {{"hp": {number}}}}}')
    assert in_object == read(f'a [state: {{"hp": {number}}}]') == ("a", [], ["invalid-directive"])


def test_set_takes_a_negative_number():
    text = f'{{"narrative": "a", "stateChanges": [{change(operation="set", value=-5)}]}}'
    assert read(text) == ("a", [yumina.Set("hp", -5)], [])


@pytest.mark.parametrize("words", ["keep out.", "5 miles on.", "true enough.", "nullified."])
def test_a_quote_before_what_is_no_member_is_story(words):
    story = f'The sign: "Exit", "Danger": {words}'
    assert read(f'{{"narrative":"{story}",{BODY}}}') == (story, [HIT], [])


@pytest.mark.parametrize("value", ['"calm"', "-1.5", "true", "false", "null", "[1]", "{}"])
def test_a_quote_before_an_unknown_member_ends_the_story(value):
    text = f'{{"narrative": "a", "mood": {value}, {BODY}}}'
    assert read(text) == ("a", [HIT], ["invalid-patch"])
    assert {read(text[:cut])[0] for cut in range(16, text.index(BODY))} == {"a"}


PATCH = '<JSONPatch>[{"op": "delta", "path": "/hp", "value": -5}]</JSONPatch>'


@pytest.mark.parametrize(
    "writes", ["[bg: pier]", "[hp: -5] [image: dawn]\n", PATCH, "[hp: -5]<think>x</think>[hp: -5]"]
)
def test_a_speaker_may_follow_writes_but_not_story(writes):
    story, effects, codes = read(f"{writes}[speaker: Luna]Hi")
    assert (story, effects[-1], codes) == ("Hi", yumina.SetSpeaker("Luna"), [])
    for text in (f"Oh.{writes}[speaker: Luna]Hi", f"{writes}Oh.{writes}[speaker: Luna]Hi"):
        assert read(text)[0].endswith("[speaker: Luna]Hi")
