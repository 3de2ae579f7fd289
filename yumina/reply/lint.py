"""The net under the readers: a warning for text that stays text, but looks like a write."""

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
_LONGEST_CHANGE = 16

Stretch = tuple[int, str, SegmentKind]
"""Story or an echoed block: its offset, its text and which it is."""

Suspect = tuple[int, int, Diagnostic | list[str]]
"""Where it starts and ends, and its warning or the variables that it seems to write."""


def with_near_misses(
    faults: Sequence[Diagnostic],
    stretches: Sequence[Stretch],
    effects: Sequence[Effect],
    vocabulary: Vocabulary,
    has_bare_lines: bool,
    has_members: bool,
) -> list[Diagnostic]:
    """The faults and these warnings, in text order."""
    found = sorted(faults, key=_start)
    if vocabulary.names is not None:
        is_blank = not (effects or faults)
        if suspects := sorted(_suspects(stretches, vocabulary), key=itemgetter(0)):
            found, is_blank = _with_warnings(found, suspects, effects), False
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
    return sorted(found, key=_start)


def ends_in_a_change(story: str) -> bool:
    """Whether a model that wrote directives may have left the brackets off some."""
    return BRACKETS.LAST_CHANGE.search(story, len(story) - _LONGEST_CHANGE) is not None


def _with_warnings(
    faults: list[Diagnostic], suspects: Iterable[Suspect], effects: Sequence[Effect]
) -> list[Diagnostic]:
    """A suspect passes if it holds a fault already, or the reply also writes its variables."""
    written = {effect.path[0] for effect in effects if isinstance(effect, Write)}
    reported, found, covered = list(map(_start, faults)), list(faults), 0
    for start, end, suspect in suspects:
        if start < covered or bisect_left(reported, start) < bisect_left(reported, end):
            continue
        if isinstance(suspect, Diagnostic):
            found.append(suspect)
        elif id := next((id for id in suspect if id not in written), None):
            found.append(possible_write(id, Span(start, end)))
        covered = end
    return sorted(found, key=_start)


def _start(fault: Diagnostic) -> int:
    return fault.span.start if fault.span else 0


def _suspects(stretches: Iterable[Stretch], vocabulary: Vocabulary) -> Iterator[Suspect]:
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
                head = opening and vocabulary.head(opening[1])
                typo = (
                    opening
                    and head
                    and head.misspelt
                    and _misspelling(opening, head, offset, vocabulary)
                )
                if found := typo or vocabulary.mentions.written_in(bracket[0]):
                    yield offset + start, offset + bracket.end(), found
                start = text.find(opener, start + 1)


def _unknown_blocks(text: str, offset: int, vocabulary: Vocabulary) -> Iterator[Suspect]:
    for block in BRACKETS.UNKNOWN_BLOCK.finditer(text):
        names = (each["key"] or each["root"] for each in BRACKETS.JSON_NAME.finditer(block["json"]))
        paths = (vocabulary.resolve((name,)) for name in names)
        if ids := [path[0] for path in paths if vocabulary.declares(path)]:
            yield offset + block.start(), offset + block.end(), ids


def _unbracketed(stretches: Iterable[Stretch], vocabulary: Vocabulary) -> Iterator[Suspect]:
    """A model may have used a form of its own, such as `(hp: -5)`."""
    for offset, text, kind in stretches:
        end = 0
        for at in sorted(_bare_actions(text)) if kind == "story" else ():
            if at < end:
                continue
            before = text[max(at - _REACH, end) : at].rpartition("\n")[2].lstrip()
            line = (before + text[at : at + _REACH].partition("\n")[0]).rstrip()
            if not BRACKETS.CHOICE.match(line) and (ids := vocabulary.mentions.written_in(line)):
                end = at - len(before) + len(line)
                yield offset + end - len(line), offset + end, ids


def _bare_actions(text: str) -> Iterator[int]:
    for mark in BRACKETS.spell("BARE_MARKS"):
        at = text.find(mark)
        while at >= 0:
            if BRACKETS.BARE_ACTION.match(text, at):
                yield at
            at = text.find(mark, at + 1)


def _misspelling(
    opening: re.Match[str], head: Head, offset: int, vocabulary: Vocabulary
) -> Diagnostic | None:
    """Before text, a name that is one typo from a variable's is more likely another word."""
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
    path = excerpt(path)
    message = phrase("this looks like a write to `{path}`, but was not applied", path=path)
    advice = phrase("a directive is written `[{path}: operation value]`", path=path)
    return Diagnostic(codes.POSSIBLE_DIRECTIVE, message, span, "warning", advice)


def doubt_text(
    text: Unquoted, path: Path, is_item: bool, vocabulary: Vocabulary
) -> Diagnostic | None:
    """Text that holds another write, as `the pier / gold: +3`, or is like one, as `plus 5`."""
    if BRACKETS.LIKE_A_CHANGE.match(text.text) and isinstance(
        vocabulary.default_at(path), str | Missing
    ):
        message = phrase("this looks like a change to the old value, but is stored as text")
        advice = phrase("write `+5` or `-5` for a change, or put the text in quotes")
        return Diagnostic(codes.POSSIBLE_DIRECTIVE, message, text.span, "warning", advice)
    heads = (head for head, _ in vocabulary.later_heads(text.text))
    near = (head.root for head in heads if head.misspelt or (head.tag and not head.tag.opens_reply))
    for id in [*vocabulary.mentions.written_in(text.text), *near][:1]:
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
