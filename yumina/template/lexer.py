"""Finding a template's tags, in one pass and with no recursion."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Literal, cast

from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.terminals import NEVER, Terminals

TEMPLATES = Terminals("templates")
PATTERNS = Terminals("patterns/templates")

BRACKET = len(TEMPLATES.spell("BRACES"))
"""The length of a tag's opener, of its closer, and of the separator of arguments."""

TagKind = Literal[
    "COMMENT", "CALL", "EXPR", "UNSUPPORTED", "PLAIN",
    "IF", "ELSE_IF", "ELSE", "END_IF", "WHEN", "CASE", "END_WHEN", "BLOCK", "END_BLOCK",
    "FAULTY", "STRAY", "END_OTHER", "OTHER_BRACKETS",
]  # fmt: skip
"""The name of a tag's head in templates.lark, less `_HEAD`, or of a block that a `Language` adds.
Only typos.py gives the last four."""

HOLDS_TEXT = ("COMMENT", "CALL")
_MAY_BE_EMBEDDED = (*HOLDS_TEXT, "PLAIN", "EXPR")


class RawTag:
    """A tag that has been found in the source, but whose content is not yet parsed.

    `inside` is where its head ends, and `end` is 0 if it is never closed. `separators` are the
    offsets of a call's later `::`. `typo` says what is wrong with a tag that is taken for a block
    tag although it is not written as one.
    """

    __slots__ = ("angled", "children", "end", "inside", "kind", "separators", "start", "typo")

    def __init__(self, start: int, angled: bool, kind: TagKind, inside: int, end: int = 0) -> None:
        self.start = start
        self.angled = angled
        self.kind = kind
        self.inside = inside
        self.end = end
        self.typo: Diagnostic | None = None
        self.children: list[RawTag] = []
        self.separators: list[int] = []

    def word(self, source: str) -> tuple[int, int]:
        """Where its keyword, or its macro's name, is."""
        head = source[self.start + BRACKET : self.inside - BRACKET * (self.kind == "CALL")]
        start = self.start + BRACKET + len(head) - len(head.lstrip())
        return start, start + len(head.strip())

    def block_name(self, source: str) -> str:
        """The name of the added block that it opens or closes, if it does."""
        if self.kind != "BLOCK" and self.kind != "END_BLOCK":
            return ""
        return source[slice(*self.word(source))].removeprefix(TEMPLATES.spell("END_MARK"))


@lru_cache(maxsize=64)
def _heads(blocks: tuple[str, ...]) -> re.Pattern[str]:
    """The heads in the grammar's order, with those of added blocks before that of a plain tag."""
    *special, plain = (name for name in TEMPLATES.defined if name.endswith("_HEAD"))
    parts = "OPENER", "GAP", "END_MARK", "UNSPACED_END", "AFTER_UNSPACED"
    opener, gap, mark, *ends = (TEMPLATES.defined[name].pattern for name in parts)
    names = "|".join(map(re.escape, sorted(blocks, reverse=True)))
    rest = f"(?:{names})(?:{'|'.join(ends)})" if blocks else NEVER
    marks = {"BLOCK": "", "END_BLOCK": mark}
    added = "|".join(f"(?P<{kind}>{opener}{gap}{marks[kind]}{rest})" for kind in marks)
    return re.compile(f"{TEMPLATES.choice_of(*special)}|{added}|{TEMPLATES.choice_of(plain)}")


@cache
def _delimiters() -> re.Pattern[str]:
    return TEMPLATES.any_of("OPENERS", "END_BRACES", "END_ANGLES", "SEPARATOR", "QUOTE")


def scan(source: str, blocks: Iterable[str] = ()) -> list[RawTag]:
    """The outermost tags. An unclosed tag has no children: the tags after it are its siblings."""
    tags: list[RawTag] = []  # every tag that has no closed parent yet, in source order
    open_tags: list[tuple[RawTag, int]] = []
    position, delimiters, heads = 0, _delimiters(), _heads(tuple(blocks))
    while found := (delimiters if open_tags else TEMPLATES.OPENERS).search(source, position):
        delimiter, (start, position) = found.lastgroup or "OPENERS", found.span()
        if delimiter == "OPENERS":
            for at in range(start + (position - start) % BRACKET, position, BRACKET):
                if tag := _open(source, at, heads):
                    while open_tags and _interrupts(tag, open_tags[-1][0]):
                        open_tags.pop()
                    tags.append(tag)
                    open_tags.append((tag, len(tags)))
                    position = max(position, tag.inside)
            continue
        top = open_tags[-1][0]
        if delimiter == "SEPARATOR":
            if top.kind == "CALL":
                top.separators.append(start)
        elif delimiter == "END_BRACES" or (delimiter == "END_ANGLES" and top.angled):
            while open_tags and open_tags[-1][0].angled != (delimiter == "END_ANGLES"):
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


def _open(source: str, start: int, heads: re.Pattern[str]) -> RawTag | None:
    head = heads.match(source, start)
    if head is None:
        return None
    angled = TEMPLATES.ANGLES.match(source, start) is not None
    kind = cast(TagKind, (head.lastgroup or "").removesuffix("_HEAD"))
    return RawTag(start, angled, kind, head.end())


def _interrupts(tag: RawTag, outer: RawTag) -> bool:
    """Whether `tag` shows that `outer` was never closed: no expression holds a block tag."""
    return tag.kind not in _MAY_BE_EMBEDDED and outer.kind not in HOLDS_TEXT


def keyword_of(text: str) -> TagKind | None:
    """The kind of tag whose keyword starts this text, if one does."""
    tag = _open(TEMPLATES.spell("ANGLES") + text, 0, _heads(()))
    return tag.kind if tag else None


def spell_keyword(kind: str) -> str:
    return TEMPLATES.spell(f"{kind}_WORD")


def spell_tag(kind: str, inside: str = "", angled: bool = False) -> str:
    """A tag with the keyword of this kind, such as `{{if inside}}`."""
    return enclose(f"{spell_keyword(kind)} {inside}".strip(), angled)


def spell_call(*parts: str) -> str:
    """A tag such as `{{name::argument}}`."""
    inside = TEMPLATES.spell("SEPARATOR").join(parts)
    return TEMPLATES.spell("BRACES") + inside + TEMPLATES.spell("END_BRACES")


def spell_closer(name: str, angled: bool = False) -> str:
    return enclose(TEMPLATES.spell("END_MARK") + name, angled)


def hides_text(written: str, blocks: Iterable[str]) -> bool:
    """Whether a faulty tag holds a block or a comment, so that it must not be sent as it is."""
    tags = _heads(tuple(blocks)).finditer(written) if blocks else ()
    return bool(PATTERNS.HIDES_TEXT.search(written)) or any(t.lastgroup == "BLOCK" for t in tags)


def most_tags(source: str) -> int:
    """A quick upper bound on the number of tags."""
    return sum(source.count(TEMPLATES.spell(opener)) for opener in ("BRACES", "ANGLES"))


def enclose(text: str, angled: bool = False) -> str:
    """A tag that holds this text, with a space wherever the text would run into a bracket."""
    brackets = "ANGLES" if angled else "BRACES"
    opener, closer = TEMPLATES.spell(brackets), TEMPLATES.spell(f"END_{brackets}")
    before, after = " " * text.startswith(opener[0]), " " * text.endswith(closer[0])
    return opener + before + text + after + closer
