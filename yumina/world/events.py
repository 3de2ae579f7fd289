"""The values that pass between rules and a host: events, notices for the player, and verdicts."""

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
"""The field that marks a `turn:complete` whose turn count went by with no reply of its own."""


def _to_fields(fields: Mapping[str, Any]) -> Mapping[str, Value]:
    frozen: Mapping[str, Value] = fields if type(fields) is FrozenDict else freeze(fields)
    return frozen


@attrs.frozen(weakref_slot=False)
class GameEvent:
    """Something that has happened in a game, and may set off rules.

    `type` is its kind, such as `action:fired` or `turn:complete`. `fields` has its details as JSON
    values, such as `actionId` or `turnCount`.
    """

    type: str
    fields: Mapping[str, Value] = attrs.field(default=FrozenDict(), converter=_to_fields)

    @property
    def params(self) -> Mapping[str, Value] | None:
        """The field `params`, which fills tokens such as `{param.item}`, or `None` with none."""
        params = self.fields.get("params")
        return params if isinstance(params, dict) else None

    def to_dict(self) -> dict[str, Any]:
        """The event as JSON data, with the keys `type` and `fields`."""
        return {"type": self.type, "fields": thaw(self.fields)}


class PlayerNotice(TypedDict):
    """A `Notice` as JSON data, for a front end. Only `text` is always there."""

    text: str
    style: NotRequired[str]
    title: NotRequired[str]
    image: NotRequired[str]


@attrs.frozen
class Notice:
    """A message that a rule gives the player, and that the model never sees.

    `style` is `info`, `achievement`, `warning`, `danger` or `moment`. Only a `moment` has a `title`
    or an `image`.
    """

    text: str
    style: str = "info"
    title: str = ""
    image: str = ""

    def to_dict(self) -> PlayerNotice:
        """The notice as JSON data. Empty fields other than `text` are left out."""
        given = attrs.asdict(self, filter=lambda field, value: value or field.name == "text")
        return cast(PlayerNotice, given)


@attrs.frozen
class Verdict:
    """An explanation of why a rule fired or an entry is sent, or why not.

    `Chat.explain_rules` and `Chat.explain_entries` give these. `id` and `name` are the rule's or
    the entry's. `status` is a word for programs, such as `fired`, `no-match` or `condition`, and
    `reason` says the same to people. `details` has the keywords and values that decided it.
    """

    id: str
    name: str
    status: str
    reason: str
    details: tuple[str, ...] = ()

    @property
    def fired(self) -> bool:
        """Whether the rule fired, or the entry is sent."""
        return self.status == "fired"

    def to_dict(self) -> dict[str, Any]:
        """The verdict as JSON data, with its fields and `fired`."""
        return attrs.asdict(self) | {"details": list(self.details), "fired": self.fired}
