"""The tag `[audio: track action …]`, which is defined as any extension's tag is."""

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
"""The class of effect for each action's word."""


def _build_audio(track: str, action: str, *rest: Any) -> AudioEffect:
    """The effect for the values of audio.lark.

    For a volume, `rest` is a number and perhaps a percent sign. For any other action, it is the
    seconds of a fade and then the tracks to chain, either of which may be absent.
    """
    effect_class = ACTIONS.get(action) or ACTIONS[action.casefold()]
    if effect_class is SetVolume:
        is_percentage = len(rest) == 2 and abs(rest[0]) <= LARGEST_NUMBER
        return SetVolume(track, numbers.divide(rest[0], 100) if is_percentage else rest[0])
    if not rest or type(rest[-1]) is not str:
        return effect_class(track, *rest)
    if type(rest[0]) is str:
        return effect_class(track, None, rest)
    return effect_class(track, rest[0], rest[1:])


def _audio_values(effect: AudioEffect) -> list[Value]:
    """The inverse of `_build_audio`, for printing."""
    track, *rest = field_values(effect)
    return [track, effect.action, *(value for value in rest if value is not None)]


AUDIO: Tag = Tag(
    "audio",
    grammar_source("audio"),
    AudioEffect,
    phrase("Play, stop or crossfade a track, or set its volume."),
    build=_build_audio,
    values=_audio_values,
)
