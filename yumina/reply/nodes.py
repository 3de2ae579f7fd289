"""The syntax tree of a reply."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from yumina.state.paths import Path
from yumina.state.values import FrozenDict, Value, same, to_literal
from yumina.syntax.literals import read_number, write_json
from yumina.syntax.nodes import Node


def spell_value(value: Value, written: str | None) -> str:
    """A literal, as it was written if that still means the same."""
    if written is None or isinstance(value, str):
        return to_literal(value)
    is_boolean = written[0] in "tTfF"
    meant = written[0] in "tT" if is_boolean else read_number(written)
    return written if same(meant, value) else to_literal(value)


@attrs.frozen(weakref_slot=False)
class Literal(Node):
    """A number, string, boolean, null or container.

    `written` is the spelling of a number or boolean. `members` has the tokens of an outermost
    object.
    """

    value: Value
    written: str | None = attrs.field(default=None, eq=False, repr=False)
    members: dict[str, Any] = attrs.field(default=FrozenDict(), kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        return spell_value(self.value, self.written)


@attrs.frozen(weakref_slot=False)
class Unquoted(Node):
    text: str

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class Operator(Node):
    """An operation word or a sign."""

    text: str

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class VariablePath(Node):
    """A path as it was written: its root may be a display name."""

    segments: Path

    def to_source(self) -> str:
        return ".".join(self.segments)


@attrs.frozen(weakref_slot=False)
class Clause(Node):
    """`path: operator operand`. A later clause may leave out the path."""

    path: VariablePath | None
    operator: Operator | None
    operand: Literal | Unquoted | None

    def to_source(self) -> str:
        action = " ".join(part.to_source() for part in (self.operator, self.operand) if part)
        return action if self.path is None else f"{self.path.to_source()}: {action}"


@attrs.frozen(weakref_slot=False)
class Directive(Node):
    clauses: tuple[Clause, ...]

    def to_source(self) -> str:
        return "[" + ", ".join(clause.to_source() for clause in self.clauses) + "]"


@attrs.frozen(weakref_slot=False)
class BracketTag(Node):
    """`[audio: …]`, or a tag that an extension added."""

    name: str
    arguments: tuple[Literal, ...]
    _spell: Callable[[Sequence[Value]], str] = attrs.field(kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        return self._spell([argument.value for argument in self.arguments])


@attrs.frozen(weakref_slot=False)
class PatchOperation(Node):
    """`written` is the spelling of its `value`, where a string variable would keep that."""

    fields: Literal
    written: str | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)

    def to_source(self) -> str:
        members = (
            f"{write_json(key)}: {spell_value(value, self.written if key == 'value' else None)}"
            for key, value in self.fields.value.items()
        )
        return "{" + ", ".join(members) + "}"


@attrs.frozen(weakref_slot=False)
class PatchBlock(Node):
    """The well-formed operations of one block."""

    target: str | None
    operations: tuple[PatchOperation, ...]

    def to_source(self) -> str:
        quote = "'" if self.target and '"' in self.target else '"'
        target = "" if self.target is None else f" target={quote}{self.target}{quote}"
        patch = ", ".join(operation.to_source() for operation in self.operations)
        return f"<UpdateVariable{target}><JSONPatch>[{patch}]</JSONPatch></UpdateVariable>"


@attrs.frozen(weakref_slot=False)
class Story(Node):
    text: str

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class Removed(Node):
    """A piece with no inner structure, such as reasoning. `kind` is that of its segment."""

    kind: str
    text: str

    def to_source(self) -> str:
        return self.text


@attrs.frozen(weakref_slot=False)
class ReplyTree(Node):
    pieces: tuple[Node, ...]

    def to_source(self) -> str:
        return "".join(piece.to_source() for piece in self.pieces)
