"""Finding the one bracket, quote, comma or colon that a JSON file lacks or has too many of.

A decoder fails where the text stops making sense, which may be far from the mark. So each likely
edit is tried. One is offered only if it makes the whole file valid, and no other does as well.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span, TextEdit, apply_edits
from yumina.syntax.terminals import Terminals

_JSON = Terminals("patterns/json")
_CLOSER_OF = {"{": "}", "[": "]"}
_OPENER_OF = {"}": "{", "]": "["}
_PARTNERS = _CLOSER_OF | _OPENER_OF
_LONGEST_FILE = 1 << 20
_TOKENS_BACK = 40
_CHARACTERS_BACK = 60
_MOST_AROUND = 12
_MOST_WORK = 2 << 20
"""How many characters may be laid out to compare the edits that are valid."""

_Token = re.Match[str]


def find_lost_mark(source: str) -> Diagnostic | None:
    """The fault of a text that is JSON but for one mark, or `None` if it has no such fault."""
    error = _error_in(source) if len(source) <= _LONGEST_FILE else None
    if error is None:
        return None
    if _JSON.SOUND_TOKENS.fullmatch(source):
        bare = _JSON.STRING.sub("", source)
        for opener, closer in _CLOSER_OF.items():
            if surplus := bare.count(opener) - bare.count(closer):
                return _unpaired_bracket(source, error, opener if surplus > 0 else closer)
    for edit in _other_marks(source, error):
        if _error_in(apply_edits(source, [edit])) is None:
            return _fault_of(edit, source)
    return None


def _error_in(source: str) -> int | None:
    """Where the decoder fails, if it does."""
    try:
        json.loads(source.replace("\ufeff", " ", 1))
    except json.JSONDecodeError as error:
        return error.pos
    except (ValueError, RecursionError):
        return 0
    return None


def _fault_of(edit: TextEdit, source: str) -> Diagnostic:
    if edit.text:
        message = phrase("`{mark}` is missing here", mark=edit.text)
    else:
        message = phrase("this `{mark}` is one too many", mark=source[edit.span.start])
    return Diagnostic(codes.INVALID_JSON, message, edit.span, fix=edit.text)


def _other_marks(source: str, error: int) -> Iterator[TextEdit]:
    """Insertions of a comma, a colon or a quote near an error, nearest first."""
    after_last = len(source[:error].rstrip())
    for mark in ",:":
        yield TextEdit(Span(after_last, after_last), mark)
    for edge in (_JSON.STRING_END, _JSON.STRING_START):
        found = edge.finditer(source, max(error - _CHARACTERS_BACK, 0), error + _CHARACTERS_BACK)
        for place in reversed([each.start() for each in found if each.start() <= error]):
            yield TextEdit(Span(place, place), '"')


class _Layout(NamedTuple):
    """What a walk over some tokens has found. Each number is the index of a token."""

    misplaced: list[int]
    """The tokens that start a line at an indentation which their depth does not explain."""
    unclosed: list[int]
    last_closed: int | None
    """The opener of the container that was closed last."""
    commas: dict[int, list[int]]
    """By the opener of their container."""


def _walk(tokens: list[_Token]) -> _Layout:
    misplaced: list[int] = []
    unclosed: list[int] = []
    margins: dict[int, int] = {}  # of the line that has an opener
    inner_margins: dict[int, int] = {}  # of the first of its members to start a line
    commas = defaultdict[int, list[int]](list)
    margin, last_closed = 0, None
    for index, token in enumerate(tokens):
        mark = token["token"]
        if token["margin"] is not None:
            margin = len(token["margin"])
            if unclosed and mark in _OPENER_OF:
                is_misplaced = margin != margins[unclosed[-1]]
            elif unclosed:
                is_misplaced = margin != inner_margins.setdefault(unclosed[-1], margin)
                is_misplaced = is_misplaced or margin <= margins[unclosed[-1]]
            else:
                is_misplaced = False
            if is_misplaced:
                misplaced.append(index)
        if mark in _CLOSER_OF:
            unclosed.append(index)
            margins[index] = margin
        elif mark in _OPENER_OF and unclosed:
            last_closed = unclosed.pop()
        elif mark == "," and unclosed:
            commas[unclosed[-1]].append(index)
    return _Layout(misplaced, unclosed, last_closed, commas)


def _tokens_of(source: str) -> list[_Token]:
    return list(_JSON.LAID_OUT_TOKEN.finditer(source.rstrip()))


def _unpaired_bracket(source: str, error: int, surplus: str) -> Diagnostic:
    """`surplus` is the kind of bracket that outnumbers its partner."""
    tokens = _tokens_of(source)
    failed = sum(token.end() <= error for token in tokens)
    first_odd = min([*_walk(tokens[: failed + 1]).misplaced[:1], failed])
    suspects = sorted(_suspects(tokens, first_odd, failed), reverse=True)
    edits = (edit for index in suspects for edit in _bracket_edits(tokens, index, surplus))
    if best := _best_of(source, edits):
        return _fault_of(best, source)
    message = phrase(
        "`{mark}` is missing before this place, or there is one `{other}` too many",
        mark=_PARTNERS[surplus],
        other=surplus,
    )
    end = tokens[-1].end()
    place = tokens[first_odd].span("token") if first_odd < len(tokens) else (end, end)
    return Diagnostic(codes.INVALID_JSON, message, Span(*place))


def _suspects(tokens: list[_Token], first_odd: int, failed: int) -> set[int]:
    """The tokens where a bracket may be lost or extra.

    They are those just before the first sign of trouble, and those between the members of the
    containers around the error, however long these are.
    """
    suspects = {0}
    for end in (first_odd, failed):
        suspects.update(range(max(end - _TOKENS_BACK, 0), end + 1))
    layout = _walk(tokens[:failed])
    for opener in (*layout.unclosed[-_MOST_AROUND:], layout.last_closed):
        if opener is not None:
            commas = layout.commas[opener][-_MOST_AROUND:]
            suspects.update((opener, *commas), (comma - 1 for comma in commas))
    return suspects


def _bracket_edits(tokens: list[_Token], index: int, surplus: str) -> Iterator[TextEdit]:
    """Removing a token if it is a `surplus` bracket, and putting the partner before it."""
    place = tokens[index - 1].end() if index else 0
    if gap := _JSON.GAP.match(tokens[0].string, place):
        place = gap.end()
    elif surplus in _OPENER_OF and index < len(tokens):
        place = tokens[index].start("token")
    yield TextEdit(Span(place, place), _PARTNERS[surplus])
    if index < len(tokens) and tokens[index]["token"] == surplus:
        yield TextEdit(Span(*tokens[index].span("token")), "")


def _best_of(source: str, edits: Iterator[TextEdit]) -> TextEdit | None:
    """Of the edits that make valid JSON, the one that fits the text better than any other."""
    by_meaning = defaultdict[str, list[TextEdit]](list)
    for edit in edits:
        if _error_in(text := apply_edits(source, [edit])) is None:
            by_meaning["".join(text.split())].append(edit)
            if len(by_meaning) > 1 and len(by_meaning) * len(source) > _MOST_WORK:
                return None
    ranked = sorted(
        min((_oddness(source, edit), edit) for edit in alike[:_MOST_AROUND])
        for alike in by_meaning.values()
    )
    is_tied = len(ranked) > 1 and ranked[0][0] == ranked[1][0]
    return ranked[0][1] if ranked and not is_tied else None


def _oddness(source: str, edit: TextEdit) -> tuple[int, ...]:
    """What speaks against an edit, weightiest first."""
    text, repeated_keys = apply_edits(source, [edit]), 0

    def count_repeats(pairs: list[tuple[str, object]]) -> None:
        nonlocal repeated_keys
        repeated_keys += len(pairs) - len(dict(pairs))

    json.loads(text.replace("\ufeff", " ", 1), object_pairs_hook=count_repeats)
    tokens = _tokens_of(text)
    marks = [token["token"] for token in tokens]
    lists_in_lists = sum(pair == ("[", "[") for pair in pairwise(marks))
    gaps = sum(_JSON.GAP.match(text, token.end()) is not None for token in tokens)
    return repeated_keys, len(_walk(tokens).misplaced), gaps, lists_in_lists
