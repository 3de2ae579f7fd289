"""Finding all the slips in hand-typed JSON, in one pass that ends at what it cannot mend."""

import json
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import attrs

from yumina.files.documents import trailing_comma
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span, TextEdit, apply_edits
from yumina.syntax.terminals import Terminals

_JSON = Terminals("patterns/json")
_OPENERS = {"object": "{", "array": "["}
_CLOSERS = {"object": "}", "array": "]"}
_VALUES = ("quote", "scalar", "object", "array")

STAND_INS = {0x1FFFE: ord('"'), 0x1FFFF: ord("\\")} | {0xFDD0 + code: code for code in range(32)}
"""A noncharacter for each character that a string cannot hold bare, so that no offset moves."""

_HIDE = {code: stand_in for stand_in, code in STAND_INS.items()}


class Slip(NamedTuple):
    """`mend` is what to read at `start`, in place of as many characters.

    `is_guess` says that its string may well end elsewhere than where it was taken to.
    """

    start: int
    mend: str
    fault: Diagnostic
    is_guess: bool = False


class Slips:
    """The slips of one text, which are `found` as it is made."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._open: list[str] = []
        self.found: list[Slip] = []
        self._scan()

    def _scan(self) -> None:
        source, position, wanted = self._source, 0, "value"
        comma: Span | None = None
        while token := _JSON.TOKEN.match(source, position):
            kind = token.lastgroup or ""
            span, after, position = Span(*token.span(kind)), position, token.end()
            if wanted == "comma" and kind in _VALUES and self._open and after < span.start:
                wanted = self._lacks_comma(after, span)
            if kind == "space":
                self._respell(span, " ")
                continue
            if comma and kind == "closer":
                self.found.append(Slip(comma.start, " ", trailing_comma(comma)))
            elif comma:
                self._respell(comma, ",")
            comma = None
            if kind == "comma" == wanted and self._open:
                comma, wanted = span, self._first()
            elif kind == "colon" == wanted:
                self._respell(span, ":")
                wanted = "value"
            elif kind == "closer" and self._open and wanted in ("comma", self._first()):
                closer = _CLOSERS[self._open.pop()]
                if token[kind] != "】" and unicodedata.normalize("NFKC", token[kind]) != closer:
                    return
                self._respell(span, closer)
                wanted = "comma"
            elif kind == "quote" and wanted in ("key", "value"):
                sound = _JSON.SOUND_MEMBERS.match(source, span.start) if wanted == "key" else None
                if sound and sound[0]:
                    position = sound.end()
                    continue
                if not (position := self._string(span, wanted == "key")):
                    return
                wanted = "colon" if wanted == "key" else "comma"
            elif kind in _OPENERS and wanted == "value":
                self._respell(span, _OPENERS[kind])
                self._open.append(kind)
                wanted = self._first()
            elif kind == "scalar" and wanted == "value":
                self._scalar(span)
                wanted = "comma"
            else:
                return

    def _first(self) -> str:
        return "key" if self._open[-1] == "object" else "value"

    def _lacks_comma(self, at: int, following: Span) -> str:
        """Two items on one line may be one string with quotes in it, or one number."""
        is_certain = self._first() == "key" or "\n" in self._source[at : following.start]
        message = phrase("`{mark}` is missing here", mark=",")
        fault = Diagnostic(
            codes.INVALID_JSON, message, Span(at, at), fix=",", fix_is_certain=is_certain
        )
        self.found.append(Slip(at, ",", fault))
        return self._first()

    def _scalar(self, span: Span) -> None:
        written = self._source[span.start : span.end]
        narrow = unicodedata.normalize("NFKC", written)
        if len(narrow) != len(written):
            return
        word = _JSON.OTHER_WORD.fullmatch(narrow)
        self._respell(span, str(word.lastgroup) if word else narrow)

    def _respell(self, span: Span, mark: str) -> None:
        if (written := self._source[span.start : span.end]) != mark:
            message = phrase(
                "JSON needs `{mark}` here, not `{found}`", mark=mark, found=excerpt(written)
            )
            if mark == " ":
                message = phrase("this is a full-width or no-break space, which JSON does not take")
            advice = None
            if not written.isascii():
                advice = phrase("outside the text of a string, type with an English keyboard")
            fault = Diagnostic(
                codes.INVALID_JSON, message, span, help=advice, fix=mark, fix_is_certain=True
            )
            self.found.append(Slip(span.start, mark, fault))

    def _string(self, opener: Span, is_key: bool) -> int:
        """Where the string ends, or 0 if that cannot be told."""
        source, is_item = self._source, self._open[-1:] == ["array"]
        end = _JSON.ITEM_END if is_item else _JSON.END
        sure_end = _JSON.SURE_ITEM_END if is_item else _JSON.SURE_END
        sound = _JSON.STRING.match(source, opener.start)
        if sound and (_JSON.ENDS_KEY if is_key else end).match(source, sound.end()):
            return sound.end()
        inner, quotes = list[re.Match[str]](), list[int]()
        # After what looks like a key, the string has most likely lost its closing quote.
        is_plain, holds_key, curly = source[opener.start] == '"', False, 0
        for found in _JSON.IN_STRING.finditer(source, opener.end):
            if found["control"] and (is_key or (holds_key and len(quotes) % 2)):
                break
            if found["quote"]:
                is_straight, is_paired = found[0] == '"', len(quotes) % 2 == 0
                if not is_straight:
                    curly = max(curly, 0) + (1 if found[0] == "“" else -1)
                    if curly >= 0:  # these pair up inside the text
                        continue
                ends = end if is_paired and (is_straight or not is_plain) else sure_end
                if is_key or ((is_paired or not holds_key) and ends.match(source, found.end())):
                    is_guess = bool(quotes) and (is_item or holds_key or not self._pair_up(quotes))
                    self._close(opener, inner, Span(*found.span()), is_guess)
                    return found.end()
                if not is_straight:
                    continue
                quotes.append(found.start())
                holds_key = holds_key or _JSON.ENDS_KEY.match(source, found.end()) is not None
            inner += [found] if found.lastgroup else []
        return 0

    def _pair_up(self, quotes: list[int]) -> bool:
        pairs = (_JSON.QUOTATION.match(self._source, start) for start in quotes[::2])
        return len(quotes) % 2 == 0 and all(pairs)

    def _close(
        self, opener: Span, inner: list[re.Match[str]], closer: Span, is_guess: bool
    ) -> None:
        self._respell(opener, '"')
        if inner:
            margin = self._editor_margin(opener, closer)
            span = Span(inner[0].start(), closer.start if margin else inner[-1].end())
            hidden = self._rewritten(span, inner, lambda bare: bare.translate(_HIDE))
            fault = _unescaped(inner, span, self._rewritten(span, inner, _escaped))
            if margin and fault.fix:
                fix = fault.fix.replace(_escaped("\n" + margin), _escaped("\n"))
                fault = attrs.evolve(fault, fix=fix, fix_is_certain=False)
            self.found.append(Slip(span.start, hidden, fault, is_guess))
        self._respell(closer, '"')

    def _editor_margin(self, opener: Span, closer: Span) -> str:
        """The indentation of a string's line, if an editor has put it after each break inside."""
        later_lines = self._source[opener.end : closer.start].split("\n")[1:]
        if not later_lines:
            return ""
        first_line = self._source[self._source.rfind("\n", 0, opener.start) + 1 : opener.start]
        margin = first_line.removesuffix(first_line.lstrip(" \t"))
        is_indented = all(line.startswith(margin) for line in later_lines if line.strip("\r"))
        return margin if is_indented and later_lines[-1].startswith(margin) else ""

    def _rewritten(
        self, span: Span, inner: list[re.Match[str]], rewrite: Callable[[str], str]
    ) -> str:
        edits = (
            TextEdit(Span(bare.start() - span.start, bare.end() - span.start), rewrite(bare[0]))
            for bare in inner
        )
        return apply_edits(self._source[span.start : span.end], edits)


def _escaped(bare: str) -> str:
    return json.dumps(bare.replace("\r\n", "\n"))[1:-1]


def _unescaped(inner: list[re.Match[str]], span: Span, fix: str) -> Diagnostic:
    """One fault for all that a string may hold only as escapes.

    Mending a part of a string would move the place where it seems to end.
    """
    if len({bare.lastgroup for bare in inner}) > 1:
        message = phrase("quotes, line breaks and backslashes must be escaped in a JSON string")
    elif inner[0]["quote"]:
        message = phrase("this quote would end the string")
    elif inner[0]["control"]:
        message = phrase("a JSON string cannot hold a raw line break or tab")
    else:
        message = phrase("this is not a JSON escape; a backslash is written twice")
    escapes = dict.fromkeys(_escaped(bare[0].replace("\r\n", "\n")[0]) for bare in inner)
    advice = phrase("inside a string, write `{escape}`", escape=excerpt(" ".join(escapes)))
    backslashes = (bare for bare in inner if bare["backslash"])
    is_certain = all(_JSON.REGEX_ESCAPE.match(each.string, each.start()) for each in backslashes)
    return Diagnostic(
        codes.INVALID_JSON, message, span, help=advice, fix=fix, fix_is_certain=is_certain
    )
