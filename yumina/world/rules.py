"""Rules, and reactions, which are rules spelt with `when` and `then`."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property

import attrs

from yumina.files.records import (
    ENABLED,
    FORMER_IDS,
    NAME,
    WORLDBOOK,
    JsonKey,
    id_of,
    keyed,
    to_strings,
)
from yumina.state.conditions import Condition, ConditionalRecord, to_conditions
from yumina.syntax.literals import Number
from yumina.syntax.messages import phrase
from yumina.world.actions import REACTION_ACTIONS, RULE_ACTIONS, Action, Emit, WriteAction
from yumina.world.targets import DIRECTIVE
from yumina.world.triggers import TRIGGERS, Awaited, ReactionTrigger, Trigger

_WAITS_FOR = phrase("The event that it waits for.")
_DIGEST_BYTES = 6


def _actions(name: str, variants: object) -> dict[str, JsonKey]:
    return keyed(
        name,
        phrase("What it does, in order."),
        variants=variants,
        minor=True,
        unused_if=lambda members: members.get("custom") is True,
    )


@attrs.frozen(kw_only=True, slots=False)
class Rule(ConditionalRecord):
    """A rule waits for its trigger, tests its conditions and performs its actions.

    Those in `World.all_rules` have a `pointer`, their place in the file, and always an id.
    """

    id: str = attrs.field(default="", metadata=id_of("rule", minor=True))
    former_ids: tuple[str, ...] = attrs.field(default=(), converter=to_strings, metadata=FORMER_IDS)
    name: str = attrs.field(default="", metadata=NAME)
    enabled: bool = attrs.field(default=True, metadata=ENABLED)
    worldbook: str = attrs.field(default="", metadata=WORLDBOOK)
    trigger: Trigger | None = attrs.field(
        default=None, metadata=keyed("trigger", _WAITS_FOR, variants=TRIGGERS, required=True)
    )
    actions: tuple[Action, ...] = attrs.field(
        default=(), metadata=_actions("actions", RULE_ACTIONS)
    )
    stop_conditions: tuple[Condition, ...] = attrs.field(
        default=(),
        converter=to_conditions,
        metadata=keyed(
            "stopConditions", phrase("It does not fire if any of these holds."), guards=True
        ),
    )
    else_message: str = attrs.field(
        default="",
        metadata=keyed(
            "elseMessage",
            phrase("A notice for when the event comes and the conditions fail."),
            minor=True,
        ),
    )
    priority: Number = attrs.field(
        default=0,
        metadata=keyed("priority", phrase("For one event, higher goes first."), minor=True),
    )
    cooldown: int = attrs.field(
        default=0,
        metadata=keyed(
            "cooldownTurns", phrase("How many turns it waits after firing."), least=0, guards=True
        ),
    )
    most_fires: int | None = attrs.field(
        default=None,
        metadata=keyed(
            "maxFireCount", phrase("How often it may fire in a whole chat."), least=0, guards=True
        ),
    )
    chance: Number | None = attrs.field(
        default=None,
        metadata=keyed("chance", phrase("How likely it is to fire, as a percentage."), guards=True),
    )
    most_rounds: int = attrs.field(
        default=0,
        metadata=keyed("maxChainDepth", phrase("How many rounds its chain may take."), minor=True),
    )
    is_custom: bool = attrs.field(
        default=False,
        metadata=keyed("custom", phrase("If true, the host performs its actions."), minor=True),
    )
    pointer: str = attrs.field(default="", eq=False, repr=False)

    @cached_property
    def awaited(self) -> Awaited | None:
        """What sets it off, or `None` if a fault keeps it from ever firing."""
        is_faulty = self.is_faulty or any(each.is_faulty for each in self.stop_conditions)
        return None if is_faulty or self.trigger is None else self.trigger.lowered()

    @cached_property
    def steps(self) -> tuple[WriteAction | Emit, ...]:
        """Its actions, lowered. A faulty one is left out."""
        return () if self.is_custom else tuple(self._steps())

    def _steps(self) -> Iterator[WriteAction | Emit]:
        """A directive with no id takes its rule's, and then a number."""
        unnamed = 0
        for step in (action.lowered() for action in self.actions if not action.is_faulty):
            if isinstance(step, WriteAction) and step.path == DIRECTIVE:
                is_removal = step.value is False
                number = f"#{unnamed + 1}" if unnamed and not is_removal else ""
                step = attrs.evolve(step, path=DIRECTIVE + self.id + number)
                unnamed += not is_removal
            yield step

    def digest(self, first_ids: Mapping[str, str]) -> str:
        """What a save knows it by if it has no id. Its labels are no part of that.

        `first_ids` has the id that each renamed thing began with, so no rename changes a digest.
        """
        data = attrs.evolve(self, id="", former_ids=(), name="", extra={}).to_dict()
        text = json.dumps(data, sort_keys=True, ensure_ascii=False)
        for id in (id for id in first_ids if id in text):
            text = first_ids[id].join(re.split(rf"(?<!\w){re.escape(id)}(?!\w)", text))
        digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=_DIGEST_BYTES)
        return digest.hexdigest()


@attrs.frozen(kw_only=True, slots=False)
class Reaction(Rule):
    trigger: ReactionTrigger | None = attrs.field(
        default=None, metadata=keyed("when", _WAITS_FOR, required=True)
    )
    actions: tuple[Action, ...] = attrs.field(
        default=(), metadata=_actions("then", REACTION_ACTIONS)
    )
