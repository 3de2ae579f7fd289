"""Writing text and diagnostics to a terminal, with their control characters escaped."""

import os
import re
import sys
from collections.abc import Iterable
from typing import Any, TextIO

import click

from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.literals import write_json
from yumina.syntax.messages import phrase, translate
from yumina.syntax.spans import LineIndex, Span

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTROL_IN_JSON = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def safe_line(text: str) -> str:
    return safe(text).replace("\n", "\\n")


def safe_json(data: object, indent: int | None = None) -> str:
    return write_json(data, indent, _CONTROL_IN_JSON)


class OutputError(Exception):
    """The output is full or closed. It is no `OSError`, so that no input gets the blame."""


class Console:
    def __init__(self, locale: str, stream: TextIO | None = None) -> None:
        self.locale = locale
        self.stream = stream or sys.stdout
        wants_colour = self.stream.isatty() or bool(os.environ.get("FORCE_COLOR"))
        self._has_colour = wants_colour and not os.environ.get("NO_COLOR")

    @property
    def errors(self) -> "Console":
        return Console(self.locale, sys.stderr)

    def say(self, message: str) -> str:
        """A message in the user's language, safe to write."""
        return safe_line(translate(message, self.locale))

    def style(self, text: str, **style: Any) -> str:
        return click.style(text, **style) if self._has_colour and text else text

    def line(self, text: str = "") -> None:
        """Write text that is already safe."""
        self.write(text + "\n")

    def write(self, text: str, flush: bool = False) -> None:
        try:
            self.stream.write(text)
            if flush:
                self.stream.flush()
        except BrokenPipeError:
            raise  # the reader has all that it wants, and click ends quietly
        except OSError as error:
            raise OutputError(error.strerror) from None

    def tell(self, message: str, indent: str = "") -> None:
        self.line(indent + self.say(message))

    def heading(self, message: str) -> None:
        self.line(self.style(f"── {self.say(message)} ──", fg="cyan", bold=True))

    def json(self, data: object) -> None:
        self.line(safe_json(data, indent=2))


_SEVERITIES = {
    "error": (phrase("error"), "red"),
    "warning": (phrase("warning"), "yellow"),
    "note": (phrase("note"), "blue"),
}
_AROUND, _LONGEST = 36, 72


def show_diagnostics(
    terminal: Console,
    diagnostics: Iterable[Diagnostic],
    source: str | None,
    name: str | None,
    first_line: int = 1,
) -> None:
    lines = None
    for found in diagnostics:
        word, colour = _SEVERITIES[found.severity]
        title = terminal.style(
            f"{terminal.say(word)}[{safe_line(found.code)}]", fg=colour, bold=True
        )
        terminal.line(title + terminal.style(f": {terminal.say(found.message)}", bold=True))
        margin = " "
        if source is not None and found.span is not None:
            lines = lines or LineIndex(source)
            line, column = lines.position(found.span.start)
            last_line = max([line, *(lines.position(each.span.start)[0] for each in found.related)])
            margin = " " * len(str(last_line + first_line))
            place = f"{safe_line(name or '')}:{line + first_line}:{column + 1}"
            terminal.line(f"{margin}{_frame(terminal, '-->')} {place}")
            terminal.line(_frame(terminal, f"{margin} |"))
            related = [(each.span, "-", each.message, "blue") for each in found.related]
            for span, mark, label, shade in [(found.span, "^", "", colour), *related]:
                number = str(lines.position(span.start)[0] + first_line).rjust(len(margin))
                text, underline = underlined(lines, span, mark)
                terminal.line(f"{_frame(terminal, f'{number} |')} {text}")
                note = terminal.style(
                    f"{underline} {terminal.say(label)}".rstrip(), fg=shade, bold=True
                )
                terminal.line(f"{_frame(terminal, f'{margin} |')} {note}")
        elif name:
            terminal.line(f"{margin}{_frame(terminal, '-->')} {safe_line(name)}")
        if found.help:
            advice = terminal.say(phrase("help: {help}", help=found.help))
            terminal.line(f"{margin} {_frame(terminal, '=')} {advice}")
        terminal.line()


def _frame(terminal: Console, text: str) -> str:
    return terminal.style(text, fg="blue", bold=True)


def around(lines: LineIndex, span: Span) -> tuple[str, str, str]:
    """A span's first line, short and safe, in three parts: before, inside and after the span."""
    line = lines.line_span(lines.position(span.start)[0])
    start = min(span.start, line.end)
    end = min(span.end, line.end, start + _LONGEST)
    left, right = max(line.start, start - _AROUND), min(line.end, end + _AROUND)
    parts = (
        "…" * (left > line.start) + lines.source[left:start],
        lines.source[start:end],
        lines.source[end:right] + "…" * (right < line.end),
    )
    before, inside, after = (safe_line(part).replace("\t", "    ") for part in parts)
    return before, inside, after


def underlined(lines: LineIndex, span: Span, mark: str = "^") -> tuple[str, str]:
    """A line, and a line of marks that sits under the span when measured in terminal cells."""
    from rich.cells import cell_len

    before, inside, after = around(lines, span)
    return before + inside + after, " " * cell_len(before) + mark * max(cell_len(inside), 1)
