"""`RuleBook`: a world's rules, sorted and indexed once, so that an event tries only a few."""

from collections import defaultdict
from collections.abc import Iterator

from yumina.injection.keywords import Keywords, KeywordSets
from yumina.rules.changes import ChangeEvents
from yumina.rules.index import RuleIndex, Thresholds
from yumina.state.values import is_number
from yumina.syntax import limits
from yumina.world.comparisons import alternatives
from yumina.world.events import STATE_CHANGED, GameEvent
from yumina.world.triggers import Crossing, EventPattern, Mention
from yumina.world.world import World


class RuleBook:
    """A world's rules in the order that they are tried, each filed under what it waits for.

    A rule's rank is its place in `rules`: the highest priority first, and ties as written. The
    indexes hold ranks. A rule that waits for words is in `keywords`, one that waits for a number to
    pass a threshold is found by `crossed`, and any other is in one of the `indexes`.

    `hears_changes` says whether any rule waits for a change of the state. If none does, those
    events need not be made.
    """

    def __init__(self, world: World) -> None:
        self.worldbooks = world.books
        self.names = world.schema.names
        self.rules = sorted(world.all_rules, key=lambda rule: -rule.priority)
        self.ranks = {rule.id: rank for rank, rule in enumerate(self.rules)}
        asked = max((rule.most_rounds for rule in self.rules), default=0)
        self.most_rounds = min(max(asked, limits.CHAIN_ROUNDS), limits.MOST_CHAIN_ROUNDS)
        # These two are by event type, or by the start of one. Crossings are by variable.
        self._exact: dict[str, RuleIndex] = defaultdict(RuleIndex)
        self._prefixed: dict[str, RuleIndex] = defaultdict(RuleIndex)
        self._crossings: dict[str, Thresholds] = defaultdict(Thresholds)
        keywords: dict[str, dict[int, Keywords]] = defaultdict(dict)
        for rank, rule in enumerate(self.rules):
            match rule.awaited:
                case Crossing(variable, threshold):
                    self._crossings[variable].add(threshold, rank)
                case Mention(event_type, words):
                    keywords[event_type][rank] = words
                case EventPattern(event_type) as pattern if needed := _words_in(pattern):
                    keywords[event_type][rank] = needed
                case EventPattern(event_type) as pattern:
                    by_type = self._prefixed if pattern.is_prefix else self._exact
                    by_type[event_type].add(rank, rule, pattern)
        self.keywords = {event_type: KeywordSets(sets) for event_type, sets in keywords.items()}
        self.changes = ChangeEvents(self.rules, self.names)
        self.hears_changes = bool(self._crossings or self.indexes(STATE_CHANGED))

    def indexes(self, event_type: str) -> list[RuleIndex]:
        """The indexes of the rules that wait for this type of event, or for a prefix of it."""
        found = [index for start, index in self._prefixed.items() if event_type.startswith(start)]
        return [*found, self._exact[event_type]] if event_type in self._exact else found

    def crossed(self, event: GameEvent) -> Iterator[int]:
        """The ranks of the rules whose threshold lies between a change's old and new values."""
        old, new = event.fields.get("oldValue"), event.fields.get("newValue")
        if event.type == STATE_CHANGED and is_number(old) and is_number(new):
            # A rule that names no variable is filed under "", and watches them all.
            for variable in self._crossings.keys() & ("", event.fields.get("variableId")):
                yield from self._crossings[variable].between(min(old, new), max(old, new))


def _words_in(pattern: EventPattern) -> Keywords | None:
    """The words that a pattern needs a message to contain, if it needs any.

    Such a rule can be found by the keyword search, as a keyword rule is.
    """
    if pattern.is_prefix or not pattern.event_type.startswith("message:"):
        return None
    for test in pattern.conditions:
        if (test.variable, test.operator) == ("content", "contains") and type(test.value) is str:
            return Keywords(tuple(alternatives(test.value)), are_plain=True)
    return None
