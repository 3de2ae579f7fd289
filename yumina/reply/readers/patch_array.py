"""Reading a patch's operations, calls and statements one by one, so a broken one costs no other.

`patch_block` finds where they stand, and `patch_operation` says what each means.
"""

import re
from collections.abc import Callable

from yumina.reply.builders import OPERANDS
from yumina.reply.cursor import Cursor
from yumina.reply.faults import ambiguous_sign
from yumina.reply.grammars import PATCH, PATCHES
from yumina.reply.nodes import Literal, PatchOperation, PatchStatement
from yumina.reply.readers.marks import Mark
from yumina.reply.readers.patch_operation import (
    BadOperation,
    ambiguous_member,
    call_to_nodes,
    operation_to_node,
)
from yumina.snippets.faults import explain
from yumina.snippets.literals import to_literal_node
from yumina.state.values import is_number
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, Severity
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span
from yumina.syntax.terminals import COMMON

_FindBoundary = Callable[[int], tuple[int, Mark | None]]
"""Given a position, returns where the patch must end at the latest, and any closer there."""


def next_part(cursor: Cursor, position: int) -> int:
    """Where the next part of a block starts, past white space.

    In a growing text, it waits until what follows can be told from story.
    """
    position = PATCH.skip_space(cursor.source, position, len(cursor.source))
    if cursor.growing:
        starts = ("PATCH_START", "MORE_PATCH", "LEFTOVERS", "FENCE", "CALL_START")
        statement = cursor.vocabulary.table.statement_start
        if cursor.may_grow(position, statement, *(getattr(PATCHES, name) for name in starts)):
            cursor.wait(position)
    return position


class PatchReader:
    """A reader that collects the `operations` and `faults` of one block.

    If the block names a `target` variable, all paths lie under it.
    """

    def __init__(self, cursor: Cursor, target: str | None, find_boundary: _FindBoundary) -> None:
        self.operations: list[PatchOperation | PatchStatement] = []
        self.faults: list[Diagnostic] = []
        self._cursor, self._source, self._target = cursor, cursor.source, target
        self._find_boundary = find_boundary
        self._failed_until = 0
        """How far a failed parse has read. A parse that starts before that gets a near limit."""
        self._next_matches: dict[re.Pattern[str], int] = {}

    def report(
        self, message: str, span: Span, severity: Severity = "error", help: str | None = None
    ) -> None:
        """Add an `invalid-patch` fault."""
        self.faults.append(Diagnostic(codes.INVALID_PATCH, message, span, severity, help))

    def add(self, fields: Literal) -> None:
        """Add the operation that a parsed object stands for, or else its fault."""
        try:
            self._keep(operation_to_node(fields, self._cursor.vocabulary, self._target))
        except BadOperation as bad:
            self.report(bad.message, fields.span, help=bad.help)

    def _keep(self, node: PatchOperation) -> None:
        """Add an operation, unless it has a `+5` that could be a new value or a change."""
        path, value = node.path.segments, node.value
        signed = ambiguous_member(node.op, path, self._cursor, node.start, node.end)
        is_signed = node.op == "replace" and value and COMMON.PLUS.match(value.written or "")
        if value and is_signed and is_number(self._cursor.vocabulary.default_at(path)):
            signed = signed or value.span
        if signed:
            self.faults.append(ambiguous_sign(signed, codes.INVALID_PATCH))
        else:
            self.operations.append(node)

    def read(self, start: int) -> int:
        """Read a list, or objects with no list around them. Returns where they end."""
        source, closes = self._source, PATCHES.LIST_END.match
        is_list = PATCHES.LIST_START.match(source, start) is not None
        end = start + 1 if is_list else start
        is_damaged = False
        while True:
            between = PATCHES.SEPARATORS.match(source, end)
            position = between.end() if between else end
            if PATCHES.OBJECT.match(source, position):
                end, is_broken = self._read_object(position)
                is_damaged = is_damaged or is_broken
            elif closes(source, position) and not is_damaged:
                return position + 1
            elif (resumed := self._skip_junk(end, position, is_damaged)) is not None:
                end = resumed
                is_damaged = True
            else:
                break
        if is_list and not is_damaged and self._find_boundary(position)[1] is None:
            lacks_more = end == start + 1 or PATCHES.COMMA.search(source, end, position)
            message = phrase("this patch is never closed, so more may have been meant")
            self.report(message, Span(start, start + 1), "error" if lacks_more else "note")
        end += len(source[end:position].rstrip())
        return end + 1 if closes(source, position) else end

    def read_call(self, start: int) -> int:
        """Read a call such as `_.set('hp', 5);`, and return its end, past any comment."""
        cursor = self._cursor
        is_fresh = start >= self._failed_until
        limit = len(self._source) if is_fresh else self.next_match(PATCHES.CALL_START, start + 1)
        try:
            (callee, *given), end = cursor.read(PATCH, "call", start, limit)
        except SyntaxFault as fault:
            self._failed_until = max(self._failed_until, fault.position + 1)
            self.faults.append(explain(fault, PATCH, codes.INVALID_PATCH))
            return self.next_match(PATCHES.BROKEN_CALL_END, start + 1)
        arguments = [to_literal_node(each, OPERANDS) for each in given]
        span = Span(start, end)
        try:
            for node in call_to_nodes(
                callee.text, arguments, span, cursor.vocabulary, self._target
            ):
                self._keep(node)
        except BadOperation as bad:
            self.report(bad.message, span, help=bad.help)
        return self._past_comment(end)

    def read_statement(self, name: re.Match[str]) -> int:
        """Read an extension's statement from its `name`, and return its end, past any comment."""
        vocabulary, start = self._cursor.vocabulary, name.start()
        statement = vocabulary.table.statements_by_name[name[0]]
        is_fresh = start >= self._failed_until
        limit = self._find_boundary(start)[0] if is_fresh else self.next_match(name.re, start + 1)
        try:
            values, end = self._cursor.read_snippet(statement.snippet, name.end(), limit)
        except SyntaxFault as fault:
            self._failed_until = max(self._failed_until, fault.position + 1)
            self.faults.append(explain(fault, statement.snippet.grammar, codes.INVALID_PATCH))
            return self.next_match(PATCHES.BROKEN_CALL_END, start + 1)
        arguments = tuple(vocabulary.as_node(value, self._target) for value in values)
        self.operations.append(
            PatchStatement(name[0], arguments, spell=statement.spell, start=start, end=end)
        )
        return self._past_comment(end)

    def _past_comment(self, end: int) -> int:
        if self._cursor.may_grow(end, PATCHES.CALL_TAIL):
            self._cursor.wait(end)
        tail = PATCHES.CALL_TAIL.match(self._source, end)
        return tail.end() if tail else end

    def _skip_junk(self, end: int, position: int, is_reported: bool) -> int | None:
        """Skip text that is no object, and return where to go on; or `None` if the patch ends
        there.

        Such text belongs to the patch only if a closing tag follows it.
        """
        next_part(self._cursor, end)  # only to wait, in a stream
        boundary, closer = self._find_boundary(position)
        if closer is None or position == boundary or PATCHES.FENCE.match(self._source, position):
            return None
        if closer.role != "patch" and not PATCHES.JUNK.match(self._source, position):
            return None
        resumed = self._resume(position)
        if not is_reported:
            message = phrase("expected an operation object here")
            self.report(message, self._trimmed(position, resumed))
        return resumed

    def _read_object(self, start: int) -> tuple[int, bool]:
        """Read one operation's object. Returns where to go on, and whether it failed to parse."""
        cursor = self._cursor
        is_fresh = start >= self._failed_until
        limit = (
            len(self._source) if is_fresh else self.next_match(PATCHES.OPERATION_START, start + 1)
        )
        try:
            fields, end = cursor.read(PATCH, "object", start, limit)
        except SyntaxFault as fault:
            return self._recover(start, fault), True
        self.add(fields)
        return end, False

    def _recover(self, start: int, fault: SyntaxFault) -> int:
        """Report an object that does not parse, and return where to go on."""
        self._failed_until = max(self._failed_until, fault.position + 1)
        end = self._resume(start)
        span = self._trimmed(start, end)
        if fault.too_deep or (fault.position < span.end and not fault.at_end):
            self.faults.append(explain(fault, PATCH, codes.INVALID_PATCH))
        else:
            self.report(phrase("this operation is cut off, so it was not applied"), span)
        return end

    def _resume(self, start: int) -> int:
        """Where to go on after a fault: the next `{` that follows no colon, or the patch's end.

        In text that a failed attempt has read, most braces are inside that object, so only one that
        looks like an operation counts.
        """
        unread = max(start + 1, self._failed_until - 1)
        end = self.next_match(PATCHES.OPERATION_START, start + 1)
        end = min(end, self.next_match(PATCHES.OBJECT_START, unread))
        _, closer = self._find_boundary(start)
        if closer is not None and closer.role == "patch":
            return end
        last = PATCHES.BROKEN_PATCH_END.search(self._source, start + 1, end)
        return last.end() - 1 if last else end

    def next_match(self, pattern: re.Pattern[str], position: int) -> int:
        """Where a pattern next matches, or the boundary. Each stretch is searched once."""
        if self._next_matches.get(pattern, -1) < position:
            boundary, _ = self._find_boundary(position - 1)
            found = pattern.search(self._source, position, boundary)
            self._next_matches[pattern] = found.start() if found else boundary
        return self._next_matches[pattern]

    def _trimmed(self, start: int, end: int) -> Span:
        return Span(start, start + max(len(self._source[start:end].rstrip(" \t\r\n,")), 1))
