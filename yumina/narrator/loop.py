"""One turn with a model, written once for the blocking client and the async one.

It does no I/O. It is a generator that yields events for the host, and steps for a client to take.
"""

from collections import Counter
from collections.abc import Generator
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar, get_args

import attrs

from yumina.chat.prompter import Purpose
from yumina.chat.repeats import meaning
from yumina.chat.replies import read_writes
from yumina.chat.session import Chat
from yumina.chat.stream import TurnStream
from yumina.chat.turns import Turn
from yumina.decoding.json_schemas import json_schemas
from yumina.narrator.answers import NarratorError, ResponseReader, Usage
from yumina.narrator.options import Fields, Options, constraint, response_format, sampling
from yumina.prompt.layouts import STORY_CUE, PromptMessage
from yumina.prompt.parts import defused
from yumina.prompt.sizes import estimate_tokens
from yumina.reply.events import Event, ReasoningEvent
from yumina.reply.parse import Reply, parse_tool_call
from yumina.reply.stream import ReplyStream
from yumina.syntax.messages import phrase, translate
from yumina.world.settings import WriteStyle

_SHARE_TO_SUM_UP = 0.6
"""How much of the budget the text of one request for a summary may fill."""
_PRECISE = {"temperature": 0}
"""For a request that asks for records, and not for a story."""


@attrs.frozen
class TurnEvent:
    """A narrator's last event: the `turn` as it was added, and the `usage` of all its requests.

    `is_cut_off` says that the model's length limit ended it, and no continuation finished it.
    """

    kind: ClassVar[Literal["turn"]] = "turn"
    turn: Turn
    usage: Usage
    is_cut_off: bool = False


NarratorEvent = Event | TurnEvent
StoryPurpose = Literal["reply", "alternative", "continuation"]
"""A new reply, another in the place of the last, or more of the last."""


class SendRequest(NamedTuple):
    """A step for the client: start this request."""

    messages: list[PromptMessage]
    fields: Fields


class ReadResponse:
    """A step for the client: send the loop more of the answer's body, or `None` at its end."""


_Result = TypeVar("_Result")
Steps = Generator[NarratorEvent | SendRequest | ReadResponse, str | None, _Result]


class _ModelAnswer(NamedTuple):
    """The whole answer to one request. `reasoning` is what the server sent apart from it."""

    reply: Reply
    reasoning: str
    calls: list[str]
    is_cut_off: bool

    @property
    def without_reasoning(self) -> str:
        source, segments = self.reply.source, self.reply.segments
        kept = (each.span for each in segments if each.kind != "reasoning")
        return "".join(source[span.start : span.end] for span in kept).strip()


class Narration:
    """The requests of one turn: the story, its continuations, its writes, and their repair.

    `stage` names the request in progress, for an error's message, unless it is for the story.
    """

    def __init__(self, chat: Chat, options: Options, speaker: str | None) -> None:
        self._chat, self._options, self._speaker = chat, options, speaker
        self._way = options.way_for(chat.world)
        self._style = options.style_for(chat.world)
        self._usage = Usage()
        self.stage: str | None = None

    def play(self, line: str | None, purpose: StoryPurpose, data: Any) -> Steps[None]:
        """Play the turn. If it fails or is closed early, the chat is as it was before `line`."""
        if purpose not in get_args(StoryPurpose):
            raise ValueError(f"purpose must be one of {get_args(StoryPurpose)}, not {purpose!r}")
        if line is not None and purpose != "reply":
            raise ValueError(f"a line cannot go with the purpose {purpose!r}")
        with self._chat.undone_on_error():
            if line is not None:
                self._chat.say(line)
            if self._options.summarize and purpose == "reply":
                yield from self._sum_up()
            turn, answer = yield from self._tell(purpose, data)
            # A tool call that was cut off cannot be continued, so its writes are asked for anew.
            if self._way == "extract" or (answer.calls and answer.is_cut_off):
                turn = yield from self._extract(turn)
            else:
                for arguments in answer.calls:
                    turn = self._attach(turn, parse_tool_call(arguments, self._chat.world))
            turn = yield from self._repair(turn)
        yield TurnEvent(turn, self._usage, answer.is_cut_off and not answer.calls)

    def _tell(self, purpose: StoryPurpose, data: Any) -> Steps[tuple[Turn, _ModelAnswer]]:
        """Add the story, and continue it while it is cut off. Returns the last answer too."""
        self.stage = None
        if purpose == "continuation":
            turn, answer = yield from self._continue()
        else:
            turn, answer = yield from self._begin(purpose, data)
        for _ in range(self._options.continuations):
            has_begun = bool(turn.source.strip() or turn.reasoning)
            if answer.is_cut_off and has_begun and not answer.calls:
                turn, answer = yield from self._continue()
        if not turn.text.strip() and not turn.effects:
            if answer.is_cut_off:
                raise NarratorError(phrase("the model reached its length limit before any story"))
            raise NarratorError(phrase("the model told no story"))
        return turn, answer

    def _begin(self, purpose: StoryPurpose, data: Any) -> Steps[tuple[Turn, _ModelAnswer]]:
        chat, is_alternative = self._chat, purpose == "alternative"
        state = chat.state_before_reply() if is_alternative else chat.state
        fields = constraint(self._options, chat, self._style, state)
        answer = yield from self._ask(self._prompt(purpose), fields, purpose)
        if not answer.reply.text:
            answer = yield from self._ask_for_story(answer, purpose, fields)
        turn = chat.receive(
            answer.reply,
            reasoning=answer.reasoning,
            speaker=self._speaker,
            alternative=is_alternative,
            data=data,
        )
        return turn, answer

    def _ask_for_story(
        self, first: _ModelAnswer, purpose: StoryPurpose, fields: Fields
    ) -> Steps[_ModelAnswer]:
        """Ask once more. Many models call the tool and say nothing, and some echo the state."""
        if first.calls:
            messages, fields = self._prompt(purpose, "none"), {}
        elif first.reply.effects or first.is_cut_off or not self._options.repairs:
            return first
        else:
            messages = self._prompt(purpose)
        messages[-1]["content"] += "\n\n" + translate(STORY_CUE, self._chat.world.locale)
        second = yield from self._ask(messages, fields, purpose)
        if not first.calls:
            return second
        return second._replace(calls=first.calls, is_cut_off=first.is_cut_off)

    def _continue(self) -> Steps[tuple[Turn, _ModelAnswer]]:
        answer = yield from self._ask(self._prompt("continuation"), {}, "continuation")
        return self._chat.extend(answer.reply, reasoning=answer.reasoning), answer

    def _extract(self, turn: Turn) -> Steps[Turn]:
        """Ask what the story has changed, and attach that to it."""
        self.stage = phrase("in the request for the changes")
        world, fields = self._chat.world, dict[str, Any](_PRECISE)
        if self._options.grammar:
            schema = json_schemas(world, self._chat.state_before_reply()).tool
            fields |= response_format("changes", schema)
        messages = self._prompt("extract", "tool" if self._options.grammar else "brackets")
        answer = yield from self._ask(messages, fields)
        return self._attach(turn, read_writes(_text_of(answer), world))

    def _attach(self, turn: Turn, writes: Reply) -> Turn:
        """Add writes to the turn, less those that its story has made already."""
        already_made = Counter(map(meaning, turn.applied))
        new = []
        for effect in writes.effects:
            if already_made[meaning(effect)] > 0:
                already_made[meaning(effect)] -= 1
            else:
                new.append(effect)
        if not (new or writes.diagnostics):
            return turn
        return self._chat.attach(attrs.evolve(writes, effects=tuple(new)))

    def _repair(self, turn: Turn) -> Steps[Turn]:
        self.stage = phrase("in the request for a repair")
        for _ in range(self._options.repairs):
            if self._chat.needs_repair():
                answer = yield from self._ask(self._prompt("repair"), _PRECISE)
                turn = self._chat.amend(answer.without_reasoning)
        return turn

    def _sum_up(self) -> Steps[None]:
        """Sum up the oldest of the messages that the prompt has no room for."""
        self.stage = phrase("in the request for a summary")
        chat = self._chat
        self._prompt("reply")  # which decides what is left out
        room = (self._options.budget or chat.world.settings.max_context) * _SHARE_TO_SUM_UP
        turns: list[Turn] = []
        for turn in chat.left_out():
            room -= estimate_tokens(turn.text)
            if room < 0 and turns:
                break
            turns.append(turn)
        if not turns:
            return
        request = translate(phrase("Sum up the story above in 100 words."), chat.world.locale)
        texts = filter(None, [chat.summary, *(turn.text for turn in turns), request])
        answer = yield from self._ask(
            [{"role": "user", "content": defused("\n\n".join(texts))}], {}
        )
        chat.summarize(_text_of(answer), through=turns[-1])

    def _prompt(self, purpose: Purpose, style: WriteStyle | None = None) -> list[PromptMessage]:
        return self._chat.prompt(
            budget=self._options.budget,
            purpose=purpose,
            speaker=self._speaker,
            writes=style or self._style,
        )

    def _ask(
        self, messages: list[PromptMessage], fields: Fields, purpose: StoryPurpose | None = None
    ) -> Steps[_ModelAnswer]:
        """Make one request. With a `purpose` it is for story, and its events are passed on."""
        settings = sampling(self._chat.world.settings)
        yield SendRequest(messages, settings | fields | dict(self._options.fields))
        reader = ResponseReader(self._options.timeout)
        stream: TurnStream | ReplyStream | None = None
        thoughts: list[str] = []
        body: str | None = ""
        while body is not None:
            body = yield ReadResponse()
            for text, reasoning in reader.close() if body is None else reader.feed(body):
                events: list[Event] = []
                if reasoning:
                    thoughts.append(reasoning)
                    events.append(ReasoningEvent(reasoning))
                if text:
                    stream = stream or self._stream(purpose, bool(thoughts))
                    events += stream.feed(text)
                if purpose is not None:
                    yield from events
        stream = stream or self._stream(purpose, bool(thoughts))
        last_events = stream.close()
        if purpose is not None:
            yield from last_events
        self._usage = self._usage.plus(reader.usage)
        return _ModelAnswer(stream.reply, "".join(thoughts), reader.calls, reader.is_cut_off)

    def _stream(self, purpose: StoryPurpose | None, has_reasoned: bool) -> TurnStream | ReplyStream:
        """A server that has sent the reasoning apart has taken its block out of the text."""
        in_reasoning = self._options.in_reasoning and not has_reasoned
        if purpose is None:
            return ReplyStream(self._chat.world, in_reasoning=in_reasoning)
        return self._chat.stream(purpose, speaker=self._speaker, in_reasoning=in_reasoning)


def _text_of(answer: _ModelAnswer) -> str:
    """The text of an answer that must have some. Raises `NarratorError` if it has none."""
    if text := answer.without_reasoning:
        return text
    if answer.is_cut_off:
        raise NarratorError(phrase("the model reached its length limit before any answer"))
    raise NarratorError(phrase("the server's answer is empty"))
