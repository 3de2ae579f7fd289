"""The model behind an OpenAI-compatible address."""

import os
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from openai import AsyncOpenAI

from yumina.chat.layouts import PromptMessage


class Chunk(NamedTuple):
    text: str
    reasoning: str
    is_cut_off: bool


class Narrator:
    def __init__(self, base_url: str, model: str | None) -> None:
        key = os.environ.get("OPENAI_API_KEY") or "none"  # a local server wants none
        self._client = AsyncOpenAI(base_url=base_url, api_key=key, max_retries=0)
        self._model = model

    async def stream(self, prompt: list[PromptMessage]) -> AsyncIterator[Chunk]:
        messages: Any = prompt
        self._model = self._model or (await self._client.models.list()).data[0].id
        chunks = await self._client.chat.completions.create(
            model=self._model, messages=messages, stream=True
        )
        async with chunks:
            async for chunk in chunks:
                for choice in chunk.choices or ():
                    delta = dict(choice.delta or ())
                    reasoning = delta.get("reasoning_content") or delta.get("reasoning") or ""
                    text = delta.get("content") or ""
                    yield Chunk(text, reasoning, choice.finish_reason == "length")
