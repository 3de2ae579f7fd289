"""The syntax tree of a reply."""

from collections.abc import Callable, Sequence

import attrs

from yumina.state.paths import Path
from yumina.state.values import FrozenDict, Value, to_literal
from yumina.syntax.literals import write_json
from yumina.syntax.nodes import Node


@attrs.frozen(weakref_slot=False)
class Literal(Node):
    """A number, string, boolean, null or container.

    `written` is the spelling of a number or boolean. `members` are those of an outermost object.
    """

    value: Value
    written: str | None = attrs.field(default=None, eq=False, repr=False)
    members: dict[str, "Literal"] = attrs.field(
        default=FrozenDict(), kw_only=True, eq=False, repr=False
    )

    def to_source(self) -> str:
        from yumina.reply.printing import spell_value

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
    fields: Literal

    def to_source(self) -> str:
        members = (
            f"{write_json(key)}: {self.fields.members[key].to_source()}"
            if key in self.fields.members and self.fields.members[key].value is value
            else f"{write_json(key)}: {to_literal(value)}"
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
