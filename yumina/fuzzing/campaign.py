"""Running generated replies through a judge, and keeping one small failure of each kind.

The judge is another parser (`commands.py`) or this library's invariants (`library.py`).
"""

from collections import Counter
from random import Random

import attrs

from yumina.fuzzing.failures import PATIENCE, Progress, Report
from yumina.fuzzing.shrinking import Judge, Shrinker
from yumina.syntax.messages import phrase
from yumina.testing.choices import Choices
from yumina.testing.generator import Generator, Profile, ReplyCase, ReplyDraft
from yumina.world.world import World

_Group = tuple[str, str]
"""Failures that are reported as one: their kind, and the kind of piece to blame."""


@attrs.frozen(slots=False)
class Campaign:
    """A numbered series of generated replies for one world.

    The same settings give the same cases, and a higher `count` only adds to them.
    """

    world: World
    profile: Profile
    count: int
    seed: int
    progress: Progress = lambda items, label: items
    generator: Generator = attrs.field(init=False)

    @generator.default
    def _make_generator(self) -> Generator:
        return Generator(self.world, self.profile)

    def draft(self, number: int) -> ReplyDraft:
        """The pieces of the reply with this number. Each number has a seed of its own."""
        return self.generator.draft(Choices(Random(f"{self.seed}:{number}").randrange))

    def case(self, number: int) -> ReplyCase:
        """The reply with this number, and its known answer."""
        return self.generator.case(self.draft(number))

    def run(self, judge: Judge, report: Report) -> None:
        """Judge every case, and add to `report` one shrunken failure for each group of them."""
        first_of_group: dict[_Group, Shrinker] = {}
        counts = Counter[_Group]()
        spent = 0
        try:
            for number in self.progress(range(self.count), phrase("replies")):
                if spent >= PATIENCE:
                    report.gave_up = True
                    break
                draft = self.draft(number)
                failure = judge(self.generator.case(draft))
                report.cases += 1
                if failure is None:
                    continue
                shrinker = Shrinker(self.generator, judge, draft, failure)
                spent += failure.cost
                if failure.cost:  # finding the piece to blame would take many restarts
                    group = failure.kind, ""
                else:
                    shrinker.drop_pieces()
                    group = failure.kind, _culprit(shrinker.draft)
                first_of_group.setdefault(group, shrinker)
                counts[group] += 1
            for shrinker in self.progress(list(first_of_group.values()), phrase("shrinking")):
                shrinker.shrink()
        finally:  # keep the findings even if the command no longer starts
            for group, count in counts.most_common():
                shrinker = first_of_group[group]
                where = (_culprit(shrinker.draft),)
                report.failures.append(attrs.evolve(shrinker.failure, where=where, count=count))


def _culprit(draft: ReplyDraft) -> str:
    """The kind of piece to blame: the first that is not story, or else the very first."""
    pieces = sorted(draft.pieces, key=lambda placed: bool(placed.piece.story))
    return pieces[0].maker.__name__.replace("_", "-") if pieces else "story"
