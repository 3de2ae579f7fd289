"""The views that try a reply, a template or a condition."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import attrs
from nicegui import ui

from yumina.editor.source import SourceAnalysis
from yumina.play.labels import label_of_effect, label_of_node, operands_of
from yumina.play.trials import TrialKind, TrialResult, run_trial
from yumina.play.views.banners import warn_of_broken
from yumina.play.views.editor import Editor
from yumina.play.views.reasons import show_details
from yumina.play.views.widgets import (
    ButtonGroup,
    Panel,
    anew,
    box,
    paged,
    say,
    show_change,
    show_marked,
    text,
)
from yumina.play.workspace import Workspace
from yumina.state.effects import Effect
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node, walk
from yumina.syntax.spans import Span

_MOST_COLOURED = 5000
_TITLES = {
    "reply": phrase("A model's reply"),
    "template": phrase("Template"),
    "condition": phrase("Condition"),
}
_MODES = {
    "template": {"entry": phrase("World entry"), "injection": phrase("Injection")},
    "condition": {"plainText": phrase("Plain text"), "regex": phrase("Regex")},
}
_OUTCOMES = {"fired": phrase("It holds."), "no-match": phrase("It does not hold.")}


def _outline(tree: Node) -> Iterator[tuple[Node, int]]:
    depths = {id(tree): 0}
    for node in walk(tree):
        depths |= dict.fromkeys(map(id, node.children()), depths[id(node)] + 1)
        yield node, depths[id(node)]


class TrialView:
    """The view that tries one reply, template or condition."""

    def __init__(
        self, workspace: Workspace, kind: TrialKind, open_view: Callable[[str], None]
    ) -> None:
        self._open_view = open_view
        self._workspace, self._kind, self._sample = workspace, kind, workspace.samples[kind]
        self._chosen: ui.element | None = None
        with box("stack wide"):
            source = Panel(_TITLES[kind], "source")
            with source.body:
                self._warnings = box("refusal")
                self._editor = Editor(
                    self._sample, workspace.note_change, self._check, self._analyse
                )
            with source.head:
                box("grow")
                if kind != "condition":
                    self._editor.add_suggest_button()
                self._modes = ButtonGroup(_MODES.get(kind, {}), partial(self._set, "mode"))
            self._editor.add_problems()
        with box("stack"):
            if kind == "condition":
                with Panel(phrase("A message to search"), "sample").body:
                    self._message = ui.textarea(
                        value=self._sample.message,
                        on_change=lambda event: self._set("message", event.value),
                    ).props("borderless dense")
            self._result = Panel(phrase("Result"), "result")
            self._effects = Panel(phrase("Effects"), "effects") if kind == "reply" else None
        self._tree = Panel(phrase("Syntax tree"), "tree")

    def _set(self, field: str, value: str) -> None:
        setattr(self._sample, field, value)
        self._workspace.note_change()

    def _check(self, text: str) -> Sequence[Diagnostic]:
        sample = attrs.evolve(self._sample, text=text)
        return run_trial(self._kind, sample, self._workspace.game.chat).diagnostics

    def _analyse(self, text: str) -> SourceAnalysis | None:
        world = self._workspace.game.chat.world
        if self._kind == "condition":
            return None
        return SourceAnalysis(text, self._kind, world.schema, world.language)

    def refresh(self) -> None:
        trial = run_trial(self._kind, self._sample, self._workspace.game.chat)
        nodes = list(_outline(trial.tree)) if trial.tree else []
        colours = ((node.span, f"node-{type(node).__name__}") for node, _ in nodes)
        self._editor.show(trial.diagnostics, islice(colours, _MOST_COLOURED))
        self._modes.show(self._sample.mode)
        self._chosen = None
        if self._kind == "condition":
            self._message.value = self._sample.message
        else:
            with anew(self._warnings):
                warn_of_broken([self._workspace.world], self._open_view)
        with anew(self._result.body):
            self._show_result(trial)
        with anew(self._tree.body):
            paged(nodes, lambda each: self._show_node(*each), phrase("There is no tree to show."))
        if self._effects:
            with anew(self._effects.body):
                paged(trial.effects, self._show_effect, phrase("No effects."))

    def _show_result(self, trial: TrialResult) -> None:
        if trial.text is None:
            text(phrase("Mend the errors to see a result."), "empty")
        elif found := trial.explanation:
            outcome = _OUTCOMES.get(found.status, found.reason)
            text(outcome, "outcome fired" if found.fired else "outcome")
            show_marked(trial.text, [hit.span for hit in found.hits], "prose")
            show_details(found)
        elif trial.text:
            text(trial.text, "prose")
        else:
            text(phrase("No text."), "empty")
        if trial.reasoning:
            text(phrase("Reasoning"), "heading")
            text(trial.reasoning, "prose quiet")
        if trial.changes:
            text(phrase("Changes to the starting state"), "heading")
            with box("changes"):
                paged(trial.changes, partial(show_change, self._workspace.game.chat.world))

    def _show_node(self, node: Node, depth: int) -> None:
        with self._row(node.span).style(f"--depth: {depth}"):
            text(label_of_node(node), "kind")
            text(excerpt(self._sample.text[node.start : node.end]).replace("\n", "↵"), "detail")
            text(f"{node.start}..{node.end}", "place")

    def _show_effect(self, effect: Effect) -> None:
        operands = operands_of(effect, self._workspace.game.chat.world.schema)
        with self._row(effect.span):
            text(label_of_effect(effect), "kind")
            text(" ".join(map(say, operands)), "detail")

    def _row(self, span: Span | None) -> ui.element:
        def choose() -> None:
            if self._chosen:
                self._chosen.props["aria-pressed"] = False
            self._chosen, row.props["aria-pressed"] = row, True
            self._editor.choose(span)

        row = ui.element("button").classes("node")
        return row.on("click", choose, [])
