"""Compiling the regexes that authors write, for a `Clock` to search with.

The `regex` package unrolls repeats when it compiles, so a short pattern can cost any amount of time
and memory. Each pattern is therefore measured first, and refused if it is too large.
"""

import re
from itertools import starmap
from typing import Any, NamedTuple

from yumina.match.javascript import (
    JAVASCRIPT,
    Translation,
    has_code_points,
    to_code_units,
    translate,
    translate_escapes,
)
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_deep
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span
from yumina.syntax.terminals import Terminals

_REGEXES = Terminals("patterns/regexes")
_UNCLOSED, _UNOPENED = "missing )", "unbalanced parenthesis"  # as the `regex` package says it


class Regex(NamedTuple):
    """A compiled `pattern`, and its size in `atoms`, which counts against its file's limit."""

    pattern: Any
    atoms: int


def compile_regex(source: str, case_sensitive: bool) -> Regex:
    """Compile an injection's condition. Raises `YuminaError`.

    The syntax is the `regex` package's, with JavaScript's own escapes allowed too.
    """
    _check_length(source)
    if not JAVASCRIPT.OWN_ESCAPE.search(source):
        return _compile(source, case_sensitive)
    return _compile_translation(translate_escapes(source), source, case_sensitive)


def compile_javascript(source: str, flags: str, case_sensitive: bool = False) -> Regex:
    """Compile the JavaScript regex `/source/flags`, such as a keyword. Raises `YuminaError`."""
    _check_length(source)
    regex = _compile_translation(translate(source, flags), source, case_sensitive)
    return regex if has_code_points(flags) else regex._replace(pattern=_InCodeUnits(regex.pattern))


def compile_pattern(source: str) -> Regex:
    """Compile a reply rule's pattern, as case-sensitive JavaScript. Raises `YuminaError`."""
    _check_length(source)
    return _compile_translation(translate(source, "u"), source, case_sensitive=True)


def too_many_atoms() -> str:
    """The message for a file whose regexes together pass the limit on atoms."""
    limit = limits.LIBRARY_REGEX_ATOMS
    return phrase(
        "unrolled, this file's regexes have more than {limit:,} atoms in all", limit=limit
    )


class _InCodeUnits(NamedTuple):
    """A pattern that searches its text as UTF-16 code units, as one with no `u` flag does."""

    pattern: Any

    def search(self, text: str, *options: object) -> Any:
        return self.pattern.search(to_code_units(text), *options)


def _check_length(source: str) -> None:
    if len(source) > limits.REGEX_LENGTH:
        message = phrase("a regex may have at most {limit:,} characters", limit=limits.REGEX_LENGTH)
        raise _limit_error(message, Span(limits.REGEX_LENGTH, len(source)), source)


def _compile_translation(translation: Translation, source: str, case_sensitive: bool) -> Regex:
    """Compile a translated pattern, with any diagnostics moved to their places in `source`."""
    try:
        return _compile(translation.pattern, case_sensitive)
    except YuminaError as error:
        moved = [found.moved(translation.original) for found in error.diagnostics]
        raise YuminaError(moved, source) from None


def _compile(source: str, case_sensitive: bool) -> Regex:
    import regex  # late, since the import is slow

    atoms = _count_atoms(source)
    flags = 0 if case_sensitive else regex.IGNORECASE
    try:
        pattern = regex.compile(source, flags, cache_pattern=False)
    except Exception as error:  # the package raises several kinds for a bad pattern
        position = getattr(error, "pos", None)
        start = min(position or 0, len(source) - 1)
        span = Span(0, len(source)) if position is None else Span(start, start + 1)
        reason = getattr(error, "msg", str(error))
        faults = _unpaired(source)
        if not faults or reason not in (_UNCLOSED, _UNOPENED):  # else `faults` says it better
            faults = {span: reason} | faults
        raise YuminaError(starmap(_invalid, sorted(faults.items())), source) from None
    return Regex(pattern, atoms)


def _invalid(span: Span, reason: str) -> Diagnostic:
    message = phrase("this regex does not compile: {reason}", reason=reason)
    return Diagnostic(codes.INVALID_REGEX, message, span)


def _unpaired(source: str) -> dict[Span, str]:
    """Every parenthesis that has no partner. The `regex` package stops at its first fault."""
    opened = []
    unopened = {}
    for piece in _REGEXES.PIECE.finditer(source):
        span = Span(piece.start(), piece.start() + 1)
        if piece.lastgroup == "open":
            opened.append(span)
        elif piece.lastgroup == "close" and opened:
            opened.pop()
        elif piece.lastgroup == "close":
            unopened[span] = _UNOPENED
    return unopened | dict.fromkeys(opened, _UNCLOSED)


def _limit_error(message: str, span: Span, source: str) -> YuminaError:
    return YuminaError([Diagnostic(codes.LIMIT_EXCEEDED, message, span)], source)


def _count_atoms(source: str) -> int:
    """The atoms of a pattern once its repeats are unrolled, which is what compiling costs."""
    totals = [0]  # the atoms so far at the top level, and in each open group
    last = 0  # the atoms of the item that a repeat would apply to
    sets_nest = _REGEXES.NESTED_SETS_FLAG.search(source) is not None
    for piece in _REGEXES.PIECE.finditer(source):
        kind, span = piece.lastgroup, Span(*piece.span())
        # Where the end of a piece cannot be told, the worst is assumed of all that follows.
        is_ambiguous = _REGEXES.DOUBTFUL.match(source, span.start) is not None
        if sets_nest and kind == "set" and "[" in piece[0][1:]:
            is_ambiguous = True
        if is_ambiguous or kind in ("neutral", "open"):
            # The `x` flag changes how the rest is read, which would defeat this count.
            end = len(source) if is_ambiguous else span.end
            if _REGEXES.VERBOSE_FLAG.search(source, span.start, end):
                raise _limit_error(phrase("a regex may not use the `x` flag"), span, source)
        if is_ambiguous:
            totals = [_worst_case_atoms(sum(totals), source[span.start :])]
        elif kind == "open":
            totals.append(0)
            if len(totals) > limits.NESTING + 1:
                raise YuminaError([too_deep(span)], source)
        elif kind == "close" and len(totals) > 1:
            last = max(totals.pop(), 1)
            totals[-1] += last
        elif kind == "repeat":
            totals[-1] += last * (_copies(piece) - 1)
            last *= _copies(piece)
        elif kind != "neutral" and piece[0] != "|":
            totals[-1] += 1
            last = 1
        if sum(totals) > limits.REGEX_ATOMS:
            message = phrase(
                "unrolled, this regex has more than {limit:,} atoms", limit=limits.REGEX_ATOMS
            )
            raise _limit_error(message, span, source)
        if is_ambiguous:
            break
    return sum(totals)


def _copies(repeat: re.Match[str]) -> int:
    """How many copies of its body a repeat unrolls to: its minimum, plus one if it can go on."""
    if repeat[0][0] != "{":
        return 2 if repeat[0][0] == "+" else 1
    least = int(repeat["least"] or 0)
    goes_on = repeat["comma"] is not None and repeat["most"] != repeat["least"]
    return least + 1 if goes_on else max(least, 1)


def _worst_case_atoms(atoms: int, rest: str) -> int:
    """A bound on the atoms of a pattern that has `atoms` so far, and whose `rest` is ambiguous.

    Each counted repeat, and each repeat of a group, is taken to cover everything before it.
    """
    for position in range(len(rest)):
        repeat = _REGEXES.REPEAT.match(rest, position)
        if repeat and (rest[position - 1] == ")" or rest[position] == "{"):
            atoms *= _copies(repeat)
        else:
            atoms += 1
        atoms = min(atoms, limits.REGEX_ATOMS + 1)
    return atoms
