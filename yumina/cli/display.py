"""Printing the library's results for a person: effects, changes, states, prompts and trees."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import yumina
from yumina.cli.terminal import Console, safe, safe_json, safe_line
from yumina.files.values import Value, thaw
from yumina.state.values import to_literal
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import Node, field_names

# The mark and the colour for each kind of change.
_MARKS = {
    "changed": ("~", "yellow"),
    "added": ("+", "green"),
    "removed": ("-", "red"),
    "appended": ("+", "green"),
}


def _literal(value: Value) -> str:
    return safe_line(to_literal(value))


def show_changes(console: Console, changes: Iterable[yumina.Change]) -> None:
    """Print a line for each change to a variable, such as `~ hp: 10 → 5`."""
    for change in changes:
        old, new = _literal(change.old), _literal(change.new)
        detail = {"changed": f"{old} → {new}", "added": new, "removed": old, "appended": f"…{new}"}
        mark, colour = _MARKS[change.kind]
        text = f"  {mark} {safe_line('.'.join(change.path))}: {detail[change.kind]}"
        causes = []
        if change.by == "rule":  # a formula's change counts as a rule's, but names none
            causes.append(change.rule or console.say(phrase("formula")))
        if change.clamped:
            causes.append(console.say(phrase("at its limit")))
        note = console.style(f"  ({safe_line(', '.join(causes))})", dim=True) if causes else ""
        console.line(console.style(text, fg=colour) + note)


def show_rules(console: Console, turn: yumina.Turn) -> None:
    """Print the ids of the rules that fired in a turn, and their notices."""
    if turn.fired:
        fired = console.say(phrase("rules fired: {ids}", ids=safe_line(", ".join(turn.fired))))
        console.line(console.style(f"  » {fired}", fg="blue"))
    for notice in turn.notices:
        text = f"  ! {safe_line(notice.text)} ({notice.style})"
        console.line(console.style(text, bold=True))


def show_effects(console: Console, effects: Iterable[yumina.Effect]) -> None:
    """Print a line for each effect: its operation, path and value, and then any other fields."""
    for effect in effects:
        fields = effect.to_dict()
        fields.pop("span", None)
        op = fields.pop("op")
        words = ["♪", fields.pop("action"), fields.pop("track")] if op == "audio" else ["•", op]
        if isinstance(fields.get("path"), list):
            words.append(".".join(fields.pop("path")))
        if "value" in fields:
            words.append(to_literal(fields.pop("value")))
        words += (f"{name}={to_literal(value)}" for name, value in fields.items())
        console.line(console.style("  " + safe_line(" ".join(words)), fg="magenta"))


def show_state(console: Console, state: yumina.State) -> None:
    """Print every variable's value, and the audio that is playing."""
    console.heading(phrase("state after {count} turn(s)", count=state.turn_count))
    for id, value in state.variables.items():
        console.line(f"  {safe_line(id)}: {_literal(value)}")
    for id, playing in state.audio.playing.items():
        tracks = safe_line(" → ".join([id, *playing.chain]))
        console.line(console.style(f"  ♪ {tracks} ({playing.volume:.0%})", fg="magenta"))


def show_prompt(console: Console, prompt: Iterable[Mapping[str, str]]) -> None:
    """Print each message of a prompt under its role."""
    console.heading(phrase("next prompt"))
    for message in prompt:
        console.line(console.style(f"[{message['role']}]", dim=True))
        console.line(safe(message["content"]))


def show_tree(console: Console, node: Node, depth: int = 0) -> None:
    """Print a syntax tree, with an indented line for each node: its class, span and values."""
    values = (getattr(node, name) for name in field_names(type(node)) if name != "written")
    children = node.children()
    if children:  # they get their own lines, so leave out any field that might hold them
        leaves = [value for value in values if isinstance(value, str)]
    else:
        leaves = [value for value in values if not isinstance(value, Node)]
    detail = " ".join(safe_json(thaw(leaf)) for leaf in leaves)
    place = console.style(f"{node.start}..{node.end}", dim=True)
    name = console.style(type(node).__name__, bold=True)
    console.line(f"{'  ' * depth}{name} {place} {detail}".rstrip())
    for child in children:
        show_tree(console, child, depth + 1)
