"""`yumina check`, which reports the faults in files without running them, and may fix some."""

import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

import yumina
from yumina.check.results import Checked, Findings, check_result
from yumina.cli.options import Session, command, json_option, name_of, world_option
from yumina.cli.render import dialect_option
from yumina.cli.terminal import Console, show_diagnostics
from yumina.files.text import encode_like, write_atomically
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.messages import phrase

if TYPE_CHECKING:
    from yumina.cli.walk import File
    from yumina.template.passes.base import Dialect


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
    from yumina.cli.walk import our_files

    files = our_files(session, paths, world_path, options["kind"])
    results = [_check(session, each, options["dialect"], options["fix"]) for each in files]
    counts = Counter(found.severity for each in results for found in each.findings.diagnostics)
    if session.as_json:
        session.console.json(check_result(results, session.console.locale))
    else:
        _show(session.console, results, counts["error"], counts["warning"])
    fails_strict = counts["warning"] > 0 or not results  # finding no files is suspicious too
    has_failed = counts["error"] > 0 or (strict and fails_strict)
    sys.exit(1 if has_failed else 0)


def _show(console: Console, results: Sequence[Checked], errors: int, warnings: int) -> None:
    for result in results:
        show_diagnostics(console, *result.findings)
    if unchecked := [result.findings.file for result in results if result.lacks_world]:
        note = phrase(
            "names went unchecked in {count} file(s), such as {name}: "
            "give their world with --world",
            count=len(unchecked),
            name=unchecked[0],
        )
        console.tell(note)
    summary = phrase(
        "{files} file(s) checked: {errors} error(s), {warnings} warning(s)",
        files=len(results),
        errors=errors,
        warnings=warnings,
    )
    if fixed := sum(result.fixed for result in results):
        summary = phrase("{summary}, {count} fixed", summary=summary, count=fixed)
    console.tell(summary)


def _check(session: Session, file: "File | YuminaError", dialect: "Dialect", fix: bool) -> Checked:
    """Check one file. With `fix`, rewrite it first, and report the faults that are left."""
    from yumina.check.checker import Checker
    from yumina.check.fixes import fix_text

    if isinstance(file, YuminaError):
        return Checked(Findings.of(file))
    if file.is_card:
        return _check_card(session, file)
    faults_of = partial(
        Checker(file.schema, session.language).file, kind=file.kind, dialect=dialect
    )
    text = file.text
    fixed = 0
    if fix and file.is_editable:
        text, fixed = fix_text(file.text, faults_of)
    try:
        if fixed:
            write_atomically(file.path, encode_like(file.data, text))
    except YuminaError as error:
        return Checked(Findings.of(error))
    lacks_world = file.kind != "world" and file.schema is None
    return Checked(Findings(faults_of(text), text, name_of(file.path)), fixed, lacks_world)


def _check_card(session: Session, file: "File") -> Checked:
    """Check a character card, whose faults are whatever converting it to a world loses."""
    name = name_of(file.path)
    try:
        found = yumina.World.from_json(file.text, session.language, name).diagnostics
    except YuminaError as error:
        found = error.diagnostics
    return Checked(Findings(found, file.text, name))
