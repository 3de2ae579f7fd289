"""The grammars that extensions are written in: reading by one, printing by it, and checking it."""
