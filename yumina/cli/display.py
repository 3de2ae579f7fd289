"""Showing effects, changes, states, prompts and trees."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import yumina
from yumina.cli.terminal import Console, safe, safe_json, safe_line
from yumina.files.values import Value, thaw
from yumina.state.values import to_literal
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import Node, field_names

_MARKS = {
    "changed": ("~", "yellow"),
    "added": ("+", "green"),
    "removed": ("-", "red"),
    "appended": ("+", "green"),
}


def _literal(value: Value) -> str:
    return safe_line(to_literal(value))


def show_changes(terminal: Console, changes: Iterable[yumina.Change]) -> None:
    for change in changes:
        old, new = _literal(change.old), _literal(change.new)
        detail = {"changed": f"{old} → {new}", "added": new, "removed": old, "appended": f"…{new}"}
        mark, colour = _MARKS[change.kind]
        text = f"  {mark} {safe_line('.'.join(change.path))}: {detail[change.kind]}"
        causes = [change.rule or terminal.say(phrase("formula"))] * (change.by == "rule")
        causes += [terminal.say(phrase("at its limit"))] * change.clamped
        note = terminal.style(f"  ({safe_line(', '.join(causes))})", dim=True) if causes else ""
        terminal.line(terminal.style(text, fg=colour) + note)


def show_rules(terminal: Console, turn: yumina.Turn) -> None:
    if turn.fired:
        fired = terminal.say(phrase("rules fired: {ids}", ids=safe_line(", ".join(turn.fired))))
        terminal.line(terminal.style(f"  » {fired}", fg="blue"))
    for notice in turn.notices:
        text = f"  ! {safe_line(notice.text)} ({notice.style})"
        terminal.line(terminal.style(text, bold=True))


def show_effects(terminal: Console, effects: Iterable[yumina.Effect]) -> None:
    for effect in effects:
        fields = effect.to_dict()
        op, _ = fields.pop("op"), fields.pop("span", None)
        words = ["♪", fields.pop("action"), fields.pop("track")] if op == "audio" else ["•", op]
        words += [".".join(fields.pop("path"))] if isinstance(fields.get("path"), list) else []
        words += [to_literal(fields.pop("value"))] if "value" in fields else []
        words += (f"{name}={to_literal(value)}" for name, value in fields.items())
        terminal.line(terminal.style("  " + safe_line(" ".join(words)), fg="magenta"))


def show_state(terminal: Console, state: yumina.State) -> None:
    terminal.heading(phrase("state after {count} turn(s)", count=state.turn_count))
    for id, value in state.variables.items():
        terminal.line(f"  {safe_line(id)}: {_literal(value)}")
    for id, playing in state.audio.playing.items():
        tracks = safe_line(" → ".join([id, *playing.chain]))
        terminal.line(terminal.style(f"  ♪ {tracks} ({playing.volume:.0%})", fg="magenta"))


def show_prompt(terminal: Console, prompt: Iterable[Mapping[str, str]]) -> None:
    terminal.heading(phrase("next prompt"))
    for message in prompt:
        terminal.line(terminal.style(f"[{message['role']}]", dim=True))
        terminal.line(safe(message["content"]))


def show_tree(terminal: Console, node: Node, depth: int = 0) -> None:
    values = (getattr(node, name) for name in field_names(type(node)) if name != "written")
    children = node.children()
    leaves = (v for v in values if not isinstance(v, Node) and (not children or isinstance(v, str)))
    detail = " ".join(safe_json(thaw(leaf)) for leaf in leaves)
    place = terminal.style(f"{node.start}..{node.end}", dim=True)
    name = terminal.style(type(node).__name__, bold=True)
    terminal.line(f"{'  ' * depth}{name} {place} {detail}".rstrip())
    for child in children:
        show_tree(terminal, child, depth + 1)
