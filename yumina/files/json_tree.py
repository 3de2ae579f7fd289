"""The tree of a JSON file with every place in it, even while the file is half typed."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from yumina.syntax.spans import Span

_LEXEME = re.compile(
    r"""(?P<string>"(?P<valid>(?:[^"\\\r\n]++|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])*+)
    (?:[^"\\\r\n]++|\\[^\r\n]?)*+"?)(?P<colon>\s*+:)?
    | [{}\[\],] | [^\s\ufeff"{}\[\],:]++""",
    re.VERBOSE,
)

Form = Literal["object", "array", "string", "word", "absent"]
_FORMS: dict[str, Form] = {"{": "object", "[": "array", '"': "string"}


class JsonNode:
    """A value, with its key if it is in an object. A `word` is a number or any other bare text.

    `text` is a string's value as far as its first bad escape, or a word. An `absent` value stands
    after its key's colon, or if that is missing too, at the key's end.
    """

    __slots__ = ("_by_key", "children", "end", "form", "key", "key_span", "parent", "start", "text")

    def __init__(
        self, parent: "JsonNode | None", at: int, key: str = "", key_span: Span | None = None
    ) -> None:
        self.parent, self.key, self.key_span = parent, key, key_span
        self.form: Form = "absent"
        self.start = self.end = at
        self.text = ""
        self.children: list[JsonNode] = []
        self._by_key: dict[str, JsonNode] | None = None
        if parent is not None:
            parent.children.append(self)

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
    """A string ends with its line at the latest, and a container with the file."""
    root = JsonNode(None, 0)
    inside: JsonNode | None = None
    awaited: JsonNode | None = root
    for found in _LEXEME.finditer(source):
        lexeme, valid, start = found[0], found["valid"], found.start()
        end, text = found.end(), lexeme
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
            member = JsonNode(inside, found.end(), text, Span(start, end))
            awaited = member if found["colon"] else None
        else:
            node, awaited = awaited or JsonNode(inside, start), None
            node.form, node.start, node.end = _FORMS.get(lexeme[0], "word"), start, end
            if lexeme in "{[":
                node.end, inside = len(source), node
            else:
                node.text = text
    return root
