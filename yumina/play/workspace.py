"""All of an author's work. It outlives a page, so a reload loses none, and pages share it."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import attrs
from nicegui import Event

from yumina.injection.library import InjectionLibrary
from yumina.language.language import STANDARD
from yumina.play.drafts import Draft, Drafts
from yumina.play.game import LiveGame
from yumina.play.narration import LiveReply
from yumina.play.sources import EditedFile
from yumina.play.trials import first_samples
from yumina.state.schema import Schema
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.world.world import World

if TYPE_CHECKING:  # its client is slow to import
    from yumina.narrator import AsyncNarrator
    from yumina.narrator.loop import StoryPurpose

_DRAFT_SECONDS = 1


class Workspace:
    """An author's files, game and trials, shared by every open page.

    `failure` is that of the last move, and `draft_failure` that of keeping or restoring work.
    """

    def __init__(
        self,
        world: EditedFile[World],
        library: EditedFile[InjectionLibrary],
        game: LiveGame,
        narrator: "AsyncNarrator | None",
        locale: str,
        drafts: Drafts,
    ) -> None:
        self.world, self.library, self.narrator, self.locale = world, library, narrator, locale
        self._game, self._no_world = game, World(language=world.language or STANDARD)
        self.samples = first_samples(world.load() or self._no_world, locale)
        self._first_samples = {kind: attrs.evolve(each) for kind, each in self.samples.items()}
        self.view = next((each.kind for each in self.sources if each.is_broken), "play")
        self.failure = self.draft_failure = tuple[Diagnostic, ...]()
        self.drafts = drafts
        self._narration: LiveReply | None = None
        self._draft_timer: asyncio.TimerHandle | None = None
        self.changed, self.streamed = Event[[]](), Event[[]]()

    @property
    def sources(self) -> tuple[EditedFile[Any], ...]:
        return self.world, self.library

    @property
    def schema(self) -> Schema | None:
        """What the library's names are checked against."""
        world = self.world.load()
        return None if world is None or self.world.is_blank else world.schema

    @property
    def game(self) -> LiveGame:
        """Loading waits until someone asks for this, so that it does not slow the editors."""
        if not self.narration:  # a reply goes to the chat that asked
            self._game.follow(self.world.load() or self._no_world, self.library.load())
        return self._game

    def note_change(self) -> None:
        """Have every page show a change, and keep it in the draft soon."""
        self.changed.emit()
        if self._draft_timer is None:
            loop = asyncio.get_running_loop()
            self._draft_timer = loop.call_later(_DRAFT_SECONDS, self.keep_draft)

    # Playing

    @property
    def narration(self) -> LiveReply | None:
        """The answer that is arriving, if there is one."""
        return None if self._narration is None or self._narration.has_ended else self._narration

    def play(self, move: Callable[[LiveGame], object]) -> bool:
        """Change the game, unless the model is still answering it. Returns whether it did."""
        is_made = False
        if not self.narration:
            try:
                move(self.game)
                self.failure, is_made = (), True
            except YuminaError as error:
                self.failure = error.diagnostics
        self.note_change()
        return is_made

    def send(self, line: str) -> bool:
        """Add the speaker's line. With no model, the author takes both parts in turn."""

        def add(game: LiveGame) -> None:
            if game.speaker == "character":
                game.move().receive(line)
                game.speaker = "user"
                return
            game.move().say(line)
            if self.narrator:
                self._narrate(game, "reply")
            else:
                game.speaker = "character"

        return self.play(add)

    def ask_model(self, purpose: "StoryPurpose") -> None:
        self.play(lambda game: self._narrate(game, purpose))

    def _narrate(self, game: LiveGame, purpose: "StoryPurpose") -> None:
        """A second reply in a row would tell the same events, and make their writes, again."""
        is_possible = (purpose == "reply") == (game.last_reply is None)
        if self.narrator and is_possible:
            self._narration = LiveReply(
                self.narrator, game, purpose, self.streamed.emit, self._end_narration
            )

    def _end_narration(self, failure: tuple[Diagnostic, ...]) -> None:
        self.failure = failure
        self.note_change()

    def stop_narrating(self) -> None:
        if self.narration:
            self.narration.stop()

    # Drafts

    def keep_draft(self) -> None:
        """Write down all that stopping the command would lose."""
        self._draft_timer, before = None, self.draft_failure
        try:
            self.drafts.keep(self._unsaved_work())
            self.draft_failure = ()
        except YuminaError as error:
            self.draft_failure = error.diagnostics
        if self.draft_failure != before:
            self.changed.emit()

    def _unsaved_work(self) -> dict[str, Any]:
        work: dict[str, Any] = {
            each.kind: each.to_draft() for each in self.sources if each.is_edited
        }
        for kind, sample in self.samples.items():
            if sample != self._first_samples[kind]:
                work[kind] = attrs.asdict(sample)
        if self._game.moves:
            work["game"] = self._game.to_draft()
        return work

    def changed_since(self, draft: Draft) -> list[str]:
        """The names of the files that a draft has edits of, and that have changed on disk since."""
        edited = (each for each in self.sources if each.kind in draft.work)
        return [each.name for each in edited if not each.is_base_of(draft.work[each.kind])]

    def would_replace_work(self, draft: Draft) -> bool:
        return not self._unsaved_work().keys().isdisjoint(draft.work)

    def restore(self, draft: Draft) -> None:
        """Take a draft's work. It is removed only once this run's own draft has that."""
        if self.narration:
            return
        for source in self.sources:
            if source.kind in draft.work:
                source.restore(draft.work[source.kind])
        for kind, sample in self.samples.items():
            for field, value in draft.work.get(kind, {}).items():
                setattr(sample, field, value)
        has_game = "game" not in draft.work or self.play(
            lambda game: game.restore(draft.work["game"])
        )
        self.keep_draft()
        if has_game and not self.draft_failure:
            self.drafts.discard(draft)
        self.changed.emit()

    def discard(self, draft: Draft) -> None:
        self.drafts.discard(draft)
        self.changed.emit()
