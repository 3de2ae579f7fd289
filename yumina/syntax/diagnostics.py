"""The one way a fault is described, and the one exception that carries faults."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, Literal

import attrs

from yumina.syntax import codes, limits
from yumina.syntax.messages import phrase, translate
from yumina.syntax.spans import LineIndex, Span, Units

Severity = Literal["error", "warning", "note"]


@attrs.frozen
class Related:
    """A second place that explains a diagnostic."""

    span: Span
    message: str


@attrs.frozen(weakref_slot=False)
class Diagnostic:
    """A fault, where it is, and what to do about it.

    `fix` is text to put in place of the span. It is applied unattended only if `fix_is_certain`.
    `file` is the path of the file that the span is in, if it came from one.
    """

    code: str
    message: str
    span: Span | None = None
    severity: Severity = "error"
    help: str | None = None
    pointer: str | None = None
    fix: str | None = None
    fix_is_certain: bool = False
    related: tuple[Related, ...] = ()
    file: str | None = None

    def translated(self, locale: str) -> "Diagnostic":
        """The same diagnostic in the language of a locale such as `zh`."""
        return attrs.evolve(
            self,
            message=translate(self.message, locale),
            help=self.help and translate(self.help, locale),
            related=tuple(Related(r.span, translate(r.message, locale)) for r in self.related),
        )

    def moved(self, move: Callable[[Span], Span]) -> "Diagnostic":
        """The same diagnostic with its spans mapped into an enclosing source."""
        return attrs.evolve(
            self,
            span=self.span and move(self.span),
            related=tuple(Related(move(r.span), r.message) for r in self.related),
        )

    def to_dict(
        self, source: str | LineIndex | None = None, units: Units = "code-points"
    ) -> dict[str, Any]:
        """Plain data. With a source, it has 1-based lines and columns, counted in `units`."""
        lines = _index_of(source) if isinstance(source, str) else source
        data: dict[str, Any] = {
            "code": self.code,
            "severity": self.severity,
            "message": str(self.message),
        }
        if self.file is not None:
            data["file"] = self.file
        if self.span is not None:
            data |= _place(self.span, lines, units)
        if self.pointer is not None:
            data["pointer"] = self.pointer
        if self.help is not None:
            data["help"] = str(self.help)
        if self.fix is not None:
            data |= {"fix": self.fix, "fixIsCertain": self.fix_is_certain}
        if self.related:
            data["related"] = [
                {"message": str(r.message), **_place(r.span, lines, units)} for r in self.related
            ]
        return data


_index_of = lru_cache(maxsize=1)(LineIndex)  # callers go through one source's diagnostics in turn


def _place(span: Span, lines: LineIndex | None, units: Units) -> dict[str, Any]:
    place: dict[str, Any] = {"span": span.to_list()}
    if lines is not None:
        line, column = lines.position(span.start, units)
        end_line, end_column = lines.position(span.end, units)
        place |= {"line": line + 1, "column": column + 1}
        place |= {"endLine": end_line + 1, "endColumn": end_column + 1}
        if units != "code-points":
            place["offsets"] = [lines.units_before(offset, units) for offset in span.to_list()]
    return place


Report = Callable[[Diagnostic], object]


def log_diagnostic(diagnostic: Diagnostic) -> None:
    """Where a diagnostic goes when the caller gives no `report`."""
    import logging

    level = {"error": logging.ERROR, "warning": logging.WARNING, "note": logging.INFO}
    logger = logging.getLogger("yumina")
    logger.log(level[diagnostic.severity], "%s: %r", diagnostic.code, str(diagnostic.message))


def in_source_order(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(sorted(diagnostics, key=lambda found: found.span.start if found.span else -1))


def in_file(diagnostics: Iterable[Diagnostic], path: str | None) -> tuple[Diagnostic, ...]:
    return tuple(attrs.evolve(found, file=path) if path else found for found in diagnostics)


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(found.severity == "error" for found in diagnostics)


class YuminaError(ValueError):
    """Something could not be loaded or compiled. `diagnostics` holds every fault."""

    def __init__(
        self, diagnostics: Iterable[Diagnostic], source: str | None = None, path: str | None = None
    ) -> None:
        self.diagnostics = in_file(diagnostics, path)
        self.source = source
        self.path = path
        super().__init__(self.diagnostics)

    def name_file(self, path: str) -> None:
        self.diagnostics, self.path = in_file(self.diagnostics, path), path

    def __str__(self) -> str:
        lines = LineIndex(self.source) if self.source is not None else None
        return "\n".join(self._describe(found, lines) for found in self.diagnostics)

    def _describe(self, found: Diagnostic, lines: LineIndex | None) -> str:
        place = [self.path] if self.path else []
        if lines is not None and found.span is not None:
            place += [str(number + 1) for number in lines.position(found.span.start)]
        advice = f" ({found.help})" if found.help else ""
        text = f"{found.severity}[{found.code}]: {found.message}{advice}"
        return f"{':'.join(place)}: {text}" if place else text


def too_deep(span: Span | None) -> Diagnostic:
    message = phrase("this is nested more than {limit} levels deep", limit=limits.NESTING)
    return Diagnostic(codes.LIMIT_EXCEEDED, message, span)


def too_long(span: Span | None = None) -> Diagnostic:
    message = phrase("the text is longer than {limit:,} characters", limit=limits.TEXT_LENGTH)
    return Diagnostic(codes.LIMIT_EXCEEDED, message, span)


def extension_failed(name: str, error: Exception, span: Span | None) -> Diagnostic:
    message = phrase(
        "the extension `{name}` failed: {error}",
        name=name,
        error=f"{type(error).__name__}: {error}",
    )
    return Diagnostic(codes.EXTENSION_ERROR, message, span)


def invalid_language(place: str, problem: str) -> Diagnostic:
    return Diagnostic(
        codes.INVALID_LANGUAGE, phrase("{place}: {problem}", place=place, problem=problem)
    )
