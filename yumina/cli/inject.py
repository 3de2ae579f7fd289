"""`yumina inject`, which shows the entries of an injection library that a chat sets off."""

from __future__ import annotations

from collections.abc import Sequence

import click

import yumina
from yumina.check.results import Findings, inject_result, injections_of
from yumina.cli.options import Session, command, json_option, name_of, seed_option, world_option
from yumina.cli.terminal import Console, safe, safe_line, show_diagnostics, underlined
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.spans import LineIndex


@command
@click.argument("library_path", metavar="LIB")
@click.argument("chat_path", metavar="[CHAT]", default="-")
@world_option
@click.option("--explain", is_flag=True, help="Say for every entry whether it fired, and why.")
@seed_option
@json_option
def inject(
    session: Session,
    library_path: str,
    chat_path: str,
    world_path: str | None,
    explain: bool,
    seed: int,
) -> None:
    """Show what a library would inject at the end of a chat."""
    from yumina.chat.replay import context_after
    from yumina.chat.transcript import read_chat

    library, recorded, world = session.load_all(
        lambda: session.library(library_path),
        lambda: session.load(chat_path, read_chat),
        lambda: session.world(world_path),
    )
    context = context_after(recorded, world, session.language, seed)
    found: list[Diagnostic] = list(library.diagnostics)
    explanations = library.explain(context, found.append)
    console = session.console
    findings = Findings(found, library.source, name_of(library_path))
    if session.as_json:
        console.json(inject_result(explanations, explain, findings, console.locale))
        return
    show_diagnostics(console, *findings)
    injections = injections_of(explanations)
    if explain:
        for explanation in explanations:
            _show_explanation(console, explanation, context.messages)
    else:
        for each in injections:
            console.heading(phrase("{title} · depth {depth}", title=each.title, depth=each.depth))
            console.line(safe(each.text) + "\n")
    fired, total = len(injections), len(explanations)
    console.tell(phrase("{count} of {total} entries fired", count=fired, total=total))


def _show_explanation(
    console: Console, explanation: yumina.Explanation, messages: Sequence[yumina.Message]
) -> None:
    """Print whether one entry fired and why, with what it matched underlined in the messages."""
    mark, colour = ("✓", "green") if explanation.fired else ("✗", "red")
    title = console.style(f"{mark} {safe_line(explanation.title)}", fg=colour, bold=True)
    console.line(f"{title}: {console.say(explanation.reason)}")
    for hit in explanation.hits:
        message = messages[hit.message]
        text, underline = underlined(LineIndex(message.text), hit.span)
        place = console.say(phrase("message {number}", number=hit.message + 1))
        console.line(console.style(f"    {place} ({message.role})", dim=True))
        console.line(f"    {text}\n    {console.style(underline, fg=colour, bold=True)}")
    if explanation.missing:
        console.tell(phrase("not found: {terms}", terms=", ".join(explanation.missing)), "    ")
    if injection := explanation.injection:
        depth = console.say(phrase("depth {depth}", depth=injection.depth))
        console.line(f"    → ({depth}) " + safe(injection.text).replace("\n", "\n      "))
    console.line()
