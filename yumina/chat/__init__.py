"""A game: its turns, its prompts and its saves."""
