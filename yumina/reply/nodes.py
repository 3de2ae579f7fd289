"""The syntax tree of a reply. The readers build these nodes, and `lower` turns them into effects.

Each node has a span, and prints itself as reply text with `to_source`.
"""

import typing
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import attrs

from yumina.files.documents import pointer
from yumina.files.values import MISSING, FrozenList, Value
from yumina.snippets.literals import Literal as Literal
from yumina.snippets.literals import Omitted as Omitted
from yumina.state.effects import Effect, Move, Update, Write
from yumina.state.paths import Path
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.literals import write_json
from yumina.syntax.nodes import Node
from yumina.syntax.spans import Span
from yumina.syntax.terminals import COMMON, Spelling

DIRECTIVE_SPELLING = Spelling("directives")
"""The standard text of each terminal of a directive, for printing."""
_IN_PATCH = Spelling("patch")


@attrs.frozen(weakref_slot=False)
class Unquoted(Node):
    """An operand that is text with no quotes, as in `[place: the old pier]`."""

    text: str

    @property
    def value(self) -> str:
        return self.text

    written = value  # as a `Literal` has, so that lowering treats all operands alike

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class Operand(Node):
    """An operand that its operation's own grammar has read."""

    arguments: tuple[Literal | Omitted, ...]
    _spell: Callable[[Sequence[Value]], str] = attrs.field(kw_only=True, eq=False, repr=False)
    written = None

    @property
    def value(self) -> list[Value]:
        return operand_value([argument.value for argument in self.arguments])

    def to_source(self) -> str:
        return self._spell(self.value)


def operand_value(values: Sequence[Any]) -> list[Value]:
    """The `value` of an effect whose operand has its own grammar. An omitted part is `None`."""
    return FrozenList([None if value is MISSING else value for value in values])


@attrs.frozen(weakref_slot=False)
class Operator(Node):
    """An operation word or a sign."""

    text: str

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class VariablePath(Node):
    """The path of a write. Its first segment is the variable's id, whatever name the reply used.

    In the source, that name ends at `root_end`.
    """

    segments: Path
    root_end: int = attrs.field(default=0, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        return COMMON.spell("DOT").join(self.segments)


@attrs.frozen(weakref_slot=False)
class Clause(Node):
    """One write of a directive: `path: operator operand`. A later clause may leave out the path."""

    path: VariablePath | None
    operator: Operator | None
    operand: Literal | Unquoted | Operand | None

    def to_source(self) -> str:
        gap = " " if self.operator and self.operator.text[-1].isalnum() else ""
        action = gap.join(part.to_source() for part in (self.operator, self.operand) if part)
        return action if self.path is None else clause_source(self.path.to_source(), action)


@attrs.frozen(weakref_slot=False, kw_only=True)
class AttemptedWrite(Node):
    """One write of an `Attempt`, as far as it can be recognised.

    `path` is as written, and `meant` is the declared path that it most likely stands for, or empty.
    What follows the path and its colon starts at `action_start`. For a tag, `tag` is its name,
    `meant` is empty, and `words` are the spans of its arguments.
    """

    path: VariablePath
    meant: Path
    action_start: int
    tag: str | None = None
    is_declared: bool = False
    is_misspelt: bool = False
    is_standard: bool = True
    has_operator: bool = False
    has_operand: bool = False
    words: tuple[Span, ...] = ()


@attrs.frozen(weakref_slot=False)
class Attempt(Node):
    """Text that was meant as a write: a bracket, a patch operation or a call.

    `writes` are those that can be recognised in it, and `fault` says why it was not read.
    """

    form: typing.Literal["bracket", "operation", "call"]
    text: str
    writes: tuple[AttemptedWrite, ...]
    fault: Diagnostic | None = attrs.field(default=None, kw_only=True, eq=False)

    def to_source(self) -> str:
        return self.text


def _attempts_field() -> Any:
    return attrs.field(default=(), eq=False, repr=False)


@attrs.frozen(weakref_slot=False)
class EffectNode(Node):
    """The base of the nodes that lower to effects.

    A node `is_drifted` if it was not written in the documented form. An extension's node may have a
    text that it `leaves` in the story.
    """

    is_drifted: bool = attrs.field(default=False, kw_only=True, eq=False, repr=False)
    leaves: str | None = attrs.field(default=None, kw_only=True, repr=False)


@attrs.frozen(weakref_slot=False)
class Directive(EffectNode):
    """A bracket of one or more clauses, such as `[hp: -5, gold: +2]`."""

    clauses: tuple[Clause, ...]

    def to_source(self) -> str:
        return directive_source(*(clause.to_source() for clause in self.clauses))


def clause_source(path: str, action: str) -> str:
    """The text of a clause, from that of its path and of what follows the colon."""
    return f"{path}{DIRECTIVE_SPELLING.COLON} {action}"


def directive_source(*clauses: str) -> str:
    """The text of a directive, from those of its clauses."""
    return (
        DIRECTIVE_SPELLING._LEFT
        + f"{DIRECTIVE_SPELLING.NEXT} ".join(clauses)
        + DIRECTIVE_SPELLING._RIGHT
    )


@attrs.frozen(weakref_slot=False)
class BracketTag(EffectNode):
    """A tag in a reply: `[audio: …]`, `[speaker: …]`, or one that an extension added."""

    name: str
    arguments: tuple[Literal | VariablePath | Omitted, ...]
    _spell: Callable[[Sequence[Value]], str] = attrs.field(kw_only=True, eq=False, repr=False)

    @property
    def values(self) -> list[Any]:
        """The arguments as plain values. A path is a list of its segments."""
        return [
            list(each.segments) if isinstance(each, VariablePath) else each.value
            for each in self.arguments
        ]

    def to_source(self) -> str:
        return self._spell(self.values)


@attrs.frozen(weakref_slot=False)
class PatchStatement(BracketTag):
    """A statement that an extension added, inside a patch block."""


@attrs.frozen(weakref_slot=False)
class PatchOperation(EffectNode):
    """One operation of a JSON Patch. `op` is in lower case, and `source` is a `move`'s `from`."""

    op: str
    path: VariablePath
    value: Literal | None = None
    source: VariablePath | None = None

    def to_source(self) -> str:
        members = {"op": write_json(self.op)}
        if self.source:
            members["from"] = write_json(pointer(self.source.segments))
        members["path"] = write_json(pointer(self.path.segments))
        if self.value:
            members["value"] = self.value.to_source()
        return "{" + ", ".join(f'"{key}": {text}' for key, text in members.items()) + "}"


@attrs.frozen(weakref_slot=False)
class PatchBlock(EffectNode):
    """A patch block, or what a model wrote in place of one, with its well-formed operations."""

    operations: tuple[PatchOperation | PatchStatement, ...]
    attempts: tuple[Attempt, ...] = _attempts_field()

    def to_source(self) -> str:
        parts = []
        for kind, row in groupby(self.operations, type):
            texts = [each.to_source() for each in row]
            parts += texts if kind is PatchStatement else [patch_source(texts)]
        return block_source("\n".join(parts) or patch_source([]))


def patch_source(operations: Sequence[str]) -> str:
    """The text of a `<JSONPatch>` element, from those of its operations."""
    listed = f"{_IN_PATCH._NEXT} ".join(operations)
    return _IN_PATCH._PATCH + _IN_PATCH._LIST + listed + _IN_PATCH._LIST_END + _IN_PATCH._PATCH_END


def block_source(content: str) -> str:
    """The text of an `<UpdateVariable>` block around some content."""
    return _IN_PATCH._WRAPPER + content + _IN_PATCH._WRAPPER_END


@attrs.frozen(weakref_slot=False)
class GivenEffect(Node):
    """An effect that an extension made, with its parts where a pass can see and change them."""

    effect: Effect
    path: VariablePath | None = None
    source: VariablePath | None = None
    value: Literal | None = None

    @classmethod
    def of(cls, effect: Effect, start: int, end: int) -> "GivenEffect":
        """The node for an effect. It and all of its parts get the same span."""
        place: dict[str, Any] = {"start": start, "end": end}
        path = VariablePath(effect.path, **place) if isinstance(effect, Write) else None
        source = VariablePath(effect.source, **place) if isinstance(effect, Move) else None
        given = effect.value if isinstance(effect, Update) else MISSING
        value = None if given is MISSING else Literal(given, **place)
        return cls(effect, path, source, value, **place)

    def to_source(self) -> str:
        return ""


@attrs.frozen(weakref_slot=False)
class Shaped(EffectNode):
    """Text that an extension's shape or a reply rule took, with its effects. It prints as is."""

    text: str
    effects: tuple[GivenEffect, ...]

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class Members(EffectNode):
    """A stretch of a reply's JSON object, with the directives and tags that it stands for."""

    text: str
    writes: tuple[Node, ...]

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class Story(Node):
    """A stretch of story, with the `attempts` at writes that stay in it."""

    text: str
    attempts: tuple[Attempt, ...] = _attempts_field()

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class Removed(Node):
    """A piece that does nothing: reasoning, say, or a broken directive. `kind` is its segment's.

    An escape in the story of a JSON object `leaves` the character that it stands for.
    """

    kind: str
    text: str
    attempts: tuple[Attempt, ...] = _attempts_field()
    leaves: str | None = attrs.field(default=None, kw_only=True, repr=False)

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class ReplyTree(Node):
    """The syntax tree of a whole reply, as `parse_reply_tree` returns it.

    `pieces` are its story, writes and removed text, in order. `blocks` are what the world's reply
    rules found in its story. `faults` are those found in reading it, such as a broken directive. In
    a `hypothetical` stretch, which is a quotation or a choice, a write is only spoken of.
    """

    pieces: tuple[Node, ...]
    blocks: tuple[Shaped, ...] = attrs.field(default=(), repr=False)
    faults: tuple[Diagnostic, ...] = attrs.field(default=(), kw_only=True, eq=False, repr=False)
    hypothetical: tuple[Span, ...] = attrs.field(default=(), kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        """The reply as text. Story stays as written, and directives get their standard spelling."""
        return "".join(piece.to_source() for piece in self.pieces)
