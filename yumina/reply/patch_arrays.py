"""Reading a patch's operation objects one by one, so that a broken one costs no other."""

from collections.abc import Callable
from functools import cache

from yumina.reply.builders import ValueBuilder, scalar_member
from yumina.reply.faults import explain
from yumina.reply.markup import MARKUP, AngleTag
from yumina.reply.nodes import PatchOperation
from yumina.reply.patch_objects import (
    BadOperation,
    lower_patch_object,
    needs_spelling,
    read_flat_patch,
)
from yumina.reply.scan import Scan
from yumina.reply.strict_json import read_value
from yumina.state.effects import Effect
from yumina.state.values import Value
from yumina.syntax.diagnostics import Diagnostic, Severity
from yumina.syntax.grammar import Grammar, SyntaxFault, Terminals
from yumina.syntax.messages import phrase
from yumina.syntax.partial import Incomplete, Prefixes
from yumina.syntax.spans import Span

GRAMMAR = Grammar.named("patch", ("operation", "landmark"), ValueBuilder())
PATCH = Terminals(GRAMMAR)

FindBoundary = Callable[[int], tuple[int, AngleTag | None]]
"""From a position: where the patch must end at the latest, and the closer if one is there."""


@cache
def _unsettled() -> Prefixes:
    starts = (PATCH.PATCH_START, PATCH.MORE_PATCH, PATCH.LEFTOVERS, MARKUP.FENCE)
    return Prefixes("|".join(pattern.pattern for pattern in starts))


def next_part(scan: Scan, position: int) -> int:
    """Skip white space. In a growing text, wait until what follows can be told from story."""
    position = GRAMMAR.skip_space(scan.source, position, len(scan.source))
    if scan.growing and _unsettled().may_grow(scan.source, position):
        raise Incomplete(position)
    return position


class PatchReader:
    """Collects its findings apart from the scan's, since a stream may have to read it again."""

    def __init__(self, scan: Scan, root: str | None, find_boundary: FindBoundary) -> None:
        self.effects: list[Effect] = []
        self.diagnostics: list[Diagnostic] = []
        self.operations: list[PatchOperation] = []
        self._scan, self._source, self._root = scan, scan.source, root
        self._find_boundary = find_boundary
        self._may_hurry = scan.quick
        self._failed_until = 0
        self._candidates: dict[str, int] = {}

    def report(
        self, message: str, span: Span, severity: Severity = "error", help: str | None = None
    ) -> None:
        self.diagnostics.append(Diagnostic("invalid-patch", message, span, severity, help))

    def read(self, start: int) -> int:
        """Read an array, or objects with no array around them. Returns where they end."""
        source = self._source
        is_array = source[start] == "["
        may_hurry, self._may_hurry = self._may_hurry and is_array, False
        if may_hurry and (
            flat := read_flat_patch(source, start, self._scan.vocabulary, self._root)
        ):
            self.effects += flat[0]
            return flat[1]
        end, is_damaged = start + is_array, False
        while True:
            between = PATCH.SEPARATORS.match(source, end)
            position = between.end() if between else end
            if source.startswith("{", position):
                end, is_broken = self._read_object(position)
                is_damaged = is_damaged or is_broken
            elif source.startswith("]", position) and not is_damaged:
                return position + 1
            elif (resumed := self._skip_junk(end, position, is_damaged)) is not None:
                end, is_damaged = resumed, True
            else:
                break
        if is_array and not is_damaged and self._find_boundary(position)[1] is None:
            lacks_more = end == start + 1 or (between and "," in between[0])
            message = phrase("this patch is never closed, so more may have been meant")
            self.report(message, Span(start, start + 1), "error" if lacks_more else "note")
        return end + len(source[end:position].rstrip()) + source.startswith("]", position)

    def _skip_junk(self, end: int, position: int, is_reported: bool) -> int | None:
        """What is no object belongs to the patch only if a closing tag follows it."""
        next_part(self._scan, end)
        boundary, closer = self._find_boundary(position)
        if closer is None or position == boundary or MARKUP.FENCE.match(self._source, position):
            return None
        if closer.role != "patch" and not PATCH.JUNK.match(self._source, position):
            return None
        resumed = self._resume(position)
        if not is_reported:
            self.report(
                phrase("expected an operation object here"), self._trimmed(position, resumed)
            )
        return resumed

    def _read_object(self, start: int) -> tuple[int, bool]:
        """Where to go on, and whether the object did not parse."""
        scan = self._scan
        is_fresh = start >= self._failed_until
        found = read_value(self._source, start) if scan.quick and is_fresh else None
        effect = found and self._lower(found[0], None, start, found[1])
        if found is None or (effect and needs_spelling(effect, scan.vocabulary)):
            limit = len(self._source) if is_fresh else self._next("OPERATION_START", start + 1)
            try:
                literal, end = found = scan.read(GRAMMAR, "operation", start, limit)
            except SyntaxFault as fault:
                return self._recover(start, fault), True
            effect, written = self._lower(literal.value, None, start, end), None
            value = scalar_member(literal, "value")
            if effect and value and needs_spelling(effect, scan.vocabulary):
                written = value.written
                effect = self._lower(literal.value, written, start, end)
            self.operations.append(PatchOperation(literal, written=written, start=start, end=end))
        if effect:
            self.effects.append(effect)
        return found[1], False

    def _lower(self, fields: Value, written: str | None, start: int, end: int) -> Effect | None:
        try:
            return lower_patch_object(
                fields, written, start, end, self._scan.vocabulary, self._root
            )
        except BadOperation as bad:
            self.report(bad.message, Span(start, end), help=bad.help)
            return None

    def _recover(self, start: int, fault: SyntaxFault) -> int:
        self._failed_until = max(self._failed_until, fault.position + 1)
        end = self._resume(start)
        span = self._trimmed(start, end)
        if fault.too_deep or (fault.position < span.end and not fault.at_end):
            self.diagnostics.append(explain(fault, GRAMMAR, "invalid-patch"))
        else:
            self.report(phrase("this operation is cut off, so it was not applied"), span)
        return end

    def _resume(self, start: int) -> int:
        """The next `{` that follows no colon, or the end of the patch.

        In text that a failed attempt has read, most braces are inside that object, so only one
        that looks like an operation counts.
        """
        unread = max(start + 1, self._failed_until - 1)
        end = min(self._next("OPERATION_START", start + 1), self._next("OBJECT_START", unread))
        closer = self._find_boundary(start)[1]
        is_enclosed = closer is not None and closer.role == "patch"
        last = None if is_enclosed else PATCH.BROKEN_PATCH_END.search(self._source, start + 1, end)
        return last.end() - 1 if last else end

    def _next(self, terminal: str, position: int) -> int:
        """Where a terminal next stands, or the boundary. Each stretch is searched once."""
        if self._candidates.get(terminal, -1) < position:
            boundary = self._find_boundary(position - 1)[0]
            found = getattr(PATCH, terminal).search(self._source, position, boundary)
            self._candidates[terminal] = found.start() if found else boundary
        return self._candidates[terminal]

    def _trimmed(self, start: int, end: int) -> Span:
        return Span(start, start + max(len(self._source[start:end].rstrip(" \t\r\n,")), 1))
