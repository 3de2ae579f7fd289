"""A field of a hidden status block that names a variable gives a write, or else a diagnostic."""

import pytest

import yumina
from yumina import Set, Variable, testing

MISMATCH, UNREAD = "type-mismatch", "invalid-directive"
TRUST = {"type": "object", "properties": {"trust": {"type": "number", "minimum": 0}}}
WORLD = yumina.World(
    variables=[
        Variable("hp", "体力", "number", 100, minimum=0),
        Variable("gold", type="number"),
        Variable("place", type="string"),
        Variable("lit", type="boolean"),
        Variable("bag", default=[]),
        Variable("npcs", default={"Luna": {"fondness": 1, "mood": "calm"}}),
        Variable("crew", schema={"type": "object", "additionalProperties": TRUST}),
    ],
    reply_rules=[{"match": {"tag": "status"}, "hide": True, "to": [{"kind": "fields"}]}],
)
HP, GOLD = Set("hp", 62), Set("gold", 5)
FONDNESS = Set(("npcs", "Luna", "fondness"), 20)


def read(content):
    reply = testing.check_reply(f"Rain.\n<status>{content}</status>", WORLD)
    assert reply.text == "Rain."
    return list(reply.effects), [each.code for each in reply.diagnostics]


@pytest.mark.parametrize(
    ("content", "effects"),
    [
        ("hp: 62, gold: 5", [HP, GOLD]),
        ("hp：６２，gold：5", [HP, GOLD]),
        ("weather: rain :(, **体力**: 62/100, 💰 gold: 5", [HP, GOLD]),
        ("gold: 1,200,hp: 62", [Set("gold", 1200), HP]),
        ("place: pier, north end, gold: 5", [Set("place", "pier, north end"), GOLD]),
        ("npcs: {a: 1, gold: 2}, hp: 62", [Set("npcs", {"a": 1, "gold": 2}), HP]),
        ("enemy: rat (hp: 1, gold: 2)", []),
        ("hp: 100 → 62", [HP]),
        ("hp: 100/100->80/100 => 62/100", [HP]),
        ("hp: 1,000/1,000 (→ 62)", [HP]),
        ("hp: 62 (100 → 62)", [HP]),
        ("hp: 62, day: 3 → 4", [HP]),
        ("hp: 62 →", [HP]),
        ("lit: no → yes", [Set("lit", True)]),
        ("place: pier → inn", [Set("place", "pier → inn")]),
        ("gold: 5kg", [GOLD]),
        ("gold: -5", [Set("gold", -5)]),
        ("- ❤️ gold: 5", [GOLD]),
        ("❤️**体力** ❤️：62", [HP]),
        ("npcs.Luna.fondness: 20", [FONDNESS]),
        ("hp: 62, 💕 NPCs.Luna.fondness: 10 → 20/100", [HP, FONDNESS]),
        ("npcs.Luna.fondness 💕: 20", [FONDNESS]),
        ("npcs.Luna.mood: 20", [Set(("npcs", "Luna", "mood"), "20")]),
        ("npcs.Bo.fondness: 3/10", [Set(("npcs", "Bo", "fondness"), 3)]),
        ("npcs.Bo.mood: 3 of them", [Set(("npcs", "Bo", "mood"), "3 of them")]),
        ('{"hp": 62, "gold": 5}', [HP, GOLD]),
        ('```json\n{\n"day": 1,\n"place": "a; b"\n}\n```', [Set("place", "a; b")]),
        ('hp: 62\n{"day": 1, "bag": ["map"]}', [HP, Set("bag", ["map"])]),
        ("<hp>62</hp>", [HP]),
        ("<day>1</day><hp> 62 </hp>\ngold: 5", [HP, GOLD]),
    ],
)
def test_a_field_gives_its_write(content, effects):
    assert read(content) == (effects, [])


@pytest.mark.parametrize(
    ("content", "codes"),
    [
        ("gold: 1.5万", [MISMATCH]),
        ("gold: 2k", [MISMATCH]),
        ("gold: 900 → 2 million", [MISMATCH]),
        ("hp: 100 → dead", [MISMATCH]),
        ("hp: -5", [MISMATCH]),
        ('{"hp": -5}', [MISMATCH]),
        ("crew.Bo.trust: -5", [MISMATCH]),
        ("npcs.Luna.fondness: high", [MISMATCH]),
        ('{"place": null}', [UNREAD]),
        ('{"hp": 62, "gold": 5', [UNREAD, UNREAD]),
        ("<hp>62", [UNREAD]),
        ('<hp max="100">62</hp>', [UNREAD]),
        ("hp.max: 100", [UNREAD]),
        ("bag[0]: map", [UNREAD]),
    ],
)
def test_a_field_that_gives_no_write_is_reported(content, codes):
    assert read(content) == ([], codes)


def test_a_path_changes_only_its_member():
    chat = yumina.Chat(WORLD)
    turn = chat.receive("Hi. <status>npcs.Luna.fondness: 20</status>")
    assert turn.state.variables["npcs"] == {"Luna": {"fondness": 20, "mood": "calm"}}


def test_repair_does_not_ask_about_a_field():
    chat = yumina.Chat(WORLD)
    chat.receive("Hi. <status>hp.max: 20 | gold: 2k</status>")
    assert chat.repair_request() is None


def test_a_space_after_a_number_parts_fields():
    variables = [yumina.Variable(id, type="number") for id in ("hp", "gold")]
    rule = {"match": {"tag": "status"}, "hide": True, "to": [{"kind": "fields"}]}
    world = yumina.World(variables=variables, reply_rules=[rule])
    reply = yumina.parse_reply("<status>hp: 62 / 100 gold: 5</status>", world)
    assert reply.effects == (yumina.Set("hp", 62), yumina.Set("gold", 5))
