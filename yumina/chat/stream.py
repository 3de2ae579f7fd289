"""The streams that `Chat.stream` returns: for a new reply, and for the continuation of the last.

Both wrap a `ReplyStream`, and adjust its events to match the turn that the chat will hold.
"""

from collections.abc import Iterable

from yumina.chat.continuation import Joiner
from yumina.chat.speakers import may_be_heading, named_speaker, without_heading
from yumina.reply.events import Event, ReasoningEvent, RestartEvent, TextEvent
from yumina.reply.parse import Reply, parse_reply
from yumina.reply.stream import ReplyStream
from yumina.world.world import World


class TurnStream:
    """A stream that reads a model's reply in chunks, and gives the events to show for it.

    Get one from `Chat.stream`:

        stream = chat.stream()
        for chunk in ["You sl", "ip. [hp", ": -5]"]:
            show(stream.feed(chunk))
        show(stream.close())
        turn = chat.receive(stream.reply)

    It works as a `ReplyStream` does. But if the model begins with its speaker's name, as in `Ann:
    Hello`, the name is left out, as it will be from the turn's text.
    """

    def __init__(self, world: World, speaker: str | None, in_reasoning: bool) -> None:
        self._world, self._speaker = world, speaker
        self._answer = ReplyStream(world, in_reasoning=in_reasoning)
        """Reads the chunks just as the model sends them."""
        self._opening: str | None = "" if speaker else None
        """The text that is held back while it may be the speaker's name, and `None` after that."""

    @property
    def reply(self) -> Reply:
        """The whole answer, for `Chat.receive` or `Chat.extend`.

        Raises `ValueError` until the stream has been closed.
        """
        return self._answer.reply

    def feed(self, chunk: str) -> list[Event]:
        """Read the next chunk of the answer, and return the events that it settles, if any.

        Text that may yet turn out to be a directive is held back until a later chunk decides it.
        """
        return self._without_heading(self._answer.feed(chunk))

    def close(self) -> list[Event]:
        """Say that the answer has ended. Returns the last events, and sets `reply`."""
        return self._without_heading(self._answer.close(), is_last=True)

    def _without_heading(self, events: list[Event], is_last: bool = False) -> list[Event]:
        """The events, with the first text held back until it cannot be the speaker's name."""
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
        if is_last:
            passed += self._release()
        return passed

    def _release(self) -> list[Event]:
        text = without_heading(self._opening or "", self._speaker)
        self._opening = None
        return [TextEvent(text)] if text else []


class ContinuationStream(TurnStream):
    """A stream for the continuation of a reply. It gives only what the player has not had yet.

    `story` is the reply that was cut off, and `shown` is its text as the player has it. The first
    chunks are held back until it is clear how they join that story. Then the joined reply is read
    from its start, and the events that the player has had already are dropped.

    A restart withdraws the old story too, and all of the reply is then sent again.
    """

    def __init__(
        self, world: World, speaker: str | None, in_reasoning: bool, story: Reply, shown: str
    ) -> None:
        super().__init__(world, speaker, in_reasoning)
        self._story = story
        self._joiner = Joiner(story, world, speaker)
        self._in_reasoning = in_reasoning
        self._chunks: list[str] = []
        self._begun: list[str] = []
        """The chunks since the continuation's story began, while the join is undecided."""
        self._joined: ReplyStream | None = None
        """Reads the old story and the continuation as one reply, once the join is decided."""
        self._joined_chunks: list[str] = []
        self._sent: list[Event] = []
        """Every event of the joined reply, those of the old story included."""
        self._shown = shown
        """The part of the old text that the joined reply has not reached yet."""
        self._old_effects = len(story.effects)
        """How many more effects of the joined reply the player has had already."""

    def feed(self, chunk: str) -> list[Event]:
        answer_events = self._answer.feed(chunk)
        self._chunks.append(chunk)
        if self._joined is None:
            return self._rejoin() if self._is_decided(answer_events, chunk) else []
        if any(
            event.kind == "restart" for event in answer_events
        ):  # it was thinking, with no opener
            return self._rejoin()
        self._joined_chunks.append(chunk)
        return self._new_events(self._joined.feed(chunk))

    def close(self) -> list[Event]:
        self._answer.close()
        part = self._joiner.join(self.reply)
        final_source = self._story.source[: part.kept] + part.source
        events: list[Event] = []
        if self._joined is None or "".join(self._joined_chunks) != final_source:
            events = self._rejoin()
        assert self._joined is not None
        events += self._new_events(self._joined.close(), is_last=True)
        if self._shown:  # the joined reply lacks some text that the player has
            events += self._restart()
        return events

    def _is_decided(self, answer_events: Iterable[Event], chunk: str) -> bool:
        """Whether the join is clear: story has come that is no speaker's name and no repeat."""
        if self._begun or any(event.kind in ("text", "effect") for event in answer_events):
            self._begun.append(chunk)
        if not self._begun:
            return False
        begun = without_heading("".join(self._begun), self._speaker)
        is_echo = self._speaker and may_be_heading(begun, self._speaker)
        return not (is_echo or self._joiner.may_repeat(begun))

    def _rejoin(self) -> list[Event]:
        """Read the reply from its start, as the continuation so far joins it."""
        more = parse_reply("".join(self._chunks), self._world, in_reasoning=self._in_reasoning)
        part = self._joiner.join(more)
        was_joined = self._joined is not None
        kept = self._story.source[: part.kept]
        self._joined = ReplyStream(self._world, in_reasoning=self._story.in_reasoning)
        self._joined_chunks = [kept, part.source]
        self._sent = []
        self._opening = "" if self._speaker else None
        events: list[Event] = [each for each in self._joined.feed(kept) if each.kind != "reasoning"]
        if part.reasoning:
            events.append(ReasoningEvent(part.reasoning))
        events += self._joined.feed(part.source)
        new_events = self._new_events(events)
        return self._restart() if was_joined else new_events

    def _new_events(self, events: list[Event], is_last: bool = False) -> list[Event]:
        """The events of the joined reply that the player has not had yet."""
        new_events: list[Event] = []
        for event in self._without_heading(events, is_last):
            if event.kind == "restart":
                self._sent = []
                new_events = self._restart()
                continue
            self._sent.append(event)
            if event.kind == "text" and self._shown:
                new_events += self._past_shown(event.text)
            elif event.kind == "effect" and self._old_effects:
                self._old_effects -= 1
            else:
                new_events.append(event)
        return new_events

    def _past_shown(self, text: str) -> list[Event]:
        """What `text` adds to the text that the player has, or a restart if the two differ."""
        shown = self._shown
        self._shown = shown[len(text) :]
        if shown.startswith(text):
            return []
        if text.startswith(shown):
            return [TextEvent(text[len(shown) :])]
        return self._restart()

    def _restart(self) -> list[Event]:
        self._shown, self._old_effects = "", 0
        return [RestartEvent(), *self._sent]
