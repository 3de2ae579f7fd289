"""Running a world's reply rules, which read blocks such as `<status>…</status>` in a clean story.

`run_rules` does a whole story. `HiddenBlocks` keeps what the rules hide out of a stream.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import attrs

from yumina.match.clock import Clock, timed_out
from yumina.reply.nodes import GivenEffect, Shaped
from yumina.reply.story import GrowingStory, clean_parts
from yumina.state.effects import Effect
from yumina.state.schema import Names, ReplyRuleReader
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span

_LOOK_BEHIND = 256
"""How much settled text a stream keeps, for a pattern that looks behind."""
_ALWAYS_RECHECKED = 2048
"""Held text up to this long is searched again for every chunk."""
_FARTHEST_GAP = 200
"""How much text cleaning may have taken out between two words, when they are sought again."""


class RuledStory(NamedTuple):
    """The story that the rules leave, a node for each block that they found, and their faults."""

    text: str
    blocks: list[Shaped]
    faults: list[Diagnostic]


def run_rules(
    story: str, source: str, rules: Sequence[ReplyRuleReader], names: Names
) -> RuledStory:
    """Run the rules in order, each on the story that the earlier ones left.

    The spans of the blocks and faults index `source`, the reply that the story was cleaned from.
    """
    blocks: list[Shaped] = []
    faults: list[Diagnostic] = []
    clock = Clock()
    for rule in rules:
        offsets = _SourceOffsets(source)
        matches: list[Any] = []  # after a timeout, it has those that were found in time
        try:
            matches += _matches(rule, story, clock)
        except TimeoutError:
            faults.append(_naming_rule(rule, timed_out(Span(0, len(source)))))
        for found in matches:
            span = offsets.of(found[0])
            content = next((group for group in found.groups() if group is not None), found[0])
            read = list(rule.read(content.strip(), names))
            given = (_effect_node(each, span) for each in read if isinstance(each, Effect))
            blocks.append(Shaped(found[0], tuple(given), start=span.start, end=span.end))
            read_faults = (each for each in read if isinstance(each, Diagnostic))
            faults += (_naming_rule(rule, attrs.evolve(each, span=span)) for each in read_faults)
        if opener := rule.unclosed(story, matches[-1].end() if matches else 0):
            message = phrase("this block is never closed, so it stays in the story")
            fault = Diagnostic(codes.UNCLOSED_BLOCK, message, offsets.of(opener), "warning")
            faults.append(_naming_rule(rule, fault))
        if rule.hides and matches:
            edges = [0, *(edge for found in matches for edge in found.span()), len(story)]
            between = zip(edges[::2], edges[1::2], strict=True)
            story = clean_parts([story[start:end] for start, end in between])
    return RuledStory(story, blocks, faults)


def _matches(rule: ReplyRuleReader, story: str, clock: Clock) -> Iterator[Any]:
    """The rule's matches that are not empty. Raises `TimeoutError`."""
    position = 0
    while position < len(story) and (found := clock.find(rule.pattern, story, position)):
        if found[0]:
            yield found
        position = max(found.end(), found.start() + 1)


def _effect_node(effect: Effect, span: Span) -> GivenEffect:
    return GivenEffect.of(
        attrs.evolve(effect, start=span.start, end=span.end), span.start, span.end
    )


def _naming_rule(rule: ReplyRuleReader, fault: Diagnostic) -> Diagnostic:
    message = phrase("reply rule `{id}`: {cause}", id=excerpt(rule.label), cause=fault.message)
    return attrs.evolve(fault, message=message)


class _SourceOffsets:
    """A search for stretches of the clean story in the reply's source, asked in their order."""

    def __init__(self, source: str) -> None:
        self._source, self._position = source, 0

    def of(self, text: str) -> Span:
        """The span of a text in the source. If cleaning changed it, each word is found alone."""
        source, words = self._source, text.split() or [text]
        start = source.find(words[0], self._position)
        exact = source.find(text, start, start + len(text) + _FARTHEST_GAP * 50)
        if start < 0:  # an escape or an extension's text stood there
            return Span(min(self._position, len(source) - 1), len(source))
        if exact >= 0:
            start, end = exact, exact + len(text)
        else:
            end = start
            for word in words:
                at = source.find(word, end, end + len(word) + _FARTHEST_GAP)
                if at >= 0:
                    end = at + len(word)
        self._position = end
        return Span(start, end)


class _Hider:
    """A filter that takes one rule's matches out of a growing story."""

    def __init__(self, rule: ReplyRuleReader) -> None:
        self._rule, self._story = rule, GrowingStory()
        self._before = ""
        """The end of the settled text, for a pattern that looks behind."""
        self._held: list[str] = []
        self._size = self._checked_size = 0
        self._has_timed_out = False

    def add(self, text: str) -> str:
        """Add story, and return the part that can no longer become a match."""
        self._held.append(text)
        self._size += len(text)
        if self._has_timed_out:
            return ""
        if self._checked_size > _ALWAYS_RECHECKED and self._checked_size > self._size * 7 // 8:
            return ""  # looking at a long block again for every chunk would be quadratic
        try:
            return self._settle()
        except TimeoutError:
            self._has_timed_out = True
            return ""

    def _settle(self) -> str:
        """Drop the finished matches from the held text, and release what precedes any other."""
        text = self._before + "".join(self._held)
        position = len(self._before)
        clock = Clock()
        kept = []  # each part of the story, and whether a match follows it
        unsettled = -1  # where the first match starts that more text could make or change
        while True:
            if unsettled < position:
                begun = clock.find(self._rule.unsettled, text, position, partial=True)
                unsettled = begun.start() if begun else len(text)
            found = clock.find(self._rule.pattern, text, position)
            if found is None or found.start() >= unsettled or found.end() == len(text):
                break
            end = max(found.end(), found.start() + 1)
            if found[0]:
                kept.append((text[position : found.start()], True))
            else:  # an empty match hides nothing
                kept.append((text[position:end], False))
            position = end
        stop = min(unsettled, found.start()) if found else unsettled
        self._before = text[max(stop - _LOOK_BEHIND, 0) : stop]
        self._held = [text[stop:]]
        self._size = self._checked_size = len(text) - stop
        sent = []
        for part, is_before_match in (*kept, (text[position:stop], False)):
            sent.append(self._story.add(part))
            if is_before_match:
                self._story.add_cut()
        return "".join(sent)


class HiddenBlocks:
    """A filter that keeps out of a stream's story whatever a reply rule hides or may yet hide."""

    def __init__(self, rules: Sequence[ReplyRuleReader]) -> None:
        self._hiders = [_Hider(rule) for rule in rules if rule.hides]
        self._sent: list[str] = []

    def add(self, text: str) -> str:
        """Add clean story, and return the part that no rule can hide any more."""
        for hider in self._hiders:
            if text:
                text = hider.add(text)
        self._sent.append(text)
        return text

    def rest_of(self, whole: str) -> str | None:
        """What is still to send of the finished story, or `None` if what was sent is not in it."""
        sent = "".join(self._sent)
        return whole[len(sent) :] if whole.startswith(sent) else None
