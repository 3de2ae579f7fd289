"""The effects that a reply leaves to the host to show: who speaks, pictures, and routed text.

Only `SetBackground` changes the state. `State.apply` passes over the others.
"""

from typing import Any

import attrs

from yumina.state.effects import Effect


def _text(default: Any = attrs.NOTHING) -> Any:
    """An attrs field that must be a string."""
    return attrs.field(default=default, validator=attrs.validators.instance_of(str))


@attrs.frozen(weakref_slot=False)
class SetSpeaker(Effect):
    """Says who is speaking, from `[speaker: Name]`. In a chat it sets the turn's `speaker`."""

    op = "speaker"
    name: str = _text()


@attrs.frozen(weakref_slot=False)
class SetFace(Effect):
    """Says which of the speaker's portraits to show, from `[face: smile]`."""

    op = "face"
    face: str = _text()


@attrs.frozen(weakref_slot=False)
class ShowImage(Effect):
    """Asks the host to show the picture with this `id`, one of the world's `sceneImages`."""

    op = "show-image"
    id: str = _text()


@attrs.frozen(weakref_slot=False)
class SetBackground(Effect):
    """Changes to the picture with this `id`, one of the world's `backgrounds`.

    The state keeps the id as `State.background`.
    """

    op = "set-background"
    id: str = _text()


@attrs.frozen(weakref_slot=False)
class ReplyEvent(Effect):
    """An event called `name`, raised by one of a world's reply rules, with its block's `text`."""

    op = "event"
    name: str = _text()
    text: str = _text("")


@attrs.frozen(weakref_slot=False)
class ChannelText(Effect):
    """The text of a block that a reply rule sends to one of the host's channels."""

    op = "channel"
    channel: str = _text()
    text: str = _text()


HOST_EFFECTS: frozenset[type[Effect]] = frozenset(
    (SetSpeaker, SetFace, ShowImage, SetBackground, ReplyEvent, ChannelText)
)
