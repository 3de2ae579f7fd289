"""Snippets, the small grammars of extensions: reading by one, printing by it, and checking it."""
