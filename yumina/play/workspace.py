"""All of an author's work. It outlives a page, so a reload loses none, and pages share it."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from nicegui import Event

from yumina.injection.library import InjectionLibrary
from yumina.language.language import STANDARD
from yumina.play.game import Game
from yumina.play.sources import Source
from yumina.play.trials import first_drafts
from yumina.state.schema import Schema
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.world.world import World

if TYPE_CHECKING:
    from yumina.narrator import AsyncNarrator  # its client is slow to import

CUT_OFF = "cut off"
"""The `data` of a reply that stopped at the model's length limit."""


class Workspace:
    def __init__(
        self,
        world: Source[World],
        library: Source[InjectionLibrary],
        game: Game,
        narrator: "AsyncNarrator | None",
        locale: str,
    ) -> None:
        self.world, self.library, self.narrator, self.locale = world, library, narrator, locale
        self._game, self._no_world = game, World(language=world.language or STANDARD)
        self.drafts = first_drafts(world.load() or self._no_world, locale)
        self.view = next((each.kind for each in (world, library) if each.is_broken), "play")
        self.line, self.speaker = "", "user"
        self.arriving, self.failure = "", tuple[Diagnostic, ...]()
        self._narration: asyncio.Task[None] | None = None
        self.changed, self.streamed = Event[[]](), Event[[]]()

    @property
    def schema(self) -> Schema | None:
        """What the library's names are checked against."""
        world = self.world.load()
        return None if world is None or self.world.is_blank else world.schema

    @property
    def game(self) -> Game:
        """Loading waits until someone asks for this, so that it does not slow the editors."""
        if not self.is_narrating:  # a reply goes to the chat that asked
            self._game.follow(self.world.load() or self._no_world, self.library.load())
        return self._game

    @property
    def is_narrating(self) -> bool:
        return self._narration is not None and not self._narration.done()

    def play(self, move: Callable[[Game], object]) -> None:
        """Change the game, unless the model is still answering it as it is."""
        if not self.is_narrating:
            self.failure = ()
            try:
                move(self.game)
            except YuminaError as error:
                self.failure = error.diagnostics
        self.changed.emit()

    def narrate(self) -> None:
        if self.narrator:
            self.arriving = ""
            self._narration = asyncio.create_task(self._narrate(self.narrator))
            self._narration.add_done_callback(lambda _: self.changed.emit())

    def stop_narrating(self) -> None:
        if self._narration:
            self._narration.cancel()

    async def _narrate(self, narrator: "AsyncNarrator") -> None:
        chat = self._game.chat
        try:
            async for event in narrator.stream(chat):
                if event.kind == "text":
                    self.arriving += event.text
                elif event.kind == "restart":
                    self.arriving = ""
                elif event.kind == "turn" and event.is_cut_off:
                    chat.edit(event.turn, data=CUT_OFF)
                self.streamed.emit()
            self._game.move()
        except YuminaError as error:
            self.failure = error.diagnostics
