"""Nesting a flat sequence of text and tags into blocks, by the rules of templates.lark.

parser.py feeds each `BlockToken` to a `BlockParser`, which recovers from misplaced and missing
tags.
"""

from collections import Counter
from typing import Any

import attrs
import lark

from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.grammar import Grammar
from yumina.syntax.lark_adapter import END
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import Node
from yumina.syntax.spans import Span
from yumina.template.lexer import TEMPLATES, spell_closer, spell_keyword
from yumina.template.nodes import BlockTag, Body, Branch, Broken, If, When, Withheld
from yumina.template.typos import BRANCHES, CLOSERS, OPENERS

# The kind of block in which each branch tag and closer belongs.
_OPENER_OF = {"ELSE_IF": "IF", "ELSE": "IF", "CASE": "WHEN", "END_IF": "IF", "END_WHEN": "WHEN"}


@attrs.define(weakref_slot=False)
class BlockToken:
    """A token of the block grammar: a stretch of text, or a whole tag.

    `type` is a terminal of templates.lark. `node` is the parsed text or tag; for a block tag it is
    the test, if there is one. `text` is a block tag's source.
    """

    type: str
    node: Node | None
    start: int
    end: int
    text: str = ""
    angled: bool = False
    name: str = ""
    """The name of an added block."""

    def closes(self, opener: "BlockToken") -> bool:
        """Whether this closer ends the block of `opener`. Any closer ends a misspelt opener's."""
        is_own = (self.type, self.name) == (f"END_{opener.type}", opener.name)
        return is_own or opener.type == "FAULTY"

    def broken(self, fault: Diagnostic | None = None) -> Broken:
        """This block tag as a `Broken` node, which keeps its test so that it is still checked."""
        return Broken(self.text, self.node, fault=fault, start=self.start, end=self.end)


class _BlockBuilder(lark.Transformer[Any, Any]):
    """Lark's callbacks, one for each rule. A block's children are: tag, body, …, body, closer."""

    def body(self, children: list[Any]) -> tuple[Any, ...]:
        return tuple([child.node if type(child) is BlockToken else child for child in children])

    def if_block(self, children: list[Any]) -> Node:
        if children[-1].type == "NO_END":
            return _withheld(children, _unclosed(children[0]))
        return If(_branches(children), **_extent(children))

    def when_block(self, children: list[Any]) -> Node:
        if children[-1].type == "NO_END":
            return _withheld(children, _unclosed(children[0]))
        first, *cases = _branches(children)
        return When(first.test, first.body, tuple(cases), **_extent(children))

    def added_block(self, children: list[Any]) -> Node:
        if children[-1].type == "NO_END":
            return _withheld(children, _unclosed(children[0]))
        return BlockTag(children[0].name, _branches(children), **_extent(children))

    def faulty_block(self, children: list[Any]) -> Node:
        closer = children[-1]
        if closer.type == "END_OTHER":
            closer.node = None  # the opener's fault is the one to report
        return _withheld(children, None)


def _extent(children: list[Any]) -> dict[str, Any]:
    return {"angled": children[0].angled, "start": children[0].start, "end": children[-1].end}


def _branches(children: list[Any]) -> tuple[Branch, ...]:
    """Pair each tag of a block with the body after it."""
    branches = []
    for index in range(0, len(children) - 1, 2):
        tag = children[index]
        end = children[index + 2].start  # of the next tag
        body = Body(children[index + 1], start=tag.end, end=end)
        branches.append(Branch(tag.node, body, angled=tag.angled, start=tag.start, end=end))
    closer = children[-1]
    if closer.node:  # the closer has a fault, which is kept as a last branch that is never taken
        nothing = Body((), start=closer.end, end=closer.end)
        branches.append(Branch(closer.node, nothing, start=closer.start, end=closer.end))
    return tuple(branches)


def _withheld(children: list[Any], fault: Diagnostic | None) -> Withheld:
    """A faulty block as a flat node that is not rendered. Its opener carries the `fault`."""
    nodes: list[Node] = [children[0].broken(fault)]
    for child in children[1:]:
        if type(child) is BlockToken:
            nodes.append(child.broken())
        else:
            nodes.extend(child)  # a body
    return Withheld(tuple(nodes), start=children[0].start, end=children[-1].end)


def _unclosed(opener: BlockToken) -> Diagnostic:
    word = opener.name or spell_keyword(opener.type)
    message = phrase("this `{word}` is never closed", word=word)
    advice = phrase("end it with `{closer}`", closer=spell_closer(word, opener.angled))
    return Diagnostic(codes.UNCLOSED_BLOCK, message, Span(opener.start, opener.end), help=advice)


def _misplaced(tag: BlockToken, after: str | None) -> Diagnostic | None:
    """The diagnostic for a tag that cannot stand here. `after` is the type of the previous tag."""
    if not (tag.type in _OPENER_OF or tag.name) or after in ("STRAY", "FAULTY"):
        return None  # its test holds its fault, or an earlier fault is the cause
    if after == "ELSE":
        message = phrase("no branch may follow `else`")
    else:
        word = TEMPLATES.spell("END_MARK") + tag.name if tag.name else spell_keyword(tag.type)
        block = tag.name or spell_keyword(_OPENER_OF[tag.type])
        message = phrase("this `{word}` belongs to no `{block}`", word=word, block=block)
    return Diagnostic(codes.INVALID_TEMPLATE, message, Span(tag.start, tag.end))


GRAMMAR = Grammar.named("templates", ("body",), _BlockBuilder())


@attrs.define(weakref_slot=False)
class _OpenBlock:
    """A block whose closer has not come yet: its opening tag, and its latest tag so far."""

    opener: BlockToken
    latest: BlockToken


class BlockParser:
    """An incremental parser of blocks. It never fails: a misplaced tag becomes a `Broken` node."""

    def __init__(self) -> None:
        self._parser = GRAMMAR.tables.parser("body")
        self._open_kinds: Counter[tuple[str, str]] = Counter()  # by opener's type and name
        self.open: list[_OpenBlock] = []
        """The blocks that are open, innermost last."""

    def add(self, token: BlockToken) -> None:
        """Take the next token."""
        if token.type in OPENERS:
            self._open(token)
        elif token.type in CLOSERS and self._awaits(token):
            # Any blocks inside the one that it closes have been left unclosed.
            while not token.closes(self.open[-1].opener):
                self._close(BlockToken("NO_END", None, token.start, token.start))
            self._close(token)
        elif token.type in BRANCHES and self.open:
            self._branch(token)
        elif token.type in BRANCHES | CLOSERS:
            self.add(
                BlockToken("TAG", token.broken(_misplaced(token, None)), token.start, token.end)
            )
            if token.type in BRANCHES:  # what follows may be meant to be hidden, so withhold it
                self._open(BlockToken("FAULTY", None, token.end, token.end))
        else:
            self._parser.feed_token(token)

    def finish(self, end: int) -> tuple[Node, ...]:
        """End any open blocks at the offset `end`, and return the top-level nodes."""
        while self.open:
            self._close(BlockToken("NO_END", None, end, end))
        nodes: tuple[Node, ...] = self._parser.feed_token(BlockToken(END, None, end, end), True)
        return nodes

    def _open(self, opener: BlockToken) -> None:
        self._parser.feed_token(opener)
        self.open.append(_OpenBlock(opener, opener))
        self._open_kinds[opener.type, opener.name] += 1

    def _awaits(self, closer: BlockToken) -> bool:
        """Whether any open block can be ended by this closer."""
        own = closer.type.removeprefix("END_"), closer.name
        return bool(self._open_kinds[own] or self._open_kinds["FAULTY", ""])

    def _close(self, closer: BlockToken) -> None:
        self._parser.feed_token(closer)
        opener = self.open.pop().opener
        self._open_kinds[opener.type, opener.name] -= 1

    def _branch(self, tag: BlockToken) -> None:
        try:
            self._parser.feed_token(tag)
        except lark.UnexpectedToken:
            tag.node = tag.broken(_misplaced(tag, self.open[-1].latest.type))
            tag.type = "STRAY"
            self._parser.feed_token(tag)
        self.open[-1].latest = tag
