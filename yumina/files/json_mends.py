"""Finding the typing faults in JSON, in one pass that stops at the first that it cannot mend.

These are full-width punctuation, a missing or trailing comma, words such as `True`, and bare
quotes, line breaks and backslashes in a string. Each mend keeps the text's length, so later faults
keep their places. `json_recovery.py` applies them. The patterns are in `patterns/json.lark`.
"""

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
_VALUE_STARTS = ("quote", "scalar", "object", "array")
"""The kinds of token that can start a value."""

STAND_INS = {0x1FFFE: ord('"'), 0x1FFFF: ord("\\")} | {0xFDD0 + code: code for code in range(32)}
"""A table for `str.translate`, from Unicode noncharacters to the characters that they stand for.

A stand-in takes the place of a character that a string cannot hold bare. Unlike an escape, it
moves no offset.
"""

_TO_STAND_INS = {code: stand_in for stand_in, code in STAND_INS.items()}


class JsonMend(NamedTuple):
    """The repair of one fault: read `text` at `start`, in place of as many characters.

    `is_guess` says that the mended string may well end elsewhere than where it was taken to.
    """

    start: int
    text: str
    diagnostic: Diagnostic
    is_guess: bool = False


def find_mends(source: str) -> list[JsonMend]:
    """The repairs that a text needs to be JSON, up to the first fault that has none."""
    finder = _MendFinder(source)
    finder.scan()
    return finder.found


class _MendFinder:
    """A lenient JSON scanner, which notes a mend wherever a strict one would fail."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._open: list[str] = []
        """The containers around the position, each "object" or "array", outermost first."""
        self.found: list[JsonMend] = []

    def scan(self) -> None:
        """Go through the tokens, filling `found`, until the text ends or a token makes no sense."""
        source = self._source
        position = 0
        wanted = "value"  # or "key", "colon" or "comma"
        comma: Span | None = None  # the previous token, if it was a comma
        while token := _JSON.TOKEN.match(source, position):
            kind = token.lastgroup or ""
            span = Span(*token.span(kind))
            previous_end = position
            position = token.end()
            # A missing comma can be mended only where there is white space for it to replace.
            has_room = previous_end < span.start
            if wanted == "comma" and kind in _VALUE_STARTS and self._open and has_room:
                self._insert_comma(previous_end, span)
                wanted = self._item_start()
            if kind == "space":
                self._respell(span, " ")
                continue
            if comma and kind == "closer":
                self.found.append(JsonMend(comma.start, " ", trailing_comma(comma)))
            elif comma:
                self._respell(comma, ",")
            comma = None
            if kind == "comma" and wanted == "comma" and self._open:
                comma = span
                wanted = self._item_start()
            elif kind == "colon" and wanted == "colon":
                self._respell(span, ":")
                wanted = "value"
            elif kind == "closer" and self._open and wanted in ("comma", self._item_start()):
                closer = _CLOSERS[self._open.pop()]
                # NFKC narrows the full-width brackets, but leaves 】 as it is.
                if token[kind] != "】" and unicodedata.normalize("NFKC", token[kind]) != closer:
                    return
                self._respell(span, closer)
                wanted = "comma"
            elif kind == "quote" and wanted in ("key", "value"):
                sound = _JSON.SOUND_MEMBERS.match(source, span.start) if wanted == "key" else None
                if sound and sound[0]:  # a run of members with no fault is skipped, for speed
                    position = sound.end()
                    continue
                string_end = self._scan_string(span, is_key=wanted == "key")
                if string_end is None:
                    return
                position = string_end
                wanted = "colon" if wanted == "key" else "comma"
            elif kind in _OPENERS and wanted == "value":
                self._respell(span, _OPENERS[kind])
                self._open.append(kind)
                wanted = self._item_start()
            elif kind == "scalar" and wanted == "value":
                self._mend_scalar(span)
                wanted = "comma"
            else:
                return

    def _item_start(self) -> str:
        """What is wanted at the start of an item of the innermost container."""
        return "key" if self._open[-1] == "object" else "value"

    def _insert_comma(self, at: int, following: Span) -> None:
        # Two items of an array on one line may be one string with quotes in it, or one number.
        is_certain = self._item_start() == "key" or "\n" in self._source[at : following.start]
        message = phrase("`{mark}` is missing here", mark=",")
        fault = Diagnostic(
            codes.INVALID_JSON, message, Span(at, at), fix=",", fix_is_certain=is_certain
        )
        self.found.append(JsonMend(at, ",", fault))

    def _mend_scalar(self, span: Span) -> None:
        """Respell full-width digits and letters, and words such as `True` and `None`."""
        written = self._source[span.start : span.end]
        narrow = unicodedata.normalize("NFKC", written)
        if len(narrow) != len(written):
            return
        word = _JSON.OTHER_WORD.fullmatch(narrow)
        self._respell(span, str(word.lastgroup) if word else narrow)

    def _respell(self, span: Span, mark: str) -> None:
        """Note a mend if the text at a span is not `mark`, which is JSON's spelling of it."""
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
            self.found.append(JsonMend(span.start, mark, fault))

    def _scan_string(self, opener: Span, is_key: bool) -> int | None:
        """Mend the string that starts at `opener`. Return its end, or `None` if that is unclear.

        A quote ends the string if JSON's punctuation follows it. Any other is part of the text.
        """
        source = self._source
        is_item = self._open[-1:] == ["array"]
        # What may follow a closing quote. `sure_end` is stricter, for a quote that may be text.
        end = _JSON.ITEM_END if is_item else _JSON.END
        sure_end = _JSON.SURE_ITEM_END if is_item else _JSON.SURE_END
        sound = _JSON.STRING.match(source, opener.start)
        if sound and (_JSON.ENDS_KEY if is_key else end).match(source, sound.end()):
            return sound.end()

        opens_straight = source[opener.start] == '"'
        unescaped: list[re.Match[str]] = []  # the characters that should have been escapes
        quotes: list[int] = []  # the offsets of the straight quotes among them
        curly_depth = 0
        # After what looks like a key, the string has most likely lost its closing quote.
        holds_key = False
        for found in _JSON.IN_STRING.finditer(source, opener.end):
            is_paired = len(quotes) % 2 == 0
            if found["control"] and (is_key or (holds_key and not is_paired)):
                return None
            if found["quote"]:
                is_straight = found[0] == '"'
                if not is_straight:
                    curly_depth = max(curly_depth, 0) + (1 if found[0] == "“" else -1)
                    if curly_depth >= 0:  # these pair up inside the text
                        continue
                is_likely_closer = is_paired and (is_straight or not opens_straight)
                follower = end if is_likely_closer else sure_end
                may_close = is_paired or not holds_key
                if is_key or (may_close and follower.match(source, found.end())):
                    is_guess = bool(quotes) and (
                        is_item or holds_key or not self._are_quotations(quotes)
                    )
                    self._mend_string(opener, unescaped, Span(*found.span()), is_guess)
                    return found.end()
                if not is_straight:
                    continue
                quotes.append(found.start())
                if _JSON.ENDS_KEY.match(source, found.end()):
                    holds_key = True
            if found.lastgroup:  # a valid escape matches no group
                unescaped.append(found)
        return None

    def _are_quotations(self, quotes: list[int]) -> bool:
        """Whether the quotes at these offsets pair up around words, as in quoted speech."""
        pairs = (_JSON.QUOTATION.match(self._source, start) for start in quotes[::2])
        return len(quotes) % 2 == 0 and all(pairs)

    def _mend_string(
        self, opener: Span, unescaped: list[re.Match[str]], closer: Span, is_guess: bool
    ) -> None:
        """Note the mends of a string: its two quotes, and the `unescaped` characters inside it."""
        self._respell(opener, '"')
        if unescaped:
            margin = self._editor_margin(opener, closer)
            span = Span(unescaped[0].start(), closer.start if margin else unescaped[-1].end())
            hidden = self._rewritten(span, unescaped, lambda bare: bare.translate(_TO_STAND_INS))
            fault = _describe_unescaped(unescaped, span, self._rewritten(span, unescaped, _escaped))
            if margin and fault.fix:  # the editor's indentation is probably no part of the text
                fix = fault.fix.replace(_escaped("\n" + margin), _escaped("\n"))
                fault = attrs.evolve(fault, fix=fix, fix_is_certain=False)
            self.found.append(JsonMend(span.start, hidden, fault, is_guess))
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
        self, span: Span, unescaped: list[re.Match[str]], rewrite: Callable[[str], str]
    ) -> str:
        """The text of a span, with `rewrite` applied to each of the `unescaped` characters."""
        edits = (
            TextEdit(Span(bare.start() - span.start, bare.end() - span.start), rewrite(bare[0]))
            for bare in unescaped
        )
        return apply_edits(self._source[span.start : span.end], edits)


def _escaped(bare: str) -> str:
    return json.dumps(bare.replace("\r\n", "\n"))[1:-1]


def _describe_unescaped(unescaped: list[re.Match[str]], span: Span, fix: str) -> Diagnostic:
    """One diagnostic for all the characters of a string that should have been escapes.

    They share one fix, since mending only some would move the place where the string seems to end.
    """
    if len({bare.lastgroup for bare in unescaped}) > 1:
        message = phrase("quotes, line breaks and backslashes must be escaped in a JSON string")
    elif unescaped[0]["quote"]:
        message = phrase("this quote would end the string")
    elif unescaped[0]["control"]:
        message = phrase("a JSON string cannot hold a raw line break or tab")
    else:
        message = phrase("this is not a JSON escape; a backslash is written twice")
    escapes = dict.fromkeys(_escaped(bare[0].replace("\r\n", "\n")[0]) for bare in unescaped)
    advice = phrase("inside a string, write `{escape}`", escape=excerpt(" ".join(escapes)))
    backslashes = (bare for bare in unescaped if bare["backslash"])
    is_certain = all(_JSON.REGEX_ESCAPE.match(each.string, each.start()) for each in backslashes)
    return Diagnostic(
        codes.INVALID_JSON, message, span, help=advice, fix=fix, fix_is_certain=is_certain
    )
