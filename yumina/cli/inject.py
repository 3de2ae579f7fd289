"""`yumina inject`"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from yumina.cli.excerpts import show_diagnostics, underlined
from yumina.cli.options import Session, command, json_option, name_of, world_option
from yumina.cli.terminal import Terminal, safe, safe_line
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase, translate
from yumina.syntax.spans import LineIndex

if TYPE_CHECKING:
    from yumina.injection.entries import Explanation, Injection
    from yumina.template.context import Message


@command
@click.argument("library_path", metavar="LIB")
@click.argument("chat_path", metavar="[CHAT]", default="-")
@world_option
@click.option("--explain", is_flag=True, help="Say for every entry whether it fired, and why.")
@click.option("--seed", type=int, default=0, show_default=True, help="For dice and random choices.")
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
    from yumina.formats.chat_file import read_chat

    library, recorded, world = session.load_all(
        lambda: session.library(library_path),
        lambda: session.load(chat_path, read_chat),
        lambda: session.world(world_path),
    )
    context = context_after(recorded, world, session.language, seed)
    found: list[Diagnostic] = list(library.diagnostics)
    explanations = library.explain(context, found.append)
    injections = sorted(
        (e.injection for e in explanations if e.injection), key=lambda each: -each.depth
    )
    terminal = session.terminal
    if session.as_json:
        explained = [
            e.to_dict() | {"reason": translate(e.reason, terminal.locale)} for e in explanations
        ]
        terminal.json(
            {
                "injections": [injection.to_dict() for injection in injections],
                **({"explanations": explained} if explain else {}),
                "diagnostics": session.to_dicts(found, library.source, name_of(library_path)),
            }
        )
        return
    show_diagnostics(terminal, found, library.source, name_of(library_path))
    for explanation in explanations if explain else ():
        _show_explanation(terminal, explanation, context.messages)
    for injection in () if explain else injections:
        _show_injection(terminal, injection)
    terminal.line(
        terminal.say(
            phrase(
                "{count} of {total} entries fired", count=len(injections), total=len(explanations)
            )
        )
    )


def _show_injection(terminal: Terminal, injection: "Injection") -> None:
    terminal.heading(
        phrase("{title} · depth {depth}", title=injection.title, depth=injection.depth)
    )
    terminal.line(safe(injection.text) + "\n")


def _show_explanation(
    terminal: Terminal, explanation: "Explanation", messages: Sequence["Message"]
) -> None:
    mark, colour = ("✓", "green") if explanation.fired else ("✗", "red")
    title = terminal.style(f"{mark} {safe_line(explanation.title)}", fg=colour, bold=True)
    terminal.line(f"{title}: {terminal.say(explanation.reason)}")
    for hit in explanation.hits:
        message = messages[hit.message]
        text, underline = underlined(LineIndex(message.text), hit.span)
        place = terminal.say(phrase("message {number}", number=hit.message + 1))
        terminal.line(terminal.style(f"    {place} ({message.role})", dim=True))
        terminal.line(f"    {text}\n    {terminal.style(underline, fg=colour, bold=True)}")
    if explanation.missing:
        terminal.line(
            "    "
            + terminal.say(phrase("not found: {terms}", terms=", ".join(explanation.missing)))
        )
    if explanation.injection:
        depth = terminal.say(phrase("depth {depth}", depth=explanation.injection.depth))
        terminal.line(
            f"    → ({depth}) " + safe(explanation.injection.text).replace("\n", "\n      ")
        )
    terminal.line()
