"""The fast route for a patch block: reading and lowering in one step, with an unrolled grammar.

It declines any block that is broken, drifted or needs a diagnostic, and `patch_block` reads that.
"""

from functools import cache
from typing import Any

from yumina.reply.cursor import Cursor
from yumina.reply.grammars import PATCH
from yumina.reply.lower import keeps_spelling, patch_effect, replaces_a_number
from yumina.reply.readers.fast import OPERAND_READERS, ScanResults
from yumina.reply.readers.json import read_container
from yumina.reply.readers.patch_operation import (
    OPS,
    BadOperation,
    ambiguous_member,
    operand_of,
    path_to_value,
)
from yumina.state.effects import Effect
from yumina.syntax.unroll import RegexStep, TokenPath, Unrolled

_PLAIN_OPS = frozenset(OPS) - {"move"}


@cache
def _first_step() -> RegexStep[tuple[Any, ...]]:
    """The rule `block` as a chain of regexes. Each takes an operation, or what follows a container.

    A plan is a plain tuple, for speed. It has the groups of the opening brace, the op, the pointer
    and the value; the value's decoder; the group of the closing brace; and the next step.
    """

    def plan(token_path: TokenPath) -> tuple[Any, ...]:
        tokens = dict(token_path.tokens)
        given = [(name, group) for name, group in token_path.tokens if name in OPERAND_READERS]
        absent = [("", 0)] * 3
        (_, op), (_, path), (name, value) = (given + absent)[:3]
        _, read = OPERAND_READERS[name]
        return tokens.get("BEGIN"), op, path, value, read, tokens.get("FINISH"), token_path.onward

    return Unrolled(PATCH, "block", plan, stop_at=("LIST", "NEXT")).first


def take_patch_block(cursor: Cursor, start: int, results: ScanResults) -> int:
    """Add the block at `start` to the `results`. Returns its end, or 0 if it is declined."""
    source, vocabulary, end = cursor.source, cursor.vocabulary, start
    step: Any = _first_step()
    has_passes = bool(vocabulary.table.passes)
    effects: list[Effect] = []
    while step is not None:
        found = step.match(source, end)
        if found is None:
            return 0
        begin, op_group, pointer, operand, read, finish, step = step.plans[found.lastindex]
        end = found.end()
        if begin:
            opener = found.start(begin)
            op = found[op_group][1:-1]  # without its quotes
            path, has_prefix = vocabulary.pointer(found[pointer][1:-1], None)
            if read is not None:
                given = read(found[operand])
            elif container := read_container(cursor, found.start(operand)):
                given, end = container
            else:
                return 0
        if finish:
            if (
                op not in _PLAIN_OPS
                or has_prefix
                or not path
                or (has_passes and vocabulary.is_watched(path))
            ):
                return 0
            try:
                value = operand_of(op, path, given, vocabulary)
            except BadOperation:
                return 0
            if value is not given or keeps_spelling(path, value, vocabulary):
                return 0
            path = path_to_value(op, path, value, vocabulary)
            if replaces_a_number(op, path, vocabulary):
                return 0
            if ambiguous_member(op, path, cursor, opener, end):
                return 0
            effects.append(patch_effect(op, path, None, value, None, opener, found.end(finish)))
    results.effects += effects
    results.cuts.append((start, end, "patch"))
    return end
