"""One answer of a model, while it arrives."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from yumina.play.game import LiveGame
from yumina.syntax.diagnostics import Diagnostic, YuminaError

if TYPE_CHECKING:  # its client is slow to import
    from yumina.narrator import AsyncNarrator
    from yumina.narrator.loop import StoryPurpose

CUT_OFF = "cut off"
"""The `data` of a reply that stopped at the model's length limit."""


class LiveReply:
    """A model's reply while it arrives.

    It starts as it is made. `text` and `reasoning` are what has come so far.

    The narrator adds to the chat between its requests. So until it has ended, the story to show is
    the `turns` that the answer follows.
    """

    def __init__(
        self,
        narrator: "AsyncNarrator",
        game: LiveGame,
        purpose: "StoryPurpose",
        on_progress: Callable[[], None],
        on_end: Callable[[tuple[Diagnostic, ...]], None],
    ) -> None:
        self.text = self.reasoning = ""
        replaced = game.last_reply if purpose == "alternative" else None
        self.turns = tuple(turn for turn in game.chat.turns if turn is not replaced)
        self._failure = tuple[Diagnostic, ...]()
        self._task = asyncio.create_task(self._run(narrator, game, purpose, on_progress))
        self._task.add_done_callback(lambda _: on_end(self._failure))

    @property
    def has_ended(self) -> bool:
        return self._task.done()

    def stop(self) -> None:
        self._task.cancel()

    async def _run(
        self,
        narrator: "AsyncNarrator",
        game: LiveGame,
        purpose: "StoryPurpose",
        on_progress: Callable[[], None],
    ) -> None:
        try:
            async for event in narrator.stream(game.chat, purpose=purpose):
                if event.kind == "text":
                    self.text += event.text
                elif event.kind == "reasoning":
                    self.reasoning += event.text
                elif event.kind == "restart":
                    self.text = ""
                elif event.kind == "turn":
                    game.move().edit(event.turn, data=CUT_OFF if event.is_cut_off else None)
                    game.speaker = "user"
                on_progress()
        except YuminaError as error:
            self._failure = error.diagnostics
