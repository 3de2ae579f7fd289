"""Authors' regexes: measured before they are compiled, and searched against a clock."""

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
    pattern: Any
    atoms: int


def compile_regex(source: str, case_sensitive: bool) -> Regex:
    """An injection's condition. Raises `YuminaError`."""
    _check_length(source)
    if not JAVASCRIPT.OWN_ESCAPE.search(source):
        return _compile(source, case_sensitive)
    return _compile_translation(translate_escapes(source), source, case_sensitive)


def compile_javascript(source: str, flags: str, case_sensitive: bool = False) -> Regex:
    """An entry's keyword. Raises `YuminaError`."""
    _check_length(source)
    regex = _compile_translation(translate(source, flags), source, case_sensitive)
    return regex if has_code_points(flags) else regex._replace(pattern=_InCodeUnits(regex.pattern))


def compile_pattern(source: str) -> Regex:
    """A reply rule's pattern, which tells upper from lower case. Raises `YuminaError`."""
    _check_length(source)
    return _compile_translation(translate(source, "u"), source, case_sensitive=True)


class _InCodeUnits(NamedTuple):
    pattern: Any

    def search(self, text: str, *options: object) -> Any:
        return self.pattern.search(to_code_units(text), *options)


def _check_length(source: str) -> None:
    if len(source) > limits.REGEX_LENGTH:
        message = phrase("a regex may have at most {limit:,} characters", limit=limits.REGEX_LENGTH)
        raise _refuse(message, Span(limits.REGEX_LENGTH, len(source)), source)


def _compile_translation(translation: Translation, source: str, case_sensitive: bool) -> Regex:
    try:
        return _compile(translation.pattern, case_sensitive)
    except YuminaError as error:
        moved = [found.moved(translation.original) for found in error.diagnostics]
        raise YuminaError(moved, source) from None


def _compile(source: str, case_sensitive: bool) -> Regex:
    import regex

    atoms, flags = _measure(source), 0 if case_sensitive else regex.IGNORECASE
    try:
        pattern = regex.compile(source, flags, cache_pattern=False)
    except Exception as error:  # the package raises several kinds for a bad pattern
        position = getattr(error, "pos", None)
        start = min(position or 0, len(source) - 1)
        span = Span(0, len(source)) if position is None else Span(start, start + 1)
        reason = getattr(error, "msg", str(error))
        faults = _unpaired(source)
        if not faults or reason not in (_UNCLOSED, _UNOPENED):
            faults = {span: reason} | faults
        raise YuminaError(starmap(_invalid, sorted(faults.items())), source) from None
    return Regex(pattern, atoms)


def _invalid(span: Span, reason: str) -> Diagnostic:
    message = phrase("this regex does not compile: {reason}", reason=reason)
    return Diagnostic(codes.INVALID_REGEX, message, span)


def _unpaired(source: str) -> dict[Span, str]:
    """Every parenthesis that has no partner. The `regex` package stops at its first fault."""
    opened, unopened = [], {}
    for piece in _REGEXES.PIECE.finditer(source):
        span = Span(piece.start(), piece.start() + 1)
        if piece.lastgroup == "open":
            opened.append(span)
        elif piece.lastgroup == "close" and opened:
            opened.pop()
        elif piece.lastgroup == "close":
            unopened[span] = _UNOPENED
    return unopened | dict.fromkeys(opened, _UNCLOSED)


def _refuse(message: str, span: Span, source: str) -> YuminaError:
    return YuminaError([Diagnostic(codes.LIMIT_EXCEEDED, message, span)], source)


def _measure(source: str) -> int:
    """The atoms of a pattern once its repeats are unrolled, which is what compiling costs."""
    totals, last = [0], 0
    sets_nest = _REGEXES.NESTED_SETS_FLAG.search(source) is not None
    for piece in _REGEXES.PIECE.finditer(source):
        kind, span = piece.lastgroup, Span(*piece.span())
        is_in_doubt = _REGEXES.DOUBTFUL.match(source, span.start) is not None
        is_in_doubt = is_in_doubt or (sets_nest and kind == "set" and "[" in piece[0][1:])
        has_flags = is_in_doubt or kind in ("neutral", "open")
        if has_flags and _REGEXES.VERBOSE_FLAG.search(
            source, span.start, len(source) if is_in_doubt else span.end
        ):
            raise _refuse(phrase("a regex may not use the `x` flag"), span, source)
        if is_in_doubt:
            totals = [_at_worst(sum(totals), source[span.start :])]
        elif kind == "open":
            totals.append(0)
            if len(totals) > limits.NESTING + 1:
                raise YuminaError([too_deep(span)], source)
        elif kind == "close" and len(totals) > 1:
            last = max(totals.pop(), 1)
            totals[-1] += last
        elif kind == "repeat":
            totals[-1] += last * (_times(piece) - 1)
            last *= _times(piece)
        elif kind != "neutral" and piece[0] != "|":
            totals[-1], last = totals[-1] + 1, 1
        if sum(totals) > limits.REGEX_ATOMS:
            message = phrase(
                "unrolled, this regex has more than {limit:,} atoms", limit=limits.REGEX_ATOMS
            )
            raise _refuse(message, span, source)
        if is_in_doubt:
            break
    return sum(totals)


def _times(repeat: re.Match[str]) -> int:
    """A repeat multiplies its body by its minimum, plus one if it can go on."""
    if repeat[0][0] != "{":
        return 2 if repeat[0][0] == "+" else 1
    least = int(repeat["least"] or 0)
    goes_on = repeat["comma"] is not None and repeat["most"] != repeat["least"]
    return max(least + goes_on, 1)


def _at_worst(atoms: int, rest: str) -> int:
    """A bound for a pattern whose structure is in doubt: each repeat covers all before it."""
    for position in range(len(rest)):
        repeat = _REGEXES.REPEAT.match(rest, position)
        is_whole = repeat and (rest[position - 1] == ")" or rest[position] == "{")
        atoms = min(
            atoms * _times(repeat) if repeat and is_whole else atoms + 1, limits.REGEX_ATOMS + 1
        )
    return atoms


def too_many_atoms() -> str:
    limit = limits.LIBRARY_REGEX_ATOMS
    return phrase(
        "unrolled, this file's regexes have more than {limit:,} atoms in all", limit=limit
    )
