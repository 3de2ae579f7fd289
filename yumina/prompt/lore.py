"""Choosing which of a world's entries to send, and saying why."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from yumina.files.documents import JsonPath
from yumina.injection.keyword_reasons import keyword_details
from yumina.injection.keywords import Keywords, KeywordSets, Search
from yumina.injection.lint import CONDITIONS
from yumina.match.clock import Clock
from yumina.prompt.draws import Draws
from yumina.prompt.sizes import estimate_tokens
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, Report
from yumina.syntax.messages import phrase
from yumina.syntax.terminals import Terminals
from yumina.template.context import Context
from yumina.template.macros import user
from yumina.world.entries import Entry
from yumina.world.events import Verdict
from yumina.world.reasons import Reasons
from yumina.world.settings import Settings
from yumina.world.visibility import View
from yumina.world.world import World

_PROMPTS = Terminals("patterns/prompts")
_Rank = tuple[float, ...]
"""Matched entries are taken in this order, lowest first, and dropped in the reverse."""
_SIZE_OF_KEYWORDS = 1_000
"""What one entry's compiled keywords take, in characters."""


def _naming(words: Keywords, player: str) -> Keywords:
    def fill(keyword: str) -> str:
        name = re.escape(player) if CONDITIONS.SLASHED.match(keyword) else player
        return _PROMPTS.USER_TAG.sub(lambda _: name, keyword)

    primary, secondary = tuple(map(fill, words.primary)), tuple(map(fill, words.secondary))
    return words._replace(primary=primary, secondary=secondary)


def _scanned_messages(context: Context, settings: Settings) -> list[str]:
    """The texts in which keywords are sought, newest first."""
    recent = context.messages[max(len(context.messages) - settings.scan_depth, 0) :]
    if not settings.scans_names:
        return [message.text for message in reversed(recent)]
    headings = {"user": f"{user(context)}: ", "character": f"{context.char}: ", "system": ""}
    return [headings[message.role] + message.text for message in reversed(recent)]


class Lorebook:
    """A world's entries, compiled. An entry goes by its index."""

    def __init__(self, world: World) -> None:
        self.entries, self.settings, self.origin = world.entries, world.settings, world.origin
        view = world.view()
        sendable = {
            index: entry
            for index, entry in enumerate(world.entries)
            if not (entry.is_greeting or view.never_sees(entry))
        }
        self._words = {index: entry.words for index, entry in sendable.items()}
        self._has_names = self.settings.scan_rules == "sillytavern" and any(
            _PROMPTS.USER_TAG.search(keyword)
            for words in self._words.values()
            for keyword in (*words.primary, *words.secondary)
        )
        self._keywords = KeywordSets(self._words, self.settings.scan_rules)
        self._memo = world.schema.memo
        self.faults = [
            world.origin.place(("entries", index, *path), fault)
            for index, path, fault in self._keywords.faults
            if world.entries[index].enabled
        ]
        self.always_tried = {n for n, e in sendable.items() if e.always_send or not e.has_keywords}
        self._tokens: dict[int, int] = {}

    def keywords_for(self, player: str) -> KeywordSets:
        """Under SillyTavern's rules, `{{user}}` in a keyword is the player's name."""
        if not self._has_names:
            return self._keywords
        known: KeywordSets | None = self._memo.recall(key := ("keywords", player))
        if known is None:
            named = {index: _naming(words, player) for index, words in self._words.items()}
            made = KeywordSets(named, self.settings.scan_rules)
            known = self._memo.keep(key, made, _SIZE_OF_KEYWORDS * len(named))
        return known

    def tokens(self, index: int) -> int:
        if index not in self._tokens:
            self._tokens[index] = estimate_tokens(self.entries[index].content)
        return self._tokens[index]


class Selection:
    """The entries of one prompt: those `always` sent, by position, and those `matched`, by rank.

    `text_of` gives an entry's text as it will be sent. Only that text wakes other entries.
    """

    def __init__(
        self,
        book: Lorebook,
        view: View,
        context: Context,
        text_of: Callable[[int], str],
        report: Report,
    ) -> None:
        self._book, self._view, self._report = book, view, report
        self._state, self._switched = context.state, context.state.memory.entries
        for fault in book.faults:
            report(fault)
        messages, clock = _scanned_messages(context, book.settings), Clock()
        self._keywords = book.keywords_for(user(context))
        self._draws = Draws(book.entries, context.rng)
        search = self._search = self._keywords.search(messages, clock)
        tried = set(self._visible(book.always_tried | search.candidates()))
        self.always = sorted(filter(self._is_always, tried), key=self._rank)
        self._ranks = self._matches(tried.difference(self.always), search)
        self._woken: dict[int, Search] = {}
        self._recurse(messages, text_of, clock)
        self.matched = list(self._within_budget())

    def _visible(self, indexes: Iterable[int]) -> Iterator[int]:
        return (n for n in indexes if not self._view.obstacle(self._book.entries[n]))

    def _rank(self, index: int, score: int = 0) -> _Rank:
        entry = self._book.entries[index]
        return -entry.budget_priority, entry.position, -score, index

    def _needs_no_match(self, entry: Entry) -> bool:
        if entry.conditions:
            return False
        is_switched_on = entry.id in self._switched and not entry.has_keywords
        return is_switched_on or (entry.always_send and not entry.variable_bound)

    def _is_always(self, index: int) -> bool:
        entry = self._book.entries[index]
        return self._needs_no_match(entry) and not entry.is_drawn

    def _matches(self, indexes: Iterable[int], search: Search) -> dict[int, _Rank]:
        ranks = {}
        for index in sorted(indexes):
            entry = self._book.entries[index]
            if not entry.has_keywords or self._needs_no_match(entry):
                if entry.conditions or self._needs_no_match(entry):
                    ranks[index] = self._rank(index)
            elif score := search.score(index, partial(self._complain, index)):
                ranks[index] = self._rank(index, score)
        for index in self._draws.losers_among(ranks):
            del ranks[index]
        return ranks

    def _recurse(
        self, messages: Sequence[str], text_of: Callable[[int], str], clock: Clock
    ) -> None:
        """A woken entry ranks behind those that woke it, so no budget keeps it without them."""
        entries, ranks, settings = self._book.entries, self._ranks, self._book.settings
        is_tavern = settings.scan_rules == "sillytavern"
        standing = [n for n in self.always if is_tavern and not entries[n].prevent_recursion]
        newest: Iterable[int] = [*standing, *ranks]
        text_of = cache(text_of)
        for _ in range(int(min(settings.lore_recursion, limits.LORE_RECURSION))):
            if all(entries[n].prevent_recursion for n in newest):
                return
            if is_tavern and sum(map(self._book.tokens, ranks)) > settings.lore_budget:
                return
            wakers = sorted(
                (n for n in ranks if not entries[n].prevent_recursion), key=ranks.__getitem__
            )
            given = [*messages, *map(text_of, standing)]
            search = self._keywords.search([*given, *map(text_of, wakers)], clock)
            untried = search.candidates().difference(ranks, self.always, self._draws.lost)
            allowed = self._visible(n for n in untried if not entries[n].exclude_recursion)
            newest = woken = self._matches(allowed, search)
            for index, rank in woken.items():
                last = search.last_needed(index) - len(given)
                behind = (*ranks[wakers[last]], *rank) if last >= 0 else rank
                ranks[index] = max(rank, behind)
            self._woken.update(dict.fromkeys(woken, search))

    def _complain(self, index: int, path: JsonPath, fault: Diagnostic) -> None:
        self._report(self._book.origin.place(("entries", index, *path), fault))

    def _within_budget(self) -> Iterator[int]:
        ranked, spent = sorted(self._ranks, key=self._ranks.__getitem__), 0
        for index in ranked:
            spent += self._book.tokens(index)
            if spent > self._book.settings.lore_budget and index != ranked[0]:
                return
            yield index

    def verdicts(self, shed: Iterable[int]) -> list[Verdict]:
        """One for each entry but the greetings. A prompt had no room for those that it `shed`."""
        sent = {*self.always, *self.matched}.difference(shed)
        return [
            self._verdict(index, entry, index in sent)
            for index, entry in enumerate(self._book.entries)
            if not entry.is_greeting
        ]

    def _verdict(self, index: int, entry: Entry, is_sent: bool) -> Verdict:
        reasons = Reasons(self._view.schema, self._view.worldbooks)
        if obstacle := self._view.obstacle(entry):
            reason, values = reasons.obstacle(obstacle, entry, entry.worldbook, self._state)
            return Verdict(entry.id, entry.name, obstacle.status, reason, values)
        details: list[str] = []
        if entry.has_keywords and not self._is_always(index):
            details += keyword_details(self._woken.get(index, self._search), index)
        if index in self._ranks:
            details += reasons.values((each.variable for each in entry.conditions), self._state)
        return Verdict(entry.id, entry.name, *self._why(index, entry, is_sent), tuple(details))

    def _why(self, index: int, entry: Entry, is_sent: bool) -> tuple[str, str]:
        if index in self._draws.lost:
            return "not-drawn", self._draws.lost[index]
        if index in self._ranks and not is_sent:
            return "over-budget", phrase("it matched, but the budget was spent")
        if not is_sent and entry.has_keywords:
            depth = self._book.settings.scan_depth
            why = phrase("its keywords do not match the last {count} message(s)", count=depth)
            return "no-match", why
        if not is_sent:
            return "no-match", phrase("it has no keyword or condition, and is not always sent")
        if index not in self._ranks:
            return "fired", phrase("it is always sent")
        if index in self._woken:
            return "fired", phrase("another entry holds one of its keywords")
        if self._needs_no_match(entry):
            return "fired", phrase("it was drawn")
        if entry.has_keywords:
            return "fired", phrase("its keywords match")
        return "fired", phrase("its condition holds")
