"""`yumina fuzz`, which runs a campaign from `yumina.fuzzing` and prints its report.

It tests this library, or with `--command` another parser, or with `--export` only writes the cases.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from yumina.cli.options import (
    Session,
    command,
    json_option,
    needing_extra,
    seed_option,
    world_option,
)
from yumina.cli.terminal import Console, safe, safe_json, safe_line
from yumina.files.text import write_atomically
from yumina.state.values import to_literal
from yumina.syntax.messages import phrase, translate

if TYPE_CHECKING:
    from yumina.fuzzing.failures import Failure, Report
    from yumina.testing.generator import Profile

_LONGEST_SHOWN = 2000  # characters of one input or result
_MOST_IDS = 3  # of the places, such as conformance cases, where one failure was seen


@command
@click.option("--command", "parser", metavar="CMD", help="Test this parser: JSON lines in and out.")
@click.option("--conformance", is_flag=True, help="Send it the conformance cases instead.")
@click.option("--text-only", is_flag=True, help="Compare its text, and not its effects.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=2,
    metavar="SECONDS",
    help="How long it may take over a reply. [default: 2]",
)
@click.option("--export", "export_path", metavar="FILE", help="Write the cases, and test nothing.")
@world_option
@click.option(
    "--profile",
    type=click.Choice(["documented", "common", "models"]),
    help="The format alone, what any parser meets, or all drift and damage. "
    "[default: common; for this library, models]",
)
@click.option(
    "--count",
    type=click.IntRange(1),
    default=500,
    metavar="N",
    help="How many replies. [default: 500]",
)
@seed_option
@json_option
def fuzz(session: Session, **options: Any) -> None:
    """Test a reply parser with generated replies, or this library on your world."""
    _refuse_conflicts(session, options)
    with needing_extra("testing"):
        from yumina.fuzzing import cases, commands, library
        from yumina.fuzzing.campaign import Campaign
        from yumina.fuzzing.child import Child
    console = session.console
    parser = options["parser"]
    export_path = options["export_path"]

    def progress(items: Sequence[Any], label: str) -> Iterator[Any]:
        is_hidden = not items or not sys.stderr.isatty()
        label = console.say(label)
        with click.progressbar(
            items, label=label, show_pos=True, hidden=is_hidden, file=sys.stderr
        ) as bar:
            yield from bar

    world = session.world(options["world_path"]) or cases.default_world(session.language)
    tests_library = parser is None and export_path is None
    profile: Profile = options["profile"] or ("models" if tests_library else "common")
    campaign = Campaign(world, profile, options["count"], options["seed"], progress)
    if export_path is not None:
        _export(session, export_path, list(cases.exported(campaign)))
        return
    child = Child(parser or "", options["timeout"], options["text_only"])
    if parser is None:
        report = library.fuzz_library(campaign)
    elif options["conformance"]:
        report = commands.run_conformance(child, progress)
    else:
        report = commands.fuzz_command(child, campaign)
    if session.as_json:
        console.json(report.to_dict(console.locale))
    else:
        _show_report(console, report)
    sys.exit(1 if report.failures else 0)


def _export(session: Session, path: str, cases: list[dict[str, Any]]) -> None:
    """Write the cases as JSON lines, to a file or, for the path `-`, to standard output."""
    lines = "".join(safe_json(case) + "\n" for case in cases)
    if path != "-":
        write_atomically(path, lines.encode())
    if session.as_json:
        session.console.json(cases if path == "-" else {"cases": len(cases)})
    elif path == "-":
        session.console.write(lines)


def _refuse_conflicts(session: Session, options: dict[str, Any]) -> None:
    """Raise a usage error for options that cannot be used together."""
    parser, export, world = options["parser"], options["export_path"], options["world_path"]
    if parser is None and (options["conformance"] or options["text_only"]):
        raise click.UsageError("--conformance and --text-only need --command")
    if options["conformance"] and (world or options["profile"] or session.language):
        raise click.UsageError("the conformance cases have their own worlds, profile and language")
    if export is not None and parser is not None:
        raise click.UsageError("give --command or --export, not both")
    if export and world and os.path.realpath(export) == os.path.realpath(world):
        raise click.BadParameter("that would overwrite the world", param_hint="--export")


def _show_report(console: Console, report: Report) -> None:
    for failure in report.failures:
        _show_failure(console, failure)
    for title, verdicts in (
        (phrase("rules that no game fired"), report.unreached_rules),
        (phrase("entries that no game sent"), report.unreached_entries),
    ):
        if verdicts:
            console.heading(title)
            for each in verdicts:
                console.line(f"  {safe_line(each.name or each.id)}: {console.say(each.reason)}")
            console.line()
    if report.gave_up:
        console.tell(phrase("stopped early, since the parser hung or stopped too often"))
    tried = phrase("{count} replies", count=report.cases)
    if report.games:
        tried = phrase("{replies}, {count} game(s)", replies=tried, count=report.games)
    kinds = len(report.failures)
    console.tell(phrase("{tried}, {count} kind(s) of failure", tried=tried, count=kinds))


def _show_failure(console: Console, failure: Failure) -> None:
    from yumina.fuzzing.failures import TITLES

    def row(label: str, text: str, **style: Any) -> None:
        shown = safe_line(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…")
        console.line(f"  {console.say(label)} {console.style(shown, **style)}")

    where = ", ".join(failure.where[:_MOST_IDS])
    if len(failure.where) > _MOST_IDS:
        where += ", …"
    name = console.style(failure.kind, fg="red", bold=True)
    place = f" ({safe_line(where)} ×{failure.count})" if where else ""
    console.line(f"{name}: {console.say(TITLES[failure.kind])}{place}")
    given = failure.input
    needs_quotes = not given or given != given.strip() or "\n" in given
    row(phrase("input:   "), to_literal(given) if needs_quotes else given)
    for field, expected, got in failure.differences():
        row(phrase("expected:"), f"{field} {to_literal(expected)}", fg="green")
        row(phrase("got:     "), f"{field} {to_literal(got)}", fg="red")
    for line in safe(translate(failure.detail, console.locale)).splitlines():
        console.line(f"  {line}")
    console.line()
