"""Making up a text that a terminal's regex matches, by walking the regex's parse tree.

Lookarounds are ignored, so the caller must check the text where it stands.
"""

import re
from functools import cache
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from yumina.testing.choices import Choices, Stuck

_FILLERS = "aZ7 雨_"
"""What stands for a class that is open, such as `\\w` or `[^<]`."""

_MOST_EXTRA_REPEATS = 3

_parse = cache(_parser.parse)


def sample(choices: Choices, pattern: str) -> str:
    """A random text for a regex. Raises `Stuck` if it meets a part that nothing matches."""
    tree = _parse(pattern)
    return _sample(choices, tree, bool(tree.state.flags & re.IGNORECASE))


def _sample(choices: Choices, tree: Any, ignores_case: bool) -> str:
    """A random text for a sequence of nodes from `re._parser`."""
    text = ""
    for code, argument in tree:
        match code.name:
            case "LITERAL":
                character = chr(argument)
                text += character.swapcase() if ignores_case and choices.one_in(12) else character
            case "IN" | "NOT_LITERAL" | "ANY":
                members = tuple(argument) if code.name == "IN" else argument
                text += choices.pick(_characters(code, members))
            case "BRANCH":
                _, branches = argument
                text += _sample(choices, choices.pick(branches), ignores_case)
            case "SUBPATTERN":
                _, added_flags, _, inner = argument
                text += _sample(choices, inner, ignores_case or bool(added_flags & re.IGNORECASE))
            case "ATOMIC_GROUP":
                text += _sample(choices, argument, ignores_case)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                count, most, inner = argument
                most = min(most, count + _MOST_EXTRA_REPEATS)
                while count < most and choices.one_in(4):
                    count += 1
                text += "".join(_sample(choices, inner, ignores_case) for _ in range(count))
            case "FAILURE":
                raise Stuck
    return text


@cache
def _characters(code: Any, members: Any) -> str:
    """Characters that a class matches: its literals, its ranges' ends and middles, and fillers."""
    listed = list[int]()
    if code.name == "IN":
        for kind, member in members:
            if kind.name == "LITERAL":
                listed.append(member)
            elif kind.name == "RANGE":
                low, high = member
                listed += [low, (low + high) // 2, high]
    regex = _compiler.compile(_parser.SubPattern(_parser.State(), [(code, members)]))
    candidates = dict.fromkeys([*map(chr, listed), *_FILLERS])
    return "".join(filter(regex.match, candidates))
