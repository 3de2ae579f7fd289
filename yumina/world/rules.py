"""Rules, and reactions, which are rules spelt with `when` and `then`.

These classes hold a rule as its file has it, and lower it to the form that `yumina/rules/` runs.
"""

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
    Variants,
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


def _actions(name: str, variants: Variants) -> dict[str, JsonKey]:
    return keyed(
        name,
        phrase("What it does, in order."),
        variants=variants,
        minor=True,
        unused_if=lambda members: members.get("custom") is True,
    )


@attrs.frozen(kw_only=True, slots=False)
class Rule(ConditionalRecord):
    """Something that a world does by itself: on an event, if conditions hold, it performs actions.

    The plainest way to make one is to give `World` a dictionary, spelt as in a world file:

        >>> from yumina import Chat, Variable, World
        >>> pay = {"type": "modify-variable", "variableId": "gold", "operation": "add", "value": -8}
        >>> buy_tea = {
        ...     "id": "buy-tea",
        ...     "trigger": {"type": "action", "actionId": "tea"},
        ...     "conditions": [{"variableId": "gold", "operator": "gte", "value": 8}],
        ...     "actions": [pay],
        ... }
        >>> gold = Variable("gold", type="number", default=15)
        >>> chat = Chat(World(variables=[gold], rules=[buy_tea]))
        >>> chat.act("tea").fired, chat.state.variables
        (('buy-tea',), {'gold': 7})

    Its attributes are below, with a file's key in brackets where that is another word:

    - `id`, `name`, `former_ids`: what other rules call it, what people call it, and what old saves
      do.
    - `trigger`: the `Trigger`, which says what event it waits for.
    - `conditions`, `condition_logic`: tests of the state, of which `all` or `any` must hold.
    - `stop_conditions`: tests of which none may hold.
    - `actions`: each `Action` that it performs, in order.
    - `else_message`: a notice for the player, if the event comes and the conditions fail.
    - `enabled`, `worldbook` (`worldbookId`): it sleeps while it is off, or that worldbook is
      closed.
    - `priority`: for one event, higher goes first.
    - `cooldown` (`cooldownTurns`): how many turns it waits after firing.
    - `most_fires` (`maxFireCount`): how often it may fire in a whole chat.
    - `chance`: how likely it is to fire, as a percentage.
    - `most_rounds` (`maxChainDepth`): how many rounds its chain of rules may take.
    - `is_custom` (`custom`): it counts as fired, and the host performs its actions.
    - `pointer`: its place in the file. Only the rules of `World.all_rules` have one.

    A fault in a rule raises nothing: the faulty part does not run, and `World.faults` says why.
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
        """The event that sets the rule off, or `None` if a fault keeps it from ever firing."""
        is_faulty = self.is_faulty or any(each.is_faulty for each in self.stop_conditions)
        return None if is_faulty or self.trigger is None else self.trigger.lowered()

    @cached_property
    def steps(self) -> tuple[WriteAction | Emit, ...]:
        """The rule's actions, each lowered to a write or an event. A faulty one is left out."""
        return () if self.is_custom else tuple(self._steps())

    def _steps(self) -> Iterator[WriteAction | Emit]:
        """An injected directive with no id takes its rule's, and later ones add `#2`, `#3`…."""
        unnamed = 0
        for action in self.actions:
            if action.is_faulty:
                continue
            step = action.lowered()
            if isinstance(step, WriteAction) and step.path == DIRECTIVE:
                path = DIRECTIVE + self.id
                is_removal = step.value is False
                if not is_removal:
                    unnamed += 1
                    if unnamed > 1:
                        path += f"#{unnamed}"
                step = attrs.evolve(step, path=path)
            yield step

    def digest(self, first_ids: Mapping[str, str]) -> str:
        """A short hash of what the rule does, by which a save recognises a rule that has no id.

        The rule's id, name and unread members are no part of it. `first_ids` has the id that each
        renamed part of the world began with, so that no rename changes a digest.
        """
        data = attrs.evolve(self, id="", former_ids=(), name="", extra={}).to_dict()
        text = json.dumps(data, sort_keys=True, ensure_ascii=False)
        for id, first_id in first_ids.items():
            if id in text:
                around_id = re.split(rf"(?<!\w){re.escape(id)}(?!\w)", text)
                text = first_id.join(around_id)
        digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=_DIGEST_BYTES)
        return digest.hexdigest()


@attrs.frozen(kw_only=True, slots=False)
class Reaction(Rule):
    """A `Rule` in its other spelling: a file has `when` for its trigger and `then` for its actions.

    `when` names any type of event, with tests of its fields. Each item of `then` is a `set` or an
    `emit`. Reactions run in one list with a world's rules, and after them.
    """

    trigger: ReactionTrigger | None = attrs.field(
        default=None, metadata=keyed("when", _WAITS_FOR, required=True)
    )
    actions: tuple[Action, ...] = attrs.field(
        default=(), metadata=_actions("then", REACTION_ACTIONS)
    )
