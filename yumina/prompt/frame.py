"""Building a prompt's `Frame`: all that the prompt holds besides its history, in order.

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
from yumina.prompt.texts import WorldTemplates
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

_SECTION_LABELS: dict[str, Label] = {"examples": "example", "post-history": "post-history"}
_EXAMPLE_FOLLOWS = phrase("An example of the style follows. It did not happen.")


def build_frame(
    world: World,
    context: Context,
    view: View,
    changing: RecentChanges,
    library: InjectionLibrary | None,
    report: Report,
    options: GuideOptions,
) -> Frame:
    """Choose and render the entries, guide, state and notes of one prompt.

    `view` says what the model may see, and `library` adds the host's injections. A text that
    depends on something in `changing` is not stable, and goes after the history. `options` say what
    the guide teaches. Faults in the texts go to `report`.
    """
    authored = library.source if library else ""
    injected = [
        PromptPart("injection", "system", defused(each.text, authored), each.depth, name=each.title)
        for each in (library.evaluate(context, report) if library else ())
    ]
    state = context.state
    writer = _PartWriter(world, context, changing, report)
    selection = Selection(world.derived(Lorebook), view, context, writer.preview, report)
    writer.add_entries(selection.always, are_matched=False)
    matched = writer.add_entries(selection.matched, are_matched=True)

    # A world's own entries teach only its own style, and are not sent for an extraction.
    settings = world.settings
    is_own_style = options.style == settings.writes and not options.is_for_extraction
    guide = writer.guide(view, options) if settings.sends_guide or not is_own_style else []
    values = [state_block(state, view)] if settings.sends_state or options.is_for_extraction else []

    # A part of the opening that is not stable moves to the tail, to keep the head cacheable.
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
    """The section that an entry goes in as one part.

    An example that varies is such a part: as messages after the history, it would seem real.
    """
    return "examples" if entry.role == "example" else entry.section


def _rules_with_tags(world: World) -> list[tuple[str, JsonPath, str]]:
    """The id, JSON path and source of the rules of each variable whose rules need rendering."""
    found: list[tuple[str, JsonPath, str]] = []
    for index, variable in enumerate(world.schema.variables):
        key, source = variable.rules
        path = ("variables", index, key)
        if not world.derived(WorldTemplates).is_plain(path, source):
            found.append((variable.id, path, source))
    return found


class _FillParameters(Transformer):
    """A pass that fills tokens such as `{param.x}` in a compiled template's plain text.

    It runs after parsing, so a parameter's text can never be read as a macro.
    """

    def __init__(self, params: Params) -> None:
        self._params = params

    def visit_Text(self, node: Text) -> Text:
        try:
            return attrs.evolve(node, text=fill_text(node.text, self._params))
        except Refusal as refusal:
            raise YuminaError([refusal.at(node.span)]) from None


class _PartWriter:
    """The renderer of a world's texts into the parts of one prompt. They share one size limit."""

    def __init__(
        self, world: World, context: Context, changing: RecentChanges, report: Report
    ) -> None:
        self._world = world
        self._context = context
        self._report = report
        self._changing = changing
        self._sections: dict[str, list[tuple[float, PromptPart]]] = defaultdict(list)
        self._rendered_texts: list[str] = []
        self._used = 0  # how many characters of the size limit are spent
        self._templates = world.derived(WorldTemplates)
        self._previews: dict[JsonPath | None, tuple[str, list[Diagnostic]]] = {}

    def preview(self, index: int) -> str:
        """Render an entry that may be sent, so that its text can wake other entries.

        The text is kept, so if the entry is sent, its random macros are not drawn again.
        """
        path = ("entries", index, "content")
        if path not in self._previews:
            faults: list[Diagnostic] = []  # reported only if the entry is sent
            source = self._world.entries[index].content
            text = self._templates.render(path, source, self._context, faults.append, self._used)
            self._previews[path] = (text, faults)
            self._used += len(text)
        text, _ = self._previews[path]
        return text

    def _render(self, path: JsonPath | None, source: str, params: Params = None) -> str:
        """Render a text, or reuse its preview. The caller has yet to make it `defused`."""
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
        self._rendered_texts.append(text)
        return text

    def _is_stable(self, path: JsonPath | None, source: str, *switches: tuple[str, str]) -> bool:
        """Whether a text has no varying macro, and no variable or switch of its is changing."""
        varies = self._templates.varies(path, source, self._changing.variables)
        return not varies and self._changing.switches.isdisjoint(switches)

    def _translated(self, message: str) -> str:
        return translate(message, self._world.locale)

    def add_entries(self, indexes: list[int], are_matched: bool) -> dict[int, PromptPart]:
        """Render entries into their sections, and return each one's part by its index.

        A stable example becomes several parts of the section `dialogue`, and is not returned.
        """
        added = {}
        for index in indexes:
            entry = self._world.entries[index]
            path = ("entries", index, "content")
            switches = ("entries", entry.id), ("worldbooks", entry.worldbook)
            stable = not are_matched and self._is_stable(path, entry.content, *switches)
            if entry.role == "example" and stable:
                dialogue = self._dialogue(path, entry.content)
                self._sections["dialogue"] += [(entry.position, part) for part in dialogue]
                continue
            text = self._render(path, entry.content)
            if path in self._templates.constant_paths:
                part = self._remembered_part(index, text, stable)
            else:
                part = self._entry_part(entry, text, stable)
            added[index] = part
            self._sections[_section_of(entry)].append((entry.position, part))
        return added

    def _remembered_part(self, index: int, rendered: str, stable: bool) -> PromptPart:
        """The part for an entry whose text seldom changes, since defusing a long text is slow."""
        memo, key = self._world.schema.memo, ("entry", index, rendered, stable)
        known: PromptPart | None = memo.recall(key)
        if known is not None:
            return known
        part = self._entry_part(self._world.entries[index], rendered, stable)
        return memo.keep(key, part, len(rendered))

    def _entry_part(self, entry: Entry, rendered: str, stable: bool) -> PromptPart:
        text = defused(rendered, entry.content)
        section = _section_of(entry)
        if entry.role == "example":
            text = f"{self._translated(_EXAMPLE_FOLLOWS)}\n{text}" if text.strip() else ""
        return PromptPart(
            _SECTION_LABELS.get(section, "lore"),
            entry.api_role,
            text,
            entry.depth if section == "chat-history" else None,
            name=entry.name or entry.id,
            stable=stable,
        )

    def section(self, name: str) -> list[PromptPart]:
        """The parts that were added to a section, in the order of their entries' positions."""
        return [part for _, part in sorted(self._sections[name], key=lambda pair: pair[0])]

    def guide(self, view: View, options: GuideOptions) -> list[PromptPart]:
        """The guide as one stable part, then a part for any variables' rules that vary."""
        rendered: dict[str, str | None] = {}  # `None` for rules that vary
        varying = []
        for id, path, source in self._world.derived(_rules_with_tags):
            if id in view.variables:
                text = self._templates.render(path, source, self._context, self._report)
                rendered[id] = text if self._is_stable(path, source) else None
                if rendered[id] is None and text.strip():
                    varying.append(f"- {id}: {' '.join(text.split())}")
        key = "guide", view.hidden_variables, tuple(rendered.items()), options
        memo = view.schema.memo
        if (guide := memo.recall(key)) is None:
            rules = {}
            for id, variable in view.variables.items():
                _, source = variable.rules
                rules[id] = rendered.get(id, source)
            text = defused(directive_guide(self._world, view, rules, options))
            guide = memo.keep(key, PromptPart("guide", "system", text), len(text))
        if not varying:
            return [guide]
        return [guide, PromptPart("guide", "system", defused("\n".join(varying)), stable=False)]

    def _dialogue(self, path: JsonPath, source: str) -> Iterator[PromptPart]:
        """The messages of an example entry, with a heading before each of its examples."""
        rendered = self._templates.stretches(path, source, self._context, self._report, self._used)
        self._rendered_texts.append("".join(each.text for each in rendered))
        self._used += len(self._rendered_texts[-1])
        for messages in split_dialogue(rendered, self._context):
            yield PromptPart("dialogue", "system", self._translated(_EXAMPLE_FOLLOWS))
            yield from (
                PromptPart("dialogue", role, defused(said, source)) for role, said in messages
            )

    def closed_dialogue(self, parts: list[PromptPart]) -> list[PromptPart]:
        """Example dialogue, followed by a line that says that the examples are over."""
        end = self._translated(phrase("The examples end here."))
        return [*parts, PromptPart("dialogue", "system", end)] if parts else []

    def directives(self, *positions: Position) -> Iterator[PromptPart]:
        """The injected directives at these positions, by position and then by their order."""
        directives = self._context.state.memory.directives
        in_order = sorted(directives.items(), key=lambda pair: pair[1].order)
        for position in positions:
            for id, directive in in_order:
                if directive.position != position:
                    continue
                source = directive.content
                text = defused(self._render(None, source, directive.params), source)
                is_lasting = directive.until is None
                stable = is_lasting and self._is_stable(None, source, ("directives", id))
                yield PromptPart("directive", "system", text, stable=stable)

    def persona(self) -> Iterator[PromptPart]:
        """The player's persona, unless it is only a name or the world's texts have told it all."""
        if self._context.persona is None:
            return
        _name, *details = attrs.astuple(self._context.persona)
        texts = self._rendered_texts
        if any(all(detail not in text for text in texts) for detail in details if detail):
            heading = self._translated(phrase("The player's character:"))
            yield PromptPart("persona", "system", defused(f"{heading}\n{persona(self._context)}"))

    def pinned_note(self) -> Iterator[PromptPart]:
        note = self._world.settings.pinned_note
        if note.enabled and note.content:
            text = self._render(("settings", "pinnedNote", "content"), note.content)
            yield PromptPart("note", note.api_role, defused(text, note.content), note.depth)
