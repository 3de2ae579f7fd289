"""Going on past the slips in a JSON file, so that one run shows the faults behind them too."""

from itertools import takewhile
from typing import Any

import attrs

from yumina.files.documents import JsonDocument
from yumina.files.json_marks import find_lost_mark
from yumina.files.json_slips import STAND_INS, Slip, Slips
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError, in_source_order
from yumina.syntax.spans import Span, TextEdit, apply_edits


def read_document(source: str) -> JsonDocument:
    """A file that people edit. Raises `YuminaError` with all of its slips."""
    document, slips = read_despite_slips(source)
    if document is None or slips:
        raise YuminaError(slips, source)
    return document


def read_despite_slips(source: str) -> tuple[JsonDocument | None, list[Diagnostic]]:
    """The document as it was meant, or `None`, and the faults on the way. No offset moves."""
    try:
        return JsonDocument(source), []
    except YuminaError as error:
        if error.diagnostics[0].code != codes.INVALID_JSON:
            return None, list(error.diagnostics)
    slips = Slips(source).found
    trusted = list(takewhile(lambda slip: not slip.is_guess, slips))
    document, found = _read_mended(source, slips)
    if document is not None and len(trusted) == len(slips):
        return document, list(in_source_order(found))
    if lost := find_lost_mark(source):
        document, found = None, [lost]
    elif lost := find_lost_mark(_mended(source, trusted)):
        document, found = None, [*(slip.fault for slip in trusted), lost]
    elif document is None:  # a guess that does not make the file valid would damage sound lines
        document, found = _read_mended(source, trusted)
    return document, list(in_source_order(in_doubt(found)))


def _mended(source: str, slips: list[Slip]) -> str:
    mends = (TextEdit(Span(slip.start, slip.start + len(slip.mend)), slip.mend) for slip in slips)
    return apply_edits(source, sorted(mends))


def _read_mended(source: str, slips: list[Slip]) -> tuple[JsonDocument | None, list[Diagnostic]]:
    found = [slip.fault for slip in slips]
    try:
        return _Mended(_mended(source, slips)), found
    except YuminaError as error:
        return None, [*found, *error.diagnostics]


def in_doubt(found: list[Diagnostic]) -> list[Diagnostic]:
    return [attrs.evolve(each, fix_is_certain=False) for each in found]


class _Mended(JsonDocument):
    def _make_object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return super()._make_object([(key, _restored(value)) for key, value in pairs])


def _restored(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_restored, value))
    return value.translate(STAND_INS) if isinstance(value, str) and not value.isascii() else value
