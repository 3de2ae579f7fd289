"""Texts that a terminal's regex may match. Lookarounds are left for the caller to check."""

import re
from functools import cache
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from yumina.testing.dice import Choices, Stuck

_FILLERS = "aZ7 雨_"
"""What stands for a class that is open, such as `\\w` or `[^<]`."""

_MOST_EXTRA_REPEATS = 3

_parse = cache(_parser.parse)


def sample(dice: Choices, pattern: str) -> str:
    tree = _parse(pattern)
    return _sample(dice, tree, bool(tree.state.flags & re.IGNORECASE))


def _sample(dice: Choices, tree: Any, folds: bool) -> str:
    text = ""
    for code, argument in tree:
        match code.name:
            case "LITERAL":
                character = chr(argument)
                text += character.swapcase() if folds and dice.one_in(12) else character
            case "IN" | "NOT_LITERAL" | "ANY":
                members = tuple(argument) if code.name == "IN" else argument
                text += dice.pick(_characters(code, members))
            case "BRANCH":
                text += _sample(dice, dice.pick(argument[1]), folds)
            case "SUBPATTERN":
                text += _sample(dice, argument[3], folds or bool(argument[1] & re.IGNORECASE))
            case "ATOMIC_GROUP":
                text += _sample(dice, argument, folds)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                count, most, inner = argument
                most = min(most, count + _MOST_EXTRA_REPEATS)
                while count < most and dice.one_in(4):
                    count += 1
                text += "".join(_sample(dice, inner, folds) for _ in range(count))
            case "FAILURE":
                raise Stuck
    return text


@cache
def _characters(code: Any, members: Any) -> str:
    """Those that a class lists, the ends and middles of its ranges, and the fillers in it."""
    listed = list[int]()
    for kind, member in members if code.name == "IN" else ():
        if kind.name == "LITERAL":
            listed.append(member)
        elif kind.name == "RANGE":
            listed += [member[0], sum(member) // 2, member[1]]
    one = _compiler.compile(_parser.SubPattern(_parser.State(), [(code, members)]))
    return "".join(filter(one.match, dict.fromkeys([*map(chr, listed), *_FILLERS])))
