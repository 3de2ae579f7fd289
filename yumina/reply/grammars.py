"""The grammars and patterns of replies, from the folder `grammars/`. Each loads on first use."""

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from yumina.reply.builders import DirectiveBuilder, PatchBuilder
from yumina.snippets.literals import ValueBuilder
from yumina.snippets.snippet import SnippetContext
from yumina.syntax.grammar import Grammar
from yumina.syntax.terminals import NEVER, Terminals, word_list

VALUES = Grammar.named("values", ("container",), ValueBuilder())
OBJECTS = Grammar.named("objects", ("value",), PatchBuilder())
PATCH = Grammar.named("patch", ("block", "object", "call"), PatchBuilder())

BRACKETS = Terminals("patterns/brackets")
MARKS = Terminals("patterns/marks")
PATCHES = Terminals("patterns/patches")
RESIDUE = Terminals("patterns/residue")

HEADS = ("HEAD", "LATER_HEAD")
"""The terminals for a head, which is a clause's path and colon."""
TEXTS = frozenset({"TEXT", "MORE_TEXT"})
"""The terminals for an operand with no quotes."""
OWN = "OWN_OPERATION"
"""The word of an operation with its own grammar. The reader stretches it over the operand."""
OPERATORS = frozenset({"OPERATION", "SIGN", OWN})
ALIAS = "AS_"
"""The prefix of the terminals for other spellings of an operation: AS_ADD stands for `add`."""


class Words(NamedTuple):
    """The words and added signs of a language's operations.

    The operations in `own` have grammars of their own for their operands, and those in `plain` do
    not.
    """

    plain: tuple[str, ...]
    own: tuple[str, ...]
    signs: tuple[str, ...]


class DirectiveSyntax:
    """The grammar of directives with a language's operations, and regexes derived from it.

    It is drift.lark if it `drifts`, and else directives.lark. `placeholders` replaces the words
    that drift.lark skips before a path, such as `variable`.
    """

    def __init__(
        self, words: Words, drifts: bool, placeholders: tuple[str, ...] | None = None
    ) -> None:
        appendix = f"\n%extend OPERATION_WORD: {word_list(words.plain)}\n"
        if words.signs:
            appendix += f"%extend SIGN_MARK: {word_list(words.signs)}\n"
        if words.own:
            appendix += f"%extend _action: {OWN}\n{OWN}.4: {word_list(words.own)} WORD_END\n"
        if placeholders is not None:
            spelt = word_list(placeholders) if placeholders else f"/{NEVER}./"
            appendix += f"%override PLACEHOLDER_WORD: {spelt}\n"
        name = "drift" if drifts else "directives"
        rules = ("directive", "first_action")
        self.grammar = Grammar.named(name, rules, DirectiveBuilder(), appendix)
        self.terminals = self.grammar.terminals
        self.drifts = drifts

    @cached_property
    def left(self) -> str:
        """The bracket that opens a directive."""
        return self.terminals.spell("_LEFT")

    @cached_property
    def right(self) -> str:
        """The bracket that closes a directive."""
        return self.terminals.spell("_RIGHT")

    @cached_property
    def drifted(self) -> frozenset[str]:
        """The terminals that only drift.lark has."""
        return frozenset(n for n in self.grammar.patterns if n.startswith((ALIAS, "LOOSE_")))

    @cached_property
    def opening(self) -> re.Pattern[str]:
        """A bracket as far as the end of its head, which is group 1."""
        return self._head("HEAD", re.escape(self.left))

    @cached_property
    def standard_opening(self) -> re.Pattern[str]:
        """As `opening`, but only with a head in the documented form."""
        return self._head("STANDARD_HEAD", re.escape(self.left))

    @cached_property
    def later_head(self) -> re.Pattern[str]:
        """The head of a clause that follows a separator, as group 1."""
        return self._head("LATER_HEAD")

    @cached_property
    def after_operand(self) -> SnippetContext:
        """The context of an operand with its own grammar: a separator or `]` must follow."""
        ends = "|".join(self.terminals.defined[name].pattern for name in ("_RIGHT", "SEPARATOR"))
        return SnippetContext(ends.replace("/", r"\/"), self.right, is_operand=True)

    @cached_property
    def head_end(self) -> re.Pattern[str]:
        """The colon that ends a head or, in drift, a bar."""
        if self.drifts:
            return self.terminals.any_of("COLON", "BAR")
        return self.terminals.any_of("COLON")

    @cached_property
    def container_start(self) -> re.Pattern[str]:
        """An action that holds a container, as far as its bracket. Group 1 is the operation."""
        operation, skip = self.grammar.patterns["OPERATION"], self.grammar.skip
        return re.compile(f"{skip}({operation})?{skip}{BRACKETS.CONTAINER_START.pattern}")

    @cached_property
    def write(self) -> re.Pattern[str]:
        """What follows a variable's name in text that looks like a write to it, for the lint."""
        writes = BRACKETS.defined["WRITE"].pattern
        for name, pattern in self.grammar.patterns.items():
            if name in ("OPERATION", OWN):
                writes += f"|{pattern}"
        return re.compile(f"{BRACKETS.defined['GAP'].pattern}(?:{writes})")

    def _head(self, terminal: str, before: str = "") -> re.Pattern[str]:
        head = self.terminals.defined[terminal].pattern
        return re.compile(f"{before}{self.grammar.skip}({head})")


directive_syntax = lru_cache(maxsize=32)(DirectiveSyntax)
