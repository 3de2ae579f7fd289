"""What the invariants share. Each raises `AssertionError` with the promise that is broken."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime

from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic

NOW = datetime(2026, 3, 23, 14, 30, tzinfo=UTC)


def expect(promise: str, got: object, wanted: object = True) -> None:
    if got != wanted:
        raise AssertionError(
            promise if wanted is True else f"{promise}: got {got!r}, expected {wanted!r}"
        )


def check_diagnostics(diagnostics: Iterable[Diagnostic], source: str | None) -> None:
    for found in diagnostics:
        expect(f"no extension fails, but: {found.message}", found.code != codes.EXTENSION_ERROR)
        is_plain = "__ANON" not in found.message or source is None or "__ANON" in source
        expect(f"a message speaks the author's language: {found.message}", is_plain)
        if source is not None and (span := found.span):
            expect(f"{found} is inside its source", 0 <= span.start <= span.end <= len(source))
        json.dumps(found.translated("zh").to_dict(source, "utf-16"))
