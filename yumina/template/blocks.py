"""Pairing `if` and `when` with their branches and closers."""

from collections import Counter
from collections.abc import Sequence

from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.phrases import phrase
from yumina.syntax.spans import Span
from yumina.template.scanner import RawTag

Block = list[int]
"""The indexes of a block's tags: its opener, each further branch, and its closer."""

_FOREIGN = {"#if": "if", "#when": "when", "#unless": "if not", "#each": "expr join(…)"}
_OPENERS = {"if", "when", *_FOREIGN}
_CLOSERS = {"/if", "/when", "/unless", "/each"}
_BRANCH_OF = {"else if": ("if",), "case": ("when",), "else": ("if", "when")}
BLOCK_TAGS = frozenset({*_OPENERS, *_CLOSERS, *_BRANCH_OF})


def pair_blocks(tags: Sequence[RawTag]) -> tuple[dict[int, Block], dict[int, Diagnostic]]:
    """The whole blocks by their openers, and the faults of the block tags that are in none."""
    blocks: dict[int, Block] = {}
    faults: dict[int, Diagnostic] = {}
    waiting: list[Block] = []
    awaited: Counter[str] = Counter()

    def close() -> Block:
        block = waiting.pop()
        awaited[_closer_of(tags[block[0]])] -= 1
        return block

    def abandon() -> None:
        index = close()[0]
        faults.setdefault(index, _unclosed(tags[index]))

    for index, tag in enumerate(tags):
        if not tag.end or tag.kind not in BLOCK_TAGS:
            continue
        if tag.kind in _OPENERS:
            waiting.append([index])
            awaited[_closer_of(tag)] += 1
            if tag.kind in _FOREIGN:
                faults[index] = _foreign(tag)
        elif tag.kind in _CLOSERS and awaited[tag.kind]:
            while _closer_of(tags[waiting[-1][0]]) != tag.kind:
                abandon()
            block = close()
            if block[0] not in faults:
                blocks[block[0]] = [*block, index]
        elif tag.kind in _BRANCH_OF and waiting and tags[waiting[-1][0]].kind in _FOREIGN:
            continue
        elif fault := _misplaced(
            tag, [tags[i] for i in (waiting[-1][0], waiting[-1][-1])] if waiting else []
        ):
            faults[index] = fault
        else:
            waiting[-1].append(index)
    while waiting:
        abandon()
    return blocks, faults


def _closer_of(opener: RawTag) -> str:
    return "/" + opener.kind.lstrip("#")


def _spell(word: str, like: RawTag) -> str:
    return f"<<{word}>>" if like.angled else "{{" + word + "}}"


def _unclosed(opener: RawTag) -> Diagnostic:
    message = phrase("this `{word}` is never closed", word=opener.kind)
    advice = phrase("end it with `{closer}`", closer=_spell(_closer_of(opener), opener))
    return Diagnostic("unclosed-block", message, Span(opener.start, opener.end), help=advice)


def _foreign(tag: RawTag) -> Diagnostic:
    ours = _FOREIGN[tag.kind]
    is_same = ours == tag.kind[1:]
    return Diagnostic(
        "invalid-template",
        phrase("`{word}` belongs to another template engine", word=tag.kind),
        Span(*tag.word),
        help=phrase(
            "here it is written `{tag}`", tag=_spell(ours if "…" in ours else f"{ours} …", tag)
        ),
        fix=ours if is_same else None,
        fix_is_certain=is_same,
    )


def _misplaced(tag: RawTag, opener_and_last: list[RawTag]) -> Diagnostic | None:
    homes = _BRANCH_OF.get(tag.kind, ())
    if not opener_and_last or opener_and_last[0].kind not in homes:
        home = homes[0] if homes else tag.kind[1:]
        message = phrase("this `{word}` belongs to no `{block}`", word=tag.kind, block=home)
    elif opener_and_last[1].kind == "else":
        message = phrase("no branch may follow `else`")
    else:
        return None
    return Diagnostic("invalid-template", message, Span(tag.start, tag.end))
