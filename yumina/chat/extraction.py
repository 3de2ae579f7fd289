"""The messages of `prompt(purpose="extract")`, which asks a second model for a reply's writes.

A small model copies a list of example writes whole. So the request follows worked examples: made-up
turns about the world's own variables, each with its one answer.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

import attrs

from yumina.chat.speakers import escape_headings
from yumina.chat.turns import Turn
from yumina.prompt.examples import examples_for
from yumina.prompt.parts import PromptPart, defused
from yumina.prompt.styles import STYLES
from yumina.state import effects
from yumina.state.values import to_text
from yumina.syntax.messages import phrase, translate
from yumina.world.settings import WriteStyle
from yumina.world.visibility import View
from yumina.world.world import World

_MOST_OF_A_TYPE = 2
_NO_CHANGES = "[No changes]"
_SCENERY = (
    phrase("A door bangs somewhere, and a dog barks twice."),
    phrase("It is soon done. The others go on with their work."),
    phrase("The light is fading, and the air smells of rain."),
)


class _Example(NamedTuple):
    """A made-up turn: the player's `line`, the `story` in answer, and the writes they imply."""

    line: str
    story: str
    writes: Sequence[effects.Update] = ()


def worked_examples(world: World, view: View, style: WriteStyle) -> list[PromptPart]:
    """Rounds of a made-up turn and its writes, to go before the request."""
    parts = []
    for line, story, writes in _examples(world, view):
        answer = STYLES[style].spell(writes, world.reply_table)
        if writes and not answer:
            continue  # the style cannot spell this path
        parts.append(PromptPart("history", "user", _turn_text([line], story, world.locale)))
        parts.append(PromptPart("history", "assistant", defused(answer or _NO_CHANGES)))
    return parts


def _examples(world: World, view: View) -> Iterator[_Example]:
    """A turn for each sample write, turns with no write, and a loss that only the story tells."""
    writes = list(_sample_writes(world, view))
    scenery = cycle(_SCENERY)
    spending = cycle((_uses_up, _pays))
    for number, write in enumerate(writes):
        if number == 1:
            yield _Example(phrase("I look around."), next(scenery))
        line = next(spending)(write) if isinstance(write, effects.Subtract) else _line_for(write)
        yield _Example(line, next(scenery), [write])
    loss = next((write for write in writes if isinstance(write, effects.Subtract)), None)
    if loss is not None:
        story = phrase("Bad luck costs you {amount} {name}.", amount=loss.value, name=_name(loss))
        yield _Example(phrase("I wait."), story, [loss])
    yield _Example(phrase("I ask about the weather."), next(scenery))


def _sample_writes(world: World, view: View) -> Iterator[effects.Update]:
    """A few writes that each kind of variable allows. No two have the same amount."""
    sampled = Counter[object]()  # how many variables of each kind have given writes
    amount = 1
    for variable in view.writable.values():
        kind = variable.type, type(variable.default)
        if sampled[kind] == _MOST_OF_A_TYPE:
            continue
        _, rules = variable.rules
        writes = examples_for(variable, rules, world.settings.variables_to_ai == "all")
        if writes:
            sampled[kind] += 1
        for write in writes:
            amount += 1
            # An author's rules may allow only certain amounts, or only one direction.
            takes_any_amount = isinstance(write, effects.Add | effects.Subtract) and not rules
            if variable.type == "boolean" and not (rules or variable.once_true):
                yield attrs.evolve(write, value=not write.value)
            yield attrs.evolve(write, value=amount) if takes_any_amount else write


def _name(write: effects.Update) -> str:
    return " ".join(write.path).replace("_", " ")


def _uses_up(write: effects.Update) -> str:
    return phrase("I use up {amount} {name}.", amount=write.value, name=_name(write))


def _pays(write: effects.Update) -> str:
    return phrase("I pay {amount} {name} for it.", amount=write.value, name=_name(write))


def _line_for(write: effects.Update) -> str:
    """A line of the player's that implies this write."""
    name, value = _name(write), to_text(write.value)
    match write:
        case effects.Add():
            return phrase("I gain {amount} {name}.", amount=value, name=name)
        case effects.Push():
            return phrase("I take the {item}.", item=value)
        case effects.Delete():
            return phrase("I give the {item} away.", item=value)
        case effects.Set(value=True):
            return phrase("{name}: yes, from now on.", name=name)
        case effects.Set(value=False):
            return phrase("{name}: no, from now on.", name=name)
    return phrase("I go over to {value}.", value=value)


def _turn_text(lines: Sequence[str], story: str, locale: str, *more: str) -> str:
    """One turn as a message. The player's lines come last, since they settle most changes."""
    said = (phrase("The player: {text}", text=line) for line in lines)
    paragraphs = [phrase("The story: {text}", text=story), *said, *more]
    return defused("\n\n".join(translate(each, locale) for each in paragraphs))


def extraction_request(
    answered: Sequence[Turn], reply: Turn, recorded: str, locale: str
) -> PromptPart:
    """The last message: the real reply, and the player's messages that it `answered`.

    `recorded` spells the writes that the reply has made already, which the model is told to omit.
    """
    lines = [
        escape_headings(turn.text, has_heading=False) for turn in answered if turn.role == "user"
    ]
    note = phrase("These are recorded already, so leave them out: {writes}", writes=recorded)
    story = escape_headings(reply.text, has_heading=False)
    notes = [note] if recorded else []
    text = _turn_text(lines, story, locale, *notes)
    return PromptPart("history", "user", text)
