"""Choosing which of a world's entries to send, and saying why."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from yumina.files.documents import JsonPath, Origin
from yumina.injection.keywords import Keywords, KeywordSets, Search
from yumina.injection.lint import CONDITIONS
from yumina.injection.regexes import Clock
from yumina.rules.activation import Gates
from yumina.rules.trial import DISABLED, Failure, closed, unmet
from yumina.state.values import to_literal
from yumina.syntax.diagnostics import Diagnostic, Report
from yumina.syntax.messages import excerpt, phrase
from yumina.template.context import Context
from yumina.template.evaluator import Scope, holds
from yumina.world.conditions import lower_condition
from yumina.world.entries import Entry
from yumina.world.events import Verdict


class Policy(NamedTuple):
    """`budget` is in tokens. The `bound` entries are off until they are switched on."""

    scan_depth: int
    recursion: int
    budget: float
    bound: frozenset[str]
    gates: Gates


def estimate_tokens(text: str) -> int:
    """One for each CJK character, and one for every four others."""
    narrow = len(CONDITIONS.CJK_RUN.sub("", text))
    return len(text) - narrow + math.ceil(narrow / 4)


def _has_keywords(entry: Entry) -> bool:
    return any(map(str.strip, entry.keywords))


class Lorebook:
    """An entry goes by its index in `entries`."""

    def __init__(self, entries: Sequence[Entry], policy: Policy, origin: Origin) -> None:
        self.entries, self.policy, self.origin = entries, policy, origin
        sendable = {
            index: entry
            for index, entry in enumerate(entries)
            if entry.role != "greeting" and entry.audience != "player"
        }
        self.conditions = {n: list(map(lower_condition, e.conditions)) for n, e in sendable.items()}
        self.keywords = KeywordSets(
            {
                index: Keywords(e.keywords, e.whole_words, e.secondary_keywords, e.secondary_logic)
                for index, e in sendable.items()
            }
        )
        self.faults = [
            origin.place(("entries", index, *path), fault)
            for index, path, fault in self.keywords.faults
            if entries[index].enabled
        ]
        self.always_tried = {
            n for n, e in sendable.items() if e.always_send or not _has_keywords(e)
        }
        self._tokens: dict[int, int] = {}

    def tokens(self, index: int) -> int:
        if index not in self._tokens:
            self._tokens[index] = estimate_tokens(self.entries[index].content)
        return self._tokens[index]


class Selection:
    """The entries of one prompt, by position: those `always` sent, and those `matched`."""

    def __init__(self, book: Lorebook, context: Context, report: Report) -> None:
        self._book, self._state, self._report = book, context.state, report
        self._scope = Scope(context.state, lambda fault: None)
        for fault in book.faults:
            report(fault)
        recent = context.messages[max(len(context.messages) - book.policy.scan_depth, 0) :]
        texts, clock = [message.text for message in reversed(recent)], Clock()
        search = book.keywords.search(texts, clock)
        tried = [n for n in book.always_tried | search.candidates() if not self._obstacle(n)]
        self.always = sorted(filter(self._is_always, tried), key=self._place)
        self._scores = new = self._matches(set(tried).difference(self.always), search)
        self._recursed: set[int] = set()
        for _ in range(book.policy.recursion):
            added = [book.entries[n].content for n in new if not book.entries[n].prevent_recursion]
            if not added:
                break
            texts += added
            search = book.keywords.search(texts, clock)
            untried = search.candidates().difference(self._scores, self.always)
            allowed = (n for n in untried if not book.entries[n].exclude_recursion)
            new = self._matches({n for n in allowed if not self._obstacle(n)}, search)
            self._scores |= new
            self._recursed |= new.keys()
        self.matched = list(self._within_budget())

    def _place(self, index: int, score: int = 0) -> tuple[float, int, int]:
        return self._book.entries[index].position, -score, index

    def _obstacle(self, index: int) -> Failure | None:
        """What keeps an entry out, whatever has been said."""
        entry, policy = self._book.entries[index], self._book.policy
        is_on = entry.enabled and entry.id not in policy.bound
        if not self._state.memory.entries.get(entry.id, is_on):
            return DISABLED
        if entry.worldbook and not policy.gates.is_open(entry.worldbook, self._state):
            return closed(entry.worldbook)
        if not entry.conditions:
            return None
        met = [holds(condition, self._scope) for condition in self._book.conditions[index]]
        if all(met) if entry.condition_logic == "all" else any(met):
            return None
        failed = entry.conditions[met.index(False)]
        other = failed.value_ref or excerpt(to_literal(failed.value))
        return unmet(f"{failed.variable} {failed.operator} {other}")

    def _is_always(self, index: int) -> bool:
        entry = self._book.entries[index]
        if entry.conditions:
            return False
        is_switched_on = entry.id in self._state.memory.entries and not _has_keywords(entry)
        return is_switched_on or (entry.always_send and not entry.variable_bound)

    def _matches(self, indexes: set[int], search: Search) -> dict[int, int]:
        scores: dict[int, int] = {}
        for index in sorted(indexes):
            entry = self._book.entries[index]
            if not _has_keywords(entry):
                scores |= {index: 0} if entry.conditions else {}
            elif score := search.score(index, partial(self._complain, index)):
                scores[index] = score
        return scores

    def _complain(self, index: int, path: JsonPath, fault: Diagnostic) -> None:
        self._report(self._book.origin.place(("entries", index, *path), fault))

    def _within_budget(self) -> Iterator[int]:
        ranked, spent = sorted(self._scores, key=lambda n: self._place(n, self._scores[n])), 0
        for index in ranked:
            spent += self._book.tokens(index)
            if spent > self._book.policy.budget and index != ranked[0]:
                return
            yield index

    def verdicts(self, shed: Iterable[int]) -> list[Verdict]:
        """One for each entry but the greetings. A prompt had no room for those that it `shed`."""
        sent = {*self.always, *self.matched}.difference(shed)
        return [
            Verdict(entry.id, entry.name, *self._why(index, entry, index in sent))
            for index, entry in enumerate(self._book.entries)
            if entry.role != "greeting"
        ]

    def _why(self, index: int, entry: Entry, is_sent: bool) -> tuple[str, str]:
        if entry.audience == "player":
            return "for-player", phrase("it is for the player only")
        if obstacle := self._obstacle(index):
            return obstacle
        if index in self._scores and not is_sent:
            return "over-budget", phrase("it matched, but the budget was spent")
        if not is_sent and _has_keywords(entry):
            depth = self._book.policy.scan_depth
            why = phrase("its keywords do not match the last {count} message(s)", count=depth)
            return "no-match", why
        if not is_sent:
            return "no-match", phrase("it has no keyword or condition, and is not always sent")
        if index not in self._scores:
            return "fired", phrase("it is always sent")
        if index in self._recursed:
            return "fired", phrase("another entry holds one of its keywords")
        is_keyed = _has_keywords(entry)
        return "fired", phrase("its keywords match") if is_keyed else phrase("its condition holds")
