"""Every size limit. Input past one gets a quick `limit-exceeded`."""

from typing import Final

TEXT_LENGTH: Final = 8_000_000
"""Characters in a reply, a template or one rendered output."""

FILE_BYTES: Final = 64 * 1024 * 1024
SAVE_BYTES: Final = 1024 * 1024 * 1024
"""A long game's save may outgrow any other file. `Chat.save` writes nothing that cannot be read."""

NESTING: Final = 64

YAML_LENGTH: Final = 500_000
"""Characters in a card's starting state, with its aliases written out."""

REPEATS: Final = 100_000
"""How often the bodies of added blocks are rendered in one render, all together."""

LARGEST_NUMBER: Final = 2**53
"""The largest magnitude that a JavaScript host reads back exactly."""

DICE_COUNT: Final = 1_000
DICE_SIDES: Final = 1_000_000

REGEX_LENGTH: Final = 4_096
REGEX_ATOMS: Final = 10_000
LIBRARY_REGEX_ATOMS: Final = 1_000_000
REGEX_SECONDS: Final = 0.1
EVALUATION_REGEX_SECONDS: Final = 2.0

CHAIN_ROUNDS: Final = 5
MOST_CHAIN_ROUNDS: Final = 20
CHAIN_TRIALS: Final = 200_000
"""How often one chain may try a rule against an event."""
CHAIN_TEXT: Final = 1_000_000
"""Characters in all the values that one chain writes and emits."""
NOTES: Final = 20
HISTORY_LIMIT: Final = 500
LORE_RECURSION: Final = 10

SHOWN_STRING: Final = 20_000
SHOWN_VALUE: Final = 50_000
"""Characters in a string, and in a whole printed value, past which a prompt has a marker."""
REPLY_RULES: Final = 30
