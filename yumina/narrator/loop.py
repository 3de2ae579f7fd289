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
from yumina.reply.parse import Reply, parse_reply, parse_tool_call
from yumina.syntax.messages import phrase, translate
from yumina.world.settings import WriteStyle

_SHARE_TO_SUM_UP = 0.6
"""How much of the budget the text of one request for a summary may fill."""
_PRECISE = {"temperature": 0}
"""For a request that asks for records, and not for a story."""


@attrs.frozen
class TurnEvent:
    """The last event: the turn as it was added. It `is_cut_off` if no continuation finished it."""

    kind: ClassVar[Literal["turn"]] = "turn"
    turn: Turn
    usage: Usage
    is_cut_off: bool = False


NarratorEvent = Event | TurnEvent
Telling = Literal["reply", "alternative", "continuation"]
"""A new reply, another in the place of the last, or more of the last."""


class SendRequest(NamedTuple):
    """The client is to start a request."""

    messages: list[PromptMessage]
    fields: Fields


class ReadResponse:
    """The client is to send the loop more of the answer's body, or `None` at its end."""


_Result = TypeVar("_Result")
Steps = Generator[NarratorEvent | SendRequest | ReadResponse, str | None, _Result]


class _Heard(NamedTuple):
    """A whole answer. `reasoning` is what the server sent apart."""

    text: str
    reasoning: str
    calls: list[str]
    is_cut_off: bool


class Narration:
    """The requests of one turn: the story, its continuations, its writes, and their repair."""

    def __init__(self, chat: Chat, options: Options, speaker: str | None) -> None:
        self._chat, self._options, self._speaker = chat, options, speaker
        self._way, self._style = options.way_for(chat.world), options.style_for(chat.world)
        self._usage = Usage()

    def play(self, line: str | None, purpose: Telling, data: Any) -> Steps[None]:
        """If it fails or is closed early, the chat is as it was before the player's `line`."""
        if purpose not in get_args(Telling):
            raise ValueError(f"purpose must be one of {get_args(Telling)}, not {purpose!r}")
        if line is not None and purpose != "reply":
            raise ValueError(f"a line cannot go with the purpose {purpose!r}")
        with self._chat.undone_on_error():
            if line is not None:
                self._chat.say(line)
            if self._options.summarize and purpose == "reply":
                yield from self._sum_up()
            turn, calls, is_cut_off = yield from self._tell(purpose, data)
            for arguments in calls:
                turn = self._attach(turn, parse_tool_call(arguments, self._chat.world))
            if self._way == "extract":
                turn = yield from self._extract(turn)
            for _ in range(self._options.repairs):
                if self._chat.needs_repair():
                    heard = yield from self._ask(self._prompt("repair"), _PRECISE)
                    turn = self._chat.amend(heard.text)
        yield TurnEvent(turn, self._usage, is_cut_off)

    def _prompt(self, purpose: Purpose, style: WriteStyle | None = None) -> list[PromptMessage]:
        budget, style = self._options.budget, style or self._style
        return self._chat.prompt(
            budget=budget, purpose=purpose, speaker=self._speaker, writes=style
        )

    def _ask(
        self, messages: list[PromptMessage], fields: Fields, stream: TurnStream | None = None
    ) -> Steps[_Heard]:
        """One request. The answer's events are passed on if it is read through a `stream`."""
        yield SendRequest(
            messages, sampling(self._chat.world.settings) | fields | dict(self._options.fields)
        )
        answer, texts, thoughts = ResponseReader(self._options.timeout), list[str](), list[str]()
        body: str | None = ""
        while body is not None:
            body = yield ReadResponse()
            for text, reasoning in answer.close() if body is None else answer.feed(body):
                texts.append(text)
                thoughts.append(reasoning)
                if stream is not None and reasoning:
                    yield ReasoningEvent(reasoning)
                yield from stream.feed(text) if stream and text else ()
        yield from stream.close() if stream else ()
        self._usage = self._usage.plus(answer.usage)
        return _Heard("".join(texts), "".join(thoughts), answer.calls, answer.is_cut_off)

    def _stream(self, purpose: Purpose) -> TurnStream:
        in_reasoning = self._options.in_reasoning
        return self._chat.stream(purpose, speaker=self._speaker, in_reasoning=in_reasoning)

    def _tell(self, purpose: Telling, data: Any) -> Steps[tuple[Turn, list[str], bool]]:
        """Add the story. Returns its turn, the tool calls, and whether it is still cut off."""
        first = self._continue() if purpose == "continuation" else self._begin(purpose, data)
        turn, heard = yield from first
        calls = heard.calls
        for _ in range(self._options.continuations):
            if heard.is_cut_off and (turn.source.strip() or turn.reasoning):
                turn, heard = yield from self._continue()
        if not turn.text.strip() and not turn.effects:
            cut_off = phrase("the model reached its length limit before any story")
            raise NarratorError(cut_off if heard.is_cut_off else phrase("the model told no story"))
        return turn, calls, heard.is_cut_off

    def _begin(self, purpose: Telling, data: Any) -> Steps[tuple[Turn, _Heard]]:
        chat, is_alternative = self._chat, purpose == "alternative"
        state = chat.state_before_reply() if is_alternative else chat.state
        fields = constraint(self._options, chat, self._style, state)
        heard = yield from self._ask(self._prompt(purpose), fields, stream := self._stream(purpose))
        is_empty = not (stream.reply.effects or heard.is_cut_off) and self._options.repairs
        if not stream.reply.text and (heard.calls or is_empty):
            # Many models call the tool and say nothing, and a small one may only echo the state.
            messages = self._prompt(purpose, "none" if heard.calls else None)
            cue = translate(STORY_CUE, chat.world.locale)
            messages[-1]["content"] += f"\n\n{cue}"
            stream, calls = self._stream(purpose), heard.calls
            heard = yield from self._ask(messages, {} if calls else fields, stream)
            heard = heard._replace(calls=calls or heard.calls)
        turn = chat.receive(
            stream.reply,
            reasoning=heard.reasoning,
            speaker=self._speaker,
            alternative=is_alternative,
            data=data,
        )
        return turn, heard

    def _continue(self) -> Steps[tuple[Turn, _Heard]]:
        messages, stream = self._prompt("continuation"), self._stream("continuation")
        heard = yield from self._ask(messages, {}, stream)
        return self._chat.extend(stream.reply, reasoning=heard.reasoning), heard

    def _extract(self, turn: Turn) -> Steps[Turn]:
        world, fields = self._chat.world, dict[str, Any](_PRECISE)
        if self._options.grammar:
            schema = json_schemas(world, self._chat.state_before_reply()).tool
            fields |= response_format("changes", schema)
        messages = self._prompt("extract", "tool" if self._options.grammar else "brackets")
        heard = yield from self._ask(messages, fields)
        if not heard.text.strip():
            raise NarratorError(phrase("the server's answer is empty"))
        return self._attach(turn, read_writes(heard.text, world))

    def _attach(self, turn: Turn, writes: Reply) -> Turn:
        """A model may give a write both in its story and apart, and means it once."""
        made, new = Counter(map(meaning, turn.applied)), []
        for effect in writes.effects:
            made[meaning(effect)] -= 1
            if made[meaning(effect)] < 0:
                new.append(effect)
        if not (new or writes.diagnostics):
            return turn
        return self._chat.attach(attrs.evolve(writes, effects=tuple(new)))

    def _sum_up(self) -> Steps[None]:
        """Sum up the oldest of the messages that the prompt has no room for."""
        chat = self._chat
        self._prompt("reply")
        room = (self._options.budget or chat.world.settings.max_context) * _SHARE_TO_SUM_UP
        texts, last = [chat.summary], None
        for turn in chat.left_out():
            room -= estimate_tokens(turn.text)
            if room < 0 and last is not None:
                break
            texts, last = [*texts, turn.text], turn
        if last is None:
            return
        request = translate(phrase("Sum up the story above in 100 words."), chat.world.locale)
        content = defused("\n\n".join(filter(None, [*texts, request])))
        heard = yield from self._ask([{"role": "user", "content": content}], {})
        if not (summary := parse_reply(heard.text, in_reasoning=self._options.in_reasoning).text):
            raise NarratorError(phrase("the server's answer is empty"))
        chat.summarize(summary, through=last)
