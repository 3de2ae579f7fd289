"""Applying the fixes of diagnostics that are certain, and offering the others."""

from collections.abc import Callable, Iterable

import attrs

from yumina.files.fields import retyping
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import TextEdit, apply_edits

_MOST_ROUNDS = 10


def fix_text(text: str, check: Callable[[str], Iterable[Diagnostic]]) -> tuple[str, int]:
    """The text with every certain fix made, and the number of fixes.

    `check` gives a text's diagnostics in source order. It is run again after each round of
    fixes, since one fix may uncover another.
    """
    count = 0
    for _ in range(_MOST_ROUNDS):
        edits: list[TextEdit] = []
        for found in check(text):
            if not found.fix_is_certain or found.fix is None or not found.span:
                continue
            overlaps_last = edits and found.span.start < edits[-1].span.end
            if not overlaps_last:
                edits.append(TextEdit(found.span, found.fix))
        if not edits:
            break
        text = apply_edits(text, edits)
        count += len(edits)
    return text, count


def with_number_fix(found: Diagnostic, source: str) -> Diagnostic:
    """Offer `10` for the `"10"` that a condition or a write cannot use as text."""
    is_about_type = found.code in (codes.TYPE_MISMATCH, codes.SUSPICIOUS_CONDITION)
    is_about_value = (found.pointer or "").endswith("/value")
    if not (is_about_type and is_about_value) or found.fix is not None or found.span is None:
        return found
    written = source[found.span.start : found.span.end]
    fix = retyping(written[1:-1], 0).get("fix") if written.startswith('"') else None
    return attrs.evolve(found, fix=fix)


def title_of(found: Diagnostic) -> str:
    """The label of a button that applies a diagnostic's fix."""
    if not found.fix:
        return phrase("Remove this")
    if found.code == codes.INVALID_JSON and "\\" in found.fix:
        return phrase("Keep all of this as text")
    if found.span and found.span.start == found.span.end:
        return phrase("Insert `{text}`", text=excerpt(found.fix))
    return phrase("Change to `{text}`", text=excerpt(found.fix))
