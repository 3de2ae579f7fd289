"""What must hold when any effects are applied."""

import pickle
import random
from collections.abc import Sequence

import attrs

from yumina.state.changes import Change
from yumina.state.effects import Effect
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.state.values import same
from yumina.syntax.literals import write_json
from yumina.testing.promises import check_diagnostics, expect

_TYPES = {"number": (int, float), "string": (str,), "boolean": (bool,)}


def check_apply(state: State, effects: Sequence[Effect]) -> State:
    """Apply effects together and one by one: types, bounds and access hold, and nothing leaks."""
    before = _spelt(state)
    outcome = state.apply(effects, rng=random.Random(0))
    check_diagnostics(outcome.diagnostics, None)
    # Gates are read before a reply's first effect, and formulas run after its last.
    bare = state.schema and _ungated(state.schema)
    _check_one_by_one(attrs.evolve(state, schema=bare), effects)
    expect("the old state is left alone", _spelt(state), before)
    active = state.schema.active(state) if state.schema else {}
    writable = {id for id, variable in active.items() if variable.takes_replies}
    for variable in state.schema.variables if state.schema else ():
        old, new = state.variables[variable.id], outcome.state.variables[variable.id]
        types = _TYPES.get(variable.type, (type(new),))
        is_kept = (
            isinstance(new, dict | list) if isinstance(old, dict | list) else type(new) in types
        )
        expect(f"{variable.id} keeps its type", is_kept)
        if variable.type == "number":
            low, high = (
                new if end is None else end for end in (variable.minimum, variable.maximum)
            )
            expect(f"{variable.id} keeps its bounds", low <= new <= high)
        is_fixed = variable.id not in writable or (variable.once_true and old is True)
        if is_fixed and not variable.formula.strip():
            expect(f"{variable.id} is read-only", same(old, new))
    if not state.misfits:
        expect("every value fits its schema", outcome.state.misfits, ())
    loaded = State.from_dict(outcome.state.to_dict(), state.schema)
    expect("a state loads as it was saved", loaded, outcome.state)
    expect("a state pickles", pickle.loads(pickle.dumps(outcome.state)), outcome.state)
    return outcome.state


def _check_one_by_one(state: State, effects: Sequence[Effect]) -> None:
    outcome, rng = state.apply(effects, rng=random.Random(0)), random.Random(0)
    changes = _spelt(*outcome.changes)
    stepped, step_changes = state, list[Change]()
    for effect in effects:
        step = stepped.apply([effect], rng=rng)
        is_same = _spelt(step.state) == _spelt(stepped) and not step.changes
        expect(f"the refused {effect} changes nothing", is_same or not step.refusals)
        stepped, step_changes = step.state, [*step_changes, *step.changes]
    expect("effects apply the same one by one", _spelt(stepped), _spelt(outcome.state))
    expect("the changes are the same one by one", _spelt(*step_changes), changes)


def _spelt(*values: State | Change) -> str:
    """As JSON, in which `true` is not 1 and the order of keys counts."""
    return write_json([each.to_dict() for each in values])


def _ungated(schema: Schema) -> Schema:
    variables = tuple(attrs.evolve(each, activation=None) for each in schema.variables)
    return attrs.evolve(schema, variables=variables, worldbooks=None, formulas=None)
