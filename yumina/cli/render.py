"""`yumina render`"""

import random
from datetime import datetime
from typing import Any

import attrs
import click

from yumina.cli.excerpts import show_diagnostics
from yumina.cli.options import Session, command, json_option, name_of, world_option
from yumina.cli.terminal import safe
from yumina.files.text import faults_in
from yumina.syntax.diagnostics import YuminaError

dialect_option = click.option(
    "--dialect",
    type=click.Choice(["entry", "injection"]),
    default="entry",
    show_default=True,
    help="The dialect of templates.",
)


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise ValueError("expected NAME=VALUE")
    return name, value


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.astimezone()


@command
@click.argument("file", default="-")
@world_option
@click.option(
    "--var",
    "assignments",
    type=_assignment,
    multiple=True,
    metavar="NAME=VALUE",
    help="Set a variable, to JSON or else to text.",
)
@click.option("--char", help="The character's name.")
@click.option("--user", help="The player's name.")
@click.option("--model", help="The model's name.")
@click.option("--locale", help="The locale of {{date}}.")
@click.option("--turn", type=click.IntRange(min=0), default=0, help="The turn count.")
@click.option("--seed", type=int, help="For dice and random choices.")
@click.option(
    "--now", type=_moment, metavar="ISO", help="The time, such as 2026-03-23T14:30+08:00."
)
@dialect_option
@json_option
def render(
    session: Session,
    file: str,
    world_path: str | None,
    assignments: tuple[tuple[str, str], ...],
    turn: int,
    seed: int | None,
    dialect: Any,
    **given: Any,
) -> None:
    """Expand a template."""
    from yumina.template.compile import compile_template
    from yumina.template.context import Context

    world, template = session.load_all(
        lambda: session.world(world_path),
        lambda: session.load(
            file, lambda text: compile_template(text, dialect, language=session.language)
        ),
    )
    state = attrs.evolve(_state_with(world, assignments), turn_count=turn)
    fields = {name: value for name, value in given.items() if value is not None}
    context = (world.context if world else Context)(state=state, rng=random.Random(seed), **fields)
    found = list(template.diagnostics)
    with faults_in(name_of(file)):
        text = template.render(context, found.append)
    terminal = session.terminal
    if session.as_json:
        terminal.json({"text": text, "diagnostics": session.to_dicts(found, template.source)})
        return
    terminal.write(safe(text) + "\n" * (not text.endswith("\n")))
    terminal.write("", flush=True)
    show_diagnostics(terminal.errors, found, template.source, name_of(file))


def _state_with(world: Any, assignments: tuple[tuple[str, str], ...]) -> Any:
    """A declared variable keeps its type and bounds. Any other name is simply added."""
    from yumina.state.declarations import decode_json
    from yumina.state.effects import Set
    from yumina.state.refusals import Refusal
    from yumina.state.state import State

    state = world.initial_state() if world else State()
    for name, text in assignments:
        path = (name,) if name in state.variables else tuple(name.split("."))
        try:
            effect = Set(
                path, value := decode_json(text), written=None if isinstance(value, str) else text
            )
        except Refusal as refusal:
            raise YuminaError([refusal.at(None)], path=f"--var {name}") from None
        is_declared = world is not None and world.schema.names.resolve(path[0])
        outcome = attrs.evolve(state, schema=world.schema if is_declared else None).apply(
            [effect], by="host"
        )
        if outcome.diagnostics:
            raise YuminaError(outcome.diagnostics, path=f"--var {name}")
        state = outcome.state
    return state
