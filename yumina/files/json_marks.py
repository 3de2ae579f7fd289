"""Finding the one mark (a bracket, quote, comma or colon) that JSON lacks or has too many of.

A decoder fails where the text stops making sense, which may be far from the mark. So each likely
edit is tried, and an edit is offered only if it makes the whole file valid. Among brackets, the
edit must also fit the indentation better than any other. `json_recovery.py` calls this.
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
"""How far before a sign of trouble a bracket is sought."""
_CHARACTERS_BACK = 60
"""How far before the decoder's error a quote is sought."""
_MOST_AROUND = 12
"""How many enclosing containers, commas in each, and equivalent edits are tried."""
_MOST_WORK = 2 << 20
"""How many characters may be laid out to compare the edits that are valid."""

_Token = re.Match[str]
"""A match of `LAID_OUT_TOKEN`. Its group `margin` is the indentation, if it starts a line."""


def find_lost_mark(source: str) -> Diagnostic | None:
    """The fault of a text that is JSON but for one mark, or `None` if it has no such fault."""
    if len(source) > _LONGEST_FILE:
        return None
    error = _error_in(source)
    if error is None:
        return None
    if _JSON.SOUND_TOKENS.fullmatch(source):
        # The strings are all whole, so the brackets outside them can be counted.
        bare = _JSON.STRING.sub("", source)
        for opener, closer in _CLOSER_OF.items():
            if surplus := bare.count(opener) - bare.count(closer):
                return _unpaired_bracket(source, error, opener if surplus > 0 else closer)
    for edit in _other_marks(source, error):
        if _error_in(apply_edits(source, [edit])) is None:
            return _fault_of(edit, source)
    return None


def _error_in(source: str) -> int | None:
    """The offset at which the decoder fails, or `None` if the text is valid JSON."""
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
    """How some tokens are nested and indented. Each number is the index of a token."""

    misplaced: list[int]
    """The tokens that start a line at an indentation which their depth does not explain."""
    unclosed: list[int]
    """The opening brackets that are still open after the last token, outermost first."""
    last_closed: int | None
    """The opener of the container that was closed last."""
    commas: dict[int, list[int]]
    """The commas of each container, by its opener."""


def _layout_of(tokens: list[_Token]) -> _Layout:
    misplaced: list[int] = []
    unclosed: list[int] = []
    # By opener: the indentation of its own line, and that of its first member to start a line.
    margins: dict[int, int] = {}
    inner_margins: dict[int, int] = {}
    commas = defaultdict[int, list[int]](list)
    margin = 0
    last_closed = None
    for index, token in enumerate(tokens):
        mark = token["token"]
        if token["margin"] is not None:
            margin = len(token["margin"])
            if unclosed and mark in _OPENER_OF:
                is_misplaced = margin != margins[unclosed[-1]]
            elif unclosed:
                inner_margin = inner_margins.setdefault(unclosed[-1], margin)
                is_misplaced = margin != inner_margin or margin <= margins[unclosed[-1]]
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
    """The diagnostic for a text in which the bracket `surplus` outnumbers its partner."""
    tokens = _tokens_of(source)
    # Both are indexes of tokens: where the decoder failed, and where things first look wrong.
    failed = sum(1 for token in tokens if token.end() <= error)
    misplaced = _layout_of(tokens[: failed + 1]).misplaced
    first_trouble = misplaced[0] if misplaced else failed
    candidates = sorted(_candidates(tokens, first_trouble, failed), reverse=True)
    edits = (edit for index in candidates for edit in _bracket_edits(tokens, index, surplus))
    if best := _best_of(source, edits):
        return _fault_of(best, source)
    message = phrase(
        "`{mark}` is missing before this place, or there is one `{other}` too many",
        mark=_PARTNERS[surplus],
        other=surplus,
    )
    end = tokens[-1].end()
    place = tokens[first_trouble].span("token") if first_trouble < len(tokens) else (end, end)
    return Diagnostic(codes.INVALID_JSON, message, Span(*place))


def _candidates(tokens: list[_Token], first_trouble: int, failed: int) -> set[int]:
    """The indexes of the tokens where a bracket may be lost or extra.

    They are the tokens just before the first sign of trouble and before the error, and those
    between the members of the containers around the error, however long these are.
    """
    candidates = {0}
    for end in (first_trouble, failed):
        candidates.update(range(max(end - _TOKENS_BACK, 0), end + 1))
    layout = _layout_of(tokens[:failed])
    for opener in (*layout.unclosed[-_MOST_AROUND:], layout.last_closed):
        if opener is not None:
            commas = layout.commas[opener][-_MOST_AROUND:]
            candidates.update((opener, *commas), (comma - 1 for comma in commas))
    return candidates


def _bracket_edits(tokens: list[_Token], index: int, surplus: str) -> Iterator[TextEdit]:
    """The edits at a token that would balance `surplus`: inserting its partner, or deleting it."""
    place = tokens[index - 1].end() if index else 0
    source = tokens[0].string
    if gap := _JSON.GAP.match(source, place):
        place = gap.end()
    elif surplus in _OPENER_OF and index < len(tokens):
        place = tokens[index].start("token")
    yield TextEdit(Span(place, place), _PARTNERS[surplus])
    if index < len(tokens) and tokens[index]["token"] == surplus:
        yield TextEdit(Span(*tokens[index].span("token")), "")


def _best_of(source: str, edits: Iterator[TextEdit]) -> TextEdit | None:
    """Of the edits that make valid JSON, the one that fits the text better than any other."""
    # Edits whose results differ only in white space mean the same, and do not compete.
    by_meaning = defaultdict[str, list[TextEdit]](list)
    for edit in edits:
        if _error_in(text := apply_edits(source, [edit])) is None:
            by_meaning["".join(text.split())].append(edit)
            if len(by_meaning) > 1 and len(by_meaning) * len(source) > _MOST_WORK:
                return None
    ranked = sorted(
        min((_penalty(source, edit), edit) for edit in alike[:_MOST_AROUND])
        for alike in by_meaning.values()
    )
    if not ranked:
        return None
    (lowest_penalty, best), *others = ranked
    is_tied = any(penalty == lowest_penalty for penalty, _ in others)
    return None if is_tied else best


def _penalty(source: str, edit: TextEdit) -> tuple[int, ...]:
    """Counts of what is odd in the text after an edit, weightiest first. The lowest is best."""
    text = apply_edits(source, [edit])
    repeated_keys = 0

    def count_repeats(pairs: list[tuple[str, object]]) -> None:
        nonlocal repeated_keys
        repeated_keys += len(pairs) - len(dict(pairs))

    json.loads(text.replace("\ufeff", " ", 1), object_pairs_hook=count_repeats)
    tokens = _tokens_of(text)
    marks = [token["token"] for token in tokens]
    lists_in_lists = list(pairwise(marks)).count(("[", "["))
    gaps = sum(1 for token in tokens if _JSON.GAP.match(text, token.end()))
    return repeated_keys, len(_layout_of(tokens).misplaced), gaps, lists_in_lists
