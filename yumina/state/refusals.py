"""`Refusal`, the exception that says why an effect was not applied, and its common messages."""

from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, too_deep
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.spans import Span


class Refusal(Exception):
    """The exception by which an effect declines to change the state.

        raise Refusal("only a number can be capped")

    Raise it from `Update.update`. `State.apply` catches it, skips that effect, and lists a
    diagnostic with this `message`, `code` and `help` in `Outcome.refusals`.
    """

    def __init__(
        self, message: str, code: str = codes.TYPE_MISMATCH, help: str | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.help = help

    def at(self, span: Span | None) -> Diagnostic:
        """The refusal as a diagnostic at `span`, which is usually that of the refused effect."""
        return Diagnostic(self.code, self.message, span, help=self.help)


def wrong_type(operation: str, example: object, found: object) -> Refusal:
    """The refusal of an operation that works only on values of the same type as `example`."""
    kinds = {"operation": operation, "expected": describe(example), "found": describe(found)}
    return Refusal(phrase("`{operation}` works on {expected}, not on {found}", **kinds))


def operation_needs(operation: str, expected: str, found: object) -> str:
    """The message for an operand of the wrong type."""
    kinds = {"expected": expected, "found": describe(found)}
    return phrase("`{operation}` needs {expected}, not {found}", operation=operation, **kinds)


def holds_other(name: str, expected: str, found: object) -> str:
    """The message for a value whose type is not the one that the path `name` holds."""
    kinds = {"expected": expected, "found": describe(found)}
    return phrase("`{name}` holds {expected}, not {found}", name=excerpt(name), **kinds)


def read_only(name: str) -> Refusal:
    return Refusal(phrase("a reply may not change `{name}`", name=excerpt(name)), codes.READ_ONLY)


def ambiguous_sign(text: str) -> Refusal:
    """The refusal of a string such as `"-5"` as a number's new value: it may mean "subtract 5"."""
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
    """The refusal of a saved effect whose `op` the language does not have."""
    message = phrase("the language has no effect `{op}`", op=excerpt(str(op)))
    advice = phrase("load the world with the language that the save was made with")
    return Refusal(message, codes.INVALID_FIELD, advice)
