"""The guide: the part of a prompt that lists the variables, and teaches how to change them.

`frame.py` asks for it, and remembers it for as long as the same variables are visible.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from yumina.prompt.examples import examples_for
from yumina.prompt.shapes import MemberLines, facts_of
from yumina.prompt.styles import STYLES
from yumina.reply.nodes import Clause, Directive, Operator, Unquoted, VariablePath, block_source
from yumina.reply.operations import Operation
from yumina.reply.printer import spell_path
from yumina.reply.staging import BACKGROUND, IMAGE, stands_for
from yumina.reply.table import ReplyTable
from yumina.reply.tags import Tag
from yumina.snippets.sentences import example_of
from yumina.state import effects
from yumina.state.declarations import Variable
from yumina.state.effects import Effect
from yumina.state.host_effects import SetBackground, SetSpeaker, ShowImage
from yumina.syntax.messages import phrase, translate
from yumina.world.settings import WriteStyle
from yumina.world.visibility import View
from yumina.world.world import World

_SAMPLE_OPERANDS = {
    "NUMBER": "2",
    "STRING": '"…"',
    "TEXT": "…",
    "BOOLEAN": "true",
    "OBJECT": "{…}",
    "ARRAY": "[…]",
}

_VariableRules = Mapping[str, str | None]
"""The author's rules for each variable that the model may see, rendered, by its id.

They are `None` if they vary from turn to turn, and so are sent in a separate part of the prompt.
"""


class GuideOptions(NamedTuple):
    """What a guide teaches: a `style` of writes, and the `speakers` of whom a reply names one.

    A guide that `is_for_extraction` is read by a second model, which writes changes and no story.
    """

    style: WriteStyle = "brackets"
    speakers: tuple[str, ...] = ()
    is_for_extraction: bool = False


_DEFAULT_OPTIONS = GuideOptions()


def directive_guide(
    world: World, view: View, rules: _VariableRules, options: GuideOptions = _DEFAULT_OPTIONS
) -> str:
    """The text of the guide, in the world's locale, for the variables that `rules` has."""
    lines = _GuideWriter(world, view, rules, options).lines()
    return "\n".join(translate(line, world.locale) for line in lines)


class _GuideWriter:
    """The writer of one guide's lines. They are phrases, which the caller translates."""

    def __init__(
        self, world: World, view: View, rules: _VariableRules, options: GuideOptions
    ) -> None:
        self._world = world
        self._view = view
        self._rules = rules
        self._options = options
        self._style = STYLES[options.style]
        self._table = world.reply_table
        self._members = MemberLines(world.locale)

    def lines(self) -> Iterator[str]:
        yield from self._about_variables()
        yield from self._about_speakers()
        if self._options.style != "none":
            yield from self._about_tracks()
            yield from self._about_pictures()
        if self._options.style in ("brackets", "patch", "status"):
            yield from _about_extensions(self._world)

    def _spell(self, given: Sequence[Effect]) -> str:
        return self._style.spell(given, self._table)

    def _about_variables(self) -> Iterator[str]:
        options = self._options
        visible = [self._world.variables[id] for id in self._rules]
        writable = [variable for variable in visible if variable.takes_replies]
        if options.is_for_extraction:
            yield phrase("You keep the records of a story game. These are its variables:")
        elif writable or options.style == "object":
            yield self._style.opening
        yield from self._variable_lines(writable)
        if options.style == "status":
            yield from self._status_block([each for each in writable if each.type != "json"])
            writable = [each for each in writable if each.type == "json"]
        if writable and options.style != "none":
            yield from self._operations(writable)
        if read_only := [variable for variable in visible if not variable.takes_replies]:
            yield phrase("The game sets these variables itself. Follow them, but never write them:")
            yield from self._variable_lines(read_only)

    def _variable_lines(self, variables: list[Variable]) -> Iterator[str]:
        """A line for each variable, with its limits and rules, and lines for its members."""
        for variable in variables:
            schema, name = variable.model_schema, variable.name
            facts = [variable.type, *facts_of(schema), *_step_limits(variable)]
            rules = " ".join((self._rules[variable.id] or "").split())
            about = rules or variable.description or " ".join(schema.description.split())
            label = variable.id if name == variable.id else f"{variable.id} ({name})"
            line = ", ".join([label, *(translate(fact, self._world.locale) for fact in facts)])
            yield f"- {line}. {about}" if about else f"- {line}"
            yield from self._members.of(schema, variable.id)

    def _status_block(self, variables: list[Variable]) -> Iterator[str]:
        if variables and (tag := self._world.status_tag):
            yield phrase("End each reply with this block, and give each value as it then is:")
            yield f"<{tag}>{' | '.join(f'{each.id}: …' for each in variables)}</{tag}>"

    def _operations(self, variables: list[Variable]) -> Iterator[str]:
        """The lines that name the operations which suit these variables, and give examples."""
        style = self._style
        used = {variable.type for variable in variables}
        keys_of_numbers = self._view.schema.names.keys_of_numbers
        if any(keys_of_numbers[variable.id] for variable in variables):
            used.add("number")  # a json variable holds one
        forms = ", ".join(form for kind, form in style.forms.items() if kind in used)
        distinct_forms = dict.fromkeys(forms.split(", "))
        yield style.operations(", ".join(distinct_forms))
        if self._options.is_for_extraction:  # its examples follow as turns
            yield phrase("For each turn, write only what that turn changed, and nothing else.")
        elif examples := list(self._examples(variables)):
            yield style.examples
            if self._options.style in ("brackets", "status"):
                yield from map(self._spell, examples)
            else:
                yield self._spell([write for writes in examples for write in writes])

    def _examples(self, variables: list[Variable]) -> Iterator[list[effects.Update]]:
        """Example writes for each kind of variable, from the first of that kind that has any."""
        shown = set[object]()
        for variable in variables:
            container = type(variable.default) if variable.type == "json" else None
            kind = (variable.type, container)
            if kind in shown or (rule := self._rules[variable.id]) is None:
                continue
            writes = examples_for(variable, rule, self._world.settings.variables_to_ai == "all")
            if spell_path((variable.id,)) is None:  # no directive can name it, but a patch can
                writes = [_as_patch(write) for write in writes if type(write) is not effects.Delete]
            if writes:
                shown.add(kind)
                yield writes

    def _about_speakers(self) -> Iterator[str]:
        speakers = self._options.speakers
        if not speakers or self._options.is_for_extraction:
            return
        names = ", ".join(speakers)
        if self._options.style == "object":
            yield phrase(
                "Give `speaker` the name of who speaks, which is one of: {names}.", names=names
            )
        else:
            tag = STYLES["brackets"].spell([SetSpeaker(speakers[0])], self._table)
            yield phrase(
                "Begin each reply with who speaks it, as in {tag}. That is one of: {names}.",
                tag=tag,
                names=names,
            )

    def _about_tracks(self) -> Iterator[str]:
        if tracks := list(self._view.tracks.values()):
            listed = ", ".join(f"{track.id} ({track.name}, {track.type})" for track in tracks)
            yield phrase("You can also play these tracks: {tracks}. Write:", tracks=listed)
            first = tracks[0].id
            audio = (
                effects.PlayAudio(first),
                effects.CrossfadeAudio(tracks[-1].id, 2),
                effects.SetVolume(first, 0.5),
                effects.StopAudio(first),
            )
            yield self._spell(audio)

    def _about_pictures(self) -> Iterator[str]:
        images, backgrounds, _ = self._view.schema.staging
        kinds = (
            (IMAGE, images, ShowImage, phrase("When one of these scenes comes, show its picture:")),
            (
                BACKGROUND,
                backgrounds,
                SetBackground,
                phrase("When the story moves to one of these, set its background:"),
            ),
        )
        for name, pictures, effect_class, heading in kinds:
            listed = [picture for picture in pictures if picture.scene.strip()]
            if listed and stands_for(self._table, name):
                yield heading
                yield from (f"- {each.id}: {' '.join(each.scene.split())}" for each in listed)
                yield phrase("Write: {example}", example=self._spell([effect_class(listed[0].id)]))


def _step_limits(variable: Variable) -> Iterator[str]:
    for sign, step in (("+", variable.delta_up), ("-", variable.delta_down)):
        if step is not None and variable.type == "number" and variable.takes_replies:
            yield phrase("at most {step} in a turn", step=f"{sign}{abs(step)}")


def _as_patch(write: effects.Update) -> effects.Update:
    """The same write as a patch spells it, where a push is an insert at the list's end."""
    return effects.Insert((*write.path, "-"), write.value) if type(write) is effects.Push else write


def _about_extensions(world: World) -> Iterator[str]:
    """A line for each addition to the language that has a `help`, with a generated example."""
    language, table = world.language, world.reply_table
    lines = [
        (_example_of_operation(table, each), each.help) for each in language.operations if each.help
    ]
    for form in (each for each in (*language.tags, *language.statements) if each.help):
        text = form.enclose(example_of(form.snippet))
        lines.append((text if isinstance(form, Tag) else block_source(text), form.help))
    lines += [(shape.taught_as, shape.help) for shape in language.shapes if shape.help]
    if lines:
        yield phrase("You can also write these, with your own names and values:")
        yield from (
            f"- {text} {' '.join(translate(help, world.locale).split())}" for text, help in lines
        )


def _example_of_operation(table: ReplyTable, operation: Operation) -> str:
    if "OWN" in operation.kinds:
        # The operand has a grammar of its own, whose example ends in the directive's bracket.
        operand = example_of(table.operand_snippet(operation, table.syntax))[:-1]
    else:
        operand = next(
            (text for kind, text in _SAMPLE_OPERANDS.items() if kind in operation.kinds), ""
        )
    clause = Clause(
        VariablePath(("id",)), Operator(operation.word), Unquoted(operand) if operand else None
    )
    return Directive((clause,)).to_source()
