"""Working out the outcomes that a save of format 1 does not hold.

It has each turn's effects and refusals, and the first and last states. The world may have been
edited since, so the effects are applied as near as can be told to how they were when played.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import attrs

from yumina.chat.turns import Record, Turn
from yumina.state.declarations import EMPTY, Track, Variable
from yumina.state.effects import AudioEffect, Effect, Write
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.state.values import FrozenDict, Value, is_number
from yumina.syntax.messages import describe


def recover_records(turns: Sequence[Turn], start: State, saved: State) -> Iterator[Record]:
    applied = [_applied(turn) for turn in turns]
    state = attrs.evolve(
        start, schema=_as_played(start, saved, [e for each, _ in applied for e in each.values()])
    )
    for turn, (effects, is_certain) in zip(turns, applied, strict=True):
        # What was not refused then is not refused now, whatever the access rules have become.
        by_host = is_certain or turn.role == "host"
        outcome = state.apply(effects.values(), by="host" if by_host else "reply")
        indexes = list(effects)
        also_refused = set() if is_certain else {indexes[n] for n in outcome.refusals}
        refused = (n for n in range(len(turn.effects)) if n not in effects or n in also_refused)
        yield Record(outcome.edits, outcome.state.audio.changes_since(state.audio), tuple(refused))
        state = outcome.state


def _applied(turn: Turn) -> tuple[dict[int, Effect], bool]:
    """The effects that were not refused, by index. Where several share a span, it is uncertain."""
    refusals = Counter(refusal.span for refusal in turn.refusals)
    spans = Counter(effect.span for effect in turn.effects)
    kept = {
        index: effect
        for index, effect in enumerate(turn.effects)
        if effect.span is None or refusals[effect.span] < spans[effect.span]
    }
    return kept, not any(refusals[effect.span] for effect in kept.values())


def _as_played(start: State, saved: State, effects: Sequence[Effect]) -> Schema:
    """Today's schema, with the types, bounds and tracks that the save shows it had."""
    today = start.schema or Schema(())
    writes: dict[str, list[Effect]] = {}
    for effect in effects:
        if isinstance(effect, Write):
            writes.setdefault(today.names.resolve(effect.path[0]) or effect.path[0], []).append(
                effect
            )
    variables = []
    for id, first in start.variables.items():
        variable = today.names.by_id.get(id)
        if variable is None or (variable.type != "json" and _type_of(first) != variable.type):
            variable = Variable(id, type=_type_of(first))
        if variable.type == "number" and id in writes:
            variable = _with_bounds(variable, first, saved.variables.get(id), writes[id])
        variables.append(variable)
    tracks = dict(today.tracks_by_id)
    for effect in effects if tracks else ():
        if isinstance(effect, AudioEffect):
            for id in (effect.track, *getattr(effect, "chain", ())):
                tracks.setdefault(id, Track(id))
    return Schema(tuple(variables), tuple(tracks.values()))


def _type_of(value: Value) -> Any:
    return next((kind for kind in EMPTY if describe(EMPTY[kind]) == describe(value)), "json")


def _with_bounds(variable: Variable, first: Value, last: Value, writes: list[Effect]) -> Variable:
    """The first of the likely bounds under which the writes lead from `first` to `last`."""
    likely = [None, first, 0, 100, *[last] * is_number(last)]
    for low, high in product([variable.minimum, *likely], [variable.maximum, *likely]):
        with suppress(ValueError):  # the minimum is above the maximum
            tried = attrs.evolve(variable, minimum=low, maximum=high)
            state = State(FrozenDict({variable.id: first}), schema=Schema((tried,)))
            if state.apply(writes, by="host").state.variables[variable.id] == last:
                return tried
    return variable
