"""Making a loaded history end in the saved state, so that a rewind undoes only what it drops.

Replaying a save's turns may not give its `state`, for example if someone has edited the file. Each
difference is then added to the last turn that wrote there, or else to the start.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs

from yumina.chat.steps import TurnResult, redo
from yumina.files.values import MISSING, Missing, Value
from yumina.state.changes import StateEdit
from yumina.state.effects import AudioEffect, Effect, Move, Write
from yumina.state.paths import Path
from yumina.state.state import State
from yumina.state.values import same

_START = -1
"""Stands for the starting state, where the index of a turn is expected."""


def reconcile(
    start: State,
    results: list[TurnResult],
    effects: Sequence[Sequence[Effect]],
    end: State,
    saved: State,
) -> State:
    """Amend `results` in place so that they lead to `saved`, and return the amended start.

    As given, they lead from `start` to `end`. `effects` has the effects of each turn.
    """
    fitted = end.fitted().variables
    edits = [
        edit
        for id, value in saved.variables.items()
        if not same(fitted.get(id, MISSING), value)
        for edit in _differences((id,), end.variables.get(id, MISSING), value)
    ]
    sound = saved.audio.changes_since(end.audio)
    if edits or sound:
        writers = _LastWriters(start, results, effects)
        owned_edits: defaultdict[int, list[StateEdit]] = defaultdict(list)
        owned_sound: defaultdict[int, dict[Any, Any]] = defaultdict(dict)
        for edit in edits:
            owned_edits[writers.of_path(edit.path)].append(edit)
        for (field, track), value in sound.items():
            owned_sound[writers.of_track(track)][field, track] = value
        start = redo(start, [TurnResult(owned_edits[_START], owned_sound[_START])])
        for index, result in enumerate(results):
            results[index] = result._replace(
                edits=[*result.edits, *owned_edits[index]],
                sound={**result.sound, **owned_sound[index]},
            )
    if recollection := saved.memory.changes_since(end.memory):  # only an edited save has any
        if results:
            last = results[-1].recollection
            merged = {
                key: {**last.get(key, {}), **recollection.get(key, {})}
                for key in {*last, *recollection}
            }
            results[-1] = results[-1]._replace(recollection=merged)
        else:
            start = attrs.evolve(start, memory=saved.memory)
    turn_count = max(start.turn_count + saved.turn_count - end.turn_count, 0)
    return attrs.evolve(start, turn_count=turn_count)


def _differences(path: Path, old: Value | Missing, new: Value | Missing) -> Iterator[StateEdit]:
    """The edits that turn the value `old` at this path into `new`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences((*path, key), old.get(key, MISSING), new.get(key, MISSING))
    elif new is MISSING:
        if old is not MISSING:
            yield StateEdit("removed", path, old, None)
    elif old is MISSING:
        yield StateEdit("added", path, None, new)
    elif not same(old, new):
        yield StateEdit("changed", path, old, new)


class _LastWriters:
    """An index of which turn last wrote each path and each track."""

    def __init__(
        self, start: State, results: Sequence[TurnResult], effects: Sequence[Sequence[Effect]]
    ) -> None:
        self._at: dict[Path, int] = {}
        """The last turn that wrote exactly this path."""
        self._under: dict[Path, int] = {}
        """The last turn that wrote somewhere below this path."""
        self._tracks: dict[str, int] = {}
        self._names = None if start.schema is None else start.schema.names
        for index, (result, given) in enumerate(zip(results, effects, strict=True)):
            refused = set(result.refused)
            applied = [effect for n, effect in enumerate(given) if n not in refused]
            for path in {*(edit.path for edit in result.edits), *self._paths(applied)}:
                self._at[path] = index
                self._under.update((path[:size], index) for size in range(1, len(path)))
            tracks = [effect.track for effect in applied if isinstance(effect, AudioEffect)]
            self._tracks |= dict.fromkeys([*tracks, *(id for _, id in result.sound)], index)

    def _paths(self, effects: Iterable[Effect]) -> Iterator[Path]:
        """The paths that effects write or move from, each starting with its variable's id."""
        for effect in effects:
            if not isinstance(effect, Write):
                continue
            sources = [effect.source] if type(effect) is Move else []
            for root, *rest in (effect.path, *sources):
                id = self._names.resolve(root) if self._names else None
                yield id or root, *rest

    def of_path(self, path: Path) -> int:
        """The last turn that wrote at, above or below a path, or else `_START`."""
        above = (self._at.get(path[:size], _START) for size in range(1, len(path) + 1))
        return max(self._under.get(path, _START), *above)

    def of_track(self, id: str) -> int:
        return self._tracks.get(id, _START)
