"""The parts of a reply in a save."""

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
from yumina.world.world import World

EffectReader = Callable[[Fields, str], Sequence[Effect]]
"""Reads the `effects` of an object, given the text that they came from."""


def without_blanks(optional: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in optional.items() if value}


def write_part(part: Part, codec: EffectCodec) -> dict[str, Any]:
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


def infer_parts(said: Utterance, amended_at: int, world: World) -> tuple[Part, ...]:
    """The parts of a reply of format 1 or 2, which kept only the source and what came of it."""
    has_skipped = any(fault.code == codes.SKIPPED_DIRECTIVE for fault in said.reading_faults)
    may_be_thinking = bool(said.reasoning and said.source) and not said.text
    if not (amended_at or has_skipped or may_be_thinking):
        return ()
    source = said.source[: amended_at - 1] if amended_at else said.source
    story = parse_reply(source, world)
    if may_be_thinking and story.text:
        story = parse_reply(source, world, in_reasoning=True)
    answer = Answer(
        source, story.in_reasoning, said.reasoning.removesuffix(story.reasoning).strip()
    )
    if not (amended_at or has_skipped):
        return (answer,) if story.in_reasoning else ()
    outline = outline_of(source, world, in_reasoning=story.in_reasoning)
    left, applied = {each.span for each in said.reading_faults}, {e.span for e in said.effects}
    gone = [each.span for each in story.diagnostics if each.span and each.span not in left]
    correction = Correction(
        tuple(_fixes_in(said, len(source))),
        tuple(map(outline.extent_of, gone)),
        tuple(each.span for each in story.effects if each.span and each.span not in applied),
        tuple(each for each in said.reading_faults if each.code == codes.SKIPPED_DIRECTIVE),
        len(source) if amended_at else 0,
    )
    return answer, correction


def _fixes_in(said: Utterance, story_end: int) -> Iterator[Fix]:
    """A correction applied before the story's effect that follows it in the turn, if any."""
    fixes, following = [], None
    for effect in reversed(said.effects):
        if effect.span and effect.span.start <= story_end:
            following = effect.span
        elif effect.span:
            fixes.append(
                (
                    effect.span,
                    Fix(unplaced(effect), said.source[effect.start : effect.end], following),
                )
            )
    return (fix for _, fix in sorted(fixes, key=lambda pair: pair[0]))
