"""`yumina check` and `yumina lsp`"""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from yumina.cli.excerpts import show_diagnostics
from yumina.cli.options import Session, command, json_option, name_of, open_input, world_option
from yumina.cli.render import dialect_option
from yumina.files import png
from yumina.files.text import encode_like, read_whole, write_atomically
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase

if TYPE_CHECKING:
    from yumina.state.schema import Schema


class _Result(NamedTuple):
    name: str
    source: str | None
    diagnostics: Sequence[Diagnostic]
    fixed: int = 0
    lacks_world: bool = False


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
    from yumina.check.folders import Neighbours

    world, neighbours = session.world(world_path), Neighbours(session.language)

    def schema_for(path: str, top: str) -> "Schema | None":
        return world.schema if world else None if path == "-" else neighbours.schema_for(path, top)

    checked = (
        _check(session, path, path == top, partial(schema_for, path, top), **options)
        for path, top in _files(paths or ("-",))
    )
    results = [result for result in checked if result is not None]
    counts = Counter(found.severity for result in results for found in result.diagnostics)
    fixed, terminal = sum(result.fixed for result in results), session.terminal
    unchecked = [result.name for result in results if result.lacks_world]
    if session.as_json:
        found = [
            item for r in results for item in session.to_dicts(r.diagnostics, r.source, r.name)
        ]
        terminal.json(
            {
                "diagnostics": found,
                "files": len(results),
                "fixed": fixed,
                "namesUnchecked": unchecked,
            }
        )
    else:
        for result in results:
            show_diagnostics(terminal, result.diagnostics, result.source, result.name)
        if unchecked:
            note = phrase(
                "names went unchecked in {count} file(s), such as {name}: "
                "give their world with --world",
                count=len(unchecked),
                name=unchecked[0],
            )
            terminal.line(terminal.say(note))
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


def _files(paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each file once, with the path that was given for it: its own, or a folder's."""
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
                if n.lower().endswith((".json", ".png", ".ytpl", ".yreply"))
                and os.path.isfile(os.path.join(folder, n))
            )
        for file in found:
            if os.path.realpath(file) not in seen:
                seen.add(os.path.realpath(file))
                yield file, path


def _check(
    session: Session,
    path: str,
    is_named: bool,
    find_schema: Callable[[], "Schema | None"],
    fix: bool,
    kind: Any,
    dialect: Any,
) -> _Result | None:
    from yumina.check.checker import Checker
    from yumina.check.fixes import fix_text
    from yumina.check.kinds import detect_kind, unknown_kind
    from yumina.formats.world_file import world_text
    from yumina.language.language import STANDARD

    is_picture = path.lower().endswith(".png")
    try:
        with open_input(path) as file:
            data = read_whole(file)
            text = world_text(data)
        kind = (is_named and kind) or detect_kind(path, text)
        if kind is None:
            return _Result(name_of(path), text, unknown_kind(text)) if is_named else None
        schema = None if kind == "world" else find_schema()
        checker, fixed = Checker(schema, session.language or STANDARD), 0
        if fix and not data.startswith(png.SIGNATURE):
            text, fixed = fix_text(text, lambda current: checker.file(current, kind, dialect))
        if fixed:
            write_atomically(path, encode_like(data, text))
    except YuminaError as error:
        is_other_picture = is_picture and not is_named
        return None if is_other_picture else _Result(name_of(path), error.source, error.diagnostics)
    found = checker.file(text, kind, dialect)
    return _Result(name_of(path), text, found, fixed, kind != "world" and schema is None)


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
    sys.exit(serve(session.language, session.terminal.locale))
