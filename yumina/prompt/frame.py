"""What a prompt holds besides its history, in order.

Whatever varies from turn to turn goes after the history, so that a provider can cache the rest.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import attrs

from yumina.files.documents import JsonPath
from yumina.injection.library import InjectionLibrary
from yumina.prompt.dialogue import split_dialogue
from yumina.prompt.guide import GuideOptions, directive_guide
from yumina.prompt.lore import Lorebook, Selection
from yumina.prompt.parts import Frame, Label, PromptPart, RecentChanges, defused
from yumina.prompt.state_block import state_block
from yumina.prompt.texts import Texts
from yumina.state.memory import Position
from yumina.state.refusals import Refusal
from yumina.syntax.diagnostics import Diagnostic, Report, YuminaError
from yumina.syntax.messages import phrase, translate
from yumina.syntax.nodes import Transformer
from yumina.template.context import Context
from yumina.template.macros import persona
from yumina.template.nodes import Text
from yumina.world.entries import Entry
from yumina.world.parameters import Params, fill_text
from yumina.world.visibility import View
from yumina.world.world import World

_LABELS: dict[str, Label] = {"examples": "example", "post-history": "post-history"}
_EXAMPLE_FOLLOWS = phrase("An example of the style follows. It did not happen.")


def build_frame(
    world: World,
    context: Context,
    view: View,
    changing: RecentChanges,
    library: InjectionLibrary | None,
    report: Report,
    lesson: GuideOptions,
) -> Frame:
    """A text varies if it rests on what is `changing`."""
    authored = library.source if library else ""
    injected = [
        PromptPart("injection", "system", defused(each.text, authored), each.depth, name=each.title)
        for each in (library.evaluate(context, report) if library else ())
    ]
    writer, state = _PartWriter(world, context, changing, report), context.state
    selection = Selection(world.derived(Lorebook), view, context, writer.preview, report)
    writer.add_entries(selection.always, are_matched=False)
    matched = writer.add_entries(selection.matched, are_matched=True)
    # A world's own entries teach only its own style, and are not sent for an extraction.
    settings = world.settings
    is_own_style = lesson.style == settings.writes and not lesson.is_for_extraction
    guide = writer.guide(view, lesson) if settings.sends_guide or not is_own_style else []
    values = [state_block(state, view)] if settings.sends_state or lesson.is_for_extraction else []
    opening = [
        *writer.directives("top", "before_char"),
        *writer.section("system-presets"),
        *writer.directives("after_char", "auto", "bottom"),
        *writer.persona(),
        *guide,
        *writer.section("examples"),
        *writer.closed_dialogue(writer.section("dialogue")),
    ]
    notes = (state.memory.notes[number] for number in sorted(state.memory.notes, key=int))
    tail = [
        *(part for part in opening if not part.stable),
        *(PromptPart("note", note.role, defused(note.message)) for note in notes),
        *values,
        *writer.section("post-history"),
    ]
    at_depths = [*writer.section("chat-history"), *writer.pinned_note(), *injected]
    head = (part for part in opening if part.stable)
    sent = {index: part for index, part in matched.items() if part.content.strip()}
    return Frame(_not_blank(head), _not_blank(at_depths), _not_blank(tail), sent, selection)


def _not_blank(parts: Iterable[PromptPart]) -> list[PromptPart]:
    return [part for part in parts if part.content and not part.content.isspace()]


def _section_of(entry: Entry) -> str:
    """An example that varies is one note: as messages after the history, it would seem real."""
    return "examples" if entry.role == "example" else entry.section


def _rules_with_tags(world: World) -> list[tuple[str, JsonPath, str]]:
    """The variables whose rules need rendering, each with the path and the source of those."""
    found: list[tuple[str, JsonPath, str]] = []
    for index, variable in enumerate(world.schema.variables):
        key, source = variable.rules
        if not world.derived(Texts).is_plain(path := ("variables", index, key), source):
            found.append((variable.id, path, source))
    return found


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

    def __init__(
        self, world: World, context: Context, changing: RecentChanges, report: Report
    ) -> None:
        self._world, self._context, self._report = world, context, report
        self._changing = changing
        self._sections: dict[str, list[tuple[float, PromptPart]]] = defaultdict(list)
        self._texts: list[str] = []
        self._used = 0
        self._templates = world.derived(Texts)
        self._previews: dict[JsonPath | None, tuple[str, list[Diagnostic]]] = {}

    def preview(self, index: int) -> str:
        """The text of an entry that may be sent. If it is, it has this text, dice and all."""
        path, faults = ("entries", index, "content"), list[Diagnostic]()
        if path not in self._previews:
            source = self._world.entries[index].content
            text = self._templates.render(path, source, self._context, faults.append, self._used)
            self._previews[path], self._used = (text, faults), self._used + len(text)
        return self._previews[path][0]

    def _render(self, path: JsonPath | None, source: str, params: Params = None) -> str:
        """The text, which has yet to be defused."""
        if path in self._previews:
            text, faults = self._previews[path]
            for fault in faults:
                self._report(fault)
        else:
            rewrite = None if params is None else _FillParameters(params).transform
            text = self._templates.render(
                path, source, self._context, self._report, self._used, rewrite
            )
            self._used += len(text)
        self._texts.append(text)
        return text

    def _is_stable(self, path: JsonPath | None, source: str, *switches: tuple[str, str]) -> bool:
        varies = self._templates.varies(path, source, self._changing.variables)
        return not varies and self._changing.switches.isdisjoint(switches)

    def _say(self, message: str) -> str:
        return translate(message, self._world.locale)

    def add_entries(self, indexes: list[int], are_matched: bool) -> dict[int, PromptPart]:
        added = {}
        for index in indexes:
            entry, path = self._world.entries[index], ("entries", index, "content")
            switches = ("entries", entry.id), ("worldbooks", entry.worldbook)
            stable = not are_matched and self._is_stable(path, entry.content, *switches)
            if entry.role == "example" and stable:
                dialogue = self._dialogue(path, entry.content)
                self._sections["dialogue"] += [(entry.position, part) for part in dialogue]
                continue
            text = self._render(path, entry.content)
            key, memo = ("entry", index, text, stable), self._world.schema.memo
            part = memo.recall(key) or memo.keep(
                key, self._entry_part(entry, text, stable), len(text)
            )
            added[index] = part
            self._sections[_section_of(entry)].append((entry.position, part))
        return added

    def _entry_part(self, entry: Entry, rendered: str, stable: bool) -> PromptPart:
        text, section = defused(rendered, entry.content), _section_of(entry)
        if entry.role == "example":
            text = text.strip() and f"{self._say(_EXAMPLE_FOLLOWS)}\n{text}"
        return PromptPart(
            _LABELS.get(section, "lore"),
            entry.api_role,
            text,
            entry.depth if section == "chat-history" else None,
            name=entry.name or entry.id,
            stable=stable,
        )

    def section(self, name: str) -> list[PromptPart]:
        return [part for _, part in sorted(self._sections[name], key=lambda pair: pair[0])]

    def guide(self, view: View, lesson: GuideOptions) -> list[PromptPart]:
        """The guide, and apart from it the rules of variables that vary."""
        rendered, varying = dict[str, str | None](), []
        for id, path, source in self._world.derived(_rules_with_tags):
            if id in view.variables:
                text = self._templates.render(path, source, self._context, self._report)
                rendered[id] = text if self._is_stable(path, source) else None
                if rendered[id] is None and text.strip():
                    varying.append(f"- {id}: {' '.join(text.split())}")
        key = "guide", view.hidden_variables, tuple(rendered.items()), lesson
        memo = view.schema.memo
        if (guide := memo.recall(key)) is None:
            rules = {id: rendered.get(id, each.rules[1]) for id, each in view.variables.items()}
            text = defused(directive_guide(self._world, view, rules, lesson))
            guide = memo.keep(key, PromptPart("guide", "system", text), len(text))
        if not varying:
            return [guide]
        return [guide, PromptPart("guide", "system", defused("\n".join(varying)), stable=False)]

    def _dialogue(self, path: JsonPath, source: str) -> Iterator[PromptPart]:
        rendered = self._templates.stretches(path, source, self._context, self._report, self._used)
        self._texts.append("".join(each.text for each in rendered))
        self._used += len(self._texts[-1])
        for messages in split_dialogue(rendered, self._context):
            yield PromptPart("dialogue", "system", self._say(_EXAMPLE_FOLLOWS))
            yield from (
                PromptPart("dialogue", role, defused(said, source)) for role, said in messages
            )

    def closed_dialogue(self, parts: list[PromptPart]) -> list[PromptPart]:
        end = self._say(phrase("The examples end here."))
        return parts and [*parts, PromptPart("dialogue", "system", end)]

    def directives(self, *positions: Position) -> Iterator[PromptPart]:
        every = sorted(
            self._context.state.memory.directives.items(), key=lambda pair: pair[1].order
        )
        for id, each in (pair for at in positions for pair in every if pair[1].position == at):
            text = defused(self._render(None, each.content, each.params), each.content)
            stable = each.until is None and self._is_stable(None, each.content, ("directives", id))
            yield PromptPart("directive", "system", text, stable=stable)

    def persona(self) -> Iterator[PromptPart]:
        """It is left out if it is only a name, or if the world's own texts have told it all."""
        _, *details = attrs.astuple(self._context.persona) if self._context.persona else [""]
        if any(all(detail not in text for text in self._texts) for detail in details if detail):
            heading = self._say(phrase("The player's character:"))
            yield PromptPart("persona", "system", defused(f"{heading}\n{persona(self._context)}"))

    def pinned_note(self) -> Iterator[PromptPart]:
        note = self._world.settings.pinned_note
        if note.enabled and note.content:
            text = self._render(("settings", "pinnedNote", "content"), note.content)
            yield PromptPart("note", note.api_role, defused(text, note.content), note.depth)
