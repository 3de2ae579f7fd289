"""Deciding what a `[` starts. The scanner calls `read_bracket` at each one.

A bracket's head is its text up to the colon, and its root is the head's first name. The root is
declared if the world has such a variable. In a world with `hp`, the kinds of bracket are:

    [hp: -5]            a directive
    [hp: -5 (ow)]       a broken directive, which is removed and reported
    [audio: rain play]  a tag: a name with a grammar of its own
    [hp -5]             a drifted directive: not the documented spelling, but read with a note
    [**hp**: -5]        a dressed directive: one that the model has put Markdown on
    [{"op": "delta"…}]  a shape: syntax that has no head
    [Note: wet]         story

With no world, `vocabulary.names` is `None`. In a stream, `cursor.wait` raises `Incomplete`, and the
bracket is read again when more text has come.
"""

import re

import attrs

from yumina.reply.cursor import Cursor, Piece
from yumina.reply.faults import Malformed
from yumina.reply.grammars import BRACKETS, MARKS, OPERATORS, TEXTS
from yumina.reply.lint import possible_write
from yumina.reply.names import Head, Vocabulary
from yumina.reply.nodes import BracketTag, Directive, Literal, Unquoted
from yumina.reply.readers.clauses import ClauseReader, form_of_clause, is_directive
from yumina.reply.readers.dressing import undress
from yumina.reply.readers.recovery import BRACKET, find_extent, limit_for, recover
from yumina.reply.readers.shape import read_shape
from yumina.reply.tags import Tag
from yumina.syntax.diagnostics import extension_failed
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.spans import Span


def read_bracket(cursor: Cursor, start: int) -> Piece | None:
    """The piece that the `[` at `start` opens, or `None` if it is only story."""
    opening = _opening_at(cursor, start)
    head = cursor.vocabulary.head(opening[1]) if opening else None
    if opening is None or head is None:
        return read_shape(cursor, start)
    piece = _read_tag(cursor, opening, head, head.tag) if head.tag else None
    # A write to a root that the world lacks would be refused, so try the shapes before that.
    shapes_first = cursor.vocabulary.names is not None and not head.is_declared
    if piece is None and shapes_first and (shape := read_shape(cursor, start)):
        return shape
    if piece is None:
        piece = _read_directive(cursor, opening, head)
    if piece is not None:
        return as_story_if_enclosed(cursor, piece, head)
    return None if shapes_first else read_shape(cursor, start)


def read_undressed(cursor: Cursor, start: int, end: int) -> Piece | None:
    """The bracket from `start` to `end`, if it is a directive once its Markdown is gone."""
    return undress(cursor, start, end, _read_plain)


def _read_plain(cursor: Cursor) -> Piece | None:
    """Read a copy of a bracket whose Markdown is gone. It must be a tag, or write a variable."""
    opening = _opening_at(cursor, 0)
    head = cursor.vocabulary.head(opening[1]) if opening else None
    if opening is None or head is None or head.is_dressed:
        return None
    piece = _read_tag(cursor, opening, head, head.tag) if head.tag else None
    if piece is None and head.is_declared:
        return _parse_directive(cursor, opening, head)
    return piece


def as_story_if_enclosed(cursor: Cursor, piece: Piece, head: Head | None = None) -> Piece:
    """The piece, or story if the bracket stands alone in quotation marks or is a link's text."""
    start, end, kind, node, *_ = piece
    is_settled = end < len(cursor.source) or not cursor.growing
    if kind == "story" or (is_settled and MARKS.NOT_ENCLOSED.match(cursor.source, end)):
        return piece
    if cursor.is_quoted(start, end):
        faults = []
        if head is not None and not head.is_declared and node is not None:
            # The lint knows only declared names, so it would not warn of this one.
            faults.append(possible_write(head.root, Span(start, end)))
        return Piece(start, end, "story", None, faults)
    if isinstance(node, Directive) and _ends_in_container(node):
        return piece  # JSON is no link's text, even if a parenthesis follows it
    return Piece(start, end, "story") if cursor.match(MARKS.LINK_TARGET, end) else piece


def _ends_in_container(directive: Directive) -> bool:
    last = directive.clauses[-1].operand
    return isinstance(last, Literal) and isinstance(last.value, dict | list)


def is_slice(source: str, start: int, after_colon: int) -> bool:
    """Whether a bracket looks like `a[i:-1]` in code."""
    touches_name = BRACKETS.AFTER_NAME.match(source, start)
    return touches_name is not None and not BRACKETS.SPACE.match(source, after_colon)


def _opening_at(cursor: Cursor, start: int) -> re.Match[str] | None:
    """Match a bracket and its head. In a stream, wait while more text could still make one."""
    source, vocabulary = cursor.source, cursor.vocabulary
    pattern = vocabulary.syntax.opening
    opening = pattern.match(source, start)
    if not cursor.growing:
        return opening
    head = vocabulary.head(opening[1]) if opening else None
    if head and (head.is_declared or head.tag):
        return opening
    if vocabulary.may_become_head(source[start + 1 :]) and (
        cursor.may_grow(start, pattern) or cursor.is_unfinished(start, pattern)
    ):
        cursor.wait(start)
    return opening


def awaited(vocabulary: Vocabulary, source: str, start: int) -> re.Pattern[str] | None:
    """A pattern for what must arrive before a growing bracket is worth reading, or `None` if it is.

    That is the end of its first word and then, if it is meant as a directive, of its first line.
    """
    if not BRACKETS.WORD_BREAK.search(source, start + 1):
        return BRACKETS.WORD_BREAK
    opening = vocabulary.syntax.opening.match(source, start)
    head = vocabulary.head(opening[1]) if opening else None
    if opening and head and (head.is_declared or (head.tag and head.root == head.tag.name)):
        return None if BRACKETS.MAY_SETTLE.search(source, opening.end()) else BRACKETS.MAY_SETTLE
    return None


def _read_directive(cursor: Cursor, opening: re.Match[str], head: Head) -> Piece | None:
    """The bracket as a directive, a dressed one or a broken one. `None` if it is story."""
    start = opening.start()
    if head.is_drifted and cursor.is_in_failed_attempt(BRACKET, start):
        return None
    if head.is_dressed:
        end, is_closed = find_extent(cursor, start)
        cursor.note_failure(BRACKET, start, end)
        return read_undressed(cursor, start, end) if is_closed else None
    if not head.is_declared and (head.is_drifted or not _may_be_directive(cursor, opening, head)):
        return None
    piece = _parse_directive(cursor, opening, head)
    if (
        piece
        and head.is_declared
        and cursor.vocabulary.syntax.drifts
        and _may_be_dressed(cursor, piece)
    ):
        return read_undressed(cursor, start, piece.end) or piece
    return piece


def _may_be_dressed(cursor: Cursor, piece: Piece) -> bool:
    """Whether Markdown broke a directive, or stands in one of its unquoted operands."""
    if not BRACKETS.DRESSING_MARK.search(cursor.source, piece.start, piece.end):
        return False
    if not isinstance(piece.node, Directive):
        return piece.kind == "invalid"
    operands = (clause.operand for clause in piece.node.clauses)
    return any(
        isinstance(each, Unquoted) and BRACKETS.DRESSING_MARK.search(each.text) for each in operands
    )


def _parse_directive(cursor: Cursor, opening: re.Match[str], head: Head) -> Piece | None:
    """Parse the bracket as it stands. If that fails, recover only if it was meant as a write."""
    start, syntax = opening.start(), cursor.vocabulary.syntax

    def read(limit: int, without: frozenset[str] = frozenset()) -> Directive:
        return ClauseReader(cursor, limit, without).read(start)

    try:
        directive = read(limit_for(cursor, start))
    except Malformed as fault:
        cursor.note_failure(BRACKET, start, fault.reached)
        if head.is_drifted or not (head.is_declared or _shows_intent(cursor, opening, fault)):
            return None
        return recover(cursor, start, fault, syntax.grammar, read)
    is_meant = is_directive(head, form_of_clause(directive.clauses[0]), cursor.vocabulary)
    if head.is_drifted:
        paths = (clause.path.segments for clause in directive.clauses if clause.path)
        is_unquoted = isinstance(directive.clauses[0].operand, Unquoted)
        is_prose = is_unquoted and _lacks_colon(cursor, opening)
        is_meant = all(map(cursor.vocabulary.declares, paths)) and not is_prose
    if not is_meant:
        cursor.note_failure(BRACKET, start, directive.end)
        return None
    return Piece(start, directive.end, "directive", directive)


def _lacks_colon(cursor: Cursor, opening: re.Match[str]) -> bool:
    """Whether a head has no colon, bar or `=`. Then only a literal tells it from prose."""
    syntax, end = cursor.vocabulary.syntax, opening.end()
    return not (
        syntax.head_end.match(cursor.source, end - 1)
        or syntax.terminals.ASSIGNMENT.match(cursor.source, end)
    )


def _may_be_directive(cursor: Cursor, opening: re.Match[str], head: Head) -> bool:
    """Whether the first action after an undeclared root could be a directive's.

    This settles most such brackets early, so that a stream need not hold them.
    """
    source, syntax, names = cursor.source, cursor.vocabulary.syntax, cursor.vocabulary.names
    start, position = opening.span()
    if not head.is_well_named or (names is not None and not names.by_id):
        return False
    if position == len(source):
        cursor.wait(position)
    if is_slice(source, start, position):
        return False
    lead = syntax.grammar.first_choice("first_action", TEXTS | syntax.drifted)
    first = syntax.grammar.skip_space(source, position, len(source))
    if BRACKETS.CONTAINER_START.match(source, first):
        return names is None
    if cursor.growing and lead.prefixes.may_grow(source, first):
        cursor.wait(first)
    token = lead.next_token.match(source, first)
    kind = token.lastgroup if token else None
    if kind in OPERATORS and names is None:
        return True
    if kind is None or (kind not in OPERATORS and names is not None):
        return False
    try:
        ClauseReader(cursor, limit_for(cursor, start)).first_action(position, TEXTS)
    except SyntaxFault as fault:
        cursor.note_failure(BRACKET, start, fault.position)
        return fault.position == len(source)
    return True


def _shows_intent(cursor: Cursor, opening: re.Match[str], fault: Malformed) -> bool:
    """Whether a broken bracket with an undeclared root was meant as a directive.

    It was if it has an operation on a container, or a sign and then the end of the reply.
    """
    source, position, syntax = cursor.source, opening.end(), cursor.vocabulary.syntax
    if container := syntax.container_start.match(source, position):
        operation = container[1]
        return operation is not None
    first = syntax.grammar.skip_space(source, position, len(source))
    is_cut_off = fault.reached == len(source) and isinstance(fault.cause, SyntaxFault)
    return is_cut_off and syntax.terminals.SIGN.match(source, first) is not None


def _read_tag(cursor: Cursor, opening: re.Match[str], head: Head, tag: Tag) -> Piece | None:
    """The bracket as this tag, or as a broken one. `None` if it is something else."""
    start, position = opening.span()
    if tag.opens_reply and not cursor.is_at_opening(start):
        return None
    if head.is_dressed and not cursor.is_in_failed_attempt(BRACKET, start):
        return _read_directive(cursor, opening, head)
    if head.is_drifted:
        return None

    def read(limit: int, without: frozenset[str] = frozenset()) -> BracketTag:
        try:
            values, end = cursor.read_snippet(tag.snippet, position, limit)
        except SyntaxFault as fault:
            raise Malformed(fault.position, fault) from None
        return BracketTag(
            tag.name,
            tuple(map(cursor.vocabulary.as_node, values)),
            spell=tag.spell,
            start=start,
            end=end,
        )

    may_be_broken = head.root == tag.name and not (head.is_declared or tag.opens_reply)
    try:
        node = read(limit_for(cursor, start))
    except Malformed as fault:
        cursor.note_failure(BRACKET, start, fault.reached)
        if not may_be_broken:
            return None
        end, _ = find_extent(cursor, start)
        if not tag.shows_intent(cursor.source, start, end):
            return None
        broken = recover(cursor, start, fault, tag.snippet.grammar, read)
        # A tag that keeps text, such as dialogue, stays in the story even when it is broken.
        return broken if tag.text is None else broken._replace(kind="story")
    if tag.text is None:
        return Piece(start, node.end, "directive", node)
    try:
        text = tag.text_of(node.values)
    except Exception as error:  # the bracket stays, so that its words are not lost
        return Piece(start, node.end, "story", None, [extension_failed(tag.name, error, node.span)])
    return Piece(start, node.end, "directive", attrs.evolve(node, leaves=text), text=text)
