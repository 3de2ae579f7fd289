"""Testing another parser: with generated cases, with the conformance cases, and for its speed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import attrs

from yumina.fuzzing.campaign import Campaign
from yumina.fuzzing.cases import conformance_cases, declarations_of
from yumina.fuzzing.child import Child, ChildAnswer, NoStart
from yumina.fuzzing.failures import PATIENCE, Failure, Progress, Report
from yumina.reply.parse import parse_reply
from yumina.syntax.messages import phrase
from yumina.testing.generator import ReplyCase

_UNITS = (
    "Rain. [{name}: +1]\n", "[", "[{name}: ", '[{name}: set "', "[{name}: merge {{", "[audio: ",
    "<thinking>", "<UpdateVariable><JSONPatch>", " ", "\n", "雨",
)  # fmt: skip
"""Texts to repeat into a long reply. Most make a search for a closer start again and again."""

_SMALL_SIZES = (1500, 12_000)
"""The lengths of the shorter reply of a pair. The first finds a very slow parser quickly."""

_FACTOR = 8
_MOST_SLOWDOWN = 3 * _FACTOR  # a quadratic parser takes 64 times as long
_NOTICEABLE_SECONDS = 0.05
_ROUNDS = 3


def fuzz_command(child: Child, campaign: Campaign) -> Report:
    """Test a parser with a campaign's replies, and then with very long ones."""
    request = {"world": declarations_of(campaign.world)}

    def judge(case: ReplyCase) -> Failure | None:
        return child.judge({"reply": case.source, **request}, case.story, case.effects)

    with _reporting_on(child) as report:
        campaign.run(judge, report)
        name = next(iter(campaign.world.variables), "hp")
        for unit in campaign.progress(() if report.gave_up else _UNITS, phrase("long replies")):
            if failure := _check_growth(child, request, unit.format(name=name)):
                report.failures.append(failure)
                break
    return report


def run_conformance(child: Child, progress: Progress) -> Report:
    """Test a parser with the conformance cases, and report the shortest failure of each kind.

    Where a case does not give its text or its effects, this library's own are expected.
    """
    groups = defaultdict[str, list[Failure]](list)
    spent = 0
    with _reporting_on(child) as report:
        for case, world in progress(list(conformance_cases()), phrase("replies")):
            if spent >= PATIENCE:
                report.gave_up = True
                break
            given = {key: value for key, value in case.items() if key in ("reply", "in_reasoning")}
            request = given | {"world": declarations_of(world) if world else None}
            ours = parse_reply(case["reply"], world, in_reasoning=case.get("in_reasoning", False))
            text = case.get("text", ours.text)
            effects = case.get("effects", ours.effects)
            failure = child.judge(request, text, effects)
            report.cases += 1
            if failure:
                groups[failure.kind].append(attrs.evolve(failure, where=(case["id"],)))
                spent += failure.cost
    for group in groups.values():
        group.sort(key=lambda failure: len(failure.input))
        ids = tuple(failure.where[0] for failure in group)
        report.failures.append(attrs.evolve(group[0], where=ids, count=len(group)))
    return report


@contextmanager
def _reporting_on(child: Child) -> Iterator[Report]:
    """A new report. At the end the child is closed, and a failure to start is reported."""
    report = Report()
    try:
        with closing(child):
            yield report
    except NoStart as error:
        report.failures.append(error.failure)


def _check_growth(child: Child, request: Mapping[str, Any], unit: str) -> Failure | None:
    """A failure if the time to parse `unit`, repeated, grows much faster than the length."""
    for size in _SMALL_SIZES:
        few = max(size // len(unit), 1)
        if failure := _compare_times(child, request, unit, few):
            return attrs.evolve(failure, input=unit, where=("repetition",))
    return None


def _compare_times(child: Child, request: Mapping[str, Any], unit: str, few: int) -> Failure | None:
    """Time a reply of `few` units against a much longer one.

    A busy machine can slow any one answer, so only being too slow in every round is a failure.
    """
    many = few * _FACTOR

    def ask(count: int, timeout: float) -> ChildAnswer | Failure:
        return child.ask({**request, "reply": f"A{unit * count}."}, timeout)

    def with_count(failure: Failure, count: int) -> Failure:
        detail = phrase("repeated {count} times: {what}", count=count, what=failure.detail)
        return attrs.evolve(failure, detail=detail)

    for _ in range(_ROUNDS):
        answer = ask(few, max(child.timeout, _NOTICEABLE_SECONDS))
        if isinstance(answer, Failure):
            return with_count(answer, few)
        quick = answer.seconds
        allowed = max(_MOST_SLOWDOWN * quick, _NOTICEABLE_SECONDS)
        wait = max(child.timeout, allowed)
        answer = ask(many, wait)
        if isinstance(answer, Failure) and answer.kind != "hang":
            return with_count(answer, many)
        slow = wait if isinstance(answer, Failure) else answer.seconds
        if slow < allowed:
            return None
    detail = phrase(
        "{few} of these took {quick:.3f} s, and {many} took {slow:.3f} s or more",
        few=few,
        quick=quick,
        many=many,
        slow=slow,
    )
    return Failure("growth", unit, detail=detail)
