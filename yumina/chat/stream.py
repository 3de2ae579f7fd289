"""Streaming a chat's next reply, or the continuation of its last."""

from collections.abc import Iterable

from yumina.chat.continuation import Joiner
from yumina.chat.speakers import may_be_heading, named_speaker, without_heading
from yumina.reply.events import Event, ReasoningEvent, RestartEvent, TextEvent
from yumina.reply.parse import Reply, parse_reply
from yumina.reply.stream import ReplyStream
from yumina.world.world import World


class TurnStream:
    """A stream that shows what its turn will hold. Get one from `Chat.stream`.

    It is fed and closed as a `ReplyStream` is, and its `reply` goes to `receive` or `extend`. It
    leaves out an echo of the speaker's name.
    """

    def __init__(self, world: World, speaker: str | None, in_reasoning: bool) -> None:
        self._world, self._speaker = world, speaker
        self._own = ReplyStream(world, in_reasoning=in_reasoning)
        self._opening: str | None = "" if speaker else None
        """The text so far, while it may still be the speaker's name."""

    @property
    def reply(self) -> Reply:
        return self._own.reply

    def feed(self, chunk: str) -> list[Event]:
        return self._without_heading(self._own.feed(chunk))

    def close(self) -> list[Event]:
        return self._without_heading(self._own.close(), is_last=True)

    def _without_heading(self, events: list[Event], is_last: bool = False) -> list[Event]:
        passed: list[Event] = []
        for event in events:
            if event.kind == "effect" and (named := named_speaker([event.effect])):
                self._speaker, self._opening = named, ""
            elif event.kind == "restart" and self._speaker:
                self._opening = ""
            if event.kind != "text" or self._opening is None:
                passed.append(event)
                continue
            self._opening += event.text
            if not may_be_heading(self._opening, self._speaker or ""):
                passed += self._release()
        return [*passed, *self._release()] if is_last else passed

    def _release(self) -> list[Event]:
        text, self._opening = without_heading(self._opening or "", self._speaker), None
        return [TextEvent(text)] if text else []


class ContinuationStream(TurnStream):
    """Its events carry on from the `story` that was cut off, whose text was `shown`.

    A restart withdraws that story too, and all of the reply is then sent again.
    """

    def __init__(
        self, world: World, speaker: str | None, in_reasoning: bool, story: Reply, shown: str
    ) -> None:
        super().__init__(world, speaker, in_reasoning)
        self._story, self._joiner = story, Joiner(story, world, speaker)
        self._in_reasoning = in_reasoning
        self._chunks: list[str] = []
        self._begun: list[str] = []
        """The chunks since the continuation's story began, while the join is undecided."""
        self._whole: ReplyStream | None = None
        self._read: list[str] = []
        self._sent: list[Event] = []
        """Every event of the whole reply, those of the old story included."""
        self._shown, self._old_effects = shown, len(story.effects)

    def feed(self, chunk: str) -> list[Event]:
        own = self._own.feed(chunk)
        self._chunks.append(chunk)
        if self._whole is None:
            return self._rejoin() if self._is_decided(own, chunk) else []
        if any(event.kind == "restart" for event in own):  # it was thinking, with no opener
            return self._rejoin()
        self._read.append(chunk)
        return self._news(self._whole.feed(chunk))

    def close(self) -> list[Event]:
        self._own.close()
        part = self._joiner.join(self.reply)
        is_as_read = "".join(self._read) == self._story.source[: part.kept] + part.source
        events = [] if is_as_read and self._whole else self._rejoin()
        assert self._whole is not None
        events += self._news(self._whole.close(), is_last=True)
        return [*events, *self._restart()] if self._shown else events

    def _is_decided(self, own: Iterable[Event], chunk: str) -> bool:
        """The join waits for story that is no echo, and no repeat of what was cut off."""
        if self._begun or any(event.kind in ("text", "effect") for event in own):
            self._begun.append(chunk)
        if not self._begun:
            return False
        begun = without_heading("".join(self._begun), self._speaker)
        is_echo = self._speaker and may_be_heading(begun, self._speaker)
        return not (is_echo or self._joiner.may_repeat(begun))

    def _rejoin(self) -> list[Event]:
        """Read the reply from its start, as the continuation so far joins it."""
        more = parse_reply("".join(self._chunks), self._world, in_reasoning=self._in_reasoning)
        part, was_joined = self._joiner.join(more), self._whole is not None
        self._whole = ReplyStream(self._world, in_reasoning=self._story.in_reasoning)
        self._read, self._sent = [self._story.source[: part.kept], part.source], []
        self._opening = "" if self._speaker else None
        old = [each for each in self._whole.feed(self._read[0]) if each.kind != "reasoning"]
        thoughts = [ReasoningEvent(part.reasoning)] if part.reasoning else []
        news = self._news([*old, *thoughts, *self._whole.feed(part.source)])
        return self._restart() if was_joined else news

    def _news(self, events: list[Event], is_last: bool = False) -> list[Event]:
        """Those events of the whole reply that the player has not had yet."""
        news: list[Event] = []
        for event in self._without_heading(events, is_last):
            if event.kind == "restart":
                self._sent = []
                news = self._restart()
                continue
            self._sent.append(event)
            if event.kind == "text" and self._shown:
                news += self._past_shown(event.text)
            elif event.kind == "effect" and self._old_effects:
                self._old_effects -= 1
            else:
                news.append(event)
        return news

    def _past_shown(self, text: str) -> list[Event]:
        shown, self._shown = self._shown, self._shown[len(text) :]
        if shown.startswith(text):
            return []
        return [TextEvent(text[len(shown) :])] if text.startswith(shown) else self._restart()

    def _restart(self) -> list[Event]:
        self._shown, self._old_effects = "", 0
        return [RestartEvent(), *self._sent]
