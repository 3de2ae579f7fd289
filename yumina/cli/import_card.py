"""`yumina import`"""

import json
import os

import click

import yumina
from yumina.check.results import Findings, diagnostics_result
from yumina.cli.options import Session, command, json_option, refuse_to_overwrite
from yumina.cli.terminal import show_diagnostics
from yumina.files.text import write_atomically
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase, translate


@command
@click.argument("card_path", metavar="CARD")
@click.option("--lorebook", "lorebooks", multiple=True, metavar="FILE", help="Add its entries.")
@click.option(
    "-o", "--output", default="world.json", show_default=True, metavar="FILE", help="The world."
)
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@json_option
def import_card(
    session: Session, card_path: str, lorebooks: tuple[str, ...], output: str, force: bool
) -> None:
    """Convert a SillyTavern card or lorebook to a world, and report what was lost."""
    refuse_to_overwrite(output, [card_path, *lorebooks], "--output")
    if os.path.lexists(output) and not force:
        message = phrase("this file exists already")
        advice = phrase("name another with -o, or replace it with --force")
        raise YuminaError([Diagnostic(codes.FILE_ERROR, message, help=advice)], path=output)
    conversion = yumina.convert_card(card_path, lorebooks, session.language)
    text = json.dumps(conversion.world.to_dict(), ensure_ascii=False, indent=2) + "\n"
    write_atomically(output, text.encode(errors="backslashreplace"))

    console = session.console
    findings = [
        Findings([loss for loss in conversion.losses if loss.file == file], source, file)
        for file, source in conversion.sources.items()
    ]
    if session.as_json:
        verdict = translate(conversion.verdict, console.locale)
        summary = {"world": output, "complete": conversion.is_complete, "verdict": verdict}
        console.json(summary | diagnostics_result(findings, console.locale))
        return
    for each in findings:
        show_diagnostics(console, *each)
    world = conversion.world
    counts = {"entries": len(world.entries), "variables": len(world.variables)}
    console.tell(
        phrase("wrote {name}: {entries} entries, {variables} variable(s)", name=output, **counts)
    )
    console.tell(conversion.verdict)


import_card.name = "import"
