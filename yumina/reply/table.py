"""The reply half of a `Language`: its words, and the parsers built for them."""

import re
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Protocol

import attrs

from yumina.reply.builders import OPERATORS, ActionBuilder
from yumina.reply.operations import Operation
from yumina.reply.tags import Tag
from yumina.syntax.grammar import Grammar, Terminals, word_list
from yumina.syntax.unroll import Shortcut

if TYPE_CHECKING:
    from yumina.reply.shapes import Shape

REASONING_TAGS = (
    "think",
    "thinking",
    "reasoning",
    "reflection",
    "fiction-mode",
    "inner-thought",
    "brainstorming",
    "rationale",
)
OTHER_ANGLE_TAGS = {
    "game-state": "echo",
    "game-note": "echo",
    "state-reminder": "echo",
    "last-turn-changes": "echo",
    "updatevariable": "wrapper",
    "jsonpatch": "patch",
    "json_patch": "patch",
    "analysis": "analysis",
}
_RULES = ("opening", "head", "literal_action", "text_action", "more_text", "item_action")
_HELPER_RULES = ("operator", "landmark")


class DirectiveSyntax:
    """The directive grammar for one set of operation words."""

    def __init__(self, words: tuple[str, ...]) -> None:
        appendix = word_list("OPERATION_WORD", words)
        self.grammar = Grammar.named(
            "directives", _RULES + _HELPER_RULES, ActionBuilder(), appendix
        )
        self.terminals = Terminals(self.grammar)

    @cached_property
    def opening(self) -> Shortcut:
        return Shortcut(self.grammar, "opening")

    @cached_property
    def next_opening(self) -> re.Pattern[str]:
        return re.compile(rf"(?=\[){self.opening.source}")

    @cached_property
    def head(self) -> Shortcut:
        return Shortcut(self.grammar, "head")

    @cached_property
    def any_operator(self) -> re.Pattern[str]:
        return re.compile("|".join(self.grammar.patterns[name] for name in OPERATORS))

    @cached_property
    def operator(self) -> re.Pattern[str]:
        return re.compile(f"{self.grammar.skip}({self.any_operator.pattern}){self.grammar.skip}")


_directive_syntax = lru_cache(maxsize=32)(DirectiveSyntax)


@attrs.frozen(slots=False, eq=False)
class ReplyTable:
    operations: tuple[Operation, ...]
    tags: tuple[Tag, ...]
    reasoning_tags: tuple[str, ...]
    shapes: tuple["Shape", ...]

    @cached_property
    def syntax(self) -> DirectiveSyntax:
        return _directive_syntax(tuple(operation.word for operation in self.operations))

    @cached_property
    def by_operator(self) -> dict[str, Operation]:
        """Operations by their lower-case words and their signs."""
        return {key: o for o in self.operations for key in (o.word.lower(), *o.signs)}

    @cached_property
    def tags_by_name(self) -> dict[str, Tag]:
        return {tag.name.casefold(): tag for tag in self.tags}

    @cached_property
    def angle_roles(self) -> dict[str, str]:
        return {name.casefold(): "reasoning" for name in self.reasoning_tags} | OTHER_ANGLE_TAGS

    @cached_property
    def shapes_by_character(self) -> dict[str, list["Shape"]]:
        characters = {character for shape in self.shapes for character in shape.opens_with}
        return {c: [shape for shape in self.shapes if c in shape.opens_with] for c in characters}

    @cached_property
    def other_openers(self) -> str:
        """The characters besides `[` at which a piece can start."""
        return "".join(sorted({"<", *self.shapes_by_character} - {"["}))


class HasReplyTable(Protocol):
    @property
    def reply_table(self) -> ReplyTable: ...
