"""`yumina parse --jsonl`, which parses a log of replies a line at a time, however long it is."""

import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import attrs

from yumina.chat.transcript import read_logged_reply
from yumina.check.results import Findings, Json, diagnostics_result
from yumina.cli.options import Session, name_of, open_input
from yumina.cli.terminal import safe_json, show_diagnostics
from yumina.files.text import decode_chunks, file_too_large
from yumina.syntax import limits
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.spans import Span

_LONG_LOG_BYTES = 1 << 20


def parse_log(session: Session, path: str, result_of: Callable[[str], Json]) -> None:
    """Print the JSON that `result_of` gives for each reply in the log at `path`, and exit.

    The results are a line each, or with `--json` the items of one array. A bad line is reported in
    its place and the rest go on, but the exit status is then 1.
    """
    console = session.console
    has_failed = False
    is_first = True
    with open_input(path) as file:
        for number, line in enumerate(_lines(_with_progress(file, path)), 1):
            try:
                if isinstance(line, YuminaError):
                    raise line
                text = read_logged_reply(line)
                if text is None:
                    continue
                result = result_of(text)
            except YuminaError as error:
                has_failed = True
                findings = Findings(error.diagnostics, error.source)
                result = diagnostics_result([findings], console.locale)
                show_diagnostics(
                    console.errors, error.diagnostics, error.source, name_of(path), number
                )
            record = safe_json({"line": number, **result})
            if session.as_json:
                console.write(("[\n" if is_first else ",\n") + record)
            else:
                console.write(record + "\n")
            is_first = False
    if session.as_json:
        console.write("[]\n" if is_first else "\n]\n")
    sys.exit(1 if has_failed else 0)


def _lines(chunks: Iterator[str]) -> Iterator[str | YuminaError]:
    """The lines in some chunks of text. If reading fails, the last item is the error."""
    pending: list[str] = []  # the pieces of the current line
    size = 0
    try:
        for chunk in chunks:
            *ended, rest = chunk.split("\n")
            for end in ended:
                yield "".join([*pending, end])
                pending, size = [], 0
            pending.append(rest)
            size += len(rest)
            if size > limits.FILE_BYTES:
                raise YuminaError([file_too_large(limits.FILE_BYTES)])
        yield "".join(pending)
    except YuminaError as error:
        # Point at the place in the current line where reading stopped.
        read = "".join(pending)
        place = Span(len(read), len(read))
        yield YuminaError([attrs.evolve(found, span=place) for found in error.diagnostics], read)


def _with_progress(file: Any, path: str) -> Iterator[str]:
    """The text of a log, with a progress bar if it is long and its results go to a file."""
    is_watched = path != "-" and sys.stderr.isatty() and not sys.stdout.isatty()
    if not is_watched or (size := os.path.getsize(path)) < _LONG_LOG_BYTES:
        yield from decode_chunks(file)
        return
    from rich.console import Console as RichConsole
    from rich.progress import Progress

    with Progress(console=RichConsole(stderr=True), redirect_stdout=False) as progress:
        task = progress.add_task("", total=size)
        for chunk in decode_chunks(file):
            yield chunk
            progress.update(task, completed=file.tell())
