"""What should be sounding. The host plays it."""

from collections.abc import Mapping
from typing import Any

import attrs

from yumina.state.effects import (
    AudioEffect,
    CrossfadeAudio,
    PlayAudio,
    SetVolume,
    StopAudio,
    TrackFinished,
)
from yumina.state.refusals import Refusal
from yumina.state.schema import Track
from yumina.state.values import FrozenDict, admit, is_number
from yumina.syntax.literals import Number
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.suggestions import did_you_mean, nearest


@attrs.frozen
class Playing:
    volume: Number
    chain: tuple[str, ...] = ()


@attrs.frozen
class AudioState:
    """The tracks that are playing, and the levels that `volume` has set."""

    playing: Mapping[str, Playing] = FrozenDict()
    volumes: Mapping[str, Number] = FrozenDict()

    def to_dict(self) -> dict[str, Any]:
        playing = {
            id: {"volume": p.volume, "chain": list(p.chain)} for id, p in self.playing.items()
        }
        return {"playing": playing, "volumes": dict(self.volumes)}


def nearest_track(name: str, tracks: Mapping[str, Track]) -> str | None:
    """The id of the track whose id or display name is most like this."""
    ids = {track.name: id for id, track in tracks.items()} | {id: id for id in tracks}
    return ids.get(nearest(name, ids) or "")


class Mixer:
    """An `AudioState` while effects are applied to it."""

    def __init__(self, audio: AudioState, tracks: Mapping[str, Track]) -> None:
        self._playing = dict(audio.playing)
        self._volumes = dict(audio.volumes)
        self._tracks = tracks

    def result(self) -> AudioState:
        return AudioState(FrozenDict(self._playing), FrozenDict(self._volumes))

    def apply(self, effect: AudioEffect) -> None:
        track = effect.track
        for named in (track, *getattr(effect, "chain", ())):
            if self._tracks and named not in self._tracks:
                message = phrase("the world has no track `{track}`", track=excerpt(named))
                raise Refusal(
                    message, "unknown-track", did_you_mean(nearest_track(named, self._tracks))
                )
        seconds = getattr(effect, "seconds", None)
        if seconds is not None and not (is_number(admit(seconds)) and seconds >= 0):
            raise Refusal(phrase("a fade takes zero seconds or more"), "out-of-range")
        match effect:
            case CrossfadeAudio():
                self._stop_others(track)
                self._play(track, effect.chain)
            case PlayAudio():
                self._play(track, effect.chain)
            case StopAudio():
                self._playing.pop(track, None)
            case SetVolume():
                self._set_volume(track, effect.volume)
            case TrackFinished():
                finished = self._playing.pop(track, None)
                if finished is not None and finished.chain:
                    self._play(finished.chain[0], finished.chain[1:])

    def _play(self, track: str, chain: tuple[str, ...]) -> None:
        declared = self._tracks[track].volume if track in self._tracks else 1
        self._playing[track] = Playing(self._volumes.get(track, declared), chain)

    def _stop_others(self, track: str) -> None:
        tracks = self._tracks
        self._playing = {
            id: playing
            for id, playing in self._playing.items()
            if id in tracks and tracks[id].type != tracks[track].type
        }

    def _set_volume(self, track: str, volume: Number) -> None:
        if not (is_number(volume) and 0 <= volume <= 1):
            advice = phrase("write half volume as `0.5` or `50%`")
            raise Refusal(phrase("a volume goes from 0 to 1"), "out-of-range", advice)
        self._volumes[track] = volume = admit(volume)
        if track in self._playing:
            self._playing[track] = Playing(volume, self._playing[track].chain)
