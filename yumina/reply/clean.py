"""The story with the removed pieces' traces taken out. Only the edges of each gap are touched."""

import re

from yumina.reply.markup import MARKUP
from yumina.reply.scan import Cut
from yumina.reply.wrappers import MARK, Wrappers, mark, unescape

SPACE = " \t\n\r\f\v"
_CLOSING_PUNCTUATION = ".,;:!?)．，；：！？）。"
_LIST_MARKERS = "-*•"
_EXTRA_BREAKS = re.compile("\n\n\n+")
_MARKS = re.compile(MARK + "+")
_ALWAYS_RECHECKED = 512
_MOST_SPACES = 64


def clean_story(source: str, cuts: list[Cut]) -> str:
    """`source` without the pieces in `cuts`, and without the traces that they would leave."""
    may_be_wrapped = cuts and ("`" in source or "*" in source or "~" in source)
    if not may_be_wrapped and "\r" not in source:
        return _close_gaps(source, cuts).strip(SPACE)
    text = mark(story_parts(source, cuts)).replace("\r\n", "\n")
    if may_be_wrapped and ("``" in text or MARKUP.WRAPPER_END.search(text)):
        text = Wrappers().unwrap(text)
    return _close_marked_gaps(text).strip(SPACE)


def story_parts(source: str, cuts: list[Cut], start: int = 0, end: int | None = None) -> list[str]:
    """The texts around the cuts, from `start` to `end`."""
    parts = []
    for cut_start, cut_end, _ in cuts:
        if cut_start >= start:
            parts.append(source[start:cut_start])
            start = cut_end
    parts.append(source[start:end])
    return parts


def _close_marked_gaps(text: str) -> str:
    cuts = [(*found.span(), "") for found in _MARKS.finditer(text)] if MARK in text else []
    return unescape(_close_gaps(text, cuts))


def _close_gaps(source: str, cuts: list[Cut]) -> str:
    if cuts:
        size = len(source)
        (start, position, _), *later_cuts = cuts
        later_cuts.append((size, size, ""))
        kept, left, starts_line, spaced = [], source[:start], True, False
        for start, end, _ in later_cuts:
            if start == position + 1 and source[position] == " " and start < size:
                position, spaced = end, True  # the usual row of directives
                continue
            part = source[position:start]
            position = end
            right = part.lstrip(" \t")
            if not right and start < size:
                spaced = spaced or part != ""
                continue
            text = left.rstrip(" \t")
            if not right or right[0] == "\n":
                if text and text[-1] in _LIST_MARKERS:
                    before = text[:-1].rstrip(" \t")
                    text = before if (before[-1] == "\n" if before else starts_line) else text
                starts_line = False
            elif not (starts_line := text[-1] == "\n" if text else starts_line):
                spaced = spaced or len(text) < len(left) or len(right) < len(part)
                if spaced and right[0] not in _CLOSING_PUNCTUATION:
                    text += " "
            kept.append(text)
            left, spaced = right, False
        kept.append(left)
        source = "".join(kept)
    # `rpartition` is the quickest whole-text search that Python has.
    return _EXTRA_BREAKS.sub("\n\n", source) if source.rpartition("\n\n\n")[1] else source


class GrowingStory:
    """Cleans a story that arrives in parts, holding back what a later piece might take along."""

    def __init__(self) -> None:
        self._held: list[str] = []
        self._size = self._checked_size = 0
        self._has_begun = False
        self._wrappers = Wrappers()

    def add(self, parts: list[str]) -> str:
        """Returns the clean text that nothing can change any more."""
        added = mark(parts)
        self._held.append(added)
        self._size += len(added)
        if _ALWAYS_RECHECKED < self._checked_size > self._size * 7 // 8:
            return ""  # looking at a long tail again for every chunk would be quadratic
        text = "".join(self._held)
        cut = self._settled_length(text)
        self._held = [text[cut:]]
        self._size = len(text) - cut
        self._checked_size = self._size
        return self._clean(text[:cut]) if cut else ""

    def close(self) -> str:
        return self._clean("".join(self._held)).rstrip(SPACE)

    def release_spaces(self) -> str | None:
        """If only spaces are held, in the middle of a line, hand them over to the caller."""
        if (
            not self._has_begun
            or len(self._held) != 1
            or self._size > _MOST_SPACES
            or self._held[0].strip(" ")
        ):
            return None
        self._size = self._checked_size = 0
        return self._held.pop()

    def _settled_length(self, text: str) -> int:
        tail = MARKUP.REVERSED_TAIL.match(text[::-1])
        cut = len(text) - (tail.end() if tail else 0)
        if cut == 0 and not self._has_begun:
            return 0
        # On a line that has story, a dash or a tilde is story too.
        line_end = text.find("\n", cut)
        rest_of_line = text[cut:] if line_end < 0 else text[cut:line_end]
        return cut + len(rest_of_line.rstrip(SPACE + MARK + "*`"))

    def _clean(self, text: str) -> str:
        lead = "x" if self._has_begun else ""  # stands for the story before this part
        self._has_begun = True
        text = self._wrappers.unwrap(lead + text.replace("\r\n", "\n"))
        cleaned = _close_marked_gaps(text)
        return cleaned[1:] if lead else cleaned.lstrip(SPACE)
