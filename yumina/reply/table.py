"""The reply half of a `Language`: its operations, tags, shapes and marks, and indexes of them."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import attrs

from yumina.files.values import Value
from yumina.reply.grammars import MARKS, DirectiveSyntax, Words, directive_syntax
from yumina.reply.operations import STANDARD_OPERATIONS, Operation
from yumina.reply.shapes import Shape
from yumina.reply.tags import Statement, Tag
from yumina.snippets.printer import spell
from yumina.snippets.snippet import Snippet, snippet_of
from yumina.syntax.passes import Pass
from yumina.syntax.terminals import any_text

Role = Literal["reasoning", "echo", "wrapper", "patch", "analysis", "marker"]
"""What a mark delimits. A `wrapper` is `<UpdateVariable>`, and a `marker` is only dropped."""

LONGEST_UNLISTED_NAME = 40
"""The longest name of an angle tag that is not in the table, but may still mark reasoning."""

ReasoningTag = str | tuple[str, str]
"""The name of an angle tag, or an opener and a closer to match exactly."""


class Delimiter(NamedTuple):
    """A mark with a fixed text, such as `[THINK]`. A block's opener and closer share a `name`."""

    text: str
    role: Role
    name: str
    closes: bool


@attrs.frozen(slots=False, eq=False)
class ReplyTable:
    """All the syntax that a reply may use. `standard.py` has the table with no extensions.

    `drifts` says whether to read what models write in place of the documented forms. `shapes` are
    the built-in ones, and `own_shapes` an extension's.
    """

    operations: tuple[Operation, ...]
    tags: tuple[Tag, ...]
    shapes: tuple[Shape, ...]
    reasoning_tags: tuple[ReasoningTag, ...]
    other_angle_tags: dict[str, Role]
    other_delimiters: tuple[Delimiter, ...]
    drifts: bool
    statements: tuple[Statement, ...] = ()
    own_shapes: tuple[Shape, ...] = ()
    """An extension's shapes get the first look, so that nothing built in can hide one."""
    passes: tuple[type[Pass], ...] = ()

    @cached_property
    def words(self) -> Words:
        """The operations' words and added signs, from which the directive grammar is built."""
        own = tuple(each.word for each in self.operations if "OWN" in each.kinds)
        plain = tuple(each.word for each in self.operations if each.word not in own)
        added = self.operations[len(STANDARD_OPERATIONS) :]
        return Words(plain, own, tuple(sign for operation in added for sign in operation.signs))

    @property
    def has_added_operations(self) -> bool:
        return len(self.operations) > len(STANDARD_OPERATIONS)

    @cached_property
    def may_keep_text(self) -> bool:
        """Whether an extension's piece may leave a text of its own in the story."""
        return bool(self.own_shapes) or any(tag.text for tag in self.tags)

    def operand_snippet(self, operation: Operation, syntax: DirectiveSyntax) -> Snippet:
        """The compiled grammar of an operation that has its own for its operand."""
        return snippet_of(operation.takes, syntax.after_operand)

    def spell_operand(self, operation: Operation, values: Sequence[Value]) -> str:
        """The text of such an operand, without the bracket that its snippet ends in."""
        return spell(self.operand_snippet(operation, self.syntax), values)[:-1].rstrip()

    @cached_property
    def statements_by_name(self) -> dict[str, Statement]:
        return {statement.name: statement for statement in self.statements}

    @cached_property
    def statement_start(self) -> re.Pattern[str]:
        """A pattern for the name of any statement."""
        return re.compile(f"(?:{any_text(self.statements_by_name)})(?![A-Za-z0-9_])")

    @cached_property
    def watched(self) -> frozenset[str] | None:
        """The variables whose writes the passes need to see, or `None` if they need all."""
        lists = [each.variables for each in self.passes]
        if None in lists:
            return None
        return frozenset(id for variables in lists for id in variables or ())

    @cached_property
    def syntax(self) -> DirectiveSyntax:
        """The documented syntax, which is what effects are printed in."""
        return directive_syntax(self.words, False)

    @cached_property
    def by_operator(self) -> dict[str, Operation]:
        """Operations by their lower-case words and their signs."""
        return {key: each for each in self.operations for key in (each.word.lower(), *each.signs)}

    @cached_property
    def by_effect(self) -> dict[type, Operation]:
        """For each class of effect, the first operation that makes it."""
        return {operation.effect: operation for operation in reversed(self.operations)}

    @cached_property
    def tags_by_name(self) -> dict[str, Tag]:
        return {tag.name.casefold(): tag for tag in self.tags}

    @cached_property
    def angle_roles(self) -> dict[str, Role]:
        """The role of each listed angle tag, by its name in lower case."""
        names = (name.casefold() for name in self.reasoning_tags if isinstance(name, str))
        roles: dict[str, Role] = dict.fromkeys(names, "reasoning")
        return roles | self.other_angle_tags

    def role_of(self, name: str) -> Role | None:
        """The role of an angle tag, if it is a mark.

        New models bring new names, so an unlisted one with a part such as `thinking` is reasoning.
        """
        if name in self.angle_roles:
            return self.angle_roles[name]
        is_name = len(name) <= LONGEST_UNLISTED_NAME and MARKS.TAG_NAME.fullmatch(name)
        return "reasoning" if is_name and MARKS.NAMES_THINKING.search(name) else None

    def reads_tag(self, name: str) -> bool:
        """Whether an angle tag of this name is a mark, or begins a shape."""
        shapes = (*self.own_shapes, *self.shapes)
        is_shape = any(each.opening_pattern.match(f"<{name}>") for each in shapes)
        return is_shape or self.role_of(name.casefold()) not in (None, "analysis")

    @cached_property
    def delimiters(self) -> dict[str, list[Delimiter]]:
        """The delimiters, by their first one and first two characters. The longest come first."""
        every = list(self.other_delimiters)
        for opener, closer in (pair for pair in self.reasoning_tags if not isinstance(pair, str)):
            every += [Delimiter(opener, "reasoning", closer, False)]
            every += [Delimiter(closer, "reasoning", closer, True)]
        every.sort(key=lambda each: -len(each.text))
        starts = {each.text[:size] for each in every for size in (1, 2)}
        return {start: [each for each in every if each.text.startswith(start)] for start in starts}

    @cached_property
    def delimiter_texts(self) -> tuple[str, ...]:
        return tuple(sorted({each.text for group in self.delimiters.values() for each in group}))

    @cached_property
    def mark_starts(self) -> str:
        """The characters at which a mark can start."""
        return "".join(sorted({MARKS.spell("ANGLE"), *(start[0] for start in self.delimiters)}))

    @cached_property
    def shapes_by_character(self) -> dict[str, list[Shape]]:
        return _by_character(self.shapes)

    @cached_property
    def own_shapes_by_character(self) -> dict[str, list[Shape]]:
        return _by_character(self.own_shapes)


def _by_character(shapes: Sequence[Shape]) -> dict[str, list[Shape]]:
    """The shapes that can open at each character."""
    characters = {character for shape in shapes for character in shape.opens_with}
    return {first: [shape for shape in shapes if first in shape.opens_with] for first in characters}


class HasReplyTable(Protocol):
    """Anything that says which reply syntax to use: a `Language`, or a `World`."""

    @property
    def reply_table(self) -> ReplyTable: ...
