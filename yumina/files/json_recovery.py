"""Reading hand-edited JSON past its syntax faults, so that one run shows those behind them too.

Valid JSON is decoded at once. Otherwise `json_mends.py` mends the typing faults without moving any
offset, and `json_marks.py` looks for a single lost bracket or quote.
"""

from itertools import takewhile
from typing import Any

import attrs

from yumina.files.documents import JsonDocument
from yumina.files.json_marks import find_lost_mark
from yumina.files.json_mends import STAND_INS, JsonMend, find_mends
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError, in_source_order
from yumina.syntax.spans import Span, TextEdit, apply_edits
from yumina.syntax.terminals import token_span


def read_document(source: str) -> JsonDocument:
    """Read a file that people edit. Raises `YuminaError` with all of its syntax faults."""
    document, faults = read_despite_faults(source)
    if document is None or faults:
        raise YuminaError([_on_next_token(fault, source) for fault in faults], source)
    return document


def _on_next_token(fault: Diagnostic, source: str) -> Diagnostic:
    """A missing comma, placed on the token that it must precede, so that a refusal shows text."""
    if fault.fix != "," or fault.span is None or fault.span.start != fault.span.end:
        return fault
    rest = range(fault.span.end, len(source))
    start = next((at for at in rest if not source[at].isspace()), len(source))
    span = token_span(source, start, len(source))
    return attrs.evolve(fault, span=span, fix="," + source[span.start : span.end])


def read_despite_faults(source: str) -> tuple[JsonDocument | None, list[Diagnostic]]:
    """The document as it was meant, or `None` if that cannot be told, and its syntax faults.

    The document's offsets are those of `source`.
    """
    try:
        return JsonDocument(source), []
    except YuminaError as error:
        if error.diagnostics[0].code != codes.INVALID_JSON:
            return None, list(error.diagnostics)
    mends = find_mends(source)
    trusted = list(takewhile(lambda mend: not mend.is_guess, mends))
    document, found = _read_mended(source, mends)
    if document is not None and len(trusted) == len(mends):
        return document, list(in_source_order(found))
    # The mends failed or rest on a guess. One lost mark would be the simpler explanation.
    if lost := find_lost_mark(source):
        document = None
        found = [lost]
    elif lost := find_lost_mark(_mended(source, trusted)):
        document = None
        found = [*(mend.diagnostic for mend in trusted), lost]
    elif document is None:  # a guess that does not make the file valid would damage sound lines
        document, found = _read_mended(source, trusted)
    return document, list(in_source_order(with_uncertain_fixes(found)))


def with_uncertain_fixes(found: list[Diagnostic]) -> list[Diagnostic]:
    """The same diagnostics, with their fixes marked as not safe to apply unattended."""
    return [attrs.evolve(each, fix_is_certain=False) for each in found]


def _mended(source: str, mends: list[JsonMend]) -> str:
    edits = (TextEdit(Span(mend.start, mend.start + len(mend.text)), mend.text) for mend in mends)
    return apply_edits(source, sorted(edits))


def _read_mended(
    source: str, mends: list[JsonMend]
) -> tuple[JsonDocument | None, list[Diagnostic]]:
    found = [mend.diagnostic for mend in mends]
    try:
        return _Mended(_mended(source, mends)), found
    except YuminaError as error:
        return None, [*found, *error.diagnostics]


class _Mended(JsonDocument):
    """A document of mended text, whose string values get back the characters that were hidden."""

    def _make_object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return super()._make_object([(key, _restored(value)) for key, value in pairs])


def _restored(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_restored, value))
    return value.translate(STAND_INS) if isinstance(value, str) and not value.isascii() else value
