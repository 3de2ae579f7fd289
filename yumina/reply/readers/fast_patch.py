"""The fast route for a patch block. As that for directives, it may decline anything."""

from functools import cache
from typing import Any

from yumina.reply.cursor import Cursor
from yumina.reply.grammars import PATCH
from yumina.reply.lower import keeps_spelling, patch_effect, replaces_a_number
from yumina.reply.readers.fast import READERS, ScanResults
from yumina.reply.readers.json import read_container
from yumina.reply.readers.patch_operation import (
    OPS,
    BadOperation,
    described,
    doubtful_sign,
    operand_of,
)
from yumina.state.effects import Effect
from yumina.syntax.unroll import RegexStep, TokenPath, Unrolled

_PLAIN_OPS = frozenset(OPS) - {"move"}


@cache
def _block_stride() -> RegexStep[tuple[Any, ...]]:
    """Each stride takes one operation, or what follows a container."""

    def plan(route: TokenPath) -> tuple[Any, ...]:
        tokens = dict(route.tokens)
        given = [(name, group) for name, group in route.tokens if name in READERS]
        (_, op), (_, path), (name, value) = [*given, ("", 0), ("", 0), ("", 0)][:3]
        read = READERS[name][1]
        return tokens.get("BEGIN"), op, path, value, read, tokens.get("FINISH"), route.onward

    return Unrolled(PATCH, "block", plan, stop_at=("LIST", "NEXT")).first


def take_patch_block(cursor: Cursor, start: int, findings: ScanResults) -> int:
    """Where a well-formed block ends, or 0 if it is declined."""
    source, vocabulary, end = cursor.source, cursor.vocabulary, start
    stride: Any = _block_stride()
    has_passes = bool(vocabulary.table.passes)
    effects: list[Effect] = []
    while stride is not None:
        found = stride.match(source, end)
        if found is None:
            return 0
        begin, op_group, pointer, operand, read, finish, stride = stride.plans[found.lastindex]
        end = found.end()
        if begin:
            opener, op = found.start(begin), found[op_group][1:-1]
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
            path = described(op, path, value, vocabulary)
            if replaces_a_number(op, path, vocabulary) or doubtful_sign(
                op, path, cursor, opener, end
            ):
                return 0
            effects.append(patch_effect(op, path, None, value, None, opener, found.end(finish)))
    findings.effects += effects
    findings.cuts.append((start, end, "patch"))
    return end
