"""The effects that change a state's memory. Rules make them, and so may the host."""

from collections.abc import Mapping
from typing import ClassVar, Literal, get_args

import attrs
from attrs.validators import ge, in_, instance_of, optional

from yumina.files.values import Value, freeze
from yumina.state.effects import Effect
from yumina.state.memory import POSITIONS, Instruction, MemoryDraft, Note, NoteRole, Position
from yumina.syntax import limits

_TEXT = instance_of(str)


@attrs.frozen(weakref_slot=False)
class MemoryEffect(Effect):
    """The `op`s have a hyphen, so that none is the one that an extension's class gets."""

    op = "memory-effect"

    def remember(self, memory: MemoryDraft) -> None:
        raise NotImplementedError


@attrs.frozen(weakref_slot=False)
class Switch(MemoryEffect):
    """Override the `enabled` that the author gave."""

    field: ClassVar[str]
    kind: ClassVar[Literal["entry", "rule", "variable", "worldbook"]]

    id: str = attrs.field(validator=_TEXT)
    on: bool = attrs.field(default=True, validator=instance_of(bool))

    def remember(self, memory: MemoryDraft) -> None:
        memory[self.field][self.id] = self.on


class SwitchEntry(Switch):
    __slots__ = ()
    op, kind, field = "switch-entry", "entry", "entries"


class SwitchRule(Switch):
    __slots__ = ()
    op, kind, field = "switch-rule", "rule", "rules"


class SwitchVariable(Switch):
    __slots__ = ()
    op, kind, field = "switch-variable", "variable", "variables"


class SwitchWorldbook(Switch):
    __slots__ = ()
    op, kind, field = "switch-worldbook", "worldbook", "worldbooks"


@attrs.frozen(weakref_slot=False)
class InjectDirective(MemoryEffect):
    """Put a template in the prompts of the next `turns` turns, or of all."""

    op = "inject-directive"

    id: str = attrs.field(validator=_TEXT)
    content: str = attrs.field(validator=_TEXT)
    position: Position = attrs.field(default="auto", validator=in_(POSITIONS))
    turns: int | None = attrs.field(default=None, validator=optional([instance_of(int), ge(0)]))
    params: Mapping[str, Value] | None = attrs.field(
        default=None, converter=freeze, validator=optional(instance_of(dict))
    )

    def remember(self, memory: MemoryDraft) -> None:
        order = memory.last_order = memory.last_order + 1
        until = None if self.turns is None else memory.turn + self.turns
        instruction = Instruction(self.content, self.position, until, order, self.params)
        memory["directives"][self.id] = instruction


@attrs.frozen(weakref_slot=False)
class RemoveDirective(MemoryEffect):
    op = "remove-directive"

    id: str = attrs.field(validator=_TEXT)

    def remember(self, memory: MemoryDraft) -> None:
        memory["directives"].pop(self.id, None)


@attrs.frozen(weakref_slot=False)
class SendContext(MemoryEffect):
    """Queue a note for the prompt of the next reply."""

    op = "send-context"

    message: str = attrs.field(validator=_TEXT)
    role: NoteRole = attrs.field(default="system", validator=in_(get_args(NoteRole)))

    def remember(self, memory: MemoryDraft) -> None:
        number = max(map(int, memory["notes"]), default=0) + 1
        memory["notes"].pop(str(number - limits.NOTES), None)
        memory["notes"][str(number)] = Note(self.message, self.role)


MEMORY_EFFECTS: frozenset[type[Effect]] = frozenset(
    (SwitchEntry, SwitchRule, SwitchVariable, SwitchWorldbook)
) | {InjectDirective, RemoveDirective, SendContext}
