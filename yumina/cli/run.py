"""`yumina run`, which replays a recorded chat in a world, with no model, and shows each turn."""

from __future__ import annotations

import click

import yumina
from yumina.check.results import Findings, run_result
from yumina.cli.display import show_changes, show_effects, show_prompt, show_rules, show_state
from yumina.cli.options import (
    Session,
    command,
    json_option,
    name_of,
    refuse_to_overwrite,
    seed_option,
)
from yumina.cli.terminal import safe, show_diagnostics
from yumina.state.values import to_text
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase


@command
@click.argument("world_path", metavar="WORLD")
@click.argument("chat_path", metavar="[CHAT]", default="-")
@click.option("--injections", "library_path", metavar="FILE", help="A prompt injection library.")
@click.option("--prompt", "shows_prompt", is_flag=True, help="Show the next prompt.")
@click.option("--save", "save_path", metavar="FILE", help="Save the chat.")
@seed_option
@json_option
def run(
    session: Session,
    world_path: str,
    chat_path: str,
    library_path: str | None,
    shows_prompt: bool,
    save_path: str | None,
    seed: int,
) -> None:
    """Replay a chat: show each clean reply, what it changed, and the final state."""
    from yumina.chat.replay import replay_chat
    from yumina.chat.transcript import read_chat

    if save_path is not None:
        refuse_to_overwrite(save_path, [world_path, chat_path, library_path])
    world, recorded, library = session.load_all(
        lambda: session.world(world_path),
        lambda: session.load(chat_path, read_chat),
        lambda: session.library(library_path),
    )
    found: list[Diagnostic] = []
    chat = replay_chat(world, recorded, library=library, seed=seed, report=found.append)
    prompt = chat.prompt() if shows_prompt or session.as_json else []
    if save_path is not None:
        chat.save(save_path)
    console = session.console
    # For each file: the faults found in loading it, and those found in it during the replay.
    files = []
    for path, loaded in ((world_path, world), (library_path, library)):
        if path is not None:
            faults = [*loaded.diagnostics, *(each for each in found if each.file == name_of(path))]
            files.append(Findings(faults, loaded.source, name_of(path)))
    if session.as_json:
        console.json(run_result(chat, prompt, files, console.locale))
        return
    for findings in files:
        show_diagnostics(console, *findings)
    for number, turn in enumerate(chat.turns, 1):
        _show_turn(session, chat, number, turn)
    show_state(console, chat.state)
    if shows_prompt:
        console.line()
        show_prompt(console, prompt)


def _show_turn(session: Session, chat: yumina.Chat, number: int, turn: yumina.Turn) -> None:
    """Print one turn: who spoke, the text, what it changed, and its diagnostics."""
    console = session.console
    speaker = {"user": chat.world.settings.player_name, "character": chat.world.char}.get(turn.role)
    if turn.role == "host" and turn.event is not None:
        speaker = f"[{to_text(turn.event.fields.get('actionId', turn.event.type))}]"
    title = f"{number} · {speaker or turn.role}"
    console.heading(phrase("{title} (hidden)", title=title) if turn.hidden else title)
    if turn.text:
        console.line(safe(turn.text))
    show_changes(console, turn.changes)
    # The writes have just been shown as changes.
    show_effects(
        console, (effect for effect in turn.applied if not isinstance(effect, yumina.Write))
    )
    show_rules(console, turn)
    console.line()
    place = console.say(phrase("message {number}", number=number))
    show_diagnostics(console, turn.diagnostics, turn.source, place)
