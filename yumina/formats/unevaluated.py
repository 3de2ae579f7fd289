"""Naming the features of a world that nothing here acts on."""

from collections.abc import Iterator, Mapping
from typing import Any

from yumina.files.fields import Fields
from yumina.syntax.messages import phrase
from yumina.world.world import World

# Each feature, with the values at which it does nothing. So do `false`, 0, null and any empty one.
_OF_THE_WORLD: dict[str, tuple[object, ...]] = dict.fromkeys(
    (
        *("rules", "reactions", "worldbooks", "replyRules", "structuredOutput", "systems"),
        *("messageRenderer", "components", "customComponents", "customUI", "rootComponent"),
        *("lorebookEntries", "characters", "systemPrompt", "greeting"),
        *("bgmPlaylist", "conditionalBGM", "continuity", "multiplayer", "multiplayerSettings"),
    ),
    (),
)
_OF_SETTINGS = _OF_THE_WORLD | {
    **dict.fromkeys(("lorebookRecursionDepth", "lorebookBudgetCap", "lorebookTokenBudget"), ()),
    **dict.fromkeys(("pinnedNote", "historyLimit", "fullScreenComponent"), ()),
    **dict.fromkeys(("topK", "minP", "frequencyPenalty", "presencePenalty"), ()),
    "lorebookBudgetPercent": (100,),
    "maxContext": (200_000,),
    "temperature": (0.9, 1),
    "maxTokens": (4000,),
    "topP": (1,),
}
_OF_VARIABLES = {
    **dict.fromkeys(("formula", "worldbookId", "precise", "continuity"), ()),
    "activation": (),
    "scope": ("narrative",),
    "persist": ("session", "chat"),
}
_OF_ENTRIES: dict[str, tuple[object, ...]] = dict.fromkeys(
    ("worldbookId", "variableBound", "preventRecursion", "excludeRecursion", "useFuzzyMatch"), ()
)


def _does_something(value: Any) -> bool:
    if not isinstance(value, dict):
        return bool(value)
    is_off = value.get("enabled") is False or value.get("mode") == "always"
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
        used += _used({"formula": variable.formula, **variable.extra}, _OF_VARIABLES)
    for entry in world.entries:
        used += _used(entry.extra, _OF_ENTRIES)
        used += ['role: "example"'] * (entry.role == "example")
    if used:
        names = ", ".join(dict.fromkeys(used))
        message = phrase("these are left to the host application: {names}", names=names)
        span = root.document.key_span((first,)) if first else root.document.span(())
        root.fault(first, message, "not-evaluated", "note", span=span)
