"""Shapes: syntax that does not start with `[name:`, and so cannot be a tag."""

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
    """A shape's verdict: remove the text up to `end`, and add these.

    Any `text` stays in the story in its place. In place of effects it may give the `node` of the
    directive or patch that the text stands for.
    """

    end: int
    effects: Sequence[Effect] = ()
    diagnostics: Sequence[Diagnostic] = ()
    text: str | None = attrs.field(default=None, kw_only=True)
    node: Node | None = attrs.field(default=None, kw_only=True)


@attrs.frozen
class Shape:
    """Where the rule `opening` matches at one of the characters `opens_with`, `read` decides.

    It is given a `Site`, and returns `Found`, or `None` to leave the text to the rest of the
    language. With a `help`, the guide teaches it by its `example`, or by one from its grammar.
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
        """The opening, and then each rule that no other uses, in the order written."""
        if self.example:
            return self.example
        rules = grammar_of(self.grammar).starts
        unused = (
            r for r in rules if len(re.findall(rf"(?<![\w\"]){r}\b(?!\")", self.grammar)) == 1
        )
        parts = dict.fromkeys([self.opening, *unused])
        return example_of(snippet_of(f"{self.grammar}\nstart: {' '.join(parts)}", SnippetContext()))

    @cached_property
    def opening_source(self) -> str:
        """The rule `opening` as a regex."""
        return Unrolled(grammar_of(self.grammar), self.opening, lambda route: route).first.source

    @cached_property
    def opening_pattern(self) -> re.Pattern[str]:
        return re.compile(self.opening_source)


@lru_cache(maxsize=256)
def grammar_of(source: str) -> Grammar:
    """Any rule of a shape's grammar may be asked for, so each is a start rule."""
    rules = tuple(re.findall(r"(?m)^\s*[?!]?([a-z][a-z0-9_]*)(?:\.\d+)?\s*:", source))
    return SnippetGrammar(with_provided_rules(source), rules, builder_for(source))
