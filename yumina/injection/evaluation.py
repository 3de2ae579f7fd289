"""Deciding which entries of a library fire, and saying why."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from yumina.files.documents import Origin
from yumina.injection.entries import Explanation, Hit, Injection, InjectionEntry, Status
from yumina.injection.keyword_reasons import listed, only_inside_a_word, with_commas
from yumina.injection.library_file import ENTRIES, Compiled
from yumina.injection.matcher import Matcher
from yumina.injection.nodes import Absent, FunctionCall, Term
from yumina.injection.window import MessageWindow, MessageWindows
from yumina.match.clock import Clock, timed_out
from yumina.match.folding import FoldedText, fold
from yumina.syntax.diagnostics import Diagnostic, Report, extension_failed
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node, walk
from yumina.syntax.spans import Span
from yumina.template.compile import render_piece
from yumina.template.context import Context

_SOURCES = {"user": phrase("user"), "character": phrase("character"), "system": phrase("system")}


class LibraryIndex:
    """A library, arranged so that a turn looks only at the entries that can fire."""

    def __init__(self, entries: Sequence[Compiled], file: Origin) -> None:
        self.entries, self.file = entries, file
        live = {index: each for index, each in enumerate(entries) if each.entry.enabled}
        self.matcher = Matcher([e.condition.tree if e.entry.enabled else None for e in entries])
        self.always_tried = [index for index, each in live.items() if each.condition.tree is None]
        with_regex = (index for index, each in live.items() if each.condition.regex)
        self.regex_numbers = {index: number for number, index in enumerate(with_regex)}
        conditional = (e.entry for e in live.values() if e.entry.condition_type != "none")
        self.most_rounds = max((entry.recent_round_count for entry in conditional), default=0)
        self.order = [(-each.entry.depth, index) for index, each in enumerate(entries)]


class Evaluation:
    def __init__(self, plan: LibraryIndex, context: Context, report: Report) -> None:
        self._plan, self._context, self._report = plan, context, report
        self._windows = MessageWindows(context.messages, plan.most_rounds, plan.matcher)
        self._clock = Clock()
        self._folded: dict[int, FoldedText] = {}
        self._length = 0

    def injections(self) -> list[Injection]:
        plan = self._plan
        tried = plan.matcher.candidates(self._windows.widest.terms)
        tried.update(plan.always_tried)
        fired = (self._try(index)[1] for index in sorted(tried, key=plan.order.__getitem__))
        return [injection for injection in fired if injection is not None]

    def _window(self, index: int) -> MessageWindow:
        entry = self._plan.entries[index].entry
        return self._windows.of(entry.source_types, entry.recent_round_count)

    def _try(self, index: int) -> tuple[Status, Injection | None, Any]:
        """An enabled entry's status, its injection, and its regex's message and match."""
        entry, (tree, regex, _), template = self._plan.entries[index]
        found, captures = None, ()
        if tree is not None and self._plan.matcher.errors and self._has_failed(index, tree):
            return "no-match", None, None
        if tree is not None and not self._plan.matcher.holds(index, self._window(index).terms):
            return "no-match", None, None
        if regex is not None:
            try:
                number = self._plan.regex_numbers[index]
                found = self._window(index).search(regex.pattern, number, self._clock)
            except TimeoutError:
                self._report_in(index, "condition", timed_out(Span(0, len(entry.condition))))
                return "timeout", None, None
            if found is None:
                return "no-match", None, None
            captures = (found[1][0], *found[1].groups(""))
        faults: list[Diagnostic] = []
        text = render_piece(template, self._context, faults, self._length, captures)
        for fault in faults:
            self._report_in(index, "template", fault)
        if not text or text.isspace():
            return "blank", None, found
        self._length += len(text)
        return "fired", Injection(entry.title, entry.depth, text), found

    def _has_failed(self, index: int, tree: Node) -> bool:
        """An entry whose function fails does not fire, even if the call stands after `!`."""
        matcher, present = self._plan.matcher, self._window(index).terms
        for call in (node for node in walk(tree) if isinstance(node, FunctionCall)):
            if (number := matcher.number_of(call)) - 1 in present:
                fault = extension_failed(call.name, matcher.errors[number], call.span)
                self._report_in(index, "condition", fault)
                return True
        return False

    def _report_in(self, index: int, field: str, fault: Diagnostic) -> None:
        self._report(self._plan.file.place((ENTRIES, index, field), fault))

    def explanations(self) -> list[Explanation]:
        # In prompt order, so that dice fall as they do in `injections`.
        explained = {index: self._explain(index) for _, index in sorted(self._plan.order)}
        return [explained[index] for index in range(len(explained))]

    def _explain(self, index: int) -> Explanation:
        entry, (tree, _, _), _ = self._plan.entries[index]
        if not entry.enabled:
            return Explanation(entry.title, "disabled", phrase("it is disabled"))
        status, injection, found = self._try(index)
        hits, missing, partial_words = [], [], []
        if found is not None:
            hits.append(Hit(entry.condition, found[0], Span(*found[1].span())))
        for term in self._deciding_terms(tree, self._window(index)) if tree else ():
            if hit := self._locate(term, self._window(index)):
                hits.append(hit)
            elif status == "no-match":
                missing.append(term.text)
                if isinstance(term, Term) and self._is_inside_word(term, self._window(index)):
                    partial_words.append(only_inside_a_word(excerpt(term.text)))
        if status == "no-match":
            reason = phrase(
                "its condition does not hold in the last {rounds} round(s) of {sources}",
                rounds=entry.recent_round_count,
                sources=with_commas([_SOURCES[each] for each in entry.source_types]),
            )
        elif status == "timeout":
            reason = timed_out(Span(0, 0)).message
        elif status == "blank":
            reason = phrase("its template gives no text")
        elif entry.condition_type == "none":
            reason = phrase("it has no condition")
        else:
            reason = phrase("its condition holds")
        explanation = Explanation(
            entry.title, status, reason, tuple(hits), tuple(missing), injection
        )
        details = (*self._details(entry, explanation), *partial_words)
        return attrs.evolve(explanation, details=details)

    def _details(self, entry: InjectionEntry, explanation: Explanation) -> Iterator[str]:
        has_failed = explanation.status == "no-match"
        if words := [self._words_of(entry, hit) for hit in explanation.hits]:
            if has_failed:
                yield phrase("blocked by {terms}", terms=listed(words))
            else:
                yield phrase("found: {terms}", terms=listed(words))
        if explanation.missing:
            yield phrase("not found: {terms}", terms=listed(explanation.missing))
        elif has_failed and entry.condition_type == "regex":
            yield phrase("not found: {terms}", terms=listed([entry.condition]))

    def _words_of(self, entry: InjectionEntry, hit: Hit) -> str:
        if entry.condition_type != "regex":
            return hit.term
        return self._context.messages[hit.message].text[hit.span.start : hit.span.end]

    def _is_inside_word(self, term: Term, window: MessageWindow) -> bool:
        texts = (message.text for _, message, _ in window.messages)
        return term.whole_word and any(fold(term.text) in fold(text) for text in texts)

    def _deciding_terms(self, node: Node, window: MessageWindow) -> Iterator[Term | FunctionCall]:
        """The terms whose presence or absence makes a condition come out as it does."""
        if isinstance(node, Term | FunctionCall):
            yield node
            return
        test_for = self._plan.matcher.test_for
        outcome = test_for(node)(window.terms)
        for child in node.children():
            if isinstance(node, Absent) or test_for(child)(window.terms) == outcome:
                yield from self._deciding_terms(child, window)

    def _locate(self, term: Term | FunctionCall, window: MessageWindow) -> Hit | None:
        number = self._plan.matcher.number_of(term)
        for index, message, seen in window.messages:
            if number in seen.terms:
                if isinstance(term, FunctionCall):
                    return Hit(term.text, index, Span(0, len(message.text)))
                if index not in self._folded:
                    self._folded[index] = FoldedText(message.text)
                span = self._folded[index].locate(fold(term.text), term.whole_word)
                return Hit(term.text, index, span)
        return None
