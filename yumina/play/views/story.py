"""The story so far, with the controls that go back over it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from nicegui import html, ui

from yumina.chat.turns import Turn
from yumina.play.game import LiveGame
from yumina.play.narration import CUT_OFF
from yumina.play.views.banners import warn_of_broken
from yumina.play.views.composer import Composer
from yumina.play.views.widgets import (
    Panel,
    Question,
    anew,
    box,
    button,
    enable,
    fault,
    name_of_rule,
    paged,
    say,
    show_change,
    show_fault,
    show_marked,
    single_button,
    text,
)
from yumina.play.workspace import Workspace
from yumina.state.values import to_text
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.world.settings import Settings
from yumina.world.world import World

_RECENT = 30
_AROUND = 24
_NOTICE_ICONS = {"achievement": "emoji_events", "warning": "warning", "danger": "report"}


class StoryView:
    """The messages so far, with the controls that go back over them."""

    def __init__(
        self, workspace: Workspace, open_view: Callable[[str], None], ask_why: Callable[[int], None]
    ) -> None:
        self._workspace, self._open_view, self._ask_why = workspace, open_view, ask_why
        self._most, self._world, self._length = _RECENT, object(), 0
        self._shown: dict[int, tuple[Turn, ui.element]] = {}
        self._question = Question()
        self._panel = panel = Panel("", "story")
        with panel.head:
            self._greetings = box("greetings")
            self._rewind = button(phrase("Rewind"), self._doing(LiveGame.rewind), "undo")
            self._redo = button(phrase("Redo"), self._doing(LiveGame.redo), "redo")
            self._restart = button(phrase("Restart"), self._ask_to_restart, "restart_alt")
        with panel.body, box():
            self._earlier = button(phrase("Show earlier messages"), self._show_earlier, "", "more")
            self._empty = text(phrase("The story starts with your first line."), "empty")
            self._turns = box("turns")
            self._reasoning = text("", "turn thinking prose quiet")
            self._arriving = text("", "turn arriving prose")
            self._failure = box("failure")
        with panel.whole:
            self._warnings = box("refusal")
            self._composer = Composer(workspace)
        workspace.streamed.subscribe(self._show_arriving)

    def _doing(self, action: Callable[..., Any], *arguments: Any) -> Callable[[], object]:
        return lambda: self._workspace.play(lambda game: action(game, *arguments))

    def _ask_to_restart(self) -> None:
        question = phrase("Take back every message, and start the story again?")
        self._question.ask(question, phrase("Start again"), self._doing(LiveGame.restart))

    def refresh(self) -> None:
        workspace, game = self._workspace, self._workspace.game
        chat, is_free = game.chat, workspace.narration is None
        self._panel.title.text = say(chat.world.name or phrase("Story"))
        if self._world != (world := (chat.world, game.greeting, is_free)):
            self._world = world
            with anew(self._greetings):
                self._offer_greetings(game, is_free)
        enable(self._rewind, is_free and game.moves)
        enable(self._restart, is_free and game.moves)
        enable(self._redo, is_free and game.rewound)
        turns = workspace.narration.turns if workspace.narration else chat.turns
        self._earlier.visible, self._empty.visible = len(turns) > self._most, not turns
        self._show_turns(chat.world, turns[-self._most :])
        if self._length != len(turns):
            self._length = len(turns)
            self._panel.body.run_method("scrollTo", 0, 0)  # it scrolls from its end
        self._show_arriving()
        with anew(self._failure):
            paged(workspace.failure, show_fault)
        with anew(self._warnings):
            warn_of_broken(workspace.sources, self._open_view)
        self._composer.refresh()

    def _offer_greetings(self, game: LiveGame, is_free: bool) -> None:
        names = [say(each.name or excerpt(each.content)) for each in game.chat.world.greetings]
        if len(names) > 1:
            ui.select(
                dict(enumerate(names)),
                value=game.greeting,
                on_change=lambda event: self._doing(LiveGame.choose_greeting, event.value)(),
            ).props("dense borderless options-dense").set_enabled(is_free)

    def _show_earlier(self) -> None:
        self._most += _RECENT
        self.refresh()

    def _show_arriving(self) -> None:
        narration = self._workspace.narration
        self._arriving.text = say(narration.text if narration else "")
        self._reasoning.text = say(narration.reasoning.strip() if narration else "")
        self._arriving.visible = narration is not None
        self._reasoning.visible = bool(self._reasoning.text)

    def _show_turns(self, world: World, turns: Sequence[Turn]) -> None:
        """A turn that is there already is left alone, so its reader keeps their place in it."""
        for gone in self._shown.keys() - set(map(id, turns)):
            self._shown.pop(gone)[1].delete()
        for index, turn in enumerate(turns):
            if id(turn) not in self._shown:
                with self._turns:
                    article = self._show_turn(world, turn)
                article.move(target_index=index)
                self._shown[id(turn)] = turn, article

    def _show_turn(self, world: World, turn: Turn) -> ui.element:
        article: ui.element = html.article().classes(f"turn {turn.role}")
        with article:
            with box("speaker"):
                text(str(turn.number), "place")
                if turn.role == "host" and turn.event:
                    ui.icon("touch_app")
                    action = turn.event.fields.get("actionId")
                    text(to_text(action) if action else phrase("the start of the game"), "name")
                else:
                    text(_speaker_of(world, turn), "name")
                if turn.others:
                    self._offer_alternatives(turn)
                box("grow")
                if turn.role != "user" and world.all_rules:
                    button(phrase("Explain rules"), partial(self._ask_why, turn.number))
                rewind = self._doing(LiveGame.rewind_to, turn.number)
                single_button(phrase("Rewind to here"), rewind, classes="rewind")
            if turn.text:
                text(turn.text, "prose")
            if turn.role == "character":
                _show_aside(phrase("Reasoning"), turn.reasoning)
                _show_aside(phrase("As written"), turn.source * (turn.source != turn.text))
            _show_outcome(world, turn)
        return article

    def _offer_alternatives(self, turn: Turn) -> None:
        def arrow(label: str, icon: str, index: int) -> None:
            made = button("", self._doing(LiveGame.choose_alternative, turn.number, index), icon)
            made.props["aria-label"] = made.props["title"] = say(label)
            enable(made, 0 <= index < len(turn.alternatives))

        with box("alternatives"):
            arrow(phrase("Previous reply"), "chevron_left", turn.choice - 1)
            text(f"{turn.choice + 1} / {len(turn.alternatives)}", "place")
            arrow(phrase("Next reply"), "chevron_right", turn.choice + 1)


def _speaker_of(world: World, turn: Turn) -> str:
    if turn.role != "user":
        return turn.speaker or world.char or phrase("Model")
    name = world.settings.player_name
    return phrase("Player") if name == Settings().player_name else name


def _show_aside(title: str, content: str) -> None:
    if content:
        with html.details():
            html.summary(say(title))
            text(content, "verbatim")


def _show_outcome(world: World, turn: Turn) -> None:
    with box("changes"):
        paged(turn.changes, partial(show_change, world))
    if turn.fired:
        names = ", ".join(name_of_rule(world, id) for id in turn.fired)
        text(phrase("rules fired: {ids}", ids=names), "quiet")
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
