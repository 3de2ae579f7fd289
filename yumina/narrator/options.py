"""A narrator's options, and the fields of a request that follow from them and from a world."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

import attrs
from attrs.validators import ge, gt, in_, optional

from yumina.chat.session import Chat
from yumina.decoding.grammar import decoding_grammar
from yumina.decoding.json_schemas import json_schemas
from yumina.files.values import FrozenDict
from yumina.prompt.styles import TOOL
from yumina.state.state import State
from yumina.world.settings import Settings, WriteStyle
from yumina.world.world import World

Way = Literal["inline", "tool", "extract"]
Decoder = Literal["llama.cpp", "vllm", "json-schema"]
Fields = dict[str, Any]

_SAMPLING = {
    "max_completion_tokens": "max_tokens",
    "temperature": "temperature",
    "top_p": "top_p",
    "top_k": "top_k",
    "min_p": "min_p",
    "frequency_penalty": "frequency_penalty",
    "presence_penalty": "presence_penalty",
}
"""The field of a request for each of a world's settings."""
OPTIONAL_FIELDS = (*_SAMPLING, "max_tokens", "stream_options")
"""A request means much the same without one of these, so one that a server refuses is left out."""
_TOOL_HELP = "Record each change that this turn makes to the game's state."


@attrs.frozen(kw_only=True, slots=False)
class Options:
    """How a narrator plays a turn. Give these as keywords to `Narrator`.

    `writes` is how the model gives its changes, and `grammar` the kind of server that is to keep
    them well-formed. `budget` bounds a prompt's tokens, and with `summarize` the history that it
    leaves out is summed up. `continuations` and `repairs` bound those requests in one turn.
    `in_reasoning` says that the server's template opens a reasoning block. `timeout` is in
    seconds of silence, and `fields` are added to each request.
    """

    writes: Way | None = attrs.field(default=None, validator=optional(in_(get_args(Way))))
    grammar: Decoder | None = attrs.field(default=None, validator=optional(in_(get_args(Decoder))))
    budget: int | None = attrs.field(default=None, validator=optional(gt(0)))
    summarize: bool = False
    continuations: int = attrs.field(default=2, validator=ge(0))
    repairs: int = attrs.field(default=1, validator=ge(0))
    in_reasoning: bool = False
    timeout: float = attrs.field(default=120, validator=gt(0))
    fields: Mapping[str, Any] = FrozenDict()

    def way_for(self, world: World) -> Way:
        """The way that was asked for, or else the best one for a world.

        An extraction is right most often. But a world may teach a style of its own, or have
        nothing for the model to write.
        """
        if self.writes is not None:
            return self.writes
        taught = world.settings.writes
        if taught == "tool":
            return "tool"
        is_ours = taught in ("brackets", "none") and world.settings.sends_guide
        return "extract" if is_ours and world.view().writable else "inline"

    def style_for(self, world: World) -> WriteStyle:
        """The style of writes that the prompt for the story teaches."""
        way, taught = self.way_for(world), world.settings.writes
        if way != "inline":
            return "tool" if way == "tool" else "none"
        if self.grammar == "json-schema":
            return "object"  # a JSON Schema can constrain nothing else
        return "brackets" if taught in ("tool", "none") else taught


def sampling(settings: Settings) -> Fields:
    """The fields of a request for the sampling settings that a world has."""
    given = {field: getattr(settings, name) for field, name in _SAMPLING.items()}
    return {field: value for field, value in given.items() if value is not None}


def constraint(options: Options, chat: Chat, style: WriteStyle, state: State) -> Fields:
    """The fields that give a model its tool, or keep its answer in this style well-formed."""
    if style == "tool":
        schema = json_schemas(chat.world, state).tool
        function = {"name": TOOL, "description": _TOOL_HELP, "parameters": schema, "strict": True}
        choice = "required" if options.grammar else "auto"
        return {"tools": [{"type": "function", "function": function}], "tool_choice": choice}
    if options.grammar is None or style == "none":
        return {}
    if style == "object":
        return response_format("reply", json_schemas(chat.world, state).reply)
    grammar = decoding_grammar(chat.world, "gbnf", state=state, in_reasoning=options.in_reasoning)
    if options.grammar == "vllm":
        return {"structured_outputs": {"grammar": grammar}}
    return {"grammar": grammar}


def response_format(name: str, schema: Mapping[str, Any]) -> Fields:
    """The field that keeps an answer to a JSON Schema."""
    described = {"name": name, "schema": schema, "strict": True}
    return {"response_format": {"type": "json_schema", "json_schema": described}}
