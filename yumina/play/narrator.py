"""The model behind an OpenAI-compatible address."""

import os
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from openai import AsyncOpenAI

from yumina.prompt.layouts import PromptMessage


class Chunk(NamedTuple):
    text: str
    reasoning: str
    is_cut_off: bool


class Narrator(NamedTuple):
    base_url: str
    model: str | None

    async def stream(self, prompt: list[PromptMessage]) -> AsyncIterator[Chunk]:
        messages: Any = prompt
        key = os.environ.get("OPENAI_API_KEY") or "none"  # a local server wants none
        async with AsyncOpenAI(base_url=self.base_url, api_key=key, max_retries=0) as client:
            offered = [] if self.model else (await client.models.list()).data
            model = offered[0].id if offered else self.model or "default"
            chunks = await client.chat.completions.create(
                model=model, messages=messages, stream=True
            )
            async for chunk in chunks:
                for choice in chunk.choices or ():
                    delta = dict(choice.delta or ())
                    reasoning = delta.get("reasoning_content") or delta.get("reasoning") or ""
                    text = delta.get("content") or ""
                    yield Chunk(text, reasoning, choice.finish_reason == "length")
