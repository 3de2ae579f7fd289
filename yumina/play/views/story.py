"""The story so far, with the controls that go back over it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import html, ui

from yumina.chat.turns import Turn
from yumina.play.game import Game
from yumina.play.views.composer import Composer
from yumina.play.views.widgets import (
    Panel,
    anew,
    box,
    button,
    enable,
    fault,
    paged,
    say,
    show_change,
    show_fault,
    show_marked,
    text,
)
from yumina.play.workspace import CUT_OFF, Workspace
from yumina.state.values import to_text
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span

_RECENT = 30
_AROUND = 24
_NOTICE_ICONS = {"achievement": "emoji_events", "warning": "warning", "danger": "report"}


class Story:
    def __init__(
        self, workspace: Workspace, open_view: Callable[[str], None], ask_why: Callable[[int], None]
    ) -> None:
        self._workspace, self._open_view, self._ask_why = workspace, open_view, ask_why
        self._most, self._world, self._length = _RECENT, object(), 0
        self._panel = panel = Panel("", "story")
        with panel.head:
            self._greetings = box("greetings")
            self._rewind = button(phrase("Rewind"), self._doing(Game.rewind), "undo")
            self._redo = button(phrase("Redo"), self._doing(Game.redo), "redo")
            self._restart = button(phrase("Restart"), self._doing(Game.restart), "restart_alt")
        with panel.body, box():
            self._turns = box("turns")
            self._arriving = text("", "turn arriving prose")
            self._failure = box("failure")
        with panel.whole:
            self._warnings = box("refusal")
            self._composer = Composer(workspace)
        workspace.streamed.subscribe(self._show_arriving)

    def _doing(self, action: Callable[..., Any], *arguments: Any) -> Callable[[], None]:
        return lambda: self._workspace.play(lambda game: action(game, *arguments))

    def refresh(self) -> None:
        workspace, game = self._workspace, self._workspace.game
        chat, is_free = game.chat, not workspace.is_narrating
        self._panel.title.text = say(chat.world.name or phrase("Story"))
        if self._world != (world := (chat.world, game.greeting, is_free)):
            self._world = world
            with anew(self._greetings):
                self._offer_greetings(game, is_free)
        enable(self._rewind, is_free and game.moves)
        enable(self._restart, is_free and game.moves)
        enable(self._redo, is_free and game.rewound)
        with anew(self._turns):
            if len(chat.turns) > self._most:
                button(phrase("Show earlier messages"), self._show_earlier, classes="more")
            for turn in chat.turns[-self._most :]:
                self._show_turn(game, turn)
            if not chat.turns:
                text(phrase("The story starts with your first line."), "empty")
        if self._length != len(chat.turns):
            self._length = len(chat.turns)
            self._panel.body.run_method("scrollTo", 0, 0)  # it scrolls from its end
        self._show_arriving()
        with anew(self._failure):
            paged(workspace.failure, show_fault)
        with anew(self._warnings):
            for source in (workspace.world, workspace.library):
                if source.is_broken:
                    self._warn_of(source.name, source.kind, source.load() is not None)
        self._composer.refresh()

    def _offer_greetings(self, game: Game, is_free: bool) -> None:
        names = [say(each.name or excerpt(each.content)) for each in game.chat.world.greetings]
        if len(names) > 1:
            ui.select(
                dict(enumerate(names)),
                value=game.greeting,
                on_change=lambda event: self._doing(Game.choose_greeting, event.value)(),
            ).props("dense borderless options-dense").set_enabled(is_free)

    def _warn_of(self, name: str, view: str, has_loaded: bool) -> None:
        stale = phrase("`{name}` has errors, so the game has an earlier version of it", name=name)
        absent = phrase("`{name}` has errors, so the game goes without it", name=name)
        with fault(Diagnostic("", stale if has_loaded else absent, severity="warning")) as row:
            row.on("click", partial(self._open_view, view), [])

    def _show_earlier(self) -> None:
        self._most += _RECENT
        self.refresh()

    def _show_arriving(self) -> None:
        self._arriving.text = say(self._workspace.arriving)
        self._arriving.visible = self._workspace.is_narrating

    def _show_turn(self, game: Game, turn: Turn) -> None:
        world, later = game.chat.world, len(game.chat.turns) - turn.number
        with html.article().classes(f"turn {turn.role}"):
            with box("speaker"):
                text(str(turn.number), "place")
                if turn.role == "host" and turn.event:
                    ui.icon("touch_app")
                    text(to_text(turn.event.fields.get("actionId", turn.event.type)), "name")
                else:
                    name = world.settings.player_name if turn.role == "user" else world.char
                    text(name or phrase("Model"), "name")
                box("grow")
                if turn.role != "user" and world.all_rules:
                    button(phrase("Explain rules"), partial(self._ask_why, turn.number))
                if later:
                    button(phrase("Rewind to here"), self._doing(Game.rewind, later))
            if turn.text:
                text(turn.text, "prose")
            if turn.role == "character":
                _show_aside(phrase("Reasoning"), turn.reasoning)
                _show_aside(phrase("As written"), turn.source * (turn.source != turn.text))
            _show_outcome(turn)


def _show_aside(title: str, content: str) -> None:
    if content:
        with html.details():
            html.summary(say(title))
            text(content, "verbatim")


def _show_outcome(turn: Turn) -> None:
    with box("changes"):
        paged(turn.changes, show_change)
    if turn.fired:
        text(phrase("rules fired: {ids}", ids=", ".join(turn.fired)), "quiet")
    elif turn.role == "host":
        text(phrase("no rule fired"), "quiet")
    for notice in turn.notices:
        with box("notice") as row:
            row.props["data-style"] = say(notice.style)
            ui.icon(_NOTICE_ICONS.get(notice.style, "campaign"))
            text(" · ".join(filter(None, (notice.title, notice.text))))
    if turn.data == CUT_OFF:
        message = phrase("the reply stopped at the model's length limit")
        show_fault(Diagnostic("", message, severity="warning"))
    with box("faults"):
        paged(turn.diagnostics, partial(_show_fault_in, turn.source))


def _show_fault_in(source: str, found: Diagnostic) -> None:
    with fault(found):
        if found.span and not found.file and not found.pointer:
            start, end = found.span.start, found.span.end
            before = "…" * (start > _AROUND) + source[max(start - _AROUND, 0) : start]
            after = source[end : end + _AROUND] + "…" * (len(source) > end + _AROUND)
            marked = before + excerpt(source[start:end])
            show_marked(marked + after, [Span(len(before), len(marked))], "place")
