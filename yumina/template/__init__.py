"""Macros, expressions and blocks: source to syntax tree, to render tree, to text."""
