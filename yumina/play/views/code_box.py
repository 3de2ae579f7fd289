"""The server's side of editor.js. All offsets here are in code points."""

from collections.abc import Callable, Iterable
from typing import Any

from nicegui import events, ui

from yumina.editor.skeletons import first_blank
from yumina.editor.words import Completion
from yumina.play.labels import EDITOR_WORDS
from yumina.play.mirror import Mirror, units_before
from yumina.play.views.widgets import plainly, say
from yumina.syntax.spans import LineIndex, Span, width

_MOST_COMPLETIONS = 200
# Naming NiceGUI's own editor has it serve the CodeMirror modules that editor.js imports.
_CODEMIRROR = ui.codemirror

Mark = tuple[Span, str]
"""A stretch of the text, and its CSS classes."""


class CodeBox(
    ui.element,
    component="editor.js",
    dependencies=["json_strings.js"],
    default_classes="nicegui-codemirror",
):
    """A CodeMirror editor. `complete` also takes whether the author has asked for completions."""

    def __init__(
        self,
        text: str,
        is_json: bool,
        on_edit: Callable[[str], None],
        complete: Callable[[int, bool], tuple[Span, list[Completion]]],
        hover: Callable[[int], str],
    ) -> None:
        super().__init__()
        self._mirror, self._on_edit = Mirror(text), on_edit
        self._complete, self._hover = complete, hover
        words = {english: say(word) for english, word in EDITOR_WORDS.items()}
        self.props.update({"text": text, "isJson": is_json, "words": words})
        self.on("edit", self._apply).on("complete", self._offer).on("hover", self._explain)

    @property
    def text(self) -> str:
        return self._mirror.text

    def replace(self, text: str) -> None:
        self._mirror.replace(text)
        self.run_method("replace", self._mirror.revision, text)

    def show_marks(self, marks: Iterable[Mark]) -> None:
        lines = LineIndex(self.text)
        placed = [[*_in_units(lines, span), classes] for span, classes in marks]
        self.run_method("mark", self._mirror.stamp, placed)

    def move_cursor(self, offset: int) -> None:
        """Put the cursor at an offset, in view, and give the editor the focus."""
        self.run_method("moveCursor", self._mirror.stamp, width(self.text[:offset], "utf-16"))

    def _apply(self, event: events.GenericEventArguments) -> None:
        before = self.text
        if not self._mirror.apply(event.args):
            self.replace(before)
        elif self.text != before:
            self._on_edit(self.text)

    def _offer(self, event: events.GenericEventArguments) -> None:
        offset = self._mirror.offset_of(event.args["at"])
        span, found = self._complete(offset, event.args["isAskedFor"])
        start, end = _in_units(LineIndex(self.text), span)
        options = list(map(_option_of, found[:_MOST_COMPLETIONS]))
        self._answer(event, {"from": start, "to": end, "options": options} if found else None)

    def _explain(self, event: events.GenericEventArguments) -> None:
        text = self._hover(self._mirror.offset_of(event.args["at"]))
        self._answer(event, {"text": text} if text else None)

    def _answer(self, event: events.GenericEventArguments, answer: object) -> None:
        self.run_method("answer", self._mirror.stamp, event.args["id"], answer)


def _in_units(lines: LineIndex, span: Span) -> list[int]:
    return [units_before(lines, offset) for offset in span.to_list()]


def _option_of(completion: Completion) -> dict[str, Any]:
    text = completion.text
    cursor = first_blank(text) if completion.kind == "skeleton" else len(text)
    return {
        "label": say(completion.label or text.removesuffix(": ")),
        "detail": plainly(completion.help).partition("\n")[0],
        "text": say(text),
        "cursor": width(text[:cursor], "utf-16"),
        "continues": text.endswith(": "),  # a key, whose values are offered next
    }
