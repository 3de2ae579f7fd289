"""Finding a word in a text as a reader would, ignoring case and full-width forms.

Both are first folded with `fold`. `FoldedText` maps a match back to the original text.
"""

import string
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

from yumina.syntax.spans import Span

# With these out of the way, most Chinese passes the quick check and needs no normalising.
_WIDE_PUNCTUATION = [
    (wide, unicodedata.normalize("NFKC", wide)) for wide in "，：；！？（）…～\u3000"
]
_ASCII_WORD = frozenset(string.ascii_letters + string.digits + "_")
_NORMALIZED_AT_ONCE = 128
_LONGEST_CLUSTER = 32
_UNSPACED_SCRIPTS = (
    *("THAI ", "LAO ", "KHMER ", "MYANMAR ", "TIBETAN "),
    *("TAI ", "NEW TAI LUE ", "JAVANESE ", "BALINESE "),
)


def fold(text: str) -> str:
    """Text in the form in which it is compared: NFKC, case-folded, and with `’` as `'`."""
    if text.isascii():
        return text.lower()
    for wide, narrow in _WIDE_PUNCTUATION:
        text = text.replace(wide, narrow)
    if not unicodedata.is_normalized("NFKC", text):
        # NFKC is quadratic on a long run of combining marks, so it gets short stretches.
        text = "".join(
            unicodedata.normalize("NFKC", part) for part in _split(text, _NORMALIZED_AT_ONCE)
        )
    return text.casefold().replace("’", "'")


def _split(text: str, size: int) -> Iterator[str]:
    """Parts of about this size, cut where no character joins the one before it."""
    start = 0
    while start < len(text):
        end = start + size
        while end < min(len(text), start + size + _LONGEST_CLUSTER) and _joins_previous(text[end]):
            end += 1
        yield text[start:end]
        start = end


def _joins_previous(character: str) -> bool:
    """Whether a character is a combining mark, or a Hangul vowel or final consonant."""
    first = unicodedata.normalize("NFKD", character)[0]
    return unicodedata.category(first)[0] == "M" or "\u1160" <= first <= "\u11ff"


@lru_cache(maxsize=4096)
def _is_in_spaced_word(character: str) -> bool:
    """Whether it is a word character of a script that puts spaces between its words."""
    is_word = character.isalnum() or character == "_" or unicodedata.category(character)[0] == "M"
    is_unspaced = unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)
    return is_word and not is_unspaced and unicodedata.east_asian_width(character) != "W"


def find(folded: str, term: str, whole_word: bool) -> int:
    """The offset of a folded term in a folded text, or -1.

    With `whole_word`, neither end of the match may split a word. In a script with no spaces, such
    as Chinese, any place between characters is the edge of a word.
    """

    def splits_word(at: int) -> bool:
        if not 0 < at < len(folded):
            return False
        is_mark = unicodedata.category(folded[at])[0] == "M" and folded[at - 1].isalpha()
        return is_mark or all(map(_is_in_spaced_word, folded[at - 1 : at + 1]))

    start = folded.find(term)
    while whole_word and start >= 0 and (splits_word(start) or splits_word(start + len(term))):
        start += 1
        while splits_word(start):
            start += 1
        start = folded.find(term, start)
    return start


def has_word(folded: str, term: str) -> bool:
    """Whether a folded text has a folded term as a whole word."""
    return find(folded, term, whole_word=True) >= 0


def has_ascii_word(folded: str, term: str) -> bool:
    """`has_word` by SillyTavern's rule: no ASCII letter, digit or `_` may be beside the term.

    A term of several words is taken as found, so call this only for a term that occurs in the text.
    """
    if len(term.split()) > 1:
        return True
    start = folded.find(term)
    while start >= 0:
        end = start + len(term)
        if _ASCII_WORD.isdisjoint(folded[max(start - 1, 0) : start] + folded[end : end + 1]):
            return True
        start = folded.find(term, start + 1)
    return False


class FoldedText:
    """A text's folded form, with a map from its offsets back to those of the original."""

    def __init__(self, text: str) -> None:
        clusters = list(_split(text, 1))  # each character with its combining marks
        self.folded = fold(text)
        self._offsets = [0, *accumulate(map(len, clusters))]
        self._folded_offsets = [0, *accumulate(len(fold(cluster)) for cluster in clusters)]

    def locate(self, term: str, whole_word: bool) -> Span:
        """Where a folded term that is known to occur stands in the original text."""
        start = find(self.folded, term, whole_word)
        first = bisect_right(self._folded_offsets, start) - 1
        last = bisect_left(self._folded_offsets, start + len(term))
        return Span(self._offsets[first], self._offsets[min(last, len(self._offsets) - 1)])
