"""A reply as the list of its parts, and the one function that reads such a list.

The first answer and its continuations make the **story**: one text, which is read as a whole.
Corrections follow it in the turn's source, a line each. Attached writes are in no source.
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
    """The model's first answer. It began `in_reasoning` if its prompt had opened a block.

    `reasoning` is that which its source does not hold, because the API sent it apart.
    """

    source: str
    in_reasoning: bool = False
    reasoning: str = ""


@attrs.frozen
class Continuation:
    """Text that follows the first `kept` characters of the story so far, in place of the rest."""

    kept: int
    source: str
    reasoning: str = ""


class Fix(NamedTuple):
    """One corrected write and its spelling. It applies at the `place` of its fault in the story."""

    effect: Effect
    source: str
    place: Span | None


@attrs.frozen
class Correction:
    """What was taken from one answer to a repair request.

    The story's faults inside the `settled` spans are gone, and so are its effects with the
    `replaced` spans. The request covered the first `asked` characters of the story.
    """

    fixes: tuple[Fix, ...] = ()
    settled: tuple[Span, ...] = ()
    replaced: tuple[Span, ...] = ()
    notes: tuple[Diagnostic, ...] = ()
    asked: int = 0


@attrs.frozen
class Attachment:
    """Writes from outside the reply's text. `source` is what they were read from, if anything."""

    effects: tuple[Effect, ...]
    faults: tuple[Diagnostic, ...] = ()
    source: str = ""


Part = Answer | Continuation | Correction | Attachment


class ComposedReply(NamedTuple):
    """What a list of parts comes to. Its spans index its `source`."""

    source: str
    text: str
    reasoning: str
    effects: tuple[Effect, ...]
    reading_faults: tuple[Diagnostic, ...]


def story_of(parts: Iterable[Part]) -> str:
    story = ""
    for part in parts:
        if isinstance(part, Answer):
            story = part.source
        elif isinstance(part, Continuation):
            story = story[: part.kept] + part.source
    return story


def starts_in_reasoning(parts: Sequence[Part]) -> bool:
    return isinstance(parts[0], Answer) and parts[0].in_reasoning


def read_story(parts: Sequence[Part], world: World) -> Reply:
    return parse_reply(story_of(parts), world, in_reasoning=starts_in_reasoning(parts))


def reasoning_apart(parts: Iterable[Part]) -> str:
    return join_reasoning(p.reasoning for p in parts if isinstance(p, Answer | Continuation))


def join_reasoning(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, texts)))


def corrections_in(parts: Iterable[Part]) -> list[Correction]:
    return [part for part in parts if isinstance(part, Correction)]


def placed_fixes(parts: Iterable[Part], story: str) -> Iterator[tuple[Fix, Span]]:
    """Each fix with the span of its line in the turn's source."""
    end = len(story)
    for correction in corrections_in(parts):
        for fix in correction.fixes:
            start, end = end + 1, end + 1 + len(fix.source)
            yield fix, Span(start, end)


def compose(parts: Sequence[Part], story: Reply) -> ComposedReply:
    """The text, effects and faults of a reply. `story` is what `read_story` gives."""
    corrections, fixes = corrections_in(parts), list(placed_fixes(parts, story.source))
    source = "\n".join([story.source, *(fix.source for fix, _ in fixes)])
    if len(source) > TEXT_LENGTH:
        raise YuminaError([too_long()])
    replaced = {span for each in corrections for span in each.replaced}
    standing = [effect for effect in story.effects if effect.span not in replaced]
    # The effects of reply rules come last, wherever their blocks stood.
    ordered = list(zip(accumulate((e.start or 0 for e in standing), max), standing, strict=True))
    for fix, line in fixes:
        effect = placed(attrs.evolve(fix.effect), line.start, line.end)
        ordered.append(((fix.place or line).start, effect))
    effects = [effect for _, effect in sorted(ordered, key=lambda pair: pair[0])]
    faults = faults_outside([span for each in corrections for span in each.settled], story)
    for part in parts:
        if isinstance(part, Correction):
            faults += part.notes
        elif isinstance(part, Attachment):
            effects += part.effects
            faults += part.faults
    later = reasoning_apart(parts[1:])
    reasoning = join_reasoning([reasoning_apart(parts[:1]), story.reasoning, later])
    return ComposedReply(source, story.text, reasoning, tuple(effects), tuple(faults))


def faults_outside(spans: Iterable[Span], story: Reply) -> list[Diagnostic]:
    """The story's diagnostics, less the errors and warnings that start in one of these spans."""
    starts = sorted(d.span.start for d in story.diagnostics if d.span and d.severity != "note")
    inside = {start for span in spans for start in starts_within(span, starts)}
    return [
        fault
        for fault in story.diagnostics
        if fault.severity == "note" or not (fault.span and fault.span.start in inside)
    ]


def starts_within(span: Span, starts: Sequence[int]) -> Sequence[int]:
    """Those of some sorted offsets that lie in a span, or at an empty one."""
    return starts[
        bisect_left(starts, span.start) : bisect_left(starts, max(span.end, span.start + 1))
    ]
