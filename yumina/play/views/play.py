"""The view that plays the world: the story, the state, and what lies behind the next prompt."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
from nicegui import ui

from yumina.chat.session import Chat
from yumina.play.game import LiveGame
from yumina.play.labels import ROLES
from yumina.play.views.reasons import show_reasons
from yumina.play.views.story import StoryView
from yumina.play.views.widgets import (
    ButtonGroup,
    Panel,
    anew,
    box,
    paged,
    say,
    show_change,
    show_fault,
    text,
)
from yumina.play.workspace import Workspace
from yumina.prompt.layouts import PromptMessage
from yumina.prompt.sizes import estimate_tokens
from yumina.state.declarations import Variable
from yumina.state.values import to_literal
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase

_LAST_MESSAGES = 10
"""The end of a prompt has the state and the newest words, so it is always shown."""


class PlayView:
    """The view that plays the world: the story, the state and the next prompt."""

    def __init__(self, workspace: Workspace, open_view: Callable[[str], None]) -> None:
        self._workspace, self._tab = workspace, "why"
        self._asked: tuple[Any, ...] = ()
        self._story = StoryView(workspace, open_view, self._ask_why)
        self._state = Panel(phrase("State"), "state")
        with self._state.head:
            self._turn_count = text("", "status grow end")
        self._behind = Panel("", "behind")
        with self._behind.head:
            tabs = {"why": phrase("What fired"), "prompt": phrase("Next prompt")}
            self._tabs = ButtonGroup(tabs, self._open_tab, "tabs")
            self._size = text("", "status grow end size")

    def _open_tab(self, tab: str) -> None:
        self._tab = tab
        self._show_behind(self._workspace.game)

    def _ask_why(self, number: int) -> None:
        """The choice of a turn lasts until the game moves on."""
        chat = self._workspace.game.chat
        self._asked = chat.turns[-1], chat.turn(number)
        self._open_tab("why")

    def refresh(self) -> None:
        game = self._workspace.game
        self._story.refresh()
        self._turn_count.text = say(phrase("Turn {count}", count=game.chat.state.turn_count))
        with anew(self._state.body):
            _show_state(game.chat)
        self._show_behind(game)

    def _show_behind(self, game: LiveGame) -> None:
        found, prompt = list[Diagnostic](), list[PromptMessage]()
        try:
            prompt = game.prompt(found.append)
        except YuminaError as error:
            found += error.diagnostics
        size = sum(estimate_tokens(message["content"]) for message in prompt)
        self._size.text = say(_tokens(size) if prompt else phrase("No prompt fits"))
        self._tabs.show(self._tab)
        with anew(self._behind.body):
            if self._tab == "why":
                is_asked = self._asked and any(t is self._asked[0] for t in game.chat.turns[-1:])
                show_reasons(game.chat, self._asked[1] if is_asked else None)
            else:
                with box():
                    paged(found, show_fault)
                with box():
                    paged(prompt[:-_LAST_MESSAGES], _show_message)
                for message in prompt[-_LAST_MESSAGES:]:
                    _show_message(message)


def _tokens(count: int) -> str:
    return phrase("about {count:,} tokens", count=count)


def _show_message(message: PromptMessage) -> None:
    with box("heading"):
        text(ROLES[message["role"]], "grow")
        text(_tokens(estimate_tokens(message["content"])))
    text(message["content"], "verbatim")


def _show_state(chat: Chat) -> None:
    state, changes = chat.state, defaultdict(list)
    for change in chat.turns[-1].changes if chat.turns else ():
        changes[change.path[0]].append(change if change.path[1:] else attrs.evolve(change, path=()))
    view = chat.world.view(state)

    def show(variable: Variable) -> None:
        with box("variable changed" if variable.id in changes else "variable"):
            with box("label"):
                text(variable.name, "name")
                if variable.name != variable.id:
                    text(variable.id, "place")
                if variable.id not in view.variables:
                    ui.icon("visibility_off").tooltip(say(phrase("The model does not see this")))
            text(to_literal(state.variables[variable.id]), "value")
            if variable.id in changes:
                with box("changes"):
                    paged(changes[variable.id], partial(show_change, chat.world))

    with box():
        paged(list(chat.world.variables.values()), show, phrase("This world has no variables."))
    names = {track.id: track.name or track.id for track in chat.world.tracks.values()}
    for id, playing in state.audio.playing.items():
        with box("variable"):
            with box("label"):
                ui.icon("music_note")
                text(" → ".join(names.get(each, each) for each in (id, *playing.chain)), "name")
            text(f"{playing.volume:.0%}", "value")
