"""Warnings for near misses: text that looks like a write, but stays in the story.

`parse` runs `with_near_misses` on the story once the readers are done, so that a write in a form
which no reader knows is not lost in silence. The warnings are all `possible-directive`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from yumina.files.values import Missing
from yumina.reply.cursor import SegmentKind
from yumina.reply.grammars import BRACKETS, TEXTS
from yumina.reply.names import Head, Vocabulary
from yumina.reply.nodes import Unquoted
from yumina.state.effects import Effect, Write
from yumina.state.paths import Path
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span, merged, overlaps
from yumina.syntax.suggestions import did_you_mean

_REACH = 60
"""How far to each side of a bare `-5` to look for a variable's name."""
_LONGEST_CHANGE = 16

Stretch = tuple[int, str, SegmentKind]
"""Story or an echoed block: its offset, its text and which it is."""

_NearMiss = tuple[int, int, Diagnostic | list[str]]
"""A near miss's start and end, and its warning or the ids of the variables it seems to write."""


def with_near_misses(
    faults: Sequence[Diagnostic],
    stretches: Sequence[Stretch],
    effects: Sequence[Effect],
    vocabulary: Vocabulary,
    has_bare_lines: bool,
    has_members: bool,
) -> list[Diagnostic]:
    """The faults, and a warning for each near miss in the stretches, in text order.

    Writes with no brackets are looked for only if the reply has nothing else, or `has_bare_lines`.
    The members of a JSON object are looked for only if it `has_members`.
    """
    found = sorted(faults, key=start_of)
    if vocabulary.names is not None:
        is_blank = not (effects or faults)
        if near_misses := sorted(_bracketed(stretches, vocabulary), key=itemgetter(0)):
            found = _with_warnings(found, near_misses, effects)
            is_blank = False
        if is_blank or has_bare_lines:
            found = _with_warnings(found, _unbracketed(stretches, vocabulary), effects)
    return _with_unread_objects(found, stretches) if has_members else found


def _with_unread_objects(
    faults: list[Diagnostic], stretches: Iterable[Stretch]
) -> list[Diagnostic]:
    """Add a warning for each stretch of story that holds a member of a reply's JSON object."""
    warned = merged(
        fault.span
        for fault in faults
        if fault.span and fault.code == codes.POSSIBLE_DIRECTIVE and fault.severity == "warning"
    )
    found = list(faults)
    for offset, text, kind in stretches:
        member = BRACKETS.REPLY_MEMBER.search(text)
        if member is None or kind != "story":
            continue
        span = Span(offset + member.start(), offset + max(member.end(), text.rfind("}") + 1))
        if not overlaps(warned, span):
            message = phrase("this looks like a reply's JSON object, but it stays in the story")
            advice = phrase("such an object is read only at the start of a reply")
            found.append(Diagnostic(codes.POSSIBLE_DIRECTIVE, message, span, "warning", advice))
    return sorted(found, key=start_of)


def ends_in_a_change(story: str) -> bool:
    """Whether the story ends in something like `-5`, so that a write may have lost its brackets."""
    return BRACKETS.LAST_CHANGE.search(story, len(story) - _LONGEST_CHANGE) is not None


def _with_warnings(
    faults: list[Diagnostic], near_misses: Iterable[_NearMiss], effects: Sequence[Effect]
) -> list[Diagnostic]:
    """Add the near misses' warnings to the sorted faults.

    A near miss gets none if it holds a fault already, or if the reply also writes its variables.
    """
    written = {effect.path[0] for effect in effects if isinstance(effect, Write)}
    reported = list(map(start_of, faults))
    found = list(faults)
    covered = 0
    for start, end, finding in near_misses:
        if start < covered:
            continue
        if bisect_left(reported, start) < bisect_left(reported, end):  # a fault starts inside it
            continue
        if isinstance(finding, Diagnostic):
            found.append(finding)
        elif id := next((id for id in finding if id not in written), None):
            found.append(possible_write(id, Span(start, end)))
        covered = end
    return sorted(found, key=start_of)


def start_of(fault: Diagnostic) -> int:
    """Where a fault starts, as a key for sorting. One with no span comes first."""
    return fault.span.start if fault.span else 0


def _bracketed(stretches: Iterable[Stretch], vocabulary: Vocabulary) -> Iterator[_NearMiss]:
    """Each bracket with a misspelt name, or with the variables that it seems to write."""
    match, opening_at = BRACKETS.BRACKET.match, vocabulary.syntax.opening.match
    openers = BRACKETS.spell("OPENERS")
    for offset, text, kind in stretches:
        if kind == "story" and "<" in text:
            yield from _unknown_blocks(text, offset, vocabulary)
        for opener in openers:
            start = text.find(opener)
            while start >= 0 and (bracket := match(text, start)):
                opening = opening_at(text, start)
                typo = None
                if opening and (head := vocabulary.head(opening[1])) and head.misspelt:
                    typo = _misspelling(opening, head, offset, vocabulary)
                finding = typo or vocabulary.mentions.written_in(bracket[0])
                if finding:
                    yield offset + start, offset + bracket.end(), finding
                start = text.find(opener, start + 1)


def _unknown_blocks(text: str, offset: int, vocabulary: Vocabulary) -> Iterator[_NearMiss]:
    """Each element of an unknown name that holds JSON with a variable as a key or a pointer."""
    for block in BRACKETS.UNKNOWN_BLOCK.finditer(text):
        names = (each["key"] or each["root"] for each in BRACKETS.JSON_NAME.finditer(block["json"]))
        paths = (vocabulary.resolve((name,)) for name in names)
        if ids := [path[0] for path in paths if vocabulary.declares(path)]:
            yield offset + block.start(), offset + block.end(), ids


def _unbracketed(stretches: Iterable[Stretch], vocabulary: Vocabulary) -> Iterator[_NearMiss]:
    """Each line that seems to write a variable in a form of its own, such as `(hp: -5)`."""
    for offset, text, kind in stretches:
        if kind != "story":
            continue
        end = 0
        for at in sorted(_bare_actions(text)):
            if at < end:
                continue
            before = text[max(at - _REACH, end) : at].rpartition("\n")[2].lstrip()
            line = (before + text[at : at + _REACH].partition("\n")[0]).rstrip()
            if not BRACKETS.CHOICE.match(line) and (ids := vocabulary.mentions.written_in(line)):
                end = at - len(before) + len(line)
                yield offset + end - len(line), offset + end, ids


def _bare_actions(text: str) -> Iterator[int]:
    """The offset of each sign or colon that may start a change. `find` is quicker than a regex."""
    for mark in BRACKETS.spell("BARE_MARKS"):
        at = text.find(mark)
        while at >= 0:
            if BRACKETS.BARE_ACTION.match(text, at):
                yield at
            at = text.find(mark, at + 1)


def _misspelling(
    opening: re.Match[str], head: Head, offset: int, vocabulary: Vocabulary
) -> Diagnostic | None:
    """The warning for a head that is one typo from a variable's name.

    There is none if plain text follows the head, since it is then more likely another word.
    """
    literal = vocabulary.syntax.grammar.first_choice("first_action", TEXTS).next_token
    if not literal.match(opening.string, opening.end()):
        return None
    path = head.node(offset + opening.start(1))
    message = phrase(
        "`{name}` is not a variable, so this stays in the story", name=excerpt(head.root)
    )
    span, advice = Span(path.start, path.root_end), did_you_mean(head.misspelt)
    return Diagnostic(codes.POSSIBLE_DIRECTIVE, message, span, "warning", advice, fix=head.misspelt)


def possible_write(path: str, span: Span) -> Diagnostic:
    """The warning for text that looks like a write to `path`, but was not applied."""
    path = excerpt(path)
    message = phrase("this looks like a write to `{path}`, but was not applied", path=path)
    advice = phrase("a directive is written `[{path}: operation value]`", path=path)
    return Diagnostic(codes.POSSIBLE_DIRECTIVE, message, span, "warning", advice)


def lint_unquoted(
    text: Unquoted, path: Path, is_item: bool, vocabulary: Vocabulary
) -> Diagnostic | None:
    """A warning for an unquoted operand that is stored as text, but was likely meant otherwise.

    It may look like a change (`plus 5`), hold another write (`the pier / gold: +3`), or be several
    values. `is_item` says that it is pushed onto a list.
    """
    if BRACKETS.LIKE_A_CHANGE.match(text.text) and isinstance(
        vocabulary.default_at(path), str | Missing
    ):
        message = phrase("this looks like a change to the old value, but is stored as text")
        advice = phrase("write `+5` or `-5` for a change, or put the text in quotes")
        return Diagnostic(codes.POSSIBLE_DIRECTIVE, message, text.span, "warning", advice)
    heads = (head for head, _ in vocabulary.later_heads(text.text))
    near = (head.root for head in heads if head.misspelt or (head.tag and not head.tag.opens_reply))
    if names := [*vocabulary.mentions.written_in(text.text), *near]:
        id = names[0]
        message = phrase("no clause starts before `{path}`, so it is a part of the text", path=id)
        advice = phrase("put a comma before a clause, or quotes around the text")
        return Diagnostic(codes.POSSIBLE_DIRECTIVE, message, text.span, "warning", advice)
    if BRACKETS.LIKE_A_FIELD.search(text.text) or (
        is_item and BRACKETS.LIKE_ITEMS.search(text.text)
    ):
        message = phrase("this looks like several values, but is stored as one text")
        advice = phrase("put each value in quotes")
        return Diagnostic(codes.POSSIBLE_DIRECTIVE, message, text.span, "warning", advice)
    return None
