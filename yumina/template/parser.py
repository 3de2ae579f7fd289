"""Building a template's syntax tree from the lexer's tags.

Any text within the size limit parses: a fault becomes a `Broken` or a `Withheld` node. Nesting
blocks is left to blocks.py, and expressions to expression_parser.py.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import attrs

from yumina.snippets.faults import explain
from yumina.snippets.literals import flatten
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_deep, too_long
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import Node
from yumina.syntax.spans import Span
from yumina.template.blocks import BlockParser, BlockToken
from yumina.template.expression_nodes import Arithmetic, Binary, Conditional, Logic, Lookup, Not
from yumina.template.expression_parser import GRAMMAR as EXPRESSIONS
from yumina.template.expression_parser import grammar_with, parse_expression, read_expression
from yumina.template.lexer import DELIMITER_LENGTH, PATTERNS, TEMPLATES, RawTag, scan, spell_call
from yumina.template.nodes import (
    BlockHead,
    Body,
    Broken,
    Comment,
    MacroCall,
    Output,
    Reference,
    Text,
    Withheld,
)
from yumina.template.standard import table_of
from yumina.template.table import HasTemplateTable, TemplateTable
from yumina.template.typos import BLOCK_TAGS, CLOSERS, OPENERS, mark_typos, unclosed_tag

_VALUE_EXPRESSIONS = (Arithmetic, Binary, Conditional, Logic, Not)


def parse_template(source: str, *, language: HasTemplateTable | None = None) -> Body:
    """Parse `source` and return its syntax tree, with no name looked up and no dialect checked.

        tree = parse_template("Hello, {{user}}.")
        [type(node).__name__ for node in tree.nodes]  # ["Text", "Reference", "Text"]

    `language` is a `Language` with the host's own blocks and operators. Faults become nodes of the
    tree. Only a source over the size limit raises `YuminaError`.
    """
    return parse_with(source, table_of(language))


def parse_with(source: str, table: TemplateTable) -> Body:
    """Parse as `parse_template` does, given a language's table."""
    if len(source) > limits.TEXT_LENGTH:
        raise YuminaError([too_long()])
    return _Parser(source, table).body(scan(source, table.blocks), 0, len(source), 0)


class _Parser:
    """The parser of one source. In its methods, `depth` counts the enclosing tags and blocks."""

    def __init__(self, source: str, table: TemplateTable) -> None:
        self._source = source
        self._blocks = table.blocks
        self._grammar = grammar_with(table.operators) if table.operators else EXPRESSIONS

    def body(self, tags: list[RawTag], start: int, end: int, depth: int) -> Body:
        """Parse the source from `start` to `end`, given the outermost `tags` in that range."""
        blocks = BlockParser()
        position = start
        remaining = iter(mark_typos(self._source, tags, start, end, self._is_value))
        for tag in remaining:
            if tag.start > position:
                blocks.add(self._text(position, tag.start))
            level = depth + len(blocks.open)
            if tag.kind in OPENERS and level >= limits.NESTING:
                part = self._too_deep(tag, remaining, end)
            elif tag.kind == "STRAY" and not blocks.open:
                part = self._outside_any_block(tag, level)
            elif tag.kind in BLOCK_TAGS:
                has_subject = bool(blocks.open) and _has_subject(blocks.open[-1].opener)
                test = self._test(tag, level, has_subject)
                name = tag.block_name(self._source)
                text = self._written(tag)
                part = BlockToken(tag.kind, test, tag.start, tag.end, text, tag.angled, name)
            else:
                node = self._tag(tag, level)
                part = BlockToken("TAG", node, node.start, node.end)
            blocks.add(part)
            position = part.end
        if end > position:
            blocks.add(self._text(position, end))
        return Body(blocks.finish(end), start=start, end=end)

    def _head(self, tag: RawTag) -> Node:
        """Parse the opening tag of a `Language`'s block, by that block's own grammar."""
        source, start, end = self._source, tag.inside, tag.end - DELIMITER_LENGTH
        snippet = self._blocks[tag.block_name(source)].snippet
        embed = partial(read_expression, self._grammar)
        try:
            tree, _, tokens = snippet.read_tokens(source, start, end, embed, to_limit=True)
        except SyntaxFault as fault:
            # The fault is either in the head's own syntax, or in an expression inside the head.
            is_own = fault.expected <= snippet.grammar.patterns.keys()
            grammar = snippet.grammar if is_own else self._grammar
            return self._broken(start, end, explain(fault, grammar, codes.INVALID_TEMPLATE))
        arguments = flatten(tree)
        # An expression's token includes any parentheses around it, which its node may not.
        extents = {id(token.node): token for token in tokens if hasattr(token, "node")}
        gaps = []
        position = start
        for argument in arguments:
            place = extents.get(id(argument), argument)
            gaps.append(source[position : max(place.start, position)])
            position = max(place.end, position)
        return BlockHead(tuple(arguments), gaps=(*gaps, source[position:end]), start=start, end=end)

    def _text(self, start: int, end: int) -> BlockToken:
        return BlockToken("TEXT", Text(self._source[start:end], start=start, end=end), start, end)

    def _written(self, tag: RawTag) -> str:
        return self._source[tag.start : tag.end]

    def _broken(self, start: int, end: int, fault: Diagnostic | None) -> Broken:
        return Broken(self._source[start:end], fault=fault, start=start, end=end)

    def _too_deep(self, opener: RawTag, remaining: Iterator[RawTag], end: int) -> BlockToken:
        """Skip a block that is nested too deeply, up to its closer, as one broken tag."""
        unclosed = 1
        for tag in remaining:
            if tag.kind in OPENERS:
                unclosed += 1
            elif tag.kind in CLOSERS:
                unclosed -= 1
            if not unclosed:
                end = tag.end
                break
        node = self._broken(opener.start, end, too_deep(Span(opener.start, opener.end)))
        return BlockToken("TAG", node, node.start, node.end)

    def _outside_any_block(self, tag: RawTag, depth: int) -> BlockToken:
        """A look-alike of `else` that is in no block is read as ordinary text or a plain tag."""
        if not TEMPLATES.BRACES.match(self._source, tag.start):
            return self._text(tag.start, tag.end)
        tag.kind = "PLAIN" if tag.inside == tag.start + DELIMITER_LENGTH else "CALL"
        tag.typo = None
        return BlockToken("TAG", self._tag(tag, depth), tag.start, tag.end)

    def _is_value(self, tag: RawTag) -> bool:
        """Whether a tag makes sense as a name or an expression, so that it need not be a typo."""
        if self._reference(tag):
            return True
        return not tag.children and isinstance(self._expression(tag, 0), _VALUE_EXPRESSIONS)

    def _tag(self, tag: RawTag, depth: int) -> Node:
        """The node of a tag that is not a block tag."""
        source, start, end = self._source, tag.start, tag.end
        if not end:
            return self._broken(
                start, start + DELIMITER_LENGTH, unclosed_tag(source, tag, len(source))
            )
        if tag.typo:
            return self._broken(start, end, tag.typo)
        if tag.kind == "COMMENT":
            return Comment(source[tag.inside : end - DELIMITER_LENGTH], start=start, end=end)
        if depth >= limits.NESTING and (tag.children or tag.kind == "CALL"):
            return self._broken(start, end, too_deep(Span(start, tag.inside)))
        if tag.kind == "CALL":
            return self._macro_call(tag, depth)
        if tag.kind == "UNSUPPORTED":
            word = tag.word(source)
            message = phrase(
                "a template cannot change anything, so it has no `{word}`",
                word=source[slice(*word)],
            )
            return self._broken(start, end, Diagnostic(codes.UNSUPPORTED_TAG, message, Span(*word)))
        if tag.kind == "PLAIN" and (reference := self._reference(tag)):
            return reference
        expression = self._expression(tag, depth)
        if not isinstance(expression, Broken):
            return Output(expression, tag.kind == "EXPR", angled=tag.angled, start=start, end=end)
        fault = expression.fault
        if fault and PATTERNS.ONE_COLON_CALL.match(source, start):
            advice = phrase(
                "a macro's arguments follow `::`, as in `{tag}`", tag=spell_call("roll", "1d6")
            )
            fault = attrs.evolve(fault, help=advice)
        return self._broken(start, end, fault)

    def _macro_call(self, tag: RawTag, depth: int) -> MacroCall | Withheld:
        name_start, name_end = tag.word(self._source)
        name = self._source[name_start:name_end]
        arguments = tuple(self._arguments(tag, depth + 1))
        call = MacroCall(name, arguments, name_start=name_start, start=tag.start, end=tag.end)
        # A block that `::` has cut in two would show its second half as an argument.
        for body in arguments[:-1]:
            if body.nodes and type(body.nodes[-1]) is Withheld:
                return Withheld((call,), start=tag.start, end=tag.end)
        return call

    def _arguments(self, tag: RawTag, depth: int) -> Iterator[Body]:
        """Parse each stretch between a call's `::`, with the nested tags that lie in it."""
        children = tag.children
        index = 0
        for separator, end in pairwise(
            [tag.inside - DELIMITER_LENGTH, *tag.separators, tag.end - DELIMITER_LENGTH]
        ):
            first = index
            while index < len(children) and children[index].start < end:
                index += 1
            yield self.body(children[first:index], separator + DELIMITER_LENGTH, end, depth)

    def _reference(self, tag: RawTag) -> Reference | None:
        """The tag as a `Reference`, if it holds only a name or a path."""
        written = self._written(tag)
        name = written[DELIMITER_LENGTH:-DELIMITER_LENGTH].strip()
        if not TEMPLATES.REFERENCE.fullmatch(name):
            return None
        expression: Node | None = None
        # `hp-10`, `5` and `true` are valid both as names and as expressions.
        if "-" in name or name[0].isdecimal() or EXPRESSIONS.terminals.CONSTANT.fullmatch(name):
            expression = self._expression(tag, 0)
            if isinstance(expression, Broken | Lookup):
                expression = None
        return Reference(
            name, as_expression=expression, written=written, start=tag.start, end=tag.end
        )

    def _expression(self, tag: RawTag, depth: int, rule: str = "expression") -> Node:
        """Parse a tag's content by a `rule` of expressions.lark. Nested tags are operands."""
        embedded = {
            child.start: self._tag(child, depth + 1)
            for child in tag.children
            if child.end and child.kind in ("PLAIN", "CALL", "EXPR")
        }
        inside, whole = Span(tag.inside, tag.end - DELIMITER_LENGTH), Span(tag.start, tag.end)
        return parse_expression(
            self._grammar, self._source, inside, whole, embedded, rule, tag.kind in BLOCK_TAGS
        )

    def _test(self, tag: RawTag, depth: int, has_subject: bool) -> Node | None:
        """What a block tag holds: a test, a subject, nothing, or a fault."""
        if tag.typo is not None:
            return self._broken(tag.start, tag.end, tag.typo)
        if tag.kind == "BLOCK":
            return self._head(tag)
        inside = self._source[tag.inside : tag.end - DELIMITER_LENGTH]
        takes_nothing = tag.kind == "ELSE" or tag.kind in CLOSERS
        if (takes_nothing or tag.kind == "WHEN") and not inside.strip():
            return None
        if not takes_nothing:
            rule = "case" if has_subject and tag.kind == "CASE" else "expression"
            return self._expression(tag, depth, rule)
        start = tag.inside + len(inside) - len(inside.lstrip())
        span = Span(start, start + len(inside.strip()))
        message = phrase(
            "nothing may follow `{word}`", word=self._source[slice(*tag.word(self._source))]
        )
        advice = phrase("for another condition, write `else if`") if tag.kind == "ELSE" else None
        fault = Diagnostic(codes.INVALID_TEMPLATE, message, span, help=advice)
        return self._broken(span.start, span.end, fault)


def _has_subject(opener: BlockToken) -> bool:
    """Whether a block's `case`s are compared with a subject, as in `{{when mood}}`."""
    return opener.type not in ("IF", "BLOCK") and opener.node is not None
