"""A save and its records follow what the world has renamed or moved since."""

import json

import pytest

import yumina
from tests.conftest import GOLD, codes, reloaded, statuses, world_of
from tests.test_editor_rename import renamed, sources_of
from yumina.testing.invariants import NOW

BEFORE = {
    "variables": [
        {"id": "gold", "type": "number"},
        {"id": "bag", "type": "json", "defaultValue": {"a": [1]}, "scope": "setup"},
    ],
    "audioTracks": [{"id": "bell"}, {"id": "calm"}],
    "worldbooks": [{"id": "attic", "activation": {"mode": "manual"}}],
    "entries": [
        {"id": "hint", "content": "HINT", "alwaysSend": True},
        {"id": "dust", "content": "DUST", "alwaysSend": True, "worldbookId": "attic"},
    ],
    "rules": [
        {
            "id": "gift",
            "trigger": {"type": "every-turn"},
            "maxFireCount": 1,
            "actions": [
                {"type": "modify-variable", "variableId": "gold", "operation": "add", "value": 100},
                {"type": "toggle-entry", "entryId": "hint", "enabled": False},
                {"type": "inject-directive", "content": "Be kind."},
            ],
        }
    ],
}
RENAMES = [
    ("variable", "gold", "coins"),
    ("variable", "coins", "money"),
    ("variable", "bag", "pack"),
    ("track", "bell", "gong"),
    ("track", "calm", "quiet"),
    ("entry", "hint", "clue"),
    ("rule", "gift", "present"),
    ("worldbook", "attic", "loft"),
]
QUIET = {"clock": lambda: NOW, "seed": 1}


def after_renames(renames=RENAMES):
    text = json.dumps(BEFORE, indent=2)
    for rename in renames:
        [text] = renamed(sources_of(text), *rename)
    return yumina.World.from_json(text)


def played(world, gold, bag, bell, calm, attic):
    chat = yumina.Chat(world, **QUIET)
    chat.say("Go.")
    chat.receive(f"Yes. [{gold}: +7] [{bag}.a: push 2] [audio: {bell} play chain:{calm}]")
    chat.apply([yumina.SwitchWorldbook(attic, False)])
    return chat


@pytest.mark.parametrize("way", ["save", "records"])
def test_a_game_goes_on_as_if_the_new_ids_had_always_been_there(way):
    old = played(yumina.World.from_json(json.dumps(BEFORE)), "gold", "bag", "bell", "calm", "attic")
    world, found = after_renames(), []
    wanted = played(world, "money", "pack", "gong", "quiet", "loft")
    options = {"report": found.append, "clock": QUIET["clock"]}
    if way == "save":
        chat = yumina.Chat.from_dict(old.to_dict(), world, **options)
    else:
        log = old.new_records()
        chat = yumina.Chat.from_records(log, world, **options)
    for each in (chat, wanted):
        each.say("Again."), each.receive("Well. [money: +1]")
    if way == "records":
        chat = yumina.Chat.from_records(log + chat.new_records(), world, **options)
    assert (chat.state, chat.prompt(), found) == (wanted.state, wanted.prompt(), [])
    assert chat.state.variables["money"] == 108
    assert statuses(chat) == {"clue": "disabled", "dust": "closed"}
    assert [turn.fired for turn in chat.turns] == [turn.fired for turn in wanted.turns]
    assert chat.edit(2, chat.turn(2).source.replace("+7", "+9")).state.variables["money"] == 109


def test_a_state_alone_follows_too():
    state = yumina.World.from_json(json.dumps(BEFORE)).initial_state()
    saved = state.apply([yumina.Set("gold", 4)]).state.to_dict()
    assert yumina.State.from_dict(saved, after_renames()).variables["money"] == 4


def test_renaming_back_drops_the_former_id_and_no_other_may_take_it():
    world = after_renames([("variable", "gold", "coins"), ("variable", "coins", "gold")])
    assert (world.variables["gold"].former_ids, world.faults) == (("coins",), ())
    for renames in (
        [("variable", "gold", "coins"), ("variable", "bag", "gold")],
        [("entry", "hint", "clue"), ("entry", "dust", "hint")],
    ):
        with pytest.raises(yumina.YuminaError, match="already in use"):
            after_renames(renames)


def test_a_former_id_that_is_in_use_is_ignored_with_a_warning():
    chat = yumina.Chat(world_of(GOLD))
    chat.receive("Yes. [gold: +7]")
    world = world_of(GOLD, {"id": "coins", "type": "number", "formerIds": ["gold"]})
    assert reloaded(chat, world).state.variables == {"gold": 7, "coins": 0}
    assert [fault.pointer for fault in world.faults] == ["/variables/1/formerIds/0"]


def test_a_load_reports_a_value_that_the_world_no_longer_declares():
    saved, found = yumina.Chat(world_of(GOLD)).to_dict(), []
    yumina.Chat.from_dict(saved, world_of({"id": "coins", "type": "number"}), report=found.append)
    assert codes(found) == ["unknown-variable"] and "`gold`" in found[0].message


def once(amount, **more):
    add = {"type": "modify-variable", "variableId": "gold", "operation": "add", "value": amount}
    return {"trigger": {"type": "every-turn"}, "actions": [add], "maxFireCount": 1, **more}


@pytest.mark.parametrize(
    ("rules", "fired"),
    [
        ([once(5), once(1), once(10)], ("/rules/0",)),
        ([once(10), once(1)], ()),
        ([once(2), once(10)], ()),  # edited where it stands
        ([once(10), once(2)], ("/rules/1",)),  # neither its content nor its place is left
        ([once(5), once(1, id="named"), once(10, name="Ten")], ("/rules/0",)),
    ],
)
def test_a_rule_with_no_id_is_known_by_its_content_else_by_its_place(rules, fired):
    chat = yumina.Chat(world_of(GOLD, rules=[once(1), once(10)]))
    chat.say("Go."), chat.receive("Yes.")
    world, log = world_of(GOLD, rules=rules), chat.new_records()
    for later in (reloaded(chat, world), resumed := yumina.Chat.from_records(log, world)):
        later.say("Again.")
        assert later.receive("Well.").fired == fired
    again = yumina.Chat.from_records(log + resumed.new_records(), world)
    assert again.state == resumed.state


def test_the_digest_of_a_rule_never_changes():
    """Saves hold it, so a new one would make every moved rule fire again."""
    state = world_of(GOLD, rules=[once(1)]).initial_state()
    assert state.to_dict()["unnamedRules"] == {"/rules/0": "1a463b3487e0"}


def test_a_saved_directive_and_a_moved_rule_follow_a_renamed_variable():
    def world(name, *presses, **more):
        pay = {"type": "modify-variable", "variableId": name, "operation": "add", "value": 1}
        tell = {"type": "inject-directive", "content": f"Purse: {{{{{name}}}}}."}
        triggers = [{"type": "action", "actionId": id} for id in presses]
        rules = [{"maxFireCount": 1, "trigger": each, "actions": [pay, tell]} for each in triggers]
        return world_of({"id": name, "type": "number", **more}, rules=rules)

    chat = yumina.Chat(world("gold", "a"))
    chat.act("a")
    chat = yumina.Chat.from_dict(chat.to_dict(), world("coins", "b", "a", formerIds=["gold"]))
    assert "Purse: 1." in chat.prompt()[0]["content"]
    assert (chat.act("a").fired, chat.act("b").fired) == ((), ("/rules/0",))
