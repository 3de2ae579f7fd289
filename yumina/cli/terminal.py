"""`Console`, through which the commands print, and the layout of diagnostics on a terminal.

Text from a file or a model could hold control characters that a terminal would obey, so it goes
through one of the `safe` functions before it is written.
"""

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

# Control characters but tab and line feed, overrides of text direction, and lone surrogates.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# The same, without those that JSON escapes already.
_CONTROL_IN_JSON = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


# The word and the colour for each severity.
_SEVERITIES = {
    "error": (phrase("error"), "red"),
    "warning": (phrase("warning"), "yellow"),
    "note": (phrase("note"), "blue"),
}

# The most characters that are quoted from a span, and from its line on each side of it.
_LONGEST_UNDERLINE = 72
_CONTEXT_LENGTH = 36


def safe(text: str) -> str:
    """`text` with its control characters written as escapes. Line breaks and tabs are kept."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def safe_line(text: str) -> str:
    """`text` made `safe` and kept on one line, with its line breaks escaped too."""
    return safe(text).replace("\n", "\\n")


def safe_json(data: object, indent: int | None = None) -> str:
    """`data` as JSON text that holds no raw control characters."""
    return write_json(data, indent, _CONTROL_IN_JSON)


class OutputError(Exception):
    """The exception raised when the output is full or closed.

    It is not an `OSError`, which `open_input` would catch and report as a fault in an input.
    """


class Console:
    """An output stream, with the user's locale and their choice of colour.

    `say`, `tell` and `heading` take a message, which they translate and make safe. `line` and
    `write` take text that is already safe. The stream is standard output unless another is given.
    """

    def __init__(self, locale: str, stream: TextIO | None = None) -> None:
        self.locale = locale
        self.stream = stream or sys.stdout
        wants_colour = self.stream.isatty() or bool(os.environ.get("FORCE_COLOR"))
        self._has_colour = wants_colour and not os.environ.get("NO_COLOR")

    @property
    def errors(self) -> "Console":
        """A console like this one that writes to standard error."""
        return Console(self.locale, sys.stderr)

    def say(self, message: str) -> str:
        """Return a message in the user's language, safe to write. This prints nothing."""
        return safe_line(translate(message, self.locale))

    def style(self, text: str, **style: Any) -> str:
        """Return `text` styled as by `click.style`, or unchanged if colour is off."""
        return click.style(text, **style) if self._has_colour and text else text

    def line(self, text: str = "") -> None:
        """Write text that is already safe, and a line break."""
        self.write(text + "\n")

    def write(self, text: str, flush: bool = False) -> None:
        """Write text that is already safe. Raises `OutputError` if the stream cannot take it."""
        try:
            self.stream.write(text)
            if flush:
                self.stream.flush()
        except BrokenPipeError:
            raise  # the reader has all that it wants, and click ends quietly
        except OSError as error:
            raise OutputError(error.strerror) from None

    def tell(self, message: str, indent: str = "") -> None:
        """Write a message on a line, in the user's language."""
        self.line(indent + self.say(message))

    def heading(self, message: str) -> None:
        """Write a message as the heading of a section."""
        self.line(self.style(f"── {self.say(message)} ──", fg="cyan", bold=True))

    def json(self, data: object) -> None:
        """Write `data` as one indented JSON document."""
        self.line(safe_json(data, indent=2))


def show_diagnostics(
    console: Console,
    diagnostics: Iterable[Diagnostic],
    source: str | None,
    name: str | None,
    first_line: int = 1,
) -> None:
    """Print diagnostics as a compiler does, each with its line of source quoted and underlined.

    `source` is the text that the spans refer to, and `name` is what to call it. `first_line` is
    the number of the source's first line, for a source that is part of a larger file.
    """
    lines = None
    for diagnostic in diagnostics:
        word, colour = _SEVERITIES[diagnostic.severity]
        title = f"{console.say(word)}[{safe_line(diagnostic.code)}]"
        message = f": {console.say(diagnostic.message)}"
        console.line(console.style(title, fg=colour, bold=True) + console.style(message, bold=True))
        margin = " "  # as wide as the highest line number
        if source is not None and diagnostic.span is not None:
            if lines is None:
                lines = LineIndex(source)
            line, column = lines.position(diagnostic.span.start)
            related_lines = [lines.position(each.span.start)[0] for each in diagnostic.related]
            margin = " " * len(str(max([line, *related_lines]) + first_line))
            place = f"{safe_line(name or '')}:{line + first_line}:{column + 1}"
            console.line(f"{margin}{_frame(console, '-->')} {place}")
            gutter = _frame(console, f"{margin} |")
            console.line(gutter)
            related = [(each.span, "-", each.message, "blue") for each in diagnostic.related]
            for span, mark, label, mark_colour in [(diagnostic.span, "^", "", colour), *related]:
                number = str(lines.position(span.start)[0] + first_line).rjust(len(margin))
                text, underline = underlined(lines, span, mark)
                console.line(f"{_frame(console, f'{number} |')} {text}")
                note = f"{underline} {console.say(label)}".rstrip()
                console.line(f"{gutter} {console.style(note, fg=mark_colour, bold=True)}")
        elif name:
            console.line(f"{margin}{_frame(console, '-->')} {safe_line(name)}")
        if diagnostic.help:
            advice = console.say(phrase("help: {help}", help=diagnostic.help))
            console.line(f"{margin} {_frame(console, '=')} {advice}")
        console.line()


def _frame(console: Console, text: str) -> str:
    """Style the arrows, bars and line numbers that surround quoted source."""
    return console.style(text, fg="blue", bold=True)


def _line_parts(lines: LineIndex, span: Span) -> tuple[str, str, str]:
    """A span's first line, short and safe, in three parts: before, inside and after the span."""
    line = lines.line_span(lines.position(span.start)[0])
    start = min(span.start, line.end)
    end = min(span.end, line.end, start + _LONGEST_UNDERLINE)
    left = max(line.start, start - _CONTEXT_LENGTH)
    right = min(line.end, end + _CONTEXT_LENGTH)
    parts = (
        ("…" if left > line.start else "") + lines.source[left:start],
        lines.source[start:end],
        lines.source[end:right] + ("…" if right < line.end else ""),
    )
    before, inside, after = (safe_line(part).replace("\t", "    ") for part in parts)
    return before, inside, after


def underlined(lines: LineIndex, span: Span, mark: str = "^") -> tuple[str, str]:
    """A span's first line, and a row of marks that sits under the span on a terminal.

    Widths are measured in cells, since a Chinese character takes two.
    """
    from rich.cells import cell_len

    before, inside, after = _line_parts(lines, span)
    return before + inside + after, " " * cell_len(before) + mark * max(cell_len(inside), 1)
