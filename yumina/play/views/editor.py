"""A text with its faults: underlined, explained on hover, and listed with their fixes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Protocol

from nicegui import events, ui

from yumina.check.fixes import title_of
from yumina.play.views.widgets import Panel, anew, box, button, fault, paged, plainly, text
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.spans import LineIndex, Span, width

_MOST_UNDERLINES = 5000


class HasText(Protocol):
    text: str


class _CodeMirror(ui.codemirror):
    def _event_args_to_value(self, e: events.GenericEventArguments) -> str:
        """The browser sends only what changed. If one message is lost, the next would garble."""
        if sum(e.args["sections"][::2]) == width(self.value, "utf-16"):
            return super()._event_args_to_value(e)
        self.update()
        return str(self.value)


def _mark(span: Span, classes: str) -> dict[str, Any]:
    return {"kind": "mark", "from": span.start, "to": span.end, "class": classes}


def _underline(source: str, span: Span, severity: str) -> dict[str, Any]:
    classes = f"underline {severity}"
    if source[span.start : span.end].strip("\n"):
        return _mark(span, classes)
    return {"kind": "widget", "position": span.start, "text": "\xa0", "class": classes}


class Editor:
    def __init__(self, draft: HasText, on_edit: Callable[[], Any], **options: Any) -> None:
        self._draft, self._on_edit = draft, on_edit
        self._code = _CodeMirror(
            draft.text,
            on_change=lambda event: self._edit(event.value),
            theme="githubLight",
            indent="  ",
            line_wrapping=True,
            **options,
        )
        self._checked, self._marks = draft.text, list[dict[str, Any]]()
        self._listed: object = None

    def add_problems(self) -> None:
        self._problems = Panel(phrase("Problems"), "problems")
        with self._problems.head:
            self._count = text("", "count")

    def _edit(self, new: str) -> None:
        if new != self._draft.text:
            self._draft.text = new
            self._on_edit()

    def show(self, found: Sequence[Diagnostic], colours: Iterable[tuple[Span, str]] = ()) -> None:
        """`found` are the faults of the draft as it is now."""
        self._code.value = self._checked = source = self._draft.text
        lines, tips = LineIndex(source if found else ""), defaultdict[str, list[str]](list)
        self._marks = [_mark(*each) for each in colours if each[0].start < each[0].end]
        for each in found[:_MOST_UNDERLINES]:
            if each.span:
                self._marks.append(_underline(source, each.span, each.severity))
                line = str(lines.position(each.span.start)[0] + 1)
                tips[line] += map(plainly, filter(None, (each.message, each.help)))
        # Setting the element's properties would send its whole text, over what is being typed.
        self._code.run_method("setDecorations", self._marks)
        self._code.run_method("setLineTooltips", {n: "\n".join(tip) for n, tip in tips.items()})
        self._count.text = str(len(found) or "")
        if self._listed != (listed := (source, found)):
            self._listed = listed
            with anew(self._problems.body):
                paged(found, partial(self._list, lines), phrase("No problems."))

    def choose(self, span: Span | None) -> None:
        if span and self._checked == self._draft.text:
            chosen = [_mark(span, "chosen")] * (span.start < span.end)
            self._code.run_method("setDecorations", self._marks + chosen)
            self._code.reveal_line(self._checked.count("\n", 0, span.start) + 1)

    def _list(self, lines: LineIndex, found: Diagnostic) -> None:
        with fault(found) as row, box("actions"):
            row.on("click", lambda: self.choose(found.span), [])
            if found.span and found.fix is not None:
                fix = partial(self._replace, lines.source, found.span, found.fix)
                button(plainly(title_of(found.fix)), fix, "auto_fix_high", "fix")
            if found.span:
                line, column = lines.position(found.span.start)
                text(f"{line + 1}:{column + 1}", "place")
            text(found.code, "place")

    def _replace(self, checked: str, span: Span, fix: str) -> None:
        if checked == self._draft.text:
            self._code.value = checked[: span.start] + fix + checked[span.end :]
