"""Which entries, injections and rules fired, and why."""

from collections.abc import Sequence

from nicegui import ui

from yumina.chat.session import Chat
from yumina.chat.turns import Turn
from yumina.injection.entries import Explanation
from yumina.play.views.widgets import box, paged, sentence, text
from yumina.syntax.messages import phrase
from yumina.world.events import Verdict


def show_reasons(chat: Chat, turn: Turn | None) -> None:
    """The rules are those of `turn`, or else of the last reply or button."""
    chosen = turn and phrase("Rules at message {number}", number=turn.number)
    injections = chat.library.explain(chat.context(), lambda _: None) if chat.library else []
    _group(chosen or phrase("Rules at the last reply or button"), chat.explain_rules(turn), "rules")
    _group(phrase("Entries in the next prompt"), chat.explain_entries(), "entries")
    _group(phrase("Injections in the next prompt"), injections, "injections")
    if not ui.context.slot.children:
        text(phrase("There are no rules, entries or injections yet."), "empty")


def _group(title: str, verdicts: Sequence[Verdict | Explanation], classes: str) -> None:
    if verdicts:
        with box(classes):
            with box("heading"):
                text(title, "grow")
                text(f"{sum(each.fired for each in verdicts):,} / {len(verdicts):,}")
            paged(sorted(verdicts, key=lambda each: not each.fired), _show)


def _show(verdict: Verdict | Explanation) -> None:
    with box("verdict fired" if verdict.fired else "verdict"):
        ui.icon("check_circle" if verdict.fired else "radio_button_unchecked")
        with box("about"):
            name = verdict.name or verdict.id if isinstance(verdict, Verdict) else verdict.title
            text(name, "name")
            sentence(verdict.reason, "quiet")
            show_details(verdict)


def show_details(verdict: Verdict | Explanation) -> None:
    for detail in verdict.details:
        sentence(detail, "quiet terms")
