"""The pieces that every view is made of. Text goes through `say`, and never becomes markup."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from nicegui import app, html, ui

from yumina.state.changes import Change
from yumina.state.values import to_literal
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase, translate
from yumina.syntax.spans import Span
from yumina.world.reasons import name_of_path
from yumina.world.world import World

_T = TypeVar("_T")
_CODE = re.compile(r"`([^`]+)`")
_PAGE = 50
_FIRST_CLICK_ONLY = "(event) => { event.stopPropagation(); if (event.detail < 2) emit(); }"
_ICONS = {"error": "cancel", "warning": "warning", "note": "info"}


def say(message: str) -> str:
    """A phrase in the page's language. JSON can spell half a character, which cannot be sent."""
    said = translate(message, app.storage.client["locale"])
    return said.encode(errors="backslashreplace").decode()


def plainly(message: str) -> str:
    """With quotes for backticks, for where code cannot be shown as such."""
    return _CODE.sub(r"“\1”", say(message))


def box(classes: str = "") -> ui.element:
    return ui.element().classes(classes)


def text(message: str, classes: str = "") -> ui.label:
    return ui.label(say(message)).classes(classes)


def sentence(message: str, classes: str = "") -> None:
    """A message, with what it puts in backticks shown as code."""
    with box(classes):
        for index, part in enumerate(_CODE.split(say(message))):
            (html.code if index % 2 else html.span)(part)


def button(
    label: str, on_click: Callable[[], Any] | None, icon: str = "", classes: str = ""
) -> ui.element:
    with ui.element("button").classes(f"button {classes}") as made:
        if icon:
            ui.icon(icon)
        html.span(say(label))
    return made.on("click", on_click, []) if on_click else made


def on_single_click(element: ui.element, action: Callable[[], Any]) -> ui.element:
    """For what moves when it is clicked: a double click's second half would hit its successor."""
    return element.on("click", action, js_handler=_FIRST_CLICK_ONLY)


def single_button(
    label: str, on_click: Callable[[], Any], icon: str = "", classes: str = ""
) -> ui.element:
    return on_single_click(button(label, None, icon, classes), on_click)


def enable(element: ui.element, is_enabled: object) -> None:
    element.props["disabled"] = not is_enabled


class ButtonGroup:
    """A row of buttons, one of which is pressed."""

    def __init__(
        self, labels: Mapping[Any, str], on_choice: Callable[[Any], Any], classes: str = "choice"
    ) -> None:
        with box(classes):
            self.buttons = {
                key: button(label, partial(on_choice, key)) for key, label in labels.items()
            }

    def show(self, chosen: object) -> None:
        for key, each in self.buttons.items():
            each.props["aria-pressed"] = key == chosen


class Question:
    """A dialog that asks before work is discarded."""

    def __init__(self) -> None:
        with ui.dialog() as self._dialog:
            self._card = box("question")

    def ask(self, question: str, answer: str, action: Callable[[], Any]) -> None:
        """`answer` is the label of the button that goes ahead."""

        def go_ahead() -> None:
            if self._dialog.value:
                self._dialog.close()
                action()

        with anew(self._card):
            sentence(question)
            with box("actions"):
                button(phrase("Cancel"), self._dialog.close).props("autofocus")
                single_button(answer, go_ahead, classes="primary")
        self._dialog.open()


class Panel:
    """A `head` with a title, over a `body` that scrolls."""

    def __init__(self, title: str, classes: str) -> None:
        with html.section().classes(f"panel {classes}") as self.whole:
            with box("head") as self.head:
                self.title = text(title, "title")
            self.body = box("body")


@contextmanager
def anew(container: ui.element) -> Iterator[None]:
    container.clear()
    with container:
        yield


def paged(items: Sequence[_T], show: Callable[[_T], Any], empty: str = "", start: int = 0) -> None:
    """A page of items at a time, since a list may have thousands."""
    container = ui.context.slot.parent
    for item in items[start : start + _PAGE]:
        show(item)
    if empty and not items:
        text(empty, "empty")

    def show_more() -> None:
        with container:
            more.delete()
            paged(items, show, start=start + _PAGE)

    if (rest := len(items) - start - _PAGE) > 0:
        more = button(phrase("Show more ({count:,} left)", count=rest), show_more, classes="more")


@contextmanager
def fault(found: Diagnostic) -> Iterator[ui.element]:
    """A row for a diagnostic. What the caller adds goes under its message."""
    with box(f"fault {found.severity}") as row:
        ui.icon(_ICONS[found.severity])
        with box("about"):
            sentence(found.message, "message")
            if found.help:
                sentence(found.help, "quiet")
            yield row


def show_fault(found: Diagnostic) -> None:
    with fault(found):
        pass


def name_of_rule(world: World, id: str) -> str:
    return world.derived(_rule_names).get(id, id)


def _rule_names(world: World) -> dict[str, str]:
    return {rule.id: rule.name or rule.id for rule in world.all_rules}


def show_change(world: World, change: Change) -> None:
    old, new = to_literal(change.old), to_literal(change.new)
    details = {"added": f"+ {new}", "removed": f"− {old}", "appended": f"… {new}"}
    with box("change"):
        text(name_of_path(world.schema, ".".join(change.path)), "path")
        text(details.get(change.kind, f"{old} → {new}"))
        if change.by == "rule":
            text(name_of_rule(world, change.rule) if change.rule else phrase("formula"), "cause")
        if change.clamped:
            text(phrase("at its limit"), "cause")


def show_marked(whole: str, spans: Sequence[Span], classes: str) -> None:
    """A text with some stretches highlighted."""
    with box(classes):
        position = 0
        for span in sorted(spans):
            html.span(say(whole[position : span.start]))
            html.mark(say(whole[max(position, span.start) : span.end]))
            position = max(position, span.end)
        html.span(say(whole[position:]))
