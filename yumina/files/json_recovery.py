"""Going on past the slips in a JSON file, so that one run shows the faults behind them too."""

from typing import Any

import attrs

from yumina.files.documents import JsonDocument
from yumina.files.json_slips import STAND_INS, Slips
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError, in_source_order
from yumina.syntax.edits import Edit, apply_edits
from yumina.syntax.spans import Span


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
    slips = Slips(source)
    mends = sorted(Edit(Span(start, start + len(mend)), mend) for start, mend, _ in slips.found)
    document, found = None, [slip.fault for slip in slips.found]
    try:
        document = _Mended(apply_edits(source, mends))
    except YuminaError as error:
        found += error.diagnostics
    if document is None or slips.is_guess:
        found = in_doubt(found)
    return document, list(in_source_order(found))


def in_doubt(found: list[Diagnostic]) -> list[Diagnostic]:
    return [attrs.evolve(each, fix_is_certain=False) for each in found]


class _Mended(JsonDocument):
    def _make_object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return super()._make_object([(key, _restored(value)) for key, value in pairs])


def _restored(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_restored, value))
    return value.translate(STAND_INS) if isinstance(value, str) and not value.isascii() else value
