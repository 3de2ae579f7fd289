"""Following a world's renames, so that what was saved under an old id is found under the new."""

from collections import defaultdict, deque
from collections.abc import Mapping
from typing import Any, TypeVar

import attrs

from yumina.files.fields import Fields
from yumina.files.records import IdKind
from yumina.files.values import FrozenDict
from yumina.state.audio import Playing, Sound
from yumina.state.effects import AudioEffect, CrossfadeAudio, Effect, Move, PlayAudio, Write
from yumina.state.memory import MemoryChanges
from yumina.state.memory_effects import InjectDirective, RemoveDirective, Switch
from yumina.state.paths import Path

UNNAMED_RULES = "unnamedRules"
"""The key under which a saved state has the digest of each rule that had no id, by its place."""

_KINDS_IN_MEMORY: dict[str, IdKind] = {
    "fired": "rule",
    "cooldowns": "rule",
    "rules": "rule",
    "entries": "entry",
    "greetings": "entry",
    "variables": "variable",
    "worldbooks": "worldbook",
}
"""The kind of id by which each field of `Memory` is keyed."""

_T = TypeVar("_T")


@attrs.frozen
class Renames:
    """A translation from the ids in a save to the ids of the present world.

    `current` has the present id for each kind and former id. Most methods take one piece of a save,
    and return it with its ids translated.

    A rule with no id goes by its place in the file. `unnamed_rules` has a digest of the content of
    each such rule, by which a save finds it again when it has moved.
    """

    current: Mapping[tuple[IdKind, str], str] = attrs.Factory(dict)
    unnamed_rules: Mapping[str, str] = FrozenDict()
    named_rules: Mapping[str, str] = FrozenDict()
    """The digests of the rules that have ids. Such a rule may have had none when it was saved."""

    def since(self, saved_state: Fields) -> "Renames":
        """The renames that lie between a saved state and the present world.

        A variable's rename is left out if the save has both ids, since they were two variables.
        """
        saved = saved_state.child("variables").data
        current = {
            (kind, old): new
            for (kind, old), new in self.current.items()
            if kind != "variable" or not (old in saved and new in saved)
        }
        digests = saved_state.child(UNNAMED_RULES)
        moved = self._moved_rules({place: digests.string(place) for place in digests.data})
        return attrs.evolve(self, current=current | moved)

    def _moved_rules(self, saved: Mapping[str, str]) -> dict[tuple[IdKind, str], str]:
        """The present id of each unnamed rule, from the `saved` digests by place.

        A rule is found by its content. Failing that it keeps its place, unless another rule has
        moved there, in which case it gets an id that no rule has.
        """
        if saved == self.unnamed_rules:
            return {}
        unclaimed = defaultdict[str, deque[str]](deque)
        for id, digest in {**self.unnamed_rules, **self.named_rules}.items():
            unclaimed[digest].append(id)
        found = {}
        for old, digest in saved.items():
            if unclaimed[digest]:
                found[old] = unclaimed[digest].popleft()
        claimed = set(found.values())
        gone = {old: f"{old}/removed" for old in saved if old not in found and old in claimed}
        return {("rule", old): new for old, new in (found | gone).items()}

    def id(self, kind: IdKind, id: str) -> str:
        """The present form of a saved id, which is the same id unless it was renamed."""
        return self.current.get((kind, id), id)

    def keys(self, kind: IdKind, by_id: Mapping[str, _T]) -> dict[str, _T]:
        return {self.id(kind, id): value for id, value in by_id.items()}

    def path(self, path: Path) -> Path:
        return (self.id("variable", path[0]), *path[1:])

    def directive(self, id: str) -> str:
        """The present id of an injected directive, which may be its rule's id, as `rule#2`."""
        rule, mark, number = id.partition("#")
        return self.id("rule", rule) + mark + number

    def effect(self, effect: Effect) -> Effect:
        """An effect with its ids translated. If none was renamed, it is the same object."""
        changes: dict[str, Any] = {}
        if isinstance(effect, Write):
            changes["path"] = self.path(effect.path)
        if isinstance(effect, Move):
            changes["source"] = self.path(effect.source)
        if isinstance(effect, AudioEffect):
            changes["track"] = self.id("track", effect.track)
        if isinstance(effect, PlayAudio | CrossfadeAudio):
            changes["chain"] = tuple(self.id("track", id) for id in effect.chain)
        if isinstance(effect, Switch):
            changes["id"] = self.id(effect.kind, effect.id)
        if isinstance(effect, InjectDirective | RemoveDirective):
            changes["id"] = self.directive(effect.id)
        is_same = all(getattr(effect, name) == value for name, value in changes.items())
        return effect if is_same else attrs.evolve(effect, **changes)

    def memory(self, changes: MemoryChanges) -> MemoryChanges:
        renamed: dict[str, Mapping[str, Any]] = dict(changes)
        for field, by_id in changes.items():
            if field in _KINDS_IN_MEMORY:
                renamed[field] = self.keys(_KINDS_IN_MEMORY[field], by_id)
            elif field == "directives":
                renamed[field] = {self.directive(id): each for id, each in by_id.items()}
        return renamed

    def sound(self, sound: Sound) -> Sound:
        renamed = {}
        for (field, track), value in sound.items():
            if isinstance(value, Playing):
                value = Playing(value.volume, tuple(self.id("track", id) for id in value.chain))
            renamed[field, self.id("track", track)] = value
        return renamed


NO_RENAMES = Renames()
