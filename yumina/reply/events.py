"""What a `ReplyStream` sends."""

from typing import Any, ClassVar, Literal, TypedDict

import attrs

from yumina.state.effects import Effect


class PlayerText(TypedDict):
    kind: Literal["text"]
    text: str


class PlayerRestart(TypedDict):
    kind: Literal["restart"]


PlayerEvent = PlayerText | PlayerRestart
"""What a front end may show of a stream."""


@attrs.frozen(weakref_slot=False)
class TextEvent:
    """More story."""

    kind: ClassVar[Literal["text"]] = "text"
    text: str

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "text": self.text}

    def for_player(self) -> PlayerEvent | None:
        return PlayerText(kind=self.kind, text=self.text)


@attrs.frozen(weakref_slot=False)
class ReasoningEvent:
    """More reasoning."""

    kind: ClassVar[Literal["reasoning"]] = "reasoning"
    text: str

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "text": self.text}

    def for_player(self) -> PlayerEvent | None:
        """Reasoning is not for the player."""
        return None


@attrs.frozen(weakref_slot=False)
class EffectEvent:
    """A directive has closed."""

    kind: ClassVar[Literal["effect"]] = "effect"
    effect: Effect

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "effect": self.effect.to_dict()}

    def for_player(self) -> PlayerEvent | None:
        """An effect may yet be refused, or write a secret. The turn has the changes to show."""
        return None


@attrs.frozen(weakref_slot=False)
class RestartEvent:
    """Every earlier event is withdrawn; whatever still stands is sent again."""

    kind: ClassVar[Literal["restart"]] = "restart"

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind}

    def for_player(self) -> PlayerEvent | None:
        return PlayerRestart(kind=self.kind)


Event = TextEvent | ReasoningEvent | EffectEvent | RestartEvent
