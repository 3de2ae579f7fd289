"""Parsing a reply as it arrives, with the scanner that parses a whole one.

Plain prose is passed straight on. Text that more chunks could change waits in a backlog, and is
scanned again. On closing, the whole reply is parsed once for its diagnostics.
"""

import re
from functools import lru_cache
from itertools import zip_longest

from yumina.reply.blocks import HiddenBlocks
from yumina.reply.cursor import Cursor, with_line_feeds
from yumina.reply.events import EffectEvent, Event, ReasoningEvent, RestartEvent, TextEvent
from yumina.reply.grammars import BRACKETS, RESIDUE
from yumina.reply.menus import Menus
from yumina.reply.names import Vocabulary
from yumina.reply.parse import Reply, find_vocabulary, read_reply
from yumina.reply.readers.bracket import awaited
from yumina.reply.readers.marks import ANY_REASONING
from yumina.reply.scanner import Scanner
from yumina.reply.story import GrowingStory, story_parts
from yumina.reply.table import HasReplyTable
from yumina.state.effects import Effect, placed
from yumina.state.schema import HasSchema
from yumina.syntax.diagnostics import YuminaError, too_long
from yumina.syntax.limits import TEXT_LENGTH
from yumina.syntax.unfrozen import unfrozen_twin

_SHORT = 128
"""A backlog up to this long is cheap to scan again."""
_VERY_LONG = 256
_RESCANS_PER_CHARACTER = 16
"""What each character that arrives adds to the budget for scanning a long backlog again."""

_MutableTextEvent = unfrozen_twin(TextEvent)


class _Backlog:
    """The end of a stream that the scanner could not settle. It decides when to scan that again.

    A long backlog is scanned again when it has grown by an eighth, or, within a budget, when a
    chunk may have closed it. That keeps a stream linear. A very long one with a bracket open is
    most likely one large value, so it waits for that bracket, a tag or the end of a paragraph.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._left, self._right = vocabulary.left, vocabulary.syntax.right
        self._budget = 64 * 1024
        """How many characters may still be scanned again ahead of time."""
        self._depth = 0
        """How many brackets a long backlog has open."""
        self.restart("", None)

    def restart(self, text: str, until: re.Pattern[str] | None) -> None:
        """Start over with the text that a scan has left.

        `until`, if given, matches the only chunks that can settle it, with the character before
        them.
        """
        self.size = self._scanned_size = len(text)
        self._text = text
        self._until = until
        self._last = text[-1:]
        if self.size > _SHORT:
            self._depth = text.count(self._left) - text.count(self._right)

    def add(self, chunk: str) -> bool:
        """Add a chunk, and say whether the backlog is now worth scanning."""
        self.size += len(chunk)
        recent = self._last + chunk
        self._last = chunk[-1]
        until = self._until
        if until is BRACKETS.WORD_BREAK and self.size <= _SHORT:
            self._text += chunk
            if until.search(chunk):
                self._until = awaited(self._vocabulary, self._text, 0)
        elif until is not None and until.search(recent):
            self._until = None
        if self._scanned_size <= _SHORT:
            return self._until is None
        self._budget += _RESCANS_PER_CHARACTER * len(chunk)
        self._depth += chunk.count(self._left) - chunk.count(self._right)
        is_one_value = self._depth > 0 and self._scanned_size > _VERY_LONG
        if self._until or (is_one_value and not BRACKETS.MAY_END_VALUE.search(recent)):
            return False
        if self._scanned_size <= self.size * 7 // 8:
            return True
        may_close = ">" in chunk or (self._depth <= 0 and self._right in chunk)
        cost = self.size if may_close else self.size * 8
        if (may_close or self._right in chunk) and self._budget >= cost:
            self._budget -= self.size
            return True
        return False


@lru_cache(maxsize=32)
def _special_characters(*characters: str) -> tuple[frozenset[str], frozenset[str]]:
    """The characters that can open a piece; and those, with all others that are not plain prose."""
    openers = frozenset(characters)
    return openers, openers | frozenset(RESIDUE.spell("WRAPPER_STARTS") + "\t\n\r\f\v\0\1")


class ReplyStream:
    """A parser for a reply that arrives in chunks. Feed it each chunk, and show the events.

        stream = ReplyStream()
        for chunk in ("You slip. [hp", ": -5]"):
            events = stream.feed(chunk)
        events = stream.close()
        stream.reply.text  # 'You slip.'

    The arguments are those of `parse_reply`. However the reply is cut into chunks, the events add
    up to what `parse_reply` gives.
    """

    def __init__(
        self,
        world: HasSchema | None = None,
        *,
        in_reasoning: bool = False,
        language: HasReplyTable | None = None,
    ) -> None:
        self._vocabulary = find_vocabulary(world, language)
        self._in_reasoning = in_reasoning
        self._openers, self._needs_care = _special_characters(
            self._vocabulary.left, *self._vocabulary.other_openers
        )
        self._chunks: list[str] = []
        self._as_written: dict[int, str] = {}
        """The chunks that had a CR, by their index. `_chunks` has them with line feeds."""
        self._size = 0
        self._holds_return = False
        """Whether the last chunk ended in a CR, which is not yet in `_chunks`."""
        self._reply: Reply | None = None
        self._rules = self._vocabulary.reply_rules
        self._hidden = HiddenBlocks(self._rules)
        self._other_events: list[Event] = []
        """Under reply rules, the events other than text, for a restart."""
        self._begin(story_follows_stray=False)

    def _begin(self, story_follows_stray: bool) -> None:
        """Set up all that a restart must forget."""
        self._scanner = scanner = Scanner(Cursor("", self._vocabulary))
        scanner.cursor.growing = True
        scanner.cursor.containers = {}
        scanner.story_follows_stray = story_follows_stray
        scanner.menus = Menus(self._vocabulary)
        scanner.open_block = ANY_REASONING if self._in_reasoning else None
        self._backlog = _Backlog(self._vocabulary)
        self._scanned_chunks = 0
        self._settled = 0
        """Where the last scan stopped, in the cursor's window."""
        self._story = GrowingStory()
        self._story_after_stray: GrowingStory | None = None
        """What has followed a closer with no opener. Any story in it causes a restart."""
        self._tail: str | None = None
        """In plain prose, the end of the story that is not yet sent. Otherwise `None`."""
        self._spaces: str | None = None
        """The same tail if it is only spaces. Then `feed` takes its fast path, and updates this."""
        self._thought_gap = ""
        """The white space that is due before any more reasoning."""
        self._has_thought = False
        self._thought_has_begun = False

    @property
    def reply(self) -> Reply:
        """The whole parsed reply. Raises `ValueError` until the stream is closed."""
        if self._reply is None:
            raise ValueError("the reply is not complete until the stream is closed")
        return self._reply

    def feed(self, chunk: str) -> list[Event]:
        """Add a chunk of the reply, and return the events that it settles, which may be none.

        Raises `YuminaError` if the reply passes the size limit, and `ValueError` after `close`.
        """
        self._chunks.append(chunk)
        self._size += len(chunk)
        spaces = self._spaces
        if self._rules:
            return self._through_rules(self._feed_carefully(chunk))
        # The fast path: a chunk of plain prose, after plain prose.
        if spaces is not None and self._size <= TEXT_LENGTH and self._needs_care.isdisjoint(chunk):
            text = chunk.rstrip(" ")
            if text:
                self._spaces = "" if text is chunk else chunk[len(text) :]
                event = _MutableTextEvent()  # quicker than the frozen class's constructor
                event.text = spaces + text
                event.__class__ = TextEvent
                return [event]
        return self._feed_carefully(chunk)

    def close(self) -> list[Event]:
        """Say that the reply has ended. Returns the last events, and sets `reply`."""
        if self._reply is not None:
            return []
        events = self._feed_settled(self._add_held_return()) if self._holds_return else []
        self._scanner.cursor.growing = False
        events += self._advance(self._take_tail())
        whole = Cursor("".join(self._chunks), self._vocabulary)
        whole.containers = self._scanner.cursor.containers
        for index, chunk in self._as_written.items():
            self._chunks[index] = chunk
        source = "".join(self._chunks) if self._as_written else whole.source
        self._reply = read_reply(source, whole, self._in_reasoning)
        return self._with_last_blocks(events, self._reply) if self._rules else events

    def _through_rules(self, events: list[Event]) -> list[Event]:
        """The events, with no text that a reply rule hides or may yet hide."""
        passed: list[Event] = []
        for event in events:
            if event.kind == "restart":
                self._hidden = HiddenBlocks(self._rules)
                self._other_events = []
            elif event.kind != "text":
                self._other_events.append(event)
            elif text := self._hidden.add(event.text):
                event = TextEvent(text)
            else:
                continue
            passed.append(event)
        return passed

    def _with_last_blocks(self, events: list[Event], reply: Reply) -> list[Event]:
        """The rest of the story, and the rules' effects, which follow all of the reply's own."""
        events = self._through_rules(events)
        effects_sent = sum(1 for event in self._other_events if event.kind == "effect")
        rest = self._hidden.rest_of(reply.text)
        if rest is None:  # a pattern looked far ahead, and hides text that was already sent
            events = [RestartEvent(), *self._other_events]
            rest = reply.text
        if rest:
            events.append(TextEvent(rest))
        events += map(EffectEvent, reply.effects[effects_sent:])
        return events

    def _settle_returns(self, chunk: str) -> str:
        """The chunk with each lone CR as an LF. A CR at its end is held, since an LF may follow."""
        text = "\r" + chunk if self._holds_return else chunk
        self._holds_return = text.endswith("\r")
        self._as_written[len(self._chunks) - 1] = chunk
        text = with_line_feeds(text)
        if self._holds_return:
            text = text[:-1]
        self._chunks[-1] = text
        return text

    def _add_held_return(self) -> str:
        """At the reply's end, add the CR that was held back, as a last chunk of one LF."""
        self._as_written[len(self._chunks)] = ""
        self._holds_return = False
        self._chunks.append("\n")
        return "\n"

    def _hold_tail(self, tail: str | None) -> None:
        """Keep the story's unsent tail here, so that plain prose can bypass `GrowingStory`."""
        self._tail = tail
        self._spaces = None if tail is None or tail.strip(" ") else tail

    def _take_tail(self) -> str:
        tail = self._tail if self._spaces is None else self._spaces
        self._tail = self._spaces = None
        return tail or ""

    def _feed_carefully(self, chunk: str) -> list[Event]:
        """The slow path of `feed`, which has already appended the chunk."""
        if self._reply is not None or self._size > TEXT_LENGTH:
            self._size -= len(self._chunks.pop())
            if self._reply is not None:
                raise ValueError("the stream is closed")
            raise YuminaError([too_long()])
        if not (self._holds_return or "\r" in chunk):
            return self._feed_settled(chunk)
        events = self._feed_settled(self._settle_returns(chunk))
        if self._holds_return and self._spaces is not None:  # the next chunk needs care too
            self._tail = self._spaces
            self._spaces = None
        return events

    def _feed_settled(self, chunk: str) -> list[Event]:
        """Take a chunk whose line breaks are settled. It is scanned only if it may hold a piece."""
        if not chunk:
            return []
        if self._backlog.size:  # then no tail is held
            return self._advance("") if self._backlog.add(chunk) else []
        is_prose = self._tail is not None
        tail = self._take_tail()
        scanner = self._scanner
        is_idle = is_prose or not (self._is_busy() or scanner.awaits_address)
        if not (is_idle and self._openers.isdisjoint(chunk)):
            return self._advance(tail) if self._backlog.add(chunk) else []
        if is_prose and (prose := RESIDUE.PROSE.fullmatch(tail + chunk)):
            text, tail = prose.groups()
            self._story.note_sent(text)
            self._hold_tail(tail)
        else:
            text = self._story.add(tail + chunk)
            self._hold_tail(self._story.release_tail())
        return [TextEvent(text)] if text else []

    def _is_busy(self) -> bool:
        """Whether even plain prose must go through the scanner."""
        scanner = self._scanner
        return (
            scanner.open_block is not None or scanner.awaits_story or bool(self._story_after_stray)
        )

    def _advance(self, tail: str) -> list[Event]:
        """Scan the backlog, and return its events. `tail` is the unsent story before it."""
        scanner, cursor = self._scanner, self._scanner.cursor
        scanner.extend("".join(self._chunks[self._scanned_chunks :]), self._settled)
        self._scanned_chunks = len(self._chunks)
        if scanner.menus is not None and not cursor.growing:
            scanner.menus.close()
        start = len(cursor.source) - self._backlog.size
        continues_block = scanner.open_block is not None
        stop, until = scanner.run(start)
        self._settled = stop
        if self._story_follows_stray(start, stop):
            return self._restart()
        self._backlog.restart(cursor.source[stop:], until)
        if stop == start and cursor.growing and not tail:
            return []
        parts = story_parts(cursor.source, scanner.cuts, start, stop)
        parts[0] = tail + parts[0]
        events = self._events(parts, start if continues_block else -1)
        if not cursor.growing:
            text = self._story.close()
            return [*events, TextEvent(text)] if text else events
        if not (self._backlog.size or self._is_busy()):
            self._hold_tail(self._story.release_tail())
        return events

    def _events(self, parts: list[str], continued_block: int) -> list[Event]:
        """The events for the story's parts and for the cuts between them, in order.

        `continued_block` is the start of a reasoning block that the last scan left open, or -1.
        """
        scanner = self._scanner
        events: list[Event] = []
        effects = scanner.effects[::-1]  # reversed, so that `pop` gives the next one
        thoughts = scanner.thoughts
        for part, cut in zip_longest(parts, scanner.cuts):
            if text := self._story.add(part):
                events.append(TextEvent(text))
            if cut is None:
                break
            start, end, _ = cut
            if start not in scanner.texts:
                self._story.add_cut()
            elif text := self._story.add(scanner.texts[start]):
                events.append(TextEvent(text))
            is_new = start != continued_block
            if start in thoughts and (thought := self._reasoning_to_send(thoughts[start], is_new)):
                events.append(ReasoningEvent(thought))
            while effects and (effects[-1].start or 0) < end:
                events.append(EffectEvent(_shifted(effects.pop(), scanner.cursor.offset)))
        return events

    def _story_follows_stray(self, start: int, stop: int) -> bool:
        """Whether the text just scanned has story after a closer that had no opener."""
        scanner, cursor = self._scanner, self._scanner.cursor
        if scanner.first_stray_end is not None:
            start = scanner.first_stray_end
            scanner.first_stray_end = None
            self._story_after_stray = GrowingStory()
            self._story_after_stray.add_cut()
        story = self._story_after_stray
        if story is None:
            return False
        if any(at >= start and text.strip() for at, text in scanner.texts.items()):
            return True
        for index, part in enumerate(story_parts(cursor.source, scanner.cuts, start, stop)):
            if index:
                story.add_cut()
            if story.add(part):
                return True
        return not cursor.growing and bool(story.close())

    def _restart(self) -> list[Event]:
        """Withdraw all events, and scan again with the text before the stray as reasoning."""
        growing = self._scanner.cursor.growing
        self._begin(story_follows_stray=True)
        self._scanner.cursor.growing = growing
        self._backlog.size = self._size - 1 if self._holds_return else self._size
        return [RestartEvent(), *self._advance("")]

    def _reasoning_to_send(self, text: str, is_new_block: bool) -> str:
        """The part of some reasoning to send, so that the events join to `reply.reasoning`."""
        if is_new_block:
            self._thought_gap = "\n\n" if self._has_thought else ""
            self._thought_has_begun = False
        if not self._thought_has_begun:
            text = text.lstrip()
        solid = text.rstrip()
        if not solid:
            self._thought_gap += text
            return ""
        sent = self._thought_gap + solid
        self._thought_gap = text[len(solid) :]
        self._has_thought = self._thought_has_begun = True
        return sent.replace("\r\n", "\n")


def _shifted(effect: Effect, offset: int) -> Effect:
    """The effect with its span moved from the cursor's window to the whole reply."""
    return placed(effect, (effect.start or 0) + offset, (effect.end or 0) + offset)
