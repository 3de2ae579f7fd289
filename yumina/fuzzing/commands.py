"""Testing another parser, with generated cases or with the conformance cases."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager

import attrs

from yumina.fuzzing.campaign import Campaign
from yumina.fuzzing.cases import conformance_cases, declarations_of
from yumina.fuzzing.child import Child, NoStart
from yumina.fuzzing.failures import PATIENCE, Failure, Progress, Report
from yumina.fuzzing.growth import UNITS, check_growth
from yumina.reply.parse import parse_reply
from yumina.syntax.messages import phrase
from yumina.testing.generator import ReplyCase


@contextmanager
def _reporting_on(child: Child) -> Iterator[Report]:
    report = Report()
    try:
        with closing(child):
            yield report
    except NoStart as error:
        report.failures.append(error.failure)


def fuzz_command(child: Child, campaign: Campaign) -> Report:
    request = {"world": declarations_of(campaign.world)}

    def judge(case: ReplyCase) -> Failure | None:
        return child.judge({"reply": case.source, **request}, case.story, case.effects)

    with _reporting_on(child) as report:
        campaign.run(judge, report)
        name = next(iter(campaign.world.variables), "hp")
        for unit in campaign.progress(() if report.gave_up else UNITS, phrase("long replies")):
            if failure := check_growth(child, request, unit.format(name=name)):
                report.failures.append(failure)
                break
    return report


def run_conformance(child: Child, progress: Progress) -> Report:
    """A case that gives only the state expects this library's effects, which lead to that state."""
    groups, spent = defaultdict[str, list[Failure]](list), 0
    with _reporting_on(child) as report:
        for case, world in progress(list(conformance_cases()), phrase("replies")):
            if spent >= PATIENCE:
                report.gave_up = True
                break
            given = {key: value for key, value in case.items() if key in ("reply", "in_reasoning")}
            request = given | {"world": world and declarations_of(world)}
            ours = parse_reply(case["reply"], world, in_reasoning=case.get("in_reasoning", False))
            text, effects = case.get("text", ours.text), case.get("effects", ours.effects)
            failure, report.cases = child.judge(request, text, effects), report.cases + 1
            if failure:
                groups[failure.kind].append(attrs.evolve(failure, where=(case["id"],)))
                spent += failure.cost
    for group in groups.values():
        group.sort(key=lambda failure: len(failure.input))
        ids = tuple(failure.where[0] for failure in group)
        report.failures.append(attrs.evolve(group[0], where=ids, count=len(group)))
    return report
