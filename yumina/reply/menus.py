"""Finding the choices that a reply offers. A directive in one is a price, and is not applied.

A menu is a list after a line that asks the player something, or the content of a tag such as
`<options>`. Only the reply's lines decide that, so a stream and a whole reply agree.
"""

import re
from bisect import bisect_right
from typing import Literal, NamedTuple

from yumina.reply.attempts import bracket_at
from yumina.reply.names import Vocabulary
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span
from yumina.syntax.terminals import Terminals

MENUS = Terminals("patterns/menus")

_LONGEST_OFFER = 120
_LONGEST_OPENING = 160
_MOST_NAMES = 32

_Place = Literal["start", "after-story", "after-blank", "ordered", "bulleted", "in-tag"]
"""Where the next line stands: after story or a blank, in a menu of some kind, or at the start."""
_AFTER_BLANK: dict[_Place, _Place] = {"after-story": "after-blank", "bulleted": "start"}
"""After a blank line, bullets are more often a tally than choices."""


def untaken_choice(span: Span) -> Diagnostic:
    """The warning for a write that stands in a choice."""
    message = phrase("this is in a choice that the player has not made, so it was not applied")
    advice = phrase("write a directive only once the choice is made")
    return Diagnostic(codes.DIRECTIVE_IN_MENU, message, span, "warning", advice)


class _SplitLine(NamedTuple):
    """A line's text outside square brackets, and those brackets."""

    words: str
    brackets: list[str]


class Menus:
    """A finder of a reply's `choices`, which reads its lines as they arrive.

    Offsets are those of the whole reply.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.choices: list[Span] = []
        self._place: _Place = "start"
        self._asks: bool | None = None
        """Whether `_lead_in` asks the player something, once that has been worked out."""
        self._line: list[str] = []
        self._line_start = 0
        self._opening = ""
        """The start of the current line."""
        self._lead_in = ""
        """The last line of story."""

    @classmethod
    def of(cls, source: str, vocabulary: Vocabulary) -> "Menus":
        """The menus of a whole reply."""
        menus = cls(vocabulary)
        menus.feed(source)
        menus.close()
        return menus

    def feed(self, text: str) -> None:
        """Read more of the reply."""
        for number, piece in enumerate(text.split("\n")):
            if number:
                self.close()
            self._line.append(piece)
            self._opening += piece[: _LONGEST_OPENING - len(self._opening)]

    def close(self) -> None:
        """End the current line, and add it to `choices` if it is one."""
        line, start = "".join(self._line), self._line_start
        is_listed = self._is_listed(self._opening)
        opener = _opens_menu(self._opening)
        is_item = is_listed or opener is not None
        if is_item and self._has_words(line):
            closer = MENUS.MENU_CLOSER.search(line)
            first = opener.start() if opener and not is_listed else 0
            last = closer.end() if closer else len(line)
            self.choices.append(Span(start + first, start + last))
        self._place = self._place_after(line, is_item, opens_tag=opener is not None)
        self._line = []
        self._opening = ""
        self._line_start = start + len(line) + 1

    def is_choice(self, offset: int) -> bool | None:
        """Whether this place is in a choice with words. `None` if the rest of its line decides."""
        if offset >= self._line_start:
            return None if self._is_listed(self._opening) or _opens_menu(self._opening) else False
        index = bisect_right(self.choices, offset, key=lambda choice: choice.start) - 1
        return index >= 0 and offset < self.choices[index].end

    def _is_listed(self, opening: str) -> bool:
        """Whether a line that begins with `opening` is in a menu, given the lines before it."""
        place = self._place
        if place in ("in-tag", "start"):
            return place == "in-tag"
        item = MENUS.ITEM.match(opening)
        if place in ("ordered", "bulleted") and MENUS.INDENT.match(opening) and opening.strip():
            return True
        kind = _kind_of(item)
        if item is None:
            return False
        if place == kind:  # the list goes on
            return True
        is_near = place == "after-story" or (place, kind) == ("after-blank", "ordered")
        return is_near and self._lead_in_asks()

    def _lead_in_asks(self) -> bool:
        if self._asks is None:
            words = self._split_line(self._lead_in).words.rstrip()
            self._asks = MENUS.ASKING_END.search(words[-_LONGEST_OFFER:]) is not None
        return self._asks

    def _place_after(self, line: str, is_item: bool, opens_tag: bool) -> _Place:
        place = self._place
        if place == "in-tag" or opens_tag:
            return "start" if MENUS.MENU_CLOSER.search(line) else "in-tag"
        if not is_item and MENUS.WORDLESS.fullmatch(line):
            return _AFTER_BLANK.get(place, place)
        if is_item and place in ("ordered", "bulleted"):
            return place
        if is_item:
            return _kind_of(MENUS.ITEM.match(self._opening))
        self._lead_in = line
        self._asks = None
        return "after-story"

    def _split_line(self, line: str) -> _SplitLine:
        left, right = self._vocabulary.left, self._vocabulary.syntax.right
        words, brackets = [], []
        depth = 0
        done = 0  # how much of the line is in `words` and `brackets`
        for mark in MENUS.SQUARE_BRACKET.finditer(line):
            if mark["opens"]:
                if not depth:
                    words.append(line[done : mark.start()])
                    done = mark.end()
                depth += 1
            elif depth:
                depth -= 1
                if not depth:
                    brackets.append(f"{left}{line[done : mark.start()]}{right}")
                    done = mark.end()
        return _SplitLine(" ".join([*words, "" if depth else line[done:]]), brackets)

    def _has_words(self, line: str) -> bool:
        """Whether an item holds more than directives and the names of what they write."""
        names = self._vocabulary.names
        item = MENUS.ITEM.match(line)
        words, brackets = self._split_line(line[item.end() :] if item else line)
        words = MENUS.ANY_TAG.sub("", words).casefold()
        named: set[str] = set()
        for bracket in brackets:
            attempt = bracket_at(bracket, 0, len(bracket), self._vocabulary)
            if attempt is None:
                words += bracket  # a choice may be written `[Fight]`
                continue
            for write in attempt.writes:
                path = write.path.segments
                display = names.by_id[path[0]].name if names and write.is_declared else ""
                named.update(name.casefold() for name in (display, *path))
        for name in sorted(named, key=len, reverse=True)[:_MOST_NAMES]:
            words = words.replace(name, "")
        return any(map(str.isalpha, words))


def _kind_of(item: re.Match[str] | None) -> _Place:
    return "ordered" if item and item["ordinal"] else "bulleted"


def _opens_menu(opening: str) -> re.Match[str] | None:
    """The tag that opens a menu in this start of a line, if there is one.

    It counts only ahead of any bracket, so that it is known before a directive is read.
    """
    if "<" not in opening:
        return None
    return MENUS.MENU_OPENER.search(MENUS.SQUARE_BRACKET.split(opening)[0])
