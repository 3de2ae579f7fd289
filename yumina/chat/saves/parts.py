"""Writing and reading a reply's parts, which `chat/parts.py` defines, in a save or a record."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from yumina.chat.parts import Answer, Attachment, Continuation, Correction, Fix, Part
from yumina.chat.saves.values import (
    EffectCodec,
    read_diagnostics,
    read_span,
    read_spans,
    write_diagnostics,
)
from yumina.chat.turns import Utterance
from yumina.files.fields import Fields
from yumina.reply.parse import outline_of, parse_reply
from yumina.state.effects import Effect, unplaced
from yumina.syntax import codes
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span
from yumina.world.world import World

EffectReader = Callable[[Fields, str], Sequence[Effect]]
"""Reads the `effects` of an object, given the text that they came from."""


def without_blanks(optional: dict[str, Any]) -> dict[str, Any]:
    """The members whose values are not empty, zero, false or `None`. A save omits the rest."""
    return {key: value for key, value in optional.items() if value}


def write_part(part: Part, codec: EffectCodec) -> dict[str, Any]:
    """The JSON of one part. Its `kind` is the name of its class."""
    members: dict[str, Any]
    match part:
        case Answer(source, in_reasoning, reasoning):
            members = {"source": source, "inReasoning": in_reasoning, "reasoning": reasoning}
        case Continuation(kept, source, reasoning):
            members = {"kept": kept, "source": source, "reasoning": reasoning}
        case Correction():
            members = {
                "fixes": [_write_fix(fix, codec) for fix in part.fixes],
                "settled": [span.to_list() for span in part.settled],
                "replaced": [span.to_list() for span in part.replaced],
                "faults": write_diagnostics(part.notes),
                "asked": part.asked,
            }
        case Attachment(effects, faults, source):
            written = list(codec.write(effects))
            members = {"effects": written, "faults": write_diagnostics(faults), "source": source}
    return {"kind": type(part).__name__.lower(), **without_blanks(members)}


def _write_fix(fix: Fix, codec: EffectCodec) -> dict[str, Any]:
    place = {"span": fix.place.to_list()} if fix.place else {}
    return {"source": fix.source, "effects": list(codec.write([fix.effect])), **place}


def read_parts(turn: Fields, read_effects: EffectReader) -> tuple[Part, ...]:
    """The `parts` of a stored reply. Faults are reported to `turn`."""
    parts = tuple(_read_part(fields, read_effects) for fields in turn.objects("parts"))
    if parts and not isinstance(parts[0], Answer):
        turn.fault("parts", phrase("a reply's first part must be its answer"))
    return parts


def _read_part(fields: Fields, read_effects: EffectReader) -> Part:
    fields.require("kind")
    kind = fields.choice("kind", ("answer", "continuation", "correction", "attachment"), "answer")
    source, reasoning = fields.string("source"), fields.string("reasoning")
    if kind == "answer":
        return Answer(source, fields.boolean("inReasoning", False), reasoning)
    if kind == "continuation":
        return Continuation(fields.whole("kept", 0, least=0), source, reasoning)
    faults = read_diagnostics(fields, "faults")
    if kind == "attachment":
        return Attachment(tuple(map(unplaced, read_effects(fields, source))), faults, source)
    fixes = (
        Fix(unplaced(effect), fix.string("source"), read_span(fix))
        for fix in fields.objects("fixes")
        for effect in read_effects(fix, fix.string("source"))
    )
    settled, replaced = read_spans(fields, "settled"), read_spans(fields, "replaced")
    return Correction(tuple(fixes), settled, replaced, faults, fields.whole("asked", 0, least=0))


def infer_parts(utterance: Utterance, amended_at: int, world: World) -> tuple[Part, ...]:
    """Work out the parts of a reply of format 1 or 2, which stored only its source and outcome.

    `amended_at` is the offset at which its corrections start, or 0. A plain answer gets no parts.
    """
    has_skipped = any(fault.code == codes.SKIPPED_DIRECTIVE for fault in utterance.reading_faults)
    may_be_thinking = bool(utterance.reasoning and utterance.source) and not utterance.text
    if not (amended_at or has_skipped or may_be_thinking):
        return ()
    source = utterance.source[: amended_at - 1] if amended_at else utterance.source
    story = parse_reply(source, world)
    if may_be_thinking and story.text:
        story = parse_reply(source, world, in_reasoning=True)
    answer = Answer(
        source, story.in_reasoning, utterance.reasoning.removesuffix(story.reasoning).strip()
    )
    if not (amended_at or has_skipped):
        return (answer,) if story.in_reasoning else ()

    # A fault or an effect that the story gives, and that the turn lacks, was corrected.
    outline = outline_of(source, world, in_reasoning=story.in_reasoning)
    fault_spans = {fault.span for fault in utterance.reading_faults}
    effect_spans = {effect.span for effect in utterance.effects}
    gone = [each.span for each in story.diagnostics if each.span and each.span not in fault_spans]
    replaced = [each.span for each in story.effects if each.span and each.span not in effect_spans]
    correction = Correction(
        fixes=tuple(_fixes_in(utterance, len(source))),
        settled=tuple(map(outline.extent_of, gone)),
        replaced=tuple(replaced),
        notes=tuple(
            each for each in utterance.reading_faults if each.code == codes.SKIPPED_DIRECTIVE
        ),
        asked=len(source) if amended_at else 0,
    )
    return answer, correction


def _fixes_in(utterance: Utterance, story_end: int) -> Iterator[Fix]:
    """A fix for each effect that is written after the story, in the order of their lines.

    Its place is that of the next effect of the story in the turn's list, since it applied before
    that.
    """
    fixes: list[tuple[Span, Fix]] = []
    following = None
    for effect in reversed(utterance.effects):
        span = effect.span
        if span is None:
            continue
        if span.start <= story_end:
            following = span
        else:
            line = utterance.source[span.start : span.end]
            fixes.append((span, Fix(unplaced(effect), line, following)))
    return (fix for _, fix in sorted(fixes, key=lambda pair: pair[0]))
