"""Why an effect was not applied."""

from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, too_deep
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.spans import Span


class Refusal(Exception):
    """Raise this from `Update.update` to leave the state alone and tell the author why."""

    def __init__(
        self, message: str, code: str = codes.TYPE_MISMATCH, help: str | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.help = help

    def at(self, span: Span | None) -> Diagnostic:
        return Diagnostic(self.code, self.message, span, help=self.help)


def wrong_type(operation: str, example: object, found: object) -> Refusal:
    kinds = {"operation": operation, "expected": describe(example), "found": describe(found)}
    return Refusal(phrase("`{operation}` works on {expected}, not on {found}", **kinds))


def operation_needs(operation: str, expected: str, found: object) -> str:
    kinds = {"expected": expected, "found": describe(found)}
    return phrase("`{operation}` needs {expected}, not {found}", operation=operation, **kinds)


def holds_other(name: str, expected: str, found: object) -> str:
    kinds = {"expected": expected, "found": describe(found)}
    return phrase("`{name}` holds {expected}, not {found}", name=excerpt(name), **kinds)


def read_only(name: str) -> Refusal:
    return Refusal(phrase("a reply may not change `{name}`", name=excerpt(name)), codes.READ_ONLY)


def ambiguous_sign(text: str) -> Refusal:
    return Refusal(
        phrase("the string `{text}` could be a new number or a change", text=excerpt(text)),
        help=phrase("write `[name: +5]` or `[name: set -5]`; in a patch, `delta` makes a change"),
    )


def out_of_range() -> Refusal:
    message = phrase("a number must stay within ±{limit:,}", limit=limits.LARGEST_NUMBER)
    return Refusal(message, codes.OUT_OF_RANGE)


def nested_too_deeply() -> Refusal:
    return Refusal(too_deep(None).message, codes.LIMIT_EXCEEDED)


def unknown_effect(op: object) -> Refusal:
    message = phrase("the language has no effect `{op}`", op=excerpt(str(op)))
    advice = phrase("load the world with the language that the save was made with")
    return Refusal(message, codes.INVALID_FIELD, advice)
