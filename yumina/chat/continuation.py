"""Joining a continuation to a reply that was cut off, for `Chat.extend` and its stream.

The result is what the uncut text would have given. But a model that is asked to go on may first
think again, or repeat what it has written, and that reasoning and that repeat are taken off.
"""

from collections import Counter
from collections.abc import Iterator

from yumina.chat.parts import Continuation, join_reasoning
from yumina.chat.repeats import meaning
from yumina.chat.reply_objects import find_object, up_to_narrative
from yumina.chat.speakers import without_heading
from yumina.reply.grammars import BRACKETS
from yumina.reply.parse import Reply, Segment, parse_reply
from yumina.syntax import codes
from yumina.syntax.spans import Span
from yumina.world.world import World

_SHORTEST_OVERLAP = 12
_LONGEST_OVERLAP = 10_000
_FEWEST_CHARACTERS = 4
"""A repeat has at least this many different characters: a row of dashes may just be going on."""
_SENTENCE_ENDS = (".", "!", "?")
_ESCAPED_BLANK_LINE = r"\n\n"


class Joiner:
    """Works out how a continuation joins one `story`, which is the reply so far, parsed."""

    def __init__(self, story: Reply, world: World, speaker: str | None) -> None:
        self._story, self._world, self._speaker = story, world, speaker
        last = story.segments[-1] if story.source else None
        self._is_thinking = story.in_reasoning if last is None else _is_open_block(story, last)
        """Whether the cut fell inside a reasoning block."""
        self._unfinished: int | None = None
        """Where a directive or a patch starts that the cut left without its end."""
        if last and last.kind not in ("story", "reasoning", "echo", "kept"):
            is_faulty = any(
                fault.span and fault.span.end >= last.span.start for fault in story.diagnostics
            )
            if is_faulty:
                self._unfinished = last.span.start

    def join(self, more: Reply, reasoning_apart: str = "") -> Continuation:
        """The part that adds `more` to the story. The API sent `reasoning_apart` outside it."""
        if self._is_thinking:
            thoughts, text = "", more.source
        else:
            thoughts, text = self._split_reasoning(more)
        text = without_heading(text, self._speaker, keeps_space=True)
        if merged := self._merge_objects(text, [reasoning_apart, thoughts]):
            return merged
        kept, text = self._splice(text)
        return Continuation(kept, text, join_reasoning([reasoning_apart, thoughts]))

    def _merge_objects(self, more: str, thoughts: list[str]) -> Continuation | None:
        """If the story is a JSON object and `more` starts another, make one object of the two.

        The old members move in front of the narrative. So the merged text ends as `more` does, and
        a stream can go on adding chunks to it.
        """
        old = find_object(self._story)
        if old is None or (old.tail and self._story.source[old.tail.end :].strip()):
            return None
        new = find_object(parse_reply(more, self._world))
        if new is None:
            return None
        members = old.other_members(self._world)
        if members is None:
            return None

        # The two narratives join as two plain stories would, so a repeat is taken off.
        told, rest = old.narrative_source, more[new.narrative.start :]
        as_plain_story = Reply(told, "", (), (), told, [])
        kept, rest = Joiner(as_plain_story, self._world, None)._splice(rest)
        repeats_story = kept < len(told)
        if old.tail and told and not repeats_story:
            rest = _ESCAPED_BLANK_LINE + rest.lstrip(" ")

        old_writes = Counter(map(meaning, old.reply.effects))
        repeats_writes = old_writes and old_writes <= Counter(map(meaning, new.reply.effects))
        if repeats_writes and (repeats_story or (old.tail and old.is_cut_off)):
            members = []
        source = up_to_narrative([*members, new.leading_members]) + told[:kept] + rest
        before_object = parse_reply(more[: new.members_start], self._world)
        reasoning = join_reasoning([*thoughts, before_object.reasoning])
        return Continuation(old.members_start, source, reasoning)

    def may_repeat(self, begun: str) -> bool:
        """Whether the start of a continuation may yet turn out to say the story's end again."""
        source = self._story.source
        again = begun.lstrip()
        return source.lstrip().startswith(again) or again in source[-_LONGEST_OVERLAP:]

    def _read(self, source: str) -> Reply:
        return parse_reply(source, self._world, in_reasoning=self._story.in_reasoning)

    def _split_reasoning(self, more: Reply) -> tuple[str, str]:
        """Split a continuation into the new reasoning that it begins with, and the rest.

        The reasoning is `""` if there is none, or if it can stay where it is in the joined text.
        """
        source, text = self._story.source, more.source
        if self._repeat_start(text) is not None:
            return "", text
        if more.in_reasoning:
            end = more.segments[0].span.end if text else 0
            thoughts = parse_reply(text[:end], self._world, in_reasoning=True).reasoning
            return thoughts, text[end:].lstrip("\r\n")
        if closer := self._stray_closer(more):
            rest = text[closer.end :].lstrip("\r\n")
            # With nothing after it, a stray closer hides nothing, as in a whole reply.
            if not rest.strip():
                return "", text[: closer.start]
            return text[: closer.start], rest
        if any(_stray_closers(more)):  # its opener is in the story
            return "", text
        block = next((each for each in more.segments if text[_slice(each)].strip()), None)
        if block is None or block.kind != "reasoning" or _is_open_block(more, block):
            return "", text
        rest = text[block.span.end :].lstrip("\r\n")
        # Left in place, the block would split a directive or a word, or hide a repeat.
        interrupts = self._unfinished is not None or source.rstrip(" ")[-1:].isalnum()
        if interrupts or self._repeat_start(rest) is not None:
            return parse_reply(text[: block.span.end], self._world).reasoning, rest
        return "", text

    def _stray_closer(self, more: Reply) -> Span | None:
        """The first tag in a continuation that closes reasoning which nothing has opened."""
        cut = len(self._story.source)
        joined = self._read(self._story.source + more.source)
        if closer := next((each for each in _stray_closers(joined) if each.start >= cut), None):
            return Span(closer.start - cut, closer.end - cut)
        # An unfinished directive may swallow the closer, so that only the continuation shows it.
        closer = next(_stray_closers(more), None)
        if closer and _segment_at(joined, cut + closer.start).kind == "invalid":
            return closer
        return None

    def _splice(self, more: str) -> tuple[int, str]:
        """Return how many characters of the story stay, and the text that follows them."""
        source, unfinished = self._story.source, self._unfinished
        if (start := self._repeat_start(more)) is not None:
            return start, more.lstrip()
        is_new_sentence = source.endswith(_SENTENCE_ENDS) and more[:1].isupper()
        # A bare word may be more of the directive, cut off once again.
        may_go_on = more.strip().isalnum() or _closes_bracket(more.partition("\n")[0])
        is_abandoned = unfinished is not None and not may_go_on
        if is_new_sentence or is_abandoned:
            joined = self._read(source + more)
            if unfinished is not None and _segment_at(joined, unfinished).kind == "story":
                # The directive would become story. Moved to the end, it stays hidden, and can be
                # repaired.
                return unfinished, f"{more.lstrip()}\n\n{source[unfinished:]}"
            if is_new_sentence and _segment_at(joined, len(source)).kind == "story":
                return len(source), f" {more}"
        return len(source), more

    def _repeat_start(self, more: str) -> int | None:
        """The earliest offset from which `more` says the rest of the story again, or `None`."""
        source = self._story.source
        again = more.lstrip()

        # A repeat may start where the story does, or wherever its own first characters are found.
        starts = {len(source) - len(source.lstrip())}
        opening = again[:_SHORTEST_OVERLAP]
        if len(opening) == _SHORTEST_OVERLAP:
            at = source.find(opening, max(len(source) - _LONGEST_OVERLAP, 0))
            while at >= 0:
                starts.add(at)
                at = source.find(opening, at + 1)

        # A directive that was only begun may be repeated, however short it is.
        last_few = range(len(source))[-_SHORTEST_OVERLAP:]
        begun = {at for at in last_few if BRACKETS.BEGUN.match(source, at)}
        if self._unfinished is not None:
            # Inside a value, a second opener may be meant.
            begun -= {at for at in begun if at > self._unfinished and source[at:] in ("[", "[[")}
            begun.add(self._unfinished)

        for start in sorted(starts | begun):
            rest = source[start:].strip()
            if again.startswith(rest) and (start in begun or len(set(rest)) >= _FEWEST_CHARACTERS):
                return start
        return None


def _closes_bracket(text: str) -> bool:
    return BRACKETS.CLOSER.search(text) is not None


def _slice(segment: Segment) -> slice:
    return slice(segment.span.start, segment.span.end)


def _segment_at(reply: Reply, offset: int) -> Segment:
    return next(each for each in reply.segments if offset < each.span.end)


def _is_open_block(reply: Reply, segment: Segment) -> bool:
    """Whether a segment is a reasoning block that is never closed."""
    unclosed = (fault.span for fault in reply.diagnostics if fault.code == codes.UNCLOSED_REASONING)
    return any(span and span.start == segment.span.start for span in unclosed)


def _stray_closers(reply: Reply) -> Iterator[Span]:
    """The spans of the tags that close a reasoning block which was never opened."""
    return (
        fault.span
        for fault in reply.diagnostics
        if fault.code == codes.UNOPENED_REASONING and fault.span
    )
