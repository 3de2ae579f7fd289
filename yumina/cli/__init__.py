"""The command line: a thin shell, and the only code that prints."""

import gc
import io
import sys

import click

from yumina.cli.check import check, lsp
from yumina.cli.inject import inject
from yumina.cli.parse import parse
from yumina.cli.render import render
from yumina.cli.run import run


@click.group(
    commands=[run, parse, render, inject, check, lsp],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="yumina")
def commands() -> None:
    """Parse, check and run the small languages of AI role-play games."""


def main() -> None:
    gc.set_threshold(100_000)  # starting up makes many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    commands(prog_name="yumina")
