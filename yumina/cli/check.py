"""`yumina check` and `yumina lsp`"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import click

from yumina.check.results import Checked, Findings, check_result
from yumina.cli.excerpts import show_diagnostics
from yumina.cli.options import Session, command, json_option, name_of, open_input, world_option
from yumina.cli.render import dialect_option
from yumina.cli.terminal import Terminal
from yumina.files import png
from yumina.files.text import encode_like, read_whole, write_atomically
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase


@command
@click.argument("paths", nargs=-1)
@world_option
@click.option("--fix", is_flag=True, help="Make the fixes that are certain.")
@click.option(
    "--kind",
    type=click.Choice(["library", "world", "template", "reply"]),
    help="What the named files are, if they do not show it.",
)
@dialect_option
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@json_option
def check(
    session: Session, paths: tuple[str, ...], world_path: str | None, strict: bool, **options: Any
) -> None:
    """Check libraries, worlds, templates (.ytpl) and replies (.yreply), or folders of them."""
    if options["fix"] and (not paths or "-" in paths):
        raise click.UsageError("--fix needs files, not standard input")
    from yumina.check.folders import Neighbours, files_in

    world, neighbours = session.world(world_path), Neighbours(session.language)

    def schema_for(path: str, top: str) -> Any:
        return world.schema if world else None if path == "-" else neighbours.schema_for(path, top)

    checked = (_check(session, *file, schema_for, options) for file in files_in(paths or ("-",)))
    results = [result for result in checked if result is not None]
    counts = Counter(found.severity for each in results for found in each.findings.diagnostics)
    if session.as_json:
        session.terminal.json(check_result(results, session.terminal.locale))
    else:
        _show(session.terminal, results, counts["error"], counts["warning"])
    sys.exit(1 if counts["error"] or (strict and (counts["warning"] or not results)) else 0)


def _show(terminal: Terminal, results: Sequence[Checked], errors: int, warnings: int) -> None:
    for result in results:
        show_diagnostics(terminal, *result.findings)
    if unchecked := [result.findings.file for result in results if result.lacks_world]:
        note = phrase(
            "names went unchecked in {count} file(s), such as {name}: "
            "give their world with --world",
            count=len(unchecked),
            name=unchecked[0],
        )
        terminal.tell(note)
    summary = phrase(
        "{files} file(s) checked: {errors} error(s), {warnings} warning(s)",
        files=len(results),
        errors=errors,
        warnings=warnings,
    )
    if fixed := sum(result.fixed for result in results):
        summary = phrase("{summary}, {count} fixed", summary=summary, count=fixed)
    terminal.tell(summary)


def _check(
    session: Session, path: str, top: str, schema_for: Callable[[str, str], Any], options: Any
) -> Checked | None:
    """A file that was only found in a folder gives `None` if it is not one of ours."""
    from yumina.check.checker import Checker
    from yumina.check.fixes import fix_text
    from yumina.check.kinds import detect_kind, unknown_kind
    from yumina.formats.world_file import world_text

    name, is_named, dialect = name_of(path), path == top, options["dialect"]
    try:
        with open_input(path) as file:
            data = read_whole(file)
            text = world_text(data)
        kind = (is_named and options["kind"]) or detect_kind(path, text)
        if kind is None:
            return Checked(Findings(unknown_kind(text), text, name)) if is_named else None
        schema = None if kind == "world" else schema_for(path, top)
        checker, fixed = Checker(schema, session.language), 0
        if options["fix"] and not data.startswith(png.SIGNATURE):
            text, fixed = fix_text(text, lambda current: checker.file(current, kind, dialect))
        if fixed:
            write_atomically(path, encode_like(data, text))
    except YuminaError as error:
        if path.lower().endswith(".png") and not is_named:
            return None
        return Checked(Findings(error.diagnostics, error.source, name))
    found = checker.file(text, kind, dialect)
    return Checked(Findings(found, text, name), fixed, kind != "world" and schema is None)


@command
@click.option("--stdio", is_flag=True, hidden=True, help="Some editors always pass this.")
def lsp(session: Session, stdio: bool) -> None:
    """Run the language server on standard input and output."""
    try:
        from yumina.lsp.server import serve
    except ModuleNotFoundError as error:
        message = phrase("the language server needs `{name}`", name=error.name)
        advice = phrase("install yumina with its `lsp` extra")
        raise YuminaError([Diagnostic("missing-extra", message, help=advice)]) from None
    is_chosen = click.get_current_context().params["lang"] is not None
    sys.exit(serve(session.language, session.terminal.locale, is_chosen))
