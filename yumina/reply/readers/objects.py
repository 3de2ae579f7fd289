"""Reading a reply that is one JSON object, and the arguments of a tool call.

Such a reply is three stretches: its head as far as the story's opening quote, the story, and its
tail. The story streams as any other does, and only its escapes are pieces.
"""

import json
import re
from collections.abc import Iterator

from yumina.reply.cursor import Cursor, Piece
from yumina.reply.grammars import BRACKETS, OBJECTS
from yumina.reply.nodes import Literal, Members, Removed
from yumina.reply.readers.bracket import read_bracket
from yumina.reply.readers.object_members import CHANGES, NARRATIVE, READERS, read_assignment
from yumina.reply.readers.patch_operation import BadOperation
from yumina.snippets.faults import explain
from yumina.snippets.literals import to_literal_node
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, Severity
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.literals import read_string
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, nearest
from yumina.syntax.terminals import COMMON, Terminals

OBJECT_TERMINALS = Terminals("objects")
_CUT_OFF = phrase("the reply ends inside this object, so more may have been meant")


class _Broken(Exception):
    """The text at `position` does not parse. With no `fault`, it only ends too soon."""

    def __init__(self, position: int, fault: Diagnostic | None) -> None:
        self.position, self.fault = position, fault


class _ObjectReader:
    """A reader of an object's members, which collects their `writes` and `faults`.

    It parses one member or one item of a list at a time, so that a fault costs only that one.
    """

    def __init__(self, cursor: Cursor) -> None:
        self._cursor, self._source = cursor, cursor.source
        self.writes: list[Node] = []
        self.faults: list[Diagnostic] = []
        self.found_story = self.has_known_member = False
        self._last_member = CHANGES
        """The last known member, in whose list reading may resume after a fault."""
        self._unknown: list[tuple[str, Span]] = []

    def piece(self, start: int, end: int) -> Piece:
        """The piece from `start` to `end`, with all that has been collected."""
        node = Members(self._source[start:end], tuple(self.writes), start=start, end=end)
        return Piece(start, end, "shape", node, [*self.faults, *self._unknown_member_faults()])

    def _unknown_member_faults(self) -> Iterator[Diagnostic]:
        """A note for each unknown member, or a warning if it seems to hold writes."""
        vocabulary = self._cursor.vocabulary
        for key, span in self._unknown:
            near = nearest(key, READERS)
            may_write = near or vocabulary.mentions.any_in(self._source[span.start : span.end])
            message = phrase("the member `{key}` is not read, and was dropped", key=excerpt(key))
            severity: Severity = "warning" if may_write else "note"
            yield Diagnostic(codes.INVALID_PATCH, message, span, severity, did_you_mean(near))

    def read(self, position: int, stops_at_story: bool, recovers: bool = True) -> int:
        """Read members as far as the object's end, or the quote that opens its story.

        Returns where it stopped. Unless it `recovers`, it gives up at the first fault.
        """
        in_list: str | None = None
        while True:
            try:
                if in_list is not None:
                    position = self._read_items(position, in_list)
                return self._read_members(position, stops_at_story)
            except _Broken as broken:
                if not recovers:
                    return broken.position
                position, in_list, has_ended = self._recover(broken)
                if has_ended:
                    return position

    def read_bare_list(self, position: int) -> int:
        """Read a list of changes that has no object around it, from just inside its bracket."""
        while True:
            try:
                return self._read_items(position, CHANGES)
            except _Broken as broken:
                position, in_list, _ = self._recover(broken)
                if in_list is None:
                    return position

    def _recover(self, broken: _Broken) -> tuple[int, str | None, bool]:
        """Report a fault, and find where to go on.

        Returns that position, the member whose list it is in (if any), and whether the object has
        ended.
        """
        source, size = self._source, len(self._source)
        self._cursor.wait(broken.position)  # what follows a fault is rare, and can wait
        resume = OBJECT_TERMINALS.any_of("NEXT_ITEM", "NEXT_MEMBER", "LAST_BRACE")
        if broken.fault is None:
            span = Span(min(broken.position, size - 1), size)
            self.faults.append(Diagnostic(codes.INVALID_PATCH, _CUT_OFF, span))
            return size, None, True
        self.faults.append(broken.fault)
        found = resume.search(source, broken.position + 1)
        if found is None:
            return size, None, True
        if found.lastgroup == "LAST_BRACE":
            return found.end(), None, True
        in_list = self._last_member if found.lastgroup == "NEXT_ITEM" else None
        return found.start(), in_list, False

    def _match(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        """Match a pattern. In a stream, wait for as long as the match could get longer."""
        if self._cursor.may_grow(position, pattern):
            self._cursor.wait(position)
        return pattern.match(self._source, position)

    def _skip(self, position: int) -> int:
        """Skip white space, commas and comments. Raises `_Broken` if the text ends there."""
        gap = self._match(OBJECT_TERMINALS.GAP, position)
        position = gap.end() if gap else position
        if position == len(self._source):
            self._cursor.wait(position)
            raise _Broken(position, None)
        return position

    def _key(self, position: int) -> tuple[Literal, int]:
        """The key of the member that starts here, and where its value does."""
        member = self._match(OBJECT_TERMINALS.MEMBER, position)
        if member is None:
            is_cut_off = self._cursor.is_cut_off(position, OBJECT_TERMINALS.MEMBER)
            message = phrase("expected a key and a colon here")
            fault = Diagnostic(codes.INVALID_PATCH, message, Span(position, position + 1))
            raise _Broken(position, None if is_cut_off else fault)
        key = read_string(member["key"]) if COMMON.STRING.match(member["key"]) else member["key"]
        return Literal(key, start=position, end=member.end("key")), member.end()

    def _value(self, position: int) -> Literal:
        """The JSON value at `position`. Raises `_Broken`."""
        try:
            [item], end = self._cursor.read(OBJECTS, "value", position, len(self._source))
        except SyntaxFault as fault:
            is_last = not BRACKETS.JSON_CLOSER.search(self._source, fault.position)
            if fault.at_end or is_last:
                raise _Broken(position, None) from None
            cause = explain(fault, OBJECTS, codes.INVALID_PATCH)
            raise _Broken(max(position, fault.position - 1), cause) from None
        value = to_literal_node(item)
        if end == len(self._source) and not isinstance(value.value, dict | list | str):
            raise _Broken(position, None)  # a number at the very end may have been cut short
        return value

    def _read_members(self, position: int, stops_at_story: bool) -> int:
        source = self._source
        while not OBJECT_TERMINALS.OBJECT_END.match(source, position := self._skip(position)):
            key, position = self._key(position)
            name = str(key.value)
            position = self._skip(position)
            if (
                name == NARRATIVE
                and stops_at_story
                and OBJECT_TERMINALS.QUOTE.match(source, position)
            ):
                self.found_story = True
                return position + 1
            if name not in READERS:
                position = self._value(position).end
                self._unknown.append((name, Span(key.start, position)))
                continue
            self._last_member = name
            self.has_known_member = True
            if OBJECT_TERMINALS.LIST_OPEN.match(source, position):
                position = self._read_items(position + 1, name)
            elif name == CHANGES and self._is_map(position):
                position = self._read_assignments(position + 1)
            else:
                position = self._read_item(position, name)
        return position + 1

    def _is_map(self, position: int) -> bool:
        """Whether an object gives each path a value, and is not one change with no list."""
        is_object = OBJECT_TERMINALS.OBJECT_OPEN.match(self._source, position)
        return bool(is_object) and not self._cursor.match(OBJECT_TERMINALS.NEXT_ITEM, position)

    def _read_items(self, position: int, member: str) -> int:
        while not OBJECT_TERMINALS.LIST_END.match(self._source, position := self._skip(position)):
            if OBJECT_TERMINALS.OBJECT_END.match(self._source, position):  # the list was not closed
                return position
            position = self._read_item(position, member)
        return position + 1

    def _read_item(self, position: int, member: str) -> int:
        item = self._value(position)
        try:
            if item.value is not None and item.value != "":
                self.writes += list(READERS[member](self._cursor, item))
        except BadOperation as bad:
            self._refuse(bad, item.span)
        return item.end

    def _read_assignments(self, position: int) -> int:
        """Read a `stateChanges` such as `{"hp": 5}` from inside its brace, and return its end."""
        while not OBJECT_TERMINALS.OBJECT_END.match(self._source, position := self._skip(position)):
            key, position = self._key(position)
            value = self._value(position)
            try:
                self.writes.append(read_assignment(self._cursor, key, value))
            except BadOperation as bad:
                self._refuse(bad, Span(key.start, value.end))
            position = value.end
        return position + 1

    def _refuse(self, bad: BadOperation, span: Span) -> None:
        self.faults.append(Diagnostic(codes.INVALID_DIRECTIVE, bad.message, span, help=bad.help))


def read_head(cursor: Cursor, start: int) -> Piece | None:
    """The piece from an object's start to the quote that opens its story, its `narrative`.

    Returns `None` for any other JSON, which is story.
    """
    if (opening := cursor.match(OBJECT_TERMINALS.OBJECT_START, start)) is None:
        return None
    reader = _ObjectReader(cursor)
    end = reader.read(opening.end(), stops_at_story=True, recovers=False)
    # Only an object that is surely a reply is worth reading past its faults.
    if reader.has_known_member and not reader.found_story:
        reader = _ObjectReader(cursor)
        end = reader.read(opening.end(), stops_at_story=True)
    return reader.piece(start, end) if reader.found_story else None


def read_story(cursor: Cursor, position: int) -> Iterator[tuple[Piece, bool]]:
    """Yield the pieces of an object's story, then its tail, each with whether it is the last."""
    source, size = cursor.source, len(cursor.source)
    while True:
        if cursor.is_at_opening(position) and (tag := _opening_tag(cursor, position)):
            yield tag, False
            position = tag.end
            continue
        found = OBJECT_TERMINALS.STORY_BREAK.search(source, position)
        start = found.start() if found else size
        if start > position:
            yield (
                Piece(position, start, "story", None, _directive_notes(cursor, position, start)),
                False,
            )
        if found is None:
            cursor.wait(size)
            cut_off = Diagnostic(codes.INVALID_PATCH, _CUT_OFF, Span(size - 1, size))
            yield Piece(size, size, "story", None, [cut_off]), True
            return
        if escape := _escape_at(cursor, start):
            yield escape, False
            position = escape.end
        elif cursor.match(OBJECT_TERMINALS.STORY_END, start) or _ends_at_cut(cursor, start):
            yield _read_tail(cursor, start), True
            return
        else:  # a quote or a backslash of the story's own
            yield Piece(start, start + 1, "story"), False
            position = start + 1


def _ends_at_cut(cursor: Cursor, position: int) -> bool:
    """Whether the quote at `position` ends the story of a reply that is cut off soon after it."""
    return (
        not cursor.growing
        and OBJECT_TERMINALS.CUT_OFF_END.match(cursor.source, position) is not None
    )


def _opening_tag(cursor: Cursor, position: int) -> Piece | None:
    """The piece for a tag such as `[speaker: …]`, with which the story may begin."""
    if position == len(cursor.source):
        cursor.wait(position)
    if not cursor.source.startswith(cursor.vocabulary.left, position):
        return None
    piece = read_bracket(cursor, position)
    if piece is None:
        return None
    tag = cursor.vocabulary.table.tags_by_name.get(getattr(piece.node, "name", ""))
    return piece if tag and tag.opens_reply else None


def _escape_at(cursor: Cursor, start: int) -> Piece | None:
    """The piece for a JSON escape at `start`. An escape that is cut short is dropped."""
    source = cursor.source
    if cursor.may_grow(start, OBJECT_TERMINALS.ESCAPES):
        cursor.wait(start)
    if found := OBJECT_TERMINALS.ESCAPES.match(source, start):
        end, text = found.end(), decode_escape(found[0])
    elif cursor.is_cut_off(start, OBJECT_TERMINALS.ESCAPES):
        end, text = len(source), ""
    else:
        return None
    node = Removed("escape", source[start:end], leaves=text, start=start, end=end)
    return Piece(start, end, "escape", node, text=text)


def decode_escape(escape: str) -> str:
    """The text that a JSON escape stands for. Half a surrogate pair gives `?`, and a CR nothing."""
    text: str = json.loads(f'"{escape}"') if OBJECT_TERMINALS.ESCAPES.fullmatch(escape) else ""
    return text.encode(errors="replace").decode().replace("\r", "")


def _directive_notes(cursor: Cursor, start: int, end: int) -> list[Diagnostic]:
    """A note for each directive that begins in a stretch of the story."""
    source, vocabulary = cursor.source, cursor.vocabulary
    notes = []
    # A stream takes its diagnostics from the whole reply.
    at = -1 if cursor.growing else source.find(vocabulary.left, start, end)
    while at >= 0:
        opening = vocabulary.syntax.opening.match(source, at)
        head = vocabulary.head(opening[1]) if opening else None
        is_named = head and (head.is_declared or head.tag or vocabulary.names is None)
        if is_named and (bracket := BRACKETS.BRACKET.match(source, at)):
            message = phrase("a directive inside `narrative` is story, so it was not applied")
            advice = phrase("put the change in `stateChanges`")
            span = Span(*bracket.span())
            notes.append(Diagnostic(codes.POSSIBLE_DIRECTIVE, message, span, "note", advice))
        at = source.find(vocabulary.left, at + 1, end)
    return notes


def _read_tail(cursor: Cursor, quote: int) -> Piece:
    """The piece from the story's closing quote to the end of the object, and of its fence."""
    reader = _ObjectReader(cursor)
    end = reader.read(quote + 1, stops_at_story=False)
    if cursor.may_grow(end, OBJECT_TERMINALS.CLOSING_FENCE):
        cursor.wait(quote)
    fence = OBJECT_TERMINALS.CLOSING_FENCE.match(cursor.source, end)
    if fence and not COMMON.WORD.match(cursor.source, fence.end()):  # with a word, it opens one
        end = fence.end()
    return reader.piece(quote, end)


def without_second_encoding(arguments: str) -> str:
    """The JSON inside a tool call's arguments if they were encoded twice, or else the arguments."""
    if not OBJECT_TERMINALS.QUOTE.match(arguments.lstrip()):
        return arguments
    try:
        inner: str = json.loads(arguments, strict=False)
    except ValueError:
        return arguments
    first = inner.lstrip()
    holds_json = OBJECT_TERMINALS.OBJECT_OPEN.match(first) or OBJECT_TERMINALS.LIST_OPEN.match(
        first
    )
    return inner if holds_json else arguments


def read_arguments(cursor: Cursor) -> Piece:
    """Read the whole text as a tool call's arguments: an object, or a bare list of changes.

    A blank text changes nothing, and has no fault.
    """
    source, reader = cursor.source, _ObjectReader(cursor)
    start = end = len(source) - len(source.lstrip())
    if opening := OBJECT_TERMINALS.OBJECT_START.match(source, start):
        end = reader.read(opening.end(), stops_at_story=False)
        fence = OBJECT_TERMINALS.CLOSING_FENCE.match(source, end)
        end = fence.end() if fence else end
    elif OBJECT_TERMINALS.BARE_LIST.match(source, start):
        end = reader.read_bare_list(start + 1)
    if rest := source[end:].strip():
        message = phrase("the arguments of a tool call are one JSON object, and nothing else")
        span = Span(len(source.rstrip()) - len(rest), len(source.rstrip()))
        reader.faults.append(Diagnostic(codes.INVALID_PATCH, message, span))
    return reader.piece(0, len(source))
