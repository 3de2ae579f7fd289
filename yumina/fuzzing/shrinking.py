"""Making a failing reply smaller. Each candidate is generated, so its answer is still known."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from yumina.fuzzing.failures import PATIENCE, Failure
from yumina.testing.choices import Choices
from yumina.testing.generator import Generator, PlacedPiece, ReplyCase, ReplyDraft

_Item = TypeVar("_Item")

Judge = Callable[[ReplyCase], Failure | None]
"""A function that tries one case, and says how it failed, if it did."""


def fewest(items: Sequence[_Item], fails: Callable[[Sequence[_Item]], object]) -> Sequence[_Item]:
    """A short subsequence that still fails, found by leaving out halves, quarters, and so on."""
    size = len(items)
    while size > 1:
        size = (size + 1) // 2
        at = 0
        while at < len(items):
            rest = [*items[:at], *items[at + size :]]
            if rest and fails(rest):
                items = rest
            else:
                at += size
    return items


class Shrinker:
    """A search for the smallest reply that fails in the same way as a given one.

    `draft` is the smallest so far, and `failure` is how that one fails.
    """

    def __init__(
        self, generator: Generator, judge: Judge, draft: ReplyDraft, failure: Failure
    ) -> None:
        self._generator = generator
        self._judge = judge
        self.draft = draft
        self.failure = failure
        self._tried: set[str] = set()
        self._spent = 0

    def drop_pieces(self) -> None:
        """Leave out every piece that the failure does not need."""
        fewest(self.draft.pieces, lambda rest: self._take(self.draft._replace(pieces=rest)))

    def shrink(self) -> None:
        """Drop pieces and simplify the rest, until neither makes the reply smaller."""
        before = None
        while before != self.draft:
            before = self.draft
            self.drop_pieces()
            self._take(self.draft._replace(line_break="\n"))
            for index in range(len(self.draft.pieces)):
                while any(self._take_piece(index, each) for each in self._simpler(index)):
                    pass

    def _simpler(self, index: int) -> Iterator[PlacedPiece | None]:
        """Candidates for one piece: with no gap, and made again from each simpler tape."""
        placed = self.draft.pieces[index]
        yield placed._replace(gap="")
        for tape in _simpler_tapes(placed.tape):
            yield self._generator.place(placed.gap, placed.maker, Choices.replaying(tape))

    def _take_piece(self, index: int, placed: PlacedPiece | None) -> bool:
        if placed is None:
            return False
        pieces = list(self.draft.pieces)
        pieces[index] = placed
        return self._take(self.draft._replace(pieces=pieces))

    def _take(self, draft: ReplyDraft) -> bool:
        """Keep a draft if it is smaller and fails in the same way. Returns whether it was kept."""
        case = self._generator.case(draft)
        is_simpler = _size(case.source) < _size(self.failure.input)
        if not is_simpler or case.source in self._tried or self._spent >= 2 * PATIENCE:
            return False
        self._tried.add(case.source)
        failure = self._judge(case)
        if failure is None:
            return False
        self._spent += failure.cost
        if failure.kind != self.failure.kind:
            return False
        self.draft = draft
        self.failure = failure
        return True


def _size(source: str) -> tuple[int, int]:
    """A sort key for replies: fewer lines first, and then fewer bytes."""
    return source.count("\n"), len(source.encode(errors="replace"))


def _simpler_tapes(tape: Sequence[int]) -> Iterator[Sequence[int]]:
    """The tape cut short, then with one choice lowered, then with a run of choices left out."""
    for end in range(len(tape)):
        yield tape[:end]
    for at, number in enumerate(tape):
        for lower in range(min(number, 16)):
            yield [*tape[:at], lower, *tape[at + 1 :]]
    for size in range(12, 0, -1):
        for at in range(len(tape) - size):
            yield [*tape[:at], *tape[at + size :]]
