"""Deciding what a `[` starts: a tag, a drifted shape, a directive, a broken one, or story."""

import re

from yumina.reply.broken import recover
from yumina.reply.builders import flatten
from yumina.reply.clauses import ClauseReader, form_of_clause, opens_container
from yumina.reply.faults import Malformed
from yumina.reply.lowering import lower_clauses
from yumina.reply.near_misses import warn_of_buried_clauses, warn_of_near_miss
from yumina.reply.nodes import BracketTag, Directive
from yumina.reply.scan import Scan
from yumina.reply.shapes import read_shape
from yumina.reply.tags import START, Tag
from yumina.reply.verdicts import is_directive, is_slice, may_become_path
from yumina.reply.vocabulary import Target
from yumina.syntax.diagnostics import extension_failed
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.partial import Incomplete

# Until one of these arrives, a bracket with a declared root cannot be settled either way.
_MAY_SETTLE = re.compile(r"[\[\]\n]")
_ENDS_WORD = re.compile(r"[^\w.]")


def read_bracket(scan: Scan, start: int) -> int:
    """Returns where scanning resumes."""
    try:
        opening = scan.vocabulary.table.syntax.opening.match(scan.source, start, scan.growing)
    except Incomplete:
        if may_become_path(scan, start + 1):
            is_one_word = not _ENDS_WORD.search(scan.source, start + 1)
            raise Incomplete(start, until=_ENDS_WORD if is_one_word else None) from None
        opening = None
    target = scan.vocabulary.target(opening[1]) if opening else None
    end = None
    if opening and target and target.tag:
        end = _read_tag(scan, opening, target.tag, target.declared)
    # Under a world, an undeclared root would only be refused, so a shape gets the first look.
    shapes_first = target is None or (scan.vocabulary.names is not None and not target.declared)
    if end is None and shapes_first:
        end = read_shape(scan, start)
    if end is None and opening and target:
        end = _read_directive(scan, opening, target)
    if end is None and not shapes_first:
        end = read_shape(scan, start)
    if end is None and not scan.growing:
        warn_of_near_miss(scan, start, opening, target)
    return start + 1 if end is None else end


def _read_directive(scan: Scan, opening: re.Match[str], target: Target) -> int | None:
    start, position = opening.span()
    if target.declared:
        _wait_for_more(scan, opening)
    elif not _may_be_directive(scan, opening, target):
        return None

    def read(limit: int, allows_text: bool = True) -> Directive:
        reader = ClauseReader(scan, limit, allows_text)
        clauses, end = reader.read(reader.path_node(*opening.span(1)), position)
        return Directive(clauses, start=start, end=end)

    try:
        directive = read(scan.limit_for(start))
    except Malformed as fault:
        scan.note_failure(fault.reached)
        is_meant = target.declared or opens_container(scan, position, needs_operator=True)
        if is_meant or _ends_in_signed_number(scan, position):
            return recover(scan, start, fault, scan.vocabulary.table.syntax.grammar, read)
        return None
    if not is_directive(scan, target, form_of_clause(directive.clauses[0])):
        scan.note_failure(directive.end)
        return None
    scan.effects += lower_clauses(
        directive.clauses, directive.span, scan.vocabulary, scan.diagnostics
    )
    warn_of_buried_clauses(scan, directive)
    return scan.remove(start, directive.end, "directive", directive)


def _wait_for_more(scan: Scan, opening: re.Match[str]) -> None:
    if scan.growing and not _MAY_SETTLE.search(scan.source, opening.end()):
        raise Incomplete(opening.start(), until=_MAY_SETTLE)


def _may_be_directive(scan: Scan, opening: re.Match[str], target: Target) -> bool:
    """Settles most brackets with an undeclared root without reading their clauses."""
    source, position = scan.source, opening.end()
    if not target.well_named:
        return False
    if scan.growing and position == len(source):
        raise Incomplete(position)
    if is_slice(source, opening.start(), position):
        return False
    syntax = scan.vocabulary.table.syntax
    grammar = syntax.grammar
    lead = grammar.first_choice("literal_action" if scan.vocabulary.names is None else "operator")
    if scan.growing:
        first = grammar.skip_space(source, position, len(source))
        if lead.prefixes.may_grow(source, first):
            raise Incomplete(first)
    if lead.next_token.match(source, position) is None:
        return False
    takes_text = scan.vocabulary.names is None and syntax.operator.match(source, position)
    if (
        takes_text
        or _ends_in_signed_number(scan, position)
        or opens_container(scan, position, False)
    ):
        return True
    try:  # only a literal can make it one, so a stream need not wait for the end of a text
        scan.read(grammar, "literal_action", position, scan.limit_for(opening.start()))
    except SyntaxFault as fault:
        scan.note_failure(fault.position)
        return False
    return True


def _ends_in_signed_number(scan: Scan, position: int) -> bool:
    cut_off = scan.vocabulary.table.syntax.terminals.CUT_OFF_NUMBER
    return not scan.growing and cut_off.fullmatch(scan.source, position) is not None


def _read_tag(scan: Scan, opening: re.Match[str], tag: Tag, is_variable: bool) -> int | None:
    start, position = opening.span()
    syntax = tag.syntax

    def read(limit: int, allows_text: bool = False) -> BracketTag:
        try:
            tree, end = scan.read(syntax.grammar, START, position, limit)
        except SyntaxFault as fault:
            raise Malformed(fault.position, fault) from None
        return BracketTag(tag.name, tuple(flatten(tree)), spell=tag.spell, start=start, end=end)

    may_be_broken = opening[1] == tag.name and not is_variable
    if may_be_broken:
        _wait_for_more(scan, opening)
    try:
        node = read(scan.limit_for(start))
    except Malformed as fault:
        scan.note_failure(fault.reached)
        if not may_be_broken:
            return None
        return recover(scan, start, fault, syntax.grammar, read, syntax.shows_intent)
    try:
        scan.effects.append(tag.make([item.value for item in node.arguments], start, node.end))
    except Exception as error:
        scan.diagnostics.append(extension_failed(tag.name, error, node.span))
    return scan.remove(start, node.end, "directive", node)
