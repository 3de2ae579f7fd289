"""Naming the features of a world that nothing here acts on."""

from collections.abc import Iterator, Mapping
from typing import Any

from yumina.files.fields import Fields
from yumina.syntax import codes
from yumina.syntax.messages import phrase
from yumina.world.world import World

# Each feature, with the values at which it does nothing. So do `false`, 0, null and any empty one.
_OF_THE_WORLD: dict[str, tuple[object, ...]] = dict.fromkeys(
    (
        *("replyRules", "structuredOutput", "systems"),
        *("messageRenderer", "components", "customComponents", "customUI", "rootComponent"),
        *("lorebookEntries", "characters", "systemPrompt", "greeting"),
        *("bgmPlaylist", "conditionalBGM", "continuity", "multiplayer", "multiplayerSettings"),
    ),
    (),
)
_OF_SETTINGS = _OF_THE_WORLD | {
    **dict.fromkeys(("lorebookTokenBudget", "fullScreenComponent"), ()),
    **dict.fromkeys(("topK", "minP", "frequencyPenalty", "presencePenalty"), ()),
    "temperature": (0.9, 1),
    "maxTokens": (4000,),
    "topP": (1,),
}
_OF_VARIABLES: dict[str, tuple[object, ...]] = {
    "precise": (),
    "continuity": (),
    "persist": ("session", "chat"),
}
_OF_ENTRIES: dict[str, tuple[object, ...]] = {"useFuzzyMatch": ()}
_OF_PARTS: dict[str, tuple[object, ...]] = dict.fromkeys(("code", "station", "host"), ())


def _does_something(value: Any) -> bool:
    if not isinstance(value, dict):
        return bool(value)
    is_off = value.get("enabled") is False
    is_empty = any(key in value and not value[key] for key in ("content", "tracks"))
    return any(map(_does_something, value.values())) and not is_off and not is_empty


def _used(data: Mapping[str, Any], features: Mapping[str, tuple[object, ...]]) -> Iterator[str]:
    for key, value in data.items():
        if key in features and _does_something(value) and value not in features[key]:
            yield key


def note_unevaluated(root: Fields, world: World) -> None:
    used = list(_used(world.extra, _OF_THE_WORLD))
    first = used[0] if used else None
    used += _used(world.extra.get("settings", {}), _OF_SETTINGS)
    for variable in world.variables.values():
        used += _used(variable.extra, _OF_VARIABLES)
    for entry in world.entries:
        used += _used(entry.extra, _OF_ENTRIES)
    for parts in (world.reactions, world.worldbooks):
        for part in parts if isinstance(parts, list) else ():
            used += _used(part, _OF_PARTS) if isinstance(part, dict) else ()
    if used:
        names = ", ".join(dict.fromkeys(used))
        message = phrase("these are left to the host application: {names}", names=names)
        span = root.document.key_span((first,)) if first else root.document.span(())
        root.fault(first, message, codes.NOT_EVALUATED, "note", span=span)
