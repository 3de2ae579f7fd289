"""The views that try a reply, a template or a condition."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from nicegui import ui

from yumina.play.trials import Trial, TrialKind, run_trial
from yumina.play.views.editor import Editor
from yumina.play.views.reasons import show_terms
from yumina.play.views.widgets import (
    Choice,
    Panel,
    anew,
    box,
    paged,
    show_change,
    show_marked,
    text,
)
from yumina.play.workspace import Workspace
from yumina.state.effects import Effect
from yumina.state.values import to_literal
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
    def __init__(self, workspace: Workspace, kind: TrialKind) -> None:
        self._workspace, self._kind, self._draft = workspace, kind, workspace.drafts[kind]
        self._chosen: ui.element | None = None
        with box("stack wide"):
            source = Panel(_TITLES[kind], "source")
            with source.head:
                box("grow")
                self._modes = Choice(_MODES.get(kind, {}), partial(self._set, "mode"))
            with source.body:
                self._editor = Editor(self._draft, workspace.changed.emit)
            self._editor.add_problems()
        with box("stack"):
            if kind == "condition":
                with Panel(phrase("A message to search"), "sample").body:
                    ui.textarea(
                        value=self._draft.message,
                        on_change=lambda event: self._set("message", event.value),
                    ).props("borderless dense")
            self._result = Panel(phrase("Result"), "result")
            self._effects = Panel(phrase("Effects"), "effects") if kind == "reply" else None
        self._tree = Panel(phrase("Syntax tree"), "tree")

    def _set(self, field: str, value: str) -> None:
        setattr(self._draft, field, value)
        self._workspace.changed.emit()

    def refresh(self) -> None:
        trial = run_trial(self._kind, self._draft, self._workspace.game.chat)
        nodes = list(_outline(trial.tree)) if trial.tree else []
        colours = ((node.span, f"node-{type(node).__name__}") for node, _ in nodes)
        self._editor.show(trial.diagnostics, islice(colours, _MOST_COLOURED))
        self._modes.show(self._draft.mode)
        self._chosen = None
        with anew(self._result.body):
            self._show_result(trial)
        with anew(self._tree.body):
            paged(nodes, lambda each: self._show_node(*each), phrase("There is no tree to show."))
        if self._effects:
            with anew(self._effects.body):
                paged(trial.effects, self._show_effect, phrase("No effects."))

    def _show_result(self, trial: Trial) -> None:
        if trial.text is None:
            text(phrase("Mend the errors to see a result."), "empty")
        elif found := trial.explanation:
            outcome = _OUTCOMES.get(found.status, found.reason)
            text(outcome, "outcome fired" if found.fired else "outcome")
            show_marked(trial.text, [hit.span for hit in found.hits], "prose")
            show_terms(found)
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
                paged(trial.changes, show_change)

    def _show_node(self, node: Node, depth: int) -> None:
        with self._row(node.span).style(f"--depth: {depth}"):
            text(type(node).__name__, "kind")
            text(excerpt(self._draft.text[node.start : node.end]).replace("\n", "↵"), "detail")
            text(f"{node.start}..{node.end}", "place")

    def _show_effect(self, effect: Effect) -> None:
        fields = effect.to_dict()
        fields.pop("span", None)
        with self._row(effect.span):
            text(fields.pop("op"), "kind")
            path = [".".join(fields.pop("path"))] if isinstance(fields.get("path"), list) else []
            rest = (f"{name}={to_literal(value)}" for name, value in fields.items())
            text(" ".join([*path, *rest]), "detail")

    def _row(self, span: Span | None) -> ui.element:
        def choose() -> None:
            if self._chosen:
                self._chosen.props["aria-pressed"] = False
            self._chosen, row.props["aria-pressed"] = row, True
            self._editor.choose(span)

        row = ui.element("button").classes("node")
        return row.on("click", choose, [])
