"""Pairing a template's delimiters, in one pass and with no recursion."""

from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.grammar import Terminals

TEMPLATES = Terminals("templates")

_KEYWORDS = {
    "elseif": "else if",
    "else-if": "else if",
    "elif": "else if",
    "endif": "/if",
    "endwhen": "/when",
}
HOLDS_TEXT = ("comment", "call")
_MAY_BE_EMBEDDED = ("comment", "call", "plain", "expr")


class RawTag:
    """A tag's extent. `kind` is its keyword, else comment, call or plain.

    `inside` is where what follows the keyword or the macro's name starts. `end` is 0 if the tag is
    never closed. `separators` are the offsets of a call's later `::`.
    """

    __slots__ = (
        "angled",
        "children",
        "end",
        "inside",
        "kind",
        "separators",
        "start",
        "typo",
        "word",
    )

    def __init__(
        self, start: int, angled: bool, kind: str, word: tuple[int, int], inside: int
    ) -> None:
        self.start = start
        self.angled = angled
        self.kind = kind
        self.word = word
        self.inside = inside
        self.end = 0
        self.typo: Diagnostic | None = None
        self.children: list[RawTag] = []
        self.separators: list[int] = []


def scan(source: str) -> list[RawTag]:
    """The outermost tags. What an unclosed one seemed to hold stands beside it."""
    tags: list[RawTag] = []  # every tag that has no closed parent yet, in source order
    open_tags: list[tuple[RawTag, int]] = []
    position = 0
    while found := (TEMPLATES.DELIMITER if open_tags else TEMPLATES.OPENER).search(
        source, position
    ):
        text, (start, position) = found[0], found.span()
        top = open_tags[-1][0] if open_tags else None
        if text[0] in "{<":
            for at in range(start + len(text) % 2, position, 2):
                if tag := _open(source, at):
                    while open_tags and _interrupts(tag, open_tags[-1][0]):
                        open_tags.pop()
                    tags.append(tag)
                    open_tags.append((tag, len(tags)))
                    position = max(position, tag.inside)
        elif top is None:
            continue
        elif text == "::":
            if top.kind == "call":
                top.separators.append(start)
        elif text == "}}" or (text == ">>" and top.angled):
            while open_tags and open_tags[-1][0].angled != (text == ">>"):
                open_tags.pop()
            if open_tags:
                top, first_child = open_tags.pop()
                top.end, top.children = position, tags[first_child:]
                del tags[first_child:]
        elif top.kind not in HOLDS_TEXT and (
            string := TEMPLATES.OPERAND_STRING.match(source, start)
        ):
            position = string.end()
    return tags


def kind_of(keyword: str) -> str:
    word = "".join(keyword.split())
    return _KEYWORDS.get(word, word)


def _open(source: str, start: int) -> RawTag | None:
    angled, after = source[start] == "<", start + 2
    if not angled:
        if found := TEMPLATES.COMMENT.match(source, after):
            return RawTag(start, False, "comment", found.span(), found.end())
        if found := TEMPLATES.MACRO_CALL.match(source, after):
            return RawTag(start, False, "call", found.span("name"), found.end())
    if found := TEMPLATES.KEYWORD.match(source, after):
        return RawTag(start, angled, kind_of(found["word"]), found.span("word"), found.end())
    return None if angled else RawTag(start, False, "plain", (after, after), after)


def _interrupts(tag: RawTag, outer: RawTag) -> bool:
    """An expression holds no block tag, so one that meets a block tag was never closed."""
    return tag.kind not in _MAY_BE_EMBEDDED and outer.kind not in HOLDS_TEXT
