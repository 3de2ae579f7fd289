"""`yumina check` and `yumina lsp`"""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from yumina.cli.excerpts import show_diagnostics
from yumina.cli.options import Session, command, json_option, name_of, open_input, world_option
from yumina.cli.render import dialect_option
from yumina.files.text import decode, encode_like, read_whole, write_atomically
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase

if TYPE_CHECKING:
    from yumina.world.world import World


class _Result(NamedTuple):
    name: str
    source: str | None
    diagnostics: Sequence[Diagnostic]
    fixed: int = 0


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
    world = session.world(world_path)
    checked = (
        _check(session, path, is_named, world, **options)
        for path, is_named in _files(paths or ("-",))
    )
    results = [result for result in checked if result is not None]
    counts = Counter(found.severity for result in results for found in result.diagnostics)
    fixed, terminal = sum(result.fixed for result in results), session.terminal
    if session.as_json:
        found = [
            item for r in results for item in session.to_dicts(r.diagnostics, r.source, r.name)
        ]
        terminal.json({"diagnostics": found, "files": len(results), "fixed": fixed})
    else:
        for result in results:
            show_diagnostics(terminal, result.diagnostics, result.source, result.name)
        summary = phrase(
            "{files} file(s) checked: {errors} error(s), {warnings} warning(s)",
            files=len(results),
            errors=counts["error"],
            warnings=counts["warning"],
        )
        terminal.line(
            terminal.say(
                phrase("{summary}, {count} fixed", summary=summary, count=fixed)
                if fixed
                else summary
            )
        )
    sys.exit(1 if counts["error"] or (strict and (counts["warning"] or not results)) else 0)


def _files(paths: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Each file once, with whether it was named rather than found in a folder."""
    seen = set()
    for path in paths:
        found = [] if os.path.isdir(path) else [path]
        for folder, folders, names in os.walk(path):
            folders[:] = sorted(
                name for name in folders if name[0] != "." and name != "node_modules"
            )
            found += (
                os.path.join(folder, n)
                for n in sorted(names)
                if n.lower().endswith((".json", ".ytpl", ".yreply"))
            )
        for file in found:
            if os.path.realpath(file) not in seen:
                seen.add(os.path.realpath(file))
                yield file, file == path


def _check(
    session: Session,
    path: str,
    is_named: bool,
    world: "World | None",
    fix: bool,
    kind: Any,
    dialect: Any,
) -> _Result | None:
    from yumina.check.checker import checker_for, detect_kind, unknown_kind
    from yumina.check.fixes import fix_text

    try:
        with open_input(path) as file:
            data = read_whole(file)
            text = decode(data)
        kind = (is_named and kind) or detect_kind(path, text)
        if kind is None:
            return _Result(name_of(path), text, unknown_kind(text)) if is_named else None
        checker, fixed = checker_for(world, session.language), 0
        if fix:
            text, fixed = fix_text(text, lambda current: checker.file(current, kind, dialect))
        if fixed:
            write_atomically(path, encode_like(data, text))
    except YuminaError as error:
        return _Result(name_of(path), error.source, error.diagnostics)
    return _Result(name_of(path), text, checker.file(text, kind, dialect), fixed)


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
    serve(session.language, session.terminal.locale)
