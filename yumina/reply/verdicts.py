"""Directive or story? The first clause and the world's names decide."""

from enum import IntEnum

from yumina.reply.scan import Scan
from yumina.reply.vocabulary import Target


class Form(IntEnum):
    """What a clause holds, from the least like a directive to the most."""

    TEXT = 0
    LITERAL = 1
    OPERATION_WITH_TEXT = 2
    OPERATION = 3


def form_of(has_operator: bool, kind: str) -> Form:
    if kind == "TEXT":
        return Form.OPERATION_WITH_TEXT if has_operator else Form.TEXT
    return Form.OPERATION if has_operator else Form.LITERAL


def is_directive(scan: Scan, target: Target, form: Form) -> bool:
    if target.declared:
        return True
    least = Form.LITERAL if scan.vocabulary.names is None else Form.OPERATION
    return target.well_named and form >= least


def is_slice(source: str, start: int, after_colon: int) -> bool:
    """Whether a bracket looks like `a[i:-1]` in code."""
    before = source[start - 1] if start else ""
    touches_name = before.isascii() and (before.isalnum() or before == "_")
    return touches_name and not source[after_colon : after_colon + 1].isspace()


def may_become_path(scan: Scan, position: int) -> bool:
    """Whether the unfinished path that ends a growing text could still start a directive."""
    root = scan.source[position:].lstrip().partition(".")[0].partition("[")[0].rstrip()
    names = scan.vocabulary.names
    return " " not in root or (names is not None and names.may_become(root))
