"""Going on past a slip in a JSON file, so that one run shows the faults behind it too."""

from yumina.files.documents import JsonDocument
from yumina.syntax.diagnostics import Diagnostic, YuminaError

_MOST_SLIPS = 20


def read_despite_slips(source: str) -> tuple[JsonDocument | None, list[Diagnostic]]:
    """The document with its stray and missing commas mended, or `None`, and the faults on the way.

    Each mend replaces exactly one character, so that all offsets stay right.
    """
    found: list[Diagnostic] = []
    while len(found) < _MOST_SLIPS:
        try:
            return JsonDocument(source), found
        except YuminaError as error:
            [fault] = error.diagnostics
        if fault.span is None or (found and found[-1].span == fault.span):
            break
        start = fault.span.start
        before = len(source[:start].rstrip())
        lacks_comma = (
            0 < before < start
            and source[before - 1] in '"}]el0123456789'
            and source[start : start + 1] in ('"', "{")
        )
        if fault.fix == "":
            source = f"{source[:start]} {source[start + 1 :]}"
        elif lacks_comma:
            source = f"{source[:before]},{source[before + 1 :]}"
        found.append(fault)
        if fault.fix != "" and not lacks_comma:
            break
    return None, found or [fault]
