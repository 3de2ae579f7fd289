"""Forms for lists of words: any one of them, and any text that is none of them."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache, partial
from itertools import groupby
from operator import itemgetter
from os.path import commonprefix
from typing import Literal

from yumina.decoding.forms import (
    LAST_CHARACTER,
    NOTHING,
    Characters,
    Form,
    choice,
    is_possible,
    repeat,
    row,
    rule,
)

Place = Literal["start", "inside", "word"]
"""How much of the listed words a text has spelt: nothing, a part of one, or a whole one."""

Leave = Callable[[Characters, Place], Form]
"""How a text goes on from a place without taking one of the characters that stay in the list."""

LONGEST_WORD = 32
_FEWEST_SHARED = 8
_DEEPEST_BRANCH = 2
_LAST_CASED = 0x1E943


def one_of(words: Iterable[str]) -> Form:
    return dispatch(dict.fromkeys(words, ""))


def dispatch(after: Mapping[str, Form]) -> Form:
    """Any of some words, and then what follows that word.

    They share one trie, since a decoder tries every token on every alternative that is open.
    """

    def branches(words: list[str], at: int, depth: int) -> Form:
        if len(words) < _FEWEST_SHARED or not depth:
            return choice(*[row(word[at:], after[word]) for word in words])
        options = []
        for _, alike in groupby(words, lambda word: word[at : at + 1]):
            group = list(alike)
            start = commonprefix(group)  # noqa: RUF071 (these are no paths)
            options.append(row(start[at:], branches(group, len(start), depth - 1)))
        return choice(*options)

    return branches(sorted(word for word in after if is_possible(after[word])), 0, _DEEPEST_BRANCH)


def fold(text: str) -> str:
    """The same for texts that `casefold`, or a regex that ignores case, takes as the same."""
    return text.casefold().upper().casefold()


@cache
def _cases() -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """By a folded character: its other cases, and odd ones, as `ß`, whose fold starts with it."""
    cases, odd = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for character in map(chr, range(_LAST_CASED + 1)):
        if (folded := fold(character)) != character:
            is_odd = len(folded) > 1 or folded.isascii() != character.isascii()
            (odd if is_odd else cases)[folded[0]].append(character)
    return dict(cases), dict(odd)


def any_case(character: str) -> Form:
    cases = {character, character.lower(), character.upper()}
    return Characters.of(cases) if character.isascii() and len(cases) > 1 else character


def affordable(words: Iterable[str], most: int, longest: int = LONGEST_WORD) -> int:
    """How far `other_word` may follow these words, if its trie is to have `most` places or fewer.

    llguidance limits its work for one token, and each place adds to that work.
    """
    folded, places = set(map(fold, words)), 0
    for depth in range(longest):
        places += len({word[: depth + 1] for word in folded if len(word) > depth})
        if places > most:
            return depth
    return longest


def other_word(
    letters: Characters,
    words: Iterable[str],
    beginnings: Iterable[str] = (),
    longest: int = LONGEST_WORD,
) -> Form:
    """A word that is none of these. What follows it must be no letter."""
    return unlike(words, beginnings, partial(_leave_word, letters), letters, longest)


@lru_cache(maxsize=4096)
def _leave_word(letters: Characters, staying: Characters, place: Place) -> Form:
    """The rest of a word whose next letter is none of `staying`.

    Only the ranges of letters that `staying` cuts are listed anew, which keeps a large trie small.
    """
    found = (bisect(letters.ranges, (low, LAST_CHARACTER)) - 1 for low, _ in staying.ranges)
    touched = Characters.within(letters.ranges[max(at, 0)] for at in found)
    near, far = row(touched - staying, _rest(letters)), _far(letters, touched)
    return rule("leave", near, far, "" if place == "inside" else NOTHING)


@lru_cache(maxsize=256)
def _far(letters: Characters, touched: Characters) -> Form:
    return rule("far", row(letters - touched, _rest(letters)))


@lru_cache(maxsize=32)
def _rest(letters: Characters) -> Form:
    return rule("letters", repeat(letters))


def unlike(
    words: Iterable[str],
    beginnings: Iterable[str],
    leave: Leave,
    inside: Characters,
    longest: int = LONGEST_WORD,
) -> Form:
    """Text of `inside` that follows the list, in any case, and leaves it short of any beginning.

    Of a word that is longer than `longest`, only that much counts, as a beginning.
    """
    whole = set(map(fold, words))
    barred = {fold(each)[:longest] for each in beginnings}
    barred |= {word[:longest] for word in whole if len(word) > longest}
    cases, odd = _cases()

    @cache
    def way_out(following: str, place: Place) -> Form:
        staying = [each for c in following for each in (c, *cases.get(c, ()), *odd.get(c, ()))]
        return leave(Characters.of(staying), place)

    @cache
    def step(folded: str) -> Form:
        kept = [each for each in (folded, *cases.get(folded, ())) if each in inside]
        return Characters.of(kept) if len(kept) != 1 else kept[0]

    def follow(listed: list[str], at: int) -> Form:
        """`listed` is in order, and all of it has the same first `at` characters."""
        place: Place = "inside" if at else "start"
        if listed and len(listed[0]) == at:
            if listed[0] in barred:
                return NOTHING
            place, listed = "word", listed[1:]
        groups = {c: list(group) for c, group in groupby(listed, itemgetter(at))}
        onward = [row(step(c), follow(group, at + 1)) for c, group in groups.items()]
        return choice(way_out("".join(groups), place), *onward)

    return follow(sorted({word[:longest] for word in whole} | barred), 0)
