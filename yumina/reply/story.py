"""Cleaning the story: taking the removed pieces out of a reply, with the traces they would leave.

A trace is a doubled space, an empty bullet, or a label such as `Directives:`. `clean_story` does a
whole reply, and `GrowingStory` a stream. So `Ow. **[hp: -1]** Go.` becomes `Ow. Go.`: the
module `residue.py` removes Markdown and brackets that wrapped only removed pieces.
"""

import re
from collections.abc import Mapping
from functools import cached_property

from yumina.reply.cursor import Cut
from yumina.reply.grammars import RESIDUE
from yumina.reply.residue import MARK, Unwrapper, escape, may_wrap, unescape
from yumina.syntax.partial import prefixes_of

_SPACE = " \t\n\r\f\v"
_CLOSING_PUNCTUATION = RESIDUE.spell("CLOSING_PUNCTUATION")
_MARKER_ENDS = RESIDUE.spell("MARKER_ENDS")
_COMMENT_END = RESIDUE.spell("COMMENT_END")
_PAIR_EDGES = frozenset(RESIDUE.spell("PAIR_EDGES").split())
_SEPARATORS = frozenset(RESIDUE.spell("SEPARATORS"))
_INLINE_TAIL = _SPACE + MARK + RESIDUE.spell("INLINE_TAIL") + RESIDUE.spell("SEPARATORS")
_GAPS_IN_A_ROW = frozenset({"", " ", "\n", "\n\n"})
_EXTRA_BREAKS = re.compile("\n\n\n+")
_MARKS = re.compile(MARK + "+")
_ALWAYS_RECHECKED = 512
"""A held tail up to this long is looked at again for every part that arrives."""
_LEAD = "x"  # stands for the story before a part
_LONGEST_LABEL = 40


class _MayBeWrapped(Exception):
    """The quick cleaning gives up: a removed piece may be wrapped, as in `**[hp: -1]**`, or stand
    in a row with commas.

    Only `clean_parts`, which looks at the whole text, can tell whether those go too.
    """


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
    # With no CR and no code, it is usually enough to look at the edges of each gap.
    # The test for `~` comes first only because one character is quicker to look for than three.
    if "\r" not in source and "`" not in source and ("~" not in source or "~~~" not in source):
        try:
            return _finish(_clean_beside_cuts(source, cuts), bool(cuts))
        except _MayBeWrapped:
            pass
    return clean_parts(story_parts(source, cuts))


def clean_parts(parts: list[str]) -> str:
    """The clean story, from the texts that stand between the removed pieces."""
    text = MARK.join(map(escape, parts)).replace("\r\n", "\n")
    has_cuts = len(parts) > 1
    if may_wrap(text):
        text = Unwrapper().unwrap(text)
    return _finish(_close_marked_gaps(text), has_cuts)


def _finish(text: str, has_cuts: bool) -> str:
    text = _limit_breaks(text.strip(_SPACE))
    return _drop_label(text) if has_cuts else text


def _clean_beside_cuts(source: str, cuts: list[Cut]) -> str:
    """The quick cleaning, which looks only at the edges of each gap. Raises `_MayBeWrapped`."""
    # Most replies end in a row of pieces. `count` cuts come before that row, which starts at `end`.
    count, end = len(cuts), len(source)
    for start, stop, _ in reversed(cuts):
        if source[stop:end] not in _GAPS_IN_A_ROW:
            break
        count -= 1
        end = start
    if count == 0 and source[end - 1 : end] == "\n":
        return source[:end]
    # The row's first piece stands for all of it.
    row_end = cuts[count][1] if count < len(cuts) else end
    if count and source.find(_COMMENT_END[-1], cuts[0][1], end) > 0 and _COMMENT_END in source:
        raise _MayBeWrapped  # a piece may be all that an HTML comment holds
    return _close_gaps(source[:row_end], cuts[: count + 1], looks_for_pairs=True)


def _limit_breaks(text: str) -> str:
    """The text with at most one blank line in a row."""
    # `rpartition` is the quickest whole-text search that Python has.
    return _EXTRA_BREAKS.sub("\n\n", text) if text.rpartition("\n\n\n")[1] else text


def _drop_label(text: str) -> str:
    """The text without a last line that only announces directives, as `State changes:` does."""
    last_line = text.rfind("\n", -_LONGEST_LABEL) + 1
    if len(text) - last_line > _LONGEST_LABEL or not RESIDUE.LABEL.fullmatch(text, last_line):
        return text
    return text[:last_line].rstrip(_SPACE)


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
    """`_close_gaps` for an escaped text in which `MARK` stands for each removed piece."""
    if MARK in text:
        # `_close_gaps` does not read a cut's kind, so any will do.
        text = _close_gaps(text, [(*found.span(), "invalid") for found in _MARKS.finditer(text)])
    return unescape(text)


def _close_gaps(source: str, cuts: list[Cut], looks_for_pairs: bool = False) -> str:
    """Join the texts around the cuts, with one space where words meet and none at a line's edge.

    A bullet that has lost all of its line goes too. With `looks_for_pairs`, it raises
    `_MayBeWrapped` at a gap that needs more than that.
    """
    kept = []
    left = None  # the text before the gap that is being closed
    starts_line = True  # whether `left` begins a line
    spaced = False  # whether the gap had white space in it
    position = 0
    size = len(source)
    for start, end, _ in (*cuts, (size, size, "")):
        part = source[position:start]
        position = end
        if left is None:
            left = part
            continue
        right = part.lstrip(" \t")
        if not right and start < size:  # only spaces lie between two cuts, so they are one gap
            spaced = spaced or part != ""
            continue
        text = left.rstrip(" \t")
        if not right or right[0] == "\n":  # the gap ends its line
            if text and text[-1] in _MARKER_ENDS:
                line = text.rfind("\n") + 1
                if (line or starts_line) and RESIDUE.MARKERS.fullmatch(text, line):
                    text = text[:line]
            starts_line = False
        elif looks_for_pairs and (
            text[-1:] + right[0] in _PAIR_EDGES or right.rstrip(_SPACE) in _SEPARATORS
        ):
            raise _MayBeWrapped
        else:
            if text:
                starts_line = text[-1] == "\n"
            if not starts_line:
                spaced = spaced or len(text) < len(left) or len(right) < len(part)
                closes = right[0] in _CLOSING_PUNCTUATION or (
                    part[0] in '*"' and RESIDUE.CLOSING_MARK.match(part)
                )
                if spaced and not closes:
                    text += " "
        kept.append(text)
        left = right
        spaced = False
    return "".join(kept) + (left or "")


class GrowingStory:
    """A story that is cleaned as it arrives in parts, with the same result as `clean_story`.

    It holds back whatever a piece that is removed later might take along. The stream calls
    `add` for each stretch of story, `add_cut` for each removed piece, and `close` at the end, and
    sends on what they return. For speed it may send plain prose itself: it then takes the held
    text with `release_tail`, and reports what it sent with `note_sent`.
    """

    def __init__(self) -> None:
        self._held: list[str] = []
        """The unsettled end of the story, escaped, with a `MARK` for each cut."""
        self._size = self._checked_size = 0
        """The length of `_held` now, and when it was last looked at."""
        self._has_begun = False
        """Whether some story has been cleaned. It may still be held, as a label is."""
        self._has_sent = self._has_cuts = False
        self._unseen: list[str] = []
        """The text that was sent, but that `_wrappers` has not yet been shown."""
        self._label = ""
        """A clean last line that is held back, since it may be a label."""

    @cached_property
    def _wrappers(self) -> Unwrapper:
        return Unwrapper()

    def add_cut(self) -> None:
        """Note that a piece was removed at this point."""
        self._has_cuts = True
        self._held.append(MARK)
        self._size += 1

    def add(self, part: str) -> str:
        """Add a part of the story, and return the clean text that nothing can change any more."""
        if not part:
            return ""
        added = escape(part)
        self._held.append(added)
        self._size += len(added)
        if self._size > len(added) and not part.strip(_SPACE):
            return ""
        if self._checked_size > _ALWAYS_RECHECKED and self._checked_size > self._size * 7 // 8:
            return ""  # looking at a long tail again for every chunk would be quadratic
        text = "".join(self._held)
        cut = self._settled_length(text)
        self._held = [text[cut:]]
        self._size = len(text) - cut
        self._checked_size = self._size
        return self._hold_label(self._label + self._clean(text[:cut])) if cut else ""

    def close(self) -> str:
        """End the story, and return the rest of its clean text."""
        text = (self._label + self._clean("".join(self._held))).rstrip(_SPACE)
        is_whole_line = "\n" in text or not self._has_sent
        return _drop_label(text) if self._has_cuts and is_whole_line else text

    def _hold_label(self, text: str) -> str:
        """The clean text to send now. A last line that may be a label waits for more story."""
        line = text.rfind("\n") + 1
        is_whole_line = line or not self._has_sent
        may_be_label = is_whole_line and prefixes_of(RESIDUE.LABEL).may_grow(text, line)
        sent = text[:line].rstrip(_SPACE) if may_be_label else text
        self._label = text[len(sent) :]
        if sent:
            self._has_sent = True
        return sent

    def release_tail(self) -> str | None:
        """Give up the held text if it is only a space or punctuation after prose; else `None`."""
        if not self._has_sent or self._label or len(self._held) != 1:
            return None
        if not RESIDUE.PROSE_TAIL.fullmatch(self._held[0]):
            return None
        self._size = self._checked_size = 0
        return self._held.pop()

    def note_sent(self, prose: str) -> None:
        """Note prose that the caller has sent, since it may leave a Markdown span open."""
        self._unseen += _LEAD, prose

    def _settled_length(self, text: str) -> int:
        """How much of the held text no later piece could take along."""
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
        """Clean a settled stretch, as it would be cleaned after the story that came before it."""
        lead = _LEAD if self._has_begun else ""
        self._has_begun = True
        text = lead + text.replace("\r\n", "\n")
        if may_wrap(text):
            self._wrappers.unwrap("".join(self._unseen))
            self._unseen = []
            text = self._wrappers.unwrap(text)
        else:
            self._unseen.append(text)  # what it leaves open matters only once a piece is wrapped
        text = _close_marked_gaps(text)[len(lead) :]
        return _limit_breaks(text if lead else text.lstrip(_SPACE))
