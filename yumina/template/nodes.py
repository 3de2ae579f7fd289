"""The nodes of a template's syntax tree. Those of its expressions are in expression_nodes.py.

`to_source` prints a node as template text. `angled` says that a tag was written `<<so>>`.
"""

import attrs

from yumina.snippets.literals import Literal, spell_token
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.nodes import Node
from yumina.syntax.spans import Span
from yumina.template.lexer import (
    DELIMITER_LENGTH,
    TEMPLATES,
    enclose,
    keyword_of,
    spell_call,
    spell_closer,
    spell_tag,
)


def _tag(kind: str, inside: Node | None, angled: bool) -> str:
    return spell_tag(kind, "" if inside is None else inside.to_source(), angled)


@attrs.frozen(weakref_slot=False)
class Text(Node):
    """Literal text between tags."""

    text: str

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class Body(Node):
    """A sequence of text and tags: a whole template, a branch's content or a macro's argument.

    `nodes` are its parts in order. `start` and `end` are its offsets in the source.
    """

    nodes: tuple[Node, ...]

    def to_source(self) -> str:
        """The template text that these nodes spell."""
        return "".join(node.to_source() for node in self.nodes)


@attrs.frozen(weakref_slot=False)
class Broken(Node):
    """Source `text` that does not parse, with the `fault` that says why.

    A broken tag is rendered as written, unless it holds a block or a comment. A broken test drops
    its branch and all later ones. For a block tag that is in no block, `test` keeps the tag's
    parsed test, so that it can be checked.
    """

    text: str
    test: Node | None = attrs.field(default=None, eq=False, repr=False)
    fault: Diagnostic | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class Withheld(Node):
    """A block that is never closed, or whose opener is misspelt. None of it is rendered."""

    nodes: tuple[Node, ...]

    def to_source(self) -> str:
        return "".join(node.to_source() for node in self.nodes)


@attrs.frozen(weakref_slot=False)
class Comment(Node):
    """`{{// text}}`, which renders as nothing."""

    text: str

    def to_source(self) -> str:
        return spell_call(TEMPLATES.spell("COMMENT_MARK") + self.text)


@attrs.frozen(weakref_slot=False)
class Reference(Node):
    """A tag that holds only a name or a path: `{{name}}` or `{{a.path}}`.

    A name may have hyphens, so `{{hp-10}}` is a reference too. `as_expression` is then its other
    reading, for when no variable has that name. `written` is the whole tag's source.
    """

    name: str
    as_expression: Node | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)
    written: str = attrs.field(default="", kw_only=True, eq=False, repr=False)

    @property
    def name_span(self) -> Span:
        start = self.start + max(self.written.find(self.name), 0)
        return Span(start, start + len(self.name))

    def to_source(self) -> str:
        is_unchanged = self.written[DELIMITER_LENGTH:-DELIMITER_LENGTH].strip() == self.name
        return self.written if is_unchanged else enclose(self.name)


@attrs.frozen(weakref_slot=False)
class MacroCall(Node):
    """A macro with arguments: `{{name::argument::argument}}`."""

    name: str
    arguments: tuple[Body, ...]
    name_start: int = attrs.field(default=0, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        return spell_call(self.name, *(argument.to_source() for argument in self.arguments))


@attrs.frozen(weakref_slot=False)
class Output(Node):
    """A tag that prints an expression: `{{expr hp * 2}}`, or with no keyword `{{hp * 2}}`."""

    expression: Node
    has_keyword: bool = True
    angled: bool = attrs.field(default=False, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        if self.has_keyword:
            return _tag("EXPR", self.expression, self.angled)
        text = self.expression.to_source()
        # Without parentheses, these would be read back as a reference or a block tag.
        reads_otherwise = TEMPLATES.REFERENCE.fullmatch(text) or keyword_of(text.lower())
        return enclose(f"({text})" if reads_otherwise else text)


@attrs.frozen(weakref_slot=False)
class Branch(Node):
    """One arm of a block: a tag such as `else if` or `case`, and its body. `else` has no test."""

    test: Node | None
    body: Body
    angled: bool = attrs.field(default=False, kw_only=True, eq=False, repr=False)

    def source_after(self, kind: str) -> str:
        """The branch's source, with a tag of this `kind` if it has a test."""
        if isinstance(self.test, Broken) and self.test.span == Span(self.start, self.body.start):
            return self.test.text + self.body.to_source()  # the whole tag is at fault
        tag = _tag("ELSE" if self.test is None else kind, self.test, self.angled)
        return tag + self.body.to_source()

    def to_source(self) -> str:
        return self.source_after("CASE")


@attrs.frozen(weakref_slot=False)
class If(Node):
    """An `{{if …}}…{{else if …}}…{{else}}…{{/if}}` block."""

    branches: tuple[Branch, ...]
    angled: bool = attrs.field(default=False, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        first, *rest = self.branches
        inside = first.source_after("IF") + "".join(b.source_after("ELSE_IF") for b in rest)
        return inside + _tag("END_IF", None, self.angled)


@attrs.frozen(weakref_slot=False)
class When(Node):
    """A `{{when subject}}{{case …}}…{{else}}…{{/when}}` block. The subject may be left out.

    `preamble` is what stands before the first `case`. It is never rendered.
    """

    subject: Node | None
    preamble: Body
    branches: tuple[Branch, ...]
    angled: bool = attrs.field(default=False, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        inside = self.preamble.to_source() + "".join(b.to_source() for b in self.branches)
        opener = _tag("WHEN", self.subject, self.angled)
        return opener + inside + _tag("END_WHEN", None, self.angled)


@attrs.frozen(weakref_slot=False)
class BlockHead(Node):
    """The arguments in the opening tag of a `BlockTag`. `gaps` is the text around them."""

    arguments: tuple[Node, ...]
    gaps: tuple[str, ...] = attrs.field(kw_only=True, eq=False, repr=False)

    @property
    def locals(self) -> list[str]:
        """The names that the head binds for the block's body, as `as item` does."""
        named = (each for each in self.arguments if isinstance(each, Literal))
        return [str(each.value) for each in named if each.terminal == "LOCAL"]

    def to_source(self) -> str:
        texts = (
            spell_token(each.terminal, each.value)
            if isinstance(each, Literal)
            else each.to_source()
            for each in self.arguments
        )
        return "".join(gap + text for gap, text in zip(self.gaps, [*texts, ""], strict=True))


@attrs.frozen(weakref_slot=False)
class BlockTag(Node):
    """A block that a `Language` adds. Its first branch has a `BlockHead` for a test."""

    name: str
    branches: tuple[Branch, ...]
    angled: bool = attrs.field(default=False, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        first, *rest = self.branches
        head = f"{self.name} {first.test.to_source().strip() if first.test else ''}".strip()
        others = "".join(branch.to_source() for branch in rest)
        closer = spell_closer(self.name, self.angled)
        return enclose(head, self.angled) + first.body.to_source() + others + closer
