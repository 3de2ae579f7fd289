"""Trying one reply, template or condition, apart from the game."""

from collections.abc import Sequence
from typing import Any, Literal

import attrs

from yumina.chat.session import Chat
from yumina.check.checker import check_condition, check_file, check_template
from yumina.injection.entries import Explanation, InjectionEntry
from yumina.injection.library import InjectionLibrary
from yumina.injection.library_file import ENTRIES
from yumina.injection.parser import parse_condition
from yumina.reply.parse import parse_reply, parse_reply_tree
from yumina.state.changes import Change
from yumina.state.effects import Effect
from yumina.syntax.diagnostics import Diagnostic, YuminaError, has_errors, in_source_order
from yumina.syntax.literals import write_json
from yumina.syntax.messages import phrase, translate
from yumina.syntax.nodes import Node
from yumina.template.compile import compile_template
from yumina.template.context import Context, Message
from yumina.template.parser import parse_template
from yumina.world.world import World

TrialKind = Literal["reply", "template", "condition"]


@attrs.define
class Sample:
    """A reply, template or condition that the author is trying.

    `mode` is a template's dialect or a condition's type. A condition searches the `message`.
    """

    text: str
    mode: Any = None
    message: str = ""


@attrs.frozen
class TrialResult:
    """What trying a sample gave.

    `text` is `None` if the faults leave no result.
    """

    diagnostics: Sequence[Diagnostic]
    tree: Node | None = None
    text: str | None = None
    reasoning: str = ""
    effects: Sequence[Effect] = ()
    changes: Sequence[Change] = ()
    explanation: Explanation | None = None


def try_reply(sample: Sample, chat: Chat) -> TrialResult:
    world = chat.world
    reply = parse_reply(sample.text, world)
    return TrialResult(
        check_file(sample.text, "reply", world),
        parse_reply_tree(sample.text, world),
        reply.text,
        reply.reasoning,
        reply.effects,
        world.initial_state().apply(reply.effects).changes,
    )


def try_template(sample: Sample, chat: Chat) -> TrialResult:
    language, text, in_play = chat.world.language, None, list[Diagnostic]()
    found = check_template(sample.text, sample.mode, chat.world)
    try:
        template = compile_template(sample.text, sample.mode, language=language)
        text = template.render(chat.context(), in_play.append)
    except YuminaError as error:
        in_play += error.diagnostics
    marked = {each.span for each in found}
    found += (each for each in in_play if each.span not in marked)
    return TrialResult(in_source_order(found), parse_template(sample.text, language=language), text)


def try_condition(sample: Sample, chat: Chat) -> TrialResult:
    language, tree = chat.world.language, None
    found = check_condition(sample.text, sample.mode, language=language)
    if has_errors(found):
        return TrialResult(found)
    if sample.mode == "plainText":
        tree = parse_condition(sample.text, language=language)
    entry = InjectionEntry("-", "-", condition_type=sample.mode, condition=sample.text)
    source = write_json({"version": 1, ENTRIES: [entry.to_dict()]})
    context = Context(messages=[Message("user", sample.message)])
    [explanation] = InjectionLibrary.from_json(source, language).explain(context, lambda _: None)
    return TrialResult(found, tree, sample.message, explanation=explanation)


def run_trial(kind: TrialKind, sample: Sample, chat: Chat) -> TrialResult:
    trials = {"reply": try_reply, "template": try_template, "condition": try_condition}
    try:
        return trials[kind](sample, chat)
    except YuminaError as error:
        return TrialResult([attrs.evolve(each, span=None) for each in error.diagnostics])


def first_samples(world: World, locale: str) -> dict[TrialKind, Sample]:
    """Something to start from, which uses one of the world's own numbers if it has any."""
    numbers = (v.id for v in world.variables.values() if v.type == "number" and v.takes_replies)
    reply = translate(phrase("The stairs are wet, and you slip on the last one."), locale)
    template = translate(phrase("{{{{char}}}} looks at {{{{user}}}}."), locale)
    if id := next((id for id in numbers if id.isidentifier()), None):
        reply += f"\n[{id}: -5]"
        high, low = (translate(each, locale) for each in (phrase("All is well."), phrase("Hurry!")))
        template += f"\n{{{{if {id} > 50}}}}\n{high}\n{{{{else}}}}\n{low}\n{{{{/if}}}}"
    condition = translate(phrase("(wind | rain) & !sunny"), locale)
    message = translate(phrase("We walk to the pier in the rain."), locale)
    return {
        "reply": Sample(reply),
        "template": Sample(template, "entry"),
        "condition": Sample(condition, "plainText", message),
    }
