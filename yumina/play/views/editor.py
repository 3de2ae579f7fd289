"""A text with its faults: underlined, explained on hover, and listed with their fixes."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Protocol

from yumina.check.fixes import fix_text, title_of
from yumina.editor.source import SourceAnalysis
from yumina.editor.words import Completion
from yumina.play.views.code_box import CodeBox, Mark
from yumina.play.views.widgets import (
    Panel,
    anew,
    box,
    button,
    fault,
    on_single_click,
    paged,
    plainly,
    single_button,
    text,
)
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.spans import LineIndex, Span, TextEdit, apply_edits

_MOST_UNDERLINES = 5000
_MOST_IN_A_HOVER = 3


class HasText(Protocol):
    """Whatever owns the text of an editor."""

    text: str


def _underline(source: str, span: Span, severity: str) -> Mark:
    """A line break cannot be underlined, so it gets a mark of no width."""
    is_visible = source[span.start : span.end].strip("\n")
    return span if is_visible else Span(span.start, span.start), f"underline {severity}"


class Editor:
    """A code box with the list of its text's faults.

    It edits the text of its `owner`.

    `check` gives the faults of any such text, and `analyse` what knows its words, if anything does.
    """

    def __init__(
        self,
        owner: HasText,
        on_edit: Callable[[], None],
        check: Callable[[str], Sequence[Diagnostic]],
        analyse: Callable[[str], SourceAnalysis | None],
        is_json: bool = False,
    ) -> None:
        self._owner, self._on_edit, self._check, self._analyse = owner, on_edit, check, analyse
        self.code = CodeBox(owner.text, is_json, self._edit, self._complete, self._hover)
        self._checked, self._marks = owner.text, list[Mark]()
        self._found: Sequence[Diagnostic] | None = None

    def add_problems(self) -> None:
        self._problems = Panel(phrase("Problems"), "problems")
        with self._problems.head:
            self._count = text("", "count")
            box("grow")
            self._fix_all_button = single_button(
                phrase("Make all certain fixes"), self._fix_all, "auto_fix_high", "fix"
            )

    def add_suggest_button(self) -> None:
        """Ctrl+Space does the same, but an input method may take those keys."""
        button(phrase("Suggest"), lambda: self.code.run_method("suggest"), "lightbulb")

    def _edit(self, new: str) -> None:
        self._owner.text = new
        self._on_edit()

    def change(self, edit: TextEdit, cursor: int) -> None:
        """Make an edit for the author, who then goes on typing at `cursor`."""
        self._edit(apply_edits(self._owner.text, [edit]))
        self.code.replace(self._owner.text)
        self.code.move_cursor(cursor)

    def show(self, found: Sequence[Diagnostic], colours: Iterable[Mark] = ()) -> None:
        """`found` are the faults of the owner's text as it is now."""
        source = self._owner.text
        if self.code.text != source:
            self.code.replace(source)
        self._marks = [each for each in colours if each[0].start < each[0].end]
        self._marks += (
            _underline(source, each.span, each.severity)
            for each in found[:_MOST_UNDERLINES]
            if each.span
        )
        self.code.show_marks(self._marks)
        self._count.text = str(len(found) or "")
        self._fix_all_button.visible = any(each.fix_is_certain for each in found)
        if (self._checked, self._found) != (source, found):
            self._checked, self._found = source, found
            with anew(self._problems.body):
                lines = LineIndex(source if found else "")
                paged(found, partial(self._list, lines), phrase("No problems."))

    def choose(self, span: Span | None) -> None:
        """Highlight a stretch of the text that was last shown, and go to it."""
        if span and self._checked == self._owner.text:
            chosen = [(span, "chosen")] if span.start < span.end else []
            self.code.show_marks(self._marks + chosen)
            self.code.move_cursor(span.start)

    def _list(self, lines: LineIndex, found: Diagnostic) -> None:
        with fault(found) as row, box("actions"):
            on_single_click(row, lambda: self.choose(found.span))
            if found.span and found.fix is not None:
                fix = partial(self._fix, lines.source, TextEdit(found.span, found.fix))
                single_button(plainly(title_of(found)), fix, "auto_fix_high", "fix")
            if found.span:
                line, column = lines.position(found.span.start)
                text(f"{line + 1}:{column + 1}", "place")
            text(found.code, "place")

    def _fix(self, checked: str, edit: TextEdit) -> None:
        if checked == self._owner.text:
            self.change(edit, edit.span.start + len(edit.text))

    def _fix_all(self) -> None:
        old = self._owner.text
        first = next((each.span for each in self._check(old) if each.fix_is_certain), None)
        if first:
            self.change(TextEdit(Span(0, len(old)), fix_text(old, self._check)[0]), first.start)

    def _complete(self, offset: int, is_asked_for: bool) -> tuple[Span, list[Completion]]:
        source = self._analyse(self.code.text)
        return source.suggest(offset, is_asked_for) if source else (Span(offset, offset), [])

    def _hover(self, offset: int) -> str:
        """The faults at an offset, and then what the word there means."""
        found = self._found if self._found and self._checked == self.code.text else ()
        here = [each for each in found if each.span and each.span.start <= offset <= each.span.end]
        messages = [part for each in here[:_MOST_IN_A_HOVER] for part in (each.message, each.help)]
        source = self._analyse(self.code.text)
        if symbol := source and source.symbol_at(offset):
            messages.append(symbol.help)
        return "\n".join(plainly(each).strip() for each in messages if each)
