"""JSON values as YAML 1.2: printing them for prompts, and reading a card's within limits."""

from collections.abc import Iterator
from typing import Any

from yumina.files.values import Value
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_deep
from yumina.syntax.literals import whole_if_possible, write_json
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span
from yumina.syntax.terminals import Terminals

_SCALARS = Terminals("patterns/yaml")
_MERGE_KEY = "<<"
_INDENT = "  "


def write_yaml(value: Value) -> str:
    """A value as block-style YAML.

    It is written by hand because each prompt needs it, and ruamel.yaml takes a hundred times as
    long.
    """
    return "\n".join(_lines(value))


def _lines(value: Value) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, member in value.items():
            if isinstance(member, dict | list) and member:
                yield f"{_scalar(key)}:"
                yield from (_INDENT + line for line in _lines(member))
            else:
                yield f"{_scalar(key)}: {_scalar(member)}"
    elif isinstance(value, list) and value:
        for item in value:
            first, *rest = _lines(item)
            yield f"- {first}"
            yield from (_INDENT + line for line in rest)
    else:
        yield _scalar(value)


def _scalar(value: Value) -> str:
    if isinstance(value, str) and not _SCALARS.NEEDS_QUOTES.search(value):
        return value
    return write_json(value)


def read_yaml(text: str) -> list[Any]:
    """The value of each document in a YAML text, with every key as a string.

    Raises `YuminaError`, with a span in `text`, if it is not YAML or exceeds a limit.
    """
    from ruamel.yaml import YAML  # slow to import, and only cards need it
    from ruamel.yaml.error import YAMLError

    if len(text) > limits.YAML_LENGTH:
        raise _too_large(Span(0, 1))
    try:
        return _ValueBuilder(YAML(typ="safe", pure=True).parse(text)).documents()
    except YAMLError as error:
        # The subclasses of `YAMLError` differ in which of these attributes they have.
        mark = getattr(error, "problem_mark", None)
        at = min(getattr(mark, "index", 0), len(text))
        reason = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise _invalid(reason, Span(at, min(at + 1, len(text)))) from None


def _invalid(reason: str, span: Span) -> YuminaError:
    message = phrase("this is not YAML: {reason}", reason=reason)
    return YuminaError([Diagnostic(codes.INVALID_FIELD, message, span)])


def _too_large(span: Span) -> YuminaError:
    message = phrase(
        "YAML may have at most {limit:,} characters, with its aliases written out",
        limit=limits.YAML_LENGTH,
    )
    return YuminaError([Diagnostic(codes.LIMIT_EXCEEDED, message, span)])


class _ValueBuilder:
    """A builder of values from ruamel.yaml's parser events, which stops at once at a limit."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._size = 0
        """About how many characters the values so far would take, with aliases written out."""
        self._anchored: dict[str, tuple[Any, int]] = {}
        """The value and the size of each anchor."""

    def documents(self) -> list[Any]:
        starts = (event for event in self._events if _kind(event) == "DocumentStart")
        return [self._value(next(self._events), limits.NESTING) for _ in starts]

    def _value(self, event: Any, room: int) -> Any:
        """The value that starts with an event. `room` is how many more levels it may nest."""
        size_before = self._size
        span = Span(event.start_mark.index, event.end_mark.index)
        if room < 0:
            raise YuminaError([too_deep(span)])
        value: Any
        match _kind(event):
            case "Alias" if event.anchor in self._anchored:
                value, size = self._anchored[event.anchor]
                self._size += size
                if self._size > limits.YAML_LENGTH:
                    raise _too_large(span)
                return value
            case "Alias":
                raise _invalid(phrase("a text that starts with `*` needs quotation marks"), span)
            case "SequenceStart":
                value = [self._value(each, room - 1) for each in self._until("SequenceEnd")]
            case "MappingStart":
                value = self._mapping(room - 1)
            case _:
                is_plain = not event.style and not str(event.tag).endswith(":str")
                value = _read_plain(event.value) if is_plain else event.value
                self._size += len(event.value)
        self._size += 1
        if event.anchor:
            self._anchored[event.anchor] = value, self._size - size_before
        return value

    def _mapping(self, room: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for event in self._until("MappingEnd"):
            key = self._value(event, room)
            value = self._value(next(self._events), room)
            if key == _MERGE_KEY and not getattr(event, "style", None) and isinstance(value, dict):
                members = value | members
            else:
                members[event.value if _kind(event) == "Scalar" else write_json(key)] = value
        return members

    def _until(self, closer: str) -> Iterator[Any]:
        while _kind(event := next(self._events)) != closer:
            yield event


def _kind(event: object) -> str:
    return type(event).__name__.removesuffix("Event")


def _read_plain(text: str) -> Value:
    """The value of a scalar with no quotes: null, a boolean, a number, or else the text."""
    for pattern, value in ((_SCALARS.NULL, None), (_SCALARS.TRUE, True), (_SCALARS.FALSE, False)):
        if pattern.match(text):
            return value
    if _SCALARS.DECIMAL.match(text) and abs(float(text)) <= limits.LARGEST_NUMBER:
        return whole_if_possible(float(text))
    return int(text, 0) if _SCALARS.OTHER_BASE.match(text) else text
