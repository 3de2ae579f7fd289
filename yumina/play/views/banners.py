"""What the page says above a view: a draft on offer, and files that do not load."""

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import Any

from yumina.play.drafts import Draft
from yumina.play.sources import EditedFile
from yumina.play.views.widgets import Question, anew, box, fault, sentence, single_button
from yumina.play.workspace import Workspace
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase


def warn_of_broken(sources: Iterable[EditedFile[Any]], open_view: Callable[[str], None]) -> None:
    """A row for each file that does not load, which leads to its view."""
    for source in (each for each in sources if each.is_broken):
        name = source.name
        stale = phrase("`{name}` has errors, so the game has an earlier version of it", name=name)
        absent = phrase("`{name}` has errors, so the game goes without it", name=name)
        message = absent if source.load() is None else stale
        with fault(Diagnostic("", message, severity="warning")) as row:
            row.classes("link").on("click", partial(open_view, source.kind), [])


class DraftBanner:
    """The banner about drafts.

    It offers the work that an earlier run left, and says if this run's cannot be kept.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._question = workspace, Question()
        self._box = box("refusal draft")
        self._shown: object = None

    def refresh(self) -> None:
        draft, failure = self._workspace.drafts.offered, self._workspace.draft_failure
        if self._shown == (shown := (draft and draft.path, failure)):
            return
        self._shown = shown
        with anew(self._box):
            if draft:
                self._offer(draft)
            for found in failure:
                message = phrase("no draft is kept, so save or download your work before you stop")
                with fault(Diagnostic("", message, severity="warning")):
                    sentence(found.message, "quiet")

    def _offer(self, draft: Draft) -> None:
        time = f"{datetime.fromtimestamp(draft.time):%Y-%m-%d %H:%M}"
        message = phrase("There is unsaved work from {time}.", time=time)
        with fault(Diagnostic("", message, severity="note")):
            for name in self._workspace.changed_since(draft):
                warning = phrase(
                    "`{name}` has changed since then. Saving this work would undo that.",
                    name=name,
                )
                sentence(warning, "quiet")
            with box("actions"):
                single_button(phrase("Restore"), partial(self._restore, draft), classes="primary")
                single_button(phrase("Discard"), partial(self._discard, draft))

    def _restore(self, draft: Draft) -> None:
        restore = partial(self._workspace.restore, draft)
        if self._workspace.would_replace_work(draft):
            question = phrase("Replace what you have done since this start with the earlier work?")
            self._question.ask(question, phrase("Restore"), restore)
        else:
            restore()

    def _discard(self, draft: Draft) -> None:
        question = phrase("Discard that work for good?")
        self._question.ask(question, phrase("Discard"), partial(self._workspace.discard, draft))
