"""Making a move: a line of the player or of the model, or one of the world's buttons."""

from functools import partial
from typing import TYPE_CHECKING

from nicegui import ui

from yumina.play.buttons import Button, buttons_of
from yumina.play.game import Speaker
from yumina.play.views.widgets import (
    ButtonGroup,
    anew,
    box,
    button,
    enable,
    paged,
    say,
    single_button,
)
from yumina.play.workspace import Workspace
from yumina.syntax.messages import phrase
from yumina.world.world import World

if TYPE_CHECKING:
    from yumina.narrator.loop import StoryPurpose

_SPEAKERS = {"user": phrase("Player"), "character": phrase("Model")}
_HINTS = {
    "user": phrase("What does the player say or do?"),
    "character": phrase("Write the model's reply, with its directives."),
}


class _LineInput(ui.element, component="line.js"):
    """The box for a line. Its text stays in the browser until it is sent."""


class Composer:
    """The box in which the author writes the next line, with the world's buttons."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._world: World | None = None
        with box("composer"):
            self._buttons = ui.element("fieldset").classes("world-buttons")
            self._line = _LineInput().on("send", lambda event: self._send(event.args["line"]))
            with box("actions"):
                self._speakers = ButtonGroup(_SPEAKERS, self._choose_speaker)
                box("grow")
                self._ask = self._asking(phrase("Ask the model"), "reply", "auto_awesome")
                self._continue = self._asking(phrase("Continue"), "continuation", "fast_forward")
                self._another = self._asking(phrase("Another reply"), "alternative", "refresh")
                self._stop = single_button(phrase("Stop"), workspace.stop_narrating, "stop_circle")
                self._send_button = button(phrase("Send"), None, "send", "primary")
                self._send_button.on(
                    "click", js_handler=f"() => getElement({self._line.id}).send()"
                )

    def _asking(self, label: str, purpose: "StoryPurpose", icon: str) -> ui.element:
        return single_button(label, partial(self._workspace.ask_model, purpose), icon)

    def refresh(self) -> None:
        game, is_busy = self._workspace.game, self._workspace.narration is not None
        if game.chat.world is not self._world:
            self._world = game.chat.world
            with anew(self._buttons):
                paged(buttons_of(self._world), self._offer)
        self._line.props.update({"hint": say(_HINTS[game.speaker]), "isBusy": is_busy})
        self._speakers.show(game.speaker)
        may_ask = self._workspace.narrator is not None and not is_busy
        self._ask.visible = may_ask and game.last_reply is None
        self._continue.visible = self._another.visible = may_ask and game.last_reply is not None
        self._stop.visible = is_busy
        enable(self._send_button, not is_busy)
        enable(self._buttons, not is_busy)

    def _offer(self, offered: Button) -> None:
        def press() -> None:
            params = {name: field.value for name, field in fields.items()} or None
            self._workspace.play(lambda game: game.move().act(offered.id, params))

        with box("world-button"):
            made = button(offered.id, press, "touch_app")
            made.props["title"] = say("\n".join(offered.rules))
            fields = {
                name: ui.input(placeholder=say(name)).props("dense borderless")
                for name in offered.parameters
            }

    def _choose_speaker(self, speaker: Speaker) -> None:
        self._workspace.game.speaker = speaker
        self._workspace.note_change()
        self._line.run_method("focus")

    def _send(self, line: str) -> None:
        if not self._workspace.send(line):
            self._line.run_method("giveBack", line)
