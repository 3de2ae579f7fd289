"""The loop to a model behind an OpenAI-compatible server. It needs the extra `models`."""

from yumina.narrator.answers import NarratorError, Usage
from yumina.narrator.clients import AsyncNarrator, Narrator
from yumina.narrator.loop import NarratorEvent, TurnEvent

__all__ = ["AsyncNarrator", "Narrator", "NarratorError", "NarratorEvent", "TurnEvent", "Usage"]
