"""The story with the removed pieces' traces taken out. Only the edges of each gap are touched."""

import re
from collections.abc import Mapping
from functools import cached_property

from yumina.reply.cursor import Cut
from yumina.reply.grammars import RESIDUE
from yumina.reply.residue import MARK, Unwrapper, escape, may_wrap, unescape
from yumina.syntax.partial import prefixes_of

SPACE = " \t\n\r\f\v"
_CLOSING_PUNCTUATION = RESIDUE.spell("CLOSING_PUNCTUATION")
_MARKER_ENDS = RESIDUE.spell("MARKER_ENDS")
_COMMENT_END = RESIDUE.spell("COMMENT_END")
_PAIR_EDGES = frozenset(RESIDUE.spell("PAIR_EDGES").split())
_SEPARATORS = frozenset(RESIDUE.spell("SEPARATORS"))
_INLINE_TAIL = SPACE + MARK + RESIDUE.spell("INLINE_TAIL") + RESIDUE.spell("SEPARATORS")
_IN_A_ROW = frozenset({"", " ", "\n", "\n\n"})
_EXTRA_BREAKS = re.compile("\n\n\n+")
_MARKS = re.compile(MARK + "+")
_ALWAYS_RECHECKED = 512
_LEAD = "x"  # stands for the story before a part
_LONGEST_LABEL = 40


class _MayBeWrapped(Exception):
    """A cut has a separator or a pair's ends beside it. Only the whole text tells if they go."""


def clean_story(source: str, cuts: list[Cut], texts: Mapping[int, str] | None = None) -> str:
    """`source` without the pieces in `cuts`, and without the traces that they would leave.

    `texts` has what takes the place of some pieces, by their starts.
    """
    if texts:
        first, *later = story_parts(source, cuts)
        parts = [[first]]
        for (start, _, _), part in zip(cuts, later, strict=True):
            if start in texts:
                parts[-1] += texts[start], part
            else:
                parts.append([part])
        return clean_parts(list(map("".join, parts)))
    if "\r" not in source and "`" not in source and ("~" not in source or "~~~" not in source):
        try:
            return _finish(_clean_beside_cuts(source, cuts), bool(cuts))
        except _MayBeWrapped:
            pass
    return clean_parts(story_parts(source, cuts))


def clean_parts(parts: list[str]) -> str:
    """The same, from the texts around the pieces."""
    text, has_cuts = MARK.join(map(escape, parts)).replace("\r\n", "\n"), len(parts) > 1
    if may_wrap(text):
        text = Unwrapper().unwrap(text)
    return _finish(_close_marked_gaps(text), has_cuts)


def _finish(text: str, has_cuts: bool) -> str:
    text = _limit_breaks(text.strip(SPACE))
    return _drop_label(text) if has_cuts else text


def _clean_beside_cuts(source: str, cuts: list[Cut]) -> str:
    count, end = len(cuts), len(source)
    for start, stop, _ in reversed(cuts):  # most replies end in a row of pieces
        if source[stop:end] not in _IN_A_ROW:
            break
        count, end = count - 1, start
    if count == 0 and source[end - 1 : end] == "\n":
        return source[:end]
    row_end = cuts[count][1] if count < len(cuts) else end
    if count and source.find(_COMMENT_END[-1], cuts[0][1], end) > 0 and _COMMENT_END in source:
        raise _MayBeWrapped
    return _close_gaps(source[:row_end], cuts[: count + 1], looks_for_pairs=True)


def _limit_breaks(text: str) -> str:
    # `rpartition` is the quickest whole-text search that Python has.
    return _EXTRA_BREAKS.sub("\n\n", text) if text.rpartition("\n\n\n")[1] else text


def _drop_label(text: str) -> str:
    last_line = text.rfind("\n", -_LONGEST_LABEL) + 1
    if len(text) - last_line > _LONGEST_LABEL or not RESIDUE.LABEL.fullmatch(text, last_line):
        return text
    return text[:last_line].rstrip(SPACE)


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
    if MARK in text:
        text = _close_gaps(text, [(*found.span(), "invalid") for found in _MARKS.finditer(text)])
    return unescape(text)


def _close_gaps(source: str, cuts: list[Cut], looks_for_pairs: bool = False) -> str:
    kept, left, starts_line, spaced, position = [], None, True, False, 0
    size = len(source)
    for start, end, _ in (*cuts, (size, size, "")):
        part, position = source[position:start], end
        if left is None:
            left = part
            continue
        right = part.lstrip(" \t")
        if not right and start < size:
            spaced = spaced or part != ""
            continue
        text = left.rstrip(" \t")
        if not right or right[0] == "\n":
            if text and text[-1] in _MARKER_ENDS:
                line = text.rfind("\n") + 1
                is_marker = (line or starts_line) and RESIDUE.MARKERS.fullmatch(text, line)
                text = text[:line] if is_marker else text
            starts_line = False
        elif looks_for_pairs and (
            text[-1:] + right[0] in _PAIR_EDGES or right.rstrip(SPACE) in _SEPARATORS
        ):
            raise _MayBeWrapped
        elif not (starts_line := text[-1] == "\n" if text else starts_line):
            spaced = spaced or len(text) < len(left) or len(right) < len(part)
            closes = right[0] in _CLOSING_PUNCTUATION or (
                part[0] in '*"' and RESIDUE.CLOSING_MARK.match(part)
            )
            if spaced and not closes:
                text += " "
        kept.append(text)
        left, spaced = right, False
    return "".join(kept) + (left or "")


class GrowingStory:
    """Cleans a story that arrives in parts, holding back what a later piece might take along."""

    def __init__(self) -> None:
        self._held: list[str] = []
        self._size = self._checked_size = 0
        self._has_begun = self._has_sent = self._has_cuts = False
        self._unseen: list[str] = []
        self._label = ""

    @cached_property
    def _wrappers(self) -> Unwrapper:
        return Unwrapper()

    def add_cut(self) -> None:
        self._has_cuts = True
        self._held.append(MARK)
        self._size += 1

    def add(self, part: str) -> str:
        """Returns the clean text that nothing can change any more."""
        if not part:
            return ""
        self._held.append(added := escape(part))
        self._size += len(added)
        if self._size > len(added) and not part.strip(SPACE):
            return ""
        if _ALWAYS_RECHECKED < self._checked_size > self._size * 7 // 8:
            return ""  # looking at a long tail again for every chunk would be quadratic
        text = "".join(self._held)
        cut = self._settled_length(text)
        self._held = [text[cut:]]
        self._size = len(text) - cut
        self._checked_size = self._size
        return self._hold_label(self._label + self._clean(text[:cut])) if cut else ""

    def close(self) -> str:
        text = (self._label + self._clean("".join(self._held))).rstrip(SPACE)
        is_whole_line = "\n" in text or not self._has_sent
        return _drop_label(text) if self._has_cuts and is_whole_line else text

    def _hold_label(self, text: str) -> str:
        """A line that may be a label is held, with the breaks before it, until story follows."""
        line = text.rfind("\n") + 1
        is_whole_line = line or not self._has_sent
        may_be_label = is_whole_line and prefixes_of(RESIDUE.LABEL).may_grow(text, line)
        sent = text[:line].rstrip(SPACE) if may_be_label else text
        self._label, self._has_sent = text[len(sent) :], self._has_sent or bool(sent)
        return sent

    def release_tail(self) -> str | None:
        """If no more is held than follows ordinary prose, hand it over to the caller."""
        if not self._has_sent or self._label or len(self._held) != 1:
            return None
        if not RESIDUE.PROSE_TAIL.fullmatch(self._held[0]):
            return None
        self._size = self._checked_size = 0
        return self._held.pop()

    def note_sent(self, prose: str) -> None:
        """The caller has passed this on by itself. It may leave a span open."""
        self._unseen += _LEAD, prose

    def _settled_length(self, text: str) -> int:
        if text[-1:].isalpha() and "`" not in text and "~" not in text:
            return len(text)
        tail = RESIDUE.REVERSED_TAIL.match(text[::-1])
        cut = len(text) - (tail.end() if tail else 0)
        if cut == 0 and not self._has_begun:
            return 0
        # On a line that has story, a bullet or a number is story too.
        line_end = text.find("\n", cut)
        rest_of_line = text[cut:] if line_end < 0 else text[cut:line_end]
        return cut + len(rest_of_line.rstrip(_INLINE_TAIL))

    def _clean(self, text: str) -> str:
        lead = _LEAD if self._has_begun else ""
        self._has_begun = True
        text = lead + text.replace("\r\n", "\n")
        if may_wrap(text):
            self._wrappers.unwrap("".join(self._unseen))
            text, self._unseen = self._wrappers.unwrap(text), []
        else:
            self._unseen.append(text)  # what it leaves open matters only once a piece is wrapped
        text = _close_marked_gaps(text)[len(lead) :]
        return _limit_breaks(text if lead else text.lstrip(SPACE))
