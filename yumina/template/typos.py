"""Recognising a block tag in spite of a typo, so that the text which it guards stays hidden.

The parser calls `mark_typos`, which gives each such tag a `typo` diagnostic and the kind that it
was meant as. Where that is unclear, the kind is FAULTY for an opener, STRAY for a branch tag and
END_OTHER for a closer.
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
    DELIMITER_LENGTH,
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
# The tag to suggest for another template engine's keyword.
_OUR_EQUIVALENTS = {"unless": ("IF", "not …"), "each": ("EXPR", "join(…)")}


def mark_typos(
    source: str, tags: list[RawTag], start: int, end: int, is_value: Callable[[RawTag], bool]
) -> list[RawTag]:
    """Mark the misspelt block tags among `tags`, the outermost tags from `start` to `end`.

    Returns those tags, with any block tags that were found in other brackets, such as `{else}`.
    `is_value` says whether a tag makes sense as a name or an expression.
    """
    if others := list(_in_other_brackets(source, tags, start, end)):
        tags = sorted(tags + others, key=lambda tag: tag.start)
    # The tags that may yet be typos, each with whether it looks like a block's opener.
    unmarked: list[tuple[RawTag, bool]] = []
    for index, tag in enumerate(tags):
        if not tag.end:
            limit = tags[index + 1].start if index + 1 < len(tags) else end
            _end_unclosed(source, tag, limit)
        elif tag.kind in ("PLAIN", "CALL", _NOT_A_TAG):
            word = PATTERNS.FIRST_WORD.match(source, tag.start, tag.end)
            if not (word and _mark_if_block_tag(source, tag, word, is_value)):
                is_near = word and (word["mark"] or _nearest_word(word["word"], "OPENING_WORD"))
                unmarked.append((tag, bool(is_near)))
    spare_closers = 0
    for tag in tags:
        if tag.kind in CLOSERS:
            spare_closers += 1
        elif tag.kind in OPENERS:
            spare_closers -= 1
    if spare_closers > 0:
        blocks = {tag.block_name(source) for tag in tags} - {""}
        _mark_missing_openers(source, unmarked, is_value, blocks)
    for tag, _ in unmarked:
        if tag.kind == "PLAIN" and PATTERNS.STATEMENT.match(source, tag.start):
            tag.kind, tag.typo = "STRAY", _misspelt(source, tag)
    return [tag for tag in tags if tag.kind != _NOT_A_TAG] if others else tags


def unclosed_tag(source: str, tag: RawTag, limit: int) -> Diagnostic:
    """The fault of an unclosed tag. It covers the opener, or up to half a closer if it has one."""
    closer = PATTERNS.HALF_ANGLE_CLOSER if tag.angled else PATTERNS.HALF_CLOSER
    half = closer.match(source, tag.inside, limit)
    span = Span(tag.start, half.end() if half else tag.start + DELIMITER_LENGTH)
    advice = phrase("end it with `{closer}`", closer=enclose("", tag.angled)[DELIMITER_LENGTH:])
    return Diagnostic(codes.INVALID_TEMPLATE, phrase("this tag is never closed"), span, help=advice)


def may_mean_else(name: str) -> bool:
    """Whether `{{name}}` in a branch is a misspelt `else`, should it name no variable."""
    near = _nearest_word(name, "BRANCH_WORD") if name.islower() else None
    return PATTERNS.OTHER_ELSE_WORD.fullmatch(name) is not None or keyword_of(near or "") in _ELSES


def is_taken_for_tag(source: str, start: int) -> bool:
    """Whether text in other brackets than ours, such as `{else}`, counts as a block tag."""
    word = PATTERNS.FIRST_WORD.match(source, start)
    opening = source[start : start + DELIMITER_LENGTH]
    return (
        word is not None
        and _kind_in_other_brackets(opening, word["mark"], word["word"]) != _NOT_A_TAG
    )


@lru_cache(maxsize=1024)
def _nearest_word(word: str, word_list: str) -> str | None:
    """The word that is at most one typo from `word`, in a terminal of patterns/templates.lark."""
    plain = re.sub(r"[\W_]", "", word.lower())
    words = PATTERNS.words(word_list)
    if plain in words:
        return plain
    return next((each for each in words if each.isascii() and one_typo_apart(plain, each)), None)


def _in_other_brackets(
    source: str, tags: Sequence[RawTag], start: int, end: int
) -> Iterator[RawTag]:
    """A provisional tag for each text such as `{else}` or `<<If a>>` that overlaps no real tag."""
    starts = None
    for found in PATTERNS.OTHER_BRACKETS.finditer(source, start, end):
        if starts is None:  # made late, since most templates have no such text
            starts = [tag.start for tag in tags]
        before = bisect_right(starts, found.end() - 1) - 1
        if before < 0 or max(tags[before].end, tags[before].inside) <= found.start():
            yield RawTag(found.start(), False, _NOT_A_TAG, found.end(), found.end())


def _end_unclosed(source: str, tag: RawTag, limit: int) -> None:
    """End a block tag or a comment at half a closer, or else at its head."""
    if tag.kind in BLOCK_TAGS or tag.kind == "COMMENT":
        tag.typo = unclosed_tag(source, tag, limit)
        tag.end = max(tag.inside, tag.typo.span.end if tag.typo.span else 0)
        if tag.kind == "COMMENT" and tag.end == tag.inside:
            tag.kind = "FAULTY"  # a comment with no end hides what follows it


def _mark_if_block_tag(
    source: str, tag: RawTag, first_word: re.Match[str], is_value: Callable[[RawTag], bool]
) -> bool:
    """Set a tag's `kind` and `typo` if its first word shows it to be a block tag, and say if so.

    `first_word` is a match of FIRST_WORD, whose `mark` is a sign such as the `#` of `{{#if a}}`.
    """
    mark, word = first_word["mark"], first_word["word"]
    span = Span(first_word.start("mark"), first_word.end())
    lower = (mark + word).lower()
    keyword = keyword_of(lower)
    near_branch = _nearest_word(word, "BRANCH_WORD")
    is_bare = not source[first_word.end() : tag.end - DELIMITER_LENGTH].strip()
    if tag.kind == _NOT_A_TAG:
        tag.kind = _kind_in_other_brackets(source[tag.start : tag.end], mark, word)
    elif tag.kind == "CALL":
        if keyword in BRANCHES:  # `{{else::}}`
            tag.kind = "STRAY"
        elif keyword in OPENERS and not tag.separators:  # `{{if::a}}`
            tag.kind = "FAULTY"
    elif not is_bare and _is_name(source, tag):
        return False  # a name that only starts like a keyword
    elif keyword in BLOCK_TAGS and span.start == tag.inside + _leading_space(source, tag):
        # A keyword in the wrong case: `{{If a}}`, `{{ELSE}}`.
        takes_nothing = keyword == "ELSE" or keyword in CLOSERS
        if is_bare == takes_nothing:
            tag.kind = keyword
            tag.typo = _miscased(span, lower)
    elif (
        mark == TEMPLATES.spell("END_MARK") and not _is_listed(word, "BRANCH_WORD")
    ) or keyword in CLOSERS:
        tag.kind = "END_OTHER"  # `{{/fi}}`
    elif _is_listed(word, "OPENING_WORD") and (mark or not is_value(tag)):
        tag.kind = "FAULTY"  # `{{#if a}}`, `{{iff a}}`
        tag.typo = _other_engine(span, mark, word.lower()) if mark else None
    elif not word or _is_listed(word, "BRANCH_WORD") or (near_branch and not is_value(tag)):
        tag.kind = "STRAY"  # `{{^}}`, `{{esle}}`
    if tag.kind in BLOCK_TAGS and tag.typo is None:
        tag.typo = _misspelt(source, tag)
    return tag.typo is not None


def _leading_space(source: str, tag: RawTag) -> int:
    inside = source[tag.inside : tag.end]
    return len(inside) - len(inside.lstrip())


def _is_listed(word: str, word_list: str) -> bool:
    """Whether `word` is in the list, or would be but for a swapped or doubled letter."""
    near = _nearest_word(word, word_list)
    letters = "".join(filter(str.isalpha, word.lower()))
    return near is not None and set(near) == set(letters) and len(letters) >= len(near)


@lru_cache(maxsize=1024)
def _kind_in_other_brackets(written: str, mark: str, word: str) -> TagKind:
    """What `{else}` or `<<Endif>>` is meant as. `<<Elsa>>` and `<case>` are not tags at all."""
    keyword = keyword_of((mark + word).lower())
    is_doubled = written[0] == written[1]  # `<<`, and not `<`
    if is_doubled and keyword in CLOSERS:
        return "END_OTHER"
    is_near = may_mean_else(word) or (word.islower() and _is_listed(word, "BRANCH_WORD"))
    return "STRAY" if keyword in _ELSES or (is_doubled and is_near) else _NOT_A_TAG


def _mark_missing_openers(
    source: str,
    unmarked: list[tuple[RawTag, bool]],
    is_value: Callable[[RawTag], bool],
    blocks: set[str],
) -> None:
    """Some closer has no opener, so mark as FAULTY each tag that could be that opener.

    `blocks` names the `Language`'s blocks that these tags use.
    """
    openers = tuple(spell_keyword(kind) for kind in ("IF", "WHEN"))
    candidates = []
    for tag, is_near in unmarked:
        # A name must start with a keyword, as `{{ifhp}}` does.
        is_likely = source.startswith(openers, tag.inside) if _is_name(source, tag) else is_near
        inside = source[tag.inside : tag.end - DELIMITER_LENGTH]
        if is_likely or any(_resembles_block(inside, name) for name in blocks):
            candidates.append(tag)
    if not candidates:  # then any tag that makes no sense as it stands may be the opener
        candidates = [tag for tag, _ in unmarked if tag.kind == "PLAIN" and not is_value(tag)]
    for tag in candidates:
        tag.kind = "FAULTY"
        tag.typo = _misspelt(source, tag)


def _resembles_block(inside: str, block: str) -> bool:
    word, block = inside.strip().partition(" ")[0].casefold(), block.casefold()
    return word.startswith(block) or one_typo_apart(word, block)


def _is_name(source: str, tag: RawTag) -> bool:
    inside = source[tag.inside : tag.end - DELIMITER_LENGTH].strip()
    return tag.kind == "PLAIN" and TEMPLATES.REFERENCE.fullmatch(inside) is not None


def _miscased(span: Span, word: str) -> Diagnostic:
    message = phrase("keywords are written in lower case")
    advice = did_you_mean(word)
    return Diagnostic(
        codes.INVALID_TEMPLATE, message, span, help=advice, fix=word, fix_is_certain=True
    )


def _other_engine(span: Span, mark: str, word: str) -> Diagnostic:
    """The diagnostic for an opener such as `{{#if a}}`, with our way to write it."""
    is_our_keyword = mark == PATTERNS.spell("FOREIGN_MARK") and keyword_of(word) is not None
    ours = (
        enclose(f"{word} …")
        if is_our_keyword
        else spell_tag(*_OUR_EQUIVALENTS.get(word, ("IF", "…")))
    )
    return Diagnostic(
        codes.INVALID_TEMPLATE,
        phrase("`{word}` belongs to another template engine", word=mark + word),
        span,
        help=phrase("here it is written `{tag}`", tag=ours),
        fix=word if is_our_keyword else None,
        fix_is_certain=is_our_keyword,
    )


def _misspelt(source: str, tag: RawTag) -> Diagnostic:
    written = excerpt(source[tag.start : tag.end])
    message = phrase("`{tag}` looks like a block tag, but is not one", tag=written)
    tags = spell_tag("IF", "…"), spell_tag("ELSE_IF", "…"), spell_tag("ELSE"), spell_tag("END_IF")
    advice = phrase("blocks are written `{tag}`", tag="…".join(tags))
    return Diagnostic(codes.INVALID_TEMPLATE, message, Span(tag.start, tag.end), help=advice)
