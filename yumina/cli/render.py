"""`yumina render`, which renders one template with a state and names given as options."""

from __future__ import annotations

import random
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import Any, Literal

import attrs
import click

import yumina
from yumina.check.results import Findings, render_result
from yumina.cli.options import Session, command, json_option, name_of, world_option
from yumina.cli.terminal import safe, show_diagnostics
from yumina.files.text import faults_in
from yumina.state.paths import parse_path
from yumina.syntax.diagnostics import YuminaError

dialect_option = click.option(
    "--dialect",
    type=click.Choice(["entry", "injection"]),
    default="entry",
    show_default=True,
    help="The dialect of templates.",
)


def _assignment(text: str) -> tuple[str, str]:
    """Split the value of `--var` into a name and a value."""
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise ValueError("expected NAME=VALUE")
    return name, value


def _moment(text: str) -> datetime:
    """Read the value of `--now`. A time with no offset is in the local time zone."""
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
    dialect: Literal["entry", "injection"],
    **given: Any,
) -> None:
    """Expand a template."""
    compile = partial(yumina.compile_template, dialect=dialect, language=session.language)
    world, template = session.load_all(
        lambda: session.world(world_path), lambda: session.load(file, compile)
    )
    state = attrs.evolve(_state_with(world, assignments), turn_count=turn)
    fields = {name: value for name, value in given.items() if value is not None}
    make_context = world.context if world else yumina.Context
    context = make_context(state=state, rng=random.Random(seed), **fields)
    found = list(template.diagnostics)
    with faults_in(name_of(file)):
        text = template.render(context, found.append)
    console = session.console
    if session.as_json:
        console.json(render_result(text, Findings(found, template.source), console.locale))
        return
    ending = "" if text.endswith("\n") else "\n"
    console.write(safe(text) + ending, flush=True)
    show_diagnostics(console.errors, found, template.source, name_of(file))


def _state_with(world: yumina.World | None, assignments: Iterable[tuple[str, str]]) -> yumina.State:
    """The world's initial state, or an empty one, after the `--var` assignments.

    A declared variable keeps its type and bounds. Any other name is simply added.
    """
    from yumina.state.declarations import decode_json

    state = world.initial_state() if world else yumina.State()
    for name, text in assignments:
        path = parse_path(name, state.variables.__contains__)
        try:
            value = decode_json(text)
            effect = yumina.Set(path, value, written=None if isinstance(value, str) else text)
        except yumina.Refusal as refusal:
            raise YuminaError([refusal.at(None)], path=f"--var {name}") from None
        schema = world.schema if world and world.schema.names.resolve(path[0]) else None
        outcome = attrs.evolve(state, schema=schema).apply([effect], by="host")
        if outcome.diagnostics:
            raise YuminaError(outcome.diagnostics, path=f"--var {name}")
        state = outcome.state
    return state
