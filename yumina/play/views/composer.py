"""Making a move: a line of the player or of the model, or one of the world's buttons."""

from nicegui import ui

from yumina.play.buttons import Button, buttons_of
from yumina.play.game import Game
from yumina.play.views.widgets import Choice, anew, box, button, enable, paged, say
from yumina.play.workspace import Workspace
from yumina.syntax.messages import phrase
from yumina.world.world import World

_SPEAKERS = {"user": phrase("Player"), "character": phrase("Model")}
_HINTS = {
    "user": phrase("What does the player say or do?"),
    "character": phrase("Write the model's reply, with its directives."),
}
# An input method uses Enter too, to take the characters that it offers.
_ON_ENTER = """(event) => {
    if (event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    emit();
}"""


class Composer:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._world: World | None = None
        with box("composer"):
            self._buttons = ui.element("fieldset").classes("world-buttons")
            self._line = ui.textarea(value=workspace.line, on_change=self._keep_line)
            self._line.props("borderless dense autogrow")
            self._line.on("keydown.enter.exact", self._send, js_handler=_ON_ENTER)
            with box("actions"):
                self._speakers = Choice(_SPEAKERS, self._choose_speaker)
                box("grow")
                self._ask = button(phrase("Ask the model"), self._narrate, "auto_awesome")
                self._stop = button(phrase("Stop"), workspace.stop_narrating, "stop_circle")
                self._send_button = button(phrase("Send"), self._send, "send", "primary")

    def refresh(self) -> None:
        workspace, is_busy = self._workspace, self._workspace.is_narrating
        if (world := workspace.game.chat.world) is not self._world:
            self._world = world
            with anew(self._buttons):
                paged(buttons_of(world), self._offer)
        self._line.value = workspace.line
        self._line.props["placeholder"] = say(_HINTS[workspace.speaker])
        self._speakers.show(workspace.speaker)
        self._ask.visible, self._stop.visible = bool(workspace.narrator) and not is_busy, is_busy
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

    def _keep_line(self) -> None:
        self._workspace.line = self._line.value or ""

    def _choose_speaker(self, speaker: str) -> None:
        self._workspace.speaker = speaker
        self._workspace.changed.emit()
        self._line.run_method("focus")

    def _narrate(self) -> None:
        self._workspace.play(lambda _: self._workspace.narrate())

    def _send(self) -> None:
        if self._workspace.line.strip():
            self._workspace.play(self._add_line)

    def _add_line(self, game: Game) -> None:
        """With no model to answer, the author takes the two parts in turn."""
        workspace, line = self._workspace, self._workspace.line
        if workspace.speaker == "character":
            game.move().receive(line)
            workspace.speaker = "user"
        else:
            game.move().say(line)
            workspace.speaker = "user" if workspace.narrator else "character"
            workspace.narrate()
        self._line.value = ""
