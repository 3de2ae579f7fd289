"""Parsing a reply as it arrives, with the scanner that parses a whole one."""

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

_SHORT, _VERY_LONG = 128, 256
_RESCANS_PER_CHARACTER = 16


class Backlog:
    """A long one is read again when it has grown by an eighth, or, within a budget, when a chunk
    may have closed it. That keeps a stream linear. A very long one with a bracket open is most
    likely one large value, so it waits for that bracket, a tag or the end of a paragraph.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._left, self._right = vocabulary.left, vocabulary.syntax.right
        self._budget, self._depth = 64 * 1024, 0
        self.restart("", None)

    def restart(self, text: str, until: re.Pattern[str] | None) -> None:
        """`until` matches the only arrivals that can settle it, with the character before."""
        self.size = self._scanned_size = len(text)
        self._text, self._until, self._last = text, until, text[-1:]
        if self.size > _SHORT:
            self._depth = text.count(self._left) - text.count(self._right)

    def add(self, chunk: str) -> bool:
        self.size += len(chunk)
        recent, self._last = self._last + chunk, chunk[-1]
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


_TextMould = unfrozen_twin(TextEvent)


@lru_cache(maxsize=32)
def _special(*characters: str) -> tuple[frozenset[str], frozenset[str]]:
    """The characters that can open a piece, and all that need any care."""
    openers = frozenset(characters)
    return openers, openers | frozenset(RESIDUE.spell("WRAPPER_STARTS") + "\t\n\r\f\v\0\1")


class ReplyStream:
    """Feed it chunks and show the events. However the reply is cut, the result is the same."""

    def __init__(
        self,
        world: HasSchema | None = None,
        *,
        in_reasoning: bool = False,
        language: HasReplyTable | None = None,
    ) -> None:
        self._vocabulary = find_vocabulary(world, language)
        self._in_reasoning = in_reasoning
        self._openers, self._delicate = _special(
            self._vocabulary.left, *self._vocabulary.other_openers
        )
        self._chunks: list[str] = []
        self._as_written: dict[int, str] = {}
        """The chunks that had a CR, by their index. `_chunks` has them with line feeds."""
        self._size, self._holds_return = 0, False
        self._reply: Reply | None = None
        self._rules = self._vocabulary.reply_rules
        self._hidden = HiddenBlocks(self._rules)
        self._unruled: list[Event] = []
        """Under reply rules, the events other than text, for a restart."""
        self._begin(story_follows_stray=False)

    def _begin(self, story_follows_stray: bool) -> None:
        self._scanner = scanner = Scanner(Cursor("", self._vocabulary))
        scanner.cursor.growing, scanner.cursor.containers = True, {}
        scanner.story_follows_stray, scanner.menus = story_follows_stray, Menus(self._vocabulary)
        scanner.open_block = ANY_REASONING if self._in_reasoning else None
        self._backlog = Backlog(self._vocabulary)
        self._given_chunks = self._settled = 0
        self._story = GrowingStory()
        self._story_after_stray: GrowingStory | None = None
        self._tail: str | None = None
        self._spaces: str | None = None
        self._thought_gap = ""
        self._has_thought = self._thought_has_begun = False

    @property
    def reply(self) -> Reply:
        if self._reply is None:
            raise ValueError("the reply is not complete until the stream is closed")
        return self._reply

    def feed(self, chunk: str) -> list[Event]:
        self._chunks.append(chunk)
        self._size += len(chunk)
        spaces = self._spaces
        if self._rules:
            return self._through_rules(self._feed_carefully(chunk))
        if spaces is not None and self._size <= TEXT_LENGTH and self._delicate.isdisjoint(chunk):
            text = chunk.rstrip(" ")
            if text:
                self._spaces = "" if text is chunk else chunk[len(text) :]
                event = _TextMould()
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
                self._hidden, self._unruled = HiddenBlocks(self._rules), []
            elif event.kind != "text":
                self._unruled.append(event)
            elif text := self._hidden.add(event.text):
                event = TextEvent(text)
            else:
                continue
            passed.append(event)
        return passed

    def _with_last_blocks(self, events: list[Event], reply: Reply) -> list[Event]:
        """The rest of the story, and the rules' effects, which follow all of the reply's own."""
        events = self._through_rules(events)
        own = sum(event.kind == "effect" for event in self._unruled)
        if (rest := self._hidden.rest_of(reply.text)) is None:  # a pattern looked far ahead
            events, rest = [RestartEvent(), *self._unruled], reply.text
        return [
            *events,
            *([TextEvent(rest)] if rest else []),
            *map(EffectEvent, reply.effects[own:]),
        ]

    def _settle_returns(self, chunk: str) -> str:
        """A CR at the end of a chunk is held, since an LF may follow it."""
        text = "\r" * self._holds_return + chunk
        self._holds_return = text.endswith("\r")
        self._as_written[len(self._chunks) - 1] = chunk
        self._chunks[-1] = with_line_feeds(text)[: len(text) - self._holds_return]
        return self._chunks[-1]

    def _add_held_return(self) -> str:
        self._as_written[len(self._chunks)], self._holds_return = "", False
        self._chunks.append("\n")
        return "\n"

    def _hold(self, tail: str | None) -> None:
        """In ordinary prose the stream holds the story's tail itself. Most are only spaces."""
        self._tail = tail
        self._spaces = None if tail is None or tail.strip(" ") else tail

    def _take_tail(self) -> str:
        tail = self._tail if self._spaces is None else self._spaces
        self._tail = self._spaces = None
        return tail or ""

    def _feed_carefully(self, chunk: str) -> list[Event]:
        if self._reply is not None or self._size > TEXT_LENGTH:
            self._size -= len(self._chunks.pop())
            raise (
                YuminaError([too_long()])
                if self._reply is None
                else ValueError("the stream is closed")
            )
        if not (self._holds_return or "\r" in chunk):
            return self._feed_settled(chunk)
        events = self._feed_settled(self._settle_returns(chunk))
        if self._holds_return and self._spaces is not None:  # the next chunk needs care too
            self._tail, self._spaces = self._spaces, None
        return events

    def _feed_settled(self, chunk: str) -> list[Event]:
        if not chunk:
            return []
        if self._backlog.size:  # then no tail is held
            return self._advance("") if self._backlog.add(chunk) else []
        is_prose, tail = self._tail is not None, self._take_tail()
        scanner = self._scanner
        is_idle = is_prose or not (self._is_busy() or scanner.awaits_address)
        if not (is_idle and self._openers.isdisjoint(chunk)):
            return self._advance(tail) if self._backlog.add(chunk) else []
        if is_prose and (prose := RESIDUE.PROSE.fullmatch(tail + chunk)):
            text, tail = prose.groups()
            self._story.note_sent(text)
            self._hold(tail)
        else:
            text = self._story.add(tail + chunk)
            self._hold(self._story.release_tail())
        return [TextEvent(text)] if text else []

    def _is_busy(self) -> bool:
        """Whether even plain prose must go through the scanner."""
        scanner = self._scanner
        return (
            scanner.open_block is not None or scanner.awaits_story or bool(self._story_after_stray)
        )

    def _advance(self, tail: str) -> list[Event]:
        scanner, cursor = self._scanner, self._scanner.cursor
        scanner.extend("".join(self._chunks[self._given_chunks :]), self._settled)
        self._given_chunks = len(self._chunks)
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
            self._hold(self._story.release_tail())
        return events

    def _events(self, parts: list[str], continued_block: int) -> list[Event]:
        """For the story's parts and the cuts between them, in order."""
        scanner = self._scanner
        events: list[Event] = []
        effects, thoughts = scanner.effects[::-1], scanner.thoughts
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
            if start in thoughts and (thought := self._think(thoughts[start], is_new)):
                events.append(ReasoningEvent(thought))
            while effects and (effects[-1].start or 0) < end:
                events.append(EffectEvent(_shifted(effects.pop(), scanner.cursor.offset)))
        return events

    def _story_follows_stray(self, start: int, stop: int) -> bool:
        scanner, cursor = self._scanner, self._scanner.cursor
        if scanner.first_stray_end is not None:
            start, scanner.first_stray_end = scanner.first_stray_end, None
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
        growing = self._scanner.cursor.growing
        self._begin(story_follows_stray=True)
        self._scanner.cursor.growing = growing
        self._backlog.size = self._size - self._holds_return
        return [RestartEvent(), *self._advance("")]

    def _think(self, text: str, is_new_block: bool) -> str:
        """The part of some reasoning to send, so that the events join to `reply.reasoning`."""
        if is_new_block:
            self._thought_gap, self._thought_has_begun = "\n\n" * self._has_thought, False
        if not self._thought_has_begun:
            text = text.lstrip()
        solid = text.rstrip()
        if not solid:
            self._thought_gap += text
            return ""
        sent, self._thought_gap = self._thought_gap + solid, text[len(solid) :]
        self._has_thought = self._thought_has_begun = True
        return sent.replace("\r\n", "\n")


def _shifted(effect: Effect, offset: int) -> Effect:
    return placed(effect, (effect.start or 0) + offset, (effect.end or 0) + offset)
