"""The audio tag, registered as any extension's tag is."""

from yumina.reply.tags import Tag, field_values
from yumina.state import numbers
from yumina.state.effects import AudioEffect, CrossfadeAudio, PlayAudio, SetVolume, StopAudio
from yumina.state.values import Value
from yumina.syntax.grammar import grammar_source
from yumina.syntax.limits import LARGEST_NUMBER
from yumina.syntax.phrases import phrase


def build_audio(track: str, action: str, *rest: Value) -> AudioEffect:
    action = action.casefold()
    if action == "volume":
        is_percentage = len(rest) == 2 and abs(rest[0]) <= LARGEST_NUMBER
        return SetVolume(track, numbers.divide(rest[0], 100) if is_percentage else rest[0])
    has_seconds = rest and type(rest[0]) is not str
    seconds, chain = (rest[0], rest[1:]) if has_seconds else (None, rest)
    if action == "stop":
        return StopAudio(track, seconds)
    return (PlayAudio if action == "play" else CrossfadeAudio)(track, seconds, chain)


def audio_values(effect: AudioEffect) -> list[Value]:
    track, *rest = field_values(effect)
    return [track, effect.action, *rest]


AUDIO: Tag = Tag(
    "audio",
    grammar_source("audio"),
    AudioEffect,
    phrase("Play, stop or crossfade a track, or set its volume."),
    build=build_audio,
    values=audio_values,
)
