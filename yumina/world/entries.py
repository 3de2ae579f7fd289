"""A world's entries: text with macros, and when to send it."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import attrs

from yumina.files.fields import Fields
from yumina.files.records import (
    ENABLED,
    FORMER_IDS,
    NAME,
    WORLDBOOK,
    Record,
    id_of,
    keyed,
    to_strings,
)
from yumina.files.values import FrozenDict, Value, freeze
from yumina.state import numbers
from yumina.state.conditions import (
    CONDITIONS_HELP,
    Comparisons,
    Condition,
    ConditionalRecord,
    to_conditions,
)
from yumina.syntax.literals import Number
from yumina.syntax.messages import excerpt, phrase
from yumina.world.comparisons import LOOSE
from yumina.world.keywords import Keyworded

Section = Literal["system-presets", "examples", "chat-history", "post-history"]
ApiRole = Literal["system", "user", "assistant"]

TEMPLATE_HELP = phrase("A template for the model to read.")
DEPTH = keyed("depth", phrase("How many of the chat's messages come after it."))
_CONTENT = keyed("content", TEMPLATE_HELP, holds="template", always_written=True)
_API_ROLE = keyed("apiRole", phrase("Whose message it is."))

# What each word that an older file has as a `position` means, where the entry does not say.
_POSITIONS: dict[str, dict[str, Any]] = {
    "top": {"position": -3},
    "before_char": {"position": -2},
    "character": {"position": -1},
    "after_char": {"position": 0},
    "persona": {"position": 1},
    "bottom": {"position": 2},
    "depth": {"section": "chat-history", "depth": 4},
    "post_history": {"section": "post-history"},
    "greeting": {"role": "greeting"},
}


@attrs.frozen(kw_only=True, slots=False)
class Entry(ConditionalRecord, Keyworded):
    """A passage of a world, with the fields that say when and where it is sent."""

    comparisons: ClassVar[Comparisons] = LOOSE

    content: str = attrs.field(default="", kw_only=False, metadata=_CONTENT)
    id: str = attrs.field(default="", metadata=id_of("entry"))
    former_ids: tuple[str, ...] = attrs.field(default=(), converter=to_strings, metadata=FORMER_IDS)
    name: str = attrs.field(default="", metadata=NAME)
    role: str = attrs.field(
        default="",
        metadata=keyed(
            "role",
            phrase("A `greeting` opens the chat, and a `character` gives `{{{{char}}}}` its name."),
            suggests=("lore", "system", "character", "personality", "greeting"),
        ),
    )
    portrait: str = attrs.field(
        default="",
        metadata=keyed(
            "portrait",
            phrase("A character's picture. With two such, each reply names its speaker."),
            tolerant=True,
        ),
    )
    section: Section = attrs.field(
        default="system-presets",
        metadata=keyed(
            "section",
            phrase("The part of the prompt that it goes in."),
            synonyms={"world-info": "chat-history"},
        ),
    )
    position: float = attrs.field(
        default=0,
        metadata=keyed(
            "position", phrase("In its section, lower comes first."), by_hand="number string"
        ),
    )
    depth: int = attrs.field(default=0, metadata=DEPTH)
    api_role: ApiRole = attrs.field(default="system", metadata=_API_ROLE)
    enabled: bool = attrs.field(default=True, metadata=ENABLED)
    audience: Literal["both", "ai", "player"] = attrs.field(
        default="both",
        metadata=keyed(
            "audience", phrase("Whether it is for the model, the player or both."), guards=True
        ),
    )
    worldbook: str = attrs.field(default="", metadata=WORLDBOOK)
    always_send: bool = attrs.field(
        default=False, metadata=keyed("alwaysSend", phrase("If true, it needs no keyword."))
    )
    variable_bound: bool = attrs.field(
        default=False, metadata=keyed("variableBound", phrase("If true, it cancels `alwaysSend`."))
    )
    prevent_recursion: bool = attrs.field(
        default=False,
        metadata=keyed("preventRecursion", phrase("If true, its text sets off no other entry.")),
    )
    exclude_recursion: bool = attrs.field(
        default=False,
        metadata=keyed("excludeRecursion", phrase("If true, no other entry's text sets it off.")),
    )
    budget_priority: Number = attrs.field(
        default=0,
        metadata=keyed("budgetPriority", phrase("When lore is over its budget, higher is kept.")),
    )
    probability: Number = attrs.field(
        default=100,
        metadata=keyed(
            "probability", phrase("The percentage of the prompts that it suits which get it.")
        ),
    )
    groups: tuple[str, ...] = attrs.field(
        default=(),
        converter=to_strings,
        metadata=keyed("exclusiveGroups", phrase("A prompt gets only one entry of each group.")),
    )
    group_weight: Number = attrs.field(
        default=100, metadata=keyed("groupWeight", phrase("Its share of its group's draw."))
    )
    group_override: bool = attrs.field(
        default=False,
        metadata=keyed("groupOverride", phrase("If true, it wins its group with no draw.")),
    )
    reads_directives: bool = attrs.field(
        default=True,
        metadata=keyed("readDirectives", phrase("If false, all of a greeting's text is story.")),
    )
    initial_variables: Mapping[str, Value] = attrs.field(
        default=FrozenDict(),
        converter=freeze,
        metadata=keyed(
            "initialVariables",
            phrase("The values that a greeting starts with."),
            holds="target",
            takes_blank=True,
            unused_if=lambda members: not members.get("initialVariables"),
        ),
    )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        implied = _read_position(fields)
        if fields.get("section") == "world-info":
            implied = implied | {"depth": 4}
        if implied.get("role") == "greeting":
            values["role"] = "greeting"
        return cls(**implied | values)

    @property
    def is_greeting(self) -> bool:
        return self.role == "greeting"

    @property
    def is_drawn(self) -> bool:
        """Whether chance or a rival entry may keep it out of a prompt that it suits."""
        return bool(self.groups) or self.probability < 100


def _read_position(fields: Fields) -> dict[str, Any]:
    word = fields.get("position")
    if not isinstance(word, str):
        return {"position": fields.number("position") or 0}
    if (number := numbers.from_text(word, signed=True)) is not None:
        return {"position": number}
    if word and word not in _POSITIONS:
        message = phrase("`{word}` is not a known position, so it counts as 0", word=excerpt(word))
        fields.fault("position", message, severity="warning")
    return _POSITIONS.get(word, {})


ENTRY_HELP = phrase("The id of an entry.")


@attrs.frozen(kw_only=True, slots=False)
class Binding(ConditionalRecord):
    """Ties an entry to a slot of the host's interface.

    The entry is off until the host switches it on, and then needs these conditions too.
    """

    comparisons: ClassVar[Comparisons] = LOOSE

    slot: str = attrs.field(
        default="", metadata=keyed("slotId", phrase("A slot of the host's interface."))
    )
    entry: str = attrs.field(
        metadata=keyed("entryId", ENTRY_HELP, holds="entry", required=True, takes_blank=True)
    )
    conditions: tuple[Condition, ...] = attrs.field(
        default=(),
        converter=to_conditions,
        metadata=keyed("conditions", CONDITIONS_HELP, guards=True, tolerant=True),
    )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        if unread := values["extra"].get("conditions"):  # it is no list, so it cannot hold
            values["conditions"] = [Condition("", unread=unread)]
        return cls(**values)


@attrs.frozen
class PinnedNote(Record):
    """A template that every prompt has, before the last `depth` messages."""

    content: str = attrs.field(default="", metadata=_CONTENT)
    depth: int = attrs.field(default=1, metadata=DEPTH)
    api_role: ApiRole = attrs.field(default="system", metadata=_API_ROLE)
    enabled: bool = attrs.field(default=True, metadata=ENABLED)
