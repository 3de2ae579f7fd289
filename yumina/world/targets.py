"""What a write to a path with an `@` does, and the emitted events that the game acts on.

Such a path, a target, names a part of the game and not a variable, as `@prompt.entry.ID` does.
`rules/performer.py` makes effects of these writes and events, by `TARGETS` and `EVENT_HANDLERS`.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from yumina.files.records import IdKind
from yumina.files.values import Value
from yumina.state.effects import CrossfadeAudio, Effect, PlayAudio, SetVolume, StopAudio
from yumina.state.memory import POSITIONS
from yumina.state.memory_effects import (
    InjectDirective,
    RemoveDirective,
    SendContext,
    Switch,
    SwitchEntry,
    SwitchRule,
    SwitchVariable,
    SwitchWorldbook,
)
from yumina.state.refusals import wrong_type
from yumina.state.values import is_number, to_text
from yumina.syntax.terminals import COMMON
from yumina.world.events import Notice
from yumina.world.parameters import PATTERNS, Params, fill, has_token

EventFields = Mapping[str, Any]

STYLES = ("info", "achievement", "warning", "danger")
AUDIO_ACTIONS = ("play", "stop", "crossfade", "volume")

# The starts of target paths. An id follows each.
DIRECTIVE = "@prompt.directive."
ENTRY = "@prompt.entry."
DISABLED_RULE = "@rules.disabled."

# The types of the emitted events that the game acts on.
CONTEXT = "ai:context"
NOTIFICATION = "ui:notification"
AUDIO = "audio:play"
MOMENT = "ui:moment"


class Target(NamedTuple):
    """A part of the game that a rule can write to.

    `make` takes the id in the path and the written value, and gives the effect or the notice.
    `names` is the kind of that id, or if the path takes no id, the kind of id that the value is.
    """

    make: Callable[[str, Value], Effect | Notice]
    names: IdKind | None = None


def _switch(effect: type[Switch], is_inverse: bool, id: str, value: Value) -> Effect:
    """The effect that switches a part on or off. With `is_inverse`, `true` means off."""
    if not isinstance(value, bool):
        raise wrong_type(effect.op, True, value)
    return effect(id, not value if is_inverse else value)


def directive(id: str, value: Value, params: Params = None) -> Effect:
    """The effect that injects a directive, or removes it if `value` has no content.

    `value` is the content, or an object with the content and its options. The content is a
    template, so `params` are kept beside it: filled in, their text would be read as macros.
    """
    fields: EventFields = value if isinstance(value, dict) else {"content": value}
    if not (content := fields.get("content")):
        return RemoveDirective(id)
    position = fill(fields.get("position"), params)
    turns = fill(fields.get("duration"), params)
    if not (is_number(turns) and turns > 0):
        turns = 1 if fields.get("persistent") is False else None
    return InjectDirective(
        id,
        to_text(content),
        next((each for each in POSITIONS if each == position), "auto"),
        None if turns is None else int(turns),
        params if has_token(content) else None,
    )


_PLAY = Target(lambda _, value: PlayAudio(to_text(value)), "track")
_CONTEXT = Target(lambda _, value: SendContext(to_text(value)))
TARGETS: dict[str, Target] = {
    ENTRY: Target(partial(_switch, SwitchEntry, False), "entry"),
    DISABLED_RULE: Target(partial(_switch, SwitchRule, True), "rule"),
    "@vars.enabled.": Target(partial(_switch, SwitchVariable, False), "variable"),
    "@worldbooks.on.": Target(partial(_switch, SwitchWorldbook, False), "worldbook"),
    DIRECTIVE: Target(directive),
    "@prompt.context": _CONTEXT,
    "@ai.context": _CONTEXT,
    "@ui.notification": Target(lambda _, value: Notice(to_text(value))),
    "@audio.bgm": _PLAY,
    "@audio.sfx": _PLAY,
    "@audio.ambient": _PLAY,
    "@audio.stop": Target(lambda _, value: StopAudio(to_text(value)), "track"),
}
"""Every target, by its path. A path that ends in a dot takes an id after it."""


def split_target(path: str) -> tuple[str, str] | None:
    """The key of `TARGETS` that a path starts with and the id after it, or `None` with no key."""
    if path in TARGETS:
        return path, ""
    dot = COMMON.spell("DOT")
    for prefix in TARGETS:
        if prefix.endswith(dot) and path.startswith(prefix):
            return prefix, path.removeprefix(prefix)
    return None


def is_target(path: str) -> bool:
    """Whether a write's path is meant for a part of the game, and not for a variable."""
    return path.startswith(PATTERNS.spell("TARGET_MARK"))


def _send_context(fields: EventFields) -> Iterator[Effect]:
    message = to_text(fields.get("message"))
    yield SendContext(message, "user" if fields.get("role") == "user" else "system")


def _notify(fields: EventFields) -> Iterator[Notice]:
    style = next((each for each in STYLES if each == fields.get("style")), "info")
    yield Notice(to_text(fields.get("message")), style)


def _play_audio(fields: EventFields) -> Iterator[Effect]:
    track = to_text(fields.get("trackId"))
    action = fields.get("action") or "play"
    if action == "volume" or (action != "stop" and fields.get("volume") is not None):
        yield SetVolume(track, fields.get("volume", 1))
    seconds = fields.get("fadeDuration")
    following = to_text(fields.get("chainTo"))
    if action == "stop":
        yield StopAudio(track, seconds)
    elif action in ("play", "crossfade"):
        start = PlayAudio if action == "play" else CrossfadeAudio
        yield start(track, seconds, (following,) if following else ())


EVENT_HANDLERS: dict[str, Callable[[EventFields], Iterator[Effect | Notice]]] = {
    CONTEXT: _send_context,
    NOTIFICATION: _notify,
    AUDIO: _play_audio,
}
"""For each type of emitted event that the game acts on, what makes its effects or notices."""
