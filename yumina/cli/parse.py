"""`yumina parse`"""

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
    if ast + stream + jsonl > 1:
        raise click.UsageError("choose one of --ast, --stream and --jsonl")
    world = session.world(world_path or None)
    options = {"world": world, "language": session.language, "in_reasoning": in_reasoning}
    parser = _ReplyCommand(session, file, options)
    (parser.tree if ast else parser.live if stream else parser.log if jsonl else parser.whole)()


class _ReplyCommand:
    def __init__(self, session: Session, file: str, options: dict[str, Any]) -> None:
        self._session, self._terminal = session, session.terminal
        self._file, self._options = file, options
        self._state = options["world"] and options["world"].initial_state()

    def _parse(self, text: str) -> yumina.Reply:
        return yumina.parse_reply(text, **self._options)

    def whole(self) -> None:
        self._show(self._session.load(self._file, self._parse))

    def tree(self) -> None:
        reply = self._session.load(self._file, self._parse)
        tree = yumina.parse_reply_tree(reply.source, **self._options)
        if self._session.as_json:
            self._terminal.json(self._to_dict(reply) | {"ast": tree_result(tree)})
        else:
            show_tree(self._terminal, tree)
            show_diagnostics(self._terminal, reply.diagnostics, reply.source, name_of(self._file))

    def live(self) -> None:
        stream = yumina.ReplyStream(**self._options)
        with open_input(self._file) as file:
            for chunk in decode_chunks(file):
                self._show_events(stream.feed(chunk))
        self._show_events(stream.close())
        self._show(stream.reply, has_shown_text=True)

    def _show_events(self, events: list[Any]) -> None:
        for event in () if self._session.as_json else events:
            if event.kind == "text":
                self._terminal.write(safe(event.text))
            elif event.kind == "restart":
                self._terminal.line()
                self._terminal.heading(phrase("that was reasoning; the story starts here"))
        self._terminal.write("", flush=True)

    def _to_dict(self, reply: yumina.Reply) -> Json:
        outcome = self._state and self._state.apply(reply.effects)
        return parse_result(reply, outcome, self._terminal.locale)

    def _show(self, reply: yumina.Reply, has_shown_text: bool = False) -> None:
        terminal = self._terminal
        if self._session.as_json:
            terminal.json(self._to_dict(reply))
            return
        terminal.line("" if has_shown_text else safe(reply.text))
        outcome = self._state and self._state.apply(reply.effects)
        if reply.reasoning:
            terminal.heading(phrase("reasoning"))
            terminal.line(terminal.style(safe(reply.reasoning), dim=True))
        if reply.effects:
            terminal.heading(phrase("effects"))
            show_effects(terminal, reply.effects)
        if outcome and outcome.changes:
            terminal.heading(phrase("changes"))
            show_changes(terminal, outcome.changes)
        if found := reply.diagnostics + (outcome.diagnostics if outcome else ()):
            terminal.line()
            show_diagnostics(terminal, found, reply.source, name_of(self._file))

    def log(self) -> None:
        from yumina.cli.log import parse_log

        parse_log(self._session, self._file, lambda text: self._to_dict(self._parse(text)))
