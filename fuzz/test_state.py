"""Random effects keep a state's types, bounds and immutability."""

import copy
import json
from fractions import Fraction

import jsonschema
from hypothesis import given
from hypothesis import strategies as st

import yumina
from examples.extension import language
from fuzz.samples import WORLD
from yumina import testing

KEYS = st.sampled_from(["a", "b", "0", "1", "-"])
PATHS = st.lists(KEYS, min_size=1, max_size=3).map(lambda keys: ("root", *keys))


@given(testing.worlds(language), st.data())
def test_apply_keeps_types_bounds_and_the_old_state(world, data):
    state = world.initial_state()
    for _ in range(2):
        state = testing.check_apply(state, data.draw(st.lists(testing.effects(world), max_size=8)))


@given(
    st.lists(
        st.one_of(
            *(
                st.builds(kind, PATHS, testing.json_values())
                for kind in (yumina.Set, yumina.Insert, yumina.Push, yumina.Delete)
            ),
            st.builds(yumina.Delete, PATHS),
            st.builds(yumina.Move, PATHS, PATHS),
            st.builds(yumina.Append, PATHS, st.just("x")),
            st.builds(
                yumina.Merge, PATHS, st.dictionaries(KEYS, testing.json_values(), max_size=2)
            ),
        ),
        max_size=12,
    )
)
def test_writes_that_collide_stay_whole(effects):
    testing.check_apply(
        yumina.State.from_values({"root": {"a": [1, {"b": []}], "b": {"a": "s"}}}), effects
    )


@given(testing.json_values())
def test_nothing_handed_in_or_out_can_change_a_state(value):
    given = {"v": [value]}
    expected = copy.deepcopy(given)
    effect = yumina.Set("w", given)
    state = yumina.State.from_values(given).apply([effect]).state
    given["v"].append(1)
    state.to_dict()["variables"]["v"].append(2)
    effect.to_dict()["value"]["v"].append(3)
    assert state.variables == {**expected, "w": expected}


@given(st.lists(st.integers(-99999, 99999), max_size=10))
def test_decimal_amounts_add_up_exactly(hundredths):
    effects = [yumina.Add("n", amount / 100) for amount in hundredths]
    total = yumina.State.from_values({"n": 0}).apply(effects).state.variables["n"]
    assert Fraction(str(total)) == Fraction(sum(hundredths), 100)
    assert isinstance(total, int) == (sum(hundredths) % 100 == 0)


@given(
    st.lists(
        st.tuples(
            st.sampled_from([yumina.Set, yumina.Add, yumina.Subtract]), st.integers(-300, 300)
        )
    )
)
def test_bounds_clamp_after_each_effect(steps):
    expected = 100
    for kind, n in steps:
        unclamped = {yumina.Set: n, yumina.Add: expected + n, yumina.Subtract: expected - n}[kind]
        expected = min(max(unclamped, 0), 100)
    state = testing.check_apply(WORLD.initial_state(), [kind("health", n) for kind, n in steps])
    assert state.variables["health"] == expected


@given(st.sampled_from(["a.0", "a.1", "a.1.b", "b.a", "b"]), PATHS)
def test_a_move_is_whole_or_nothing(source, path):
    state = yumina.State.from_values({"root": {"a": [1, {"b": []}], "b": {"a": "s", "b": 2}}})
    testing.check_apply(state, [yumina.Move(path, ["root", *source.split(".")])])


@given(testing.shaped_values(), st.sampled_from(["reply", "host"]), st.data())
def test_after_any_writes_a_value_passes_its_json_schema(shaped, by, data):
    world = yumina.World.from_json(
        json.dumps({"variables": [{"id": "v", "type": "json"} | shaped]})
    )
    validator, state = jsonschema.Draft202012Validator(shaped["schema"]), world.initial_state()
    for effect in data.draw(st.lists(testing.effects(world), max_size=12)):
        testing.check_apply(state, [effect])
        state = state.apply([effect], by=by).state
        validator.validate(state.to_dict()["variables"]["v"])
