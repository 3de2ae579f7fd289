"""Finding the name that a misspelt one was probably meant to be, for "did you mean" help."""

import re
from collections.abc import Iterable

from yumina.syntax.messages import phrase

_LONGEST_NAME = 64
_NEGATED = re.compile(r"(?i)(?:not[-_ ]?|!)(.+)")


def nearest(name: str, candidates: Iterable[str]) -> str | None:
    """The candidate most like `name`, if any is close."""
    from difflib import get_close_matches

    if len(name) > _LONGEST_NAME:
        return None
    by_folded = {candidate.casefold(): candidate for candidate in candidates}
    if negated := _NEGATED.fullmatch(name):  # `contains` is no fix for `not_contains`
        by_folded.pop(negated[1].casefold(), None)
    close = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.6)
    if not close and len(name) == 2 and not name.isascii():
        # One wrong character is half of a Chinese word, which is below the cutoff.
        pairs = (each for each in by_folded if len(each) == 2 and one_typo_apart(name, each))
        # Prefer the same two characters swapped, and then the same first character.
        close = sorted(pairs, key=lambda each: (set(each) != set(name), each[0] != name[0], each))
    return by_folded[close[0]] if close else None


def did_you_mean(name: str | None) -> str | None:
    """A diagnostic's help that suggests `name`, or `None` if there is no name to suggest."""
    return None if name is None else phrase("did you mean `{name}`?", name=name)


def one_typo_apart(first: str, second: str) -> bool:
    """Whether one inserted, dropped, changed or swapped character turns one into the other."""
    if abs(len(first) - len(second)) > 1 or first == second:
        return False
    shared = 0
    while first[shared : shared + 1] == second[shared : shared + 1]:
        shared += 1
    left, right = first[shared:], second[shared:]  # each from the first difference on
    return (
        (left[:2] == right[1::-1] and left[2:] == right[2:])  # swapped
        or left[1:] == right  # dropped
        or left[1:] == right[1:]  # changed
        or left == right[1:]  # inserted
    )
