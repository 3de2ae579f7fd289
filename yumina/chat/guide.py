"""What the model is told about the state: how to change it, and what it holds."""

from collections.abc import Callable, Iterator

from yumina.reply.printing import print_effect, spell_path
from yumina.state import effects
from yumina.state.paths import Path
from yumina.state.schema import Variable
from yumina.state.state import State
from yumina.state.values import Value, is_number, to_literal
from yumina.syntax.literals import write_json
from yumina.syntax.messages import phrase, translate
from yumina.world.world import World

_LONGEST_EXAMPLE = 80


def directive_guide(world: World, rules_of: Callable[[int, Variable], str]) -> str:
    """Its examples use real ids, since models copy placeholders literally."""
    writable = [(n, v) for n, v in enumerate(world.schema.variables) if v.is_writable]
    lines: list[str] = []

    def say(message: str) -> None:
        lines.append(translate(message, world.locale))

    if writable:
        say(
            phrase(
                "When the story changes the game's state, end your reply with one directive for "
                "each change, in square brackets. The player does not see them. "
                "These are the variables:"
            )
        )
        shown: set[tuple[str, type]] = set()
        for index, variable in writable:
            name = f" ({variable.name})" if variable.name != variable.id else ""
            rules = " ".join(rules_of(index, variable).split()) or variable.description
            lines.append(
                f"- {variable.id}{name}, {_type_of(variable)}" + (f". {rules}" if rules else "")
            )
        say(phrase("Write directives like these, and only for what has really changed:"))
        for _, variable in writable:
            kind = variable.type, type(variable.default) if variable.type == "json" else object
            if kind not in shown:
                shown.add(kind)
                examples = _examples(
                    variable, spell_path((variable.id,), world.reply_table) is None
                )
                lines.append(" ".join(print_effect(each, world.reply_table) for each in examples))
    if tracks := world.schema.tracks:
        listed = ", ".join(f"{track.id} ({track.name}, {track.type})" for track in tracks)
        say(phrase("You can also play these tracks: {tracks}. Write:", tracks=listed))
        first = tracks[0].id
        audio = (
            effects.PlayAudio(first),
            effects.CrossfadeAudio(tracks[-1].id, 2),
            effects.SetVolume(first, 0.5),
            effects.StopAudio(first),
        )
        lines.append(" ".join(print_effect(effect, world.reply_table) for effect in audio))
    return "\n".join(lines)


def _type_of(variable: Variable) -> str:
    bounds = [
        f"{sign} {bound}"
        for sign, bound in (("≥", variable.minimum), ("≤", variable.maximum))
        if bound is not None
    ]
    return ", ".join([variable.type, *bounds] if variable.type == "number" else [variable.type])


def _examples(variable: Variable, needs_patch: bool) -> Iterator[effects.Effect]:
    id, default = variable.id, variable.default
    if variable.type == "number":
        yield from (effects.Add(id, 5), effects.Subtract(id, 1), effects.Set(id, default))
    elif variable.type == "boolean":
        yield effects.Set(id, variable.once_true or not default)
    elif isinstance(default, list):
        item = default[0] if default and len(to_literal(default[0])) < _LONGEST_EXAMPLE else "…"
        yield effects.Insert((id, "-"), item) if needs_patch else effects.Push(id, item)
    elif isinstance(default, dict):
        path, value = next(_leaves((id,), default), ((id, "note"), "…"))
        yield effects.Add(path, 1) if is_number(value) else effects.Set(path, value)
    else:
        yield effects.Set(
            id, default if default and len(to_literal(default)) < _LONGEST_EXAMPLE else "…"
        )


def _leaves(path: Path, value: Value) -> Iterator[tuple[Path, Value]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves((*path, key), item)
    elif len(to_literal(value)) < _LONGEST_EXAMPLE:
        yield path, value


def state_block(state: State) -> str:
    """The values that the model may see. `<` is escaped, so no value can close the block."""
    shown = (
        [variable.id for variable in state.schema.variables if not variable.is_hidden]
        if state.schema
        else []
    )
    lines = (f"{write_json(id)[1:-1]}: {write_json(state.variables[id])}" for id in shown)
    return (
        "<game-state>\n" + "\n".join(lines).replace("<", "\\u003c") + "\n</game-state>"
        if shown
        else ""
    )
