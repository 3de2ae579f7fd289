"""The views that edit the world and the library."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from nicegui import ui

from yumina.editor.skeletons import Skeleton, add_skeleton, skeletons_for
from yumina.editor.source import SourceAnalysis
from yumina.play.sources import EditedFile
from yumina.play.views.editor import Editor
from yumina.play.views.widgets import (
    Panel,
    Question,
    anew,
    box,
    button,
    enable,
    say,
    show_fault,
    text,
)
from yumina.play.workspace import Workspace
from yumina.state.schema import Schema
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase


class FileView:
    """The view that edits, saves and downloads one file."""

    def __init__(self, workspace: Workspace, source: EditedFile[Any]) -> None:
        self._workspace, self._source, self._is_new = workspace, source, True
        self._question = Question()
        panel = Panel(source.name, "source file")
        with panel.body:
            self._refusal = box("refusal")
            self._editor = Editor(
                source, workspace.note_change, self._check, self._analyse, is_json=True
            )
            self._editor.code.on("save", self._save, [])
        with panel.head:
            self._status = text("", "status grow")
            self._offer_skeletons()
            self._editor.add_suggest_button()
            button(phrase("Revert"), self._revert, "history")
            button(phrase("Download"), self._download, "download")
            self._save_button = button(phrase("Save"), self._save, "save", "primary")
        self._editor.add_problems()

    def _offer_skeletons(self) -> None:
        # The menu would take the focus back from the editor as it closes.
        with (
            button(phrase("Add"), None, "add"),
            ui.menu().props("no-refocus no-focus max-height=85vh"),
        ):
            for skeleton in skeletons_for(self._source.kind):
                with ui.menu_item(on_click=partial(self._add, skeleton)).classes("skeleton"):
                    text(skeleton.label, "name")
                    text(skeleton.help, "quiet")

    @property
    def _schema(self) -> Schema | None:
        """A world is checked against itself."""
        return self._workspace.schema if self._source.kind == "library" else None

    def _check(self, text: str) -> Sequence[Diagnostic]:
        return self._source.check(self._schema, text)

    def _analyse(self, text: str) -> SourceAnalysis:
        return self._source.analyse(self._schema, text)

    def refresh(self) -> None:
        source, obstacle = self._source, self._source.why_unsavable
        found = self._check(source.text)
        self._editor.show(found)
        if self._is_new:
            self._is_new = False
            errors = (each.span for each in found if each.severity == "error")
            self._editor.choose(next(errors, None))
        status = phrase("Not saved yet") if source.is_edited else phrase("Saved")
        self._status.text = self._status.props["title"] = say(obstacle or status)
        enable(self._save_button, source.is_edited and not obstacle)

    def _add(self, skeleton: Skeleton) -> None:
        def add() -> None:
            added = add_skeleton(self._source.text, self._source.kind, skeleton)
            if added is None:
                message = phrase("there is no place to add this until the file's errors are mended")
                raise YuminaError([Diagnostic(codes.INVALID_JSON, message)])
            self._editor.change(*added)

        self._attempt(add)

    def _save(self) -> None:
        if obstacle := self._source.why_unsavable:  # Ctrl+S must not seem to have worked
            with anew(self._refusal):
                show_fault(Diagnostic(codes.FILE_ERROR, obstacle, severity="warning"))
        else:
            self._attempt(self._source.save)

    def _revert(self) -> None:
        revert = partial(self._attempt, self._source.revert)
        if self._source.is_edited:
            question = phrase("Discard your unsaved edits of `{name}`?", name=self._source.name)
            self._question.ask(question, phrase("Discard edits"), revert)
        else:
            revert()

    def _attempt(self, action: Callable[[], None]) -> None:
        with anew(self._refusal):
            try:
                action()
            except YuminaError as error:
                for found in error.diagnostics:
                    show_fault(found)
        self._workspace.note_change()

    def _download(self) -> None:
        name, data = self._source.copy()
        ui.download.content(data, say(name), "application/octet-stream")
