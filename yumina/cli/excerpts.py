"""Showing a diagnostic as rustc does: the source line, and a caret right under the fault."""

from collections.abc import Iterable

from yumina.cli.terminal import Terminal, safe_line
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.spans import LineIndex, Span

_SEVERITIES = {
    "error": (phrase("error"), "red"),
    "warning": (phrase("warning"), "yellow"),
    "note": (phrase("note"), "blue"),
}
_AROUND, _LONGEST = 36, 72


def show_diagnostics(
    terminal: Terminal,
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


def _frame(terminal: Terminal, text: str) -> str:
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
