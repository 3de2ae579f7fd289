"""`yumina chat`"""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import click

import yumina
from yumina.check.results import Findings
from yumina.cli.display import show_changes, show_effects, show_rules, show_state
from yumina.cli.options import Session, command, model_options, needing_extra, refuse_to_overwrite
from yumina.cli.terminal import Console, safe, show_diagnostics
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase

if TYPE_CHECKING:
    from yumina.narrator import Narrator, NarratorEvent
    from yumina.narrator.loop import StoryPurpose

_COMMANDS = phrase("/again for another reply, /retry after a failure, /undo, /state, /quit")
_WITHDRAWN = phrase("(That text is withdrawn. The reply follows.)")


@command
@click.argument("world_path", metavar="WORLD")
@model_options(is_required=True)
@click.option("--injections", "library_path", metavar="LIB", help="A prompt injection library.")
@click.option("--save", "save_path", metavar="FILE", help="Resume from it, and save every turn.")
@click.option(
    "--writes",
    type=click.Choice(["inline", "tool", "extract"]),
    help="In the story, by a tool call, or (by default) from a second request.",
)
@click.option(
    "--grammar",
    type=click.Choice(["llama.cpp", "vllm", "json-schema"]),
    help="Keep the writes well-formed, in the way that this server takes.",
)
@click.option("--summarize", is_flag=True, help="Sum up the history that the budget leaves out.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="How long the server may send nothing.",
)
def chat(
    session: Session,
    world_path: str,
    library_path: str | None,
    save_path: str | None,
    **options: Any,
) -> None:
    """Play a world with a model. Each line of standard input is one message."""
    with needing_extra("models"):
        from yumina.narrator import Narrator
    if world_path == "-":
        raise click.BadParameter("standard input has the player's lines", param_hint="WORLD")
    if save_path is not None:
        refuse_to_overwrite(save_path, [world_path, library_path])
    world, library = session.load_all(
        lambda: session.world(world_path), lambda: session.library(library_path)
    )
    sources = {world_path: world.source, library_path: library and library.source}
    game = _Game(session.console, world, library, sources, save_path)
    with Narrator(**options) as narrator:
        for line in _lines(session.console):
            game.play(narrator, line)
    if game.has_failed:
        sys.exit(1)


def _lines(console: Console) -> Iterator[str]:
    stdin = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="replace")
    if stdin.isatty():
        console.line(console.style(console.say(_COMMANDS), dim=True))
    while True:
        console.write("> " if stdin.isatty() else "", flush=True)
        if not (line := stdin.readline()) or line.strip() == "/quit":
            return
        if line.strip():
            yield line.strip()


class _Game:
    """A chat in the terminal. It `has_failed` while its last request has had no answer."""

    def __init__(
        self,
        console: Console,
        world: yumina.World,
        library: yumina.InjectionLibrary | None,
        sources: Mapping[str | None, str | None],
        save_path: str | None,
    ) -> None:
        self._console, self._sources, self._save_path = console, sources, save_path
        self._reported: set[Diagnostic] = set()
        self._failed: tuple[str | None, StoryPurpose] | None = None
        """The line and the purpose of the request that failed."""
        if save_path is not None and os.path.exists(save_path):
            self._chat = yumina.Chat.load(save_path, world, library, report=self._report)
            console.errors.tell(phrase("The game in {name} goes on.", name=save_path))
        else:
            self._chat = yumina.Chat(world, library, report=self._report)
            self._save()  # so that a path that cannot be written costs no turn
        told = [turn for turn in self._chat.turns if turn.role == "character"]
        if told:
            console.line(safe(told[-1].text) + "\n")

    @property
    def has_failed(self) -> bool:
        return self._failed is not None

    def _report(self, fault: Diagnostic) -> None:
        if fault not in self._reported:
            self._reported.add(fault)
            source = self._sources.get(fault.file)
            show_diagnostics(self._console.errors, [fault], source, fault.file or "")

    def _save(self) -> None:
        if self._save_path is not None:
            self._chat.save(self._save_path)

    def play(self, narrator: Narrator, line: str) -> None:
        asked = [turn for turn in self._chat.turns if turn.role == "user"]
        if line == "/state":
            show_state(self._console, self._chat.state)
        elif line == "/undo" and asked:
            self._chat.rewind(self._chat.turns[-1].number - asked[-1].number + 1)
            self._save()
            self._console.errors.tell(phrase("Your last message and its reply are taken back."))
        elif line in ("/retry", "/again") and self._failed:
            self._ask(narrator, *self._failed)
        elif line == "/again" and asked:
            is_answered = self._chat.turns[-1].role != "user"
            self._ask(narrator, None, "alternative" if is_answered else "reply")
        elif line in ("/undo", "/again", "/retry"):
            self._console.errors.tell(phrase("There is nothing for {name} to do yet.", name=line))
        elif line.startswith("/") and line[1:].isalpha():
            self._console.errors.tell(_COMMANDS)
        else:
            self._ask(narrator, line, "reply")

    def _ask(self, narrator: Narrator, line: str | None, purpose: StoryPurpose) -> None:
        try:
            self._show(narrator.stream(self._chat, line, purpose=purpose))
        except YuminaError as error:
            self._failed = line, purpose
            self._console.write("\n", flush=True)
            show_diagnostics(self._console.errors, *Findings.of(error))
            self._console.errors.tell(phrase("Nothing has changed. Type /retry to ask again."))
            return
        self._failed = None
        self._save()

    def _show(self, events: Iterable[NarratorEvent]) -> None:
        console = self._console
        for event in events:
            if event.kind == "text":
                console.write(safe(event.text), flush=True)
            elif event.kind == "restart":
                console.line(console.style(f"\n{console.say(_WITHDRAWN)}", dim=True))
            elif event.kind == "turn":
                console.line()
                self._show_turn(event.turn, event.is_cut_off)

    def _show_turn(self, turn: yumina.Turn, is_cut_off: bool) -> None:
        console, shown = self._console, turn.state.shown_to_player()
        show_changes(console, (each for each in turn.changes if each.path[0] in shown))
        show_effects(console, (e for e in turn.applied if not isinstance(e, yumina.Write)))
        show_rules(console, turn)
        console.write("\n", flush=True)
        if is_cut_off:
            console.errors.tell(phrase("This reply was cut off, so it may lack some changes."))
        faults = [each for each in turn.diagnostics if each.severity != "note"]
        place = console.say(phrase("message {number}", number=turn.number))
        show_diagnostics(console.errors, faults, turn.source, place)
