"""Reading what a server sends back: a stream of events, a whole completion, or neither."""

import json
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_long
from yumina.syntax.messages import phrase

_LONGEST_QUOTE = 400
_LONGEST_BODY = 8 * limits.TEXT_LENGTH
_CUT_OFF = ("length", "model_length", "max_tokens")
_FAILED = ("content_filter", "error", "abort", "insufficient_system_resource")
_OTHER_FIELDS = (":", "event:", "id:", "retry:")


class NarratorError(YuminaError):
    """The server gave no reply that can be used. The chat is as it was, so it can be asked again.

    `said` has the server's own words, if there were any, and `status` its HTTP status.
    """

    def __init__(self, message: str, said: str = "", status: int | None = None) -> None:
        self.cause, self.said, self.status = message, " ".join(said.split()), status
        if self.said:
            quote = self.said[:_LONGEST_QUOTE] + ("…" if self.said[_LONGEST_QUOTE:] else "")
            message = phrase("{place}: {problem}", place=message, problem=quote)
        super().__init__([Diagnostic(codes.MODEL_ERROR, message)])

    def __reduce__(self) -> tuple[Any, ...]:
        return NarratorError, (self.cause, self.said, self.status)


class Usage(NamedTuple):
    """The requests of a turn, and their tokens as the server has counted them."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def plus(self, other: "Usage") -> "Usage":
        """The sum of this usage and another."""
        return Usage(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))


class Delta(NamedTuple):
    """More of an answer."""

    text: str
    reasoning: str


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def words_of(error: object) -> str:
    """The message in an error, however deep a server has put it."""
    for key in ("error", "message", "detail"):
        if inner := _object(error).get(key):
            return words_of(inner)
    return error if isinstance(error, str) else json.dumps(error, ensure_ascii=False)


def _text_of(content: object, kind: str = "text") -> str:
    """The text of a string, or of those of a list's parts that are of one kind."""
    if isinstance(content, str):
        return content if kind == "text" else ""
    parts = (
        _object(part) if not isinstance(part, str) else {"text": part} for part in _list(content)
    )
    return "".join(_text_of(part.get(kind)) for part in parts)


class _Characters:
    """Joins a character whose two halves a server has sent in two chunks."""

    def __init__(self) -> None:
        self._half = ""

    def whole(self, text: str, is_last: bool = False) -> str:
        text, self._half = self._half + text, ""
        if not is_last and "\ud800" <= text[-1:] <= "\udbff":
            text, self._half = text[:-1], text[-1]
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class ResponseReader:
    """One answer of a server, read from the text of its body as that arrives.

    Any method raises `NarratorError` once it is plain that the answer has failed.
    """

    def __init__(self, timeout: float) -> None:
        self.usage = Usage(requests=1)
        self.is_cut_off = False
        self._timeout, self._deadline = timeout, time.monotonic() + timeout
        self._line: list[str] = []
        self._other_lines: list[str] = []
        self._size = 0
        self._has_events = self._has_ended = False
        self._refusal: list[str] = []
        self._arguments: dict[object, list[str]] = {}
        self._text, self._reasoning = _Characters(), _Characters()

    @property
    def calls(self) -> list[str]:
        """The arguments of each tool call."""
        return ["".join(parts) for parts in self._arguments.values()]

    def feed(self, body: str) -> list[Delta]:
        self._size += len(body)
        *lines, rest = body.split("\n")
        deltas: list[Delta] = []
        for line in lines:
            whole, self._line = "".join([*self._line, line]), []
            deltas += self._read_line(whole)
        self._line.append(rest)
        if self._size > _LONGEST_BODY:
            raise YuminaError([too_long()])
        if time.monotonic() > self._deadline:  # it sends only comments, which keep a socket alive
            raise silent_for(self._timeout)
        return deltas

    def close(self) -> list[Delta]:
        deltas = list(self._read_line("".join(self._line)))
        if not self._has_events:
            deltas += self._read_completion("\n".join(self._other_lines).strip())
        if refusal := "".join(self._refusal):
            raise NarratorError(phrase("the model refused"), refusal)
        if not self._has_ended:
            cause = phrase("the model's stream ended early, with no finish reason")
            raise NarratorError(cause, "\n".join(self._other_lines))
        return [*deltas, Delta(self._text.whole("", True), self._reasoning.whole("", True))]

    def _read_line(self, line: str) -> Iterator[Delta]:
        field, _, data = line.lstrip("\ufeff").partition(":")
        if field not in ("data", "error"):
            if line.strip() and not line.startswith(_OTHER_FIELDS):
                self._other_lines.append(line)
            return
        self._has_events, self._size = True, 0
        if data.strip() in ("", "[DONE]"):
            return
        try:
            event = json.loads(data)
        except (ValueError, RecursionError):
            raise NarratorError(phrase("the server sent an event that is not JSON"), data) from None
        yield from self._read_chunk({"error": event} if field == "error" else _object(event))

    def _read_completion(self, body: str) -> Iterator[Delta]:
        if not body:
            raise NarratorError(phrase("the server's answer is empty"))
        try:
            completion = _object(json.loads(body))
        except (ValueError, RecursionError):
            completion = {}
        yield from self._read_chunk(completion)
        if not _list(completion.get("choices")):
            cause = phrase("the server's answer is not a chat completion")
            raise NarratorError(cause, words_of(completion) if completion else body)
        self._has_ended = True  # nothing can be missing from a whole body

    def _read_chunk(self, chunk: dict[str, Any]) -> Iterator[Delta]:
        choice = _object(next(iter(_list(chunk.get("choices"))), None))
        if error := chunk.get("error") or choice.get("error"):
            raise NarratorError(phrase("the server reported an error"), words_of(error))
        match chunk.get("usage"):
            case {"prompt_tokens": int(read), "completion_tokens": int(written)}:
                self.usage = Usage(1, read, written)
        message = _object(choice.get("delta") or choice.get("message"))
        content, thought = message.get("content"), message.get("reasoning_content")
        reasoning = _text_of(thought or message.get("reasoning")) + _text_of(content, "thinking")
        self._refusal += _text_of(message.get("refusal")), _text_of(content, "refusal")
        for number, call in enumerate(map(_object, _list(message.get("tool_calls")))):
            given = _object(call.get("function")).get("arguments") or ""
            text = given if isinstance(given, str) else json.dumps(given)
            self._arguments.setdefault(str(call.get("index", number)), []).append(text)
        delta = Delta(self._text.whole(_text_of(content)), self._reasoning.whole(reasoning))
        if any(delta) or message.get("tool_calls"):
            self._deadline = time.monotonic() + self._timeout
        yield delta
        self._note_ending(choice.get("finish_reason"))

    def _note_ending(self, reason: object) -> None:
        if reason in _FAILED:
            cause = phrase("the server stopped the reply with `{reason}`", reason=reason)
            raise NarratorError(cause, "".join(self._refusal))
        if reason:
            self._has_ended, self.is_cut_off = True, reason in _CUT_OFF


def silent_for(seconds: float) -> NarratorError:
    return NarratorError(phrase("the server sent nothing for {seconds:g} seconds", seconds=seconds))
