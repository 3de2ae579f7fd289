"""Making a failing reply smaller. Each candidate is generated, so its answer is still known."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from yumina.fuzzing.failures import PATIENCE, Failure
from yumina.testing.dice import Choices
from yumina.testing.generator import Generator, PlacedPiece, ReplyCase, ReplyDraft

_Item = TypeVar("_Item")

Judge = Callable[[ReplyCase], Failure | None]


def fewest(items: Sequence[_Item], fails: Callable[[Sequence[_Item]], object]) -> Sequence[_Item]:
    """Leave out halves, then quarters, and so on, for as long as the rest still fails."""
    size = len(items)
    while size > 1:
        size, at = (size + 1) // 2, 0
        while at < len(items):
            rest = [*items[:at], *items[at + size :]]
            items, at = (rest, at) if rest and fails(rest) else (items, at + size)
    return items


class Shrinker:
    """`draft` is the smallest so far that fails in the same way, and `failure` is how."""

    def __init__(
        self, generator: Generator, judge: Judge, draft: ReplyDraft, failure: Failure
    ) -> None:
        self._generator, self._judge = generator, judge
        self.draft, self.failure = draft, failure
        self._tried, self._spent = set[str](), 0

    def drop_pieces(self) -> None:
        fewest(self.draft.pieces, lambda rest: self._take(self.draft._replace(pieces=rest)))

    def shrink(self) -> None:
        before = None
        while before != self.draft:
            before = self.draft
            self.drop_pieces()
            self._take(ReplyDraft(self.draft.pieces))
            for index in range(len(self.draft.pieces)):
                while any(self._take_piece(index, each) for each in self._simpler(index)):
                    pass

    def _simpler(self, index: int) -> Iterator[PlacedPiece | None]:
        gap, _, maker, tape = placed = self.draft.pieces[index]
        yield placed._replace(gap="")
        for shorter in _simpler_tapes(tape):
            yield self._generator.place(gap, maker, Choices.replaying(shorter))

    def _take_piece(self, index: int, placed: PlacedPiece | None) -> bool:
        pieces = self.draft.pieces
        return placed is not None and self._take(
            self.draft._replace(pieces=[*pieces[:index], placed, *pieces[index + 1 :]])
        )

    def _take(self, draft: ReplyDraft) -> bool:
        case = self._generator.case(draft)
        is_simpler = _size(case.source) < _size(self.failure.input)
        if not is_simpler or case.source in self._tried or self._spent >= 2 * PATIENCE:
            return False
        self._tried.add(case.source)
        failure = self._judge(case)
        self._spent += failure.cost if failure else 0
        if failure is None or failure.kind != self.failure.kind:
            return False
        self.draft, self.failure = draft, failure
        return True


def _size(source: str) -> tuple[int, int]:
    return source.count("\n"), len(source.encode(errors="replace"))


def _simpler_tapes(tape: Sequence[int]) -> Iterator[Sequence[int]]:
    for end in range(len(tape)):
        yield tape[:end]
    for at, number in enumerate(tape):
        for lower in range(min(number, 16)):
            yield [*tape[:at], lower, *tape[at + 1 :]]
    for size in range(12, 0, -1):
        for at in range(len(tape) - size):
            yield [*tape[:at], *tape[at + size :]]
