"""Applying the fixes that are certain."""

from collections.abc import Callable, Iterable

from yumina.syntax.diagnostics import Diagnostic

_MOST_ROUNDS = 10


def fix_text(text: str, check: Callable[[str], Iterable[Diagnostic]]) -> tuple[str, int]:
    """The text with every certain fix made, and their count. One fix may uncover another."""
    count = 0
    for _ in range(_MOST_ROUNDS):
        kept, position = list[str](), 0
        for found in check(text):
            fix = found.fix if found.fix_is_certain else None
            if fix is not None and found.span and found.span.start >= position:
                kept += text[position : found.span.start], fix
                position = found.span.end
        if not kept:
            break
        text, count = "".join(kept) + text[position:], count + len(kept) // 2
    return text, count
