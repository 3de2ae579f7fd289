"""The command line: a thin shell, and the only code that prints.

Commands reach the library through `yumina.Name` or import it when they run, so that each starts
with only the modules that it needs.
"""

import gc
import io
import os
import sys
from contextlib import suppress

import click
from platformdirs import user_cache_path

from yumina.cli.chat import chat
from yumina.cli.check import check
from yumina.cli.format import format_files
from yumina.cli.fuzz import fuzz
from yumina.cli.grammar import grammar
from yumina.cli.import_card import import_card
from yumina.cli.inject import inject
from yumina.cli.lsp import lsp
from yumina.cli.options import system_locale
from yumina.cli.parse import parse
from yumina.cli.play import play
from yumina.cli.render import render
from yumina.cli.run import run
from yumina.cli.terminal import Console, OutputError, show_diagnostics
from yumina.syntax import codes, store
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase


@click.group(
    commands=[
        chat,
        import_card,
        run,
        parse,
        render,
        inject,
        check,
        format_files,
        fuzz,
        grammar,
        lsp,
        play,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="yumina")
def commands() -> None:
    """Parse, check and run the small languages of AI role-play games."""


def main() -> None:
    """The entry point of `yumina`: set up the process, and run the command that was asked for."""
    gc.set_threshold(100_000)  # starting up makes many objects and no garbage
    store.folder = user_cache_path("yumina", appauthor=False)
    if sys.stderr is None:  # it was closed before we started
        sys.stderr = io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        if sys.stdout is None:
            raise OutputError(phrase("it is closed"))
        commands(prog_name="yumina")
    except (OutputError, OSError) as error:  # click raises `OSError` when it prints its help
        message = phrase("cannot write the output: {reason}", reason=error.args[-1])
        with suppress(OutputError, OSError):
            console = Console(system_locale(), sys.stderr)
            show_diagnostics(console, [Diagnostic(codes.FILE_ERROR, message)], None, "")
            console.write("", flush=True)
        os._exit(1)  # a normal exit would try the same write again, and print its failure
    finally:
        gc.freeze()  # so that the exit does not search every object for garbage
