"""Translating a regex from JavaScript's syntax, which authors write, to the `regex` package's.

`translate` does a whole pattern, and `translate_escapes` only the escapes that the package lacks. A
piece is one token of the source, named by a terminal of patterns/javascript.lark.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.terminals import Terminals

JAVASCRIPT = Terminals("patterns/javascript")

# Groups of terminals, from which the lexers are made.
_CHARACTERS = ("HEXADECIMAL", "CONTROL", "OCTAL", "ESCAPED", "CHARACTER", "LAST_BACKSLASH")
_UNICODE = ("PROPERTY", "CODE_POINT", "SURROGATE_PAIR")
_GROUPS = ("NAMED_GROUP", "OTHER_GROUP", "GROUP")
_STRUCTURE = ("SET", "UNCLOSED_SET", *_GROUPS, "CLOSE", "BAR", "REPEAT", "ANCHOR")
_REFERENCES = ("NAMED_REFERENCE", "REFERENCE")

# What `\d`, `\w` and the like hold in JavaScript, as the inside of a set.
_CLASSES = {
    "d": "0-9",
    "D": r"\x00-/:-\U0010ffff",
    "w": "0-9A-Z_a-z",
    # Without İ, ı, ſ and K, which would bring in the ASCII letters that they fold to.
    "W": r"\x00-/:-@\[-\^`{-\u012f\u0132-\u017e\u0180-\u2129\u212b-\U0010ffff",
    "s": r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff",
    "S": r"\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e"
    r"\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\U0010ffff",
}
_SHORT_ESCAPES = dict(zip("bfnrtv", "\b\f\n\r\t\v", strict=True))
_ANY = r"[\s\S]"
_IN_LINE = r"[^\n\r\u2028\u2029]"
_WORD = f"[{_CLASSES['w']}]"
_ANCHORS = {
    ".": _IN_LINE,
    "^": r"\A",
    "$": r"\Z",
    r"\b": f"(?-i:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?-i:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
}
# The anchors whose meaning each flag changes.
_UNDER_FLAG = {"s": {".": _ANY}, "m": {"^": f"(?<!{_IN_LINE})", "$": f"(?!{_IN_LINE})"}}
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Translation(NamedTuple):
    """A pattern for `regex`, as pieces that each know the span that they came from."""

    pieces: list[tuple[str, Span]]

    @property
    def pattern(self) -> str:
        return "".join(text for text, _ in self.pieces)

    def original(self, span: Span) -> Span:
        """The span of the source that a span of `pattern` came from."""
        ends = list(accumulate(len(text) for text, _ in self.pieces))[:-1]
        _, first = self.pieces[bisect_right(ends, span.start)]
        _, last = self.pieces[bisect_right(ends, max(span.end - 1, span.start))]
        return Span(first.start, last.end)


def translate(source: str, flags: str) -> Translation:
    """The pattern that means what `/source/flags` does in JavaScript. Raises `YuminaError`.

    The flag `i` is left to the caller.
    """
    pieces = list(_Translator(source, flags).pieces())
    if "y" in flags:  # sticky: it matches only at the start
        return Translation([(r"\A(?:", Span(0, 0)), *pieces, (")", Span(len(source), len(source)))])
    return Translation(pieces)


def translate_escapes(source: str) -> Translation:
    """Translate only what JavaScript alone has, in a pattern otherwise in `regex`'s syntax."""
    kinds = ("CODE_POINT", "SURROGATE_PAIR", "CONTROL")
    others = ("ESCAPED", "CHARACTER", "LAST_BACKSLASH")
    lexer = _lexer(*kinds, "NAMED_REFERENCE", "ANYTHING", "SET_START", *others)
    pieces = []
    in_set = False
    for piece in lexer.finditer(source):
        text, kind = piece[0], piece.lastgroup
        if kind in kinds:
            text = _escape(_character(piece))
        elif not in_set and kind in ("NAMED_REFERENCE", "ANYTHING"):
            text = _ANY if kind == "ANYTHING" else f"(?P={text[3:-1]})"  # from `\k<name>`
        elif in_set:
            in_set = kind == "ESCAPED" or not text.endswith("]")
        else:
            in_set = kind == "SET_START"
        pieces.append((text, Span(*piece.span())))
    return Translation(pieces)


def to_code_units(text: str) -> str:
    """Text as a regex with no `u` flag sees it: an emoji is two characters."""

    def split(found: re.Match[str]) -> str:
        high, low = divmod(ord(found[0]) - 0x10000, 0x400)
        return chr(0xD800 + high) + chr(0xDC00 + low)

    return _ASTRAL.sub(split, text)


def has_code_points(flags: str) -> bool:
    """Whether a regex with these flags reads whole characters, and not UTF-16 code units."""
    return "u" in flags or "v" in flags


class _Translator:
    """The translator of one pattern. Named groups become numbered ones."""

    def __init__(self, source: str, flags: str) -> None:
        self._source = source
        self._flags = flags
        unicode = _UNICODE if has_code_points(flags) else ()
        members = ("CLASS", *unicode, *_CHARACTERS)
        self._member_lexer = _lexer(*members)
        self._pieces = list(_lexer(*_STRUCTURE, *_REFERENCES, *members).finditer(source))
        groups = [each[0] for each in self._pieces if each.lastgroup in ("GROUP", "NAMED_GROUP")]
        self._names = [group[3:-1] for group in groups]  # from `(?<name>`, or "" for `(`
        self._anchors = _ANCHORS.copy()
        for flag in flags:
            self._anchors |= _UNDER_FLAG.get(flag, {})
        self._open: list[int] = []  # the numbers of the open groups, with 0 if one has none
        self._opened = 0  # how many capturing groups have begun

    def pieces(self) -> Iterator[tuple[str, Span]]:
        """Each piece's translation and span. Raises `YuminaError` where JavaScript would fail."""
        may_repeat = False
        for piece in self._pieces:
            kind = piece.lastgroup or ""
            if kind in ("UNCLOSED_SET", "LAST_BACKSLASH") or (kind == "REPEAT" and not may_repeat):
                raise self._error_at(piece)
            is_anchor = kind == "ANCHOR" and piece[0] != "."
            may_repeat = not (is_anchor or kind in (*_GROUPS, "REPEAT", "BAR"))
            yield self._translate(piece), Span(*piece.span())

    def _error_at(self, piece: re.Match[str]) -> YuminaError:
        message = phrase(
            "`{found}` cannot stand here in a JavaScript regex", found=excerpt(piece[0])
        )
        return YuminaError(
            [Diagnostic(codes.INVALID_REGEX, message, Span(*piece.span()))], self._source
        )

    def _translate(self, piece: re.Match[str]) -> str:
        text = piece[0]
        match piece.lastgroup:
            case "GROUP" | "NAMED_GROUP":
                self._opened += 1
                self._open.append(self._opened)
                return "("
            case "OTHER_GROUP":
                self._open.append(0)
                return text
            case "CLOSE":
                if not self._open:
                    raise self._error_at(piece)
                self._open.pop()
                return text
            case "BAR" | "REPEAT" | "PROPERTY":
                return text
            case "ANCHOR":
                return self._anchors[text]
            case "CLASS":
                return f"[{_CLASSES[text[1]]}]"
            case "SET":
                return self._set(piece)
            case "NAMED_REFERENCE" if any(self._names):
                if text[3:-1] not in self._names:
                    raise self._error_at(piece)
                return self._reference(self._names.index(text[3:-1]) + 1)
            case "REFERENCE" if int(text[1:]) <= len(self._names):
                return self._reference(int(text[1:]))
        return "".join(self._characters(text))

    def _reference(self, number: int) -> str:
        """A backreference. As in JavaScript, a group that has not matched yet counts as empty."""
        return "(?:)" if number in self._open else rf"(?({number})\g<{number}>)"

    def _characters(self, text: str) -> Iterator[str]:
        """Each member of a set, spelt for `regex`. A hyphen that may make a range stays bare."""
        for piece in self._member_lexer.finditer(text):
            if piece.lastgroup == "CLASS":
                yield f"[{_CLASSES[piece[0][1]]}]"
            elif piece.lastgroup == "PROPERTY" or piece[0] == "-":
                yield piece[0]
            elif has_code_points(self._flags):
                yield _escape(_character(piece))
            else:
                yield from map(_escape, to_code_units(_character(piece)))

    def _set(self, piece: re.Match[str]) -> str:
        """Translate a character set such as `[^a-z]`."""
        if "v" in self._flags and JAVASCRIPT.SET_OPERATION.match(piece[0]):
            raise self._error_at(piece)
        inside = piece[0][1:-1]
        negation = "^" if inside.startswith("^") else ""
        waiting = list(self._characters(inside.removeprefix("^")))
        waiting.reverse()  # so that `pop` gives the next member
        members = ""
        while waiting:
            member = waiting.pop()
            if len(waiting) < 2 or waiting[-1] != "-":
                members += _spell_in_set(member)
                continue
            waiting.pop()  # the hyphen
            last = waiting.pop()
            # A class or a property cannot end a range, so a hyphen beside one is literal.
            # Only those are longer than an escaped character.
            hyphen = "-" if len(member) <= 2 and len(last) <= 2 else r"\-"
            members += _spell_in_set(member) + hyphen + _spell_in_set(last)
        if members:
            return f"[{negation}{members}]"
        return _ANY if negation else "(?!)"  # `[^]` matches any character, and `[]` none


def _spell_in_set(member: str) -> str:
    """A member as it stands inside a set: a hyphen is escaped, and a class loses its brackets."""
    if member == "-":
        return r"\-"
    return member[1:-1] if member.startswith("[") else member


@cache
def _lexer(*kinds: str) -> re.Pattern[str]:
    return JAVASCRIPT.any_of(*kinds)


def _character(piece: re.Match[str]) -> str:
    """The character that a piece stands for."""
    text = piece[0]
    match piece.lastgroup:
        case "HEXADECIMAL" | "CODE_POINT":
            return chr(int(text[2:].strip("{}"), 16))
        case "SURROGATE_PAIR":
            return bytes.fromhex(text[2:6] + text[8:]).decode("utf-16-be")
        case "CONTROL":
            return chr(ord(text[2]) % 32)
        case "OCTAL":
            return chr(int(text[1:], 8))
        case "ESCAPED":
            return _SHORT_ESCAPES.get(text[1], text[1])
    return text


def _escape(text: str) -> str:
    """Text with a backslash before each ASCII space or punctuation mark."""
    return "".join(
        "\\" + char if char.isascii() and char.isprintable() and not char.isalnum() else char
        for char in text
    )
