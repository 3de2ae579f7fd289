"""The fast route for directives: reading and lowering in one step, with no tree.

The grammar is unrolled into a chain of regexes, and a `_Plan` says what each way of matching means.
The route may decline anything, and leave it to the other readers. What it takes, they would read
the same way: a property test holds the two together. It is the library's hottest code, so it keeps
values in locals and plain tuples, and has few functions.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import attrs

from yumina.files.values import MISSING
from yumina.reply.builders import OPERANDS
from yumina.reply.cursor import Cursor, Cut
from yumina.reply.faults import check_text
from yumina.reply.grammars import BRACKETS, HEADS, MARKS, OPERATORS, OWN, DirectiveSyntax
from yumina.reply.lint import lint_unquoted
from yumina.reply.lower import drift_note
from yumina.reply.names import Head
from yumina.reply.nodes import Unquoted, operand_value
from yumina.reply.operations import SET, Maker, Operation, maker_of
from yumina.reply.readers.bracket import is_slice
from yumina.reply.readers.clauses import form_of, is_directive
from yumina.reply.readers.json import read_container
from yumina.reply.readers.recovery import BRACKET
from yumina.reply.table import ReplyTable
from yumina.reply.tags import Tag
from yumina.snippets.literals import KEEP_SPELLING, OperandKind
from yumina.state.effects import Effect, Push, Write
from yumina.state.paths import Path
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.unroll import RegexStep, TokenPath, Tokens, Unrolled

OPERAND_READERS: dict[str, tuple[OperandKind, Callable[[str], Any] | None]] = {
    **OPERANDS,
    "": ("NOTHING", lambda _: MISSING),
    "TEXT": ("TEXT", None),
    "OPEN_OBJECT": ("OBJECT", None),
    "OPEN_ARRAY": ("ARRAY", None),
}
"""For each terminal of an operand: its kind, and what decodes it if the token is all of it."""
_BEFORE_ACTION = ("_LEFT", "_RIGHT", "NEXT", *HEADS)
_NEEDS_JUDGING = ("GROUPED", "MORE_TEXT")
"""The terminals whose meaning only `ClauseReader` can settle."""
_MAKE_PUSH = maker_of(Push)


class ScanResults:
    """What a scan has found so far. It is the part of `Scanner` that the fast routes add to."""

    cuts: list[Cut]
    effects: list[Effect]
    diagnostics: list[Diagnostic]
    may_hold_brackets = False
    """Whether the story may hold a bracket that the lint should look at."""
    skipped_until = 0
    """How far, in the whole reply, a bracket that was skipped as story has been read."""


@attrs.frozen
class _Plan:
    """What one way of matching a clause means.

    `head`, `operator` and `operand` are the numbers of the regex's groups, or 0 for an absent
    token.
    """

    operator: int
    operand: int
    makers: dict[Any, Maker]
    """The makers of the operations that take this operand, by operator. With none, the key is 0."""
    read: Callable[[str], Any] | None
    """What decodes the operand, unless it is text or a container."""
    keeps_spelling: bool
    onward: "RegexStep[_Plan] | None"
    """The step that reads on, or `None` if the bracket has closed."""
    head: int
    kind: OperandKind


@lru_cache(maxsize=64)
def _first_step(table: ReplyTable, syntax: DirectiveSyntax) -> tuple[Any, dict[Any, _Plan]]:
    """The `match` of the rule `directive`'s first regex, and its plans by the match's `lastindex`.

    Each step takes one clause, or the bracket that follows a container.
    """

    def plan(token_path: TokenPath) -> _Plan:
        groups = {name: group for name, group in token_path.tokens if name != "NEXT"}
        head = next((groups.pop(name) for name in HEADS if name in groups), 0)
        operator = next((groups.pop(name) for name in OPERATORS if name in groups), 0)
        name, operand = groups.popitem() if groups else ("", 0)  # what is left is the operand
        kind, read = ("OWN", None) if OWN in dict(token_path.tokens) else OPERAND_READERS[name]
        operations: dict[Any, Operation] = table.by_operator if operator else {0: SET}
        makers = {
            key: maker_of(each.effect) for key, each in operations.items() if kind in each.kinds
        }
        return _Plan(
            operator, operand, makers, read, kind in KEEP_SPELLING, token_path.onward, head, kind
        )

    def declines(tokens: Tokens, name: str) -> bool:
        lacks_head = name not in _BEFORE_ACTION and not any(each in HEADS for each, _ in tokens)
        return lacks_head or name in _NEEDS_JUDGING or name in syntax.drifted

    after = MARKS.defined["NOT_ENCLOSED"].pattern
    first = Unrolled(
        syntax.grammar, "directive", plan, stop_at=("NEXT", OWN), declines=declines, after=after
    ).first
    return first.match, first.plans


def take_directives(cursor: Cursor, start: int, stop: int, results: ScanResults) -> int:
    """Add to `results` the brackets from the one at `start` on, while they begin before `stop`.

    Returns the offset of the first bracket that it did not take, or -1 if none is left.
    """
    if results.skipped_until > start + cursor.offset or (
        cursor.failures and cursor.is_in_failed_attempt(BRACKET, start)
    ):
        return start
    source, vocabulary = cursor.source, cursor.vocabulary
    match, plans = _first_step(vocabulary.table, vocabulary.syntax)
    left = vocabulary.left
    paths = vocabulary.plain_paths
    effects = results.effects
    cuts = results.cuts
    # An extension's shapes get the first look at a bracket.
    own_shapes_here = vocabulary.table.own_shapes and vocabulary.table.own_shapes_by_character.get(
        left
    )
    unsettled = len(source) if cursor.growing else -1  # a `"` or `(` may yet follow a `]` here
    may_be_code = vocabulary.names is None
    # Under a world, an undeclared root with no operator needs no more thought.
    finds_story = not (may_be_code or cursor.growing)
    while 0 <= start < stop and (found := match(source, start)):
        if may_be_code and is_slice(source, start, found.end(1)):
            break
        plan = plans[found.lastindex]
        path = paths.get(found[1])  # group 1 is the head
        end = found.end()
        make = plan.makers.get(found[plan.operator] if plan.operator else 0)
        if own_shapes_here and (
            cursor.growing
            or any(each.opening_pattern.match(source, start) for each in own_shapes_here)
        ):
            break
        try:
            if path and make and (read := plan.read) and not plan.onward and end != unsettled:
                text = found[plan.operand]  # the usual: a known head, and one scalar
                written = text if plan.keeps_spelling else None
                effects.append(make(path, read(text), written, start, end))
            elif path or (head := vocabulary.head(found[1])) is None:
                end = _take_clauses(cursor, found, plan, results)
            elif head.tag is not None:
                is_plain = not head.is_drifted and vocabulary.table.watched is not None
                end = _take_tag(cursor, found, head.tag, results) if is_plain else 0
            elif finds_story and not (head.is_declared or plan.operator or head.may_open_more):
                # This bracket is story, such as `[Note: later]`.
                if head.misspelt or plan.onward or vocabulary.mentions.any_in(found[0]):
                    results.may_hold_brackets = True
                start = source.find(left, start + 1)
                if 0 <= start < end:
                    results.skipped_until = end + cursor.offset
                    break
                continue
            else:
                end = _take_clauses(cursor, found, plan, results)
        except Exception:
            if not vocabulary.table.has_added_operations:
                raise
            break  # the fault of an extension's effect, which the other route reports
        if not end:
            break
        cuts.append((start, end, "directive"))
        start = source.find(left, end)
    return start


def _take_clauses(cursor: Cursor, found: Any, plan: _Plan, results: ScanResults) -> int:
    """Take a directive of any number of clauses, whose first step has matched as `found`.

    Returns its end, or 0 if it is declined. No effect is added until all of it has been read.
    """
    source, vocabulary, start = cursor.source, cursor.vocabulary, found.start()
    clauses: list[Any] = []
    is_drifted = False
    while True:
        head_group, operator, operand, read = plan.head, plan.operator, plan.operand, plan.read
        end: int = found.end()
        if head_group:
            path = vocabulary.plain_paths.get(found[head_group])
            if path is None or vocabulary.names is None:
                head = vocabulary.head(found[head_group])
                if head is None or not _is_usable(cursor, found, plan, head, not clauses):
                    return 0
                path = head.path
                is_drifted = is_drifted or head.is_drifted
            make = plan.makers.get(found[operator].lower() if operator else 0)
            if make is None:
                return 0
            # Each branch finds the operand's `value`, how it was `written`, and its end, `last`.
            if read is not None:
                text = found[operand]
                last = found.end(operand or operator)
                value = read(text)
                written = text if plan.keeps_spelling else None
            elif plan.kind == "TEXT":
                text = found[operand].rstrip()
                value = written = text.lstrip()
                last = found.start(operand) + len(text)
                if is_drifted or not _is_plain_text(
                    cursor, value, path, operator != 0, make is _MAKE_PUSH
                ):
                    return 0
            elif plan.kind == "OWN":
                own = vocabulary.operand_snippets[found[operator].lower()].match(source, end)
                if own is None or cursor.growing:
                    return 0
                values, end = own
                end -= 1  # the snippet has also matched the separator or bracket after it
                value = operand_value(values)
                written = None
                last = found.end() + len(source[found.end() : end].rstrip())
            elif container := read_container(cursor, found.start(operand)):
                value, end = container
                written = None
                last = end
                if make is not _MAKE_PUSH and vocabulary.signed_member(
                    path, source, found.start(operand), end
                ):
                    return 0
            else:
                return 0
            clauses.append((make, path, value, written, found.start(head_group), last))
        if (onward := plan.onward) is None:
            break
        found = onward.match(source, end)
        if found is None:
            return 0
        plan = onward.plans[found.lastindex]
    if cursor.growing and end == len(source):
        return 0
    if len(clauses) == 1:
        make, path, value, written, _, _ = clauses[0]
        effects = [make(path, value, written, start, end)]
    else:
        effects = [
            make(path, value, written, first, last)
            for make, path, value, written, first, last in clauses
        ]
    if is_drifted:
        results.diagnostics.append(drift_note(effects, start, end, vocabulary))
    results.effects += effects
    return end


def _is_usable(
    cursor: Cursor, found: re.Match[str], plan: _Plan, head: Head, is_first: bool
) -> bool:
    """Whether the fast route may take a clause with this head, which is not a known plain one."""
    if head.needs_tree:
        return False
    if head.is_declared or cursor.vocabulary.names is not None or not is_first:
        return head.is_declared
    return is_directive(head, form_of(bool(plan.operator), plan.kind), cursor.vocabulary)


def _is_plain_text(
    cursor: Cursor, text: str, path: Path, has_operator: bool, is_item: bool
) -> bool:
    """Whether an unquoted operand has no Markdown, cannot yet become a string, and has no fault."""
    if BRACKETS.DRESSING_MARK.search(text) or (cursor.growing and BRACKETS.ANY_QUOTE.match(text)):
        return False
    node = Unquoted(text)
    return not (
        check_text(node, has_operator) or lint_unquoted(node, path, is_item, cursor.vocabulary)
    )


def _take_tag(cursor: Cursor, opening: re.Match[str], tag: Tag, results: ScanResults) -> int:
    """Add a tag's effects to the `results`, and return its end. Returns 0 if it is declined."""
    found = tag.snippet.match(cursor.source, opening.end(1))
    if found is None or tag.text or tag.opens_reply:
        return 0
    values, end = found
    if cursor.growing and end == len(cursor.source):
        return 0
    try:
        effects = tag.make(values, opening.start(), end)
    except Exception:
        return 0  # the tag's own fault, which the other route reports
    if cursor.vocabulary.table.passes and any(isinstance(each, Write) for each in effects):
        return 0
    results.effects += effects
    return end
