"""What the model is told about the state: what its variables are, and how to change them."""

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


class GuideOptions(NamedTuple):
    """What a guide teaches: a `style` of writes, and the `speakers` of whom a reply names one.

    One that `is_for_extraction` is read by a second model, which writes no story.
    """

    style: WriteStyle = "brackets"
    speakers: tuple[str, ...] = ()
    is_for_extraction: bool = False


USUAL_LESSON = GuideOptions()


def directive_guide(
    world: World, view: View, rules: Rules, lesson: GuideOptions = USUAL_LESSON
) -> str:
    lines = _Guide(world, view, rules, lesson).lines()
    return "\n".join(translate(line, world.locale) for line in lines)


class _Guide:
    def __init__(self, world: World, view: View, rules: Rules, lesson: GuideOptions) -> None:
        self._world, self._view, self._rules, self._lesson = world, view, rules, lesson
        self._style, self._table = STYLES[lesson.style], world.reply_table
        self._members = MemberLines(world.locale)

    def lines(self) -> Iterator[str]:
        yield from self._of_variables()
        yield from self._of_speakers()
        if self._lesson.style != "none":
            yield from self._of_tracks()
            yield from self._of_pictures()
        if self._lesson.style in ("brackets", "patch", "status"):
            yield from _of_extensions(self._world)

    def _spell(self, given: Sequence[Effect]) -> str:
        return self._style.spell(given, self._table)

    def _of_variables(self) -> Iterator[str]:
        visible, lesson = [self._world.variables[id] for id in self._rules], self._lesson
        writable = [variable for variable in visible if variable.takes_replies]
        if lesson.is_for_extraction:
            yield phrase("You keep the records of a story game. These are its variables:")
        elif writable or lesson.style == "object":
            yield self._style.opening
        yield from self._listed(writable)
        if lesson.style == "status":
            yield from self._status_block([each for each in writable if each.type != "json"])
            writable = [each for each in writable if each.type == "json"]
        if writable and lesson.style != "none":
            yield from self._operations(writable)
        if read_only := [variable for variable in visible if not variable.takes_replies]:
            yield phrase("The game sets these variables itself. Follow them, but never write them:")
            yield from self._listed(read_only)

    def _listed(self, variables: list[Variable]) -> Iterator[str]:
        for variable in variables:
            schema, name = variable.model_schema, variable.name
            facts = [variable.type, *facts_of(schema), *_steps(variable)]
            about = " ".join((self._rules[variable.id] or "").split()) or variable.description
            about = about or " ".join(schema.description.split())
            label = variable.id if name == variable.id else f"{variable.id} ({name})"
            line = ", ".join([label, *(translate(fact, self._world.locale) for fact in facts)])
            yield f"- {line}. {about}" if about else f"- {line}"
            yield from self._members.of(schema, variable.id)

    def _status_block(self, variables: list[Variable]) -> Iterator[str]:
        if variables and (tag := self._world.status_tag):
            yield phrase("End each reply with this block, and give each value as it then is:")
            yield f"<{tag}>{' | '.join(f'{each.id}: …' for each in variables)}</{tag}>"

    def _operations(self, variables: list[Variable]) -> Iterator[str]:
        style, used = self._style, {variable.type for variable in variables}
        numeric = self._view.schema.names.keys_of_numbers
        used |= {"number" for variable in variables if numeric[variable.id]}
        forms = ", ".join(form for kind, form in style.forms.items() if kind in used)
        yield style.operations(", ".join(dict.fromkeys(forms.split(", "))))
        if self._lesson.is_for_extraction:  # its examples follow as turns
            yield phrase("For each turn, write only what that turn changed, and nothing else.")
        elif examples := list(self._examples(variables)):
            yield style.examples
            if self._lesson.style in ("brackets", "status"):
                yield from map(self._spell, examples)
            else:
                yield self._spell([write for writes in examples for write in writes])

    def _examples(self, variables: list[Variable]) -> Iterator[list[effects.Update]]:
        """Some writes for each kind of variable."""
        shown = set[object]()
        for variable in variables:
            kind = variable.type, type(variable.default) if variable.type == "json" else None
            if kind in shown or (rule := self._rules[variable.id]) is None:
                continue
            writes = examples_for(variable, rule, self._world.settings.variables_to_ai == "all")
            if spell_path((variable.id,)) is None:
                writes = [_as_patch(write) for write in writes if type(write) is not effects.Delete]
            if writes:
                shown.add(kind)
                yield writes

    def _of_speakers(self) -> Iterator[str]:
        if not (speakers := self._lesson.speakers) or self._lesson.is_for_extraction:
            return
        names = ", ".join(speakers)
        if self._lesson.style == "object":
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

    def _of_tracks(self) -> Iterator[str]:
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

    def _of_pictures(self) -> Iterator[str]:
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


def _steps(variable: Variable) -> Iterator[str]:
    for sign, step in (("+", variable.delta_up), ("-", variable.delta_down)):
        if step is not None and variable.type == "number" and variable.takes_replies:
            yield phrase("at most {step} in a turn", step=f"{sign}{abs(step)}")


def _as_patch(write: effects.Update) -> effects.Update:
    return effects.Insert((*write.path, "-"), write.value) if type(write) is effects.Push else write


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
