"""Removing code fences, spans and pairs of brackets that held nothing but removed pieces.

The passes here see the story as one string, in which `MARK` stands for each removed piece.
"""

import re

from yumina.reply.grammars import RESIDUE

MARK = "\0"


def escape(story: str) -> str:
    """So that a NUL of the story's own stays text."""
    return story.replace("\1", "\1\3").replace(MARK, "\1\2")


def unescape(text: str) -> str:
    return text.replace("\1\2", MARK).replace("\1\3", "\1") if "\1" in text else text


def may_wrap(text: str) -> bool:
    return MARK in text and ("``" in text or RESIDUE.WRAPPER_END.search(text) is not None)


class _Spans:
    """Knows whether a span is open, so that `**a** [x: 1] **b**` keeps its middle stars."""

    def __init__(self, delimiters: re.Pattern[str]) -> None:
        self._delimiters = delimiters
        self.open: str | None = None

    def unwrap(self, text: str) -> str:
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
                copied, self.open = empty.end(), None
            elif may_open and not before_space and not run.startswith("```"):
                self.open = run
            elif run == self.open or (is_emphasis and not before_space):
                self.open = None
        return "".join(kept) + text[copied:]


class _Fences:
    def __init__(self) -> None:
        self._open: str | None = None

    def unwrap(self, text: str) -> str:
        kept: list[str] = []
        copied = 0
        for found in RESIDUE.FENCE_RUN.finditer(text):
            run, start = found["run"], found.start("run")
            if found.end() <= copied or 0 <= start < copied:
                continue
            if run is None:
                self._open = None if self._open == "`" else self._open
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
    return RESIDUE.EMPTIED.sub(MARK, RESIDUE.ROW.sub(_without_separators, text))


def _without_separators(row: re.Match[str]) -> str:
    separators = RESIDUE.spell("SEPARATORS")
    return row[0] if row["end"] is None else "".join(c for c in row[0] if c not in separators)


class Unwrapper:
    """The passes, innermost first. They remember what is open, for a story that comes in parts."""

    def __init__(self) -> None:
        runs = (RESIDUE.TICKS, RESIDUE.STARS, RESIDUE.STAR, RESIDUE.TILDES, RESIDUE.TICKS)
        self._spans = tuple(map(_Spans, runs))
        self._fences = _Fences()

    def unwrap(self, text: str) -> str:
        text = _drop_pairs(text)
        for spans, character in zip(self._spans, "`**~`", strict=True):
            if spans.open is not None or character in text:
                text = spans.unwrap(text)
        text = _drop_pairs(text)
        return self._fences.unwrap(text) if "```" in text or "~~~" in text else text
