"""The one left-to-right pass over a reply. Story is skipped with `str.find`, never tokenised."""

import re
from bisect import bisect_left

from yumina.reply.cursor import Cursor, Piece
from yumina.reply.grammars import MARKS
from yumina.reply.lower import lower
from yumina.reply.menus import MENUS, Menus, untaken
from yumina.reply.nodes import BracketTag
from yumina.reply.readers.bracket import awaited, read_bracket
from yumina.reply.readers.fast import ScanResults, take_directives
from yumina.reply.readers.fast_patch import take_patch_block
from yumina.reply.readers.marks import Mark, address_at, mark_at
from yumina.reply.readers.objects import read_head, read_story
from yumina.reply.readers.patch_block import read_leading_analysis, read_patch_block
from yumina.reply.readers.reasoning import read_block, stray_closer
from yumina.reply.readers.shape import read_shape
from yumina.syntax.diagnostics import has_errors
from yumina.syntax.partial import Incomplete
from yumina.syntax.spans import Span

_ADDRESS_REACH = 4
_OBJECT_STARTS = "{`~"


class Scanner(ScanResults):
    """Commits what the readers find. It lowers each piece at once, unless it keeps `pieces`.

    A closer with no opener may hide the text before it, but only if story follows it. So a first
    pass notes `first_stray_end`, and a second one is told that `story_follows_stray`.
    """

    pieces: dict[int, Piece] | None = None
    menus: Menus | None = None
    """A stream gives its own. A whole reply has them only if it has a list."""
    awaits_address = _may_have_menus = True
    awaits_story = True
    """It is before the story, where an object may open, or inside the story of one."""
    open_block: str | None = None
    story_follows_stray = False
    first_stray_end: int | None = None
    _reclaimable_from: int | None = 0
    _line_end = 0
    _has_seen_stray = _is_nested = _is_in_object = False

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.cuts, self.effects, self.diagnostics = [], [], []
        self.thoughts: dict[int, str] = {}
        self.texts: dict[int, str] = {}
        """What an extension's pieces leave in the story, by their starts."""

    def extend(self, text: str, settled: int) -> None:
        """Go on to a stream's next window, and forget what was found in the last."""
        self._note_last_piece()
        self.cursor.extend(text, settled)
        self.cuts, self.effects, self.diagnostics = [], [], []
        self.thoughts, self.texts = {}, {}
        if self.menus is not None:
            self.menus.feed(text)

    def run(self, position: int = 0) -> tuple[int, re.Pattern[str] | None]:
        """Scan to the end. A growing text may stop sooner: returns where, and what it waits for."""
        cursor, vocabulary = self.cursor, self.cursor.vocabulary
        source, size, left = cursor.source, len(cursor.source), vocabulary.left
        if self.open_block is not None:
            self.awaits_address = False
            position = self._read_block(position, position, self.open_block)
        elif self.awaits_address and (cursor.growing or "to=" in source[:_ADDRESS_REACH]):
            try:
                address = address_at(cursor, position)
            except Incomplete:
                return position, None
            self.awaits_address = False
            position = self._read_from_mark(address) if address else position
        upcoming = {}
        for character in vocabulary.other_openers:
            if character in source:
                upcoming[character] = -1
        bracket = source.find(left, position)
        other = _next_of(upcoming, source, position) if upcoming else size
        while self.open_block is None:
            if self.awaits_story:
                first = source[position : position + 1]  # "" at the end, which any string holds
                may_open = first in _OBJECT_STARTS or first == left or first in upcoming
                if may_open or first.isspace() or self._is_in_object:
                    position, is_settled = self._read_object(position)
                    if not is_settled:
                        return position, None
                else:  # the usual reply, which starts with story
                    self.awaits_story = False
                    if first.isalnum():
                        cursor.opening_end = None
            if other < position:
                other = _next_of(upcoming, source, position)
            if bracket < position:
                bracket = source.find(left, position)
            if 0 <= bracket < other and cursor.is_fast:
                if self._may_have_menus:
                    self._look_for_menus(bracket)
                stop = other if self.menus is None else min(other, self._end_of_story_line(bracket))
                bracket = take_directives(cursor, bracket, stop, self)
                if cursor.opening_end is not None:
                    self._note_fast_writes()
            if bracket < 0:
                bracket = size
            if other < size and self.cuts and self.cuts[-1][1] > other:
                position = self.cuts[-1][1]  # that character was inside a directive
                continue
            start = bracket if bracket < other else other
            if start == size:
                return size, None
            is_bracket = start == bracket
            if cursor.growing and is_bracket and (until := awaited(vocabulary, source, start)):
                return start, until
            try:
                position = self._read(start, is_bracket)
            except Incomplete:
                return start, None
        return position, None

    def _read_object(self, position: int) -> tuple[int, bool]:
        """Read on in a reply that is one JSON object, if it is. Says where it got to.

        That place is unsettled if the text must grow before the scan goes on.
        """
        cursor = self.cursor
        try:
            if not self._is_in_object:
                first = _end_of(MARKS.BLANKS, cursor.source, position)
                if cursor.source[first : first + 1].isalnum() or not cursor.is_at_opening(first):
                    self.awaits_story = False
                elif first == len(cursor.source):
                    cursor.wait(position)
                elif cursor.source[first] in _OBJECT_STARTS and (head := read_head(cursor, first)):
                    position, self._is_in_object = self._commit(head), True
                else:
                    self.awaits_story = cursor.source[first] in self._may_precede_story
            for piece, is_last in read_story(cursor, position) if self._is_in_object else ():
                position = self._commit(piece)
                self._is_in_object = self.awaits_story = not is_last
        except Incomplete:
            return position, False
        return position, True

    @property
    def _may_precede_story(self) -> str:
        return self.cursor.vocabulary.left + self.cursor.vocabulary.table.mark_starts

    def _read(self, start: int, is_bracket: bool) -> int:
        """Returns where scanning resumes."""
        cursor = self.cursor
        self._note_last_piece()
        own = read_shape(cursor, start, is_own=True) if cursor.vocabulary.table.own_shapes else None
        if own is not None and (own.kind != "story" or own.end > start + 1):
            return self._commit(self._unless_a_choice(own))
        self.diagnostics += own.faults if own else ()
        mark = mark_at(cursor, start)
        if mark is not None and mark.role != "analysis":
            return self._read_from_mark(mark)
        if mark is not None and (analysis := read_leading_analysis(cursor, start)):
            return self._commit(analysis)
        piece = read_bracket(cursor, start) if is_bracket else read_shape(cursor, start)
        return self._commit(
            self._unless_a_choice(piece) if piece else Piece(start, start + 1, "story")
        )

    def _look_for_menus(self, first_write: int) -> None:
        """Most replies have no list from the line of their first write on."""
        source, self._may_have_menus = self.cursor.source, False
        if self.menus is not None:
            return
        has_item = MENUS.NEXT_ITEM.search(source, source.rfind("\n", 0, first_write))
        if has_item or ("<" in source and MENUS.ANY_MENU_TAG.search(source)):
            self.menus = Menus.of(source, self.cursor.vocabulary)

    def _end_of_story_line(self, position: int) -> int:
        """How far the fast route may go from here: it knows nothing of menus."""
        assert self.menus is not None
        if self.menus.is_choice(position + self.cursor.offset) is not False:
            return position
        if self._line_end <= position + self.cursor.offset:
            end = self.cursor.source.find("\n", position)
            self._line_end = self.cursor.offset + (len(self.cursor.source) if end < 0 else end)
        return self._line_end - self.cursor.offset

    def _unless_a_choice(self, piece: Piece) -> Piece:
        """A write in a menu stays in the story, whether or not it is well formed."""
        is_write = piece.node is not None or piece.kind == "invalid" or has_errors(piece.faults)
        if is_write and self._may_have_menus:
            self._look_for_menus(piece.start)
        if self.menus is None or not is_write:
            return piece
        is_choice = self.menus.is_choice(piece.start + self.cursor.offset)
        if is_choice is None:
            raise Incomplete(piece.start)
        if not is_choice:
            return piece
        return Piece(piece.start, piece.end, "story", None, [untaken(Span(piece.start, piece.end))])

    def _read_from_mark(self, mark: Mark) -> int:
        cursor = self.cursor
        if mark.role == "marker":
            return self._commit(Piece(mark.start, mark.end, "shape"))
        if mark.role == "wrapper" or mark.role == "patch":
            if cursor.is_fast and (end := take_patch_block(cursor, mark.start, self)):
                if cursor.opening_end is not None:
                    self._note_opening_write(mark.start, end)
                return end
            return self._commit(read_patch_block(cursor, mark))
        if mark.closes:
            return self._read_stray_closer(mark)
        self._is_nested = False
        return self._read_block(mark.start, mark.end, mark.name)

    def _commit(self, piece: Piece) -> int:
        start, end, kind, node, faults, text = piece
        if text is not None and kind != "story":
            self.texts[start], kind = text, kind if kind == "escape" else "kept"
        if self.cursor.opening_end is not None:
            self._note_opening(piece)
        self.diagnostics += faults
        if kind == "story" or kind == "echo":
            self.may_hold_brackets = True
        if kind != "story" and end > start:
            self.cuts.append((start, end, kind))
        if self.pieces is not None:
            self.pieces[start] = piece
        elif node is not None:
            lower(node, self.cursor.vocabulary, self.effects, self.diagnostics)
        return end

    def _note_opening(self, piece: Piece) -> None:
        """Move `opening_end` past a piece that comes before the story and adds nothing to it."""
        cursor, node = self.cursor, piece.node
        if piece.kind == "story":
            return
        if isinstance(node, BracketTag) and type(node) is BracketTag:
            precedes = cursor.vocabulary.table.tags_by_name[node.name.casefold()].opens_reply
        else:
            precedes = piece.kind in ("reasoning", "echo", "shape") and not piece.text
        if precedes:
            if cursor.is_at_opening(piece.start):
                cursor.opening_end = piece.end
        elif piece.kind in ("directive", "patch", "shape") and not piece.text:
            self._note_opening_write(piece.start, piece.end)

    def _note_opening_write(self, start: int, end: int) -> None:
        """A speaker's tag may follow a write that precedes the story, but a JSON object may not."""
        self.cursor.opening_end = end if self.cursor.is_at_opening(start) else None
        self.awaits_story = False

    def _note_fast_writes(self) -> None:
        """Do `_note_opening_write` for the directives that the fast route has just taken."""
        cursor, cuts = self.cursor, self.cuts
        index = bisect_left(cuts, (cursor.opening_end,))
        while index < len(cuts) and cursor.opening_end is not None:
            start, end, kind = cuts[index]
            if kind == "directive":
                self._note_opening_write(start, end)
            else:  # `_note_opening` has passed this cut over, so the opening ended before it
                cursor.opening_end = None
            index += 1

    def _note_last_piece(self) -> None:
        if self.cuts:
            self.cursor.last_piece_end = self.cuts[-1][1]

    def _read_block(self, start: int, inside: int, name: str) -> int:
        piece, content, is_closed, is_nested = read_block(self.cursor, start, inside, name)
        self.open_block = None if is_closed else name
        self._is_nested |= is_nested
        if piece.kind == "reasoning":
            self.thoughts[start] = content
            self._reclaimable_from = piece.end if self._is_nested else None
        return self._commit(piece)

    def _read_stray_closer(self, closer: Mark) -> int:
        is_first = closer.role == "reasoning" and not self._has_seen_stray
        start = self._reclaimable_from if is_first else None
        self._has_seen_stray |= is_first
        if start is not None and self.story_follows_stray:
            self.cuts = [cut for cut in self.cuts if cut[0] < start]
            self.texts = {at: text for at, text in self.texts.items() if at < start}
            self.effects = [effect for effect in self.effects if (effect.start or 0) < start]
            self.diagnostics = [d for d in self.diagnostics if d.span and d.span.start < start]
            self.thoughts[start] = self.cursor.source[start : closer.start]
            self.cursor.opening_end, self.awaits_story = closer.end, True
            return self._commit(stray_closer(closer, hides_from=start))
        if start is not None:
            self.first_stray_end = closer.end
        return self._commit(stray_closer(closer))


def _end_of(run: re.Pattern[str], source: str, position: int) -> int:
    found = run.match(source, position)
    return found.end() if found else position


def _next_of(upcoming: dict[str, int], source: str, position: int) -> int:
    """The nearest of some characters. `upcoming` has where each was last found."""
    nearest = size = len(source)
    for character, at in upcoming.items():
        if at < position:
            at = source.find(character, position)
            at = upcoming[character] = size if at < 0 else at
        if at < nearest:
            nearest = at
    return nearest
