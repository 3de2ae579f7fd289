"""The syntax tree of a reply."""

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

SPELT = Spelling("directives")
_IN_PATCH = Spelling("patch")


@attrs.frozen(weakref_slot=False)
class Unquoted(Node):
    text: str

    @property
    def value(self) -> str:
        return self.text

    written = value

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
    return FrozenList([None if value is MISSING else value for value in values])


@attrs.frozen(weakref_slot=False)
class Operator(Node):
    """An operation word or a sign."""

    text: str

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class VariablePath(Node):
    """Its root is the variable's id, whatever name the reply used. That name ends at `root_end`."""

    segments: Path
    root_end: int = attrs.field(default=0, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        return COMMON.spell("DOT").join(self.segments)


@attrs.frozen(weakref_slot=False)
class Clause(Node):
    """`path: operator operand`. A later clause may leave out the path."""

    path: VariablePath | None
    operator: Operator | None
    operand: Literal | Unquoted | Operand | None

    def to_source(self) -> str:
        gap = " " if self.operator and self.operator.text[-1].isalnum() else ""
        action = gap.join(part.to_source() for part in (self.operator, self.operand) if part)
        return action if self.path is None else clause_source(self.path.to_source(), action)


@attrs.frozen(weakref_slot=False, kw_only=True)
class AttemptedWrite(Node):
    """One write of an attempt: its `path` as written, and the declared one that was likely `meant`.

    What follows its head starts at `action_start`. A `tag` means no path, and has `words`.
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
    """What can be recognised of a write that was not read, and its `fault` if it has one."""

    form: typing.Literal["bracket", "operation", "call"]
    text: str
    aims: tuple[AttemptedWrite, ...]
    fault: Diagnostic | None = attrs.field(default=None, kw_only=True, eq=False)

    def to_source(self) -> str:
        return self.text


def _attempts() -> Any:
    return attrs.field(default=(), eq=False, repr=False)


@attrs.frozen(weakref_slot=False)
class EffectNode(Node):
    """What lowers to effects. It `is_drifted` if it was not written in the documented form.

    One of an extension `leaves` some text in the story, or else nothing.
    """

    is_drifted: bool = attrs.field(default=False, kw_only=True, eq=False, repr=False)
    leaves: str | None = attrs.field(default=None, kw_only=True, repr=False)


@attrs.frozen(weakref_slot=False)
class Directive(EffectNode):
    clauses: tuple[Clause, ...]

    def to_source(self) -> str:
        return directive_source(*(clause.to_source() for clause in self.clauses))


def clause_source(path: str, action: str) -> str:
    return f"{path}{SPELT.COLON} {action}"


def directive_source(*clauses: str) -> str:
    return SPELT._LEFT + f"{SPELT.NEXT} ".join(clauses) + SPELT._RIGHT


@attrs.frozen(weakref_slot=False)
class BracketTag(EffectNode):
    """`[audio: …]`, or a tag that an extension added."""

    name: str
    arguments: tuple[Literal | VariablePath | Omitted, ...]
    _spell: Callable[[Sequence[Value]], str] = attrs.field(kw_only=True, eq=False, repr=False)

    @property
    def values(self) -> list[Any]:
        return [
            list(a.segments) if isinstance(a, VariablePath) else a.value for a in self.arguments
        ]

    def to_source(self) -> str:
        return self._spell(self.values)


@attrs.frozen(weakref_slot=False)
class PatchStatement(BracketTag):
    """A statement that an extension added, inside a patch block."""


@attrs.frozen(weakref_slot=False)
class PatchOperation(EffectNode):
    """`op` is in lower case, and `source` is the `from` of a `move`."""

    op: str
    path: VariablePath
    value: Literal | None = None
    source: VariablePath | None = None

    def to_source(self) -> str:
        members = {
            "op": write_json(self.op),
            "from": self.source and write_json(pointer(self.source.segments)),
            "path": write_json(pointer(self.path.segments)),
            "value": self.value and self.value.to_source(),
        }
        return "{" + ", ".join(f'"{key}": {text}' for key, text in members.items() if text) + "}"


@attrs.frozen(weakref_slot=False)
class PatchBlock(EffectNode):
    """The well-formed operations of one block, or of what a model wrote in place of one."""

    operations: tuple[PatchOperation | PatchStatement, ...]
    attempts: tuple[Attempt, ...] = _attempts()

    def to_source(self) -> str:
        parts = []
        for kind, row in groupby(self.operations, type):
            texts = [each.to_source() for each in row]
            parts += texts if kind is PatchStatement else [patch_source(texts)]
        return block_source("\n".join(parts) or patch_source([]))


def patch_source(operations: Sequence[str]) -> str:
    listed = f"{_IN_PATCH._NEXT} ".join(operations)
    return _IN_PATCH._PATCH + _IN_PATCH._LIST + listed + _IN_PATCH._LIST_END + _IN_PATCH._PATCH_END


def block_source(content: str) -> str:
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
    """What an extension's shape or a reply rule took. It prints as it was written."""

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
    text: str
    attempts: tuple[Attempt, ...] = _attempts()

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class Removed(Node):
    """A piece that does nothing: reasoning, say, or a broken directive. `kind` is its segment's.

    An escape in the story of a JSON object `leaves` the character that it stands for.
    """

    kind: str
    text: str
    attempts: tuple[Attempt, ...] = _attempts()
    leaves: str | None = attrs.field(default=None, kw_only=True, repr=False)

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class ReplyTree(Node):
    """A whole reply. `faults` are those found in reading it, such as a broken directive.

    In a `hypothetical` stretch, which is a quotation or a choice, a write is only spoken of.
    `blocks` are what the world's reply rules found in its story.
    """

    pieces: tuple[Node, ...]
    blocks: tuple[Shaped, ...] = attrs.field(default=(), repr=False)
    faults: tuple[Diagnostic, ...] = attrs.field(default=(), kw_only=True, eq=False, repr=False)
    hypothetical: tuple[Span, ...] = attrs.field(default=(), kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        return "".join(piece.to_source() for piece in self.pieces)
