"""What the model is told about the state: what its variables are, and how to change them."""

from collections.abc import Iterator, Mapping

from yumina.prompt.examples import examples_for
from yumina.prompt.shapes import MemberLines, facts_of
from yumina.reply.nodes import Clause, Directive, Operator, Unquoted, VariablePath, block_source
from yumina.reply.operations import Operation
from yumina.reply.printer import spell_effects, spell_path
from yumina.reply.table import ReplyTable
from yumina.reply.tags import Tag
from yumina.snippets.sentences import example_of
from yumina.state import effects
from yumina.state.declarations import Variable
from yumina.syntax.messages import phrase, translate
from yumina.world.visibility import View
from yumina.world.world import World

_OPERANDS = {
    "NUMBER": "2",
    "STRING": '"…"',
    "TEXT": "…",
    "BOOLEAN": "true",
    "OBJECT": "{…}",
    "ARRAY": "[…]",
}

Rules = Mapping[str, str | None]
"""The rendered rules of each variable that the model may see, or `None` if they are told apart."""


def directive_guide(world: World, view: View, rules: Rules) -> str:
    lines = [*_of_variables(world, rules), *_of_tracks(world, view), *_of_extensions(world)]
    return "\n".join(translate(line, world.locale) for line in lines)


def _of_variables(world: World, rules: Rules) -> Iterator[str]:
    visible, members = [world.variables[id] for id in rules], MemberLines(world.locale)
    if writable := [variable for variable in visible if variable.takes_replies]:
        yield phrase(
            "When the story changes the game's state, end your reply with one directive for "
            "each change, in square brackets. The player does not see them. "
            "These are the variables:"
        )
        yield from _listed(writable, rules, members, world.locale)
        yield phrase(
            "A directive is a variable's id, a colon, and one of these operations: {forms}.",
            forms=_forms(writable),
        )
        if examples := list(_examples(world, writable, rules)):
            yield phrase("Write directives like these, and only for what has really changed:")
            yield from examples
    if read_only := [variable for variable in visible if not variable.takes_replies]:
        yield phrase("The game sets these variables itself. Follow them, but never write them:")
        yield from _listed(read_only, rules, members, world.locale)


def _listed(
    variables: list[Variable], rules: Rules, members: MemberLines, locale: str
) -> Iterator[str]:
    for variable in variables:
        schema, name = variable.model_schema, variable.name
        facts = [variable.type, *facts_of(schema), *_steps(variable)]
        about = " ".join((rules[variable.id] or "").split()) or variable.description
        about = about or " ".join(schema.description.split())
        label = variable.id if name == variable.id else f"{variable.id} ({name})"
        line = ", ".join([label, *(translate(fact, locale) for fact in facts)])
        yield f"- {line}. {about}" if about else f"- {line}"
        yield from members.of(schema, variable.id)


def _steps(variable: Variable) -> Iterator[str]:
    for sign, step in (("+", variable.delta_up), ("-", variable.delta_down)):
        if step is not None and variable.type == "number" and variable.takes_replies:
            yield phrase("at most {step} in a turn", step=f"{sign}{abs(step)}")


def _forms(variables: list[Variable]) -> str:
    forms = {
        "number": "+5, -5, set 5",
        "string": 'set "…"',
        "boolean": "set true, set false",
        "json": 'push "…", delete "…", merge {"…": …}',
    }
    used = {variable.type for variable in variables}
    return ", ".join(form for kind, form in forms.items() if kind in used)


def _examples(world: World, variables: list[Variable], rules: Rules) -> Iterator[str]:
    """A line for each kind of variable."""
    table, shown = world.reply_table, set[object]()
    for variable in variables:
        kind = variable.type, type(variable.default) if variable.type == "json" else None
        if kind in shown or (rule := rules[variable.id]) is None:
            continue
        writes = examples_for(variable, rule, world.settings.variables_to_ai == "all")
        if spell_path((variable.id,)) is None:
            writes = [_as_patch(write) for write in writes if type(write) is not effects.Delete]
        if writes:
            shown.add(kind)
            yield " ".join(spell_effects(writes, table))


def _as_patch(write: effects.Update) -> effects.Update:
    return effects.Insert((*write.path, "-"), write.value) if type(write) is effects.Push else write


def _of_tracks(world: World, view: View) -> Iterator[str]:
    if tracks := list(view.tracks.values()):
        listed = ", ".join(f"{track.id} ({track.name}, {track.type})" for track in tracks)
        yield phrase("You can also play these tracks: {tracks}. Write:", tracks=listed)
        first = tracks[0].id
        audio = (
            effects.PlayAudio(first),
            effects.CrossfadeAudio(tracks[-1].id, 2),
            effects.SetVolume(first, 0.5),
            effects.StopAudio(first),
        )
        yield " ".join(spell_effects(audio, world.reply_table))


def _of_extensions(world: World) -> Iterator[str]:
    """An example of each addition that has a `help`, made from its grammar."""
    language, table = world.language, world.reply_table
    lines = [(_example(table, each), each.help) for each in language.operations if each.help]
    for form in (each for each in (*language.tags, *language.statements) if each.help):
        text = form.enclose(example_of(form.snippet))
        lines.append((text if isinstance(form, Tag) else block_source(text), form.help))
    lines += [(shape.taught_as, shape.help) for shape in language.shapes if shape.help]
    if lines:
        yield phrase("You can also write these, with your own names and values:")
        yield from (
            f"- {text} {' '.join(translate(help, world.locale).split())}" for text, help in lines
        )


def _example(table: ReplyTable, operation: Operation) -> str:
    if "OWN" in operation.kinds:
        operand = example_of(table.operand_snippet(operation, table.syntax))[:-1]
    else:
        operand = next((text for kind, text in _OPERANDS.items() if kind in operation.kinds), "")
    clause = Clause(
        VariablePath(("id",)), Operator(operation.word), Unquoted(operand) if operand else None
    )
    return Directive((clause,)).to_source()
