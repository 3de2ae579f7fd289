"""The faulty directives of a reply, each with what it was meant to write."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from yumina.chat.parts import Part, starts_in_reasoning, story_of
from yumina.chat.turns import Turn
from yumina.reply.nodes import Attempt
from yumina.reply.parse import find_vocabulary, outline_of
from yumina.state.paths import Path
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.spans import Span
from yumina.world.world import World

_NO_DIRECTIVE = (codes.UNCLOSED_REASONING, codes.UNOPENED_REASONING, codes.REGEX_TIMEOUT)
_LEFT_AS_TEXT = (codes.POSSIBLE_DIRECTIVE, codes.DIRECTIVE_IN_MENU)
_LONGEST_QUOTE = 160


class LostWrite(NamedTuple):
    """Its path or its tag, as far as they can be told, and its text."""

    path: Path
    tag: str | None
    text: str


class Flaw(NamedTuple):
    """A fault, with the `span` and the text of the directive that it is in."""

    fault: Diagnostic
    span: Span
    quote: str
    aims: list[LostWrite]


def flaws_of(turn: Turn, parts: Sequence[Part], world: World) -> Iterator[Flaw]:
    """The faults of a turn that a model could mend. A write that it only spoke of is none."""
    faults = [
        (fault, fault.span)
        for fault in (*turn.reading_faults, *turn.refusals)
        if fault.span and fault.severity != "note" and fault.code not in _NO_DIRECTIVE
    ]
    if not faults:
        return
    story = story_of(parts)
    in_story = outline_of(story, world, in_reasoning=starts_in_reasoning(parts))
    # The lines of fixes are read apart, since the story may end inside a block or a directive.
    in_fixes = outline_of(turn.source[len(story) :].rjust(len(turn.source)), world)
    for fault, place in faults:
        outline = in_story if place.start <= len(story) else in_fixes
        if fault.code in _LEFT_AS_TEXT and outline.is_hypothetical(place.start):
            continue
        if outline.is_rule_block(place):  # a status block restates values, and is no request
            continue
        attempt, span = outline.write_at(place.start), outline.extent_of(place)
        text = turn.source[span.start : min(span.end, span.start + _LONGEST_QUOTE)]
        lost = list(_lost_in(attempt, fault, turn.source)) if attempt else []
        if not lost:
            named = dict.fromkeys(find_vocabulary(world, None).mentions.named_in(text))
            lost = [LostWrite((id,), None, text) for id in named] or [LostWrite((), None, text)]
        yield Flaw(fault, span, " ".join(text.split()), lost)


def _lost_in(attempt: Attempt, fault: Diagnostic, source: str) -> Iterator[LostWrite]:
    """A broken bracket loses all its clauses. Any other fault is about one of them."""
    if attempt.form != "bracket":
        end = max(attempt.end, fault.span.end if fault.span else 0)
        text = source[attempt.start : min(end, attempt.start + _LONGEST_QUOTE)]
        yield from (LostWrite(aim.meant, None, text) for aim in attempt.aims if aim.meant)
        return
    aims = [aim for n, aim in enumerate(attempt.aims) if aim.is_declared or not n]
    is_broken = fault.code in (codes.INVALID_DIRECTIVE, codes.UNCLOSED_DIRECTIVE)
    for aim, end in zip(aims, [*(each.start for each in aims[1:]), attempt.end], strict=True):
        if is_broken or (fault.span and fault.span.start < end):
            yield LostWrite(aim.meant, aim.tag, source[aim.start : end])
            if not is_broken:
                return
