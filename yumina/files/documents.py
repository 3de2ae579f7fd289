"""Strict JSON documents, and the places of their values in the source.

A `JsonDocument` is decoded by the standard library, at C speed. Positions are worked out only when
a diagnostic needs one. `StringMap` and `Origin` place a fault that lies inside a string.
"""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import attrs

from yumina.files.json_tree import LEXEME, JsonNode, tree_of_valid
from yumina.files.text import file_too_large
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_deep
from yumina.syntax.literals import write_json
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.terminals import token_span

JsonPath = tuple[str | int, ...]
"""The keys and indexes that lead to a value in a document."""

_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
"""The escape of one character in a JSON string. A surrogate pair counts as one."""
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_NUMBER = re.compile(r"NaN|-?Infinity|-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


class JsonDocument:
    """The JSON value in `source[start:end]`, decoded as `data`, with the place of each part.

    Raises `YuminaError` if the text is not JSON, is longer than `size`, or nests deeper than
    `nesting`.
    """

    def __init__(
        self,
        source: str,
        start: int = 0,
        end: int | None = None,
        nesting: int = limits.NESTING,
        size: int = limits.FILE_BYTES,
    ) -> None:
        if len(source) > size:
            raise YuminaError([file_too_large(size)])
        self.source = source
        self._end = len(source) if end is None else end
        space = _SPACE.match(source, start, self._end)
        self._start = space.end() if space else start
        self._nesting = nesting
        self._strings: dict[JsonPath, StringMap] = {}
        self._repeats: dict[int, tuple[dict[str, Any], list[str]]] = {}
        """Each object that repeats a key, by its `id()`, with all its keys as they were written."""
        self.data = self._decode()

    def _decode(self) -> Any:
        text = self.source[self._start : self._end]
        try:
            data = json.loads(
                text,
                object_pairs_hook=self._make_object,
                parse_constant=_finite,
                parse_float=_finite,
            )
        except json.JSONDecodeError as error:
            raise YuminaError([self._explain(error)], self.source) from None
        except (ValueError, RecursionError):
            raise YuminaError([self._find_excess()], self.source) from None
        if is_deeper(data, self._nesting):
            raise YuminaError([self._find_excess()], self.source)
        return data

    def _make_object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        made = dict(pairs)
        if len(made) < len(pairs):
            self._repeats[id(made)] = made, [key for key, _ in pairs]
        return made

    def _explain(self, error: json.JSONDecodeError) -> Diagnostic:
        """The decoder's error as a diagnostic for an author, with advice for common faults."""
        position = self._start + error.pos
        span = token_span(self.source, position, self._end)
        found = self.source[span.start : span.end]
        before = self.source[self._start : position].rstrip()
        if found in ("]", "}") and before.endswith(","):
            # Before Python 3.13, the decoder blames the bracket after a trailing comma.
            position = self._start + len(before) - 1
            span, found = Span(position, position + 1), ","
        if found == "," and self.source[position + 1 : self._end].lstrip()[:1] in ("]", "}"):
            return trailing_comma(span)
        if not found:
            cut = phrase("the JSON ends too early") if before else phrase("there is no JSON here")
            return Diagnostic(codes.INVALID_JSON, cut, span)
        advice = None
        if found == "`":
            advice = phrase("remove the Markdown code fence around the JSON")
        elif found in ("/", "#"):
            advice = phrase("JSON has no comments")
        return Diagnostic(codes.INVALID_JSON, _reword(error.msg, excerpt(found)), span, help=advice)

    def _find_excess(self) -> Diagnostic:
        """The first bracket past the nesting limit, or the first number that cannot be held."""
        depth = 0
        for lexeme in LEXEME.finditer(self.source, self._start, self._end):
            text, span = lexeme[0], Span(*lexeme.span())
            if text in "[{":
                depth += 1
            elif text in "]}":
                depth -= 1
            if depth > self._nesting:
                return too_deep(span)
            if (number := _NUMBER.match(text)) and not math.isfinite(float(number[0])):
                message = phrase(
                    "`{found}` is not a number that JSON can hold", found=excerpt(number[0])
                )
                span = Span(span.start, span.start + number.end())
                return Diagnostic(codes.INVALID_JSON, message, span)
        return too_deep(Span(self._start, self._start + 1))

    def repeated_keys(self) -> Iterator[Diagnostic]:
        """A warning for each key that silently replaced an earlier one."""
        if not self._repeats:
            return
        for path, value in _containers(self.data):
            if id(value) not in self._repeats:
                continue
            _, keys = self._repeats[id(value)]
            seen: set[str] = set()
            for key in keys:
                if key in seen:
                    message = phrase(
                        "`{key}` is given twice; the last one counts", key=excerpt(key)
                    )
                    span = self.key_span((*path, key))
                    at = pointer((*path, key))
                    yield Diagnostic(codes.DUPLICATE_KEY, message, span, "warning", pointer=at)
                seen.add(key)

    @cached_property
    def _tree(self) -> JsonNode:
        return tree_of_valid(self.source, Span(self._start, self._end))

    def node(self, path: JsonPath) -> JsonNode:
        node = self._tree
        for key in path:
            node = node.children[key] if isinstance(key, int) else node.get(key)
        return node

    def span(self, path: JsonPath) -> Span:
        """Where a value is. For a container this is only its opening bracket."""
        node = self.node(path)
        return Span(node.start, node.start + 1) if node.form in ("object", "array") else node.span

    def key_span(self, path: JsonPath) -> Span:
        """Where a member's key is, or where the value is if it has no key."""
        return self.node(path).key_span or self.span(path)

    def inside_string(self, path: JsonPath) -> "StringMap":
        """The map between the value of the string at a path and its text in the file."""
        if path not in self._strings:
            self._strings[path] = StringMap(self.source, self.span(path), pointer(path))
        return self._strings[path]


class PlainDocument(JsonDocument):
    """A document of data that is decoded already. It is made text only if a fault needs a place."""

    def __init__(self, data: Any) -> None:
        self.data = data
        self._strings = {}
        self._repeats = {}

    @cached_property
    def source(self) -> str:  # type: ignore[override]
        return json.dumps(self.data, default=repr, skipkeys=True)

    @cached_property
    def _tree(self) -> JsonNode:
        return tree_of_valid(self.source, Span(0, len(self.source)))


class Origin:
    """The file that a value was read from, kept so that faults found later can point into it.

    `root` is where the value stands in the file's text, `source`. A value that was built in code
    has no source: its faults get a JSON Pointer, and their spans index the string that it points
    at. A value that `is_converted`, as a card is, has another shape than its source, so its faults
    get no span.
    """

    def __init__(
        self,
        source: str = "",
        file: str | None = None,
        root: JsonPath = (),
        is_converted: bool = False,
    ) -> None:
        self.source = source
        self.file = file
        self.root = root
        self.is_converted = is_converted

    def __reduce__(self) -> tuple[Any, ...]:
        # The cached `document` is left out of a pickle.
        return Origin, (self.source, self.file, self.root, self.is_converted)

    @cached_property
    def document(self) -> JsonDocument:
        return JsonDocument(self.source)

    def place(self, path: JsonPath, diagnostic: Diagnostic) -> Diagnostic:
        """A diagnostic about the string at `path`, restated about the file."""
        path = (*self.root, *path)
        if self.is_converted:
            return attrs.evolve(diagnostic, span=None, fix=None, related=(), file=self.file)
        if not self.source:
            return attrs.evolve(diagnostic, pointer=pointer(path))
        return attrs.evolve(self.document.inside_string(path).place(diagnostic), file=self.file)


class StringMap:
    """A map between offsets in a JSON string's value and offsets in the file, which has escapes.

    `token` is the span of the string with its quotes, and `pointer` is its JSON Pointer.
    """

    def __init__(self, source: str, token: Span, pointer: str | None = None) -> None:
        self.token = token
        self._pointer = pointer
        # Matching offsets, at the start of the string and after each escape.
        self._value_offsets = [0]
        self._file_offsets = [token.start + 1]
        for escape in _ESCAPE.finditer(source, token.start + 1, token.end):
            plain_length = escape.start() - self._file_offsets[-1]
            self._value_offsets.append(self._value_offsets[-1] + plain_length + 1)
            self._file_offsets.append(escape.end())

    def to_file(self, span: Span) -> Span:
        """The span in the file of a span in the value."""
        start = _convert(span.start, self._value_offsets, self._file_offsets)
        end = _convert(span.end, self._value_offsets, self._file_offsets)
        return Span(start, end)

    def to_value(self, offset: int) -> int:
        """The offset in the value of an offset in the file."""
        return _convert(offset, self._file_offsets, self._value_offsets)

    def place(self, diagnostic: Diagnostic) -> Diagnostic:
        """A diagnostic about the value, restated about the file."""
        moved = diagnostic.moved(self.to_file)
        has_width = moved.span is not None and moved.span.end > moved.span.start
        fix = moved.fix
        if fix:
            fix = write_json(fix)[1:-1]  # escaped, with no quotes around it
        span = moved.span if has_width or fix is not None else self.token
        return attrs.evolve(moved, span=span, pointer=self._pointer, fix=fix)


def _convert(offset: int, from_offsets: list[int], to_offsets: list[int]) -> int:
    """Translate an offset, given two lists of offsets that match each other."""
    index = max(bisect_right(from_offsets, offset) - 1, 0)
    converted = to_offsets[index] + offset - from_offsets[index]
    if index + 1 < len(to_offsets):
        return min(converted, to_offsets[index + 1])  # the offset may be inside an escape
    return converted


def trailing_comma(span: Span) -> Diagnostic:
    message = phrase("JSON allows no comma after the last item")
    return Diagnostic(codes.INVALID_JSON, message, span, fix="", fix_is_certain=True)


def pointer(path: JsonPath) -> str:
    """A path as a JSON Pointer, such as `/entries/0/content`."""
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in path)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def is_deeper(data: Any, limit: int) -> bool:
    """Whether JSON data has more than `limit` levels of containers."""
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(limit):
        if not level:
            break
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    return bool(level)


def _containers(value: Any, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Any]]:
    if isinstance(value, dict | list):
        yield path, value
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _containers(child, (*path, key))


def _reword(problem: str, found: str) -> str:
    """Our message for the `problem` that the standard library's decoder reported."""
    if problem.startswith("Unterminated"):
        return phrase("this string is never closed")
    if problem.startswith("Invalid control"):
        return phrase("a JSON string cannot hold a raw line break or tab; is a quote missing?")
    if problem.startswith("Invalid \\"):
        return phrase("this is not a JSON escape; a backslash is written twice")
    if problem.startswith("Expecting property"):
        expected = phrase("a key in double quotes")
    elif problem.startswith("Expecting ':'"):
        expected = "`:`"
    elif problem.startswith("Expecting ','"):
        expected = phrase("`,` or a closing bracket")
    elif problem.startswith("Extra"):
        expected = phrase("the end of the JSON")
    else:
        expected = phrase("a JSON value")
    return phrase("expected {expected}, found `{found}`", expected=expected, found=found)
