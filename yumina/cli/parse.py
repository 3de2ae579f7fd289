"""`yumina parse`, which shows how a model's reply is read, and what it does to a world's state."""

from __future__ import annotations

from typing import Any

import click

import yumina
from yumina.check.results import Json, parse_result, tree_result
from yumina.cli.display import show_changes, show_effects, show_tree
from yumina.cli.options import Session, command, json_option, name_of, open_input, world_option
from yumina.cli.terminal import safe, show_diagnostics
from yumina.files.text import decode_chunks
from yumina.syntax.messages import phrase


@command
@click.argument("file", default="-")
@world_option
@json_option
@click.option("--ast", is_flag=True, help="Show the syntax tree.")
@click.option("--stream", is_flag=True, help="Show the story while it is still arriving.")
@click.option(
    "--jsonl", is_flag=True, help="Read a log with a reply a line, and write a result a line."
)
@click.option("--in-reasoning", is_flag=True, help="The reply starts inside a reasoning block.")
def parse(
    session: Session,
    file: str,
    world_path: str | None,
    ast: bool,
    stream: bool,
    jsonl: bool,
    in_reasoning: bool,
) -> None:
    """Split a model's reply into story, reasoning and effects."""
    if [ast, stream, jsonl].count(True) > 1:
        raise click.UsageError("choose one of --ast, --stream and --jsonl")
    world = session.world(world_path or None)
    options = {"world": world, "language": session.language, "in_reasoning": in_reasoning}
    modes = _ParseModes(session, file, options)
    if ast:
        modes.tree()
    elif stream:
        modes.live()
    elif jsonl:
        modes.log()
    else:
        modes.whole()


class _ParseModes:
    """The four ways in which `yumina parse` reads and shows a file, as a method each.

    `options` are the keyword arguments for `parse_reply`. With a world among them, each reply's
    effects are also applied to that world's initial state.
    """

    def __init__(self, session: Session, file: str, options: dict[str, Any]) -> None:
        self._session = session
        self._console = session.console
        self._file = file
        self._options = options
        world: yumina.World | None = options["world"]
        self._state = None if world is None else world.initial_state()

    def whole(self) -> None:
        """The default: read all of the reply, and then show it."""
        self._show(self._session.load(self._file, self._parse))

    def tree(self) -> None:
        """`--ast`: show the reply's syntax tree."""
        reply = self._session.load(self._file, self._parse)
        tree = yumina.parse_reply_tree(reply.source, **self._options)
        if self._session.as_json:
            self._console.json(self._to_dict(reply) | {"ast": tree_result(tree)})
        else:
            show_tree(self._console, tree)
            show_diagnostics(self._console, reply.diagnostics, reply.source, name_of(self._file))

    def live(self) -> None:
        """`--stream`: show the story as it arrives, and the rest at the end."""
        stream = yumina.ReplyStream(**self._options)
        with open_input(self._file) as file:
            for chunk in decode_chunks(file):
                self._show_events(stream.feed(chunk))
        self._show_events(stream.close())
        self._show(stream.reply, has_shown_text=True)

    def log(self) -> None:
        """`--jsonl`: print a JSON result for each reply in a log."""
        from yumina.cli.log import parse_log

        parse_log(self._session, self._file, lambda text: self._to_dict(self._parse(text)))

    def _parse(self, text: str) -> yumina.Reply:
        return yumina.parse_reply(text, **self._options)

    def _apply(self, reply: yumina.Reply) -> yumina.Outcome | None:
        return None if self._state is None else self._state.apply(reply.effects)

    def _show_events(self, events: list[Any]) -> None:
        if self._session.as_json:
            return
        for event in events:
            if event.kind == "text":
                self._console.write(safe(event.text))
            elif event.kind == "restart":
                self._console.line()
                self._console.heading(phrase("that was reasoning; the story starts here"))
        self._console.write("", flush=True)

    def _to_dict(self, reply: yumina.Reply) -> Json:
        return parse_result(reply, self._apply(reply), self._console.locale)

    def _show(self, reply: yumina.Reply, has_shown_text: bool = False) -> None:
        console = self._console
        if self._session.as_json:
            console.json(self._to_dict(reply))
            return
        console.line("" if has_shown_text else safe(reply.text))
        outcome = self._apply(reply)
        if reply.reasoning:
            console.heading(phrase("reasoning"))
            console.line(console.style(safe(reply.reasoning), dim=True))
        if reply.effects:
            console.heading(phrase("effects"))
            show_effects(console, reply.effects)
        if outcome and outcome.changes:
            console.heading(phrase("changes"))
            show_changes(console, outcome.changes)
        if found := reply.diagnostics + (outcome.diagnostics if outcome else ()):
            console.line()
            show_diagnostics(console, found, reply.source, name_of(self._file))
