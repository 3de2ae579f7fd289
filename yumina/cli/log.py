"""`yumina parse --jsonl`"""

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
    """One line in, one line out. A bad line is reported in its place, and the rest go on."""
    write, is_array, has_failed = session.terminal.write, session.as_json, False
    separator = "[\n" if is_array else ""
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
                result = diagnostics_result([findings], session.terminal.locale)
                show_diagnostics(session.terminal.errors, *findings[:2], name_of(path), number)
            record = safe_json({"line": number, **result})
            write(separator + record if is_array else record + "\n")
            separator = ",\n"
    write(("[]\n" if separator == "[\n" else "\n]\n") * is_array)
    sys.exit(int(has_failed))


def _lines(chunks: Iterator[str]) -> Iterator[str | YuminaError]:
    """Lines, then the error that ended them, if one did."""
    pending, size = list[str](), 0
    try:
        for chunk in chunks:
            *ended, rest = chunk.split("\n")
            for end in ended:
                yield "".join([*pending, end])
                pending, size = [], 0
            pending.append(rest)
            if (size := size + len(rest)) > limits.FILE_BYTES:
                raise YuminaError([file_too_large(limits.FILE_BYTES)])
        yield "".join(pending)
    except YuminaError as error:
        read = "".join(pending)
        place = Span(len(read), len(read))
        yield YuminaError([attrs.evolve(found, span=place) for found in error.diagnostics], read)


def _with_progress(file: Any, path: str) -> Iterator[str]:
    """The text of a log, with a progress bar if it is long and its results go to a file."""
    is_watched = path != "-" and sys.stderr.isatty() and not sys.stdout.isatty()
    if not is_watched or (size := os.path.getsize(path)) < _LONG_LOG_BYTES:
        yield from decode_chunks(file)
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), redirect_stdout=False) as progress:
        task = progress.add_task("", total=size)
        for chunk in decode_chunks(file):
            yield chunk
            progress.update(task, completed=file.tell())
