"""Forms for lists of words: any one of them, and any text that is none of them.

A form has no complement, so "none of them" is spelt out as a trie: the text follows the listed
words character by character, and at some node it must leave them.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache, partial
from itertools import groupby
from operator import itemgetter
from os.path import commonprefix
from typing import Literal

from yumina.decoding.forms import (
    IMPOSSIBLE,
    LAST_CHARACTER,
    Characters,
    Form,
    choice,
    concat,
    is_possible,
    named,
    repeat,
)

TriePosition = Literal["start", "inside", "word"]
"""How much of the listed words a text has spelt: nothing, a part of one, or a whole one."""

TrieExit = Callable[[Characters, TriePosition], Form]
"""A function that gives the ways to leave a trie at one node.

It takes the characters that would stay in the trie, which it must avoid, and the node's position.
"""

LONGEST_WORD = 32
_FEWEST_SHARED = 8
_DEEPEST_BRANCH = 2
_LAST_CASED = 0x1E943
"""The last code point that has another case."""


def one_of(words: Iterable[str]) -> Form:
    """Any one of the words."""
    return dispatch(dict.fromkeys(words, ""))


def dispatch(after: Mapping[str, Form]) -> Form:
    """Any one of the keys of `after`, and then that key's form.

    The keys share one trie, since a decoder tries every token on every alternative that is open.
    """

    def branches(words: list[str], at: int, depth: int) -> Form:
        if len(words) < _FEWEST_SHARED or not depth:
            return choice(*[concat(word[at:], after[word]) for word in words])
        options = []
        for _, alike in groupby(words, lambda word: word[at : at + 1]):
            group = list(alike)
            start = commonprefix(group)  # noqa: RUF071 (these are no paths)
            options.append(concat(start[at:], branches(group, len(start), depth - 1)))
        return choice(*options)

    return branches(sorted(word for word in after if is_possible(after[word])), 0, _DEEPEST_BRANCH)


def fold(text: str) -> str:
    """A key that is equal for texts that `casefold` or `re.IGNORECASE` takes as equal."""
    return text.casefold().upper().casefold()


@cache
def _cases() -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Two tables by folded character: its other cases, and the odd characters that fold to it.

    An odd one, such as `ß`, folds to several characters, or from outside ASCII into it.
    """
    cases = defaultdict[str, list[str]](list)
    odd = defaultdict[str, list[str]](list)
    for character in map(chr, range(_LAST_CASED + 1)):
        if (folded := fold(character)) != character:
            is_odd = len(folded) > 1 or folded.isascii() != character.isascii()
            table = odd if is_odd else cases
            table[folded[0]].append(character)
    return dict(cases), dict(odd)


def any_case(character: str) -> Form:
    """An ASCII letter in either case, or any other character as it is."""
    cases = {character, character.lower(), character.upper()}
    return Characters.of(cases) if character.isascii() and len(cases) > 1 else character


def affordable_depth(words: Iterable[str], most: int, longest: int = LONGEST_WORD) -> int:
    """How many characters of these words a trie may follow, if it is to have at most `most` nodes.

    llguidance limits its work for one token, and each node adds to that work.
    """
    folded = set(map(fold, words))
    nodes = 0
    for depth in range(longest):
        nodes += len({word[: depth + 1] for word in folded if len(word) > depth})
        if nodes > most:
            return depth
    return longest


def other_word(
    letters: Characters,
    words: Iterable[str],
    beginnings: Iterable[str] = (),
    longest: int = LONGEST_WORD,
) -> Form:
    """A word of `letters` that is none of `words`, and starts with none of `beginnings`.

    The caller must see that no letter follows it.
    """
    return text_unlike(words, beginnings, partial(_leave_word, letters), letters, longest)


@lru_cache(maxsize=4096)
def _leave_word(letters: Characters, staying: Characters, position: TriePosition) -> Form:
    """The rest of a word whose next letter is none of `staying`.

    Only the ranges of letters that `staying` cuts are listed anew, which keeps a large trie small.
    """
    found = (bisect(letters.ranges, (low, LAST_CHARACTER)) - 1 for low, _ in staying.ranges)
    touched = Characters.within(letters.ranges[max(at, 0)] for at in found)
    near = concat(touched - staying, _rest(letters))
    far = _far(letters, touched)
    # A word may also just end, if it is only a part of a listed one.
    return named("leave", near, far, "" if position == "inside" else IMPOSSIBLE)


@lru_cache(maxsize=256)
def _far(letters: Characters, touched: Characters) -> Form:
    """The rest of a word whose next letter is outside the `touched` ranges."""
    return named("far", concat(letters - touched, _rest(letters)))


@lru_cache(maxsize=32)
def _rest(letters: Characters) -> Form:
    return named("letters", repeat(letters))


def text_unlike(
    words: Iterable[str],
    beginnings: Iterable[str],
    leave: TrieExit,
    inside: Characters,
    longest: int = LONGEST_WORD,
) -> Form:
    """A text that, in any case, is none of `words` and starts with none of `beginnings`.

    The text follows their trie through characters of `inside`, and `leave` gives its ways out at
    each node. A word that is longer than `longest` is cut to that length, and counts as a
    beginning.
    """
    whole = set(map(fold, words))
    barred = {fold(each)[:longest] for each in beginnings}
    barred |= {word[:longest] for word in whole if len(word) > longest}
    cases, odd = _cases()

    @cache
    def way_out(following: str, position: TriePosition) -> Form:
        """The ways to leave at a node whose children have the characters `following`."""
        staying = [each for c in following for each in (c, *cases.get(c, ()), *odd.get(c, ()))]
        return leave(Characters.of(staying), position)

    @cache
    def step(folded: str) -> Form:
        """One edge of the trie: a character in any of its cases."""
        kept = [each for each in (folded, *cases.get(folded, ())) if each in inside]
        return Characters.of(kept) if len(kept) != 1 else kept[0]

    def follow(listed: list[str], at: int) -> Form:
        """The node for `listed`: sorted words that share their first `at` characters."""
        position: TriePosition = "inside" if at else "start"
        if listed and len(listed[0]) == at:
            if listed[0] in barred:
                return IMPOSSIBLE
            position = "word"
            listed = listed[1:]
        groups = {c: list(group) for c, group in groupby(listed, itemgetter(at))}
        onward = [concat(step(c), follow(group, at + 1)) for c, group in groups.items()]
        return choice(way_out("".join(groups), position), *onward)

    return follow(sorted({word[:longest] for word in whole} | barred), 0)
