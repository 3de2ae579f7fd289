"""Whether a parser's time grows faster than its input."""

from collections.abc import Mapping
from typing import Any

import attrs

from yumina.fuzzing.child import Child
from yumina.fuzzing.failures import Failure
from yumina.syntax.messages import phrase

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
