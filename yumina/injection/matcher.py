"""Many conditions compiled into one Aho-Corasick automaton, which reads a message once for all."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set

from yumina.injection.nodes import Absent, AllOf, AnyOf, FunctionCall, Term
from yumina.match.folding import fold, has_word
from yumina.syntax.memo import Memo
from yumina.syntax.nodes import Node, walk

ConditionTest = Callable[[Set[int]], bool]
"""Whether a condition holds, given the numbers of the terms that are present."""

_HITS_PER_CHUNK = 65_536
_REMEMBERED_CHARACTERS = 2_000_000


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class MessageHits:
    """What is known of one message's text, and is kept from turn to turn.

    `terms` has the number of each term in it. `failed_regexes` has a bit for each regex that has
    been found not to match it, which `MessageWindow.search` sets.
    """

    __slots__ = ("failed_regexes", "terms")

    def __init__(self, terms: frozenset[int]) -> None:
        self.terms = terms
        self.failed_regexes = 0


class Matcher:
    """Plain-text conditions, compiled so that one scan of a message finds the terms of them all.

    Each distinct term gets a number. `hits_in` gives the numbers that a text has, `candidates`
    narrows down the conditions, and `holds` tests one. A condition is known by its index in
    `conditions`, where `None` never holds. `has_word` says whether a folded text has a folded term
    as a whole word.

    A function call is numbered like a term, but with an even negative number. If it raises, that
    number less one is present too, and the exception is in `errors`.
    """

    def __init__(
        self, conditions: Sequence[Node | None], has_word: Callable[[str, str], bool] = has_word
    ) -> None:
        self._has_word = has_word
        self._numbers: dict[tuple[str, bool], int] = {}  # by folded text and `whole_word`
        self._as_written: dict[tuple[str, bool], int] = {}  # the same by unfolded text, for speed
        self._calls: dict[FunctionCall, int] = {}
        self.errors: dict[int, Exception] = {}
        self._conditions = conditions
        self._tests: dict[int, ConditionTest] = {}  # made when first needed
        self._conditions_using: dict[int, list[int]] = defaultdict(list)
        self._hold_on_nothing: list[int] = []  # conditions such as `!rain`
        for index, condition in enumerate(conditions):
            nodes = list(walk(condition)) if condition else []
            for node in nodes:
                if isinstance(node, Term | FunctionCall):
                    self._conditions_using[self.number_of(node)].append(index)
            if any(isinstance(node, Absent) for node in nodes) and self.holds(index, frozenset()):
                self._hold_on_nothing.append(index)
        self._terms = list(self._numbers)
        self._whole_words = {
            number for number, (_, whole_word) in enumerate(self._terms) if whole_word
        }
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
            self._chunk_size = max(_HITS_PER_CHUNK // len(lengths), self._overlap)
        self._memo = Memo(_REMEMBERED_CHARACTERS)

    def number_of(self, term: Term | FunctionCall) -> int:
        """The number of a term or a call, which is assigned the first time that it is asked for."""
        if isinstance(term, FunctionCall):
            return self._calls.setdefault(term, -2 * len(self._calls) - 2)
        written = term.text, term.whole_word
        if written not in self._as_written:
            folded = fold(term.text), term.whole_word
            self._as_written[written] = self._numbers.setdefault(folded, len(self._numbers))
        return self._as_written[written]

    def hits_in(self, text: str) -> MessageHits:
        """The terms in a message's text. A recent text is not scanned again."""
        hits: MessageHits | None = self._memo.recall(text)
        if hits is None:
            hits = self._memo.keep(text, MessageHits(self._scan(text)), len(text))
        return hits

    def _scan(self, text: str) -> frozenset[int]:
        if self._automaton is None and not self._calls:
            return frozenset()
        folded = fold(text)
        data = _encode(folded)
        found = set(self._holding_calls(folded))
        if self._automaton is None:
            return frozenset(found)
        # In chunks, since all the overlapping matches of a long message would not fit in memory.
        for start in range(0, len(data), self._chunk_size):
            chunk = data[start : start + self._chunk_size + self._overlap]
            matches = self._automaton.find_matches_as_indexes(chunk, overlapping=True)
            found.update([number for number, _, _ in matches])
        for number in found & self._whole_words:
            term, _ = self._terms[number]
            if not self._has_word(folded, term):
                found.remove(number)
        return frozenset(found)

    def _holding_calls(self, folded: str) -> Iterator[int]:
        """The numbers of the calls that hold for a text, and both numbers of any that raises."""
        for call, number in self._calls.items():
            try:
                if call.holds(folded):
                    yield number
            except Exception as error:
                self.errors[number] = error
                yield from (number, number - 1)

    def candidates(self, present: Set[int]) -> set[int]:
        """The indexes of the conditions that may hold with these terms present. No other does."""
        found = set(self._hold_on_nothing)
        for number in present:
            found.update(self._conditions_using.get(number, ()))
        return found

    def holds(self, index: int, present: Set[int]) -> bool:
        """Whether the condition at `index` holds, given the numbers of the terms `present`."""
        test = self._tests.get(index)
        if test is None:
            test = self._tests[index] = self.test_for(self._conditions[index])
        return test(present)

    def test_for(self, node: Node | None) -> ConditionTest:
        """Compile a condition, or a part of one, to a function. Its terms are tested as one set."""
        if isinstance(node, Absent):
            operand = self.test_for(node.operand)
            return lambda present: not operand(present)
        operands: Sequence[Node]
        if isinstance(node, AllOf | AnyOf):
            operands = node.operands
        else:
            operands = [] if node is None else [node]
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
        return lambda present: (
            not terms.isdisjoint(present) or any(test(present) for test in others)
        )
