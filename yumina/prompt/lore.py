"""Choosing which of a world's entries to send, and saying why.

A `Lorebook` is compiled once for a world, and `frame.py` makes a `Selection` for each prompt.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from yumina.files.documents import JsonPath
from yumina.injection.keyword_reasons import keyword_details
from yumina.injection.keywords import Keywords, KeywordSets, ScannedText, Search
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
"""The sort key of an entry. Matched entries are taken lowest first, and dropped highest first."""
_SIZE_OF_KEYWORDS = 1_000
"""The room that one entry's compiled keywords take in the memo, in characters."""


def _with_player_name(words: Keywords, player: str) -> Keywords:
    """The same keywords, with the player's name in place of `{{user}}`."""

    def fill(keyword: str) -> str:
        name = re.escape(player) if CONDITIONS.SLASHED.match(keyword) else player
        return _PROMPTS.USER_TAG.sub(lambda _: name, keyword)

    primary = tuple(map(fill, words.primary))
    secondary = tuple(map(fill, words.secondary))
    return words._replace(primary=primary, secondary=secondary)


def _scanned_messages(context: Context, settings: Settings) -> list[str]:
    """The texts in which keywords are sought, newest first."""
    recent = context.messages[max(len(context.messages) - settings.scan_depth, 0) :]
    if not settings.scans_names:
        return [message.text for message in reversed(recent)]
    headings = {"user": f"{user(context)}: ", "character": f"{context.char}: ", "system": ""}
    return [headings[message.role] + message.text for message in reversed(recent)]


class Lorebook:
    """A world's entries with their keywords compiled. An entry goes by its index in the world.

    `faults` are the diagnostics of broken keywords. `always_tried` has the entries that may be sent
    even if no keyword is found.
    """

    def __init__(self, world: World) -> None:
        self.entries = world.entries
        self.settings = world.settings
        self.origin = world.origin
        view = world.view()
        sendable = {
            index: entry
            for index, entry in enumerate(world.entries)
            if not (entry.is_greeting or view.never_sees(entry))
        }
        self._words = {index: entry.words for index, entry in sendable.items()}
        self._has_user_macro = self.settings.scan_rules == "sillytavern" and any(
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
        self.always_tried = {
            index
            for index, entry in sendable.items()
            if entry.always_send or not entry.has_keywords
        }
        self._tokens: dict[int, int] = {}

    def keywords_for(self, player: str) -> KeywordSets:
        """The compiled keywords. Under SillyTavern's rules, `{{user}}` in one is the `player`."""
        if not self._has_user_macro:
            return self._keywords
        key = ("keywords", player)
        known: KeywordSets | None = self._memo.recall(key)
        if known is None:
            named = {
                index: _with_player_name(words, player) for index, words in self._words.items()
            }
            made = KeywordSets(named, self.settings.scan_rules)
            known = self._memo.keep(key, made, _SIZE_OF_KEYWORDS * len(named))
        return known

    def tokens(self, index: int) -> int:
        """The estimated size of an entry before it is rendered."""
        if index not in self._tokens:
            self._tokens[index] = estimate_tokens(self.entries[index].content)
        return self._tokens[index]


class Selection:
    """The choice of entries for one prompt, which is made when this is constructed.

    `always` has the indexes of the always-sent entries, and `matched` those of the matched entries
    that fit the lore budget, best first. An entry is woken if its keyword is in the text of
    another. `text_of` gives that text as it will be sent.
    """

    def __init__(
        self,
        book: Lorebook,
        view: View,
        context: Context,
        text_of: Callable[[int], str],
        report: Report,
    ) -> None:
        self._book = book
        self._view = view
        self._report = report
        self._state = context.state
        self._switched = context.state.memory.entries
        for fault in book.faults:
            report(fault)

        messages = _scanned_messages(context, book.settings)
        clock = Clock()
        self._keywords = book.keywords_for(user(context))
        self._draws = Draws(book.entries, context.rng)
        search = self._search = self._keywords.search(messages, clock)
        tried = set(self._visible(book.always_tried | search.candidates()))
        self.always = sorted(filter(self._is_always, tried), key=self._rank)
        self._ranks = self._matches(tried.difference(self.always), search)
        self._woken: dict[int, Search] = {}  # the search that found each woken entry
        self._recurse(messages, text_of, clock)
        self.matched = list(self._within_budget())

    def _visible(self, indexes: Iterable[int]) -> Iterator[int]:
        return (n for n in indexes if not self._view.obstacle(self._book.entries[n]))

    def _rank(self, index: int, score: int = 0) -> _Rank:
        """Higher priority comes first, then lower position, then more keywords found."""
        entry = self._book.entries[index]
        return -entry.budget_priority, entry.position, -score, index

    def _needs_no_match(self, entry: Entry) -> bool:
        """Whether an entry is wanted whatever was said, though it may still lose a draw."""
        if entry.conditions:
            return False
        is_switched_on = entry.id in self._switched and not entry.has_keywords
        return is_switched_on or (entry.always_send and not entry.variable_bound)

    def _is_always(self, index: int) -> bool:
        entry = self._book.entries[index]
        return self._needs_no_match(entry) and not entry.is_drawn

    def _matches(self, indexes: Iterable[int], search: Search) -> dict[int, _Rank]:
        """The rank of each of these visible entries that matches and wins its draws."""
        ranks = {}
        for index in sorted(indexes):
            entry = self._book.entries[index]
            if not entry.has_keywords or self._needs_no_match(entry):
                if entry.conditions or self._needs_no_match(entry):
                    ranks[index] = self._rank(index)
            elif score := search.score(index, partial(self._report_keyword_fault, index)):
                ranks[index] = self._rank(index, score)
        for index in self._draws.losers_among(ranks):
            del ranks[index]
        return ranks

    def _recurse(
        self, messages: Sequence[str], text_of: Callable[[int], str], clock: Clock
    ) -> None:
        """Search the matched entries' own text too, and add the entries that it wakes.

        A woken entry ranks behind those that woke it, so no budget keeps it without them. Under
        SillyTavern's rules, its own rank counts.
        """
        entries, ranks, settings = self._book.entries, self._ranks, self._book.settings
        is_sillytavern = settings.scan_rules == "sillytavern"
        standing: list[int] = []  # the always-sent entries whose text is searched too
        if is_sillytavern:
            standing = [n for n in self.always if not entries[n].prevent_recursion]
        newest: Iterable[int] = [*standing, *ranks]
        keywords = self._keywords
        scanned_entry = cache(lambda index: keywords.scan(text_of(index)))
        given: list[ScannedText] = []
        for _ in range(int(min(settings.lore_recursion, limits.LORE_RECURSION))):
            if all(entries[n].prevent_recursion for n in newest):
                return
            if is_sillytavern and sum(map(self._book.tokens, ranks)) > settings.lore_budget:
                return
            wakers = sorted(
                (n for n in ranks if not entries[n].prevent_recursion), key=ranks.__getitem__
            )
            given = given or [*map(keywords.scan, messages), *map(scanned_entry, standing)]
            search = keywords.search_scanned([*given, *map(scanned_entry, wakers)], clock)
            untried = search.candidates().difference(ranks, self.always, self._draws.lost)
            allowed = self._visible(n for n in untried if not entries[n].exclude_recursion)
            newest = woken = self._matches(allowed, search)
            for index, rank in woken.items():
                last_waker = -1 if is_sillytavern else search.last_needed(index) - len(given)
                if last_waker >= 0:
                    # A tuple that extends the waker's rank sorts just after that rank.
                    behind_waker = (*ranks[wakers[last_waker]], *rank)
                    ranks[index] = max(rank, behind_waker)
                else:
                    ranks[index] = rank
            self._woken.update(dict.fromkeys(woken, search))

    def _report_keyword_fault(self, index: int, path: JsonPath, fault: Diagnostic) -> None:
        self._report(self._book.origin.place(("entries", index, *path), fault))

    def _within_budget(self) -> Iterator[int]:
        """The matched entries by rank, until one passes the budget. The best is always taken."""
        ranked = sorted(self._ranks, key=self._ranks.__getitem__)
        spent = 0
        for index in ranked:
            spent += self._book.tokens(index)
            if spent > self._book.settings.lore_budget and index != ranked[0]:
                return
            yield index

    def verdicts(self, shed: Iterable[int]) -> list[Verdict]:
        """A verdict for each entry that is not a greeting.

        `shed` has the indexes of the matched entries that the whole prompt had no room for.
        """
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
        status, reason = self._status_and_reason(index, entry, is_sent)
        return Verdict(entry.id, entry.name, status, reason, tuple(details))

    def _status_and_reason(self, index: int, entry: Entry, is_sent: bool) -> tuple[str, str]:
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
