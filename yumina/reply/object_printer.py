"""Printing effects as the members of a reply's JSON object, or of a tool call's arguments.

It is the inverse of `readers/object_members.py`.
"""

from collections.abc import Iterable
from typing import Any

from yumina.files.values import MISSING, thaw
from yumina.reply.grammars import PATCHES
from yumina.reply.readers.object_members import AUDIO_EFFECTS, CHANGES, IMAGES
from yumina.reply.table import ReplyTable
from yumina.state import effects
from yumina.state.effects import AudioEffect, Effect, Update
from yumina.state.host_effects import SetBackground, ShowImage
from yumina.state.paths import LIST_END, Path, join_path


def spell_key(key: str, is_first: bool) -> str:
    """Spell one segment of a `variableId`. A key with a dot or a bracket goes in brackets."""
    if PATCHES.PLAIN_SEGMENT.fullmatch(key):
        return key if is_first else join_path(("", key))
    return f'["{key}"]'


def _variable_id(path: Path) -> str:
    return "".join(spell_key(key, is_first=index == 0) for index, key in enumerate(path))


def _change(effect: Update, table: ReplyTable) -> dict[str, Any] | None:
    """One item of `stateChanges`, or `None` if no operation can say the update."""
    path, kind = effect.path, type(effect)
    if kind is effects.Insert:
        if path[-1] == LIST_END:
            path, kind = path[:-1], effects.Push
        else:
            kind = effects.Set
    elif kind is effects.Remove:
        kind = effects.Delete
    operation = table.by_effect.get(kind)
    if operation is None or "OWN" in operation.kinds:
        return None
    value = None if effect.value is MISSING else thaw(effect.value)
    return {"variableId": _variable_id(path), "operation": operation.word, "value": value}


def _audio(effect: AudioEffect) -> dict[str, Any]:
    """One item of `audioEffects`."""
    given = {
        "volume": getattr(effect, "volume", None),
        "fadeDuration": getattr(effect, "seconds", None),
    }
    optional = {key: value for key, value in given.items() if value is not None}
    return {"trackId": effect.track, "action": effect.action, **optional}


def members_for(given: Iterable[Effect], table: ReplyTable) -> dict[str, Any]:
    """The members that say these effects: `stateChanges`, and any other that is not empty.

    An effect that no member can say is left out.
    """
    members: dict[str, Any] = {CHANGES: []}
    for effect in given:
        if isinstance(effect, Update) and (change := _change(effect, table)):
            members[CHANGES].append(change)
        elif isinstance(effect, AudioEffect):
            members.setdefault(AUDIO_EFFECTS, []).append(_audio(effect))
        elif isinstance(effect, ShowImage):
            members.setdefault(IMAGES, []).append(effect.id)
        elif isinstance(effect, SetBackground):
            members["background"] = effect.id
    return members
