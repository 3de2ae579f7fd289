"""A tree of JSON text in which every key and value has its span, even if it is half typed.

The editor uses `read_tree` on any text. `JsonDocument` uses `tree_of_valid` to place faults.
"""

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
"""A string, a bracket, a comma or a bare word.

A string may be unclosed. `valid` is its text up to any bad escape, and `colon` marks a key.
"""

JsonKind = Literal["object", "array", "string", "word", "absent"]
_KINDS: dict[str, JsonKind] = {"{": "object", "[": "array", '"': "string"}
_decode_at = json.JSONDecoder().raw_decode


class JsonNode:
    """One value in JSON text, with its `key` if it is a member of an object.

    `form` is its kind, where a `word` is a number or any other bare text. `text` is a word, or a
    string's value as far as its first bad escape. An `absent` value stands after its key's colon,
    or if that is missing too, at the key's end. A new node adds itself to its `parent`.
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
        self.parent = parent
        self.key = key
        self.key_span = key_span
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
            source = self._unread
            self._unread = None
            _read(source, Span(self.start + 1, self.end), self, None, is_valid=True)
        return self._children

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def root(self) -> "JsonNode":
        return self if self.parent is None else self.parent.root

    def get(self, key: str) -> "JsonNode":
        """The member with a key, or else an `absent` node. Of repeated keys, the last counts."""
        if self._by_key is None:
            self._by_key = {each.key: each for each in self.children}
        return self._by_key.get(key, _NOTHING)

    def beside(self, key: str) -> str:
        """The text of another member of the same object."""
        return self.parent.get(key).text if self.parent else ""

    def walk(self) -> Iterator["JsonNode"]:
        """This node and all those inside it, in the order of the text."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)


_NOTHING = JsonNode(None, 0)


@lru_cache(maxsize=2)  # an editor asks several things about each version of a text
def read_tree(source: str) -> JsonNode:
    """The tree of any text. An open string ends with its line, and a container with the text."""
    root = JsonNode(None, 0)
    _read(source, Span(0, len(source)), None, root, is_valid=False)
    return root


def tree_of_valid(source: str, span: Span) -> JsonNode:
    """The tree of text that is known to be JSON. A container is read only when it is visited."""
    root = JsonNode(None, span.start)
    _read(source, span, None, root, is_valid=True)
    return root


def _read(
    source: str, span: Span, inside: JsonNode | None, awaited: JsonNode | None, is_valid: bool
) -> None:
    """Read the nodes in a span of the source, and add them to the container `inside`.

    `awaited` is a node that has been made, usually for a key, and that the next value fills in. If
    the text `is_valid`, nested containers are skipped, to be read when they are visited.
    """
    position = span.start
    while found := LEXEME.search(source, position, span.end):
        lexeme = found[0]
        valid = found["valid"]
        start, end = found.span()
        position = end
        text = lexeme
        if valid is not None:
            end = found.end("string")
            text = json.loads(f'"{valid}"', strict=False) if "\\" in valid else valid
        if lexeme in ",}]":
            awaited = None
            if lexeme != "," and inside is not None:
                inside.end = end
                inside = inside.parent
        elif (
            inside is not None
            and inside.form == "object"
            and lexeme not in "{["
            and (found["colon"] or awaited is None)
        ):
            # A key. Its value is absent until one is read.
            member = JsonNode(inside, position, text, Span(start, end))
            awaited = member if found["colon"] else None
        else:
            node = JsonNode(inside, start) if awaited is None else awaited
            awaited = None
            node.form = _KINDS.get(lexeme[0], "word")
            node.start, node.end = start, end
            if lexeme not in "{[":
                node.text = text
            elif is_valid:  # the C decoder finds the container's end
                node._unread = source
                _, position = _decode_at(source, start)
                node.end = position
            else:
                node.end = span.end  # until its closing bracket is found
                inside = node
