"""Many conditions compiled into one automaton, so that a message is read once for all of them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set

from yumina.injection.nodes import Absent, AllOf, AnyOf, FunctionCall, Term
from yumina.match.folding import fold, has_word
from yumina.syntax.memo import Memo
from yumina.syntax.nodes import Node, walk

Test = Callable[[Set[int]], bool]
"""Whether a condition holds, given the numbers of the terms that are present."""

_HITS_PER_CHUNK = 65_536
_REMEMBERED_CHARACTERS = 2_000_000


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class MessageHits:
    """What is known of one message: its terms, and in `missed` a bit for each regex it failed."""

    __slots__ = ("missed", "terms")

    def __init__(self, terms: frozenset[int]) -> None:
        self.terms = terms
        self.missed = 0


class Matcher:
    def __init__(
        self, conditions: Sequence[Node | None], has_word: Callable[[str, str], bool] = has_word
    ) -> None:
        """`has_word` says whether a folded text has a folded term as a whole word."""
        self._has_word = has_word
        self._numbers: dict[tuple[str, bool], int] = {}
        self._as_written: dict[tuple[str, bool], int] = {}
        self._calls: dict[FunctionCall, int] = {}
        """A call is like a term, with an even negative number. One less says that it failed."""
        self.errors: dict[int, Exception] = {}
        self._conditions = conditions
        self._tests: dict[int, Test] = {}
        self._users: dict[int, list[int]] = defaultdict(list)
        self._hold_on_nothing: list[int] = []
        for index, condition in enumerate(conditions):
            nodes = list(walk(condition)) if condition else []
            for node in nodes:
                if isinstance(node, Term | FunctionCall):
                    self._users[self.number_of(node)].append(index)
            if any(isinstance(node, Absent) for node in nodes) and self.holds(index, frozenset()):
                self._hold_on_nothing.append(index)
        self._terms = list(self._numbers)
        self._whole_words = {n for n, (_, whole_word) in enumerate(self._terms) if whole_word}
        self._automaton = None
        if self._terms:
            from ahocorasick_rs import BytesAhoCorasick, Implementation

            patterns = [_encode(text) for text, _ in self._terms]
            lengths = set(map(len, patterns))
            self._automaton = BytesAhoCorasick(
                patterns, implementation=Implementation.ContiguousNFA
            )
            self._overlap = max(lengths)
            # Terms of every length may end at each byte, and all of a chunk's hits are listed.
            self._step = max(_HITS_PER_CHUNK // len(lengths), self._overlap)
        self._seen = Memo(_REMEMBERED_CHARACTERS)

    def number_of(self, term: Term | FunctionCall) -> int:
        if isinstance(term, FunctionCall):
            return self._calls.setdefault(term, -2 * len(self._calls) - 2)
        written = term.text, term.whole_word
        if written not in self._as_written:
            folded = fold(term.text), term.whole_word
            self._as_written[written] = self._numbers.setdefault(folded, len(self._numbers))
        return self._as_written[written]

    def see(self, text: str) -> MessageHits:
        seen: MessageHits | None = self._seen.recall(text)
        return seen or self._seen.keep(text, MessageHits(self._scan(text)), len(text))

    def _scan(self, text: str) -> frozenset[int]:
        if self._automaton is None and not self._calls:
            return frozenset()
        folded = fold(text)
        data, found = _encode(folded), set(self._holding_calls(folded))
        if self._automaton is None:
            return frozenset(found)
        # In chunks, since all the overlapping matches of a long message would not fit in memory.
        for start in range(0, len(data), self._step):
            chunk = data[start : start + self._step + self._overlap]
            found.update([hit[0] for hit in self._automaton.find_matches_as_indexes(chunk, True)])
        for number in found & self._whole_words:
            if not self._has_word(folded, self._terms[number][0]):
                found.remove(number)
        return frozenset(found)

    def _holding_calls(self, folded: str) -> Iterator[int]:
        for call, number in self._calls.items():
            try:
                if call.holds(folded):
                    yield number
            except Exception as error:
                self.errors[number] = error
                yield from (number, number - 1)

    def candidates(self, present: Set[int]) -> set[int]:
        """The conditions that may hold with some of these terms present. No other does."""
        found = set(self._hold_on_nothing)
        for number in present:
            found.update(self._users.get(number, ()))
        return found

    def holds(self, index: int, present: Set[int]) -> bool:
        test = self._tests.get(index)
        if test is None:
            test = self._tests[index] = self.test_for(self._conditions[index])
        return test(present)

    def test_for(self, node: Node | None) -> Test:
        if isinstance(node, Absent):
            operand = self.test_for(node.operand)
            return lambda present: not operand(present)
        operands = node.operands if isinstance(node, AllOf | AnyOf) else [node] * (node is not None)
        terms = frozenset(
            self.number_of(each) for each in operands if isinstance(each, Term | FunctionCall)
        )
        others = [
            self.test_for(each) for each in operands if not isinstance(each, Term | FunctionCall)
        ]
        if isinstance(node, AllOf):
            return lambda present: terms <= present and all(test(present) for test in others)
        if not others:
            return lambda present: not terms.isdisjoint(present)
        return lambda present: not terms.isdisjoint(present) or any(t(present) for t in others)
