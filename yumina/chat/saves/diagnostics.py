"""Diagnostics in a save."""

from collections.abc import Iterable
from typing import Any, get_args

from yumina.chat.saves.places import read_span
from yumina.files.fields import Fields
from yumina.syntax.diagnostics import Diagnostic, Related, Severity


def write_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[dict[str, Any]]:
    return [_write_diagnostic(each) for each in diagnostics]


def _write_diagnostic(found: Diagnostic) -> dict[str, Any]:
    """An extension may have put any value in a field, so the fields are coerced."""
    data = found.to_dict()
    data |= {key: str(data[key]) for key in ("code", "fix") if key in data}
    return data | {"severity": found.severity if found.severity in get_args(Severity) else "error"}


def read_diagnostics(fields: Fields, key: str) -> tuple[Diagnostic, ...]:
    return tuple(map(_read_diagnostic, fields.objects(key))) if key in fields.data else ()


def _read_diagnostic(fields: Fields) -> Diagnostic:
    severity: Severity = fields.choice("severity", get_args(Severity), "error")
    related = ((read_span(each), each.string("message")) for each in fields.objects("related"))
    return Diagnostic(
        fields.string("code"),
        fields.string("message"),
        read_span(fields),
        severity,
        fields.string("help") or None,
        fields.string("pointer") or None,
        fix=fields.string("fix") if "fix" in fields.data else None,
        fix_is_certain=fields.boolean("fixIsCertain", False),
        related=tuple(Related(span, message) for span, message in related if span),
    )
