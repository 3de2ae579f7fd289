"""The form that both formats are printed from: a regular expression with named parts.

Nothing in it is recursive. So llguidance runs a reply as one terminal, and its greedy lexer never
has to guess where story ends. Nor is there a complement: GBNF has none, and llguidance's can run
out of fuel in the middle of a reply.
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
    """Any one of some characters. `ranges` are in order and apart, and include both ends."""

    ranges: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(cls, characters: Iterable[str]) -> "Characters":
        return cls.within((ord(each), ord(each)) for each in characters)

    @classmethod
    def within(cls, ranges: Iterable[tuple[int, int]]) -> "Characters":
        joined: list[tuple[int, int]] = []
        for low, high in sorted(ranges):
            if joined and low <= joined[-1][1] + 1:
                joined[-1] = joined[-1][0], max(high, joined[-1][1])
            else:
                joined.append((low, high))
        return cls(tuple(joined))

    def __invert__(self) -> "Characters":
        lows = (0, *(high + 1 for _, high in self.ranges))
        highs = (*(low - 1 for low, _ in self.ranges), LAST_CHARACTER)
        return Characters(tuple(gap for gap in zip(lows, highs, strict=True) if gap[0] <= gap[1]))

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
class Row:
    parts: "list[Form]"


@attrs.define(eq=False)
class Alternatives:
    options: "list[Form]"


@attrs.define(eq=False)
class Repeat:
    body: "Form"
    least: int
    most: int | None


@attrs.define(eq=False)
class NamedForm:
    """It is printed once, however often it is used. Its name need not be unique."""

    name: str
    body: "Form"


@attrs.define(eq=False)
class SpecialToken:
    """What a model's tokenizer gives as one special token, which no text matches."""

    text: str


Form = str | Characters | Row | Alternatives | Repeat | NamedForm | SpecialToken

NOTHING = Characters()
"""It matches no text. The functions below drop whatever needs it."""
UNWRITABLE = Characters(((0, 0), (0xD800, 0xDFFF)))
"""UTF-8 has no surrogates, and NUL ends a text in llama.cpp."""
ANY = ~UNWRITABLE


def is_possible(form: Form) -> bool:
    return bool(form) or form == ""


def row(*parts: Form) -> Form:
    if not all(parts) and not all(map(is_possible, parts)):
        return NOTHING
    kept = list(filter(None, parts))
    return Row(kept) if len(kept) > 1 else kept[0] if kept else ""


def choice(*options: Form) -> Form:
    kept = list(filter(None, options))
    form = Alternatives(kept) if len(kept) > 1 else kept[0] if kept else NOTHING
    return optional(form) if len(kept) < len(options) and "" in options else form


def repeat(body: Form, least: int = 0, most: int | None = None) -> Form:
    if not is_possible(body) and least:
        return NOTHING
    return Repeat(body, least, most) if body and most != 0 else ""


def optional(*parts: Form) -> Form:
    return repeat(row(*parts), 0, 1)


def separated(item: Form, separator: Form) -> Form:
    return row(item, repeat(row(separator, item)))


def rule(name: str, *options: Form) -> Form:
    body = choice(*options)
    return NamedForm(name, body) if body else body


def shared(make: Callable[[_Key], Form]) -> Callable[[_Key], Form]:
    """A cache for rules that a state decides. It keeps each only while some grammar holds it."""
    made = WeakValueDictionary[_Key, NamedForm]()

    def find(key: _Key) -> Form:
        form = made.get(key) or make(key)
        if isinstance(form, NamedForm):
            made[key] = form
        return form

    return find
