"""Running generated cases through a judge, and keeping one small failure of each kind."""

from collections import Counter
from random import Random

import attrs

from yumina.fuzzing.failures import PATIENCE, Progress, Report
from yumina.fuzzing.shrinking import Judge, Shrinker
from yumina.syntax.messages import phrase
from yumina.testing.dice import Choices
from yumina.testing.generator import Generator, Profile, ReplyCase, ReplyDraft
from yumina.world.world import World


@attrs.frozen(slots=False)
class Campaign:
    """The same settings give the same cases, and a higher `count` only adds to them."""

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
        return self.generator.draft(Choices(Random(f"{self.seed}:{number}").randrange))

    def case(self, number: int) -> ReplyCase:
        return self.generator.case(self.draft(number))

    def run(self, judge: Judge, report: Report) -> None:
        firsts, counts, spent = dict[tuple[str, str], Shrinker](), Counter[tuple[str, str]](), 0
        try:
            for number in self.progress(range(self.count), phrase("replies")):
                if spent >= PATIENCE:
                    report.gave_up = True
                    break
                draft = self.draft(number)
                failure, report.cases = judge(self.generator.case(draft)), report.cases + 1
                if failure:
                    shrinker = Shrinker(self.generator, judge, draft, failure)
                    spent += failure.cost
                    if not failure.cost:
                        shrinker.drop_pieces()
                    group = failure.kind, "" if failure.cost else _culprit(shrinker.draft)
                    firsts.setdefault(group, shrinker)
                    counts[group] += 1
            for shrinker in self.progress(list(firsts.values()), phrase("shrinking")):
                shrinker.shrink()
        finally:  # a command that no longer starts does not take the findings with it
            for group, count in counts.most_common():
                failure, where = firsts[group].failure, (_culprit(firsts[group].draft),)
                report.failures.append(attrs.evolve(failure, where=where, count=count))


def _culprit(draft: ReplyDraft) -> str:
    """The kind of the first piece that is not story, or else of the first."""
    pieces = sorted(draft.pieces, key=lambda placed: bool(placed.piece.story))
    return pieces[0].maker.__name__.replace("_", "-") if pieces else "story"
