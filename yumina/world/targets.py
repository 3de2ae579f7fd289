"""What a write to a path with an `@` does, and the emitted events that the game acts on."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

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
from yumina.state.values import Value, is_number, to_text
from yumina.world.events import Notice
from yumina.world.parameters import Params, fill, has_token

Kind = Literal["entry", "rule", "variable", "worldbook", "track"]
EventFields = Mapping[str, Any]

STYLES = ("info", "achievement", "warning", "danger")
AUDIO_ACTIONS = ("play", "stop", "crossfade", "volume")
DIRECTIVE = "@prompt.directive."
CONTEXT, NOTIFICATION, AUDIO, MOMENT = "ai:context", "ui:notification", "audio:play", "ui:moment"


class Target(NamedTuple):
    """`names` says what the id in its path names, or with no id, what its value does."""

    make: Callable[[str, Value], Effect | Notice]
    names: Kind | None = None


def _switch(effect: type[Switch], is_inverse: bool, id: str, value: Value) -> Effect:
    if not isinstance(value, bool):
        raise wrong_type(effect.op, True, value)
    return effect(id, value != is_inverse)


def directive(id: str, value: Value, params: Params = None) -> Effect:
    """Its content is a template, so the parameters go with it, and not into it."""
    fields: EventFields = value if isinstance(value, dict) else {"content": value}
    if not (content := fields.get("content")):
        return RemoveDirective(id)
    position, turns = (fill(fields.get(key), params) for key in ("position", "duration"))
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
    "@prompt.entry.": Target(partial(_switch, SwitchEntry, False), "entry"),
    "@rules.disabled.": Target(partial(_switch, SwitchRule, True), "rule"),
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


def _send_context(fields: EventFields) -> Iterator[Effect]:
    message = to_text(fields.get("message"))
    yield SendContext(message, "user" if fields.get("role") == "user" else "system")


def _notify(fields: EventFields) -> Iterator[Notice]:
    style = next((each for each in STYLES if each == fields.get("style")), "info")
    yield Notice(to_text(fields.get("message")), style)


def _play_audio(fields: EventFields) -> Iterator[Effect]:
    track, action = to_text(fields.get("trackId")), fields.get("action") or "play"
    if action == "volume" or (action != "stop" and fields.get("volume") is not None):
        yield SetVolume(track, fields.get("volume", 1))
    effects: dict[str, Any] = {"play": PlayAudio, "stop": StopAudio, "crossfade": CrossfadeAudio}
    if effect := effects.get(to_text(action)):
        yield effect(track, fields.get("fadeDuration"))


ANSWERS: dict[str, Callable[[EventFields], Iterator[Effect | Notice]]] = {
    CONTEXT: _send_context,
    NOTIFICATION: _notify,
    AUDIO: _play_audio,
}
