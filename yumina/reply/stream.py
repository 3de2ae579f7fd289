"""Parsing a reply as it arrives, with the scanner that parses a whole one."""

import re
from functools import lru_cache

from yumina.reply import scanner
from yumina.reply.clean import GrowingStory, story_parts
from yumina.reply.events import EffectEvent, Event, ReasoningEvent, RestartEvent, TextEvent
from yumina.reply.hidden import ANY_REASONING
from yumina.reply.reply import Reply, find_vocabulary, parse_reply
from yumina.reply.scan import Scan
from yumina.reply.table import HasReplyTable
from yumina.state.effects import Effect, placed
from yumina.state.schema import HasSchema
from yumina.syntax.diagnostics import YuminaError, too_long
from yumina.syntax.limits import TEXT_LENGTH
from yumina.syntax.moulds import mould

_TextMould = mould(TextEvent)
_SHORT = 128
_RESCANS_PER_CHARACTER = 16


@lru_cache(maxsize=32)
def _special(other_openers: str) -> tuple[frozenset[str], frozenset[str]]:
    """The characters that can open a piece, and all that need any care."""
    openers = frozenset("[" + other_openers)
    return openers, openers | frozenset("*`~\t\n\r\f\v\0\1")


class _Backlog:
    """Text that the scanner could not settle, and when it is worth another look.

    A long backlog is read again when it has grown by an eighth, or, within a budget, when a chunk
    may have closed it. That keeps a stream linear.
    """

    def __init__(self) -> None:
        self.chunks: list[str] = []
        self._size = self._depth = self._scanned_size = 0
        self._budget = 64 * 1024
        self._until: re.Pattern[str] | None = None

    def restart(self, text: str, until: re.Pattern[str] | None) -> None:
        self.chunks = [text] if text else []
        self._size = self._scanned_size = len(text)
        self._depth = text.count("[") - text.count("]")
        self._until = until

    def add(self, chunk: str) -> bool:
        self.chunks.append(chunk)
        self._size += len(chunk)
        self._budget += _RESCANS_PER_CHARACTER * len(chunk)
        self._depth += chunk.count("[") - chunk.count("]")
        if self._until is not None and not self._until.search(chunk):
            return False
        self._until = None
        if self._scanned_size <= _SHORT or self._scanned_size <= self._size * 7 // 8:
            return True
        may_close = ">" in chunk or (self._depth <= 0 and "]" in chunk)
        if (may_close or "]" in chunk) and self._budget >= self._size * (1 if may_close else 8):
            self._budget -= self._size
            return True
        return False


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
        self._world, self._language, self._in_reasoning = world, language, in_reasoning
        self._openers, self._delicate = _special(self._vocabulary.table.other_openers)
        self._chunks: list[str] = []
        self._size = 0
        self._reply: Reply | None = None
        self._begin(story_follows_stray=False)

    def _begin(self, story_follows_stray: bool) -> None:
        self._scan = Scan("", self._vocabulary)
        self._scan.growing, self._scan.story_follows_stray = True, story_follows_stray
        self._scan.open_block = ANY_REASONING if self._in_reasoning else None
        self._backlog = _Backlog()
        self._story = GrowingStory()
        self._story_after_stray: GrowingStory | None = None
        self._before = "\n"  # what precedes the backlog, as far as the scanner cares
        self._spaces: str | None = None  # not None in the middle of a line of plain story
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
        if spaces is not None and self._size <= TEXT_LENGTH and self._delicate.isdisjoint(chunk):
            text = chunk.rstrip(" ")
            if text:
                self._spaces = "" if text is chunk else chunk[len(text) :]
                self._before = chunk
                event = _TextMould()
                event.text = spaces + text
                event.__class__ = TextEvent
                return [event]
        return self._feed_carefully(chunk)

    def close(self) -> list[Event]:
        """Say that the reply has ended. Returns the last events, and sets `reply`."""
        if self._reply is not None:
            return []
        self._scan.growing = False
        events = self._advance(self._take_spaces())
        self._reply = parse_reply(
            "".join(self._chunks),
            self._world,
            in_reasoning=self._in_reasoning,
            language=self._language,
        )
        return events

    def _take_spaces(self) -> str:
        spaces, self._spaces = self._spaces or "", None
        return spaces

    def _feed_carefully(self, chunk: str) -> list[Event]:
        if self._reply is not None or self._size > TEXT_LENGTH:
            self._size -= len(self._chunks.pop())
            raise (
                YuminaError([too_long()])
                if self._reply is None
                else ValueError("the stream is closed")
            )
        if not chunk:
            return []
        spaces = self._take_spaces()
        scan, backlog = self._scan, self._backlog
        is_idle = not backlog.chunks and scan.open_block is None and not self._story_after_stray
        if is_idle and self._openers.isdisjoint(chunk):
            text = self._story.add([spaces + chunk])
            self._before = _context(self._before + chunk)
            self._spaces = self._story.release_spaces()
            return [TextEvent(text)] if text else []
        return self._advance(spaces) if backlog.add(chunk) else []

    def _advance(self, spaces: str) -> list[Event]:
        scan, start = self._scan, len(self._before)
        window = self._before + "".join(self._backlog.chunks)
        scan.point_at(window, self._size - len(window))
        if scan.story_follows_stray and scan.offset < 0:
            scan.reclaimable_from = start
        continues_block = scan.open_block is not None
        stop, until = scanner.run(scan, start)
        if self._story_follows_stray(start, stop):
            return self._restart()

        if stop == start and scan.growing and not spaces:
            self._backlog.restart(window[stop:], until)
            return []

        events: list[Event] = []
        parts = story_parts(scan.source, scan.cuts, start, stop)
        parts[0] = spaces + parts[0]
        effects, thoughts = scan.effects[::-1], dict(scan.thoughts)
        for index, part in enumerate(parts):
            text = self._story.add([part] if index == 0 else ["", part]) if part or index else ""
            if text:
                events.append(TextEvent(text))
            if index < len(scan.cuts):
                cut_start, cut_end, _ = scan.cuts[index]
                is_new = not (continues_block and cut_start == start)
                if cut_start in thoughts and (thought := self._think(thoughts[cut_start], is_new)):
                    events.append(ReasoningEvent(thought))
                while effects and (effects[-1].start or 0) < cut_end:
                    events.append(EffectEvent(_shifted(effects.pop(), scan.offset)))
        if not scan.growing:
            text = self._story.close()
            return [*events, TextEvent(text)] if text else events

        self._backlog.restart(window[stop:], until)
        after_piece = scan.at_line_start(stop) and scan.cuts and scan.open_block is None
        self._before = "\n" if after_piece else _context(window[:stop])
        if stop == len(window) and scan.open_block is None and not self._story_after_stray:
            self._spaces = self._story.release_spaces()
        return events

    def _story_follows_stray(self, start: int, stop: int) -> bool:
        scan = self._scan
        if scan.first_stray_end is not None:
            start, scan.first_stray_end = scan.first_stray_end, None
            self._story_after_stray = GrowingStory()
        story = self._story_after_stray
        if story is None:
            return False
        return bool(
            story.add(story_parts(scan.source, scan.cuts, start, stop))
            or (not scan.growing and story.close())
        )

    def _restart(self) -> list[Event]:
        growing = self._scan.growing
        self._begin(story_follows_stray=True)
        self._scan.growing = growing
        self._backlog.restart("".join(self._chunks), None)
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


def _context(text: str) -> str:
    """The last character that is not a space, and the last character."""
    solid = text.rstrip(" \t")
    return solid[-1:] + text[len(solid) :][-1:]


def _shifted(effect: Effect, offset: int) -> Effect:
    return placed(effect, (effect.start or 0) + offset, (effect.end or 0) + offset)
