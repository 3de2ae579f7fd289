"""The effects of a reply that are for the host to show: who speaks, pictures, and other text."""

from typing import Any

import attrs

from yumina.state.effects import Effect


def _text(default: Any = attrs.NOTHING) -> Any:
    return attrs.field(default=default, validator=attrs.validators.instance_of(str))


@attrs.frozen(weakref_slot=False)
class SetSpeaker(Effect):
    """`[speaker: Name]`. In a chat it becomes the turn's `speaker`."""

    op = "speaker"
    name: str = _text()


@attrs.frozen(weakref_slot=False)
class SetFace(Effect):
    """`[face: smile]`: which of the speaker's portraits to show."""

    op = "face"
    face: str = _text()


@attrs.frozen(weakref_slot=False)
class ShowImage(Effect):
    """Show the one of the world's `sceneImages` that has this id."""

    op = "show-image"
    id: str = _text()


@attrs.frozen(weakref_slot=False)
class SetBackground(Effect):
    """Change to the one of the world's `backgrounds` that has this id. The state keeps it."""

    op = "set-background"
    id: str = _text()


@attrs.frozen(weakref_slot=False)
class ReplyEvent(Effect):
    """A reply rule's event, with the text of its block."""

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
