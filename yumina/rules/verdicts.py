"""Putting into words why each rule fired in a chain, or did not, for `Chat.explain_rules`."""

from collections.abc import Iterator, Sequence

from yumina.injection.keyword_reasons import keyword_details, listed
from yumina.injection.keywords import Search
from yumina.match.clock import Clock
from yumina.rules.book import RuleBook
from yumina.rules.chain import Chain, RuleFailure
from yumina.rules.tester import NO_MATCH
from yumina.state.paths import value_at
from yumina.state.state import State
from yumina.state.values import is_number, to_text
from yumina.syntax.messages import phrase
from yumina.world.events import USER_MESSAGE, GameEvent, Verdict
from yumina.world.reasons import Reasons
from yumina.world.rules import Rule
from yumina.world.triggers import Crossing, Mention


class Verdicts:
    """The maker of a `Verdict` for each rule, from a chain that was run with `explains=True`.

    `events` are those that the chain began with. `unanswered` are the player's messages since then,
    which rules will hear only with the next reply.
    """

    def __init__(
        self,
        book: RuleBook,
        reasons: Reasons,
        chain: Chain,
        events: Sequence[GameEvent],
        unanswered: Sequence[str],
    ) -> None:
        self._book = book
        self._reasons = reasons
        self._chain = chain
        clock = Clock()
        self._heard: dict[str, Search] = {}  # the keyword search of the messages, by event type
        for event_type, keywords in book.keywords.items():
            texts = [
                to_text(each.fields.get("content")) for each in events if each.type == event_type
            ]
            self._heard[event_type] = keywords.search(texts, clock)
        for_player = book.keywords.get(USER_MESSAGE)
        self._unheard = for_player.search(unanswered, clock) if for_player else None
        self._unheard_ranks = self._unheard.candidates() if self._unheard else set()

    def of(self, rule: Rule) -> Verdict:
        """The verdict on one rule."""
        if event := self._chain.fired.get(rule.id):
            reason = phrase("{event} set it off", event=self._reasons.event(event))
            return Verdict(rule.id, rule.name, "fired", reason, tuple(self._keyword_details(rule)))
        failure = self._chain.failures.get(rule.id) or RuleFailure(NO_MATCH, self._chain.state)
        reason, details = self._why_not(rule, failure)
        return Verdict(rule.id, rule.name, failure.obstacle.status, reason, details)

    def _why_not(self, rule: Rule, failure: RuleFailure) -> tuple[str, tuple[str, ...]]:
        """The reason that a rule did not fire, and lines of detail."""
        reasons = self._reasons
        obstacle, state = failure
        if obstacle.status == "no-match" and rule.awaited is not None:
            if words := self._unheard_words(rule):
                reason = phrase("it waits for the reply to the player's message")
                return reason, (phrase("found: {terms}", terms=listed(words)),)
            reason = phrase("it waits for {event}", event=reasons.awaited(rule.awaited))
            if isinstance(rule.awaited, Crossing):
                return reason, tuple(self._crossing_details(rule.awaited, state))
            return reason, tuple(self._keyword_details(rule))
        if obstacle.status == "stopped":
            for stop in rule.stop_conditions:
                if stop.holds(state.variables):
                    test = reasons.condition(stop)
                    reason = phrase("its stop condition `{test}` holds", test=test)
                    return reason, tuple(reasons.values([stop.variable, stop.value_ref], state))
        return reasons.obstacle(obstacle, rule, rule.worldbook, state)

    def _crossing_details(self, crossing: Crossing, state: State) -> Iterator[str]:
        yield from self._reasons.values([crossing.variable], state)
        if is_number(value := value_at(state.variables, crossing.variable)):
            is_above = crossing.direction == "rises-above" and value > crossing.threshold
            is_below = crossing.direction == "drops-below" and value < crossing.threshold
            if is_above or is_below:
                yield phrase("it was past that already, and the rule fires only as it passes")

    def _keyword_details(self, rule: Rule) -> Iterator[str]:
        if isinstance(rule.awaited, Mention):
            search = self._heard[rule.awaited.event_type]
            yield from keyword_details(search, self._book.ranks[rule.id])

    def _unheard_words(self, rule: Rule) -> list[str]:
        """The words in the unanswered messages that will set a rule off."""
        rank = self._book.ranks[rule.id]
        if self._unheard is None or rank not in self._unheard_ranks:
            return []
        if not self._unheard.score(rank, lambda path, fault: None):
            return []
        return [each.match for each in self._unheard.findings(rank).primary if each.match]
