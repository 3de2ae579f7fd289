"""`yumina grammar`, which prints a world's grammar or JSON Schemas for constrained decoding."""

from typing import Any

import click

import yumina
from yumina.cli.options import Session, command
from yumina.syntax.diagnostics import YuminaError


@command
@click.argument("world_path", metavar="WORLD")
@click.option(
    "--format",
    type=click.Choice(["lark", "gbnf", "json-schema"]),
    default="lark",
    show_default=True,
    help="Lark for llguidance and vLLM, GBNF for llama.cpp, or JSON Schemas for a hosted model.",
)
@click.option("--in-reasoning", is_flag=True, help="The prompt opens a reasoning block.")
@click.option(
    "--special-token",
    "special_tokens",
    multiple=True,
    metavar="MARK",
    help="A reasoning mark that is one special token of the model.",
)
def grammar(session: Session, world_path: str, **options: Any) -> None:
    """Print a grammar that keeps a model's directives well-formed."""
    world = session.world(world_path)
    assert world is not None
    if options["format"] == "json-schema":
        session.console.json(yumina.json_schemas(world)._asdict())
        return
    try:
        text = yumina.decoding_grammar(world, **options)
    except YuminaError:  # a kind of `ValueError`, but a fault in the world and not in an option
        raise
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--special-token") from None
    session.console.write(text)  # its control characters are escaped already
