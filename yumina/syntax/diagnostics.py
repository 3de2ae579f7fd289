"""`Diagnostic`, which describes a fault in any input, and `YuminaError`, which carries several.

The diagnostics that many layers share, such as `too_deep`, are made here too.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, Literal

import attrs

from yumina.syntax import codes, limits
from yumina.syntax.messages import phrase, translate
from yumina.syntax.spans import LineIndex, Span, Units

Severity = Literal["error", "warning", "note"]

Report = Callable[["Diagnostic"], object]
"""A callback that is given each diagnostic as its fault is found."""

# One entry is enough, since callers go through all of one source's diagnostics in turn.
_line_index_of = lru_cache(maxsize=1)(LineIndex)


@attrs.frozen
class Related:
    """A second place that helps to explain a `Diagnostic`.

    `span` is in the same source as the diagnostic's own span, and `message` says what is there.
    """

    span: Span
    message: str


@attrs.frozen(weakref_slot=False)
class Diagnostic:
    """A description of one fault in an input: what is wrong, where, and what to do about it.

        reply = yumina.parse_reply("Ow. [hp: -5")
        for diagnostic in reply.diagnostics:
            print(diagnostic.severity, diagnostic.code, diagnostic.message)

    - `code` names the kind of fault for a program, as `"unknown-variable"` does.
    - `message` says what is wrong, in English, and `help` may say how to put it right.
    - `span` is where the fault is in the source, if it has a place.
    - `severity` is `"error"`, `"warning"` or `"note"`.
    - `pointer` is a JSON Pointer to the value at fault, for a fault in JSON.
    - `fix` is text to put in place of the span. It is applied unattended only if `fix_is_certain`.
    - `related` has other places that explain the fault.
    - `file` is the path of the file that the span is in, if the source came from a file.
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
        """Return a copy with its messages in the language of a locale such as `"zh"`.

        Messages that have no translation stay in English.
        """
        return attrs.evolve(
            self,
            message=translate(self.message, locale),
            help=None if self.help is None else translate(self.help, locale),
            related=tuple(Related(r.span, translate(r.message, locale)) for r in self.related),
        )

    def moved(self, move: Callable[[Span], Span]) -> "Diagnostic":
        """Return a copy with each span mapped by `move`, such as into an enclosing source."""
        return attrs.evolve(
            self,
            span=None if self.span is None else move(self.span),
            related=tuple(Related(move(r.span), r.message) for r in self.related),
        )

    def to_dict(
        self, source: str | LineIndex | None = None, units: Units = "code-points"
    ) -> dict[str, Any]:
        """Return the diagnostic as JSON data, leaving out the fields that are not set.

        Given the `source` that the spans refer to, or its `LineIndex`, the data also has 1-based
        lines and columns. Columns are counted in `units`: `"code-points"`, `"utf-16"` or `"utf-8"`.
        `span` is always in code points, so for the other units `offsets` is added.
        """
        lines = _line_index_of(source) if isinstance(source, str) else source
        data: dict[str, Any] = {
            "code": self.code,
            "severity": self.severity,
            "message": str(self.message),
        }
        if self.file is not None:
            data["file"] = self.file
        if self.span is not None:
            data |= _span_to_dict(self.span, lines, units)
        if self.pointer is not None:
            data["pointer"] = self.pointer
        if self.help is not None:
            data["help"] = str(self.help)
        if self.fix is not None:
            data |= {"fix": self.fix, "fixIsCertain": self.fix_is_certain}
        if self.related:
            data["related"] = [
                {"message": str(r.message), **_span_to_dict(r.span, lines, units)}
                for r in self.related
            ]
        return data


def _span_to_dict(span: Span, lines: LineIndex | None, units: Units) -> dict[str, Any]:
    place: dict[str, Any] = {"span": span.to_list()}
    if lines is not None:
        line, column = lines.position(span.start, units)
        end_line, end_column = lines.position(span.end, units)
        place |= {"line": line + 1, "column": column + 1}
        place |= {"endLine": end_line + 1, "endColumn": end_column + 1}
        if units != "code-points":
            place["offsets"] = [lines.units_before(offset, units) for offset in span.to_list()]
    return place


def log_diagnostic(diagnostic: Diagnostic) -> None:
    """Write a diagnostic to the `yumina` logger. This is the `Report` when a caller gives none."""
    import logging

    level = {"error": logging.ERROR, "warning": logging.WARNING, "note": logging.INFO}
    logger = logging.getLogger("yumina")
    logger.log(level[diagnostic.severity], "%s: %r", diagnostic.code, str(diagnostic.message))


def in_source_order(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """The diagnostics sorted by where they start. Those with no span come first."""
    return tuple(
        sorted(diagnostics, key=lambda diagnostic: diagnostic.span.start if diagnostic.span else -1)
    )


def in_file(diagnostics: Iterable[Diagnostic], path: str | None) -> tuple[Diagnostic, ...]:
    """The diagnostics with their `file` set to `path`, or unchanged if there is no path."""
    return tuple(
        attrs.evolve(diagnostic, file=path) if path else diagnostic for diagnostic in diagnostics
    )


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in diagnostics)


class YuminaError(ValueError):
    """The exception raised when an input cannot be loaded or compiled.

        try:
            yumina.World.from_json("{")
        except yumina.YuminaError as error:
            print([diagnostic.code for diagnostic in error.diagnostics])

    `diagnostics` describes every fault that was found. `source` is the text that their spans refer
    to, and `path` is its file; either may be `None`. `str(error)` has a line for each fault.
    """

    def __init__(
        self, diagnostics: Iterable[Diagnostic], source: str | None = None, path: str | None = None
    ) -> None:
        self.diagnostics = in_file(diagnostics, path)
        self.source = source
        self.path = path
        super().__init__(self.diagnostics)

    def name_file(self, path: str) -> None:
        """Record that the faults are in the file at `path`, on the error and on each diagnostic."""
        self.diagnostics = in_file(self.diagnostics, path)
        self.path = path

    def __str__(self) -> str:
        lines = LineIndex(self.source) if self.source is not None else None
        return "\n".join(self._describe(diagnostic, lines) for diagnostic in self.diagnostics)

    def _describe(self, diagnostic: Diagnostic, lines: LineIndex | None) -> str:
        """One line, as `path:line:column: severity[code]: message (help)`."""
        place = [self.path] if self.path else []
        if lines is not None and diagnostic.span is not None:
            place += [str(number + 1) for number in lines.position(diagnostic.span.start)]
        advice = f" ({diagnostic.help})" if diagnostic.help else ""
        text = f"{diagnostic.severity}[{diagnostic.code}]: {diagnostic.message}{advice}"
        return f"{':'.join(place)}: {text}" if place else text


def too_deep(span: Span | None) -> Diagnostic:
    """The diagnostic for input that is nested deeper than `limits.NESTING`."""
    message = phrase("this is nested more than {limit} levels deep", limit=limits.NESTING)
    return Diagnostic(codes.LIMIT_EXCEEDED, message, span)


def too_long(span: Span | None = None) -> Diagnostic:
    """The diagnostic for a text that is longer than `limits.TEXT_LENGTH`."""
    message = phrase("the text is longer than {limit:,} characters", limit=limits.TEXT_LENGTH)
    return Diagnostic(codes.LIMIT_EXCEEDED, message, span)


def extension_failed(name: str, error: Exception, span: Span | None) -> Diagnostic:
    """The diagnostic for an exception raised by the code of the host's extension `name`."""
    message = phrase(
        "the extension `{name}` failed: {error}",
        name=name,
        error=f"{type(error).__name__}: {error}",
    )
    return Diagnostic(codes.EXTENSION_ERROR, message, span)


def invalid_language(place: str, problem: str) -> Diagnostic:
    """The diagnostic for a bad addition to a `Language`, at a `place` such as `tags['say']`."""
    return Diagnostic(
        codes.INVALID_LANGUAGE, phrase("{place}: {problem}", place=place, problem=problem)
    )
