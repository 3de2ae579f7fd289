"""The fast route: reading and lowering in one step, with regexes unrolled from the grammars.

It may decline anything, and leave it to the other readers. What it takes, they would read the same
way: a property test holds the two together.
"""

import re
from functools import cache, lru_cache
from typing import Any

from yumina.reply.builders import KEEP_SPELLING, OPERANDS
from yumina.reply.cursor import Cursor, Cut
from yumina.reply.grammars import BRACKETS, HEADS, MARKS, OPERATORS, PATCH, DirectiveSyntax
from yumina.reply.lower import drift_note, keeps_spelling, patch_effect
from yumina.reply.names import Head
from yumina.reply.operations import SET, OperandKind, make_update
from yumina.reply.readers.bracket import is_slice
from yumina.reply.readers.clauses import form_of, is_directive
from yumina.reply.readers.json import read_container
from yumina.reply.readers.patch_operation import BadOperation, understand
from yumina.reply.readers.recovery import BRACKET
from yumina.reply.readers.shape import shapes_at
from yumina.reply.table import ReplyTable
from yumina.reply.tags import Tag
from yumina.state.effects import Effect
from yumina.state.values import MISSING
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.unroll import Route, Stride, Unrolled

_CONTAINERS: dict[str, OperandKind] = {"OPEN_OBJECT": "OBJECT", "OPEN_ARRAY": "ARRAY"}
_NEEDS_JUDGING = frozenset({"GROUPED", "MORE_TEXT"})


class Findings:
    """What a scan has found so far."""

    cuts: list[Cut]
    effects: list[Effect]
    diagnostics: list[Diagnostic]
    may_hold_brackets = False
    """Whether the lint has anything to look at."""
    skipped_until = 0
    """How far, in the whole reply, a bracket that was skipped as story has been read."""


@lru_cache(maxsize=64)
def _first_stride(table: ReplyTable, syntax: DirectiveSyntax) -> Stride[tuple[Any, ...]]:
    """Each stride takes one clause, or the separator or bracket after a container."""

    def plan(route: Route) -> tuple[Any, ...]:
        groups = {name: group for name, group in route.tokens if name != "NEXT"}
        head = next((groups.pop(name) for name in HEADS if name in groups), 0)
        operator = next((groups.pop(name) for name in OPERATORS if name in groups), 0)
        name, operand = groups.popitem() if groups else ("", 0)
        kind, read = OPERANDS.get(name) or (_CONTAINERS.get(name, "NOTHING"), None)
        operations = table.by_operator if operator else {None: SET}
        classes = {key: each.effect for key, each in operations.items() if kind in each.kinds}
        is_clause = bool(operator or operand)
        read = None if kind == "TEXT" else read
        return head, operator, operand, classes, read, kind, route.onward, is_clause

    declined, after = _NEEDS_JUDGING | syntax.drifted, MARKS.defined["NOT_ENCLOSED"].pattern
    return Unrolled(
        syntax.grammar, "directive", plan, stop_at=("NEXT",), declined=declined, after=after
    ).first


def take_directives(cursor: Cursor, start: int, stop: int, findings: Findings) -> int:
    """Take brackets from the one at `start` on, for as long as they begin before `stop`.

    Returns the next one that is left, or -1.
    """
    source, vocabulary = cursor.source, cursor.vocabulary
    if start + cursor.offset < findings.skipped_until or (
        cursor.failures and cursor.has_failed_over(BRACKET, start)
    ):
        return start
    first, left = _first_stride(vocabulary.table, vocabulary.syntax), vocabulary.syntax.left
    match, plans = first.match, first.plans
    while 0 <= start < stop and (found := match(source, start)):
        plan = plans[found.lastindex]
        head = None if found[1] in vocabulary.plain_paths else vocabulary.head(found[1])
        if head is not None and head.tag is not None:
            end = 0 if head.is_drifted else _take_tag(cursor, found, head.tag, findings)
        elif head is not None and _is_story(cursor, found, plan, head):
            findings.may_hold_brackets, start = True, source.find(left, start + 1)
            if 0 <= start < found.end():
                findings.skipped_until = found.end() + cursor.offset
                break
            continue
        else:
            end = _take_clauses(cursor, found, plan, findings)
        if not end:
            break
        findings.cuts.append((start, end, "directive"))
        start = source.find(left, end)
    return start


def _is_story(cursor: Cursor, found: re.Match[str], plan: tuple[Any, ...], head: Head) -> bool:
    """Under a world, an undeclared root with no operator needs no more thought."""
    vocabulary, start = cursor.vocabulary, found.start()
    if head.is_declared or plan[1] or vocabulary.names is None or cursor.growing:
        return False
    delimiters = vocabulary.table.delimiter_texts
    return not shapes_at(cursor, start) and not cursor.source.startswith(delimiters, start)


def _take_clauses(cursor: Cursor, found: Any, plan: tuple[Any, ...], findings: Findings) -> int:
    """Where the directive ends, or 0 if it is declined."""
    source, vocabulary, start = cursor.source, cursor.vocabulary, found.start()
    clauses, is_drifted = list[Any](), False
    while True:
        head_group, operator_group, operand_group, classes, read, kind, onward, is_clause = plan
        end = found.end()
        if is_clause:
            path: Any = vocabulary.plain_paths.get(found[head_group]) if head_group else None
            if path is None:
                head = vocabulary.head(found[head_group]) if head_group else None
                if head is None or not _is_usable(cursor, found, plan, head, not clauses):
                    return 0
                path, is_drifted = head.path, is_drifted or head.is_drifted
            operator = found[operator_group] if operator_group else None
            effect_class = classes.get(operator) or classes.get(operator and operator.lower())
            if effect_class is None:
                return 0
            last = found.end(operand_group or operator_group)
            if read is not None:
                written = found[operand_group]
                value = read(written)
                written = written if kind in KEEP_SPELLING else None
            elif kind == "NOTHING":
                value, written = MISSING, None
            elif kind == "TEXT":
                value = written = found[operand_group].strip()
                if not _is_plain_text(cursor, value):
                    return 0
                last = found.start(operand_group) + len(found[operand_group].rstrip())
            elif container := read_container(source, found.start(operand_group)):
                (value, end), written = container, None
                last = end
            else:
                return 0
            clauses.append((effect_class, path, value, written, found.start(head_group), last))
        if onward is None:
            break
        found = onward.match(source, end)
        if found is None:
            return 0
        plan = onward.plans[found.lastindex]
    if cursor.growing and end == len(source):
        return 0  # what follows may make it story
    try:
        if len(clauses) == 1:
            effects = [make_update(effect_class, path, value, written, start, end)]
        else:
            effects = [make_update(*clause) for clause in clauses]
    except Exception:
        return 0  # an extension's fault, which the other route reports
    findings.effects += effects
    if is_drifted:
        findings.diagnostics.append(drift_note(effects, start, end, vocabulary))
    return int(end)


def _is_usable(
    cursor: Cursor, found: re.Match[str], plan: tuple[Any, ...], head: Head, is_first: bool
) -> bool:
    if head.is_dressed or head.is_too_deep:
        return False
    if head.is_declared or cursor.vocabulary.names is not None or not is_first:
        return head.is_declared
    is_meant = is_directive(head, form_of(bool(plan[1]), plan[5]), cursor.vocabulary)
    return is_meant and not is_slice(cursor.source, found.start(), found.end(1))


def _is_plain_text(cursor: Cursor, text: str) -> bool:
    """Whether it needs no undressing and no diagnostic, and cannot yet become a string."""
    if BRACKETS.DRESSING_MARK.search(text) or BRACKETS.UNKNOWN_OPERATION.match(text):
        return False
    return not cursor.vocabulary.written_in(text) and not (
        cursor.growing and BRACKETS.QUOTE.match(text)
    )


def _take_tag(cursor: Cursor, opening: re.Match[str], tag: Tag, findings: Findings) -> int:
    """Where the tag ends, or 0 if it is declined."""
    stride = tag.syntax.stride
    body = None if cursor.growing else stride.match(cursor.source, opening.end(1))
    readers = body and stride.plans[body.lastindex]
    if body is None or readers is None:
        return 0
    values = [read(body[group]) if read else body[group] for read, group in readers]
    try:
        findings.effects.append(tag.make(values, opening.start(), body.end()))
    except Exception:
        return 0  # an extension's fault, which the other route reports
    return body.end()


@cache
def _block_stride() -> Stride[Route]:
    return Unrolled(PATCH, "block", lambda route: route).first


def take_patch_block(cursor: Cursor, start: int, findings: Findings) -> int:
    """Where a well-formed block ends, or 0 if it is declined."""
    source, vocabulary, end = cursor.source, cursor.vocabulary, start
    stride: Any = _block_stride()
    effects: list[Effect] = []
    while found := stride.match(source, end):
        _, stride, group = stride.plans[found.lastindex]
        if stride is None:
            findings.effects += effects
            findings.cuts.append((start, found.end(), "patch"))
            return int(found.end())
        opener = found.start(group)
        fields, end = read_container(source, opener) or (None, 0)
        try:
            op, path, origin, value, is_drifted = understand(fields, vocabulary, None)
        except BadOperation:
            return 0
        if is_drifted or (op != "delta" and keeps_spelling(path, value, vocabulary)):
            return 0
        effects.append(patch_effect(op, path, origin, value, None, opener, end))
    return 0
