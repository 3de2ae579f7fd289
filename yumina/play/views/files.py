"""The views that edit the world and the library."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from nicegui import ui

from yumina.play.sources import Source
from yumina.play.views.editor import Editor
from yumina.play.views.widgets import Panel, anew, box, button, enable, say, show_fault, text
from yumina.play.workspace import Workspace
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.messages import phrase


class FileView:
    def __init__(self, workspace: Workspace, source: Source[Any]) -> None:
        self._workspace, self._source, self._is_new = workspace, source, True
        panel = Panel(source.name, "source file")
        with panel.head:
            self._status = text("", "status grow")
            button(phrase("Revert"), lambda: self._attempt(source.revert), "history")
            button(phrase("Download"), self._download, "download")
            self._save_button = button(phrase("Save"), self._save, "save", "primary")
        with panel.body:
            self._refusal = box("refusal")
            keymap = {"Mod-s": self._save}
            self._editor = Editor(source, workspace.changed.emit, language="JSON", keymap=keymap)
        self._editor.add_problems()

    def refresh(self) -> None:
        source, obstacle = self._source, self._source.why_unsavable
        found = source.check(self._workspace.schema if source.kind == "library" else None)
        self._editor.show(found)
        if self._is_new:
            self._is_new = False
            errors = (each.span for each in found if each.severity == "error")
            self._editor.choose(next(errors, None))
        status = phrase("Not saved yet") if source.is_edited else phrase("Saved")
        self._status.text = say(obstacle or status)
        enable(self._save_button, source.is_edited and not obstacle)

    def _save(self) -> None:
        self._attempt(self._source.save)

    def _attempt(self, action: Callable[[], None]) -> None:
        with anew(self._refusal):
            try:
                action()
            except YuminaError as error:
                for found in error.diagnostics:
                    show_fault(found)
        self._workspace.changed.emit()

    def _download(self) -> None:
        name = PurePath(say(self._source.name)).with_suffix(".json").name
        ui.download.content(self._source.text, name, "application/json")
