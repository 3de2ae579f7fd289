"""The faulty directives of a reply, each with what it was meant to write."""

from collections.abc import Iterator
from typing import NamedTuple

from yumina.chat.turns import Turn
from yumina.reply.attempts import attempt_at
from yumina.reply.cursor import Cursor, with_line_feeds
from yumina.reply.menus import Menus
from yumina.reply.names import Vocabulary
from yumina.reply.nodes import Attempt
from yumina.state.paths import Path
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.spans import Span

_NO_DIRECTIVE = (codes.UNCLOSED_REASONING, codes.UNOPENED_REASONING)
_LONGEST_QUOTE = 160


class LostWrite(NamedTuple):
    """Its path or its tag, as far as they can be told, and its text."""

    path: Path
    tag: str | None
    text: str


class Flaw(NamedTuple):
    """A fault, with the `span` and the text of the directive that it is in."""

    fault: Diagnostic
    span: Span
    quote: str
    aims: list[LostWrite]


def flaws_of(turn: Turn, vocabulary: Vocabulary) -> Iterator[Flaw]:
    if not (turn.reading_faults or turn.refusals):
        return
    cursor = Cursor(with_line_feeds(turn.source), vocabulary)
    menus = Menus.of(cursor.source, vocabulary)
    for fault in (*turn.reading_faults, *turn.refusals):
        if fault.severity == "note" or fault.code in _NO_DIRECTIVE or fault.span is None:
            continue
        attempt = attempt_at(cursor.source, fault.span.start, vocabulary)
        span = _extent(fault.span, attempt)
        is_text = fault.code in (codes.POSSIBLE_DIRECTIVE, codes.DIRECTIVE_IN_MENU)
        if is_text and (cursor.is_quoted(span.start, span.end) or menus.is_choice(span.start)):
            continue  # the model only spoke of that write
        text = turn.source[span.start : min(span.end, span.start + _LONGEST_QUOTE)]
        lost = list(_lost_in(attempt, fault, turn.source)) if attempt else []
        if not lost:
            named = dict.fromkeys(vocabulary.mentions.named_in(text))
            lost = [LostWrite((id,), None, text) for id in named] or [LostWrite((), None, text)]
        yield Flaw(fault, span, " ".join(text.split()), lost)


def extent_of(source: str, fault: Span, vocabulary: Vocabulary) -> Span:
    """The bracket or the patch operation that a fault is in, or else the fault itself."""
    return _extent(fault, attempt_at(source, fault.start, vocabulary))


def _extent(fault: Span, attempt: Attempt | None) -> Span:
    return Span(attempt.start, max(attempt.end, fault.end)) if attempt else fault


def _lost_in(attempt: Attempt, fault: Diagnostic, source: str) -> Iterator[LostWrite]:
    """A broken bracket loses all its clauses. Any other fault is about one of them."""
    if attempt.form != "bracket":
        end = max(attempt.end, fault.span.end if fault.span else 0)
        text = source[attempt.start : min(end, attempt.start + _LONGEST_QUOTE)]
        yield from (LostWrite(aim.meant, None, text) for aim in attempt.aims if aim.meant)
        return
    aims = [aim for n, aim in enumerate(attempt.aims) if aim.is_declared or not n]
    is_broken = fault.code in (codes.INVALID_DIRECTIVE, codes.UNCLOSED_DIRECTIVE)
    for aim, end in zip(aims, [*(each.start for each in aims[1:]), attempt.end], strict=True):
        if is_broken or (fault.span and fault.span.start < end):
            yield LostWrite(aim.meant, aim.tag, source[aim.start : end])
            if not is_broken:
                return
