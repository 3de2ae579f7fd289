"""The blocking and the async narrator. They carry the loop's requests over the `openai` SDK."""

import os
import re
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager
from typing import Any, Self, cast

import openai

from yumina.chat.session import Chat
from yumina.chat.turns import Turn
from yumina.narrator.answers import NarratorError, silent_for, words_of
from yumina.narrator.loop import (
    Narration,
    NarratorEvent,
    ReadResponse,
    SendRequest,
    StoryPurpose,
    TurnEvent,
)
from yumina.narrator.options import OPTIONAL_FIELDS, Options
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.messages import phrase

_CONNECT_SECONDS = 10
_NO_KEY = "none"  # the SDK needs one, though a local server does not
_SHORTEST_SECRET = 6
_BAD_REQUEST = (400, 422)


class _Server:
    """What both narrators know of a server: its model, and the fields that it has refused."""

    def __init__(self, model: str | None, api_key: str | None, options: Options) -> None:
        self.model, self.options = model, options
        self._key = api_key or os.environ.get("OPENAI_API_KEY") or _NO_KEY
        self._refused: set[str] = set()

    def _client_options(self, base_url: str | None) -> dict[str, Any]:
        """The SDK's retries would wait out the timeout three times."""
        seconds = self.options.timeout
        timeout = openai.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        return {"base_url": base_url, "api_key": self._key, "timeout": timeout, "max_retries": 0}

    def _note_models(self, offered: Any) -> None:
        listed = getattr(offered, "data", None)
        self.model = listed[0].id if listed else "default"

    def _arguments(self, request: SendRequest) -> dict[str, Any]:
        fields = {"stream_options": {"include_usage": True}, **request.fields}
        if "max_completion_tokens" in self._refused & fields.keys():
            fields["max_tokens"] = fields["max_completion_tokens"]
        kept = {name: value for name, value in fields.items() if name not in self._refused}
        return {
            "model": self.model,
            "messages": request.messages,
            "stream": True,
            "extra_body": kept,
        }

    def _may_resend(self, error: openai.APIError, request: SendRequest, attempt: int) -> bool:
        """Whether to send a request again, without any optional field that the server has named.

        A server may close an idle connection just as it is reused, so that gets one more try.
        """
        if not isinstance(error, openai.APIStatusError):
            return attempt == 0 and not isinstance(error, openai.APITimeoutError)
        if error.status_code not in _BAD_REQUEST:
            return False
        sent = self._arguments(request)["extra_body"].keys() & OPTIONAL_FIELDS
        named = sent & set(re.findall(r"\w+", str(error.body)))
        self._refused |= named
        return bool(named)

    @contextmanager
    def _explaining(self, narration: Narration) -> Iterator[None]:
        """Say which request has failed, and hide the key, which a server may quote."""
        try:
            yield
        except NarratorError as error:
            cause, said = error.cause, error.said
            if narration.stage is not None:
                cause = phrase("{place}: {problem}", place=narration.stage, problem=cause)
            if len(self._key) >= _SHORTEST_SECRET:
                said = said.replace(self._key, "[key]")
            raise NarratorError(cause, said, error.status) from None

    @contextmanager
    def _reaching_server(self) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            cause = phrase("the server answered with status {status}", status=error.status_code)
            raise NarratorError(cause, words_of(error.body or ""), error.status_code) from None
        except YuminaError:
            raise
        except Exception as error:  # a connection that drops raises the HTTP library's own errors
            if "Timeout" in type(error).__name__:
                raise silent_for(self.options.timeout) from None
            said = str(error.__cause__ or error) or type(error).__name__
            raise NarratorError(phrase("the connection to the server failed"), said) from None


def _turn_of(event: NarratorEvent | None) -> Turn:
    assert isinstance(event, TurnEvent)
    return event.turn


class Narrator(_Server):
    """Plays the model's side of chats, through an OpenAI-compatible server.

        with Narrator("http://localhost:8080/v1") as narrator:
            turn = narrator.reply(chat, "I climb the stairs.")

    With no `model` it takes the server's first, and with no `api_key` that in `OPENAI_API_KEY`.
    The `options` are those of `yumina.narrator.options.Options`.
    """

    def __init__(
        self,
        base_url: str | None = None,
        model: str | None = None,
        *,
        api_key: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(model, api_key, Options(**options))
        self._client = openai.OpenAI(**self._client_options(base_url))

    def reply(self, chat: Chat, line: str | None = None, **how: Any) -> Turn:
        """Play one turn as `stream` does, and return it. Raises `NarratorError`."""
        *_, last = self.stream(chat, line, **how)
        return _turn_of(last)

    def stream(
        self,
        chat: Chat,
        line: str | None = None,
        *,
        purpose: StoryPurpose = "reply",
        speaker: str | None = None,
        data: Any = None,
    ) -> Generator[NarratorEvent, None, None]:
        """Add the player's `line`, if there is one, and the model's reply. A `TurnEvent` is last.

        `purpose` may instead ask for an `"alternative"` to the last reply, or its `"continuation"`.
        `speaker` and `data` are those of `Chat.receive`. If it raises `NarratorError`, or is
        closed before its end, the chat is as it was.
        """
        narration = Narration(chat, self.options, speaker)
        steps = narration.play(line, purpose, data)
        body: Iterator[str] = iter(())
        with closing(steps), ExitStack() as response, self._explaining(narration):
            step = next(steps)
            while not isinstance(step, TurnEvent):
                read = None
                if isinstance(step, SendRequest):
                    response.close()
                    with self._reaching_server():
                        body = self._send(step, response)
                elif isinstance(step, ReadResponse):
                    with self._reaching_server():
                        read = next(body, None)
                else:
                    yield step
                step = steps.send(read)
        yield step

    def _send(self, request: SendRequest, response: ExitStack) -> Iterator[str]:
        if self.model is None:
            self._note_models(self._client.models.list())
        create = self._client.chat.completions.with_streaming_response.create
        attempt = 0
        while True:
            try:
                opened = response.enter_context(create(**self._arguments(request)))
                return cast(Iterator[str], opened.iter_text())
            except openai.APIError as error:
                if not self._may_resend(error, request, attempt):
                    raise
            attempt += 1

    def close(self) -> None:
        """Close the connections. A `with` block does so at its end."""
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()


class AsyncNarrator(_Server):
    """A `Narrator` for asyncio. Cancelling a turn leaves its chat as it was."""

    def __init__(
        self,
        base_url: str | None = None,
        model: str | None = None,
        *,
        api_key: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(model, api_key, Options(**options))
        self._client = openai.AsyncOpenAI(**self._client_options(base_url))

    async def reply(self, chat: Chat, line: str | None = None, **how: Any) -> Turn:
        """Play one turn as `stream` does, and return it. Raises `NarratorError`."""
        events = [event async for event in self.stream(chat, line, **how)]
        return _turn_of(events[-1])

    async def stream(
        self,
        chat: Chat,
        line: str | None = None,
        *,
        purpose: StoryPurpose = "reply",
        speaker: str | None = None,
        data: Any = None,
    ) -> AsyncGenerator[NarratorEvent, None]:
        """As `Narrator.stream`. To stop early, close it with `contextlib.aclosing`."""
        narration = Narration(chat, self.options, speaker)
        steps = narration.play(line, purpose, data)
        async with AsyncExitStack() as response:
            with closing(steps), self._explaining(narration):
                step = next(steps)
                while not isinstance(step, TurnEvent):
                    read = None
                    if isinstance(step, SendRequest):
                        await response.aclose()
                        with self._reaching_server():
                            body = await self._send(step, response)
                    elif isinstance(step, ReadResponse):
                        with self._reaching_server():
                            read = await anext(body, None)
                    else:
                        yield step
                    step = steps.send(read)
        yield step

    async def _send(self, request: SendRequest, response: AsyncExitStack) -> AsyncIterator[str]:
        if self.model is None:
            self._note_models(await self._client.models.list())
        create = self._client.chat.completions.with_streaming_response.create
        attempt = 0
        while True:
            try:
                opened = await response.enter_async_context(create(**self._arguments(request)))
                return cast(AsyncIterator[str], opened.iter_text())
            except openai.APIError as error:
                if not self._may_resend(error, request, attempt):
                    raise
            attempt += 1

    async def close(self) -> None:
        """Close the connections. An `async with` block does so at its end."""
        await self._client.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *raised: object) -> None:
        await self.close()
