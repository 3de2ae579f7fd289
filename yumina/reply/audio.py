"""The audio tag, registered as any extension's tag is."""

from collections.abc import Callable
from typing import Any

from yumina.files.values import Value
from yumina.reply.tags import Tag, field_values
from yumina.state import numbers
from yumina.state.effects import AudioEffect, CrossfadeAudio, PlayAudio, SetVolume, StopAudio
from yumina.syntax.limits import LARGEST_NUMBER
from yumina.syntax.messages import phrase
from yumina.syntax.terminals import grammar_source

ACTIONS: dict[str, Callable[..., AudioEffect]] = {
    each.action: each for each in (PlayAudio, CrossfadeAudio, StopAudio, SetVolume)
}


def build_audio(track: str, action: str, *rest: Any) -> AudioEffect:
    effect_class = ACTIONS.get(action) or ACTIONS[action.casefold()]
    if effect_class is SetVolume:
        is_percentage = len(rest) == 2 and abs(rest[0]) <= LARGEST_NUMBER
        return SetVolume(track, numbers.divide(rest[0], 100) if is_percentage else rest[0])
    if not rest or type(rest[-1]) is not str:
        return effect_class(track, *rest)
    has_seconds = type(rest[0]) is not str
    return effect_class(track, rest[0] if has_seconds else None, rest[has_seconds:])


def audio_values(effect: AudioEffect) -> list[Value]:
    track, *rest = field_values(effect)
    return [track, effect.action, *(value for value in rest if value is not None)]


AUDIO: Tag = Tag(
    "audio",
    grammar_source("audio"),
    AudioEffect,
    phrase("Play, stop or crossfade a track, or set its volume."),
    build=build_audio,
    values=audio_values,
)
