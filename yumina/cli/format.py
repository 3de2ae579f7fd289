"""`yumina format`"""

import sys
from typing import Any

import click

from yumina.check.results import Findings
from yumina.cli.excerpts import show_diagnostics
from yumina.cli.options import Session, command, name_of, open_input, world_option
from yumina.files import png
from yumina.files.text import decode, encode_like, read_whole, write_atomically
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase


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
    session: Session, paths: tuple[str, ...], world_path: str | None, check: bool, kind: Any
) -> None:
    """Tidy libraries, worlds and templates in place. What they render does not change."""
    from yumina.check.folders import Neighbours, files_in

    world, neighbours = session.world(world_path), Neighbours(session.language)
    terminal, outcomes = session.terminal.errors, list[bool]()
    has_failed = False
    for path, top in files_in(paths or ("-",)):
        schema = (
            world.schema if world else None if path == "-" else neighbours.schema_for(path, top)
        )
        try:
            is_changed = _format(session, path, path == top, kind, schema, check)
        except YuminaError as error:
            error.name_file(name_of(path))
            show_diagnostics(terminal, *Findings.of(error))
            has_failed = True
            continue
        outcomes += [] if is_changed is None else [is_changed]
        if is_changed and check:
            terminal.tell(phrase("{name} would change", name=name_of(path)))
    counts = {"changed": sum(outcomes), "files": len(outcomes)}
    if check:
        terminal.tell(phrase("{changed} of {files} file(s) would change", **counts))
    elif paths and "-" not in paths:
        terminal.tell(phrase("{changed} of {files} file(s) changed", **counts))
    sys.exit(1 if has_failed or (check and any(outcomes)) else 0)


format_files.name = "format"


def _format(
    session: Session, path: str, is_named: bool, kind: Any, schema: Any, check: bool
) -> bool | None:
    """Whether the file changes. One that was only found in a folder may be none of ours."""
    from yumina.check.kinds import detect_kind, unknown_kind
    from yumina.editor.formatting import format_source
    from yumina.editor.source import Source, schema_in
    from yumina.language.language import STANDARD

    if path.lower().endswith(".png") and not is_named:
        return None
    with open_input(path) as file:
        data = read_whole(file)
    if data.startswith(png.SIGNATURE):
        raise YuminaError([Diagnostic("unknown-kind", phrase("a picture cannot be edited"))])
    text, language = decode(data), session.language or STANDARD
    if not (kind := (is_named and kind) or detect_kind(path, text)):
        if is_named:
            raise YuminaError(unknown_kind(text), text)
        return None
    schema = schema_in(text, language) if kind == "world" else schema
    tidy = format_source(Source(text, kind, schema, language))
    if path == "-" and not check:
        click.echo(encode_like(data, tidy), nl=False)
    elif tidy != text and not check:
        write_atomically(path, encode_like(data, tidy))
    return tidy != text
