"""Recognising a block tag in spite of a typo, so that it still hides its branch.

Each such tag gets the kind that it was meant as, and a `typo`. The kinds FAULTY, STRAY and
END_OTHER are those of templates.lark.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, one_typo_apart
from yumina.template.lexer import (
    BRACKET,
    PATTERNS,
    TEMPLATES,
    RawTag,
    TagKind,
    enclose,
    keyword_of,
    spell_keyword,
    spell_tag,
)

OPENERS = frozenset({"IF", "WHEN", "BLOCK", "FAULTY"})
BRANCHES = frozenset({"ELSE_IF", "ELSE", "CASE", "STRAY"})
CLOSERS = frozenset({"END_IF", "END_WHEN", "END_BLOCK", "END_OTHER"})
BLOCK_TAGS = OPENERS | BRANCHES | CLOSERS

_ELSES = ("ELSE", "ELSE_IF")
_NOT_A_TAG: TagKind = "OTHER_BRACKETS"
_OUR_WAY = {"unless": ("IF", "not …"), "each": ("EXPR", "join(…)")}


def unclosed_tag(source: str, tag: RawTag, limit: int) -> Diagnostic:
    """The fault of an unclosed tag. It covers the opener, or up to half a closer if it has one."""
    closer = PATTERNS.HALF_ANGLE_CLOSER if tag.angled else PATTERNS.HALF_CLOSER
    half = closer.match(source, tag.inside, limit)
    span = Span(tag.start, half.end() if half else tag.start + BRACKET)
    advice = phrase("end it with `{closer}`", closer=enclose("", tag.angled)[BRACKET:])
    return Diagnostic(codes.INVALID_TEMPLATE, phrase("this tag is never closed"), span, help=advice)


@lru_cache(maxsize=1024)
def _nearest_word(word: str, listed_in: str) -> str | None:
    plain, words = re.sub(r"[\W_]", "", word.lower()), PATTERNS.words(listed_in)
    near = (each for each in words if each.isascii() and one_typo_apart(plain, each))
    return plain if plain in words else next(near, None)


def may_mean_else(name: str) -> bool:
    """Whether `{{name}}` in a branch is a misspelt `else`, should it name no variable."""
    near = _nearest_word(name, "BRANCH_WORD") if name.islower() else None
    return PATTERNS.OTHER_ELSE_WORD.fullmatch(name) is not None or keyword_of(near or "") in _ELSES


def mark_typos(
    source: str, tags: list[RawTag], start: int, end: int, is_value: Callable[[RawTag], bool]
) -> list[RawTag]:
    """The tags of one level, with whatever else was meant as a block tag among them.

    `is_value` says whether a tag makes sense as it stands.
    """
    if others := list(_in_other_brackets(source, tags, start, end)):
        tags = sorted(tags + others, key=lambda tag: tag.start)
    doubtful: list[tuple[RawTag, bool]] = []
    for index, tag in enumerate(tags):
        if not tag.end:
            _close(source, tag, tags[index + 1].start if index + 1 < len(tags) else end)
        elif tag.kind in ("PLAIN", "CALL", _NOT_A_TAG):
            word = PATTERNS.FIRST_WORD.match(source, tag.start, tag.end)
            if not (word and _mark(source, tag, word, is_value)):
                is_near = word and (word["mark"] or _nearest_word(word["word"], "OPENING_WORD"))
                doubtful.append((tag, bool(is_near)))
    if sum((tag.kind in CLOSERS) - (tag.kind in OPENERS) for tag in tags) > 0:
        _find_openers(source, doubtful, is_value, {tag.block_name(source) for tag in tags} - {""})
    for tag, _ in doubtful:
        if tag.kind == "PLAIN" and PATTERNS.STATEMENT.match(source, tag.start):
            tag.kind, tag.typo = "STRAY", _misspelt(source, tag)
    return [tag for tag in tags if tag.kind != _NOT_A_TAG] if others else tags


def _in_other_brackets(
    source: str, tags: Sequence[RawTag], start: int, end: int
) -> Iterator[RawTag]:
    starts = None
    for found in PATTERNS.OTHER_BRACKETS.finditer(source, start, end):
        starts = starts or [tag.start for tag in tags]
        before = bisect_right(starts, found.end() - 1) - 1
        if before < 0 or max(tags[before].end, tags[before].inside) <= found.start():
            yield RawTag(found.start(), False, _NOT_A_TAG, found.end(), found.end())


def _close(source: str, tag: RawTag, limit: int) -> None:
    """End a block tag or a comment at half a closer, or else at its head."""
    if tag.kind in BLOCK_TAGS or tag.kind == "COMMENT":
        tag.typo = unclosed_tag(source, tag, limit)
        tag.end = max(tag.inside, tag.typo.span.end if tag.typo.span else 0)
        tag.kind = "FAULTY" if tag.kind == "COMMENT" and tag.end == tag.inside else tag.kind


def _mark(
    source: str, tag: RawTag, first: re.Match[str], is_value: Callable[[RawTag], bool]
) -> bool:
    """Give a tag its kind, if its first word leaves no doubt that it is a block tag."""
    mark, word = first["mark"], first["word"]
    span, lower = Span(first.start("mark"), first.end()), (mark + word).lower()
    keyword, branch = keyword_of(lower), _nearest_word(word, "BRANCH_WORD")
    is_bare = not source[first.end() : tag.end - BRACKET].strip()
    if tag.kind == _NOT_A_TAG:
        tag.kind = _kind_in_other_brackets(source[tag.start : tag.end], mark, word)
    elif tag.kind == "CALL":
        if keyword in BRANCHES or (keyword in OPENERS and not tag.separators):
            tag.kind = "STRAY" if keyword in BRANCHES else "FAULTY"
    elif not is_bare and _is_name(source, tag):
        return False
    elif keyword in BLOCK_TAGS and first.start("mark") == tag.inside + _gap(source, tag):
        if is_bare == (keyword == "ELSE" or keyword in CLOSERS):
            tag.kind, tag.typo = keyword, _miscased(span, lower)
    elif (
        mark == TEMPLATES.spell("END_MARK") and not _is_among(word, "BRANCH_WORD")
    ) or keyword in CLOSERS:
        tag.kind = "END_OTHER"
    elif _is_among(word, "OPENING_WORD") and (mark or not is_value(tag)):
        tag.kind, tag.typo = "FAULTY", _foreign(span, mark, word.lower()) if mark else None
    elif not word or _is_among(word, "BRANCH_WORD") or (branch and not is_value(tag)):
        tag.kind = "STRAY"
    if tag.kind in BLOCK_TAGS and tag.typo is None:
        tag.typo = _misspelt(source, tag)
    return tag.typo is not None


def _gap(source: str, tag: RawTag) -> int:
    inside = source[tag.inside : tag.end]
    return len(inside) - len(inside.lstrip())


def _is_among(word: str, listed_in: str) -> bool:
    """Whether it is a listed word, or one with a letter swapped or doubled."""
    near = _nearest_word(word, listed_in)
    letters = "".join(filter(str.isalpha, word.lower()))
    return near is not None and set(near) == set(letters) and len(letters) >= len(near)


@lru_cache(maxsize=1024)
def _kind_in_other_brackets(written: str, mark: str, word: str) -> TagKind:
    """What `{else}` or `<<Endif>>` is meant as. `<<Elsa>>` and `<case>` are not tags at all."""
    keyword, is_doubled = keyword_of((mark + word).lower()), written[0] == written[1]
    if is_doubled and keyword in CLOSERS:
        return "END_OTHER"
    is_near = may_mean_else(word) or (word.islower() and _is_among(word, "BRANCH_WORD"))
    return "STRAY" if keyword in _ELSES or (is_doubled and is_near) else _NOT_A_TAG


def is_taken_for_tag(source: str, start: int) -> bool:
    """Whether text in other brackets than ours, such as `{else}`, counts as a block tag."""
    word = PATTERNS.FIRST_WORD.match(source, start)
    opening = source[start : start + BRACKET]
    return (
        word is not None
        and _kind_in_other_brackets(opening, word["mark"], word["word"]) != _NOT_A_TAG
    )


def _find_openers(
    source: str,
    doubtful: list[tuple[RawTag, bool]],
    is_value: Callable[[RawTag], bool],
    blocks: set[str],
) -> None:
    """For a closer with no opener: mark each doubtful tag that could be that opener as faulty."""
    openers = tuple(spell_keyword(kind) for kind in ("IF", "WHEN"))
    suspects = [
        tag
        for tag, is_near in doubtful
        if (source.startswith(openers, tag.inside) if _is_name(source, tag) else is_near)
        or any(_is_like(source[tag.inside : tag.end - BRACKET], name) for name in blocks)
    ]
    for tag in suspects or [t for t, _ in doubtful if t.kind == "PLAIN" and not is_value(t)]:
        tag.kind, tag.typo = "FAULTY", _misspelt(source, tag)


def _is_like(inside: str, block: str) -> bool:
    word, block = inside.strip().partition(" ")[0].casefold(), block.casefold()
    return word.startswith(block) or one_typo_apart(word, block)


def _is_name(source: str, tag: RawTag) -> bool:
    inside = source[tag.inside : tag.end - BRACKET].strip()
    return tag.kind == "PLAIN" and TEMPLATES.REFERENCE.fullmatch(inside) is not None


def _miscased(span: Span, word: str) -> Diagnostic:
    message, advice = phrase("keywords are written in lower case"), did_you_mean(word)
    return Diagnostic(
        codes.INVALID_TEMPLATE, message, span, help=advice, fix=word, fix_is_certain=True
    )


def _foreign(span: Span, mark: str, word: str) -> Diagnostic:
    is_same = mark == PATTERNS.spell("FOREIGN_MARK") and keyword_of(word) is not None
    ours = enclose(f"{word} …") if is_same else spell_tag(*_OUR_WAY.get(word, ("IF", "…")))
    return Diagnostic(
        codes.INVALID_TEMPLATE,
        phrase("`{word}` belongs to another template engine", word=mark + word),
        span,
        help=phrase("here it is written `{tag}`", tag=ours),
        fix=word if is_same else None,
        fix_is_certain=is_same,
    )


def _misspelt(source: str, tag: RawTag) -> Diagnostic:
    written = excerpt(source[tag.start : tag.end])
    message = phrase("`{tag}` looks like a block tag, but is not one", tag=written)
    tags = spell_tag("IF", "…"), spell_tag("ELSE_IF", "…"), spell_tag("ELSE"), spell_tag("END_IF")
    advice = phrase("blocks are written `{tag}`", tag="…".join(tags))
    return Diagnostic(codes.INVALID_TEMPLATE, message, Span(tag.start, tag.end), help=advice)
