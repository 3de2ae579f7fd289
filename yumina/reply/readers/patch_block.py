"""Finding what belongs to an `<UpdateVariable>` or `<JSONPatch>` block, and what is story.

Models leave such blocks open, and put analysis, fences and calls in them. This module walks those
parts, and `patch_array` reads the operations.
"""

from collections.abc import Iterator
from contextlib import suppress

from yumina.reply.cursor import Cursor, Piece
from yumina.reply.grammars import MARKS, PATCH, PATCHES
from yumina.reply.nodes import PatchBlock
from yumina.reply.readers.marks import Mark, mark_at, marks_from, name_of
from yumina.reply.readers.patch_array import PatchReader, next_part
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.messages import phrase
from yumina.syntax.partial import Incomplete
from yumina.syntax.spans import Span
from yumina.syntax.terminals import Terminals

_SHAPES = Terminals("shapes")
_DROPPED = phrase("this is not part of the patch, and was dropped")
_NO_PATCH = phrase("this block holds no JSON Patch")
_CLOSABLE = ("patch", "wrapper")
_COMMENTARY = ("analysis", "reasoning")


def read_patch_block(cursor: Cursor, opener: Mark) -> Piece:
    """The piece for the block that a mark opens. A closer with no block is only dropped."""
    if opener.closes:
        return Piece(opener.start, opener.end, "patch")
    block = _BlockReader(cursor, opener, _target_of(opener) if opener.attributes else None)
    end = block.parse()
    if end is None:
        end = block.read_parts()
    node = PatchBlock(tuple(block.patch.operations), start=opener.start, end=end)
    return Piece(opener.start, end, "patch", node, block.patch.faults)


def _target_of(opener: Mark) -> str | None:
    """The variable that an opener's attributes name, under which all the block's paths lie."""
    named = PATCHES.TARGET.search(opener.attributes)
    if named is None:
        return None
    return named[named.lastindex or 0].strip() or None


def read_leading_analysis(cursor: Cursor, start: int) -> Piece | None:
    """The piece for an `<analysis>` at `start`, if a block follows it directly."""
    if (analysis := cursor.match(PATCHES.LEADING_ANALYSIS, start)) is None:
        return None
    if analysis.end() == len(cursor.source):
        cursor.wait(start)
        return None
    try:
        opener = mark_at(cursor, analysis.end())
    except Incomplete:
        raise Incomplete(start) from None
    has_block = opener is not None and opener.role in _CLOSABLE and not opener.closes
    return Piece(start, analysis.end(), "patch") if has_block else None


class _BlockReader:
    """A reader for one block. Its `patch` collects the operations and the faults.

    Each `_take…` method returns the end of the part that it took, or `None` if the block ends
    there.
    """

    _has_patch = _has_call = _has_analysis = _in_fence = False
    _junk: Span | None = None
    """The text before the patch that is no known part."""
    _element_with_write: Span | None = None
    """An unknown element that was taken for analysis, though it seems to hold a write."""
    _unclosed_before = 0
    """How far an analysis has already been searched in vain for its closer."""
    _element = ""
    """The name of the last unknown tag before the patch."""

    def __init__(self, cursor: Cursor, opener: Mark, target: str | None) -> None:
        self._cursor, self._source, self._opener = cursor, cursor.source, opener
        self._in_patch = opener.role == "patch"
        """Whether the reader is inside `<JSONPatch>`."""
        self._boundaries: dict[bool, tuple[int, Mark | None]] = {}
        """The last answer of `_find_boundary`, for each value of `_in_patch`."""
        self.patch = PatchReader(cursor, target, self._find_boundary)

    def parse(self) -> int | None:
        """Read a well-formed block by the grammar, and return its end. Otherwise `None`.

        A fast cursor skips this, since the fast route has already tried the same rule.
        """
        with suppress(SyntaxFault):
            if not self._cursor.is_fast:
                objects, end = self._cursor.read(
                    PATCH, "block", self._opener.start, len(self._source)
                )
                for fields in objects:
                    self.patch.add(fields)
                return end
        return None

    def read_parts(self) -> int:
        """Take parts for as long as they belong to the block, and return where it ends."""
        end = self._opener.end
        is_closed = False
        while not is_closed:
            position, tag = self._next_part(end)
            if tag is not None and tag.closes and tag.role in _CLOSABLE:
                end = tag.end
                self._in_patch = False
                is_closed = tag.role == "wrapper" or self._opener.role == "patch"
            elif (taken := self._take(position, tag)) is not None:
                end = taken
            else:
                break
        has_writes = self._has_patch or self._has_call
        if self._element_with_write and not (self.patch.operations or self.patch.faults):
            self.patch.report(_NO_PATCH, self._element_with_write)
        if self._junk is not None and has_writes:
            may_write = PATCHES.MAY_WRITE.search(self._source, self._junk.start, self._junk.end)
            self.patch.report(_DROPPED, self._junk, "warning" if may_write else "note")
        elif self._junk is not None:
            self.patch.report(_NO_PATCH, self._junk)
        elif not (has_writes or is_closed or (self._has_analysis and not self._in_patch)):
            opener = Span(self._opener.start, self._opener.end)
            self.patch.report(phrase("no JSON Patch follows this tag"), opener)
        return end

    def _next_part(self, position: int) -> tuple[int, Mark | None]:
        """Where the next part starts, and the mark that stands there, if one does."""
        position = next_part(self._cursor, position)
        if position == len(self._source):
            return position, None
        if not (self._in_patch or self._has_patch):
            tag = self._cursor.match(MARKS.TAG, position)
            if tag and not tag["slash"]:
                self._element = name_of(tag)
        return position, mark_at(self._cursor, position, self._element)

    def _closer_follows(self, position: int) -> bool:
        _, tag = self._next_part(position)
        return tag is not None and tag.closes and tag.role in _CLOSABLE

    def _take(self, position: int, tag: Mark | None) -> int | None:
        """Take the part at `position`: a tag, a call, a patch, a fence or junk."""
        source = self._source
        is_unknown = tag is not None and not self._cursor.vocabulary.table.role_of(tag.name)
        if tag is not None and is_unknown and tag.role == "analysis":
            return self._take_element(tag)
        if tag is not None and not tag.closes:
            if tag.role == "analysis" or (tag.role == "reasoning" and not self._has_patch):
                return self._take_commentary(tag)
            if tag.role == "patch":
                is_another_block = self._in_patch and self._has_patch
                self._in_patch = True
                return None if is_another_block else tag.end
        if name := self._cursor.vocabulary.table.statement_start.match(source, position):
            self._has_call = True
            return self.patch.read_statement(name)
        if self._cursor.vocabulary.table.drifts and PATCHES.CALL_START.match(source, position):
            self._has_call = True
            return self.patch.read_call(position)
        patch_start = PATCHES.MORE_PATCH if self._has_patch else PATCHES.PATCH_START
        if start := patch_start.match(source, position):
            self._has_patch = True
            return self._take_patch(start.start("patch") if start.lastgroup else position)
        if no_change := self._cursor.match(_SHAPES._NO_CHANGE, position):
            self._has_analysis = True
            return no_change.end()
        if fence := PATCHES.FENCE.match(source, position):
            if self._in_fence or not self._has_patch or self._closer_follows(fence.end()):
                self._in_fence = not self._in_fence
                return fence.end()
        elif self._has_patch and (leftovers := PATCHES.LEFTOVERS.match(source, position)):
            return leftovers.end() if self._closer_follows(leftovers.end()) else None
        return None if self._has_patch else self._take_junk(position)

    def _take_patch(self, start: int) -> int:
        """Take a patch, or a `holder`: an object whose only list is the patch."""
        cursor = self._cursor
        holder = None
        if cursor.vocabulary.table.drifts:
            holder = cursor.match(PATCHES.HOLDER_START, start)
        if holder is None:
            return self.patch.read(start)
        end = self.patch.read(holder.end() - 1)
        if rest := cursor.match(PATCHES.HOLDER_END, end):
            stop = rest.end()
            is_lost = bool(cursor.vocabulary.mentions.written_in(holder[0] + rest[0]))
        else:  # the object holds more, which is no story
            boundary, closer = self._find_boundary(end)
            stop = boundary if closer else self.patch.next_match(PATCHES.BROKEN_PATCH_END, end)
            is_lost = bool(self._source[end:stop].strip())
        if is_lost:
            self.patch.report(_DROPPED, Span(end, stop), "warning")
        return stop

    def _marks_from(self, position: int, stop: int) -> Iterator[Mark]:
        starts = self._cursor.vocabulary.table.mark_starts
        return marks_from(self._cursor, position, stop, starts, self._element)

    def _tags_ahead(self, position: int) -> Iterator[tuple[Mark, bool]]:
        """The tags ahead, each with whether it is a barrier, which no block may reach past."""
        thinking = 0  # below zero, a closer shows that the block itself is inside reasoning
        for tag in self._marks_from(position, len(self._source)):
            if tag.role == "reasoning":
                thinking += -1 if tag.closes else 1
            yield tag, tag.role == "wrapper" or thinking < 0
        self._cursor.wait(self._opener.start)

    def _find_boundary(self, position: int) -> tuple[int, Mark | None]:
        """Where what is open must end at the latest, and the closer if one stands there."""
        in_patch = self._in_patch
        if self._boundaries.get(in_patch, (-1, None))[0] < position:
            self._boundaries[in_patch] = len(self._source), None
            for tag, is_barrier in self._tags_ahead(position):
                if is_barrier or (in_patch and tag.role == "patch"):
                    is_closer = tag.closes and tag.role in _CLOSABLE
                    closer = tag if is_closer else None
                    self._boundaries[in_patch] = tag.start, closer
                    break
        return self._boundaries[in_patch]

    def _take_element(self, tag: Mark) -> int | None:
        """Take an unknown element as analysis. If it holds only writes, take just its tag."""
        if tag.closes:
            return tag.end
        if self._has_patch:
            return None
        following = (each for each, _ in self._tags_ahead(tag.end))
        end = next((each.start for each in following), len(self._source))
        content = self._source[tag.end : end].strip()
        statement = self._cursor.vocabulary.table.statement_start
        is_only_writes = statement.match(content) or PATCHES.ONLY_WRITES.fullmatch(content)
        if is_only_writes:
            return tag.end
        mentions = self._cursor.vocabulary.mentions
        if PATCHES.NEXT_PART.search(content) or mentions.written_in(f"<{tag.name}>{content}"):
            self._element_with_write = self._element_with_write or Span(tag.start, end)
        return self._take_commentary(tag)

    def _take_commentary(self, opener: Mark) -> int | None:
        """Take an analysis or reasoning. An unclosed analysis runs to the block's next tag."""
        next_tag = None
        searched = len(self._source)
        for tag, is_barrier in self._tags_ahead(opener.start):
            if tag.closes and tag.name == opener.name:
                self._has_analysis = True
                return tag.end
            ends_block = is_barrier or (tag.closes and tag.role == self._opener.role)
            if next_tag is None and (ends_block or tag.role == "patch"):
                next_tag = tag
            if ends_block or (next_tag and tag.start < self._unclosed_before):
                searched = tag.start
                break
        if opener.role == "reasoning":
            return None
        self._has_analysis = True
        self._unclosed_before = max(self._unclosed_before, searched)
        if next_tag is None or next_tag.role != "patch":
            message = phrase("this analysis is never closed, and no patch follows it")
            self.patch.report(message, Span(opener.start, opener.end))
        return len(self._source) if next_tag is None else next_tag.start

    def _take_junk(self, position: int) -> int | None:
        """Take text that comes before any patch. It belongs to the block only if that is closed."""
        boundary, closer = self._find_boundary(position)
        if closer is None or boundary == position:
            return None
        if self._in_patch:
            self._has_patch = True
            return self.patch.read(position)
        parts = PATCHES.NEXT_PART, self._cursor.vocabulary.table.statement_start
        end = min(self.patch.next_match(part, position + 1) for part in parts)
        tags = (tag for tag in self._marks_from(position + 1, end) if not tag.closes)
        end = next((tag.start for tag in tags if tag.role in ("patch", *_COMMENTARY)), end)
        start = self._junk.start if self._junk else position
        self._junk = Span(start, position + len(self._source[position:end].rstrip()))
        return end
