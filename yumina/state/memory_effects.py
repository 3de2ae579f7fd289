"""The effects that change a state's `Memory`. Rules make them, and so may the host."""

from collections.abc import Mapping
from typing import ClassVar, Literal, get_args

import attrs
from attrs.validators import ge, in_, instance_of, optional

from yumina.files.values import Value, freeze
from yumina.state.effects import Effect
from yumina.state.memory import POSITIONS, MemoryDraft, Note, NoteRole, Position, StoredDirective
from yumina.syntax import limits

_TEXT = instance_of(str)


@attrs.frozen(weakref_slot=False)
class MemoryEffect(Effect):
    """The base of effects on the memory.

    Their `op`s have a hyphen, so that none can clash with the name of an extension's class.
    """

    op = "memory-effect"

    def remember(self, memory: MemoryDraft) -> None:
        """Make the effect's change in a draft of the memory. `State.apply` calls this."""
        raise NotImplementedError


@attrs.frozen(weakref_slot=False)
class Switch(MemoryEffect):
    """The base of effects that turn something on or off, overriding its `enabled` in the world.

    A subclass names the `field` of `Memory` that keeps the switch, and the `kind` of its `id`.
    """

    field: ClassVar[str]
    kind: ClassVar[Literal["entry", "rule", "variable", "worldbook"]]

    id: str = attrs.field(validator=_TEXT)
    on: bool = attrs.field(default=True, validator=instance_of(bool))

    def remember(self, memory: MemoryDraft) -> None:
        """Record the switch in a draft of the memory. `State.apply` calls this."""
        memory[self.field][self.id] = self.on


class SwitchEntry(Switch):
    """Turn the world's entry with this `id` on, or off if `on` is false."""

    __slots__ = ()
    op = "switch-entry"
    kind = "entry"
    field = "entries"


class SwitchRule(Switch):
    """Turn the rule with this `id` on, or off if `on` is false."""

    __slots__ = ()
    op = "switch-rule"
    kind = "rule"
    field = "rules"


class SwitchVariable(Switch):
    """Turn the variable with this `id` on, or off if `on` is false. It keeps its value."""

    __slots__ = ()
    op = "switch-variable"
    kind = "variable"
    field = "variables"


class SwitchWorldbook(Switch):
    """Turn the worldbook with this `id` on, or off if `on` is false."""

    __slots__ = ()
    op = "switch-worldbook"
    kind = "worldbook"
    field = "worldbooks"


@attrs.frozen(weakref_slot=False)
class InjectDirective(MemoryEffect):
    """Put the template `content` in the prompts of the next `turns` turns, or by default of all.

        InjectDirective("storm", "A storm is raging.", turns=3)

    It replaces any injected directive with the same `id`. `position` is `"top"`, `"before_char"`,
    `"after_char"`, `"auto"` or `"bottom"`. `params` are values for the template's tokens.
    """

    op = "inject-directive"

    id: str = attrs.field(validator=_TEXT)
    content: str = attrs.field(validator=_TEXT)
    position: Position = attrs.field(default="auto", validator=in_(POSITIONS))
    turns: int | None = attrs.field(default=None, validator=optional([instance_of(int), ge(0)]))
    params: Mapping[str, Value] | None = attrs.field(
        default=None, converter=freeze, validator=optional(instance_of(dict))
    )

    def remember(self, memory: MemoryDraft) -> None:
        """Store the directive in a draft of the memory. `State.apply` calls this."""
        memory.last_order += 1
        until = None if self.turns is None else memory.turn + self.turns
        directive = StoredDirective(
            self.content, self.position, until, memory.last_order, self.params
        )
        memory["directives"][self.id] = directive


@attrs.frozen(weakref_slot=False)
class RemoveDirective(MemoryEffect):
    """Stop sending the injected directive with this `id`, if there is one."""

    op = "remove-directive"

    id: str = attrs.field(validator=_TEXT)

    def remember(self, memory: MemoryDraft) -> None:
        """Drop the directive from a draft of the memory. `State.apply` calls this."""
        memory["directives"].pop(self.id, None)


@attrs.frozen(weakref_slot=False)
class SendContext(MemoryEffect):
    """Queue a `message` for the prompt of the next reply, with the `role` "system" or "user"."""

    op = "send-context"

    message: str = attrs.field(validator=_TEXT)
    role: NoteRole = attrs.field(default="system", validator=in_(get_args(NoteRole)))

    def remember(self, memory: MemoryDraft) -> None:
        """Queue the note in a draft of the memory. A full queue drops its oldest note."""
        number = max(map(int, memory["notes"]), default=0) + 1
        memory["notes"].pop(str(number - limits.NOTES), None)
        memory["notes"][str(number)] = Note(self.message, self.role)


MEMORY_EFFECTS: frozenset[type[Effect]] = frozenset(
    (SwitchEntry, SwitchRule, SwitchVariable, SwitchWorldbook)
) | {InjectDirective, RemoveDirective, SendContext}
