"""What a `ReplyStream` sends."""

from typing import Any, ClassVar, Literal

import attrs

from yumina.state.effects import Effect


@attrs.frozen(weakref_slot=False)
class TextEvent:
    """More story."""

    kind: ClassVar[Literal["text"]] = "text"
    text: str

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "text": self.text}


@attrs.frozen(weakref_slot=False)
class ReasoningEvent:
    """More reasoning."""

    kind: ClassVar[Literal["reasoning"]] = "reasoning"
    text: str

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "text": self.text}


@attrs.frozen(weakref_slot=False)
class EffectEvent:
    """A directive has closed."""

    kind: ClassVar[Literal["effect"]] = "effect"
    effect: Effect

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "effect": self.effect.to_dict()}


@attrs.frozen(weakref_slot=False)
class RestartEvent:
    """Every earlier event is withdrawn; whatever still stands is sent again."""

    kind: ClassVar[Literal["restart"]] = "restart"

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind}


Event = TextEvent | ReasoningEvent | EffectEvent | RestartEvent
