"""Building a template's syntax tree from its paired tags. It never fails: faults are nodes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import attrs

from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_deep, too_long
from yumina.syntax.nodes import Node
from yumina.syntax.phrases import phrase
from yumina.syntax.spans import Span
from yumina.template.blocks import BLOCK_TAGS, Block, pair_blocks
from yumina.template.expression_nodes import Lookup
from yumina.template.expression_parser import parse_expression
from yumina.template.nodes import (
    Body,
    Branch,
    Broken,
    Comment,
    If,
    MacroCall,
    Output,
    Reference,
    Text,
    When,
)
from yumina.template.scanner import TEMPLATES, RawTag, scan
from yumina.template.typos import mark_typos, unclosed_tag


def parse_template(source: str) -> Body:
    """The syntax tree of any text, before a dialect or a language has judged it."""
    if len(source) > limits.TEXT_LENGTH:
        raise YuminaError([too_long()])
    return _Parser(source).whole(scan(source), 0, len(source), 0)


class _Parser:
    def __init__(self, source: str) -> None:
        self._source = source

    def whole(self, tags: Sequence[RawTag], start: int, end: int, depth: int) -> Body:
        """A body in which blocks have yet to be paired."""
        mark_typos(self._source, tags, end)
        blocks, misplaced = pair_blocks(tags) if tags else ({}, {})
        return _Siblings(self, self._source, tags, blocks, misplaced).body(
            0, len(tags), start, end, depth
        )

    def broken(self, start: int, end: int, fault: Diagnostic | None) -> Broken:
        return Broken(self._source[start:end], fault=fault, start=start, end=end)

    def tag(self, tag: RawTag, depth: int) -> Node:
        start, end = tag.start, tag.end
        if not end:
            return self.broken(start, start + 2, unclosed_tag(self._source, tag, len(self._source)))
        if tag.kind == "comment":
            return Comment(self._source[tag.inside : end - 2], start=start, end=end)
        if depth >= limits.NESTING and (tag.children or tag.kind == "call"):
            return self.broken(start, end, too_deep(Span(start, tag.inside)))
        if tag.kind == "call":
            name, arguments = self._source[slice(*tag.word)], tuple(self._arguments(tag, depth + 1))
            return MacroCall(name, arguments, name_start=tag.word[0], start=start, end=end)
        if tag.kind in ("set", "command"):
            message = phrase(
                "a template cannot change anything, so it has no `{word}`", word=tag.kind
            )
            return self.broken(start, end, Diagnostic("unsupported-tag", message, Span(*tag.word)))
        if tag.kind == "plain" and (reference := self._reference(tag)):
            return reference
        expression = self.expression(tag, depth)
        if isinstance(expression, Broken):
            fault = expression.fault
            if fault and TEMPLATES.ONE_COLON_CALL.match(self._source, start):
                fault = attrs.evolve(
                    fault,
                    help=phrase(
                        "a macro's arguments follow `::`, as in `{tag}`", tag="{{roll::1d6}}"
                    ),
                )
            return self.broken(start, end, fault)
        return Output(expression, tag.kind == "expr", angled=tag.angled, start=start, end=end)

    def _arguments(self, tag: RawTag, depth: int) -> Iterator[Body]:
        children, index = tag.children, 0
        for before, end in pairwise([tag.inside - 2, *tag.separators, tag.end - 2]):
            first = index
            while index < len(children) and children[index].start < end:
                index += 1
            yield self.whole(children[first:index], before + 2, end, depth)

    def _reference(self, tag: RawTag) -> Reference | None:
        written = self._source[tag.start : tag.end]
        name = written[2:-2].strip()
        if not TEMPLATES.REFERENCE.fullmatch(name):
            return None
        expression: Node | None = None
        if "-" in name or name[0].isdecimal() or name.lower() in ("true", "false", "null"):
            expression = self.expression(tag, 0)
            expression = None if isinstance(expression, Broken | Lookup) else expression
        return Reference(
            name, as_expression=expression, written=written, start=tag.start, end=tag.end
        )

    def expression(self, tag: RawTag, depth: int, rule: str = "expression") -> Node:
        embedded = {
            child.start: self.tag(child, depth + 1)
            for child in tag.children
            if child.end and child.kind in ("plain", "call", "expr")
        }
        inside, whole = Span(tag.inside, tag.end - 2), Span(tag.start, tag.end)
        return parse_expression(self._source, inside, whole, embedded, rule, tag.kind in BLOCK_TAGS)


class _Siblings:
    """The tags of one level, with their blocks paired."""

    def __init__(
        self,
        parser: _Parser,
        source: str,
        tags: Sequence[RawTag],
        blocks: dict[int, Block],
        misplaced: dict[int, Diagnostic],
    ) -> None:
        self._parser, self._source = parser, source
        self._tags, self._blocks, self._misplaced = tags, blocks, misplaced

    def body(self, index: int, stop: int, start: int, end: int, depth: int) -> Body:
        nodes: list[Node] = []
        position = start
        while index < stop:
            tag = self._tags[index]
            if tag.start > position:
                nodes.append(
                    Text(self._source[position : tag.start], start=position, end=tag.start)
                )
            if index in self._blocks:
                nodes.append(self._block(self._blocks[index], depth))
                index = self._blocks[index][-1]
            elif tag.end and tag.kind in BLOCK_TAGS:
                nodes.append(self._unpaired(tag, self._misplaced.get(index), depth))
            else:
                nodes.append(self._parser.tag(tag, depth))
            position = nodes[-1].end
            index += 1
        if end > position:
            nodes.append(Text(self._source[position:end], start=position, end=end))
        return Body(tuple(nodes), start=start, end=end)

    def _unpaired(self, tag: RawTag, fault: Diagnostic | None, depth: int) -> Broken:
        """A block tag that stays as written. The faults in its test are still worth knowing."""
        has_test = tag.typo or tag.kind in ("if", "else if", "when")
        test = self._test(tag, depth, "expression") if has_test else None
        return Broken(
            self._source[tag.start : tag.end], test, fault=fault, start=tag.start, end=tag.end
        )

    def _block(self, block: Block, depth: int) -> Node:
        opener, closer = self._tags[block[0]], self._tags[block[-1]]
        start, end = opener.start, closer.end
        if depth >= limits.NESTING:
            return self._parser.broken(start, end, too_deep(Span(start, opener.end)))
        has_subject = opener.kind == "when" and not self._is_bare(opener)
        branches = []
        for index, following in pairwise(block):
            tag = self._tags[index]
            body = self.body(index + 1, following, tag.end, self._tags[following].start, depth + 1)
            test = self._test(
                tag, depth, "case" if has_subject and tag.kind == "case" else "expression"
            )
            branches.append(Branch(test, body, angled=tag.angled, start=tag.start, end=body.end))
        if closer.typo or not self._is_bare(closer):
            branches.append(self._faulty_closer(closer))
        if opener.kind == "if":
            return If(tuple(branches), angled=opener.angled, start=start, end=end)
        first, *cases = branches
        return When(
            first.test, first.body, tuple(cases), angled=opener.angled, start=start, end=end
        )

    def _is_bare(self, tag: RawTag) -> bool:
        return not self._source[tag.inside : tag.end - 2].strip()

    def _test(self, tag: RawTag, depth: int, rule: str) -> Node | None:
        if tag.typo is not None:
            return self._parser.broken(tag.inside, tag.end, tag.typo)
        if tag.kind in ("else", "when") and self._is_bare(tag):
            return None
        if tag.kind == "else":
            return self._extra_words(tag, phrase("for another condition, write `else if`"))
        return self._parser.expression(tag, depth, rule)

    def _extra_words(self, tag: RawTag, advice: str | None = None) -> Broken:
        inside = self._source[tag.inside : tag.end - 2]
        start, end = tag.end - 2 - len(inside.lstrip()), tag.inside + len(inside.rstrip())
        message = phrase("nothing may follow `{word}`", word=tag.kind)
        fault = Diagnostic("invalid-template", message, Span(start, end), help=advice)
        return self._parser.broken(start, end, fault)

    def _faulty_closer(self, closer: RawTag) -> Branch:
        """It still closes its block. The fault rides on a last branch that is never taken."""
        start, end = closer.start, closer.end
        fault = self._test(closer, 0, "") if closer.typo else self._extra_words(closer)
        return Branch(fault, Body((), start=end, end=end), start=start, end=end)
