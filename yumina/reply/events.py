"""The events that a `ReplyStream` returns as a reply arrives."""

from typing import Any, ClassVar, Literal, TypedDict

import attrs

from yumina.state.effects import Effect


class PlayerText(TypedDict):
    """More story, as JSON data that is safe to send to the player."""

    kind: Literal["text"]
    text: str


class PlayerRestart(TypedDict):
    """An order to the player's front end, as JSON data, to clear the story shown so far."""

    kind: Literal["restart"]


PlayerEvent = PlayerText | PlayerRestart
"""What a front end may show of a stream."""


@attrs.frozen(weakref_slot=False)
class TextEvent:
    """A stream's event with more story. Append its `text` to what the player sees."""

    kind: ClassVar[Literal["text"]] = "text"
    text: str

    def to_dict(self) -> dict[str, Any]:
        """The event as JSON data: its `kind` and its `text`."""
        return {"kind": self.kind, "text": self.text}

    def for_player(self) -> PlayerEvent | None:
        """The event as JSON data for the player's front end."""
        return PlayerText(kind=self.kind, text=self.text)


@attrs.frozen(weakref_slot=False)
class ReasoningEvent:
    """A stream's event with more of the model's reasoning, as `text`."""

    kind: ClassVar[Literal["reasoning"]] = "reasoning"
    text: str

    def to_dict(self) -> dict[str, Any]:
        """The event as JSON data: its `kind` and its `text`."""
        return {"kind": self.kind, "text": self.text}

    def for_player(self) -> PlayerEvent | None:
        """Always `None`, since reasoning is not for the player."""
        return None


@attrs.frozen(weakref_slot=False)
class EffectEvent:
    """A stream's event with the `effect` of a write that has just been read. It is not applied."""

    kind: ClassVar[Literal["effect"]] = "effect"
    effect: Effect

    def to_dict(self) -> dict[str, Any]:
        """The event as JSON data: its `kind` and its `effect`."""
        return {"kind": self.kind, "effect": self.effect.to_dict()}

    def for_player(self) -> PlayerEvent | None:
        """Always `None`, since an effect may yet be refused, or write a secret."""
        return None


@attrs.frozen(weakref_slot=False)
class RestartEvent:
    """A stream's event that withdraws every earlier one. Whatever still stands is sent again.

    It comes when text that was sent as story turns out to be reasoning, or a hidden block.
    """

    kind: ClassVar[Literal["restart"]] = "restart"

    def to_dict(self) -> dict[str, Any]:
        """The event as JSON data: only its `kind`."""
        return {"kind": self.kind}

    def for_player(self) -> PlayerEvent | None:
        """The event as JSON data for the player's front end, which must clear the story."""
        return PlayerRestart(kind=self.kind)


Event = TextEvent | ReasoningEvent | EffectEvent | RestartEvent
"""Any event of a `ReplyStream`. Its `kind` tells which."""
