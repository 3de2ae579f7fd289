"""Parsing `if` and `when` blocks by templates.lark, and going on past a misplaced tag."""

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

_HOMES = {"ELSE_IF": "IF", "ELSE": "IF", "CASE": "WHEN", "END_IF": "IF", "END_WHEN": "WHEN"}


@attrs.define(weakref_slot=False)
class BlockToken:
    """A token: text or a whole tag, with its `node`. A block tag's node is its test, if any."""

    type: str
    node: Node | None
    start: int
    end: int
    text: str = ""
    angled: bool = False
    name: str = ""
    """The name of an added block."""

    def closes(self, opener: "BlockToken") -> bool:
        is_own = (self.type, self.name) == (f"END_{opener.type}", opener.name)
        return is_own or opener.type == "FAULTY"

    def broken(self, fault: Diagnostic | None = None) -> Broken:
        """The tag as it was written. The faults in its test are still worth knowing."""
        return Broken(self.text, self.node, fault=fault, start=self.start, end=self.end)


class _BlockBuilder(lark.Transformer[Any, Any]):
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
        children[-1].node = None if children[-1].type == "END_OTHER" else children[-1].node
        return _withheld(children, None)


def _extent(children: list[Any]) -> dict[str, Any]:
    return {"angled": children[0].angled, "start": children[0].start, "end": children[-1].end}


def _branches(children: list[Any]) -> tuple[Branch, ...]:
    branches = []
    for index in range(0, len(children) - 1, 2):
        tag, end = children[index], children[index + 2].start
        body = Body(children[index + 1], start=tag.end, end=end)
        branches.append(Branch(tag.node, body, angled=tag.angled, start=tag.start, end=end))
    if (closer := children[-1]).node:  # its fault rides on a last branch, which is never taken
        nothing = Body((), start=closer.end, end=closer.end)
        branches.append(Branch(closer.node, nothing, start=closer.start, end=closer.end))
    return tuple(branches)


def _withheld(children: list[Any], fault: Diagnostic | None) -> Withheld:
    nodes: list[Node] = [children[0].broken(fault)]
    for child in children[1:]:
        nodes += [child.broken()] if type(child) is BlockToken else child
    return Withheld(tuple(nodes), start=children[0].start, end=children[-1].end)


def _unclosed(opener: BlockToken) -> Diagnostic:
    word = opener.name or spell_keyword(opener.type)
    message = phrase("this `{word}` is never closed", word=word)
    advice = phrase("end it with `{closer}`", closer=spell_closer(word, opener.angled))
    return Diagnostic(codes.UNCLOSED_BLOCK, message, Span(opener.start, opener.end), help=advice)


def _misplaced(tag: BlockToken, after: str | None) -> Diagnostic | None:
    if not (tag.type in _HOMES or tag.name) or after in ("STRAY", "FAULTY"):
        return None  # its test holds its fault, or an earlier fault is the cause
    if after == "ELSE":
        message = phrase("no branch may follow `else`")
    else:
        word = TEMPLATES.spell("END_MARK") + tag.name if tag.name else spell_keyword(tag.type)
        block = tag.name or spell_keyword(_HOMES[tag.type])
        message = phrase("this `{word}` belongs to no `{block}`", word=word, block=block)
    return Diagnostic(codes.INVALID_TEMPLATE, message, Span(tag.start, tag.end))


GRAMMAR = Grammar.named("templates", ("body",), _BlockBuilder())


class BlockParser:
    """Nests parts into blocks, and never fails: a part that the grammar refuses becomes a fault."""

    def __init__(self) -> None:
        self._parser = GRAMMAR.tables.parser("body")
        self._open_kinds: Counter[tuple[str, str]] = Counter()
        self.open: list[list[BlockToken]] = []
        """The opener and the latest tag of each block that is open, innermost last."""

    def add(self, part: BlockToken) -> None:
        if part.type in OPENERS:
            self._open(part)
        elif part.type in CLOSERS and self._awaits(part):
            while not part.closes(self.open[-1][0]):
                self._close(BlockToken("NO_END", None, part.start, part.start))
            self._close(part)
        elif part.type in BRANCHES and self.open:
            self._branch(part)
        elif part.type in BRANCHES | CLOSERS:
            self.add(BlockToken("TAG", part.broken(_misplaced(part, None)), part.start, part.end))
            if part.type in BRANCHES:
                self._open(BlockToken("FAULTY", None, part.end, part.end))
        else:
            self._parser.feed_token(part)

    def finish(self, end: int) -> tuple[Node, ...]:
        while self.open:
            self._close(BlockToken("NO_END", None, end, end))
        nodes: tuple[Node, ...] = self._parser.feed_token(BlockToken(END, None, end, end), True)
        return nodes

    def _open(self, opener: BlockToken) -> None:
        self._parser.feed_token(opener)
        self.open.append([opener, opener])
        self._open_kinds[opener.type, opener.name] += 1

    def _awaits(self, closer: BlockToken) -> bool:
        own = closer.type.removeprefix("END_"), closer.name
        return bool(self._open_kinds[own] or self._open_kinds["FAULTY", ""])

    def _close(self, closer: BlockToken) -> None:
        self._parser.feed_token(closer)
        opener, _ = self.open.pop()
        self._open_kinds[opener.type, opener.name] -= 1

    def _branch(self, tag: BlockToken) -> None:
        try:
            self._parser.feed_token(tag)
        except lark.UnexpectedToken:
            tag.type, tag.node = "STRAY", tag.broken(_misplaced(tag, self.open[-1][1].type))
            self._parser.feed_token(tag)
        self.open[-1][1] = tag
