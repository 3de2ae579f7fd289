"""The parts of a reply, and `compose`, which works out the reply that a list of parts makes.

The first answer and its continuations make the **story**: one text, which is parsed as a whole,
directives and all. Corrections follow it in the turn's source, a line each. Attached writes are in
no source.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import attrs

from yumina.reply.parse import Reply, parse_reply
from yumina.state.effects import Effect, placed
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_long
from yumina.syntax.limits import TEXT_LENGTH
from yumina.syntax.spans import Span
from yumina.world.world import World


@attrs.frozen
class Answer:
    """The model's first answer, which is the first part of every reply.

    It began `in_reasoning` if its prompt had opened a reasoning block. `reasoning` is any that the
    API sent apart, and so is not in the source.
    """

    source: str
    in_reasoning: bool = False
    reasoning: str = ""


@attrs.frozen
class Continuation:
    """More of the story: `source` follows its first `kept` characters, and replaces the rest."""

    kept: int
    source: str
    reasoning: str = ""


class Fix(NamedTuple):
    """One corrected write, spelt as `source`. It applies at `place`, where its fault stood."""

    effect: Effect
    source: str
    place: Span | None


@attrs.frozen
class Correction:
    """What was taken from one answer to a repair request. Its spans index the story."""

    fixes: tuple[Fix, ...] = ()
    settled: tuple[Span, ...] = ()
    """The faulty directives that were answered, whose faults are no longer reported."""
    replaced: tuple[Span, ...] = ()
    """The spans of the story's effects that the fixes take the place of."""
    notes: tuple[Diagnostic, ...] = ()
    """A note for each write of the answer that was skipped."""
    asked: int = 0
    """How many characters of the story the request covered."""


@attrs.frozen
class Attachment:
    """Writes from outside the reply's text. `source` is what they were read from, if anything."""

    effects: tuple[Effect, ...]
    faults: tuple[Diagnostic, ...] = ()
    source: str = ""


Part = Answer | Continuation | Correction | Attachment


class ComposedReply(NamedTuple):
    """The fields of an `Utterance` that follow from a reply's parts. Spans index `source`."""

    source: str
    text: str
    reasoning: str
    effects: tuple[Effect, ...]
    reading_faults: tuple[Diagnostic, ...]


def story_of(parts: Iterable[Part]) -> str:
    """The source of the story: the first answer with its continuations joined on."""
    story = ""
    for part in parts:
        if isinstance(part, Answer):
            story = part.source
        elif isinstance(part, Continuation):
            story = story[: part.kept] + part.source
    return story


def starts_in_reasoning(parts: Sequence[Part]) -> bool:
    """Whether the reply's prompt had opened a reasoning block."""
    return isinstance(parts[0], Answer) and parts[0].in_reasoning


def read_story(parts: Sequence[Part], world: World) -> Reply:
    """Parse the story of a reply."""
    return parse_reply(story_of(parts), world, in_reasoning=starts_in_reasoning(parts))


def reasoning_apart(parts: Iterable[Part]) -> str:
    """All the reasoning of these parts that is not in their source."""
    answers = (part for part in parts if isinstance(part, Answer | Continuation))
    return join_reasoning(answer.reasoning for answer in answers)


def join_reasoning(texts: Iterable[str]) -> str:
    """Join pieces of reasoning as paragraphs, and leave out the blank ones."""
    return "\n\n".join(filter(None, map(str.strip, texts)))


def corrections_in(parts: Iterable[Part]) -> list[Correction]:
    return [part for part in parts if isinstance(part, Correction)]


def placed_fixes(parts: Iterable[Part], story: str) -> Iterator[tuple[Fix, Span]]:
    """Each fix with the span of its line in the turn's source."""
    end = len(story)
    for correction in corrections_in(parts):
        for fix in correction.fixes:
            start = end + 1  # after a line feed
            end = start + len(fix.source)
            yield fix, Span(start, end)


def compose(parts: Sequence[Part], story: Reply) -> ComposedReply:
    """The text, effects and faults of a reply. `story` is what `read_story` gives."""
    corrections = corrections_in(parts)
    fixes = list(placed_fixes(parts, story.source))
    source = "\n".join([story.source, *(fix.source for fix, _ in fixes)])
    if len(source) > TEXT_LENGTH:
        raise YuminaError([too_long()])
    replaced = {span for each in corrections for span in each.replaced}
    standing = [effect for effect in story.effects if effect.span not in replaced]
    # Each effect gets an offset to sort by, so that a fix can go where its fault stood. The offsets
    # never decrease, since the effects of reply rules come last wherever their blocks stood.
    offsets = accumulate((effect.start or 0 for effect in standing), max)
    ordered = list(zip(offsets, standing, strict=True))
    for fix, line in fixes:
        effect = placed(attrs.evolve(fix.effect), line.start, line.end)
        ordered.append(((fix.place or line).start, effect))
    effects = [effect for _, effect in sorted(ordered, key=lambda pair: pair[0])]
    faults = _faults_outside([span for each in corrections for span in each.settled], story)
    for part in parts:
        if isinstance(part, Correction):
            faults += part.notes
        elif isinstance(part, Attachment):
            effects += part.effects
            faults += part.faults
    later = reasoning_apart(parts[1:])
    reasoning = join_reasoning([reasoning_apart(parts[:1]), story.reasoning, later])
    return ComposedReply(source, story.text, reasoning, tuple(effects), tuple(faults))


def _faults_outside(spans: Iterable[Span], story: Reply) -> list[Diagnostic]:
    """The story's diagnostics, less the errors and warnings that start in one of these spans."""
    starts = sorted(fault_starts(story))
    inside = {start for span in spans for start in starts_within(span, starts)}
    return [
        fault
        for fault in story.diagnostics
        if fault.severity == "note" or not (fault.span and fault.span.start in inside)
    ]


def fault_starts(story: Reply) -> list[int]:
    """The offset of each error and warning of a story."""
    faults = story.diagnostics
    return [fault.span.start for fault in faults if fault.span and fault.severity != "note"]


def starts_within(span: Span, starts: Sequence[int]) -> Sequence[int]:
    """The offsets among the sorted `starts` that lie in a span. An empty span holds its start."""
    end = max(span.end, span.start + 1)
    return starts[bisect_left(starts, span.start) : bisect_left(starts, end)]
