"""Removing code fences, Markdown spans and pairs of brackets that held only removed pieces.

`story` calls these passes. They see the story as one string, in which `MARK` stands for each
removed piece.
"""

import re

from yumina.reply.grammars import RESIDUE

MARK = "\0"


def escape(story: str) -> str:
    """Spell the story's own NULs in another way, so that none is taken for a `MARK`."""
    return story.replace("\1", "\1\3").replace(MARK, "\1\2")


def unescape(text: str) -> str:
    """Undo `escape`."""
    return text.replace("\1\2", MARK).replace("\1\3", "\1") if "\1" in text else text


def may_wrap(text: str) -> bool:
    """A quick test of whether `Unwrapper` could find anything to remove in a marked text."""
    return MARK in text and ("``" in text or RESIDUE.WRAPPER_END.search(text) is not None)


class _Spans:
    """The pass for one kind of inline span, such as bold or code.

    It knows whether a span is `open`, so that `**a** [x: 1] **b**` keeps its middle stars.
    """

    def __init__(self, delimiters: re.Pattern[str]) -> None:
        self._delimiters = delimiters
        self.open: str | None = None

    def unwrap(self, text: str) -> str:
        """The text with a `MARK` in place of each span that holds only marks."""
        kept: list[str] = []
        copied = 0
        for found in self._delimiters.finditer(text):
            run, start = found[0], found.start()
            if start < copied:
                continue
            # Stars or tildes that touch a word on one side only say for themselves what they do.
            is_emphasis = run[0] in "*~"
            after_space = is_emphasis and not text[start - 1 : start].strip()
            before_space = is_emphasis and not text[found.end() : found.end() + 1].strip()
            may_open = self.open is None or (after_space and not before_space)
            if run[0] == "\n" or (before_space and not after_space):
                self.open = None
            elif may_open and (empty := RESIDUE.EMPTY_SPAN.match(text, start)):
                kept += text[copied:start], MARK
                copied = empty.end()
                self.open = None
            elif may_open and not before_space and not run.startswith("```"):
                self.open = run
            elif run == self.open or (is_emphasis and not before_space):
                self.open = None
        return "".join(kept) + text[copied:]


class _Fences:
    """The pass for code fences. It remembers the character of the fence that is open."""

    def __init__(self) -> None:
        self._open: str | None = None

    def unwrap(self, text: str) -> str:
        """The text with a `MARK` in place of each fenced block that holds only marks."""
        kept: list[str] = []
        copied = 0
        for found in RESIDUE.FENCE_RUN.finditer(text):
            run, start = found["run"], found.start("run")
            if found.end() <= copied or 0 <= start < copied:
                continue
            if run is None:  # backticks in the middle of a line can only close a fence
                if self._open == "`":
                    self._open = None
            elif run[0] == self._open and found["bare"] is not None:
                self._open = None
            elif self._open in (None, run[0]):
                empty = RESIDUE.EMPTY_FENCE.match(text, start)
                self._open = None if empty else run[0]
                if empty:
                    kept += text[copied:start], MARK
                    copied = empty.end()
        return "".join(kept) + text[copied:]


def _drop_pairs(text: str) -> str:
    """Remove the commas between marks in a row, and then the brackets around only marks."""
    return RESIDUE.EMPTIED.sub(MARK, RESIDUE.ROW.sub(_without_separators, text))


def _without_separators(row: re.Match[str]) -> str:
    if row["end"] is None:  # story follows the row, so its separators are the story's
        return row[0]
    separators = RESIDUE.spell("SEPARATORS")
    return "".join(character for character in row[0] if character not in separators)


class Unwrapper:
    """All of the passes, innermost first. They remember what is open, for a story in parts."""

    def __init__(self) -> None:
        runs = (RESIDUE.TICKS, RESIDUE.STARS, RESIDUE.STAR, RESIDUE.TILDES, RESIDUE.TICKS)
        self._spans = tuple(map(_Spans, runs))
        self._fences = _Fences()

    def unwrap(self, text: str) -> str:
        """The text without the brackets, spans and fences that hold only marks."""
        text = _drop_pairs(text)
        for spans, character in zip(self._spans, "`**~`", strict=True):
            if spans.open is not None or character in text:
                text = spans.unwrap(text)
        text = _drop_pairs(text)
        return self._fences.unwrap(text) if "```" in text or "~~~" in text else text
