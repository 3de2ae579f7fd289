"""The template lexer: it finds where each tag starts and ends, in one pass with no recursion.

`scan` gives the `RawTag`s that parser.py reads. The `spell_…` functions and `enclose` go the other
way, and write tags as templates.lark spells them.
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Literal, cast

from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.terminals import NEVER, Terminals

TEMPLATES = Terminals("templates")
PATTERNS = Terminals("patterns/templates")

DELIMITER_LENGTH = len(TEMPLATES.spell("BRACES"))
"""The length of a tag's opener, of its closer, and of the separator of arguments."""

TagKind = Literal[
    "COMMENT", "CALL", "EXPR", "UNSUPPORTED", "PLAIN",
    "IF", "ELSE_IF", "ELSE", "END_IF", "WHEN", "CASE", "END_WHEN", "BLOCK", "END_BLOCK",
    "FAULTY", "STRAY", "END_OTHER", "OTHER_BRACKETS",
]  # fmt: skip
"""What a tag is. Most kinds are the name of a head in templates.lark, less `_HEAD`. BLOCK and
END_BLOCK belong to a block that a `Language` adds. Only typos.py gives the last four."""

HOLDS_TEXT = ("COMMENT", "CALL")
"""The kinds of tag whose content is text, and not an expression."""

_MAY_BE_EMBEDDED = (*HOLDS_TEXT, "PLAIN", "EXPR")


class RawTag:
    """A tag that has been found in the source, but whose content is not yet parsed.

    - `start`, `inside` and `end` are the offsets of its opener, of the end of its head (`{{if`,
      `{{name::`), and of the end of its closer. `end` is 0 if it is never closed.
    - `angled` says that it is written `<<so>>`.
    - `children` are the tags nested in it, and `separators` the offsets of a call's later `::`.
    - `typo` is set on a misspelt tag that is still taken for a block tag.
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
        """The start and end of the tag's keyword, or of its macro's name."""
        head_end = (
            self.inside - DELIMITER_LENGTH if self.kind == "CALL" else self.inside
        )  # before the `::`
        head = source[self.start + DELIMITER_LENGTH : head_end]
        start = self.start + DELIMITER_LENGTH + len(head) - len(head.lstrip())
        return start, start + len(head.strip())

    def block_name(self, source: str) -> str:
        """The name of the `Language`'s block that this tag opens or closes, else ""."""
        if self.kind != "BLOCK" and self.kind != "END_BLOCK":
            return ""
        return source[slice(*self.word(source))].removeprefix(TEMPLATES.spell("END_MARK"))


def scan(source: str, blocks: Iterable[str] = ()) -> list[RawTag]:
    """Find the outermost tags of a template. `blocks` names the blocks that a `Language` adds.

    An unclosed tag has no children: the tags after it are its siblings.
    """
    tags: list[RawTag] = []  # every tag that has no closed parent yet, in source order
    open_tags: list[tuple[RawTag, int]] = []  # each with the index in `tags` of its first child
    delimiters = _delimiters()
    heads = _heads(tuple(blocks))
    position = 0
    # Outside all tags, only an opener matters.
    while found := (delimiters if open_tags else TEMPLATES.OPENERS).search(source, position):
        delimiter = found.lastgroup or "OPENERS"
        start, position = found.span()
        if delimiter == "OPENERS":
            # Braces pair up from the right, so the first of `{{{` is text.
            for at in range(
                start + (position - start) % DELIMITER_LENGTH, position, DELIMITER_LENGTH
            ):
                if tag := _tag_at(source, at, heads):
                    while open_tags and _interrupts(tag, open_tags[-1][0]):
                        open_tags.pop()
                    tags.append(tag)
                    open_tags.append((tag, len(tags)))
                    position = max(position, tag.inside)
            continue
        innermost = open_tags[-1][0]
        if delimiter == "SEPARATOR":
            if innermost.kind == "CALL":
                innermost.separators.append(start)
        elif delimiter == "END_BRACES" or (delimiter == "END_ANGLES" and innermost.angled):
            # Any tags still open in the other kind of bracket stay unclosed.
            while open_tags and open_tags[-1][0].angled != (delimiter == "END_ANGLES"):
                open_tags.pop()
            if open_tags:
                innermost, first_child = open_tags.pop()
                innermost.end = position
                innermost.children = tags[first_child:]
                del tags[first_child:]
        elif innermost.kind not in HOLDS_TEXT:
            # A string in an expression hides the delimiters in it.
            string = TEMPLATES.OPERAND_STRING.match(source, start)
            if string:
                position = string.end()
    return tags


@lru_cache(maxsize=64)
def _heads(blocks: tuple[str, ...]) -> re.Pattern[str]:
    """A regex for the head of any tag, with a named group for each kind.

    The order is the grammar's. The heads of the added `blocks` come just before the plain tag's.
    """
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


def _tag_at(source: str, start: int, heads: re.Pattern[str]) -> RawTag | None:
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
    tag = _tag_at(TEMPLATES.spell("ANGLES") + text, 0, _heads(()))
    return tag.kind if tag else None


def spell_keyword(kind: str) -> str:
    """The keyword of a kind of tag, such as `else if` for ELSE_IF."""
    return TEMPLATES.spell(f"{kind}_WORD")


def spell_tag(kind: str, inside: str = "", angled: bool = False) -> str:
    """A tag with the keyword of this kind, such as `{{if inside}}`."""
    return enclose(f"{spell_keyword(kind)} {inside}".strip(), angled)


def spell_call(*parts: str) -> str:
    """A tag such as `{{name::argument}}`."""
    inside = TEMPLATES.spell("SEPARATOR").join(parts)
    return TEMPLATES.spell("BRACES") + inside + TEMPLATES.spell("END_BRACES")


def spell_closer(name: str, angled: bool = False) -> str:
    """The tag that closes a block, such as `{{/name}}`."""
    return enclose(TEMPLATES.spell("END_MARK") + name, angled)


def hides_text(written: str, blocks: Iterable[str]) -> bool:
    """Whether a faulty tag holds a block or a comment, so that it must not be sent as it is."""
    if PATTERNS.HIDES_TEXT.search(written):
        return True
    if not blocks:
        return False
    return any(head.lastgroup == "BLOCK" for head in _heads(tuple(blocks)).finditer(written))


def most_tags(source: str) -> int:
    """A quick upper bound on the number of tags."""
    return sum(source.count(TEMPLATES.spell(opener)) for opener in ("BRACES", "ANGLES"))


def enclose(text: str, angled: bool = False) -> str:
    """A tag that holds this text, with a space wherever the text would run into a bracket."""
    brackets = "ANGLES" if angled else "BRACES"
    opener, closer = TEMPLATES.spell(brackets), TEMPLATES.spell(f"END_{brackets}")
    before = " " if text.startswith(opener[0]) else ""
    after = " " if text.endswith(closer[0]) else ""
    return opener + before + text + after + closer
