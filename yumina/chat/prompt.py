"""Laying out the next prompt."""

from collections import defaultdict
from collections.abc import Sequence

from yumina.chat.guide import directive_guide, state_block
from yumina.injection.entries import Injection
from yumina.state.schema import Variable
from yumina.syntax.diagnostics import Report
from yumina.template.context import Context, Message
from yumina.world.world import World

PromptMessage = dict[str, str]
_API_ROLES = {"user": "user", "character": "assistant", "system": "system"}


def build_prompt(
    world: World,
    context: Context,
    shown: Sequence[Message],
    injections: Sequence[Injection],
    report: Report,
) -> list[PromptMessage]:
    """`shown` is the chat that the model sees; `context.messages` is what keywords search."""
    lorebook, used = world.lorebook, 0
    sections: dict[str, list[PromptMessage]] = defaultdict(list)
    at_depths: list[tuple[int, PromptMessage]] = []
    for entry in lorebook.chosen(context, report):
        text = lorebook.render(
            ("entries", entry.index, "content"), entry.content, context, report, used
        )
        used += len(text)
        if entry.section == "chat-history":
            at_depths.append((entry.depth, _message(entry.api_role, text)))
        else:
            sections[entry.section].append(_message(entry.api_role, text))
    at_depths += [(each.depth, _message("system", each.text)) for each in injections]

    def rules_of(index: int, variable: Variable) -> str:
        path, rules = ("variables", index, "behaviorRules"), variable.behavior_rules
        return rules and lorebook.render(path, rules, context, report)

    chat = [{"role": _API_ROLES[m.role], "content": m.text} for m in shown if m.text]
    prompt = [
        *sections["system-presets"],
        *sections["examples"],
        _message("system", directive_guide(world, rules_of)),
        *_place(chat, at_depths),
        _message("system", state_block(context.state)),
        *sections["post-history"],
    ]
    return [
        message for message in prompt if message["content"] and not message["content"].isspace()
    ]


def _message(role: str, content: str) -> PromptMessage:
    return {"role": role, "content": content}


def _place(
    chat: list[PromptMessage], at_depths: list[tuple[int, PromptMessage]]
) -> list[PromptMessage]:
    """Depth N goes before the last N chat messages, and negative depths follow depth 0."""
    placed, done = [], 0
    for depth, message in sorted(at_depths, key=lambda pair: -pair[0]):
        position = max(len(chat) - max(depth, 0), 0)
        placed += [*chat[done:position], message]
        done = position
    return placed + chat[done:]
