"""Reading `<UpdateVariable>` and `<JSONPatch>` blocks."""

from functools import cache

from yumina.reply.builders import ValueBuilder, scalar_member
from yumina.reply.faults import explain
from yumina.reply.markup import MARKUP, AngleTag, tag_at, tags_from
from yumina.reply.nodes import PatchBlock, PatchOperation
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
from yumina.syntax.phrases import phrase
from yumina.syntax.prefixes import Incomplete, Prefixes
from yumina.syntax.spans import Span

_GRAMMAR = Grammar.named("patch", ("operation", "landmark"), ValueBuilder())
_PATCH = Terminals(_GRAMMAR)


@cache
def _unsettled() -> Prefixes:
    """What cannot be told from story until more of it has come."""
    starts = (_PATCH.PATCH_START, _PATCH.SEPARATORS, MARKUP.FENCE)
    return Prefixes("|".join(pattern.pattern for pattern in starts) + r"|\[?\s*\{[^{}]{0,210}")


def take_plain_block(scan: Scan, start: int) -> int | None:
    """The fast route: the documented four tags around a flat patch."""
    source = scan.source
    opening = _PATCH.PLAIN_OPENING.match(source, start)
    flat = opening and read_flat_patch(source, opening.end(), scan.vocabulary, None)
    closing = flat and _PATCH.PLAIN_CLOSING.match(source, flat[1])
    if not (flat and closing):
        return None
    scan.effects += flat[0]
    return scan.remove(start, closing.end(), "patch")


def read_patch_tag(scan: Scan, tag: AngleTag) -> int:
    if tag.closes:
        return scan.remove(tag.start, tag.end, "patch")
    block = _BlockReader(scan, tag)
    end = block.read()
    scan.effects += block.effects
    scan.diagnostics += block.diagnostics
    node = None
    if scan.nodes is not None:
        node = PatchBlock(block.root, tuple(block.operations), start=tag.start, end=end)
    return scan.remove(tag.start, end, "patch", node)


class _BlockReader:
    _has_patch = _has_analysis = _in_fence = _is_damaged = False
    _junk: Span | None = None
    _failed_until = 0
    _no_analysis_closer_before = 0
    _boundary: tuple[int, bool] = (-1, False)
    _candidate = -1

    def __init__(self, scan: Scan, opener: AngleTag) -> None:
        self._scan = scan
        self._source = scan.source
        self._opener = opener
        self._in_patch = opener.role == "patch"
        target = opener.attributes and MARKUP.TARGET.search(opener.attributes)
        self.root = (target[target.lastindex or 0].strip() or None) if target else None
        self.effects: list[Effect] = []
        self.diagnostics: list[Diagnostic] = []
        self.operations: list[PatchOperation] = []

    def read(self) -> int:
        """Take parts for as long as they belong to the block, and return where it ends."""
        end = self._opener.end
        is_closed = False
        while not is_closed:
            position = self._skip_space(end)
            tag = tag_at(self._scan, position) if self._source.startswith("<", position) else None
            if tag is not None and tag.closes and tag.role in ("patch", "wrapper"):
                end, self._in_patch = tag.end, False
                is_closed = tag.role == "wrapper" or self._opener.role == "patch"
            elif (taken := self._take(position, tag)) is not None:
                end = taken
            else:
                break
        if self._junk is not None and self._has_patch:
            self._report(
                phrase("this is not part of the patch, and was dropped"), self._junk, "note"
            )
        elif self._junk is not None:
            self._report(phrase("this block holds no JSON Patch"), self._junk)
        elif not (self._has_patch or self._has_analysis or is_closed):
            opener = Span(self._opener.start, self._opener.end)
            self._report(phrase("no JSON Patch follows this tag"), opener)
        return end

    def _take(self, position: int, tag: AngleTag | None) -> int | None:
        source = self._source
        if tag is not None and tag.role == "analysis" and not tag.closes:
            return self._take_analysis(tag)
        if tag is not None and tag.role == "patch":
            is_another_block = self._in_patch and self._has_patch
            self._in_patch = True
            return None if is_another_block else tag.end
        if self._starts_patch(position):
            return self._take_operations(position)
        if fence := MARKUP.FENCE.match(source, position):
            if self._in_fence or not self._has_patch or self._closer_follows(fence.end()):
                self._in_fence = not self._in_fence
                return fence.end()
        elif self._has_patch and (stray := _PATCH.STRAY_CLOSERS.match(source, position)):
            return stray.end() if self._closer_follows(stray.end()) else None
        if self._has_patch and not self._is_damaged:
            return None
        return self._take_junk(position)

    def _skip_space(self, position: int) -> int:
        scan = self._scan
        position = _GRAMMAR.skip_space(self._source, position, len(self._source))
        if scan.growing and _unsettled().may_grow(self._source, position):
            raise Incomplete(position)
        return position

    def _closer_follows(self, position: int) -> bool:
        position = self._skip_space(position)
        tag = tag_at(self._scan, position) if self._source.startswith("<", position) else None
        return tag is not None and tag.closes and tag.role in ("patch", "wrapper")

    def _starts_patch(self, position: int) -> bool:
        start = _PATCH.PATCH_START.match(self._source, position)
        if start is None or not self._has_patch:
            return start is not None
        return _PATCH.OPERATION_START.match(self._source, start.end() - 1) is not None

    def _find_boundary(self, position: int) -> tuple[int, bool]:
        """Where the block must end at the latest, and whether its own closer stands there."""
        if self._boundary[0] < position:
            for tag in tags_from(self._scan, position):
                if self._is_boundary(tag) or (
                    tag.role == "patch" and (self._in_patch or tag.closes)
                ):
                    self._boundary = tag.start, tag.closes and tag.role != "reasoning"
                    break
            else:
                self._boundary = self._end_of_text(), False
        return self._boundary

    def _is_boundary(self, tag: AngleTag) -> bool:
        return tag.role == "wrapper" or (tag.role == "reasoning" and tag.closes)

    def _end_of_text(self) -> int:
        if self._scan.growing:
            raise Incomplete(self._opener.start)
        return len(self._source)

    def _take_analysis(self, opener: AngleTag) -> int:
        """With no closer, an analysis runs to the next tag of the block."""
        self._has_analysis = True
        next_tag = None
        for tag in tags_from(self._scan, opener.end):
            if tag.role == "analysis" and tag.closes:
                return tag.end
            ends_block = self._is_boundary(tag) or (tag.closes and tag.role == self._opener.role)
            if next_tag is None and (ends_block or tag.role == "patch"):
                next_tag = tag
            if ends_block or (next_tag and tag.start < self._no_analysis_closer_before):
                self._no_analysis_closer_before = max(self._no_analysis_closer_before, tag.start)
                break
        else:
            self._no_analysis_closer_before = self._end_of_text()
        if next_tag is None or next_tag.role != "patch":
            message = phrase("this analysis is never closed, and no patch follows it")
            self._report(message, Span(opener.start, opener.end))
        return len(self._source) if next_tag is None else next_tag.start

    def _take_junk(self, position: int) -> int | None:
        """Text that is no part of a patch belongs to the block only if a closer follows it."""
        boundary, is_closer = self._find_boundary(position)
        if not is_closer or boundary == position:
            return None
        end = min(self._next_candidate(position + 1, boundary), boundary)
        for tag in tags_from(self._scan, position + 1):
            if tag.start >= end or (tag.role in ("patch", "analysis") and not tag.closes):
                end = min(end, tag.start)
                break
        span = Span(position, position + len(self._source[position:end].rstrip()))
        if self._in_patch and not self._is_damaged:
            self._report(phrase("expected an operation object here"), span)
            self._has_patch = self._is_damaged = True
        elif not self._is_damaged:
            self._junk = self._junk or span
        return end

    def _next_candidate(self, position: int, boundary: int) -> int:
        if self._candidate < position:
            found = _PATCH.OPERATION_START.search(self._source, position, boundary)
            self._candidate = found.start() if found else boundary
        return self._candidate

    def _take_operations(self, start: int) -> int:
        source, separators = self._source, _PATCH.SEPARATORS.match
        self._has_patch = True
        is_array = source[start] == "["
        may_hurry = is_array and self._scan.quick and start >= self._failed_until
        if may_hurry and (flat := read_flat_patch(source, start, self._scan.vocabulary, self.root)):
            self.effects += flat[0]
            return flat[1]
        end = start + is_array
        while True:
            between = separators(source, end)
            position = between.end() if between else end
            following = source[position : position + 1]
            if following == "{":
                end = self._take_object(position)
            elif following == "]":
                return position + 1
            else:
                break
        self._skip_space(end)
        end += len(source[end:position].rstrip())
        if self._is_damaged or position == len(source) or not self._closer_follows(position):
            boundary, is_closer = self._find_boundary(position)
            has_more = is_closer and self._next_candidate(position, boundary) < boundary
            if has_more and not self._is_damaged:
                self._report(
                    phrase("expected an operation object here"), Span(position, position + 1)
                )
                self._is_damaged = True
            elif is_array and not is_closer and not self._is_damaged:
                message = phrase("this patch is never closed, so more may have been meant")
                self._report(message, Span(start, start + 1), "note")
        return end

    def _take_object(self, start: int) -> int:
        scan = self._scan
        is_fresh = start >= self._failed_until
        found = read_value(self._source, start) if scan.quick and is_fresh else None
        effect = found and self._lower(found[0], None, start, found[1])
        if found is None or (effect and needs_spelling(effect, scan.vocabulary)):
            limit = len(self._source)
            if not is_fresh:
                limit = self._next_candidate(start + 1, self._find_boundary(start)[0])
            try:
                literal, end = found = scan.read(_GRAMMAR, "operation", start, limit)
            except SyntaxFault as fault:
                return self._recover(start, fault)
            effect, written = self._lower(literal.value, None, start, end), None
            if (
                effect
                and needs_spelling(effect, scan.vocabulary)
                and (value := scalar_member(literal, "value"))
            ):
                written = value.written
                effect = self._lower(literal.value, written, start, end)
            self.operations.append(PatchOperation(literal, written=written, start=start, end=end))
        if effect:
            self.effects.append(effect)
        return found[1]

    def _lower(self, fields: Value, written: str | None, start: int, end: int) -> Effect | None:
        try:
            return lower_patch_object(fields, written, start, end, self._scan.vocabulary, self.root)
        except BadOperation as bad:
            self._report(bad.message, Span(start, end), help=bad.help)
            return None

    def _recover(self, start: int, fault: SyntaxFault) -> int:
        """Report a broken object, and return where the next one starts or the patch ends."""
        self._is_damaged = True
        self._failed_until = max(self._failed_until, fault.position)
        boundary, is_closer = self._find_boundary(start)
        end = self._next_candidate(start + 1, boundary)
        if not is_closer and (last := _PATCH.BROKEN_PATCH_END.search(self._source, start, end)):
            end = last.end() - 1
        span = Span(start, start + len(self._source[start:end].rstrip(" \t\r\n,")))
        if fault.too_deep or (fault.position < span.end and not fault.at_end):
            self.diagnostics.append(explain(fault, _GRAMMAR, "invalid-patch"))
        else:
            self._report(phrase("this operation is cut off, so it was not applied"), span)
        return end

    def _report(
        self, message: str, span: Span, severity: Severity = "error", help: str | None = None
    ) -> None:
        self.diagnostics.append(Diagnostic("invalid-patch", message, span, severity, help))
