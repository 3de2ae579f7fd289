"""The one left-to-right pass over a reply, whole or streamed.

It skips story with `str.find`, calls a reader at each character that can open a piece, and collects
the cuts, effects and diagnostics for `parse` and `stream`.
"""

import re
from bisect import bisect_left

from yumina.reply.cursor import Cursor, Piece
from yumina.reply.grammars import MARKS
from yumina.reply.lower import lower
from yumina.reply.menus import MENUS, Menus, untaken_choice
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
"""A reply that begins with a recipient, as ` to=self`, has its `to=` in this many characters."""
_OBJECT_STARTS = "{`~"
"""A reply's JSON object starts with its brace, or with a code fence."""


class Scanner(ScanResults):
    """One scan of a reply: it calls the readers, and commits the pieces that they return.

    A stray closer is a closer of reasoning with no opener. It hides the text before it, but only if
    story follows it. So a first scan notes `first_stray_end`, and if need be a second one is told
    that `story_follows_stray`.
    """

    # These defaults are on the class so that making a scanner costs next to nothing.
    pieces: dict[int, Piece] | None = None
    """If this is a dict, each piece is kept in it by its start, for a tree, and is not lowered."""
    menus: Menus | None = None
    """The reply's choices. A stream gives its own. A whole reply has them only if it has a list."""
    awaits_address = True
    """Whether the scan has yet to look for a recipient at the reply's start."""
    awaits_story = True
    """Whether the scan is before the story, where an object may open, or in an object's story."""
    open_block: str | None = None
    """The name of the reasoning or echoed block in which the text ends, if there is one."""
    story_follows_stray = False
    first_stray_end: int | None = None
    _reclaimable_from: int | None = 0
    """Where the text starts that a stray closer would turn into reasoning, if it may."""
    _line_end = 0
    """The end of the line that `_fast_route_limit` last looked at, in the whole reply."""
    _may_have_menus = True
    _has_seen_stray = False
    _is_nested = False
    """Whether the last reasoning block held a second opener, so that one more closer may come."""
    _is_in_object = False

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.cuts, self.effects, self.diagnostics = [], [], []
        self.thoughts: dict[int, str] = {}
        """The content of each reasoning block, by its start."""
        self.texts: dict[int, str] = {}
        """What escapes and an extension's pieces leave in the story, by their starts."""

    def extend(self, text: str, settled: int) -> None:
        """Go on to a stream's next window, and forget what was found in the last."""
        self._note_last_piece()
        self.cursor.extend(text, settled)
        self.cuts, self.effects, self.diagnostics = [], [], []
        self.thoughts, self.texts = {}, {}
        if self.menus is not None:
            self.menus.feed(text)

    def run(self, position: int = 0) -> tuple[int, re.Pattern[str] | None]:
        """Scan from `position` to the end of the text, and return where the scan stopped.

        In a growing text it may stop sooner, at a piece that is unfinished. The second result is
        then a pattern for the text that must arrive before that piece is worth reading, if one is
        known.
        """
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
            if address:
                position = self._read_from_mark(address)
        # `bracket` is the next `[` (or -1), and `other` the next opener of any other kind.
        upcoming = {}
        for character in vocabulary.other_openers:
            if character in source:
                upcoming[character] = -1
        bracket = source.find(left, position)
        other = _next_opener(upcoming, source, position) if upcoming else size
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
                other = _next_opener(upcoming, source, position)
            if bracket < position:
                bracket = source.find(left, position)
            if 0 <= bracket < other and cursor.is_fast:
                if self._may_have_menus:
                    self._look_for_menus(bracket)
                stop = other
                if self.menus is not None:
                    stop = min(other, self._fast_route_limit(bracket))
                bracket = take_directives(cursor, bracket, stop, self)
                # Where the opening ends matters only if there is more to read.
                if cursor.opening_end is not None and (
                    bracket >= 0 or other < size or cursor.growing
                ):
                    self._note_fast_directives()
            if bracket < 0:
                bracket = size
            if other < size and self.cuts and self.cuts[-1][1] > other:
                position = self.cuts[-1][1]  # the last cut ends past `other`, so skip to its end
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
        """If the reply is one JSON object, read on in it. Clears `awaits_story` once that is over.

        Returns the position reached, and whether the scan can go on without waiting for more text.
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
                    position = self._commit(head)
                    self._is_in_object = True
                else:
                    self.awaits_story = cursor.source[first] in self._may_precede_story
            if self._is_in_object:
                for piece, is_last in read_story(cursor, position):
                    position = self._commit(piece)
                    self._is_in_object = self.awaits_story = not is_last
        except Incomplete:
            return position, False
        return position, True

    @property
    def _may_precede_story(self) -> str:
        """The first characters of the tags and marks that may come before a reply's object."""
        return self.cursor.vocabulary.left + self.cursor.vocabulary.table.mark_starts

    def _read(self, start: int, is_bracket: bool) -> int:
        """Read and commit whatever opens at `start`, and return where the scan resumes."""
        cursor = self.cursor
        self._note_last_piece()
        if cursor.vocabulary.table.own_shapes:
            own = read_shape(cursor, start, is_own=True)
            if own is not None:
                if own.kind != "story" or own.end > start + 1:
                    return self._commit(self._unless_a_choice(own))
                self.diagnostics += own.faults  # no shape took the text, but one of them failed
        mark = mark_at(cursor, start)
        if mark is not None and mark.role != "analysis":
            return self._read_from_mark(mark)
        if mark is not None and (analysis := read_leading_analysis(cursor, start)):
            return self._commit(analysis)
        piece = read_bracket(cursor, start) if is_bracket else read_shape(cursor, start)
        if piece is None:
            return self._commit(Piece(start, start + 1, "story"))
        return self._commit(self._unless_a_choice(piece))

    def _look_for_menus(self, first_write: int) -> None:
        """Find the menus, once. Most replies skip that: no list follows their first write."""
        source = self.cursor.source
        self._may_have_menus = False
        if self.menus is not None:
            return
        has_item = MENUS.NEXT_ITEM.search(source, source.rfind("\n", 0, first_write))
        if has_item or ("<" in source and MENUS.ANY_MENU_TAG.search(source)):
            self.menus = Menus.of(source, self.cursor.vocabulary)

    def _fast_route_limit(self, position: int) -> int:
        """How far the fast route may go: to the line's end, or nowhere if this may be a choice."""
        assert self.menus is not None
        if self.menus.is_choice(position + self.cursor.offset) is not False:
            return position
        if self._line_end <= position + self.cursor.offset:
            end = self.cursor.source.find("\n", position)
            self._line_end = self.cursor.offset + (len(self.cursor.source) if end < 0 else end)
        return self._line_end - self.cursor.offset

    def _unless_a_choice(self, piece: Piece) -> Piece:
        """The piece, or story with a warning if it is a write in a menu, well formed or not."""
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
        return Piece(
            piece.start, piece.end, "story", None, [untaken_choice(Span(piece.start, piece.end))]
        )

    def _read_from_mark(self, mark: Mark) -> int:
        """Read and commit the block that a mark opens, or the mark alone. Returns the end."""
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
        """Add a piece's cut, faults and effects to the results, and return its end."""
        start, end, kind, node, faults, text = piece
        if text is not None and kind != "story":
            self.texts[start] = text
            if kind != "escape":
                kind = "kept"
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

    def _note_fast_directives(self) -> None:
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
        """Tell the cursor where the last cut ends, since that counts as the start of a line."""
        if self.cuts:
            self.cursor.last_piece_end = self.cuts[-1][1]

    def _read_block(self, start: int, inside: int, name: str) -> int:
        """Read and commit a reasoning or echoed block, whose content starts at `inside`."""
        piece, content, is_closed, is_nested = read_block(self.cursor, start, inside, name)
        self.open_block = None if is_closed else name
        self._is_nested |= is_nested
        if piece.kind == "reasoning":
            self.thoughts[start] = content
            self._reclaimable_from = piece.end if self._is_nested else None
        return self._commit(piece)

    def _read_stray_closer(self, closer: Mark) -> int:
        """Drop a closer that has no opener. In a second scan, the text before it goes too."""
        is_first = closer.role == "reasoning" and not self._has_seen_stray
        start = self._reclaimable_from if is_first else None
        self._has_seen_stray |= is_first
        if start is not None and self.story_follows_stray:
            self.cuts = [cut for cut in self.cuts if cut[0] < start]
            self.texts = {at: text for at, text in self.texts.items() if at < start}
            self.effects = [effect for effect in self.effects if (effect.start or 0) < start]
            self.diagnostics = [
                each for each in self.diagnostics if each.span and each.span.start < start
            ]
            self.thoughts[start] = self.cursor.source[start : closer.start]
            self.cursor.opening_end = closer.end
            self.awaits_story = True
            return self._commit(stray_closer(closer, hides_from=start))
        if start is not None:
            self.first_stray_end = closer.end
        return self._commit(stray_closer(closer))


def _end_of(run: re.Pattern[str], source: str, position: int) -> int:
    found = run.match(source, position)
    return found.end() if found else position


def _next_opener(upcoming: dict[str, int], source: str, position: int) -> int:
    """The offset of the nearest opener from `position` on, or the length of the source.

    `upcoming` has where each opener was last found, so that no stretch is searched twice.
    """
    nearest = size = len(source)
    for character, at in upcoming.items():
        if at < position:
            at = source.find(character, position)
            at = upcoming[character] = size if at < 0 else at
        if at < nearest:
            nearest = at
    return nearest
