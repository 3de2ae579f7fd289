"""The parts of the next prompt, in order."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import Literal

import attrs

from yumina.chat.dialogue import split_dialogue, with_marks
from yumina.chat.examples import PROMPTS
from yumina.chat.guide import directive_guide, visible_values
from yumina.files.documents import JsonPath
from yumina.injection.library import InjectionLibrary
from yumina.rules.parameters import Params, fill_text
from yumina.state.memory import Position
from yumina.state.refusals import Refusal
from yumina.syntax.diagnostics import Report, YuminaError
from yumina.syntax.messages import phrase, translate
from yumina.syntax.nodes import Transformer
from yumina.template.context import Context, Message
from yumina.template.macros import persona
from yumina.template.nodes import Text
from yumina.world.entries import ApiRole
from yumina.world.lorebook import Selection
from yumina.world.world import World

Label = Literal[
    "directive", "lore", "persona", "guide", "example", "dialogue", "history", "injection", "note",
    "state", "post-history",
]  # fmt: skip

_LABELS: dict[str, Label] = {"examples": "example", "post-history": "post-history"}
_ENTITIES = {"[": "&#91;"}
_API_ROLES: dict[str, ApiRole] = {"user": "user", "character": "assistant", "system": "system"}


@attrs.frozen(weakref_slot=False)
class PromptPart:
    """`depth` is set on an injection, and on lore or a note that is placed in the history."""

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
    visible: Container[str],
    library: InjectionLibrary | None,
    report: Report,
) -> list[PromptPart]:
    """The model sees the `shown` chat and `visible` variables. Keywords search `context`."""
    authored = library.source if library else ""
    injected = [
        PromptPart("injection", "system", _defused(each.text, authored), each.depth)
        for each in (library.evaluate(context, report) if library else ())
    ]
    writer, state = _PartWriter(world, context, report), context.state
    selection = Selection(world.lorebook, context, report)
    always, matched = writer.entries(selection.always), writer.entries(selection.matched)

    def section(name: str) -> list[PromptPart]:
        return [part for _, part in sorted(always[name] + matched[name], key=lambda pair: pair[0])]

    rules = {
        variable.id: variable.behavior_rules
        and world.texts.render(
            ("variables", index, variable.rules_key), variable.behavior_rules, context, report
        )
        for index, variable in enumerate(world.schema.variables)
        if variable.id in visible
    }
    history = [
        PromptPart("history", _API_ROLES[m.role], _defused(m.text)) for m in shown if m.text.strip()
    ]
    notes = (state.memory.notes[number] for number in sorted(state.memory.notes, key=int))
    values = visible_values(world, state, visible)
    parts = [
        *writer.directives("top", "before_char"),
        *(part for _, part in always["system-presets"]),
        *writer.directives("after_char", "auto", "bottom"),
        *writer.persona(),
        PromptPart("guide", "system", _defused(directive_guide(world, rules))),
        *section("examples"),
        *writer.closed_dialogue(section("dialogue")),
        *(part for _, part in matched["system-presets"]),
        *_place(history, [*section("chat-history"), *writer.pinned_note(), *injected]),
        *(PromptPart("note", note.role, _defused(note.message)) for note in notes),
        PromptPart("state", "system", values and block("game-state", values)),
        *section("post-history"),
    ]
    return [part for part in parts if part.content and not part.content.isspace()]


class _FillParameters(Transformer):
    def __init__(self, params: Params) -> None:
        self._params = params

    def visit_Text(self, node: Text) -> Text:
        try:
            return attrs.evolve(node, text=fill_text(node.text, self._params))
        except Refusal as refusal:
            raise YuminaError([refusal.at(node.span)]) from None


class _PartWriter:
    """Renders the world's texts, which share one size limit."""

    def __init__(self, world: World, context: Context, report: Report) -> None:
        self._world, self._context, self._report = world, context, report
        self._texts: list[str] = []
        self._used = 0

    def _render(self, path: JsonPath | None, source: str, params: Params = None) -> str:
        rewrite = None if params is None else _FillParameters(params).transform
        text = self._world.texts.render(
            path, source, self._context, self._report, self._used, rewrite
        )
        self._used += len(text)
        self._texts.append(text)
        return _defused(text, source)

    def entries(self, indexes: list[int]) -> dict[str, list[tuple[float, PromptPart]]]:
        """The parts of each section, with their positions."""
        sections: dict[str, list[tuple[float, PromptPart]]] = defaultdict(list)
        for index in indexes:
            entry, path = self._world.entries[index], ("entries", index, "content")
            if entry.role == "example":
                text = self._render(path, with_marks(entry.content, self._context))
                sections["dialogue"] += [(entry.position, part) for part in self._dialogue(text)]
                continue
            depth = entry.depth if entry.section == "chat-history" else None
            label, text = _LABELS.get(entry.section, "lore"), self._render(path, entry.content)
            part = PromptPart(label, entry.api_role, text, depth)
            sections[entry.section].append((entry.position, part))
        return sections

    def _marker(self, text: str) -> PromptPart:
        return PromptPart("dialogue", "system", translate(text, self._world.locale))

    def _dialogue(self, text: str) -> Iterator[PromptPart]:
        for messages in split_dialogue(text):
            yield self._marker(phrase("An example of the style follows. It did not happen."))
            yield from (PromptPart("dialogue", role, said) for role, said in messages)

    def closed_dialogue(self, parts: list[PromptPart]) -> list[PromptPart]:
        return parts and [*parts, self._marker(phrase("The examples end here."))]

    def directives(self, *positions: Position) -> Iterator[PromptPart]:
        every = sorted(self._context.state.memory.directives.values(), key=lambda each: each.order)
        for each in (each for at in positions for each in every if each.position == at):
            yield PromptPart("directive", "system", self._render(None, each.content, each.params))

    def persona(self) -> Iterator[PromptPart]:
        """It is left out if it is only a name, or if the world's own texts have told it all."""
        _, *details = attrs.astuple(self._context.persona) if self._context.persona else [""]
        if any(all(detail not in text for text in self._texts) for detail in details if detail):
            heading = translate(phrase("The player's character:"), self._world.locale)
            yield PromptPart("persona", "system", _defused(f"{heading}\n{persona(self._context)}"))

    def pinned_note(self) -> Iterator[PromptPart]:
        note = self._world.pinned_note
        if note.enabled and note.content:
            text = self._render(("settings", "pinnedNote", "content"), note.content)
            yield PromptPart("note", note.api_role, text, note.depth)


def _place(history: list[PromptPart], at_depths: list[PromptPart]) -> list[PromptPart]:
    """Depth N goes before the last N messages, and negative depths follow depth 0."""
    placed, done = [], 0
    for part in sorted(at_depths, key=lambda part: -(part.depth or 0)):
        position = max(len(history) - max(part.depth or 0, 0), 0)
        placed += [*history[done:position], part]
        done = position
    return placed + history[done:]
