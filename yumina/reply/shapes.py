"""Shapes: added syntax that does not start with `[name:`, and so cannot be a tag.

These are their definitions. `readers/shape.py` tries them on a reply.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import attrs

from yumina.snippets.sentences import example_of
from yumina.snippets.snippet import (
    SnippetContext,
    SnippetGrammar,
    builder_for,
    snippet_of,
    with_provided_rules,
)
from yumina.state.effects import Effect
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.grammar import Grammar
from yumina.syntax.nodes import Node
from yumina.syntax.unroll import Unrolled


@attrs.frozen
class Found:
    """What a shape's `read` returns when the text is its own.

    The text from the shape's start up to `end` is removed, and the `effects` and `diagnostics` are
    added to the reply. Any `text` stays in the story in its place. In place of effects, a shape may
    give the `node` of the directive or patch that the text stands for.
    """

    end: int
    effects: Sequence[Effect] = ()
    diagnostics: Sequence[Diagnostic] = ()
    text: str | None = attrs.field(default=None, kw_only=True)
    node: Node | None = attrs.field(default=None, kw_only=True)


@attrs.frozen
class Shape:
    """An extension for syntax that does not start with `[name:`, such as `(reward 5)`.

        def read_reward(site):
            if parsed := site.parse("amount", site.opening.end()):
                [amount], end = parsed
                return Found(end, [Add("gold", amount.value)])
            return None

        Shape("reward", "(", 'opening: "(" "reward"\\namount: NUMBER ")"', read_reward)

    Where the `grammar`'s rule `opening` matches at one of the characters `opens_with`, `read` is
    called with a `Site`. It returns `Found`, or `None` to leave the text to the rest of the
    language. With a `help`, the guide teaches the shape by its `example`, or by one from its
    grammar.
    """

    name: str
    opens_with: str
    grammar: str = attrs.field(repr=False)
    read: Callable[[Any], Found | None]
    help: str = ""
    opening: str = attrs.field(default="opening", kw_only=True)
    example: str = attrs.field(default="", kw_only=True)

    @cached_property
    def taught_as(self) -> str:
        """The example that the guide shows: `example`, or else one made from the grammar.

        That is the opening, and then each rule that no other uses, in the order written.
        """
        if self.example:
            return self.example
        rules = grammar_of(self.grammar).starts
        # The name of an unused rule occurs only once, where it is defined.
        unused = (
            rule
            for rule in rules
            if len(re.findall(rf"(?<![\w\"]){rule}\b(?!\")", self.grammar)) == 1
        )
        parts = dict.fromkeys([self.opening, *unused])
        return example_of(snippet_of(f"{self.grammar}\nstart: {' '.join(parts)}", SnippetContext()))

    @cached_property
    def opening_source(self) -> str:
        """The rule `opening`, as the source of a regex."""
        return Unrolled(grammar_of(self.grammar), self.opening, lambda path: path).first.source

    @cached_property
    def opening_pattern(self) -> re.Pattern[str]:
        """The rule `opening`, as a compiled regex."""
        return re.compile(self.opening_source)


@lru_cache(maxsize=256)
def grammar_of(source: str) -> Grammar:
    """The parser for a shape's grammar. `Site.parse` may ask for any rule, so each is a start."""
    rules = tuple(re.findall(r"(?m)^\s*[?!]?([a-z][a-z0-9_]*)(?:\.\d+)?\s*:", source))
    return SnippetGrammar(with_provided_rules(source), rules, builder_for(source))
