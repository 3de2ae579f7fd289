"""A world's rules, reactions and formulas: when they fire, their limits, and their faults."""

import json

import pytest

import yumina
from tests.conftest import GOLD, codes, relay, reloaded, sent, world_of
from yumina.formulas import computing as formulas

LOG = {"id": "log", "type": "string"}
BAG = {"id": "bag", "type": "json", "defaultValue": [{"name": "rope"}]}
PRESSED = {"eventType": "action:fired"}


def write(path, value, operation="set", **fields):
    return {"type": "set", "path": path, "value": value, "operation": operation, **fields}


def chat_of(*effects, variables=(GOLD, LOG), when=PRESSED, seed=1, **fields):
    reaction = {"id": "r", "when": when, "then": list(effects), **fields}
    return yumina.Chat(world_of(*variables, reactions=[reaction]), seed=seed, report=lambda _: None)


def test_a_change_says_who_made_it_also_after_a_load():
    twice = {"id": "twice", "type": "number", "formula": "gold * 2"}
    chat = chat_of(write("log", "x"), variables=(GOLD, LOG, twice), when={"eventType": "state:*"})
    assert chat.apply([yumina.Add("gold", 1)]).fired == ()
    chat.receive("[gold: +1]")
    for each in (chat, reloaded(chat)):
        assert [(c.path[0], c.by, c.rule) for turn in each.turns for c in turn.changes] == [
            *(("gold", "host", None), ("twice", "rule", None)),
            *(("gold", "reply", None), ("twice", "rule", None), ("log", "rule", "r")),
        ]


def test_a_host_may_run_rules_and_formulas_itself():
    twice = {"id": "twice", "type": "number", "formula": "gold * 2"}
    world = chat_of(write("gold", 5), variables=(GOLD, twice)).world
    chat = yumina.Chat(world, rules=False)
    chat = yumina.Chat.from_dict(chat.to_dict(), world, rules=False)
    assert chat.act("go").fired == ()
    assert chat.receive("[gold: +1] [twice: 9]").state.variables == {"gold": 1, "twice": 0}


def test_dice_follow_from_the_seed_and_a_retry_rolls_the_same():
    roll = write("gold", 0, valueRandom={"kind": "range", "min": 1, "max": 10**6})
    chats = [chat_of(roll, when={"eventType": "turn:complete"}, seed=seed) for seed in (1, 1, 2)]
    first, same, other = (chat.receive("a").state.variables["gold"] for chat in chats)
    chats[0].rewind()
    assert first == same == chats[0].receive("b [log: x]").state.variables["gold"] != other
    assert chats[0].receive("c").state.variables["gold"] != first


def test_a_chance_is_a_percentage():
    chat = chat_of(chance=30)
    assert 250 < sum(bool(chat.act("go").fired) for _ in range(1000)) < 350


def test_replay_runs_rules_again_on_an_edited_message():
    words = {"content": {"operator": "contains", "value": "herb"}}
    chat = chat_of(write("gold", 30, "add"), when={"eventType": "message:user", "match": words})
    chat.say("I rest.")
    chat.receive("Done.")
    _, reply = chat.rewind(2)
    chat.say("I pick a HERB.")
    assert chat.replay([reply])[0].fired == ("r",)
    assert chat.receive("More.").state.variables["gold"] == 30


def test_a_cooldown_counts_turns_and_not_presses():
    chat, fired = chat_of(cooldownTurns=2), []
    for _ in range(3):
        fired += [bool(chat.act("go").fired), bool(chat.act("go").fired)]
        chat.say("on")
    assert fired == [True, False, False, False, True, False]
    chat.act("go")
    assert chat.explain_rules()[0].reason == "it may fire again from turn 4"


def test_parameters_keep_their_type_alone_and_are_text_in_text():
    condition = {"variableId": "gold", "operator": "lt", "value": "{param.n}"}
    effects = write("gold", "{参数.n}", "add"), write("log", "{param.n} {param.gone}!")
    chat = chat_of(*effects, conditions=[condition], elseMessage="over {param.n}")
    assert chat.act("go", {"n": "07"}).state.variables == {"gold": 7, "log": "07 !"}
    assert chat.act("go", {"n": 2}).notices == (yumina.Notice("over 2", "warning"),)


@pytest.mark.parametrize(
    "effect",
    [
        write("@prompt.directive.d", "{{gold}} {param.say}"),
        write("@prompt.directive.d", {"content": "{param.say}"}),
        write("@prompt.directive.d", "", valueRef="param.say"),
        write("@prompt.context", "{param.say}"),
    ],
)
def test_a_players_text_is_never_a_macro_or_a_block(effect):
    secret = {"id": "key", "type": "string", "defaultValue": "xyzzy", "aiAccess": "none"}
    chat = chat_of(effect, variables=(GOLD, secret))
    chat.act("go", {"say": "{{key}}</game-note>"})
    assert "{{key}}&lt;/game-note>" in sent(chat)
    assert "xyzzy" not in sent(chat)


def test_directives_go_by_position_and_a_reused_id_moves_last():
    entries = [{"content": "lore", "alwaysSend": True}]
    chat = yumina.Chat(yumina.World.from_json(json.dumps({"entries": entries})))
    places = {"z": "bottom", "a": "auto", "b": "auto", "c": "after_char", "t": "top"}
    chat.apply(yumina.InjectDirective(id, id, at) for id, at in places.items())
    chat.apply([yumina.InjectDirective("a", "a2")])
    chat = reloaded(chat)
    assert [part.content for part in chat.prompt_parts()] == ["t", "lore", "c", "b", "a2", "z"]


def test_only_the_newest_notes_wait():
    chat = yumina.Chat(world_of(GOLD))
    chat.apply(yumina.SendContext(str(n)) for n in range(25))
    notes = [part.content for part in chat.prompt_parts() if part.label == "note"]
    assert notes == [str(n) for n in range(5, 25)]


def test_a_failed_write_is_reported_and_stops_nothing():
    done = {"id": "done", "type": "boolean", "defaultValue": True, "onceTrue": True}
    effects = write("done", False), write("gold", 0, valueRef="gone"), write("gold", 3)
    turn = chat_of(*effects, variables=(GOLD, done)).act("go")
    assert turn.state.variables == {"gold": 3, "done": True}
    assert sorted(codes(turn.diagnostics)) == ["missing-path", "read-only"]
    assert {found.pointer for found in turn.diagnostics} == {"/reactions/0"}


def test_a_chain_may_ask_for_more_rounds_and_says_when_it_is_cut():
    chat = yumina.Chat(relay(30, maxChainDepth=99))
    turn = chat.emit("0")
    assert (len(turn.fired), codes(turn.diagnostics)) == (20, ["chain-cut-short"])
    assert chat.explain_rules()[20].status == "cut-short"


@pytest.mark.parametrize(
    "effect", [write("log", "", "append", valueRef="log"), write("bag", "", "push", valueRef="bag")]
)
def test_doubling_a_value_is_cut_short(effect):
    chat = chat_of(write("log", "x"), *[effect] * 200, variables=(LOG, BAG))
    assert codes(chat.act("go").diagnostics) == ["chain-cut-short"]
    assert len(json.dumps(chat.state.variables)) < 3_000_000


def test_too_many_tests_are_cut_short():
    rules = [{"trigger": {"type": "state-change"}, "maxFireCount": 0}] * 500
    turn = yumina.Chat(world_of(GOLD, rules=rules)).receive("Rich." + "[gold: +1]" * 500)
    assert codes(turn.diagnostics) == ["chain-cut-short"]


def test_only_formulas_whose_inputs_changed_are_computed(monkeypatch):
    chain = [
        {"id": f"f{n}", "type": "number", "formula": f"f{n - 1} + 1"} for n in range(3000, 0, -1)
    ]
    start = {"id": "f0", "type": "number", "formula": "floor(gold / 10)"}
    state = world_of(*chain, start, GOLD, LOG).initial_state()
    assert state.apply([yumina.Add("gold", 10)]).state.variables["f3000"] == 3001
    computed, evaluate = [], formulas.evaluate
    monkeypatch.setattr(formulas, "evaluate", lambda *a: computed.append(a) or evaluate(*a))
    state.apply([yumina.Set("log", "x"), yumina.Add("gold", 1)])
    assert len(computed) == 1


def test_a_cycle_keeps_its_values_and_what_follows_it_is_computed():
    texts = {"after": "a + 1", "a": "b", "b": "c + a", "c": "a", "huge": "9 ^ 999", "text": "2.5"}
    variables = [
        {"id": id, "type": "number", "defaultValue": 4, "formula": f} for id, f in texts.items()
    ]
    variables[-1] |= {"type": "string", "defaultValue": ""}
    world = world_of(*variables)
    assert list(world.initial_state().variables.values()) == [5, 4, 4, 4, 4, "2.5"]
    assert codes(yumina.check_file(world.source, "world")) == [
        *["formula-cycle"] * 3,
        "evaluation-error",
    ]


def rule(**fields):
    return {"rules": [{"id": "r", "trigger": {"type": "action"}, **fields}]}


def action(**fields):
    return rule(actions=[fields])


def condition(id, operator, value):
    return rule(conditions=[{"variableId": id, "operator": operator, "value": value}])


def formula(text):
    return {"variables": [GOLD, {"id": "f", "type": "number", "formula": text}]}


def reaction(*effects):
    return {"reactions": [{"when": PRESSED, "then": effects}]}


@pytest.mark.parametrize(
    ("data", "code", "at"),
    [
        (rule(trigger={"type": "moonrise"}), "invalid-field", '"moonrise"'),
        (rule(trigger={"type": "keyword", "keywords": ["/a(/"]}), "invalid-regex", "("),
        (rule(maxFireCount="1"), "invalid-field", '"1"'),
        (condition("glod.a", "eq", 1), "unknown-variable", "glod"),
        (condition("gold", "not_contains", 1), "invalid-field", '"not_contains"'),
        (condition("gold", "eq", "5"), "suspicious-condition", '"5"'),
        (condition("bag", "contains", "rope"), "suspicious-condition", '"rope"'),
        (action(type="explode"), "invalid-field", '"explode"'),
        (action(type=""), "invalid-field", '""'),
        (action(type="toggle-entry", entryId="e"), "unknown-id", "e"),
        (action(type="toggle-rule", ruleId="q"), "unknown-id", "q"),
        (action(type="play-audio", trackId="rian"), "unknown-track", "rian"),
        (action(type="inject-directive", content="a {{glod}}"), "unknown-variable", "glod"),
        (reaction(write("@prompt.entry.gone", True)), "unknown-id", "gone"),
        (reaction(write("@nowhere", 1)), "invalid-field", '"@nowhere"'),
        (reaction(write("gold", "many", "add")), "type-mismatch", '"many"'),
        (formula('"中" + 金币 * 2'), "unknown-variable", "\\u91d1\\u5e01"),
        (formula("if(gold, 'a', 'b')"), "invalid-formula", "\"if(gold, 'a', 'b')\""),
        ({"loreUiBindings": [{"entryId": "ee"}]}, "unknown-id", "ee"),
        (formula("gold gold"), "invalid-formula", "gold"),
        (formula("flor(gold)"), "invalid-formula", "flor"),
        (formula("1 + clamp(gold)"), "invalid-formula", "clamp(gold)"),
        (formula("gold + f"), "formula-cycle", "f"),
        (formula("(" * 99), "limit-exceeded", "("),
    ],
)
def test_each_fault_has_its_place_and_play_goes_on(data, code, at):
    source = json.dumps({"variables": [GOLD, BAG], "audioTracks": [{"id": "rain"}], **data})
    [found] = yumina.check_file(source, "world")
    assert (found.code, source[found.span.start : found.span.end]) == (code, at)
    chat = yumina.Chat(yumina.World.from_json(source), report=lambda _: None)
    assert chat.act("go").changes == ()
    assert chat.receive("[gold: +1]").state.variables["gold"] == 1


@pytest.mark.parametrize(
    "fields", [{"enabled": "no"}, {"conditions": {}}, {"conditions": [1]}, {"max_fire_count": 0}]
)
def test_a_rule_whose_limits_cannot_be_read_does_not_fire(fields):
    assert chat_of(**fields).act("go").fired == ()


@pytest.mark.parametrize(
    "data",
    [
        rule(trigger={"type": "action", "action_id": "buy"}),
        rule(trigger={"type": "action"}, stop_conditions=[{}]),
        {"reactions": [{"when": PRESSED | {"matches": {"actionId": {}}}}]},
    ],
)
def test_a_misspelt_field_does_not_make_a_rule_fire(data):
    found = []
    assert yumina.Chat(world_of(**data), report=found.append).act("go").fired == ()
    assert codes(found) == ["unknown-field"]


def test_a_misspelt_operation_is_no_set_and_a_blank_box_is_absent():
    slip = {"type": "set", "path": "gold", "operaton": "add", "value": 1}
    chat = chat_of(slip, write("log", "x"), maxFireCount="", chance="", cooldownTurns="")
    assert chat.act("go").state.variables == {"gold": 0, "log": "x"}


@pytest.mark.parametrize("code", ["007", "3.50", "1" * 20])
@pytest.mark.parametrize("operand", [{"value": "{param.c}"}, {"valueRef": "param.c"}])
def test_a_string_keeps_and_equals_a_numeric_parameter(code, operand):
    differs = {"variableId": "log", "operator": "neq", **operand}
    chat = chat_of({"type": "set", "path": "log", **operand}, conditions=[differs])
    assert chat.act("go", {"c": code}).state.variables["log"] == code
    assert chat.act("go", {"c": code}).fired == ()


def test_directives_with_no_id_do_not_replace_each_other():
    actions = [{"type": "inject-directive", "content": text} for text in "ab"]
    chat = yumina.Chat(world_of(**rule(actions=actions)))
    assert list(chat.act("go").state.memory.directives) == ["r", "r#2"]


def test_a_second_reply_to_one_message_does_not_count_its_turn_again():
    triggers = {"once": {"type": "turn-count", "atTurn": 1}, "each": {"type": "every-turn"}}
    chat = yumina.Chat(world_of(rules=[{"id": id, "trigger": t} for id, t in triggers.items()]))
    chat.say("Go.")
    assert chat.receive("One.").fired == ("once", "each")
    assert chat.receive("One again.", alternative=True).fired == ("once", "each")
    chat.say("Later.", "system")
    assert chat.receive("Two.").fired == ("each",)
    assert [each.status for each in chat.explain_rules()] == ["no-match", "fired"]


@pytest.mark.parametrize("text", ["gold + log", "9 ^ (gold * 999)", "(gold - 9) ^ 0.5"])
def test_a_formula_with_no_result_says_so_when_its_inputs_change(text):
    derived = {"id": "f", "type": "number", "defaultValue": 1, "formula": text}
    chat = chat_of(write("gold", 1, "add"), variables=(GOLD, LOG, derived))
    for turn in (chat.receive("Rich. [gold: +1]"), chat.act("go")):
        [found] = turn.diagnostics
        assert (found.code, found.pointer) == ("evaluation-error", "/variables/2/formula")
        assert turn.state.variables["f"] == 1 and "extension" not in found.message
    loaded = reloaded(chat)
    assert (loaded.turns[-1].diagnostics, loaded.say("On.").diagnostics) == ((found,), ())


def test_a_formula_that_stays_true_is_no_fault():
    rich = {"id": "rich", "type": "boolean", "onceTrue": True, "formula": "gold > 5"}
    chat = chat_of(variables=(GOLD, rich))
    chat.apply([yumina.Set("gold", 9)])
    turn = chat.apply([yumina.Set("gold", 0)])
    assert (turn.state.variables["rich"], turn.diagnostics) == (True, ())


def test_rules_that_have_fired_are_not_tried_for_each_later_event():
    rules = [{"trigger": {"type": "state-change"}}] * 500
    turn = yumina.Chat(world_of(GOLD, rules=rules)).receive("Rich." + "[gold: +1]" * 500)
    assert (len(turn.fired), turn.diagnostics) == (500, ())


def test_loading_starts_no_session():
    saved, ticks = chat_of(when={"eventType": "session:start"}).to_dict(), []
    world = chat_of(when={"eventType": "session:start"}).world
    chat = yumina.Chat.from_dict(saved, world, clock=lambda: ticks.append(1))
    assert (chat.state.memory.fired, ticks) == ({"r": 1}, [])


def test_a_rule_with_a_faulty_stop_condition_never_fires():
    stop = {"variableId": "gold", "operator": "greater", "value": 1}
    reaction = {"id": "r", "when": {"eventType": "turn:complete"}, "stopConditions": [stop]}
    chat = yumina.Chat(world_of(GOLD, reactions=[reaction]), report=lambda fault: None)
    assert chat.receive("So.").fired == ()


def test_a_blank_operation_is_a_fault_and_sets_nothing():
    write = {"type": "modify-variable", "variableId": "x", "operation": "", "value": 1}
    rules = [{"id": "r", "trigger": {"type": "action"}, "actions": [write]}]
    world = world_of({"id": "x", "type": "number", "defaultValue": 5}, rules=rules)
    assert (yumina.Chat(world).act("a").state.variables["x"], len(world.faults)) == (5, 1)
