"""One page of the browser: the bar at its top, and the views that it switches between."""

import asyncio
import json
from collections.abc import Callable
from functools import partial
from typing import Protocol

from nicegui import app, background_tasks, html, ui

from yumina.play.views.banners import DraftBanner
from yumina.play.views.files import FileView
from yumina.play.views.play import PlayView
from yumina.play.views.trial import TrialView
from yumina.play.views.widgets import ButtonGroup, box, plainly, say, text
from yumina.play.workspace import Workspace
from yumina.syntax.messages import phrase

_LABELS = {
    "play": phrase("Play"),
    "world": phrase("World"),
    "library": phrase("Library"),
    "reply": phrase("Reply"),
    "template": phrase("Template"),
    "condition": phrase("Condition"),
}
_LANGUAGES = {"en": "English", "zh": "中文"}
_LANGUAGE_TAGS = {"en": "en-US", "zh": "zh-CN"}
_GATHERING_SECONDS = 0.005


def _translate_frame(locale: str) -> None:
    """NiceGUI has one language for all of its pages, and ours can be switched."""
    texts = {
        "#popup span:first-child": phrase("The connection is lost."),
        "#popup span:last-child": phrase(
            "If `yumina play` has stopped, start it again: it will offer your unsaved work."
        ),
        "#too_long_message_popup span:first-child": phrase("This is too long to send."),
        "#too_long_message_popup span:last-child": "",
    }
    said = json.dumps({selector: plainly(each) for selector, each in texts.items()})
    ui.run_javascript(
        f"document.documentElement.lang = {json.dumps(_LANGUAGE_TAGS[locale])};"
        f"for (const [selector, text] of Object.entries({said}))"
        "  document.querySelector(selector).textContent = text;"
    )


class PageView(Protocol):
    """One of the views between which a page switches."""

    def refresh(self) -> None: ...


class Page:
    """Every view is built once, so that an editor keeps its place and its undo history."""

    def __init__(self, workspace: Workspace) -> None:
        app.storage.client["locale"] = workspace.locale
        self._workspace, self._current = workspace, workspace.view
        ui.page_title(say(phrase("Yumina Playground")))
        _translate_frame(workspace.locale)
        with html.header().classes("bar"):
            ui.icon("nightlight")
            text(phrase("Yumina Playground"), "brand")
            self._tabs = ButtonGroup(_LABELS, self._open, "tabs grow")
            ButtonGroup(_LANGUAGES, self._set_locale).show(workspace.locale)
        self._banner = DraftBanner(workspace)
        builders: dict[str, Callable[[], PageView]] = {
            "play": partial(PlayView, workspace, self._open),
            "world": partial(FileView, workspace, workspace.world),
            "library": partial(FileView, workspace, workspace.library),
            **{kind: partial(TrialView, workspace, kind, self._open) for kind in workspace.samples},
        }
        self._views: dict[str, tuple[ui.element, PageView]] = {}
        with html.main() as self._main:
            for name, build in builders.items():
                with box(f"view view-{name}") as container:
                    self._views[name] = container, build()
        self._refresh()
        workspace.changed.subscribe(self._refresh_soon)

    def _open(self, view: str) -> None:
        self._workspace.view = self._current = view
        self._refresh_soon()

    def _set_locale(self, locale: str) -> None:
        self._workspace.locale, self._workspace.view = locale, self._current
        ui.navigate.reload()

    def _refresh_soon(self) -> None:
        """Keystrokes that arrive during one check share the next."""

        async def refresh() -> None:
            await asyncio.sleep(_GATHERING_SECONDS)
            if not self._main.is_deleted:
                with self._main:
                    self._refresh()

        background_tasks.create_lazy(refresh(), name=f"refresh {id(self)}")

    def _refresh(self) -> None:
        self._tabs.show(self._current)
        self._banner.refresh()
        for source in self._workspace.sources:
            self._tabs.buttons[source.kind].props["data-edited"] = source.is_edited
        for name, (container, _) in self._views.items():
            container.visible = name == self._current
        self._views[self._current][1].refresh()
