"""`yumina format`, which rewrites files in the standard layout, or checks that they have it."""

import sys
from typing import TYPE_CHECKING

import click

from yumina.check.results import Findings
from yumina.cli.options import Session, command, name_of, world_option
from yumina.cli.terminal import show_diagnostics
from yumina.files.text import encode_like, write_atomically
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase

if TYPE_CHECKING:
    from yumina.check.kinds import FileKind
    from yumina.cli.walk import File


@command
@click.argument("paths", nargs=-1)
@world_option
@click.option("--check", is_flag=True, help="Change nothing, and fail if a file would change.")
@click.option(
    "--kind",
    type=click.Choice(["library", "world", "template"]),
    help="What the named files are, if they do not show it.",
)
def format_files(
    session: Session,
    paths: tuple[str, ...],
    world_path: str | None,
    check: bool,
    kind: "FileKind | None",
) -> None:
    """Tidy libraries, worlds and templates in place. What they render does not change."""
    from yumina.cli.walk import our_files

    console = session.console.errors  # standard output may be carrying a formatted text
    changed: list[bool] = []
    failures: list[YuminaError] = []
    for file in our_files(session, paths, world_path, kind):
        if isinstance(file, YuminaError):
            failures.append(file)
        elif file.is_named or file.is_editable:
            try:
                changed.append(_format(session, file, check))
            except YuminaError as error:
                error.name_file(name_of(file.path))
                failures.append(error)
    for failure in failures:
        show_diagnostics(console, *Findings.of(failure))
    counts = {"changed": sum(changed), "files": len(changed)}
    if check:
        console.tell(phrase("{changed} of {files} file(s) would change", **counts))
    elif paths and "-" not in paths:
        console.tell(phrase("{changed} of {files} file(s) changed", **counts))
    sys.exit(1 if failures or (check and any(changed)) else 0)


format_files.name = "format"


def _format(session: Session, file: "File", check: bool) -> bool:
    """Format one file, and return whether its text changes. With `check`, write nothing.

    Standard input is written to standard output, whether or not it changes.
    """
    from yumina.editor.formatting import format_source
    from yumina.editor.source import source_of
    from yumina.language.language import STANDARD

    if not file.is_editable:
        message = phrase("a picture or a card cannot be edited")
        raise YuminaError([Diagnostic(codes.UNKNOWN_KIND, message)])
    tidy = format_source(source_of(file.text, file.kind, file.schema, session.language or STANDARD))
    if check and tidy != file.text:
        session.console.errors.tell(phrase("{name} would change", name=name_of(file.path)))
    elif not check and file.path == "-":
        click.echo(encode_like(file.data, tidy), nl=False)
    elif tidy != file.text:
        write_atomically(file.path, encode_like(file.data, tidy))
    return tidy != file.text
