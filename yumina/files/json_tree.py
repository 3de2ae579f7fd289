"""The tree of a JSON file with every place in it, even while the file is half typed."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from yumina.syntax.spans import Span

LEXEME = re.compile(
    r"""(?P<string>"(?P<valid>(?:[^"\\\r\n]++|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])*+)
    (?:[^"\\\r\n]++|\\[^\r\n]?)*+"?)(?P<colon>\s*+:)?
    | [{}\[\],] | [^\s\ufeff"{}\[\],:]++""",
    re.VERBOSE,
)

JsonKind = Literal["object", "array", "string", "word", "absent"]
_KINDS: dict[str, JsonKind] = {"{": "object", "[": "array", '"': "string"}
_decode_at = json.JSONDecoder().raw_decode


class JsonNode:
    """A value, with its key if it is in an object. A `word` is a number or any other bare text.

    `text` is a string's value as far as its first bad escape, or a word. An `absent` value stands
    after its key's colon, or if that is missing too, at the key's end.
    """

    __slots__ = (
        "_by_key",
        "_children",
        "_unread",
        "end",
        "form",
        "key",
        "key_span",
        "parent",
        "start",
        "text",
    )

    def __init__(
        self, parent: "JsonNode | None", at: int, key: str = "", key_span: Span | None = None
    ) -> None:
        self.parent, self.key, self.key_span = parent, key, key_span
        self.form: JsonKind = "absent"
        self.start = self.end = at
        self.text = ""
        self._children: list[JsonNode] = []
        self._unread: str | None = None
        """The source, while the members of this container are yet to be found in it."""
        self._by_key: dict[str, JsonNode] | None = None
        if parent is not None:
            parent._children.append(self)

    @property
    def children(self) -> list["JsonNode"]:
        if self._unread is not None:
            source, self._unread = self._unread, None
            _read(source, Span(self.start + 1, self.end), self, None, is_valid=True)
        return self._children

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def root(self) -> "JsonNode":
        return self if self.parent is None else self.parent.root

    def get(self, key: str) -> "JsonNode":
        """The member that counts, which is the last, or else an absent value."""
        if self._by_key is None:
            self._by_key = {each.key: each for each in self.children}
        return self._by_key.get(key, _NOTHING)

    def beside(self, key: str) -> str:
        """The text of another member of the same object."""
        return self.parent.get(key).text if self.parent else ""

    def walk(self) -> Iterator["JsonNode"]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.children[::-1]


_NOTHING = JsonNode(None, 0)


@lru_cache(maxsize=2)  # an editor asks several things about each version of a text
def read_tree(source: str) -> JsonNode:
    """The tree of any text. An open string ends with its line, and a container with the text."""
    root = JsonNode(None, 0)
    _read(source, Span(0, len(source)), None, root, is_valid=False)
    return root


def tree_of_valid(source: str, span: Span) -> JsonNode:
    """The same tree for text that is known to be JSON. Only the visited parts are read."""
    root = JsonNode(None, span.start)
    _read(source, span, None, root, is_valid=True)
    return root


def _read(
    source: str, span: Span, inside: JsonNode | None, awaited: JsonNode | None, is_valid: bool
) -> None:
    """Add nodes to the container `inside`. The next value belongs to the key `awaited`, if any."""
    position = span.start
    while found := LEXEME.search(source, position, span.end):
        lexeme, valid, start = found[0], found["valid"], found.start()
        position = end = found.end()
        text = lexeme
        if valid is not None:
            end = found.end("string")
            text = json.loads(f'"{valid}"', strict=False) if "\\" in valid else valid
        if lexeme in ",}]":
            awaited = None
            if lexeme != "," and inside is not None:
                inside.end, inside = end, inside.parent
        elif (
            inside is not None
            and inside.form == "object"
            and lexeme not in "{["
            and (found["colon"] or awaited is None)
        ):
            member = JsonNode(inside, position, text, Span(start, end))
            awaited = member if found["colon"] else None
        else:
            node, awaited = awaited or JsonNode(inside, start), None
            node.form, node.start, node.end = _KINDS.get(lexeme[0], "word"), start, end
            if lexeme not in "{[":
                node.text = text
            elif is_valid:  # the C decoder finds the container's end
                node._unread = source
                node.end = position = _decode_at(source, start)[1]
            else:
                node.end, inside = span.end, node
