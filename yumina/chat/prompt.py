"""The parts of the next prompt, in order."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

import attrs

from yumina.chat.examples import PROMPTS
from yumina.chat.guide import directive_guide, visible_values
from yumina.injection.library import InjectionLibrary
from yumina.syntax.diagnostics import Report
from yumina.template.context import Context, Message
from yumina.world.entries import ApiRole
from yumina.world.world import World

Label = Literal["lore", "example", "guide", "history", "injection", "state", "post-history"]

_LABELS: dict[str, Label] = {"examples": "example", "post-history": "post-history"}
_ENTITIES = {"[": "&#91;"}
_API_ROLES: dict[str, ApiRole] = {"user": "user", "character": "assistant", "system": "system"}


@attrs.frozen(weakref_slot=False)
class PromptPart:
    """`depth` is set on an injection, and on lore that is placed in the history."""

    label: Label
    role: ApiRole
    content: str
    depth: int | None = None


def block(name: str, text: str) -> str:
    return f"<{name}>\n{text}\n</{name}>"


def _defused(text: str, authored: str = "") -> str:
    """Text that cannot open or close a block, or end a message.

    Macros bring the player's words into any text. A special token stays only if it stands in the
    `authored` template too.
    """
    text = PROMPTS.OWN_TAG.sub("&lt;", text)
    return PROMPTS.SPECIAL_TOKEN.sub(
        lambda t: t[0] if t[0] in authored else _ENTITIES.get(t[0][0], "&lt;") + t[0][1:], text
    )


def build_parts(
    world: World,
    context: Context,
    shown: Iterable[Message],
    library: InjectionLibrary | None,
    report: Report,
) -> list[PromptPart]:
    """`shown` is the chat that the model sees; `context.messages` is what keywords search."""
    authored = library.source if library else ""
    injected = [
        PromptPart("injection", "system", _defused(each.text, authored), each.depth)
        for each in (library.evaluate(context, report) if library else ())
    ]
    lorebook, used = world.lorebook, 0
    sections: dict[str, list[PromptPart]] = defaultdict(list)
    for index, entry in lorebook.chosen(context, report):
        text = lorebook.render(("entries", index, "content"), entry.content, context, report, used)
        used += len(text)
        depth = entry.depth if entry.section == "chat-history" else None
        label = _LABELS.get(entry.section, "lore")
        sections[entry.section].append(
            PromptPart(label, entry.api_role, _defused(text, entry.content), depth)
        )
    rules = {
        variable.id: variable.behavior_rules
        and lorebook.render(
            ("variables", index, variable.rules_key), variable.behavior_rules, context, report
        )
        for index, variable in enumerate(world.schema.variables)
        if not variable.is_hidden
    }
    history = [
        PromptPart("history", _API_ROLES[m.role], _defused(m.text)) for m in shown if m.text.strip()
    ]
    values = visible_values(world, context.state)
    parts = [
        *sections["system-presets"],
        *sections["examples"],
        PromptPart("guide", "system", _defused(directive_guide(world, rules))),
        *_place(history, sections["chat-history"] + injected),
        PromptPart("state", "system", values and block("game-state", values)),
        *sections["post-history"],
    ]
    return [part for part in parts if part.content and not part.content.isspace()]


def _place(history: list[PromptPart], at_depths: list[PromptPart]) -> list[PromptPart]:
    """Depth N goes before the last N messages, and negative depths follow depth 0."""
    placed, done = [], 0
    for part in sorted(at_depths, key=lambda part: -(part.depth or 0)):
        position = max(len(history) - max(part.depth or 0, 0), 0)
        placed += [*history[done:position], part]
        done = position
    return placed + history[done:]
