"""What the model may see: hosted worldbooks, bindings, `{{char}}`, recursion and large values."""

import json

import pytest

import yumina
from tests.conftest import GOLD, codes, faults_of, in_book, sent, statuses, world_of
from yumina.check.fixes import fix_text

PICTURE = "data:image/png;base64," + "QUJD" * 3_000_000
NARRATOR = {"kind": "narrator"}


def chat_in(*worldbooks, **fields):
    entries = [in_book(book["id"]) for book in worldbooks]
    return yumina.Chat(world_of(worldbooks=worldbooks, entries=entries, **fields))


def sent_ids(chat):
    return [id for id, status in statuses(chat).items() if status == "fired"]


@pytest.mark.parametrize(
    ("books", "expected"),
    [
        ([{"id": "a", "host": "card", "activation": {"mode": "keywords"}}], ["a"]),
        ([{"id": "a", "host": "card", "enabled": False}], []),
        ([{"id": "a", "host": "unplaced"}, {"id": "b", "host": "gone"}], []),
        ([{"id": "a"}, {"id": "b", "host": "a"}, {"id": "c", "host": "b"}], ["a", "b"]),
        ([{"id": "a", "station": {"kind": "worker"}}, {"id": "b", "station": {"kind": "?"}}], []),
        ([{"id": "a", "station": NARRATOR}, {"id": "b", "station": NARRATOR}], ["a", "b"]),
        ([{"id": "a", "host": "card", "station": NARRATOR}], []),
        ([{"id": "a", "station": NARRATOR}, {"id": "b", "host": "a", "station": NARRATOR}], ["a"]),
        (
            [{"id": "a", "narratorHere": True}, {"id": "b", "host": "a", "station": NARRATOR}],
            ["a"],
        ),
        (
            [
                {"id": "late", "order": 2},
                {"id": "early", "order": 1},
                {"id": "of-late", "host": "late", "station": NARRATOR},
                {"id": "second", "host": "early", "station": NARRATOR, "order": 5},
                {"id": "first", "host": "early", "station": NARRATOR, "order": 3},
            ],
            ["late", "early", "first"],
        ),
    ],
)
def test_hosted_worldbooks_and_stations(books, expected):
    assert sent_ids(chat_in(*books)) == expected


def test_the_first_voice_has_its_own_history_limit():
    chat = chat_in({"id": "a", "station": NARRATOR | {"historyLimit": 2}})
    for number in range(4):
        chat.say(f"M{number}"), chat.receive("Yes.")
    assert ("M2" in sent(chat), "M3" in sent(chat)) == (False, True)


@pytest.mark.parametrize(
    "book",
    [
        {"mode": "keywords", "keywords": ["cave"]},
        {"keywords": ["cave"], "activation": {"mode": "always"}},
        {"activation": {"mode": "conditions"}},
        {"activation": {"mode": "conditions", "conditions": []}},
        {"activation": "keywords"},
    ],
)
def test_an_activation_that_is_out_of_place_or_empty_stays_closed_with_a_warning(book):
    found = []
    world = world_of(worldbooks=[{"id": "c", **book}], entries=[in_book("c")])
    for each in (world, yumina.World.from_json(json.dumps(world.to_dict()))):
        chat = yumina.Chat(each, report=found.append)
        chat.say("To the cave.")
        assert statuses(chat) == {"c": "closed"}
    assert {fault.severity for fault in found} == {"warning"}


def test_worldbook_is_a_near_miss_of_worldbook_id():
    [found] = yumina.check_file('{"entries": [{"worldbook": "w"}]}', "world")
    assert (found.code, found.severity, found.fix) == ("unknown-field", "error", '"worldbookId"')


def test_a_bound_entry_needs_its_switch_and_the_binding_s_conditions():
    rich = [{"variableId": "gold", "operator": "gte", "value": "5"}]
    bindings = [{"slotId": "s", "entryId": "e", "conditions": rich}]
    world = world_of(GOLD, entries=[{"id": "e", "content": "x"}], loreUiBindings=bindings)
    assert world.to_dict()["loreUiBindings"] == bindings
    chat = yumina.Chat(world)
    seen = [statuses(chat)["e"]]
    for step in (lambda: chat.switch_entry("e"), lambda: chat.apply([yumina.Set("gold", 5)])):
        step()
        seen.append(statuses(chat)["e"])
    assert seen == ["disabled", "condition", "fired"]


def test_char_is_the_first_character_that_the_model_may_see_now():
    poor = [{"variableId": "gold", "operator": "gt", "value": 0}]
    hidden = [
        {"name": "Met later", "conditions": poor},
        {"name": "Voice", "worldbookId": "voice"},
        {"name": "Player's", "audience": "player"},
        {"name": "Luna"},
    ]
    entries = [{"role": "character", **each} for each in hidden]
    world = world_of(GOLD, entries=entries, worldbooks=[{"id": "voice", "station": NARRATOR}])
    chat = yumina.Chat(world)
    assert (world.char, chat.context().char) == ("Luna", "Luna")
    chat.apply([yumina.Set("gold", 1)])
    assert chat.context().char == "Met later"


def recursing(*entries, **settings):
    world = world_of(entries=entries, settings={"lorebookRecursionDepth": 3, **settings})
    chat = yumina.Chat(world, seed=1, report=lambda fault: None)
    chat.say("The manor.")
    return chat


def test_a_comment_wakes_nothing_and_a_macro_s_text_does():
    chat = recursing(
        {"keywords": ["manor"], "content": "{{// the butler }}{{user}} is here."},
        {"keywords": ["butler"], "content": "SPOILER"},
        {"keywords": ["Player"], "content": "WELCOME"},
    )
    assert ("SPOILER" in sent(chat), "WELCOME" in sent(chat)) == (False, True)


def test_a_random_choice_wakes_only_what_it_chose():
    for seed in range(8):
        chat = recursing(
            {"keywords": ["manor"], "content": "{{random::cook::butler}}"},
            {"keywords": ["cook"], "content": "KITCHEN"},
            {"keywords": ["butler"], "content": "PANTRY"},
        )
        chat.seed = seed
        text = sent(chat)
        assert ("cook" in text, "butler" in text) == ("KITCHEN" in text, "PANTRY" in text)


def test_no_prompt_budget_keeps_woken_lore_without_what_woke_it():
    chat = recursing(
        {"keywords": ["manor"], "content": "A cellar. " + "Dust. " * 200, "position": 9},
        {"keywords": ["/cel+ar/"], "content": "A vault. " + "Rust. " * 100, "position": 5},
        {"keywords": ["vault"], "content": "GEMS", "position": 0},
    )
    found = set()
    for budget in range(20, 700, 20):
        text = json.dumps(chat.prompt(budget=budget))
        found.add(tuple(word in text for word in ("cellar", "vault", "GEMS")))
    assert found >= {(False,) * 3, (True, False, False), (True,) * 3}
    assert all(sorted(each, reverse=True) == list(each) for each in found)


@pytest.mark.parametrize("tag", ["{{Culprit}}", "｛｛culprit｝｝", "{{getvar::culprit}}"])
@pytest.mark.parametrize(
    ("book", "is_fixed"),
    [({}, True), ({"enabled": False}, False), ({"activation": {"mode": "manual"}}, False)],
)
def test_no_certain_fix_prints_a_variable_that_may_be_hidden(tag, book, is_fixed):
    world = world_of(
        {"id": "culprit", "type": "string", "worldbookId": "w"},
        worldbooks=[{"id": "w", **book}],
        entries=[{"content": tag, "alwaysSend": True}],
    )
    text = json.dumps(world.to_dict(), ensure_ascii=False)
    fixed, _ = fix_text(text, lambda text: yumina.check_file(text, "world"))
    assert ("{{culprit}}" in fixed) == is_fixed


def hero_chat():
    world = world_of(
        {"id": "hero", "type": "json", "defaultValue": {"age": 19}},
        {"id": "log", "type": "string"},
        {"id": "cast", "type": "json", "defaultValue": {}},
        entries=[
            {
                "alwaysSend": True,
                "content": "{{hero}} {{hero.face}} {{log}} {{cast}} <{{cast.p7}}> "
                '{{if log contains "END"}}It is over.{{/if}}',
            }
        ],
    )
    chat = yumina.Chat(world)
    cast = {f"p{number}": "A person. " * 10 for number in range(600)}
    writes = [yumina.Set(["hero", "face"], PICTURE), yumina.Set("log", "x" * 20_000 + "END")]
    chat.apply([*writes, yumina.Set("cast", cast)])
    return chat


def test_a_prompt_has_a_marker_for_each_large_value_and_tests_still_read_it():
    chat = hero_chat()
    for _ in ("walked", "generated"):
        text = sent(chat)
        assert len(text) < 2000 and "It is over." in text and "<A person. " in text
        assert (text.count("(file not shown)"), text.count("(too long to show)")) == (3, 4)


@pytest.mark.parametrize(
    ("directive", "age", "faults"),
    [
        ('[hero.face: set "(file not shown)"] [log: (too long to show)]', 19, []),
        ('[hero: set {"face": "(file not shown)", "age": 20}]', 20, []),
        ('[hero: merge {"face": "(file not shown)", "age": 20}]', 20, []),
        ('[hero: set {"faces": ["(file not shown)"]}]', 19, ["type-mismatch"]),
        ('[hero.face: set "(too long to show)"]', 19, ["type-mismatch"]),
    ],
)
def test_a_reply_cannot_write_a_marker_over_a_value(directive, age, faults):
    chat = hero_chat()
    before, turn = chat.state.variables, chat.receive(f"So. {directive}")
    assert turn.state.variables == {**before, "hero": {"age": age, "face": PICTURE}}
    assert codes(turn.diagnostics) == faults


PICTURE_URI = "data:image/png;base64," + "A" * 4000
SECRET = {"id": "s", "content": "SECRET", "alwaysSend": True}


@pytest.mark.parametrize(
    ("entry", "more"),
    [
        ({"worldbookId": "b"}, {"worldbooks": [{"ID": "b", "enabled": False}]}),
        ({"worldbookId": "b"}, {"worldbooks": {"b": {"id": "b", "enabled": False}}}),
        ({"worldbookId": "b"}, {"worldbooks": [{"id": "b", "Keyword": ["zz"]}]}),
        ({"formerIds": ["old"]}, {"loreUiBindings": [{"entryId": "old"}]}),
        ({}, {"loreUiBindings": [{"entryId": "S"}]}),
    ],
)
def test_a_slip_in_what_hides_an_entry_does_not_show_it(entry, more):
    chat = yumina.Chat(world_of(entries=[SECRET | entry], **more))
    assert "SECRET" not in str(chat.prompt())


def test_a_variable_s_conditions_outside_its_activation_are_refused():
    stray = {"id": "x", "type": "number", "conditions": [{"variableId": "x", "operator": "gt"}]}
    assert faults_of(world_of, stray)[0].message == "this belongs inside `activation`"
    assert world_of({"id": "x", "type": "number", "mode": "slider"}).variables


@pytest.mark.parametrize("content", ['<img src="{{p}}">', '{{expr upper("<" + p)}}'])
@pytest.mark.parametrize("role", ["greeting", "lore"])
def test_no_text_brings_a_picture_into_a_prompt(content, role):
    picture = {"id": "p", "type": "string", "defaultValue": PICTURE_URI}
    chat = yumina.Chat(world_of(picture, entries=[SECRET | {"content": content, "role": role}]))
    assert "AAAA" not in str(chat.prompt())


@pytest.mark.parametrize("write", ['set "(file not shown) too"', 'append "(file not shown)"'])
def test_a_marker_inside_a_text_destroys_no_value(write):
    chat = yumina.Chat(world_of({"id": "p", "type": "string", "defaultValue": PICTURE_URI}))
    turn = chat.receive(f"Done. [p: {write}]")
    assert (turn.state.variables["p"], len(turn.refusals)) == (PICTURE_URI, 1)
