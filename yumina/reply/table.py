"""The reply half of a `Language`: its operations, tags, shapes and marks."""

from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import attrs

from yumina.reply.grammars import MARKS, DirectiveSyntax, directive_syntax
from yumina.reply.operations import Operation
from yumina.reply.shapes import Shape
from yumina.reply.tags import Tag

Role = Literal["reasoning", "echo", "wrapper", "patch", "analysis", "marker"]
"""What a mark delimits. A `wrapper` is `<UpdateVariable>`, and a `marker` is only dropped."""

ReasoningTag = str | tuple[str, str]
"""The name of an angle tag, or an opener and a closer to match exactly."""


class Delimiter(NamedTuple):
    """A mark with a fixed text. `name` is the same for those of one block."""

    text: str
    role: Role
    name: str
    closes: bool


@attrs.frozen(slots=False, eq=False)
class ReplyTable:
    """`drifts` says whether to read what models write in place of the documented forms."""

    operations: tuple[Operation, ...]
    tags: tuple[Tag, ...]
    shapes: tuple[Shape, ...]
    reasoning_tags: tuple[ReasoningTag, ...]
    other_angle_tags: dict[str, Role]
    other_delimiters: tuple[Delimiter, ...]
    drifts: bool

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(operation.word for operation in self.operations)

    @cached_property
    def syntax(self) -> DirectiveSyntax:
        """The documented syntax, which is what effects are printed in."""
        return directive_syntax(self.words, False)

    @cached_property
    def by_operator(self) -> dict[str, Operation]:
        """Operations by their lower-case words and their signs."""
        return {key: o for o in self.operations for key in (o.word.lower(), *o.signs)}

    @cached_property
    def by_effect(self) -> dict[type, Operation]:
        return {operation.effect: operation for operation in reversed(self.operations)}

    @cached_property
    def tags_by_name(self) -> dict[str, Tag]:
        return {tag.name.casefold(): tag for tag in self.tags}

    @cached_property
    def angle_roles(self) -> dict[str, Role]:
        names = (name.casefold() for name in self.reasoning_tags if isinstance(name, str))
        roles: dict[str, Role] = dict.fromkeys(names, "reasoning")
        return roles | self.other_angle_tags

    @cached_property
    def delimiters(self) -> dict[str, list[Delimiter]]:
        """By their first one and first two characters, and the longest first."""
        every = list(self.other_delimiters)
        for opener, closer in (pair for pair in self.reasoning_tags if not isinstance(pair, str)):
            every += [Delimiter(opener, "reasoning", closer, False)]
            every += [Delimiter(closer, "reasoning", closer, True)]
        every.sort(key=lambda each: -len(each.text))
        starts = {each.text[:size] for each in every for size in (1, 2)}
        return {start: [each for each in every if each.text.startswith(start)] for start in starts}

    @cached_property
    def delimiter_texts(self) -> tuple[str, ...]:
        return tuple({each.text for group in self.delimiters.values() for each in group})

    @cached_property
    def mark_starts(self) -> str:
        """The characters at which a mark can start."""
        return "".join(sorted({MARKS.spell("ANGLE"), *(start[0] for start in self.delimiters)}))

    @cached_property
    def shapes_by_character(self) -> dict[str, list[Shape]]:
        characters = {character for shape in self.shapes for character in shape.opens_with}
        return {c: [shape for shape in self.shapes if c in shape.opens_with] for c in characters}


class HasReplyTable(Protocol):
    @property
    def reply_table(self) -> ReplyTable: ...
