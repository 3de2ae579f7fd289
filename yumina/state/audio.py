"""What should be sounding. The host plays it."""

from collections.abc import Container, Mapping
from typing import Any

import attrs

from yumina.files.fields import Fields
from yumina.files.values import FrozenDict
from yumina.state import effects
from yumina.state.declarations import Track, read_level
from yumina.state.refusals import Refusal, read_only, wrong_type
from yumina.state.values import admit, is_number
from yumina.syntax import codes
from yumina.syntax.literals import Number
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.suggestions import did_you_mean, nearest


@attrs.frozen
class Playing:
    volume: Number
    chain: tuple[str, ...] = ()


Sound = Mapping[tuple[str, str], "Playing | Number | None"]
"""Audio by field of `AudioState` and by track. As a change, `None` takes a track out."""


@attrs.frozen
class AudioState:
    """The tracks that are playing, and the levels that `volume` has set."""

    playing: Mapping[str, Playing] = FrozenDict()
    volumes: Mapping[str, Number] = FrozenDict()

    def to_dict(self) -> dict[str, Any]:
        return {"playing": {}, "volumes": {}} | write_sound(self._sound())

    def _sound(self) -> Sound:
        fields = attrs.asdict(self, recurse=False)
        return {(field, id): value for field in fields for id, value in fields[field].items()}

    def changes_since(self, before: "AudioState") -> Sound:
        if self is before:
            return NO_SOUND
        old, new = before._sound(), self._sound()
        return {key: new.get(key) for key in {**old, **new} if old.get(key) != new.get(key)}

    def changed(self, changes: Sound) -> "AudioState":
        if not changes:
            return self
        kept = [item for item in {**self._sound(), **changes}.items() if item[1] is not None]
        fields = attrs.fields_dict(AudioState)
        return AudioState(*(FrozenDict({id: v for (f, id), v in kept if f == n}) for n in fields))


NO_SOUND: Sound = {}


def write_sound(sound: Sound) -> dict[str, Any]:
    data: dict[str, dict[str, Any]] = {}
    for (field, id), value in sound.items():
        data.setdefault(field, {})[id] = (
            {"volume": value.volume, "chain": list(value.chain)}
            if isinstance(value, Playing)
            else value
        )
    return data


def read_sound(fields: Fields) -> Sound:
    playing, volumes = fields.child("playing"), fields.child("volumes")
    sound: dict[tuple[str, str], Playing | Number | None] = {}
    for id, given in playing.data.items():
        track = playing.child(id)
        read = Playing(read_level(track, "volume"), track.strings("chain"))
        sound["playing", id] = None if given is None else read
    for id, given in volumes.data.items():
        sound["volumes", id] = None if given is None else read_level(volumes, id)
    return sound


def nearest_track(name: str, tracks: Mapping[str, Track]) -> str | None:
    """The id of the track whose id or display name is most like this."""
    ids = {track.name: id for id, track in tracks.items()} | {id: id for id in tracks}
    return ids.get(nearest(name, ids) or "")


class Mixer:
    """An `AudioState` while effects are applied to it. They may not touch the `closed` tracks."""

    def __init__(
        self, audio: AudioState, tracks: Mapping[str, Track], closed: Container[str]
    ) -> None:
        self._playing = dict(audio.playing)
        self._volumes = dict(audio.volumes)
        self._tracks = tracks
        self._closed = closed

    def result(self) -> AudioState:
        return AudioState(FrozenDict(self._playing), FrozenDict(self._volumes))

    def apply(self, effect: effects.AudioEffect) -> None:
        track = effect.track
        for named in (track, *getattr(effect, "chain", ())):
            self._permit(named)
        seconds = getattr(effect, "seconds", None)
        if seconds is not None and not (is_number(admit(seconds)) and seconds >= 0):
            raise Refusal(phrase("a fade takes zero seconds or more"), codes.OUT_OF_RANGE)
        match effect:
            case effects.CrossfadeAudio():
                self._stop_others(track)
                self._play(track, effect.chain)
            case effects.PlayAudio():
                self._play(track, effect.chain)
            case effects.StopAudio():
                self._playing.pop(track, None)
            case effects.SetVolume():
                self._set_volume(track, effect.volume)
            case effects.TrackFinished():
                finished = self._playing.pop(track, None)
                if finished is not None and finished.chain:
                    self._play(finished.chain[0], finished.chain[1:])

    def _permit(self, track: object) -> None:
        if not isinstance(track, str):
            raise wrong_type("audio", "", track)
        if self._tracks and track not in self._tracks:
            message = phrase("the world has no track `{track}`", track=excerpt(track))
            usable = {id: each for id, each in self._tracks.items() if id not in self._closed}
            raise Refusal(message, codes.UNKNOWN_TRACK, did_you_mean(nearest_track(track, usable)))
        if track in self._closed:
            raise read_only(track)

    def _play(self, track: str, chain: tuple[str, ...]) -> None:
        declared = self._tracks[track].volume if track in self._tracks else 1
        self._playing[track] = Playing(self._volumes.get(track, declared), chain)

    def _stop_others(self, track: str) -> None:
        tracks = self._tracks
        self._playing = {
            id: playing
            for id, playing in self._playing.items()
            if id in self._closed or (id in tracks and tracks[id].type != tracks[track].type)
        }

    def _set_volume(self, track: str, volume: Number) -> None:
        if not (is_number(volume) and 0 <= volume <= 1):
            advice = phrase("write half volume as `0.5` or `50%`")
            raise Refusal(phrase("a volume goes from 0 to 1"), codes.OUT_OF_RANGE, advice)
        self._volumes[track] = volume = admit(volume)
        if track in self._playing:
            self._playing[track] = Playing(volume, self._playing[track].chain)
