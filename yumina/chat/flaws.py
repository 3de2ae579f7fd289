"""The faulty directives of a reply, each with what it was meant to write."""

from collections.abc import Iterator
from typing import NamedTuple

from yumina.chat.turns import Turn
from yumina.reply.cursor import Cursor, with_line_feeds
from yumina.reply.grammars import BRACKETS, PATCHES
from yumina.reply.menus import Menus
from yumina.reply.names import Head, Vocabulary
from yumina.state.paths import Path
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.spans import Span

_NO_DIRECTIVE = (codes.UNCLOSED_REASONING, codes.UNOPENED_REASONING)
_LONGEST_QUOTE = 160


class Aim(NamedTuple):
    """One lost write: its path or its tag, as far as they can be told, and its text."""

    path: Path
    tag: str | None
    text: str


class Flaw(NamedTuple):
    """A fault, with the `span` and the text of the directive that it is in."""

    fault: Diagnostic
    span: Span
    quote: str
    aims: list[Aim]


def flaws_of(turn: Turn, vocabulary: Vocabulary) -> Iterator[Flaw]:
    if not (turn.reading_faults or turn.refusals):
        return
    cursor = Cursor(with_line_feeds(turn.source), vocabulary)
    menus = Menus.of(cursor.source, vocabulary)
    for fault in (*turn.reading_faults, *turn.refusals):
        if fault.severity == "note" or fault.code in _NO_DIRECTIVE or fault.span is None:
            continue
        span = extent_of(turn.source, fault.span, vocabulary)
        start, end = span.start, span.end
        is_text = fault.code in (codes.POSSIBLE_DIRECTIVE, codes.DIRECTIVE_IN_MENU)
        if is_text and (cursor.is_quoted(start, end) or menus.is_choice(start)):
            continue  # the model only spoke of that write
        text = turn.source[start : min(end, start + _LONGEST_QUOTE)]
        # A broken bracket loses all its clauses. Any other fault is about one of them.
        is_broken = fault.code in (codes.INVALID_DIRECTIVE, codes.UNCLOSED_DIRECTIVE)
        within = None if is_broken else fault.span.start - start
        yield Flaw(fault, span, " ".join(text.split()), _aims(text, within, vocabulary))


def extent_of(source: str, fault: Span, vocabulary: Vocabulary) -> Span:
    """The bracket or the patch operation that a fault is in, or else the fault itself."""
    nearby, opener = max(fault.start - _LONGEST_QUOTE, 0), vocabulary.left
    start = source.rfind(opener, nearby, fault.start + 1)
    while start >= 0 and not vocabulary.syntax.opening.match(source, start):
        start = source.rfind(opener, nearby, start)
    around = [BRACKETS.BRACKET.match(source, start)] if start >= 0 else []
    around += PATCHES.FLAT_OPERATION.finditer(source, nearby, fault.start + _LONGEST_QUOTE)
    whole = next((m for m in around if m and m.start() <= fault.start < m.end()), None)
    return Span(whole.start(), max(whole.end(), fault.end)) if whole else fault


def _aims(text: str, within: int | None, vocabulary: Vocabulary) -> list[Aim]:
    heads = vocabulary.heads_in(text)
    if not heads:
        return [Aim(path, None, text) for path in _paths_named(text, vocabulary) or [()]]
    aims: list[Aim] = []
    for (head, start), end in zip(heads, [*(at for _, at in heads[1:]), len(text)], strict=True):
        if within is None or (within < end and not aims):
            tag = head.tag.name if head.tag and not head.is_declared else None
            aims.append(Aim(() if tag else _path_meant(head, vocabulary), tag, text[start:end]))
    return aims


def _path_meant(head: Head, vocabulary: Vocabulary) -> Path:
    names, path = vocabulary.names, head.path
    if names and not head.is_declared:
        near = head.root not in names.owners and head.misspelt
        path = vocabulary.rooted((near or head.root, *path[1:]), None)[0]
    return path if vocabulary.declares(path) else ()


def _paths_named(text: str, vocabulary: Vocabulary) -> list[Path]:
    pointed = (vocabulary.pointer(found[1], None)[0] for found in PATCHES.POINTER.finditer(text))
    paths = [path for path in pointed if path and vocabulary.declares(path)]
    return paths or [(id,) for id in dict.fromkeys(vocabulary.mentions.named_in(text))]
