"""Keeping a reply's corrections in place when an edit or a continuation changes its story.

A correction points into the story by spans, so those must move with the text. `parts.py` has the
terms.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property

import attrs

from yumina.chat.parts import (
    Answer,
    Attachment,
    Correction,
    Fix,
    Part,
    corrections_in,
    fault_starts,
    placed_fixes,
    read_story,
    reasoning_apart,
    starts_in_reasoning,
    starts_within,
)
from yumina.chat.repeats import root_of
from yumina.reply.parse import Reply, parse_reply
from yumina.reply.printer import spell_effects
from yumina.state.effects import Effect, unplaced
from yumina.syntax.spans import Span
from yumina.world.world import World


def fix_of(effect: Effect, place: Span | None, world: World) -> Fix:
    """The `Fix` that applies an effect at this place in the story, in the standard spelling."""
    spelling = " ".join(spell_effects([effect], world.reply_table, skips_unspellable=True))
    return Fix(unplaced(effect), spelling, place)


def _common_start(old: str, new: str) -> int:
    """How many characters two texts share before they first differ."""
    differing = (n for n, (was, now) in enumerate(zip(old, new, strict=False)) if was != now)
    return next(differing, min(len(old), len(new)))


class _Shift:
    """Finds where the stretches of an old story stand in the new one."""

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = old, new
        # The lengths of the start and of the end that the two stories share.
        self._head = _common_start(old, new)
        self._tail = _common_start(old[self._head :][::-1], new[self._head :][::-1])

    def spans(self, spans: Sequence[Span]) -> dict[Span, Span]:
        """Map each old span to its new one. A span whose text is gone is left out."""
        moved = {}
        for span in sorted(set(spans)):
            start = self._start(span)
            if start >= 0:
                moved[span] = Span(start, start + span.end - span.start)
        return moved

    def _start(self, span: Span) -> int:
        """Where a span's text starts in the new story, or -1."""
        if span.end <= self._head:
            return span.start
        if span.start >= len(self._old) - self._tail:
            return span.start + len(self._new) - len(self._old)
        # In the part that changed, the nth occurrence of the text stays the nth.
        text = self._old[span.start : span.end]
        start = -1
        for _ in range(self._old.count(text, 0, span.start) + 1):
            start = self._new.find(text, start + 1)
            if start < 0:
                break
        return start


class Revision:
    """A story before and after a change. It carries corrections from the one to the other."""

    def __init__(self, old: Reply, new: Reply) -> None:
        self._old, self._new = old, new

    @cached_property
    def _gained(self) -> Counter[tuple[str, ...]]:
        """How many more writes each variable has than before."""
        return Counter(map(root_of, self._new.effects)) - Counter(map(root_of, self._old.effects))

    def carry(self, parts: Sequence[Part]) -> list[Part]:
        """The parts, with each correction's spans moved to the new story."""
        corrections = corrections_in(parts)
        spans = [span for each in corrections for span in (*each.settled, *each.replaced)]
        spans += [fix.place for each in corrections for fix in each.fixes if fix.place]
        moved = _Shift(self._old.source, self._new.source).spans(spans) if spans else {}
        # Where the new story still has a fault, or a write that a fix replaces.
        faulty = fault_starts(self._new)
        for correction in corrections:
            faulty += [moved[span].start for span in correction.replaced if span in moved]
        faulty.sort()
        return [
            self._moved(part, moved, faulty) if isinstance(part, Correction) else part
            for part in parts
        ]

    def _moved(self, old: Correction, moved: dict[Span, Span], faulty: list[int]) -> Correction:
        """A correction with its spans moved, less the fixes that the new story does not need."""
        fixes = []
        for fix in old.fixes:
            place = moved.get(fix.place) if fix.place else None
            is_still_faulty = place is not None and bool(starts_within(place, faulty))
            is_mended = fix.place is not None and not is_still_faulty
            if is_mended and self._gained[root_of(fix.effect)] > 0:
                self._gained[root_of(fix.effect)] -= 1  # the story now makes this write itself
            else:
                fixes.append(fix._replace(place=place))
        return attrs.evolve(
            old,
            fixes=tuple(fixes),
            settled=tuple(moved[span] for span in old.settled if span in moved),
            replaced=tuple(moved[span] for span in old.replaced if span in moved),
        )


def edited(parts: Sequence[Part], source: str, in_reasoning: bool, world: World) -> list[Part]:
    """The parts of a reply that is given a new source. Its attached writes stay."""
    old = read_story(parts, world)
    story, corrections = _split(source, parts, old.source, world)
    answer = Answer(story, in_reasoning, reasoning_apart(parts))
    if starts_in_reasoning(parts) and not in_reasoning:
        # The new source starts in reasoning too if it closes that block, or if the old one was cut
        # off inside the block and has only been touched up.
        thinking = parse_reply(story, world, in_reasoning=True)
        keeps_start = not old.text and story[:1] == old.source[:1]
        answer = attrs.evolve(answer, in_reasoning=bool(thinking.text) or keeps_start)
    corrections = [attrs.evolve(each, asked=0) for each in corrections]
    new: list[Part] = [
        answer,
        *corrections,
        *(part for part in parts if isinstance(part, Attachment)),
    ]
    return Revision(old, read_story(new, world)).carry(new) if corrections else new


def _split(
    source: str, parts: Sequence[Part], old_story: str, world: World
) -> tuple[str, list[Correction]]:
    """Split an edited source into its story and the corrections that its last lines still hold."""
    corrections = corrections_in(parts)
    fixes = [fix for fix, _ in placed_fixes(parts, "")]
    if not fixes:
        return source, corrections
    lines = "".join(f"\n{fix.source}" for fix in fixes)
    if lines in source:
        before, _, after = source.rpartition(lines)
        return before + after, corrections

    # The lines of the fixes were edited. They stay fixes only if they are still nothing but writes.
    story = old_story if source.startswith(old_story) else source.rsplit("\n", len(fixes))[0]
    rest = parse_reply(source[len(story) :], world)
    if rest.text or rest.reasoning or rest.diagnostics or not rest.effects:
        return source, []
    # Each write takes the place of the next old fix of the same variable.
    places: dict[Hashable, list[Span | None]] = {}
    for fix in reversed(fixes):
        places.setdefault(root_of(fix.effect), []).append(fix.place)
    new_fixes = []
    for effect in rest.effects:
        free_places = places.get(root_of(effect))
        new_fixes.append(fix_of(effect, free_places.pop() if free_places else None, world))
    rewritten = Correction(
        tuple(new_fixes),
        settled=tuple(span for each in corrections for span in each.settled),
        replaced=tuple(span for each in corrections for span in each.replaced),
    )
    return story, [rewritten]
