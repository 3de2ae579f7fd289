"""Forms: regular expressions with named parts, from which both grammar formats are printed.

Nothing in a form is recursive. So llguidance runs a reply as one terminal, and its greedy lexer
never has to guess where story ends. Nor is there a complement: GBNF has none, and llguidance's can
run out of fuel in the middle of a reply.
"""

from bisect import bisect
from collections.abc import Callable, Iterable
from typing import TypeVar
from weakref import WeakValueDictionary

import attrs

LAST_CHARACTER = 0x10FFFF

_Key = TypeVar("_Key")


@attrs.frozen
class Characters:
    """A set of characters, and as a form, any one of them. It has the set operators.

    `ranges` are pairs of code points. They are in order and apart, and include both ends.
    """

    ranges: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(cls, characters: Iterable[str]) -> "Characters":
        """The set of exactly these characters."""
        return cls.within((ord(each), ord(each)) for each in characters)

    @classmethod
    def within(cls, ranges: Iterable[tuple[int, int]]) -> "Characters":
        """The union of ranges, which may overlap and come in any order."""
        joined: list[tuple[int, int]] = []
        for low, high in sorted(ranges):
            if joined and low <= joined[-1][1] + 1:
                last_low, last_high = joined[-1]
                joined[-1] = last_low, max(high, last_high)
            else:
                joined.append((low, high))
        return cls(tuple(joined))

    def __invert__(self) -> "Characters":
        lows = (0, *(high + 1 for _, high in self.ranges))
        highs = (*(low - 1 for low, _ in self.ranges), LAST_CHARACTER)
        gaps = zip(lows, highs, strict=True)
        return Characters(tuple((low, high) for low, high in gaps if low <= high))

    def __or__(self, other: "Characters") -> "Characters":
        return Characters.within(self.ranges + other.ranges)

    def __sub__(self, other: "Characters") -> "Characters":
        return ~(~self | other)

    def __and__(self, other: "Characters") -> "Characters":
        return self - ~other

    def __bool__(self) -> bool:
        return bool(self.ranges)

    def __contains__(self, character: str) -> bool:
        at = bisect(self.ranges, (ord(character), LAST_CHARACTER))
        return at > 0 and ord(character) <= self.ranges[at - 1][1]


@attrs.define(eq=False)
class Concatenation:
    """A form that matches its parts one after another."""

    parts: "list[Form]"


@attrs.define(eq=False)
class Alternatives:
    """A form that matches any one of its options."""

    options: "list[Form]"


@attrs.define(eq=False)
class Repeat:
    """A form that matches its body from `least` to `most` times. `None` is no limit."""

    body: "Form"
    least: int
    most: int | None


@attrs.define(eq=False)
class NamedForm:
    """A form that is printed once, as a rule, however often it is used. Names may repeat."""

    name: str
    body: "Form"


@attrs.define(eq=False)
class SpecialToken:
    """A form that matches one special token of a model's tokenizer, and no plain text."""

    text: str


Form = str | Characters | Concatenation | Alternatives | Repeat | NamedForm | SpecialToken
"""A `str` matches itself. Only two forms are false: `""`, the empty text, and `IMPOSSIBLE`."""

IMPOSSIBLE = Characters()
"""The form that matches no text at all. The functions below drop whatever needs it."""
UNWRITABLE = Characters(((0, 0), (0xD800, 0xDFFF)))
"""What no grammar may hold: UTF-8 has no surrogates, and NUL ends a text in llama.cpp."""
ANY = ~UNWRITABLE


def is_possible(form: Form) -> bool:
    """Whether a form matches some text, if only the empty one."""
    return bool(form) or form == ""


def concat(*parts: Form) -> Form:
    """The parts one after another. If one is impossible, so is the whole."""
    # The first test is only for speed: it is cheap, and nearly always settles the matter.
    if not all(parts) and not all(map(is_possible, parts)):
        return IMPOSSIBLE
    kept = list(filter(None, parts))
    if len(kept) > 1:
        return Concatenation(kept)
    return kept[0] if kept else ""


def choice(*options: Form) -> Form:
    """Any one of the options. Impossible ones are dropped, and `""` makes the rest optional."""
    kept = list(filter(None, options))
    if len(kept) > 1:
        form: Form = Alternatives(kept)
    else:
        form = kept[0] if kept else IMPOSSIBLE
    # The lengths are compared first only for speed.
    return optional(form) if len(kept) < len(options) and "" in options else form


def repeat(body: Form, least: int = 0, most: int | None = None) -> Form:
    """The body from `least` to `most` times, and by default any number of times."""
    if not is_possible(body) and least:
        return IMPOSSIBLE
    return Repeat(body, least, most) if body and most != 0 else ""


def optional(*parts: Form) -> Form:
    """The parts one after another, or the empty text."""
    return repeat(concat(*parts), 0, 1)


def separated(item: Form, separator: Form) -> Form:
    """One or more items, with a separator between each two."""
    return concat(item, repeat(concat(separator, item)))


def named(name: str, *options: Form) -> Form:
    """Any one of the options, as a named rule of the printed grammar."""
    body = choice(*options)
    return NamedForm(name, body) if body else body


def weakly_cached(make: Callable[[_Key], Form]) -> Callable[[_Key], Form]:
    """Cache a function's named forms, each only while some grammar still holds it.

    This is for forms that depend on a state, of which a long game has no end.
    """
    made = WeakValueDictionary[_Key, NamedForm]()

    def find(key: _Key) -> Form:
        form = made.get(key) or make(key)
        if isinstance(form, NamedForm):
            made[key] = form
        return form

    return find
