"""A world's entries: templates for the prompt, with the fields that say when each is sent.

These classes only hold the data. `prompt/lore.py` chooses among entries, and `prompt/frame.py`
renders and places them.
"""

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
ENTRY_HELP = phrase("The id of an entry.")
DEPTH = keyed("depth", phrase("How many of the chat's messages come after it."))
_CONTENT = keyed("content", TEMPLATE_HELP, holds="template", always_written=True)
_API_ROLE = keyed("apiRole", phrase("Whose message it is."))

# Older files have a word as an entry's `position`. Each stands for these defaults of its fields.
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
    """A passage of a world, such as a piece of lore or a greeting, and when and where it is sent.

        >>> from yumina import Chat, Condition, Entry, Variable, World
        >>> entries = [
        ...     Entry("You narrate a sea story.", id="style", always_send=True),
        ...     Entry("The Gull sank in a storm.", id="gull", keywords=["gull", "wreck"]),
        ...     Entry("{{user}} limps.", id="hurt", conditions=[Condition("hp", "lt", 30)]),
        ... ]
        >>> hp = Variable("hp", type="number", default=100)
        >>> chat = Chat(World(variables=[hp], entries=entries))
        >>> turn = chat.say("Tell me about the wreck.")
        >>> [verdict.id for verdict in chat.explain_entries() if verdict.fired]
        ['style', 'gull']

    `content` is a template. The other arguments are optional, and are given by keyword. These say
    what the entry is:

    - `id`, `name`, `former_ids`: what rules call it, what people call it, and what old saves do.
    - `role`: a `greeting` opens a chat, a `character` or a `personality` gives `{{char}}` its name,
      and an `example` is dialogue. Any other role is only a label.
    - `portrait`: a character's picture. If two characters have one, each reply names its speaker.
    - `initial_variables`, `reads_directives`: for a greeting, the values that it starts with, and
      whether the directives in its text are applied.

    These say when it is sent. With keywords and conditions, it needs both to be met:

    - `always_send`: it needs no keyword. A condition or `variable_bound` cancels this.
    - `keywords`, `whole_words`: words or `/regexes/`, of which one must be in the newest messages.
    - `secondary_keywords`, `secondary_logic`: more words, which must or must not be there too.
    - `conditions`, `condition_logic`: tests of the state, of which `all` or `any` must hold.
    - `enabled`, `worldbook`, `audience`: it is not sent while it is off, while that worldbook is
      closed, or if it is for the `player`.
    - `prevent_recursion`, `exclude_recursion`: its text sets off no other entry; no other entry's
      text sets it off.
    - `probability`: the percentage of the prompts that it suits which get it.
    - `groups`, `group_weight`, `group_override`: a prompt gets one entry of each group, which is
      drawn by weight unless one overrides.
    - `budget_priority`: when lore is over its budget, higher is kept.

    These say where it goes:

    - `section`: `system-presets`, `examples`, `chat-history` or `post-history`.
    - `position`: in its section, lower comes first.
    - `depth`: in `chat-history`, how many messages come after it.
    - `api_role`: whose message it is in the layout `roles`: `system`, `user` or `assistant`.

    Raises `ValueError` if a field that has a list of choices is given another value.
    """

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
        """Make an entry of the `values` that were read from `fields`. The file reader calls this.

        An older file's `position` may be a word, which implies the values of other fields.
        """
        implied = _read_position(fields)
        if fields.get("section") == "world-info":
            implied = implied | {"depth": 4}
        if implied.get("role") == "greeting":
            values["role"] = "greeting"
        return cls(**(implied | values))

    @property
    def is_greeting(self) -> bool:
        """Whether the entry is an opening message of a chat, and so is never sent as lore."""
        return self.role == "greeting"

    @property
    def is_drawn(self) -> bool:
        """Whether chance, or a rival in one of its groups, may keep the entry out of a prompt."""
        return bool(self.groups) or self.probability < 100


def _read_position(fields: Fields) -> dict[str, Any]:
    """The values of an entry's fields that its `position`, a number or a word, stands for."""
    word = fields.get("position")
    if not isinstance(word, str):
        return {"position": fields.number("position") or 0}
    if (number := numbers.from_text(word, signed=True)) is not None:
        return {"position": number}
    if word and word not in _POSITIONS:
        message = phrase("`{word}` is not a known position, so it counts as 0", word=excerpt(word))
        fields.fault("position", message, severity="warning")
    return _POSITIONS.get(word, {})


@attrs.frozen(kw_only=True, slots=False)
class Binding(ConditionalRecord):
    """A tie between an entry and a slot of the host's interface: an item of `loreUiBindings`.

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
    """A template that every prompt has near the end of its history, like an author's note.

    `content` goes before the last `depth` messages, as a message of `api_role`, while the note is
    `enabled`. Give one to `Settings` as its `pinned_note`.
    """

    content: str = attrs.field(default="", metadata=_CONTENT)
    depth: int = attrs.field(default=1, metadata=DEPTH)
    api_role: ApiRole = attrs.field(default="system", metadata=_API_ROLE)
    enabled: bool = attrs.field(default=True, metadata=ENABLED)
