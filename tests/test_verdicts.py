"""A verdict says what was wanted and what was found, by the names that people see."""

import json
import re

import pytest

import yumina
from tests.conftest import library_text, world_of
from yumina.syntax.messages import translate

COINS = {"id": "gold", "name": "Coins", "type": "number", "defaultValue": 5}
BOOK = {"id": "b1", "name": "Cellar", "enabled": False}


def coins(operator, value):
    return {"variableId": "gold", "operator": operator, "value": value}


def words_of(verdict):
    """They must also be said in Chinese with no English but the world's own words."""
    said = [verdict.reason, *verdict.details]
    chinese = re.sub("`[^`]*`", "", " ".join(translate(each, "zh") for each in said))
    assert not re.search("[a-z]", chinese), chinese
    return said


@pytest.mark.parametrize(
    ("entry", "details"),
    [
        ({"keywords": ["Rain", "snow"]}, ["found: `Rain`"]),
        ({"keywords": ["/ca\\w+/"]}, ["found: `cats`"]),
        ({"keywords": ["snow", "/ic[ey]/"]}, ["it needs one of `snow`, `/ic[ey]/`"]),
        (
            {"keywords": ["cat"], "matchWholeWords": True},
            [
                "it needs one of `cat`",
                "`cat` is there only inside a longer word, and must be whole",
            ],
        ),
        (
            {
                "keywords": ["rain"],
                "secondaryKeywords": ["dogs"],
                "secondaryKeywordLogic": "NOT_ANY",
            },
            ["found: `rain`", "blocked by `dogs`"],
        ),
        (
            {
                "keywords": ["rain"],
                "secondaryKeywords": ["dogs", "hail"],
                "secondaryKeywordLogic": "AND_ALL",
            },
            ["found: `rain`", "also found: `dogs`", "it also needs `hail`"],
        ),
        (
            {"keywords": ["rain"], "secondaryKeywords": ["hail"]},
            ["found: `rain`", "it also needs one of `hail`"],
        ),
        ({"conditions": [coins("lt", 9)]}, ["`Coins` is `5`"]),
    ],
)
def test_an_entry_names_its_keywords_and_the_words_that_decided(entry, details):
    chat = yumina.Chat(world_of(COINS, entries=[{"content": "x", **entry}]))
    chat.say("It will rain cats and dogs.")
    assert words_of(chat.explain_entries()[0])[1:] == details


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({}, ["the end of a turn set it off"]),
        (
            {"conditions": [coins("gte", 10)]},
            ["its condition `Coins >= 10` does not hold", "`Coins` is `6`"],
        ),
        (
            {"conditions": [coins("gt", 9), coins("lt", 1)], "conditionLogic": "any"},
            ["it needs `Coins > 9` or `Coins < 1`, and none holds", "`Coins` is `6`"],
        ),
        (
            {"stopConditions": [coins("neq", 0)]},
            ["its stop condition `Coins != 0` holds", "`Coins` is `6`"],
        ),
        ({"worldbookId": "b1"}, ["its worldbook `Cellar` is closed"]),
        ({"trigger": {"type": "action", "actionId": "tea"}}, ["it waits for the button `tea`"]),
        ({"trigger": {"type": "turn-count", "atTurn": 3}}, ["it waits for the end of turn 3"]),
        ({"trigger": {"type": "state-change"}}, ["a change to `Coins` set it off"]),
        (
            {"trigger": {"type": "variable-crossed", "variableId": "gold", "threshold": 9}},
            ["it waits for `Coins` to pass 9", "`Coins` is `6`"],
        ),
        (
            {"trigger": {"type": "keyword", "keywords": ["pay", "buy"]}},
            ["the player's message set it off", "found: `pay`"],
        ),
        (
            {"trigger": {"type": "ai-keyword", "keywords": ["pay"]}},
            ["it waits for a keyword in the model's reply", "it needs one of `pay`"],
        ),
    ],
)
def test_a_rule_names_what_it_waits_for_and_the_values_that_it_found(rule, words):
    rules = [{"id": "r", "trigger": {"type": "every-turn"}, **rule}]
    chat = yumina.Chat(world_of(COINS, rules=rules, worldbooks=[BOOK]))
    chat.say("I pay.")
    chat.receive("Done. [gold: +1]")
    [verdict] = chat.explain_rules()
    assert words_of(verdict) == words
    assert json.loads(json.dumps(verdict.to_dict()))["details"] == words[1:]


def test_a_rule_whose_keyword_has_been_said_waits_for_the_reply():
    rule = {"id": "r", "trigger": {"type": "keyword", "keywords": ["pay"]}}
    when = {
        "eventType": "message:user",
        "match": {"content": {"operator": "contains", "value": "pay"}},
    }
    chat = yumina.Chat(world_of(COINS, rules=[rule], reactions=[{"id": "s", "when": when}]))
    chat.say("I pay.")
    waiting = ["it waits for the reply to the player's message", "found: `pay`"]
    assert list(map(words_of, chat.explain_rules())) == [waiting] * 2
    assert chat.receive("Done.").fired == ("r", "s")


@pytest.mark.parametrize(
    ("kind", "condition", "details"),
    [
        ("plainText", "rain & !dogs", ["blocked by `dogs`"]),
        ("plainText", "rain & hail", ["not found: `hail`"]),
        (
            "plainText",
            "word(cat)",
            ["not found: `cat`", "`cat` is there only inside a longer word, and must be whole"],
        ),
        ("regex", "ca\\w+", ["found: `cats`"]),
        ("regex", "ic[ey]", ["not found: `ic[ey]`"]),
    ],
)
def test_an_injection_names_the_terms_that_decided(kind, condition, details):
    text = library_text({"conditionType": kind, "condition": condition})
    context = yumina.Context(messages=[yumina.Message("user", "It will rain cats and dogs.")])
    [explanation] = yumina.InjectionLibrary.from_json(text).explain(context)
    assert words_of(explanation)[1:] == details


def test_a_rule_says_that_its_threshold_has_been_passed_already():
    trigger = {"type": "variable-crossed", "variableId": "gold", "threshold": 9}
    chat = yumina.Chat(world_of(COINS, rules=[{"trigger": trigger | {"direction": "drops-below"}}]))
    chat.receive("Less. [gold: -1]")
    assert words_of(chat.explain_rules()[0]) == [
        "it waits for `Coins` to drop below 9",
        "`Coins` is `4`",
        "it was past that already, and the rule fires only as it passes",
    ]
