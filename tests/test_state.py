"""States: applying effects, what is refused, immutability, and loading."""

import enum
import pickle

import pytest

import yumina
from tests.conftest import WORLD, codes, faults_of, world_of


def changes_of(reply):
    outcome = WORLD.initial_state().apply(yumina.parse_reply(reply, WORLD).effects)
    return [(c.kind, ".".join(c.path), c.old, c.new) for c in outcome.changes]


def test_a_change_names_the_smallest_thing_changed():
    assert changes_of(
        '[inventory: push 1] [inventory: delete "rope"] [log: append a] [log: append b]'
    ) == [
        ("added", "inventory.1", None, 1),
        ("removed", "inventory.0", "rope", None),
        ("appended", "log", None, "a"),
        ("appended", "log", None, "b"),
    ]
    assert changes_of('[stats: merge {"rank": true, "buff": "haste", "x": null}] [health: +5]') == [
        ("changed", "stats.rank", 1, True),
        ("added", "stats.x", None, None),
    ]


def test_untouched_branches_are_shared():
    before = yumina.State.from_values({"a": {"b": {"n": 1}, "c": [1]}, "d": {}})
    after = before.apply([yumina.Add(["a", "b", "n"], 1)] * 2).state
    assert after.variables["a"]["c"] is before.variables["a"]["c"]
    assert after.variables["d"] is before.variables["d"]
    assert (before.variables["a"]["b"], after.variables["a"]["b"]) == ({"n": 1}, {"n": 3})


@pytest.mark.parametrize(
    "attempt",
    [
        "v['x'] = 1",
        "del v['stats']",
        "v.update(x=1)",
        "v['stats'].clear()",
        "v['inventory'].sort()",
        "v['inventory'][0] = 1",
    ],
)
def test_variables_are_read_only(attempt):
    with pytest.raises(TypeError, match="read-only"):
        exec(attempt, {"v": WORLD.initial_state().variables})


def test_parsed_values_are_read_only():
    for effect in yumina.parse_reply('[a: push {"b": [1]}] [a: push {b: [1]}]').effects:
        with pytest.raises(TypeError):
            effect.value["b"].append(2)
        with pytest.raises(AttributeError):
            effect.value = 1


def test_the_host_skips_access_but_keeps_types_and_bounds():
    effects = [
        yumina.Add("level", 1),
        yumina.Set("生命值", 500),
        yumina.Set("gold", "x"),
        yumina.Set("a.b", 1),
    ]
    outcome = WORLD.initial_state().apply(effects, by="host")
    assert (outcome.state.variables["level"], outcome.state.variables["health"]) == (2, 100)
    assert codes(outcome.diagnostics) == ["type-mismatch", "unknown-variable"]
    assert outcome.diagnostics[0].span is None
    with pytest.raises(ValueError, match="by must"):
        WORLD.initial_state().apply([], by="player")
    with pytest.raises(TypeError, match="expected an effect"):
        WORLD.initial_state().apply(["[gold: +1]"])


def circular():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("effect", "code"),
    [
        (yumina.Set(["stats", "x"], {1: 2}), "type-mismatch"),
        (yumina.Set(["stats", "x"], {3}), "type-mismatch"),
        (yumina.Set(["stats", "x"], circular()), "limit-exceeded"),
        (yumina.Set(["stats", *"a" * 64], 1), "limit-exceeded"),
        (yumina.Set("gold", float("nan")), "out-of-range"),
        (yumina.Set("inventory", "[" * 5000 + "]" * 5000), "limit-exceeded"),
        (yumina.Add("gold", "5"), "type-mismatch"),
        (yumina.Append("log", [1]), "type-mismatch"),
        (yumina.Merge("stats", 1), "type-mismatch"),
        (yumina.Delete("stats", [1]), "type-mismatch"),
        (yumina.Delete("gold", 1), "type-mismatch"),
        (yumina.Delete(["stats", "x"], 1), "missing-path"),
        (yumina.Add(["stats", "x", "-"], 1), "missing-path"),
        (yumina.Set(["inventory", "9" * 5000], 1), "missing-path"),
        (yumina.PlayAudio("rain", -1), "out-of-range"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.op,
)
def test_what_no_state_can_hold_is_refused(effect, code):
    outcome = WORLD.initial_state().apply([effect], by="host")
    assert (codes(outcome.diagnostics), outcome.state) == ([code], WORLD.initial_state())


def test_subclasses_of_json_types_become_plain():
    mood = enum.StrEnum("Mood", ["calm"])
    assert type(yumina.State.from_values({"m": mood.calm}).variables["m"]) is str
    assert codes(faults_of(yumina.State.from_values, {"n": 2**60})) == ["out-of-range"]


def test_an_unknown_variable_gets_the_nearest_name():
    [found] = WORLD.initial_state().apply([yumina.Add("helth", 1)]).diagnostics
    assert found.help == "did you mean `health`?"


def test_a_chain_plays_on_at_each_track_s_own_volume():
    world = world_of(audioTracks=[{"id": "a"}, {"id": "b", "volume": 0.3}, {"id": "c"}])
    state = world.initial_state().apply([yumina.PlayAudio("a", chain=["b", "c"])]).state
    assert state.track_finished("c") == state
    assert state.track_finished("a").to_dict()["audio"]["playing"] == {
        "b": {"volume": 0.3, "chain": ["c"]}
    }


def test_loading_adds_new_variables_and_keeps_dropped_ones():
    saved = yumina.State.from_values({"old": [1], "hp": 500}, turn_count=3).to_dict()
    world = world_of(
        {"id": "hp", "type": "number", "max": 9},
        {"id": "new", "type": "string", "defaultValue": "x"},
    )
    state = yumina.State.from_dict(saved, world)
    assert (state.turn_count, state.to_dict()["variables"]) == (
        3,
        {"hp": 9, "new": "x", "old": [1]},
    )
    assert codes(state.apply([yumina.Push("old", 2)]).diagnostics) == ["unknown-variable"]


@pytest.mark.parametrize(
    ("data", "pointer"),
    [
        ({"variables": {}}, ""),
        ({"format": 0}, "/format"),
        ({"format": 1, "variables": {"gold": "x"}}, "/variables/gold"),
        ({"format": 1, "variables": {}, "turnCount": -1}, "/turnCount"),
        ({"format": 1, "variables": {}, "audio": {"volumes": {"rain": 2}}}, "/audio/volumes/rain"),
        ({"format": 1, "variables": {"gold": {1}}}, None),
    ],
)
def test_a_damaged_state_is_refused(data, pointer):
    assert [found.pointer for found in faults_of(yumina.State.from_dict, data, WORLD)] == [pointer]


def test_public_values_compare_hash_print_and_pickle():
    reply = yumina.parse_reply(
        "<think>a</think>b [stats: merge {a: [1]}] [audio: rain play] [gold: set]", WORLD
    )
    outcome, stream = WORLD.initial_state().apply(reply.effects), yumina.ReplyStream(WORLD)
    events = stream.feed(reply.source) + stream.close()
    for value in (
        WORLD,
        reply,
        outcome,
        *outcome.changes,
        *reply.segments,
        *events,
        yumina.Context(),
        yumina.Language(),
    ):
        copy = pickle.loads(pickle.dumps(value))
        assert (copy, hash(copy), repr(copy)) == (value, hash(value), repr(value))
    assert [event.to_dict()["kind"] for event in events] == [
        "reasoning",
        "text",
        "effect",
        "effect",
    ]
    match reply.effects:
        case [yumina.Merge(path, value), yumina.PlayAudio(track)]:
            assert (path, value, track) == (("stats",), {"a": [1]}, "rain")
        case _:
            pytest.fail("effects do not match their classes")


def test_a_value_cannot_move_into_itself():
    state = yumina.State.from_values({"a": {"b": 1, "c": 2}})
    outcome = state.apply([yumina.Move(("a", "b", "d"), ("a", "b"))])
    assert (outcome.state, len(outcome.diagnostics)) == (state, 1)


def test_a_track_is_named_by_a_string():
    assert codes(yumina.State().apply([yumina.PlayAudio(5)]).diagnostics) == ["type-mismatch"]


@pytest.mark.parametrize(
    "op", ["set", "insert", "add", "subtract", "multiply", "append", "merge", "push"]
)
def test_an_update_that_needs_a_value_is_not_read_without_one(op):
    data = {"op": op, "path": ["health"]}
    assert codes(faults_of(yumina.Effect.from_dict, data)) == ["invalid-field"]
    assert yumina.Effect.from_dict(data | {"value": None}).value is None
    assert yumina.Effect.from_dict(data | {"op": "toggle"}) == yumina.Toggle("health")
    assert yumina.Effect.from_dict(data | {"op": "delete"}) == yumina.Delete("health")
