"""Parsing and printing replies, where a conformance case cannot state the check."""

import json

import pytest

import yumina
from tests.conftest import WORLD, codes, underlined
from yumina import testing


def test_spans_index_the_original_text():
    source = '😀\r\n[gold: +1] [luck: 1, log: a b]<JSONPatch>[{"op":"remove","path":"/stats/buff"}]'
    spans = underlined(yumina.parse_reply(source, WORLD).effects, source)
    assert spans == ["[gold: +1]", "luck: 1", "log: a b", '{"op":"remove","path":"/stats/buff"}']


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("[gold: +5 x]", "expected `]`, found `x`"),
        ("[gold: add]", "expected a number after `add`"),
        ('[stats: {"a" 1}]', "expected `:`, found `1`"),
        ('[stats: {"a": }]', "expected a value, found `}`"),
        ("[stats: {,}]", "expected a key, found `,`"),
        ('[log: "a]', "this string is never closed"),
        ("[audio: rain volume]", "expected a number, found `]`"),
    ],
)
def test_a_syntax_error_says_what_was_expected_in_plain_words(source, message):
    assert [found.message for found in yumina.parse_reply(source, WORLD).diagnostics] == [message]


@pytest.mark.parametrize(
    "value", ['["' + "é" * 9000 + '"]', "[" + "1, " * 3000 + "2]", "[" + "1, " * 3000 + "]"]
)
def test_long_json_far_into_a_reply(value):
    reply = testing.check_reply("x" * 5000 + f" [inventory: {value}] end", WORLD)
    assert reply.effects[0].value == json.loads(value.replace(", ]", "]"))


def test_more_paths_than_are_remembered():
    reply = yumina.parse_reply("".join(f"[stats.k{n}: {n}]" for n in range(5000)), WORLD)
    assert [effect.path[1] for effect in reply.effects] == [f"k{n}" for n in range(5000)]


def test_drift_notes_give_the_standard_spelling_and_can_be_turned_off():
    [note] = yumina.parse_reply("[health | -5]", WORLD).diagnostics
    assert (note.severity, note.fix) == ("note", "[health: -5]")
    plain = yumina.parse_reply("[health | -5]", WORLD, language=yumina.Language(drift=False))
    assert (plain.text, codes(plain.diagnostics)) == ("[health | -5]", ["possible-directive"])


def test_a_path_that_no_directive_can_spell_prints_as_a_patch():
    effects = [
        yumina.Set(["stats", "a.b"], 1),
        yumina.Subtract(["stats", "a/b"], 2),
        yumina.Delete(["stats", "~"]),
    ]
    assert list(yumina.parse_reply(yumina.print_effects(effects), WORLD).effects) == effects
    for unsayable in (
        yumina.Toggle(["a.b"]),
        yumina.Add(["a.b"], "x"),
        yumina.TrackFinished("rain"),
    ):
        with pytest.raises(ValueError, match=r"cannot spell|no reply can say"):
            yumina.print_effects([unsayable])


@pytest.mark.parametrize("text", ["}", "{", "}{", "}}", "{}", "[", "]"])
@pytest.mark.parametrize("place", range(3))
def test_a_bracket_in_a_patch_string_moves_no_span(text, place):
    values = [text if index == place else "" for index in range(3)]
    objects = [f'{{"op": "replace", "path": "/a", "value": "{value}"}}' for value in values]
    source = f"<JSONPatch>[{', '.join(objects)}]</JSONPatch>"
    assert [source[e.start : e.end] for e in yumina.parse_reply(source).effects] == objects


@pytest.mark.parametrize(
    "line",
    ["(health: -5)", "gold +3", "**gold**: -5", "（心情+5）", "{gold -= 5}", "+5 gold",
     "_.set('gold', 5, 3);", 'location: set "inn"', "hasKey: toggle"],
)  # fmt: skip
def test_a_write_outside_brackets_is_not_silent(line):
    source = f"It rains.\n  {line}\nThe end."
    reply = yumina.parse_reply(source, WORLD)
    [found] = reply.diagnostics
    assert (reply.text, found.code) == (source, "possible-directive")
    assert source[found.span.start : found.span.end] == line


@pytest.mark.parametrize(
    "source",
    ["Gold: 70/100", "The gold fetched 5-10 crowns.", "His health - 5 men said so - was poor.",
     "<game-state>gold: -5</game-state>", "(gold: +5) [gold: +5]"],
)  # fmt: skip
def test_prose_and_status_lines_are_no_writes(source):
    assert yumina.parse_reply(source, WORLD).diagnostics == ()


@pytest.mark.parametrize(
    ("source", "effects"),
    [
        ("[gold: add 4, add 1; luck: +9]", "[gold: +4] [gold: +1] [luck: +9]"),
        ("[inventory: push 4, 1 | luck: +9]", "[inventory: push 4, 1] [luck: +9]"),
        ('<UpdateVariable>_.add\u3000("gold", 2)</UpdateVariable>', "[gold: +2]"),
        ("[inventory: push 'a', 'b: c'; luck: +1]", '[inventory: push "a", "b: c"] [luck: +1]'),
        ("[log: append 「a]b」]", '[log: append "a]b"]'),
        ('<JSONPatch>[{"op": "delta", "path": "/stat_data/luck", "value": 5e0}]', "[luck: +5]"),
    ],
)
def test_drifted_spellings_combine(source, effects):
    reply, stream = yumina.parse_reply(source, WORLD), yumina.ReplyStream(WORLD)
    assert reply == yumina.parse_reply(source, WORLD, fast=False)
    assert reply.effects == yumina.parse_reply(effects, WORLD).effects
    events = [event for character in source for event in stream.feed(character)] + stream.close()
    assert tuple(event.effect for event in events) == reply.effects


@pytest.mark.parametrize("word", ["multıply", "ſet", "MULTİPLY"])
def test_a_letter_that_only_folds_to_an_operation_s_makes_text(word):
    for fast in (True, False):
        reply = yumina.parse_reply(f"[log: {word} 2]", WORLD, fast=fast)
        assert reply.effects == (yumina.Set("log", f"{word} 2"),)


def test_a_fade_that_the_audio_tag_lacks_is_reported():
    assert codes(yumina.parse_reply("[audio: rain fade in 2s]").diagnostics) == [
        "invalid-directive"
    ]


def test_a_story_s_own_nul_is_not_taken_for_a_removed_piece():
    assert yumina.parse_reply('A [gold: +1]"\0b', WORLD).text == 'A "\0b'


@pytest.mark.parametrize(
    "text", ["inn, audio: storm play", "inn, glod: 5", "unchanged", "不变", "更新为灯室", "=> inn"]
)
def test_text_that_was_hardly_meant_as_the_value_is_doubted(text):
    for fast in (True, False):
        reply = yumina.parse_reply(f"[log: {text}]", WORLD, fast=fast)
        assert codes(reply.diagnostics) == ["possible-directive"]


def test_a_path_with_full_width_dots_is_not_silent():
    reply = yumina.parse_reply("好。[stats．rank：+2]", WORLD)
    assert (reply.effects, codes(reply.diagnostics)) == ((), ["possible-directive"])
