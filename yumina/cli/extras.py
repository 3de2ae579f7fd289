"""Importing what only an extra of the package installs."""

from collections.abc import Iterator
from contextlib import contextmanager

from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        message = phrase("this command needs `{name}`", name=error.name)
        advice = phrase("install yumina with its `{extra}` extra", extra=extra)
        raise YuminaError([Diagnostic(codes.MISSING_EXTRA, message, help=advice)]) from None
