"""Deciding which entries of a library fire, and saying why.

An `InjectionLibrary` keeps one `LibraryIndex`, and makes an `Evaluation` for each context.
"""

from collections.abc import Iterator, Sequence

import attrs

from yumina.files.documents import Origin
from yumina.injection.entries import Explanation, Hit, Injection, InjectionEntry, Status
from yumina.injection.keyword_reasons import listed, only_inside_a_word, with_commas
from yumina.injection.library_file import ENTRIES, CompiledEntry
from yumina.injection.matcher import Matcher
from yumina.injection.nodes import Absent, FunctionCall, Term
from yumina.injection.window import MessageWindow, MessageWindows
from yumina.match.clock import Clock, NumberedMatch, timed_out
from yumina.match.folding import FoldedText, fold
from yumina.syntax.diagnostics import Diagnostic, Report, extension_failed
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node, walk
from yumina.syntax.spans import Span
from yumina.template.compile import render_piece
from yumina.template.context import Context

_ROLE_NAMES = {"user": phrase("user"), "character": phrase("character"), "system": phrase("system")}


class LibraryIndex:
    """A library's entries, arranged so that a turn looks only at those that can fire.

    An entry is known by its index in the file.
    """

    def __init__(self, entries: Sequence[CompiledEntry], origin: Origin) -> None:
        self.entries = entries
        self.origin = origin
        enabled = {index: each for index, each in enumerate(entries) if each.entry.enabled}
        trees = [each.condition.tree if each.entry.enabled else None for each in entries]
        self.matcher = Matcher(trees)
        # The matcher cannot rule out an entry with a regex, or with no condition.
        self.always_tried = [index for index in enabled if trees[index] is None]
        with_regex = (index for index, each in enabled.items() if each.condition.regex)
        self.regex_numbers = {index: number for number, index in enumerate(with_regex)}
        conditional = (
            each.entry for each in enabled.values() if each.entry.condition_type != "none"
        )
        self.most_rounds = max((entry.recent_round_count for entry in conditional), default=0)
        # Each entry's sort key for prompt order: the deepest first, and then file order.
        self.order = [(-each.entry.depth, index) for index, each in enumerate(entries)]


class Evaluation:
    """One run of a library against a context. Its entries share a regex clock and a size limit."""

    def __init__(self, library: LibraryIndex, context: Context, report: Report) -> None:
        self._library = library
        self._context = context
        self._report = report
        self._windows = MessageWindows(context.messages, library.most_rounds, library.matcher)
        self._clock = Clock()
        self._folded: dict[int, FoldedText] = {}  # by message index
        self._used_length = 0  # of the injections so far

    def injections(self) -> list[Injection]:
        """The injections of the entries that fire, in prompt order."""
        library = self._library
        tried = library.matcher.candidates(self._windows.widest.terms)
        tried.update(library.always_tried)
        outcomes = map(self._try, sorted(tried, key=library.order.__getitem__))
        return [injection for _, injection, _ in outcomes if injection is not None]

    def _window(self, index: int) -> MessageWindow:
        entry = self._library.entries[index].entry
        return self._windows.of(entry.source_types, entry.recent_round_count)

    def _try(self, index: int) -> tuple[Status, Injection | None, NumberedMatch | None]:
        """Test an enabled entry's condition, and render its template if that holds.

        Returns its status, any injection, and any match of its regex.
        """
        entry, (tree, regex, _), template = self._library.entries[index]
        found = None
        captures: tuple[str, ...] = ()
        if tree is not None:
            if self._library.matcher.errors and self._has_failed(index, tree):
                return "no-match", None, None
            if not self._library.matcher.holds(index, self._window(index).terms):
                return "no-match", None, None
        if regex is not None:
            try:
                number = self._library.regex_numbers[index]
                found = self._window(index).search(regex.pattern, number, self._clock)
            except TimeoutError:
                self._report_in(index, "condition", timed_out(Span(0, len(entry.condition))))
                return "timeout", None, None
            if found is None:
                return "no-match", None, None
            _, match = found
            captures = (match[0], *match.groups(""))
        faults: list[Diagnostic] = []
        text = render_piece(template, self._context, faults, self._used_length, captures)
        for fault in faults:
            self._report_in(index, "template", fault)
        if not text or text.isspace():
            return "blank", None, found
        self._used_length += len(text)
        return "fired", Injection(entry.title, entry.depth, text), found

    def _has_failed(self, index: int, tree: Node) -> bool:
        """Whether a match function in the condition has raised, which is then reported.

        Such an entry does not fire, even if the call stands after `!`.
        """
        matcher = self._library.matcher
        present = self._window(index).terms
        for call in (node for node in walk(tree) if isinstance(node, FunctionCall)):
            number = matcher.number_of(call)
            if number - 1 in present:  # the matcher's mark of a call that raised
                fault = extension_failed(call.name, matcher.errors[number], call.span)
                self._report_in(index, "condition", fault)
                return True
        return False

    def _report_in(self, index: int, field: str, fault: Diagnostic) -> None:
        """Report a fault in an entry's `field`, at its place in the library's file."""
        self._report(self._library.origin.place((ENTRIES, index, field), fault))

    def explanations(self) -> list[Explanation]:
        """An explanation of every entry, in file order."""
        # Entries are tried in prompt order, so that random draws fall as in `injections`.
        explained = {index: self._explain(index) for _, index in sorted(self._library.order)}
        return [explained[index] for index in range(len(explained))]

    def _explain(self, index: int) -> Explanation:
        entry, (tree, _, _), _ = self._library.entries[index]
        if not entry.enabled:
            return Explanation(entry.title, "disabled", phrase("it is disabled"))
        status, injection, found = self._try(index)
        hits, missing, partial_words = [], [], []
        if found is not None:
            message_index, match = found
            hits.append(Hit(entry.condition, message_index, Span(*match.span())))
        for term in self._deciding_terms(tree, self._window(index)) if tree else ():
            if hit := self._locate(term, self._window(index)):
                hits.append(hit)
            elif status == "no-match":
                missing.append(term.text)
                if isinstance(term, Term) and self._is_inside_word(term, self._window(index)):
                    partial_words.append(only_inside_a_word(excerpt(term.text)))
        explanation = Explanation(
            entry.title, status, _reason(entry, status), tuple(hits), tuple(missing), injection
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
        """Whether a whole-word term that was not found does occur inside a longer word."""
        texts = (message.text for _, message, _ in window.messages)
        return term.whole_word and any(fold(term.text) in fold(text) for text in texts)

    def _deciding_terms(self, node: Node, window: MessageWindow) -> Iterator[Term | FunctionCall]:
        """The terms whose presence or absence makes a condition come out as it does."""
        if isinstance(node, Term | FunctionCall):
            yield node
            return
        test_for = self._library.matcher.test_for
        outcome = test_for(node)(window.terms)
        for child in node.children():
            if isinstance(node, Absent) or test_for(child)(window.terms) == outcome:
                yield from self._deciding_terms(child, window)

    def _locate(self, term: Term | FunctionCall, window: MessageWindow) -> Hit | None:
        """The term's place in the newest message that has it. A call's place is all of it."""
        number = self._library.matcher.number_of(term)
        for index, message, hits in window.messages:
            if number in hits.terms:
                if isinstance(term, FunctionCall):
                    return Hit(term.text, index, Span(0, len(message.text)))
                if index not in self._folded:
                    self._folded[index] = FoldedText(message.text)
                span = self._folded[index].locate(fold(term.text), term.whole_word)
                return Hit(term.text, index, span)
        return None


def _reason(entry: InjectionEntry, status: Status) -> str:
    """An enabled entry's status in words."""
    if status == "no-match":
        return phrase(
            "its condition does not hold in the last {rounds} round(s) of {sources}",
            rounds=entry.recent_round_count,
            sources=with_commas([_ROLE_NAMES[each] for each in entry.source_types]),
        )
    if status == "timeout":
        return timed_out(Span(0, 0)).message
    if status == "blank":
        return phrase("its template gives no text")
    if entry.condition_type == "none":
        return phrase("it has no condition")
    return phrase("its condition holds")
