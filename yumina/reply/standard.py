"""`STANDARD_TABLE`: the reply language with no extensions, and the marks of known models."""

from yumina.reply.audio import AUDIO
from yumina.reply.operations import STANDARD_OPERATIONS
from yumina.reply.readers.drift import DRIFT
from yumina.reply.table import Delimiter, ReasoningTag, ReplyTable, Role

_REASONING: tuple[ReasoningTag, ...] = (
    "think",
    "thinking",
    "thought",
    "thoughts",
    "思考",
    "思考过程",
    "思维链",
    "thinking_process",
    "inner_thought",
    "reasoning",
    "reflection",
    "fiction-mode",
    "inner-thought",
    "brainstorming",
    "rationale",
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought", "<channel|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
)
# An `echo` is a block of the prompt that the model has copied into its reply.
_OTHER_ANGLE_TAGS: dict[str, Role] = {
    "game-state": "echo",
    "game_state": "echo",
    "game-note": "echo",
    "state-reminder": "echo",
    "last-turn-changes": "echo",
    "updatevariable": "wrapper",
    "updatevariables": "wrapper",
    "update_variable": "wrapper",
    "jsonpatch": "patch",
    "json_patch": "patch",
    "analysis": "analysis",
}
# gpt-oss ends every channel with the same marker, so one that closes nothing is no fault.
_CHANNELS = (
    Delimiter("<|channel|>analysis<|message|>", "reasoning", "<|end|>", closes=False),
    Delimiter("<|end|>", "marker", "<|end|>", closes=True),
    Delimiter("<|channel|>final<|message|>", "marker", "<|end|>", closes=True),
    Delimiter("<|start|>assistant", "marker", "<|end|>", closes=True),
    Delimiter("<|return|>", "marker", "<|end|>", closes=True),
)
# Tokens that some models put around their answer. They are only dropped.
_AROUND_ANSWERS = tuple(
    Delimiter(text, "marker", text, closes=True)
    for text in (
        "<turn|>",
        "<|START_RESPONSE|>",
        "<|END_RESPONSE|>",
        "<|begin_of_solution|>",
        "<|end_of_solution|>",
    )
)

STANDARD_TABLE = ReplyTable(
    operations=STANDARD_OPERATIONS,
    tags=(AUDIO,),
    shapes=DRIFT,
    reasoning_tags=_REASONING,
    other_angle_tags=_OTHER_ANGLE_TAGS,
    other_delimiters=_CHANNELS + _AROUND_ANSWERS,
    drifts=True,
)
