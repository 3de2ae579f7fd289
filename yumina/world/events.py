"""What sets a rule off, and what a rule tells the player."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict, cast

import attrs

from yumina.files.values import FrozenDict, Value, freeze, thaw

ACTION = "action:fired"
USER_MESSAGE = "message:user"
AI_MESSAGE = "message:ai"
TURN_COMPLETE = "turn:complete"
SESSION_START = "session:start"
STATE_CHANGED = "state:changed"
TRACK_ENDED = "audio:track-ended"
RAISED = (
    SESSION_START,
    ACTION,
    USER_MESSAGE,
    AI_MESSAGE,
    TURN_COMPLETE,
    STATE_CHANGED,
    TRACK_ENDED,
)
"""The events that a chat raises by itself."""
PASSED_OVER = "passedOver"
"""The field of a `turn:complete` for a count that went by with no reply of its own."""


def _to_fields(fields: Mapping[str, Any]) -> Mapping[str, Value]:
    frozen: Mapping[str, Value] = fields if type(fields) is FrozenDict else freeze(fields)
    return frozen


@attrs.frozen(weakref_slot=False)
class GameEvent:
    type: str
    fields: Mapping[str, Value] = attrs.field(default=FrozenDict(), converter=_to_fields)

    @property
    def params(self) -> Mapping[str, Value] | None:
        params = self.fields.get("params")
        return params if isinstance(params, dict) else None

    def to_dict(self) -> dict[str, Any]:
        return {"type": self.type, "fields": thaw(self.fields)}


class PlayerNotice(TypedDict):
    text: str
    style: NotRequired[str]
    title: NotRequired[str]
    image: NotRequired[str]


@attrs.frozen
class Notice:
    """Text for the player alone. Only one with the style `moment` has a title or an image."""

    text: str
    style: str = "info"
    title: str = ""
    image: str = ""

    def to_dict(self) -> PlayerNotice:
        given = attrs.asdict(self, filter=lambda field, value: value or field.name == "text")
        return cast(PlayerNotice, given)


@attrs.frozen
class Verdict:
    """Why a rule fired or an entry is sent, or why not.

    `details` say what it wanted and what was found, such as a keyword or a variable's value.
    """

    id: str
    name: str
    status: str
    reason: str
    details: tuple[str, ...] = ()

    @property
    def fired(self) -> bool:
        return self.status == "fired"

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self) | {"details": list(self.details), "fired": self.fired}
