"""A world's settings: how its prompts are built."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import attrs

from yumina.files.fields import Fields
from yumina.files.records import JsonKey, Record, keyed
from yumina.injection.keywords import ScanRules
from yumina.state.schema import Shown
from yumina.syntax.literals import Number
from yumina.syntax.messages import phrase
from yumina.world.entries import PinnedNote

WriteStyle = Literal["brackets", "patch", "object", "tool", "status", "none"]

HISTORY_LIMIT_HELP = phrase("The most messages that a prompt holds.")


def _amount(name: str, help: str) -> dict[str, JsonKey]:
    """The metadata of a number that an editor may leave blank."""
    return keyed(name, help, takes_blank=True)


def _sampling(name: str, help: str = "") -> dict[str, JsonKey]:
    """The metadata of a sampling setting. A fault in one is only a warning."""
    help = help or phrase("A sampling setting, which a narrator sends to the model's server.")
    return keyed(name, help, takes_blank=True, tolerant=True)


@attrs.frozen(kw_only=True)
class Settings(Record):
    """A world's settings: what its prompts hold, how large they may be, and how the model samples.

        >>> from yumina import Settings, World
        >>> settings = Settings(player_name="Ann", max_context=8000, lore_percent=25)
        >>> World(settings=settings).settings.lore_budget
        2000.0

    Every argument is optional, and is given by keyword. These say what a prompt holds:

    - `player_name`: what `{{user}}` gives, unless the chat has another name for the player.
    - `writes`: how the model is asked to write changes: `brackets`, `patch`, `object`, `tool`,
      `status` or `none`.
    - `sends_guide`, `sends_state`: whether a prompt teaches those writes, and whether it prints the
      state. Turn one off if the world's own entries do its job.
    - `variables_to_ai`: which values a prompt shows: `all`, those `changed` from their defaults, or
      `none`.
    - `pinned_note`: a `PinnedNote` that every prompt has.

    These say how lore, the entries that are matched by keyword or condition, is chosen:

    - `scan_depth`: how many of the newest messages are searched for keywords.
    - `scan_rules`: whose rules of matching to follow, `standard` or `sillytavern`.
    - `scans_names`: whether each message is searched with its speaker's name before it.
    - `lore_recursion`: how many more times keywords are sought, in the text of the matched entries.
    - `lore_percent`, `lore_cap`: the percentage of `max_context` that lore may fill, and the most
      tokens. A cap of 0 is no cap.

    `max_context` is a prompt's budget in tokens, and `history_limit` its budget in messages, where
    0 leaves only the library's own limit.

    A narrator sends `max_tokens`, `temperature`, `top_p`, `top_k`, `min_p`, `frequency_penalty` and
    `presence_penalty` to the model's server, unless they are `None`.

    Raises `ValueError` for a negative `scan_depth`, or for a choice that is not listed here.
    """

    idle_values: ClassVar[Mapping[str, tuple[object, ...]]] = {
        "layoutMode": ("split",),
        "uiMode": ("chat",),
    }

    player_name: str = attrs.field(
        default="Player", metadata=keyed("playerName", phrase("What `{{{{user}}}}` gives."))
    )
    scan_depth: int = attrs.field(
        default=2,
        validator=attrs.validators.ge(0),
        metadata=keyed(
            "lorebookScanDepth", phrase("How many messages are searched for keywords."), least=0
        ),
    )
    scan_rules: ScanRules = attrs.field(
        default="standard",
        metadata=keyed("lorebookScanRules", phrase("Whose rules for finding keywords to follow.")),
    )
    scans_names: bool = attrs.field(
        default=False,
        metadata=keyed(
            "lorebookScanNames", phrase("If true, keywords are also sought in speakers' names.")
        ),
    )
    sends_guide: bool = attrs.field(
        default=True,
        metadata=keyed(
            "sendGuide", phrase("If false, the world's own entries teach how to write changes.")
        ),
    )
    sends_state: bool = attrs.field(
        default=True,
        metadata=keyed("sendState", phrase("If false, the world's own entries print the state.")),
    )
    variables_to_ai: Shown = attrs.field(
        default="all",
        metadata=keyed("variablesToAi", phrase("Which values the prompt shows."), guards=True),
    )
    writes: WriteStyle = attrs.field(
        default="brackets",
        metadata=keyed(
            "writes", phrase("The way in which the prompt asks for changes to the state.")
        ),
    )
    pinned_note: PinnedNote = attrs.field(
        default=PinnedNote(),
        metadata=keyed("pinnedNote", phrase("A template that every prompt has."), takes_blank=True),
    )
    lore_recursion: Number = attrs.field(
        default=0,
        metadata=_amount(
            "lorebookRecursionDepth", phrase("How many times entries may set off further entries.")
        ),
    )
    lore_percent: Number = attrs.field(
        default=100,
        metadata=_amount(
            "lorebookBudgetPercent",
            phrase("The share of the context that keyword entries may fill."),
        ),
    )
    lore_cap: Number = attrs.field(
        default=0,
        metadata=_amount(
            "lorebookBudgetCap", phrase("The most tokens that keyword entries may fill.")
        ),
    )
    max_context: Number = attrs.field(
        default=200_000,
        metadata=_amount("maxContext", phrase("The size of the model's context, in tokens.")),
    )
    history_limit: Number = attrs.field(
        default=0, metadata=_amount("historyLimit", HISTORY_LIMIT_HELP)
    )
    max_tokens: int | None = attrs.field(
        default=None, metadata=_sampling("maxTokens", phrase("The most tokens in one answer."))
    )
    temperature: Number | None = attrs.field(default=None, metadata=_sampling("temperature"))
    top_p: Number | None = attrs.field(default=None, metadata=_sampling("topP"))
    top_k: int | None = attrs.field(default=None, metadata=_sampling("topK"))
    min_p: Number | None = attrs.field(default=None, metadata=_sampling("minP"))
    frequency_penalty: Number | None = attrs.field(
        default=None, metadata=_sampling("frequencyPenalty")
    )
    presence_penalty: Number | None = attrs.field(
        default=None, metadata=_sampling("presencePenalty")
    )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        """Make settings of the `values` that were read from `fields`. The file reader calls this.

        A blank name, or an amount that is not positive, stands for the default.
        """
        # Each value that is dropped here gives way to its field's default.
        for name in ("lore_recursion", "lore_percent", "lore_cap", "max_context", "history_limit"):
            if values.get(name, 0) <= 0:
                values.pop(name, None)
        for name in ("max_tokens", "top_k"):
            if (values.get(name) or 0) <= 0:
                values.pop(name, None)
        if not values.get("player_name"):
            values.pop("player_name", None)
        return cls(**values)

    @property
    def lore_budget(self) -> Number:
        """The most tokens that matched entries may fill, by `lore_percent` and `lore_cap`."""
        share = self.max_context * self.lore_percent / 100
        return min(share, self.lore_cap) if self.lore_cap > 0 else share
