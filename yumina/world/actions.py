"""What a rule does: its `actions`, or a reaction's `then`.

Every action is lowered to one of the two that reactions have, a `WriteAction` or an `Emit`, so
`rules/performer.py` has only those two to perform.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, Literal, Self

import attrs

from yumina.files.fields import Fields
from yumina.files.records import Holds, JsonKey, Record, Variants, keyed, to_strings
from yumina.files.values import MISSING, Missing, Value, freeze
from yumina.state.conditions import VALUE_REF
from yumina.state.declarations import VOLUME_HELP
from yumina.state.memory import POSITIONS
from yumina.state.value_schema import HIGHEST, LOWEST
from yumina.syntax import codes, limits
from yumina.syntax.literals import Number
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.suggestions import did_you_mean, nearest
from yumina.world import events, targets
from yumina.world.entries import ENTRY_HELP, TEMPLATE_HELP
from yumina.world.parameters import has_token
from yumina.world.triggers import EVENT_KIND

_AnyValue = Value | Missing
"""The type of a field that takes any value, since it may be a token such as `{param.x}`."""

OperationName = Literal[
    "set", "add", "subtract", "multiply", "toggle", "append", "merge", "push", "delete"
]
_OPERATIONS_WITHOUT_VALUE = ("toggle", "delete")


@attrs.frozen(kw_only=True)
class Draw(Record):
    """A random operand of a write: its `valueRandom`. Each `kind` is a subclass."""

    kind: str = attrs.field(metadata=keyed("kind", phrase("How it is drawn."), required=True))


@attrs.frozen(kw_only=True)
class RangeDraw(Draw):
    """A random number from `low` to `high`."""

    low: Number = attrs.field(metadata=keyed("min", LOWEST, required=True))
    high: Number = attrs.field(metadata=keyed("max", HIGHEST, required=True))
    is_whole: bool = attrs.field(
        default=True, metadata=keyed("integer", phrase("Whether only whole numbers are drawn."))
    )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        values["low"], values["high"] = sorted((values["low"], values["high"]))
        drawn = cls(**values)
        if drawn.is_whole and math.ceil(drawn.low) > math.floor(drawn.high):
            fields.fault(None, phrase("this range holds no whole number"))
        return drawn


@attrs.frozen(kw_only=True)
class DiceDraw(Draw):
    """A roll of `count` dice with so many `sides`, plus a `modifier`."""

    count: int = attrs.field(
        default=1, metadata=keyed("count", phrase("How many dice are rolled."), least=1)
    )
    sides: int = attrs.field(
        default=6, metadata=keyed("sides", phrase("How many sides each die has."), least=1)
    )
    modifier: Number = attrs.field(
        default=0, metadata=keyed("modifier", phrase("What is added to the roll."))
    )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        dice = cls(**values)
        if dice.count > limits.DICE_COUNT or dice.sides > limits.DICE_SIDES:
            message = phrase(
                "dice go up to {count}d{sides}", count=limits.DICE_COUNT, sides=limits.DICE_SIDES
            )
            fields.fault(None, message, codes.LIMIT_EXCEEDED)
        return dice


@attrs.frozen(kw_only=True)
class PickDraw(Draw):
    """A random item of the list variable `source`, or else of `candidates`.

    The last `cooldown` picks, which the list variable `history` keeps, are avoided.
    """

    candidates: tuple[str, ...] = attrs.field(
        default=(),
        converter=to_strings,
        metadata=keyed("candidates", phrase("The texts to pick from.")),
    )
    weights: tuple[Number, ...] = attrs.field(
        default=(), metadata=keyed("weights", phrase("How likely each candidate is."))
    )
    source: str = attrs.field(
        default="",
        metadata=keyed("candidatesVar", phrase("A list variable to pick from."), holds="path"),
    )
    cooldown: int = attrs.field(
        default=0, metadata=keyed("cooldown", phrase("How many recent picks are avoided."), least=0)
    )
    history: str = attrs.field(
        default="",
        metadata=keyed(
            "historyVar", phrase("A list variable that keeps the recent picks."), holds="path"
        ),
    )
    on_exhausted: Literal["full", "keep"] = attrs.field(
        default="full",
        metadata=keyed(
            "onExhausted", phrase("With nothing left, pick from them all, or keep the value.")
        ),
    )


@attrs.frozen(kw_only=True, slots=False)
class Action(Record):
    """One thing that a rule does when it fires, such as writing a variable or playing a track.

    Each `type` is read as a subclass with fields of its own. To make one, give `World` a rule as a
    dictionary, as the example of `Rule` does.
    """

    type: str = attrs.field(metadata=keyed("type", phrase("The kind of action."), required=True))

    def lowered(self) -> "WriteAction | Emit":
        """The same action in one of the two forms that are run: a write, or an emitted event."""
        raise NotImplementedError

    @cached_property
    def members(self) -> Mapping[str, Value]:
        """The members of the action's JSON object, apart from its `type`."""
        members: Mapping[str, Value] = freeze(
            {key: value for key, value in self.to_dict().items() if key != "type"}
        )
        return members


def _language_of_value(_: str, beside: Callable[[str], str]) -> Holds | None:
    """The language of a write's `value`, which depends on the target of its path.

    `beside` gives the text of another member of the same action.
    """
    path = beside("path") or beside("variableId")
    if path.startswith(targets.DIRECTIVE):
        return "template"
    if path in targets.TARGETS:
        return targets.TARGETS[path].names or "reply"
    return None


def _has_target_path(members: Mapping[str, Any]) -> bool:
    """Whether an action's JSON writes to an `@` path, which takes no `operation`."""
    return targets.is_target(str(members.get("path") or members.get("variableId")))


def _written_path(name: str) -> dict[str, JsonKey]:
    help = phrase("A variable, a path into one, or a part of the game.")
    return keyed(name, help, holds="target", required=True)


@attrs.frozen(kw_only=True, slots=False)
class WriteAction(Action):
    """A write to a variable, or to a part of the game if its path starts with `@`.

    Its operand is the `draw`, else what `value_ref` names, else the `value`.
    """

    path: str = attrs.field(metadata=_written_path("path"))
    operation: OperationName = attrs.field(
        default="set",
        metadata=keyed(
            "operation",
            phrase("What is done with the value."),
            guards=True,
            refuses_blank=True,
            unused_if=_has_target_path,
        ),
    )
    value: _AnyValue = attrs.field(
        default=MISSING,
        converter=freeze,
        metadata=keyed("value", phrase("The value to write."), holds=_language_of_value),
    )
    value_ref: str = attrs.field(default="", metadata=VALUE_REF)
    draw: Draw | None = attrs.field(
        default=None,
        metadata=keyed(
            "valueRandom",
            phrase("A random value, in place of `value`."),
            variants=Variants(
                "draw", "kind", {"range": RangeDraw, "dice": DiceDraw, "list": PickDraw}
            ),
            guards=True,
        ),
    )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        write = cls(**values)
        if targets.is_target(write.path):
            if targets.split_target(write.path) is None:
                message = phrase("the game has nothing at `{path}`", path=excerpt(write.path))
                advice = did_you_mean(nearest(write.path, targets.TARGETS))
                fields.fault(write.path_key, message, help=advice)
        elif write.is_constant and write.operation == "delete" and write.value in (None, ""):
            return attrs.evolve(write, value=MISSING)  # editors save a blank box
        elif write.is_constant and write.value is MISSING:
            needs_value = write.operation not in _OPERATIONS_WITHOUT_VALUE
            if needs_value:
                fields.require("value")
        return write

    @property
    def path_key(self) -> str:
        """The JSON key of `path`, for diagnostics: `path` in a reaction, `variableId` in a rule."""
        key: JsonKey = attrs.fields(type(self)).path.metadata["json"]
        return key.name

    @property
    def is_constant(self) -> bool:
        """Whether the operand is the `value`, and is neither drawn nor read from a variable."""
        return self.draw is None and not self.value_ref

    def lowered(self) -> "WriteAction":
        return self


@attrs.frozen(kw_only=True, slots=False)
class ModifyVariable(WriteAction):
    """A rule's action `modify-variable`: a write whose path is spelt `variableId`."""

    path: str = attrs.field(metadata=_written_path("variableId"))


def _set_target(path: str, value: Value) -> WriteAction:
    return WriteAction(type="set", path=path, value=value)


_SWITCH = keyed("enabled", phrase("Whether to switch it on or off."), guards=True)


@attrs.frozen(kw_only=True, slots=False)
class ToggleEntry(Action):
    """The action `toggle-entry`, which switches an entry on or off."""

    entry: str = attrs.field(metadata=keyed("entryId", ENTRY_HELP, holds="entry", required=True))
    enabled: bool = attrs.field(default=True, metadata=_SWITCH)

    def lowered(self) -> WriteAction:
        return _set_target(targets.ENTRY + self.entry, self.enabled)


@attrs.frozen(kw_only=True, slots=False)
class ToggleRule(Action):
    """The action `toggle-rule`, which switches a rule on or off."""

    rule: str = attrs.field(
        metadata=keyed(
            "ruleId", phrase("The id of a rule or a reaction."), holds="rule", required=True
        )
    )
    enabled: bool = attrs.field(default=True, metadata=_SWITCH)

    def lowered(self) -> WriteAction:
        return _set_target(targets.DISABLED_RULE + self.rule, not self.enabled)


@attrs.frozen(kw_only=True, slots=False)
class RemoveDirectiveAction(Action):
    """The action `remove-directive`, which takes an injected directive out of the prompt."""

    directive: str = attrs.field(
        default="",
        metadata=keyed(
            "directiveId",
            phrase("The id of an injected directive. Blank means the rule's."),
            holds="directive",
            guards=True,
        ),
    )

    def lowered(self) -> WriteAction:
        return _set_target(targets.DIRECTIVE + self.directive, False)


@attrs.frozen(kw_only=True, slots=False)
class InjectDirectiveAction(RemoveDirectiveAction):
    """The action `inject-directive`, which puts a template for the model in the prompt."""

    content: str = attrs.field(
        metadata=keyed("content", TEMPLATE_HELP, holds="template", required=True, takes_blank=True)
    )
    position: _AnyValue = attrs.field(
        default=MISSING,
        metadata=keyed(
            "position",
            phrase("Where it goes in the system message."),
            suggests=POSITIONS,
            guards=True,
        ),
    )
    persistent: _AnyValue = attrs.field(
        default=MISSING,
        metadata=keyed("persistent", phrase("If false, it lasts one turn."), guards=True),
    )
    duration: _AnyValue = attrs.field(
        default=MISSING, metadata=keyed("duration", phrase("How many turns it lasts."), guards=True)
    )

    def lowered(self) -> WriteAction:
        return _set_target(targets.DIRECTIVE + self.directive, dict(self.members))


@attrs.frozen(kw_only=True, slots=False)
class EventSpec(Action):
    """The description of an event that a rule raises. Its members become the event's fields.

    The events that the game acts on have subclasses. A rule may also give those as actions of their
    own, such as `play-audio`, which is why this is an `Action`.
    """

    type: str = attrs.field(metadata=keyed("type", EVENT_KIND, required=True))

    def lowered(self) -> "Emit":
        return Emit(type="emit", event=attrs.evolve(self, type=_EVENTS_OF_ACTIONS[self.type]))

    def left_to_host(self) -> Iterator[str]:
        return iter(())  # unknown members are the event's own fields, which rules may test


_MESSAGE = keyed(
    "message",
    phrase("Plain text, in which `{{param.x}}` is filled in."),
    holds="reply",
    required=True,
)


@attrs.frozen(kw_only=True, slots=False)
class ContextSpec(EventSpec):
    """The event `ai:context`, or the action `send-context`: a note for the next prompt."""

    message: _AnyValue = attrs.field(metadata=_MESSAGE)
    role: _AnyValue = attrs.field(
        default=MISSING,
        metadata=keyed("role", phrase("Whose message it is."), suggests=("system", "user")),
    )


@attrs.frozen(kw_only=True, slots=False)
class NoticeSpec(EventSpec):
    """The event `ui:notification`, or the action `notify-player`: a notice for the player."""

    message: _AnyValue = attrs.field(metadata=_MESSAGE)
    style: _AnyValue = attrs.field(
        default=MISSING,
        metadata=keyed("style", phrase("How the notice looks."), suggests=targets.STYLES),
    )


@attrs.frozen(kw_only=True, slots=False)
class AudioSpec(EventSpec):
    """The event `audio:play`, or the action `play-audio`: it plays, stops or fades a track."""

    track: str = attrs.field(
        metadata=keyed("trackId", phrase("The id of a track."), holds="track", required=True)
    )
    action: str = attrs.field(
        default="",
        metadata=keyed(
            "action", phrase("What happens to the track."), suggests=targets.AUDIO_ACTIONS
        ),
    )
    volume: _AnyValue = attrs.field(default=MISSING, metadata=keyed("volume", VOLUME_HELP))
    fade: _AnyValue = attrs.field(
        default=MISSING,
        metadata=keyed("fadeDuration", phrase("How many seconds the fade takes."), guards=True),
    )
    chain_to: str = attrs.field(
        default="",
        metadata=keyed("chainTo", phrase("The track to play when this one ends."), holds="track"),
    )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        if values.get("action") and not has_token(values["action"]):
            fields.choice("action", targets.AUDIO_ACTIONS, "play")  # reports an unknown one
        return cls(**values)


@attrs.frozen(kw_only=True, slots=False)
class MomentSpec(EventSpec):
    """The event `ui:moment`: a notice with a title and a picture, which a list may collect."""

    collect: str = attrs.field(
        default="",
        metadata=keyed("collect", phrase("A list variable that keeps the titles."), holds="path"),
    )


@attrs.frozen(kw_only=True, slots=False)
class ChangeSpec(EventSpec):
    """The event `state:changed`, when a reaction emits it by hand."""

    variable: _AnyValue = attrs.field(
        default=MISSING,
        metadata=keyed("variableId", phrase("The id of a variable."), holds="variable"),
    )


_EVENTS = Variants(
    "event",
    "type",
    {
        targets.CONTEXT: ContextSpec,
        targets.NOTIFICATION: NoticeSpec,
        targets.AUDIO: AudioSpec,
        targets.MOMENT: MomentSpec,
        events.STATE_CHANGED: ChangeSpec,
    },
    is_open=True,
)
_EVENTS_OF_ACTIONS = {
    "send-context": targets.CONTEXT,
    "notify-player": targets.NOTIFICATION,
    "play-audio": targets.AUDIO,
}


@attrs.frozen(kw_only=True, slots=False)
class Emit(Action):
    """A reaction's action `emit`, which raises an event for the next round of rules."""

    event: EventSpec = attrs.field(
        default=EventSpec(type=""),
        metadata=keyed(
            "event", phrase("An event for the next round."), variants=_EVENTS, required=True
        ),
    )

    def lowered(self) -> "Emit":
        return self


RULE_ACTIONS = Variants(
    "action",
    "type",
    {
        "modify-variable": ModifyVariable,
        "toggle-entry": ToggleEntry,
        "toggle-rule": ToggleRule,
        "inject-directive": InjectDirectiveAction,
        "remove-directive": RemoveDirectiveAction,
        **{action: _EVENTS.classes[event] for action, event in _EVENTS_OF_ACTIONS.items()},
    },
)
REACTION_ACTIONS = Variants("effect", "type", {"set": WriteAction, "emit": Emit})
