"""The audio part of a state: which tracks should be sounding, and how loudly.

The library plays nothing; the host does. `Mixer` applies audio effects, and `Sound` is the flat
form in which saves store the audio and its changes.
"""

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
    """A track that is playing: its `volume` from 0 to 1, and the `chain` of tracks to follow it."""

    volume: Number
    chain: tuple[str, ...] = ()


Sound = Mapping[tuple[str, str], "Playing | Number | None"]
"""An `AudioState`, or a change to one, as a flat mapping.

A key is a field's name (`"playing"` or `"volumes"`) and a track's id. `None` removes the track.
"""

NO_SOUND: Sound = {}


@attrs.frozen
class AudioState:
    """What should be sounding, as found in `State.audio`.

    `playing` has the tracks that are playing, by id. `volumes` has the levels that `SetVolume` has
    set, which also hold when a track is played again.
    """

    playing: Mapping[str, Playing] = FrozenDict()
    volumes: Mapping[str, Number] = FrozenDict()

    def to_dict(self) -> dict[str, Any]:
        """The audio as JSON data, with the keys `playing` and `volumes`."""
        return {"playing": {}, "volumes": {}} | write_sound(self._sound())

    def _sound(self) -> Sound:
        playing = {("playing", id): track for id, track in self.playing.items()}
        volumes = {("volumes", id): volume for id, volume in self.volumes.items()}
        return {**playing, **volumes}

    def changes_since(self, before: "AudioState") -> Sound:
        """What differs from an earlier audio state, in the form that `changed` takes."""
        if self is before:
            return NO_SOUND
        old, new = before._sound(), self._sound()
        return {key: new.get(key) for key in {**old, **new} if old.get(key) != new.get(key)}

    def changed(self, changes: Sound) -> "AudioState":
        """The audio state after the `changes` that `changes_since` gave."""
        if not changes:
            return self
        fields: dict[str, dict[str, Playing | Number]] = {"playing": {}, "volumes": {}}
        for (field, id), value in {**self._sound(), **changes}.items():
            if value is not None:
                fields[field][id] = value
        return AudioState(FrozenDict(fields["playing"]), FrozenDict(fields["volumes"]))


def write_sound(sound: Sound) -> dict[str, Any]:
    """A `Sound` as JSON data, nested by field and then by track."""
    data: dict[str, dict[str, Any]] = {}
    for (field, id), value in sound.items():
        data.setdefault(field, {})[id] = (
            {"volume": value.volume, "chain": list(value.chain)}
            if isinstance(value, Playing)
            else value
        )
    return data


def read_sound(fields: Fields) -> Sound:
    """Read what `write_sound` wrote. Faults are reported to `fields`."""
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
    """The id of the track whose id or display name is most like `name`, if any is close."""
    ids = {track.name: id for id, track in tracks.items()} | {id: id for id in tracks}
    return ids.get(nearest(name, ids) or "")


class Mixer:
    """A mutable copy of an `AudioState`, to which audio effects are applied.

    `tracks` are the world's tracks; if there are none, any id may be played. An effect that names
    one of the `closed` tracks is refused.
    """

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
        """Apply one effect, or raise `Refusal` and change nothing."""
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
        """For a crossfade: stop each track that is not closed or known to be of another type."""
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
        volume = admit(volume)
        self._volumes[track] = volume
        if track in self._playing:
            self._playing[track] = Playing(volume, self._playing[track].chain)
