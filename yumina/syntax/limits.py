"""The limits that the manual states. Input past one is refused with `limit-exceeded`, unless the
limit's own docstring says what else happens.
"""

from typing import Final

TEXT_LENGTH: Final = 8_000_000
"""Characters in a reply, a template or one rendered output."""

FILE_BYTES: Final = 64 * 1024 * 1024
"""Bytes in any file but a save."""
SAVE_BYTES: Final = 1024 * 1024 * 1024
"""Bytes in a save, which may outgrow any other file. `Chat.save` refuses to write a larger one."""

NESTING: Final = 64
"""Levels of brackets, blocks or containers inside one another."""

YAML_LENGTH: Final = 500_000
"""Characters in a card's starting state, with its aliases written out."""

REPEATS: Final = 100_000
"""How often the bodies of extensions' blocks, such as a loop's, may be rendered in one render."""

LARGEST_NUMBER: Final = 2**53
"""The largest magnitude that a JavaScript host reads back exactly."""

DICE_COUNT: Final = 1_000
"""Dice in one roll."""
DICE_SIDES: Final = 1_000_000
"""Sides on one die."""

REGEX_LENGTH: Final = 4_096
"""Characters in an author's regex."""
REGEX_ATOMS: Final = 10_000
"""Atoms, such as characters and classes, in one regex with its counted repeats written out."""
LIBRARY_REGEX_ATOMS: Final = 1_000_000
"""Atoms in all the regexes of one library, or of one set of keywords."""
REGEX_SECONDS: Final = 0.1
"""The time that one regex may search for."""
EVALUATION_REGEX_SECONDS: Final = 2.0
"""The time that all the regexes of one prompt or reply may search for. Then none matches."""

CHAIN_ROUNDS: Final = 5
"""Rounds in a chain of rules that set each other off, unless a rule asks for more."""
MOST_CHAIN_ROUNDS: Final = 20
"""The most rounds that a rule can ask for."""
CHAIN_TRIALS: Final = 200_000
"""How often one chain may try a rule against an event."""
CHAIN_TEXT: Final = 1_000_000
"""Characters in all the values that one chain writes and emits."""

NOTES: Final = 20
"""Notes that wait to be sent to the model with the next prompt. Older ones are dropped."""
HISTORY_LIMIT: Final = 500
"""Messages. A world's higher `historyLimit` counts as this."""
LORE_RECURSION: Final = 10
"""How many times the text of matched entries may be searched for further entries. Then it stops."""

SHOWN_STRING: Final = 20_000
"""Characters of one string that a prompt shows, past which it has only a marker."""
SHOWN_VALUE: Final = 50_000
"""Characters of a whole value that a prompt shows, past which it has only a marker."""

REPLY_RULES: Final = 30
"""How many of a world's `replyRules` run. Each further one gets a warning."""
