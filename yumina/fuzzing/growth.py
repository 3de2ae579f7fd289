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

_SMALL = 12_000
_FACTOR = 8
_MOST_SLOWDOWN = 3 * _FACTOR  # a quadratic parser takes 64 times as long
_NOTICEABLE_SECONDS = 0.05
_ROUNDS = 3


def check_growth(child: Child, request: Mapping[str, Any], unit: str) -> Failure | None:
    """A busy machine can slow any one answer, so every round must be too slow."""
    repeats = _SMALL // len(unit)
    for _ in range(_ROUNDS):
        seconds = list[float]()
        for count in (repeats, repeats * _FACTOR):
            allowed = max(_MOST_SLOWDOWN * sum(seconds), _NOTICEABLE_SECONDS)
            wait = max(child.timeout, allowed)
            answer = child.ask({**request, "reply": f"A{unit * count}."}, wait)
            if isinstance(answer, Failure) and not (answer.kind == "hang" and seconds):
                detail = phrase(
                    "repeated {count} times: {detail}", count=count, detail=answer.detail
                )
                return attrs.evolve(answer, input=unit, detail=detail, where=("repetition",))
            seconds.append(wait if isinstance(answer, Failure) else answer.seconds)
        if seconds[1] < allowed:
            return None
    detail = phrase(
        "{few} of these took {quick:.3f} s, and {many} took {slow:.3f} s or more",
        few=repeats,
        quick=seconds[0],
        many=repeats * _FACTOR,
        slow=seconds[1],
    )
    return Failure("growth", unit, detail=detail, where=("repetition",))
