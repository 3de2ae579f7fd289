"""Working out each turn's outcome for a save of format 1, which does not hold outcomes.

Such a save has only each turn's effects and refusals, and the first and last states. The world may
have been edited since, so the effects are applied as near as can be told to how they were when
played. `reconcile.py` then settles whatever difference is left.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, product, takewhile
from typing import Any

import attrs

from yumina.chat.steps import TurnResult
from yumina.chat.turns import Turn
from yumina.files.values import FrozenDict, Value
from yumina.state import numbers
from yumina.state.changes import Author
from yumina.state.declarations import EMPTY, Track, Variable
from yumina.state.effects import (
    BUILT_IN,
    Add,
    AudioEffect,
    Effect,
    Merge,
    Move,
    Set,
    Subtract,
    Write,
)
from yumina.state.paths import Path
from yumina.state.refusals import Refusal
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.state.values import is_number
from yumina.syntax import codes
from yumina.syntax.limits import LARGEST_NUMBER
from yumina.syntax.messages import describe

_MOST_UNDONE = 7
"""How many of a number's last writes are undone, in search of a bound that it once stood at."""


class _ShallowMerge(Merge):
    """`merge` as it worked in format 1: each key replaced what it held, whole."""

    def members(
        self, path: Path, held: Mapping[str, Value], given: Mapping[str, Value]
    ) -> Iterator[tuple[Path, Value]]:
        for key, new in given.items():
            if isinstance(new, str) and is_number(held.get(key)):  # "5" in place of a number is 5
                number = numbers.from_text(new, signed=False)
                if number is not None and abs(number) <= LARGEST_NUMBER:
                    new = number
            yield (*path, key), new


def _as_shallow(effect: Effect) -> Effect:
    if type(effect) is not Merge:
        return effect
    return _ShallowMerge(effect.path, effect.value, start=effect.start, end=effect.end)


def recover_results(turns: Sequence[Turn], start: State, saved: State) -> Iterator[TurnResult]:
    """The result of each turn, from applying its effects again on the way to `saved`."""
    applied = [_applied(turn) for turn in turns]
    _settle_extensions([effects for effects, _ in applied], saved, start.schema or Schema(()))
    every = [effect for effects, _ in applied for effect in effects.values()]
    state = attrs.evolve(start, schema=_as_played(start, saved, every))
    for turn, (effects, is_certain) in zip(turns, applied, strict=True):
        # What was not refused then is not refused now, whatever a reply may do today.
        if not is_certain and turn.role != "host":
            effects = _permitted(effects, state)
        outcome = state.apply(map(_as_shallow, effects.values()), by="host")
        indexes = list(effects)
        also_refused = set() if is_certain else {indexes[n] for n in outcome.refusals}
        refused = (n for n in range(len(turn.effects)) if n not in effects or n in also_refused)
        author: Author = "host" if turn.role == "host" else "reply"
        edits = [edit._replace(by=author) for edit in outcome.edits]
        sound = outcome.state.audio.changes_since(state.audio)
        yield TurnResult(edits, sound, tuple(refused), is_new_turn=turn.role == "user")
        state = outcome.state


def _applied(turn: Turn) -> tuple[dict[int, Effect], bool]:
    """The effects that were not refused, by index, and whether that list is certain.

    A refusal names its effect only by a span. So it is uncertain if several effects share a span,
    and only some of them were refused.
    """
    refusals = Counter(refusal.span for refusal in turn.refusals)
    spans = Counter(effect.span for effect in turn.effects)
    kept = {
        index: effect
        for index, effect in enumerate(turn.effects)
        if effect.span is None or refusals[effect.span] < spans[effect.span]
    }
    return kept, not any(refusals[effect.span] for effect in kept.values())


def _permitted(effects: dict[int, Effect], state: State) -> dict[int, Effect]:
    """The effects, less those that a reply has no access to make."""
    refusals = state.apply(map(_as_shallow, effects.values())).refusals
    barred = {n for n, refusal in refusals.items() if refusal.code == codes.READ_ONLY}
    return {index: effect for n, (index, effect) in enumerate(effects.items()) if n not in barred}


def _undo(value: Value, effect: Effect) -> Value:
    """The number that an addition or a subtraction turned into `value`. Else `None`."""
    if isinstance(effect, Add | Subtract) and is_number(value) and is_number(effect.value):
        inverse = numbers.subtract if type(effect) is Add else numbers.add
        with suppress(Refusal):
            return inverse(value, effect.value)
    return None


def _settle_extensions(turns: list[dict[int, Effect]], saved: State, schema: Schema) -> None:
    """Replace an extension's write with a `Set`, in place, where `saved` tells what it gave.

    The extension may have changed since. This walks back from the end, with each variable's value
    for as long as its writes can be undone.
    """
    known = dict(saved.variables)
    for effects in reversed(turns):
        for index, effect in reversed(effects.items()):
            if not isinstance(effect, Write):
                continue
            after = known.pop(effect.path[0], None)
            if isinstance(effect, Move):
                known.pop(effect.source[0], None)
            elif after is not None and len(effect.path) == 1 and type(effect) not in BUILT_IN:
                effects[index] = Set(effect.path, after, start=effect.start, end=effect.end)
            elif len(effect.path) == 1:
                variable = schema.names.by_id.get(effect.path[0])
                bounds = (variable.minimum, variable.maximum) if variable else ()
                # A write that ends at a bound may have been clamped, and cannot be undone.
                known[effect.path[0]] = None if after in bounds else _undo(after, effect)


def _as_played(start: State, saved: State, effects: Sequence[Effect]) -> Schema:
    """Today's schema, with the types, bounds and tracks that the save shows it had."""
    today = start.schema or Schema(())
    writes: dict[str, list[Effect]] = {}
    for effect in effects:
        if isinstance(effect, Write):
            root = effect.path[0]
            writes.setdefault(today.names.resolve(root) or root, []).append(effect)
    variables = []
    for id, first in start.variables.items():
        variable = today.names.by_id.get(id)
        if variable is None or (variable.type != "json" and _type_of(first) != variable.type):
            variable = Variable(id, type=_type_of(first))
        if variable.type == "number" and id in writes:
            variable = _with_bounds(variable, first, saved.variables.get(id), writes[id])
        variables.append(attrs.evolve(variable, schema=None, options=()))
    tracks = dict(today.tracks_by_id)
    if tracks:  # a world that declares no track allows any
        for effect in effects:
            if isinstance(effect, AudioEffect):
                for id in (effect.track, *getattr(effect, "chain", ())):
                    tracks.setdefault(id, Track(id))
    for id in tracks.keys() & saved.audio.playing.keys() - saved.audio.volumes.keys():
        tracks[id] = attrs.evolve(tracks[id], volume=saved.audio.playing[id].volume)
    return Schema(tuple(variables), tuple(tracks.values()))


def _type_of(value: Value) -> Any:
    """The type of variable that holds such a value."""
    return next((kind for kind in EMPTY if describe(EMPTY[kind]) == describe(value)), "json")


def _with_bounds(variable: Variable, first: Value, last: Value, writes: list[Effect]) -> Variable:
    """The variable with the first likely bounds under which `writes` take `first` to `last`."""
    undone: Iterator[Value] = accumulate(reversed(writes[-_MOST_UNDONE:]), _undo, initial=last)
    earlier = reversed(list(takewhile(is_number, undone)))
    likely = [None, *filter(is_number, [first, 0, 100, *earlier])]
    for low, high in product([variable.minimum, *likely], [variable.maximum, *likely]):
        with suppress(ValueError):  # the minimum is above the maximum
            tried = attrs.evolve(variable, minimum=low, maximum=high)
            state = State(FrozenDict({variable.id: first}), schema=Schema((tried,)))
            if state.apply(writes, by="host").state.variables[variable.id] == last:
                return tried
    return variable
