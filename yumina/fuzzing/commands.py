"""Testing another parser: with generated cases, with the conformance cases, and for its growth."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import attrs

from yumina.fuzzing.campaign import Campaign
from yumina.fuzzing.cases import conformance_cases, declarations_of
from yumina.fuzzing.child import Child, NoStart
from yumina.fuzzing.failures import PATIENCE, Failure, Progress, Report
from yumina.reply.parse import parse_reply
from yumina.syntax.messages import phrase
from yumina.testing.generator import ReplyCase

UNITS = (
    *("Rain. [{name}: +1]\n", "[", "[{name}: ", '[{name}: set "', "[{name}: merge {{", "[audio: "),
    *("<thinking>", "<UpdateVariable><JSONPatch>", " ", "\n", "雨"),
)
"""Repeated, these make a search for a closer start again and again."""

_SMALL_SIZES = (1500, 12_000)
"""The first finds a very slow parser with little waiting."""

_FACTOR = 8
_MOST_SLOWDOWN = 3 * _FACTOR  # a quadratic parser takes 64 times as long
_NOTICEABLE_SECONDS = 0.05
_ROUNDS = 3


def check_growth(child: Child, request: Mapping[str, Any], unit: str) -> Failure | None:
    found = (_compare(child, request, unit, size // len(unit) or 1) for size in _SMALL_SIZES)
    failure = next(filter(None, found), None)
    return failure and attrs.evolve(failure, input=unit, where=("repetition",))


def _compare(child: Child, request: Mapping[str, Any], unit: str, few: int) -> Failure | None:
    """A busy machine can slow any one answer, so every round must be too slow."""
    many = few * _FACTOR
    for _ in range(_ROUNDS):
        seconds = list[float]()
        for count in (few, many):
            allowed = max(_MOST_SLOWDOWN * sum(seconds), _NOTICEABLE_SECONDS)
            wait = max(child.timeout, allowed)
            answer = child.ask({**request, "reply": f"A{unit * count}."}, wait)
            if isinstance(answer, Failure) and not (answer.kind == "hang" and seconds):
                detail = phrase("repeated {count} times: {what}", count=count, what=answer.detail)
                return attrs.evolve(answer, detail=detail)
            seconds.append(wait if isinstance(answer, Failure) else answer.seconds)
        if seconds[1] < allowed:
            return None
    detail = phrase(
        "{few} of these took {quick:.3f} s, and {many} took {slow:.3f} s or more",
        few=few,
        quick=seconds[0],
        many=many,
        slow=seconds[1],
    )
    return Failure("growth", unit, detail=detail)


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
