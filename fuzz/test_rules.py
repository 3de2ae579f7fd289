"""Random worlds with rules, played in random steps."""

import copy
import json
import pickle

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import yumina
from fuzz.samples import clock
from yumina import testing

pick = st.sampled_from
SMALL, IDS = st.integers(-1, 6), pick(["r0", "r1", "r2", "r3"])
NUMBERS, WORDS = pick(["a", "b", "total", "deep.n"]), pick(["rain", "海", "/f.g/", "a,fog"])
ORDER = pick(["eq", "neq", "gt", "gte", "lt", "lte"])


def shaped(optional=None, **fields):
    def drawn(values):
        return {k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in values.items()}

    return st.fixed_dictionaries(drawn(fields), optional=drawn(optional or {}))


CONDITIONS = st.lists(
    shaped(
        {"valueRef": NUMBERS},
        variableId=NUMBERS,
        operator=ORDER,
        value=SMALL | st.just("{param.n}"),
    )
    | shaped(
        variableId=pick(["bag", "log", "flag"]),
        operator=pick(["contains", "eq"]),
        value=pick(["x", True, 1]),
    ),
    max_size=2,
)
CROSSING = {"variableId": NUMBERS, "direction": pick(["rises-above", "drops-below"])}
TRIGGERS = st.one_of(
    shaped({"actionId": IDS}, type="action"),
    shaped(type=pick(["every-turn", "state-change", "session-start"])),
    shaped({"atTurn": SMALL, "everyNTurns": SMALL}, type="turn-count"),
    shaped(type=pick(["keyword", "ai-keyword"]), keywords=st.lists(WORDS, max_size=2)),
    shaped(CROSSING, type="variable-crossed", threshold=SMALL),
)
MATCHES = shaped(
    {
        "newValue": shaped(operator=ORDER, value=SMALL),
        "content": shaped(operator="contains", value=WORDS),
    }
)
WHEN = shaped(
    {"match": MATCHES}, eventType=pick(["*", "own:*", "own:a", "message:ai", "state:changed"])
)
DRAWS = shaped(kind="dice", sides=4) | shaped(kind="range", min=-2, max=SMALL)
PICKS = shaped(kind="list", candidates=["x", "y"], cooldown=1, historyVar="bag")
SOURCES = {"valueRandom": DRAWS, "valueRef": NUMBERS | st.just("param.n")}
WRITE = pick(["set", "add", "subtract", "multiply"])
ACTIONS = st.one_of(
    shaped(SOURCES, type="modify-variable", variableId=NUMBERS, operation=WRITE, value=SMALL),
    shaped(type="modify-variable", variableId="flag", operation="toggle"),
    shaped(type="toggle-rule", ruleId=IDS, enabled=st.booleans()),
    shaped(type="toggle-entry", entryId="e", enabled=st.booleans()),
    shaped(
        {"duration": SMALL, "directiveId": IDS}, type="inject-directive", content="{{a}}{param.n}"
    ),
    shaped(type="remove-directive", directiveId=IDS),
    shaped(type=pick(["send-context", "notify-player"]), message="m"),
)
EFFECTS = st.one_of(
    shaped(type="emit", event=shaped(type=pick(["own:a", "own:b"]), newValue=SMALL)),
    shaped(
        {"valueRandom": PICKS},
        type="set",
        path=pick(["bag", "log"]),
        operation=pick(["push", "append", "delete"]),
        value="x",
    ),
    shaped(type="set", path=pick(["@vars.enabled.a", "@worldbooks.on.w"]), value=st.booleans()),
)
LIMITS = {
    "conditions": CONDITIONS,
    "conditionLogic": pick(["all", "any"]),
    "stopConditions": CONDITIONS,
    "elseMessage": "no",
    "enabled": st.booleans(),
    "priority": SMALL,
    "cooldownTurns": st.integers(0, 2),
    "maxFireCount": st.integers(0, 3),
    "chance": 60,
    "worldbookId": "w",
}
ACTIVATIONS = shaped(
    mode=pick(["manual", "conditions", "greeting", "keywords"]),
    conditions=CONDITIONS,
    greetingIds=["g"],
    keywords=["rain"],
    leaveKeywords=["fog"],
)


@st.composite
def world_data(draw):
    rules = draw(
        st.lists(
            shaped(LIMITS, trigger=TRIGGERS, actions=st.lists(ACTIONS, max_size=3)),
            min_size=2,
            max_size=6,
        )
    )
    reactions = draw(
        st.lists(shaped(LIMITS, when=WHEN, then=st.lists(EFFECTS, max_size=2)), max_size=3)
    )
    for number, each in enumerate(rules + reactions):
        each["id"] = f"r{number}"
    bounded = {"type": "number", "min": 0, "max": 5}
    return {
        "variables": [
            {"id": "total", "formula": "twice + b", **bounded},
            {"id": "twice", "type": "number", "formula": "a * 2"},
            {"id": "a", **bounded},
            {"id": "b", "worldbookId": "w", **bounded},
            {"id": "flag", "type": "boolean", "onceTrue": True},
            {"id": "log", "type": "string"},
            {"id": "bag", "type": "json", "defaultValue": []},
            {"id": "deep", "type": "json", "defaultValue": {"n": 1}},
        ],
        "worldbooks": [{"id": "w", "activation": draw(ACTIVATIONS)}],
        "entries": [
            {"id": "g", "role": "greeting", "content": "Hi [a: +1]"},
            {"id": "e", "content": "lore", "alwaysSend": True, "worldbookId": "w"},
        ],
        "rules": rules,
        "reactions": reactions,
    }


OPTIONS = {"clock": clock, "report": lambda _: None}
MOVES = st.one_of(
    st.tuples(st.just("say"), pick(["RAIN", "去海边", "fog"])),
    st.tuples(st.just("receive"), pick(["fog [a: +2]", "rain [a: -1] [b: +3] [deep.n: +1]", "."])),
    st.tuples(st.just("act"), IDS, pick([None, {"n": "2"}, {"n": "{{b}}"}])),
    st.tuples(st.just("emit"), st.just("own:a")),
    st.tuples(st.just("apply"), st.just([yumina.Add("a", 1)])),
)


class Game(RuleBasedStateMachine):
    @initialize(data=world_data())
    def start(self, data):
        self.world, self.script = yumina.World.from_json(json.dumps(data)), []
        self.chat = yumina.Chat(self.world, seed=3, **OPTIONS)

    @rule(moves=st.lists(MOVES, min_size=1, max_size=3))
    def play(self, moves):
        for method, *arguments in moves:
            turn = getattr(self.chat, method)(*arguments)
            # Explaining tries every rule, so this holds the index to the plain reading.
            assert {each.id for each in self.chat.explain_rules(turn) if each.fired} == {
                *turn.fired
            }
            assert len(set(turn.fired)) == len(turn.fired)
        self.script += moves

    @rule(count=st.integers(1, 4), dropped=st.integers(0, 4))
    def rewind_and_replay_some(self, count, dropped):
        count = min(count, len(self.script))
        self.chat.replay(self.chat.rewind(count)[dropped:])
        start = len(self.script) - count
        del self.script[start : start + dropped]

    @rule(pickles=st.booleans())
    def save_and_load(self, pickles):
        data = json.loads(json.dumps(self.chat.to_dict()))
        world = pickle.loads(pickle.dumps(self.world)) if pickles else self.world
        self.chat = yumina.Chat.from_dict(data, world, **OPTIONS)

    @invariant()
    def keeps_bounds_formulas_and_counts(self):
        state = self.chat.state
        a, b, total = (state.variables[id] for id in ("a", "b", "total"))
        assert (min(a, b) >= 0, max(a, b) <= 5) == (True, True)
        assert abs(total - min(2 * a + b, 5)) < 1e-9
        for each in self.world.all_rules:
            count = sum(each.id in turn.fired for turn in self.chat.turns)
            assert state.memory.fired.get(each.id, 0) == count
            assert each.most_fires is None or count <= each.most_fires
        testing.check_apply(state, [yumina.Add("b", 1)])

    @invariant()
    def agrees_with_a_replay_from_the_start(self):
        fresh = yumina.Chat(self.world, seed=3, **OPTIONS)
        for method, *arguments in self.script:
            getattr(fresh, method)(*arguments)
        assert fresh.to_dict() == self.chat.to_dict()
        assert [turn.state for turn in self.chat.turns] == [turn.state for turn in fresh.turns]
        # A chat remembers its last prompt, and the script has none.
        assert fresh.prompt() == copy.copy(self.chat).prompt()


TestGame = Game.TestCase
TestGame.settings = settings(max_examples=settings().max_examples // 3, stateful_step_count=8)


def places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


@given(world_data(), st.lists(MOVES, max_size=6), st.data())
def test_no_damage_to_its_rules_stops_a_world(data, moves, draws):
    data = json.loads(json.dumps(data))
    parts = [data["rules"], data["reactions"], data["worldbooks"]]
    for _ in range(3):
        holder, key = draws.draw(pick([place for part in parts for place in places(part)]))
        holder[key] = draws.draw(testing.json_values() | pick([1e300, "", "{param.n}"]))
    source = json.dumps(data)
    assert all(found.span for found in yumina.check_file(source, "world"))
    chat = yumina.Chat(yumina.World.from_json(source), **OPTIONS)
    for method, *arguments in moves:
        getattr(chat, method)(*arguments)
    chat.explain_rules()
    assert yumina.Chat.from_dict(chat.to_dict(), chat.world, **OPTIONS).prompt() == chat.prompt()
