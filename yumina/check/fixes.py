"""Making the fixes that are certain, and offering the others."""

from collections.abc import Callable, Iterable

from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.edits import Edit, apply_edits
from yumina.syntax.messages import excerpt, phrase

_MOST_ROUNDS = 10


def fix_text(text: str, check: Callable[[str], Iterable[Diagnostic]]) -> tuple[str, int]:
    """The text with every certain fix made, and their count. One fix may uncover another."""
    count = 0
    for _ in range(_MOST_ROUNDS):
        edits: list[Edit] = []
        for found in check(text):
            is_certain = found.fix_is_certain and found.fix is not None
            if is_certain and found.span and (not edits or edits[-1].span.end <= found.span.start):
                edits.append(Edit(found.span, found.fix or ""))
        if not edits:
            break
        text, count = apply_edits(text, edits), count + len(edits)
    return text, count


def title_of(fix: str) -> str:
    """What a button that makes a fix says."""
    return phrase("Change to `{text}`", text=excerpt(fix)) if fix else phrase("Remove this")
